//! 32-bit pointers into the metaspace.
//!
//! They are `Copy` and carry no lifetime. What they point to lives until its class is unloaded, which needs
//! the class's mirror to be unreachable. Whoever keeps one across a safepoint must also keep something that
//! reaches that mirror: an instance, a frame, the loader, or a class that refers to it.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fmt, hash, ptr, slice};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A pointer to a `T` in an arena. Equality is identity.
#[repr(transparent)]
pub struct Meta<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Meta<T> {
    /// Stands in for a pointer whose target is still being built. Following it faults.
    pub(crate) const PENDING: Self =
        Self(NonZeroU32::new(heap::CLASS_ALIGNMENT as u32).unwrap(), PhantomData);

    /// The pointer with this address; zero gives `None`.
    ///
    /// # Safety
    /// The address is zero, or that of an initialised `T` in a live arena.
    #[inline]
    pub unsafe fn from_address(address: u32) -> Option<Self> {
        NonZeroU32::new(address).map(|address| Self(address, PhantomData))
    }

    /// The pointer with this address.
    ///
    /// # Safety
    /// The address is that of an initialised `T` in a live arena.
    #[inline]
    pub unsafe fn at(address: u32) -> Self {
        debug_assert!(os::layout::METASPACE.contains(&(address as usize)), "{address:#x} is not metadata");
        // SAFETY: no arena holds address zero.
        Self(unsafe { NonZeroU32::new_unchecked(address) }, PhantomData)
    }

    /// The address.
    #[inline]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// The pointee, for as long as its arena lives.
    #[inline]
    pub fn get<'a>(self) -> &'a T {
        // SAFETY: by the constructors' contract and the module's.
        unsafe { &*ptr::with_exposed_provenance(self.0.get() as usize) }
    }
}

impl<T> Deref for Meta<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Meta<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Meta<T> {}

impl<T> PartialEq for Meta<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Meta<T> {}

impl<T> hash::Hash for Meta<T> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: fmt::Display> fmt::Display for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl<T: fmt::Display> fmt::Debug for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// A boot image stores the address, since it maps the metaspace where it was.
impl<T> Serialize for Meta<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Meta<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(NonZeroU32::deserialize(deserializer)?, PhantomData))
    }
}

/// An `Option<Meta<T>>` that threads publish to each other.
#[repr(transparent)]
pub struct AtomicMeta<T>(AtomicU32, PhantomData<fn() -> T>);

impl<T> AtomicMeta<T> {
    /// A cell with this content.
    pub const fn new(value: Option<Meta<T>>) -> Self {
        Self(AtomicU32::new(if let Some(value) = value { value.0.get() } else { 0 }), PhantomData)
    }

    /// The content, and all that was written before it was stored.
    #[inline]
    pub fn load(&self) -> Option<Meta<T>> {
        // SAFETY: only `Meta<T>`s are stored.
        unsafe { Meta::from_address(self.0.load(Ordering::Acquire)) }
    }

    /// Replaces the content.
    #[inline]
    pub fn store(&self, value: Option<Meta<T>>) {
        self.0.store(value.map_or(0, Meta::address), Ordering::Release);
    }

    /// Fills the cell if it is empty, and returns what it then holds.
    pub fn publish(&self, value: Meta<T>) -> Meta<T> {
        match self.0.compare_exchange(0, value.address(), Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => value,
            // SAFETY: only `Meta<T>`s are stored.
            Err(winner) => unsafe { Meta::at(winner) },
        }
    }
}

/// A slice in an arena.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
#[repr(C)]
pub struct MetaSlice<T> {
    address: u32,
    len: u32,
    element: PhantomData<fn() -> T>,
}

impl<T> MetaSlice<T> {
    /// The slice of nothing.
    pub const EMPTY: Self = Self { address: align_of::<T>() as u32, len: 0, element: PhantomData };

    /// # Safety
    /// `len` initialised elements lie at `address`, in a live arena.
    pub(super) unsafe fn new(address: u32, len: usize) -> Self {
        Self { address, len: len as u32, element: PhantomData }
    }

    /// The address of the first element.
    pub fn address(self) -> u32 {
        self.address
    }

    /// The elements, for as long as their arena lives.
    #[inline]
    pub fn get<'a>(self) -> &'a [T] {
        // SAFETY: by the constructor's contract and the module's.
        unsafe {
            slice::from_raw_parts(ptr::with_exposed_provenance(self.address as usize), self.len as usize)
        }
    }

    /// A pointer to one element.
    #[inline]
    pub fn pointer(self, index: usize) -> Meta<T> {
        // SAFETY: the element is inside the slice.
        unsafe { Meta::at(ptr::from_ref(&self.get()[index]).addr() as u32) }
    }

    /// A pointer to each element.
    pub fn pointers(self) -> impl DoubleEndedIterator<Item = Meta<T>> + ExactSizeIterator + Clone {
        (0..self.len as usize).map(move |index| self.pointer(index))
    }
}

impl<T> Clone for MetaSlice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for MetaSlice<T> {}

/// A name or descriptor: modified UTF-8 behind a big-endian length, as in a class file. Most point into a
/// class body. Symbols are not interned, so they go with their arena; equality compares the bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Symbol(pub(super) Meta<[u8; 2]>);

impl Symbol {
    /// The symbol for text in a class body that an arena holds.
    pub(super) fn of(text: classfile::Utf8<'static>) -> Self {
        let address = text.as_ptr().addr();
        assert!(os::layout::METASPACE.contains(&address));
        // SAFETY: the text starts with its length, and lies in the metaspace.
        Self(unsafe { Meta::at(address as u32) })
    }

    /// The text, for as long as its arena lives.
    #[inline]
    pub fn bytes<'a>(self) -> &'a [u8] {
        let start = ptr::with_exposed_provenance(self.0.address() as usize + 2);
        // SAFETY: that many bytes follow the length.
        unsafe { slice::from_raw_parts(start, u16::from_be_bytes(*self.0).into()) }
    }
}

impl Deref for Symbol {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl PartialEq<&str> for Symbol {
    fn eq(&self, other: &&str) -> bool {
        self.bytes() == other.as_bytes()
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::names::text(self))
    }
}
