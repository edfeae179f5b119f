//! Which locals may still be read. Dead ones get no phi and stay out of frame states.

use classfile::bytecode::Instruction;

use super::{Bits, FlowGraph, Node};
use crate::ir::Type;

/// A read or write of a local. A `long` or `double` is known by its first slot alone.
pub(super) struct LocalUse {
    bci: u32,
    slot: u16,
    /// The type read, or `None` for a write. `ret` reads a `Void`.
    reads: Option<Type>,
}

impl Node {
    pub(super) fn note_use(&mut self, bci: u32, instruction: Instruction) {
        let mut note = |slot, reads| self.uses.push(LocalUse { bci, slot, reads });
        match instruction {
            Instruction::Load(kind, slot) => note(slot, Some(Type::of(kind))),
            Instruction::Ret(slot) => note(slot, Some(Type::Void)),
            Instruction::Store(_, slot) => note(slot, None),
            Instruction::Increment(slot, _) => {
                note(slot, Some(Type::Int));
                note(slot, None);
            }
            _ => {}
        }
    }

    pub(super) fn add_assignments(&self, assigned: &mut Bits) {
        for write in self.uses.iter().filter(|local| local.reads.is_none()) {
            assigned.insert(write.slot.into());
        }
    }

    /// The locals that are live on entry.
    pub fn live_in(&self) -> &Bits {
        &self.live_in
    }
}

impl FlowGraph {
    pub(super) fn solve_liveness(&mut self, max_locals: usize) {
        self.nodes.iter_mut().for_each(|node| node.live_in = Bits::new(max_locals));
        let mut changed = true;
        while changed {
            changed = false;
            for node in (0..self.nodes.len()).rev() {
                let live = self.live_at(node, self.nodes[node].start);
                changed |= live != self.nodes[node].live_in;
                self.nodes[node].live_in = live;
            }
        }
    }

    /// The locals that are live just before `bci`, which is in the node or at its end.
    pub fn live_at(&self, node: usize, bci: u32) -> Bits {
        let node = &self.nodes[node];
        let mut live = node.live_in.clone();
        live.clear();
        for &(_, successor) in &node.successors {
            live.union_with(&self.nodes[successor].live_in);
        }
        for local in node.uses.iter().rev().take_while(|local| local.bci >= bci) {
            if local.reads.is_some() {
                live.insert(local.slot.into());
            } else {
                live.remove(local.slot.into());
            }
        }
        for catch in &node.catches {
            live.union_with(&self.nodes[catch.node].live_in);
        }
        live
    }

    /// The type of a local that is live at the entry, going by the first instruction to read it.
    pub fn entry_type(&self, slot: u16) -> Type {
        let mut seen = Bits::new(self.nodes.len());
        let mut work = vec![0];
        while let Some(number) = work.pop() {
            let node = &self.nodes[number];
            if !node.live_in.contains(slot.into()) || !seen.insert(number) {
                continue;
            }
            match node.uses.iter().find(|local| local.slot == slot) {
                Some(LocalUse { reads: Some(ty), .. }) => return *ty,
                Some(_) => {}
                None => work.extend(node.successors.iter().map(|successor| successor.1)),
            }
            work.extend(node.catches.iter().map(|catch| catch.node));
        }
        unreachable!("a live local is read on some path")
    }
}
