//! JNI's types other than references, and the memory that it lends to C code.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use classfile::BasicType;
use runtime::metaspace::{FieldLink, Meta, MethodLink};
use runtime::{Cx, Raw, Result, Slot, throw};

use crate::Reference;

/// A `jboolean`. C code may put any byte in one.
pub type Boolean = u8;

/// A `const char *`: null, or text that ends in a zero byte and lasts for the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// The text, unless it is null.
    pub fn get(&self) -> Option<&CStr> {
        // SAFETY: the type's invariant.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// The text's bytes; none if it is null.
    pub fn bytes(&self) -> &[u8] {
        self.get().map_or(&[], CStr::to_bytes)
    }
}

/// A pointer through which C code wants a result, or null if it does not.
#[repr(transparent)]
pub struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    /// Stores the result, if it is wanted.
    pub fn set(self, value: T) {
        if let Some(place) = self.0 {
            // SAFETY: C code passes a place for a `T`.
            unsafe { place.write(value) };
        }
    }
}

/// A member's address in the metaspace, or null. It is good while the member's class is loaded.
#[repr(transparent)]
pub struct MemberId<T>(usize, std::marker::PhantomData<Meta<T>>);

/// A `jmethodID`.
pub type MethodId = MemberId<MethodLink>;
/// A `jfieldID`.
pub type FieldId = MemberId<FieldLink>;

impl<T> MemberId<T> {
    /// The member, or null after an exception.
    pub fn new(member: Result<Meta<T>>) -> Self {
        Self(member.map_or(0, |member| member.address() as usize), std::marker::PhantomData)
    }

    #[inline]
    #[track_caller]
    pub fn get(self) -> Meta<T> {
        // SAFETY: the type's invariant.
        unsafe { Meta::from_address(self.0 as u32) }.expect("native code passed a null jmethodID or jfieldID")
    }
}

/// A C type that stands for a Java type.
pub trait JavaValue: Copy {
    /// # Safety
    /// The slot holds a value of the type, and if that is a reference, it is current.
    unsafe fn from_slot(cx: &Cx, slot: Slot) -> Self;

    /// A reference in the slot is good until the next safepoint.
    fn to_slot(self, cx: &Cx) -> Slot;
}

macro_rules! java_values {
    ($($c:ty: |$slot:pat_param| $from:expr, |$value:pat_param| $to:expr;)*) => {$(
        impl JavaValue for $c {
            #[inline]
            unsafe fn from_slot(_: &Cx, $slot: Slot) -> Self {
                $from
            }

            #[inline]
            fn to_slot(self, _: &Cx) -> Slot {
                let $value = self;
                $to
            }
        }
    )*};
}

java_values! {
    (): |_| (), |()| 0;
    Boolean: |slot| slot as u8, |value| (value != 0).into();
    i8: |slot| slot as i8, |value| (value as u32).into();
    u16: |slot| slot as u16, |value| value.into();
    i16: |slot| slot as i16, |value| (value as u32).into();
    i32: |slot| slot as i32, |value| (value as u32).into();
    i64: |slot| slot as i64, |value| value as Slot;
    f32: |slot| f32::from_bits(slot as u32), |value| value.to_bits().into();
    f64: |slot| f64::from_bits(slot), |value| value.to_bits();
}

impl JavaValue for Reference {
    #[inline]
    unsafe fn from_slot(cx: &Cx, slot: Slot) -> Self {
        // SAFETY: the caller's contract.
        Self::local(cx, unsafe { cx.raw(slot as u32) })
    }

    #[inline]
    fn to_slot(self, cx: &Cx) -> Slot {
        Raw::bits_of(self.get(cx)).into()
    }
}

/// The slot for a C value of type `ty` in the low bits of `word`, whose other bits are arbitrary.
#[inline]
pub fn slot_of_word(cx: &Cx, word: u64, ty: BasicType) -> Slot {
    match ty {
        BasicType::Void => 0,
        BasicType::Boolean => (word as Boolean).to_slot(cx),
        BasicType::Byte => (word as i8).to_slot(cx),
        BasicType::Char => (word as u16).to_slot(cx),
        BasicType::Short => (word as i16).to_slot(cx),
        BasicType::Int | BasicType::Float => (word as i32).to_slot(cx),
        BasicType::Long | BasicType::Double => word,
        BasicType::Reference => Reference::from_word(word).to_slot(cx),
    }
}

/// Room for `count` values and a zero after them, which C code gives back to [`take_back`].
pub fn lend<T: Default>(cx: &mut Cx, count: usize) -> Result<*mut T> {
    // SAFETY: the call has no preconditions.
    let memory = unsafe { libc::malloc((count + 1) * size_of::<T>()) }.cast::<T>();
    if memory.is_null() {
        return throw!(cx, OutOfMemoryError, "no native memory for a copy of {count} elements");
    }
    // SAFETY: it is the last of the values just allocated.
    unsafe { memory.add(count).write(T::default()) };
    Ok(memory)
}

/// # Safety
/// The memory came from [`lend`], and is not used again.
pub unsafe fn take_back<T>(memory: *const T) {
    // SAFETY: the caller's contract.
    unsafe { libc::free(memory.cast_mut().cast()) }
}
