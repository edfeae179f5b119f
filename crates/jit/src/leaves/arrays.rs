//! Loops over arrays, written so that LLVM vectorises them.

use std::{ptr, slice};

use heap::ARRAY_DATA_OFFSET;
use runtime::metaspace::ClassKind;
use runtime::objects::Primitive;
use runtime::{Raw, Thread};
use smallvec::SmallVec;

use super::{kernel, range};

/// How many elements are tested at once before looking for the one that stopped a scan.
const CHUNK: usize = 16;

/// # Safety
/// The array's data holds `start + length` values of type `T`.
unsafe fn elements<T>(array: Raw<'_>, start: u32, length: u32) -> &mut [T] {
    // SAFETY: the caller's contract. Java threads that race on an array get what they deserve.
    unsafe {
        slice::from_raw_parts_mut(array.pointer::<T>(ARRAY_DATA_OFFSET).add(start as usize), length as usize)
    }
}

/// How many items come before the first that `stops`.
fn count_until<T: Copy>(items: &[T], stops: impl Fn(T) -> bool) -> usize {
    let is_clear = |chunk: &&[T; CHUNK]| !chunk.iter().fold(false, |any, &item| any | stops(item));
    let clear = items.as_chunks().0.iter().take_while(is_clear).count() * CHUNK;
    clear + items[clear..].iter().take_while(|&&item| !stops(item)).count()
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
    let compare = || first_difference(range(a, a_offset), range(b, b_offset));
    if a.is_some() && b.is_some() {
        return compare();
    }
    // SAFETY: the comparison owns nothing.
    unsafe { os::lost_page::attempt(compare) }.unwrap_or_else(|| {
        Thread::note_failed_access();
        0
    })
}

fn first_difference(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_chunks::<CHUNK>().0.iter().zip(b.as_chunks().0);
    let same = chunks.take_while(|(a, b): &(_, &[u8; CHUNK])| a == b).count() * CHUNK;
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a == b).count()
}

/// # Safety
/// Both are arrays of bytes.
pub unsafe extern "C" fn bytes_equal(a: Raw<'_>, b: Raw<'_>) -> u32 {
    // The padding after the last element is zero, so whole words can be compared.
    let words = a.length().div_ceil(size_of::<u64>()) as u32;
    // SAFETY: an object's size is a multiple of the word's.
    (a.length() == b.length()
        && unsafe { elements::<u64>(a, 0, words).iter().eq(elements::<u64>(b, 0, words).iter()) })
    .into()
}

/// # Safety
/// The range is inside the array of bytes.
pub unsafe extern "C" fn index_of_byte(array: Raw<'_>, start: u32, end: u32, byte: i32) -> i32 {
    // SAFETY: the caller's contract.
    let bytes = unsafe { elements(array, start, end - start) };
    let found = u8::try_from(byte).ok().and_then(|byte| memchr::memchr(byte, bytes));
    found.map_or(-1, |index| (start + index as u32) as i32)
}

/// # Safety
/// The range is inside the array of bytes.
pub unsafe extern "C" fn count_positives(array: Raw<'_>, start: u32, length: u32) -> u32 {
    // SAFETY: the caller's contract.
    count_until(unsafe { elements::<i8>(array, start, length) }, |byte| byte < 0) as u32
}

/// # Safety
/// The ranges are inside different arrays.
pub unsafe extern "C" fn inflate(bytes: Raw<'_>, from: u32, units: Raw<'_>, to: u32, length: u32) {
    // SAFETY: the caller's contract.
    let (bytes, units) = unsafe { (elements::<u8>(bytes, from, length), elements::<u16>(units, to, length)) };
    units.iter_mut().zip(bytes).for_each(|(unit, &mut byte)| *unit = byte.into());
}

/// # Safety
/// The ranges are inside different arrays.
pub unsafe extern "C" fn compress(
    units: Raw<'_>,
    from: u32,
    bytes: Raw<'_>,
    to: u32,
    length: u32,
    limit: u32,
) -> u32 {
    // SAFETY: the caller's contract.
    let (units, bytes) = unsafe { (elements::<u16>(units, from, length), elements::<u8>(bytes, to, length)) };
    let count = count_until(units, |unit| unit > limit as u16);
    bytes.iter_mut().zip(&units[..count]).for_each(|(byte, &unit)| *byte = unit as u8);
    count as u32
}

/// # Safety
/// The range is inside the array, taken as values of type `T`.
pub unsafe extern "C" fn hash<T: Copy + Into<i32>>(
    array: Raw<'_>,
    start: u32,
    length: u32,
    initial: i32,
) -> i32 {
    // SAFETY: the caller's contract.
    polynomial_hash(unsafe { elements::<T>(array, start, length) }, initial)
}

/// Sorts a range, unless it is part of a parallel sort. The library splits up a range that is too long
/// to hold up a safepoint for, and comes back here with the parts.
pub extern "C" fn sort<T: Primitive + Ord>(
    parallel_sorter: Option<Raw<'_>>,
    array: Option<Raw<'_>>,
    _depth: i32,
    start: i32,
    end: i32,
) -> i64 {
    const MAX_LENGTH: i32 = 1 << 16;
    kernel(|| {
        let length =
            end.checked_sub(start).filter(|&length| length <= MAX_LENGTH && parallel_sorter.is_none())?;
        // Rust's sort relies on the elements holding still, which a Java array does not promise.
        let mut copy = SmallVec::<[T; 64]>::from_slice(range(array, start, length)?);
        copy.sort_unstable();
        array?.write_elements(start as usize, &copy);
        Some(0)
    })
}

/// Taking several elements at a step shortens the chain of dependent multiplications.
fn polynomial_hash<T: Copy + Into<i32>>(items: &[T], initial: i32) -> i32 {
    const STEP: usize = 8;
    let fold = |hash: i32, items: &[T]| {
        items.iter().fold(hash, |hash, &item| hash.wrapping_mul(31).wrapping_add(item.into()))
    };
    let (chunks, rest) = items.as_chunks::<STEP>();
    let step = |hash: i32, chunk: &[T; STEP]| {
        hash.wrapping_mul(31i32.wrapping_pow(STEP as u32)).wrapping_add(fold(0, chunk))
    };
    fold(chunks.iter().fold(initial, step), rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scans_find_the_first_hit_at_every_position() {
        for length in 0..50 {
            for hit in 0..=length {
                let marked: Vec<u8> = (0..length).map(|index| (index >= hit).into()).collect();
                assert_eq!(count_until(&marked, |byte| byte == 1), hit);
                assert_eq!(first_difference(&marked, &vec![0; length]), hit);
            }
        }
    }

    #[test]
    fn the_hash_is_that_of_a_java_string() {
        assert_eq!(polynomial_hash(b"The quick brown fox jumps over the lazy dog", 0), -609428141);
        assert_eq!(polynomial_hash::<i8>(&[-1, 2], 1), 932);
    }
}
