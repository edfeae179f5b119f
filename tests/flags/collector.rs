//! The collector's threads, its goals, and the memory that it gives back.

use crate::{MIB, PROGRAMS, figure, figures};

fn log(words: &str) -> String {
    PROGRAMS.stdout(&format!("-Xlog:gc,gc+heap=debug,gc+task {words}"))
}

#[test]
fn max_gc_pause_millis() {
    assert!(PROGRAMS.stdout("-XX:MaxGCPauseMillis=7 -Xlog:gc+init -version").contains("Pause Goal: 7ms"));
    assert!(!PROGRAMS.run("-XX:MaxGCPauseMillis=0 -version").status.success());
}

#[test]
fn parallel_gc_threads() {
    let has_used = |threads: u32, words: &str| log(words).contains(&format!("Used {threads} of "));
    assert!(has_used(3, "-XX:ParallelGCThreads=3 -XX:+StressCollector Pressure replace 8"));
    assert!(!has_used(2, "-XX:ParallelGCThreads=1 -XX:+StressCollector Pressure replace 8"));
}

#[test]
fn use_concurrent_marking() {
    let concurrent = log("Pressure replace 80");
    assert!(concurrent.contains("Pause Remark") && concurrent.contains("free lists"), "{concurrent}");
    let paused = log("-XX:-UseConcurrentMarking Pressure replace 80");
    assert!(paused.contains("Pause Full") && !paused.contains("Remark"), "{paused}");
}

#[test]
fn a_large_heap_unloads_classes_without_a_full_collection() {
    let log = log("-XX:MetaspaceSize=8m -Xlog:class+unload Pressure classes 80");
    assert!(log.contains("Pause Young (Metadata GC Threshold)") && log.contains("unloading class Small"));
    assert!(!log.contains("Pause Full (Metadata GC Threshold)"));
}

#[test]
fn use_site_pretenuring() {
    let log = |flags| PROGRAMS.stdout(&format!("-Xbatch -Xlog:gc+promotion {flags} Phases 4000"));
    let switched = log("");
    let [to_old, back] = ["allocates in old", "allocates in Eden again"].map(|words| switched.rfind(words));
    assert!(to_old.is_some() && to_old < back && switched.contains("intact=4000000"), "{switched}");
    assert_eq!(["-XX:-UseSitePretenuring", "-Xmn10m"].map(log), ["intact=4000000\n"; 2]);
}

#[test]
fn an_object_that_is_promoted_while_its_parts_are_made_keeps_them() {
    let flags = "-Xbatch -Xmn256k -XX:MaxTenuringThreshold=0 -XX:+VerifyHeap";
    assert_eq!(figure(&format!("{flags} Phases 200"), "intact"), 200_000);
}

#[test]
fn stress_collector() {
    assert!(!log("Pressure replace 8").contains("Pause Remark"));
    assert!(log("-XX:+StressCollector -XX:+VerifyHeap -Xmn1m Pressure replace 8").contains("Pause Remark"));
}

#[test]
fn collect_when_idle() {
    let [idle, peak] = figures("Pressure spike 200 60", ["idle", "peak"]);
    assert!(idle <= 60 * MIB && peak > 200 * MIB, "{idle} bytes of {peak}");
    assert!(figure("-XX:-CollectWhenIdle Pressure spike 200 6", "idle") > 200 * MIB);
}

#[test]
fn an_idle_thread_gives_back_its_stack() {
    let [idle, peak] = figures("-Xint -Xss64m Pressure stack 100 60", ["idle", "peak"]);
    assert!(idle <= 60 * MIB && peak > 150 * MIB, "{idle} bytes of {peak}");
}

#[test]
fn use_memory_budget() {
    let peak = |sign| {
        figure(&format!("-XX:{sign}UseMemoryBudget -XX:MaxRAM=256m -Xmx205m Pressure buffers 130"), "peak")
    };
    assert!(peak('+') < 256 * MIB && peak('-') > 256 * MIB);
}

#[test]
fn a_program_that_needs_more_than_the_budget_gets_an_error() {
    for area in ["heap", "direct"] {
        let held = figure(&format!("-XX:MaxRAM=160m -Xmx160m Exhaust {area}"), "held");
        assert!((80 * MIB..140 * MIB).contains(&held), "{held} bytes of {area}");
    }
    let report = PROGRAMS.run("-XX:MaxRAM=160m -Xmx160m Exhaust heap uncaught").stderr;
    assert!(report.contains("Autopsy") && report.contains("Its limit is 160.0 MiB (-XX:MaxRAM)"), "{report}");
}

#[test]
fn native_memory_of_dead_objects_starts_collections() {
    for words in ["buffers 100", "inflaters 200"] {
        assert!(log(&format!("-Xmn1g -Xmx3g Pressure {words}")).contains("(Native Memory)"), "{words}");
    }
}

#[test]
fn a_heap_that_starts_at_its_limit_gives_way_to_buffers() {
    let held = figure("-XX:MaxRAM=160m -Xms160m -Xmx160m Exhaust direct", "held");
    assert!((80 * MIB..140 * MIB).contains(&held), "{held} bytes");
}

#[test]
fn an_array_that_is_not_written_yet_counts_towards_the_budget() {
    let held = figure("-XX:MaxRAM=256m -Xmx200m Pressure blank 150", "held");
    assert!((30 * MIB..100 * MIB).contains(&held), "{held} bytes beside the array");
}
