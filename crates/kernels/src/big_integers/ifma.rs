//! Montgomery products with AVX-512's multiplications of 52-bit *digits*.

use std::arch::x86_64::*;

const BITS: usize = 52;
const MASK: u64 = (1 << BITS) - 1;
const LANES: usize = 8;
const MOST_VECTORS: usize = 10;
/// With fewer limbs, changing to digits and back costs what it saves.
const FEWEST_LIMBS: usize = 12;

/// See [`super::montgomery_limbs`]. `None` if the processor or the size does not suit.
#[inline]
pub(super) fn product(
    x: &[u64],
    y: &[u64],
    modulus: &[u64],
    inverse: u64,
    result: &mut [u64],
) -> Option<bool> {
    if modulus.len() < FEWEST_LIMBS
        || !is_x86_feature_detected!("avx512ifma")
        || !crate::dispatch::has_avx512()
    {
        return None;
    }
    let function = match digit_count(modulus).div_ceil(LANES) {
        ..=3 => product_in::<3>,
        4..=5 => product_in::<5>,
        6..=8 => product_in::<8>,
        9..=MOST_VECTORS => product_in::<MOST_VECTORS>,
        _ => return None,
    };
    // SAFETY: the processor has the instructions.
    Some(unsafe { function(x, y, modulus, inverse, result) })
}

/// There is room for a bit more than the modulus has.
fn digit_count(modulus: &[u64]) -> usize {
    modulus.len() * 64 / BITS + 1
}

/// The digits of a number times a power of two that is less than 2^64.
#[inline]
#[target_feature(enable = "avx512f")]
fn to_digits<const VECTORS: usize>(limbs: &[u64], shift: usize) -> [__m512i; VECTORS] {
    // A limb of zeros comes first, so a digit starts at bit `64 - shift` or later.
    let mut padded = [0; LANES * (MOST_VECTORS + 1)];
    padded[1..=limbs.len()].copy_from_slice(limbs);
    let steps = _mm512_setr_epi64(0, 52, 104, 156, 208, 260, 312, 364);
    let mut digits = [_mm512_setzero_si512(); VECTORS];
    for (index, vector) in digits.iter_mut().enumerate() {
        let start = index * LANES * BITS + 64 - shift;
        let source = bytemuck::pod_read_unaligned::<[u64; LANES]>(bytemuck::cast_slice(
            &padded[start / 64..][..LANES],
        ));
        // SAFETY: both are 64 bytes of any value.
        let source = unsafe { std::mem::transmute::<[u64; LANES], __m512i>(source) };
        let starts = _mm512_add_epi64(steps, _mm512_set1_epi64((start % 64) as i64));
        let (limb, bit) = (_mm512_srli_epi64::<6>(starts), _mm512_and_si512(starts, _mm512_set1_epi64(63)));
        let low = _mm512_srlv_epi64(_mm512_permutexvar_epi64(limb, source), bit);
        let next = _mm512_permutexvar_epi64(_mm512_add_epi64(limb, _mm512_set1_epi64(1)), source);
        let high = _mm512_sllv_epi64(next, _mm512_sub_epi64(_mm512_set1_epi64(64), bit));
        *vector = _mm512_and_si512(_mm512_or_si512(low, high), _mm512_set1_epi64(MASK as i64));
    }
    digits
}

fn lanes(vectors: &[__m512i]) -> &[u64] {
    // SAFETY: a vector is eight such numbers.
    unsafe { vectors.align_to().1 }
}

/// Each step adds a multiple of `x` and one of the modulus, and drops the lowest digit, which they have made zero.
/// Lanes have room for all the carries, except that the lowest is summed exactly, in a general register.
#[target_feature(enable = "avx512f,avx512ifma,bmi2")]
fn product_in<const VECTORS: usize>(
    x: &[u64],
    y: &[u64],
    modulus: &[u64],
    inverse: u64,
    result: &mut [u64],
) -> bool {
    let count = digit_count(modulus);
    // The steps divide by more than the radix, and shifting one factor makes up for it.
    let (x, y) = (to_digits::<VECTORS>(x, count * BITS - modulus.len() * 64), to_digits::<VECTORS>(y, 0));
    let modulus = to_digits::<VECTORS>(modulus, 0);
    let (mut sum, mut lowest) = ([_mm512_setzero_si512(); VECTORS], 0_u64);
    for &digit in &lanes(&y)[..count] {
        let exact = u128::from(lowest) + u128::from(lanes(&x)[0]) * u128::from(digit);
        let factor = (exact as u64).wrapping_mul(inverse) & MASK;
        lowest = ((exact + u128::from(lanes(&modulus)[0]) * u128::from(factor)) >> BITS) as u64;
        let (digit, factor) = (_mm512_set1_epi64(digit as i64), _mm512_set1_epi64(factor as i64));
        let mut above = _mm512_setzero_si512();
        for index in (0..VECTORS).rev() {
            let low = _mm512_madd52lo_epu64(
                _mm512_madd52lo_epu64(sum[index], x[index], digit),
                modulus[index],
                factor,
            );
            let shifted = _mm512_alignr_epi64::<1>(std::mem::replace(&mut above, low), low);
            if index == 0 {
                lowest += _mm_cvtsi128_si64(_mm512_castsi512_si128(shifted)) as u64;
            }
            sum[index] = _mm512_madd52hi_epu64(
                _mm512_madd52hi_epu64(shifted, x[index], digit),
                modulus[index],
                factor,
            );
        }
    }
    // `pending` holds the bits from the next limb up, and the next digit goes `filled` bits into it.
    let (mut pending, mut filled, mut limbs) = (u128::from(lowest), BITS, result.iter_mut());
    for &digit in &lanes(&sum)[1..count] {
        pending += u128::from(digit) << (filled % 64);
        filled += BITS;
        if filled >= 64
            && let Some(limb) = limbs.next()
        {
            (*limb, pending, filled) = (pending as u64, pending >> 64, filled - 64);
        }
    }
    pending != 0
}
