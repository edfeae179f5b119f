//! Native methods as typed Rust functions.
//!
//! A function takes `&mut Cx`, then the receiver if there is one, then the parameters; it may leave out trailing
//! ones. It runs in a native frame and a handle scope of its own. Its types are checked against the method's
//! descriptor when it is bound.

use classfile::BasicType;
use runtime::{Class, Cx, Handle, Raw, Result, Slot, Value, exceptions};

/// One native method.
pub(crate) struct Builtin {
    pub class: &'static str,
    /// The names, each followed by its descriptor, under which releases declare it.
    pub signatures: &'static [&'static str],
    /// # Safety
    /// The slots are current, and suit `types`.
    pub call: unsafe fn(&mut Cx, *const Slot) -> Result<Slot>,
    /// The function's parameter types and return type. `None` suits anything.
    pub types: fn() -> (&'static [BasicType], Option<BasicType>),
}

/// Declares `NATIVES`, the native methods that a file serves:
/// ```text
/// natives! {
///     "java/lang/Object" {
///         "hashCode()I" => hash_code,
///         "wait(J)V" | "wait0(J)V" => wait,
///     }
/// }
/// ```
macro_rules! natives {
    ($($class:literal { $($($signature:literal)|+ => $function:expr),* $(,)? })*) => {
        pub(crate) static NATIVES: &[$crate::builtin::Builtin] = &[$($($crate::builtin::Builtin {
            class: $class,
            signatures: &[$($signature),+],
            call: |cx, slots| {
                let function = $function;
                // SAFETY: `Builtin::call` has the same contract.
                unsafe { $crate::builtin::Function::call(function, cx, slots) }
            },
            types: || $crate::builtin::Function::types($function),
        },)*)*];
    };
}
pub(crate) use natives;

/// For a native method that has no work on this VM, such as `registerNatives`.
pub(crate) fn nothing(_: &mut Cx) {}

/// A reference parameter that the function does not look at.
pub(crate) struct Unused;

/// A parameter of a native method. [`Handle`] and [`Class`] throw `NullPointerException` for null.
pub(crate) trait Parameter: Sized {
    const TYPE: BasicType;

    /// `None` for a null that is not allowed.
    ///
    /// # Safety
    /// The slot is current, and has this type.
    unsafe fn from_slot(cx: &Cx, slot: Slot) -> Option<Self>;
}

/// The result of a native method.
pub(crate) trait Returned {
    const TYPE: Option<BasicType>;

    fn into_slot(self, cx: &Cx) -> Result<Slot>;
}

macro_rules! primitives {
    ($($rust:ty, $java:ident, $decode:expr;)*) => {$(
        impl Parameter for $rust {
            const TYPE: BasicType = BasicType::$java;

            #[inline]
            unsafe fn from_slot(_: &Cx, slot: Slot) -> Option<Self> {
                Some($decode(slot))
            }
        }

        impl Returned for $rust {
            const TYPE: Option<BasicType> = Some(BasicType::$java);

            #[inline]
            fn into_slot(self, cx: &Cx) -> Result<Slot> {
                Ok(Value::from(self).to_slot(cx))
            }
        }
    )*};
}

primitives! {
    bool, Boolean, |slot| slot as u8 != 0;
    i8, Byte, |slot| slot as i8;
    u16, Char, |slot| slot as u16;
    i16, Short, |slot| slot as i16;
    i32, Int, |slot| slot as i32;
    i64, Long, |slot| slot as i64;
    f32, Float, |slot| f32::from_bits(slot as u32);
    f64, Double, f64::from_bits;
}

impl Parameter for Unused {
    const TYPE: BasicType = BasicType::Reference;

    #[inline]
    unsafe fn from_slot(_: &Cx, _: Slot) -> Option<Self> {
        Some(Self)
    }
}

/// What stands for an object that is not null.
trait Reference: Sized {
    fn from_raw(cx: &Cx, object: Raw<'_>) -> Self;
    fn into_raw(self, cx: &Cx) -> Raw<'_>;
}

impl Reference for Handle {
    #[inline]
    fn from_raw(cx: &Cx, object: Raw<'_>) -> Self {
        cx.root(object)
    }

    #[inline]
    fn into_raw(self, cx: &Cx) -> Raw<'_> {
        cx.get(self)
    }
}

