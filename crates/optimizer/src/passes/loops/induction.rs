//! How values change from one turn of a loop to the next, and how many turns there are.
//!
//! A value has a *step* if in turn `t` it is its first value plus `t` steps, in its own wrapping arithmetic.
//! A loop is *counted* if each turn tests two such values, one of which closes in on the other.

use super::front::Front;
use crate::ir::{Binary, Block, Cond, Convert, Op, Reason, Terminator, Type, Unary, Value};

/// How deep an expression is followed.
const MAX_DEPTH: u32 = 8;
/// A `long` counter that starts and ends within this is far from overflowing.
const LONG_REACH: i64 = 1 << 61;

/// What each turn adds to a value. It fits an `int`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Constant(i32),
    /// An invariant `Int`.
    Variable(Value),
}

impl Step {
    pub const NONE: Step = Step::Constant(0);

    pub fn constant(self) -> Option<i32> {
        if let Step::Constant(step) = self { Some(step) } else { None }
    }
}

/// Where a counted loop makes its test.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Branch {
        stay: Block,
        leave: Block,
    },
    /// The loop has never been seen to end there.
    Guard(Value),
}

/// The relation of `low` to `high` in which a loop goes on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Less,
    LessOrEqual,
    /// With a stride of 1.
    Unequal,
}

/// The test that bounds a loop. Each side is an invariant, or a phi plus an invariant.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub low: Value,
    pub high: Value,
    pub relation: Relation,
    /// The step of `low`. If it is variable, `high` is invariant.
    pub rise: Step,
    /// What each turn takes from `high`.
    pub fall: i32,
    /// The phi in `low`, or else that in `high`.
    pub phi: Value,
    pub block: Block,
    pub exit: Exit,
}

impl Counter {
    /// By how much each turn closes the gap.
    pub fn stride(&self) -> Option<i64> {
        Some(i64::from(self.rise.constant()?) + i64::from(self.fall))
    }

    /// The block that ends with the test, if that is a branch.
    pub fn branch(&self) -> Option<Block> {
        matches!(self.exit, Exit::Branch { .. }).then_some(self.block)
    }

    /// Whether the test by itself keeps both sides from wrapping round.
    pub fn cannot_overflow(&self) -> bool {
        self.stride() == Some(1) && self.relation == Relation::Less
    }
}

impl Front<'_, '_> {
    /// What a phi of the header is in the next turn, if all back edges agree.
    pub fn next_value(&self, phi: Value) -> Option<Value> {
        let graph = &self.e.graph;
        let inputs = graph[self.of.header].preds.iter().zip(&graph[phi].args);
        let mut nexts = inputs.filter(|(pred, _)| self.of.contains(**pred)).map(|(_, &next)| next);
        nexts.next().filter(|&first| nexts.all(|other| other == first))
    }

