//! The intermediate representation: a control-flow graph of instructions in SSA form.
//!
//! An instruction and the value that it defines share one number, a [`Value`]. The graph that
//! leaves the optimiser keeps these invariants, which the verifier checks:
//!
//! 1. [`Graph::order`] lists the reachable blocks in reverse postorder. Nothing else is compiled.
//! 2. Only a [`Terminator::Jump`] leads to a block with several predecessors, so only jumps carry
//!    phi arguments and no edge is critical.
//! 3. Constants and virtual objects belong to no block. A back end makes a constant at each use,
//!    so a constant reference never needs a stack slot.
//! 4. No value is a decoded or interior pointer. A memory access names its base as a
//!    [`Type::Ref`], and a reference is never converted to a number, so a collector that updates
//!    the live references has updated everything.
//! 5. Every instruction that can reach a safepoint or leave the code has a [`FrameState`].
//! 6. Checks are explicit: an access assumes a non-null base and an index in range, and a
//!    division assumes a divisor other than zero.
//! 7. Classes, methods and objects are symbolic ids, which the `World` that gave them out resolves.
//!
//! # Exceptions
//!
//! When an instruction throws, one of three things happens. If it is the last of a block that ends
//! in [`Terminator::Try`], control goes to the handler block. Otherwise, if its state is marked
//! [`FrameState::catches`], the frame is deoptimised and the interpreter delivers the exception.
//! Otherwise the frame is simply unwound.

mod cfg;
mod graph;
mod kernel;
mod op;
mod print;
mod routine;
mod state;
mod vector;
mod verify;

pub(crate) use cfg::Dominators;
pub use graph::{Block, BlockData, Graph, Inst, Terminator, Value};
pub use kernel::{Kernel, Writes};
pub use op::{
    Access, Atomic, Binary, Callee, Cond, Constant, Convert, Fence, Gate, Kind, Op, Order, Place,
    SubtypeTest, Type, Unary,
};
pub use routine::{Elementary, Leaf, LeafEffect, Routine};
pub use state::{FrameState, Reason, Resume, Site, StateId, VirtualField, VirtualObject, VirtualShape};
pub use vector::{
    Elements, LaneTest, Vector, VectorLoop, VectorOp, VectorPlanner, VectorShape, VectorStep, identity,
};
pub use verify::verify;

/// Defines a dense 32-bit index type.
macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in the table that this indexes.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index;

index! {
    /// A class, numbered by the `World` of one compilation. Equal ids are the same class and vice versa.
    ClassId
}
index! {
    /// A method, numbered by the `World` of one compilation.
    MethodId
}
index! {
    /// A condition that is settled when code is installed; see [`crate::world`].
    Proviso
}
index! {
    /// A heap object, numbered by the `World` of one compilation. Different ids are different objects.
    ObjectId
}
