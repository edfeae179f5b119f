//! The cache's directory.
//!
//! | File | Holds |
//! | --- | --- |
//! | `KEY.image` | An image. It is only ever replaced by renaming, since running VMs have it mapped |
//! | `KEY.seal` | Its seal, whose time is that of the image's last use |
//! | `KEY.pack` | A program's code and profiles. Its time is that of its last use |
//! | `KEY.journal` | What a run of that program has left for the builder |
//! | `KEY.failed` | A line for each attempt to build the image or the pack that has not succeeded |
//! | `RANDOM.partial` | A file that is being written |
//! | `builder.lock` | Nothing. A builder in the background has it locked. Nobody waits for it |
//!
//! Files with other names are somebody else's, and are neither counted nor removed.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use options::{CachePlace, CommandLine};
use os::identity::user_id;
use runtime::loading::Fingerprint;

use crate::Miss;
use crate::key::Key;

const ROOT: u32 = 0;
const EXTENSIONS: [&str; 6] = ["image", "seal", "pack", "journal", "failed", "partial"];
const LOCK: &str = "builder.lock";
const NAME_DIGITS: usize = 16;

/// A directory that is trusted, or does not exist yet.
#[derive(Clone)]
pub struct Directory(pub PathBuf);

/// The place of one image.
pub struct Entry {
    pub directory: Directory,
    pub key: Key,
    pub files: Files,
}

/// The files of one key, by the path that they share.
#[derive(PartialEq, Eq)]
pub struct Files(PathBuf);

impl Directory {
    pub fn of(command_line: &CommandLine) -> Result<Self, Miss> {
        let path = match &command_line.cache {
            CachePlace::Off => return Err(Miss::Off),
            CachePlace::At(path) => path.clone(),
            CachePlace::Home(home) if home.is_dir() => home.join(".cache/tenure"),
            CachePlace::Home(_) | CachePlace::Homeless => return Err(Miss::Homeless),
        };
        match path.metadata() {
            Ok(metadata) if !metadata.is_dir() => Err(Miss::Io(path, io::ErrorKind::NotADirectory.into())),
            Ok(metadata) => check_trust(&path, &metadata).map(|()| Self(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self(path)),
            Err(error) => Err(Miss::Io(path, error)),
        }
    }

    /// Makes the directory if need be, and opens its lock, which shows that it can be written.
    pub fn open_lock(&self) -> io::Result<File> {
        // Under `sudo`, the home may be that of a user who could then neither use nor remove the cache.
        let existing = self.0.ancestors().find_map(|ancestor| ancestor.metadata().ok());
        if user_id() == ROOT && existing.is_some_and(|existing| existing.uid() != ROOT) {
            return Err(io::Error::other("it would lie in another user's directory"));
        }
        DirBuilder::new().recursive(true).mode(0o755).create(&self.0)?;
        check_trust(&self.0, &self.0.metadata()?).map_err(io::Error::other)?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).mode(0o644).custom_flags(libc::O_NOFOLLOW).open(self.0.join(LOCK))
    }

