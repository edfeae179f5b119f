//! The VM as a process: signals, descriptors, and refusals that must not be crashes.

mod support;

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::LazyLock;

use support::{Project, Run};

static PROGRAMS: LazyLock<Project> = LazyLock::new(|| Project::compiled_from("tests/process"));

/// Runs `tenure` after `prepare`, which makes system calls only and gives the last one's result.
fn run_after(prepare: fn() -> i32, words: &str) -> Run {
    let mut command = PROGRAMS.command(words);
    // SAFETY: system calls may be made between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || if prepare() == -1 { Err(io::Error::last_os_error()) } else { Ok(()) })
    };
    command.output().unwrap().into()
}

/// Starts `Stuck`, and sends it `SIGQUIT` once it is.
fn quit_when_stuck(options: &str) -> (Child, io::Lines<BufReader<ChildStdout>>) {
    let mut command = PROGRAMS.command(&format!("{options} Stuck"));
    // SAFETY: `signal` may be called between `fork` and `exec`. A shell's background jobs ignore this one.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGQUIT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "stuck");
    // SAFETY: the process is this test's child.
    unsafe { libc::kill(child.id() as i32, libc::SIGQUIT) };
    (child, lines)
}

#[test]
fn sigquit_prints_a_thread_dump_and_the_program_goes_on() {
    let (mut child, lines) = quit_when_stuck("");
    let dump: Vec<_> = lines.map(Result::unwrap).take_while(|line| line != "Found 1 deadlock.").collect();
    let dump = dump.join("\n");
    for part in [
        "Full thread dump Tenure",
        "\n\"main\" #",
        "daemon prio=5",
        "waiting for monitor entry\n   java.lang.Thread.State: BLOCKED (on object monitor)\n\tat Stuck.lambda",
        "(Stuck.java:9)\n\t- waiting to lock <0x",
        "(Stuck.java:15)\n\t- locked <0x",
        "> (a java.lang.Class for Stuck)",
        "Unsafe.park(java.base@",
        "/Native Method)\n\t- parking to wait for  <0x",
        "which is held by \"first\"",
        "which is held by \"second\"",
    ] {
        assert!(dump.contains(part), "no {part} in {dump}");
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn xrs_leaves_sigquit_alone() {
    assert_eq!(quit_when_stuck("-Xrs").0.wait().unwrap().signal(), Some(libc::SIGQUIT));
}

#[test]
fn a_write_to_a_closed_stdout_fails() {
    // SAFETY: the child has no other owner of the descriptor.
    assert_eq!(run_after(|| unsafe { libc::close(libc::STDOUT_FILENO) }, "Probe stdout").stderr, "true\n");
}

#[test]
fn agents_start_before_main_and_are_told_their_limits() {
    let source = r#"
        import java.lang.instrument.Instrumentation;
        public class Spy {
            public static void premain(String text, Instrumentation vm) throws Exception {
                System.out.println(text + " " + vm.isRedefineClassesSupported());
                System.out.println(Class.forName("Helper").getClassLoader());
            }
            public static void agentmain(String text) { System.out.println("launcher"); }
            public static void main(String[] arguments) { System.out.println("main"); }
        }
        class Helper {}"#;
    let manifest = "Main-Class: Spy\nLauncher-Agent-Class: Spy\nPremain-Class: Spy\n\
                    Can-Redefine-Classes: true\nBoot-Class-Path: boot%20classes\n";
    let project = Project::with(&[("manifest", manifest), ("Spy.java", source), ("boot classes/.keep", "")]);
    project.javac("Spy.java");
    std::fs::rename(project.path("Helper.class"), project.path("boot classes/Helper.class")).unwrap();
    project.stdout("-m jdk.jartool/sun.tools.jar.Main --create --file spy.jar --manifest manifest Spy.class");
    let run = project.run("-javaagent:spy.jar=a=b -jar spy.jar");
    assert_eq!(run.stdout, "a=b false\nnull\nlauncher\nmain\n", "{run:?}");
    assert!(run.stderr.contains("only as they load"), "{run:?}");

    let run = project.run("-javaagent:absent.jar -jar spy.jar");
    assert!(
        run.status.code() == Some(1) && run.stdout.is_empty() && run.stderr.contains("absent.jar"),
        "{run:?}"
    );
}

#[test]
fn the_natives_of_absent_features_throw() {
    for (package, class, refusal) in [
        ("jdk.internal.misc", "CDS", "dumpClassList: Tenure does not implement class data sharing yet"),
        ("java.lang.invoke", "LambdaProxyClassArchive", "addToArchive: Tenure does not implement"),
        ("jdk.internal.vm", "VMSupport", "initAgentProperties: null"),
    ] {
        let thrown = PROGRAMS
            .stdout(&format!("--add-opens java.base/{package}=ALL-UNNAMED Probe natives {package}.{class}"));
        assert!(thrown.contains(refusal), "{thrown}");
    }
}

#[test]
fn an_access_to_a_truncated_mapping_throws() {
    for mode in ["-Xint", "-Xbatch"] {
        let message = PROGRAMS.stdout(&format!("{mode} Truncated mapped{mode}"));
        assert_eq!(message, "a fault occurred in an unsafe memory access operation\n");
    }
}

#[test]
fn no_two_threads_share_an_id() {
    assert_eq!(PROGRAMS.stdout("Probe ids"), "0\n");
}

#[test]
fn deserialisation_looks_past_a_generated_accessor_for_its_loader() {
    let reader =
        "public class Reader { public Reader(java.io.ObjectInput in) throws Exception { in.readObject(); } }";
    let source = r#"
        import java.io.*;
        public class Datum implements Serializable {
            public static void main(String[] arguments) throws Exception {
                var bytes = new ByteArrayOutputStream();
                new ObjectOutputStream(bytes).writeObject(new Datum());
                var constructor = Class.forName("Reader").getConstructor(ObjectInput.class);
                for (int i = 0; i < 40; i++) {
                    constructor.newInstance(new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())));
                }
                System.out.print(constructor.getDeclaringClass().getClassLoader());
            }
        }"#;
    let project = Project::with(&[("boot/Reader.java", reader), ("Datum.java", source)]);
    project.javac("boot/Reader.java Datum.java");
    assert_eq!(project.stdout("-Xbootclasspath/a:boot Datum"), "null");
}
