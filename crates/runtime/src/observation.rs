//! Watching a program run, bytecode by bytecode: what the explorer's stepping needs, and what a debugger would.
//!
//! An [`Observer`] is installed before the first method runs. The engine then translates methods in a form that
//! has the whole state in the frame between any two bytecodes, and that calls the observer there. Without one,
//! no such instruction is ever made, and all that remains is a test of one byte in a few slow paths.
//!
//! The observer decides where to stop, and stops by [blocking](Cx::blocking). Compiled code calls no observer, so
//! whoever installs one turns the compiler off.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Kind;

use crate::frames::{FrameKind, FrameRecord};
use crate::statistics::collections::Report;
use crate::{Class, Cx, Method, Raw, Slot, Vm, vm};

static OBSERVER: OnceLock<&'static dyn Observer> = OnceLock::new();
static SCOPE: AtomicU8 = AtomicU8::new(Scope::Nothing as u8);

/// Hears of what the program does.
pub trait Observer: Sync {
    /// The thread's newest frame, whose method is in [scope](set_scope), is about to run a bytecode. This is a
    /// safepoint.
    fn before_bytecode(&self, cx: &mut Cx);

    /// The thread has caused an event. This is no safepoint.
    fn event(&self, cx: &Cx, event: Event<'_>);
}

/// The methods whose bytecodes are reported. Each scope includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Scope {
    /// None, and no events are reported either.
    Nothing,
    /// Those outside the boot and platform loaders.
    Program,
    /// The class library's too.
    Library,
}

/// Something that the VM has done for the program.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A class has been defined.
    Loaded(Class),
    /// A class's initialiser has finished.
    Initialized(Class),
    /// The entry at this index of a class's pool has been resolved to a class or a constant.
    Resolved(Class, u16),
    /// An object of this many bytes has been made. It has its header, and is otherwise zero.
    Allocated(Raw<'a>, usize),
    /// The string table has been asked for a text, and had this string.
    FoundInterned(Raw<'a>),
    /// The string has entered the string table.
    Interned(Raw<'a>),
    /// The newest frame has found a handler for this exception.
    Caught(Raw<'a>),
    /// This exception is ending a platform thread, whose frames are gone.
    Uncaught(Raw<'a>),
    /// A collection has run, and the world is still stopped.
    Collected(&'a Report),
}

/// What a local or an operand of an interpreted frame holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SlotContent {
    /// Nothing that the code may read. The second slot of a `long` or `double` is this too.
    Unusable,
    /// An operand that is in no slot, because its instruction reads it from a local or holds it as a constant.
    Folded,
    /// A value. A reference is good until the thread goes on.
    Value(Kind, Slot),
    /// The bytecode index that a subroutine returns to.
    ReturnAddress(u32),
}

/// The slots of an interpreted frame.
#[derive(Clone, Debug)]
pub struct FrameSlots {
    /// Every local.
    pub locals: Vec<SlotContent>,
    /// The operand stack, deepest first. The arguments of a call that has begun belong to the callee.
    pub operands: Vec<SlotContent>,
}

impl Scope {
    /// The least scope that has a class's methods.
    pub fn of(class: Class) -> Self {
        if class.loader.is_privileged() { Self::Library } else { Self::Program }
    }

    /// Whether the present scope includes this one.
    #[inline]
    pub fn is_observed(self) -> bool {
        SCOPE.load(Relaxed) >= self as u8
    }
}

/// Installs the process's one observer. It hears nothing until it [sets a scope](set_scope).
pub fn install(observer: &'static dyn Observer) {
    assert!(Vm::try_get().is_none(), "methods may have been translated already");
    assert!(OBSERVER.set(observer).is_ok(), "a process has one observer");
}

/// Changes which bytecodes are reported.
pub fn set_scope(scope: Scope) {
    SCOPE.store(scope as u8, Relaxed);
}

/// Whether the engine must translate a method so that it can be observed. Methods that stack traces hide never are.
pub fn is_observable(method: Method) -> bool {
    OBSERVER.get().is_some() && !method.is_hidden()
}

/// For the engine: the newest frame is about to run a bytecode, and is fit for a safepoint.
#[inline]
pub fn before_bytecode(cx: &mut Cx, scope: Scope) {
    if scope.is_observed()
        && let Some(observer) = OBSERVER.get()
    {
        observer.before_bytecode(cx);
    }
}

/// Tells the observer, if one is listening.
#[inline]
pub fn report(cx: &Cx, event: Event<'_>) {
    if Scope::Program.is_observed()
        && let Some(observer) = OBSERVER.get()
    {
        observer.event(cx, event);
    }
}

impl FrameRecord {
    /// The slots, if this is an interpreted frame.
    pub fn slots(&self) -> Option<FrameSlots> {
        (self.kind == FrameKind::Interpreted).then(|| vm().engine.slots(self))
    }
}
