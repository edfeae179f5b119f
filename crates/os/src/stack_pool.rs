//! Address space for very many stacks.
//!
//! The kernel allows a process 65,530 mappings, so stacks are carved from large ones. Each takes whole page
//! tables, so that giving a stack back frees those too.
//!
//! The lowest part of a stack in use is a guard, where any access faults. From Linux 6.13 on that is a mark in the
//! page table. Before, it takes two mappings, so only some stacks keep theirs and the rest are guarded as they run.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::{Account, KIB, MIB, MemoryError, Protection, Reservation};

/// C code does not probe its frames by default, so a guard must be larger than they are.
const GUARD_SIZE: usize = 256 * KIB;
const MADV_GUARD_INSTALL: libc::c_int = 102;
const MADV_GUARD_REMOVE: libc::c_int = 103;
/// How many more stacks may keep a guard that is a mapping.
static MAPPINGS_LEFT: AtomicUsize = AtomicUsize::new(8192);

/// What one page table maps, with pages of 4 KiB.
const ALIGNMENT: usize = 2 * MIB;
/// Each mapping holds as many stacks as all before it, within these bounds.
const STACKS_PER_MAPPING: Range<usize> = 4..4096;

/// A part of a [`StackPool`].
#[derive(Clone, Copy)]
pub struct Stack {
    start: usize,
    end: usize,
    guard: Guard,
}

#[derive(Clone, Copy, PartialEq)]
enum Guard {
    None,
    Mark,
    Mapping,
}

impl Stack {
    /// The addresses above the guard.
    #[inline]
    pub fn usable(&self) -> Range<usize> {
        self.start + GUARD_SIZE..self.end
    }

    /// Gives the stack a guard until it is [released](release), if the system can afford that.
    pub fn keep_guard(&mut self) {
        // SAFETY: nothing lies in the guard.
        if unsafe { libc::madvise(self.start as *mut _, GUARD_SIZE, MADV_GUARD_INSTALL) } == 0 {
            self.guard = Guard::Mark;
        } else if MAPPINGS_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() {
            self.protect_guard(libc::PROT_NONE);
            self.guard = Guard::Mapping;
        }
    }

    /// Runs `work` while the stack has a guard.
    #[inline(always)]
    pub fn guarded(&self, work: impl FnOnce()) {
        let is_bare = self.guard == Guard::None;
        if is_bare {
            self.protect_guard(libc::PROT_NONE);
        }
        work();
        if is_bare {
            self.protect_guard(libc::PROT_READ | libc::PROT_WRITE);
        }
    }

    #[cold]
    fn protect_guard(&self, protection: libc::c_int) {
        // SAFETY: nothing lies in the guard. The call fails only if the program has used up the mappings.
        unsafe { libc::mprotect(self.start as *mut _, GUARD_SIZE, protection) };
    }
}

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

    /// A stack of at least `size` bytes with its guard, which takes no memory until it is written or guarded.
    pub fn take(&self, size: usize) -> Result<Stack, MemoryError> {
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
        Ok(Stack { start: unused.addresses.start - size, end: unused.addresses.start, guard: Guard::None })
    }
}

/// Gives back the memory and the guards of some stacks, with two system calls for each run of neighbours.
///
/// # Safety
/// Nothing needs their content, which becomes zero.
pub unsafe fn release(stacks: &mut [&mut Stack]) {
    stacks.sort_unstable_by_key(|stack| stack.start);
    for run in stacks.chunk_by(|lower, upper| lower.end == upper.start) {
        let (start, end) = (run[0].start, run[run.len() - 1].end);
        for advice in [MADV_GUARD_REMOVE, libc::MADV_DONTNEED] {
            // SAFETY: the caller's contract. A call fails only for locked memory, or if there are no marks.
            unsafe { libc::madvise(start as *mut _, end - start, advice) };
        }
    }
    for stack in stacks {
        if std::mem::replace(&mut stack.guard, Guard::None) == Guard::Mapping {
            stack.protect_guard(libc::PROT_READ | libc::PROT_WRITE);
            MAPPINGS_LEFT.fetch_add(1, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn releasing_some_stacks_leaves_those_between_them() {
        let pool = StackPool::new();
        let mut stacks: Vec<_> = (0..9).map(|_| pool.take(MIB).unwrap()).collect();
        let top = |stack: &Stack| (stack.end - 1) as *mut u8;
        // SAFETY: the stacks are this test's.
        let tops: Vec<u8> = unsafe {
            stacks.iter().for_each(|stack| top(stack).write_volatile(1));
            release(&mut stacks.get_disjoint_mut([8, 1, 0, 3]).unwrap());
            stacks.iter().map(|stack| top(stack).read_volatile()).collect()
        };
        assert_eq!(tops, [0, 0, 1, 0, 1, 1, 1, 1, 0]);
    }

    /// Whether the kernel can read the bytes on either side of the guard's end.
    fn readable(stack: &Stack) -> [bool; 2] {
        let (_reader, writer) = std::io::pipe().unwrap();
        let edge = stack.usable().start;
        // SAFETY: the call only reads, and reports a fault as an error.
        [edge - 1, edge]
            .map(|address| unsafe { libc::write(writer.as_raw_fd(), address as *const _, 1) } == 1)
    }

    #[test]
    fn a_guard_faults_for_as_long_as_it_is_wanted() {
        let mut stack = StackPool::new().take(MIB).unwrap();
        stack.guarded(|| assert_eq!(readable(&stack), [false, true]));
        assert_eq!(readable(&stack), [true, true]);
        stack.keep_guard();
        assert_eq!(readable(&stack), [false, true]);
        // SAFETY: the stack is this test's.
        unsafe { release(&mut [&mut stack]) };
        assert_eq!(readable(&stack), [true, true]);
    }
}
