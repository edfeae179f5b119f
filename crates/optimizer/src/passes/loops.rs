//! Natural loops: those whose header dominates them and is entered from one block.

use crate::emit::Effects;
use crate::flow::Bits;
use crate::ir::{Block, Dominators, Graph};

pub(super) struct Loop {
    pub header: Block,
    /// The block that jumps to the header from outside.
    pub preheader: Block,
    /// The blocks, those of inner loops included, in reverse postorder.
    pub blocks: Vec<Block>,
    members: Bits,
    /// What an iteration may write.
    pub effects: Effects,
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(block.index())
    }

    /// The blocks that jump back to the header.
    pub fn latches(&self, graph: &Graph) -> impl Iterator<Item = Block> {
        graph[self.header].preds.iter().copied().filter(|&pred| pred != self.preheader)
    }
}

/// The natural loops, inner ones before those that hold them.
pub(super) fn find(graph: &Graph, dominators: &Dominators) -> Vec<Loop> {
    graph.order.iter().rev().filter_map(|&header| natural_loop(graph, dominators, header)).collect()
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
    Some(Loop { header, preheader, blocks, members, effects })
}
