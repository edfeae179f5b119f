//! Which addresses of the metaspace are free: a buddy system.
//!
//! A chunk's size is a power of two, and it starts at a multiple of its size. Taking one splits the smallest free
//! chunk that will do, and giving it back joins it with its free buddies. So what small classes leave behind can
//! serve large ones, and can be returned to the system.

use std::collections::BTreeSet;
use std::ops::Range;

/// The largest chunk is `1 << LARGEST_ORDER` bytes.
const LARGEST_ORDER: usize = 29;

pub(super) struct Chunks {
    /// The starts of the free chunks, by the logarithm of their size.
    free: [BTreeSet<usize>; LARGEST_ORDER + 1],
}

impl Chunks {
    pub(super) fn new(mut range: Range<usize>) -> Self {
        let mut free: [BTreeSet<usize>; _] = Default::default();
        while !range.is_empty() {
            let order = LARGEST_ORDER.min(range.start.trailing_zeros().min(range.len().ilog2()) as usize);
            free[order].insert(range.start);
            range.start += 1 << order;
        }
        Self { free }
    }

    /// A chunk of `size` bytes, a power of two, and the size of the free chunk that it was cut from.
    pub(super) fn take(&mut self, size: usize) -> Option<(Range<usize>, usize)> {
        let wanted = size.ilog2() as usize;
        let (order, start) =
            (wanted..=LARGEST_ORDER).find_map(|order| Some((order, self.free[order].pop_first()?)))?;
        for half in wanted..order {
            self.free[half].insert(start + (1 << half));
        }
        Some((start..start + size, 1 << order))
    }

    /// The first `size` bytes, while nothing has been taken.
    pub(super) fn take_first(&mut self, size: usize) -> Range<usize> {
        let orders = (0..=LARGEST_ORDER).rev().filter(|order| size & 1 << order != 0);
        let chunks = orders.filter_map(|order| Some(self.take(1 << order)?.0));
        let whole = chunks.reduce(|first, last| first.start..last.end).unwrap_or_default();
        assert_eq!(whole.len(), size, "ever smaller chunks lie side by side");
        whole
    }

    /// Frees a chunk, and returns the size of the free chunk that it is then part of.
    pub(super) fn give(&mut self, chunk: &Range<usize>) -> usize {
        let (mut start, mut order) = (chunk.start, chunk.len().ilog2() as usize);
        while order < LARGEST_ORDER && self.free[order].remove(&(start ^ 1 << order)) {
            start &= !(1 << order);
            order += 1;
        }
        self.free[order].insert(start);
        1 << order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: usize = 1 << LARGEST_ORDER;

    #[test]
    fn a_range_of_any_alignment_is_used_whole() {
        let (step, range) = (ALL / 16, ALL / 16 * 3..ALL / 16 * 53);
        let mut chunks = Chunks::new(range.clone());
        let mut starts: Vec<_> = std::iter::from_fn(|| Some(chunks.take(step)?.0.start)).collect();
        starts.sort_unstable();
        assert_eq!(starts, Vec::from_iter(range.step_by(step)));
    }

    #[test]
    fn small_chunks_join_to_serve_a_large_one() {
        let mut chunks = Chunks::new(ALL..2 * ALL);
        let mut taken: Vec<_> = (0..500).map(|i| chunks.take(1024 << (i * 7 % 11)).unwrap().0).collect();
        taken.sort_by_key(|chunk| chunk.start);
        assert!(taken.windows(2).all(|pair| pair[0].end <= pair[1].start));
        assert!(taken.iter().all(|chunk| chunk.start.is_multiple_of(chunk.len())));
        assert_eq!(chunks.take(ALL), None);

        taken.sort_by_key(|chunk| chunk.start % 7919);
        let joined: Vec<usize> = taken.iter().map(|chunk| chunks.give(chunk)).collect();
        assert_eq!(joined.last(), Some(&ALL));
        assert_eq!(chunks.take(ALL), Some((ALL..2 * ALL, ALL)));
    }
}
