//! How one thread stops another.
//!
//! Two words carry the protocol. The thread sets `is_safe` while it is in native code or blocked, and so cannot touch the
//! heap. The stopping thread sets [`REQUESTED`] in `status`, waits until the thread is safe, does its work, and clears it.
//!
//! A thread that comes back clears `is_safe` and then looks for a request. With a fence between, either it or the
//! stopping thread sees the other. Calls of C are too frequent to pay for that fence, so the stopping thread
//! makes it for them, and only if it finds a thread in C. Leaving needs no fence.
//!
//! Most pauses are shorter than a sleep, so both sides [linger](Futex::linger) first.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use crate::Futex;

/// The values of `is_safe`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum State {
    /// The thread may touch the heap.
    Running,
    /// It will come back with a fence.
    Safe,
    /// It will come back without one.
    SafeUnfenced,
    /// The record is neither running nor safe, since its system thread runs another.
    Idle,
}

const RUNNING: u32 = State::Running as u32;
const SAFE_UNFENCED: u32 = State::SafeUnfenced as u32;

/// The bit of `status` that asks the thread to stop. The bits above it are no part of the protocol.
pub const REQUESTED: u32 = 2;
/// The thread sleeps until the request ends. Most threads are blocked elsewhere, and need no waking.
const ASLEEP: u32 = 1;

/// A thread that gives way without a fence may, in theory, miss that it is awaited. This bounds the cost.
pub const UNFENCED_WAIT: Option<Duration> = Some(Duration::from_millis(1));

/// The two words of one thread.
pub struct Handshake<'a, W> {
    /// Zero while the thread may just go on running.
    pub status: &'a W,
    /// A [`State`], which only the thread itself writes.
    pub is_safe: &'a W,
}

/// The stopping thread's side.
impl<W: Futex> Handshake<'_, W> {
    /// Says whether the thread was running.
    pub fn ask_to_stop(&self) -> bool {
        let was_running = self.is_safe.load(Relaxed) == RUNNING;
        self.status.fetch_or(REQUESTED, SeqCst);
        was_running
    }

    /// Says whether the record is safe, rather than idle. `has_fenced` says whether every thread has passed a fence
    /// since this one was asked to stop. `remind` is called before each wait.
    pub fn wait_until_still(&self, has_fenced: &mut bool, remind: impl Fn()) -> bool {
        loop {
            match self.is_safe.load(SeqCst) {
                RUNNING => {
                    remind();
                    if !self.is_safe.linger(RUNNING) {
                        self.is_safe.wait(RUNNING, UNFENCED_WAIT);
                    }
                }
                SAFE_UNFENCED if !std::mem::replace(has_fenced, true) => W::heavy_fence(),
                state => return state != State::Idle as u32,
            }
        }
    }

    /// Lets the thread go on.
    pub fn release(&self) {
        if self.status.fetch_and(!(REQUESTED | ASLEEP), AcqRel) & ASLEEP != 0 {
            self.status.wake_all();
        }
    }
}

/// The thread's own side.
impl<W: Futex> Handshake<'_, W> {
    /// Stops running.
    #[inline(always)]
    pub fn become_still(&self, state: State) {
        self.is_safe.store(state as u32, Release);
        if self.status.load(Relaxed) != 0 {
            wake_stopper(self.is_safe);
        }
    }

    /// Comes back from being safe, first waiting out any request.
    #[inline(always)]
    pub fn enter(&self) {
        if !self.try_to_enter() {
            Self::wait_to_enter(self.status, self.is_safe);
        }
    }

    #[inline(always)]
    fn try_to_enter(&self) -> bool {
        if self.is_safe.load(Relaxed) == SAFE_UNFENCED {
            self.is_safe.store(RUNNING, Relaxed);
            W::light_fence();
        } else {
            let was_safe = self.is_safe.swap(RUNNING, SeqCst) != RUNNING;
            assert!(
                was_safe,
                "the thread is in the VM already: has a critical foreign function called Java?"
            );
        }
        self.status.load(SeqCst) & REQUESTED == 0
    }

    /// It takes the words apart, so that the usual path builds nothing in memory.
    #[cold]
    fn wait_to_enter(status: &W, is_safe: &W) {
        let this = Handshake { status, is_safe };
        loop {
            this.become_still(State::Safe);
            while let seen = status.load(Acquire)
                && seen & REQUESTED != 0
            {
                if !status.linger(seen) && status.replace(seen, seen | ASLEEP).is_ok() {
                    status.wait(seen | ASLEEP, None);
                }
            }
            if this.try_to_enter() {
                return;
            }
        }
    }
}

#[cold]
#[inline(never)]
fn wake_stopper(is_safe: &impl Futex) {
    is_safe.wake_all();
}
