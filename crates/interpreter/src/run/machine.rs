//! The registers of the dispatch loop, and access to operands.
//!
//! A machine runs the translation of verified bytecode. That is why its methods are safe: `pc` is always at an
//! instruction, each slot and link slot that an instruction names exists, and a slot holds what the
//! instruction takes it for. They must be called only with the operands of the current instruction.

use std::sync::atomic::AtomicU64;

use runtime::linking::PoolEntry;
use runtime::{Class, Cx, Raw, Result, Slot, Thrown};

use super::slow;
use crate::frame::{Frame, Phase};
use crate::instruction::Instruction;
use crate::tiering;

/// Why an instruction does not just go on to another.
pub enum Stop {
    Return(Slot),
    /// Compiled code has run the rest of the method, and the frame is gone.
    Replaced(Result<Slot>),
    Fault(Fault),
}

/// An exception, which may be still to make. Its details are in the instruction's operands.
#[derive(Clone, Copy)]
pub enum Fault {
    /// It is the thread's pending exception.
    Thrown,
    NullPointer,
    DivisionByZero,
    IndexOutOfBounds,
    ArrayStore,
    ClassCast,
}

impl From<Fault> for Stop {
    #[inline(always)]
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Thrown> for Stop {
    #[inline(always)]
    fn from(_: Thrown) -> Self {
        Self::Fault(Fault::Thrown)
    }
}

/// The outcome of part of an instruction.
pub type Step<T = ()> = std::result::Result<T, Stop>;

/// A Rust type for the value in a slot.
pub trait SlotValue: Copy {
    fn from_slot(slot: Slot) -> Self;
    fn to_slot(self) -> Slot;
}

macro_rules! slot_values {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl SlotValue for $ty {
            #[inline(always)]
            fn from_slot(slot: Slot) -> Self {
                $from(slot)
            }

            #[inline(always)]
            fn to_slot(self) -> Slot {
                $to(self)
            }
        }
    )*};
}

slot_values! {
    u64: std::convert::identity, std::convert::identity;
    u32: |slot| slot as u32, Slot::from;
    i32: |slot| slot as i32, |value| Slot::from(value as u32);
    i64: |slot| slot as i64, |value| value as Slot;
    f32: |slot| f32::from_bits(slot as u32), |value: f32| Slot::from(value.to_bits());
    f64: f64::from_bits, f64::to_bits;
}

/// See the [module](self).
pub struct Machine<'cx> {
    pub cx: &'cx mut Cx,
    pub frame: Frame,
    pub pc: *const Instruction,
    pool: *const AtomicU64,
}

impl<'cx> Machine<'cx> {
    /// # Safety
    /// The frame is the thread's newest, and is in the state that the instruction at `pc` expects.
    #[inline(always)]
    pub unsafe fn new(cx: &'cx mut Cx, frame: Frame, pc: *const Instruction) -> Self {
        Self { cx, frame, pc, pool: frame.method().holder.pool.get().as_ptr() }
    }

