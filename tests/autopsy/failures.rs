//! Verdicts other than a leak, and which errors get a report.

use crate::support::Run;
use crate::support::running::assert_contains;
use crate::{PROGRAMS, autopsy, run_within};

fn fail(how: &str) -> Run {
    PROGRAMS.run(&format!("-Xmx16m Failures {how}"))
}

/// The place of the line of `Failures.java` that has this text, as a frame shows it.
fn line_with(text: &str) -> String {
    let index = include_str!("programs/Failures.java").lines().position(|line| line.contains(text)).unwrap();
    format!("(Failures.java:{})", index + 1)
}

#[test]
fn one_large_request() {
    assert_contains(
        autopsy(&fail("large")),
        &["no room for 800.0 MiB more", "one large request", "raise -Xmx"],
    );
    assert_contains(
        autopsy(&fail("direct")),
        &["direct buffers has no room for 1.0 GiB", "one large request"],
    );
    for how in ["too-long", "too-long-in-library"] {
        assert_contains(autopsy(&fail(how)), &["no array can have more than 2,147,483,645 elements"]);
    }
}

#[test]
fn the_next_table_of_a_growing_buffer_is_no_large_request() {
    assert_contains(autopsy(&fail("builder")), &["a leak: one java.lang.StringBuilder keeps growing"]);
}

#[test]
fn a_limit_set_too_low() {
    assert_contains(autopsy(&fail("spread")), &["a limit set too low", "4.0 MiB  static Failures.a: byte[]"]);
}

#[test]
fn a_leak_with_two_holders_names_both() {
    assert_contains(
        autopsy(&fail("twice")),
        &["Failures.BY_NUMBER", "Failures.FIRST", "also held by  static"],
    );
}

#[test]
fn a_leak_behind_more_paths_than_the_tree_holds() {
    let run = PROGRAMS.run("-Xmx32m Failures many-paths");
    assert_contains(autopsy(&run), &["It looks like a leak", "Hideout.hoard"]);
}

#[test]
fn unsafe_memory_is_blamed_on_its_call_site() {
    let by_flag = PROGRAMS.run("-XX:MaxUnsafeMemorySize=8m Failures unsafe");
    let by_system = run_within(PROGRAMS.command("Failures unsafe"), 100);
    for (run, limit) in
        [(by_flag, "8.0 MiB (-XX:MaxUnsafeMemorySize)"), (by_system, "ulimit -d is 100.0 MiB")]
    {
        let guilty = format!("allocated at Failures.leakNatively{}", line_with("The guilty line"));
        assert_contains(autopsy(&run), &[limit, &guilty]);
        assert!(!autopsy(&run).contains(&line_with("freeMemory")), "{}", run.stderr);
    }
}

#[test]
fn caught_errors_and_the_programs_own_get_no_report() {
    let run = fail("caught");
    assert_eq!((run.stdout, run.stderr), ("Java heap space\n".repeat(3), String::new()));
    assert!(!fail("own").stderr.contains("Autopsy"));
}

#[test]
fn the_evidence_is_that_of_the_error_that_went_uncaught() {
    let run = fail("caught-then-not");
    assert_contains(autopsy(&run), &["static Failures.SECOND"]);
    assert!(!run.stderr.contains("another such error"), "{}", run.stderr);
}

#[test]
fn a_handler_that_throws_only_the_last_error_on_gets_that_ones_evidence() {
    assert_contains(autopsy(&fail("rethrown-late")), &["static Failures.SECOND"]);
}

#[test]
fn parked_threads_are_blamed_for_what_they_hold() {
    let run = fail("parked");
    assert_contains(&autopsy(&run).lines().take(10).collect::<String>(), &["thread", " x double[]"]);
    assert!(!autopsy(&run).lines().take(5).any(|line| line.contains("CarrierThread")), "{}", run.stderr);
}

#[test]
fn evidence_that_may_be_of_another_error_says_so() {
    assert_contains(autopsy(&fail("kept")), &["this may be of another such error"]);
}

#[test]
fn the_evidence_is_taken_before_unwinding_destroys_it() {
    assert_contains(autopsy(&fail("finally")), &["It looks like a leak", "static Failures.FIRST"]);
}

#[test]
fn a_handler_that_exits_does_not_lose_the_report() {
    let run = fail("handler-exits");
    assert_eq!(run.status.code(), Some(7));
    assert_contains(autopsy(&run), &["in Failures.fill("]);
}

#[test]
fn a_virtual_threads_error_is_explained_after_its_trace() {
    let run = fail("virtual");
    assert_contains(autopsy(&run), &["It looks like a leak", "in Failures.fill("]);
    assert!(run.stderr.contains("Caused by") && !autopsy(&run).contains("Caused by"), "{}", run.stderr);
}

#[test]
fn threads_that_die_together_get_one_report_and_their_names_stay_on_one_line() {
    let run = fail("threads");
    assert_eq!(run.stderr.matches("Autopsy: ").count(), 1, "{}", run.stderr);
    assert_contains(autopsy(&run), &["\"line\\nbreak "]);
}

#[test]
fn a_stack_overflow_shows_its_cycle_depth_and_stack() {
    let cycle = ["return odd(", "return even("].map(line_with);
    for (how, stack) in
        [("recursion", "1.0 MiB (-Xss)"), ("recursion-in-thread", "256.0 KiB (from the thread's")]
    {
        let run = fail(how);
        assert_contains(autopsy(&run), &[stack, "a recursion through 2 calls", &cycle[0], &cycle[1]]);
        let (_, rest) = autopsy(&run).split_once("at a depth of ").unwrap();
        let depth: u64 = rest.split(' ').next().unwrap().replace(',', "").parse().unwrap();
        // Two frames lie under the recursion, and the last call may or may not have a frame.
        assert!((2..=3).contains(&(depth - run.stdout.parse::<u64>().unwrap())), "{run:#?}");
    }
}
