//! Continuations, on which the class library builds virtual threads.
//!
//! A continuation runs on a [`Fiber`], which has a [`Thread`] record of its own: every frame may point to its
//! record, so that stays, whichever system thread carries it. Mounting a fiber [hands over](mount) what belongs
//! to the carrier, such as the TLAB, and switches to one of the [`stacks`].
//!
//! Once the program is warm, a fiber that yields has only compiled frames. Those are [moved](moving) to a buffer, and
//! the stack goes to the next fiber. Any other keeps its stack, since Rust frames point into it. Running on the
//! carrier's own stack, as HotSpot does, would need all frames to be movable.
//!
//! The longer a fiber stays parked, the less it costs:
//!
//! | State | From | Its references | Frames that could not be moved |
//! | --- | --- | --- | --- |
//! | Parked | The yield | Roots of every collection | On the stack |
//! | [Settled](settling) | Its second collection | In an array under its `Continuation` | On the stack |
//! | [Packed](packing) | A few seconds | The same | In a buffer of their size; the pages are given back |
//!
//! Only frames of Java methods, and the VM's glue between them, may change carrier. All other Rust and C code
//! calls Java [pinned](Cx::pinned), and so is free to use thread-locals and system locks.

mod fiber;
pub(crate) mod mount;
mod moving;
mod packing;
mod pinning;
pub(crate) mod settling;
mod stacks;
pub mod virtual_thread;

use std::sync::Once;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

pub(crate) use fiber::Fiber;
use os::cpu::context;
use os::cpu::reserve::stack_pointer;
pub use pinning::{Pinned, pin_code, pinned_within};

use crate::frames::Frame;
use crate::metaspace::INTERPRETER_ENTRY;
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
    continuation: u32,
}

/// Runs a continuation from its beginning or from where it has yielded, until it yields or ends.
#[inline]
pub fn enter(cx: &mut Cx, continuation: Handle, has_yielded: bool, is_virtual_thread: bool) -> Result<()> {
    if has_yielded { resume(cx, continuation) } else { start(cx, continuation, is_virtual_thread) }
}

fn start(cx: &mut Cx, continuation: Handle, is_virtual_thread: bool) -> Result<()> {
    let method = ENTER.get(cx)?;
    let (fiber, top) = match Fiber::acquire(cx) {
        Ok((fiber, stack)) => (fiber, stacks::top(stack)),
        Err(refusal) => {
            // The scheduler would drop an exception, and the thread with it.
            warn_of_pinning(&refusal);
            return cx.call_exact(method, args![continuation, false]).map(drop);
        }
    };
    let (entry, continuation) = (method.entry.load(Acquire), cx.get(continuation));
    let (suspended, thread) = (fiber.parent_stack_pointer.as_ptr(), (&raw const fiber.thread).cast());
    let (start, address) =
        (Start { fiber, method, continuation: continuation.bits() }, continuation.object().address());
    fiber.thread.mount.is_virtual_thread.set(is_virtual_thread);
    fiber.bare.is_possible.set(entry != INTERPRETER_ENTRY);
    // SAFETY: the stack is empty, no safepoint passes before the method has its arguments, and `run` reads its own
    // before this frame goes on.
    cx.carry(fiber, || unsafe {
        if entry == INTERPRETER_ENTRY {
            context::start(suspended, top, run, (&raw const start).cast());
        } else {
            context::start_compiled(
                suspended,
                top,
                entry as usize,
                thread,
                method.address().into(),
                address as u64,
            );
        }
    })
}

#[cold]
fn warn_of_pinning(cause: &dyn std::fmt::Display) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| logging::warn(format_args!("virtual threads run pinned: {cause}")));
}

unsafe extern "C" fn run(start: *const ()) -> usize {
    // SAFETY: `start` passes this, and has mounted the fiber. The arguments are fresh.
    unsafe {
        let Start { fiber, method, continuation } = start.cast::<Start>().read();
        // An exception stays pending, and goes to the parent.
        let _ = calls::invoke(Cx::of(&fiber.thread), method, [continuation.into(), 0].as_ptr());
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

#[inline]
fn resume(cx: &mut Cx, continuation: Handle) -> Result<()> {
    let continuation = cx.get(continuation);
    let chunk = continuation.get_ref(&TAIL).expect("the continuation has yielded");
    chunk.set(&STACK_POINTER, 0);
    let fiber = Fiber::claim(cx, continuation.get(&FIBER));
    if fiber.stack.get().is_none() {
        let Ok(stack) = stacks::take(cx).inspect_err(|error| warn_of_pinning(error)) else {
            return resume_pinned(cx, fiber);
        };
        fiber.adopt(stack);
        // SAFETY: the fiber is claimed, and the stack is unused.
        unsafe { fiber.occupy(stacks::top(stack)) };
    }
    // SAFETY: the fiber is claimed, and its frames are on its stack.
    cx.carry(fiber, || unsafe { fiber.go_on() })
}

/// Runs a fiber whose frames have been moved to its end, on the unused part of the present stack.
#[cold]
#[inline(never)]
fn resume_pinned(cx: &mut Cx, fiber: &'static Fiber) -> Result<()> {
    /// More than the calls from here to the switch take.
    const GAP: usize = 4 << 10;
    let upcalls = &fiber.thread.mount.upcalls;
    fiber.thread.share_stack_of(cx);
    upcalls.set(1);
    // SAFETY: the fiber is claimed, and this stack has headroom, which it does not use while it is suspended.
    cx.carry(fiber, || unsafe {
        fiber.occupy((stack_pointer() - GAP) & !15);
        fiber.go_on();
        upcalls.set(0);
    })
}

/// Suspends the innermost continuation until it is resumed, unless it is pinned.
///
/// If compiled code is the caller and has left no record but that of its own frames, this may not return. That code
/// then goes on as if its call had given zero, so the frames between must have nothing to drop.
#[inline]
pub fn yield_innermost(cx: &mut Cx) -> Result<Option<Pinned>> {
    let fiber = match cx.unpinned_fiber() {
        Ok(fiber) => fiber,
        Err(reason) => return Ok(Some(reason)),
    };
    fiber.make_chunk(cx)?;
    fiber.strip(cx);
    fiber.suspend(cx);
    Ok(None)
}

impl Fiber {
    /// Ties the running fiber to its `Continuation`, before its first yield. Most never yield.
    #[inline]
    fn make_chunk(&self, cx: &mut Cx) -> Result<()> {
        if self.chunk(cx).is_some() { Ok(()) } else { self.make_first_chunk(cx) }
    }

    fn make_first_chunk(&self, cx: &mut Cx) -> Result<()> {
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
    #[inline]
    pub(crate) fn suspend(&self, cx: &mut Cx) {
        self.chunk(cx).expect("it has a chunk").set(&STACK_POINTER, 1);
        // SAFETY: the parent is suspended in `carry`, and what is on this stack may change carrier.
        unsafe { context::switch(self.stack_pointer.as_ptr(), self.parent_stack_pointer.get()) };
    }

    /// Switches to a suspended fiber.
    ///
    /// # Safety
    /// It has just been mounted, and its frames are on a stack.
    #[inline(always)]
    unsafe fn go_on(&self) {
        let suspended = self.parent_stack_pointer.as_ptr();
        // SAFETY: the caller's contract, and that of `yield_innermost`.
        unsafe {
            match self.bare_link() {
                Some(link) => {
                    self.thread.top_frame.set(std::ptr::null_mut());
                    context::return_to_compiled(suspended, link, (&raw const self.thread).cast());
                }
                None => context::switch(suspended, self.stack_pointer.get()),
            }
        }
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