    /// The other operand, if a value is an invariant added to one that is not.
    fn offset_from(&self, value: Value) -> Option<(Value, Value)> {
        let (Op::Binary(Binary::Add), &[a, b]) = (self.e.graph[value].op, &self.e.graph[value].args[..])
        else {
            return None;
        };
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(base, offset)| !self.is_invariant(base) && self.is_invariant(offset))
    }

    fn is_header_phi(&self, value: Value) -> bool {
        self.e.graph[value].op == Op::Phi && self.survey.home(value) == self.of.header
    }

    /// An invariant as a step.
    fn as_step(&self, value: Value) -> Option<Step> {
        match self.e.graph.as_integer(value) {
            Some(number) => Some(Step::Constant(number.try_into().ok()?)),
            None => (self.e.graph[value].ty == Type::Int).then_some(Step::Variable(value)),
        }
    }

    /// A value's step. `exact` is an `int` that is known not to wrap round, so that it keeps its step as a `long`.
    pub fn step(&self, value: Value, exact: Option<Value>) -> Option<Step> {
        self.step_within(value, exact, MAX_DEPTH)
    }

    fn step_within(&self, value: Value, exact: Option<Value>, depth: u32) -> Option<Step> {
        let (graph, inst) = (&self.e.graph, &self.e.graph[value]);
        if self.is_invariant(value) {
            return Some(Step::NONE);
        }
        if !matches!(inst.ty, Type::Int | Type::Long) {
            return None;
        }
        if self.is_header_phi(value) {
            let (_, step) = self.offset_from(self.next_value(value)?).filter(|&(base, _)| base == value)?;
            return self.as_step(step);
        }
        let step = |of| self.step_within(of, exact, depth.checked_sub(1)?);
        let constant = |of| step(of)?.constant();
        let number = match (inst.op, &inst.args[..]) {
            (Op::Binary(Binary::Add), &[a, b]) => match (step(a)?, step(b)?) {
                (Step::NONE, step) | (step, Step::NONE) => return Some(step),
                (a, b) => a.constant()?.checked_add(b.constant()?)?,
            },
            (Op::Binary(Binary::Sub), &[a, b]) => constant(a)?.checked_sub(constant(b)?)?,
            (Op::Unary(Unary::Neg), &[a]) => constant(a)?.checked_neg()?,
            (Op::Binary(Binary::Mul), &[a, b]) => {
                let (moving, factor) = if self.is_invariant(b) { (a, b) } else { (b, a) };
                match (constant(moving)?, self.as_step(factor).filter(|_| self.is_invariant(factor))?) {
                    (1, factor) => return Some(factor),
                    (step, factor) => step.checked_mul(factor.constant()?)?,
                }
            }
            (Op::Binary(Binary::Shl), &[a, count]) => {
                constant(a)?.checked_mul(1 << graph.as_int(count).filter(|count| (0..31).contains(count))?)?
            }
            (Op::Convert(Convert::Numeric), &[a]) if graph[a].ty == Type::Long || exact == Some(a) => {
                constant(a)?
            }
            _ => return None,
        };
        Some(Step::Constant(number))
    }

    /// Computes what a value that has a step is in the first turn.
    pub fn first(&mut self, value: Value) -> Value {
        self.value_with(value, &self.of.initial_values(&self.e.graph))
    }

    /// Computes what a value that has a step is when the header's phis have these values.
    pub fn value_with(&mut self, value: Value, phis: &[Value]) -> Value {
        if self.is_invariant(value) {
            return value;
        }
        if let Some(n) = self.e.graph[self.of.header].phis.iter().position(|&phi| phi == value) {
            return phis[n];
        }
        let mut inst = self.e.graph[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.value_with(*arg, phis));
        self.compute(inst.op, inst.ty, &inst.args)
    }

    /// Computes what so many turns add to a value of this type.
    pub fn advance(&mut self, ty: Type, step: Step, turns: Value) -> Value {
        let step = match step {
            Step::Constant(step) => self.number(ty, step.into()),
            Step::Variable(step) => self.cast(ty, step),
        };
        let turns = self.cast(ty, turns);
        self.binary(Binary::Mul, turns, step)
    }

    /// Computes the header's phis after so many turns. Those without a step keep their initial values.
    pub fn values_after(&mut self, turns: Value) -> Vec<Value> {
        let mut values = self.of.initial_values(&self.e.graph);
        for (value, phi) in values.iter_mut().zip(self.e.graph[self.of.header].phis.clone()) {
            if let Some(step) = self.step(phi, None) {
                let change = self.advance(self.e.graph[phi].ty, step, turns);
                *value = self.binary(Binary::Add, *value, change);
            }
        }
        values
    }

    /// Finds a test that every turn must pass and that bounds the loop: a branch if there is one, or else a guard.
    pub fn counter(&self) -> Option<Counter> {
        let graph = &self.e.graph;
        let inevitable = || self.of.blocks.iter().copied().filter(|&block| self.always_runs(block));
        let by_branch = inevitable().find_map(|block| match graph[block].terminator {
            Terminator::Branch { condition, then, otherwise } => {
                let stays = self.of.contains(then);
                let (stay, leave) = if stays { (then, otherwise) } else { (otherwise, then) };
                self.as_counter(condition, stays, block, Exit::Branch { stay, leave })
                    .filter(|_| !self.of.contains(leave))
            }
            _ => None,
        });
        by_branch.or_else(|| {
            inevitable().find_map(|block| {
                graph[block].insts.iter().find_map(|&value| match graph[value].op {
                    Op::Guard { expect, .. } => {
                        self.as_counter(graph[value].args[0], expect, block, Exit::Guard(value))
                    }
                    _ => None,
                })
            })
        })
    }

    fn as_counter(&self, condition: Value, holds: bool, block: Block, exit: Exit) -> Option<Counter> {
        let (Op::Compare(cond), &[a, b]) = (self.e.graph[condition].op, &self.e.graph[condition].args[..])
        else {
            return None;
        };
        let counter = |low, high, relation| {
            let ((rising, rise), (falling, fall)) = (self.side(low)?, self.side(high)?);
            let fall = fall.constant()?.checked_neg()?;
            let counter = Counter { low, high, relation, rise, fall, phi: rising.or(falling)?, block, exit };
            let closes_in = match rise {
                _ if relation == Relation::Unequal && counter.stride() != Some(1) => false,
                Step::Constant(rise) => rise >= 0 && fall >= 0 && (rise, fall) != (0, 0),
                Step::Variable(_) => falling.is_none(),
            };
            closes_in.then_some(counter)
        };
        match (cond, holds) {
            (Cond::Lt, true) => counter(a, b, Relation::Less),
            (Cond::Lt, false) => counter(b, a, Relation::LessOrEqual),
            (Cond::Eq, false) => {
                counter(a, b, Relation::Unequal).or_else(|| counter(b, a, Relation::Unequal))
            }
            _ => None,
        }
    }

    /// The phi and the step of one side of a test.
    fn side(&self, value: Value) -> Option<(Option<Value>, Step)> {
        if self.is_invariant(value) {
            return Some((None, Step::NONE));
        }
        let phi = self.offset_from(value).map_or(value, |(base, _)| base);
        let step = self.step(phi, None).filter(|&step| step != Step::NONE && self.is_header_phi(phi))?;
        Some((Some(phi), step))
    }

    /// Computes, as a `Long`, the gap that the turns have to close. It is not positive if the first test fails.
    pub fn distance(&mut self, counter: &Counter) -> Value {
        let (low, high) = (self.first(counter.low), self.first(counter.high));
        let ends = [high, low].map(|end| self.cast(Type::Long, end));
        let gap = self.binary(Binary::Sub, ends[0], ends[1]);
        let gap = self.binary_with(Binary::Add, gap, (counter.relation == Relation::LessOrEqual).into());
        if self.e.graph[low].ty == Type::Int {
            return gap;
        }
        let (is_over, zero) = (self.compare(Cond::Lt, high, low), self.e.long(0));
        self.compute(Op::Select, Type::Long, &[is_over, zero, gap])
    }

    /// Computes, as a `Long`, how often the test passes; or a number below that, unless the counter is
    /// [bounded](Self::bound). The stride is constant.
    pub fn turns(&mut self, counter: &Counter) -> Value {
        let stride = counter.stride().expect("the stride is constant");
        let distance = self.distance(counter);
        let rounded = self.binary_with(Binary::Add, distance, stride - 1);
        if stride.count_ones() == 1 {
            let count = self.e.int(stride.ilog2() as i32);
            self.binary(Binary::Shr, rounded, count)
        } else {
            self.binary_with(Binary::Div, rounded, stride)
        }
    }

    /// Whether [`Self::bound`] can be used.
    pub fn can_bound(&mut self, counter: &Counter) -> bool {
        (counter.cannot_overflow() && self.e.graph[counter.low].ty == Type::Int)
            || self.allows(Reason::LoopPredicate)
    }

    /// Makes sure that the test fails before either side wraps round.
    pub fn bound(&mut self, counter: &Counter) {
        let (low, high) = (self.first(counter.low), self.first(counter.high));
        let require =
            |this: &mut Self, condition, expect| this.predicate(condition, expect, Reason::LoopPredicate);
        if counter.relation == Relation::Unequal {
            let has_passed = self.compare(Cond::Lt, high, low);
            require(self, has_passed, false);
        }
        if self.e.graph[low].ty == Type::Long {
            for end in [low, high] {
                let (shifted, span) =
                    (self.binary_with(Binary::Add, end, LONG_REACH), self.e.long(2 * LONG_REACH));
                let is_near = self.compare(Cond::Below, shifted, span);
                require(self, is_near, true);
            }
            return;
        }
        // The last test that passes leaves this much between the sides.
        let room = i64::from(counter.relation != Relation::LessOrEqual);
        let (greatest, least) = (i64::from(i32::MAX) + room, i64::from(i32::MIN) - room);
        let highest = match counter.rise {
            Step::Constant(rise) if i64::from(rise) <= room => None,
            Step::Constant(rise) => Some(self.number(Type::Int, greatest - i64::from(rise))),
            Step::Variable(rise) => {
                let stalls = self.is_less(rise, 1);
                require(self, stalls, false);
                let greatest = self.number(Type::Int, greatest);
                Some(self.binary(Binary::Sub, greatest, rise))
            }
        };
        if let Some(highest) = highest {
            let overflows = self.compare(Cond::Lt, highest, high);
            require(self, overflows, false);
        }
        if i64::from(counter.fall) > room {
            let underflows = self.is_less(low, least + i64::from(counter.fall));
            require(self, underflows, false);
        }
    }

    /// Whether the counter's test comes before an instruction in the same turn.
    pub fn is_tested_before(&self, counter: &Counter, block: Block, inst: Value) -> bool {
        match counter.exit {
            Exit::Branch { stay, .. } => self.survey.dominators.dominates(stay, block),
            Exit::Guard(guard) if counter.block == block => {
                self.e.graph[block].insts.iter().find(|&&value| value == guard || value == inst)
                    == Some(&guard)
            }
            Exit::Guard(_) => self.survey.dominators.dominates(counter.block, block),
        }
    }
}
