//! The objects in the heap: counted, or written out.

use std::io::Write;
use std::time::Instant;

use runtime::{Cx, collection};

use super::{Access, Arguments, Command, Failure, Kind, Parameter, refuse};
use crate::histogram::{self, Row};
use crate::text::escaped;
use crate::{hprof, private_file};

const ALL: Parameter = Parameter::switch("-all", "do not collect first, and so include dead objects");
const PARALLEL: Parameter =
    Parameter::option("-parallel", Kind::Integer, "accepted; one thread does the work");

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "GC.class_histogram",
        description: "Count the objects of each class, and their bytes.",
        impact: "High: pauses for a time that grows with the heap.",
        access: Access::Monitor,
        parameters: &[ALL, PARALLEL],
        run: |cx, arguments| Ok(class_histogram(cx, !arguments.is_on("-all"))),
    },
    Command {
        name: "GC.heap_dump",
        description: "Write the heap to a file in the HPROF format, which only the owner may read.",
        impact: "High: pauses for a time that grows with the heap.",
        access: Access::Owner,
        parameters: &[
            ALL,
            Parameter::option("-gz", Kind::Integer, "compress with gzip, from 1, the fastest, to 9"),
            Parameter::switch("-overwrite", "write over the file if it exists, or into a named pipe"),
            PARALLEL,
            Parameter::required("filename", "the file; %p stands for the process id"),
        ],
        run: heap_dump,
    },
];

/// The table that `jmap -histo` prints.
pub(crate) fn class_histogram(cx: &mut Cx, live: bool) -> String {
    collection::stop_after_collecting(cx, live.then_some("Heap Inspection Initiated GC"), |cx, world| {
        let mut text = format!(" num     #instances         #bytes  class name (module)\n{:-<55}\n", "");
        let (mut all_instances, mut all_bytes) = (0, 0);
        for (Row { class, instances, bytes }, rank) in histogram::take(cx, world).into_iter().zip(1..) {
            let module = class.module.full_name().map(|module| format!(" ({module})")).unwrap_or_default();
            text += &format!("{rank:4}: {instances:13} {bytes:14}  {}{module}\n", escaped(class));
            (all_instances, all_bytes) = (all_instances + instances, all_bytes + bytes);
        }
        text + &format!("Total {all_instances:13} {all_bytes:14}\n")
    })
}

/// Writes that table to a file, for `jmap -histo:file=`.
pub(crate) fn save_class_histogram(cx: &mut Cx, live: bool, path: &str) -> Result<String, Failure> {
    let table = class_histogram(cx, live);
    match cx.blocking(|| private_file::create(path.as_ref(), true)?.write_all(table.as_bytes())) {
        Ok(()) => Ok(format!("Heap inspection file created: {path}\n")),
        Err(error) => refuse!("Unable to write {path}: {error}"),
    }
}

fn heap_dump(cx: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    let gzip_level = match arguments.integer("-gz") {
        None => 0,
        Some(level @ 1..=9) => level as u32,
        Some(level) => return refuse!("Compression level out of range (1-9): {level}"),
    };
    let (live, overwrite) = (!arguments.is_on("-all"), arguments.is_on("-overwrite"));
    let (path, started) = (arguments.path("filename"), Instant::now());
    match hprof::dump(cx, &path, hprof::Options { live, gzip_level, overwrite }) {
        Ok(bytes) => Ok(format!(
            "Dumping heap to {} ...\nHeap dump file created [{bytes} bytes in {:.3} secs]\n",
            path.display(),
            started.elapsed().as_secs_f64()
        )),
        Err(error) => refuse!("Unable to write {}: {error}", path.display()),
    }
}
