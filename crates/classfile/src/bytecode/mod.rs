//! Bytecode, decoded into one normalised [`Instruction`] type.
//!
//! Short and `wide` forms are folded, families are grouped by operation and [`Kind`](crate::Kind), and
//! branch targets are absolute. A *bci* is an offset into a method's code.

mod decode;
mod instruction;
mod mnemonic;
mod switch;

pub use decode::{DecodeError, Instructions, decode, instructions, try_decode};
pub use instruction::{BinaryOp, Condition, Instruction, InvokeKind, StackOp};
pub use mnemonic::mnemonic;
pub use switch::Switch;
