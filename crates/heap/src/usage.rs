//! The figures that the heap reports.

use std::fmt;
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
    /// The bytes of those, less old's holes.
    pub used: usize,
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

/// How old is being collected and filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldState {
    /// It has no holes to speak of, and objects are added at its top.
    Compact,
    /// It is being marked beside the program.
    Marking,
    /// Its dead objects are being turned into holes.
    Sweeping,
    /// Objects go into the holes of its free lists.
    Swept,
}

impl fmt::Display for OldState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Compact => "compact, and filled by bumping a pointer",
            Self::Marking => "being marked concurrently",
            Self::Sweeping => "being swept concurrently",
            Self::Swept => "swept, and filled from free lists",
        })
    }
}
