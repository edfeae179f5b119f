//! AES and its modes, in place, on round keys that the library has expanded.

use crate::blocks::{self, Block, Blocks, Job, One, WIDEST};

/// How many vectors are in flight at once, to hide the latency of a round.
const IN_FLIGHT: usize = 8;

/// Round keys as big-endian words. Those for decryption are the equivalent inverse cipher's, with the last first.
#[derive(Clone, Copy)]
pub struct Keys<'a>(&'a [[u32; 4]]);

impl<'a> Keys<'a> {
    /// `None` unless there are as many words as some size of key has.
    #[inline]
    pub fn new(words: &'a [u32]) -> Option<Self> {
        matches!(words.len(), 44 | 52 | 60).then(|| Self(words.as_chunks().0))
    }

    #[inline(always)]
    fn key<V: Blocks>(words: &[u32; 4]) -> V {
        V::splat(bytemuck::cast(*words)).shuffle(V::splat(0x0C0D_0E0F_0809_0A0B_0405_0607_0001_0203))
    }

    #[inline(always)]
    fn apply<V: Blocks, const N: usize, const DECRYPTS: bool>(self, mut vectors: [V; N]) -> [V; N] {
        let (first, middle, last) = match self.0 {
            [last, first, middle @ ..] if DECRYPTS => (first, middle, last),
            [first, middle @ .., last] => (first, middle, last),
            _ => unreachable!("there are ten rounds or more"),
        };
        for vector in &mut vectors {
            *vector = vector.xor(Self::key(first));
        }
        for words in middle {
            let key = Self::key(words);
            for vector in &mut vectors {
                *vector = vector.round::<DECRYPTS>(key);
            }
        }
        for vector in &mut vectors {
            *vector = vector.last_round::<DECRYPTS>(Self::key(last));
        }
        vectors
    }
}

/// A way to use the cipher on consecutive blocks.
trait Mode {
    /// Does `N` vectors.
    fn step<V: Blocks, const N: usize>(&mut self, blocks: &mut [Block]);
}

/// A mode, and the blocks to use it on.
struct Pass<'a, M>(M, &'a mut [Block]);

impl<M: Mode> Pass<'_, M> {
    #[inline(always)]
    fn steps<V: Blocks, const N: usize>(&mut self) {
        while let Some(blocks) = self.1.split_off_mut(..N * V::COUNT) {
            self.0.step::<V, N>(blocks);
        }
    }
}

impl<M: Mode> Job for Pass<'_, M> {
    #[inline(always)]
    fn run<V: Blocks>(mut self) {
        self.steps::<V, IN_FLIGHT>();
        self.steps::<V, 1>();
        self.steps::<One, 1>();
    }
}

#[inline(always)]
fn load<V: Blocks, const N: usize>(blocks: &[Block]) -> [V; N] {
    let mut vectors = [V::splat(0); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = V::load(&blocks[index * V::COUNT..]);
    }
    vectors
}

/// Stores the exclusive or of two rows of vectors.
#[inline(always)]
fn store_sum<V: Blocks, const N: usize>(a: [V; N], b: [V; N], blocks: &mut [Block]) {
    for index in 0..N {
        a[index].xor(b[index]).store(&mut blocks[index * V::COUNT..]);
    }
}

struct Codebook<'a, const DECRYPTS: bool>(Keys<'a>);

impl<const DECRYPTS: bool> Mode for Codebook<'_, DECRYPTS> {
    #[inline(always)]
    fn step<V: Blocks, const N: usize>(&mut self, blocks: &mut [Block]) {
        store_sum(self.0.apply::<V, N, DECRYPTS>(load(blocks)), [V::splat(0); N], blocks);
    }
}

/// Encrypts or decrypts each block by itself.
#[inline]
pub fn ecb<const DECRYPTS: bool>(keys: Keys<'_>, blocks: &mut [Block]) -> Option<()> {
    blocks::run(Pass(Codebook::<DECRYPTS>(keys), blocks))
}

/// The keys, and the last block of ciphertext.
struct Chain<'a, const DECRYPTS: bool>(Keys<'a>, &'a mut Block);

