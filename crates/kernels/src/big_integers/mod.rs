//! The inner loops of `BigInteger`.
//!
//! The library keeps a magnitude as 32-bit *words*, most significant first. Pairs of them make 64-bit *limbs*, least
//! significant first, which take a quarter of the multiplications. Products are summed a column at a time, so that the
//! sum stays in registers and each of its three limbs is a short chain of additions.

#[cfg(target_arch = "x86_64")]
mod ifma;

use smallvec::{SmallVec, smallvec};

use crate::dispatch::widest;

type Limbs = SmallVec<[u64; 128]>;

#[inline(always)]
fn limb([high, low]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
fn pair(limb: u64) -> [u32; 2] {
    [(limb >> 32) as u32, limb as u32]
}

#[inline(always)]
fn fill_limbs(limbs: &mut [u64], words: &[u32]) {
    let (odd, pairs) = words.as_rchunks();
    limbs.iter_mut().zip(pairs.iter().rev()).for_each(|(to, &pair)| *to = limb(pair));
    odd.iter().for_each(|&word| limbs[pairs.len()] = word.into());
}

/// Writes the low words of a number.
#[inline(always)]
fn fill_words(words: &mut [u32], limbs: &[u64]) {
    let (odd, pairs) = words.as_rchunks_mut();
    pairs.iter_mut().rev().zip(limbs).for_each(|(to, &limb)| *to = pair(limb));
    odd.iter_mut().for_each(|word| *word = limbs[pairs.len()] as u32);
}

/// The sum of a column, and what the columns before it have carried.
#[derive(Default)]
struct Column(u128, u64);

impl Column {
    #[inline(always)]
    fn add(&mut self, addend: u128) {
        let (sum, carry) = self.0.overflowing_add(addend);
        *self = Self(sum, self.1 + u64::from(carry));
    }

    #[inline(always)]
    fn add_product(&mut self, a: u64, b: u64) {
        self.add(u128::from(a) * u128::from(b));
    }

    /// Adds `a[i] * b[column - i]` for each `i` in a range.
    #[inline(always)]
    fn add_products(&mut self, a: &[u64], b: &[u64], column: usize, range: std::ops::Range<usize>) {
        if !range.is_empty() {
            let b = &b[column + 1 - range.end..=column - range.start];
            a[range].iter().zip(b.iter().rev()).for_each(|(&a, &b)| self.add_product(a, b));
        }
    }

    /// Adds a column of the product of two numbers. If they are one, half of the products are the other half.
    #[inline(always)]
    fn add_column(&mut self, a: &[u64], b: Option<&[u64]>, column: usize) {
        let first = (column + 1).saturating_sub(b.unwrap_or(a).len());
        if let Some(b) = b {
            return self.add_products(a, b, column, first..a.len().min(column + 1));
        }
        let mut half = Self::default();
        half.add_products(a, a, column, first..column.div_ceil(2));
        self.add(half.0 << 1);
        self.1 += half.1 << 1 | (half.0 >> 127) as u64;
        if column.is_multiple_of(2) {
            self.add_product(a[column / 2], a[column / 2]);
        }
    }

    /// Takes the lowest limb away.
    #[inline(always)]
    fn shift(&mut self) -> u64 {
        let low = self.0 as u64;
        *self = Self(self.0 >> 64 | u128::from(self.1) << 64, 0);
        low
    }
}

#[inline(always)]
fn multiply_by_limb(number: &[u32], factor: u64, product: &mut [u32]) {
    let (odd, pairs) = number.as_rchunks();
    let (high, low) = product.split_at_mut(product.len() - 2 * pairs.len());
    let carry = low.as_chunks_mut().0.iter_mut().zip(pairs).rfold(0, |carry, (to, &words)| {
        let (low, carry) = limb(words).carrying_mul(factor, carry);
        *to = pair(low);
        carry
    });
    fill_words(
        high,
        &<[u64; 2]>::from(odd.first().map_or(0, |&word| u64::from(word)).carrying_mul(factor, carry)),
    );
}

/// A Montgomery product that may be too large by the modulus. Says whether it has a bit above its limbs.
#[inline(always)]
fn montgomery_limbs(x: &[u64], y: Option<&[u64]>, modulus: &[u64], inverse: u64, limbs: &mut [u64]) -> bool {
    // The limbs first hold the multiples of the modulus that make the low columns zero.
    let (length, mut sum) = (modulus.len(), Column::default());
    for column in 0..length {
        sum.add_column(x, y, column);
        sum.add_products(limbs, modulus, column, 0..column);
        limbs[column] = (sum.0 as u64).wrapping_mul(inverse);
        sum.add_product(limbs[column], modulus[0]);
        sum.shift();
    }
    for column in length..2 * length {
        sum.add_column(x, y, column);
        sum.add_products(limbs, modulus, column, column + 1 - length..length);
        limbs[column - length] = sum.shift();
    }
    sum.0 != 0
}

/// Takes the limbs of a number from the front of `room`.
#[inline(always)]
fn to_limbs<'a>(room: &mut &'a mut [u64], words: &[u32]) -> &'a [u64] {
    let limbs = room.split_off_mut(..words.len().div_ceil(2)).expect("there is room");
    fill_limbs(limbs, words);
    limbs
}

