//! The listener and Tenure's own client.

use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, thread};

use inspect::attach::client;

use crate::support::running::{Running, assert_contains, eventually};
use crate::{PROGRAMS, subject};

/// The reply to these bytes; empty if the VM hangs up.
fn exchange(subject: &Running, request: &[u8]) -> String {
    let (mut connection, mut reply) = (UnixStream::connect(subject.socket()).unwrap(), String::new());
    let _ = connection.write_all(request).and_then(|()| connection.read_to_string(&mut reply));
    reply
}

#[test]
fn the_files_come_on_demand_are_private_and_go_at_exit() {
    for ending in [None, Some(libc::SIGTERM)] {
        let mut subject = subject("");
        eventually(|| subject.counters().exists().then_some(()));
        assert!(!subject.socket().exists());
        subject.execute("VM.uptime");
        assert_eq!(subject.tell(""), "ready\n", "attaching prints no thread dump");
        let files = [subject.socket(), subject.counters()];
        assert!(files.iter().all(|file| fs::metadata(file).unwrap().mode() & 0o777 == 0o600));
        ending.inspect(|&signal| subject.signal(signal));
        subject.wait();
        assert!(files.iter().all(|file| !file.exists()));
    }
}

#[test]
fn another_user_gets_no_answer_even_if_the_mode_lets_it_connect() {
    const NOBODY: libc::uid_t = 65534;
    const REQUEST: &[u8] = b"1\0jcmd\0VM.uptime\0\0\0";
    let subject = subject("");
    subject.execute("help");
    assert!(exchange(&subject, REQUEST).starts_with("0\n"));
    // Only root can act as another user.
    if os::identity::user_id() == 0 {
        fs::set_permissions(subject.socket(), fs::Permissions::from_mode(0o666)).unwrap();
        let as_nobody = || {
            // SAFETY: the bare system call changes the user of this thread alone.
            assert_eq!(unsafe { libc::syscall(libc::SYS_setresuid, -1, NOBODY, -1) }, 0);
            exchange(&subject, REQUEST)
        };
        assert_eq!(thread::scope(|scope| scope.spawn(as_nobody).join().unwrap()), "");
    }
}

#[test]
fn the_listener_outlives_bad_requests_and_the_loss_of_its_socket() {
    let subject = subject("");
    subject.execute("VM.system_properties");
    drop(UnixStream::connect(subject.socket()).unwrap());
    assert_eq!(exchange(&subject, b"1\0dance\0\0\0\0"), "-1\nOperation dance not recognized!");
    fs::remove_file(subject.socket()).unwrap();
    eventually(|| (!subject.execute("Thread.print").contains("Attach Listener")).then_some(()));
}

#[test]
fn a_tool_that_stops_reading_holds_up_no_other_and_loses_nothing() {
    let properties: Vec<_> = (0..8).map(|key| format!("-D{key}={}", "x".repeat(100_000))).collect();
    let subject = subject(&format!("-XX:+StartAttachListener {}", properties.join(" ")));
    let mut stalled = UnixStream::connect(subject.socket()).unwrap();
    stalled.write_all(b"1\0jcmd\0VM.command_line\0\0\0").unwrap();
    let reply = subject.execute("VM.command_line");
    assert!(reply.len() > 800_000 && std::io::read_to_string(stalled).unwrap() == format!("0\n{reply}"));
}

#[test]
fn the_client_does_not_wait_for_a_stopped_vm() {
    let subject = subject("-XX:+StartAttachListener");
    subject.signal(libc::SIGSTOP);
    let status = || fs::read_to_string(format!("/proc/{}/status", subject.pid())).unwrap();
    eventually(|| status().contains("(stopped)").then_some(()));
    assert_contains(&subject.refusal("help"), &["is stopped"]);
}

#[test]
fn a_full_heap_does_not_keep_tools_out() {
    let mut subject = subject("-Xmx16m");
    subject.tell("fill");
    assert_contains(&subject.execute("Thread.print"), &["Subject.fillHeapUntilInput"]);
    assert_eq!(crate::rows(&subject.execute("GC.class_histogram")).next().unwrap().0, "[Ljava.lang.Object;");
    subject.execute("GC.heap_dump full.hprof");
    assert!(fs::metadata(PROGRAMS.path("full.hprof")).unwrap().len() > 10 << 20);
    assert_contains(&subject.refusal("VM.system_properties"), &["OutOfMemoryError"]);
    subject.tell("");
    assert_contains(&subject.execute("VM.system_properties"), &["java.vm.name=Tenure"]);
}

#[test]
fn the_client_sends_no_signal_to_a_process_that_is_no_vm() {
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap 'echo quit' QUIT; echo ready; read line; echo ready"]);
    let mut shell = Running::start(shell);
    assert_contains(&shell.refusal("help"), &["is not a Java virtual machine"]);
    assert_eq!(shell.tell(""), "ready\n");
    assert_eq!(client::execute(0, "help").unwrap_err().to_string(), "there is no process 0");
}

#[test]
fn signals_work_in_a_process_that_inherits_them_blocked() {
    let mut command = PROGRAMS.command("Subject one two");
    // SAFETY: these calls may be made between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| {
            let mut signals = std::mem::zeroed();
            libc::sigemptyset(&raw mut signals);
            libc::sigaddset(&raw mut signals, libc::SIGQUIT);
            libc::sigprocmask(libc::SIG_BLOCK, &raw const signals, std::ptr::null_mut());
            Ok(())
        })
    };
    assert_contains(&Running::start(command).execute("VM.version"), &["Tenure"]);
}

#[test]
fn under_xrs_tools_attach_without_a_signal() {
    assert_contains(&subject("-Xrs").execute("VM.flags"), &["-XX:+ReduceSignalUsage"]);
}

#[test]
fn sigquit_ends_with_the_heap() {
    let mut subject = subject("");
    subject.signal(libc::SIGQUIT);
    assert_contains(
        &subject.output_until(" Metaspace"),
        &["\"holder\" #", "\nHeap\n DefNew ", "  eden space "],
    );
}
