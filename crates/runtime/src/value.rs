//! Java values, as frames hold them and as Rust code passes them.

use classfile::BasicType;

use crate::{Cx, Handle};

/// One local variable or operand. An `int`, `float` or reference is in the low half. A `long` or `double`
/// takes two slots and is whole in the first.
pub type Slot = u64;

/// A Java value that survives safepoints.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// The result of a `void` method.
    Void,
    /// An `int`, or a `boolean`, `byte`, `char` or `short` widened to one.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A reference.
    Object(Option<Handle>),
}

impl Value {
    /// Reads a slot of a known type.
    ///
    /// # Safety
    /// If the type is a reference, the slot holds null or a reference read since the last safepoint.
    #[inline]
    pub unsafe fn from_slot(cx: &Cx, slot: Slot, ty: BasicType) -> Self {
        match ty {
            BasicType::Void => Self::Void,
            BasicType::Long => Self::Long(slot as i64),
            BasicType::Float => Self::Float(f32::from_bits(slot as u32)),
            BasicType::Double => Self::Double(f64::from_bits(slot)),
            // SAFETY: the caller vouches for the reference.
            BasicType::Reference => Self::Object(unsafe { cx.raw(slot as u32) }.map(|raw| cx.root(raw))),
            _ => Self::Int(slot as i32),
        }
    }

    /// The value as a slot. A reference in it is good until the next safepoint.
    #[inline]
    pub fn to_slot(self, cx: &Cx) -> Slot {
        match self {
            Self::Void | Self::Object(None) => 0,
            Self::Int(value) => Slot::from(value as u32),
            Self::Long(value) => value as Slot,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Object(Some(handle)) => cx.get(handle).bits().into(),
        }
    }

    /// If it is a reference, lets go of the object before the handle's scope ends.
    pub fn release(self, cx: &Cx) {
        if let Self::Object(Some(handle)) = self {
            cx.reassign(handle, None);
        }
    }

    /// Whether the value takes two slots.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long(_) | Self::Double(_))
    }

    /// The reference. Panics on another kind of value.
    #[track_caller]
    pub fn object(self) -> Option<Handle> {
        let Self::Object(object) = self else { panic!("expected a reference, found {self:?}") };
        object
    }

    /// The `int`. Panics on another kind of value.
    #[track_caller]
    pub fn int(self) -> i32 {
        let Self::Int(value) = self else { panic!("expected an int, found {self:?}") };
        value
    }

    /// The `long`. Panics on another kind of value.
    #[track_caller]
    pub fn long(self) -> i64 {
        let Self::Long(value) = self else { panic!("expected a long, found {self:?}") };
        value
    }
}

macro_rules! value_from {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Int, i8 => Int, u16 => Int, i16 => Int, i32 => Int, i64 => Long);
value_from!(f32 => Float, f64 => Double, Handle => Object, Option<Handle> => Object);

/// A slice of [`Value`]s from anything that converts to one: `args![this, 3, None]`.
#[macro_export]
macro_rules! args {
    ($($value:expr),* $(,)?) => { &[$($crate::Value::from($value)),*] };
}
