//! Counted loops: an `int` that steps by a constant towards a limit which the loop does not change.

use super::loops::Loop;
use crate::ir::{Binary, Block, Cond, Dominators, Graph, Op, Terminator, Type, Value};

/// The variable that bounds a loop.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub phi: Value,
    pub initial: Value,
    pub stride: i32,
    pub limit: Value,
    /// Whether the loop goes on when the tested value equals the limit.
    pub is_inclusive: bool,
    /// Whether the test looks at the counter after its step.
    pub tests_next: bool,
    /// The test has passed in this block from this instruction on, and in all that the block dominates.
    passed_from: (Block, Option<Value>),
}

impl Counter {
    /// Finds a test that every iteration must pass, and that compares a counter with an invariant.
    pub fn find(
        graph: &Graph,
        dominators: &Dominators,
        of: &Loop,
        is_invariant: impl Fn(Value) -> bool,
    ) -> Option<Counter> {
        let is_inevitable = |block| of.latches(graph).all(|latch| dominators.dominates(block, latch));
        let recognize = |condition, expect, passed_from| {
            Counter::from_test(graph, of, condition, expect, passed_from)
                .filter(|counter| is_invariant(counter.limit))
        };
        of.blocks.iter().copied().filter(|&block| is_inevitable(block)).find_map(|block| {
            let by_guard = graph[block].insts.iter().find_map(|&value| match graph[value].op {
                Op::Guard { expect, .. } => recognize(graph[value].args[0], expect, (block, Some(value))),
                _ => None,
            });
            by_guard.or_else(|| match graph[block].terminator {
                Terminator::Branch { condition, then, otherwise }
                    if of.contains(then) != of.contains(otherwise) =>
                {
                    let stays = of.contains(then);
                    recognize(condition, stays, (if stays { then } else { otherwise }, None))
                }
                _ => None,
            })
        })
    }

    fn from_test(
        graph: &Graph,
        of: &Loop,
        condition: Value,
        holds: bool,
        passed_from: (Block, Option<Value>),
    ) -> Option<Counter> {
        let (Op::Compare(Cond::Lt), &[a, b]) = (graph[condition].op, &graph[condition].args[..]) else {
            return None;
        };
        // The loop goes on while `low < high`, or while `low <= high`.
        let (low, high) = if holds { (a, b) } else { (b, a) };
        graph[of.header].phis.iter().zip(graph.phi_arguments(of.preheader, of.header)).find_map(
            |(&phi, initial)| {
                let (next, stride) = step(graph, of, phi)?;
                let (tested, limit) = if stride > 0 { (low, high) } else { (high, low) };
                let counter = Counter {
                    phi,
                    initial,
                    stride,
                    limit,
                    is_inclusive: !holds,
                    tests_next: tested == next,
                    passed_from,
                };
                (tested == phi || tested == next).then_some(counter)
            },
        )
    }

    /// Whether the test by itself keeps the counter from wrapping round.
    pub fn cannot_overflow(&self) -> bool {
        self.stride.abs() == 1 && !self.is_inclusive && !self.tests_next
    }

    /// Whether the test is the branch that leads to this block.
    pub fn is_tested_on_entry_to(&self, block: Block) -> bool {
        self.passed_from == (block, None)
    }

    /// Whether the test comes before an instruction in the same iteration.
    pub fn is_tested_before(
        &self,
        graph: &Graph,
        dominators: &Dominators,
        block: Block,
        inst: Value,
    ) -> bool {
        match self.passed_from {
            (home, Some(guard)) if home == block => {
                graph[block].insts.iter().find(|&&value| value == guard || value == inst) == Some(&guard)
            }
            (home, _) => dominators.dominates(home, block),
        }
    }
}

/// The value that a phi has in the next iteration, and the constant by which that differs.
fn step(graph: &Graph, of: &Loop, phi: Value) -> Option<(Value, i32)> {
    let inputs = graph[of.header].preds.iter().zip(&graph[phi].args);
    let mut nexts = inputs.filter(|(pred, _)| **pred != of.preheader).map(|(_, &next)| next);
    let next = nexts.next().filter(|&first| nexts.all(|other| other == first))?;
    match (graph[next].op, graph[next].ty, &graph[next].args[..]) {
        (Op::Binary(Binary::Add), Type::Int, &[previous, stride]) if previous == phi => {
            Some((next, graph.as_int(stride).filter(|stride| stride.unsigned_abs() < 1 << 20)?))
        }
        _ => None,
    }
}