impl<const DECRYPTS: bool> Mode for Chain<'_, DECRYPTS> {
    #[inline(always)]
    fn step<V: Blocks, const N: usize>(&mut self, blocks: &mut [Block]) {
        if DECRYPTS {
            let mut start = [*self.1; WIDEST];
            start[1..V::COUNT].copy_from_slice(&blocks[..V::COUNT - 1]);
            let mut previous = [V::load(&start); N];
            for (index, vector) in previous.iter_mut().enumerate().skip(1) {
                *vector = V::load(&blocks[index * V::COUNT - 1..]);
            }
            *self.1 = blocks[blocks.len() - 1];
            return store_sum(self.0.apply::<V, N, true>(load(blocks)), previous, blocks);
        }
        let mut last = One::load(&[*self.1]);
        for block in blocks.chunks_mut(1) {
            [last] = self.0.apply::<One, 1, false>([last.xor(One::load(block))]);
            last.store(block);
        }
        last.store(std::slice::from_mut(self.1));
    }
}

/// Cipher block chaining. `previous` is the block of ciphertext before these, and becomes their last.
pub fn cbc<const DECRYPTS: bool>(keys: Keys<'_>, previous: &mut Block, blocks: &mut [Block]) -> Option<()> {
    blocks::run(Pass(Chain::<DECRYPTS>(keys, previous), blocks))
}

/// The keys, and a count whose low 32 bits do not wrap.
struct Counter<'a>(Keys<'a>, u128);

impl Mode for Counter<'_> {
    #[inline(always)]
    fn step<V: Blocks, const N: usize>(&mut self, blocks: &mut [Block]) {
        const OFFSETS: [u128; WIDEST] = [0, 1, 2, 3];
        let mut counts = V::splat(self.1).add(V::load(bytemuck::cast_slice(&OFFSETS)));
        let mut vectors = [counts; N];
        for vector in &mut vectors {
            *vector = counts.reverse_bytes();
            counts = counts.add(V::splat(V::COUNT as u128));
        }
        self.1 = self.1.wrapping_add((N * V::COUNT) as u128);
        store_sum(self.0.apply::<V, N, false>(vectors), load(blocks), blocks);
    }
}

/// Counter mode, with a big-endian count of 128 bits.
pub fn ctr(keys: Keys<'_>, counter: &mut Block, mut blocks: &mut [Block]) -> Option<()> {
    while !blocks.is_empty() {
        let count = u128::from_be_bytes(*counter);
        let (now, later) = blocks.split_at_mut(blocks.len().min(!count as u32 as usize + 1));
        blocks::run(Pass(Counter(keys, count), now))?;
        *counter = count.wrapping_add(now.len() as u128).to_be_bytes();
        blocks = later;
    }
    Some(())
}

/// Whether the functions here do anything.
#[inline]
pub fn is_available() -> bool {
    ecb::<false>(Keys(&[]), &mut []).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each mode, at each width, must agree with single blocks. Java programs check those against the library.
    #[test]
    fn the_modes_agree_with_single_blocks() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut case = |length: usize| {
            let words: Vec<_> = (0..44 + length % 3 * 8).map(|_| rng.u32(..)).collect();
            let keys = Keys::new(&words).unwrap();
            let once = |function: fn(Keys<'_>, &mut [Block]) -> Option<()>, number: u128| {
                let mut block = [number.to_be_bytes()];
                function(keys, &mut block).unwrap();
                u128::from_be_bytes(block[0])
            };
            let input: Vec<_> = (0..length).map(|_| rng.u128(..)).collect();
            let start = u128::MAX - rng.u128(..100);
            let check = |mode: fn(Keys<'_>, &mut Block, &mut [Block]) -> Option<()>,
                         step: &dyn Fn(u128, u128) -> (u128, u128)| {
                let mut blocks: Vec<_> = input.iter().map(|number| number.to_be_bytes()).collect();
                let mut state = start.to_be_bytes();
                mode(keys, &mut state, &mut blocks).unwrap();
                let end = input.iter().zip(blocks).fold(start, |state, (&number, block)| {
                    let (state, expected) = step(state, number);
                    assert_eq!(block, expected.to_be_bytes());
                    state
                });
                assert_eq!(state, end.to_be_bytes());
            };
            check(ctr, &|count, number| (count.wrapping_add(1), number ^ once(ecb::<false>, count)));
            check(cbc::<true>, &|last, number| (number, last ^ once(ecb::<true>, number)));
            check(cbc::<false>, &|last, number| [once(ecb::<false>, last ^ number); 2].into());
            check(|keys, _, blocks| ecb::<true>(keys, blocks), &|same, number| {
                (same, once(ecb::<true>, number))
            });
        };
        if is_available() {
            blocks::with_each_width(|| (0..80).for_each(&mut case));
        }
    }
}
