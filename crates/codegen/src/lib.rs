//! The optimiser's SSA form to machine code, through Cranelift.
//!
//! Cranelift's time goes with the number of blocks and of values that are live at once, and it has no
//! notion of deoptimisation. So it is used only to select instructions and allocate registers, and
//! this crate keeps everything that is particular to Java in side tables:
//!
//! - **Homes.** A value that a frame state names, or that is live across a call, is stored once in a
//!   stack slot of its own. The collector and the deoptimiser read those slots, guided by [`Tables`].
//!   Any call can therefore be deoptimised without a single instruction spent on it.
//! - **Exits.** A guard is a conditional trap to Cranelift: one compare and one branch, and no block.
//!   The `assemble` step bends each such branch to a call of the runtime that it appends.
//! - **Addresses.** Registers and homes hold references decoded, as addresses, so only heap accesses
//!   shift. Arguments and results of Java calls are passed that way too.
//!
//! The result is a [`MachineCode`], which holds no address until it is [linked](MachineCode::link).
//! The crate knows nothing of the runtime: offsets come in as a [`Layout`].

mod assemble;
mod backend;
mod code;
mod cpu;
mod liveness;
mod loops;
mod lower;
mod tables;

pub use backend::{Backend, Error, Layout, Options};
pub use code::{MachineCode, Symbol};
pub use cpu::Cpu;
pub use tables::{Frame, Location, Rebuild, Site, SiteKind, Slot, Tables};
