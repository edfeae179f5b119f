//! The cache: boot images, which are VMs that have booted already, and each program's profiles and compiled code.
//!
//! A run works out its `key`, and looks for that image in the `directory`. If there is none that it can use, it
//! boots plainly and leaves a `builder` behind. It takes code from its `program`'s `pack`, and if it has had to
//! compile much, it leaves a `journal` for the builder. The cache changes only speed, so no fault in it is an error:
//! each is a `Miss`, which `-Xlog:cache` shows.
//!
//! | Module | Job |
//! | --- | --- |
//! | `key` | Which image a launch needs, and which launches none can serve |
//! | `directory` | The files: trust, the lock, failed attempts and the size bound |
//! | `file`, `seal` | The format of an image, and knowing that it is whole without reading it |
//! | `program`, `ledger` | A run's store, and when a journal is worth writing |
//! | `pack`, `journal` | Their formats |
//! | `builder` | The process that works for later runs |
//! | `contents`, `rehearsal` | Making an image |
//! | `packer`, `class_files` | Making a pack from a journal |
//! | `commands` | `--train`, `--cache-finish`, `--cache-info` and `--cache-clear` |

pub mod builder;
mod class_files;
pub mod commands;
mod contents;
mod directory;
mod file;
mod journal;
mod key;
mod ledger;
mod pack;
mod packer;
mod program;
mod rehearsal;
mod seal;

use std::io;
use std::path::{Path, PathBuf};

use options::CommandLine;
use runtime::logging::log;
use runtime::{Cx, Services, Start, StartError, Vm};

use crate::contents::Contents;
use crate::directory::Entry;
use crate::file::ImageFile;
use crate::program::ProgramStore;

/// Why a run has no image, or no pack.
#[derive(Debug, thiserror::Error)]
enum Miss {
    #[error("the cache is off")]
    Off,
    #[error("there is no home directory to keep the cache in")]
    Homeless,
    #[error("{0} is not trusted: {1}")]
    Untrusted(PathBuf, &'static str),
    #[error("{0} changes how the JDK boots")]
    Unsuited(String),
    #[error("{0} asks for other code")]
    OtherCode(&'static str),
    #[error("no program is run")]
    NoProgram,
    #[error("there is none yet")]
    Absent,
    #[error("the one in the cache is damaged")]
    Damaged,
    #[error("{0}: {1}")]
    Io(PathBuf, io::Error),
}

/// Starts the VM, from an image if there is one. Gives what [`jdk::boot`] then needs.
pub fn start_vm(
    command_line: &'static CommandLine,
    services: Services,
) -> Result<(&'static mut Cx, Option<jdk::image::Notes>), StartError> {
    let (found, builder) = match Entry::of(command_line) {
        Err(miss) => (Err(miss), None),
        Ok(entry) => match ImageFile::open(&entry).and_then(|image| image.load(command_line)) {
            // The process is still small, and so cheap to fork.
            Err(miss) if miss.can_be_mended() => {
                (Err(miss), Some(builder::leave_behind(&entry, command_line)))
            }
            found => (found.map(|image| (image, entry)), None),
        },
    };
    let store = ProgramStore::open(command_line, builder.is_some());
    let old_size = store.as_ref().map_or(0, ProgramStore::old_size);
    let (cx, notes) = match found {
        Ok(((snapshot, Contents { profiled, code, notes }, check), entry)) => {
            let cx = Vm::start(command_line, services, Start { image: Some(snapshot), old_size })?;
            log!(Info, Cache, "Using the boot image {} ({check})", entry.image().display());
            interpreter::image::restore(profiled);
            if program::unsuited_option(command_line).is_none() {
                code.offer();
            }
            (cx, Some(notes))
        }
        Err(miss) => {
            let cx = Vm::start(command_line, services, Start { image: None, old_size })?;
            log!(Info, Cache, "No boot image: {miss}");
            (cx, None)
        }
    };
    builder.into_iter().for_each(builder::log);
    match store {
        Ok(store) => {
            store.begin();
            runtime::store::install(Box::leak(Box::new(store)));
        }
        Err(miss @ Miss::OtherCode(_)) => log!(Info, Cache, "No code for this program: {miss}"),
        Err(_) => {}
    }
    Ok((cx, notes))
}

impl Miss {
    fn reading(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Absent,
            io::ErrorKind::UnexpectedEof => Self::Damaged,
            _ => Self::Io(path.into(), error),
        }
    }

    /// Whether a new image would help, where the directory is trusted.
    fn can_be_mended(&self) -> bool {
        !matches!(self, Self::Unsuited(_))
    }
}
