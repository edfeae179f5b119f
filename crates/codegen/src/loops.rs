//! Finding the tight loops: innermost, small, and with no call on their hot paths.
//!
//! Elsewhere a store to a home or a load from one is lost in the other work, and sparing Cranelift
//! blocks matters more. In a tight loop they would double the time, so there they go on cold paths.
//! The answer only steers that choice: code is right whichever blocks are called tight.

use optimizer::ir::{Block, Graph, Op, Value};

use crate::liveness::Liveness;

/// The most instructions that the hot paths of a tight loop may have.
const MAX_TIGHT_SIZE: usize = 160;
/// A block of a loop is hot if it runs in at least this share of the turns.
const HOT_SHARE: f32 = 0.05;

pub struct Loops {
    /// By block: whether an edge from itself or a later block leads to it.
    is_header: Vec<bool>,
    /// By block: the header of the tight loop that it is in.
    tight_header: Vec<Option<Block>>,
    /// Each tight loop's header with each value that its hot paths take as an operand, in order.
    operands: Vec<(Block, Value)>,
}

impl Loops {
    pub fn new(graph: &Graph, liveness: &Liveness) -> Loops {
        let latches = |header: Block| {
            graph[header]
                .preds
                .iter()
                .copied()
                .filter(move |&pred| liveness.start(pred) >= liveness.start(header))
        };
        let mut loops = Loops {
            is_header: vec![false; graph.blocks.len()],
            tight_header: vec![None; graph.blocks.len()],
            operands: Vec::new(),
        };
        for &block in &graph.order {
            loops.is_header[block.index()] = latches(block).next().is_some();
        }
        for &header in &graph.order {
            if loops.is_header(header) && !graph[header].is_cold() {
                loops.examine(graph, header, latches(header).collect());
            }
        }
        loops.operands.sort_unstable();
        loops
    }

    fn examine(&mut self, graph: &Graph, header: Block, mut pending: Vec<Block>) {
        let is_hot = |block: Block| graph[block].frequency >= HOT_SHARE * graph[header].frequency;
        let mut body = vec![header];
        let mut size = graph[header].insts.len();
        while let Some(block) = pending.pop() {
            if body.contains(&block) {
                continue;
            }
            size += if is_hot(block) { graph[block].insts.len() + 1 } else { 1 };
            if size > MAX_TIGHT_SIZE || block == Graph::ENTRY || (self.is_header(block) && is_hot(block)) {
                return;
            }
            body.push(block);
            pending.extend(&graph[block].preds);
        }
        let hot_blocks = || body.iter().filter(|&&block| is_hot(block)).map(|&block| &graph[block]);
        let hot_insts = || hot_blocks().flat_map(|block| &block.insts).map(|&inst| &graph[inst]);
        if size > MAX_TIGHT_SIZE || hot_insts().any(|inst| matches!(inst.op, Op::Call(_) | Op::Runtime(_))) {
            return;
        }
        let operands = hot_insts().flat_map(|inst| inst.args.iter().copied());
        let tested = hot_blocks().filter_map(|block| block.terminator.operand());
        self.operands.extend(operands.chain(tested).map(|value| (header, value)));
        for &block in body.iter().filter(|&&block| is_hot(block)) {
            self.tight_header[block.index()] = Some(header);
        }
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.is_header[block.index()]
    }

    /// Whether a block is on a hot path of a tight loop.
    pub fn is_tight(&self, block: Block) -> bool {
        self.tight_header[block.index()].is_some()
    }

    /// Whether `block` is in a tight loop that computes with `value`.
    pub fn wants_register(&self, block: Block, value: Value) -> bool {
        self.tight_header[block.index()]
            .is_some_and(|header| self.operands.binary_search(&(header, value)).is_ok())
    }
}
