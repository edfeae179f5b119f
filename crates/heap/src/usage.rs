//! The figures that the heap reports.

use std::ops::Range;
use std::time::Duration;

/// The bytes of one space: `used <= committed <= max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpaceUsage {
    /// Taken by objects, dead or alive, and by TLABs.
    pub used: usize,
    /// Usable without growing.
    pub committed: usize,
    /// The limit. Old's rises, and young's fall, while the live data nearly fills old.
    pub max: usize,
}

/// The addresses of one space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Those in use.
    pub objects: Range<usize>,
    /// Those usable without growing.
    pub committed: Range<usize>,
}

/// The bytes of the heap. As on HotSpot, the survivor that is kept empty is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Eden.
    pub eden: SpaceUsage,
    /// The occupied survivor.
    pub survivor: SpaceUsage,
    /// The old generation.
    pub old: SpaceUsage,
}

impl Usage {
    /// The bytes in use.
    pub fn used(&self) -> usize {
        self.eden.used + self.survivor.used + self.old.used
    }

    /// The bytes that objects can use without a space growing.
    pub fn committed(&self) -> usize {
        self.eden.committed + self.survivor.committed + self.old.committed
    }
}

/// The totals for one kind of collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// How many have run.
    pub count: u64,
    /// How long they took together.
    pub time: Duration,
}
