//! The shape of the control-flow graph: order, dominators and edits to edges.

use super::{Block, Graph, Terminator};

impl Graph {
    /// Recomputes [`Graph::order`], and detaches the blocks that cannot be reached.
    pub fn sort_blocks(&mut self) {
        // The search takes the rarest successor first, which puts it last, and keeps loops together.
        let successors = |graph: &Graph, block: Block| {
            let mut successors = graph[block].terminator.successors();
            successors.sort_by(|&a, &b| graph[b].frequency.total_cmp(&graph[a].frequency));
            successors
        };
        let mut is_reachable = vec![false; self.blocks.len()];
        is_reachable[Graph::ENTRY.index()] = true;
        let mut order = Vec::with_capacity(self.order.len());
        let mut stack = vec![(Graph::ENTRY, successors(self, Graph::ENTRY))];
        while let Some((block, rest)) = stack.last_mut() {
            match rest.pop() {
                Some(next) if !std::mem::replace(&mut is_reachable[next.index()], true) => {
                    stack.push((next, successors(self, next)));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        self.order = order;
        for block in (0..self.blocks.len()).filter(|&block| !is_reachable[block]) {
            self.retarget(Block(block as u32), Terminator::Unreachable);
        }
    }

    /// Sends the edge to a block that has no other predecessor to another block.
    pub(crate) fn redirect(&mut self, from: Block, old: Block, new: Block) {
        self[from].terminator.map_successors(|successor| if successor == old { new } else { successor });
        self[old].preds.clear();
        self[new].preds.push(from);
    }

    /// Replaces a block's terminator with one that has the same successors or fewer.
    pub(crate) fn retarget(&mut self, block: Block, terminator: Terminator) {
        let kept = terminator.successors();
        let old = std::mem::replace(&mut self[block].terminator, terminator);
        for lost in old.successors().into_iter().filter(|successor| !kept.contains(successor)) {
            let position = self[lost].preds.iter().position(|&pred| pred == block).expect("the edge exists");
            self[lost].preds.remove(position);
            for n in 0..self[lost].phis.len() {
                let phi = self[lost].phis[n];
                self[phi].args.remove(position);
            }
        }
    }
}

/// The dominator tree of the reachable blocks, by the iteration of Cooper, Harvey and Kennedy.
pub(crate) struct Dominators {
    rank: Vec<u32>,
    parent: Vec<Option<Block>>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Dominators {
        let mut tree =
            Dominators { rank: vec![u32::MAX; graph.blocks.len()], parent: vec![None; graph.blocks.len()] };
        for (rank, block) in (0..).zip(&graph.order) {
            tree.rank[block.index()] = rank;
        }
        tree.parent[Graph::ENTRY.index()] = Some(Graph::ENTRY);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &graph.order[1..] {
                let known =
                    graph[block].preds.iter().copied().filter(|pred| tree.parent[pred.index()].is_some());
                let parent = known.reduce(|a, b| tree.common_ancestor(a, b));
                changed |= std::mem::replace(&mut tree.parent[block.index()], parent) != parent;
            }
        }
        tree
    }

    /// A block's position in [`Graph::order`].
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Block {
        self.parent[block.index()].expect("the block is reachable")
    }

    /// Whether an edge goes backwards in [`Graph::order`].
    pub fn retreats(&self, from: Block, to: Block) -> bool {
        self.rank(from) >= self.rank(to)
    }

    pub fn dominates(&self, a: Block, mut b: Block) -> bool {
        while self.rank(b) > self.rank(a) {
            b = self.parent(b);
        }
        a == b
    }

    pub fn common_ancestor(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.rank(a) > self.rank(b) {
                a = self.parent(a);
            } else {
                b = self.parent(b);
            }
        }
        a
    }
}
