//! Conditional branches, switches, subroutines and returns.

use classfile::bytecode::{Condition, Switch};

use super::scope::Frame;
use super::{Flow, Parser, Stop, contain};
use crate::Bailout;
use crate::emit::Test;
use crate::ir::{Block, Cond, Constant, Reason, Terminator, Type, Value};

/// A branch must have run this often before a side that it never took is left out.
const MIN_RUNS_TO_PRUNE: u64 = 12;
/// After being wrong about this many of a method's branches, stop betting on the others.
const MAX_WRONG_PRUNINGS: usize = 4;

impl Parser<'_, '_> {
    /// The test for one of Java's six comparisons. On floats, only `Ne` holds for NaN.
    pub(super) fn test(&mut self, condition: Condition, a: Value, b: Value) -> Test {
        match condition {
            Condition::Eq => self.e.compare(Cond::Eq, a, b),
            Condition::Ne => self.e.compare(Cond::Ne, a, b),
            Condition::Lt => self.e.compare(Cond::Lt, a, b),
            Condition::Le => self.e.compare(Cond::Le, a, b),
            Condition::Gt => self.e.compare(Cond::Lt, b, a),
            Condition::Ge => self.e.compare(Cond::Le, b, a),
        }
    }

    fn zero_test(&mut self, ty: Type, condition: Condition) -> Test {
        let (value, zero) = (self.pop(ty), self.e.constant(Constant::zero(ty)));
        self.test(condition, value, zero)
    }

    pub(super) fn if_zero(&mut self, ty: Type, condition: Condition, target: u32) -> Flow {
        let test = self.zero_test(ty, condition);
        self.branch(test, target)
    }

    /// One of several copies of a branch. A callee's path may be common while the arm that it leads
    /// to has never run in this caller, so here the profile counts even if the test is decided.
    pub(super) fn threaded_if_zero(&mut self, ty: Type, condition: Condition, target: u32) -> Flow {
        let test = self.zero_test(ty, condition);
        if let Some(is_taken) = self.e.decide(test) {
            let [taken, not_taken] = self.branch_counts();
            if self.may_prune(taken + not_taken) && 0 == if is_taken { taken } else { not_taken } {
                return self.deoptimize(Reason::UntakenBranch);
            }
        }
        self.branch(test, target)
    }

    pub(super) fn if_compare(&mut self, ty: Type, condition: Condition, target: u32) -> Flow {
        let (b, a) = (self.pop(ty), self.pop(ty));
        let test = self.test(condition, a, b);
        self.branch(test, target)
    }

    fn branch_counts(&mut self) -> [u64; 2] {
        let profile = self.e.world.branch_profile(self.scope.method, self.scope.bci);
        profile.map_or([0, 0], |profile| [profile.taken.into(), profile.not_taken.into()])
    }

    fn may_prune(&self, runs: u64) -> bool {
        runs >= MIN_RUNS_TO_PRUNE
            && !self.scope.has_failed(Reason::UntakenBranch)
            && self.scope.failures(Reason::UntakenBranch) < MAX_WRONG_PRUNINGS
    }

    /// The frequency of one of several ways out of the current instruction.
    fn edge_frequency(&self, count: u64, runs: u64, ways: usize) -> f32 {
        let count = (count as f32).max(0.5);
        if runs == 0 {
            self.frequency() / ways as f32
        } else if self.scope.node().is_in_loop {
            // The header's frequency is only a guess; the counts tell how often the loop really runs.
            self.e.graph[self.scope.entry].frequency * count / self.scope.invocations
        } else {
            self.frequency() * count / runs as f32
        }
    }

