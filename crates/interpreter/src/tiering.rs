//! Counting calls and loop turns, and handing over to compiled code.
//!
//! The interpreter has no thresholds. It reports at a fixed period for as long as it runs a method, and the
//! compiler decides when it has heard enough.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Compiler, Cx, Method, Raw, Result, Slot, vm};
use smallvec::SmallVec;

use crate::code::Execution;
use crate::frame::Frame;
use crate::profile::Profile;

/// The calls from one report to the next, unless the compiler asks for one sooner.
pub const CALLS_PER_REPORT: u32 = 128;
const TURNS_PER_REPORT: u32 = 1024;

/// How much of a method the interpreter has run. The counts wrap around, and racing threads lose some.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Counts {
    /// Calls.
    pub invocations: u32,
    /// Passes through the headers of its loops.
    pub loop_turns: u32,
}

/// How much of a method the interpreter has run.
pub fn counts(method: Method) -> Counts {
    Execution::if_called(method).map_or_else(Counts::default, |execution| Counts {
        invocations: execution.counters.invocations.load(Relaxed),
        loop_turns: execution.counters.loop_turns.load(Relaxed),
    })
}

/// Has a method's next report come after so many calls, which are at most [`CALLS_PER_REPORT`].
pub fn report_after(method: Method, calls: u32) {
    Execution::if_called(method).inspect(|execution| execution.counters.restart(Some(calls)));
}

/// Profiles a method from its next call on, if it has been called.
pub fn start_profile(method: Method) {
    Execution::if_called(method).inspect(|execution| _ = Profile::start(method, execution));
}

/// The live form of [`Counts`].
pub struct Counters {
    invocations: AtomicU32,
    loop_turns: AtomicU32,
}

impl Counters {
    /// Under `-Xcomp`, the first call is reported.
    pub fn new(method: Method) -> Self {
        let stored = || vm().compiler?.calls_to_recall(method);
        let calls = if vm().flags.use_interpreter { stored().unwrap_or(CALLS_PER_REPORT) } else { 1 };
        Self { invocations: AtomicU32::new(CALLS_PER_REPORT - calls), loop_turns: AtomicU32::new(0) }
    }

    /// Starts again from nothing, or so many calls before a report.
    pub fn restart(&self, report_after: Option<u32>) {
        self.invocations.store(report_after.map_or(0, |calls| CALLS_PER_REPORT - calls), Relaxed);
        self.loop_turns.store(0, Relaxed);
    }

    /// Counts a call, and says whether a report is due.
    #[inline(always)]
    pub fn count_call(&self) -> bool {
        tick(&self.invocations, CALLS_PER_REPORT)
    }

    /// Counts a loop turn, and says whether a report is due.
    #[inline(always)]
    pub fn count_turn(&self) -> bool {
        tick(&self.loop_turns, TURNS_PER_REPORT)
    }
}

#[inline(always)]
fn tick(counter: &AtomicU32, period: u32) -> bool {
    let count = counter.load(Relaxed).wrapping_add(1);
    counter.store(count, Relaxed);
    count.is_multiple_of(period)
}

/// The compiler, if there is one, for whose sake the frame profiles from now on.
pub fn start_profiling(frame: Frame) -> Option<&'static dyn Compiler> {
    let compiler = vm().compiler?;
    frame.set_profile(Profile::start(frame.method(), &frame.execution()));
    Some(compiler)
}

/// Reports a frame that is being entered. If that leaves the method compiled, this pops the frame and gives
/// the outcome of the call.
#[cold]
#[inline(never)]
pub fn report_call(cx: &mut Cx, frame: Frame) -> Option<Result<Slot>> {
    let (compiler, method) = (vm().compiler?, frame.method());
    match compiler.recall(cx, method) {
        ControlFlow::Break(calls) => calls.into_iter().for_each(|calls| report_after(method, calls)),
        ControlFlow::Continue(()) => start_profiling(frame)?.method_is_hot(cx, method),
    }
    method.is_compiled().then(|| {
        frame.pop(cx);
        // SAFETY: the slots hold the arguments, which were roots until just now.
        unsafe { compiler.call(cx, method, frame.slot(0_u16)) }
    })
}

/// Reports a frame at a loop header. If there is code that enters there, this pops the frame and gives the outcome
/// of the rest of the method.
#[cold]
#[inline(never)]
pub fn report_loop(cx: &mut Cx, frame: Frame) -> Option<Result<Slot>> {
    // Compiled code would only hand the loop back.
    if cx.has_pending_error() {
        return None;
    }
    let (compiler, method) = (start_profiling(frame)?, frame.method());
    let has_operands = frame.instruction().x == 0;
    if has_operands {
        return None;
    }
    let height = cx.interpreter_locks().height();
    let held = frame.lock_base().unwrap_or(height)..height;
    let code = compiler.loop_is_hot(cx, method, frame.bci(), held.len() as u16)?;

    let locks = cx.interpreter_locks();
    let mut slots = SmallVec::<[Slot; 32]>::new();
    // SAFETY: the frame has these slots. One that was never written is dead, and is only copied.
    slots.extend((0..frame.code().locals).map(|local| unsafe { frame.slot(local).read_volatile() }));
    slots.extend(held.clone().map(|index| Slot::from(Raw::bits_of(locks.get(index)))));
    locks.truncate(held.start);
    frame.pop(cx);
    // SAFETY: nothing since `loop_is_hot` has been a safepoint, and the frame is off the chain.
    Some(unsafe { compiler.enter_loop(cx, method, code, slots.as_ptr()) })
}
