//! The cache of boot images: VMs that have booted already, for later runs to map.
//!
//! A run works out its `key`, and looks for that image in the `directory`. If there is none that it can use, it
//! boots plainly and leaves a `builder` behind. The cache changes only speed, so no fault in it is an error: each
//! is a `Miss`, which `-Xlog:cache` shows.
//!
//! | Module | Job |
//! | --- | --- |
//! | `key` | Which image a launch needs, and which launches none can serve |
//! | `directory` | The files: trust, the lock, failed attempts and the size bound |
//! | `file`, `seal` | The format of an image, and knowing that it is whole without reading it |
//! | `builder`, `contents`, `rehearsal` | The process that makes an image, and what it puts in |
//! | `commands` | `--train`, `--cache-info` and `--cache-clear` |

pub mod builder;
pub mod commands;
mod contents;
mod directory;
mod file;
mod key;
mod rehearsal;
mod seal;

use std::io;
use std::path::PathBuf;

use options::CommandLine;
use runtime::logging::log;
use runtime::{Cx, Services, StartError, Vm};

use crate::contents::Contents;
use crate::directory::Entry;
use crate::file::ImageFile;

/// Why a run has no image.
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
    #[error("there is none yet for this JDK and these modules")]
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
    match found {
        Ok(((snapshot, Contents { profiled, code, notes }, check), entry)) => {
            let cx = Vm::start(command_line, services, Some(snapshot))?;
            log!(Info, Cache, "Using the boot image {} ({check})", entry.image().display());
            interpreter::image::restore(profiled);
            code.offer();
            Ok((cx, Some(notes)))
        }
        Err(miss) => {
            let cx = Vm::start(command_line, services, None)?;
            log!(Info, Cache, "No boot image: {miss}");
            match builder {
                Some(Ok(())) => log!(Info, Cache, "Started a builder"),
                Some(Err(reason)) => log!(Info, Cache, "No builder: {reason}"),
                None => {}
            }
            Ok((cx, None))
        }
    }
}

impl Miss {
    /// Whether a new image would help, where the directory is trusted.
    fn can_be_mended(&self) -> bool {
        !matches!(self, Self::Unsuited(_))
    }
}
