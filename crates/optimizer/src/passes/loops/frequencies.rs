//! Corrects the frequencies of loops.
//!
//! The parser guesses how often a loop goes round, and learns better only from a branch of the loop's own method.
//! But `hasNext` has its branch in a callee, and a loop that has never ended has a guard. Whatever enters a loop
//! must leave it, so the probabilities of its exits tell how long it is.

use crate::ir::{Dominators, Graph};

/// The turns of a loop that has never been seen to end, and the most that any is taken to have.
const MAX_TURNS: f32 = 1000.0;
/// Keeps the frequencies in a deep nest finite.
const MAX_FREQUENCY: f32 = 1e9;

/// Tells whether there are any loops.
pub(in crate::passes) fn run(graph: &mut Graph) -> bool {
    let loops = super::find(graph, &Dominators::new(graph));
    for of in &loops {
        let successors = of.blocks.iter().flat_map(|&block| graph[block].terminator.successors());
        let exits: f32 = successors.filter(|&next| !of.contains(next)).map(|exit| of.runs(graph, exit)).sum();
        let turns = of.usual_turns(graph);
        let factor = (1.0 / exits.max(f32::MIN_POSITIVE))
            .min(MAX_TURNS / turns)
            .min(MAX_FREQUENCY / graph[of.header].frequency);
        if factor > 2.0 && turns > 0.0 {
            of.scale(graph, factor);
        }
        graph[of.header].frequency = graph[of.preheader].frequency * (1.0 + of.usual_turns(graph));
    }
    !loops.is_empty()
}
