//! The report with which the VM dies after a panic or a fault. Nothing unwinds into Java or C.

use std::backtrace::Backtrace;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::{panic, process};

use runtime::threads::java_thread;
use runtime::{Cx, Thread, Vm};

/// After a runaway recursion, the innermost frames say enough.
const JAVA_FRAMES: usize = 100;
const NATIVE_LINES: usize = 200;

/// Takes over panics and fatal signals, for the whole process.
pub fn install() {
    panic::set_hook(Box::new(|panic| {
        os::fault::begin_dying();
        last_words(panic);
        process::abort()
    }));
    os::fault::on_fault(|fault| last_words(fault));
    os::lost_page::on_skipped_access(Thread::note_failed_access);
    os::fault::survive_failed_writes();
}

fn last_words(cause: &dyn Display) {
    let _ = report(cause);
    jni::embedding::hooks().and_then(|hooks| hooks.abort).inspect(|abort| abort());
}

/// The parts come in order of how likely they are to survive a damaged VM.
fn report(cause: &dyn Display) -> io::Result<()> {
    let mut out = io::stderr();
    writeln!(
        out,
        "\nTenure {} has crashed in process {}: {cause}",
        env!("CARGO_PKG_VERSION"),
        process::id()
    )?;
    if let Some(vm) = Vm::try_get() {
        let jdk = &vm.command_line.jdk;
        writeln!(out, "JDK: {} in {}", jdk.version, jdk.home.display())?;
        writeln!(out, "Flags: {}", vm.command_line.vm_arguments.join(" ".as_ref()).display())?;
    }
    writeln!(out, "\nNative stack:")?;
    for line in Backtrace::force_capture().to_string().lines().take(NATIVE_LINES) {
        writeln!(out, "{line}")?;
    }
    // SAFETY: it is the calling thread, and its other contexts are never used again. If it was in native code
    // a collector may be running, but a fault here only cuts the report short.
    Thread::current().map_or(Ok(()), |thread| java_stack(unsafe { Cx::of(thread) }, &mut out))
}

fn java_stack(cx: &Cx, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nJava stack of \"{}\":", cx.java_thread().map(java_thread::name).unwrap_or_default())?;
    let mut depth = 0;
    cx.walk_stack(|frame| {
        depth += 1;
        let goes_on = writeln!(out, "\tat {frame}").is_ok() && depth < JAVA_FRAMES;
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    Ok(())
}