impl Reference for Class {
    #[inline]
    fn from_raw(cx: &Cx, mirror: Raw<'_>) -> Self {
        // The handle keeps the class loaded during the call.
        cx.root(mirror);
        Self::of_mirror(mirror)
    }

    #[inline]
    fn into_raw(self, cx: &Cx) -> Raw<'_> {
        self.mirror(cx)
    }
}

macro_rules! references {
    ($($rust:ty),*) => {$(
        impl Parameter for $rust {
            const TYPE: BasicType = BasicType::Reference;

            #[inline]
            unsafe fn from_slot(cx: &Cx, slot: Slot) -> Option<Self> {
                // SAFETY: the caller's contract.
                unsafe { cx.raw(slot as u32) }.map(|object| Self::from_raw(cx, object))
            }
        }

        impl Parameter for Option<$rust> {
            const TYPE: BasicType = BasicType::Reference;

            #[inline]
            unsafe fn from_slot(cx: &Cx, slot: Slot) -> Option<Self> {
                // SAFETY: the caller's contract.
                Some(unsafe { <$rust>::from_slot(cx, slot) })
            }
        }

        impl Returned for $rust {
            const TYPE: Option<BasicType> = Some(BasicType::Reference);

            #[inline]
            fn into_slot(self, cx: &Cx) -> Result<Slot> {
                Ok(self.into_raw(cx).bits().into())
            }
        }

        impl Returned for Option<$rust> {
            const TYPE: Option<BasicType> = Some(BasicType::Reference);

            #[inline]
            fn into_slot(self, cx: &Cx) -> Result<Slot> {
                self.map_or(Ok(0), |object| object.into_slot(cx))
            }
        }
    )*};
}

references!(Handle, Class);

impl Returned for () {
    const TYPE: Option<BasicType> = Some(BasicType::Void);

    #[inline]
    fn into_slot(self, _: &Cx) -> Result<Slot> {
        Ok(0)
    }
}

/// For one function that serves methods of several return types.
impl Returned for Value {
    const TYPE: Option<BasicType> = None;

    #[inline]
    fn into_slot(self, cx: &Cx) -> Result<Slot> {
        Ok(self.to_slot(cx))
    }
}

impl<T: Returned> Returned for Result<T> {
    const TYPE: Option<BasicType> = T::TYPE;

    #[inline]
    fn into_slot(self, cx: &Cx) -> Result<Slot> {
        self?.into_slot(cx)
    }
}

/// A Rust function that can be a native method.
pub(crate) trait Function<Parameters> {
    fn types(self) -> (&'static [BasicType], Option<BasicType>);

    /// # Safety
    /// The slots are current, and suit [`types`](Self::types).
    unsafe fn call(self, cx: &mut Cx, slots: *const Slot) -> Result<Slot>;
}

/// # Safety
/// `next` points to a current slot of type `P`.
#[inline]
unsafe fn take<P: Parameter>(cx: &Cx, next: &mut *const Slot) -> Option<P> {
    let slot = std::mem::replace(next, next.wrapping_add(P::TYPE.slots().into()));
    // SAFETY: the caller's contract.
    unsafe { P::from_slot(cx, *slot) }
}

macro_rules! functions {
    () => { functions!(@one); };
    ($first:ident $($rest:ident)*) => { functions!(@one $first $($rest)*); functions!($($rest)*); };
    (@one $($P:ident)*) => {
        impl<Body: FnOnce(&mut Cx $(, $P)*) -> R, R: Returned $(, $P: Parameter)*> Function<($($P,)*)> for Body {
            fn types(self) -> (&'static [BasicType], Option<BasicType>) {
                (const { &[$($P::TYPE),*] }, R::TYPE)
            }

            #[inline]
            #[allow(non_snake_case, unused_mut, unused_variables)]
            unsafe fn call(self, cx: &mut Cx, mut slots: *const Slot) -> Result<Slot> {
                $(
                    // SAFETY: the caller's contract. Making a handle is no safepoint.
                    let Some($P) = (unsafe { take::<$P>(cx, &mut slots) }) else {
                        return Err(exceptions::null_pointer(cx));
                    };
                )*
                self(cx $(, $P)*).into_slot(cx)
            }
        }
    };
}

functions!(A B C D E F G H I J K L);
