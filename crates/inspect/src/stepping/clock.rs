//! The program's own time, which stands still while it is held. By the uptime, a timeline would be nearly all pauses.

use std::time::Duration;

use parking_lot::Mutex;
use runtime::vm;

static CLOCK: Mutex<Clock> = Mutex::new(Clock { lost: Duration::ZERO, stopped_at: None });

struct Clock {
    /// The length of the stops that are over.
    lost: Duration,
    /// The uptime at which the present one began.
    stopped_at: Option<Duration>,
}

pub(super) fn stop() {
    CLOCK.lock().stopped_at = Some(vm().uptime());
}

pub(super) fn resume() {
    let clock = &mut *CLOCK.lock();
    clock.lost += clock.stopped_at.take().map_or(Duration::ZERO, |start| vm().uptime() - start);
}

/// The time that the program had run at a recent uptime.
pub fn program_time(uptime: Duration) -> Duration {
    let clock = CLOCK.lock();
    clock.stopped_at.map_or(uptime, |start| start.min(uptime)).saturating_sub(clock.lost)
}
