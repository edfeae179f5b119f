//! Errors that a thread cannot throw where they arise: the `InternalError` for an `Unsafe` access to a
//! [lost page](os::lost_page) of a mapped file, and the throwable of [`Thread.stop`](super::control).
//!
//! Compiled code skips such an access. Either cause marks the thread. The mark is a bit of the
//! word that polls read, and stays until the error is thrown, by the first call that the interpreter makes or
//! that leaves compiled code. A compiled loop goes to the interpreter at its next poll. So the error is always
//! thrown by an instruction that can throw, and before the thread's next native method, which any output needs.

use std::sync::atomic::Ordering::Relaxed;

use super::safepoint::{FAILED_ACCESS, STOPPED};
use super::{Cx, Thread};
use crate::{Result, throw};

impl Thread {
    /// Marks the calling thread. A signal handler may call this.
    pub fn note_failed_access() {
        Self::current().inspect(|thread| _ = thread.status.fetch_or(FAILED_ACCESS, Relaxed));
    }

    /// Whether the thread has an error still to throw.
    #[inline]
    pub fn has_pending_error(&self) -> bool {
        self.status.load(Relaxed) & (FAILED_ACCESS | STOPPED) != 0
    }
}

impl Cx {
    /// Throws the error, and removes any mark.
    #[cold]
    pub fn throw_pending_error<T>(&mut self) -> Result<T> {
        self.status.fetch_and(!FAILED_ACCESS, Relaxed);
        if let Some(throwable) = self.take_stop() {
            return Err(self.throw(throwable.get(self)));
        }
        self.scope(|cx| throw!(cx, InternalError, "a fault occurred in an unsafe memory access operation"))
    }

    /// Runs `access`, and throws at once if it reaches a lost page.
    ///
    /// # Safety
    /// As for [`os::lost_page::attempt`].
    #[inline]
    pub unsafe fn attempt_access<T>(&mut self, access: impl Fn() -> T) -> Result<T> {
        // SAFETY: the caller's contract.
        unsafe { os::lost_page::attempt(access) }.map_or_else(|| self.throw_pending_error(), Ok)
    }
}
