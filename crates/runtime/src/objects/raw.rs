//! Direct references, which no safepoint can outlive.
//!
//! Java threads race on fields by design, so each access is a single load or store of at most a word.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering, fence};

use classfile::BasicType;
use heap::ObjectRef;

use crate::{Class, Cx, Field, Slot};

/// A Rust type with the representation of a Java primitive.
///
/// # Safety
/// It has the size of [`TYPE`](Self::TYPE), and every value that Java code can store is valid for it.
pub unsafe trait Primitive: Copy + 'static {
    /// The Java type.
    const TYPE: BasicType;
}

macro_rules! primitives {
    ($($rust:ty => $java:ident),*) => {$(
        // SAFETY: the sizes agree, and the bytecodes store only 0 or 1 in a boolean.
        unsafe impl Primitive for $rust {
            const TYPE: BasicType = BasicType::$java;
        }
    )*};
}

primitives!(bool => Boolean, i8 => Byte, u8 => Byte, u16 => Char, i16 => Short, i32 => Int, u32 => Int);
primitives!(i64 => Long, u64 => Long, f32 => Float, f64 => Double);

/// A reference that is not null. It borrows the thread's [`Cx`], so the object cannot move while it exists.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Raw<'a>(ObjectRef, PhantomData<&'a Cx>);

impl Cx {
    /// The reference with these bits.
    ///
    /// # Safety
    /// They are zero, or were read from a root or a field since this thread's last safepoint.
    #[inline]
    pub unsafe fn raw(&self, bits: u32) -> Option<Raw<'_>> {
        // SAFETY: the caller's contract.
        unsafe { Raw::from_bits(bits) }
    }
}

impl<'a> Raw<'a> {
    /// # Safety
    /// As for [`Cx::raw`], and no safepoint passes during `'a`.
    #[inline]
    pub(crate) unsafe fn from_bits(bits: u32) -> Option<Self> {
        ObjectRef::from_bits(bits).map(|object| Self(object, PhantomData))
    }

    /// What a field holds to name the object.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0.bits()
    }

    /// What a field holds to name the object, or null.
    #[inline]
    pub fn bits_of(reference: Option<Self>) -> u32 {
        reference.map_or(0, Self::bits)
    }

    /// The object, as the heap names it.
    #[inline]
    pub fn object(self) -> ObjectRef {
        self.0
    }

    /// The address of the byte at `offset` in the object.
    #[inline]
    pub fn pointer<T>(self, offset: usize) -> *mut T {
        ptr::with_exposed_provenance_mut(self.0.address() + offset)
    }

    /// The object's class.
    #[inline]
    pub fn class(self) -> Class {
        // SAFETY: an object keeps its class alive.
        unsafe { Class::at(self.0.class_address()) }
    }

    /// `instanceof`.
    #[inline]
    pub fn is_instance_of(self, class: Class) -> bool {
        self.class().is_subtype_of(class)
    }

    #[inline]
    pub(crate) fn lock_word(self) -> &'a AtomicU32 {
        self.0.lock_word()
    }

    /// Reads a primitive.
    ///
    /// # Safety
    /// The object has a `T` at `offset`.
    #[inline]
    pub unsafe fn read<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: the caller's contract.
        unsafe { self.pointer::<T>(offset).read_volatile() }
    }

    /// Writes a primitive.
    ///
    /// # Safety
    /// The object has a `T` at `offset`.
    #[inline]
    pub unsafe fn write<T: Primitive>(self, offset: usize, value: T) {
        // SAFETY: the caller's contract.
        unsafe { self.pointer::<T>(offset).write_volatile(value) }
    }

    /// Reads a reference.
    ///
    /// # Safety
    /// The object has a reference at `offset`.
    #[inline]
    pub unsafe fn read_ref(self, offset: usize) -> Option<Self> {
        // SAFETY: the caller's contract; what a field names is as current as its object.
        unsafe { Self::from_bits(AtomicU32::from_ptr(self.pointer(offset)).load(Ordering::Acquire)) }
    }

    /// Writes a reference, with the barrier.
    ///
    /// # Safety
    /// The object has a reference at `offset`, of a type that `value` is an instance of.
    #[inline]
    pub unsafe fn write_ref(self, offset: usize, value: Option<Raw<'_>>) {
        // SAFETY: the caller's contract.
        unsafe { AtomicU32::from_ptr(self.pointer(offset)) }.store(Raw::bits_of(value), Ordering::Release);
        heap::mark_card(self.0.address() + offset);
    }

    /// Reads a value of any type, widened as a frame holds it.
    ///
    /// # Safety
    /// The object has such a value at `offset`.
    #[inline]
    pub unsafe fn read_slot(self, offset: usize, ty: BasicType) -> Slot {
        // SAFETY: the caller's contract.
        unsafe {
            match ty {
                BasicType::Boolean => self.read::<u8>(offset).into(),
                BasicType::Byte => Slot::from(self.read::<i8>(offset) as u32),
                BasicType::Char => self.read::<u16>(offset).into(),
                BasicType::Short => Slot::from(self.read::<i16>(offset) as u32),
                BasicType::Int | BasicType::Float | BasicType::Reference => self.read::<u32>(offset).into(),
                BasicType::Long | BasicType::Double => self.read::<i64>(offset) as Slot,
                BasicType::Void => 0,
            }
        }
    }

    /// Writes a value of any type, narrowed as the bytecodes do.
    ///
    /// # Safety
    /// The object has such a value at `offset`. A reference is current, and of the right type.
    #[inline]
    pub unsafe fn write_slot(self, offset: usize, ty: BasicType, value: Slot) {
        // SAFETY: the caller's contract.
        unsafe {
            match ty {
                BasicType::Boolean => self.write(offset, value as u8 & 1),
                BasicType::Byte => self.write(offset, value as u8),
                BasicType::Char | BasicType::Short => self.write(offset, value as u16),
                BasicType::Int | BasicType::Float => self.write(offset, value as u32),
                BasicType::Long | BasicType::Double => self.write(offset, value as i64),
                BasicType::Reference => self.write_ref(offset, Self::from_bits(value as u32)),
                BasicType::Void => {}
            }
        }
    }

    /// Whether this is where `field` lives: an instance of its holder, or for a static field the holder's mirror.
    #[inline]
    pub fn holds(self, field: Field) -> bool {
        if field.is_static() {
            field.holder.mirror_cell().load(Ordering::Relaxed) == self.bits()
        } else {
            self.is_instance_of(field.holder)
        }
    }

    /// Reads a field that the object [holds](Self::holds), as `getfield` does.
    #[inline]
    pub fn load(self, field: Field) -> Slot {
        assert!(self.holds(field), "a {} has no field {field}", self.class());
        // SAFETY: the object holds the field.
        let value = unsafe { self.read_slot(field.offset as usize, field.ty) };
        fence(Ordering::Acquire);
        value
    }

    /// Writes a field that the object [holds](Self::holds), as `putfield` does.
    ///
    /// # Safety
    /// A reference is current, and of the field's type.
    #[inline]
    pub unsafe fn store(self, field: Field, value: Slot) {
        assert!(self.holds(field), "a {} has no field {field}", self.class());
        fence(Ordering::Release);
        // SAFETY: the object holds the field, and the caller vouches for the value.
        unsafe { self.write_slot(field.offset as usize, field.ty, value) };
        if field.flags.is_volatile() {
            fence(Ordering::SeqCst);
        }
    }
}
