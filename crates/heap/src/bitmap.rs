//! Side tables whose contents last for one full collection or one verification.

use std::marker::PhantomData;
use std::ops::Range;

use os::layout::HEAP;
use os::{Account, MIB, MemoryError, Protection, Reservation};

use crate::spaces::Spaces;
use crate::{OBJECT_ALIGNMENT, ObjectRef};

/// The bytes of heap that one word of a bitmap covers.
pub(crate) const BLOCK_SIZE: usize = u64::BITS as usize * OBJECT_ALIGNMENT;

/// The addresses that a [`BlockTable`] borrows. Between uses they take no physical memory.
pub(crate) struct TableMemory<T> {
    memory: Reservation,
    entries: PhantomData<T>,
}

impl<T> TableMemory<T> {
    pub fn reserve(heap_size: usize) -> Result<Self, MemoryError> {
        let memory =
            Reservation::anywhere(heap_size.div_ceil(BLOCK_SIZE) * size_of::<T>(), Account::Collector)?;
        Ok(Self { memory, entries: PhantomData })
    }

    fn entries(&self, range: Range<usize>) -> Range<usize> {
        let entry = |block: usize| self.memory.start() + block * size_of::<T>();
        entry((range.start - HEAP.start) / BLOCK_SIZE)..entry((range.end - HEAP.start).div_ceil(BLOCK_SIZE))
    }

    /// Obtains the entries for the heap addresses `range` from the system, for good.
    pub fn secure(&self, range: Range<usize>) -> Result<(), MemoryError> {
        self.memory.protect(self.entries(range), Protection::ReadWrite)
    }
}

/// An integer, at first zero, for each block that holds objects. Its pages go back when it is dropped.
pub(crate) struct BlockTable<'a, T> {
    table: &'a TableMemory<T>,
    /// The first entry, kept here to spare the hot loops a load.
    start: usize,
}

impl<T> Drop for BlockTable<'_, T> {
    fn drop(&mut self) {
        self.table.memory.release(self.table.memory.range());
    }
}

impl<'a, T: Copy + Into<u64>> BlockTable<'a, T> {
    /// Borrows `table`, which no other `BlockTable` may be using.
    pub fn new(table: &'a TableMemory<T>, spaces: &Spaces) -> Self {
        for objects in spaces.all().map(|space| space.objects()) {
            let entries = table.entries(objects);
            table.memory.commit(entries.clone()).expect("a space secures its entries as it grows");
            if entries.len() >= 4 * MIB {
                table.memory.prefer_huge_pages(entries);
            }
        }
        Self { table, start: table.memory.start() }
    }

    #[inline(always)]
    fn entry(&self, address: usize) -> *mut T {
        debug_assert!((address - HEAP.start) / BLOCK_SIZE * size_of::<T>() < self.table.memory.range().len());
        (self.start + (address - HEAP.start) / BLOCK_SIZE * size_of::<T>()) as *mut T
    }

    /// The entry for the block of `address`, which is in use in some space.
    #[inline(always)]
    pub fn get(&self, address: usize) -> T {
        // SAFETY: such entries are committed, and any bits make an integer.
        unsafe { self.entry(address).read() }
    }

    #[inline(always)]
    pub fn set(&mut self, address: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { self.entry(address).write(value) }
    }
}

/// One bit for each 8 bytes in use.
pub(crate) struct Bitmap<'a>(BlockTable<'a, u64>);

#[inline(always)]
fn bit_of(address: usize) -> usize {
    address % BLOCK_SIZE / OBJECT_ALIGNMENT
}

impl<'a> Bitmap<'a> {
    pub fn new(spaces: &'a Spaces) -> Self {
        Self(BlockTable::new(&spaces.marks, spaces))
    }

    #[inline(always)]
    pub fn is_marked(&self, object: ObjectRef) -> bool {
        self.0.get(object.address()) >> bit_of(object.address()) & 1 != 0
    }

    /// Sets the first bit of `object`, without touching the object. False if it was set already.
    #[inline(always)]
    pub fn mark(&mut self, object: ObjectRef) -> bool {
        let (word, bit) = (self.0.get(object.address()), 1 << bit_of(object.address()));
        if word & bit == 0 {
            self.0.set(object.address(), word | bit);
        }
        word & bit == 0
    }

    /// Sets every bit of `range`, which is not empty.
    #[inline(always)]
    pub fn mark_range(&mut self, range: Range<usize>) {
        let last = range.end - OBJECT_ALIGNMENT;
        let (mut address, mut mask) = (range.start, u64::MAX << bit_of(range.start));
        while address / BLOCK_SIZE < last / BLOCK_SIZE {
            self.0.set(address, self.0.get(address) | mask);
            (address, mask) = (address + BLOCK_SIZE, u64::MAX);
        }
        self.0.set(last, self.0.get(last) | mask & u64::MAX >> (63 - bit_of(last)));
    }

    /// The marked bytes in the block of `address`.
    #[inline(always)]
    pub fn marked_in_block(&self, address: usize) -> usize {
        self.0.get(address).count_ones() as usize * OBJECT_ALIGNMENT
    }

    /// The marked bytes that precede `address` in its block.
    #[inline(always)]
    pub fn marked_before(&self, address: usize) -> usize {
        (self.0.get(address) & !(u64::MAX << bit_of(address))).count_ones() as usize * OBJECT_ALIGNMENT
    }

    /// The first address in `range` whose bit is `marked`, or else its end.
    #[inline(always)]
    pub fn find(&self, range: Range<usize>, marked: bool) -> usize {
        let mut address = range.start;
        while address < range.end {
            let word = self.0.get(address);
            let matches = (if marked { word } else { !word }) >> bit_of(address);
            if matches != 0 {
                return (address + matches.trailing_zeros() as usize * OBJECT_ALIGNMENT).min(range.end);
            }
            address += BLOCK_SIZE - address % BLOCK_SIZE;
        }
        range.end
    }
}
