//! Chains of small holes, which are threaded through the holes themselves.

use std::ops::Range;

use os::prefetch;

use crate::{HEADER_SIZE, REFERENCE_SHIFT};

/// A smaller hole is not used until it has merged with others, or old is compacted.
pub(super) const SMALLEST_HOLE: usize = 64;
/// Each class of holes is four times as large as the one before.
pub(super) const CLASSES: usize = 4;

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

/// Holes of one class. Each has the link to the next after its header.
#[derive(Default)]
pub(super) struct Chain {
    first: Link,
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
        // SAFETY: the hole is the caller's, and has room for a link.
        unsafe { ((hole.start + HEADER_SIZE) as *mut Link).write(self.first) };
        self.first = Link { reference: (hole.start >> REFERENCE_SHIFT) as u32, size: hole.len() as u32 };
        self.bytes += hole.len();
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Range<usize>> {
        let (start, size) = ((self.first.reference as usize) << REFERENCE_SHIFT, self.first_size());
        (size != 0).then(|| {
            // SAFETY: `push` wrote it, and nothing else uses a hole that is on a chain.
            self.first = unsafe { ((start + HEADER_SIZE) as *const Link).read() };
            self.bytes -= size;
            let next = (self.first.reference as usize) << REFERENCE_SHIFT;
            (0..4).for_each(|line| prefetch(next + line * os::CACHE_LINE));
            start..start + size
        })
    }
}