    /// Goes to `target` if the test holds, and otherwise to the next instruction.
    pub(super) fn branch(&mut self, test: Test, target: u32) -> Flow {
        let next = self.scope.next_bci;
        if let Some(is_taken) = self.e.decide(test) {
            return self.goto(if is_taken { target } else { next });
        }
        let [taken, not_taken] = self.branch_counts();
        let runs = taken + not_taken;
        if (taken == 0 || not_taken == 0) && self.may_prune(runs) {
            let (test, onward) = if taken == 0 { (!test, next) } else { (test, target) };
            self.guard(test, Reason::UntakenBranch)?;
            return self.goto(onward);
        }
        let other = self.fork_with(
            test,
            self.edge_frequency(taken, runs, 2),
            self.edge_frequency(not_taken, runs, 2),
        );
        contain(self.goto(target))?;
        self.enter(other);
        self.goto(next)
    }

    pub(super) fn switch(&mut self, switch: Switch) -> Flow {
        let key = self.pop(Type::Int);
        let key = self.e.sharpen(key);
        if let Some(key) = self.e.graph.as_int(key) {
            return self.goto(switch.find(key).map_or(switch.default_target(), |case| switch.case(case).1));
        }
        let counts = self.e.world.switch_profile(self.scope.method, self.scope.bci).unwrap_or_default();
        let counts = counts.into_iter().map(u64::from).chain(std::iter::repeat(0));
        let mut ways: Vec<_> =
            switch.cases().map(|case| case.1).chain([switch.default_target()]).zip(counts).collect();
        ways.sort_unstable();
        let ways: Vec<(u32, u64)> = ways
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0, same.iter().map(|way| way.1).sum()))
            .collect();
        let runs = ways.iter().map(|way| way.1).sum();
        // A wide switch needs many runs before a count of zero means much.
        let prunes = self.may_prune(runs / ways.len() as u64);

        let mut untaken = None;
        let mut paths = Vec::new();
        let mut blocks: Vec<Block> = Vec::new();
        for &(target, count) in &ways {
            if prunes && count == 0 {
                blocks.push(untaken.get_or_insert_with(|| self.successor(0.0)).0);
            } else {
                let (block, path) = self.successor(self.edge_frequency(count, runs, ways.len()));
                blocks.push(block);
                paths.push((target, path));
            }
        }
        let block_of = |target| blocks[ways.partition_point(|way| way.0 < target)];
        let default = block_of(switch.default_target());
        let cases =
            switch.cases().map(|(key, target)| (key, block_of(target))).filter(|case| case.1 != default);
        self.terminate(Terminator::Switch { key, cases: cases.collect(), default });
        if let Some((_, path)) = untaken {
            self.enter(path);
            contain::<()>(self.deoptimize(Reason::UntakenBranch))?;
        }
        for (target, path) in paths {
            self.enter(path);
            contain(self.goto(target))?;
        }
        Err(Stop::Ended)
    }

    pub(super) fn ret(&mut self, slot: u16) -> Flow {
        let found = self.e.graph.as_constant(self.scope.frame.local(slot));
        match self.scope.node().return_address {
            Some(address) if found == Some(Constant::ReturnAddress(address)) => self.goto(address),
            _ => Err(self.bailout(Bailout::UnstructuredSubroutine)),
        }
    }

    pub(super) fn return_from_method(&mut self) -> Flow {
        self.return_with(self.scope.frame.clone())
    }

    /// Returns the top of this frame's stack. No safepoint follows, so no bytecode index is needed.
    pub(super) fn return_with(&mut self, mut frame: Frame) -> Flow {
        if frame.locks().len() != usize::from(self.scope.info.is_synchronized) {
            return Err(self.bailout(Bailout::UnbalancedLocks));
        }
        let result = self.scope.info.result;
        let value =
            result.map_or(Value::NONE, |result| self.e.narrow(frame.pop(result.kind.ty()), result.kind));
        if let Some(object) = self.scope.receiver.filter(|_| self.scope.wrote_final) {
            self.publish(object);
        }
        let exit = self.exit(value);
        self.scope.returns.push(exit);
        Err(Stop::Ended)
    }
}
