//! A parsed class: one read-only, relocatable blob, and the views that read it.
//!
//! The blob is the class file itself behind a few index tables (see [`layout`]). It holds offsets only, so
//! it can be mapped anywhere and shared by content. What is needed often is indexed; what only reflection
//! and stack traces need is found by walking attributes.
//!
//! Accessors cannot fail on what parsing has checked. Given an index of the wrong sort they panic, so an
//! index from unverified code goes through [`Pool::constant`], which accepts any.

mod attribute;
mod class_attributes;
mod code;
pub(crate) mod layout;
mod member;
pub(crate) mod pool;

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::{fmt, slice};

pub use attribute::{Attribute, Attributes, Indices};
use bytemuck::Pod;
pub use class_attributes::{BootstrapMethod, EnclosingMethod, InnerClass, RecordComponent};
pub use code::{Code, Handler, LocalVariable};
use layout::{Header, MemberEntry};
pub use member::{Field, Method, MethodParameter};
pub use pool::{Constant, DynamicRef, MemberRef, Pool, ReferenceKind};

use crate::reader::u16_at;
use crate::{AccessFlags, Utf8, VmAnnotations};

/// The version of a class file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// 44 plus the Java release.
    pub major: u16,
    /// 65535 if the class uses preview features.
    pub minor: u16,
}

/// A view of a parsed class, one pointer wide.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Body<'a>(NonNull<Header>, PhantomData<&'a [u8]>);

// SAFETY: a `Body` is a shared borrow of immutable bytes.
unsafe impl Send for Body<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Body<'_> {}

impl<'a> Body<'a> {
    /// The alignment that a blob needs.
    pub const ALIGNMENT: usize = align_of::<Header>();

    /// Views what [`Parsed::write_to`](crate::Parsed::write_to) wrote. Panics if it is misaligned or short.
    #[inline]
    pub fn new(blob: &'a [u8]) -> Self {
        let header: &Header = bytemuck::from_bytes(&blob[..size_of::<Header>()]);
        assert!(header.size as usize <= blob.len());
        Body(NonNull::from_ref(blob).cast(), PhantomData)
    }

    /// The address of the blob.
    #[inline]
    pub fn as_ptr(self) -> *const u8 {
        self.0.as_ptr().cast()
    }

    /// The inverse of [`Self::as_ptr`].
    ///
    /// # Safety
    /// `pointer` addresses a whole, aligned blob that stays unchanged for `'a`.
    #[inline]
    pub unsafe fn from_ptr(pointer: *const u8) -> Self {
        // SAFETY: the caller's pointer addresses memory, so it is not null.
        Body(unsafe { NonNull::new_unchecked(pointer.cast_mut().cast()) }, PhantomData)
    }

