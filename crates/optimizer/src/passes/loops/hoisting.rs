//! Moves invariant computations, loads and guards out of loops.
//!
//! The IR does not record which check makes a load safe. So a value that a check left in the loop
//! has looked at is *pinned*, and nothing that dereferences it moves. The range check of an element
//! is made again in front of the loop, where simplification drops it if it is a repeat. A proviso that
//! stays in the loop pins all that it dominates. After a test for a class that stored code may be installed without,
//! constant objects are pinned: they may then be missing too.

use super::front::{Front, Survey};
use super::{polls, promotion, range_checks};
use crate::Budget;
use crate::emit::Emitter;
use crate::ir::{Binary, Cond, Constant, Op, Order, Place, Reason, Type, Value};

/// Hoists, and takes checks and polls out of counted loops.
pub(in crate::passes) fn run(e: &mut Emitter, budget: Budget) {
    let Some((mut survey, loops)) = Survey::new(&e.graph) else { return };
    let mut long_loops = Vec::new();
    for current in &loops {
        let mut front = Front::new(e, &mut survey, current);
        hoist(&mut front);
        let Some(counter) = front.counter() else { continue };
        range_checks::remove(&mut front, &counter);
        if polls::can_remove(&mut front, &counter) && !polls::bet_on_shortness(&mut front, &counter) {
            long_loops.extend((budget == Budget::Full).then_some(current));
        }
    }
    // This changes the shape of the loops around, so it comes last.
    for &current in &long_loops {
        polls::strip_mine(&mut Front::new(e, &mut survey, current));
    }
    if !long_loops.is_empty() {
        e.graph.sort_blocks();
    }
}

/// Moves what it can out of one loop. Tells whether it has also replaced any loads by phis.
pub(super) fn hoist(front: &mut Front) -> bool {
    let mut hoister =
        Hoister { front, pinned: Vec::new(), has_proviso: false, has_class_test: false, updated: Vec::new() };
    hoister.hoist_invariants();
    let updated = hoister.updated;
    !updated.is_empty() && promotion::promote(front, &updated)
}

/// The kind of predicate that a guard becomes.
pub(super) fn blame(reason: Reason) -> Reason {
    match reason {
        Reason::TypeProfile | Reason::UntakenBranch | Reason::LoopProfile => Reason::LoopProfile,
        Reason::LongLoop | Reason::Proviso => reason,
        _ => Reason::LoopPredicate,
    }
}

/// Makes sure that a load with invariant operands, which is not pinned, can be made in front of the loop.
pub(super) fn check_load(front: &mut Front, load: Value) {
    let inst = &front.e.graph[load];
    if let (Op::Load(access), &[array, index]) = (inst.op, &inst.args[..])
        && access.place == Place::Element
    {
        let length = front.compute(Op::ArrayLength, Type::Int, &[array]);
        let is_in_range = front.compare(Cond::Below, index, length);
        front.predicate(is_in_range, true, Reason::LoopPredicate);
    }
}

struct Hoister<'f, 'a, 'w> {
    front: &'f mut Front<'a, 'w>,
    pinned: Vec<Value>,
    /// Whether a proviso that has been left in the loop dominates the instruction at hand.
    has_proviso: bool,
    /// Whether a test for a class that may be missing has been left in the loop.
    has_class_test: bool,
    /// The loads that would move if the loop did not write to memory like theirs.
    updated: Vec<Value>,
}

impl Hoister<'_, '_, '_> {
    fn hoist_invariants(&mut self) {
        let mut provisos = Vec::new();
        for &block in &self.front.of.blocks {
            self.has_proviso =
                provisos.iter().any(|&earlier| self.front.survey.dominators.dominates(earlier, block));
            let is_frequent = self.front.runs(block) >= 1.0;
            let mut insts = self.front.e.graph[block].insts.clone();
            insts.retain(|&value| {
                let moves = is_frequent && self.try_hoist(value);
                let inst = &self.front.e.graph[value];
                if !moves && let Op::Guard { site, .. } = inst.op {
                    provisos.extend((site.reason == Reason::Proviso).then_some(block));
                    self.has_proviso |= site.reason == Reason::Proviso;
                    self.pin(inst.args[0]);
                }
                !moves
            });
            self.front.e.graph[block].insts = insts;
            if let Some(condition) = self.front.e.graph[block].terminator.operand() {
                self.pin(condition);
            }
        }
    }

    /// Pins the references and addresses that a condition tells something about.
    fn pin(&mut self, value: Value) {
        let inst = &self.front.e.graph[value];
        self.has_class_test |=
            self.front.e.layout.may_lack_classes && matches!(inst.op, Op::Const(Constant::Class(_)));
        if inst.op.is_floating() || self.pinned.contains(&value) {
            return;
        }
        let looks_through =
            matches!(inst.op, Op::Compare(Cond::Eq) | Op::IsSubtype(_) | Op::ClassOf | Op::Select)
                || matches!(inst.op, Op::Binary(Binary::And | Binary::Or | Binary::Xor));
        self.pinned.push(value);
        if looks_through {
            inst.args.clone().into_iter().for_each(|arg| self.pin(arg));
        }
    }

    fn try_hoist(&mut self, value: Value) -> bool {
        let front = &mut *self.front;
        let inst = &front.e.graph[value];
        if !inst.args.iter().all(|&arg| front.is_invariant(arg)) {
            return false;
        }
        let (op, ty, args) = (inst.op, inst.ty, inst.args.clone());
        let may_be_missing = |arg: Value| {
            self.has_class_test && matches!(front.e.graph.as_constant(arg), Some(Constant::Object(_)))
        };
        let is_safe =
            !self.has_proviso && !args.iter().any(|&arg| self.pinned.contains(&arg) || may_be_missing(arg));
        let moves = match op {
            Op::Guard { expect, site } => {
                let reason = blame(site.reason);
                return front.allows(reason).then(|| front.predicate(args[0], expect, reason)).is_some();
            }
            Op::Binary(Binary::Div | Binary::Rem) => ty.is_float() || front.e.graph[args[1]].op.is_floating(),
            Op::Load(access) => {
                let can_move = is_safe
                    && matches!(access.order, Order::Plain | Order::Immutable)
                    && access.place != Place::Raw
                    && (access.place != Place::Element || front.allows(Reason::LoopPredicate));
                let may_change = front.of.effects.may_change(access);
                self.updated.extend((can_move && may_change).then_some(value));
                can_move && !may_change
            }
            Op::ClassOf | Op::ArrayLength | Op::IsSubtype(_) | Op::Leaf(_) => is_safe && op.is_pure(),
            _ => op.is_pure(),
        };
        if moves {
            check_load(front, value);
            self.pinned.extend((!is_safe).then_some(value));
            front.place(value);
        }
        moves
    }
}
