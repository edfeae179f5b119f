//! Class files: parsing, format checks, bytecode decoding and verification.
//!
//! This crate knows nothing of class loading or the heap.

pub mod bytecode;
pub mod descriptor;
mod flags;
pub mod mutf8;
mod types;

pub use bytecode::Instruction;
pub use descriptor::{FieldType, MethodDescriptor};
pub use flags::AccessFlags;
pub use types::{BasicType, Kind};
