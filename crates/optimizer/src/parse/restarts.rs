//! Marking the places to which escape analysis may move an allocation.
//!
//! An allocation needs a frame state, and the store or return at which an object escapes has none. So once full
//! code has allocated anything, an [`Op::Restart`] follows each side effect and starts each block.

use classfile::bytecode::{self, Instruction};

use super::Parser;
use super::scope::Scope;
use crate::ir::{Block, Op, Resume, Type};
use crate::world::Handler;

/// The latest [`Op::Restart`].
#[derive(Clone, Copy)]
pub(super) struct Restart {
    block: Block,
    /// How many of the block's instructions are known not to have ended it.
    checked: usize,
    is_allowed: bool,
}

impl Parser<'_, '_> {
    /// Called before an instruction has done anything.
    pub(super) fn offer_restart(&mut self) {
        if !self.offers_restarts {
            return;
        }
        let block = self.e.block();
        let is_allowed = self.request.has_room(&self.e.graph) && self.scopes().all(allows_moved_allocations);
        let (graph, insts) = (&self.e.graph, &self.e.graph[block].insts);
        let still_stands = self.restart.is_some_and(|last| {
            (last.block, last.is_allowed) == (block, is_allowed)
                && (!is_allowed || insts[last.checked..].iter().all(|&value| graph[value].op.is_repeatable()))
        });
        if !still_stands {
            let state = is_allowed.then(|| self.state(Resume::Execute));
            self.e.emit_as(None, Op::Restart { is_allowed }, Type::Void, &[], state);
        }
        self.restart = Some(Restart { block, checked: self.e.graph[block].insts.len(), is_allowed });
    }
}

/// If a moved allocation ran out of memory, so would rebuilding its object for a handler, which would then be
/// skipped. That does no harm to the one that only ends a `synchronized` block.
fn allows_moved_allocations(scope: &Scope) -> bool {
    let code = scope.code();
    let unlocks = |handler: &Handler| {
        let starts = std::iter::successors(Some(handler.target.into()), |&bci| {
            Some(bytecode::decode(&code.bytes, bci).1).filter(|&next| (next as usize) < code.bytes.len())
        });
        starts.take(3).any(|bci| matches!(bytecode::decode(&code.bytes, bci).0, Instruction::MonitorExit))
    };
    let covers = |handler: &&Handler| (handler.start.into()..handler.end.into()).contains(&scope.bci);
    let only_unlocks = || !scope.frame.locks().is_empty() && code.handlers.iter().filter(covers).all(unlocks);
    !scope.info.is_scoped && (scope.node().catches.is_empty() || only_unlocks())
}
