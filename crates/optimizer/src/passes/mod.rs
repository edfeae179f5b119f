//! What is done to the graph after parsing.

mod blocks;
mod boxes;
mod card_marks;
mod dead_code;
mod forwarding;
mod hoisting;
mod induction;
mod loops;
mod scalar_replacement;
mod simplify;
mod unrolling;

use crate::emit::Emitter;
use crate::ir::verify;
use crate::{Budget, Request};

/// Each round of scalar replacement can free the objects that those of the last one held.
const MAX_REPLACEMENT_ROUNDS: usize = 4;

/// Runs the passes in order.
pub(crate) fn run(e: &mut Emitter, request: &Request) {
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
    for _ in 0..MAX_REPLACEMENT_ROUNDS {
        if !scalar_replacement::run(e) {
            break;
        }
        tidy(e, "scalar replacement");
    }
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
}
