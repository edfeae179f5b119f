//! The bounds of a thread's stack.
//!
//! Interpreted, compiled and native frames share one stack, the system thread's or a fiber's. Java code
//! checks a limit on entry to each method; the room below that limit is for C code and for the VM itself.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::{Cx, Stopped, Thread};
use crate::{Result, exceptions};

/// Room kept below the limit. HotSpot promises native methods 80 KiB.
pub(super) const HEADROOM: usize = 160 << 10;

/// Room for the frames of a thread that is woken, and of a signal's handler, until it is in the VM again.
const ROOM_TO_WAKE: usize = 32 << 10;

/// A recursion that has filled this much has long been compiled, and its further frames are small.
const ROOM_TO_WARM_UP: usize = 64 << 20;

/// The system stack for a Java stack of `size`. Our interpreted frames are up to six times as large as HotSpot's,
/// and a program must reach the depth that it does there. Pages that are never reached cost nothing.
pub(super) fn system_size(size: usize) -> usize {
    size.saturating_mul(6)
        .min(size.saturating_mul(2).saturating_add(ROOM_TO_WARM_UP))
        .saturating_add(HEADROOM)
}

/// The same for a fiber. Its headroom comes out of the size, as HotSpot's comes out of `-Xss`, so that the default
/// stack takes a whole number of page tables.
pub(crate) fn fiber_size(size: usize) -> usize {
    system_size(size) - HEADROOM
}

impl Thread {
    #[inline]
    pub(crate) fn adopt_stack(&self, bounds: Range<usize>) {
        self.stack_end.set(bounds.end);
        self.set_stack_limit(bounds.start + HEADROOM.min(bounds.len() * 3 / 4));
    }

    pub(crate) fn share_stack_of(&self, other: &Self) {
        self.set_stack_limit(other.true_stack_limit.load(Relaxed));
    }

    #[inline]
    fn set_stack_limit(&self, limit: usize) {
        self.true_stack_limit.store(limit, Relaxed);
        self.stack_limit.store(limit, Relaxed);
    }
}

impl Stopped<'_> {
    /// Gives back the pages that deep calls have left on the stacks of resting threads.
    pub(crate) fn trim_stacks(&self) {
        for thread in self.threads() {
            let stack = thread.true_stack_limit.load(Relaxed)..thread.stack_end.get();
            if stack.contains(&thread.rests_at.get()) {
                // SAFETY: the thread goes no deeper until the world runs again.
                unsafe { os::stack::discard(stack.start..thread.rests_at.get() - ROOM_TO_WAKE) };
            }
        }
    }
}

impl Cx {
    /// Like [`blocking`](Self::blocking), for a wait that may be long and needs almost no stack.
    pub(super) fn resting<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        let here = 0_u8;
        self.rests_at.set((&raw const here).addr());
        let result = self.blocking(wait);
        self.rests_at.set(0);
        result
    }

    /// Whether code with the stack pointer at `address` must call [`check_stack_at`](Self::check_stack_at).
    #[inline]
    pub fn is_past_stack_limit(&self, address: usize) -> bool {
        address < self.stack_limit.load(Relaxed)
    }

    /// A safepoint that throws `StackOverflowError` if the stack may not grow to `address`.
    pub fn check_stack_at(&mut self, address: usize) -> Result<()> {
        self.poll();
        if self.would_overflow(address) { Err(exceptions::stack_overflow(self)) } else { Ok(()) }
    }

    /// Whether the stack may not grow to `address`. This is no safepoint.
    #[inline]
    pub fn would_overflow(&self, address: usize) -> bool {
        address < self.true_stack_limit.load(Relaxed)
    }

    /// Throws `StackOverflowError` if the stack is full. Recursive work in the VM calls this.
    #[inline]
    pub fn check_stack(&mut self) -> Result<()> {
        let here = 0_u8;
        if self.would_overflow((&raw const here).addr()) {
            Err(exceptions::stack_overflow(self))
        } else {
            Ok(())
        }
    }
}
