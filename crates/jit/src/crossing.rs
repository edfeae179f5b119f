//! Calls between compiled code and the rest of the VM, which passes arguments as interpreter slots.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use classfile::BasicType;
use os::cpu::compiled::{self, Arguments, CallOut, Handler};
use runtime::frames::FrameKind;
use runtime::{Cx, Method, Result, Slot, Thrown, Value, calls};
use smallvec::SmallVec;

use crate::signature::for_each_argument;
use crate::{deoptimize, frames, layout, policy, space, unwind};

type Slots = SmallVec<[Slot; 16]>;

pub fn is_float(ty: BasicType) -> bool {
    matches!(ty, BasicType::Float | BasicType::Double)
}

/// What a register holds, as a slot.
#[inline]
pub fn to_slot(bits: u64, ty: BasicType) -> Slot {
    match ty {
        BasicType::Long | BasicType::Double => bits,
        BasicType::Reference => layout::encode(bits).into(),
        _ => (bits as u32).into(),
    }
}

/// A slot, as a register holds it.
#[inline]
pub fn to_register(slot: Slot, ty: BasicType) -> u64 {
    if ty == BasicType::Reference { layout::decode(slot as u32) } else { slot }
}

/// # Safety
/// `entry` is code for `method` that takes these arguments after the method itself.
#[inline]
unsafe fn enter(cx: &mut Cx, method: Method, entry: u32, push: impl FnOnce(&mut Arguments)) -> Result<Slot> {
    let mut arguments = Arguments::default();
    arguments.push(method.address().into(), false);
    push(&mut arguments);
    let (thread, ty) = (std::ptr::from_ref(cx.thread()).cast_mut().cast(), method.return_type);
    // SAFETY: the caller vouches for the code.
    let result = unsafe { compiled::call(entry as usize, thread, &mut arguments, is_float(ty)) };
    if cx.exception().is_some() { Err(Thrown) } else { Ok(to_slot(result, ty)) }
}

/// Calls a method through its entry.
///
/// # Safety
/// As for [`calls::invoke`].
pub unsafe fn call(cx: &mut Cx, method: Method, slots: *const Slot) -> Result<Slot> {
    let here = (&raw const slots).addr();
    // SAFETY: the caller vouches for the slots, and no safepoint passes before the callee has them.
    unsafe {
        if cx.is_past_stack_limit(here) {
            return call_after(cx, method, slots, |cx, _| cx.check_stack_at(here).map(|()| method));
        }
        let mut slot = slots;
        enter(cx, method, method.entry.load(Acquire), |arguments| {
            for_each_argument(method, |ty| {
                arguments.push(to_register(slot.read(), ty), is_float(ty));
                slot = slot.add(ty.slots().into());
            });
        })
    }
}

/// Keeps a call's arguments safe while `choose`, which may reach a safepoint, finds the method to run.
///
/// # Safety
/// As for [`calls::invoke`].
#[cold]
unsafe fn call_after(
    cx: &mut Cx,
    method: Method,
    mut slot: *const Slot,
    choose: impl FnOnce(&mut Cx, &[Value]) -> Result<Method>,
) -> Result<Slot> {
    cx.scope(|cx| {
        let mut values = Vec::new();
        // SAFETY: the caller vouches for the slots.
        for_each_argument(method, |ty| unsafe {
            values.push(Value::from_slot(cx, slot.read(), ty));
            slot = slot.add(ty.slots().into());
        });
        let target = choose(cx, &values)?;
        Ok(cx.pass_call_on(target, &values)?.to_slot(cx))
    })
}

thread_local! {
    /// The code and slots with which a deoptimised loop goes back into compiled code. It is full only
    /// while the stack is being cut back, during which no safepoint passes.
    static HANDOVER: Cell<Option<(u32, Vec<Slot>)>> = const { Cell::new(None) };
}

/// It is not inlined, since its caller's stack may have changed thread between two calls.
#[inline(never)]
fn swap_handover(next: Option<(u32, Vec<Slot>)>) -> Option<(u32, Vec<Slot>)> {
    HANDOVER.replace(next)
}

