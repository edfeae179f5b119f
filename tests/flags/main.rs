//! What each flag does to a running program. A flag's test has the flag's name.
//!
//! The programs are in `programs/`. Most print figures, one `name=number` a line.

mod cache;
mod classes;
mod collector;
mod compiler;
mod heap;
mod layout;
mod machine;
mod native_memory;
mod out_of_memory;
mod reports;
mod start_scripts;
#[path = "../support/mod.rs"]
mod support;
mod threads;
mod tools;

use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use options::Flags;
use support::{Project, Run};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

static PROGRAMS: LazyLock<Project> = LazyLock::new(|| Project::compiled_from("tests/flags/programs"));

/// The figures with these names, from a run that must succeed.
#[track_caller]
fn figures<const N: usize>(words: &str, names: [&str; N]) -> [u64; N] {
    let output = PROGRAMS.stdout(words);
    let find =
        |name| output.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')?.parse().ok());
    names.map(|name| find(name).unwrap_or_else(|| panic!("{words}: no {name} in\n{output}")))
}

#[track_caller]
fn figure(words: &str, name: &str) -> u64 {
    figures(words, [name])[0]
}

#[test]
fn every_flag_has_a_test() {
    let list = Run::from(Command::new(env::current_exe().unwrap()).arg("--list").output().unwrap()).stdout;
    let tests = list.replace('_', "");
    // The flags that only turn on a log are tested with the logs.
    let logging = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/logging.rs")).unwrap();
    let is_log = |name: &str| ["Print", "Trace"].iter().any(|verb| name.starts_with(verb));
    let turns_on = |name| logging.split([' ', '"']).any(|word| word == format!("-XX:+{name}"));
    let untested: Vec<_> = (Flags::table().iter().map(|flag| flag.name))
        .filter(|name| !tests.contains(&format!("::{}: test", name.to_lowercase())))
        .filter(|name| !(is_log(name) && turns_on(*name)))
        .collect();
    assert!(untested.is_empty(), "no test is named after {untested:?}");
}
