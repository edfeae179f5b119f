//! The compression function of MD5 (RFC 1321).
//!
//! Its speed is the length of one chain of dependent instructions. Each step here adds the word that the last one made
//! as late as it can, which the `md-5` crate leaves to the compiler.

/// The integer parts of 2^32 times the absolute sines of 1 to 64.
const SINES: [u32; 64] = [
    0xD76A_A478,
    0xE8C7_B756,
    0x2420_70DB,
    0xC1BD_CEEE,
    0xF57C_0FAF,
    0x4787_C62A,
    0xA830_4613,
    0xFD46_9501,
    0x6980_98D8,
    0x8B44_F7AF,
    0xFFFF_5BB1,
    0x895C_D7BE,
    0x6B90_1122,
    0xFD98_7193,
    0xA679_438E,
    0x49B4_0821,
    0xF61E_2562,
    0xC040_B340,
    0x265E_5A51,
    0xE9B6_C7AA,
    0xD62F_105D,
    0x0244_1453,
    0xD8A1_E681,
    0xE7D3_FBC8,
    0x21E1_CDE6,
    0xC337_07D6,
    0xF4D5_0D87,
    0x455A_14ED,
    0xA9E3_E905,
    0xFCEF_A3F8,
    0x676F_02D9,
    0x8D2A_4C8A,
    0xFFFA_3942,
    0x8771_F681,
    0x6D9D_6122,
    0xFDE5_380C,
    0xA4BE_EA44,
    0x4BDE_CFA9,
    0xF6BB_4B60,
    0xBEBF_BC70,
    0x289B_7EC6,
    0xEAA1_27FA,
    0xD4EF_3085,
    0x0488_1D05,
    0xD9D4_D039,
    0xE6DB_99E5,
    0x1FA2_7CF8,
    0xC4AC_5665,
    0xF429_2244,
    0x432A_FF97,
    0xAB94_23A7,
    0xFC93_A039,
    0x655B_59C3,
    0x8F0C_CC92,
    0xFFEF_F47D,
    0x8584_5DD1,
    0x6FA8_7E4F,
    0xFE2C_E6E0,
    0xA301_4314,
    0x4E08_11A1,
    0xF753_7E82,
    0xBD3A_F235,
    0x2AD7_D2BB,
    0xEB86_D391,
];
const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

/// Keeps the compiler from taking a sum apart.
#[inline(always)]
fn settled(number: u32) -> u32 {
    let mut register = number as usize;
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) register, options(pure, nomem, nostack, preserves_flags))
    };
    register as u32
}

#[inline(always)]
fn round<const ROUND: usize>([mut a, mut b, mut c, mut d]: [u32; 4], words: &[[u8; 4]]) -> [u32; 4] {
    for step in 0..16 {
        let word = u32::from_le_bytes(words[[step, 5 * step + 1, 3 * step + 5, 7 * step][ROUND] % 16]);
        let (early, late) = match ROUND {
            0 => (0, d ^ (b & settled(c ^ d))),
            1 => (c & !d, b & d),
            2 => (0, b ^ settled(c ^ d)),
            _ => (0, c ^ (b | !d)),
        };
        let sum = settled(a.wrapping_add(word).wrapping_add(SINES[16 * ROUND + step]).wrapping_add(early));
        (a, b, c, d) =
            (d, b.wrapping_add(sum.wrapping_add(late).rotate_left(ROTATIONS[ROUND][step % 4])), b, c);
    }
    [a, b, c, d]
}

/// Adds whole blocks to the state.
pub fn compress(state: &mut [u32; 4], blocks: &[[u8; 64]]) {
    *state = blocks.iter().fold(*state, |state, block| {
        let words = block.as_chunks().0;
        let mixed = round::<3>(round::<2>(round::<1>(round::<0>(state, words), words), words), words);
        std::array::from_fn(|index| settled(state[index].wrapping_add(mixed[index])))
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_empty_message_has_its_digest() {
        let (mut state, mut block) = ([0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476], [0; 64]);
        block[0] = 0x80;
        super::compress(&mut state, &[block]);
        assert_eq!(state.map(u32::swap_bytes), [0xD41D_8CD9, 0x8F00_B204, 0xE980_0998, 0xECF8_427E]);
    }
}
