//! Thread dumps.

use runtime::loading::Loader;
use runtime::{Cx, KnownMethod, Value, args, vm};

use super::{Access, Arguments, Command, Failure, Kind, Parameter, java, refuse};
use crate::thread_dump::{self, Detail};

const DUMPER: &str = "jdk/internal/vm/ThreadDumper";
const VIRTUAL: &str = "jdk/internal/vm/JcmdVThreadCommands";

static PRINT_SCHEDULER: KnownMethod = KnownMethod::new(VIRTUAL, "printScheduler", "()[B");
static PRINT_POLLERS: KnownMethod = KnownMethod::new(VIRTUAL, "printPollers", "()[B");
static DUMP_AS_TEXT: KnownMethod = KnownMethod::new(DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B");
static DUMP_AS_JSON: KnownMethod = KnownMethod::new(DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B");

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "Thread.print",
        description: "Print the stack and locks of each platform thread, and any deadlocks.",
        impact: "Medium: pauses for a time that grows with the threads, and with -l the heap.",
        access: Access::Monitor,
        parameters: &[
            Parameter::switch("-l", "list the java.util.concurrent locks that each thread holds"),
            Parameter::switch("-e", "say how much each thread has allocated"),
        ],
        run: |cx, arguments| {
            let detail = Detail { synchronizers: arguments.is_on("-l"), allocation: arguments.is_on("-e") };
            Ok(thread_dump::text(cx, detail))
        },
    },
    Command {
        name: "Thread.dump_to_file",
        description: "Write the stack of every thread, virtual ones included, to a file. From JDK 21.",
        impact: "Medium: takes a time that grows with the threads.",
        access: Access::Owner,
        parameters: &[
            Parameter::switch("-overwrite", "replace the file if it exists"),
            Parameter::option("-format", Kind::Text, "plain, the default, or json"),
            Parameter::required("filepath", "the file; %p stands for the process id"),
        ],
        run: dump_to_file,
    },
    Command {
        name: "Thread.vthread_scheduler",
        description: "Print the state of the virtual threads' scheduler. From JDK 25.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: |cx, _| ask(cx, VIRTUAL, &PRINT_SCHEDULER, &[]),
    },
    Command {
        name: "Thread.vthread_pollers",
        description: "Print the pollers that virtual threads wait on for the network. From JDK 25.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: |cx, _| ask(cx, VIRTUAL, &PRINT_POLLERS, &[]),
    },
];

fn dump_to_file(cx: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    let dumper = match arguments.text("-format") {
        None | Some("plain") => &DUMP_AS_TEXT,
        Some("json") => &DUMP_AS_JSON,
        Some(other) => return refuse!("The format is plain or json, not '{other}'."),
    };
    let path = cx.new_string(&arguments.path("filepath").to_string_lossy())?;
    ask(cx, DUMPER, dumper, args![path, arguments.is_on("-overwrite")])
}

/// The reply of a method of `class`, which older releases lack.
fn ask(cx: &mut Cx, class: &str, method: &KnownMethod, arguments: &[Value]) -> Result<String, Failure> {
    if Loader::BOOT.try_load(cx, class.as_bytes())?.is_none() {
        return refuse!("JDK {} does not have this command.", vm().command_line.jdk.release);
    }
    let reply = java::call(cx, method, arguments)?;
    Ok(java::text_of_bytes(cx, reply))
}
