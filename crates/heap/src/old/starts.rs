//! Where objects start in old, so that a card can be scanned without walking up to it.

use std::ops::Range;

use os::layout::HEAP;
use os::{Account, MemoryError, Protection, Reservation};

use crate::card::{CARD_SIZE, card_start};
use crate::{CARD_SHIFT, ObjectRef};

/// For each card of old, the object that covers the card's first byte. If a gap does, it has that gap, or some
/// object or gap before it.
///
/// It is half the size of a bitmap of starts, most objects do not write to it, and a card in the middle of
/// a huge array is found in one step.
pub(crate) struct ObjectStarts(Reservation);

impl ObjectStarts {
    pub fn new(heap_size: usize) -> Result<Self, MemoryError> {
        let size = heap_size.div_ceil(CARD_SIZE) * size_of::<ObjectRef>();
        Reservation::anywhere(size, Account::Collector).map(Self)
    }

    #[inline(always)]
    fn entry(&self, address: usize) -> *mut ObjectRef {
        (self.0.start() + ((address - HEAP.start) >> CARD_SHIFT) * size_of::<ObjectRef>()) as *mut ObjectRef
    }

    fn entries(&self, range: Range<usize>) -> Range<usize> {
        self.entry(range.start) as usize..self.entry(range.end) as usize
    }

    /// Obtains the entries for the heap addresses `range` from the system, for good.
    pub fn secure(&self, range: Range<usize>) -> Result<(), MemoryError> {
        self.0.protect(self.entries(range), Protection::ReadWrite)
    }

    /// Commits the entries for the heap addresses `range`.
    pub fn commit(&self, range: Range<usize>) -> Result<(), MemoryError> {
        self.0.commit(self.entries(range))
    }

    /// Gives back the entries for the heap addresses `range`.
    pub fn release(&self, range: Range<usize>) {
        self.0.release(self.entries(range));
    }

    /// Notes an object of `size` bytes at `address`, in old.
    #[inline(always)]
    pub fn record(&self, address: usize, size: usize) {
        let mut card = address.next_multiple_of(CARD_SIZE);
        while card < address + size {
            self.set(card, ObjectRef::from_address(address));
            card += CARD_SIZE;
        }
    }

    /// Notes a gap that was part of a recorded one. Only its last card can have objects to scan.
    #[inline(always)]
    pub fn record_gap(&self, gap: &Range<usize>) {
        let last_card = card_start(gap.end - 1);
        if last_card >= gap.start {
            self.set(last_card, ObjectRef::from_address(gap.start));
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, card: usize) {
        os::prefetch(self.entry(card).addr());
    }

    /// Notes the object that covers the first byte of a card of old.
    #[inline(always)]
    pub fn set(&self, card: usize, object: ObjectRef) {
        // SAFETY: entries are committed with old, and this one belongs to the caller's object.
        unsafe { self.entry(card).write(object) };
    }

    /// The object that covers the first byte of the card of `address`, which is below old's top.
    #[inline(always)]
    pub fn covering(&self, address: usize) -> ObjectRef {
        // SAFETY: each object and gap of old is recorded.
        unsafe { self.entry(address).read() }
    }
}
