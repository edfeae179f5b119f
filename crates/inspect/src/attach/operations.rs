//! The operations that tools ask for. `jcmd` carries a command line; the others are older names for commands.

use runtime::Cx;

use super::wire::Request;
use crate::commands::{self, Access, Failure, Word, flags, objects, properties, refuse};
use crate::thread_dump;

pub(super) fn perform(cx: &mut Cx, request: &Request) -> Result<String, Failure> {
    let [first, second, third] = request.arguments.each_ref().map(String::as_str);
    let mut run = |command, words: &[(&str, &str)]| {
        let given = words.iter().filter(|(_, value)| !value.is_empty());
        let words: Vec<_> = given.map(|&(key, value)| Word { key, value: Some(value) }).collect();
        commands::find(command, Access::Owner)?.call(cx, &words)
    };
    let switch = |on: bool| if on { "true" } else { "false" };
    match request.operation.as_str() {
        "jcmd" => commands::execute(cx, first, Access::Owner),
        "threaddump" => {
            run("Thread.print", &[("-l", switch(first.contains('l'))), ("-e", switch(first.contains('e')))])
        }
        "inspectheap" if second.is_empty() => Ok(objects::class_histogram(cx, first != "-all")),
        "inspectheap" => plainly(objects::save_class_histogram(cx, first != "-all", second)),
        "dumpheap" => plainly(run(
            "GC.heap_dump",
            &[("filename", first), ("-all", switch(second == "-all")), ("-gz", third)],
        )),
        "datadump" => {
            thread_dump::print_on_quit(cx);
            Ok(String::new())
        }
        "properties" => run("VM.system_properties", &[]),
        "agentProperties" => properties::of_agents(cx),
        "setflag" => run("VM.set_flag", &[("name", first), ("value", second)]),
        "printflag" => plainly(flags::as_option(first)),
        "load" => refuse!("Tenure cannot load an agent into a running VM; use -javaagent"),
        other => refuse!("Operation {other} not recognized!"),
    }
}

/// Makes a refusal the output, as HotSpot does: `jmap` and `jinfo` would show it as a stack trace of their own.
fn plainly(outcome: Result<String, Failure>) -> Result<String, Failure> {
    match outcome {
        Err(Failure::Refused(reason)) => Ok(reason + "\n"),
        other => other,
    }
}
