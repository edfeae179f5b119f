//! Sorting numbers.
//!
//! A long range is sorted by the leading bits in which its numbers differ, in two passes of counting. That leaves
//! short runs, most of one number, for comparisons to finish.

use smallvec::SmallVec;

use crate::dispatch::widest;

/// A shorter range is sorted by comparisons alone.
const LEAST_TO_COUNT: usize = 512;
/// The counts of a digit this wide still fit the first-level cache.
const WIDEST_DIGIT: u32 = 11;

/// A number whose order is that of an unsigned key. For floating point that is `total_cmp`.
pub trait Sortable: Copy {
    /// An integer of the same size.
    type Key: Ord + Copy + Default + Into<u64>;

    /// The key.
    fn to_key(self) -> Self::Key;
    /// Undoes [`to_key`](Self::to_key).
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! sortable {
    ($($integer:ty, $float:ty, $key:ty;)*) => {$(
        impl Sortable for $integer {
            type Key = $key;

            #[inline(always)]
            fn to_key(self) -> $key {
                (self ^ Self::MIN) as $key
            }

            #[inline(always)]
            fn from_key(key: $key) -> Self {
                key as Self ^ Self::MIN
            }
        }

        impl Sortable for $float {
            type Key = $key;

            #[inline(always)]
            fn to_key(self) -> $key {
                let bits = self.to_bits() as $integer;
                (if bits < 0 { bits ^ <$integer>::MAX } else { bits }).to_key()
            }

            #[inline(always)]
            fn from_key(key: $key) -> Self {
                let bits = <$integer>::from_key(key);
                Self::from_bits((if bits < 0 { bits ^ <$integer>::MAX } else { bits }) as $key)
            }
        }
    )*};
}

sortable! {
    i32, f32, u32;
    i64, f64, u64;
}

/// Sorts a copy, since sorting relies on the numbers holding still, and then writes it back.
pub fn sort<T: Sortable>(numbers: &mut [T]) {
    let mut keys: SmallVec<[T::Key; 64]> = SmallVec::from_elem(T::Key::default(), numbers.len());
    keys.iter_mut().zip(&*numbers).for_each(|(key, number)| *key = number.to_key());
    if keys.len() < LEAST_TO_COUNT || keys.is_sorted() || keys.iter().rev().is_sorted() {
        keys.sort_unstable();
    } else {
        sort_by_counting(&mut keys);
    }
    numbers.iter_mut().zip(&keys).for_each(|(number, &key)| *number = T::from_key(key));
}

trait Key: Ord + Copy + Default + Into<u64> {}

impl<K: Ord + Copy + Default + Into<u64>> Key for K {}

widest! {
    fn sort_by_counting<K: Key>(keys: &mut [K]) {
        let (least, most) = keys.iter().fold((keys[0], keys[0]), |(least, most), &key| (least.min(key), most.max(key)));
        let (least, range) = (least.into(), most.into() - least.into());
        let width = (keys.len().ilog2() / 2 + 4).min(WIDEST_DIGIT);
        let ignored = (u64::BITS - range.leading_zeros()).saturating_sub(2 * width);
        let prefix = |key: K| ((key.into() - least) >> ignored) as usize;
        let digit = |key: K, place: u32| (prefix(key) >> (place * width) & ((1 << width) - 1)) % (1 << WIDEST_DIGIT);
        let mut starts = [[0_u32; 1 << WIDEST_DIGIT]; 2];
        for &key in &*keys {
            starts[0][digit(key, 0)] += 1;
            starts[1][digit(key, 1)] += 1;
        }
        for counts in &mut starts {
            counts[..1 << width].iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        }
        let mut deal = |from: &[K], to: &mut [K], place: u32| {
            for &key in from {
                let next = &mut starts[place as usize][digit(key, place)];
                to[*next as usize] = key;
                *next += 1;
            }
        };
        let mut other = vec![K::default(); keys.len()];
        deal(keys, &mut other, 0);
        deal(&other, keys, 1);
        let mut next = if ignored == 0 { keys.len() } else { 1 };
        while let Some(distance) = keys[next - 1..].windows(2).position(|pair| pair[0] > pair[1]) {
            let (inside, shared) = (next + distance, prefix(keys[next + distance]));
            let start = inside - keys[..inside].iter().rev().take_while(|&&key| prefix(key) == shared).count();
            next = inside + keys[inside..].iter().take_while(|&&key| prefix(key) == shared).count();
            keys[start..next].sort_unstable();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spread_of_numbers_is_sorted() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (length, bits) in
            [0, 1, 100, LEAST_TO_COUNT, 5000].into_iter().flat_map(|n| (0..64).map(move |b| (n, b)))
        {
            let mut longs: Vec<_> = (0..length).map(|_| rng.i64(..) >> rng.u32(bits..64)).collect();
            let mut floats: Vec<_> = longs.iter().map(|&long| long as f32).collect();
            let mut expected = longs.clone();
            expected.sort();
            sort(&mut longs);
            sort(&mut floats);
            assert_eq!(longs, expected);
            assert!(floats.into_iter().eq(expected.into_iter().map(|long| long as f32)));
        }
    }
}
