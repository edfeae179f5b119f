//! What a tracing thread has yet to do.

use std::ops::Range;

use os::layout::HEAP;

use crate::REFERENCE_SIZE;

/// A run of slots is scanned this many bytes at a time, which keeps lists short.
const SLICE: usize = 256 * REFERENCE_SIZE;
const ADDRESS_BITS: u32 = HEAP.end.ilog2();
const LONGEST_RUN: usize = (usize::MAX >> ADDRESS_BITS) * REFERENCE_SIZE;

/// An address, and above it the count of slots if it stands for a run of them.
#[derive(Clone, Copy)]
pub(crate) struct Task(usize);

/// A task, unpacked.
pub(crate) enum Work {
    /// A slot for a minor collection, an object for marking.
    One(usize),
    /// Elements of an array.
    Run(Range<usize>),
}

impl Task {
    #[inline(always)]
    pub fn one(address: usize) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn run(slots: Range<usize>) -> Self {
        debug_assert!((1..=LONGEST_RUN).contains(&slots.len()));
        Self(slots.start | (slots.len() / REFERENCE_SIZE) << ADDRESS_BITS)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 % (1 << ADDRESS_BITS)
    }

    #[inline(always)]
    pub fn work(self) -> Work {
        match self.0 >> ADDRESS_BITS {
            0 => Work::One(self.0),
            count => Work::Run(self.address()..self.address() + count * REFERENCE_SIZE),
        }
    }
}

/// A stack of tasks, which only its thread uses. The oldest tend to be the largest.
pub(crate) type WorkList = Vec<Task>;

/// Returns the first slice of `slots`, and lists the rest by halves, so that a thief can take much at once.
#[inline(always)]
pub(crate) fn first_slice(list: &mut WorkList, mut slots: Range<usize>) -> Range<usize> {
    while slots.len() > SLICE {
        let middle = slots.end - (slots.len() / 2).min(LONGEST_RUN) / REFERENCE_SIZE * REFERENCE_SIZE;
        list.push(Task::run(middle..slots.end));
        slots.end = middle;
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_array_is_listed_whole() {
        let slots = HEAP.end - i32::MAX as usize * REFERENCE_SIZE..HEAP.end;
        let mut list = WorkList::new();
        let mut end = first_slice(&mut list, slots.clone()).end;
        while let Some(Work::Run(run)) = list.pop().map(Task::work) {
            assert_eq!(run.start, end);
            end = run.end;
        }
        assert_eq!(end, slots.end);
    }
}
