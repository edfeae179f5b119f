//! Basic blocks, and the depth of the operand stack where each starts.

use smallvec::SmallVec;

use super::{SlotMaps, stack_effect};
use crate::bytecode::{Instruction, decode, instructions};
use crate::{Code, Method};

/// A run of instructions that is entered only at its first, and that the same handlers cover throughout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// The bci of its first instruction.
    pub start: u32,
    /// The bci after its last instruction.
    pub end: u32,
    /// The slots on the operand stack on entry; `None` if nothing reaches the block.
    pub stack_depth: Option<u16>,
    /// A branch, a switch, a `ret` or an exception can lead here.
    pub is_target: bool,
    /// A branch at or after its start leads here.
    pub is_loop_header: bool,
    /// An exception handler starts here.
    pub is_handler: bool,
}

/// A method's blocks, in address order. They cover all of its code.
#[derive(Clone, Debug)]
pub struct Blocks {
    blocks: Vec<Block>,
    has_subroutines: bool,
}

impl Blocks {
    /// Analyses a verified method. Panics if it has no code.
    pub fn new(method: Method) -> Self {
        let code = method.code().expect("the method has code");
        let mut blocks = Self::split(code);
        if blocks.has_subroutines {
            // The depth after a `jsr` depends on which `ret` comes back to it.
            let maps = SlotMaps::new(method);
            for (index, block) in blocks.blocks.iter_mut().enumerate() {
                block.stack_depth = maps.stack_depth(index);
            }
        } else {
            blocks.measure_stacks(code);
        }
        blocks
    }

    /// Finds the blocks, but not their depths. The code's targets must be instruction boundaries.
    pub(super) fn split(code: Code) -> Self {
        const START: u8 = 1;
        const TARGET: u8 = START | 2;
        const LOOP_HEADER: u8 = TARGET | 4;
        const HANDLER: u8 = TARGET | 8;

        let length = code.bytes().len();
        let mut marks = SmallVec::<[u8; 512]>::from_elem(0, length + 1);
        let mut mark = |bci: u32, bits: u8| marks[bci as usize] |= bits;
        let mut has_subroutines = false;
        mark(0, START);
        for (bci, instruction, next) in instructions(code.bytes()) {
            instruction.for_each_target(|target| {
                mark(target, if target <= bci { LOOP_HEADER } else { TARGET });
                mark(next, START);
            });
            if let Instruction::Jsr(_) = instruction {
                has_subroutines = true;
                mark(next, TARGET);
            } else if !instruction.falls_through() {
                mark(next, START);
            }
        }
        for handler in code.handlers() {
            mark(handler.start, START);
            mark(handler.end, START);
            mark(handler.target, HANDLER);
        }

        let mut blocks: Vec<Block> = Vec::new();
        for (start, &bits) in (0..).zip(&marks[..length]).filter(|&(_, &bits)| bits != 0) {
            if let Some(previous) = blocks.last_mut() {
                previous.end = start;
            }
            blocks.push(Block {
                start,
                end: length as u32,
                stack_depth: None,
                is_target: bits & TARGET == TARGET,
                is_loop_header: bits & LOOP_HEADER == LOOP_HEADER,
                is_handler: bits & HANDLER == HANDLER,
            });
        }
        Blocks { blocks, has_subroutines }
    }

    fn measure_stacks(&mut self, code: Code) {
        let (bytes, pool) = (code.bytes(), code.pool());
        let mut pending = SmallVec::<[usize; 32]>::from_elem(0, 1);
        self.blocks[0].stack_depth = Some(0);
        while let Some(index) = pending.pop() {
            let Block { start, end, stack_depth, .. } = self.blocks[index];
            let mut reach = |bci: u32, depth: u16| {
                let index = self.index_of(bci);
                if self.blocks[index].stack_depth.replace(depth).is_none() {
                    pending.push(index);
                }
            };
            code.handlers()
                .filter(|handler| handler.covers(start))
                .for_each(|handler| reach(handler.target, 1));

            let mut depth = stack_depth.expect("a pending block has been reached");
            let (mut last, mut bci) = (Instruction::Nop, start);
            while bci < end {
                (last, bci) = decode(bytes, bci);
                let effect = stack_effect(last, pool);
                depth = depth - effect.pops + effect.pushes;
            }
            last.for_each_target(|target| reach(target, depth));
            if last.falls_through() {
                reach(end, depth);
            }
        }
    }

    /// The index of the block that holds `bci`.
    #[inline]
    pub fn index_of(&self, bci: u32) -> usize {
        self.blocks.partition_point(|block| block.start <= bci) - 1
    }

    /// Whether the method uses `jsr`.
    pub fn has_subroutines(&self) -> bool {
        self.has_subroutines
    }
}

impl std::ops::Deref for Blocks {
    type Target = [Block];

    #[inline]
    fn deref(&self) -> &[Block] {
        &self.blocks
    }
}
