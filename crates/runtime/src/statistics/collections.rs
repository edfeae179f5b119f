//! What each garbage collection did.

use std::time::Duration;

use heap::Collection;
use parking_lot::Mutex;

use super::{Pool, Pools, changes};

/// The cause of a full collection that is the end of a concurrent marking, and moves nothing.
pub const REMARK: &str = "Concurrent Mark";

/// One collection.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// The most thorough kind that ran.
    pub kind: Collection,
    /// How many of its kind have run, itself included.
    pub number: u64,
    /// Why it ran, in HotSpot's words.
    pub cause: &'static str,
    /// The VM's uptime when it began.
    pub start: Duration,
    /// The VM's uptime when it ended.
    pub end: Duration,
    /// The pools before it.
    pub before: Pools,
    /// The pools after it.
    pub after: Pools,
}

/// Hears of each collection. It is called while the world is stopped, so it must not wait.
pub type Listener = Box<dyn Fn(&Report) + Send>;

static LATEST: Mutex<[Option<Report>; 2]> = Mutex::new([None; 2]);
static RUNNING: Mutex<Option<&str>> = Mutex::new(None);
static LISTENERS: Mutex<Vec<Listener>> = Mutex::new(Vec::new());

/// Whether collections of this kind free memory in the pool.
pub fn collects(kind: Collection, pool: Pool) -> bool {
    pool.is_heap() && (kind == Collection::Full || pool != Pool::Old)
}

/// The latest collection of a kind.
pub fn latest(kind: Collection) -> Option<Report> {
    LATEST.lock()[kind as usize]
}

/// The latest collection that [collected](collects) a pool.
pub fn latest_of(pool: Pool) -> Option<Report> {
    let reports = *LATEST.lock();
    reports.into_iter().flatten().filter(|report| collects(report.kind, pool)).max_by_key(|report| report.end)
}

/// The cause of the collection that is under way, for a thread that collections do not stop.
pub fn running() -> Option<&'static str> {
    *RUNNING.lock()
}

/// Adds a listener, for good.
pub fn listen(listener: Listener) {
    LISTENERS.lock().push(listener);
}

pub(crate) fn announce(cause: &'static str) {
    *RUNNING.lock() = Some(cause);
    changes::note();
}

/// Undoes [`announce`].
pub(crate) fn withdraw() {
    *RUNNING.lock() = None;
    changes::note();
}

pub(crate) fn publish(report: &Report) {
    LATEST.lock()[report.kind as usize] = Some(*report);
    withdraw();
    LISTENERS.lock().iter().for_each(|listener| listener(report));
}
