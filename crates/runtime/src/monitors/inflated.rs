//! Monitors: locks that threads can sleep on.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use heap::{Collection, ObjectRef};
use os::futex;
use parking_lot::Mutex;

use super::{LockWord, spin, unlocked_word};
use crate::continuations::Fiber;
use crate::registry::Registry;
use crate::threads::Stopped;
use crate::threads::java_thread::Status;
use crate::{Cx, Raw, Thread, WeakVisitor, vm};

static MONITORS: Registry<Monitor> = Registry::new();
/// The indices of the monitors that objects point to, less the next.
static IN_USE: Mutex<Vec<u32>> = Mutex::new(Vec::new());
/// Those of old objects that threads were waiting for. Only a full collection looks at them again, since there
/// may be as many as there are virtual threads.
static LONG_IN_USE: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// Set beside the owner when a thread may be asleep on the lock.
const SLEEPERS: u32 = 1 << 31;
/// Set beside the owner when an [unmounted](super::unmounted) thread may be queued for the lock.
pub(super) const UNMOUNTED: u32 = 1 << 30;

#[derive(Default)]
pub(crate) struct Monitor {
    /// The owner's id, or zero. Threads sleep on this word.
    pub(super) lock: AtomicU32,
    pub(super) recursions: AtomicU32,
    hash: AtomicU32,
    /// The threads that are entering or waiting, and so keep the monitor from being deflated.
    pub(super) users: AtomicU32,
    /// A weak reference.
    object: AtomicU32,
    pub(super) queues: Mutex<Queues>,
}

#[derive(Default)]
pub(super) struct Queues {
    /// The platform threads, and the fibers that have unmounted, in `Object.wait`.
    waiters: VecDeque<&'static Thread>,
    /// The fibers that have unmounted to wait for the lock.
    pub blocked: VecDeque<&'static Fiber>,
}

impl Monitor {
    #[inline]
    pub(super) fn at(index: u32) -> &'static Self {
        MONITORS.get(index)
    }

    /// The object's monitor, made now if it has none. It stays the object's until the next safepoint.
    pub(super) fn of(cx: &Cx, object: Raw<'_>) -> &'static Self {
        loop {
            let word = object.lock_word().load(Acquire);
            let (owner, recursions, hash) = match LockWord::decode(word) {
                LockWord::Inflated(monitor) => return monitor,
                LockWord::Neutral | LockWord::Thin { holds: 0, .. } => (0, 0, 0),
                LockWord::Hashed(hash) => (0, 0, hash),
                LockWord::Thin { owner, holds } => (owner, holds - 1, 0),
            };
            let (index, monitor) = MONITORS.acquire(|_| Self::default());
            monitor.lock.store(owner, Relaxed);
            monitor.recursions.store(recursions, Relaxed);
            monitor.hash.store(hash, Relaxed);
            monitor.object.store(object.bits(), Relaxed);
            let (cell, inflated) = (object.lock_word(), index << 2 | 2);
            let is_inflated = match LockWord::decode(word) {
                LockWord::Thin { .. } => cx.replace_thin(cell, word, inflated),
                _ => cell.compare_exchange(word, inflated, AcqRel, Relaxed).is_ok(),
            };
            if is_inflated {
                IN_USE.lock().push(index);
                return monitor;
            }
            MONITORS.release(index);
        }
    }

    #[inline]
    pub(super) fn owner(&self) -> u32 {
        self.lock.load(Relaxed) & !(SLEEPERS | UNMOUNTED)
    }

    pub(super) fn hash(&self, fresh: impl FnOnce() -> u32) -> u32 {
        if self.hash.load(Relaxed) == 0 {
            let _ = self.hash.compare_exchange(0, fresh(), Relaxed, Relaxed);
        }
        self.hash.load(Relaxed)
    }

    #[inline]
    pub(super) fn try_enter(&self, thread: u32) -> bool {
        match self.owner() {
            0 => self.lock.compare_exchange(0, thread, Acquire, Relaxed).is_ok(),
            owner if owner == thread => {
                self.recursions.store(self.recursions.load(Relaxed) + 1, Relaxed);
                true
            }
            _ => false,
        }
    }

    pub(super) fn enter(&'static self, cx: &mut Cx) {
        let thread = cx.id();
        if self.try_enter(thread) {
            return;
        }
        self.users.fetch_add(1, Relaxed);
        self.stall(cx, Status::Blocked, |cx| cx.blocking(|| self.sleep_until_owned(thread)));
        self.users.fetch_sub(1, Relaxed);
    }

    /// Shows other threads that this one is held up here while `sleep` runs.
    fn stall(&'static self, cx: &mut Cx, status: Status, sleep: impl FnOnce(&mut Cx)) {
        cx.platform().awaited_monitor.set(Some(self));
        cx.with_status(status, sleep);
        cx.platform().awaited_monitor.set(None);
    }

    fn sleep_until_owned(&self, thread: u32) {
        let take = |owned| {
            self.lock.load(Relaxed) == 0 && self.lock.compare_exchange(0, owned, Acquire, Relaxed).is_ok()
        };
        let mut owned = thread;
        while !take(owned) {
            let word = self.lock.load(Relaxed);
            if word != 0 && self.lock.compare_exchange(word, word | SLEEPERS, Relaxed, Relaxed).is_ok() {
                futex::wait(&self.lock, word | SLEEPERS, None);
                // Others may still be asleep, and only the flag makes an exit wake them. Until this thread sets
                // it, exits make no system call.
                owned |= SLEEPERS;
                if take(owned) || spin(|| take(owned)) {
                    return;
                }
            }
        }
    }

    #[inline]
    pub(super) fn try_exit(&self, thread: u32) -> bool {
        if self.owner() != thread {
            return false;
        }
        match self.recursions.load(Relaxed) {
            0 => self.release(),
            recursions => self.recursions.store(recursions - 1, Relaxed),
        }
        true
    }

    #[inline]
    pub(super) fn release(&self) {
        let word = self.lock.swap(0, Release);
        if word & SLEEPERS != 0 {
            futex::wake_one(&self.lock);
        }
        if word & UNMOUNTED != 0 {
            self.unblock_one();
        }
    }

    /// Gives up the lock, waits, and takes it back. Says whether the thread was notified.
    pub(super) fn wait(&'static self, cx: &mut Cx, limit: Option<Duration>) -> bool {
        let thread = cx.thread().platform();
        let notified = &thread.signals.notified;
        self.join_waiters(thread);
        self.users.fetch_add(1, Relaxed);
        let recursions = self.recursions.swap(0, Relaxed);
        let status = if limit.is_some() { Status::TimedWaiting } else { Status::Waiting };
        self.stall(cx, status, |cx| {
            self.release();
            cx.wait_until(limit, || notified.load(SeqCst));
        });
        self.leave_waiters(thread);
        self.enter(cx);
        self.recursions.store(recursions, Relaxed);
        self.users.fetch_sub(1, Relaxed);
        notified.load(SeqCst)
    }

    pub(super) fn join_waiters(&self, thread: &'static Thread) {
        thread.signals.notified.store(false, SeqCst);
        self.queues.lock().waiters.push_back(thread);
    }

    /// A thread that gives up leaves the queue at once, so that a notification goes to one that still waits.
    pub(super) fn leave_waiters(&self, thread: &Thread) {
        if !thread.signals.notified.load(SeqCst) {
            let waiters = &mut self.queues.lock().waiters;
            // Those that time out are mostly the oldest, and taking one from near the front costs little.
            let place = waiters.iter().position(|&waiter| std::ptr::eq(waiter, thread));
            place.and_then(|place| waiters.remove(place));
        }
    }

    pub(super) fn notify(&self, cx: &Cx, count: usize) {
        let queues = &mut *self.queues.lock();
        for _ in 0..count {
            let Some(waiter) = queues.waiters.pop_front() else { return };
            waiter.signals.notified.store(true, SeqCst);
            match waiter.fiber() {
                Some(fiber) => self.notify_unmounted(cx, queues, fiber),
                None => waiter.wake(),
            }
        }
    }
}

