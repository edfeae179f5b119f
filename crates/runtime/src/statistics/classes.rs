//! How many classes have come and gone. Arrays and primitive types do not count.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Class;

static LOADED: AtomicU64 = AtomicU64::new(0);
static UNLOADED: AtomicU64 = AtomicU64::new(0);

/// The classes loaded since the VM started, unloaded ones included.
pub fn loaded() -> u64 {
    LOADED.load(Relaxed)
}

/// The classes unloaded since the VM started.
pub fn unloaded() -> u64 {
    UNLOADED.load(Relaxed)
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
    }
}
