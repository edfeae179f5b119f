//! The inner loops of `BigInteger`, on 64-bit limbs, which take a quarter of the multiplications.
//!
//! The library keeps a magnitude as 32-bit words, most significant first. Limbs are least significant first.

use runtime::Raw;
use smallvec::{SmallVec, smallvec};

use super::{kernel, range};

type Limbs = SmallVec<[u64; 132]>;

fn to_limbs(words: &[u32]) -> Limbs {
    words.rchunks(2).map(|pair| pair.iter().fold(0, |limb, &word| limb << 32 | u64::from(word))).collect()
}

/// Writes the low `length` words of a number to the start of an array, if they fit.
fn store(limbs: &[u64], array: Option<Raw<'_>>, length: i32) -> Option<u32> {
    let length = range::<u32>(array, 0, length)?.len();
    let words: SmallVec<[u32; 264]> =
        (0..length).rev().map(|n| (limbs[n / 2] >> (n % 2 * 32)) as u32).collect();
    array?.write_elements(0, &words);
    Some(0)
}

/// `sum += number * factor`, over the length of `number`. Gives the carry.
fn add_product(sum: &mut [u64], number: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(number).fold(0, |mut carry, (sum, &limb)| {
        (*sum, carry) = limb.carrying_mul_add(factor, carry, *sum);
        carry
    })
}

fn product(a: &[u64], b: &[u64]) -> Limbs {
    let mut product: Limbs = smallvec![0; a.len() + b.len()];
    for (n, &factor) in b.iter().enumerate() {
        product[n + a.len()] = add_product(&mut product[n..], a, factor);
    }
    product
}

/// Divides `number`, of twice the modulus's length, by the power of two that is just longer than
/// the modulus. `inverse` is minus the inverse of the modulus's lowest limb.
fn montgomery_reduce<'a>(number: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let mut overflow = false;
    for n in 0..modulus.len() {
        let factor = number[n].wrapping_mul(inverse);
        let carry = add_product(&mut number[n..], modulus, factor);
        let top = &mut number[n + modulus.len()];
        (*top, overflow) = top.carrying_add(carry, overflow);
    }
    let result = &mut number[modulus.len()..];
    while overflow || result.iter().rev().ge(modulus.iter().rev()) {
        overflow ^= result.iter_mut().zip(modulus).fold(false, |mut borrow, (limb, &other)| {
            (*limb, borrow) = limb.borrowing_sub(other, borrow);
            borrow
        });
    }
    result
}

pub extern "C" fn multiply(
    x: Option<Raw<'_>>,
    x_length: i32,
    y: Option<Raw<'_>>,
    y_length: i32,
    z: Option<Raw<'_>>,
) -> i64 {
    kernel(|| {
        let length = range::<u32>(z, 0, x_length.checked_add(y_length)?)?.len() as i32;
        store(&product(&to_limbs(range(x, 0, x_length)?), &to_limbs(range(y, 0, y_length)?)), z, length)
    })
}

pub extern "C" fn square(x: Option<Raw<'_>>, length: i32, z: Option<Raw<'_>>, z_length: i32) -> i64 {
    if length.checked_mul(2) == Some(z_length) { multiply(x, length, x, length, z) } else { kernel(|| None) }
}

pub extern "C" fn montgomery_multiply(
    a: Option<Raw<'_>>,
    b: Option<Raw<'_>>,
    modulus: Option<Raw<'_>>,
    length: i32,
    inverse: u64,
    result: Option<Raw<'_>>,
) -> i64 {
    kernel(|| {
        let limbs = |array| range(array, 0, length).filter(|words| words.len() % 2 == 0).map(to_limbs);
        let modulus = limbs(modulus).filter(|modulus| modulus.last().is_some_and(|&top| top != 0))?;
        store(montgomery_reduce(&mut product(&limbs(a)?, &limbs(b)?), &modulus, inverse), result, length)
    })
}

pub extern "C" fn montgomery_square(
    a: Option<Raw<'_>>,
    modulus: Option<Raw<'_>>,
    length: i32,
    inverse: u64,
    result: Option<Raw<'_>>,
) -> i64 {
    montgomery_multiply(a, a, modulus, length, inverse, result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_number_of_words_multiplies() {
        let all_ones = to_limbs(&[u32::MAX; 3]);
        assert_eq!(product(&all_ones, &all_ones)[..], [1, 0xFFFF_FFFE_0000_0000, u64::MAX, 0]);
    }

    #[test]
    fn reduction_divides_by_the_radix() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let modulus = rng.u64(..) | 1;
            let inverse =
                (0..6).fold(1u64, |x, _| x.wrapping_mul(2u64.wrapping_sub(modulus.wrapping_mul(x))));
            let (a, b) = (rng.u64(..modulus), rng.u64(..modulus));
            let reduced = montgomery_reduce(&mut product(&[a], &[b]), &[modulus], inverse.wrapping_neg())[0];
            assert!(reduced < modulus);
            let modulus = u128::from(modulus);
            assert_eq!((u128::from(reduced) << 64) % modulus, u128::from(a) * u128::from(b) % modulus);
        }
    }
}
