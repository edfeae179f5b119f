//! Poly1305 (RFC 8439), on five limbs of 26 bits, least significant first.
//!
//! A long message is dealt out to the lanes of the vectors, each of which multiplies by a power of the key.

use crate::blocks::Block;
use crate::dispatch::widest;

const LANES: usize = 8;
const BITS: u32 = 26;
const MASK: u64 = (1 << BITS) - 1;

type Limbs = [u64; 5];

/// Leaves each limb with at most 27 bits.
#[inline(always)]
fn carry(mut limbs: Limbs) -> Limbs {
    for from in [3, 0, 4, 1, 2, 0, 3] {
        limbs[(from + 1) % 5] += (limbs[from] >> BITS) * if from == 4 { 5 } else { 1 };
        limbs[from] &= MASK;
    }
    limbs
}

/// The limbs have at most 28 bits, so each product is one of 32-bit numbers, which vectors have.
#[inline(always)]
fn multiply(a: Limbs, b: Limbs) -> Limbs {
    let mut sums = [0; 5];
    for i in 0..5 {
        for j in 0..5 {
            let factor = if i + j < 5 { b[j] } else { b[j] * 5 };
            sums[(i + j) % 5] += (a[i] & 0xFFFF_FFFF) * (factor & 0xFFFF_FFFF);
        }
    }
    carry(sums)
}

#[inline(always)]
fn add_block(sum: Limbs, block: &Block) -> Limbs {
    let [low, high]: [u64; 2] = bytemuck::cast(*block);
    let limbs = [
        low & MASK,
        low >> 26 & MASK,
        (low >> 52 | high << 12) & MASK,
        high >> 14 & MASK,
        high >> 40 | 1 << 24,
    ];
    std::array::from_fn(|index| sum[index] + limbs[index])
}

/// The library's limbs are signed, and have a few bits to spare. Adding a multiple of the modulus makes them positive.
#[inline(always)]
fn unsigned(limbs: &[i64; 5]) -> Limbs {
    carry(std::array::from_fn(|index| {
        ((MASK - if index == 0 { 4 } else { 0 }) << 16).wrapping_add_signed(limbs[index])
    }))
}

widest! {
    /// Adds whole blocks to the accumulator.
    pub fn absorb(key: &[i64; 5], accumulator: &mut [i64; 5], blocks: &[Block]) {
        let (key, mut sum, mut rest) = (unsigned(key), unsigned(accumulator), blocks);
        if let (groups @ [_, _, ..], others) = blocks.as_chunks::<LANES>() {
            let mut powers = [key; LANES];
            for n in 2..=LANES {
                powers[n - 1] = multiply(powers[n / 2 - 1], powers[n.div_ceil(2) - 1]);
            }
            let mut sums = [[0; LANES]; 5];
            let mut factors = powers[LANES - 1].map(|limb| [limb; LANES]);
            (0..5).for_each(|limb| sums[limb][0] = sum[limb]);
            for (index, group) in groups.iter().enumerate() {
                if index + 1 == groups.len() {
                    factors = std::array::from_fn(|limb| std::array::from_fn(|lane| powers[LANES - 1 - lane][limb]));
                }
                for lane in 0..LANES {
                    let column = |rows: &[[u64; LANES]; 5]| std::array::from_fn(|limb| rows[limb][lane]);
                    let product = multiply(add_block(column(&sums), &group[lane]), column(&factors));
                    (0..5).for_each(|limb| sums[limb][lane] = product[limb]);
                }
            }
            (sum, rest) = (carry(sums.map(|row| row.iter().sum())), others);
        }
        for block in rest {
            sum = multiply(add_block(sum, block), key);
        }
        *accumulator = sum.map(|limb| limb as i64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Limbs are not unique, but a multiple of the modulus is all that they can differ by.
    fn canonical(limbs: [i64; 5]) -> Limbs {
        (0..4).fold(unsigned(&limbs), |limbs, _| carry(limbs))
    }

    #[test]
    fn lanes_agree_with_one_block_at_a_time() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in 0..60 {
            let [key, mut together] = [(); 2].map(|()| [(); 5].map(|()| rng.i64(-1 << 28..1 << 28)));
            let blocks: Vec<_> = (0..length).map(|_| rng.u128(..).to_le_bytes()).collect();
            let mut apart = together;
            absorb(&key, &mut together, &blocks);
            blocks.chunks(1).for_each(|block| absorb(&key, &mut apart, block));
            assert_eq!(canonical(together), canonical(apart));
        }
    }
}
