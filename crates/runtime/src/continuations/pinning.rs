//! What keeps a continuation on its carrier.

use std::cell::Cell;

use super::mount::Mount;
use super::{Fiber, stacks_within};
use crate::frames::FrameKind;
use crate::{Cx, Handle, Result, Thread, throw, vm};

/// Why a continuation cannot yield, as the class library numbers the reasons.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pinned {
    /// It has called `Continuation.pin`.
    CriticalSection = 2,
    /// C code or the VM has called Java code on its stack.
    Native = 3,
    /// It holds a monitor that it cannot take along.
    Monitor = 4,
}

fn count(counter: &Cell<u32>, change: i32) {
    counter.set(counter.get().wrapping_add_signed(change));
}

impl Cx {
    /// Runs `work`, which may call Java code, on this system thread to its end.
    #[inline]
    pub fn pinned<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        count(&self.mount.upcalls, 1);
        let result = work(self);
        count(&self.mount.upcalls, -1);
        result
    }

    /// `Continuation.pin`.
    pub fn enter_critical_section(&mut self) {
        count(&self.mount.critical_sections, 1);
    }

    /// `Continuation.unpin`.
    pub fn leave_critical_section(&mut self) -> Result<()> {
        if self.mount.critical_sections.get() > 0 {
            count(&self.mount.critical_sections, -1);
        } else if self.fiber().is_some() {
            return throw!(self, IllegalStateException, "pin underflow");
        }
        Ok(())
    }

    /// Counts monitors that C code has entered or left. They pin on every release, since C code that waits for
    /// one keeps its carrier, and the owner might find none.
    pub fn count_native_monitors(&self, change: i32) {
        count(&self.mount.native_monitors, change);
    }

    /// Counts monitors of Java frames that a walk cannot see meanwhile.
    #[inline]
    pub fn count_unlisted_monitors(&self, change: i32) {
        count(&self.mount.unlisted_monitors, change);
    }

    /// The running fiber, if it may yield.
    #[inline]
    pub(super) fn unpinned_fiber(&self) -> std::result::Result<&'static Fiber, Pinned> {
        self.pin().map_or_else(|| self.fiber().ok_or(Pinned::Native), Err)
    }
}

/// What would keep the calling thread from yielding to a scope.
pub fn pinned_within(cx: &Cx, scope: Handle) -> Option<Pinned> {
    stacks_within(cx, scope).filter(|stack| stack.fiber().is_some()).find_map(Thread::pin)
}

/// These are for a record of the calling thread, or of a fiber whose lock it holds.
impl Thread {
    #[inline]
    fn pin(&self) -> Option<Pinned> {
        if self.mount.critical_sections.get() > 0 {
            Some(Pinned::CriticalSection)
        } else if self.mount.native_monitors.get() > 0
            || (!self.unmounts_with_monitors() && self.holds_monitors())
        {
            Some(Pinned::Monitor)
        } else {
            (self.mount.upcalls.get() > 0).then_some(Pinned::Native)
        }
    }

    /// The frames are searched, since a count would cost every lock of every thread.
    pub(super) fn holds_monitors(&self) -> bool {
        // SAFETY: a record is valid while it is on the chain.
        let mut records = self.records().map(|record| unsafe { &*record });
        self.mount.unlisted_monitors.get() != 0
            || self.interpreter_locks.height() > 0
            || records.any(|record| {
                record.kind == FrameKind::Compiled && vm().expect_compiler().holds_locks(record)
            })
    }
}

/// What `Continuation`'s native methods give for a reason, or for none.
#[inline]
pub fn pin_code(pinned: Option<Pinned>) -> i32 {
    pinned.map_or(0, |reason| reason as i32)
}

impl Mount {
    /// Readies a fiber for another continuation. Says whether the last has left monitors locked.
    pub(super) fn forget_pins(&self) -> bool {
        self.critical_sections.set(0);
        self.native_monitors.take() != 0
    }
}
