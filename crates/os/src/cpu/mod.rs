//! The assembly for each CPU.

pub mod compiled;
