//! Side tables with an entry for each block of the heap. Between uses they take no physical memory.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use os::layout::HEAP;
use os::{Account, MIB, MemoryError, Protection, Reservation};

use crate::{OBJECT_ALIGNMENT, ObjectRef};

/// The bytes of heap that one word of a bitmap covers.
pub(crate) const BLOCK_SIZE: usize = u64::BITS as usize * OBJECT_ALIGNMENT;

/// An atomic integer, at first zero, for each block.
pub(crate) struct BlockTable<T> {
    memory: Reservation,
    entries: PhantomData<T>,
}

impl<T> BlockTable<T> {
    pub fn reserve(heap_size: usize) -> Result<Self, MemoryError> {
        let memory =
            Reservation::anywhere(heap_size.div_ceil(BLOCK_SIZE) * size_of::<T>(), Account::Collector)?;
        Ok(Self { memory, entries: PhantomData })
    }

    fn addresses(&self, range: Range<usize>) -> Range<usize> {
        let entry = |block: usize| self.memory.start() + block * size_of::<T>();
        entry((range.start - HEAP.start) / BLOCK_SIZE)..entry((range.end - HEAP.start).div_ceil(BLOCK_SIZE))
    }

    /// Obtains the entries for the heap addresses `range` from the system, for good.
    pub fn secure(&self, range: Range<usize>) -> Result<(), MemoryError> {
        self.memory.protect(self.addresses(range), Protection::ReadWrite)
    }

    /// Commits the entries for these heap addresses, which are secured.
    pub fn open(&self, ranges: impl IntoIterator<Item = Range<usize>>) -> Entries<'_, T> {
        for addresses in ranges.into_iter().map(|range| self.addresses(range)) {
            self.memory.commit(addresses.clone()).expect("a space secures its entries as it grows");
            if addresses.len() >= 4 * MIB {
                self.memory.prefer_huge_pages(addresses);
            }
        }
        self.entries()
    }

    /// The entries, which are open.
    pub fn entries(&self) -> Entries<'_, T> {
        let origin = self.memory.start().wrapping_sub(HEAP.start / BLOCK_SIZE * size_of::<T>());
        Entries { origin, table: PhantomData }
    }

    /// Gives the pages back, which makes every entry zero.
    pub fn close(&self) {
        self.memory.release(self.memory.range());
    }
}

/// An open table, in the form that hot loops want.
pub(crate) struct Entries<'a, T> {
    /// Where the entry of address 0 would be.
    origin: usize,
    table: PhantomData<&'a T>,
}

impl<T> Clone for Entries<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Entries<'_, T> {}

impl<'a, T> Entries<'a, T> {
    #[inline(always)]
    fn address_of(self, address: usize) -> usize {
        self.origin.wrapping_add(address / BLOCK_SIZE * size_of::<T>())
    }

    /// The entry for the block of `address`, which is in use in some space.
    #[inline(always)]
    pub fn at(self, address: usize) -> &'a T {
        // SAFETY: such entries are mapped, and any bits make an atomic integer.
        unsafe { &*(self.address_of(address) as *const T) }
    }

    /// Starts to load the entry for any address.
    #[inline(always)]
    pub fn prefetch(self, address: usize) {
        os::prefetch(self.address_of(address));
    }
}

/// One bit for each 8 bytes in use. Where a method has `SHARED`, it says whether other threads may be marking too.
pub(crate) type Bitmap<'a> = Entries<'a, AtomicU64>;

#[inline(always)]
fn bit_of(address: usize) -> usize {
    address % BLOCK_SIZE / OBJECT_ALIGNMENT
}

impl Bitmap<'_> {
    #[inline(always)]
    fn word(self, address: usize) -> u64 {
        self.at(address).load(Relaxed)
    }

    /// Returns the word as it was.
    #[inline(always)]
    fn set_bits<const SHARED: bool>(self, address: usize, bits: u64) -> u64 {
        if SHARED {
            return self.at(address).fetch_or(bits, Relaxed);
        }
        let word = self.word(address);
        self.at(address).store(word | bits, Relaxed);
        word
    }

    #[inline(always)]
    pub fn is_marked(self, address: usize) -> bool {
        self.word(address) >> bit_of(address) & 1 != 0
    }

    /// Sets the first bit of `object`, without touching the object. False if it was set already.
    #[inline(always)]
    pub fn mark<const SHARED: bool>(self, object: ObjectRef) -> bool {
        let (address, bit) = (object.address(), 1 << bit_of(object.address()));
        !self.is_marked(address) && self.set_bits::<SHARED>(address, bit) & bit == 0
    }

    /// Sets every bit of `range`, which is not empty.
    #[inline(always)]
    pub fn mark_range<const SHARED: bool>(self, range: Range<usize>) {
        let last = range.end - OBJECT_ALIGNMENT;
        let (mut address, mut mask) = (range.start, u64::MAX << bit_of(range.start));
        if address / BLOCK_SIZE < last / BLOCK_SIZE {
            self.set_bits::<SHARED>(address, mask);
            (address, mask) = (address + BLOCK_SIZE, u64::MAX);
            while address / BLOCK_SIZE < last / BLOCK_SIZE {
                self.at(address).store(mask, Relaxed);
                address += BLOCK_SIZE;
            }
        }
        self.set_bits::<SHARED>(last, mask & u64::MAX >> (63 - bit_of(last)));
    }

    /// The marked bytes in the block of `address`.
    #[inline(always)]
    pub fn marked_in_block(self, address: usize) -> usize {
        self.word(address).count_ones() as usize * OBJECT_ALIGNMENT
    }

    /// The marked bytes that precede `address` in its block.
    #[inline(always)]
    pub fn marked_before(self, address: usize) -> usize {
        (self.word(address) & !(u64::MAX << bit_of(address))).count_ones() as usize * OBJECT_ALIGNMENT
    }

    /// The first address in `range` whose bit is `marked`, or else its end.
    #[inline(always)]
    pub fn find(self, range: Range<usize>, marked: bool) -> usize {
        let mut address = range.start;
        while address < range.end {
            let word = self.word(address);
            let matches = (if marked { word } else { !word }) >> bit_of(address);
            if matches != 0 {
                return (address + matches.trailing_zeros() as usize * OBJECT_ALIGNMENT).min(range.end);
            }
            address += BLOCK_SIZE - address % BLOCK_SIZE;
        }
        range.end
    }

    /// The longest runs in `range` whose bits are all `marked`.
    #[inline(always)]
    pub fn runs(self, mut range: Range<usize>, marked: bool) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.find(range.clone(), marked);
            range.start = self.find(start..range.end, !marked);
            (start < range.end).then_some(start..range.start)
        })
    }
}
