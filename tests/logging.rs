//! `-Xlog` and the options that stand for it. The expected lines are those of HotSpot 25's Serial collector.

mod support;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Stdio;
use std::sync::LazyLock;

use support::{Project, Run};

const WORK: &str = r#"
import java.lang.management.ManagementFactory;
import java.net.*;

public class Work {
    static Object kept, garbage;

    public static class Plugin {}

    public static void main(String[] args) throws Exception {
        switch (args.length == 0 ? "" : args[0]) {
            case "unload" -> {
                URL[] here = { Work.class.getProtectionDomain().getCodeSource().getLocation() };
                new URLClassLoader(here, null).loadClass("Work$Plugin");
                System.gc();
            }
            case "beans" -> {
                var memory = ManagementFactory.getMemoryMXBean();
                var classes = ManagementFactory.getClassLoadingMXBean();
                System.out.println(memory.isVerbose());
                memory.setVerbose(!memory.isVerbose());
                System.gc();
                classes.setVerbose(true);
                new Plugin();
                classes.setVerbose(false);
            }
            default -> {
                kept = new byte[100_000];
                for (int i = 0; i < 20_000; i++) garbage = new byte[1000];
                System.gc();
                System.exit(0);
            }
        }
    }
}"#;

/// A directory of its own with the program, which is compiled once.
fn project() -> Project {
    static CLASSES: LazyLock<[(&str, Vec<u8>); 2]> = LazyLock::new(|| {
        let project = Project::with(&[("Work.java", WORK)]);
        project.javac("Work.java");
        ["Work.class", "Work$Plugin.class"].map(|name| (name, fs::read(project.path(name)).unwrap()))
    });
    let project = Project::with(&[]);
    CLASSES.iter().for_each(|(name, bytes)| fs::write(project.path(name), bytes).unwrap());
    project
}

const HEAP: &str = "-Xms32m -Xmx32m -Xmn10m";

fn log_of(options: &str) -> String {
    project().stdout(&format!("{HEAP} {options} Work"))
}

/// `line` with each number as `#`, and single spaces.
fn shape(line: &str) -> String {
    let mut shape: Vec<char> = line.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }).collect();
    shape.dedup_by(|a, b| a == b && matches!(a, '#' | ' '));
    shape.into_iter().collect()
}

fn numbers(line: &str) -> Vec<u64> {
    line.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

#[track_caller]
fn line_with<'a>(log: &'a str, text: &str) -> &'a str {
    log.lines().find(|line| line.contains(text)).unwrap_or_else(|| panic!("no `{text}` in\n{log}"))
}

/// The tag sets in a log with the default decorators.
fn tags(log: &str) -> String {
    let sets: BTreeSet<_> = log.lines().map(|line| line.split(['[', ']']).nth(5).unwrap().trim()).collect();
    Vec::from_iter(sets).join(" ")
}

#[test]
fn each_option_selects_its_tags() {
    let details = "gc gc,cpu gc,exit gc,heap gc,init gc,metaspace gc,start gc,task";
    for (options, expected) in [
        ("", ""),
        ("-Xlog:gc", "gc"),
        ("-Xlog:gc*", details),
        ("-Xlog", &format!("cache class,load {details}")),
        ("-Xlog:heap+GC,metaspace*", "gc,heap gc,metaspace"),
        ("-Xlog:gc+age,gc+tlab,gc=warning", ""),
        ("-Xlog:gc+age=debug,gc+tlab=trace", "gc,age gc,tlab"),
        ("-Xlog:class*,gc -Xlog:class+load=off:#0", "gc"),
        ("-Xlog:safepoint,gc+ergo*=trace -Xlog:async", ""),
        ("-verbose -Xlog:gc -Xlog:disable -Xlog:gc+cpu", "gc,cpu"),
        ("-verbose:gc", "gc"),
        ("-verbose:class", "class,load"),
        ("-XX:+PrintGC", "gc"),
        ("-XX:+PrintGCDetails", details),
        ("-XX:+PrintTenuringDistribution", "gc,age"),
    ] {
        assert_eq!(tags(&log_of(options)), expected, "{options}");
    }
}

