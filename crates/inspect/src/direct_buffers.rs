//! The fields of a direct `ByteBuffer`, and whose memory it shows.

use runtime::{KnownClass, KnownField, Object, Raw};
use serde::Serialize;

const NAME: &str = "java/nio/DirectByteBuffer";

pub static CLASS: KnownClass = KnownClass::new(NAME);
pub static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
pub static CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");
static CLEANER: KnownField<Object> = KnownField::new(NAME, "cleaner");
static FILE: KnownField<Object> = KnownField::new("java/nio/MappedByteBuffer", "fd");

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It owns direct memory.
    Direct,
    /// It owns a mapping of a file.
    Mapped,
    /// It has no cleaner, and shows what another buffer, a segment or C code owns.
    View,
}

pub fn kind(buffer: Raw<'_>) -> Kind {
    match (buffer.get_ref(&CLEANER), buffer.get_ref(&FILE)) {
        (None, _) => Kind::View,
        (Some(_), None) => Kind::Direct,
        (Some(_), Some(_)) => Kind::Mapped,
    }
}

/// The direct memory that is freed when the buffer dies.
pub fn owned_bytes(buffer: Raw<'_>) -> u64 {
    if kind(buffer) == Kind::Direct { buffer.get(&CAPACITY) as u64 } else { 0 }
}
