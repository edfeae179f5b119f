//! SSA form to machine code, through Cranelift.
