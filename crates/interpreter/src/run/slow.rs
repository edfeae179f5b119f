//! The paths that are too rare or too large for the dispatch loop.
//!
//! Each works on the instruction at the frame's saved program counter, and decodes its bytecode again only
//! to resolve a pool entry, since the class file is otherwise seldom in memory. A reference in a result is good until the next safepoint.

use std::sync::atomic::AtomicU64;

use classfile::bytecode::Instruction as Bytecode;
use runtime::linking::{self, CallKind, Callee, FieldAccess, PoolEntry};
use runtime::observation::{self, Scope};
use runtime::{Class, Cx, Raw, Result, Slot, exceptions};
use smallvec::SmallVec;

use super::machine::record_type;
use crate::frame::{Frame, Phase};
use crate::instruction::{Instruction, Op, SHUFFLES};

/// A path that does all of an instruction's work, and gives its result.
pub type Producer = fn(&mut Cx, Frame) -> Result<Slot>;

#[cold]
#[inline(never)]
pub fn poll(cx: &mut Cx) {
    cx.poll();
}

#[cold]
#[inline(never)]
pub fn observe(cx: &mut Cx, is_library: bool) {
    observation::before_bytecode(cx, if is_library { Scope::Library } else { Scope::Program });
}

/// If this throws, the frame is gone, and it is the call that has failed.
#[cold]
#[inline(never)]
pub fn poll_at_entry(cx: &mut Cx, frame: Frame) -> Result<()> {
    cx.poll();
    if !cx.has_pending_error() {
        return Ok(());
    }
    frame.pop(cx);
    cx.throw_pending_error()
}

#[inline(never)]
pub fn shuffle(frame: Frame, instruction: &Instruction) {
    let (popped, pushed) = SHUFFLES[usize::from(instruction.x)].shuffle();
    let slot = |place: usize| frame.slot(usize::from(instruction.a) + place);
    // SAFETY: the operand stack has these places.
    unsafe {
        let old: [Slot; 4] =
            std::array::from_fn(|place| if place < popped { slot(place).read_volatile() } else { 0 });
        pushed.iter().enumerate().for_each(|(place, &source)| slot(place).write(old[source]));
    }
}

#[cold]
#[inline(never)]
pub fn resolve_field(cx: &mut Cx, frame: Frame, access: FieldAccess) -> Result<()> {
    use Bytecode::{GetField, GetStatic, PutField, PutStatic};
    cx.scope(|cx| {
        if PoolEntry::load(pool_cell(frame)).field().is_none() {
            let (GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index)) = frame.bytecode()
            else {
                unreachable!("the instruction names a field")
            };
            linking::resolve_field(cx, frame.method().holder, index)?;
        }
        linking::use_field(cx, frame.method(), pool_cell(frame), access)
    })
}

/// The pool entry of an instruction that has one.
fn pool_cell(frame: Frame) -> &'static AtomicU64 {
    &frame.method().holder.pool.get()[usize::from(frame.instruction().c)]
}

#[cold]
#[inline(never)]
pub fn resolve_class(cx: &mut Cx, frame: Frame) -> Result<Class> {
    let (Bytecode::CheckCast(index) | Bytecode::InstanceOf(index)) = frame.bytecode() else {
        unreachable!("the instruction tests a type")
    };
    cx.scope(|cx| frame.method().holder.resolve_class(cx, index))
}

#[inline(never)]
pub fn load_constant(cx: &mut Cx, frame: Frame) -> Result<Slot> {
    let (Bytecode::Ldc(index) | Bytecode::Ldc2(index)) = frame.bytecode() else {
        unreachable!("the instruction loads a constant")
    };
    cx.scope(|cx| Ok(frame.method().holder.resolve_constant(cx, index)?.to_slot(cx)))
}

#[inline(never)]
pub fn allocate(cx: &mut Cx, frame: Frame) -> Result<Slot> {
    let holder = frame.method().holder;
    // SAFETY: an instruction that makes an array has a length for each dimension there.
    let length = |dimension: u8| unsafe { *frame.slot(frame.instruction().b + u16::from(dimension)) } as i32;
    let instruction = frame.instruction();
    let resolved = || PoolEntry::load(pool_cell(frame)).class();
    cx.scope(|cx| {
        // Most often the TLAB is full, or the class is not initialised.
        let known = match instruction.op {
            Op::New => resolved().map(|class| cx.instantiate(class)),
            Op::NewPrimitiveArray => {
                Some(cx.new_array(Class::primitive_array(instruction.basic_type()), length(0)))
            }
            _ => None,
        };
        let object = known.unwrap_or_else(|| match frame.bytecode() {
            Bytecode::New(index) => holder.resolve_class(cx, index).and_then(|class| cx.instantiate(class)),
            Bytecode::NewArray(element) => cx.new_array(Class::primitive_array(element), length(0)),
            Bytecode::NewReferenceArray(index) => {
                let class = holder.resolve_class(cx, index)?.array_class(cx)?;
                cx.new_array(class, length(0))
            }
            Bytecode::NewMultiArray(index, dimensions) => {
                let lengths: SmallVec<[i32; 4]> = (0..dimensions).map(length).collect();
                holder.resolve_class(cx, index).and_then(|class| cx.new_multi_array(class, &lengths))
            }
            other => unreachable!("{other:?} allocates nothing"),
        })?;
        Ok(cx.get(object).bits().into())
    })
}

