//! Arenas, and the chunks of the metaspace that they are made of.
//!
//! An arena bumps a pointer through chunks, and is freed whole. Its first chunk is small, since a hidden class
//! has an arena to itself, and each further one doubles. Free chunks are zero.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Zeroable;
use classfile::{Body, Parsed};
use os::{Account, Protection, Reservation};
use parking_lot::Mutex;

use super::chunks::Chunks;
use super::{Meta, MetaSlice, Symbol};
use crate::registry::Registry;
use crate::{image, vm};

const SMALLEST_CHUNK: usize = 1 << 10;
/// Chunks double up to this size. A larger request gets a chunk to itself.
const LARGEST_SHARED_CHUNK: usize = 64 << 10;
/// Memory is committed while any chunk in its granule is in use. This is a multiple of every page size.
const GRANULE: usize = 64 << 10;
/// Addresses are made writable this many at a time, to save system calls.
const PROTECTION_STEP: usize = 512 << 10;
const REFUSED: &str = "the system has no memory for the metaspace";

/// The memory behind every arena.
pub struct Metaspace {
    reservation: Reservation,
    chunks: Mutex<Chunks>,
    /// Everything below this may be written.
    writable_end: AtomicUsize,
    arenas: Registry<Mutex<Arena>>,
    used: AtomicUsize,
    used_by_boot_loader: AtomicUsize,
}

#[derive(Default)]
struct Arena {
    room: Range<usize>,
    chunks: Vec<Range<usize>>,
}

impl Metaspace {
    pub(crate) fn new() -> Result<Self, os::MemoryError> {
        let range = os::layout::free_metaspace();
        let metaspace = Self {
            reservation: Reservation::at(range.clone(), Account::Metaspace)?,
            writable_end: AtomicUsize::new(range.start),
            chunks: Mutex::new(Chunks::new(range)),
            arenas: Registry::new(),
            used: AtomicUsize::new(0),
            used_by_boot_loader: AtomicUsize::new(0),
        };
        (0..=Section::LAST as u32).for_each(|id| assert_eq!(metaspace.new_arena(), ArenaId(id)));
        Ok(metaspace)
    }

    /// The bytes of its address range.
    pub fn reserved(&self) -> usize {
        self.reservation.range().len()
    }

    /// The bytes of the boot loader's arena. Like HotSpot's shared archive, it is outside the limits.
    pub fn used_by_boot_loader(&self) -> usize {
        self.used_by_boot_loader.load(Ordering::Relaxed)
    }

    /// The bytes that all other arenas hold.
    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// All that arenas hold, from the first address on, for a boot image.
    ///
    /// # Safety
    /// No thread changes metadata while the bytes are in use.
    pub(crate) unsafe fn image(&self) -> Result<&[u8], os::MemoryError> {
        let ends =
            self.arenas.iter().filter_map(|(_, arena)| arena.lock().chunks.iter().map(|c| c.end).max());
        let extent = granules_of(&(self.reservation.start()..ends.max().expect("classes are loaded")));
        self.reservation.commit(extent.clone())?;
        // SAFETY: the range has just been committed.
        Ok(unsafe { std::slice::from_raw_parts(ptr::with_exposed_provenance(extent.start), extent.len()) })
    }

    /// Maps what [`image`](Self::image) gave, before any arena has a chunk. It is never freed.
    pub(crate) fn map_image(&self, file: &File, offset: u64, size: usize) -> Result<(), os::MemoryError> {
        let extent = self.chunks.lock().take_first(size);
        self.writable_end.store(extent.end, Ordering::Relaxed);
        self.used_by_boot_loader.fetch_add(size, Ordering::Relaxed);
        self.reservation.overlay(extent, file, offset)
    }

    pub(crate) fn new_arena(&self) -> ArenaId {
        ArenaId(self.arenas.acquire(|_| Mutex::default()).0)
    }

    /// # Safety
    /// Nothing points into the arena, and its id is not used again.
    pub(crate) unsafe fn free_arena(&self, id: ArenaId) {
        let arena = std::mem::take(&mut *self.arenas.get(id.0).lock());
        let mut chunks = self.chunks.lock();
        for chunk in arena.chunks {
            self.used.fetch_sub(chunk.len(), Ordering::Relaxed);
            if chunks.give(&chunk) >= GRANULE {
                self.reservation.release(granules_of(&chunk));
            } else {
                // SAFETY: the caller vouches that the chunk is unused, and nobody can take it meanwhile.
                unsafe { ptr::with_exposed_provenance_mut::<u8>(chunk.start).write_bytes(0, chunk.len()) };
            }
        }
        self.arenas.release(id.0);
    }

    fn take_chunk(&self, owner: ArenaId, size: usize) -> Range<usize> {
        let size = size.next_power_of_two();
        if owner.is_of_boot_loader() { &self.used_by_boot_loader } else { &self.used }
            .fetch_add(size, Ordering::Relaxed);
        let mut chunks = self.chunks.lock();
        // Defining a class refuses well before this, which leaves room for linking and profiles.
        let (chunk, cut_from) = chunks.take(size).expect("the metaspace's address range is full");
        if cut_from >= GRANULE {
            self.commit(granules_of(&chunk));
            if size == LARGEST_SHARED_CHUNK {
                os::prefault(chunk.clone());
            }
        }
        chunk
    }

