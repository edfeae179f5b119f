//! The flags for the tools that look at a running VM.

use std::fs;

use crate::PROGRAMS;
use crate::support::running::{Running, assert_contains};

fn waiting(options: &str) -> Running {
    Running::start(PROGRAMS.command(&format!("{options} Wait")))
}

/// What `SIGQUIT` prints, up to a line that starts with `last`.
fn on_quit(program: &mut Running, last: &str) -> String {
    program.signal(libc::SIGQUIT);
    program.output_until(last)
}

/// The thread that answers a signal has published the counters first, if it is going to.
fn has_counters(options: &str) -> bool {
    let mut program = waiting(options);
    on_quit(&mut program, "Heap");
    program.counters().exists()
}

#[test]
fn use_perf_data() {
    assert!(has_counters("") && !has_counters("-XX:-UsePerfData"));
}

#[test]
fn perf_disable_shared_mem() {
    assert!(!has_counters("-XX:+PerfDisableSharedMem"));
}

#[test]
fn disable_attach_mechanism() {
    let mut program = waiting("-XX:+DisableAttachMechanism -XX:+StartAttachListener");
    fs::write(PROGRAMS.path(&format!(".attach_pid{}", program.pid())), "").unwrap();
    on_quit(&mut program, "Full thread dump");
    assert!(!program.socket().exists());
}

#[test]
fn start_attach_listener() {
    assert!(waiting("-XX:+StartAttachListener").socket().exists());
}

#[test]
fn management_server() {
    let status = |options| waiting(options).execute("ManagementAgent.status");
    assert_contains(&status("-Dcom.sun.management.jmxremote"), &["Connection Type: local"]);
    assert_contains(&status("-Dcom.sun.management.jmxremote -XX:-ManagementServer"), &["Agent: disabled"]);
}

#[test]
fn print_concurrent_locks() {
    let shows_lock = |options| on_quit(&mut waiting(options), "Heap").contains("ReentrantLock$NonfairSync");
    assert!(shows_lock("-XX:+PrintConcurrentLocks") && !shows_lock(""));
}

#[test]
fn print_class_histogram() {
    let output = on_quit(&mut waiting("-XX:+PrintClassHistogram"), "Total");
    assert_contains(&output, &["#instances", "  java.util.concurrent.locks.ReentrantLock (java.base@"]);
}
