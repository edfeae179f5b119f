//! References and object headers: the one place that knows their encoding.
//!
//! | Offset | Content |
//! | --- | --- |
//! | 0 | The class's address, which is 256-aligned, with the age and the collector's flags in the low byte |
//! | 4 | The lock word, which belongs to the runtime. A forwarded object has its new reference here |
//! | 8 | The first field, or an array's length |
//! | 16 | An array's first element |

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::Shape;

/// A reference is an address shifted right by this.
pub const REFERENCE_SHIFT: u32 = 3;
/// The bytes of a reference.
pub const REFERENCE_SIZE: usize = 4;
/// Addresses and sizes of objects are multiples of this.
pub const OBJECT_ALIGNMENT: usize = 1 << REFERENCE_SHIFT;
/// Addresses of classes are multiples of this.
pub const CLASS_ALIGNMENT: usize = 256;
/// The bits of the class word that are the class's address.
pub const CLASS_MASK: u32 = !(CLASS_ALIGNMENT as u32 - 1);
/// Where an object keeps its class word.
pub const CLASS_OFFSET: usize = 0;
/// Where an object keeps its lock word.
pub const LOCK_WORD_OFFSET: usize = 4;
/// The bytes of a header, and so the offset of the first field.
pub const HEADER_SIZE: usize = 8;
/// Where an array keeps its length.
pub const ARRAY_LENGTH_OFFSET: usize = 8;
/// Where an array keeps its first element.
pub const ARRAY_DATA_OFFSET: usize = 16;

/// The bytes of an array of `length` elements of `1 << element_shift` bytes each.
#[inline(always)]
pub const fn array_size(element_shift: u8, length: usize) -> usize {
    (ARRAY_DATA_OFFSET + (length << element_shift) + OBJECT_ALIGNMENT - 1) & !(OBJECT_ALIGNMENT - 1)
}

/// A reference that is not null. `Option<ObjectRef>` has the representation of a reference field.
///
/// It is a raw pointer, good until the next collection. The accessors trust it to name an object: the
/// runtime upholds that by wrapping it in types that cannot outlive a safepoint.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ObjectRef(NonZeroU32);

impl ObjectRef {
    /// Decodes the content of a reference field.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    /// The object at `address`, which lies in the heap.
    #[inline(always)]
    pub fn from_address(address: usize) -> Self {
        debug_assert!(os::layout::HEAP.contains(&address) && address.is_multiple_of(OBJECT_ALIGNMENT));
        Self::from_bits((address >> REFERENCE_SHIFT) as u32).expect("the heap does not start at 0")
    }

    /// Makes an instance of `class` out of newly allocated memory.
    ///
    /// # Safety
    /// `address` is a fresh allocation of the right size, and `class` is the address of a [`Shape`].
    /// A mirror must be given its size before the next collection.
    #[inline(always)]
    pub unsafe fn initialize(address: usize, class: u32) -> Self {
        // SAFETY: the caller owns the memory.
        unsafe { ((address + CLASS_OFFSET) as *mut u32).write(class) };
        Self::from_address(address)
    }

    /// Makes an array of `class` out of newly allocated memory.
    ///
    /// # Safety
    /// As for [`initialize`](Self::initialize).
    #[inline(always)]
    pub unsafe fn initialize_array(address: usize, class: u32, length: u32) -> Self {
        // SAFETY: the caller owns the memory.
        unsafe {
            ((address + ARRAY_LENGTH_OFFSET) as *mut u32).write(length);
            Self::initialize(address, class)
        }
    }

    /// What a reference field holds to name this object.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    /// The address of the header.
    #[inline(always)]
    pub fn address(self) -> usize {
        (self.bits() as usize) << REFERENCE_SHIFT
    }

    /// The address of the object's class.
    #[inline(always)]
    pub fn class_address(self) -> u32 {
        self.read::<u32>(CLASS_OFFSET) & CLASS_MASK
    }

