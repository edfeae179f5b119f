//! The loads, stores and atomic updates of `jdk.internal.misc.Unsafe`.
//!
//! Each names its place by an object and an offset, or by null and an address. The Java caller vouches that the
//! place holds a value of the type, aligned if the access is volatile or atomic. None of them reaches a
//! safepoint, except to throw, so references stay [`Unrooted`].

use std::convert::identity;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicU16, AtomicU32, AtomicU64, fence};

use classfile::BasicType;
use runtime::{Cx, Result, Slot};

use crate::builtin::{Parameter, Returned, Unused, natives};

natives! {
    "jdk/internal/misc/Unsafe" {
        "getBoolean(Ljava/lang/Object;J)Z" => get::<bool>,
        "putBoolean(Ljava/lang/Object;JZ)V" => put::<bool>,
        "getBooleanVolatile(Ljava/lang/Object;J)Z" => get_volatile::<bool>,
        "putBooleanVolatile(Ljava/lang/Object;JZ)V" => put_volatile::<bool>,
        "getByte(Ljava/lang/Object;J)B" => get::<i8>,
        "putByte(Ljava/lang/Object;JB)V" => put::<i8>,
        "getByteVolatile(Ljava/lang/Object;J)B" => get_volatile::<i8>,
        "putByteVolatile(Ljava/lang/Object;JB)V" => put_volatile::<i8>,
        "getChar(Ljava/lang/Object;J)C" => get::<u16>,
        "putChar(Ljava/lang/Object;JC)V" => put::<u16>,
        "getCharVolatile(Ljava/lang/Object;J)C" => get_volatile::<u16>,
        "putCharVolatile(Ljava/lang/Object;JC)V" => put_volatile::<u16>,
        "getShort(Ljava/lang/Object;J)S" => get::<i16>,
        "putShort(Ljava/lang/Object;JS)V" => put::<i16>,
        "getShortVolatile(Ljava/lang/Object;J)S" => get_volatile::<i16>,
        "putShortVolatile(Ljava/lang/Object;JS)V" => put_volatile::<i16>,
        "getInt(Ljava/lang/Object;J)I" => get::<i32>,
        "putInt(Ljava/lang/Object;JI)V" => put::<i32>,
        "getIntVolatile(Ljava/lang/Object;J)I" => get_volatile::<i32>,
        "putIntVolatile(Ljava/lang/Object;JI)V" => put_volatile::<i32>,
        "compareAndSetInt(Ljava/lang/Object;JII)Z" => compare_and_set::<i32>,
        "compareAndExchangeInt(Ljava/lang/Object;JII)I" => compare_and_exchange::<i32>,
        "getLong(Ljava/lang/Object;J)J" => get::<i64>,
        "putLong(Ljava/lang/Object;JJ)V" => put::<i64>,
        "getLongVolatile(Ljava/lang/Object;J)J" => get_volatile::<i64>,
        "putLongVolatile(Ljava/lang/Object;JJ)V" => put_volatile::<i64>,
        "compareAndSetLong(Ljava/lang/Object;JJJ)Z" => compare_and_set::<i64>,
        "compareAndExchangeLong(Ljava/lang/Object;JJJ)J" => compare_and_exchange::<i64>,
        "getFloat(Ljava/lang/Object;J)F" => get::<f32>,
        "putFloat(Ljava/lang/Object;JF)V" => put::<f32>,
        "getFloatVolatile(Ljava/lang/Object;J)F" => get_volatile::<f32>,
        "putFloatVolatile(Ljava/lang/Object;JF)V" => put_volatile::<f32>,
        "getDouble(Ljava/lang/Object;J)D" => get::<f64>,
        "putDouble(Ljava/lang/Object;JD)V" => put::<f64>,
        "getDoubleVolatile(Ljava/lang/Object;J)D" => get_volatile::<f64>,
        "putDoubleVolatile(Ljava/lang/Object;JD)V" => put_volatile::<f64>,
        "getReference(Ljava/lang/Object;J)Ljava/lang/Object;" => get::<Unrooted>,
        "putReference(Ljava/lang/Object;JLjava/lang/Object;)V" => put::<Unrooted>,
        "getReferenceVolatile(Ljava/lang/Object;J)Ljava/lang/Object;" => get_volatile::<Unrooted>,
        "putReferenceVolatile(Ljava/lang/Object;JLjava/lang/Object;)V" => put_volatile::<Unrooted>,
        "compareAndSetReference(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Z" =>
            compare_and_set::<Unrooted>,
        "compareAndExchangeReference(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;" =>
            compare_and_exchange::<Unrooted>,
        "loadFence()V" => |_: &mut Cx| fence(Acquire),
        "storeFence()V" => |_: &mut Cx| fence(Release),
        "fullFence()V" => |_: &mut Cx| fence(SeqCst),
    }
}

/// A reference or null, in a native method that reaches no safepoint.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(super) struct Unrooted(u32);

impl Unrooted {
    /// The place `offset` bytes into the object; for null, the offset is an address.
    #[inline]
    pub fn at<T>(self, offset: i64) -> *mut T {
        ptr::with_exposed_provenance_mut(
            ((self.0 as usize) << heap::REFERENCE_SHIFT).wrapping_add(offset as usize),
        )
    }
}

