//! Who copies an object.
//!
//! Threads may meet the same object. Each sets room aside, and tries to swap in a header that forwards to it. The winner
//! copies, and the losers give their room back. Only the winner looks inside the copy before the pause ends, so no thread
//! waits for another, and the swap need order nothing.

use std::sync::atomic::Ordering::Relaxed;

use crate::Atomic;

/// Replaces the header `seen` by `forwarding`, or else gives the winner's. `SHARED` says whether there are other threads.
#[inline(always)]
pub fn claim<const SHARED: bool>(header: &impl Atomic<u64>, seen: u64, forwarding: u64) -> Result<(), u64> {
    if SHARED {
        header.replace(seen, forwarding).map(drop)
    } else {
        header.store(forwarding, Relaxed);
        Ok(())
    }
}
