//! An interpreted frame: a [`Header`], then the slots.
//!
//! The program counter lives in a register. It is [saved](Frame::save) before anything that may throw or reach a
//! safepoint, together with the [`Phase`] that tells the collector which slots are in use.

use std::ptr;

use classfile::bytecode;
use runtime::frames::{FrameKind, FrameRecord};
use runtime::metaspace::Meta;
use runtime::{Cx, Method, Raw, Slot};

use crate::code::{Execution, Translation};
use crate::instruction::Instruction;
use crate::profile::Profile;

/// The start of a frame.
#[repr(C)]
pub struct Header {
    record: FrameRecord,
    code: Meta<Translation>,
    profile: Option<Meta<Profile>>,
    /// The height of the thread's stack of locks when the frame began, or [`NO_LOCKS`].
    lock_base: u32,
}

const NO_LOCKS: u32 = u32::MAX;

/// How far the current instruction has come. It is kept in the low bits of the saved program counter.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    /// It has not touched its operands.
    Preparing,
    /// It is a call that has started, so its arguments belong to the callee.
    Calling,
    /// It has thrown, and the operand stack is gone.
    Unwinding,
    /// The method has not begun, and only its arguments are there.
    Entering,
}

const PHASES: [Phase; 4] = [Phase::Preparing, Phase::Calling, Phase::Unwinding, Phase::Entering];
const PHASE_MASK: usize = PHASES.len() - 1;

/// Points to a frame that is in progress. The collector writes to frames too, so no Rust reference to one is kept.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Frame(*mut Header);

/// Reads or writes a field of the header.
macro_rules! header {
    ($frame:expr, $($field:ident).+ $(= $value:expr)?) => {
        // SAFETY: a `Frame` points to an initialised header.
        unsafe { (*$frame.0).$($field).+ $(= $value)? }
    };
}

impl Frame {
    /// Makes a frame that is about to be entered, and puts it on the thread's chain.
    ///
    /// # Safety
    /// `memory` has the [size](Translation::frame_size) that `code` asks for. The frame is given its slots before
    /// the next safepoint, and is not used once it has been [popped](Self::pop) and the memory is gone.
    #[inline(always)]
    pub unsafe fn push(
        cx: &Cx,
        memory: *mut u8,
        method: Method,
        code: Meta<Translation>,
        profile: Option<Meta<Profile>>,
    ) -> Self {
        let position = code.start().expose_provenance() | Phase::Entering as usize;
        let record = FrameRecord::new(FrameKind::Interpreted, Some(method), position);
        // SAFETY: the caller's contract.
        unsafe {
            memory.cast::<Header>().write(Header { record, code, profile, lock_base: NO_LOCKS });
            cx.push_frame(memory.cast());
        }
        Self(memory.cast())
    }

    /// Takes the frame, which is the newest, off the thread's chain.
    #[inline(always)]
    pub fn pop(self, cx: &Cx) {
        // SAFETY: only the running frame has code that could pop it.
        unsafe { cx.pop_frame(self.0.cast()) }
    }

    /// # Safety
    /// The record is that of an interpreted frame, which outlives the result.
    pub unsafe fn of(record: *mut FrameRecord) -> Self {
        Self(record.cast())
    }

    #[inline(always)]
    pub fn method(self) -> Method {
        // SAFETY: `push` gave the record a method.
        unsafe { (*self.0).record.method.unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn execution(self) -> Meta<Execution> {
        // SAFETY: a method has its record before it has a frame.
        unsafe { Execution::existing(self.method()).unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn code(self) -> Meta<Translation> {
        header!(self, code)
    }

    /// The profile that the frame adds to.
    #[inline(always)]
    pub fn profile(self) -> Option<Meta<Profile>> {
        header!(self, profile)
    }

    pub fn set_profile(self, profile: Meta<Profile>) {
        header!(self, profile = Some(profile));
    }

    /// Where the frame's part of the thread's stack of locks starts, if its method uses locks.
    #[inline(always)]
    pub fn lock_base(self) -> Option<usize> {
        let base = header!(self, lock_base);
        (base != NO_LOCKS).then_some(base as usize)
    }

    pub fn set_lock_base(self, base: usize) {
        header!(self, lock_base = base as u32);
    }

    #[inline(always)]
    pub fn save(self, pc: *const Instruction, phase: Phase) {
        header!(self, record.position = pc.expose_provenance() + phase as usize);
    }

    /// The saved program counter.
    #[inline(always)]
    pub fn pc(self) -> *const Instruction {
        ptr::with_exposed_provenance(header!(self, record.position) & !PHASE_MASK)
    }

    pub fn phase(self) -> Phase {
        PHASES[header!(self, record.position) & PHASE_MASK]
    }

    /// The instruction at the saved program counter.
    pub fn instruction(self) -> Instruction {
        // SAFETY: only pointers to the method's instructions are saved.
        unsafe { *self.pc() }
    }

    /// The bytecode index of the saved program counter.
    pub fn bci(self) -> u32 {
        if self.phase() == Phase::Entering { 0 } else { self.code().bci_of(self.pc()) }
    }

    /// The bytecode at the saved program counter.
    pub fn bytecode(self) -> bytecode::Instruction<'static> {
        bytecode::decode(self.method().code().expect("the method has code").bytes(), self.bci()).0
    }

    /// The address of a slot.
    #[inline(always)]
    pub fn slot(self, index: impl Into<usize>) -> *mut Slot {
        self.0.wrapping_add(1).cast::<Slot>().wrapping_add(index.into())
    }

    /// The reference in a slot.
    ///
    /// # Safety
    /// The bytecode has a reference there.
    #[inline(always)]
    pub unsafe fn reference(self, cx: &Cx, index: u16) -> Option<Raw<'_>> {
        // SAFETY: the collector keeps such a slot current.
        unsafe { cx.raw(*self.slot(index) as u32) }
    }
}
