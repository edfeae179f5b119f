//! The explorer: a page that shows a running VM's memory and steps its program.
//!
//! The page is plain JavaScript in `page/`, and is part of the executable. All that it learns of the VM comes from
//! [`inspect::views`].
//!
//! | Module | Job |
//! | --- | --- |
//! | `http`, `server` | Connections; what each path gives |
//! | `guard`, `page` | Who is answered; the page's files |
//! | `lesson` | The guided lesson beside a source file |
//! | `compile` | Compiling a source file in another process, so that `javac` is not part of the picture |

mod compile;
mod guard;
mod http;
mod lesson;
mod page;
mod server;

use inspect::commands::{Access, Command, Failure, Kind, Parameter};
use inspect::stepping;
use options::{Action, CommandLine, Exit, LaunchMode, Program, Stream};

static COMMANDS: &[Command] = &[
    Command {
        name: "Explorer.start",
        description: "Serve the explorer on loopback, and print its address.",
        impact: "Low",
        access: Access::Owner,
        parameters: &[Parameter::option("port", Kind::Integer, "the port; a free one by default")],
        run: |_, arguments| {
            let port = arguments.integer("port").unwrap_or(0);
            let port = u16::try_from(port).map_err(|_| Failure::Refused(format!("{port} is not a port")))?;
            server::start(port).map(|address| address + "\n").map_err(Failure::Refused)
        },
    },
    Command {
        name: "Explorer.stop",
        description: "Close the explorer's port, and void its address.",
        impact: "Low",
        access: Access::Owner,
        parameters: &[],
        run: |_, _| {
            server::stop()
                .then(String::new)
                .ok_or_else(|| Failure::Refused("The explorer is not served.".into()))
        },
    },
];

/// Does what the explorer's options need before a VM starts. `--explore PID` needs none, and ends here.
pub fn prepare(mut line: CommandLine) -> Result<CommandLine, Exit> {
    if let (Some(port), Some(pid)) = (line.explore, process_id(&line)) {
        if line.step || line.textbook {
            return Err(Exit::launcher(
                "--step and --textbook start a program, and cannot take a process id",
            ));
        }
        let answer = inspect::attach::client::execute_own(pid, &format!("Explorer.start port={port}"));
        return Err(answer.map_or_else(Exit::launcher, |address| Exit::answer(Stream::Stdout, address)));
    }
    if line.lesson {
        line = lesson::adopt(&line)?;
    }
    if line.step || line.textbook {
        compile::apart(&mut line)?;
    }
    Ok(line)
}

/// Makes the explorer known to a VM that is about to start.
pub fn install(line: &CommandLine) {
    inspect::commands::extend(COMMANDS);
    if line.step {
        stepping::install();
    }
}

/// No class can have a number for its name in the source.
fn process_id(line: &CommandLine) -> Option<u32> {
    match &line.action {
        Action::Run(Program { mode: LaunchMode::Class, what, .. }) => what.to_str()?.parse().ok(),
        _ => None,
    }
}

/// Serves the page, if the command line asks for it. The VM has booted, and is about to launch the program.
pub fn start(line: &CommandLine) -> Result<(), Exit> {
    let Some(port) = line.explore.filter(|_| line.action != Action::Usage) else { return Ok(()) };
    let address = server::start(port).map_err(Exit::launcher)?;
    Stream::Stderr.print(format_args!("Explorer: {address}\n"));
    if line.step {
        Stream::Stderr.print(
            "The program waits at its first bytecode. The page lets the process exit; so does Ctrl-C.\n",
        );
        stepping::begin();
    }
    Ok(())
}
