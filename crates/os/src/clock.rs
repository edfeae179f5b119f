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

/// The local date and time, as in `2031-07-04 13:05:59`.
pub fn local_time() -> String {
    let now = since_epoch().as_secs() as libc::time_t;
    // SAFETY: zero is a valid `tm`, and both pointers are to locals.
    let libc::tm { tm_year, tm_mon, tm_mday, tm_hour, tm_min, tm_sec, .. } = unsafe {
        let mut time = std::mem::zeroed();
        libc::localtime_r(&now, &mut time);
        time
    };
    format!("{}-{:02}-{tm_mday:02} {tm_hour:02}:{tm_min:02}:{tm_sec:02}", tm_year + 1900, tm_mon + 1)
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

    /// The system's number for the thread, which Linux keeps, complemented, above the id's low three bits.
    pub fn thread_id(self) -> i32 {
        !(self.0 >> 3)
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
