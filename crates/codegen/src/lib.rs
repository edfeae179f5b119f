//! The optimiser's SSA form to machine code.
//!
//! There are two back ends: `x64` for x86-64-v3, and `lower` and `assemble`, through Cranelift, for every other
//! machine. They share the convention, the analysis of liveness, and the side tables:
//!
//! - **Homes.** A value that a frame state names, or that is live across a call, has a stack slot of its own. The
//!   collector and the deoptimiser read those slots, guided by [`Tables`]. Any call can therefore be deoptimised
//!   without a single instruction spent on it.
//! - **Exits.** A guard is one compare and one branch, to a call of the runtime that follows the code.
//! - **Addresses.** Homes hold references decoded, as addresses. Arguments and results of Java calls are passed that
//!   way too.
//!
//! The result is a [`MachineCode`], which holds no address until it is [linked](MachineCode::link).
//! The crate knows nothing of the runtime: offsets come in as a [`Layout`].

mod assemble;
mod backend;
mod code;
mod cpu;
mod division;
mod liveness;
mod loops;
mod lower;
mod recording;
mod tables;
mod vector;
mod x64;

pub use backend::{Backend, Error, Layout, Options};
pub use code::{MachineCode, Symbol};
pub use cpu::Cpu;
pub use tables::{Frame, Holding, Location, Rebuild, SavedRegister, Site, SiteKind, Slot, Tables};
pub use vector::vector_planner;
