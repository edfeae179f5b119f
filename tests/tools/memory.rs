//! The commands about the memory outside the heap.

use std::fs;

use crate::support::running::assert_contains;
use crate::{subject, tool};

/// The number after `key` in the line that has `label`.
#[track_caller]
fn figure(text: &str, label: &str, key: &str) -> i64 {
    let line =
        text.lines().find(|line| line.contains(label)).unwrap_or_else(|| panic!("no {label} in {text}"));
    let rest = line.split_once(key).unwrap_or_else(|| panic!("no {key} in {line}")).1;
    rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}

#[test]
fn native_memory_adds_up_and_shows_what_grew() {
    let mut subject = subject("-XX:NativeMemoryTracking=summary");
    assert_contains(&subject.refusal("VM.native_memory summary.diff"), &["No baseline"]);
    assert_contains(&subject.refusal("VM.native_memory scale=TB"), &["not 'TB'"]);
    subject.execute("VM.native_memory baseline");
    subject.tell("direct");
    let changes = tool(&subject, "jcmd PID VM.native_memory summary.diff scale=MB");
    assert_eq!(figure(&changes, "Direct", "+"), 32, "{changes}");

    let exact = subject.execute("VM.native_memory detail scale=1");
    let areas = exact.lines().filter(|line| line.starts_with('-'));
    let total = figure(&exact, "Total", "resident=");
    assert_eq!(areas.map(|line| figure(line, "", "resident=")).sum::<i64>(), total);
    assert_contains(&exact, &["(allocated by the boot loader, with "]);
    let kernel =
        fs::read_to_string(format!("/proc/{}/smaps_rollup", subject.pid())).unwrap().replace(' ', "");
    assert!((figure(&kernel, "Rss:", ":") * 1024 - total).abs() < total / 20, "{kernel}{exact}");
}

#[test]
fn the_metaspace_and_its_loaders_grow_and_shrink() {
    const PLUGIN: &str = "\"plugin\", Subject$Plugin\n";
    let mut subject = subject("-Xint -XX:MaxMetaspaceSize=64m");
    subject.tell("load");
    let loaded = tool(&subject, "jcmd PID VM.metaspace show-loaders");
    assert_contains(&loaded, &["MaxMetaspaceSize: 65536KB\n", "Initial GC threshold: 21504KB\n", PLUGIN]);
    let table = tool(&subject, "jmap -clstats PID");
    let row = table.lines().find(|row| row.contains("plugin")).unwrap();
    assert_eq!(row.split_whitespace().nth(2), Some("1"), "{table}");
    let tree = subject.execute("VM.classloaders show-classes");
    assert_contains(
        &tree,
        &["\n    +-- \"platform\", ", &format!("\n        +-- {PLUGIN}            | Subject$Base\n")],
    );

    subject.tell("forget");
    let used = || figure(&subject.execute("VM.metaspace scale=1"), "used", "used ");
    let before = used();
    subject.execute("GC.run");
    assert_eq!(subject.execute("VM.classloaders").find(PLUGIN), None);
    assert_eq!(row.split_whitespace().nth(3), Some((before - used()).to_string().as_str()));
}

#[test]
fn code_strings_and_malloc_are_reported() {
    let mut subject = subject("-Xbatch -XX:ReservedCodeCacheSize=8m");
    subject.tell("churn");
    let code = subject.execute("Compiler.codecache");
    assert_eq!(figure(&code, "CodeCache", "size="), 8192);
    assert!(figure(&code, "installed", "installed=") > 0, "{code}");
    assert!(figure(&subject.execute("VM.stringtable").replace(' ', ""), "entries", ":") > 100);
    assert_contains(&subject.execute("System.trim_native_heap"), &["RSS: ", " MiB->"]);
}
