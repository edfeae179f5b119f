//! A journal: what one run leaves for the builder. A later one of the same program takes its place.

use std::fs;
use std::io::{self, Write};
use std::path::{self, PathBuf};
use std::thread;
use std::time::Duration;

use jit::stored::{Statistics, Wishes};
use options::CommandLine;
use runtime::journal::{Classes, Numbers};
use runtime::{Cx, vm};
use serde::{Deserialize, Serialize};

use crate::directory::{Directory, Files, check_trust, create, remove_if_present};

/// A journal may take this share of the cache's bound.
const MAX_SHARE: usize = 16;

/// The start of a journal, which any build can read.
#[derive(Serialize, Deserialize)]
pub struct Preface {
    pub platform: String,
    pub jdk: PathBuf,
}

/// In a file, a CRC-32 follows it.
#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub preface: Preface,
    /// Where to look for a class that does not say where it came from.
    pub places: Vec<PathBuf>,
    pub classes: Classes,
    pub wishes: Wishes,
    pub gain: Duration,
    pub old_size: usize,
    pub statistics: Statistics,
}

impl Journal {
    pub fn record(
        cx: &Cx,
        command_line: &CommandLine,
        platform: &str,
        gain: Duration,
        awaits_image: bool,
    ) -> io::Result<Self> {
        let numbers = Numbers::assign(cx);
        // The run waits for this, and the two halves take about as long.
        let (classes, wishes) = thread::scope(|scope| {
            let wishes =
                thread::Builder::new().spawn_scoped(scope, || Wishes::record(&numbers, awaits_image))?;
            io::Result::Ok((Classes::record(cx, &numbers), wishes.join().expect("recording does not panic")))
        })?;
        let class_path = command_line.properties.get("java.class.path").unwrap_or_default();
        let places = std::env::split_paths(class_path).chain(os::opened_files::list());
        let places = places.filter_map(|place| path::absolute(PathBuf::from(".").join(place)).ok());
        Ok(Self {
            preface: Preface { platform: platform.into(), jdk: command_line.jdk.home.clone() },
            places: places.filter(|place| place.exists()).collect(),
            classes,
            wishes,
            gain,
            old_size: vm().heap.usage().old.used,
            statistics: jit::stored::statistics(),
        })
    }

    pub fn write(&self, directory: &Directory, files: &Files, cache_size: usize) -> io::Result<()> {
        let mut bytes = postcard::to_stdvec(self).map_err(io::Error::other)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        if bytes.len() > cache_size / MAX_SHARE {
            return Err(io::Error::other(format!(
                "its {} bytes are over 1/{MAX_SHARE} of MaxCacheSize",
                bytes.len()
            )));
        }
        directory.open_lock()?;
        let partial = directory.partial();
        // It names the user's files, which the rest of the cache does not.
        let written = create(&partial, 0o600).and_then(|mut file| file.write_all(&bytes));
        written
            .and_then(|()| fs::rename(&partial, files.journal()))
            .inspect_err(|_| _ = remove_if_present(&partial))
    }

    /// Whether there is one that a builder would trust.
    pub fn is_waiting(files: &Files) -> bool {
        let path = files.journal();
        path.metadata().is_ok_and(|metadata| check_trust(&path, &metadata).is_ok())
    }

    /// The bytes of a journal that is trusted and whole. One that is damaged is removed.
    pub fn read(files: &Files) -> Option<Vec<u8>> {
        let path = Self::is_waiting(files).then(|| files.journal())?;
        let bytes = fs::read(&path).ok()?;
        let is_whole =
            bytes.split_last_chunk().is_some_and(|(body, sum)| crc32fast::hash(body).to_le_bytes() == *sum);
        if !is_whole {
            let _ = remove_if_present(&path);
        }
        is_whole.then_some(bytes)
    }
}
