//! Stopping every thread at a point where its references are known.
//!
//! Two words per thread carry the protocol. The thread sets `is_safe` while it is in native code or blocked, and
//! so cannot touch the heap. The thread that stops the world
//! 1. takes the thread list, which also keeps out other such threads,
//! 2. sets `REQUESTED` in each thread's `status` and raises its stack limit, so that polls and calls notice,
//! 3. waits until each is safe, does its work, and clears the requests.
//!
//! A thread that comes back clears `is_safe` and then looks for a request. With a fence between, either it or the
//! stopping thread sees the other. Calls of C are too frequent to pay for that fence, so the stopping thread
//! makes it for them, through [`os::membarrier`], and only if it finds a thread in C. Leaving needs no fence.
//!
//! Nor does a switch to or from a [continuation](crate::continuations), since the system thread stays in the VM.
//! The record that it leaves is marked `IDLE`, and the stopping thread follows it to the next.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::compiler_fence;
use std::time::{Duration, Instant};

use os::{futex, membarrier};
use parking_lot::Mutex;

use super::{Cx, Thread};
use crate::vm;

/// The values of `is_safe`, for a thread that will come back with a fence and for one that will not.
const SAFE: u32 = 1;
const SAFE_UNFENCED: u32 = 2;
/// The record is neither running nor safe, since its system thread runs another.
const IDLE: u32 = 3;

const REQUESTED: u32 = 2;
/// No part of the protocol: see [`pending_error`](super::pending_error).
pub(super) const FAILED_ACCESS: u32 = 4;
/// Nor are these: see [`control`](super::control).
pub(super) const STOPPED: u32 = 8;
pub(super) const SUSPENDED: u32 = 16;

/// A thread that gives way without a fence may, in theory, miss that it is awaited. This bounds the cost.
pub(super) const UNFENCED_WAIT: Option<Duration> = Some(Duration::from_millis(1));

/// The attached threads. Only a safe thread waits for this lock.
pub(crate) type ThreadList = Mutex<Vec<&'static Thread>>;

/// Proof that every other thread is stopped.
pub struct Stopped<'a> {
    threads: &'a [&'static Thread],
    interrupted_any: bool,
}

impl Stopped<'_> {
    /// Every attached platform thread, the calling one included.
    pub fn threads(&self) -> &[&'static Thread] {
        self.threads
    }
}

impl Thread {
    /// Says whether it was running.
    fn ask_to_stop(&self) -> bool {
        let was_running = self.is_safe.load(Relaxed) == 0;
        self.status.fetch_or(REQUESTED, SeqCst);
        self.stack_limit.store(usize::MAX, Relaxed);
        was_running
    }

    /// Says whether the record is safe, rather than idle. `has_fenced` says whether every thread has passed a fence
    /// since this one was asked to stop.
    fn wait_until_still(&self, has_fenced: &mut bool) -> bool {
        loop {
            match self.is_safe.load(SeqCst) {
                0 => {
                    // A fiber that changes stack may have undone this.
                    self.stack_limit.store(usize::MAX, Relaxed);
                    futex::wait(&self.is_safe, 0, UNFENCED_WAIT);
                }
                SAFE_UNFENCED if !std::mem::replace(has_fenced, true) => membarrier::fence_all_threads(),
                word => return word != IDLE,
            }
        }
    }

    /// Makes `next` the record that runs in place of this one, on the calling thread. This is no safepoint.
    #[inline]
    pub(crate) fn give_way_to(&self, next: &'static Self, carrier: &Self) {
        Self::set_current(Some(next));
        next.is_safe.store(0, Relaxed);
        carrier.mount.running.store(ptr::from_ref(next).cast_mut(), Release);
        self.become_still(IDLE);
    }

    #[inline]
    fn become_still(&self, state: u32) {
        self.is_safe.store(state, Release);
        if self.status.load(Relaxed) != 0 {
            self.wake_stopper();
        }
    }

    #[cold]
    #[inline(never)]
    fn wake_stopper(&self) {
        futex::wake_all(&self.is_safe);
    }
}

