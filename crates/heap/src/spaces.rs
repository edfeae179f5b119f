//! The four spaces and the memory under them.
//!
//! ```text
//! HEAP.start                          boundary
//! | old                               | Eden                  | survivor | survivor |
//! ```
//!
//! Each space commits only the start of its addresses. Young lies above old, so one comparison tells
//! whether a reference is young, and null is not. A full collection slides everything to the bottom and
//! leaves young empty; the boundary can then move, which lets live data fill the whole heap.
//!
//! A full collection cannot stop halfway, so what it maps is *secured* beforehand: made writable, which is
//! when the system may refuse, but neither touched nor charged. A space grows only if its side tables are
//! secured, and as much of the bottom of the heap as all spaces commit together.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use os::layout::{CARD_TABLE, HEAP};
use os::{Account, KIB, MIB, MemoryError, Protection, Reservation};
use parking_lot::Mutex;

use crate::bitmap::BlockTable;
use crate::card::cards_of;
use crate::old::{FreeList, ObjectStarts};
use crate::sizing::YoungSizes;
use crate::space::{Shared, Space};

/// Spaces start and end at multiples of this, which is a multiple of every supported page size.
pub(crate) const GRANULE: usize = 64 * KIB;
const HUGE_PAGE: usize = 2 * MIB;
/// How much of old has small pages. Up to this size huge ones gain nothing, they waste memory, and a virtual
/// machine that returns free memory to its host is slow to supply them.
const SMALL_PAGED_OLD: usize = 128 * MIB;
/// The same for a space of young, whose pages are all used unless the program is tiny.
const SMALL_PAGED_YOUNG: usize = MIB;
/// Securing takes several system calls, so it is done this much at a time.
const SECURING_STEP: usize = 4 * MIB;
/// What the heap leaves of a limit on the process, for mark stacks and for throwing `OutOfMemoryError`.
const NATIVE_MARGIN: usize = 16 * MIB;

pub(crate) struct Spaces {
    pub old: Space,
    pub eden: Space,
    survivors: [Space; 2],
    /// The index of the survivor that holds objects between collections.
    occupied: Shared,
    pub starts: ObjectStarts,
    pub free: Mutex<FreeList>,
    pub marks: BlockTable<AtomicU64>,
    pub destinations: BlockTable<AtomicU32>,
    /// The most that the spaces may commit together.
    pub ceiling: Shared,
    /// The end of the addresses that a compaction can fill without asking the system.
    secured: Shared,
    memory: Reservation,
    cards: Reservation,
}

impl Spaces {
    /// Reserves a heap of `size` bytes, all of it old until [`place_young`](Self::place_young).
    pub fn reserve(size: usize) -> Result<Self, MemoryError> {
        let spaces = Self {
            old: Space::default(),
            eden: Space::default(),
            survivors: Default::default(),
            occupied: Shared::default(),
            memory: Reservation::at(HEAP.start..HEAP.start + size, Account::Heap)?,
            cards: Reservation::at(CARD_TABLE, Account::Collector)?,
            starts: ObjectStarts::new(size)?,
            free: Mutex::default(),
            marks: BlockTable::reserve(size)?,
            destinations: BlockTable::reserve(size)?,
            ceiling: Shared::default(),
            secured: Shared::default(),
        };
        spaces.ceiling.set(usize::MAX);
        spaces.secured.set(HEAP.start);
        spaces.old.place(spaces.range());
        Ok(spaces)
    }

    /// All the heap's addresses.
    pub fn range(&self) -> Range<usize> {
        self.memory.range()
    }

    /// The young generation's addresses.
    #[inline]
    pub fn young(&self) -> Range<usize> {
        self.eden.start.get()..self.range().end
    }

    /// The survivor that holds objects between collections.
    pub fn survivor(&self) -> &Space {
        &self.survivors[self.occupied.get()]
    }

    /// The survivor that the next minor collection copies into.
    pub fn spare_survivor(&self) -> &Space {
        &self.survivors[self.occupied.get() ^ 1]
    }

    pub fn swap_survivors(&self) {
        self.occupied.set(self.occupied.get() ^ 1);
    }

