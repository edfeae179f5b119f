//! A log file, and its rotation.
//!
//! Lines always go to the file that was named. When it is full, or is left from an earlier run, it is renamed
//! to `name.0`, `name.1` and so on, round and round.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use options::logging::Rotation;
use os::clock::{self, Zone};

pub(super) struct LogFile {
    path: PathBuf,
    file: File,
    /// The bytes written since the last rotation.
    size: u64,
    rotation: Rotation,
    /// The number that the next old file gets.
    next_archive: u64,
    has_warned: bool,
}

impl LogFile {
    pub fn open(name: &OsStr, mut rotation: Rotation) -> io::Result<Self> {
        let path = expand(name);
        let existing = fs::symlink_metadata(&path).ok();
        // A pipe, a device or a link such as /dev/stdout is not ours to rename or empty.
        let is_special = existing.as_ref().is_some_and(|metadata| !metadata.is_file());
        if is_special {
            rotation.file_count = 0;
        }
        let file = open_for_appending(&path)?;
        let mut log = Self { path, file, size: 0, rotation, next_archive: 0, has_warned: false };
        // The first number that is free, or else the oldest.
        let modified =
            |&number: &u64| fs::metadata(log.archive(number)).and_then(|file| file.modified()).ok();
        log.next_archive = (0..rotation.file_count).min_by_key(modified).unwrap_or(0);
        match existing {
            Some(_) if rotation.file_count > 0 => log.rotate()?,
            Some(_) if !is_special => log.file.set_len(0)?,
            _ => {}
        }
        Ok(log)
    }

    /// The name of an old file. Every number has as many digits as the last.
    fn archive(&self, number: u64) -> PathBuf {
        let digits = (self.rotation.file_count - 1).to_string().len();
        self.path.with_added_extension(format!("{number:0digits$}"))
    }

    fn rotate(&mut self) -> io::Result<()> {
        self.size = 0;
        match fs::rename(&self.path, self.archive(self.next_archive)) {
            Ok(()) => self.next_archive = (self.next_archive + 1) % self.rotation.file_count,
            // Somebody has taken the file away.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        self.file = open_for_appending(&self.path)?;
        Ok(())
    }

    fn append(&mut self, line: &[u8]) -> io::Result<()> {
        self.file.write_all(line)?;
        self.size += line.len() as u64;
        let Rotation { file_count, file_size } = self.rotation;
        if file_count > 0 && (1..=self.size).contains(&file_size) { self.rotate() } else { Ok(()) }
    }
}

/// Each write is one whole line.
impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.append(line).map(|()| line.len()).inspect_err(|error| {
            if !std::mem::replace(&mut self.has_warned, true) {
                super::warn(format_args!("Could not write log file '{}': {error}", self.path.display()));
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn open_for_appending(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

/// Replaces `%p`, `%t` and `%hn`.
fn expand(name: &OsStr) -> PathBuf {
    let values = [
        ("%p", std::process::id().to_string()),
        ("%t", clock::format_date(clock::since_epoch(), Zone::Local, "%Y-%m-%d_%H-%M-%S")),
        ("%hn", os::identity::host_name()),
    ];
    let (mut path, mut rest) = (Vec::new(), name.as_bytes());
    while !rest.is_empty() {
        let found = values.iter().find(|(mark, _)| rest.starts_with(mark.as_bytes()));
        let (length, text) = found.map_or((1, &rest[..1]), |(mark, value)| (mark.len(), value.as_bytes()));
        path.extend(text);
        rest = &rest[length..];
    }
    OsString::from_vec(path).into()
}
