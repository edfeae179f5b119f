//! GHASH, the authenticator of GCM.
//!
//! With the bytes of each block reversed, it is POLYVAL (RFC 8452, appendix A), whose products need no reflection.

use crate::blocks::{self, Block, Blocks, Job, One, WIDEST};

const MODULUS: u128 = 0xC200_0000_0000_0000_0000_0000_0000_0001;
/// How many vectors share one reduction.
const GROUP: usize = 4;

/// A sum of products that has not been reduced: its low, middle and high parts.
struct Product<V>(V, V, V);

impl<V: Blocks> Product<V> {
    #[inline(always)]
    fn of(a: V, b: V) -> Self {
        Self(a.multiply::<0x00>(b), a.multiply::<0x01>(b).xor(a.multiply::<0x10>(b)), a.multiply::<0x11>(b))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0.xor(other.0), self.1.xor(other.1), self.2.xor(other.2))
    }

    /// Divides by x to the 128th, 64 bits at a time.
    #[inline(always)]
    fn reduce(self) -> V {
        let modulus = V::splat(MODULUS);
        let middle = self.1.xor(self.0.swap_halves()).xor(self.0.multiply::<0x10>(modulus));
        self.2.xor(middle.swap_halves()).xor(middle.multiply::<0x10>(modulus))
    }
}

struct Absorb<'a> {
    key: u128,
    state: &'a mut u128,
    blocks: &'a [Block],
}

impl Job for Absorb<'_> {
    #[inline(always)]
    fn run<V: Blocks>(mut self) {
        let key = One::splat((self.key << 1) ^ ((self.key as i128 >> 127) as u128 & MODULUS));
        let (mut state, count) = (One::splat(*self.state), GROUP * V::COUNT);
        if self.blocks.len() >= count {
            // The nth power of the key is at `count - n`.
            let mut powers = [key.to_array()[0]; GROUP * WIDEST];
            for n in 2..=count {
                let (a, b) =
                    (One::load(&powers[count - n / 2..]), One::load(&powers[count - n.div_ceil(2)..]));
                Product::of(a, b).reduce().store(&mut powers[count - n..]);
            }
            while let Some(blocks) = self.blocks.split_off(..count) {
                let mut sum =
                    Product::of(V::load(blocks).reverse_bytes().xor(V::extend(state)), V::load(&powers));
                for start in (V::COUNT..count).step_by(V::COUNT) {
                    sum = sum.plus(Product::of(
                        V::load(&blocks[start..]).reverse_bytes(),
                        V::load(&powers[start..]),
                    ));
                }
                state = sum.reduce().fold();
            }
        }
        for block in self.blocks.chunks(1) {
            state = Product::of(One::load(block).reverse_bytes().xor(state), key).reduce();
        }
        *self.state = state.first();
    }
}

/// Adds blocks to the hash. The key and the state are their bytes as big-endian numbers.
pub fn absorb(key: u128, state: &mut u128, blocks: &[Block]) -> Option<()> {
    blocks::run(Absorb { key, state, blocks })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Algorithm 1 of NIST SP 800-38D.
    fn product(x: u128, mut v: u128) -> u128 {
        (0..128).rev().fold(0, |z, bit| {
            let z = z ^ ((x >> bit & 1) * v);
            v = (v >> 1) ^ ((v & 1) * (0xE1 << 120));
            z
        })
    }

    #[test]
    fn every_length_agrees_with_the_definition() {
        let mut rng = fastrand::Rng::with_seed(1);
        blocks::with_each_width(|| {
            for length in 0..50 {
                let (key, mut state) = (rng.u128(..), rng.u128(..));
                let blocks: Vec<_> = (0..length).map(|_| rng.u128(..).to_be_bytes()).collect();
                let expected =
                    blocks.iter().fold(state, |sum, &block| product(sum ^ u128::from_be_bytes(block), key));
                if absorb(key, &mut state, &blocks).is_some() {
                    assert_eq!(state, expected);
                }
            }
        });
    }
}
