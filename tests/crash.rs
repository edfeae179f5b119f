//! The report of a crash, and the executable's part as `libjvm.so`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

const PROGRAM: &str = r#"
    public class Caller {
        static native void enter();

        public static void main(String[] args) {
            System.load(args[0]);
            System.out.println("loaded");
            enter();
        }
    }"#;

/// Runs a program whose native method has this C body, from a library that binds its imports as it loads.
fn run_native(body: &str) -> Output {
    let directory = TempDir::new().unwrap();
    let run = |command: &mut Command| command.current_dir(&directory).output().unwrap();
    fs::write(directory.path().join("Caller.java"), PROGRAM).unwrap();
    fs::write(directory.path().join("caller.c"), format!("void Java_Caller_enter(void) {{ {body} }}"))
        .unwrap();
    let compiled =
        run(Command::new("gcc").args(["-shared", "-fPIC", "-Wl,-z,now", "caller.c", "-o", "caller.so"]));
    assert!(compiled.status.success(), "{compiled:?}");
    let library = Path::join(directory.path(), "caller.so");
    run(Command::new(env!("CARGO_BIN_EXE_tenure")).args(["-Xss777k", "Caller.java"]).arg(library))
}

#[track_caller]
fn assert_crash(output: &Output, cause: &str) {
    let report = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{report}");
    assert_eq!(output.stdout, b"loaded\n");
    for part in
        [cause, "-Xss777k", "Java_Caller_enter", "\tat Caller.enter(Native Method)", "(Caller.java:8)"]
    {
        assert!(report.contains(part), "no {part} in {report}");
    }
}

#[test]
fn a_fault_is_reported_with_both_stacks_and_the_flags() {
    assert_crash(&run_native("*(volatile int *) 24 = 1;"), "SIGSEGV");
}

#[test]
fn an_overflow_of_the_native_stack_is_reported() {
    assert_crash(&run_native("Java_Caller_enter();"), "SIGSEGV");
}

#[test]
fn an_import_from_a_newer_jdk_fails_only_when_it_is_called() {
    let body = "void JVM_Newer(void), JVM_Newest(void); JVM_Newer(); JVM_Newest();";
    assert_crash(&run_native(body), "newer than this version");
}
