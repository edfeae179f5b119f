//! Copying memory that other threads may be using.

use std::ptr;

/// The C library copies this much with loads and stores that split no aligned number. Above it, it may use
/// `rep movsb`, which promises only whole bytes.
const MAX_PIECE: usize = 2048;

/// `memmove`, in which a racing thread sees each aligned element either as it was or as it becomes.
///
/// # Safety
/// As for [`ptr::copy`]. Both addresses, and the size, are multiples of the elements' size.
#[inline]
pub unsafe fn copy_untorn(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller's contract.
    unsafe { if size <= MAX_PIECE { ptr::copy(from, to, size) } else { copy_in_pieces(from, to, size) } }
}

/// # Safety
/// As for [`copy_untorn`].
#[inline(never)]
unsafe fn copy_in_pieces(from: *const u8, to: *mut u8, size: usize) {
    let starts = (0..size).step_by(MAX_PIECE);
    // SAFETY: the piece is part of the whole, and the order leaves no piece overwritten before it is read.
    let copy =
        |start: usize| unsafe { ptr::copy(from.add(start), to.add(start), MAX_PIECE.min(size - start)) };
    if (1..size).contains(&to.addr().wrapping_sub(from.addr())) {
        starts.rev().for_each(copy)
    } else {
        starts.for_each(copy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_ranges_are_copied_in_either_direction() {
        let numbers: Vec<u32> = (0..5000).collect();
        for (from, to, count) in [(1, 0, 4999), (0, 1, 4999), (0, 600, 1025), (600, 0, 1024), (0, 2500, 2500)]
        {
            let (mut actual, mut expected) = (numbers.clone(), numbers.clone());
            expected.copy_within(from..from + count, to);
            let start = actual.as_mut_ptr();
            // SAFETY: `copy_within` has checked the ranges.
            unsafe { copy_untorn(start.add(from).cast(), start.add(to).cast(), 4 * count) };
            assert_eq!(actual, expected);
        }
    }
}
