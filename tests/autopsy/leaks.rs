//! Ten leaks of unlike kinds. The first ten lines of the report must call each a leak, and name what is guilty.

use std::sync::LazyLock;

use crate::support::running::assert_contains;
use crate::support::{Project, Run};
use crate::{autopsy, run_within};

static LEAKS: LazyLock<Project> = LazyLock::new(|| Project::compiled_from("tests/autopsy/leaks"));

#[track_caller]
fn assert_blames(run: &Run, guilty: &[&str]) {
    assert_eq!(run.status.code(), Some(1), "{run:#?}");
    let start = autopsy(run).lines().take(10).collect::<Vec<_>>().join("\n");
    assert_contains(&start, &["It looks like a leak"]);
    assert_contains(&start, guilty);
}

#[test]
fn a_static_map() {
    let run = LEAKS.run("-Xmx16m StaticMap");
    assert_blames(
        &run,
        &["16.0 MiB (-Xmx)", "static StaticMap.SESSIONS", "-> values: ", " x StaticMap$Session"],
    );
    assert!(
        run.stderr.starts_with("Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n")
    );
    assert!(!autopsy(&run).contains("HashMap$Node"), "the map's insides are shown");
    assert!(!run.stderr.contains("secret"), "the program's data is shown");
}

#[test]
fn listeners() {
    // Interpreted and compiled frames name their variables by different means.
    for mode in ["-Xint", "-Xbatch"] {
        let run = LEAKS.run(&format!("-Xmx16m {mode} Listeners"));
        assert_blames(&run, &["thread \"main\", local 1 in Listeners.main(", "Listeners$Bus.subscribers"]);
    }
}

#[test]
fn a_thread_local() {
    let guilty = ["threads like \"pool-1-thread-", "Thread.threadLocals", "RequestContext.auditTrail"];
    assert_blames(&LEAKS.run("-Xmx16m ThreadLocals"), &guilty);
}

#[test]
fn a_backlog() {
    assert_blames(&LEAKS.run("-Xmx16m Backlog"), &["ThreadPoolExecutor.workQueue", " x Backlog$Upload"]);
}

#[test]
fn loaders() {
    let guilty = ["Redeployments$DeploymentLoader", "static Redeployments.REGISTERED_DRIVERS"];
    assert_blames(&LEAKS.run("-XX:MaxMetaspaceSize=3m Redeployments"), &guilty);
}

#[test]
fn loaders_until_the_system_refuses() {
    // Under the higher limit, the young generation grows when little is left.
    for limit in [100, 150] {
        let run = run_within(LEAKS.command("-Xint Redeployments"), limit);
        assert_blames(
            &run,
            &[&format!("The system refused it: ulimit -d is {limit}.0 MiB"), "REGISTERED_DRIVERS"],
        );
    }
}

#[test]
fn direct_buffers() {
    let run = LEAKS.run("-XX:MaxDirectMemorySize=2m DirectBuffers");
    assert_blames(
        &run,
        &["2.0 MiB (-XX:MaxDirectMemorySize)", "2.0 MiB  static DirectBuffers.UNACKNOWLEDGED"],
    );
    assert!(!run.stderr.contains("INNOCENT"));
}

#[test]
fn threads() {
    let run = run_within(LEAKS.command("Pollers"), 2000);
    assert_blames(&run, &["like \"connection-", "running Pollers$Heartbeat.run"]);
}

#[test]
fn one_long_list() {
    let guilty = ["local 1 in UndoHistory.main(", "Document.latestEdit", "linked by .earlier"];
    assert_blames(&LEAKS.run("-Xmx32m -Xbatch UndoHistory"), &guilty);
}

#[test]
fn a_weak_map_whose_values_hold_their_keys() {
    assert_blames(&LEAKS.run("-Xmx16m WeakKeys"), &["WeakKeys$Theme.styles", " x WeakKeys$Style"]);
}

#[test]
fn a_stuck_finalizer() {
    assert_blames(
        &LEAKS.run("-Xmx16m Finalizers"),
        &["static java.lang.ref.Finalizer.", " x Finalizers$Cursor"],
    );
}
