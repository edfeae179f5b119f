//! The counters' file, and the directory that all the VMs of a user share.
//!
//! A VM holds a lock on its file, as HotSpot does. Containers may share `/tmp` without seeing each other's
//! processes, so a file is stale only if it has neither a process nor a lock.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::{process, slice};

use memmap2::{Mmap, MmapRaw};
use os::identity;

use super::format::{FILE_SIZE, HEADER_SIZE};
use crate::transient::{self, TOOLS_DIRECTORY};

const DIRECTORY_PREFIX: &str = "hsperfdata_";
const WRITABLE_BY_OTHERS: u32 = 0o022;

/// This process's file. The mapping keeps the lock, so the program has all its descriptors to itself.
pub(super) struct CounterFile(MmapRaw);

impl CounterFile {
    pub fn create() -> io::Result<Self> {
        let path = own_directory()?.join(process::id().to_string());
        remove_unless_locked(&path);
        let options = File::options().read(true).write(true).create_new(true).mode(0o600).clone();
        let mut file = transient::create(&path, || options.open(&path))?;
        file.lock()?;
        // Tools want whole pages. A store into a hole would be a fault if the disk were full by then.
        file.write_all(&vec![0; FILE_SIZE.next_multiple_of(os::machine::page_size())])?;
        MmapRaw::map_raw(&file).map(Self)
    }

    /// Stores each word that differs, whole. The header comes last, since it announces the entries.
    pub fn update(&self, content: &[u8]) {
        // SAFETY: the mapping is this long and is aligned to a page, and only atomic accesses are made to it.
        let cells = unsafe { slice::from_raw_parts(self.0.as_ptr().cast::<AtomicU64>(), self.0.len() / 8) };
        let words = content.as_chunks().0;
        for index in (HEADER_SIZE / 8..words.len()).chain((0..HEADER_SIZE / 8).rev()) {
            let word = u64::from_ne_bytes(words[index]);
            if cells[index].load(Relaxed) != word {
                cells[index].store(word, Release);
            }
        }
    }
}

/// Removes the files of this user's VMs that were killed.
pub(super) fn remove_stale() {
    for entry in own_directory().and_then(fs::read_dir).into_iter().flatten().flatten() {
        let pid = entry.file_name().to_str().and_then(|name| name.parse().ok());
        if pid.is_some_and(|pid| !identity::process_exists(pid)) {
            remove_unless_locked(&entry.path());
        }
    }
}

/// The file of a live process, whichever user's directory has it.
pub(super) fn map(pid: u32) -> io::Result<Mmap> {
    let directories = fs::read_dir(TOOLS_DIRECTORY)?.flatten().filter(|directory| {
        directory.file_name().as_encoded_bytes().starts_with(DIRECTORY_PREFIX.as_bytes())
            && private_owner(&directory.path()).is_some()
    });
    let files = directories.filter_map(|directory| open(&directory.path().join(pid.to_string())).ok());
    let newest = files.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok());
    let file = newest.filter(|_| identity::process_exists(pid)).ok_or(ErrorKind::NotFound)?;
    // SAFETY: the bytes change, but no Rust code reads them: they become a Java buffer.
    unsafe { Mmap::map(&file) }
}

fn own_directory() -> io::Result<PathBuf> {
    let user = identity::user_name().unwrap_or_else(|| identity::user_id().to_string());
    let directory = Path::new(TOOLS_DIRECTORY).join(format!("{DIRECTORY_PREFIX}{user}"));
    let _ = DirBuilder::new().mode(0o755).create(&directory);
    let is_own = private_owner(&directory) == Some(identity::user_id());
    is_own.then_some(directory).ok_or(ErrorKind::PermissionDenied.into())
}

/// The owner of a directory that is no link, and that nobody else can write to.
fn private_owner(directory: &Path) -> Option<u32> {
    let metadata = fs::symlink_metadata(directory).ok()?;
    (metadata.is_dir() && metadata.mode() & WRITABLE_BY_OTHERS == 0).then(|| metadata.uid())
}

fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

fn remove_unless_locked(path: &Path) {
    if let Ok(file) = open(path)
        && file.try_lock().is_ok()
    {
        let _ = fs::remove_file(path);
    }
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_locked_file_is_not_stale() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("1");
        let file = File::create(&path).unwrap();
        file.lock().unwrap();
        remove_unless_locked(&path);
        assert!(path.exists());
        drop(file);
        remove_unless_locked(&path);
        assert!(!path.exists());
    }

    #[test]
    fn a_link_or_a_shared_directory_is_not_private() {
        let directory = tempfile::tempdir().unwrap();
        let (path, link) = (directory.path(), directory.path().join("link"));
        symlink(path, &link).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        assert_eq!((private_owner(path), private_owner(&link)), (Some(identity::user_id()), None));
        fs::set_permissions(path, Permissions::from_mode(0o775)).unwrap();
        assert_eq!(private_owner(path), None);
    }
}
