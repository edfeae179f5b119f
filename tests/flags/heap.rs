//! The heap: its sizes, ageing, allocation buffers and collections.

use crate::{KIB, MIB, PROGRAMS, figure, figures};

/// How often an object is copied on its way to the old generation. The survivor spaces are roomy.
fn copies(options: &str) -> u64 {
    figure(&format!("-Xmn40m {options} Ageing"), "copies")
}

/// The least and the most that one thread takes from Eden at a time, for arrays of 1,024 bytes.
fn claims(options: &str) -> [u64; 2] {
    figures(&format!("-Xmn40m {options} Claims"), ["least", "most"])
}

#[test]
fn max_heap_size() {
    for limit in [16, 40] {
        let held = figure(&format!("-XX:MaxHeapSize={limit}m Exhaust heap"), "held");
        assert!((limit * MIB * 3 / 4..limit * MIB).contains(&held), "{held} bytes in {limit} MiB");
    }
}

#[test]
fn initial_heap_size() {
    assert_eq!(figure("-Xmx120m -XX:InitialHeapSize=60m Sizes", "heap.committed"), 60 * MIB);
    assert!(figure("-Xmx120m Sizes", "heap.committed") < 20 * MIB);
}

#[test]
fn new_size() {
    assert_eq!(
        figures("-Xmx120m -XX:NewSize=30m Sizes", ["young.committed", "young.max"]),
        [30 * MIB, 40 * MIB]
    );
}

#[test]
fn max_new_size() {
    assert_eq!(figures("-Xmx120m -XX:MaxNewSize=20m Sizes", ["young.max", "old.max"]), [20 * MIB, 100 * MIB]);
}

#[test]
fn new_ratio() {
    assert_eq!(figures("-Xmx120m Sizes", ["young.max", "old.max"]), [40 * MIB, 80 * MIB]);
    assert_eq!(figures("-Xmx120m -XX:NewRatio=3 Sizes", ["young.max", "old.max"]), [30 * MIB, 90 * MIB]);
}

#[test]
fn survivor_ratio() {
    let spaces = |options| figures(&format!("-Xmn20m {options} Sizes"), ["eden.max", "survivor.max"]);
    assert_eq!(spaces(""), [16 * MIB, 2 * MIB]);
    assert_eq!(spaces("-XX:SurvivorRatio=2"), [10 * MIB, 5 * MIB]);
}

#[test]
fn max_tenuring_threshold() {
    assert_eq!(["", "-XX:MaxTenuringThreshold=3", "-XX:MaxTenuringThreshold=0"].map(copies), [16, 4, 1]);
}

#[test]
fn initial_tenuring_threshold() {
    assert_eq!(["-XX:InitialTenuringThreshold=0", "-XX:InitialTenuringThreshold=1"].map(copies), [1, 16]);
}

#[test]
fn target_survivor_ratio() {
    assert_eq!(["-XX:TargetSurvivorRatio=1", "-XX:TargetSurvivorRatio=90"].map(copies), [2, 16]);
}

#[test]
fn pretenure_size_threshold() {
    assert_eq!(["-XX:PretenureSizeThreshold=200k", "-XX:PretenureSizeThreshold=300k"].map(copies), [0, 16]);
}

#[test]
fn use_tlab() {
    assert_eq!(claims("-XX:-UseTLAB"), [KIB, KIB]);
    assert!(claims("")[1] > 64 * KIB);
}

#[test]
fn tlab_size() {
    assert_eq!(claims("-XX:-ResizeTLAB -XX:TLABSize=128k")[1], 128 * KIB);
    assert_eq!(claims("-XX:-ResizeTLAB -XX:TLABSize=512k")[1], 512 * KIB);
}

#[test]
fn resize_tlab() {
    assert_eq!(claims("-XX:TLABSize=64k -XX:-ResizeTLAB")[1], 64 * KIB);
    assert_eq!(claims("-XX:TLABSize=64k")[1], MIB);
}

#[test]
fn auto_box_cache_max() {
    assert_eq!(figure("Boxes", "cached"), 127);
    assert_eq!(figure("-XX:AutoBoxCacheMax=2000 Boxes", "cached"), 2000);
}

#[test]
fn soft_ref_lru_policy_ms_per_mb() {
    assert_eq!(figure("-XX:SoftRefLRUPolicyMSPerMB=0 Collect", "soft.kept"), 0);
    assert_eq!(figure("-XX:SoftRefLRUPolicyMSPerMB=100000 Collect", "soft.kept"), 1);
}

#[test]
fn disable_explicit_gc() {
    assert_eq!(figure("Collect", "full"), 3);
    assert_eq!(figure("-XX:+DisableExplicitGC Collect", "full"), 0);
}

#[test]
fn stress_gc_every() {
    let minor = |options| figure(&format!("-Xmn40m {options} Collect"), "minor");
    assert_eq!(minor(""), 0);
    assert!(minor("-XX:StressGcEvery=1000") >= 9);
}

#[test]
fn verify_heap() {
    assert_eq!(PROGRAMS.stdout("Corrupt"), "unnoticed\n");
    let run = PROGRAMS.run("-XX:+VerifyHeap Corrupt");
    assert!(!run.status.success() && run.stderr.contains("the heap is corrupt before"), "{run:?}");
}
