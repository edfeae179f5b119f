//! Sends the whole graph through the emitter again.
//!
//! The parser has to assume the worst at a loop header. This pass knows which phis are needless and
//! what each loop writes, and it cleans up after the other passes.

use smallvec::SmallVec;

use super::forwarding::Forwarding;
use super::loops::{self, Loop};
use crate::emit::{Emitter, Memory, Stamp, Test};
use crate::ir::{Block, Dominators, Graph, Op, Terminator, Type, Value};

pub(super) fn run(e: &mut Emitter) {
    let dominators = Dominators::new(&e.graph);
    let mut pass = Simplifier {
        loops: loops::find(&e.graph, &dominators),
        dominators,
        forwarding: Forwarding::default(),
        memories: vec![None; e.graph.blocks.len()],
        e,
    };
    pass.remove_trivial_phis();
    pass.e.restart();
    for block in pass.e.graph.order.clone() {
        if block == Graph::ENTRY || pass.enter(block) {
            pass.simplify_block(block);
            pass.memories[block.index()] = Some(std::mem::take(&mut pass.e.memory));
        } else {
            pass.e.graph.retarget(block, Terminator::Unreachable);
        }
    }
    pass.e.graph.sort_blocks();
    pass.remove_trivial_phis();
    pass.forwarding.apply(&mut pass.e.graph);
}

struct Simplifier<'a, 'w> {
    e: &'a mut Emitter<'w>,
    dominators: Dominators,
    loops: Vec<Loop>,
    forwarding: Forwarding,
    /// What memory holds at the end of each block that has been found reachable.
    memories: Vec<Option<Memory>>,
}

impl Simplifier<'_, '_> {
    fn remove_trivial_phis(&mut self) {
        while (0..self.e.graph.order.len())
            .filter(|&n| self.remove_trivial_phis_in(self.e.graph.order[n]))
            .count()
            > 0
        {}
    }

    /// Replaces the phis that have only one input other than themselves. Tells whether there were any.
    fn remove_trivial_phis_in(&mut self, block: Block) -> bool {
        let mut phis = std::mem::take(&mut self.e.graph[block].phis);
        let count = phis.len();
        phis.retain(|&phi| {
            let mut inputs = self.e.graph[phi]
                .args
                .iter()
                .map(|&arg| self.forwarding.resolve(arg))
                .filter(|&arg| arg != phi);
            let only = inputs.next().filter(|&first| inputs.all(|other| other == first));
            only.inspect(|&only| self.forwarding.replace(phi, only)).is_none()
        });
        self.e.graph[block].phis = phis;
        self.e.graph[block].phis.len() < count
    }

    /// Sets up what is known at the start of a block. Tells whether it can still be reached.
    fn enter(&mut self, block: Block) -> bool {
        let preds = self.e.graph[block].preds.clone();
        let (back, forward): (SmallVec<[_; 2]>, SmallVec<[_; 2]>) =
            preds.iter().copied().partition(|&pred| self.dominators.retreats(pred, block));
        let natural_loop =
            if back.is_empty() { None } else { self.loops.iter().find(|found| found.header == block) };
        let (dominator, memory) = if back.is_empty() || natural_loop.is_some() {
            let Some(dominator) = forward.iter().copied().reduce(|a, b| self.e.common_dominator(a, b)) else {
                return false;
            };
            let mut memories = forward.iter().filter_map(|pred| self.memories[pred.index()].as_ref());
            let mut memory = memories.next().cloned().unwrap_or_default();
            memories.for_each(|other| memory.intersect(other));
            natural_loop.inspect(|found| memory.apply(&found.effects));
            (dominator, memory)
        } else {
            (self.dominators.parent(block), Memory::default())
        };
        if self.memories[dominator.index()].is_none() {
            return false;
        }
        self.e.set_dominator(block, dominator);
        self.e.switch_to(block);
        self.e.memory = memory;
        self.remove_trivial_phis_in(block);
        for n in 0..self.e.graph[block].phis.len() {
            self.learn_from_inputs(self.e.graph[block].phis[n], &preds, back.is_empty());
        }
        if let [pred] = preds[..]
            && back.is_empty()
            && let Terminator::Branch { condition, then, .. } = self.e.graph[pred].terminator
        {
            self.e.assume(Test { value: condition, expect: then == block });
        }
        true
    }

    fn learn_from_inputs(&mut self, phi: Value, preds: &[Block], are_all_known: bool) {
        let mut union: Option<Stamp> = None;
        for (n, &pred) in preds.iter().enumerate() {
            let input = self.forwarding.resolve(self.e.graph[phi].args[n]);
            self.e.memory.expose(input);
            if are_all_known {
                let stamp = self.e.stamp_in(input, pred);
                union = Some(union.map_or(stamp, |union| union.union(stamp)));
            }
        }
        union.inspect(|&stamp| self.e.refine(phi, stamp));
    }

    fn test(&mut self, condition: Value, expect: bool) -> Test {
        let test = self.e.is_true(self.forwarding.resolve(condition));
        if expect { test } else { !test }
    }

    fn simplify_block(&mut self, block: Block) {
        let is_loop_header = self.e.graph[block].preds.len() > 1;
        for (position, value) in std::mem::take(&mut self.e.graph[block].insts).into_iter().enumerate() {
            let inst = &self.e.graph[value];
            let (op, ty, state) = (inst.op, inst.ty, inst.state);
            let args: SmallVec<[Value; 8]> =
                inst.args.iter().map(|&arg| self.forwarding.resolve(arg)).collect();
            match op {
                Op::Poll if position > 0 || !is_loop_header => {}
                Op::Guard { expect, site } => {
                    let test = self.test(args[0], expect);
                    match self.e.decide(test) {
                        Some(true) => {}
                        Some(false) => {
                            let state = state.expect("a guard has a state");
                            return self.e.graph.retarget(block, Terminator::Deoptimize { state, site });
                        }
                        None => {
                            let op = Op::Guard { expect: test.expect, site };
                            self.e.graph[value].op = op;
                            self.e.emit_as(Some(value), op, Type::Void, &[test.value], state);
                            self.e.assume(test);
                        }
                    }
                }
                _ => {
                    let result = self.e.emit_as(Some(value), op, ty, &args, state);
                    if result != value {
                        self.forwarding.replace(value, result);
                    }
                }
            }
        }
        self.simplify_terminator(block);
    }

    fn simplify_terminator(&mut self, block: Block) {
        let simpler = match self.e.graph[block].terminator {
            Terminator::Branch { condition, then, otherwise } => {
                let test = self.test(condition, true);
                match self.e.decide(test) {
                    Some(holds) => Terminator::Jump(if holds { then } else { otherwise }),
                    None if test.expect => Terminator::Branch { condition: test.value, then, otherwise },
                    None => Terminator::Branch { condition: test.value, then: otherwise, otherwise: then },
                }
            }
            Terminator::Switch { key, ref cases, default } => {
                match self.e.graph.as_int(self.forwarding.resolve(key)) {
                    Some(key) => Terminator::Jump(
                        cases.iter().find(|case| case.0 == key).map_or(default, |case| case.1),
                    ),
                    None if cases.is_empty() => Terminator::Jump(default),
                    None => return,
                }
            }
            _ => return,
        };
        self.e.graph.retarget(block, simpler);
    }
}
