//! Stopping every thread at a point where its references are known.
//!
//! The thread that stops the world
//! 1. takes the thread list, which also keeps out other such threads,
//! 2. starts a [handshake](protocols::handshake) with each thread and raises its stack limit, so that polls and calls notice,
//! 3. waits until each is safe, does its work, and releases them.
//!
//! A switch to or from a [continuation](crate::continuations) needs no fence, since the system thread stays in the VM.
//! The record that it leaves is marked idle, and the stopping thread follows it to the next.

use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Instant;

use os::membarrier;
use parking_lot::Mutex;
use protocols::handshake::{Handshake, REQUESTED, State};

use super::{Cx, Thread};
use crate::vm;

/// A bit of `status` beside the handshake's: see [`pending_error`](super::pending_error).
pub(super) const FAILED_ACCESS: u32 = REQUESTED << 1;
/// Two more: see [`control`](super::control).
pub(super) const STOPPED: u32 = REQUESTED << 2;
pub(super) const SUSPENDED: u32 = REQUESTED << 3;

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
    #[inline(always)]
    fn handshake(&self) -> Handshake<'_, AtomicU32> {
        Handshake { status: &self.status, is_safe: &self.is_safe }
    }

    /// Says whether it was running.
    fn ask_to_stop(&self) -> bool {
        let was_running = self.handshake().ask_to_stop();
        self.stack_limit.store(usize::MAX, Relaxed);
        was_running
    }

    fn wait_until_still(&self, has_fenced: &mut bool) -> bool {
        // A fiber that changes stack may have lowered its limit again.
        self.handshake().wait_until_still(has_fenced, || self.stack_limit.store(usize::MAX, Relaxed))
    }

    /// Makes `next` the record that runs in place of this one, on the calling thread. This is no safepoint.
    #[inline]
    pub(crate) fn give_way_to(&self, next: &'static Self, carrier: &Self) {
        Self::set_current(Some(next));
        next.is_safe.store(State::Running as u32, Relaxed);
        carrier.mount.running.store(ptr::from_ref(next).cast_mut(), Release);
        self.handshake().become_still(State::Idle);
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
        self.handshake().become_still(State::Safe);
    }

    /// Like [`leave_vm`](Self::leave_vm), for C code that may be brief. Coming back costs less, and a safepoint
    /// meanwhile costs more.
    ///
    /// # Safety
    /// The same.
    #[inline]
    pub unsafe fn leave_for_c(&mut self) {
        self.handshake().become_still(if membarrier::is_enabled() {
            State::SafeUnfenced
        } else {
            State::Safe
        });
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
        self.handshake().enter();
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
        asked.iter().for_each(|thread| thread.handshake().release());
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