widest! {
    /// The product of `x` and `y`, or the square of `x`. It has as many words as its factors.
    pub fn multiply(x: &[u32], y: Option<&[u32]>, product: &mut [u32]) {
        if let Some(short @ ([_] | [_, _])) = y {
            return multiply_by_limb(x, short.iter().fold(0, |limb, &word| limb << 32 | u64::from(word)), product);
        }
        let mut room: Limbs = smallvec![0; product.len() + 2];
        let room = &mut &mut room[..];
        let (x, y) = (to_limbs(room, x), y.map(|y| to_limbs(room, y)));
        let (limbs, mut sum) = (&mut room[..product.len().div_ceil(2)], Column::default());
        for (column, limb) in limbs.iter_mut().enumerate() {
            sum.add_column(x, y, column);
            *limb = sum.shift();
        }
        fill_words(product, limbs);
    }

    /// Divides the product of `x` and `y`, or the square of `x`, by the power of two that has one bit more than their
    /// words, modulo `modulus`. All have the same even length, and the modulus's first limb is not zero. `inverse` is
    /// minus the inverse of its last limb.
    pub fn montgomery_product(x: &[u32], y: Option<&[u32]>, modulus: &[u32], inverse: u64) -> SmallVec<[u32; 128]> {
        let length = modulus.len() / 2;
        let mut room: Limbs = smallvec![0; 4 * length];
        let room = &mut &mut room[..];
        let (x, y, modulus) = (to_limbs(room, x), y.map(|y| to_limbs(room, y)), to_limbs(room, modulus));
        let limbs = &mut room[..length];
        #[cfg(target_arch = "x86_64")]
        let overflow = ifma::product(x, y.unwrap_or(x), modulus, inverse, limbs);
        #[cfg(not(target_arch = "x86_64"))]
        let overflow = None;
        let mut overflow = match overflow {
            Some(overflow) => overflow,
            None => montgomery_limbs(x, y, modulus, inverse, limbs),
        };
        while overflow || limbs.iter().rev().ge(modulus.iter().rev()) {
            overflow ^= limbs.iter_mut().zip(modulus).fold(false, |mut borrow, (limb, &other)| {
                (*limb, borrow) = limb.borrowing_sub(other, borrow);
                borrow
            });
        }
        let mut words = smallvec![0; 2 * length];
        fill_words(&mut words, limbs);
        words
    }

    /// Adds a multiple of `number` to as many words, or subtracts it. Gives what is carried or borrowed.
    pub fn add_multiple(sum: &mut [u32], number: &[u32], factor: u32, subtracts: bool) -> u32 {
        // Subtracting is adding to the complement.
        let flip = if subtracts { u64::MAX } else { 0 };
        let ((odd_sum, sums), (odd, pairs)) = (sum.as_rchunks_mut(), number.as_rchunks());
        let mut carry = sums.iter_mut().zip(pairs).rfold(0, |carry, (sum, &words)| {
            let (low, carry) = limb(words).carrying_mul_add(factor.into(), limb(*sum) ^ flip, carry);
            *sum = pair(low ^ flip);
            carry
        }) as u32;
        if let ([sum], [word]) = (odd_sum, odd) {
            let low;
            (low, carry) = word.carrying_mul_add(factor, *sum ^ flip as u32, carry);
            *sum = low ^ flip as u32;
        }
        carry
    }
}

/// The words of `a + b`, or of `a - b`, as far as `a` goes, which is no shorter. Gives what is carried or borrowed.
#[inline]
pub fn add<const SUBTRACTS: bool>(a: &[u32], b: &[u32], result: &mut [u32]) -> bool {
    let step = |a: u64, b: u64, carry: bool| {
        if SUBTRACTS { a.borrowing_sub(b, carry) } else { a.carrying_add(b, carry) }
    };
    let ((odd, pairs), split) = (b.as_rchunks(), a.len() - b.len() / 2 * 2);
    let ((a_high, a_low), (high, low)) = (a.split_at(split), result.split_at_mut(split));
    let limbs = low.as_chunks_mut().0.iter_mut().zip(a_low.as_chunks().0).zip(pairs);
    let mut carry = limbs.rfold(false, |carry, ((to, &a), &b)| {
        let (sum, carry) = step(limb(a), limb(b), carry);
        *to = pair(sum);
        carry
    });
    high.copy_from_slice(a_high);
    let mut addend = odd.first().copied().unwrap_or(0);
    for word in high.iter_mut().rev() {
        if addend == 0 && !carry {
            break;
        }
        let sum = step((*word).into(), std::mem::take(&mut addend).into(), carry).0;
        (*word, carry) = (sum as u32, sum >> 32 != 0);
    }
    carry
}

