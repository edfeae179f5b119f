//! The link of a field.

use std::fmt;

use classfile::{AccessFlags, BasicType, VmAnnotations};

use super::{Class, ClassTraits, Meta, Symbol};

/// A field.
pub type Field = Meta<FieldLink>;

/// See [`Field`].
#[repr(C)]
pub struct FieldLink {
    /// The declaring class.
    pub holder: Class,
    /// The byte offset in an instance; for a static field, in the holder's mirror.
    pub offset: u32,
    /// The name.
    pub name: Symbol,
    /// The descriptor.
    pub descriptor: Symbol,
    /// The access flags.
    pub flags: AccessFlags,
    /// The place among the class file's fields, or [`Self::INJECTED`].
    pub index: u16,
    /// The type.
    pub ty: BasicType,
}

impl FieldLink {
    /// The index of a field that the VM adds to a class for its own use.
    pub const INJECTED: u16 = u16::MAX;

    /// Whether the VM added it, in which case Java code cannot see it.
    pub fn is_injected(&self) -> bool {
        self.index == Self::INJECTED
    }

    /// Whether it is static.
    #[inline]
    pub fn is_static(&self) -> bool {
        self.flags.is_static()
    }

    /// Its part of the class file. Panics if it is injected.
    pub fn body<'a>(&self) -> classfile::Field<'a> {
        self.holder.body().field(self.index)
    }

    /// The annotations that the VM obeys.
    pub fn annotations(&self) -> VmAnnotations {
        let obeyed = self.holder.traits.contains(ClassTraits::PRIVILEGED) && !self.is_injected();
        if obeyed { self.body().vm_annotations() } else { VmAnnotations::empty() }
    }

    /// Whether it is final and not even reflection may change it.
    pub fn is_trusted_final(&self) -> bool {
        let sealed = self.holder.traits.intersects(ClassTraits::HIDDEN | ClassTraits::RECORD);
        self.flags.is_final() && (self.is_static() || sealed)
    }
}

impl fmt::Display for FieldLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.holder, self.name)
    }
}
