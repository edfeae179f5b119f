//! What the runtime asks of the crates that run code.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::frames::{Frame, FrameRecord};
use crate::observation::FrameSlots;
use crate::roots::FrameRoot;
use crate::threads::Stopped;
use crate::{Class, Cx, Handle, Method, Raw, Result, Slot, Value};

/// Sees, and may update, a word that holds a reference or null.
pub type RootVisitor<'a> = dyn FnMut(&mut u32) + 'a;

/// Updates a word that holds a reference, and says whether its object is alive.
pub type WeakVisitor<'a> = dyn FnMut(&mut u32) -> bool + 'a;

/// The state from which the interpreter takes over a method that compiled code began.
pub struct Resumption<'a> {
    /// The method.
    pub method: Method,
    /// The instruction to go on from. With `throwing`, the one that threw.
    pub bci: u32,
    /// One value for each local slot, then one for each operand slot. Dead slots, and the second slot of a
    /// `long` or `double`, are [`Value::Void`].
    pub slots: &'a [Value],
    /// The objects that the frame has locked, outermost first; a synchronized method's own comes first.
    pub monitors: &'a [Handle],
    /// Start by looking for a handler of the thread's pending exception.
    pub throwing: bool,
}

impl Resumption<'_> {
    /// Empties the handles, once the frame has their objects, so that they keep nothing alive that it drops.
    pub fn release(&self, cx: &Cx) {
        self.slots.iter().for_each(|value| value.release(cx));
        self.monitors.iter().for_each(|&object| cx.reassign(object, None));
    }
}

