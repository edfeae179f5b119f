//! A thin pointer to a string in a class file.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::{fmt, slice};

use crate::mutf8;

/// Modified UTF-8 text in place: a pointer to a big-endian `u16` length that the bytes follow.
///
/// Nothing is interned: equality and hashing go by content, as for `[u8]`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Utf8<'a>(NonNull<u8>, PhantomData<&'a [u8]>);

// SAFETY: a `Utf8` is a shared borrow of immutable bytes.
unsafe impl Send for Utf8<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Utf8<'_> {}

impl<'a> Utf8<'a> {
    /// Views the length-prefixed text that `bytes` starts with. Panics if it is cut short.
    #[inline]
    pub const fn from_prefixed(bytes: &'a [u8]) -> Self {
        assert!(u16::from_be_bytes([bytes[0], bytes[1]]) as usize <= bytes.len() - 2);
        Utf8(NonNull::from_ref(bytes).cast(), PhantomData)
    }

    /// The address of the length prefix.
    #[inline]
    pub const fn as_ptr(self) -> *const u8 {
        self.0.as_ptr()
    }

    /// The inverse of [`Self::as_ptr`].
    ///
    /// # Safety
    /// `pointer` addresses a big-endian `u16` and then that many bytes, all unchanged for `'a`.
    #[inline]
    pub const unsafe fn from_ptr(pointer: *const u8) -> Self {
        // SAFETY: the caller's pointer addresses memory, so it is not null.
        Utf8(unsafe { NonNull::new_unchecked(pointer.cast_mut()) }, PhantomData)
    }

    /// The text, borrowed for as long as the class file.
    #[inline]
    pub const fn bytes(self) -> &'a [u8] {
        // SAFETY: both constructors establish that the prefix and that many bytes are readable for `'a`.
        unsafe {
            let length = u16::from_be_bytes(self.0.cast().read());
            slice::from_raw_parts(self.as_ptr().add(2), length as usize)
        }
    }

    /// Shows an internal class name with dots for slashes.
    pub fn dotted(self) -> mutf8::Lossy<'a> {
        mutf8::dotted(self.bytes())
    }
}

impl Deref for Utf8<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}

impl AsRef<[u8]> for Utf8<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Utf8<'_> {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

/// Compares with another `Utf8`, a byte string or a `str`.
impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Utf8<'_> {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.bytes() == other.as_ref()
    }
}

impl Eq for Utf8<'_> {}

impl Hash for Utf8<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes().hash(state);
    }
}

impl fmt::Display for Utf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        mutf8::lossy(self).fmt(f)
    }
}

impl fmt::Debug for Utf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}
