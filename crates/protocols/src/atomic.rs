//! The words that protocols are made of.

use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, compiler_fence};
use std::time::{Duration, Instant};

use os::{futex, membarrier};

/// About what it costs to sleep and be woken.
const LINGERING: Duration = Duration::from_micros(50);

/// An atomic integer. The methods are those of `std`.
#[expect(missing_docs)]
pub trait Atomic<T> {
    fn load(&self, order: Ordering) -> T;
    fn store(&self, value: T, order: Ordering);
    fn swap(&self, value: T, order: Ordering) -> T;
    fn fetch_or(&self, bits: T, order: Ordering) -> T;
    fn fetch_and(&self, bits: T, order: Ordering) -> T;
    /// A strong and relaxed compare-and-swap.
    fn replace(&self, expected: T, new: T) -> Result<T, T>;
}

macro_rules! atomics {
    ($($atomic:ident of $value:ty),*) => {$(
        impl Atomic<$value> for $atomic {
            #[inline(always)]
            fn load(&self, order: Ordering) -> $value {
                self.load(order)
            }

            #[inline(always)]
            fn store(&self, value: $value, order: Ordering) {
                self.store(value, order);
            }

            #[inline(always)]
            fn swap(&self, value: $value, order: Ordering) -> $value {
                self.swap(value, order)
            }

            #[inline(always)]
            fn fetch_or(&self, bits: $value, order: Ordering) -> $value {
                self.fetch_or(bits, order)
            }

            #[inline(always)]
            fn fetch_and(&self, bits: $value, order: Ordering) -> $value {
                self.fetch_and(bits, order)
            }

            #[inline(always)]
            fn replace(&self, expected: $value, new: $value) -> Result<$value, $value> {
                self.compare_exchange(expected, new, Relaxed, Relaxed)
            }
        }
    )*};
}

atomics!(AtomicU8 of u8, AtomicU32 of u32, AtomicU64 of u64);

/// A word that threads wait on, and the fences that go with it.
pub trait Futex: Atomic<u32> {
    /// Waits briefly, without sleeping, while the word holds `expected`. Says whether it has changed.
    fn linger(&self, expected: u32) -> bool;

    /// Sleeps while the word holds `expected`, for at most `timeout`. It may return early.
    fn wait(&self, expected: u32, timeout: Option<Duration>);

    /// Wakes every sleeper.
    fn wake_all(&self);

    /// A full fence, but only as seen from a thread that calls [`heavy_fence`](Self::heavy_fence).
    fn light_fence();

    /// Makes a fence on behalf of every thread.
    fn heavy_fence();
}

impl Futex for AtomicU32 {
    fn linger(&self, expected: u32) -> bool {
        let started = Instant::now();
        while self.load(Relaxed) == expected {
            if started.elapsed() >= LINGERING {
                return false;
            }
            // The thread that is awaited may need this processor.
            std::thread::yield_now();
        }
        true
    }

    fn wait(&self, expected: u32, timeout: Option<Duration>) {
        futex::wait(self, expected, timeout);
    }

    fn wake_all(&self) {
        futex::wake_all(self);
    }

    #[inline(always)]
    fn light_fence() {
        compiler_fence(SeqCst);
    }

    fn heavy_fence() {
        membarrier::fence_all_threads();
    }
}
