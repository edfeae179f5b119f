//! Bytecode to optimised SSA form.

pub mod ir;
