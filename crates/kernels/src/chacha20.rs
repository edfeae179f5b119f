//! The key stream of ChaCha20 (RFC 8439), with one block in each lane of the vectors.

use crate::dispatch::widest;

/// How many blocks are made at once.
pub const BLOCKS: usize = 16;
const WORDS: usize = 16;
const COUNTER: usize = 12;

#[inline(always)]
fn quarter_round(x: &mut [u32; WORDS], [a, b, c, d]: [usize; 4]) {
    for (sum, addend, mixed, distance) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
        x[sum] = x[sum].wrapping_add(x[addend]);
        x[mixed] = (x[mixed] ^ x[sum]).rotate_left(distance);
    }
}

widest! {
    /// Fills `stream` with consecutive blocks, from the counter in `state` on. Its constant words are not read.
    pub fn key_stream(state: &[u32; WORDS], stream: &mut [[u32; WORDS]; BLOCKS]) {
        let mut state = *state;
        state[..4].copy_from_slice(&bytemuck::cast::<_, [u32; 4]>(*b"expand 32-byte k"));
        let mut rows = state.map(|word| [word; BLOCKS]);
        (0..).zip(&mut rows[COUNTER]).for_each(|(lane, count)| *count = count.wrapping_add(lane));
        for _ in 0..10 {
            #[expect(clippy::needless_range_loop, reason = "the lane is a column")]
            for lane in 0..BLOCKS {
                let mut x = [0; WORDS];
                (0..WORDS).for_each(|word| x[word] = rows[word][lane]);
                quarter_round(&mut x, [0, 4, 8, 12]);
                quarter_round(&mut x, [1, 5, 9, 13]);
                quarter_round(&mut x, [2, 6, 10, 14]);
                quarter_round(&mut x, [3, 7, 11, 15]);
                quarter_round(&mut x, [0, 5, 10, 15]);
                quarter_round(&mut x, [1, 6, 11, 12]);
                quarter_round(&mut x, [2, 7, 8, 13]);
                quarter_round(&mut x, [3, 4, 9, 14]);
                (0..WORDS).for_each(|word| rows[word][lane] = x[word]);
            }
        }
        for (lane, block) in stream.iter_mut().enumerate() {
            (0..WORDS).for_each(|word| block[word] = rows[word][lane].wrapping_add(state[word]));
            block[COUNTER] = block[COUNTER].wrapping_add(lane as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example of section 2.3.2, whose counter is 1.
    #[test]
    fn each_lane_has_its_own_count() {
        for lane in 0..BLOCKS {
            let (mut state, mut stream) = ([0; WORDS], [[0; WORDS]; BLOCKS]);
            (0..8).for_each(|word| state[4 + word] = 0x0302_0100 + 0x0404_0404 * word as u32);
            state[COUNTER..].copy_from_slice(&[1_u32.wrapping_sub(lane as u32), 0x0900_0000, 0x4A00_0000, 0]);
            key_stream(&state, &mut stream);
            assert_eq!(
                [0, COUNTER, 15].map(|word| stream[lane][word]),
                [0xE4E7_F110, 0xD19C_12B5, 0x4E3C_50A2]
            );
        }
    }
}
