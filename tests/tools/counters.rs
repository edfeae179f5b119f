//! `jps` and `jstat`.

use std::collections::HashMap;
use std::fs;

use crate::support::running::{Running, assert_contains, eventually};
use crate::{JDK, PROGRAMS, tool};

/// Starts the subject, and waits for its counters.
fn subject(options: &str) -> Running {
    let subject = crate::subject(options);
    eventually(|| fs::read(subject.counters()).ok().filter(|file| file.starts_with(&[0xCA, 0xFE])));
    subject
}

/// The cells of one sample, by heading.
fn jstat(subject: &Running, view: &str) -> HashMap<String, String> {
    let table = tool(subject, &format!("jstat {view} PID"));
    let [headings, cells] =
        [0, 1].map(|row| table.lines().nth(row).unwrap().split_whitespace().map(String::from));
    headings.zip(cells).collect()
}

/// A figure from the first sample in which it is as `wanted`.
#[track_caller]
fn figure(subject: &Running, view: &str, heading: &str, wanted: impl Fn(f64) -> bool) -> f64 {
    eventually(|| Some(jstat(subject, view)[heading].parse().unwrap()).filter(|&figure| wanted(figure)))
}

#[test]
fn jps() {
    let subject = subject("-Xmx64m -Dcolour=red");
    let line = format!("{} Subject one two -Xmx64m -Dcolour=red\n", subject.pid());
    assert_contains(&tool(&subject, "jps -lmv"), &[&line]);
}

#[test]
fn jstat_follows_the_heap() {
    let mut subject = subject("-Xms64m -Xmx64m -Xmn20m -XX:MaxTenuringThreshold=9");
    let spaces = jstat(&subject, "-gc");
    let cells = ["EC", "S0C", "S1C", "OC", "YGC", "FGC"].map(|heading| spaces[heading].as_str());
    assert_eq!(cells, ["16384.0", "2048.0", "2048.0", "45056.0", "0", "0"]);
    let eden: f64 = spaces["EU"].parse().unwrap();
    subject.tell("keep");
    figure(&subject, "-gc", "EU", |used| used >= eden + 1024.0);
    subject.tell("churn");
    figure(&subject, "-gcnew", "YGC", |count| count == 6.0);
    figure(&subject, "-gcnew", "MTT", |threshold| threshold == 9.0);
    subject.execute("GC.run");
    figure(&subject, "-gcold", "FGC", |count| count == 1.0);
    assert_contains(&tool(&subject, "jstat -gccause PID"), &["Diagnostic Command", "No GC"]);
}

#[test]
fn jstat_has_every_figure_of_every_view() {
    let subject = subject("-Xms64m");
    for view in ["-gcutil -t", "-gccapacity", "-gcnewcapacity", "-gcoldcapacity", "-gcmetacapacity"] {
        for (heading, cell) in jstat(&subject, view) {
            // There is neither a concurrent collector nor a class space.
            let is_absent = ["CGC", "CGCT", "CCS"].contains(&heading.as_str());
            assert!(
                if is_absent { cell == "-" } else { cell.parse::<f64>().is_ok() },
                "{view} {heading} {cell}"
            );
        }
    }
}

#[test]
fn jstat_follows_classes_and_the_compiler() {
    let mut subject = subject("-Xbatch");
    let loaded = figure(&subject, "-class", "Loaded", |count| count > 300.0);
    for line in ["load", "forget", "churn"] {
        subject.tell(line);
    }
    subject.execute("GC.run");
    figure(&subject, "-class", "Unloaded", |count| count >= 1.0);
    figure(&subject, "-class", "Loaded", |count| count > loaded);
    figure(&subject, "-compiler", "Compiled", |count| count > 0.0);
    assert_contains(&tool(&subject, "jstat -printcompilation PID"), &[" 2 Subject obey"]);
}

#[test]
fn the_class_librarys_counters_are_published_too() {
    let mut subject = subject("");
    subject.tell("load");
    let counters = || tool(&subject, "jcmd PID PerfCounter.print");
    eventually(|| counters().contains("\nsun.classloader.findClasses=1\n").then_some(()));
}

#[test]
fn the_tools_run_on_tenure_too() {
    let subject = subject("-XX:MaxTenuringThreshold=9");
    let run = |tool: &str, words: &str| {
        PROGRAMS.stdout(&format!(
            "-m jdk.jcmd/sun.tools.{tool} {}",
            words.replace("PID", &subject.pid().to_string())
        ))
    };
    assert_contains(&run("jps.Jps", ""), &[&format!("{} Subject\n", subject.pid())]);
    assert_contains(&run("jstat.Jstat", "-gcnew PID"), &["MTT", " 9 "]);
    assert_contains(&run("jcmd.JCmd", "PID VM.version"), &[&JDK.version]);
}

#[test]
fn an_idle_vm_never_wakes() {
    let subject = subject("");
    let switches = || -> Vec<String> {
        let threads = fs::read_dir(format!("/proc/{}/task", subject.pid())).unwrap();
        let statuses = threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("status")));
        statuses
            .flatten()
            .map(|status| status.lines().filter(|line| line.contains("ctxt")).collect())
            .collect()
    };
    eventually(|| {
        let before = switches();
        std::thread::sleep(5 * inspect::perf::PERIOD);
        (switches() == before).then_some(())
    });
}

#[test]
fn a_killed_vms_file_is_removed_by_the_next() {
    let mut killed = subject("");
    killed.signal(libc::SIGKILL);
    killed.wait();
    let _next = subject("");
    eventually(|| (!killed.counters().exists()).then_some(()));
}
