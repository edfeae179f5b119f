//! Deoptimisation: the interpreter finishes what a compiled frame began.
//!
//! 1. Every value that the site's frames name is copied out, references into handles. From then on the
//!    compiled frame is dead, and its code may be freed.
//! 2. Objects that escape analysis removed are allocated, filled in and locked.
//! 3. The interpreter runs each frame to its end, innermost first, and each outcome goes to the next.
//!
//! During step 3 the frames that still wait are not on the thread's chain, and yet stack traces must
//! show them. So each has a record that stands for it alone, as a native method's does.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{BasicType, bytecode};
use codegen::Location;
use optimizer::ir::{Constant, Kind, Resume, Type, VirtualShape};
use runtime::frames::{FrameKind, FrameRecord};
use runtime::objects::boxes;
use runtime::{Class, Cx, Handle, Method, Result, Resumption, Slot, Value, monitors, vm};

use crate::frames::{self, CompiledFrame, Link};
use crate::{crossing, space};

/// A value that has been copied out of the frame.
#[derive(Clone, Copy)]
enum Captured {
    Real(Value),
    /// The index of an object to rebuild.
    Virtual(usize),
}

/// An interpreter frame to run.
struct Activation {
    method: Method,
    /// Keeps the method's class loaded until the interpreter's frame does.
    mirror: Handle,
    bci: u32,
    resume: Resume,
    slots: Vec<Captured>,
    locks: Vec<Captured>,
}

/// An object to rebuild.
struct Blueprint {
    mirror: Handle,
    shape: VirtualShape,
    fields: Vec<(u32, Kind, Captured)>,
}

/// Finishes a frame in the interpreter, given the outcome of the call at its site, and gives the frame's
/// own outcome. Both results are as registers hold them.
///
/// # Safety
/// The frame is this thread's newest, and no safepoint has passed since its call ended.
pub unsafe fn deoptimize(cx: &mut Cx, frame: CompiledFrame<'_>, outcome: Result<u64>) -> Result<u64> {
    let job = frame.code.job;
    cx.scope(|cx| {
        let outcome = outcome.map(|bits| value_of(cx, bits, frame.site.result));
        let (mut activations, blueprints) = capture(cx, frame);
        let link = frame.link_to_caller();
        let finish = |cx: &mut Cx| match rebuild(cx, &blueprints, &mut activations, outcome.is_err()) {
            Ok(()) => resume(cx, &activations, outcome),
            Err(thrown) => {
                activations.iter().for_each(|activation| activation.unlock(cx));
                Err(thrown)
            }
        };
        // SAFETY: the caller's frames are the newest that are left.
        let result = unsafe { frames::anchored(cx, link, job.osr.map(|_| job.method), finish) }?;
        Ok(crossing::to_register(result, job.method.return_type))
    })
}

fn value_of(cx: &Cx, bits: u64, ty: Type) -> Value {
    let ty = match ty {
        Type::Void => BasicType::Void,
        Type::Int => BasicType::Int,
        Type::Long => BasicType::Long,
        Type::Float => BasicType::Float,
        Type::Double => BasicType::Double,
        Type::Ref => BasicType::Reference,
    };
    // SAFETY: no safepoint has passed since compiled code held the value.
    unsafe { Value::from_slot(cx, crossing::to_slot(bits, ty), ty) }
}

/// What each Java frame's slots hold, innermost first, with null for a virtual object.
pub fn slots(cx: &Cx, frame: CompiledFrame<'_>) -> Vec<Vec<Value>> {
    let value = |slot: &Captured| if let Captured::Real(value) = *slot { value } else { Value::Object(None) };
    capture(cx, frame).0.iter().rev().map(|inner| inner.slots.iter().map(value).collect()).collect()
}

