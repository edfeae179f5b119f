//! The address map, which is the same in every process.
//!
//! Fixed addresses make a metadata pointer a positive 32-bit number and a reference a shifted address,
//! with no base to add, and they let an image or stored code be mapped without relocation.
//!
//! A program that was linked without `-pie` and embeds the VM has its C heap anywhere in the first GiB. So that
//! GiB holds only the metaspace, which can [start later](free_metaspace).

use std::ops::Range;

use crate::{GIB, MIB};

/// Classes and methods, within PC-relative reach of all code.
pub const METASPACE: Range<usize> = 0x0800_0000..0x6800_0000;
/// Machine code and constant tables.
pub const CODE_SPACE: Range<usize> = 0x6800_0000..0x7800_0000;
/// One 32-bit reference for each class.
pub const MIRROR_TABLE: Range<usize> = 0x7800_0000..0x7C00_0000;
/// One byte for each 512 bytes of address space below the end of [`HEAP`].
pub const CARD_TABLE: Range<usize> = 0x7C00_0000..0x8000_0000;
/// A card covers `1 << CARD_SHIFT` bytes of the heap.
pub const CARD_SHIFT: u32 = 9;
/// The Java heap.
pub const HEAP: Range<usize> = 4 * GIB..32 * GIB;

/// The least room that the C heap keeps for growing. When it is used up, `malloc` maps memory elsewhere.
const C_HEAP_ROOM: usize = 32 * MIB;

/// The part of [`METASPACE`] above the C heap. In Tenure's own executable that is all of it.
pub fn free_metaspace() -> Range<usize> {
    // SAFETY: this only reads where the C heap ends.
    metaspace_above(unsafe { libc::sbrk(0) }.addr())
}

fn metaspace_above(c_heap_end: usize) -> Range<usize> {
    let start = c_heap_end.saturating_add(2 * C_HEAP_ROOM) / C_HEAP_ROOM * C_HEAP_ROOM;
    if METASPACE.contains(&start) { start..METASPACE.end } else { METASPACE }
}
