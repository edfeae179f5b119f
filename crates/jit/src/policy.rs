//! What to compile, when, and with how large a budget.
//!
//! The interpreter reports a method or a loop each time that it has run some more, and after enough
//! reports it gets *quick* code. That counts its own calls and loop turns, and if it stays hot it gets
//! *full* code. Both speculate on the interpreter's profile.
//!
//! A failed speculation costs microseconds and a compilation milliseconds. So code stays in use after a
//! failure, which the interpreter meanwhile adds to the profile, and is replaced once it has failed
//! several times. It is withdrawn before its replacement is ready only if it keeps failing.

use std::sync::atomic::Ordering::Relaxed;

use optimizer::ir::{Reason, Site};
use optimizer::{Budget, Osr};
use parking_lot::MutexGuard;
use runtime::{Cx, Method, vm};

use crate::code::{Code, Origin};
use crate::frames::CompiledFrame;
use crate::queue::Job;
use crate::registry::{MAX_COMPILATIONS, Registry};
use crate::stored::recall;
use crate::{JIT, deoptimize, image, log};

/// The reports after which a method is compiled.
const METHOD_REPORTS: u32 = 4;
pub const CALLS_TO_COMPILE: u32 = METHOD_REPORTS * interpreter::CALLS_PER_REPORT;
/// The reports after which a loop is compiled, for the frames that are in it.
const LOOP_REPORTS: u32 = 16;
/// The calls and loop turns after which quick code asks for full code.
pub const TICKS: i32 = 50_000;
/// The failures after which code is compiled again.
const FAILURES_TO_RECOMPILE: u32 = 8;
/// The failures after which code is withdrawn.
const FAILURES_TO_RETIRE: u32 = 200;
/// The exits to paths that were left to the interpreter after which code is compiled again, at first.
const DETOURS_TO_RECOMPILE: u32 = 16;

// The time that new code would have saved for each event, relative to the others.
const HEAT_OF_REPORT: f32 = 1.0;
const HEAT_OF_FAILURE: f32 = 0.25;
const HEAT_OF_TICKS: f32 = 1.0;

fn submit(cx: &mut Cx, job: Job, heat: f32) {
    JIT.queue.submit(job, heat);
    if !vm().flags.background_compilation {
        JIT.queue.wait_for(cx, &job);
    }
}

/// Counts a report, and asks for code if there have been `threshold` since there last was any.
fn report(cx: &mut Cx, method: Method, osr: Option<Osr>, threshold: u32) {
    // A boot image's code is compiled afterwards, from the finished profiles.
    if runtime::image::is_being_prepared() {
        return;
    }
    let threshold = if vm().flags.use_interpreter { threshold } else { 0 };
    let budget = JIT.registry.lock().count_report(method, osr, threshold);
    if let Some(job) = budget.map(|budget| Job { method, osr, budget })
        && !recall::borrowed(cx, job)
    {
        submit(cx, job, HEAT_OF_REPORT);
    }
}

pub fn may_compile(method: Method) -> bool {
    !method.runs_privileged_action() && vm().command_line.compile_commands.allow_compiling(method.full_name())
}

pub fn method_is_hot(cx: &mut Cx, method: Method) {
    if may_compile(method) && !image::install(cx, method) {
        report(cx, method, None, METHOD_REPORTS);
    }
}

/// Gives the entry of the loop's code, if it has some.
pub fn loop_is_hot(cx: &mut Cx, method: Method, osr: Osr) -> Option<u32> {
    if !may_compile(method) {
        return None;
    }
    let entry = || JIT.registry.lock().loop_entry(method, osr);
    entry().or_else(|| {
        if !method.is_compiled() && recall::own(cx, method, None).is_err() {
            report(cx, method, None, METHOD_REPORTS);
        }
        if recall::own(cx, method, Some(osr)).is_err() {
            report(cx, method, Some(osr), LOOP_REPORTS);
        }
        entry()
    })
}

pub fn wind_ticks(code: &Code) {
    code.ticks().store(TICKS, Relaxed);
}

/// Says whether the frame should leave the code, which has been replaced. A frame that is in a long loop
/// then finds its way, through the interpreter, into better code.
pub fn quick_code_is_hot(cx: &mut Cx, code: &Code) -> bool {
    wind_ticks(code);
    let is_retired = code.is_retired.load(Relaxed);
    let mut registry = JIT.registry.lock();
    let is_due = !is_retired && registry.compilations(&code.job) < MAX_COMPILATIONS;
    let entry = registry.entry_point(code.job.key());
    entry.heat = entry.heat.saturating_add(TICKS as u32);
    let is_due = is_due && !entry.is_held_to_quick;
    drop(registry);
    if is_due && (code.origin == Origin::Stored || recall::own(cx, code.job.method, code.job.osr).is_err()) {
        submit(cx, Job { budget: Budget::Full, ..code.job }, HEAT_OF_TICKS);
    }
    is_retired
}

pub fn speculation_failed(code: &Code, site: Site) {
    if site.reason == Reason::Proviso {
        return recall::proviso_was_unmet(code, site);
    } else if site.reason != Reason::Interpret {
        return count_failure(code, [(code.method(site.method), site.bci.into(), site.reason)]);
    }
    if vm().flags.stress_deopt {
        deoptimize::rewind_stress_counter();
        log::event(code, format_args!("left under stress"));
    }
    // What kept the path from being compiled may be over. If it is not, each try waits longer.
    let detours = code.detours.fetch_add(1, Relaxed) + 1;
    if detours.is_power_of_two() && detours >= DETOURS_TO_RECOMPILE {
        let registry = JIT.registry.lock();
        if (detours / DETOURS_TO_RECOMPILE) >> registry.compilations(&code.job).min(16) > 0 {
            replace(registry, code, false);
        }
    }
}

/// An exception has reached a frame that only the interpreter can deliver it to.
pub fn exception_was_unforeseen(frame: CompiledFrame<'_>) {
    count_failure(frame.code, frame.java_frames().map(|frame| (frame.method, frame.bci, Reason::Exception)));
}

fn count_failure(code: &Code, traps: impl IntoIterator<Item = (Method, u32, Reason)>) {
    let mut registry = JIT.registry.lock();
    if code.origin == Origin::Stored {
        // A copy that has been withdrawn may fail for want of a class that the next one has.
        if code.is_retired.load(Relaxed) {
            return;
        }
        registry.entry_point(code.job.key()).recall.failures += 1;
    }
    for (method, bci, reason) in traps {
        if registry.record_trap(method, bci, reason) {
            log::event(code, format_args!("{reason:?} in {method} at {bci}"));
        }
    }
    let failures = code.failures.fetch_add(1, Relaxed) + 1;
    if failures >= FAILURES_TO_RECOMPILE {
        replace(registry, code, failures >= FAILURES_TO_RETIRE);
    }
}

/// Has code compiled again. No safepoint passes here.
fn replace(mut registry: MutexGuard<'_, Registry>, code: &Code, is_urgent: bool) {
    if code.is_retired.load(Relaxed) {
        return;
    }
    if code.origin == Origin::Stored {
        registry
            .entry_point(code.job.key())
            .recall
            .replace(code.detours.load(Relaxed) >= DETOURS_TO_RECOMPILE);
    }
    // A thread that waits for its compilations will ask from the interpreter.
    let may_queue = vm().flags.background_compilation && registry.compilations(&code.job) < MAX_COMPILATIONS;
    if is_urgent || !may_queue {
        registry.retire(code, "it keeps failing");
    }
    drop(registry);
    if may_queue {
        JIT.queue.submit(code.job, HEAT_OF_FAILURE);
    }
}
