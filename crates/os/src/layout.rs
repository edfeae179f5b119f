//! The address map, which is the same in every process.
//!
//! Fixed addresses make a metadata pointer a positive 32-bit number and a reference a shifted address,
//! with no base to add, and they let an image or stored code be mapped without relocation.

use std::ops::Range;

use crate::GIB;

/// One byte for each 512 bytes of address space below the end of [`HEAP`].
pub const CARD_TABLE: Range<usize> = 0x0800_0000..0x0C00_0000;
/// One 32-bit reference for each class.
pub const MIRROR_TABLE: Range<usize> = 0x0C00_0000..0x1000_0000;
/// Machine code and constant tables.
pub const CODE_SPACE: Range<usize> = 0x1000_0000..0x2000_0000;
/// Classes and methods, within PC-relative reach of all code.
pub const METASPACE: Range<usize> = 0x2000_0000..0x8000_0000;
/// The Java heap.
pub const HEAP: Range<usize> = 4 * GIB..32 * GIB;