#[test]
fn a_collection_is_logged_in_hotspots_words() {
    // A helper's unused buffer would count in the survivor, beyond the age table's total.
    let log = log_of("-Xlog:gc*=trace::none -XX:ParallelGCThreads=1");
    let first: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("GC(0) ")).collect();
    assert_eq!(
        first.iter().map(|line| shape(line)).collect::<Vec<_>>(),
        [
            "Pause Young (Allocation Failure)",
            "TLAB totals: thrds: # refills: # max: # slow allocs: # max # waste: #.#% gc: #B max: #B slow: #B max: #B",
            "Used # of # workers",
            "Desired survivor size # bytes, new threshold # (max threshold #)",
            "Age table:",
            "- age #: # bytes, # total",
            "DefNew: #K(#K)->#K(#K) Eden: #K(#K)->#K(#K) From: #K(#K)->#K(#K)",
            "Tenured: #K(#K)->#K(#K)",
            "Tenured is compact, and filled by bumping a pointer",
            "Metaspace: #K(#K)->#K(#K)",
            "Pause Young (Allocation Failure) #M->#M(#M) #.#ms",
            "User=#.#s Sys=#.#s Real=#.#s",
        ]
    );
    assert_eq!(numbers(first[3]), [512 << 10, 15, 15]);
    let survived = numbers(first[5])[1];
    assert!(survived > 100_000, "{log}");
    assert_eq!(numbers(first[6])[5..], [8192, 0, 8192, 0, 1024, survived >> 10, 1024]);
    assert!(numbers(line_with(&log, "GC(1) - age   2"))[2] > 100_000, "{log}");
    line_with(&log, "Pause Full (System.gc()) ");
    line_with(&log, "Heap Max Capacity: 32M");
    line_with(&log, "  eden space 8192K, ");
}

#[test]
fn tlab_totals_count_one_interval() {
    let log = log_of("-Xlog:gc+tlab=debug::none -XX:TLABSize=64k -XX:-ResizeTLAB");
    // Eden holds 128 such buffers.
    let refills = numbers(line_with(&log, "GC(1)"))[2];
    assert!((120..=128).contains(&refills), "{log}");
}

#[test]
fn classes_are_logged_as_they_come_and_go() {
    let log = project().stdout("-Xlog:class+load,class+unload::none Work unload");
    line_with(&log, "java.lang.Object source: jrt:/java.base");
    line_with(&log, "Work$Plugin source: file:/");
    line_with(&log, "unloading class Work$Plugin 0x");
}

#[test]
fn decorators_come_in_a_fixed_order() {
    let project = Project::with(&[]);
    let mut command = project.command("-Xlog:gc::tg,l,ti,pid,hn,un,tn,um,tm,u,utc,time -version");
    let child = command.env("TZ", "EAST-3").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let pid = child.id().to_string();
    let log = Run::from(child.wait_with_output().unwrap()).stdout;
    let fields: Vec<_> = line_with(&log, "] Using Serial")[1..].split("][").collect();
    assert_eq!(shape(&fields[..7].join(" ")), "#-#-#T#:#:#.#+# #-#-#T#:#:#.#+# #.#s #ms #ms #ns #ns");
    assert!(fields[0].ends_with("+0300") && fields[1].ends_with("+0000"), "{log}");
    assert_eq!(numbers(fields[0])[3], (numbers(fields[1])[3] + 3) % 24);
    assert_eq!(numbers(fields[1])[6], numbers(fields[3])[0] % 1000);
    assert_eq!(numbers(fields[4])[0], numbers(fields[6])[0] / 1_000_000);
    assert_eq!(fields[7], fs::read_to_string("/proc/sys/kernel/hostname").unwrap().trim());
    assert!(fields[8] == pid && fields[9] != pid && shape(fields[9]) == "#", "{log}");
    assert_eq!(fields[10..], ["info", "gc] Using Serial"]);
}

#[test]
fn decorators_keep_their_widest_width() {
    line_with(&log_of("-Xlog:gc,gc+start::tags"), "[gc      ] GC(0) Pause Young");
}

