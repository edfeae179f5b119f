//! The system's clocks.

use std::time::Duration;

/// The time since some fixed moment. It never goes back.
#[inline]
pub fn monotonic() -> Duration {
    read(libc::CLOCK_MONOTONIC).unwrap_or_default()
}

/// The time since the start of 1970, UTC.
#[inline]
pub fn since_epoch() -> Duration {
    read(libc::CLOCK_REALTIME).unwrap_or_default()
}

/// The processor time of one thread, which any thread may read.
#[derive(Clone, Copy, Debug)]
pub struct CpuClock(libc::clockid_t);

impl CpuClock {
    /// The calling thread's clock.
    pub fn current() -> Self {
        let mut id = 0;
        // SAFETY: the thread is alive, so the call succeeds and fills `id`.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) };
        Self(id)
    }

    /// The time in user and kernel mode; `None` once the thread has ended.
    pub fn total(self) -> Option<Duration> {
        read(self.0)
    }

    /// The time in user mode alone.
    pub fn user(self) -> Option<Duration> {
        // On Linux the low two bits of the id choose what the clock counts.
        const USER_MODE: libc::clockid_t = 1;
        Self(self.0 & !3 | USER_MODE).total()
    }
}

#[inline]
fn read(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    let succeeded = unsafe { libc::clock_gettime(clock, &raw mut time) } == 0;
    succeeded.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
