//! Natural loops, whose header dominates them and is entered from one block, and what is done to them.
//!
//! | Pass | What it does |
//! | --- | --- |
//! | `frequencies` | Corrects the parser's guess of how often a loop goes round |
//! | `reshaping` | Removes empty loops, unrolls tiny ones fully, unswitches and peels |
//! | `hoisting` | Moves invariant work out, and then runs the next three |
//! | `promotion` | Keeps a field or an element that a loop updates in a phi |
//! | `range_checks` | Makes the checks of a counted loop once, in front of it |
//! | `polls` | Takes the safepoint poll out of a counted loop, by a bet or by strip mining |
//! | `vectorizing` | Puts a vector loop in front of a counted one |
//! | `unrolling` | Puts a loop that does several turns at once in front of a counted one |
//! | `addressing` | Moves the constant in an index into the address |
//!
//! They share `front`, which computes in front of a loop; `induction`, which knows how values change from
//! turn to turn; and `closing` and `copying`, which copy a turn.

pub(super) mod addressing;
mod closing;
mod copying;
pub(super) mod frequencies;
mod front;
pub(super) mod hoisting;
mod induction;
mod lanes;
mod polls;
mod promotion;
mod range_checks;
pub(super) mod reshaping;
pub(super) mod unrolling;
pub(super) mod vectorizing;

use crate::emit::Effects;
use crate::flow::Bits;
use crate::ir::{Block, Dominators, Graph, Op, Terminator, Value};

pub(super) struct Loop {
    pub header: Block,
    /// The block that jumps to the header from outside.
    pub preheader: Block,
    /// The blocks, those of inner loops included, in reverse postorder.
    pub blocks: Vec<Block>,
    members: Bits,
    /// What an iteration may write.
    pub effects: Effects,
    /// Whether it holds no other natural loop.
    pub is_innermost: bool,
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(block.index())
    }

    /// The blocks that jump back to the header.
    pub fn latches(&self, graph: &Graph) -> impl Iterator<Item = Block> {
        graph[self.header].preds.iter().copied().filter(|&pred| pred != self.preheader)
    }

    /// The instructions, apart from phis.
    fn insts(&self, graph: &Graph) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| &graph[block].insts).copied()
    }

    fn has_calls(&self, graph: &Graph) -> bool {
        self.insts(graph).any(|value| matches!(graph[value].op, Op::Call(_) | Op::Runtime(_) | Op::Leaf(_)))
    }

    /// How often a block runs for each entry to the loop.
    fn runs(&self, graph: &Graph, block: Block) -> f32 {
        graph[block].frequency / graph[self.preheader].frequency.max(f32::MIN_POSITIVE)
    }

    /// How often the loop goes round for each entry, by the profile.
    fn usual_turns(&self, graph: &Graph) -> f32 {
        self.latches(graph).map(|latch| self.runs(graph, latch)).sum()
    }

    /// Whether it holds no cycle but its own.
    fn is_simple(&self, graph: &Graph, dominators: &Dominators) -> bool {
        self.is_innermost
            && self.blocks[1..]
                .iter()
                .all(|&block| graph[block].preds.iter().all(|&pred| !dominators.retreats(pred, block)))
    }

    /// Whether a block's terminator is the only one that can leave it.
    fn is_left_only_from(&self, graph: &Graph, exit: Option<Block>) -> bool {
        let stays =
            |&block: &Block| graph[block].terminator.successors().into_iter().all(|next| self.contains(next));
        self.blocks.iter().filter(|&&block| Some(block) != exit).all(stays)
    }

    /// Whether every turn that goes round passes through a block.
    fn always_runs(&self, graph: &Graph, dominators: &Dominators, block: Block) -> bool {
        self.latches(graph).all(|latch| dominators.dominates(block, latch))
    }

    /// The position of the preheader among the header's predecessors, and so among each phi's arguments.
    fn entry_position(&self, graph: &Graph) -> usize {
        graph[self.header].preds.iter().position(|&pred| pred == self.preheader).expect("the edge exists")
    }

    /// What the header's phis start with.
    fn initial_values(&self, graph: &Graph) -> Vec<Value> {
        graph.phi_arguments(self.preheader, self.header).collect()
    }

    /// Has the loop entered from an open block, with these initial values. The old preheader is left open.
    fn enter_from(&self, graph: &mut Graph, block: Block, values: &[Value]) {
        let position = self.entry_position(graph);
        graph[self.header].preds[position] = block;
        graph[block].terminator = Terminator::Jump(self.header);
        for (phi, &value) in graph[self.header].phis.clone().into_iter().zip(values) {
            graph[phi].args[position] = value;
        }
    }

    /// Notes that the loop runs only this share of what it did.
    fn scale(&self, graph: &mut Graph, share: f32) {
        self.blocks.iter().for_each(|&block| graph[block].frequency *= share);
    }
}

/// The natural loops, inner ones before those that hold them.
pub(super) fn find(graph: &Graph, dominators: &Dominators) -> Vec<Loop> {
    let mut is_header = Bits::new(graph.blocks.len());
    let found = graph.order.iter().rev().filter_map(|&header| natural_loop(graph, dominators, header));
    found
        .map(|found| {
            let is_innermost = !found.blocks.iter().any(|block| is_header.contains(block.index()));
            is_header.insert(found.header.index());
            Loop { is_innermost, ..found }
        })
        .collect()
}

fn natural_loop(graph: &Graph, dominators: &Dominators, header: Block) -> Option<Loop> {
    let preds = &graph[header].preds;
    let mut entries = preds.iter().filter(|&&pred| !dominators.dominates(header, pred));
    let &preheader = entries.next().filter(|_| preds.len() > 1 && entries.next().is_none())?;
    let mut members = Bits::new(graph.blocks.len());
    members.insert(header.index());
    let mut blocks = vec![header];
    let mut work: Vec<_> = preds.iter().copied().filter(|&pred| pred != preheader).collect();
    while let Some(block) = work.pop() {
        if members.insert(block.index()) {
            blocks.push(block);
            work.extend(&graph[block].preds);
        }
    }
    blocks.sort_unstable_by_key(|&block| dominators.rank(block));
    let mut effects = Effects::default();
    blocks.iter().flat_map(|&block| &graph[block].insts).for_each(|&value| effects.add(graph[value].op));
    Some(Loop { header, preheader, blocks, members, effects, is_innermost: true })
}
