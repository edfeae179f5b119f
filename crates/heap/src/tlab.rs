//! Thread-local allocation buffers.

use std::mem::offset_of;

use crate::pretenuring::Tenancy;

/// A part of Eden that one thread allocates from. The default value is empty.
///
/// It is zeroed a chunk at a time, just ahead of `top`, so that new objects are written to lines that are
/// still in the first-level cache: `start <= top <= end <= limit`.
#[derive(Default)]
#[repr(C)]
pub struct Tlab {
    /// The next free address.
    pub top: usize,
    /// The end of the zeroed memory.
    pub end: usize,
    /// The next free address of a zeroed buffer in old, for [`Heap::allocate_tenured`](crate::Heap::allocate_tenured).
    pub old_top: usize,
    /// That buffer's end.
    pub old_end: usize,
    pub(crate) old_start: usize,
    pub(crate) tenancy: Option<Box<Tenancy>>,
    pub(crate) start: usize,
    pub(crate) limit: usize,
    /// The size of the thread's next buffer, or 0 before its first.
    pub(crate) next_size: usize,
    /// The buffer is kept, when an object does not fit, if more than this is free.
    pub(crate) tolerable_waste: usize,
    /// What the thread has allocated outside this buffer.
    pub(crate) allocated_elsewhere: u64,
    pub(crate) statistics: TlabStatistics,
}

/// How a thread has used its buffers since one was last retired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TlabStatistics {
    /// The buffers that it took.
    pub refills: usize,
    /// Their bytes.
    pub claimed: usize,
    /// The bytes that were free in the buffers that it gave up.
    pub refill_waste: usize,
    /// The bytes that are free in its present buffer.
    pub unused: usize,
    /// The objects that it allocated outside a buffer.
    pub slow_allocations: usize,
}

const _: () = assert!(offset_of!(Tlab, old_end) - offset_of!(Tlab, end) == Tlab::OLD_DISTANCE);

impl Tlab {
    /// How far the fields of the buffer in old lie beyond those of the one in Eden.
    pub const OLD_DISTANCE: usize = offset_of!(Self, old_top) - offset_of!(Self, top);

    /// Takes `size` zeroed bytes, a multiple of 8. On `None`, call [`Heap::allocate`](crate::Heap::allocate).
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let address = self.top;
        (size <= self.end - address).then(|| {
            self.top = address + size;
            address
        })
    }

    /// How the thread has used its buffers.
    pub fn statistics(&self) -> TlabStatistics {
        TlabStatistics { unused: self.limit - self.top, ..self.statistics }
    }

    /// All that the thread has allocated so far, other than by `Heap::allocate_old`.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocated_elsewhere + (self.top - self.start + self.old_top - self.old_start) as u64
    }
}