    /// The spaces in address order.
    pub fn all(&self) -> [&Space; 4] {
        [&self.old, &self.eden, &self.survivors[0], &self.survivors[1]]
    }

    /// The bytes in use in all spaces.
    pub fn used(&self) -> usize {
        self.all().iter().map(|space| space.used()).sum()
    }

    /// The bytes that all spaces have committed.
    pub fn committed(&self) -> usize {
        self.all().iter().map(|space| space.committed().len()).sum()
    }

    /// Moves the boundary so that young, which is empty, has these limits. It is left uncommitted.
    pub fn place_young(&self, limits: YoungSizes) {
        let old_end = self.old.top.get().next_multiple_of(GRANULE);
        self.shrink(&self.old, old_end);
        // Old's last granule may have been young's, and hold anything.
        self.old.pristine.set(old_end);
        self.release(old_end..self.range().end);
        let mut start = self.range().end - limits.total();
        assert!(old_end <= start, "young would overlap old's objects");
        self.old.limit.set(start);
        self.prefer_huge_pages(&self.old, SMALL_PAGED_OLD);
        for (space, size) in self.all()[1..].iter().zip([limits.eden, limits.survivor, limits.survivor]) {
            space.place(start..start + size);
            self.prefer_huge_pages(space, SMALL_PAGED_YOUNG);
            start += size;
        }
    }

    /// Moves the boundary up by about `bytes` of Eden's addresses. Eden is empty, and is left uncommitted.
    pub fn cede_eden(&self, bytes: usize) {
        let eden = &self.eden;
        self.shrink(eden, eden.start.get());
        eden.place(eden.start.get() + bytes / GRANULE * GRANULE..eden.limit.get());
        self.old.limit.set(eden.start.get());
    }

    /// Huge pages make a large space cheaper to fault in and to reach.
    fn prefer_huge_pages(&self, space: &Space, small_paged: usize) {
        let start = (space.start.get() + small_paged).next_multiple_of(HUGE_PAGE);
        if start < space.limit.get() {
            self.memory.prefer_huge_pages(start..space.limit.get());
        }
    }

    /// Commits or releases until `space` has `capacity` bytes, as far as its objects and its limit allow.
    /// If the system refuses, the space still takes a half, or a quarter, and so on.
    pub fn resize(&self, space: &Space, capacity: usize) -> Result<(), MemoryError> {
        let wanted = (space.start.get() + capacity).max(space.top.get());
        let end = wanted.next_multiple_of(GRANULE).min(space.limit.get());
        self.shrink(space, end);
        self.grow(space, end).inspect_err(|_| {
            if capacity / 2 >= space.committed().len() + GRANULE {
                let _ = self.resize(space, capacity / 2);
            }
        })
    }

    /// Commits old up to `address` at least. False if its limit or the system does not allow that.
    pub fn extend_old(&self, address: usize) -> bool {
        let limit = self.old.limit.get();
        // The system gives a huge page only if all of it is committed.
        let grow_by = |step| self.grow(&self.old, address.next_multiple_of(step).min(limit)).is_ok();
        address <= self.old.end.get() || address <= limit && (grow_by(HUGE_PAGE) || grow_by(GRANULE))
    }

    /// Commits old up to `top`, even past its limit. [`fit_young`](Self::fit_young) must follow.
    pub fn grow_for_compaction(&self, top: usize) {
        self.commit(&self.old, top.next_multiple_of(GRANULE)).expect("room for all objects is secured");
    }

    /// Takes the memory of young, which is empty, if the next compaction could not hold its contents.
    pub fn fit_young(&self) {
        if self.secure_compaction(0).is_err() {
            self.all()[1..].iter().for_each(|young| self.shrink(young, young.start.get()));
        }
    }

    fn grow(&self, space: &Space, end: usize) -> Result<(), MemoryError> {
        let added = space.end.get()..end;
        if !added.is_empty() {
            if self.committed() + added.len() > self.ceiling.get() {
                return Err(MemoryError::OverBudget { size: added.len(), account: Account::Heap });
            }
            self.secure_compaction(added.len())?;
            if end > self.secured.get() {
                // These addresses cost as much again. A space's first ones are not worth the system calls.
                let keep_margin = || Reservation::set_aside(NATIVE_MARGIN, Account::Collector);
                let _margin = (!space.committed().is_empty()).then(keep_margin).transpose()?;
                self.secure_tables(added)?;
                return self.commit(space, end);
            }
        }
        self.commit(space, end)
    }

