//! Working with the C library's allocator.

use crate::{KIB, prefault};

/// Just under the size from which `malloc` maps each block by itself.
const BLOCK: usize = 120 * KIB;
/// What even the shortest program takes of its main thread's arena.
const ALWAYS_USED: usize = 384 * KIB;

/// Spares a new thread that will allocate much a system call for each page of its first MiB.
///
/// glibc opens a thread's arena only as far as each request needs, and leaves it open afterwards. Its option for
/// larger steps would also stop it from adapting to large blocks.
pub fn open_arena() {
    let blocks = std::hint::black_box([(); 8].map(|()| Vec::<u8>::with_capacity(BLOCK)));
    let start = blocks[0].as_ptr().addr();
    drop(blocks);
    prefault(start..start + ALWAYS_USED);
}

/// Gives the system the pages of `malloc`'s free blocks.
pub fn trim() {
    // SAFETY: it has no preconditions.
    unsafe { libc::malloc_trim(0) };
}
