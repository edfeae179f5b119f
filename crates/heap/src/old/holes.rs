//! Chains of small holes, which are threaded through the holes themselves.

use std::ops::Range;

use os::{CACHE_LINE, prefetch};

use crate::{HEADER_SIZE, REFERENCE_SHIFT};

/// A smaller hole is not used until it has merged with others, or old is compacted.
pub(super) const SMALLEST_HOLE: usize = 64;
/// Each class of holes is four times as large as the one before.
pub(super) const CLASSES: usize = 4;
/// How many holes lie between the next one and the one that is prefetched.
const LOOKAHEAD: usize = 3;
const PREFETCHED_LINES: usize = 9;

/// The class of a hole of `size` bytes, which is `CLASSES` or more for a large one.
#[inline(always)]
pub(super) fn class_of(size: usize) -> usize {
    (size.max(SMALLEST_HOLE) / SMALLEST_HOLE).ilog2() as usize / 2
}

/// Names a hole. Having the size here spares a look at one that is too small.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Link {
    reference: u32,
    size: u32,
}

impl Link {
    #[inline(always)]
    fn addresses(self) -> Range<usize> {
        let start = (self.reference as usize) << REFERENCE_SHIFT;
        start..start + self.size as usize
    }
}

/// What a hole holds after its header.
#[repr(C)]
struct Record {
    next: Link,
    /// One that comes a few later, to be prefetched. Following the links would wait for each.
    later: Link,
}

/// Holes of one class.
#[derive(Default)]
pub(super) struct Chain {
    first: Link,
    /// The last that were pushed before it, newest first.
    recent: [Link; LOOKAHEAD],
    pub bytes: usize,
}

impl Chain {
    /// The bytes of the first hole, or 0.
    #[inline(always)]
    pub fn first_size(&self) -> usize {
        self.first.size as usize
    }

    /// Adds a small hole that has its header.
    #[inline(always)]
    pub fn push(&mut self, hole: Range<usize>) {
        let record = Record { next: self.first, later: self.recent[LOOKAHEAD - 1] };
        // SAFETY: the hole is the caller's, and has room for a record.
        unsafe { ((hole.start + HEADER_SIZE) as *mut Record).write(record) };
        self.recent.copy_within(..LOOKAHEAD - 1, 1);
        self.recent[0] = self.first;
        self.first = Link { reference: (hole.start >> REFERENCE_SHIFT) as u32, size: hole.len() as u32 };
        self.bytes += hole.len();
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Range<usize>> {
        let (start, size) = (self.first.addresses().start, self.first_size());
        (size != 0).then(|| {
            // SAFETY: `push` wrote it, and nothing else uses a hole that is on a chain.
            let Record { next, later } = unsafe { ((start + HEADER_SIZE) as *const Record).read() };
            (self.first, self.bytes) = (next, self.bytes - size);
            let later = later.addresses();
            let lines = later.start / CACHE_LINE..later.end.div_ceil(CACHE_LINE);
            lines.take(PREFETCHED_LINES).for_each(|line| prefetch(line * CACHE_LINE));
            start..start + size
        })
    }
}