/// The frames at a site, outermost first, and its virtual objects.
fn capture(cx: &Cx, frame: CompiledFrame<'_>) -> (Vec<Activation>, Vec<Blueprint>) {
    let (code, tables) = (frame.code, &frame.code.tables);
    let rebuilds = tables.rebuilds(frame.site);
    let read = |location: &Location| match *location {
        Location::Dead => Captured::Real(Value::Void),
        Location::Home(ty, slot) => Captured::Real(value_of(cx, frame.read(slot), ty)),
        Location::Object(cell) => {
            Captured::Real(value_of(cx, code.cells()[usize::from(cell)].load(Relaxed), Type::Ref))
        }
        Location::Constant(index) => Captured::Real(match tables.constant(index) {
            Constant::Int(value) => Value::Int(value),
            Constant::ReturnAddress(bci) => Value::Int(bci as i32),
            Constant::Long(value) => Value::Long(value),
            Constant::Float(bits) => Value::Float(f32::from_bits(bits)),
            Constant::Double(bits) => Value::Double(f64::from_bits(bits)),
            Constant::Null => Value::Object(None),
            other => unreachable!("{other:?} is not a Java value"),
        }),
        Location::Virtual(id) => {
            Captured::Virtual(rebuilds.iter().position(|object| object.id == id).expect("the site lists it"))
        }
    };
    // The code no longer keeps its classes loaded.
    let pin = |class: Class| cx.root(class.mirror(cx));
    let activations = tables.frames(frame.site).map(|inner| {
        let (slots, locks) = tables.slots_and_locks(inner);
        Activation {
            method: code.method(inner.method),
            mirror: pin(code.method(inner.method).holder),
            bci: inner.bci.into(),
            resume: inner.resume,
            slots: slots.iter().map(read).collect(),
            locks: locks.iter().map(read).collect(),
        }
    });
    let mut activations: Vec<_> = activations.collect();
    activations.reverse();
    let blueprints = rebuilds.iter().map(|object| {
        let fields = tables.fields(object).iter().map(|(offset, kind, value)| (*offset, *kind, read(value)));
        Blueprint {
            mirror: pin(code.class(object.shape.class())),
            shape: object.shape,
            fields: fields.collect(),
        }
    });
    (activations, blueprints.collect())
}

impl Blueprint {
    fn boxed_value(&self) -> i64 {
        self.fields.first().map_or(0, |&(_, _, value)| match value.real() {
            Value::Long(value) => value,
            narrower => narrower.int().into(),
        })
    }
}

impl Captured {
    fn real(self) -> Value {
        let Captured::Real(value) = self else { unreachable!("the objects have been rebuilt") };
        value
    }

    /// The value, in a handle of its own.
    fn realized(self, cx: &Cx, objects: &[Handle]) -> Value {
        match self {
            Captured::Real(value) => value,
            Captured::Virtual(index) => cx.root(cx.get(objects[index])).into(),
        }
    }
}

/// Makes the virtual objects, locks those that are locked, and puts them in the activations.
fn rebuild(
    cx: &mut Cx,
    blueprints: &[Blueprint],
    activations: &mut [Activation],
    is_throwing: bool,
) -> Result<()> {
    let pending = is_throwing.then(|| cx.take_exception()).flatten();
    // All are allocated before any is filled in, since they may refer to each other.
    let objects = blueprints.iter().map(|blueprint| {
        let class = Class::of_mirror(cx.get(blueprint.mirror));
        match blueprint.shape {
            VirtualShape::Array(_, length) => cx.new_array(class, length as i32),
            // Filling in a shared box changes nothing.
            VirtualShape::Box(_) if let Some(shared) = boxes::cached(cx, class, blueprint.boxed_value()) => {
                Ok(cx.root(shared))
            }
            _ => cx.new_object(class),
        }
    });
    let objects = objects.collect::<Result<Vec<_>>>()?;
    for (blueprint, &object) in blueprints.iter().zip(&objects) {
        for &(offset, kind, value) in &blueprint.fields {
            let value = value.realized(cx, &objects);
            let ty = match kind {
                Kind::Boolean | Kind::Byte => BasicType::Byte,
                Kind::Char | Kind::Short => BasicType::Short,
                Kind::Int | Kind::Float => BasicType::Int,
                Kind::Long | Kind::Double => BasicType::Long,
                Kind::Ref => BasicType::Reference,
            };
            // SAFETY: the compiled code would have made this very store.
            unsafe { cx.get(object).write_slot(offset as usize, ty, value.to_slot(cx)) };
            value.release(cx);
        }
    }
    // This stands for the fences at the ends of the constructors.
    std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
    for Activation { slots, locks, .. } in activations {
        for lock in &*locks {
            if let Captured::Virtual(index) = *lock {
                monitors::enter(cx, objects[index]);
            }
        }
        slots.iter_mut().chain(locks).for_each(|value| *value = Captured::Real(value.realized(cx, &objects)));
    }
    pending.map(|exception| cx.throw(cx.get(exception)));
    let mirrors = blueprints.iter().map(|blueprint| blueprint.mirror);
    mirrors.chain(objects).chain(pending).for_each(|handle| cx.reassign(handle, None));
    Ok(())
}