fn files(project: &Project) -> Vec<String> {
    let names = fs::read_dir(project.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    let names: BTreeSet<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.into_iter().filter(|name| !name.ends_with(".class")).collect()
}

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

#[test]
fn each_output_has_its_own_selection() {
    let project = project();
    let run = project.run(&format!(
        r#"{HEAP} -Xlog:gc+cpu:stderr -Xlog:gc+heap:file="a:%p_%t" -Xloggc:b -XX:+PrintTenuringDistribution Work"#
    ));
    let names = files(&project);
    assert_eq!(shape(&names.join(" ")), "a:#_#-#-#_#-#-# b");
    let logs = [run.stdout, run.stderr, read(&project, &names[0]), read(&project, "b")];
    assert_eq!(logs.map(|log| tags(&log)), ["", "gc,cpu", "gc,heap", "gc gc,age"]);
}

#[test]
fn full_files_are_rotated() {
    let project = project();
    project.stdout("-Xlog:class+load:log::filecount=3,filesize=1k -version");
    assert_eq!(files(&project), ["log", "log.0", "log.1", "log.2"]);
    for old in ["log.0", "log.1", "log.2"].map(|name| read(&project, name)) {
        assert!((1024..1400).contains(&old.len()) && old.ends_with('\n'), "{old}");
        assert!(!old.contains("java.lang.Object "), "the oldest file is replaced");
    }
}

#[test]
fn an_earlier_runs_file_is_kept_unless_rotation_is_off() {
    let project = Project::with(&[("a", "earlier"), ("a.00", "earliest"), ("b", "earlier")]);
    project.stdout("-Xlog:gc:a:none:filecount=11 -Xlog:gc:b:none:filecount=0,filesize=1 -version");
    assert_eq!(files(&project), ["a", "a.00", "a.01", "b"]);
    let texts = ["a", "a.00", "a.01", "b"].map(|name| read(&project, name));
    assert_eq!(texts, ["Using Serial\n", "earliest", "earlier", "Using Serial\n"]);
}

#[test]
fn a_link_is_not_rotated() {
    let project = Project::with(&[("target", "earlier\n")]);
    std::os::unix::fs::symlink("target", project.path("link")).unwrap();
    project.stdout("-Xlog:gc:link:none:filesize=1 -version");
    assert_eq!(files(&project), ["link", "target"]);
    assert_eq!(read(&project, "target"), "earlier\nUsing Serial\n");
}

#[test]
fn a_closed_or_full_output_does_not_stop_the_program() {
    let project = project();
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let status = project.command("-Xlog -Xlog:all:stderr Work").stdout(closed).stderr(full).status().unwrap();
    assert!(status.success(), "{status}");

    std::os::unix::fs::symlink("/dev/full", project.path("full")).unwrap();
    let run = project.run("-Xlog:all:full Work");
    assert!(run.status.success() && run.stdout.is_empty(), "{run:?}");
    assert_eq!(run.stderr.matches("Could not write log file 'full'").count(), 1);
}

#[test]
fn the_beans_turn_stdout_on_and_off() {
    let project = project();
    let log = project.stdout("Work beans");
    line_with(&log, "false");
    line_with(&log, "Pause Full (System.gc())");
    line_with(&log, "Work$Plugin source: file:/");

    let log = project.stdout("-Xlog:gc -Xlog:gc:log Work beans");
    line_with(&log, "true");
    assert!(!log.contains("System.gc()"), "{log}");
    line_with(&read(&project, "log"), "Pause Full (System.gc())");
}

#[test]
fn mistakes_are_refused() {
    let project = Project::with(&[]);
    for (option, complaint) in [
        ("gcc", "Invalid tag 'gcc' in log selection."),
        ("gc+*", "Invalid tag '' in log selection."),
        ("gc=loud", "Invalid level 'loud' in log selection."),
        ("gc::date", "Invalid decorator 'date'."),
        ("gc:socket=a", "Unsupported log output type: socket=a"),
        ("gc:#2", "Invalid output index '#2'"),
        ("gc:\"a", "missing a terminating quote"),
        ("gc:stdout::filecount=1", "Invalid option 'filecount'"),
        ("gc:a::filecount=1001", "filecount must be in range [0, 1000]"),
        ("gc:a::filesize=big", "filesize must be in range"),
        ("gc:a:::more", "Excess -Xlog options"),
    ] {
        let run = project.run(&format!("-Xlog:{option} -version"));
        assert_eq!((run.status.code(), &*run.stdout), (Some(1), ""), "{option}");
        line_with(&run.stderr, complaint);
        line_with(&run.stderr, &format!("Invalid -Xlog option '-Xlog:{option}'"));
    }
    let run = project.run("-Xlog:gc:absent/log -version");
    assert_eq!(run.status.code(), Some(1));
    line_with(&run.stdout, "Error opening log file 'absent/log'");
    line_with(&project.stdout("-Xlog:help"), "gc+metaspace");
}
