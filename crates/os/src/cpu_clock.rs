//! The processor time that threads use.

use std::time::Duration;

/// The clock of one thread, which any thread may read.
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
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is writable.
        let succeeded = unsafe { libc::clock_gettime(self.0, &mut time) } == 0;
        succeeded.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    /// The time in user mode alone.
    pub fn user(self) -> Option<Duration> {
        // On Linux the low two bits of the id choose what the clock counts.
        const USER_MODE: libc::clockid_t = 1;
        Self(self.0 & !3 | USER_MODE).total()
    }
}
