//! The cryptographic extension of Armv8.

use std::arch::aarch64::*;

use super::{Blocks, Job};

pub(crate) type One = uint8x16_t;

#[inline]
pub(crate) fn run(job: impl Job) -> Option<()> {
    #[target_feature(enable = "aes")]
    fn run_128(job: impl Job) {
        job.run::<One>();
    }

    // SAFETY: the processor has the instructions.
    std::arch::is_aarch64_feature_detected!("aes").then(|| unsafe { run_128(job) })
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "`run` has checked for the instructions")]
impl Blocks for One {
    #[inline(always)]
    fn splat(number: u128) -> Self {
        unsafe { vreinterpretq_u8_p128(number) }
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        unsafe { veorq_u8(self, other) }
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        unsafe { vreinterpretq_u8_u32(vaddq_u32(vreinterpretq_u32_u8(self), vreinterpretq_u32_u8(other))) }
    }

    #[inline(always)]
    fn shuffle(self, indices: Self) -> Self {
        unsafe { vqtbl1q_u8(self, indices) }
    }

    /// Arm adds a key before the substitution, so LLVM moves each to the next round.
    #[inline(always)]
    fn round<const DECRYPTS: bool>(self, key: Self) -> Self {
        let substituted = self.last_round::<DECRYPTS>(Self::splat(0));
        unsafe { if DECRYPTS { vaesimcq_u8(substituted) } else { vaesmcq_u8(substituted) } }.xor(key)
    }

    #[inline(always)]
    fn last_round<const DECRYPTS: bool>(self, key: Self) -> Self {
        let zero = Self::splat(0);
        unsafe { if DECRYPTS { vaesdq_u8(self, zero) } else { vaeseq_u8(self, zero) } }.xor(key)
    }

    #[inline(always)]
    fn multiply<const HALVES: i32>(self, other: Self) -> Self {
        let (a, b) = (self.first() >> (64 * (HALVES & 1)), other.first() >> (64 * (HALVES >> 4)));
        Self::splat(unsafe { vmull_p64(a as u64, b as u64) })
    }
}