impl Parameter for Unrooted {
    const TYPE: BasicType = BasicType::Reference;

    #[inline]
    unsafe fn from_slot(_: &Cx, slot: Slot) -> Option<Self> {
        Some(Self(slot as u32))
    }
}

impl Returned for Unrooted {
    const TYPE: Option<BasicType> = Some(BasicType::Reference);

    #[inline]
    fn into_slot(self, _: &Cx) -> Result<Slot> {
        Ok(self.0.into())
    }
}

/// A Java value as memory holds it. Each method needs a valid `place`, and the atomic ones an aligned one.
trait Stored: Parameter + Copy + PartialEq {
    unsafe fn read(place: *mut Self) -> Self;
    unsafe fn load(place: *mut Self) -> Self;
    unsafe fn store(self, place: *mut Self);
    /// Returns the value that was there.
    unsafe fn replace(self, place: *mut Self, expected: Self) -> Self;
}

macro_rules! stored {
    ($($rust:ty, $bits:ty, $atomic:ty, $encode:expr, $decode:expr;)*) => {$(
        impl Stored for $rust {
            #[inline]
            unsafe fn read(place: *mut Self) -> Self {
                // SAFETY: the caller's contract.
                $decode(unsafe { place.cast::<$bits>().read_unaligned() })
            }

            #[inline]
            unsafe fn load(place: *mut Self) -> Self {
                // SAFETY: the caller's contract.
                $decode(unsafe { <$atomic>::from_ptr(place.cast()) }.load(SeqCst))
            }

            #[inline]
            unsafe fn store(self, place: *mut Self) {
                // SAFETY: the caller's contract.
                unsafe { <$atomic>::from_ptr(place.cast()) }.store($encode(self), SeqCst);
            }

            #[inline]
            unsafe fn replace(self, place: *mut Self, expected: Self) -> Self {
                // SAFETY: the caller's contract.
                let cell = unsafe { <$atomic>::from_ptr(place.cast()) };
                let (Ok(found) | Err(found)) = cell.compare_exchange($encode(expected), $encode(self), SeqCst, SeqCst);
                $decode(found)
            }
        }
    )*};
}

stored! {
    bool, i8, AtomicI8, i8::from, |bits| bits != 0;
    i8, i8, AtomicI8, identity, identity;
    u16, u16, AtomicU16, identity, identity;
    i16, i16, AtomicI16, identity, identity;
    i32, i32, AtomicI32, identity, identity;
    i64, i64, AtomicI64, identity, identity;
    f32, u32, AtomicU32, f32::to_bits, f32::from_bits;
    f64, u64, AtomicU64, f64::to_bits, f64::from_bits;
    Unrooted, u32, AtomicU32, |reference: Unrooted| reference.0, Unrooted;
}

/// Runs an access to the place. An address may be in a mapped file, which can fail.
#[inline]
fn access<T, R>(cx: &mut Cx, base: Unrooted, offset: i64, work: impl Fn(*mut T) -> R) -> Result<R> {
    let work = || work(base.at(offset));
    // SAFETY: each access in this file is one load, store or atomic update.
    if base.0 == 0 { unsafe { cx.attempt_access(work) } } else { Ok(work()) }
}

/// As [`access`], for one that may store.
#[inline]
fn update<T: Stored, R>(cx: &mut Cx, base: Unrooted, offset: i64, work: impl Fn(*mut T) -> R) -> Result<R> {
    let result = access(cx, base, offset, work)?;
    if T::TYPE == BasicType::Reference && base.0 != 0 {
        heap::mark_card(base.at::<T>(offset).addr());
    }
    Ok(result)
}

fn get<T: Stored>(cx: &mut Cx, _: Unused, base: Unrooted, offset: i64) -> Result<T> {
    // SAFETY: the Java caller vouches for the place.
    access(cx, base, offset, |place| unsafe { T::read(place) })
}

fn put<T: Stored>(cx: &mut Cx, _: Unused, base: Unrooted, offset: i64, value: T) -> Result<()> {
    // SAFETY: the Java caller vouches for the place.
    update(cx, base, offset, |place: *mut T| unsafe { place.write_unaligned(value) })
}

fn get_volatile<T: Stored>(cx: &mut Cx, _: Unused, base: Unrooted, offset: i64) -> Result<T> {
    // SAFETY: the Java caller vouches for the place.
    access(cx, base, offset, |place| unsafe { T::load(place) })
}

fn put_volatile<T: Stored>(cx: &mut Cx, _: Unused, base: Unrooted, offset: i64, value: T) -> Result<()> {
    // SAFETY: the Java caller vouches for the place.
    update(cx, base, offset, |place| unsafe { value.store(place) })
}

fn compare_and_exchange<T: Stored>(
    cx: &mut Cx,
    _: Unused,
    base: Unrooted,
    offset: i64,
    expected: T,
    value: T,
) -> Result<T> {
    // SAFETY: the Java caller vouches for the place.
    update(cx, base, offset, |place| unsafe { value.replace(place, expected) })
}

fn compare_and_set<T: Stored>(
    cx: &mut Cx,
    this: Unused,
    base: Unrooted,
    offset: i64,
    expected: T,
    value: T,
) -> Result<bool> {
    compare_and_exchange(cx, this, base, offset, expected, value).map(|found| found == expected)
}