    #[inline(always)]
    pub fn instruction(&self) -> &'static Instruction {
        // SAFETY: see the module. The running frame keeps the code's arena.
        unsafe { &*self.pc }
    }

    #[inline(always)]
    pub fn get<T: SlotValue>(&self, slot: u16) -> T {
        // SAFETY: see the module.
        T::from_slot(unsafe { self.frame.slot(slot).read() })
    }

    #[inline(always)]
    pub fn set<T: SlotValue>(&mut self, slot: u16, value: T) {
        // SAFETY: see the module.
        unsafe { self.frame.slot(slot).write(value.to_slot()) }
    }

    #[inline(always)]
    pub fn reference(&self, slot: u16) -> Option<Raw<'_>> {
        // SAFETY: see the module.
        unsafe { self.frame.reference(self.cx, slot) }
    }

    /// The reference in a slot, which must not be null.
    #[inline(always)]
    pub fn object(&self, slot: u16) -> Step<Raw<'_>> {
        self.reference(slot).ok_or_else(|| fail(Fault::NullPointer))
    }

    /// The pool entry at the instruction's link slot.
    #[inline(always)]
    pub fn entry(&self) -> PoolEntry {
        // SAFETY: see the module.
        PoolEntry::load(unsafe { &*self.pool.add(self.instruction().c.into()) })
    }

    /// Makes the frame fit to be walked, and gives the context for something that may throw or collect.
    #[inline(always)]
    pub fn save(&mut self, phase: Phase) -> &mut Cx {
        self.frame.save(self.pc, phase);
        self.cx
    }

    /// Has one of the [`slow`] paths do some of the instruction's work.
    #[inline(always)]
    pub fn slowly<T>(&mut self, path: impl FnOnce(&mut Cx, Frame) -> Result<T>) -> Step<T> {
        let frame = self.frame;
        Ok(path(self.save(Phase::Preparing), frame)?)
    }

    /// Goes on to the next instruction.
    #[inline(always)]
    pub fn next(&mut self) -> Step {
        self.pc = self.pc.wrapping_add(1);
        Ok(())
    }

    /// Ends an instruction that has a result.
    #[inline(always)]
    pub fn finish<T: SlotValue>(&mut self, result: T) -> Step {
        self.set(self.instruction().a, result);
        self.next()
    }

    /// Goes to the instruction's target.
    #[inline(always)]
    pub fn jump(&mut self) -> Step {
        self.pc = self.pc.wrapping_offset(self.instruction().distance());
        Ok(())
    }

    #[inline(always)]
    pub fn branch(&mut self, is_taken: bool) -> Step {
        if is_taken {
            self.profile_outcome(1);
            self.jump()
        } else {
            self.profile_outcome(0);
            self.next()
        }
    }

    /// Takes the case that `find` picks for the key, or else the default.
    #[inline(always)]
    pub fn switch(&mut self, find: impl FnOnce(&[Instruction], i32) -> Option<usize>) -> Step {
        let (key, count) = (self.get(self.instruction().a), self.instruction().c.into());
        let first = self.pc.wrapping_add(1);
        // SAFETY: that many cases follow a switch.
        let case = find(unsafe { std::slice::from_raw_parts(first, count) }, key).unwrap_or(count);
        self.profile_outcome(case);
        self.pc = first.wrapping_add(case);
        self.jump()
    }

    /// Every loop passes through this, so it is where a thread that makes no calls stops for a safepoint.
    #[inline(always)]
    pub fn loop_header(&mut self) -> Step {
        let frame = self.frame;
        if frame.execution().counters.count_turn()
            && let Some(outcome) = tiering::report_loop(self.save(Phase::Preparing), frame)
        {
            return Err(Stop::Replaced(outcome));
        }
        if self.cx.safepoint_requested() {
            slow::poll(self.save(Phase::Preparing));
        }
        self.next()
    }

    #[inline(always)]
    fn profile_outcome(&self, outcome: usize) {
        if self.frame.profile().is_some() {
            record_outcome(self.frame, self.pc, outcome);
        }
    }

    #[inline(always)]
    pub fn profile_type(&self, class: Option<Class>) {
        if self.frame.profile().is_some() {
            record_type(self.frame, self.pc, class);
        }
    }
}

/// Marks the path to a fault as rare.
#[inline(always)]
pub fn fail(fault: Fault) -> Stop {
    std::hint::cold_path();
    fault.into()
}

#[inline(never)]
fn record_outcome(frame: Frame, pc: *const Instruction, outcome: usize) {
    if let Some(profile) = frame.profile() {
        profile.record_outcome(frame.code().bci_of(pc), outcome);
    }
}

#[inline(never)]
pub fn record_type(frame: Frame, pc: *const Instruction, class: Option<Class>) {
    if let Some(profile) = frame.profile() {
        profile.record_type(frame.code().bci_of(pc), class);
    }
}
