//! The VM's part of `java.lang.foreign.Linker`.
//!
//! The class library knows the C calling convention. It takes structures apart, checks arenas, and hands the VM
//! a signature of plain `int`s, `long`s, `float`s and `double`s, with a register or stack word for each.
//!
//! | Module | Subject |
//! | --- | --- |
//! | [`places`] | The library's description of a signature, decoded |
//! | [`downcall`] | Calls from Java to C |
//! | [`upcall`] | C functions that call a method handle |
//!
//! No code is generated for a signature. A call follows its list of moves, and compiled code, which knows the
//! list, puts the arguments in their places by itself.

pub mod downcall;
pub mod places;
pub mod upcall;
