//! `Thread.stop`, `suspend` and `resume`, which only JDK 17 still has.
//!
//! Each sets a bit of the word that the target's polls read. A stopped thread has a
//! [pending error](super::pending_error), and a suspended one waits at its next poll.

use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use os::futex;
use parking_lot::Mutex;

use super::java_thread::{self, INTERRUPTED};
use super::safepoint::{STOPPED, SUSPENDED};
use super::{Cx, Thread};
use crate::{Global, Handle, Result};

/// What each stopped thread has still to throw, by its id.
static THROWABLES: Mutex<Vec<(u32, Global)>> = Mutex::new(Vec::new());

/// Makes `thread` throw `throwable`, and ends any wait that it is in.
pub fn stop(cx: &mut Cx, thread: Handle, throwable: Handle) -> Result<()> {
    if cx.java_thread() == Some(cx.get(thread)) {
        return Err(cx.throw(cx.get(throwable)));
    }
    with_live_thread(cx, thread, |cx, target| {
        THROWABLES.lock().push((target.id(), Global::new(cx.get(throwable))));
        target.status.fetch_or(STOPPED, SeqCst);
        cx.get(thread).set(&INTERRUPTED, true);
        target.interrupt();
    });
    Ok(())
}

/// Holds `thread` until it is resumed.
pub fn suspend(cx: &mut Cx, thread: Handle) {
    with_live_thread(cx, thread, |_, target| _ = target.status.fetch_or(SUSPENDED, SeqCst));
    cx.poll();
}

/// Lets a suspended thread go on.
pub fn resume(cx: &mut Cx, thread: Handle) {
    if let Some(target) = java_thread::native_of(cx.get(thread)) {
        target.status.fetch_and(!SUSPENDED, SeqCst);
        futex::wake_all(&target.status);
    }
}

/// With the world stopped, the thread cannot end and leave its record to another meanwhile.
fn with_live_thread(cx: &mut Cx, thread: Handle, work: impl FnOnce(&Cx, &Thread)) {
    cx.stop_the_world(|cx, _| java_thread::native_of(cx.get(thread)).map(|target| work(cx, target)));
}

impl Thread {
    /// Whether `Thread.suspend` holds it.
    pub fn is_suspended(&self) -> bool {
        self.status.load(Acquire) & SUSPENDED != 0
    }

    pub(super) fn wait_while_suspended(&self) {
        while let status = self.status.load(Acquire)
            && status & SUSPENDED != 0
        {
            futex::wait(&self.status, status, None);
        }
    }

    /// Removes the requests to stop, and gives the latest one's throwable.
    pub(super) fn take_stop(&self) -> Option<Global> {
        if self.status.fetch_and(!STOPPED, Relaxed) & STOPPED == 0 {
            return None;
        }
        THROWABLES.lock().extract_if(.., |(id, _)| *id == self.id()).last().map(|(_, throwable)| throwable)
    }

    /// For a thread that has ended, whose record will serve another.
    pub(super) fn forget_control(&self) {
        self.take_stop();
        self.status.fetch_and(!SUSPENDED, Relaxed);
    }
}
