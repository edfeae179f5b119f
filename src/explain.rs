//! `tenure --explain <pid> [--json]`, which asks another process, and so needs no VM and no JDK.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use inspect::attach::client;
use options::{Exit, Stream};

/// The outcome, if that is what this process's command line asks for.
pub fn if_asked() -> Option<Exit> {
    let mut words = env::args_os();
    let program = words.next()?;
    let is_tool =
        Path::new(&program).file_name().is_some_and(|name| name != "java" && options::is_jdk_command(name));
    (words.next()? == "--explain" && !is_tool).then(|| explain(words.collect()))
}

fn explain(mut words: Vec<OsString>) -> Exit {
    let is_json = words.extract_if(.., |word| word == "--json").count() > 0;
    let pid = match &words[..] {
        [word] => word.to_str().and_then(|word| word.parse().ok()),
        _ => None,
    };
    let Some(pid) = pid else { return Exit::launcher("--explain takes a process id, and optionally --json") };
    let command = format!("{}{}", inspect::explain::COMMAND, if is_json { " -json" } else { "" });
    match client::execute_own(pid, &command) {
        Ok(report) => Exit::answer(Stream::Stdout, report),
        Err(error) => Exit::launcher(error),
    }
}
