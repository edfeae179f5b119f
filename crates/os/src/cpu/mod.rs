//! The assembly for each CPU.

pub mod compiled;
pub mod native_call;
pub mod reserve;
pub(crate) mod stack_switch;
pub mod variadic;
