//! What is done to the graph after parsing.

mod blocks;
mod boxes;
mod card_marks;
mod dead_code;
mod escape;
mod forwarding;
mod guards;
mod loops;
mod pairs;
mod simplify;

pub use self::escape::RemovedAllocation;
use self::loops::{addressing, frequencies, hoisting, reshaping, unrolling, vectorizing};
use crate::emit::Emitter;
use crate::ir::verify;
use crate::{Budget, Request};

/// Simplifying after escape analysis can fold away the paths on which more objects escape.
const MAX_ESCAPE_ROUNDS: usize = 3;

/// Reshaping a loop can leave the loop around it innermost, or show another branch to be invariant.
const MAX_RESHAPING_ROUNDS: usize = 4;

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
    check(e, "parsing");
    guards::strengthen(e);
    tidy(e, "strengthening guards");
    let mut removed = Vec::new();
    for _ in 0..MAX_ESCAPE_ROUNDS {
        if !request.escape_analysis || !escape::run(e, request, &mut removed) {
            break;
        }
        tidy(e, "escape analysis");
    }
    escape::remove_restarts(&mut e.graph);
    pairs::remove(&mut e.graph);
    boxes::expand(e);
    check(e, "expanding boxes");
    let has_loops = frequencies::run(&mut e.graph);
    let reshapes = has_loops && request.budget == Budget::Full;
    for _ in 0..MAX_RESHAPING_ROUNDS {
        if !reshapes || !request.has_room(&e.graph) || !reshaping::run(e) {
            break;
        }
        tidy(e, "reshaping loops");
    }
    if has_loops {
        hoisting::run(e, request.budget);
        tidy(e, "loop optimisation");
    }
    if blocks::form_selects(e) {
        tidy(e, "forming selects");
    }
    if reshapes && request.has_room(&e.graph) {
        let is_vectorized = request.vectors.is_some_and(|planner| vectorizing::run(e, planner));
        if unrolling::run(e) || is_vectorized {
            tidy(e, "vectorising and unrolling");
        }
        if addressing::run(e) {
            dead_code::remove(&mut e.graph);
        }
    }
    card_marks::elide(&mut e.graph);
    check(e, "the last pass");
    removed
}
