//! Locking without atomic instructions, for a thread that has its locks to itself.
//!
//! The bias belongs to a thread, and not to an object or a class. While a thread has it, every thin lock word that
//! names the thread is its own to change with plain stores, and an unlocked one goes on naming it. Any other thread that
//! would change such a word first *revokes* the bias, for all those words at once:
//!
//! | The owner | The other thread |
//! | --- | --- |
//! | Sets `is_busy` | Clears `word` |
//! | Reads `word`, and if that is set, changes the lock word | Has every thread pass a fence |
//! | Clears `is_busy` | Waits until `is_busy` is clear |
//!
//! So either the owner sees that the bias is gone, or the other waits for its store. No safepoint is needed.
//!
//! A thread earns the bias by locking a number of times with compare-and-swap, and that number doubles each time. So
//! the revocations of a thread that does share its locks cost a small and falling part of what those locks cost anyway.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, compiler_fence};

use os::membarrier;
use parking_lot::Mutex;

use super::{HOLD, MAX_HOLDS, thin_lock_owner};
use crate::continuations::Fiber;
use crate::threads::lifecycle;
use crate::{Cx, Thread, image, vm};

/// The `word` of a thread without the bias. No lock word is near it, since there are never so many monitors.
const NONE: u32 = 0x8000_0002;
/// A revocation costs about as much as a thousand locks.
const FIRST_PRICE: i32 = 1 << 13;
const HIGHEST_PRICE: i32 = 1 << 22;

/// A thread's part in this. Compiled code does what [`Cx::hold_biased`] does, and counts down.
pub(crate) struct Bias {
    /// With the bias, the lock word that names the thread and is not held.
    word: AtomicU32,
    is_busy: AtomicU32,
    /// The locks still to be taken by compare-and-swap before the thread asks for the bias.
    countdown: Cell<i32>,
    price: Cell<i32>,
    /// Keeps the thread from taking the bias while another relies on its absence.
    lock: Mutex<()>,
}

impl Default for Bias {
    fn default() -> Self {
        let (countdown, price) = (Cell::new(FIRST_PRICE), Cell::new(FIRST_PRICE));
        Self {
            word: AtomicU32::new(NONE),
            is_busy: AtomicU32::new(0),
            countdown,
            price,
            lock: Mutex::new(()),
        }
    }
}

impl Thread {
    /// Where compiled code finds the `u32` that its biased lock words have when they are not held.
    pub const BIAS_WORD_OFFSET: usize = offset_of!(Self, bias.word);
    /// Where it finds the `u32` to set while it looks at that.
    pub const BIAS_BUSY_OFFSET: usize = offset_of!(Self, bias.is_busy);
    /// Where it finds the `i32` to count down with each other lock, and that must not go below zero there.
    pub const BIAS_COUNTDOWN_OFFSET: usize = offset_of!(Self, bias.countdown);

    /// For a record that is about to lock in another's name.
    #[inline]
    pub(crate) fn give_up_bias(&self) {
        self.bias.word.store(NONE, Release);
    }
}

impl Cx {
    /// Holds a lock once more or once less, if it is biased to this thread and its count allows.
    #[inline]
    pub(super) fn hold_biased(&self, cell: &AtomicU32, is_entering: bool) -> bool {
        self.bias.is_busy.store(1, Relaxed);
        compiler_fence(SeqCst);
        let word = cell.load(Relaxed);
        let holds = (word ^ self.bias.word.load(Relaxed)).rotate_right(HOLD.ilog2());
        let is_allowed = holds.wrapping_sub((!is_entering).into()) < MAX_HOLDS;
        if is_allowed {
            cell.store(if is_entering { word + HOLD } else { word - HOLD }, Release);
        }
        self.bias.is_busy.store(0, Release);
        is_allowed
    }

    /// Counts a lock that takes a compare-and-swap.
    #[inline]
    pub(super) fn count_unbiased_lock(&self) {
        if self.bias.countdown.replace(self.bias.countdown.get() - 1) <= 0 {
            self.ask_for_bias();
        }
    }

    /// Where stores may pass each other, the owner would need fences, which cost what the bias saves.
    #[cold]
    fn ask_for_bias(&self) {
        let bias = &self.bias;
        let is_possible =
            cfg!(target_arch = "x86_64") && membarrier::is_enabled() && vm().flags.use_biased_locking;
        if is_possible
            && bias.word.load(Relaxed) == NONE
            && self.id() == self.own_id
            && !image::is_being_prepared()
        {
            let _lock = bias.lock.lock();
            bias.word.store(self.lock_word.get() - HOLD, Relaxed);
            bias.price.set((bias.price.get() * 2).min(HIGHEST_PRICE));
        }
        bias.countdown.set(bias.price.get());
    }

    /// A compare-and-swap on a thin lock word, whichever thread it names.
    pub(super) fn replace_thin(&self, cell: &AtomicU32, old: u32, new: u32) -> bool {
        let exchange = || cell.compare_exchange(old, new, AcqRel, Relaxed).is_ok();
        let id = thin_lock_owner(old);
        if id == self.id() {
            return exchange();
        }
        let bias =
            &Fiber::with_id(id).map_or_else(|| lifecycle::record_with_id(id), |fiber| &fiber.thread).bias;
        let _lock = bias.lock.lock();
        if bias.word.load(Acquire) != NONE {
            bias.word.store(NONE, Relaxed);
            membarrier::fence_all_threads();
            while bias.is_busy.load(Acquire) != 0 {
                std::thread::yield_now();
            }
        }
        exchange()
    }
}
