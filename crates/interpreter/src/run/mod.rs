//! Running a method: making its frame, the dispatch loop, and leaving.
//!
//! The loop's Rust frame is part of the cost of every Java frame, and its speed depends on a few values staying
//! in registers. So the [`Machine`] never has its address taken: whatever is rare or large is a function in
//! [`slow`] or [`unwind`] that gets only the context and the [`Frame`].

mod arithmetic;
mod machine;
mod objects;
mod slow;
mod step;
mod unwind;

use std::ptr;

use os::cpu::reserve::{Pair, stack_pointer, with_stack_memory};
use runtime::metaspace::{Meta, MethodKind};
use runtime::{Cx, Method, Result, Resumption, Slot, Thrown, calls, exceptions};

use crate::code::Execution;
use crate::frame::{Frame, Phase};
use crate::instruction::Instruction;
use crate::{locks, tiering};
use machine::{Machine, Stop};

/// Calls any method, and an interpreted one directly.
///
/// # Safety
/// As for [`calls::invoke`].
#[inline(always)]
unsafe fn invoke(cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
    // SAFETY: the caller's contract.
    unsafe {
        if method.kind == MethodKind::Bytecode && !method.is_compiled() {
            interpret(cx, method, arguments)
        } else {
            invoke_elsewhere(cx, method, arguments)
        }
    }
}

#[inline(never)]
unsafe fn invoke_elsewhere(cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
    // SAFETY: the caller's contract.
    unsafe { calls::invoke(cx, method, arguments) }
}

/// # Safety
/// As for [`Engine::interpret`](runtime::Engine::interpret).
#[inline(always)]
pub unsafe fn interpret(cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
    let size = Execution::of(method).map(|execution| Execution::folded(execution).frame_size as usize);
    match size {
        // SAFETY: the stack has room for the frame, and `start` gets what it asks for.
        Some(size) if !cx.would_overflow(stack_pointer() - size) => from_pair(unsafe {
            with_stack_memory(
                address(cx),
                method.address() as usize,
                arguments.expose_provenance(),
                size,
                start,
            )
        }),
        _ => Err(exceptions::stack_overflow(cx)),
    }
}

/// See [`Engine::resume`](runtime::Engine::resume). The frame may take some of the room below the stack's limit.
pub fn resume(cx: &mut Cx, state: &Resumption<'_>) -> Result<Slot> {
    let execution = Execution::of(state.method).expect("a compiled method's frame is not huge");
    let code = execution.unfolded(state.method);
    let (size, state) = (code.frame_size as usize, ptr::from_ref(state).expose_provenance());
    // SAFETY: the stack's headroom holds the frame, and `restart` gets what it asks for.
    from_pair(unsafe { with_stack_memory(address(cx), code.address() as usize, state, size, restart) })
}

#[inline(always)]
fn address(cx: &mut Cx) -> usize {
    ptr::from_mut(cx).expose_provenance()
}

#[inline(always)]
fn to_pair(outcome: Result<Slot>) -> Pair {
    outcome.map_or(Pair(0, 1), |value| Pair(value, 0))
}

#[inline(always)]
fn from_pair(Pair(value, threw): Pair) -> Result<Slot> {
    if threw == 0 { Ok(value) } else { Err(Thrown) }
}

/// Runs a method from its beginning.
///
/// # Safety
/// The words are what [`interpret`] was given, and `memory` has room for the frame.
unsafe extern "C" fn start(cx: usize, method: usize, arguments: usize, memory: *mut u8) -> Pair {
    // SAFETY: the caller's contract. The arguments are in the frame before its first safepoint.
    let (cx, frame, execution) = unsafe {
        let (cx, method) = (Cx::of(ptr::with_exposed_provenance(cx)), Method::at(method as u32));
        let execution = Execution::existing(method).unwrap_unchecked();
        let frame = Frame::push(cx, memory, method, Execution::folded(execution), execution.profile.load());
        let arguments = ptr::with_exposed_provenance::<Slot>(arguments);
        // Volatile keeps these few words from becoming a call of `memcpy`.
        for index in 0..usize::from(method.argument_slots) {
            frame.slot(index).write_volatile(arguments.add(index).read_volatile());
        }
        (cx, frame, execution)
    };
    if let Some(profile) = frame.profile() {
        profile.record_invocation();
    }
    if execution.counters.count_call()
        && let Some(outcome) = tiering::report_call(cx, frame)
    {
        return to_pair(outcome);
    }
    if cx.safepoint_requested()
        && let Err(thrown) = slow::poll_at_entry(cx, frame)
    {
        return to_pair(Err(thrown));
    }
    if frame.code().uses_locks {
        locks::enter_method(cx, frame);
    }
    // SAFETY: the frame is as the method's first instruction expects.
    unsafe { to_pair(run(cx, frame, frame.code().start())) }
}

/// Runs the rest of a method.
///
/// # Safety
/// The words are the context, the unfolded translation and the [`Resumption`]; `memory` has room for the frame.
unsafe extern "C" fn restart(cx: usize, code: usize, state: usize, memory: *mut u8) -> Pair {
    // SAFETY: the caller's contract. The slots are filled before the first safepoint.
    let (cx, state, frame) = unsafe {
        let cx = Cx::of(ptr::with_exposed_provenance(cx));
        let state = &*ptr::with_exposed_provenance::<Resumption<'_>>(state);
        let frame = Frame::push(cx, memory, state.method, Meta::at(code as u32), None);
        for (index, value) in state.slots.iter().enumerate() {
            frame.slot(index).write(value.to_slot(cx));
        }
        (cx, state, frame)
    };
    tiering::start_profiling(frame);
    if frame.code().uses_locks {
        frame.set_lock_base(cx.interpreter_locks().height());
        for &object in state.monitors {
            cx.interpreter_locks().push(cx.get(object));
        }
    }
    state.release(cx);
    let mut pc = frame.code().entry(state.bci);
    if state.throwing {
        frame.save(pc, Phase::Unwinding);
        match unwind::find_handler(cx, frame, state.bci) {
            Some(handler) => pc = handler,
            None => return to_pair(leave(cx, frame, Err(Thrown))),
        }
    }
    // SAFETY: the compiler has described the frame as the bytecode has it there.
    unsafe { to_pair(run(cx, frame, pc)) }
}

/// The dispatch loop. It ends with the frame popped.
///
/// # Safety
/// The frame is the thread's newest, and is in the state that the instruction at `pc` expects.
#[inline(always)]
unsafe fn run(cx: &mut Cx, frame: Frame, pc: *const Instruction) -> Result<Slot> {
    // SAFETY: the caller's contract.
    let mut machine = unsafe { Machine::new(cx, frame, pc) };
    loop {
        let fault = match machine.step() {
            Ok(()) => continue,
            Err(Stop::Return(value)) => {
                return leave(machine.save(Phase::Unwinding), frame, Ok(value));
            }
            Err(Stop::Replaced(outcome)) => return outcome,
            Err(Stop::Fault(fault)) => fault,
        };

        match unwind::raise(machine.cx, frame, machine.pc, fault) {
            Some(handler) => machine.pc = handler,
            None => return leave(machine.cx, frame, Err(Thrown)),
        }
    }
}

#[inline(always)]
fn leave(cx: &mut Cx, frame: Frame, outcome: Result<Slot>) -> Result<Slot> {
    let released = frame.lock_base().map_or(Ok(()), |base| locks::leave_method(cx, frame, base));
    frame.pop(cx);
    released.and(outcome)
}
