//! Control and data flow through verified bytecode.
//!
//! [`Blocks`] serves translators, and [`SlotMaps`] serves the collector. Both panic on code that would
//! not verify.

mod blocks;
mod effect;
mod slots;
pub(crate) mod solver;

pub use blocks::{Block, Blocks};
pub use effect::{StackEffect, stack_effect};
pub use slots::{Slot, SlotMap, SlotMaps};
