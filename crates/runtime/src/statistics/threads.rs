//! How many threads there are, and what each has spent its time on.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::time::Duration;

use os::clock::CpuClock;
use parking_lot::Mutex;

use super::changes;
use crate::threads::java_thread::{self, Status};
use crate::threads::{Stopped, lifecycle};
use crate::{Cx, Raw, Thread, vm};

/// The counts of the threads that have a `java.lang.Thread`.
#[derive(Clone, Copy, Debug)]
pub struct Census {
    /// Started since the VM did.
    pub started: u64,
    /// Alive.
    pub live: u32,
    /// The daemons among those.
    pub daemons: u32,
    /// The most that have been alive at once.
    pub peak: u32,
}

static CENSUS: Mutex<Census> = Mutex::new(Census { started: 0, live: 0, daemons: 0, peak: 0 });
static ALLOCATED_BY_DETACHED: AtomicU64 = AtomicU64::new(0);

/// Whether threads time their stalls as well as count them.
pub static TIMING_STALLS: AtomicBool = AtomicBool::new(false);

/// The counts now.
pub fn census() -> Census {
    *CENSUS.lock()
}

/// Makes the number of live threads the peak.
pub fn reset_peak() {
    let mut census = CENSUS.lock();
    census.peak = census.live;
}

pub(crate) fn count_start(native: &Thread, thread: Raw<'_>) {
    native.activity.java_id.store(java_thread::id(thread), Relaxed);
    let mut census = CENSUS.lock();
    census.started += 1;
    census.live += 1;
    census.daemons += u32::from(java_thread::is_daemon(thread));
    census.peak = census.peak.max(census.live);
    changes::note();
}

pub(crate) fn count_end(native: &Thread, thread: Raw<'_>) {
    native.activity.java_id.store(0, Relaxed);
    let mut census = CENSUS.lock();
    census.live -= 1;
    census.daemons -= u32::from(java_thread::is_daemon(thread));
    changes::note();
}

/// The live thread whose `Thread.getId` is `id`. Unless the world is stopped, it may end at any moment.
pub fn find(id: i64) -> Option<&'static Thread> {
    lifecycle::records().find(|thread| id != 0 && thread.activity.java_id.load(Relaxed) == id)
}

/// Forgets the time that every thread has spent in stalls.
pub fn reset_stall_times() {
    for thread in lifecycle::records() {
        thread.activity.blocked.reset_time();
        thread.activity.waited.reset_time();
    }
}

/// What one thread counts about itself.
#[derive(Default)]
pub struct Activity {
    /// `Thread.getId` while the thread is alive, and else zero.
    java_id: AtomicI64,
    clock: Mutex<Option<CpuClock>>,
    /// Its waits to enter a monitor.
    pub blocked: Stalls,
    /// Its sleeps, parks and calls of `Object.wait`.
    pub waited: Stalls,
}

impl Activity {
    /// The thread's processor time, once it runs.
    pub fn clock(&self) -> Option<CpuClock> {
        *self.clock.lock()
    }

    pub(crate) fn start_clock(&self) {
        *self.clock.lock() = Some(CpuClock::current());
    }

    pub(crate) fn stalls(&self, status: Status) -> &Stalls {
        if status == Status::Blocked { &self.blocked } else { &self.waited }
    }
}

/// A thread's stalls of one kind. Only that thread counts them, so counting needs no atomic addition.
#[derive(Default)]
pub struct Stalls {
    count: AtomicU64,
    /// The nanoseconds of those that are over.
    nanos: AtomicU64,
    /// The uptime at which the present stall began, if it is being timed; else zero.
    since: AtomicU64,
}

impl Stalls {
    /// How many have begun.
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// The length of those that began while [`TIMING_STALLS`] was set, up to now.
    pub fn time(&self) -> Duration {
        let present = match self.since.load(Relaxed) {
            0 => 0,
            since => uptime_nanos() - since,
        };
        Duration::from_nanos(self.nanos.load(Relaxed) + present)
    }

    pub(crate) fn begin(&self) {
        self.count.store(self.count() + 1, Relaxed);
        if TIMING_STALLS.load(Relaxed) {
            self.since.store(uptime_nanos(), Relaxed);
        }
    }

    pub(crate) fn end(&self) {
        if self.since.load(Relaxed) != 0 {
            self.nanos.store(self.time().as_nanos() as u64, Relaxed);
            self.since.store(0, Relaxed);
        }
    }

    fn reset_time(&self) {
        self.nanos.store(0, Relaxed);
        self.since.store(0, Relaxed);
    }
}

fn uptime_nanos() -> u64 {
    vm().uptime().as_nanos() as u64
}

impl Cx {
    /// The bytes of the objects that this thread has made.
    pub fn allocated_bytes(&self) -> u64 {
        self.with_tlab(|tlab| tlab.allocated_bytes())
    }

    /// Leaves the thread's record fit for another thread. Its TLAB has been retired.
    pub(crate) fn close_accounts(&self) {
        ALLOCATED_BY_DETACHED.fetch_add(self.with_tlab(std::mem::take).allocated_bytes(), Relaxed);
        *self.activity.clock.lock() = None;
        for stalls in [&self.activity.blocked, &self.activity.waited] {
            stalls.count.store(0, Relaxed);
            stalls.reset_time();
        }
    }
}

impl Stopped<'_> {
    /// The bytes of the objects that a thread has made.
    pub fn allocated_bytes(&self, thread: &Thread) -> u64 {
        // SAFETY: the thread is stopped, or is this one.
        unsafe { &*thread.running().tlab.get() }.allocated_bytes()
    }

    /// The bytes of the objects that all threads have made, ended ones included.
    pub fn total_allocated_bytes(&self) -> u64 {
        let attached: u64 = self.threads().iter().map(|thread| self.allocated_bytes(thread)).sum();
        attached + ALLOCATED_BY_DETACHED.load(Relaxed)
    }
}
