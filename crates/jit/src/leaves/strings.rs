//! The loops of `String`, whose bytes hold Latin-1 or UTF-16.

use classfile::BasicType;
use kernels::text::{self, Unit};
use runtime::{Class, Raw};
use smallvec::{SmallVec, smallvec};

use super::arrays::elements;
use super::{Array, data, kernel, new_array, range};

fn index_from(start: u32, found: Option<usize>) -> u32 {
    found.map_or(-1_i32 as u32, |index| start + index as u32)
}

/// # Safety
/// The range is inside the array of bytes.
pub unsafe extern "C" fn index_of_byte(array: Raw<'_>, start: u32, end: u32, byte: i32) -> u32 {
    // SAFETY: the caller's contract.
    let bytes = unsafe { elements(array, start, end - start) };
    index_from(start, u8::try_from(byte).ok().and_then(|byte| text::find(bytes, &[byte])))
}

/// # Safety
/// The range is inside the array of bytes.
pub unsafe extern "C" fn count_positives(array: Raw<'_>, start: u32, length: u32) -> u32 {
    // SAFETY: the caller's contract.
    text::count_ascii(unsafe { elements(array, start, length) }) as u32
}

/// # Safety
/// The ranges are inside different arrays.
pub unsafe extern "C" fn inflate(bytes: Raw<'_>, from: u32, units: Raw<'_>, to: u32, length: u32) {
    // SAFETY: the caller's contract.
    unsafe { text::widen(elements(bytes, from, length), elements(units, to, length)) };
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
    unsafe { text::narrow(elements(units, from, length), elements(bytes, to, length), limit as u16) as u32 }
}

pub extern "C" fn compare<U: Unit>(a: Array<'_>, b: Array<'_>) -> i64 {
    kernel(|| {
        let (a, b): (&[U], &[U]) = (data(a)?, data(b)?);
        let difference =
            |index: usize| Some(i32::from((*a.get(index)?).into()) - i32::from((*b.get(index)?).into()));
        // Sorting mostly compares strings that differ at once.
        let result = difference(0).filter(|&difference| difference != 0).or_else(|| {
            difference(text::mismatch(bytemuck::cast_slice(a), bytemuck::cast_slice(b)) / size_of::<U>())
        });
        Some(result.unwrap_or(a.len() as i32 - b.len() as i32) as u32)
    })
}

#[inline(always)]
fn find_in<U: Unit>(array: Array<'_>, start: i32, end: i32, part: &[U]) -> Option<u32> {
    let units = range(array, start, end.checked_sub(start)?).filter(|_| !part.is_empty())?;
    Some(index_from(start as u32, text::find(units, part)))
}

pub extern "C" fn find<U: Unit>(array: Array<'_>, end: i32, part: Array<'_>, length: i32, start: i32) -> i64 {
    kernel(|| find_in::<U>(array, start, end, range(part, 0, length)?))
}

pub extern "C" fn find_latin1_in_utf16(
    array: Array<'_>,
    end: i32,
    part: Array<'_>,
    length: i32,
    start: i32,
) -> i64 {
    kernel(|| {
        let bytes = range(part, 0, length)?;
        let mut units: SmallVec<[u16; 32]> = smallvec![0; bytes.len()];
        text::widen(bytes, &mut units);
        find_in(array, start, end, &units)
    })
}

pub extern "C" fn find_char(array: Array<'_>, unit: i32, start: i32, end: i32) -> i64 {
    kernel(|| find_in(array, start, end, &[u16::try_from(unit).ok()?]))
}

pub extern "C" fn utf16_to_chars(bytes: Array<'_>, start: i32, end: i32, chars: Array<'_>, to: i32) -> i64 {
    kernel(|| {
        let length = end.checked_sub(start)?;
        range::<u16>(chars, to, length)?.copy_from_slice(range(bytes, start, length)?);
        Some(0)
    })
}

pub extern "C" fn chars_to_utf16(chars: Array<'_>, start: i32, length: i32) -> Array<'_> {
    let units = range::<u16>(chars, start, length)?;
    let bytes = new_array(Class::primitive_array(BasicType::Byte), size_of_val(units));
    data(bytes)?.copy_from_slice(units);
    bytes
}
