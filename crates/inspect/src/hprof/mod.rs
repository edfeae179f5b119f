//! Heap dumps in the HPROF format, which Eclipse MAT, VisualVM and their kin read.
//!
//! A dump is written in one pause and front to back, so it can go to a pipe or through gzip. It allocates no
//! Java object, and its own memory grows with the classes but not with the objects. In order:
//! 1. the names and the [classes];
//! 2. the stack of each [thread](roots);
//! 3. in segments: each class with its static fields, the roots, and every other [object](objects).
//!
//! An object's identifier is its 32-bit reference, so fields are copied without translation. That also makes a
//! dump smaller than one with addresses, and makes readers assume 8-byte headers and 4-byte references.

mod classes;
mod objects;
mod records;
mod roots;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use runtime::threads::Stopped;
use runtime::{Cx, collection};

use self::classes::Classes;
use self::records::Records;
use crate::private_file;

/// How to dump.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Collect first, so that the dump has live objects only.
    pub live: bool,
    /// The level of gzip, from 1 to 9; 0 leaves the dump as it is.
    pub gzip_level: u32,
    /// Write over the file if it exists. It may then be a named pipe of mode 600.
    pub overwrite: bool,
}

/// Dumps the heap to a file of mode 600, and returns the file's size. An unfinished file is removed.
pub fn dump(cx: &mut Cx, path: &Path, options: Options) -> io::Result<u64> {
    let file = cx.blocking(|| private_file::create(path, options.overwrite))?;
    let mut sink = Counted { file: &file, bytes: 0 };
    let cause = options.live.then_some("Heap Dump Initiated GC");
    let written = collection::stop_after_collecting(cx, cause, |cx, world| match options.gzip_level {
        0 => write(cx, world, &mut sink),
        level => {
            let mut gzip = GzEncoder::new(&mut sink, Compression::new(level));
            write(cx, world, &mut gzip).and_then(|()| gzip.try_finish())
        }
    });
    if written.is_err() && file.metadata().is_ok_and(|file| file.is_file()) {
        let _ = fs::remove_file(path);
    }
    written.map(|()| sink.bytes)
}

fn write(cx: &Cx, world: &Stopped<'_>, sink: &mut dyn Write) -> io::Result<()> {
    let mut out = Records::new(sink);
    let classes = Classes::declare(cx, &mut out);
    roots::write_stacks(cx, world, &classes, &mut out);
    classes.write(cx, &mut out);
    roots::write(cx, world, &mut out);
    objects::write(cx, world, &mut out);
    out.finish()
}

/// A pipe cannot say how much has gone through it.
struct Counted<'a> {
    file: &'a File,
    bytes: u64,
}

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&count| self.bytes += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
