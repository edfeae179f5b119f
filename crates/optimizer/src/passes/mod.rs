//! What is done to the graph after parsing.

mod blocks;
mod boxes;
mod card_marks;
mod dead_code;
mod escape;
mod forwarding;
mod hoisting;
mod induction;
mod loops;
mod simplify;
mod unrolling;

pub use self::escape::RemovedAllocation;
use crate::emit::Emitter;
use crate::ir::verify;
use crate::{Budget, Request};

/// Simplifying after escape analysis can fold away the paths on which more objects escape.
const MAX_ESCAPE_ROUNDS: usize = 3;

/// Runs the passes in order, and tells which allocations they removed.
pub(crate) fn run(e: &mut Emitter, request: &Request) -> Vec<RemovedAllocation> {
    let check = |e: &Emitter, stage: &str| {
        if request.verify
            && let Err(fault) = verify(&e.graph)
        {
            panic!("malformed graph after {stage}: {fault}\n{}", e.graph);
        }
    };
    let tidy = |e: &mut Emitter, stage: &str| {
        check(e, stage);
        simplify::run(e);
        dead_code::remove(&mut e.graph);
        blocks::merge(&mut e.graph);
        check(e, "simplification");
    };
    e.graph.sort_blocks();
    tidy(e, "parsing");
    let mut removed = Vec::new();
    for _ in 0..MAX_ESCAPE_ROUNDS {
        if !request.escape_analysis || !escape::run(e, &mut removed) {
            break;
        }
        tidy(e, "escape analysis");
    }
    escape::remove_restarts(&mut e.graph);
    boxes::expand(e);
    check(e, "expanding boxes");
    if hoisting::run(e) {
        tidy(e, "loop optimisation");
    }
    if blocks::form_selects(e) {
        tidy(e, "forming selects");
    }
    if request.budget == Budget::Full && unrolling::run(&mut e.graph) {
        tidy(e, "unrolling");
    }
    card_marks::elide(&mut e.graph);
    check(e, "the last pass");
    removed
}
