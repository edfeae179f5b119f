//! Class files: parsing, format checks, bytecode decoding and verification.
//!
//! [`parse()`] checks a class file and indexes it. The result is written once, as a relocatable blob, and
//! read from then on through [`Body`]. This crate knows nothing of class loading or the heap.

mod body;
pub mod bytecode;
pub mod descriptor;
mod flags;
pub mod flow;
pub mod mutf8;
mod null_message;
mod parse;
mod reader;
mod types;
mod utf8;
pub mod verify;

pub use body::{
    Attribute, Attributes, Body, BootstrapMethod, Code, Constant, DynamicRef, EnclosingMethod, Field,
    Handler, Indices, InnerClass, LocalVariable, MemberRef, Method, MethodParameter, OwnedBody, Pool,
    RecordComponent, ReferenceKind, Version,
};
pub use bytecode::Instruction;
pub use descriptor::{FieldType, MethodDescriptor};
pub use flags::{AccessFlags, VmAnnotations};
pub use null_message::null_message;
pub use parse::{FormatError, FormatErrorKind, ParseOptions, Parsed, parse};
pub use types::{BasicType, Kind};
pub use utf8::Utf8;
