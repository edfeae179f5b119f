//! Copies one turn of a closed loop. Peeling, unswitching and unrolling differ only in how they join the copies.

use rustc_hash::FxHashMap;

use super::Loop;
use super::induction::{Counter, Exit};
use crate::emit::Emitter;
use crate::ir::{Block, Dominators, Graph, Op, StateId, Terminator, Value};

/// Whether a loop has no cycle but its own, and catches nothing.
pub(super) fn can_copy(graph: &Graph, dominators: &Dominators, of: &Loop) -> bool {
    of.is_simple(graph, dominators)
        && !of.blocks.iter().any(|&block| matches!(graph[block].terminator, Terminator::Try { .. }))
}

/// A block that has no terminator yet, and what the header's phis would be if it went there.
#[derive(Clone)]
pub(super) struct Opening {
    pub block: Block,
    pub values: Vec<Value>,
}

/// What to leave out of a copy.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shortcut {
    None,
    /// This block goes only to this successor.
    Jump(Block, Block),
    Guard(Value),
}

impl Shortcut {
    /// For a turn in which the counter's test is known to pass.
    pub fn past(counter: &Counter) -> Shortcut {
        match counter.exit {
            Exit::Branch { stay, .. } => Shortcut::Jump(counter.block, stay),
            Exit::Guard(guard) => Shortcut::Guard(guard),
        }
    }
}

pub(super) struct Copier<'a, 'w> {
    pub e: &'a mut Emitter<'w>,
    of: &'a Loop,
    /// The empty blocks through which the loop is left. Each jumps to an exit, where the copies meet.
    exits: Vec<Block>,
    /// The header of the new loop, if there is one. Only there is the poll copied.
    header: Option<Block>,
    /// What stands for the loop's blocks, values and states in the latest copy.
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
    states: FxHashMap<StateId, StateId>,
}

impl<'a, 'w> Copier<'a, 'w> {
    pub fn new(e: &'a mut Emitter<'w>, of: &'a Loop) -> Self {
        let (graph, mut exits) = (&mut e.graph, Vec::new());
        for &block in &of.blocks {
            for exit in graph[block].terminator.successors().into_iter().filter(|&next| !of.contains(next)) {
                let edge = graph.add_block(graph[exit].frequency);
                graph.redirect(block, exit, edge);
                graph.terminate(edge, Terminator::Jump(exit));
                exits.push(edge);
            }
        }
        let (blocks, values, states) = Default::default();
        Copier { e, of, exits, header: None, blocks, values, states }
    }

    /// The preheader, whose jump to the header the caller is going to replace.
    pub fn entry(&self) -> Opening {
        Opening { block: self.of.preheader, values: self.of.initial_values(&self.e.graph) }
    }

    /// A new block with phis like the header's, which have no inputs yet.
    pub fn junction(&mut self, frequency: f32) -> Opening {
        let block = self.e.graph.add_block(frequency);
        let phis = self.e.graph[self.of.header].phis.clone();
        Opening { block, values: phis.into_iter().map(|phi| self.copy_inst(phi, block, &[], None)).collect() }
    }

    /// Goes on from a block into the header of a new loop.
    pub fn start_loop(&mut self, from: &Opening, frequency: f32) -> Opening {
        let header = self.junction(frequency);
        self.join(from, header.block);
        self.header = Some(header.block);
        header
    }

    /// Ends a block with a jump to one that has phis, and gives them these values.
    pub fn join(&mut self, from: &Opening, to: Block) {
        let graph = &mut self.e.graph;
        graph.terminate(from.block, Terminator::Jump(to));
        graph[to]
            .phis
            .clone()
            .into_iter()
            .zip(&from.values)
            .for_each(|(phi, &value)| graph[phi].args.push(value));
    }