/// Divides by one word that is not zero, and gives the remainder. The quotient has as many words as the dividend.
pub fn divide_by_word(dividend: &[u32], divisor: u32, quotient: &mut [u32]) -> u32 {
    // A step divides `remainder * 2^64 + limb`. With 2^64 = whole * divisor + part, only a short division depends on
    // the step before, and multiplying by a reciprocal does for that.
    let divisor = u64::from(divisor);
    let (whole, part) = (u64::MAX / divisor, u64::MAX % divisor + 1);
    let divide = |number: u64| {
        let estimate = number.carrying_mul(whole, 0).1;
        let rest = number - estimate * divisor;
        let is_short = rest >= divisor;
        (
            estimate + u64::from(is_short),
            std::hint::select_unpredictable(is_short, rest.wrapping_sub(divisor), rest),
        )
    };
    let ((odd, pairs), (odd_quotient, quotients)) = (dividend.as_rchunks(), quotient.as_rchunks_mut());
    let mut remainder = 0;
    if let ([to], &[word]) = (odd_quotient, odd) {
        let (quotient, rest) = divide(word.into());
        (*to, remainder) = (quotient as u32, rest);
    }
    for (to, &words) in quotients.iter_mut().zip(pairs) {
        let (own, rest) = divide(limb(words));
        let (more, rest) = divide(remainder * part + rest);
        *to = pair(remainder * whole + own + more);
        remainder = rest;
    }
    remainder as u32
}

widest! {
    /// Sets each word of `result` to the 32 bits that start `distance` bits into the word of `number` at its index.
    /// That has one word more, and the distance is from 1 to 31.
    pub fn shift(number: &[u32], distance: u32, result: &mut [u32]) {
        for (to, (&high, &low)) in result.iter_mut().zip(number.iter().zip(&number[1..])) {
            *to = high << distance | low >> (32 - distance);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(number: u128, count: usize) -> Vec<u32> {
        (0..count).rev().map(|index| (number >> (32 * index)) as u32).collect()
    }

    /// Numbers of up to this many words, which are often all zeros or all ones.
    fn random(rng: &mut fastrand::Rng, count: usize) -> u128 {
        (0..count).fold(0, |number, _| number << 32 | u128::from([0, u32::MAX, rng.u32(..)][rng.usize(..3)]))
    }

    #[test]
    fn small_numbers_agree_with_the_processor() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let n = rng.usize(1..4);
            let m = rng.usize(1..=n.min(4 - n));
            let (a, b, c, word) = (random(rng, n), random(rng, m), random(rng, n), random(rng, 1).max(1));
            let (x, y, mut out, mut product) = (words(a, n), words(b, m), words(c, n), vec![0; n + m]);
            multiply(&x, Some(&y), &mut product);
            assert_eq!(product, words(a * b, n + m));
            multiply(&y, None, &mut product[..2 * m]);
            assert_eq!(product[..2 * m], words(b * b, 2 * m));
            assert_eq!(add_multiple(&mut out, &x, word as u32, false), ((c + a * word) >> (32 * n)) as u32);
            assert_eq!(out, words(c + a * word, n));
            assert_eq!(add_multiple(&mut out, &x, word as u32, true), ((c + a * word) >> (32 * n)) as u32);
            assert_eq!(out, words(c, n));
            assert_eq!((add::<false>(&x, &y, &mut out), &out), ((a + b) >> (32 * n) != 0, &words(a + b, n)));
            assert_eq!((add::<true>(&x, &y, &mut out), &out), (a < b, &words(a.wrapping_sub(b), n)));
            assert_eq!(
                (divide_by_word(&x, word as u32, &mut out), &out),
                ((a % word) as u32, &words(a / word, n))
            );
        }
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn digits_and_limbs_give_one_montgomery_product() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for length in (1..70).cycle().take(5000) {
            let [x, y, mut modulus] =
                [(); 3].map(|()| (0..length).map(|_| random(rng, 2) as u64).collect::<Vec<_>>());
            modulus[0] |= 1;
            let inverse =
                (0..6).fold(1u64, |x, _| x.wrapping_mul(2u64.wrapping_sub(modulus[0].wrapping_mul(x))));
            let (mut expected, mut found) = (vec![0; length], vec![0; length]);
            let overflow = montgomery_limbs(&x, Some(&y), &modulus, inverse.wrapping_neg(), &mut expected);
            if let Some(also) = ifma::product(&x, &y, &modulus, inverse.wrapping_neg(), &mut found) {
                assert_eq!((also, found), (overflow, expected));
            }
        }
    }

    #[test]
    fn a_montgomery_product_is_divided_by_the_radix() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let modulus = rng.u64(..) | 1;
            let inverse =
                (0..6).fold(1u64, |x, _| x.wrapping_mul(2u64.wrapping_sub(modulus.wrapping_mul(x))));
            let (a, b) = (rng.u64(..modulus), rng.u64(..modulus));
            let words = montgomery_product(&pair(a), Some(&pair(b)), &pair(modulus), inverse.wrapping_neg());
            let (reduced, modulus) = (u128::from(limb([words[0], words[1]])), u128::from(modulus));
            assert!(reduced < modulus);
            assert_eq!((reduced << 64) % modulus, u128::from(a) * u128::from(b) % modulus);
        }
    }
}