    /// The caller has the lock of the chunks.
    fn commit(&self, granules: Range<usize>) {
        let writable_end = self.writable_end.load(Ordering::Relaxed);
        if granules.start > writable_end {
            return self.reservation.commit(granules).expect(REFUSED);
        } else if granules.end > writable_end {
            let end = granules.end.next_multiple_of(PROTECTION_STEP).min(self.reservation.range().end);
            self.reservation.protect(writable_end..end, Protection::ReadWrite).expect(REFUSED);
            self.writable_end.store(end, Ordering::Relaxed);
        }
        self.reservation.commit_writable(granules);
    }
}

fn granules_of(chunk: &Range<usize>) -> Range<usize> {
    chunk.start - chunk.start % GRANULE..chunk.end.next_multiple_of(GRANULE)
}

/// The boot loader has an arena for each of these, beside the one for links. A run then touches few pages of a
/// boot image, since most of a body is never read, and copies fewer.
#[derive(Clone, Copy)]
pub enum Section {
    /// Class files.
    Bodies = 1,
    /// Names and descriptors, which a boot image copies out of the bodies.
    Names,
    /// What running a method reads.
    Instructions,
    /// What running a method writes.
    Counters,
    /// A boot image's machine code.
    MachineCode,
}

impl Section {
    const LAST: Self = Self::MachineCode;
}

/// An arena: that of a class loader, or of one hidden class.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct ArenaId(u32);

impl ArenaId {
    /// The boot loader's arena.
    pub(crate) const BOOT: Self = Self(0);

    /// The bytes of its chunks; for the boot loader, with its sections and the boot image.
    pub fn size(self) -> usize {
        let metaspace = &vm().metaspace;
        if self == Self::BOOT {
            return metaspace.used_by_boot_loader();
        }
        metaspace.arenas.get(self.0).lock().chunks.iter().map(Range::len).sum()
    }

    /// Where this arena's owner keeps data of one kind.
    pub fn section(self, section: Section) -> Self {
        if self == Self::BOOT { Self(section as u32) } else { self }
    }

    fn is_of_boot_loader(self) -> bool {
        self.0 <= Section::LAST as u32
    }

    /// The address of `size` zero bytes.
    pub fn allocate(self, size: usize, align: usize) -> u32 {
        let metaspace = &vm().metaspace;
        let mut arena = metaspace.arenas.get(self.0).lock();
        let mut start = arena.room.start.next_multiple_of(align);
        if start == 0 || start + size > arena.room.end {
            let usual = (SMALLEST_CHUNK << arena.chunks.len().min(16)).min(LARGEST_SHARED_CHUNK);
            let chunk = metaspace.take_chunk(self, size.max(usual));
            arena.chunks.push(chunk.clone());
            start = chunk.start;
            if chunk.len() - size < arena.room.len() {
                return start as u32;
            }
            arena.room = chunk;
        }
        arena.room.start = start + size;
        start as u32
    }

    /// Moves plain data into the arena.
    pub fn store<T>(self, value: T) -> Meta<T> {
        self.collect(std::iter::once(value)).pointer(0)
    }

    /// Moves a sequence of plain data into the arena.
    pub fn collect<T>(self, values: impl ExactSizeIterator<Item = T>) -> MetaSlice<T> {
        const { assert!(!std::mem::needs_drop::<T>(), "an arena runs no destructors") };
        let capacity = values.len();
        if capacity == 0 {
            return MetaSlice::EMPTY;
        }
        let address = self.allocate(capacity * size_of::<T>(), align_of::<T>());
        let start = ptr::with_exposed_provenance_mut::<T>(address as usize);
        // SAFETY: there is room for `capacity` elements, and the slice covers only those that were written.
        unsafe {
            let written =
                values.take(capacity).enumerate().map(|(i, value)| start.add(i).write(value)).count();
            MetaSlice::new(address, written)
        }
    }

    /// `len` zeroed elements.
    pub fn zeroed<T: Zeroable>(self, len: usize) -> MetaSlice<T> {
        // SAFETY: the memory is zero, which is a `T`.
        unsafe { MetaSlice::new(self.allocate(len * size_of::<T>(), align_of::<T>()), len) }
    }

    /// Writes the body of a class into the arena.
    pub(crate) fn body(self, parsed: &Parsed<'_>) -> Body<'static> {
        let start = ptr::with_exposed_provenance_mut(
            self.section(Section::Bodies).allocate(parsed.size(), Body::ALIGNMENT) as usize,
        );
        // SAFETY: the memory is fresh, zeroed and this large.
        parsed.write_to(unsafe { std::slice::from_raw_parts_mut(start, parsed.size()) })
    }

    /// The symbol for text in a body that the arena holds.
    pub(crate) fn name(self, text: classfile::Utf8<'static>) -> Symbol {
        static COPIES: Mutex<BTreeMap<&[u8], Symbol>> = Mutex::new(BTreeMap::new());
        if self == Self::BOOT && image::is_being_prepared() {
            *COPIES.lock().entry(text.bytes()).or_insert_with(|| self.section(Section::Names).symbol(&text))
        } else {
            Symbol::of(text)
        }
    }

    /// Copies text of at most 65,535 bytes into the arena.
    pub fn symbol(self, text: &[u8]) -> Symbol {
        let length = u16::try_from(text.len()).expect("a symbol's length fits 16 bits").to_be_bytes();
        let bytes = self.collect([&length[..], text].concat().into_iter());
        // SAFETY: the bytes start with the length.
        Symbol(unsafe { Meta::at(bytes.address()) })
    }
}