    /// Whether a builder is at work in the background.
    pub fn is_locked(&self) -> bool {
        File::open(self.0.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    /// A name for a file that is being written, which no other builder has.
    pub fn partial(&self) -> PathBuf {
        self.0.join(format!("{:0NAME_DIGITS$x}.partial", RandomState::new().hash_one(())))
    }

    /// A program's files. Their name starts like those of all others on the platform.
    pub fn files_of_program(&self, platform: &str, name: &[u8]) -> Files {
        let [platform, name] = [platform.as_bytes(), name].map(|text| Fingerprint::of(text).bits() as u32);
        Files(self.0.join(format!("{platform:08x}{name:08x}")))
    }

    /// The keys that have files, the most recently used first.
    pub fn list(&self) -> io::Result<Vec<Files>> {
        let mut stems = Vec::new();
        for file in fs::read_dir(&self.0)? {
            let path = file?.path();
            let is_named =
                |stem: &str| stem.len() == NAME_DIGITS && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
            if path.file_stem().and_then(|stem| stem.to_str()).is_some_and(is_named)
                && EXTENSIONS.iter().any(|extension| path.extension() == Some(extension.as_ref()))
            {
                stems.push(path.with_extension(""));
            }
        }
        stems.sort();
        stems.dedup();
        let mut all: Vec<Files> = stems.into_iter().map(Files).collect();
        all.sort_by_cached_key(|files| std::cmp::Reverse(files.last_use()));
        Ok(all)
    }

    /// Removes what was used least recently, until at most `limit` bytes are left, and what builders that were
    /// killed have left. What is `spared` is neither counted nor removed.
    pub fn shrink_to(&self, limit: u64, spared: &[&Files]) -> io::Result<()> {
        let mut kept = 0;
        for files in self.list()?.into_iter().filter(|files| !spared.contains(&files)) {
            let is_abandoned =
                files.0.with_extension("partial").exists() && files.age() > crate::builder::LIFETIME;
            kept += if is_abandoned { 0 } else { files.size() };
            if is_abandoned || kept > limit {
                files.remove()?;
            }
        }
        Ok(())
    }
}

impl Entry {
    pub fn of(command_line: &CommandLine) -> Result<Self, Miss> {
        let (directory, key) = (Directory::of(command_line)?, Key::of(command_line)?);
        let name = format!("{:0NAME_DIGITS$x}", rustc_hash::FxBuildHasher.hash_one(key.text()));
        Ok(Self { files: Files(directory.0.join(name)), directory, key })
    }

    pub fn image(&self) -> PathBuf {
        self.files.image()
    }
}

impl Files {
    pub fn image(&self) -> PathBuf {
        self.0.with_extension("image")
    }

    pub fn seal(&self) -> PathBuf {
        self.0.with_extension("seal")
    }

    pub fn pack(&self) -> PathBuf {
        self.0.with_extension("pack")
    }

    pub fn journal(&self) -> PathBuf {
        self.0.with_extension("journal")
    }

    /// Whether these may be another program's on the same platform.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        let [mine, theirs] = [self, other].map(|files| files.0.as_os_str().as_encoded_bytes());
        mine != theirs && theirs.starts_with(&mine[..mine.len() - NAME_DIGITS / 2])
    }

    pub fn failures(&self) -> PathBuf {
        self.0.with_extension("failed")
    }

    fn existing(&self) -> impl Iterator<Item = Metadata> {
        EXTENSIONS
            .into_iter()
            .filter_map(|extension| self.0.with_extension(extension).symlink_metadata().ok())
    }

    pub fn size(&self) -> u64 {
        self.existing().map(|file| file.len()).sum()
    }

    /// The time since the last use.
    pub fn age(&self) -> Duration {
        self.last_use().and_then(|time| time.elapsed().ok()).unwrap_or_default()
    }

    fn last_use(&self) -> Option<SystemTime> {
        self.existing().filter_map(|file| file.modified().ok()).max()
    }

    pub fn remove(&self) -> io::Result<()> {
        EXTENSIONS.into_iter().try_for_each(|extension| remove_if_present(&self.0.with_extension(extension)))
    }
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Makes an empty file in place of any other. Only its owner can write it, whatever the umask.
pub fn create(path: &Path, mode: u32) -> io::Result<File> {
    remove_if_present(path)?;
    OpenOptions::new().write(true).create_new(true).mode(mode & !0o022).open(path)
}

/// The cache holds code, so whoever can write it can act as the user.
pub fn check_trust(path: &Path, metadata: &Metadata) -> Result<(), Miss> {
    if ![ROOT, user_id()].contains(&metadata.uid()) {
        Err(Miss::Untrusted(path.into(), "it belongs to another user"))
    } else if metadata.mode() & 0o022 != 0 {
        Err(Miss::Untrusted(path.into(), "its group or others can write it, which `chmod go-w` ends"))
    } else {
        Ok(())
    }
}