/// Runs the inner frames, and then the outermost with their outcome.
fn resume(cx: &mut Cx, activations: &[Activation], outcome: Result<Value>) -> Result<Slot> {
    let (outer, inner) = activations.split_first().expect("a site has a frame");
    let Some(callee) = inner.first() else { return outer.run(cx, outcome) };
    let mut record = FrameRecord::new(FrameKind::Waiting, Some(outer.method), outer.bci as usize);
    let record = &raw mut record;
    // SAFETY: the record outlives the inner frames, and their result is fresh.
    let outcome = unsafe {
        cx.push_frame(record);
        cx.count_unlisted_monitors(outer.locks.len() as i32);
        let result = resume(cx, inner, outcome);
        cx.count_unlisted_monitors(-(outer.locks.len() as i32));
        cx.pop_frame(record);
        result.map(|slot| Value::from_slot(cx, slot, callee.method.return_type))
    };
    outer.run(cx, outcome)
}

impl Activation {
    /// Gives up the frame's locks, because it cannot be resumed.
    fn unlock(&self, cx: &Cx) {
        for lock in &self.locks {
            if let Captured::Real(Value::Object(Some(object))) = *lock {
                monitors::try_exit(cx, cx.get(object));
            }
        }
    }

    fn run(&self, cx: &mut Cx, outcome: Result<Value>) -> Result<Slot> {
        let mut slots: Vec<_> = self.slots.iter().map(|slot| slot.real()).collect();
        let monitors: Vec<_> = self.locks.iter().filter_map(|lock| lock.real().object()).collect();
        let mut bci = self.bci;
        if let (Resume::AfterCall, &Ok(result)) = (self.resume, &outcome) {
            bci = bytecode::decode(self.method.code().expect("it was compiled").bytes(), bci).1;
            match result {
                Value::Void => {}
                _ if result.is_wide() => slots.extend([result, Value::Void]),
                _ => slots.push(result),
            }
        } else if let Ok(dropped) = outcome {
            dropped.release(cx);
        }
        let state = Resumption {
            method: self.method,
            bci,
            slots: &slots,
            monitors: &monitors,
            throwing: outcome.is_err(),
        };
        cx.reassign(self.mirror, None);
        vm().engine.resume(cx, &state)
    }
}

/// Under `-XX:+StressDeopt`, now and then invalidates some of the frames from `link` down.
///
/// # Safety
/// The link is on this thread's stack.
#[inline(always)]
pub unsafe fn stress(link: *mut Link) {
    #[cold]
    fn invalidate_some(link: *mut Link) {
        const ONE_CALL_IN: u32 = 16;
        if fastrand::u32(..ONE_CALL_IN) == 0 {
            let record = FrameRecord::new(FrameKind::Compiled, None, link as usize);
            frames::under(&record).filter(|_| fastrand::bool()).for_each(|frame| frame.invalidate());
        }
    }

    if vm().flags.stress_deopt {
        invalidate_some(link);
    }
}

/// Lets some guards pass before `-XX:+StressDeopt` makes the next one fail.
pub fn rewind_stress_counter() {
    const MOST_GUARDS_BETWEEN_FAILURES: i32 = 2000;
    // SAFETY: the cell is committed, since there is code.
    let counter = unsafe { AtomicI32::from_ptr(space::STRESS_COUNTER as *mut i32) };
    counter.store(fastrand::i32(0..MOST_GUARDS_BETWEEN_FAILURES), Relaxed);
}