#[inline(never)]
pub fn register_finalizer(cx: &mut Cx, frame: Frame) -> Result<()> {
    cx.scope(|cx| {
        // SAFETY: `Object.<init>` leaves its receiver in local 0.
        let receiver = unsafe { frame.reference(cx, 0) }.filter(|receiver| receiver.class().has_finalizer());
        cx.root_nullable(receiver).map_or(Ok(()), |receiver| cx.register_finalizer(receiver))
    })
}

/// Makes any call, linking it first if need be.
#[inline(never)]
pub fn invoke(cx: &mut Cx, frame: Frame) -> Result<Slot> {
    let target = prepare_call(cx, frame)?;
    // SAFETY: the verifier has checked the arguments, and no safepoint has passed since they were roots.
    unsafe { super::invoke(cx, target, frame.slot(frame.instruction().b)) }
}

/// Finds the target, and adds any appendix to the arguments. This is apart so that its stack is free during the call.
#[inline(never)]
fn prepare_call(cx: &mut Cx, frame: Frame) -> Result<runtime::Method> {
    let (kind, Callee { method, appendix, receiver_check, checks_against_caller }) = link_call(cx, frame)?;
    let first = frame.instruction().b;
    frame.save(frame.pc(), Phase::Calling);
    if let Some(index) = appendix {
        let appendix = Raw::bits_of(frame.method().holder.retained(cx, index));
        // SAFETY: the slot after the arguments of a call that may take an appendix is free.
        unsafe { frame.slot(first + method.argument_slots - 1).write(appendix.into()) };
    }
    if kind == CallKind::Static {
        return Ok(method);
    }
    // SAFETY: the first argument is the receiver.
    let Some(receiver) = unsafe { frame.reference(cx, first) }.map(Raw::class) else {
        return Err(exceptions::null_pointer(cx));
    };
    if checks_against_caller {
        linking::check_special_receiver(cx, receiver, frame.method().holder)?;
    }
    if kind == CallKind::Special {
        return Ok(method);
    }
    record_type(frame, frame.pc(), Some(receiver));
    if let Some(interface) = receiver_check {
        linking::check_implements(cx, receiver, interface)?;
    }
    receiver.select(cx, method)
}

fn link_call(cx: &mut Cx, frame: Frame) -> Result<(CallKind, Callee)> {
    let (caller, cell) = (frame.method(), pool_cell(frame));
    let kind = match frame.instruction().op {
        Op::InvokeDynamic => return link_call_site(cx, frame).map(|callee| (CallKind::Static, callee)),
        Op::InvokeStatic => CallKind::Static,
        Op::InvokeSpecial | Op::InvokeObjectConstructor => CallKind::Special,
        Op::InvokeInterface => CallKind::Interface,
        _ => CallKind::Virtual,
    };
    let resolve = |cx: &mut Cx| {
        let Bytecode::Invoke(_, index) = frame.bytecode() else { unreachable!("the instruction is a call") };
        linking::resolve_call(cx, caller, index, kind)
    };
    let callee = match PoolEntry::load(cell).callee(kind) {
        Some(callee) => callee,
        None if kind != CallKind::Static => cx.scope(resolve)?,
        None => cx.scope(|cx| match linking::use_static(cx, cell)? {
            Some(callee) => Ok(callee),
            None => resolve(cx).and_then(|callee| Ok(linking::use_static(cx, cell)?.unwrap_or(callee))),
        })?,
    };
    Ok((kind, callee))
}

fn link_call_site(cx: &mut Cx, frame: Frame) -> Result<Callee> {
    let (caller, bci) = (frame.method(), frame.bci());
    let resolve = || {
        let Bytecode::InvokeDynamic(index) = frame.bytecode() else { unreachable!("the call is dynamic") };
        cx.scope(|cx| linking::resolve_call_site(cx, caller, bci, index))
    };
    linking::linked_call_site(caller, bci, PoolEntry::load(pool_cell(frame))).map_or_else(resolve, Ok)
}
