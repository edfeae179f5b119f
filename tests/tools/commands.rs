//! `jcmd`, `jstack` and `jinfo`, and each command's output.

use std::fs;

use crate::support::running::{assert_contains, eventually};
use crate::{JDK, PROGRAMS, subject, tool, try_tool};

#[test]
fn jcmd() {
    let subject = subject("-Xmx64m -Dcolour=grün");
    let commands = "VM.version\nVM.command_line\nVM.flags\nVM.system_properties\nGC.heap_info\nGC.run\nhelp";
    fs::write(PROGRAMS.path("commands"), commands).unwrap();
    assert_contains(
        &tool(&subject, "jcmd PID -f commands"),
        &[
            &format!("version {}\nJDK {}", JDK.version, JDK.release),
            "jvm_args: -Xmx64m -Dcolour=grün\njava_command: Subject one two\n",
            " -XX:MaxHeapSize=67108864 ",
            "\ncolour=gr\\u00FCn\n",
            "\n  eden space ",
            "\nCommand executed successfully\n",
            "\nGC.heap_dump\n",
        ],
    );
    let unknown = try_tool(&subject, "jcmd PID JFR.start");
    assert!(!unknown.status.success());
    assert_contains(&unknown.stderr, &["Unknown diagnostic command 'JFR.start'"]);
}

#[test]
fn jstack() {
    let dump = tool(&subject(""), "jstack -l -e PID");
    let thread = |name| dump.split("\n\"").find(|block| block.starts_with(name)).unwrap();
    assert_contains(
        thread("holder"),
        &[
            " allocated=",
            "State: WAITING (parking)",
            "\tat Subject.hold(Subject.java:",
            "Locked ownable synchronizers:\n\t- <0x",
            "> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)",
        ],
    );
    assert_contains(thread("Reference Handler"), &["Locked ownable synchronizers:\n\t- None"]);
}

#[test]
fn a_threads_name_cannot_forge_a_line() {
    let mut subject = subject("");
    subject.tell("rename");
    assert_contains(&subject.execute("Thread.print"), &["\n\"two\\nlines\" #"]);
}

#[test]
fn jinfo() {
    let subject = subject("-XX:NewRatio=3 -Dcolour=red");
    let all = tool(&subject, "jinfo PID");
    assert_contains(&all, &["\ncolour=red\n", "VM Flags:\n", "-XX:NewRatio=3", "java_command: Subject"]);
    assert_eq!(tool(&subject, "jinfo -flag NewRatio PID"), "-XX:NewRatio=3\n");
    assert_eq!(tool(&subject, "jinfo -flag Nothing PID"), "no such flag 'Nothing'\n");
    tool(&subject, "jinfo -flag +PrintGC PID");
    let mut subject = subject;
    subject.execute("GC.run");
    assert_contains(&subject.tell(""), &["Pause Full (Diagnostic Command)"]);
    assert_eq!(subject.refusal("VM.set_flag NewRatio 1"), "flag 'NewRatio' cannot be changed");
    assert_eq!(subject.refusal("VM.set_flag Nothing 1"), "no such flag 'Nothing'");
    assert_contains(&subject.refusal("VM.set_flag PrintGC maybe"), &["not 'maybe'"]);
}

#[test]
fn help_describes_each_command() {
    let subject = subject("");
    let list = subject.execute("");
    for name in list.lines().skip(1).take_while(|line| !line.is_empty()) {
        assert_contains(
            &subject.execute(&format!("help {name}")),
            &[&format!("\nSyntax : {name}"), "\nImpact: "],
        );
    }
    assert_contains(
        &subject.execute("GC.heap_dump -h"),
        &["Syntax : GC.heap_dump [options] <filename>\n", "\t-gz : [optional] ", "(INT)\n"],
    );
}

#[test]
fn the_process_describes_itself() {
    let subject = subject("");
    let uptime = || subject.execute("VM.uptime").strip_suffix(" s\n").unwrap().parse::<f64>().unwrap();
    let first = uptime();
    eventually(|| (uptime() > first).then_some(()));
    assert_eq!(subject.execute("VM.uptime -date").find('T'), Some("2031-07-04".len()));
    assert_contains(&subject.execute("VM.dynlibs"), &["/libjava.so\n"]);
    assert_contains(&subject.execute("VM.flags -all"), &["[Global flags]\n", "{manageable}"]);
}

#[test]
fn finalizers_are_counted_and_run() {
    let mut subject = subject("");
    assert_eq!(subject.execute("GC.run_finalization"), "");
    assert_contains(&subject.execute("GC.finalizer_info"), &["No instances waiting"]);
    subject.tell("finalizers");
    // One of the five holds up the finalizer thread.
    eventually(|| subject.execute("GC.finalizer_info").ends_with(" 4  Subject$Slow\n").then_some(()));
    assert_contains(&tool(&subject, "jmap -finalizerinfo PID"), &[" 4  Subject$Slow\n"]);
}

#[test]
fn threads_are_dumped_to_a_file_where_the_jdk_can() {
    let (subject, command) = (subject(""), "Thread.dump_to_file -format=json threads-%p.json");
    if JDK.release == 17 {
        return assert_contains(&subject.refusal(command), &["JDK 17 does not have"]);
    }
    subject.execute(command);
    let dump = fs::read_to_string(PROGRAMS.path(&format!("threads-{}.json", subject.pid()))).unwrap();
    assert_contains(&dump, &["\"name\": \"holder\"", "Subject.hold(Subject.java:"]);
}

#[test]
fn the_virtual_threads_scheduler_is_shown_where_the_jdk_can() {
    let subject = subject("");
    for (command, part) in
        [("Thread.vthread_scheduler", "ForkJoinPool"), ("Thread.vthread_pollers", "Read I/O")]
    {
        if JDK.release < 25 {
            assert_contains(&subject.refusal(command), &["does not have this command"]);
        } else {
            assert_contains(&subject.execute(command), &[part]);
        }
    }
}
