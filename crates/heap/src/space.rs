//! One contiguous space.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::object::Header;
use crate::{ObjectRef, SpaceUsage};

const LEAST_PREFAULT: usize = 32 * os::KIB;

/// A number that any thread may read. A lock or a safepoint orders the changes to it.
#[derive(Debug, Default)]
pub(crate) struct Shared(AtomicUsize);

impl Shared {
    #[inline(always)]
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: usize) {
        self.0.store(value, Relaxed);
    }
}

/// Addresses that are filled from the bottom up: `start <= bottom <= top <= end <= limit`.
#[derive(Debug, Default)]
pub(crate) struct Space {
    pub start: Shared,
    /// The first object. It is above `start` only while the verifier protects what lies between.
    pub bottom: Shared,
    /// The first free byte.
    pub top: Shared,
    /// The end of the committed memory.
    pub end: Shared,
    /// The end of the addresses that the space may grow into.
    pub limit: Shared,
    /// Free memory from here on is still zero, as the system gave it.
    pub pristine: Shared,
    /// In old, the bytes below `top` that are known to hold nothing alive.
    gaps: Shared,
}

impl Space {
    /// Makes this an empty space, with nothing committed, in `range`.
    pub fn place(&self, range: Range<usize>) {
        for mark in [&self.start, &self.bottom, &self.top, &self.end, &self.pristine] {
            mark.set(range.start);
        }
        self.limit.set(range.end);
    }

    /// The addresses in use.
    pub fn objects(&self) -> Range<usize> {
        self.bottom.get()..self.top.get()
    }

    /// The committed addresses.
    pub fn committed(&self) -> Range<usize> {
        self.start.get()..self.end.get()
    }

    /// The bytes of its objects.
    pub fn used(&self) -> usize {
        self.objects().len().saturating_sub(self.gaps.get())
    }

    pub fn set_used(&self, bytes: usize) {
        self.gaps.set(self.objects().len() - bytes);
    }

    /// Notes that `bytes` which counted as used are gaps.
    pub fn add_gaps(&self, bytes: usize) {
        self.gaps.set(self.gaps.get() + bytes);
    }

    /// Notes that `bytes` of gaps are gaps no more.
    pub fn fill_gaps(&self, bytes: usize) {
        self.gaps.set(self.gaps.get().saturating_sub(bytes));
    }

    pub fn usage(&self) -> SpaceUsage {
        let max = (self.start.get()..self.limit.get()).len();
        SpaceUsage { used: self.used(), committed: self.committed().len(), max }
    }

    /// Takes `most` bytes, or what is left if that is at least `least`. Threads may race to do so.
    #[inline]
    pub fn claim(&self, least: usize, most: usize) -> Option<Range<usize>> {
        let end = self.end.get();
        let bump = |top: usize| top + most.min(end - top);
        let top =
            self.top.0.fetch_update(Relaxed, Relaxed, |top| (least <= end - top).then(|| bump(top))).ok()?;
        Some(top..bump(top))
    }

    /// Takes back the end of a claim, unless another has been made since.
    pub fn unclaim(&self, rest: &Range<usize>) -> bool {
        self.top.0.compare_exchange(rest.end, rest.start, Relaxed, Relaxed).is_ok()
    }

    /// Zeroes memory that the caller has claimed from the top.
    #[inline]
    pub fn zero(&self, range: Range<usize>) {
        zero(range.start..range.end.min(self.pristine.get()));
    }

    /// Asks for the untouched pages of memory that the caller has claimed, if there are enough to be worth a call.
    pub fn prefault(&self, range: Range<usize>) {
        let untouched = range.start.max(self.pristine.get())..range.end;
        if untouched.len() >= LEAST_PREFAULT {
            os::prefault(untouched);
        }
    }

    /// Frees everything from `top` on.
    pub fn truncate(&self, top: usize) {
        self.pristine.set(self.pristine.get().max(self.top.get()));
        self.top.set(top);
    }

    /// Frees everything.
    pub fn clear(&self) {
        self.bottom.set(self.start.get());
        self.truncate(self.start.get());
    }
}

/// Zeroes memory of the heap that the caller has taken.
#[inline]
pub(crate) fn zero(range: Range<usize>) {
    if !range.is_empty() {
        // SAFETY: the memory is committed and the caller's alone.
        unsafe { (range.start as *mut u8).write_bytes(0, range.len()) };
    }
}

/// Memory that one thread of a collection fills with copies.
#[derive(Default)]
pub(crate) struct Buffer(Range<usize>);

impl Buffer {
    pub fn len(&self) -> usize {
        self.0.end - self.0.start
    }

    pub fn end(&self) -> usize {
        self.0.end
    }

    #[inline(always)]
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let address = self.0.start;
        (size <= self.len()).then(|| {
            self.0.start += size;
            address
        })
    }

    /// Takes back what was just taken. Returns it if it came from elsewhere.
    pub fn give_back(&mut self, taken: Range<usize>) -> Option<Range<usize>> {
        if taken.end != self.0.start {
            return Some(taken);
        }
        self.0.start = taken.start;
        None
    }
}

impl From<Range<usize>> for Buffer {
    fn from(range: Range<usize>) -> Self {
        Self(range)
    }
}

impl From<Buffer> for Range<usize> {
    fn from(buffer: Buffer) -> Self {
        buffer.0
    }
}

/// Visits the objects in `range`, which starts at one, and skips the gaps that TLABs leave.
/// Each object is visited before its size is read.
pub(crate) fn walk(range: Range<usize>, mut visit: impl FnMut(ObjectRef)) {
    let mut address = range.start;
    while address < range.end {
        address += Header::at(address).gap_size().unwrap_or_else(|| {
            let object = ObjectRef::from_address(address);
            visit(object);
            object.size()
        });
    }
}
