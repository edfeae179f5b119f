//! Critical regions, in which C code has the address of an array.
//!
//! The heap cannot pin an object, so a collection waits until no region is open. It waits with the world running,
//! since the thread in the region may need another one to get on; other safepoints do not wait at all. Meanwhile
//! no thread opens its first region, or overlapping regions could put the collection off for ever.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use os::futex;
use protocols::handshake::UNFENCED_WAIT;

use super::{Cx, Stopped, Thread};

/// How many threads wait to collect.
static COLLECTORS: AtomicU32 = AtomicU32::new(0);

impl Thread {
    /// How many critical regions the thread has open.
    #[inline]
    pub fn critical_regions(&self) -> u32 {
        self.critical_regions.load(Acquire)
    }

    /// Ends all but the `count` oldest regions of the calling thread, which need not be in the VM.
    #[inline]
    pub fn limit_critical_regions(&self, count: u32) {
        if self.critical_regions() > count {
            self.critical_regions.store(count, Release);
            if COLLECTORS.load(Relaxed) != 0 {
                futex::wake_all(&self.critical_regions);
            }
        }
    }
}

impl Cx {
    /// Opens a region. No object moves from this call's return until the region ends.
    #[inline]
    pub fn begin_critical_region(&mut self) {
        let open = self.critical_regions();
        while open == 0
            && let waiting @ 1.. = COLLECTORS.load(Relaxed)
        {
            self.blocking(|| futex::wait(&COLLECTORS, waiting, None));
        }
        self.critical_regions.store(open + 1, Relaxed);
    }

    /// Like [`stop_the_world`](Self::stop_the_world), for `work` that moves objects. It gives `None` if the
    /// calling thread has a region open, and so would wait for itself.
    pub(crate) fn stop_to_collect<T>(&mut self, mut work: impl FnMut(&Cx, &Stopped<'_>) -> T) -> Option<T> {
        if self.critical_regions() != 0 {
            return None;
        }
        let mut attempt = |cx: &mut Cx| {
            cx.stop_the_world(|cx, world| {
                let mut running = world.threads().iter().map(|thread| thread.running());
                let obstacle = running.find(|thread| thread.critical_regions() != 0);
                obstacle.map_or_else(|| Ok(work(cx, world)), Err)
            })
        };
        let mut outcome = attempt(self);
        if outcome.is_err() {
            COLLECTORS.fetch_add(1, SeqCst);
            while let Err(obstacle) = outcome {
                while let open @ 1.. = obstacle.critical_regions() {
                    self.blocking(|| futex::wait(&obstacle.critical_regions, open, UNFENCED_WAIT));
                }
                outcome = attempt(self);
            }
            COLLECTORS.fetch_sub(1, SeqCst);
            futex::wake_all(&COLLECTORS);
        }
        outcome.ok()
    }
}
