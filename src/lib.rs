//! Wires the crates together into a VM, for the `tenure` executable and for `libjvm.so`.

mod crash;
mod embedding;
mod explain;
mod make_jdk;

use std::process::ExitCode;

use jdk::BootError;
use options::{Action, CommandLine, Exit};
use runtime::threads::lifecycle;
use runtime::{Cx, Services, exceptions};

#[global_allocator]
static ALLOCATOR: os::AccountingAllocator = os::AccountingAllocator;

const SERVICES: Services = Services {
    engine: &interpreter::Interpreter,
    natives: &jdk::JdkNatives,
    compiler: Some(&jit::JIT),
    coroner: &inspect::autopsy::Autopsy,
};

/// Carries out this process's command line.
pub fn main() -> ExitCode {
    if cache::builder::is_this_process() {
        return cache::builder::main(SERVICES);
    }
    if let Some(exit) = explain::if_asked() {
        return exit.report();
    }
    let command_line: &CommandLine = match CommandLine::from_process().and_then(explorer::prepare) {
        Ok(command_line) => Box::leak(Box::new(command_line)),
        Err(exit) => return exit.report(),
    };
    match &command_line.action {
        Action::MakeJdk(directory) => return make_jdk::make(directory, &command_line.jdk).report(),
        Action::CacheFinish => return cache::commands::finish(command_line).report(),
        Action::CacheInfo => return cache::commands::info(command_line).report(),
        Action::CacheClear => return cache::commands::clear(command_line).report(),
        _ => {}
    }
    if command_line.train
        && let Err(exit) = cache::commands::train(command_line)
    {
        return exit.report();
    }
    crash::install();
    os::membarrier::enable();
    // The first thread's stack has the size that the shell gave it, not the one that `-Xss` asks for.
    match lifecycle::system_thread("main", 0, &command_line.flags).spawn(|| run(command_line)) {
        Ok(main) => main.join().expect("a panic ends the process"),
        Err(error) => Exit::initialization(format_args!("Cannot create the main thread: {error}")).report(),
    }
}

fn run(command_line: &'static CommandLine) -> ExitCode {
    os::malloc::open_arena();
    let cx = match start(command_line) {
        Ok(cx) => cx,
        Err(exit) => return exit.report(),
    };
    let status = jdk::launch(cx);
    finish(cx);
    lifecycle::detach(cx);
    // Returning would only tidy this thread away and wake the first, for that to exit.
    std::process::exit(status.into())
}

/// Makes the VM and boots the class library on the calling thread, which becomes the thread `main`.
fn start(command_line: &'static CommandLine) -> Result<&'static mut Cx, Exit> {
    if command_line.flags.max_fd_limit {
        os::descriptors::raise_limit();
    }
    let services =
        Services { compiler: SERVICES.compiler.filter(|_| command_line.flags.use_compiler), ..SERVICES };
    explorer::install(command_line);
    let (cx, notes) = cache::start_vm(command_line, services).map_err(Exit::initialization)?;
    match jdk::boot(cx, notes) {
        Ok(()) => explorer::start(command_line).map(|()| cx),
        Err(BootError::Reported) => Err(Exit { status: 1, ..Exit::default() }),
        Err(BootError::Thrown) => {
            let trace = cx.exception().map(exceptions::backtrace::describe).unwrap_or_default();
            Err(Exit::initialization(trace.trim_end()))
        }
    }
}

/// The VM's last work, after the program's shutdown hooks.
fn finish(cx: &mut Cx) {
    inspect::stepping::end(cx);
    runtime::at_exit(cx);
}