/// The object whose monitor a stopped thread is entering or waiting on.
pub(crate) fn awaited_by<'a>(cx: &'a Cx, thread: &Thread) -> Option<Raw<'a>> {
    // SAFETY: each collection updates the reference.
    unsafe {
        cx.raw(thread.awaited_monitor.get().or(thread.platform().awaited_monitor.get())?.object.load(Relaxed))
    }
}

/// Drops the monitors for which `keep` is false.
fn retain(mut keep: impl FnMut(&Monitor) -> bool) {
    IN_USE.lock().retain(|&index| {
        let kept = keep(Monitor::at(index));
        if !kept {
            MONITORS.release(index);
        }
        kept
    });
}

/// Gives each object whose monitor is idle its plain header back.
pub(crate) fn deflate_idle(cx: &Cx, _world: &Stopped<'_>) {
    retain(|monitor| {
        let busy = monitor.users.load(Relaxed) != 0 || monitor.lock.load(Relaxed) != 0;
        // SAFETY: each collection updates the reference, or drops the monitor.
        if !busy && let Some(object) = unsafe { cx.raw(monitor.object.load(Relaxed)) } {
            object.lock_word().store(unlocked_word(monitor.hash.load(Relaxed)), Relaxed);
        }
        busy
    });
}

pub(crate) fn visit_weak_roots(kind: Collection, visit: &mut WeakVisitor<'_>) {
    if kind == Collection::Full {
        IN_USE.lock().append(&mut LONG_IN_USE.lock());
    }
    retain(|monitor| crate::objects::update_atomic(&monitor.object, &mut *visit));
}

/// Spares minor collections the monitors that they could neither update nor deflate.
pub(crate) fn set_long_waits_aside(_world: &Stopped<'_>) {
    let is_old = |bits| ObjectRef::from_bits(bits).is_some_and(|object| !vm().heap.is_young(object));
    let is_long =
        |monitor: &Monitor| monitor.users.load(Relaxed) != 0 && is_old(monitor.object.load(Relaxed));
    LONG_IN_USE.lock().extend(IN_USE.lock().extract_if(.., |&mut index| is_long(Monitor::at(index))));
}
