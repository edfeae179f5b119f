//! How many classes have come and gone. Arrays and primitive types do not count.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::changes;
use crate::Class;

static LOADED: AtomicU64 = AtomicU64::new(0);
static UNLOADED: AtomicU64 = AtomicU64::new(0);
static UNLOADED_BYTES: AtomicU64 = AtomicU64::new(0);
static NANOS_DEFINING: AtomicU64 = AtomicU64::new(0);

/// The classes loaded since the VM started, unloaded ones included.
pub fn loaded() -> u64 {
    LOADED.load(Relaxed)
}

/// The classes unloaded since the VM started.
pub fn unloaded() -> u64 {
    UNLOADED.load(Relaxed)
}

/// The bytes of metaspace that unloading has freed.
pub fn unloaded_bytes() -> usize {
    UNLOADED_BYTES.load(Relaxed) as usize
}

/// The time spent parsing class files and laying out their classes.
pub fn time_defining() -> Duration {
    Duration::from_nanos(NANOS_DEFINING.load(Relaxed))
}

/// Counts `work` in [`time_defining`].
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    NANOS_DEFINING.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    result
}

pub(crate) fn count_unloaded_bytes(bytes: usize) {
    UNLOADED_BYTES.fetch_add(bytes as u64, Relaxed);
}

/// Counts the classes of a boot image.
pub(crate) fn start_at(loaded: u64) {
    LOADED.store(loaded, Relaxed);
}

pub(crate) fn count_loaded(class: Class) {
    count(&LOADED, class);
}

pub(crate) fn count_unloaded(class: Class) {
    count(&UNLOADED, class);
}

fn count(counter: &AtomicU64, class: Class) {
    if !class.is_array() && !class.is_primitive() {
        counter.fetch_add(1, Relaxed);
        changes::note();
    }
}
