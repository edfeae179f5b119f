//! Stopping short of a limit on the process, such as `ulimit -d`.
//!
//! The VM cannot go on once the system refuses it small allocations. So an area that a program can grow at will
//! asks before it grows, and reports that it is full while some memory is still left.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Account, MIB, Reservation};

/// The system is asked once for this much growth.
const STEP: usize = 2 * MIB;
/// What is left for throwing the error and explaining it.
const MARGIN: usize = 8 * MIB;

/// How far the system is known to let one area grow.
pub struct Headroom(AtomicUsize);

impl Headroom {
    /// The first `bytes` are taken for granted, so that a short program never asks.
    pub const fn granting(bytes: usize) -> Self {
        Self(AtomicUsize::new(bytes))
    }

    /// Whether the area, which has `held` bytes, may take `more`.
    #[inline]
    pub fn allows(&self, held: usize, more: usize) -> bool {
        let wanted = held.saturating_add(more);
        if wanted <= self.0.load(Relaxed) {
            return true;
        }
        let is_allowed = Reservation::set_aside(more.saturating_add(STEP + MARGIN), Account::Runtime).is_ok();
        if is_allowed {
            self.0.fetch_max(wanted + STEP, Relaxed);
        }
        is_allowed
    }
}
