//! The process does not grow while classes and threads come and go.

#[path = "../support/mod.rs"]
mod support;

use support::Project;

#[test]
fn dropped_classes_and_ended_threads_leave_nothing_behind() {
    let project = Project::compiled_from("tests/turnover");
    for work in ["loaders 60000", "hidden 60000", "threads 20000"] {
        // The program checks its own size. Nothing that adapts to timing may take part.
        let report = project.stdout(&format!("-Xint -Xmn1m -XX:MetaspaceSize=12m Turnover {work}"));
        assert!(report.contains("peaks"), "{work}: {report}");
    }
}
