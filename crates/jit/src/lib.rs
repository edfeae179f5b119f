//! When to compile, and everything that compiled code needs at run time.
//!
//! # The life of a piece of code
//! 1. The interpreter reports a method or a loop as hot, and `policy` puts a job on the `queue`.
//! 2. A thread of the `compiler` optimises it against the `world`, and generates machine code.
//! 3. The `registry` checks that its assumptions still hold, and installs it in the code `space`.
//! 4. It runs. `crossing` joins it to the interpreter and `gates` to C, `exits` serves what it asks of the runtime,
//!    `frames` reads its frames, `unwind` delivers exceptions, and `deoptimize` gives frames back.
//!    `allocation` refills its buffers, and `pretenuring` picks their generation.
//! 5. It is *retired* when newer code replaces it: calls no longer go there, but its frames run on.
//!    It is *invalidated* when an assumption fails: each frame is deoptimised as its callee returns.
//! 6. It is freed at a safepoint at which it has no frames.
//!
//! Code that is `stored` in the cache, or in a boot `image`, starts at step 3.

mod allocation;
mod code;
mod compiler;
mod crossing;
mod deoptimize;
mod exits;
mod frames;
mod gates;
pub mod image;
mod layout;
mod leaves;
mod log;
mod machine;
mod policy;
mod pretenuring;
mod queue;
mod registry;
mod routines;
mod signature;
mod space;
pub mod stored;
mod unwind;
mod world;

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::Duration;

use heap::{Collection, SpaceUsage};
use optimizer::world::History;
use parking_lot::Mutex;
use runtime::frames::{Frame, FrameRecord};
use runtime::roots::FrameRoot;
use runtime::threads::Stopped;
use runtime::{Class, Compiler, Cx, Handle, Method, Raw, Result, RootVisitor, Slot, WeakVisitor};

use crate::queue::Queue;
use crate::registry::Registry;

/// The just-in-time compiler. It maps no memory and starts no thread until a method is hot.
pub struct Jit {
    registry: LazyLock<Mutex<Registry>>,
    queue: Queue,
}

/// The one compiler, which the stubs that compiled code calls must be able to find.
pub static JIT: Jit = Jit { registry: LazyLock::new(Mutex::default), queue: Queue::new() };

impl Jit {
    /// What the optimiser should know of a method's earlier compilations. It counts no invocations.
    fn history(&self, method: Method) -> History {
        self.registry.lock().history(method)
    }
}

impl Compiler for Jit {
    fn calls_to_recall(&self, method: Method) -> Option<u32> {
        stored::recall::calls_to_recall(method)
    }

    fn recall(&self, cx: &mut Cx, method: Method) -> ControlFlow<Option<u32>> {
        stored::recall::at_call(cx, method)
    }

    fn method_is_hot(&self, cx: &mut Cx, method: Method) {
        policy::method_is_hot(cx, method);
    }

    fn loop_is_hot(&self, cx: &mut Cx, method: Method, bci: u32, locks: u16) -> Option<u32> {
        policy::loop_is_hot(cx, method, optimizer::Osr { bci, locks })
    }

    unsafe fn enter_loop(&self, cx: &mut Cx, method: Method, code: u32, slots: *const Slot) -> Result<Slot> {
        // SAFETY: the contracts are the same.
        unsafe { crossing::enter_loop(cx, method, code, slots) }
    }

    unsafe fn call(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
        // SAFETY: the contracts are the same.
        unsafe { crossing::call(cx, method, arguments) }
    }

    fn walk(&self, record: &FrameRecord, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        frames::under(record).try_for_each(|frame| frame.java_frames().try_for_each(&mut *visit))
    }

    fn walk_with_locks(&self, cx: &Cx, record: &FrameRecord, visit: &mut dyn FnMut(Frame, &[Raw<'_>])) {
        for frame in frames::under(record) {
            frame.java_frames().zip(frame.locks(cx)).for_each(|(inner, locks)| visit(inner, &locks));
        }
    }

    fn walk_with_roots(&self, cx: &Cx, record: &FrameRecord, visit: &mut dyn FnMut(Frame, &[FrameRoot<'_>])) {
        for frame in frames::under(record) {
            frame.java_frames().zip(frame.roots(cx)).for_each(|(inner, roots)| visit(inner, &roots));
        }
    }

    fn slots(&self, cx: &Cx, record: &FrameRecord) -> Vec<Vec<runtime::Value>> {
        frames::under(record).flat_map(|frame| deoptimize::slots(cx, frame)).collect()
    }

    fn holds_locks(&self, record: &FrameRecord) -> bool {
        frames::hold_locks(record)
    }

    fn set_aside(&self, record: &FrameRecord) {
        frames::set_aside(record);
    }

    fn take_back(&self, record: &FrameRecord) {
        frames::take_back(record);
    }

    unsafe fn visit_frame_roots(&self, record: &FrameRecord, visit: &mut RootVisitor<'_>) {
        frames::visit_roots(record, visit);
    }

    fn visit_weak_roots(&self, _world: &Stopped<'_>, kind: Collection, visit: &mut WeakVisitor<'_>) {
        self.registry.lock().visit_constants(kind, visit);
        pretenuring::visit_samples(visit);
    }

    fn collected(&self, world: &Stopped<'_>, kind: Collection) {
        pretenuring::review(world, kind);
    }

    fn trim(&self, world: &Stopped<'_>) {
        self.registry.lock().sweep(world);
        space::trim();
    }

    fn class_added(&self, cx: &mut Cx, class: Class) {
        stored::recall::class_added(class);
        let broken = self.registry.lock().broken_by_class(class);
        registry::invalidate(cx, broken, "a new subclass");
    }

    fn call_site_changed(&self, cx: &mut Cx, site: Handle) {
        let broken = self.registry.lock().broken_by_call_site(cx.get(site));
        registry::invalidate(cx, broken, "a new call site target");
    }

    fn code_usage(&self) -> SpaceUsage {
        space::usage()
    }

    fn time_spent(&self) -> Duration {
        compiler::time_spent()
    }

    fn purge(&self, world: &Stopped<'_>) {
        self.queue.forget(|method| method.holder.is_dying());
        self.registry.lock().purge(world);
    }
}
