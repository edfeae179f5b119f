//! Thread-local allocation buffers.

use std::mem::offset_of;

/// A part of Eden that one thread allocates from. The default value is empty.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Tlab {
    /// The next free address.
    pub top: usize,
    /// The end of the zeroed memory.
    pub end: usize,
}

// Compiled code bumps these.
const _: () = assert!(offset_of!(Tlab, top) == 0 && offset_of!(Tlab, end) == 8);

impl Tlab {
    /// Takes `size` zeroed bytes, a multiple of 8. On `None`, call `Heap::allocate`.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let address = self.top;
        (size <= self.end - address).then(|| {
            self.top = address + size;
            address
        })
    }
}
