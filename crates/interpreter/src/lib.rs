//! The interpreter.
//!
//! A method's first call [translates](translate) its bytecode to a register form, in which an instruction names
//! the slots that it reads and writes. That takes about half as many instructions, and dispatch is most of an
//! interpreter's cost. The translation depends on the class file alone and is never rewritten: an instruction
//! that needs linking tests its pool entry each time.
//!
//! One Java call is one Rust call, and the [frame] lies on the native stack beside compiled ones. Frames carry
//! no type tags; the collector's [maps](roots) are worked out when it first needs them.
//!
//! The interpreter counts calls and loop turns, and [tells the compiler](tiering) about them now and then. From
//! the first such report on, it keeps a [`Profile`] of the method.

#[cfg(test)]
extern crate classfile as tenure_classfile;

mod code;
mod frame;
pub mod image;
mod instruction;
mod locks;
mod profile;
mod roots;
mod run;
pub mod stored;
mod tiering;
mod translate;

use runtime::frames::FrameRecord;
use runtime::observation::FrameSlots;
use runtime::roots::FrameRoot;
use runtime::threads::Stopped;
use runtime::{Cx, Engine, Method, Result, Resumption, RootVisitor, Slot};

use frame::Frame;
pub use profile::{Profile, SeenTypes, SiteKind};
pub use tiering::{CALLS_PER_REPORT, Counts, counts, report_after, start_profile};

/// The runtime's [`Engine`].
pub struct Interpreter;

impl Engine for Interpreter {
    unsafe fn interpret(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
        // SAFETY: the caller's contract.
        unsafe { run::interpret(cx, method, arguments) }
    }

    fn resume(&self, cx: &mut Cx, state: &Resumption<'_>) -> Result<Slot> {
        run::resume(cx, state)
    }

    fn bci(&self, record: &FrameRecord) -> u32 {
        // SAFETY: the runtime asks only about interpreted frames, and this only reads.
        unsafe { Frame::of(std::ptr::from_ref(record).cast_mut()) }.bci()
    }

    fn local(&self, record: &FrameRecord, index: u16) -> Slot {
        // SAFETY: as for `bci`.
        let frame = unsafe { Frame::of(std::ptr::from_ref(record).cast_mut()) };
        assert!(frame.method().code().is_some_and(|code| index < code.max_locals()));
        // SAFETY: the frame has that local.
        unsafe { *frame.slot(index) }
    }

    fn slots(&self, record: &FrameRecord) -> FrameSlots {
        // SAFETY: as for `bci`.
        roots::contents(unsafe { Frame::of(std::ptr::from_ref(record).cast_mut()) })
    }

    fn lock_base(&self, record: &FrameRecord) -> Option<usize> {
        // SAFETY: as for `bci`.
        unsafe { Frame::of(std::ptr::from_ref(record).cast_mut()) }.lock_base()
    }

    unsafe fn visit_roots(&self, record: *mut FrameRecord, visit: &mut RootVisitor<'_>) {
        // SAFETY: the caller's contract.
        unsafe { roots::visit(Frame::of(record), visit) }
    }

    fn named_roots<'a>(&self, cx: &'a Cx, record: &FrameRecord) -> Vec<FrameRoot<'a>> {
        // SAFETY: as for `bci`; the runtime has stopped the thread.
        unsafe { roots::named(cx, Frame::of(std::ptr::from_ref(record).cast_mut())) }
    }

    fn purge(&self, _world: &Stopped<'_>) {
        profile::purge();
    }
}
