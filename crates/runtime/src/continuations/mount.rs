//! Lending a system thread to a fiber.
//!
//! Of the records that share a system thread, only the innermost runs, has the TLAB, and answers safepoints.
//! The platform thread's record says which that is.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;

use super::stacks::Stack;
use super::{Fiber, virtual_thread};
use crate::{Cx, Result, Thread, Thrown, monitors, vm};

/// How a thread record stands to the others on its system thread.
#[derive(Default)]
pub(crate) struct Mount {
    /// Of a platform thread: the record that runs, or null for its own.
    pub(crate) running: AtomicPtr<Thread>,
    /// Of a platform thread: a fiber that has ended on it, and is kept active for the next.
    pub(super) spare: Cell<Option<&'static Fiber>>,
    /// Of a platform thread: the stack that was last left empty on it.
    pub(super) spare_stack: Cell<Option<Stack>>,
    /// Of a mounted fiber: the platform thread.
    carrier: Cell<Option<&'static Thread>>,
    /// Of a mounted fiber: the record that mounted it.
    parent: Cell<Option<&'static Thread>>,
    /// How many calls from Rust or C to Java are under way.
    pub(super) upcalls: Cell<u32>,
    /// How many calls of `Continuation.pin` have not been undone.
    pub(crate) critical_sections: Cell<u32>,
    /// How many monitors it has entered through JNI.
    pub(super) native_monitors: Cell<u32>,
    /// How many others it holds that none of its frames shows.
    pub(super) unlisted_monitors: Cell<u32>,
    /// Whether it is a virtual thread's fiber, and so is a thread and not a part of its parent's.
    pub(super) is_virtual_thread: Cell<bool>,
    /// Whether that virtual thread is ending with an uncaught exception.
    pub(super) is_dying: Cell<bool>,
}

impl Thread {
    /// The platform thread that this record is, or is mounted on.
    #[inline]
    pub fn platform(&self) -> &Self {
        self.mount.carrier.get().unwrap_or(self)
    }

    /// Of a platform thread, the record that it runs: its own, or a fiber's.
    #[inline]
    pub fn running(&self) -> &Self {
        // SAFETY: thread records are never freed.
        unsafe { self.mount.running.load(Acquire).as_ref() }.unwrap_or(self)
    }

    /// A number that no other record has, if this is a platform or virtual thread and not a bare continuation.
    pub fn serial(&self) -> Option<u32> {
        (self.fiber().is_none() || self.mount.is_virtual_thread.get()).then_some(self.own_id)
    }

    /// The fiber that this is the record of.
    #[inline]
    pub(crate) fn fiber(&self) -> Option<&'static Fiber> {
        Fiber::with_id(self.own_id)
    }

    /// This record and those under it, down to the platform thread's.
    pub(super) fn with_parents(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |thread| thread.mount.parent.get())
    }

    /// This record and those under it that belong to the same Java thread. Their frames make its stack trace.
    #[inline]
    pub fn segments(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |thread| {
            thread.mount.parent.get().filter(|_| !thread.mount.is_virtual_thread.get())
        })
    }

    /// The record with the newest frames of the platform or virtual thread that this is the record of.
    pub(crate) fn innermost_segment(&self) -> &Self {
        let is_own = |inner: &&Self| inner.segments().any(|segment| ptr::eq(segment, self));
        self.platform().running().with_parents().find(is_own).unwrap_or(self)
    }
}

impl Cx {
    /// Mounts a fiber that has been claimed, calls `switch` to run it until it yields or ends, and unmounts it.
    #[inline]
    pub(super) fn carry(&mut self, fiber: &'static Fiber, switch: impl FnOnce()) -> Result<()> {
        let (parent, child) = (self.thread(), &fiber.thread);
        let carrier = parent.platform();
        child.mount.carrier.set(Some(carrier));
        child.mount.parent.set(Some(parent));
        child.java_thread.set(parent.java_thread.get());
        child.current_thread.set(parent.current_thread.get());
        let owner = if child.unmounts_with_monitors() {
            child.own_id
        } else {
            child.give_up_bias();
            parent.id()
        };
        child.lock_word.set(monitors::thin_lock_word(owner));
        // SAFETY: this context waits until `switch` returns, and the fiber's is then done with.
        unsafe {
            hand_over(carrier, parent, child);
            match fiber.stack.get() {
                Some(stack) => stack.guarded(switch),
                None => switch(),
            }
            if child.mount.is_dying.get() && child.top_frame.get().is_null() {
                child.mount.is_dying.set(false);
                vm().coroner.uncaught_handled(Self::of(child));
            }
            child.mount.carrier.set(None);
            child.mount.parent.set(None);
            child.java_thread.set(0);
            parent.current_thread.set(child.current_thread.take());
            parent.exception.set(child.exception.take());
            hand_over(carrier, child, parent);
        }
        fiber.put_down(self);
        if self.exception().is_some() { Err(Thrown) } else { Ok(()) }
    }
}

impl Thread {
    /// Whether it owns its monitors. Any other fiber locks in its parent's name, and so is pinned meanwhile.
    #[inline]
    pub(super) fn unmounts_with_monitors(&self) -> bool {
        self.mount.is_virtual_thread.get() && virtual_thread::can_block_unmounted()
    }
}

/// Makes `to` the record that runs on the calling thread.
///
/// # Safety
/// `from` runs now, and `to` is not mounted on another thread.
#[inline]
unsafe fn hand_over(carrier: &Thread, from: &'static Thread, to: &'static Thread) {
    // SAFETY: this thread holds up any safepoint, so nobody else looks at either record.
    unsafe { std::ptr::swap_nonoverlapping(to.tlab.get(), from.tlab.get(), 1) };
    to.scoped_value_cache.set(from.scoped_value_cache.take());
    to.stress_countdown.set(from.stress_countdown.get());
    from.give_way_to(to, carrier);
}
