//! The `tenure` executable: it wires the crates together and runs the command line.

mod crash;

use std::process::ExitCode;

use jdk::BootError;
use options::{CommandLine, Exit};
use runtime::threads::lifecycle;
use runtime::{Compiler, Services, Vm, exceptions, logging};

#[global_allocator]
static ALLOCATOR: os::AccountingAllocator = os::AccountingAllocator;

/// This has to run before `std` starts, which would make a closed stream one that swallows every write.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_STD: extern "C" fn() = os::descriptors::plug_closed_streams;

fn main() -> ExitCode {
    let command_line: &CommandLine = match CommandLine::from_process() {
        Ok(command_line) => Box::leak(Box::new(command_line)),
        Err(exit) => return exit.report(),
    };
    crash::install();
    if command_line.flags.max_fd_limit {
        os::descriptors::raise_limit();
    }
    // The first thread's stack has the size that the shell gave it, not the one that `-Xss` asks for.
    match lifecycle::system_thread("main", 0, &command_line.flags).spawn(|| run(command_line)) {
        Ok(main) => main.join().expect("a panic ends the process"),
        Err(error) => Exit::initialization(format_args!("Cannot create the main thread: {error}")).report(),
    }
}

fn run(command_line: &'static CommandLine) -> ExitCode {
    let compiler = command_line.flags.use_compiler.then_some(&jit::JIT as &dyn Compiler);
    let services = Services { engine: &interpreter::Interpreter, natives: &jdk::JdkNatives, compiler };
    let cx = match Vm::start(command_line, services) {
        Ok(cx) => cx,
        Err(error) => return Exit::initialization(error).report(),
    };
    let status = match jdk::boot(cx) {
        Ok(()) => jdk::launch(cx).into(),
        Err(BootError::Reported) => ExitCode::FAILURE,
        Err(BootError::Thrown) => {
            let trace = cx.exception().map(exceptions::backtrace::describe).unwrap_or_default();
            Exit::initialization(trace.trim_end()).report()
        }
    };
    logging::heap_at_exit();
    lifecycle::detach(cx);
    status
}