/// Runs the rest of a method in code that starts at a loop.
///
/// That code may be deoptimised, and its interpreted continuation may ask to enter the loop again, any
/// number of times. So that the stack does not grow, such a request only leaves a note and returns,
/// through the continuation and the dead compiled frame, to the first call, which then acts on it.
///
/// # Safety
/// As for [`runtime::Compiler::enter_loop`].
pub unsafe fn enter_loop(cx: &mut Cx, method: Method, entry: u32, slots: *const Slot) -> Result<Slot> {
    let locals = usize::from(method.code().expect("a loop is in bytecode").max_locals());
    if cx
        .top_record()
        .is_some_and(|record| record.kind == FrameKind::Compiled && record.method == Some(method))
    {
        // SAFETY: no safepoint has passed since the code was found, and the caller vouches for the slots.
        let slots = unsafe {
            let osr =
                space::code_at(entry as usize).and_then(|code| code.job.osr).expect("it starts at a loop");
            std::slice::from_raw_parts(slots, locals + usize::from(osr.locks))
        };
        swap_handover(Some((entry, slots.to_vec())));
        return Ok(0);
    }
    let mut run = |entry: u32, slots: *const Slot| {
        let push = |arguments: &mut Arguments| {
            arguments.push(slots as u64, false);
            arguments.push(slots.wrapping_add(locals) as u64, false);
        };
        // SAFETY: such code takes the addresses of the locals and of the locks.
        unsafe { enter(cx, method, entry, push) }
    };
    let mut outcome = run(entry, slots);
    while let Some((entry, slots)) = swap_handover(None) {
        outcome = run(entry, slots.as_ptr());
    }
    outcome
}

/// Serves a call that compiled code has made to `method`, by giving its arguments to `run`.
///
/// # Safety
/// As for [`Handler::handle`], with a method as the first argument.
#[inline(always)]
unsafe fn serve(
    call: *mut CallOut,
    thread: *mut (),
    run: impl FnOnce(&mut Cx, Method, *const Slot) -> Result<Slot>,
) {
    // SAFETY: the stub passes its frame and the thread; the method's descriptor describes the arguments.
    unsafe {
        let (cx, mut arguments) = (Cx::of(thread.cast()), CallOut::arguments(call));
        let method = Method::at(arguments.next(false) as u32);
        // `with_capacity` would copy the whole vector.
        let mut slots = Slots::new();
        slots.reserve(method.argument_slots.into());
        let mut slot = slots.as_mut_ptr();
        for_each_argument(method, |ty| {
            slot.write(to_slot(arguments.next(is_float(ty)), ty));
            if ty.slots() == 2 {
                slot.add(1).write(0);
            }
            slot = slot.add(ty.slots().into());
        });
        let link = &raw mut (*call).record;
        deoptimize::stress(link);
        match frames::anchored(cx, link, None, |cx| run(cx, method, slots.as_ptr())) {
            Ok(result) => (*call).set_result(to_register(result, method.return_type)),
            Err(thrown) => unwind::deliver(call, link, Err(thrown)),
        }
    }
}

/// Runs a method that has no code, or whose code has found the stack pointer at its limit or its
/// counter run out.
pub struct Adapter;

impl Handler for Adapter {
    unsafe extern "C" fn handle(call: *mut CallOut, thread: *mut ()) {
        // SAFETY: compiled code has just passed these arguments.
        unsafe {
            serve(call, thread, |cx, method, slots| {
                match space::code_at(method.entry.load(Acquire) as usize) {
                    Some(code) if code.ticks().load(Relaxed) < 0 => call_after(cx, method, slots, |cx, _| {
                        policy::quick_code_is_hot(cx, code);
                        Ok(method)
                    }),
                    _ => calls::invoke(cx, method, slots),
                }
            });
        }
    }
}

/// Runs an interface method that is not yet in its receiver's table.
pub struct InterfaceMiss;

impl Handler for InterfaceMiss {
    unsafe extern "C" fn handle(call: *mut CallOut, thread: *mut ()) {
        let select = |cx: &mut Cx, method, arguments: &[Value]| {
            let receiver = arguments[0].object().expect("compiled code has checked the receiver");
            cx.get(receiver).class().select(cx, method)
        };
        // SAFETY: compiled code has just passed these arguments.
        unsafe {
            serve(call, thread, |cx, method, slots| {
                call_after(cx, method, slots, |cx, arguments| select(cx, method, arguments))
            });
        }
    }
}
