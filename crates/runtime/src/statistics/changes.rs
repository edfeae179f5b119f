//! Lets one thread sleep until the figures have changed, at the price of a load for those who change them.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use os::futex;

/// One from [`watch`] until the next change.
static WATCHED: AtomicU32 = AtomicU32::new(0);

/// Says that a figure has changed, or is about to.
#[inline]
pub fn note() {
    if WATCHED.load(Relaxed) != 0 && WATCHED.swap(0, SeqCst) != 0 {
        futex::wake_one(&WATCHED);
    }
}

/// Starts to look out for a change. The watcher calls this before it reads the figures.
pub fn watch() {
    WATCHED.store(1, SeqCst);
}

/// Sleeps until there has been a change since [`watch`].
pub fn wait() {
    while WATCHED.load(SeqCst) != 0 {
        futex::wait(&WATCHED, 1, None);
    }
}
