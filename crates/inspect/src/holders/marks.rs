//! A set of objects, outside the heap.

use std::collections::TryReserveError;

use runtime::Raw;

/// The words of a chunk, which covers 4 MiB of the heap.
const CHUNK: usize = 8 << 10;

/// One bit for each address that an object can have, in chunks that are made when first written.
#[derive(Default)]
pub(super) struct Marks(Vec<Vec<u64>>);

impl Marks {
    /// Adds an object without touching it, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, object: Raw<'_>) -> Result<bool, TryReserveError> {
        let (word, bit) = ((object.bits() / u64::BITS) as usize, 1 << (object.bits() % u64::BITS));
        let word = match self.0.get_mut(word / CHUNK).and_then(|chunk| chunk.get_mut(word % CHUNK)) {
            Some(word) => word,
            None => &mut self.make_chunk(word / CHUNK)?[word % CHUNK],
        };
        let is_new = *word & bit == 0;
        *word |= bit;
        Ok(is_new)
    }

    #[cold]
    fn make_chunk(&mut self, index: usize) -> Result<&mut [u64], TryReserveError> {
        self.0.resize_with(self.0.len().max(index + 1), Vec::new);
        let chunk = &mut self.0[index];
        chunk.try_reserve_exact(CHUNK)?;
        chunk.resize(CHUNK, 0);
        Ok(chunk)
    }
}
