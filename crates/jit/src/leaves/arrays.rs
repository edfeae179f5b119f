//! Copying, filling, comparing, hashing and sorting arrays.

use std::{ptr, slice};

use heap::ARRAY_DATA_OFFSET;
use kernels::sort::Sortable;
use kernels::text::{self, Element};
use runtime::metaspace::ClassKind;
use runtime::{Raw, Thread};

use super::{Array, kernel, range};

/// # Safety
/// The array's data holds `start + length` values of type `T`.
#[inline(always)]
pub(super) unsafe fn elements<T>(array: Raw<'_>, start: u32, length: u32) -> &mut [T] {
    // SAFETY: the caller's contract. Java threads that race on an array get what they deserve.
    unsafe {
        slice::from_raw_parts_mut(array.pointer::<T>(ARRAY_DATA_OFFSET).add(start as usize), length as usize)
    }
}

pub extern "C" fn copy(
    source: Option<Raw<'_>>,
    from: i32,
    target: Option<Raw<'_>>,
    to: i32,
    length: i32,
) -> u32 {
    let (Some(source), Some(target)) = (source, target) else { return 0 };
    (source.try_copy_to(from, target, to, length) || copy_checked(source, from, target, to, length)).into()
}

/// Copies references between arrays of different classes, if the target can hold them all.
#[inline(never)]
fn copy_checked(source: Raw<'_>, from: i32, target: Raw<'_>, to: i32, length: i32) -> bool {
    let has_range = |array: Raw<'_>, start: i32| {
        array.class().kind == ClassKind::ReferenceArray && start as usize + length as usize <= array.length()
    };
    if (from | to | length) < 0 || !has_range(source, from) || !has_range(target, to) {
        return false;
    }
    // If this stops partway, the interpreter copies the same elements again before it throws.
    (0..length as usize).all(|index| {
        let element = source.element(from as usize + index);
        target.can_hold(element).then(|| target.set_element(to as usize + index, element)).is_some()
    })
}

/// # Safety
/// `copy` is new, and has the class and size of `original`.
pub unsafe extern "C" fn copy_contents(original: Raw<'_>, copy: Raw<'_>) {
    // SAFETY: the caller's contract.
    unsafe { copy.copy_contents_from(original) };
}

/// An address as `Unsafe` counts it.
fn address(object: Option<Raw<'_>>, offset: usize) -> *mut u8 {
    object.map_or(ptr::with_exposed_provenance_mut(offset), |object| object.pointer(offset))
}

/// # Safety
/// Each object and offset is the [`address`] of `bytes` bytes.
pub unsafe extern "C" fn copy_memory(
    source: Option<Raw<'_>>,
    from: usize,
    target: Option<Raw<'_>>,
    to: usize,
    bytes: usize,
) -> u32 {
    let (from, to) = (address(source, from), address(target, to));
    // SAFETY: the caller's contract.
    unsafe { os::lost_page::attempt(|| ptr::copy(from, to, bytes)) }.is_some().into()
}

/// # Safety
/// The object and offset are the [`address`] of `bytes` bytes.
pub unsafe extern "C" fn set_memory(object: Option<Raw<'_>>, offset: usize, bytes: usize, value: u32) -> u32 {
    let start = address(object, offset);
    // SAFETY: the caller's contract.
    unsafe { os::lost_page::attempt(|| start.write_bytes(value as u8, bytes)) }.is_some().into()
}

/// # Safety
/// Each object and offset is the address of `bytes` readable bytes, as `Unsafe` counts addresses.
pub unsafe extern "C" fn mismatch(
    a: Option<Raw<'_>>,
    a_offset: usize,
    b: Option<Raw<'_>>,
    b_offset: usize,
    bytes: usize,
) -> usize {
    let range = |object: Option<Raw<'_>>, offset| {
        // SAFETY: the caller's contract.
        if bytes == 0 { &[] } else { unsafe { slice::from_raw_parts(address(object, offset), bytes) } }
    };
    let compare = || text::mismatch(range(a, a_offset), range(b, b_offset));
    if a.is_some() && b.is_some() {
        return compare();
    }
    // SAFETY: the comparison owns nothing.
    unsafe { os::lost_page::attempt(compare) }.unwrap_or_else(|| {
        Thread::note_failed_access();
        0
    })
}

/// # Safety
/// Both are arrays of bytes.
pub unsafe extern "C" fn bytes_equal(a: Raw<'_>, b: Raw<'_>) -> u32 {
    /// Up to this many words, a loop is done before vectors would be.
    const FEW: u32 = 2;
    // The padding after the last element is zero, so whole words can be compared.
    let words = a.length().div_ceil(size_of::<u64>()) as u32;
    // SAFETY: an object's size is a multiple of the word's.
    let contents = |array| unsafe { &*elements::<u64>(array, 0, words) };
    let bytes = |array| bytemuck::cast_slice(contents(array));
    (a.length() == b.length()
        && if words <= FEW {
            contents(a).iter().eq(contents(b))
        } else {
            text::mismatch(bytes(a), bytes(b)) >= a.length()
        })
    .into()
}

/// # Safety
/// The range is inside the array, taken as values of type `T`.
pub unsafe extern "C" fn hash<T: Element>(array: Raw<'_>, start: u32, length: u32, initial: i32) -> i32 {
    // SAFETY: the caller's contract.
    text::hash(unsafe { elements::<T>(array, start, length) }, initial)
}

/// Only as many bits of the value are defined as an element has.
pub extern "C" fn fill(array: Array<'_>, value: u64) -> i64 {
    fill_range(array, 0, array.map_or(0, Raw::length) as i32, value)
}

pub extern "C" fn fill_range(array: Array<'_>, start: i32, end: i32, value: u64) -> i64 {
    kernel(|| {
        let length = end.checked_sub(start)?;
        match array?.class().shape.element_shift() {
            0 => range(array, start, length)?.fill(value as u8),
            1 => text::fill(range(array, start, length)?, value as u16),
            2 => text::fill(range(array, start, length)?, value as u32),
            _ => text::fill(range(array, start, length)?, value),
        }
        Some(0)
    })
}

/// Sorts a range, unless it is part of a parallel sort. The library splits up a range that is too long
/// to hold up a safepoint for, and comes back here with the parts. It has set NaN and negative zero aside.
pub extern "C" fn sort<T: Sortable + bytemuck::Pod>(
    parallel_sorter: Option<Raw<'_>>,
    array: Array<'_>,
    _depth: i32,
    start: i32,
    end: i32,
) -> i64 {
    const MAX_LENGTH: i32 = 1 << 17;
    kernel(|| {
        let length =
            end.checked_sub(start).filter(|&length| length <= MAX_LENGTH && parallel_sorter.is_none())?;
        kernels::sort::sort::<T>(range(array, start, length)?);
        Some(0)
    })
}
