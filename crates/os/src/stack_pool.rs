//! Address space for very many stacks.
//!
//! The kernel allows a process 65,530 mappings, so stacks are carved from large ones and have no guard pages.
//! Each takes whole page tables, so that giving a stack back frees those too.

use std::ops::Range;

use parking_lot::Mutex;

use crate::{Account, MIB, MemoryError, Protection, Reservation};

/// What one page table maps, with pages of 4 KiB.
const ALIGNMENT: usize = 2 * MIB;
/// Each mapping holds as many stacks as all before it, within these bounds.
const STACKS_PER_MAPPING: Range<usize> = 4..4096;

/// Hands out stacks, which are never unmapped.
#[derive(Default)]
pub struct StackPool(Mutex<Unused>);

#[derive(Default)]
struct Unused {
    addresses: Range<usize>,
    stacks_taken: usize,
}

impl StackPool {
    /// A pool that has mapped nothing yet.
    pub const fn new() -> Self {
        Self(Mutex::new(Unused { addresses: 0..0, stacks_taken: 0 }))
    }

    /// A stack of at least `size` bytes, which takes no memory until it is written.
    pub fn take(&self, size: usize) -> Result<Range<usize>, MemoryError> {
        let (size, unused) = (size.next_multiple_of(ALIGNMENT), &mut *self.0.lock());
        if unused.addresses.len() < size {
            let length = size * unused.stacks_taken.clamp(STACKS_PER_MAPPING.start, STACKS_PER_MAPPING.end);
            let mapping = Reservation::anywhere(length + ALIGNMENT, Account::Stacks)?;
            let start = mapping.start().next_multiple_of(ALIGNMENT);
            mapping.avoid_huge_pages();
            mapping.protect(start..start + length, Protection::ReadWrite)?;
            std::mem::forget(mapping);
            unused.addresses = start..start + length;
        }
        unused.stacks_taken += 1;
        unused.addresses.start += size;
        Ok(unused.addresses.start - size..unused.addresses.start)
    }
}

/// Gives back the memory of some stacks, with one system call for each run of neighbours.
///
/// # Safety
/// They come from a [`StackPool`], and nothing needs their content, which becomes zero.
pub unsafe fn release(stacks: &mut [Range<usize>]) {
    stacks.sort_unstable_by_key(|stack| stack.start);
    for run in stacks.chunk_by(|lower, upper| lower.end == upper.start) {
        let (start, end) = (run[0].start, run[run.len() - 1].end);
        // SAFETY: the caller's contract. The call fails only for locked memory, which then stays.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_DONTNEED) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releasing_some_stacks_leaves_those_between_them() {
        let pool = StackPool::new();
        let stacks: Vec<_> = (0..9).map(|_| pool.take(MIB).unwrap()).collect();
        let top = |stack: &Range<usize>| (stack.end - 1) as *mut u8;
        // SAFETY: the stacks are this test's.
        let tops: Vec<u8> = unsafe {
            stacks.iter().for_each(|stack| top(stack).write_volatile(1));
            release(&mut [8, 1, 0, 3].map(|index| stacks[index].clone()));
            stacks.iter().map(|stack| top(stack).read_volatile()).collect()
        };
        assert_eq!(tops, [0, 0, 1, 0, 1, 1, 1, 1, 0]);
    }
}
