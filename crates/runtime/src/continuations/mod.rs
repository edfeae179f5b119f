//! Continuations, on which the class library builds virtual threads.
//!
//! A continuation runs on a [`Fiber`]: a stack of its own, with a [`Thread`] record of its own. Rust frames lie
//! between the Java ones and point into the stack, so a stack never moves; and every frame points to its record,
//! so that stays too, whichever system thread carries it. Mounting a fiber [hands over](mount) what belongs
//! to the carrier, such as the TLAB, and switches the stack pointer.
//!
//! The longer a fiber stays parked, the less it costs:
//!
//! | State | From | Its references | Its frames |
//! | --- | --- | --- | --- |
//! | Parked | The yield | Roots of every collection | On the stack |
//! | [Settled](settling) | Its second collection | In an array under its `Continuation` | On the stack |
//! | [Packed](packing) | A few seconds | The same | In a buffer of their size; the pages are given back |
//!
//! Only frames of Java methods, and the VM's glue between them, may change carrier. All other Rust and C code
//! calls Java [pinned](Cx::pinned), and so is free to use thread-locals and system locks.
//!
//! Copying frames to and from the carrier's stack, as HotSpot does, would spare each new stack its page fault,
//! but needs frames that can be relocated.

mod fiber;
pub(crate) mod mount;
mod packing;
mod pinning;
pub(crate) mod settling;
pub mod virtual_thread;

use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use fiber::Fiber;
use os::cpu::context;
pub use pinning::{Pinned, pinned_within};

use crate::frames::Frame;
use crate::{
    Cx, Handle, KnownClass, KnownField, KnownMethod, Method, Object, Raw, Result, Thread, args, calls,
    logging, vm,
};

pub(crate) const CONTINUATION: &str = "jdk/internal/vm/Continuation";
/// The library keeps one chunk for each continuation that has yielded. Here it stands for the fiber.
const CHUNK: &str = "jdk/internal/vm/StackChunk";

