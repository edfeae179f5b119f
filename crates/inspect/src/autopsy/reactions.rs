//! What HotSpot's flags ask for at the first `OutOfMemoryError`, caught or not: a dump, commands, or the end.

use std::path::PathBuf;
use std::process::{self, Command};
use std::time::Instant;

use parking_lot::Mutex;
use runtime::logging::Stream;
use runtime::{Cx, vm};

use crate::hprof;

/// The status of `-XX:+ExitOnOutOfMemoryError`.
const EXIT_STATUS: i32 = 3;

/// Other threads that run out of memory wait here, so that none ends the process under the first.
static HAS_REACTED: Mutex<bool> = Mutex::new(false);

/// `autopsy` gives the report to print if the process ends here.
pub(super) fn react(cx: &mut Cx, message: &str, autopsy: impl FnOnce(&mut Cx) -> String) {
    let flags = vm().flags;
    let (dumps, commands) = (flags.heap_dump_on_out_of_memory_error.get(), flags.on_out_of_memory_error);
    if !dumps && commands.is_empty() && !flags.exit_on_out_of_memory_error {
        return;
    }
    let mut has_reacted = cx.blocking(|| HAS_REACTED.lock());
    if std::mem::replace(&mut *has_reacted, true) {
        return;
    }
    if dumps {
        dump_heap(cx, message);
    }
    if !commands.is_empty() {
        cx.blocking(|| run(commands, message));
    }
    if flags.exit_on_out_of_memory_error {
        let autopsy = autopsy(cx);
        Stream::Stderr
            .print(format_args!("Terminating due to java.lang.OutOfMemoryError: {message}\n{autopsy}"));
        cx.blocking(|| process::exit(EXIT_STATUS));
    }
}

fn dump_heap(cx: &mut Cx, message: &str) {
    let gzip_level = vm().flags.heap_dump_gzip_level;
    let mut path = PathBuf::from(expand(vm().flags.heap_dump_path.get()));
    if path.as_os_str().is_empty() || path.is_dir() {
        path.push(expand(if gzip_level == 0 { "java_pid%p.hprof" } else { "java_pid%p.hprof.gz" }));
    }
    let (name, started) = (path.display(), Instant::now());
    Stream::Stderr.print(format_args!("java.lang.OutOfMemoryError: {message}\nDumping heap to {name} ...\n"));
    Stream::Stderr.print(match hprof::dump(cx, &path, hprof::Options { gzip_level, ..Default::default() }) {
        Ok(bytes) => {
            format!("Heap dump file created [{bytes} bytes in {:.3} secs]\n", started.elapsed().as_secs_f64())
        }
        Err(error) => format!("Unable to create {name}: {error}\n"),
    });
}

/// `%p` is the process's id, and `%%` a percent sign.
fn expand(text: &str) -> String {
    let id = process::id().to_string();
    text.split("%%").map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%")
}

/// Semicolons and line ends separate the commands.
fn run(commands: &str, message: &str) {
    Stream::Stderr.print(format_args!(
        "#\n# java.lang.OutOfMemoryError: {message}\n# -XX:OnOutOfMemoryError=\"{commands}\"\n"
    ));
    for command in
        commands.split([';', '\n']).map(str::trim).filter(|command| !command.is_empty()).map(expand)
    {
        Stream::Stderr.print(format_args!("#   Executing /bin/sh -c \"{command}\"...\n"));
        if let Err(error) = Command::new("/bin/sh").arg("-c").arg(&command).status() {
            runtime::logging::warn(format_args!("Cannot run /bin/sh: {error}"));
        }
    }
}
