//! AES-NI and PCLMULQDQ, and their forms for 256 and 512 bits.

use std::arch::x86_64::*;

use super::{Blocks, Job, allows};
use crate::dispatch::has_avx512;

pub(crate) type One = __m128i;

#[inline]
pub(crate) fn run(job: impl Job) -> Option<()> {
    #[target_feature(enable = "avx512bw,avx512vl,vaes,vpclmulqdq")]
    fn run_512(job: impl Job) {
        job.run::<__m512i>();
    }

    #[target_feature(enable = "avx2,vaes,vpclmulqdq")]
    fn run_256(job: impl Job) {
        job.run::<__m256i>();
    }

    #[target_feature(enable = "ssse3,aes,pclmulqdq")]
    fn run_128(job: impl Job) {
        job.run::<__m128i>();
    }

    let is_wide = is_x86_feature_detected!("vaes") && is_x86_feature_detected!("vpclmulqdq");
    let is_possible = is_x86_feature_detected!("aes") && is_x86_feature_detected!("pclmulqdq");
    // SAFETY: the processor has the instructions; those that are not asked about are older than these.
    is_possible.then(|| unsafe {
        match is_wide {
            true if has_avx512() && allows(4) => run_512(job),
            true if is_x86_feature_detected!("avx2") && allows(2) => run_256(job),
            _ => run_128(job),
        }
    })
}

macro_rules! blocks {
    ($($vector:ty: $broadcast:path, $xor:ident, $add:ident, $shuffle:ident, $multiply:ident,
        $encrypt:ident, $encrypt_last:ident, $decrypt:ident, $decrypt_last:ident;)*) => {$(
        #[allow(clippy::undocumented_unsafe_blocks, reason = "`run` has checked for the instructions")]
        impl Blocks for $vector {
            #[inline(always)]
            fn splat(number: u128) -> Self {
                unsafe { $broadcast(std::mem::transmute::<u128, __m128i>(number)) }
            }

            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                unsafe { $xor(self, other) }
            }

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                unsafe { $add(self, other) }
            }

            #[inline(always)]
            fn shuffle(self, indices: Self) -> Self {
                unsafe { $shuffle(self, indices) }
            }

            #[inline(always)]
            fn round<const DECRYPTS: bool>(self, key: Self) -> Self {
                unsafe { if DECRYPTS { $decrypt(self, key) } else { $encrypt(self, key) } }
            }

            #[inline(always)]
            fn last_round<const DECRYPTS: bool>(self, key: Self) -> Self {
                unsafe { if DECRYPTS { $decrypt_last(self, key) } else { $encrypt_last(self, key) } }
            }

            #[inline(always)]
            fn multiply<const HALVES: i32>(self, other: Self) -> Self {
                unsafe { $multiply::<HALVES>(self, other) }
            }
        }
    )*};
}

blocks! {
    __m128i: std::convert::identity, _mm_xor_si128, _mm_add_epi32, _mm_shuffle_epi8, _mm_clmulepi64_si128,
        _mm_aesenc_si128, _mm_aesenclast_si128, _mm_aesdec_si128, _mm_aesdeclast_si128;
    __m256i: _mm256_broadcastsi128_si256, _mm256_xor_si256, _mm256_add_epi32, _mm256_shuffle_epi8,
        _mm256_clmulepi64_epi128,
        _mm256_aesenc_epi128, _mm256_aesenclast_epi128, _mm256_aesdec_epi128, _mm256_aesdeclast_epi128;
    __m512i: _mm512_broadcast_i32x4, _mm512_xor_si512, _mm512_add_epi32, _mm512_shuffle_epi8,
        _mm512_clmulepi64_epi128,
        _mm512_aesenc_epi128, _mm512_aesenclast_epi128, _mm512_aesdec_epi128, _mm512_aesdeclast_epi128;
}