    /// Ends a block with a branch, whose two sides run this often.
    pub fn fork(&mut self, from: &Opening, condition: Value, frequencies: [f32; 2]) -> [Opening; 2] {
        let [then, otherwise] = frequencies.map(|frequency| self.e.graph.add_block(frequency));
        self.e.graph.terminate(from.block, Terminator::Branch { condition, then, otherwise });
        [then, otherwise].map(|block| Opening { block, values: from.values.clone() })
    }

    /// Goes on from a block with a copy of one turn, whose blocks run `share` as often as the loop's. Gives the
    /// block in which its back edges meet.
    pub fn turn(&mut self, from: &Opening, shortcut: Shortcut, share: impl Fn(Block) -> f32) -> Opening {
        let (of, graph) = (self.of, &mut self.e.graph);
        let originals = [&of.blocks[..], &self.exits].concat();
        let frequency = |graph: &Graph, block: Block| graph[block].frequency * share(block);
        self.blocks =
            originals[1..].iter().map(|&block| (block, graph.add_block(frequency(graph, block)))).collect();
        self.blocks.insert(of.header, from.block);
        self.values = graph[of.header].phis.iter().copied().zip(from.values.iter().copied()).collect();
        self.states.clear();
        let latches = graph[of.header].preds.iter().filter(|&&pred| of.contains(pred));
        let repeats = latches.map(|&latch| frequency(graph, latch)).sum();
        let end = self.junction(repeats);
        for &block in &of.blocks[1..] {
            for phi in self.e.graph[block].phis.clone() {
                let copy = self.copy_inst(phi, self.blocks[&block], &[], None);
                self.values.insert(phi, copy);
            }
        }
        for block in originals {
            // What a shortcut cuts off is not copied.
            if block == of.header || !self.e.graph[self.blocks[&block]].preds.is_empty() {
                self.copy_block(block, shortcut, end.block);
            }
        }
        end
    }

    fn copy_block(&mut self, block: Block, shortcut: Shortcut, end: Block) {
        let (data, copy) = (self.e.graph[block].clone(), self.blocks[&block]);
        for &value in &data.insts {
            if shortcut == Shortcut::Guard(value)
                || (self.e.graph[value].op == Op::Poll && self.header != Some(copy))
            {
                continue;
            }
            let args: Vec<_> = self.e.graph[value].args.iter().map(|&arg| self.value(arg)).collect();
            let state = self.e.graph[value].state.map(|state| self.state(state));
            let copy = self.copy_inst(value, copy, &args, state);
            self.values.insert(value, copy);
        }
        let mut terminator = match (shortcut, data.terminator) {
            (_, Terminator::Jump(target)) => {
                let values = self.e.graph.phi_arguments(block, target).map(|arg| self.value(arg)).collect();
                let to =
                    if target == self.of.header { end } else { *self.blocks.get(&target).unwrap_or(&target) };
                return self.join(&Opening { block: copy, values }, to);
            }
            (Shortcut::Jump(from, to), _) if from == block => Terminator::Jump(to),
            (_, terminator) => terminator,
        };
        terminator.map_operand(|value| self.value(value));
        terminator.map_successors(|successor| self.blocks[&successor]);
        self.e.graph.terminate(copy, terminator);
    }

    fn copy_inst(&mut self, original: Value, to: Block, args: &[Value], state: Option<StateId>) -> Value {
        let (op, ty) = (self.e.graph[original].op, self.e.graph[original].ty);
        let (copy, stamp) = (self.e.graph.append(to, op, ty, args, state), self.e.declared_stamp(original));
        self.e.declare(copy, stamp);
        copy
    }

    /// What stands for a value in the latest copy.
    fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    fn state(&mut self, original: StateId) -> StateId {
        if let Some(&copy) = self.states.get(&original) {
            return copy;
        }
        let mut state = self.e.graph[original].clone();
        state.parent = state.parent.map(|parent| self.state(parent));
        state.map_values(|value| self.value(value));
        let copy = if state == self.e.graph[original] { original } else { self.e.graph.add_state(state) };
        *self.states.entry(original).or_insert(copy)
    }
}
