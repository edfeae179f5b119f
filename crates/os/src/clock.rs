//! The system's clocks.

use std::ffi::CString;
use std::mem::MaybeUninit;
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

/// The processor time of all the process's threads.
pub fn process_time() -> Duration {
    read(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}

/// The local date and time, as in `2031-07-04 13:05:59`.
pub fn local_time() -> String {
    format_date(since_epoch(), Zone::Local, "%Y-%m-%d %H:%M:%S")
}

/// A time zone.
#[derive(Clone, Copy, Debug)]
pub enum Zone {
    /// The one that `TZ` or the system names.
    Local,
    /// UTC.
    Utc,
}

/// A time [since the epoch](since_epoch) as in `2031-07-04T13:05:59.120+0200`.
pub fn timestamp(time: Duration, zone: Zone) -> String {
    format_date(time, zone, &format!("%Y-%m-%dT%H:%M:%S.{:03}%z", time.subsec_millis()))
}

/// A time [since the epoch](since_epoch) as a date, by a short `strftime` pattern.
pub fn format_date(time: Duration, zone: Zone, pattern: &str) -> String {
    let pattern = CString::new(pattern).expect("a pattern has no NUL");
    let split = match zone {
        Zone::Local => libc::localtime_r,
        Zone::Utc => libc::gmtime_r,
    };
    let (mut date, mut text) = (MaybeUninit::zeroed(), [0_u8; 64]);
    // SAFETY: `date` is writable and valid even as zeros, and `text` is writable for the length given.
    let length = unsafe {
        split(&(time.as_secs() as libc::time_t), date.as_mut_ptr());
        libc::strftime(text.as_mut_ptr().cast(), text.len(), pattern.as_ptr(), date.as_ptr())
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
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
pub(crate) fn read(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    let succeeded = unsafe { libc::clock_gettime(clock, &raw mut time) } == 0;
    succeeded.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
