//! The summary of a `StackOverflowError`.
//!
//! The error's own trace has the innermost frames, which show the cycle. Only the depth has to be taken when the
//! error is thrown.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Duration;

use runtime::exceptions::backtrace::{self, BACKTRACE};
use runtime::frames::Frame;
use runtime::threads::java_thread;
use runtime::{Cx, Raw, vm};

use super::Budget;
use crate::text::{Count, Size, counted, printable};

/// The most frames of a cycle that are listed.
const MOST_LINES: usize = 8;
/// A frame that the trace has this often is part of the cycle.
const REPEATS: usize = 3;

static BUDGET: Budget = Budget::new();

thread_local! {
    /// The frames that the thread had at its last overflow, if they were counted.
    static DEPTH: Cell<Option<u64>> = const { Cell::new(None) };
}

pub(super) fn take_depth(cx: &Cx) {
    let count = || {
        let mut depth = 0;
        cx.walk_stack(|frame| {
            depth += u64::from(!frame.method.is_hidden());
            ControlFlow::Continue(())
        });
        depth
    };
    DEPTH.set(BUDGET.has_room(Duration::ZERO).then(|| BUDGET.spend(count)));
}

/// `None` if the program has made the error itself. `is_own` says that it is no cause of another exception, which
/// may have come from any thread.
pub(super) fn summary(cx: &Cx, error: Raw<'_>, is_own: bool) -> Option<String> {
    if super::is_constructed(error) {
        return None;
    }
    let depth = DEPTH.take();
    let size = match cx.java_thread().map(java_thread::stack_size).filter(|_| is_own || depth.is_some()) {
        None => {
            format!("a stack, whose size is {} (-Xss) by default,", Size(vm().flags.thread_stack_size as u64))
        }
        Some(0) => format!("the stack of {} (-Xss)", Size(vm().flags.thread_stack_size as u64)),
        Some(size) => format!("the stack of {} (from the thread's constructor)", Size(size as u64)),
    };
    let depth = depth.map(|depth| format!(" at a depth of {} frames", Count(depth))).unwrap_or_default();
    let cycle = cycle(backtrace::frames(error.get_ref(&BACKTRACE)?));
    let mut text = format!("Autopsy: {size} overflowed{depth}.\n");
    if cycle.is_empty() {
        return Some(text + "No call repeats, so the stack looks too small.\n");
    }
    text += &format!("It looks like a recursion through {}:\n", counted(cycle.len() as u64, "call", "calls"));
    text.extend(cycle.iter().take(MOST_LINES).map(|frame| format!("\tat {}\n", printable(frame))));
    text.extend((cycle.len() > MOST_LINES).then(|| format!("\t... {} more\n", cycle.len() - MOST_LINES)));
    Some(text)
}

/// The frames that repeat, each once and innermost first.
fn cycle(frames: impl Iterator<Item = Frame>) -> Vec<Frame> {
    let mut counts = rustc_hash::FxHashMap::default();
    for (place, frame) in frames.enumerate() {
        counts.entry((frame.method, frame.bci)).or_insert((place, frame, 0)).2 += 1;
    }
    let mut repeated: Vec<_> = counts.into_values().filter(|&(.., count)| count >= REPEATS).collect();
    repeated.sort_by_key(|&(place, ..)| place);
    repeated.into_iter().map(|(_, frame, _)| frame).collect()
}
