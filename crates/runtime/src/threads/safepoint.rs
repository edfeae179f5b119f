//! Stopping every thread at a point where its references are known.
//!
//! One word per thread carries the protocol. The thread sets `SAFE` while it is in native code or blocked, and
//! so cannot touch the heap. The thread that stops the world
//! 1. takes the thread list, which also keeps out other such threads,
//! 2. sets `REQUESTED` on each thread and raises its stack limit, so that polls and calls notice,
//! 3. waits until each is `SAFE`, does its work, and clears the requests.
//!
//! A thread leaves `SAFE` only by a compare-and-swap that fails while `REQUESTED` is set.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::time::Instant;

use os::futex;
use parking_lot::Mutex;

use super::{Cx, Thread};
use crate::vm;

pub(super) const SAFE: u32 = 1;
const REQUESTED: u32 = 2;
/// No part of the protocol: see [`failed_access`](super::failed_access).
pub(super) const FAILED_ACCESS: u32 = 4;

/// The attached threads. Only a `SAFE` thread waits for this lock.
pub(crate) type ThreadList = Mutex<Vec<&'static Thread>>;

/// Proof that every other thread is stopped.
pub struct Stopped<'a> {
    threads: &'a [&'static Thread],
    interrupted_any: bool,
}

impl Stopped<'_> {
    /// Every attached thread, the calling one included.
    pub fn threads(&self) -> &[&'static Thread] {
        self.threads
    }
}

impl Cx {
    /// Whether another thread is waiting for this one to reach a safepoint, or an access has failed.
    #[inline]
    pub fn safepoint_requested(&self) -> bool {
        self.status.load(Relaxed) != 0
    }

    /// A safepoint: stops here if another thread has asked.
    #[inline]
    pub fn poll(&mut self) {
        if self.status.load(Relaxed) & REQUESTED != 0 {
            self.blocking(|| ());
        }
    }

    /// Runs something that may wait, and that does not touch the heap, without holding up safepoints.
    #[inline]
    pub fn blocking<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        // SAFETY: `wait` cannot reach this context, which is borrowed.
        unsafe { self.leave_vm() };
        let result = wait();
        self.enter_vm();
        result
    }

    /// Lets safepoints pass without this thread.
    ///
    /// # Safety
    /// The context is not used until [`enter_vm`](Self::enter_vm).
    #[inline]
    pub unsafe fn leave_vm(&mut self) {
        if self.status.fetch_add(SAFE, AcqRel) != 0 {
            futex::wake_all(&self.status);
        }
    }

    /// Comes back after [`leave_vm`](Self::leave_vm), first waiting out any safepoint.
    #[inline]
    pub fn enter_vm(&mut self) {
        let mut mark = 0;
        while let Err(status) = self.status.compare_exchange(SAFE | mark, mark, Acquire, Relaxed) {
            assert!(status & SAFE != 0, "the thread is in the VM already");
            mark = status & FAILED_ACCESS;
            if status & REQUESTED != 0 {
                futex::wait(&self.status, status, None);
            }
        }
    }

    /// Like [`stop_the_world`](Self::stop_the_world), for looking at other threads. If any of them was running,
    /// the caller then waits as long as it held them up, so that a monitoring loop cannot starve the program.
    pub fn inspect_the_world<T>(&mut self, work: impl FnOnce(&Cx, &Stopped<'_>) -> T) -> T {
        let started = Instant::now();
        let (result, interrupted) = self.stop_the_world(|cx, world| (work(cx, world), world.interrupted_any));
        if interrupted {
            self.blocking(|| std::thread::sleep(started.elapsed()));
        }
        result
    }

    /// Stops every other thread and never lets it go on. The calling thread is no longer attached afterwards.
    pub fn stop_the_world_for_good(&mut self) {
        let threads = self.blocking(|| vm().threads.lock());
        self.stop_others(&threads);
        std::mem::forget(threads);
        Thread::set_current(None);
    }

    /// Runs `work` while every other thread is stopped. `work` must not allocate Java objects or run Java code.
    pub fn stop_the_world<T>(&mut self, work: impl FnOnce(&Cx, &Stopped<'_>) -> T) -> T {
        let threads = self.blocking(|| vm().threads.lock());
        let interrupted_any = self.stop_others(&threads);
        let result = work(self, &Stopped { threads: &threads, interrupted_any });
        for thread in threads.iter().filter(|thread| thread.id() != self.id()) {
            thread.stack_limit.store(thread.true_stack_limit.load(Relaxed), Relaxed);
            thread.status.fetch_and(!REQUESTED, AcqRel);
            futex::wake_all(&thread.status);
        }
        result
    }

    /// Says whether any of them was running.
    fn stop_others(&self, threads: &[&Thread]) -> bool {
        let others = || threads.iter().filter(|thread| thread.id() != self.id());
        let mut interrupted_any = false;
        for thread in others() {
            interrupted_any |= thread.status.fetch_or(REQUESTED, AcqRel) & SAFE == 0;
            thread.stack_limit.store(usize::MAX, Relaxed);
        }
        for thread in others() {
            while let status = thread.status.load(Acquire)
                && status & SAFE == 0
            {
                futex::wait(&thread.status, status, None);
            }
        }
        interrupted_any
    }
}
