//! The functions for AVX-512. A masked load or store touches only the elements that its mask names.

use std::arch::x86_64::*;

use super::{Element, POWERS, Unit};

/// A mask of the first `count` elements, or of all.
#[inline]
#[target_feature(enable = "bmi2")]
fn first(count: usize) -> u64 {
    _bzhi_u64(u64::MAX, count.min(64) as u32)
}

/// As many of the items as fit, and then zeros.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn load<T>(items: &[T]) -> __m512i {
    // SAFETY: the mask names only bytes of the slice.
    unsafe { _mm512_maskz_loadu_epi8(first(size_of_val(items)), items.as_ptr().cast()) }
}

/// Stores as much of a vector as fits.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn store<T>(items: &mut [T], vector: __m512i) {
    // SAFETY: as for `load`.
    unsafe { _mm512_mask_storeu_epi8(items.as_mut_ptr().cast(), first(size_of_val(items)), vector) }
}

#[target_feature(enable = "avx512bw,bmi1,bmi2")]
pub(super) fn mismatch(a: &[u8], b: &[u8]) -> usize {
    let (length, mut start) = (a.len().min(b.len()), 0);
    while start < length {
        if let differing @ 1.. = _mm512_cmpneq_epi8_mask(load(&a[start..length]), load(&b[start..length])) {
            return start + differing.trailing_zeros() as usize;
        }
        start += 64;
    }
    length
}

#[target_feature(enable = "avx512bw,bmi1,bmi2")]
pub(super) fn count_ascii(bytes: &[u8]) -> usize {
    let mut start = 0;
    while start < bytes.len() {
        if let others @ 1.. = _mm512_movepi8_mask(load(&bytes[start..])) {
            return start + others.trailing_zeros() as usize;
        }
        start += 64;
    }
    bytes.len()
}

/// A bit for each of the first units that is this one.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn occurrences<U: Unit>(units: &[U], unit: U) -> u64 {
    first(units.len())
        & match size_of::<U>() {
            1 => _mm512_cmpeq_epi8_mask(load(units), _mm512_set1_epi8(unit.into() as i8)),
            _ => _mm512_cmpeq_epi16_mask(load(units), _mm512_set1_epi16(unit.into() as i16)).into(),
        }
}

/// Compares only where both the first unit and the last are right.
#[target_feature(enable = "avx512bw,bmi1,bmi2")]
pub(super) fn find<U: Unit>(text: &[U], part: &[U]) -> Option<usize> {
    let (last, mut start) = (part.len() - 1, 0);
    while start + last < text.len() {
        let mut places =
            occurrences(&text[start..], part[0]) & occurrences(&text[start + last..], part[last]);
        while places != 0 {
            let place = start + places.trailing_zeros() as usize;
            let (here, part) = (bytemuck::cast_slice(&text[place..]), bytemuck::cast_slice(part));
            if last < 2 || mismatch(here, part) == part.len() {
                return Some(place);
            }
            places &= places - 1;
        }
        start += 64 / size_of::<U>();
    }
    None
}

#[target_feature(enable = "avx512bw,bmi2")]
pub(super) fn widen(bytes: &[u8], units: &mut [u16]) {
    let (length, mut start) = (bytes.len().min(units.len()), 0);
    while start < length {
        store(&mut units[start..length], _mm512_cvtepu8_epi16(_mm512_castsi512_si256(load(&bytes[start..]))));
        start += 32;
    }
}

#[target_feature(enable = "avx512bw,bmi1,bmi2")]
pub(super) fn narrow(units: &[u16], bytes: &mut [u8], limit: u16) -> usize {
    let (length, mut start) = (units.len().min(bytes.len()), 0);
    while start < length {
        let vector = load(&units[start..]);
        let too_wide = _mm512_cmpgt_epu16_mask(vector, _mm512_set1_epi16(limit as i16));
        let narrowed = _mm512_castsi256_si512(_mm512_cvtepi16_epi8(vector));
        if too_wide != 0 {
            let end = length.min(start + too_wide.trailing_zeros() as usize);
            store(&mut bytes[start..end], narrowed);
            return end;
        }
        store(&mut bytes[start..length.min(start + 32)], narrowed);
        start += 32;
    }
    length
}

/// The first 16 elements as `i32`, or all and then zeros.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn widened<E: Element>(elements: &[E]) -> __m512i {
    let vector = load(elements);
    match (size_of::<E>(), E::IS_SIGNED) {
        (1, false) => _mm512_cvtepu8_epi32(_mm512_castsi512_si128(vector)),
        (1, true) => _mm512_cvtepi8_epi32(_mm512_castsi512_si128(vector)),
        (2, false) => _mm512_cvtepu16_epi32(_mm512_castsi512_si256(vector)),
        (2, true) => _mm512_cvtepi16_epi32(_mm512_castsi512_si256(vector)),
        _ => vector,
    }
}

/// Sums the elements by their weights in a run of 32 or fewer, lane by lane.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn weigh<E: Element>(run: &[E]) -> __m512i {
    let (powers, half) = (&POWERS[POWERS.len() - run.len()..], run.len().min(16));
    let low = _mm512_mullo_epi32(widened(run), load(powers));
    _mm512_add_epi32(low, _mm512_mullo_epi32(widened(&run[half..]), load(&powers[half..])))
}

#[target_feature(enable = "avx512bw,bmi2")]
pub(super) fn hash<E: Element>(elements: &[E], initial: i32) -> i32 {
    let power = |exponent: usize| POWERS[POWERS.len() - 1 - exponent];
    let (head, runs) = elements.as_rchunks::<32>();
    let (mut sums, mut scaled) = (weigh(head), initial.wrapping_mul(power(head.len())));
    for run in runs {
        sums = _mm512_add_epi32(_mm512_mullo_epi32(sums, _mm512_set1_epi32(power(32))), weigh(run));
        scaled = scaled.wrapping_mul(power(32));
    }
    scaled.wrapping_add(_mm512_reduce_add_epi32(sums))
}