    #[inline]
    fn header(self) -> &'a Header {
        // SAFETY: both constructors establish that an aligned header is there for `'a`.
        unsafe { self.0.as_ref() }
    }

    /// The whole blob.
    #[inline]
    pub fn blob(self) -> &'a [u8] {
        // SAFETY: both constructors establish that `size` bytes are there for `'a`.
        unsafe { slice::from_raw_parts(self.as_ptr(), self.header().size as usize) }
    }

    #[inline]
    fn table<T: Pod>(self, offset: u32, count: usize) -> &'a [T] {
        let start = offset as usize;
        bytemuck::cast_slice(&self.blob()[start..start + count * size_of::<T>()])
    }

    /// The class file, byte for byte.
    #[inline]
    pub fn class_file(self) -> &'a [u8] {
        self.table(self.header().class_file, self.header().class_file_length as usize)
    }

    /// The class file's version.
    #[inline]
    pub fn version(self) -> Version {
        Version { minor: u16_at(self.class_file(), 4), major: u16_at(self.class_file(), 6) }
    }

    /// The class's own flags. A nested class's source modifiers are in [`Self::inner_classes`].
    #[inline]
    pub fn flags(self) -> AccessFlags {
        AccessFlags::from_bits_retain(self.header().flags)
    }

    /// The JDK's internal annotations on the class.
    #[inline]
    pub fn vm_annotations(self) -> VmAnnotations {
        VmAnnotations::from_bits_retain(self.header().vm_annotations)
    }

    /// The constant pool.
    #[inline]
    pub fn pool(self) -> Pool<'a> {
        Pool::new(self.class_file(), self.table(Header::POOL_TABLE, self.header().pool_count.into()))
    }

    /// The number of an entry among those that are resolved at run time: classes, strings, member
    /// references, method handles and types, dynamic constants and call sites. `u16::MAX` for any other.
    #[inline]
    pub fn link_slot(self, index: u16) -> u16 {
        self.table(self.header().link_table, self.header().pool_count.into())[usize::from(index)]
    }

    /// How many entries have a [link slot](Self::link_slot).
    #[inline]
    pub fn link_slot_count(self) -> u16 {
        self.header().link_slot_count
    }

    /// The pool index of the class itself.
    #[inline]
    pub fn this_class(self) -> u16 {
        u16_at(self.class_file(), self.header().this_class as usize)
    }

    /// The class's name, in internal form.
    #[inline]
    pub fn name(self) -> Utf8<'a> {
        self.pool().class_name(self.this_class())
    }

    /// The pool index of the superclass; `None` only for `java/lang/Object`.
    #[inline]
    pub fn super_class(self) -> Option<u16> {
        optional(u16_at(self.class_file(), self.header().this_class as usize + 2))
    }

    /// The superclass's name.
    #[inline]
    pub fn super_name(self) -> Option<Utf8<'a>> {
        self.super_class().map(|index| self.pool().class_name(index))
    }

    /// The pool indices of the direct superinterfaces.
    #[inline]
    pub fn interfaces(self) -> Indices<'a> {
        Indices::counted(&self.class_file()[self.header().this_class as usize + 4..])
    }

    /// The names of the direct superinterfaces.
    #[inline]
    pub fn interface_names(self) -> impl ExactSizeIterator<Item = Utf8<'a>> + Clone {
        self.interfaces().map(move |index| self.pool().class_name(index))
    }

    #[inline]
    fn members(self) -> (&'a [MemberEntry], &'a [MemberEntry]) {
        let (fields, methods) = (usize::from(self.field_count()), usize::from(self.method_count()));
        self.table(self.header().member_table, fields + methods).split_at(fields)
    }

    /// How many fields the class declares.
    #[inline]
    pub fn field_count(self) -> u16 {
        self.header().field_count
    }

    /// The field at `index` in declaration order.
    #[inline]
    pub fn field(self, index: u16) -> Field<'a> {
        Field::new(self, &self.members().0[usize::from(index)])
    }

    /// The fields, in declaration order.
    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = Field<'a>> + DoubleEndedIterator + Clone {
        self.members().0.iter().map(move |entry| Field::new(self, entry))
    }

    /// How many methods the class declares.
    #[inline]
    pub fn method_count(self) -> u16 {
        self.header().method_count
    }

    /// The method at `index` in declaration order.
    #[inline]
    pub fn method(self, index: u16) -> Method<'a> {
        Method::new(self, &self.members().1[usize::from(index)])
    }

    /// The methods, in declaration order.
    #[inline]
    pub fn methods(self) -> impl ExactSizeIterator<Item = Method<'a>> + DoubleEndedIterator + Clone {
        self.members().1.iter().map(move |entry| Method::new(self, entry))
    }

    /// The class's attributes.
    #[inline]
    pub fn attributes(self) -> Attributes<'a> {
        Attributes::new(self, &self.class_file()[self.header().attributes as usize..])
    }
}

impl fmt::Debug for Body<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Body({})", self.name())
    }
}

/// A blob in memory of its own, for users that have no arena.
#[derive(Clone, Debug)]
pub struct OwnedBody(pub(crate) Box<[u64]>);

impl OwnedBody {
    /// The view of it.
    pub fn body(&self) -> Body<'_> {
        Body::new(bytemuck::cast_slice(&self.0))
    }
}

/// A pool index where zero means "none".
#[inline]
fn optional(index: u16) -> Option<u16> {
    (index != 0).then_some(index)
}
