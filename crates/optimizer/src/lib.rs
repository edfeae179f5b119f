//! Bytecode to optimised SSA form.