static ENTER: KnownMethod = KnownMethod::new(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V");
static PARENT: KnownField<Object> = KnownField::new(CONTINUATION, "parent");
static SCOPE: KnownField<Object> = KnownField::new(CONTINUATION, "scope");
static FIBER: KnownField<u32> = KnownField::new(CONTINUATION, "fiber");
static TAIL: KnownField<Object> = KnownField::new(CONTINUATION, "tail");
/// Of a carrier, the innermost continuation that it runs.
static INNERMOST: KnownField<Object> = KnownField::new("java/lang/Thread", "cont");
static CHUNK_CLASS: KnownClass = KnownClass::new(CHUNK);
static THREAD: KnownField<Object> = KnownField::new(CHUNK, "thread");
/// The library takes a chunk for empty while this is zero.
static STACK_POINTER: KnownField<i32> = KnownField::new(CHUNK, "sp");

/// What a new fiber's first function needs. It lies on the stack that starts the fiber.
struct Start {
    fiber: &'static Fiber,
    method: Method,
}

/// Runs a continuation from its beginning, until it yields or ends.
pub fn start(cx: &mut Cx, continuation: Handle, is_virtual_thread: bool) -> Result<()> {
    let method = ENTER.get(cx)?;
    let fiber = match Fiber::acquire(cx) {
        Ok(fiber) => fiber,
        Err(refusal) => {
            // The scheduler would drop an exception, and the thread with it.
            static WARNED: Once = Once::new();
            WARNED.call_once(|| logging::warn(format_args!("virtual threads run pinned: {refusal}")));
            return cx.call_exact(method, args![continuation, false]).map(drop);
        }
    };
    fiber.thread.mount.is_virtual_thread.set(is_virtual_thread);
    fiber.thread.handles.push(cx.get(continuation));
    let start = Start { fiber, method };
    // SAFETY: the stack is empty, and `run` reads its argument before this frame goes on.
    cx.carry(fiber, || unsafe {
        context::start(fiber.parent_stack_pointer.as_ptr(), fiber.top(), run, (&raw const start).cast());
    })
}

unsafe extern "C" fn run(start: *const ()) -> usize {
    // SAFETY: `start` passes this, and has mounted the fiber. The arguments are fresh.
    unsafe {
        let Start { fiber, method } = start.cast::<Start>().read();
        let cx = Cx::of(&fiber.thread);
        let arguments = [Raw::bits_of(cx.handles.get(0)).into(), 0];
        cx.handles.truncate(0);
        // An exception stays pending, and goes to the parent.
        let _ = calls::invoke(cx, method, arguments.as_ptr());
        if cx.mount.is_dying.take() {
            vm().coroner.uncaught_handled(cx);
        }
        fiber.parent_stack_pointer.get()
    }
}

/// A handler in `method` is about to catch the pending exception. The library catches what a virtual thread leaves
/// uncaught, and calls the thread's handler itself, so this is the VM's only sight of that.
#[inline]
pub fn note_catch(cx: &Cx, method: Method) {
    if cx.mount.is_virtual_thread.get()
        && method.name == "run"
        && method.holder.name == "java/lang/VirtualThread"
        && !cx.mount.is_dying.replace(true)
    {
        cx.exception().inspect(|&exception| vm().coroner.uncaught(cx, exception));
    }
}

/// Runs a continuation from where it yielded, until it yields again or ends.
pub fn resume(cx: &mut Cx, continuation: Handle) -> Result<()> {
    let continuation = cx.get(continuation);
    let chunk = continuation.get_ref(&TAIL).expect("the continuation has yielded");
    // The chunk is wanted only after the switch, so that its cache miss overlaps the stack's.
    os::prefetch(chunk.object().address());
    let fiber = Fiber::at(continuation.get(&FIBER));
    fiber.claim(cx);
    // SAFETY: the fiber is suspended, and was not pinned.
    cx.carry(fiber, || unsafe {
        context::switch(fiber.parent_stack_pointer.as_ptr(), fiber.stack_pointer.get());
    })
}

/// Suspends the innermost continuation until it is resumed, unless it is pinned.
pub fn yield_innermost(cx: &mut Cx) -> Result<Option<Pinned>> {
    match cx.unpinned_fiber() {
        Ok(fiber) => fiber.make_chunk(cx).map(|()| fiber.suspend(cx)).map(|()| None),
        Err(reason) => Ok(Some(reason)),
    }
}

impl Fiber {
    /// Ties the running fiber to its `Continuation`, before its first yield. Most never yield.
    fn make_chunk(&self, cx: &mut Cx) -> Result<()> {
        if self.chunk(cx).is_some() {
            return Ok(());
        }
        let class = CHUNK_CLASS.get(cx)?;
        cx.scope(|cx| {
            let chunk = cx.new_object(class)?;
            let chunk = cx.get(chunk);
            chunk.set_ref(&THREAD, cx.current_thread().filter(|_| cx.mount.is_virtual_thread.get()));
            let continuation = mounted(cx).next().expect("a fiber runs a continuation");
            continuation.set(&FIBER, self.index());
            continuation.set_ref(&TAIL, chunk);
            self.chunk.store(chunk.bits(), Relaxed);
            Ok(())
        })
    }

    /// Goes back to the stack that mounted this one. The fiber is running, has its chunk, and is not pinned.
    pub(crate) fn suspend(&self, cx: &mut Cx) {
        let set_filled = |cx: &Cx, words| self.chunk(cx).expect("it has a chunk").set(&STACK_POINTER, words);
        set_filled(cx, 1);
        // SAFETY: the parent is suspended in `carry`, and what is on this stack may change carrier.
        unsafe { context::switch(self.stack_pointer.as_ptr(), self.parent_stack_pointer.get()) };
        set_filled(cx, 0);
    }

    /// The fiber of a continuation that has yielded, and has not ended.
    fn of(cx: &Cx, continuation: Raw<'_>) -> Option<&'static Self> {
        let chunk = continuation.get_ref(&TAIL)?;
        Some(Self::at(continuation.get(&FIBER))).filter(|fiber| fiber.chunk(cx) == Some(chunk))
    }
}

/// The continuations that the calling thread is inside, innermost first.
fn mounted(cx: &Cx) -> impl Iterator<Item = Raw<'_>> {
    let innermost = cx.java_thread().and_then(|carrier| carrier.get_ref(&INNERMOST));
    std::iter::successors(innermost, |continuation| continuation.get_ref(&PARENT))
}

/// The stacks that the calling thread is on, innermost first, up to that of the continuation with this scope.
pub fn stacks_within(cx: &Cx, scope: Handle) -> impl Iterator<Item = &'static Thread> {
    let inner = mounted(cx).take_while(|continuation| continuation.get_ref(&SCOPE) != Some(cx.get(scope)));
    cx.thread().with_parents().take(inner.count() + 1)
}

/// Reports the frames of a continuation that is not running, innermost first, each with what it has locked.
pub fn walk_parked(cx: &Cx, continuation: Handle, visit: &mut dyn FnMut(Frame, &[Raw<'_>])) {
    if let Some(fiber) = Fiber::of(cx, cx.get(continuation)) {
        let state = &mut *fiber.state.lock();
        fiber.reactivate(cx, state);
        fiber.if_parked(state, |_| {
            // It may have ended since it was looked up, and be another's.
            if fiber.chunk(cx) == cx.get(continuation).get_ref(&TAIL) {
                // SAFETY: the fiber stays parked.
                unsafe { fiber.thread.walk_with_locks(cx, visit) };
            }
        });
    }
}
