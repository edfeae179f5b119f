//! The order in which a run's classes arrive. It tells the builder what will be there when stored code is wanted.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use crate::{image, journal};

static CLOCK: AtomicU32 = AtomicU32::new(0);

/// A count of the times that a loader has learnt of a class, or an initialiser has begun or ended.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub struct Moment(pub(crate) u32);

impl Moment {
    /// That of all that a boot image has done.
    pub const START: Self = Self(0);

    /// That of the latest event.
    pub fn now() -> Self {
        Self(CLOCK.load(Relaxed))
    }

    /// That of an event that happens now.
    pub(crate) fn next() -> Self {
        if image::is_being_prepared() || journal::is_being_replayed() {
            return Self::START;
        }
        Self(CLOCK.fetch_add(1, Relaxed).wrapping_add(1))
    }
}
