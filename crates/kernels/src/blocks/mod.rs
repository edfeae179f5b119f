//! Vectors of 16-byte blocks, with the instructions for AES and for carry-less multiplication.
//!
//! An algorithm is written once, as a [`Job`] over any [`Blocks`]. It must be inlined whole into the function that
//! enables the instructions, which is why everything here is `inline(always)` and uses plain loops.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod machine;

pub(crate) use machine::{One, run};

pub(crate) type Block = [u8; 16];
/// The most blocks in a vector.
pub(crate) const WIDEST: usize = 4;

/// Work that [`run`] gives the widest vectors. Only that makes the methods of [`Blocks`] safe to call.
pub(crate) trait Job {
    fn run<V: Blocks>(self);
}

/// A register that holds some blocks. Each operation treats them apart.
pub(crate) trait Blocks: Copy {
    const COUNT: usize = size_of::<Self>() / size_of::<Block>();

    fn xor(self, other: Self) -> Self;
    /// Adds 32-bit parts.
    fn add(self, other: Self) -> Self;
    /// Picks bytes by their indices.
    fn shuffle(self, indices: Self) -> Self;
    /// A round of AES or of its equivalent inverse, which ends by adding the key.
    fn round<const DECRYPTS: bool>(self, key: Self) -> Self;
    fn last_round<const DECRYPTS: bool>(self, key: Self) -> Self;
    /// The carry-less product of two halves: bit 0 chooses that of `self`, and bit 4 the other's.
    fn multiply<const HALVES: i32>(self, other: Self) -> Self;

    #[inline(always)]
    fn load(blocks: &[Block]) -> Self {
        // SAFETY: the slice has the register's size, and any bits will do.
        unsafe { blocks[..Self::COUNT].as_ptr().cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, blocks: &mut [Block]) {
        // SAFETY: as for `load`.
        unsafe { blocks[..Self::COUNT].as_mut_ptr().cast::<Self>().write_unaligned(self) }
    }

    /// The same little-endian number in each block.
    fn splat(number: u128) -> Self;

    /// The blocks, then zeros.
    #[inline(always)]
    fn to_array(self) -> [Block; WIDEST] {
        let mut blocks = [Block::default(); WIDEST];
        self.store(&mut blocks);
        blocks
    }

    /// The first block, as a little-endian number.
    #[inline(always)]
    fn first(self) -> u128 {
        u128::from_le_bytes(self.to_array()[0])
    }

    #[inline(always)]
    fn reverse_bytes(self) -> Self {
        self.shuffle(Self::splat(0x0001_0203_0405_0607_0809_0A0B_0C0D_0E0F))
    }

    #[inline(always)]
    fn swap_halves(self) -> Self {
        self.shuffle(Self::splat(0x0706_0504_0302_0100_0F0E_0D0C_0B0A_0908))
    }

    /// One block, then zeros.
    #[inline(always)]
    fn extend(block: One) -> Self {
        Self::load(&block.to_array())
    }

    /// The exclusive or of all the blocks.
    #[inline(always)]
    fn fold(self) -> One {
        let blocks = self.to_array();
        let mut sum = One::load(&blocks);
        for index in 1..Self::COUNT {
            sum = sum.xor(One::load(&blocks[index..]));
        }
        sum
    }
}

/// Runs a test's body with each width of vector that the processor has.
#[cfg(test)]
pub(crate) fn with_each_width(mut test: impl FnMut()) {
    for count in [1, 2, WIDEST] {
        MOST_BLOCKS.set(count);
        test();
    }
}

#[cfg(test)]
thread_local!(static MOST_BLOCKS: std::cell::Cell<usize> = const { std::cell::Cell::new(WIDEST) });

/// Whether a vector of this many blocks may be used.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn allows(count: usize) -> bool {
    #[cfg(test)]
    return count <= MOST_BLOCKS.get();
    #[cfg(not(test))]
    return count <= WIDEST;
}