/// Runs bytecode without compiling it.
pub trait Engine: Sync {
    /// Runs a method that has bytecode.
    ///
    /// # Safety
    /// As for [`calls::invoke`](crate::calls::invoke).
    unsafe fn interpret(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot>;

    /// Runs the rest of a method, and releases its monitors as the method would have.
    fn resume(&self, cx: &mut Cx, state: &Resumption<'_>) -> Result<Slot>;

    /// The bytecode index that an interpreted frame is at.
    fn bci(&self, frame: &FrameRecord) -> u32;

    /// A local variable of an interpreted frame. The value of a dead one means nothing.
    fn local(&self, frame: &FrameRecord, index: u16) -> Slot;

    /// All the slots of an interpreted frame, with what each holds.
    fn slots(&self, frame: &FrameRecord) -> FrameSlots;

    /// Where an interpreted frame's part of the [`interpreter_locks`](Cx::interpreter_locks) starts, if it has one.
    fn lock_base(&self, frame: &FrameRecord) -> Option<usize>;

    /// Visits the references in an interpreted frame.
    ///
    /// # Safety
    /// The record is the start of one of this engine's frames, and its thread is stopped.
    unsafe fn visit_roots(&self, frame: *mut FrameRecord, visit: &mut RootVisitor<'_>);

    /// The references in an interpreted frame of a stopped thread, each with its local variable.
    fn named_roots<'a>(&self, cx: &'a Cx, frame: &FrameRecord) -> Vec<FrameRoot<'a>>;

    /// Forgets the classes that are [dying](crate::metaspace::ClassLink::is_dying); their memory goes next.
    fn purge(&self, world: &Stopped<'_>);
}

/// Compiles hot methods, and knows the frames of the code that it made.
pub trait Compiler: Sync {
    /// After how many calls the interpreter should first [`recall`](Self::recall) a method, if it has stored code.
    fn calls_to_recall(&self, method: Method) -> Option<u32>;

    /// Comes before each report of calls, and installs stored code if it can. Says whether that settles the report,
    /// and if the method is still not compiled, after how many calls to report again.
    fn recall(&self, cx: &mut Cx, method: Method) -> ControlFlow<Option<u32>>;

    /// The interpreter has run another 128 calls of `method`, or under `-Xcomp` is about to run the first.
    /// The compiler decides when that is enough.
    fn method_is_hot(&self, cx: &mut Cx, method: Method);

    /// The interpreter has run another 1024 loop turns in `method`, and is at the loop header `bci`, with no
    /// operands and this many `locks`. Returns code that enters there, if there is some yet, for
    /// [`enter_loop`](Self::enter_loop).
    fn loop_is_hot(&self, cx: &mut Cx, method: Method, bci: u32, locks: u16) -> Option<u32>;

    /// Runs the rest of `method` in code that [`loop_is_hot`](Self::loop_is_hot) has just returned. That code
    /// takes over the frame's monitors.
    ///
    /// # Safety
    /// `slots` holds the frame's locals and then its monitors' objects, outermost first. No safepoint has
    /// passed since they or `code` were read, and the interpreted frame is off the chain. The interpreter
    /// returns the outcome as the method's own, without a safepoint.
    unsafe fn enter_loop(&self, cx: &mut Cx, method: Method, code: u32, slots: *const Slot) -> Result<Slot>;

    /// Calls a method through its entry, with the compiled convention.
    ///
    /// # Safety
    /// As for [`calls::invoke`](crate::calls::invoke).
    unsafe fn call(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot>;

    /// Reports the Java frames of the compiled code under `record`, inlined ones included, innermost first.
    fn walk(&self, record: &FrameRecord, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()>;

    /// Like [`walk`](Self::walk), with the objects that each frame has locked, outermost first.
    fn walk_with_locks(&self, cx: &Cx, record: &FrameRecord, visit: &mut dyn FnMut(Frame, &[Raw<'_>]));

    /// Like [`walk`](Self::walk), with the references that each frame holds.
    fn walk_with_roots(&self, cx: &Cx, record: &FrameRecord, visit: &mut dyn FnMut(Frame, &[FrameRoot<'_>]));

    /// The [slots](crate::frames::FrameValues::slots) of each frame that [`walk`](Self::walk) reports. An object that
    /// escape analysis removed is null.
    fn slots(&self, cx: &Cx, record: &FrameRecord) -> Vec<Vec<Value>>;

    /// Whether any of the compiled frames under `record` has locked an object.
    fn holds_locks(&self, record: &FrameRecord) -> bool;

    /// The frames under `record` leave the [stacks](Stopped::stacks) that are searched, and still need their code.
    fn set_aside(&self, record: &FrameRecord);

    /// Undoes [`set_aside`](Self::set_aside), and invalidates the frames whose code has been invalidated meanwhile.
    fn take_back(&self, record: &FrameRecord);

    /// Visits the references in the compiled frames under `record`, and the constants of their code.
    ///
    /// # Safety
    /// The record's thread is stopped.
    unsafe fn visit_frame_roots(&self, record: &FrameRecord, visit: &mut RootVisitor<'_>);

    /// Visits the references that it holds outside any frame, all of which are weak.
    fn visit_weak_roots(&self, world: &Stopped<'_>, kind: heap::Collection, visit: &mut WeakVisitor<'_>);

    /// A collection that may have freed young objects has ended.
    fn collected(&self, world: &Stopped<'_>, kind: heap::Collection);

    /// The program is idle: frees the code that will not run again, and its pages.
    fn trim(&self, world: &Stopped<'_>);

    /// `class` has been recorded in its supertypes and in the methods that it overrides. It has no instance yet.
    fn class_added(&self, cx: &mut Cx, class: Class);

    /// The target of a `CallSite` has been replaced.
    fn call_site_changed(&self, cx: &mut Cx, site: Handle);

    /// The memory of its code.
    fn code_usage(&self) -> heap::SpaceUsage;

    /// The time that its threads have spent compiling.
    fn time_spent(&self) -> Duration;

    /// Forgets the classes that are [dying](crate::metaspace::ClassLink::is_dying); their memory goes next.
    fn purge(&self, world: &Stopped<'_>);
}

/// Runs methods that are declared `native`.
pub trait Natives: Sync {
    /// Runs a form of `MethodHandle.linkToNative`, whose last argument describes a call of a C function.
    ///
    /// # Safety
    /// As for [`calls::invoke`](crate::calls::invoke).
    unsafe fn call_foreign(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot>;

    /// Binds the method if need be, and runs it in a [native frame](Cx::in_native_frame).
    ///
    /// # Safety
    /// As for [`calls::invoke`](crate::calls::invoke).
    unsafe fn call(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot>;
}
