//! Sleeping, parking and interruption.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use os::futex;

use super::java_thread::{INTERRUPTED, Status};
use super::{Cx, Thread};
use crate::{Result, throw};

const NO_PERMIT: u32 = 0;
const PERMIT: u32 = 1;
const PARKED: u32 = 2;

/// The words through which other threads wake a thread.
#[derive(Default)]
pub(crate) struct Signals {
    permit: AtomicU32,
    /// Counts the reasons to look again at what the thread is waiting for.
    events: AtomicU32,
    /// `Object.notify` has chosen this thread.
    pub(crate) notified: AtomicBool,
    /// This fiber is in the queue of those that wait to enter a monitor.
    pub(crate) is_queued: AtomicBool,
}

/// Why [`Cx::wait_until`] returned.
#[derive(PartialEq, Eq)]
pub(crate) enum Wakeup {
    Done,
    Interrupted,
    TimedOut,
}

impl Thread {
    /// `LockSupport.unpark`.
    pub fn unpark(&self) {
        if self.signals.permit.swap(PERMIT, SeqCst) == PARKED {
            futex::wake_one(&self.signals.permit);
        }
    }

    /// Ends any wait of a thread whose `interrupted` field has just been set.
    pub fn interrupt(&self) {
        self.unpark();
        self.wake();
    }

    pub(crate) fn wake(&self) {
        self.signals.events.fetch_add(1, SeqCst);
        futex::wake_one(&self.signals.events);
    }
}

impl Cx {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.java_thread().is_some_and(|thread| thread.get(&INTERRUPTED))
    }

    /// Clears the thread's interrupt, and says whether there was one.
    pub(crate) fn take_interrupt(&self) -> bool {
        let interrupted = self.is_interrupted();
        if interrupted {
            self.java_thread().inspect(|thread| thread.set(&INTERRUPTED, false));
        }
        interrupted
    }

    /// Waits for `done`, whose change must be followed by [`Thread::wake`]. An interrupt stays set.
    pub(crate) fn wait_until(&mut self, limit: Option<Duration>, done: impl Fn() -> bool) -> Wakeup {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        let events = &self.thread().platform().signals.events;
        loop {
            let seen = events.load(SeqCst);
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if done() {
                return Wakeup::Done;
            } else if self.is_interrupted() {
                return Wakeup::Interrupted;
            } else if left == Some(Duration::ZERO) {
                return Wakeup::TimedOut;
            }
            self.resting(|| futex::wait(events, seen, left));
        }
    }
}

/// `LockSupport.park`: waits for a permit, an interrupt or the time limit, or for no reason.
pub fn park(cx: &mut Cx, limit: Option<Duration>) {
    let permit = &cx.thread().platform().signals.permit;
    if permit.swap(NO_PERMIT, SeqCst) == PERMIT || cx.is_interrupted() || limit == Some(Duration::ZERO) {
        return;
    }
    if permit.compare_exchange(NO_PERMIT, PARKED, SeqCst, Relaxed).is_ok() {
        let status = if limit.is_some() { Status::TimedParked } else { Status::Parked };
        cx.with_status(status, |cx| cx.resting(|| futex::wait(permit, PARKED, limit)));
    }
    permit.swap(NO_PERMIT, SeqCst);
}

/// `Thread.sleep`.
pub fn sleep(cx: &mut Cx, time: Duration) -> Result<()> {
    if time.is_zero() {
        cx.blocking(std::thread::yield_now);
    }
    if cx.with_status(Status::Sleeping, |cx| cx.wait_until(Some(time), || false)) == Wakeup::Interrupted {
        cx.take_interrupt();
        return throw!(cx, InterruptedException, "sleep interrupted");
    }
    Ok(())
}
