//! The report of a crash, and the executable's part as `libjvm.so`.

mod support;

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use support::{Project, Run};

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
fn run_native(body: &str) -> Run {
    let native = format!("void Java_Caller_enter(void) {{ {body} }}");
    let project = Project::with(&[("Caller.java", PROGRAM), ("caller.c", &native)]);
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-Wl,-z,now", "caller.c", "-o", "caller.so"])
        .current_dir(project.path("."));
    assert!(gcc.status().unwrap().success());
    project.command("-Xss777k Caller.java").arg(project.path("caller.so")).output().unwrap().into()
}

#[track_caller]
fn assert_crash(output: &Run, cause: &str) {
    let report = &output.stderr;
    assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{report}");
    assert_eq!(output.stdout, "loaded\n");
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
    assert_crash(&run_native(body), "native code called JVM_Newer, which is newer than this version");
}