    /// Secures room at the bottom for all that the spaces commit, and `extra` bytes.
    fn secure_compaction(&self, extra: usize) -> Result<(), MemoryError> {
        let end =
            (HEAP.start + self.committed() + extra).next_multiple_of(SECURING_STEP).min(self.range().end);
        let added = self.secured.get()..end;
        if !added.is_empty() {
            let _margin = Reservation::set_aside(NATIVE_MARGIN, Account::Collector)?;
            self.memory.protect(added.clone(), Protection::ReadWrite)?;
            self.cards.protect(cards_of(added.clone()), Protection::ReadWrite)?;
            self.starts.secure(added.clone())?;
            self.secure_tables(added)?;
            self.secured.set(end);
        }
        Ok(())
    }

    fn secure_tables(&self, range: Range<usize>) -> Result<(), MemoryError> {
        self.marks.secure(range.clone())?;
        self.destinations.secure(range)
    }

    fn commit(&self, space: &Space, end: usize) -> Result<(), MemoryError> {
        let added = space.end.get()..end;
        if !added.is_empty() {
            self.memory.commit(added.clone())?;
            self.cards.commit(cards_of(added.clone()))?;
            if std::ptr::eq(space, &self.old) {
                self.starts.commit(added)?;
            }
            space.end.set(end);
        }
        Ok(())
    }

    /// Gives back what `space` has committed beyond `end`, which is a multiple of the granule.
    pub fn shrink(&self, space: &Space, end: usize) {
        if end < space.end.get() {
            if std::ptr::eq(space, &self.old) {
                // Committing the cards again would make them writable behind the seal's back.
                os::sealing::unseal_all();
            }
            self.release(end..space.end.get());
            space.end.set(end);
        }
        space.pristine.set(space.pristine.get().min(space.end.get()));
    }

    fn release(&self, range: Range<usize>) {
        self.memory.release(range.clone());
        self.cards.release(cards_of(range.clone()));
        self.starts.release(range);
    }

    /// Gives back the pages that lie wholly in `range`, which stays committed.
    pub fn discard(&self, range: Range<usize>) {
        self.memory.release(range.clone());
        self.memory.commit(range).expect("the pages have kept their protection");
    }

    /// Zeroes an object at the top of `space`. Under a ceiling its pages are taken at once, so that the process's
    /// size shows them.
    pub fn zero(&self, space: &Space, object: Range<usize>) {
        if self.ceiling.get() != usize::MAX {
            space.prefault(object.clone());
        }
        space.zero(object);
    }

    /// Faults in pages of old that are, or have been, committed. Unlike a system call, this keeps no pause from mapping.
    pub fn touch(&self, range: Range<usize>) {
        for address in range.step_by(os::machine::page_size()) {
            // SAFETY: such pages stay writable, and the exchange changes nothing, whoever else is writing.
            let _ =
                unsafe { AtomicU32::from_ptr(address as *mut u32) }.compare_exchange(0, 0, Relaxed, Relaxed);
        }
    }

    /// If old ends before `address`, gives back the pages that [`touch`](Self::touch) has left beyond it, and says so.
    pub fn take_back_touch(&self, address: usize) -> bool {
        let _top = self.free.lock();
        let has_shrunk = self.old.end.get() < address;
        if has_shrunk {
            self.memory.release(self.old.end.get()..self.old.limit.get());
        }
        has_shrunk
    }

    /// Puts a private copy of a file under committed pages.
    pub fn overlay(&self, range: Range<usize>, file: &File, offset: u64) -> Result<(), MemoryError> {
        self.memory.overlay(range, file, offset)
    }

    /// Sets the protection of committed pages.
    pub fn protect(&self, range: Range<usize>, protection: Protection) {
        self.memory.protect(range, protection).unwrap_or_else(|error| panic!("{error}"));
    }
}
