//! Bytecode to optimised SSA form.
//!
//! [`compile`] turns one method, with whatever it inlines, into an [`ir::Graph`]. It learns about the
//! VM only by asking a [`World`], and returns every answer as a [`Fact`].
//!
//! | Stage | Module | What it does |
//! | --- | --- | --- |
//! | Analyse bytecode | `flow` | Basic blocks, loops and the liveness of locals, once for each method |
//! | Parse | `parse` | Interprets the bytecode abstractly, inlining and speculating as the profile suggests |
//! | Emit | `emit` | Folds, numbers and forwards each instruction as it is made, so most never exist |
//! | Improve | `passes` | Escape analysis, loop optimisation, dead code and card marks |
//!
//! Most programs run for seconds, so compile time counts as much as code quality. Nearly all the
//! work is done in the one pass that parses, and later passes run only where they have something to do.

mod emit;
mod flow;
pub mod intrinsic;
pub mod ir;
mod parse;
mod passes;
pub mod world;

use emit::Emitter;
use ir::{Graph, MethodId};
pub use passes::RemovedAllocation;
use world::Recorder;
pub use world::{Fact, World};

/// How much a compilation may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Inlines only small methods, and counts with [`ir::Op::Tick`] towards a full compilation.
    Quick,
    /// Inlines whatever is hot.
    Full,
}

/// Where on-stack replacement enters a method. The operand stack is empty there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Osr {
    /// The bytecode index of a loop header.
    pub bci: u32,
    /// How many locks the frame holds, counting that of a synchronized method.
    pub locks: u16,
}

/// What to compile, and how.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The method.
    pub method: MethodId,
    /// The entry point, if it is not the method's start.
    pub osr: Option<Osr>,
    /// How much to spend.
    pub budget: Budget,
    /// Whether to remove allocations.
    pub escape_analysis: bool,
    /// The back end's planner, if loops are to be vectorised.
    pub vectors: Option<ir::VectorPlanner>,
    /// The most bytes to take.
    pub memory_limit: usize,
    /// Whether to check the graph after each stage, and panic if it is malformed.
    pub verify: bool,
}

impl Request {
    /// Whether a graph may still be made larger than the method needs, by inlining it or copying parts of it.
    fn has_room(&self, graph: &Graph) -> bool {
        graph.footprint() < self.memory_limit / 4
    }

    /// The largest footprint. The rest of the limit is for the back end.
    fn max_footprint(&self) -> usize {
        self.memory_limit / 2
    }
}

/// The result of a compilation.
#[derive(Debug)]
pub struct Optimized {
    /// The code.
    pub graph: Graph,
    /// Everything that the world said. The code is right for as long as those facts hold that
    /// [`Fact::is_assumption`] picks out; the others cannot change within a process, or are hints.
    pub facts: Vec<Fact>,
    /// What escape analysis has done.
    pub removed: Vec<RemovedAllocation>,
}

/// Why a method is left to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Bailout {
    /// It is native or abstract.
    #[error("the method has no bytecode")]
    NoCode,
    /// Its `monitorenter` and `monitorexit` do not nest on every path.
    #[error("locking is not structured")]
    UnbalancedLocks,
    /// A `ret` does not return from the innermost subroutine.
    #[error("subroutines are not structured")]
    UnstructuredSubroutine,
    /// The graph would take too much memory.
    #[error("the method is too large")]
    TooLarge,
}

/// Compiles a method.
pub fn compile(world: &mut dyn World, request: &Request) -> Result<Optimized, Bailout> {
    let mut refused = Vec::new();
    loop {
        let mut emitter = Emitter::new(Recorder::new(world), request.method);
        match parse::parse(&mut emitter, request, &refused) {
            Ok(()) => {
                let removed = passes::run(&mut emitter, request);
                return Ok(Optimized { graph: emitter.graph, facts: emitter.world.facts, removed });
            }
            Err((method, bailout)) if method == request.method => return Err(bailout),
            Err((inlined, _)) => refused.push(inlined),
        }
    }
}