impl Cx {
    /// Whether another thread is waiting for this one to reach a safepoint, or it has another reason to poll.
    #[inline]
    pub fn safepoint_requested(&self) -> bool {
        self.status.load(Relaxed) != 0
    }

    /// A safepoint: stops here if another thread has asked.
    #[inline]
    pub fn poll(&mut self) {
        while self.status.load(Relaxed) & (REQUESTED | SUSPENDED) != 0 {
            let thread = self.thread();
            self.blocking(|| thread.wait_while_suspended());
            // Going round again for a request would let one collection after another starve the thread.
            if !thread.is_suspended() {
                break;
            }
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
        self.become_still(SAFE);
    }

    /// Like [`leave_vm`](Self::leave_vm), for C code that may be brief. Coming back costs less, and a safepoint
    /// meanwhile costs more.
    ///
    /// # Safety
    /// The same.
    #[inline]
    pub unsafe fn leave_for_c(&mut self) {
        self.become_still(if membarrier::is_enabled() { SAFE_UNFENCED } else { SAFE });
    }

    /// Like [`blocking`](Self::blocking), in the manner of [`leave_for_c`](Self::leave_for_c).
    #[inline(always)]
    pub fn in_c<T>(&mut self, code: impl FnOnce() -> T) -> T {
        // SAFETY: C code reaches this context only by entering the VM.
        unsafe { self.leave_for_c() };
        let result = code();
        self.enter_vm();
        result
    }

    /// Comes back after [`leave_vm`](Self::leave_vm), first waiting out any safepoint.
    #[inline]
    pub fn enter_vm(&mut self) {
        if !self.try_to_enter() {
            self.wait_to_enter();
        }
    }

    #[inline]
    fn try_to_enter(&self) -> bool {
        if self.is_safe.load(Relaxed) == SAFE_UNFENCED {
            self.is_safe.store(0, Relaxed);
            compiler_fence(SeqCst);
        } else {
            let was_safe = self.is_safe.swap(0, SeqCst) != 0;
            assert!(
                was_safe,
                "the thread is in the VM already: has a critical foreign function called Java?"
            );
        }
        self.status.load(SeqCst) & REQUESTED == 0
    }

    #[cold]
    fn wait_to_enter(&mut self) {
        loop {
            // SAFETY: the context is not used until the thread has entered.
            unsafe { self.leave_vm() };
            while let status = self.status.load(Acquire)
                && status & REQUESTED != 0
            {
                futex::wait(&self.status, status, None);
            }
            if self.try_to_enter() {
                return;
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
        let threads = self.blocking(|| {
            super::postponed::start_all();
            vm().threads.lock()
        });
        let (asked, interrupted_any) = self.stop_others(&threads);
        let result = work(self, &Stopped { threads: &threads, interrupted_any });
        // A thread that goes on may give any of the fibers another stack.
        for thread in &asked {
            thread.stack_limit.store(thread.true_stack_limit.load(Relaxed), Relaxed);
        }
        for thread in asked {
            thread.status.fetch_and(!REQUESTED, AcqRel);
            futex::wake_all(&thread.status);
        }
        result
    }

    /// Gives the records that it has asked to stop, and says whether any of them was running.
    fn stop_others(&self, threads: &[&'static Thread]) -> (Vec<&'static Thread>, bool) {
        let others = || threads.iter().filter(|&&thread| !ptr::eq(thread, self.platform()));
        // Every switch passes through the platform thread's own record, so none can outrun the requests.
        let mut asked: Vec<_> = others().copied().collect();
        asked.extend(others().map(|thread| thread.running()).filter(|thread| thread.fiber().is_some()));
        let mut interrupted_any = asked.iter().fold(false, |any, thread| any | thread.ask_to_stop());
        let mut has_fenced = false;
        for &platform in others() {
            let mut thread = platform;
            while !(thread.wait_until_still(&mut has_fenced) && ptr::eq(thread, platform.running())) {
                thread = platform.running();
                if thread.status.load(Relaxed) & REQUESTED == 0 {
                    interrupted_any |= thread.ask_to_stop();
                    asked.push(thread);
                    has_fenced = false;
                }
            }
        }
        (asked, interrupted_any)
    }
}
