//! Metaspace, the string table and verification.

use std::fs;
use std::sync::Once;

use crate::{PROGRAMS, figure, figures};

/// The full collections while classes pile up, and while as many again come and go after those are dropped.
fn collections(options: &str) -> [u64; 2] {
    figures(&format!("-Xmn100m {options} DefineClasses"), ["growing", "churning"])
}

/// What comes of linking a class whose method returns an `int` as a reference. It is in `broken/`.
fn link_broken_class(options: &str) -> String {
    static WRITTEN: Once = Once::new();
    WRITTEN.call_once(|| {
        const SIPUSH_IRETURN: [u8; 4] = [0x11, 0x12, 0x34, 0xAC];
        const ARETURN: u8 = 0xB0;
        let mut bytes = fs::read(PROGRAMS.path("Small.class")).unwrap();
        let code = bytes.windows(4).position(|code| code == SIPUSH_IRETURN).unwrap();
        bytes[code + 3] = ARETURN;
        fs::create_dir(PROGRAMS.path("broken")).unwrap();
        fs::write(PROGRAMS.path("broken/Small.class"), bytes).unwrap();
    });
    PROGRAMS.stdout(&format!("{options} Link"))
}

#[test]
fn metaspace_size() {
    assert_eq!(collections("-XX:MetaspaceSize=300m"), [0, 0]);
    assert!(collections("-XX:MetaspaceSize=1m")[0] > 0);
}

#[test]
fn max_metaspace_size() {
    let held = |limit| figure(&format!("-XX:MaxMetaspaceSize={limit}m Exhaust metaspace"), "held");
    let (small, large) = (held(16), held(32));
    assert!(small > 0 && large > small * 3 / 2, "{small} and {large} classes");
}

#[test]
fn min_metaspace_free_ratio() {
    let growing = |ratio| collections(&format!("-XX:MetaspaceSize=1m -XX:MinMetaspaceFreeRatio={ratio}"))[0];
    assert!(growing(5) > 2 * growing(65));
}

#[test]
fn max_metaspace_free_ratio() {
    let churning = |ratio| collections(&format!("-XX:MetaspaceSize=1m -XX:MaxMetaspaceFreeRatio={ratio}"))[1];
    assert!(churning(40) > churning(100));
    let refusal = PROGRAMS.run("-XX:MaxMetaspaceFreeRatio=39 -version").stderr;
    assert!(refusal.starts_with("MinMetaspaceFreeRatio (40) must be less than or equal to Max"), "{refusal}");
}

/// The string table's buckets and entries when a small program ends.
fn string_table(options: &str) -> [u64; 2] {
    let report = PROGRAMS.stdout(&format!("-XX:+PrintStringTableStatistics {options} Link"));
    ["Number of buckets", "Number of entries"].map(|label| {
        let line = report.lines().find(|line| line.starts_with(label)).expect(label);
        line.rsplit(' ').next().unwrap().parse().unwrap()
    })
}

#[test]
fn string_table_size() {
    assert!(string_table("")[0] < 100_000);
    assert!(string_table("-XX:StringTableSize=100000")[0] >= 100_000);
}

#[test]
fn print_string_table_statistics() {
    let [buckets, entries] = string_table("");
    assert!((1..=buckets).contains(&entries));
    assert_eq!(PROGRAMS.stdout("Link"), "linked\n");
}

#[test]
fn trace_class_loading() {
    assert!(PROGRAMS.stdout("-XX:+TraceClassLoading Link").contains(" Small source: file:"));
}

#[test]
fn bytecode_verification_remote() {
    assert_eq!(link_broken_class("-cp broken:."), "VerifyError\n");
    assert_eq!(link_broken_class("-cp broken:. -XX:-BytecodeVerificationRemote"), "linked\n");
}

#[test]
fn bytecode_verification_local() {
    assert_eq!(link_broken_class("-Xbootclasspath/a:broken"), "linked\n");
    assert_eq!(link_broken_class("-Xbootclasspath/a:broken -XX:+BytecodeVerificationLocal"), "VerifyError\n");
}
