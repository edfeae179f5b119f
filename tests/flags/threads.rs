//! Stacks, exceptions and signals.

use crate::{PROGRAMS, figure};

#[test]
fn thread_stack_size() {
    let depth = |kib| figure(&format!("-Xint -XX:ThreadStackSize={kib} Overflow"), "depth");
    let (small, large) = (depth(512), depth(4096));
    assert!((6 * small..12 * small).contains(&large), "{small} and {large} frames");
}

#[test]
fn interpreted_code_recurses_as_deep_as_on_hotspot() {
    let depth = figure("-Xint Overflow", "depth");
    // HotSpot reaches about 10,000. The frames of a debug build are a third larger than a release's.
    assert!(depth > if cfg!(debug_assertions) { 7_500 } else { 10_000 }, "{depth} frames");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn use_biased_locking() {
    assert_ne!(figure("LockWord", "alone"), 0);
    assert_eq!(figure("LockWord", "shared"), 0);
    assert_eq!(figure("-XX:-UseBiasedLocking LockWord", "alone"), 0);
}

#[test]
fn max_java_stack_trace_depth() {
    assert_eq!(figure("Overflow", "trace"), 1024);
    assert_eq!(figure("-XX:MaxJavaStackTraceDepth=7 Overflow", "trace"), 7);
    assert!(figure("-XX:MaxJavaStackTraceDepth=0 Overflow", "trace") > 2000);
}

#[test]
fn show_code_details_in_exception_messages() {
    let message = r#"Cannot invoke "String.length()" because "NullMessage.text" is null"#;
    assert_eq!(PROGRAMS.stdout("NullMessage").trim_end(), message);
    assert_eq!(PROGRAMS.stdout("-XX:-ShowCodeDetailsInExceptionMessages NullMessage"), "null\n");
}

#[test]
fn show_hidden_frames() {
    assert_eq!(PROGRAMS.stdout("HiddenFrame"), "main");
    assert_eq!(PROGRAMS.stdout("-XX:+ShowHiddenFrames HiddenFrame"), "applyAsInt");
}

#[test]
fn reduce_signal_usage() {
    assert_eq!(PROGRAMS.stdout("HandleSignal"), "handled\n");
    assert_eq!(PROGRAMS.stdout("-XX:+ReduceSignalUsage HandleSignal"), "left alone\n");
    assert_eq!(PROGRAMS.stdout("-Xrs HandleSignal USR1"), "dropped\n");
}
