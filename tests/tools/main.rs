//! The JDK's own tools, running on HotSpot, against a program that runs on Tenure.
//!
//! Both use the JDK that `tenure` finds, so `JAVA_HOME` chooses the release under test.

mod attach;
mod commands;
mod counters;
mod dumps;
mod jmx;
mod memory;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;
use std::sync::LazyLock;

use options::{CommandLine, Jdk};
use support::running::Running;
use support::{Project, Run};

static PROGRAMS: LazyLock<Project> = LazyLock::new(|| Project::compiled_from("tests/tools/programs"));
static JDK: LazyLock<Jdk> = LazyLock::new(|| {
    CommandLine::parse(["-version".into()], &|name| std::env::var_os(name), &mut String::new()).unwrap().jdk
});

/// Starts `Subject` with these options.
fn subject(options: &str) -> Running {
    Running::start(PROGRAMS.command(&format!("{options} Subject one two")))
}

/// Runs one of the JDK's programs. Spaces separate the words, and `PID` stands for the subject's.
fn try_tool(subject: &Running, line: &str) -> Run {
    let line = line.replace("PID", &subject.pid().to_string());
    let mut words = line.split_whitespace();
    let mut tool = Command::new(JDK.home.join("bin").join(words.next().unwrap()));
    tool.env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1").env("LC_ALL", "C.UTF-8");
    tool.args(words).current_dir(PROGRAMS.path("")).output().unwrap().into()
}

/// The output of a tool that must succeed.
#[track_caller]
fn tool(subject: &Running, line: &str) -> String {
    let run = try_tool(subject, line);
    assert!(run.status.success(), "{line}: {}\n{}{}", run.status, run.stdout, run.stderr);
    run.stdout
}

/// The class's name, instances and bytes in each row of a histogram.
fn rows(histogram: &str) -> impl Iterator<Item = (&str, u64, u64)> {
    histogram.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [rank, instances, bytes, name, ..] if rank.ends_with(':') => {
            Some((name, instances.parse().unwrap(), bytes.parse().unwrap()))
        }
        _ => None,
    })
}
