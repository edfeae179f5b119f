//! Working with the C library's allocator.

use crate::KIB;

/// Just under the size from which `malloc` maps each block by itself.
const BLOCK: usize = 120 * KIB;

/// Spares a new thread that will allocate much a system call for each page of its first MiB.
///
/// glibc opens a thread's arena only as far as each request needs, and leaves it open afterwards. Its option for
/// larger steps would also stop it from adapting to large blocks.
pub fn open_arena() {
    drop(std::hint::black_box([(); 8].map(|()| Vec::<u8>::with_capacity(BLOCK))));
}