    /// The shape of the object's class.
    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        // SAFETY: a class starts with its shape, and outlives its instances.
        unsafe { &*(self.class_address() as usize as *const Shape) }
    }

    /// The word that holds the lock state or the identity hash. It moves with the object.
    #[inline(always)]
    pub fn lock_word<'a>(self) -> &'a AtomicU32 {
        // SAFETY: the word is aligned, and outside collections it is only accessed atomically.
        unsafe { AtomicU32::from_ptr((self.address() + LOCK_WORD_OFFSET) as *mut u32) }
    }

    /// How many minor collections the object has survived in the young generation.
    pub fn age(self) -> u8 {
        self.header().age()
    }

    /// The number of elements of this array.
    #[inline(always)]
    pub fn array_length(self) -> usize {
        self.read::<u32>(ARRAY_LENGTH_OFFSET) as usize
    }

    /// The bytes that the object occupies.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.shape().size_of(self)
    }

    #[inline(always)]
    pub(crate) fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: callers take offsets and types from the header's layout or the object's shape.
        unsafe { ((self.address() + offset) as *const T).read() }
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Header {
        Header::at(self.address())
    }

    #[inline(always)]
    pub(crate) fn set_header(self, header: Header) {
        header.write(self.address());
    }

    /// Replaces `header`, or else says where another thread has put the object. `SHARED` says whether one might.
    #[inline(always)]
    pub(crate) fn forward<const SHARED: bool>(self, header: Header, forwarded: Header) -> Result<(), Self> {
        protocols::forwarding::claim::<SHARED>(Header::word(self.address()), header.0, forwarded.0)
            .map_err(|other| Header(other).forwardee(self).expect("only forwarding changes it"))
    }

    /// Copies the object's `size` bytes to `address`, under a new header.
    #[inline(always)]
    pub(crate) fn copy_to(self, address: usize, size: usize, header: Header) -> Self {
        /// Moves one to two `Block`s' worth of bytes as two blocks that overlap, with no loop and no call.
        #[inline(always)]
        unsafe fn move_ends<Block>(from: *const u8, to: *mut u8, size: usize) {
            let last = size - size_of::<Block>();
            // SAFETY: both blocks lie within `size` bytes.
            unsafe {
                let head = from.cast::<Block>().read_unaligned();
                let tail = from.add(last).cast::<Block>().read_unaligned();
                to.cast::<Block>().write_unaligned(head);
                to.add(last).cast::<Block>().write_unaligned(tail);
            }
        }
        let (from, to) = (self.address() as *const u8, address as *mut u8);
        // SAFETY: the collector has the world stopped, and has set `size` bytes aside at `address`.
        unsafe {
            match size {
                ..16 => {}
                16..=32 => move_ends::<u128>(from, to, size),
                33..=64 => move_ends::<(u128, u128)>(from, to, size),
                _ => std::ptr::copy_nonoverlapping(from, to, size),
            }
        }
        header.write(address);
        Self::from_address(address)
    }
}

/// Both words of a header, as the collectors use them while the world is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header(u64);

const _: () = assert!(cfg!(target_endian = "little"), "the class word is the low half of a header");

impl Header {
    /// The oldest age that a header can record.
    pub const MAX_AGE: u8 = 15;
    const AGE_SHIFT: u32 = 2;
    /// The object has moved, and the second word is its new reference.
    const FORWARDED: u64 = 1;
    /// The object could not be moved, and keeps its second word.
    const SELF_FORWARDED: u64 = 2;

    #[inline(always)]
    fn word<'a>(address: usize) -> &'a AtomicU64 {
        // SAFETY: callers pass the address of an object or a gap.
        unsafe { AtomicU64::from_ptr(address as *mut u64) }
    }

    #[inline(always)]
    pub fn at(address: usize) -> Self {
        Self(Self::word(address).load(Relaxed))
    }

    #[inline(always)]
    pub fn write(self, address: usize) {
        Self::word(address).store(self.0, Relaxed);
    }

    /// Lets a walk skip `gap`, which is not empty, by a header with no class and with the size in words.
    #[inline(always)]
    pub fn fill(gap: &Range<usize>) {
        Self(((gap.len() / OBJECT_ALIGNMENT) as u64) << 32).write(gap.start);
    }

    /// The bytes to skip if this is not an object's header. Zeroed memory is a gap of one word.
    #[inline]
    pub fn gap_size(self) -> Option<usize> {
        (self.0 as u32 == 0).then(|| (self.0 >> 32).max(1) as usize * OBJECT_ALIGNMENT)
    }

    #[inline(always)]
    pub fn age(self) -> u8 {
        (self.0 >> Self::AGE_SHIFT) as u8 & Self::MAX_AGE
    }

    /// One collection older. The age must be below the maximum.
    #[inline(always)]
    pub fn older(self) -> Self {
        Self(self.0 + (1 << Self::AGE_SHIFT))
    }

    /// Without age or flags.
    #[inline(always)]
    pub fn plain(self) -> Self {
        Self(self.0 & !u64::from(!CLASS_MASK))
    }

    #[inline(always)]
    pub fn forwarded_to(self, copy: ObjectRef) -> Self {
        Self(u64::from(copy.bits()) << 32 | u64::from(self.0 as u32) | Self::FORWARDED)
    }

    pub fn self_forwarded(self) -> Self {
        Self(self.0 | Self::SELF_FORWARDED)
    }

    /// Where `object`, which has this header, is now, if the minor collection has reached it.
    #[inline(always)]
    pub fn forwardee(self, object: ObjectRef) -> Option<ObjectRef> {
        if self.0 & (Self::FORWARDED | Self::SELF_FORWARDED) == 0 {
            None
        } else if self.0 & Self::FORWARDED != 0 {
            ObjectRef::from_bits((self.0 >> 32) as u32)
        } else {
            Some(object)
        }
    }
}

impl fmt::Debug for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "object@{:#x}", self.address())
    }
}
