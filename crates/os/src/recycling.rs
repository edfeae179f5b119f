//! Free lists for the compiler's working memory.
//!
//! A compilation makes and drops thousands of small vectors in a fraction of a millisecond. Their blocks are
//! rounded up to powers of two and kept on lists of the thread's own, which spares `malloc` and the shared
//! balance of the account. A block on a list stays charged.

use std::cell::Cell;
use std::ptr;

use crate::{KIB, MIB};

/// What `malloc` aligns to, and room for a link.
const SMALLEST: usize = 16;
const LARGEST: usize = 64 * KIB;
/// The most bytes on one thread's lists.
const LIMIT: usize = MIB;

struct Lists {
    /// By the logarithm of the size. A free block starts with the address of the next.
    heads: [Cell<*mut u8>; LARGEST.ilog2() as usize + 1],
    bytes: Cell<usize>,
}

thread_local! {
    // It has no destructor, which an allocator must not register; compiler threads last as long as the process.
    static LISTS: Lists = const { Lists { heads: [const { Cell::new(ptr::null_mut()) }; _], bytes: Cell::new(0) } };
}

/// The size of the recyclable block that holds this many bytes, if there is one.
#[inline]
pub fn block_size(size: usize, align: usize) -> Option<usize> {
    (size <= LARGEST && align <= SMALLEST).then(|| size.next_power_of_two().max(SMALLEST))
}

/// A free block of a size that [`block_size`] gave.
#[inline]
pub fn take(size: usize) -> Option<*mut u8> {
    LISTS.with(|lists| {
        let head = &lists.heads[size.ilog2() as usize];
        let block = Some(head.get()).filter(|block| !block.is_null())?;
        // SAFETY: `keep` wrote the link.
        head.set(unsafe { block.cast::<*mut u8>().read() });
        lists.bytes.set(lists.bytes.get() - size);
        Some(block)
    })
}

/// Puts a block on its list, unless the lists are full.
///
/// # Safety
/// The block is free, and has a size that [`block_size`] gave.
#[inline]
pub unsafe fn keep(block: *mut u8, size: usize) -> bool {
    LISTS.with(|lists| {
        let has_room = lists.bytes.get() < LIMIT;
        if has_room {
            // SAFETY: the block is ours now, and is large and aligned enough.
            unsafe { block.cast::<*mut u8>().write(lists.heads[size.ilog2() as usize].replace(block)) };
            lists.bytes.set(lists.bytes.get() + size);
        }
        has_room
    })
}
