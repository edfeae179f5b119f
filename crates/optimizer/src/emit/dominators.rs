//! A dominator tree that grows with the graph, and the path in it from the root to the current block.

use crate::ir::{Block, Graph};

pub(super) struct DominatorPath {
    /// Each block's parent and depth.
    tree: Vec<(Block, u32)>,
    /// The current block's ancestors by depth, itself last.
    path: Vec<Block>,
}

impl DominatorPath {
    pub fn new() -> Self {
        DominatorPath { tree: vec![(Graph::ENTRY, 0)], path: vec![Graph::ENTRY] }
    }

    fn parent(&self, block: Block) -> Block {
        self.tree[block.index()].0
    }

    fn depth(&self, block: Block) -> usize {
        self.tree[block.index()].1 as usize
    }

    pub fn set_parent(&mut self, block: Block, parent: Block) {
        if self.tree.len() <= block.index() {
            self.tree.resize(block.index() + 1, (Graph::ENTRY, 0));
        }
        self.tree[block.index()] = (parent, self.depth(parent) as u32 + 1);
    }

    pub fn move_to(&mut self, mut block: Block) {
        self.path.resize(self.depth(block) + 1, Graph::ENTRY);
        while !self.is_on_path(block) {
            let depth = self.depth(block);
            self.path[depth] = block;
            block = self.parent(block);
        }
    }

    /// Whether a block dominates the current one.
    pub fn is_on_path(&self, block: Block) -> bool {
        self.path.get(self.depth(block)) == Some(&block)
    }

    /// Whether `a` dominates `b`. It is quick when `b` is near the current path.
    pub fn dominates(&self, a: Block, mut b: Block) -> bool {
        while self.depth(b) > self.depth(a) {
            if self.is_on_path(b) {
                return self.is_on_path(a);
            }
            b = self.parent(b);
        }
        a == b
    }

    pub fn common_ancestor(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.depth(a) > self.depth(b) {
                a = self.parent(a);
            } else {
                b = self.parent(b);
            }
        }
        a
    }
}
