//! Making the exception for a fault, and finding its handler.

use classfile::Handler;
use runtime::linking::PoolEntry;
use runtime::observation::{self, Event};
use runtime::{Cx, Raw, Result, Thrown, continuations, exceptions};

use super::machine::Fault;
use crate::frame::{Frame, Phase};
use crate::instruction::Instruction;

/// Throws for the instruction at `pc`. Gives the frame's handler, or else leaves the exception pending.
#[cold]
#[inline(never)]
pub fn raise(cx: &mut Cx, frame: Frame, pc: *const Instruction, fault: Fault) -> Option<*const Instruction> {
    frame.save(pc, Phase::Unwinding);
    let Thrown = make_exception(cx, frame, fault);
    find_handler(cx, frame, frame.bci())
}

/// The operands are no longer roots, so each is read before anything is allocated.
fn make_exception(cx: &mut Cx, frame: Frame, fault: Fault) -> Thrown {
    let Instruction { a, b, c, .. } = frame.instruction();
    // SAFETY: each fault asks for an operand that its instruction has just used as an object.
    let object = |slot: u16| unsafe { frame.reference(cx, slot) }.expect("the operand is not null");
    match fault {
        Fault::Thrown => Thrown,
        Fault::NullPointer => exceptions::null_pointer(cx),
        Fault::DivisionByZero => exceptions::division_by_zero(cx),
        Fault::IndexOutOfBounds => {
            // SAFETY: the slot holds the index.
            let (index, length) = (unsafe { *frame.slot(c) } as i32, object(b).length());
            exceptions::index_out_of_bounds(cx, index, length)
        }
        Fault::ArrayStore => {
            let class = object(a).class();
            exceptions::array_store(cx, class)
        }
        Fault::ClassCast => {
            let wanted = PoolEntry::load(&frame.method().holder.pool.get()[usize::from(c)]).class();
            let class = object(b).class();
            exceptions::class_cast(cx, class, wanted.expect("the cast has resolved its class"))
        }
    }
}

/// The handler for the pending exception at `bci`, if the frame, which is [unwinding](Phase::Unwinding), has one.
/// The exception is then its one operand.
pub fn find_handler(cx: &mut Cx, frame: Frame, mut bci: u32) -> Option<*const Instruction> {
    let handlers = frame.method().code().expect("the method has code").handlers();
    let mut candidates = handlers.clone();
    // As on HotSpot, an error from resolving a handler's class is thrown at that handler's code.
    let mut failures = 0;
    let target = loop {
        let handler = candidates.find(|handler| handler.covers(bci))?;
        match catches(cx, frame, handler) {
            Ok(true) => break handler.target,
            Ok(false) => {}
            Err(Thrown) if failures == handlers.len() => return None,
            Err(Thrown) => (bci, candidates, failures) = (handler.target, handlers.clone(), failures + 1),
        }
    };
    // A handler that lies before the throw makes a loop without a header.
    cx.poll();
    cx.exception().inspect(|&exception| observation::report(cx, Event::Caught(exception)));
    continuations::note_catch(cx, frame.method());
    let code = frame.code();
    // SAFETY: a method with a handler has room for an operand.
    unsafe { frame.slot(code.locals).write(Raw::bits_of(cx.take_raw_exception()).into()) };
    Some(code.entry(target))
}

fn catches(cx: &mut Cx, frame: Frame, handler: Handler) -> Result<bool> {
    let Some(index) = handler.catch_type else { return Ok(true) };
    let holder = frame.method().holder;
    let class = match holder.pool_entry(index).class() {
        Some(class) => class,
        // Resolving runs Java code, so the exception waits in a handle.
        None => cx.scope(|cx| {
            let exception = cx.take_exception().expect("an exception is pending");
            let class = holder.resolve_class(cx, index)?;
            cx.throw(cx.get(exception));
            Ok(class)
        })?,
    };
    Ok(cx.exception().is_some_and(|exception| exception.is_instance_of(class)))
}
