//! Partial escape analysis: an object is allocated only on the paths where it escapes.
//!
//! A walk over the blocks in order keeps, for each path, the contents of the objects that are still *virtual*.
//!
//! 1. An allocation makes a virtual object. Loads, stores, locks and comparisons work on its contents, and a frame
//!    state gets a description from which deoptimisation rebuilds it.
//! 2. Any other use *materialises* it: it is allocated there, with everything that it holds. That takes a frame
//!    state, which comes from the last [`Op::Restart`](crate::ir::Op::Restart).
//! 3. Where paths meet, their objects are paired off, and differing fields get phis. What has no partner is
//!    materialised on its edge. A loop's header is assumed to keep the objects that it is entered with.
//!
//! The walk edits nothing. If it could not materialise an object, if doing so saved little, or if a back edge
//! refutes its header, the [`Plan`] learns that and the walk starts again. Walking the whole graph a few times is
//! simpler than iterating each loop, and bounds the work however deeply loops nest.

mod liveness;
mod merging;
mod objects;
mod plan;
mod walk;

use self::liveness::Liveness;
use self::plan::Plan;
pub use self::plan::RemovedAllocation;
use self::walk::Walk;
use super::dead_code;
use crate::Request;
use crate::emit::Emitter;
use crate::ir::{Graph, Op};

/// Each walk learns from all of its mistakes at once, so few graphs need more than three.
const MAX_WALKS: usize = 8;

/// Tells whether any allocation was removed, and adds those to `removed`.
pub(super) fn run(e: &mut Emitter, request: &Request, removed: &mut Vec<RemovedAllocation>) -> bool {
    let mut plan = Plan::new(e);
    if plan.keeps_all() {
        return false;
    }
    let Some(liveness) = Liveness::new(&e.graph, &plan, request.memory_limit / 16) else { return false };
    for _ in 0..MAX_WALKS {
        let Some(edits) = Walk::new(e, &mut plan, &liveness).run(request) else { break };
        if plan.review() {
            removed.extend(plan.removed());
            edits.apply(&mut e.graph);
            return true;
        }
        if plan.keeps_all() {
            break;
        }
    }
    false
}

/// Takes out the marks that the parser has left for this analysis, and what only they kept alive.
pub(super) fn remove_restarts(graph: &mut Graph) {
    let mut found = false;
    for &block in &graph.order {
        let insts = &mut graph.blocks[block.index()].insts;
        let count = insts.len();
        insts.retain(|value| !matches!(graph.insts[value.index()].op, Op::Restart { .. }));
        found |= insts.len() < count;
    }
    if found {
        dead_code::remove(graph);
    }
}
