//! The field of the curve P-256, on five limbs of 52 bits, least significant first. No branch depends on a value.

use crate::dispatch::widest;

const BITS: u32 = 52;
const MASK: u64 = (1 << BITS) - 1;
/// 2^256 - 2^224 + 2^192 + 2^96 - 1.
const MODULUS: [u64; 5] = [MASK, (1 << 44) - 1, 0, 1 << 36, (1 << 48) - (1 << 16)];

widest! {
    /// The product over 2^260, less the modulus if it is no smaller. `None` if a limb is too large.
    pub fn montgomery_product(a: &[u64; 5], b: &[u64; 5]) -> Option<[u64; 5]> {
        if a.iter().chain(b).fold(0, |bits, limb| bits | limb) > MASK {
            return None;
        }
        let mut sums = [0_u128; 10];
        for i in 0..5 {
            (0..5).for_each(|j| sums[i + j] += u128::from(a[i]) * u128::from(b[j]));
            // The modulus is -1 in its lowest limb, so adding this multiple of it clears one.
            let factor = u128::from(sums[i] as u64 & MASK);
            (0..5).for_each(|j| sums[i + j] += factor * u128::from(MODULUS[j]));
            sums[i + 1] += sums[i] >> BITS;
        }
        let (mut whole, mut reduced, mut carry, mut borrow) = ([0; 5], [0; 5], 0, 0);
        for i in 0..5 {
            carry += sums[5 + i];
            let kept = if i < 4 { MASK } else { u64::MAX };
            whole[i] = carry as u64 & kept;
            let difference = whole[i] as i64 - MODULUS[i] as i64 + borrow;
            (reduced[i], borrow, carry) = (difference as u64 & kept, difference >> BITS, carry >> BITS);
        }
        // The compiler must not see that this is a choice, or it might branch.
        let keeps_whole = std::hint::black_box((borrow >> 63) as u64);
        Some(std::array::from_fn(|i| whole[i] & keeps_whole | reduced[i] & !keeps_whole))
    }
}
