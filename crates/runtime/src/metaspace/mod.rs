//! Metadata: classes, methods and fields, as plain data in arenas.
//!
//! A class is a read-only *body*, which `classfile` lays out, and a *link*, which holds what depends on the
//! loader. Neither owns Rust memory, so freeing an arena needs no destructor. The metaspace lies below 2 GiB,
//! which makes a pointer into it 32 bits wide.

mod arena;
mod chunks;
mod class;
mod field;
mod interface_table;
pub mod limits;
mod method;
pub(crate) mod mirror_table;
mod pointer;
mod supertypes;

pub use arena::{ArenaId, Metaspace, Section};
pub use class::{Class, ClassKind, ClassLink, ClassState, ClassTraits, Subtypes};
pub use field::{Field, FieldLink};
pub use interface_table::InterfaceTable;
pub use method::{Dispatch, HandleIntrinsic, INTERPRETER_ENTRY, Method, MethodKind, MethodLink};
pub use pointer::{AtomicMeta, Meta, MetaSlice, Symbol};
pub use supertypes::{DISPLAY_DEPTH, Supertypes};

/// The hash of a name, or of a name and a descriptor. It is the same in every process.
pub fn hash_of(parts: &[&[u8]]) -> u32 {
    use std::hash::Hasher;
    let mut hasher = rustc_hash::FxHasher::default();
    parts.iter().for_each(|part| hasher.write(part));
    hasher.finish() as u32
}

/// Widens a hash, since `hashbrown` takes its tags from the top bits and its index from the bottom ones.
pub(crate) fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
