//! The assembly for each CPU.

mod access;
pub mod callback;
pub mod compiled;
pub mod context;
mod features;
pub mod gate;
pub mod native_call;
pub mod reserve;
pub(crate) mod resume;
pub(crate) mod stack_switch;
pub mod variadic;

pub use features::features;
