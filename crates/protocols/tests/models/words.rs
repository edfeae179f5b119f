//! The protocols' words, on `loom`.

use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};
use std::time::Duration;

use loom::sync::atomic::{AtomicU64, fence};
use loom::sync::{Condvar, Mutex};
use tenure_protocols::{Atomic, Futex};

/// A fault to plant, which shows that a model can fail.
pub type Flaw = u8;
pub const SOUND: Flaw = 0;
pub const SWAP_IS_NOT_ATOMIC: Flaw = 1;
pub const NO_HEAVY_FENCE: Flaw = 2;

#[derive(Default)]
pub struct Word<const FLAW: Flaw> {
    value: AtomicU64,
    sleepers: Mutex<()>,
    woken: Condvar,
}

impl<const FLAW: Flaw> Word<FLAW> {
    pub fn new(value: u64) -> Self {
        Self { value: AtomicU64::new(value), ..Self::default() }
    }

    /// `loom` takes a `SeqCst` access for a weaker one, but knows the fence, which such an instruction is on x86-64.
    fn change<T: TryFrom<u64>>(&self, order: Ordering, change: impl FnOnce(&AtomicU64) -> u64) -> T {
        let old = change(&self.value);
        if order == SeqCst {
            fence(SeqCst);
        }
        narrow(old)
    }
}

fn narrow<T: TryFrom<u64>>(value: u64) -> T {
    value.try_into().ok().unwrap()
}

impl<T: Into<u64> + TryFrom<u64> + Copy, const FLAW: Flaw> Atomic<T> for Word<FLAW> {
    fn load(&self, order: Ordering) -> T {
        narrow(self.value.load(order))
    }

    /// A swap, since `loom` lets a compare-and-swap that races with a plain store hide it, as no processor does.
    fn store(&self, value: T, order: Ordering) {
        self.value.swap(value.into(), order);
    }

    fn swap(&self, value: T, order: Ordering) -> T {
        self.change(order, |word| word.swap(value.into(), order))
    }

    fn fetch_or(&self, bits: T, order: Ordering) -> T {
        self.change(order, |word| word.fetch_or(bits.into(), order))
    }

    fn fetch_and(&self, bits: T, order: Ordering) -> T {
        self.change(order, |word| word.fetch_and(bits.into(), order))
    }

    fn replace(&self, expected: T, new: T) -> Result<T, T> {
        if FLAW == SWAP_IS_NOT_ATOMIC {
            self.store(new, Relaxed);
            return Ok(expected);
        }
        self.value.compare_exchange(expected.into(), new.into(), Relaxed, Relaxed).map(narrow).map_err(narrow)
    }
}

impl<const FLAW: Flaw> Futex for Word<FLAW> {
    fn linger(&self, expected: u32) -> bool {
        self.value.load(Relaxed) != expected.into()
    }

    fn wait(&self, expected: u32, timeout: Option<Duration>) {
        if timeout.is_some() {
            return loom::thread::yield_now();
        }
        let sleepers = self.sleepers.lock().unwrap();
        if self.value.load(Relaxed) == expected.into() {
            drop(self.woken.wait(sleepers));
        }
    }

    fn wake_all(&self) {
        let _sleepers = self.sleepers.lock().unwrap();
        self.woken.notify_all();
    }

    fn light_fence() {
        if FLAW != NO_HEAVY_FENCE {
            fence(SeqCst);
        }
    }

    fn heavy_fence() {
        if FLAW != NO_HEAVY_FENCE {
            fence(SeqCst);
        }
    }
}
