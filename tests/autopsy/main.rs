//! The autopsy, and `tenure --explain`.

mod explain;
mod failures;
mod leaks;
#[path = "../support/mod.rs"]
mod support;

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use support::{Project, Run};

static PROGRAMS: LazyLock<Project> = LazyLock::new(|| Project::compiled_from("tests/autopsy/programs"));

/// What a run has printed from the first line of its autopsy on.
#[track_caller]
fn autopsy(run: &Run) -> &str {
    &run.stderr[run.stderr.find("Autopsy: ").unwrap_or_else(|| panic!("no autopsy in {run:#?}"))..]
}

/// Runs a command under `ulimit -d`.
fn run_within(mut command: Command, mebibytes: u64) -> Run {
    let limit = libc::rlimit { rlim_cur: mebibytes << 20, rlim_max: mebibytes << 20 };
    let confine = move || {
        // SAFETY: it only reads the limit.
        unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) };
        Ok(())
    };
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    unsafe { command.pre_exec(confine) }.output().unwrap().into()
}
