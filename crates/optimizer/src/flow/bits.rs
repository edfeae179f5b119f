//! A bit set that needs no allocation while it is small.

use smallvec::{SmallVec, smallvec};

/// A set of numbers below a bound fixed at creation.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Bits(SmallVec<[u64; 2]>);

impl Bits {
    pub fn new(bound: usize) -> Bits {
        Bits(smallvec![0; bound.div_ceil(64)])
    }

    pub fn contains(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    /// Adds a number, and tells whether it is new.
    pub fn insert(&mut self, number: usize) -> bool {
        let is_new = !self.contains(number);
        self.0[number / 64] |= 1 << (number % 64);
        is_new
    }

    pub fn remove(&mut self, number: usize) {
        self.0[number / 64] &= !(1 << (number % 64));
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    pub fn union_with(&mut self, other: &Bits) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }
}
