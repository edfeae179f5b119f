//! A table of recycled entries that never move.

use parking_lot::Mutex;

/// Entries with small, recycled indices. Reading takes no lock, and an entry's memory is never freed, so a
/// late reader sees a stale entry and never a dangling one.
pub struct Registry<T> {
    entries: boxcar::Vec<T>,
    free: Mutex<Vec<u32>>,
}

impl<T> Registry<T> {
    /// An empty table.
    pub const fn new() -> Self {
        Self { entries: boxcar::Vec::new(), free: Mutex::new(Vec::new()) }
    }

    /// Takes a released entry as it was left, or makes one from its index.
    pub fn acquire(&self, make: impl FnOnce(u32) -> T) -> (u32, &T) {
        let recycled = self.free.lock().pop();
        let index = recycled.unwrap_or_else(|| self.entries.push_with(|index| make(index as u32)) as u32);
        (index, self.get(index))
    }

    /// Lets [`acquire`](Self::acquire) hand this entry out again.
    pub fn release(&self, index: u32) {
        self.free.lock().push(index);
    }

    /// The entry at an index that [`acquire`](Self::acquire) returned.
    #[inline]
    pub fn get(&self, index: u32) -> &T {
        &self.entries[index as usize]
    }

    /// Every entry, the released ones included.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.entries.iter().map(|(index, entry)| (index as u32, entry))
    }
}

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self::new()
    }
}
