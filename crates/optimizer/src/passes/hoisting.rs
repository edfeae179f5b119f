//! Moves work out of loops: invariant computations, loads and guards, range checks, and polls.
//!
//! A guard that moves in front of a loop becomes a *predicate*. It may fail where the loop would not
//! have, so it blames the loop, and a loop that has been blamed gets no predicates.
//!
//! A range check on a linear function of the loop's counter becomes a predicate on the function's
//! first and last values, computed in 64 bits.
//!
//! An innermost counted loop loses its poll under a predicate that it is short.
//!
//! The IR does not record which check makes a load safe. So a value that a check left in the loop
//! has looked at is *pinned*, and nothing that dereferences it moves. The range check of an element
//! is made again in front of the loop, where simplification drops it if it is a repeat. A proviso that
//! stays in the loop pins all that it dominates. After a test for a class that stored code may be installed without,
//! constant objects are pinned: they may then be missing too.

use super::induction::Counter;
use super::loops::{self, Loop};
use crate::emit::{Emitter, Stamp};
use crate::ir::{
    Binary, Block, Cond, Constant, Convert, Dominators, Graph, Op, Order, Place, Reason, Site, StateId, Type,
    Value,
};

/// A range check must run this many times for each entry to the loop to pay for its predicate.
const MIN_CHECKS_FOR_PREDICATE: f32 = 3.0;
/// A few milliseconds' worth, for a loop that makes no call.
const MAX_TURNS_WITHOUT_POLL: i64 = 1 << 18;
/// How deep an index expression is followed.
const MAX_INDEX_DEPTH: u32 = 4;

/// Tells whether there were any loops.
pub(super) fn run(e: &mut Emitter) -> bool {
    let dominators = Dominators::new(&e.graph);
    let loops = loops::find(&e.graph, &dominators);
    let mut homes = vec![Graph::ENTRY; if loops.is_empty() { 0 } else { e.graph.insts.len() }];
    for &block in e.graph.order.iter().filter(|_| !loops.is_empty()) {
        e.graph[block]
            .phis
            .iter()
            .chain(&e.graph[block].insts)
            .for_each(|value| homes[value.index()] = block);
    }
    for current in &loops {
        let is_innermost =
            loops.iter().all(|other| other.header == current.header || !current.contains(other.header));
        let Some(state) = entry_state(&mut e.graph, current) else { continue };
        let mut hoister = Hoister {
            e,
            dominators: &dominators,
            of: current,
            homes: &mut homes,
            pinned: Vec::new(),
            has_proviso: false,
            has_class_test: false,
            state,
            is_bounded: false,
        };
        hoister.hoist_invariants();
        if let Some(counter) =
            Counter::find(&hoister.e.graph, &dominators, current, |value| hoister.is_invariant(value))
        {
            hoister.use_counter(counter, is_innermost);
        }
    }
    !loops.is_empty()
}

/// The frame state at the entry to a loop, where its predicates resume.
fn entry_state(graph: &mut Graph, of: &Loop) -> Option<StateId> {
    let poll = graph[of.header].insts.first().filter(|&&first| graph[first].op == Op::Poll)?;
    let mut state = graph[graph[*poll].state?].clone();
    let on_entry: Vec<_> = graph.phi_arguments(of.preheader, of.header).collect();
    state.map_values(|value| {
        graph[of.header].phis.iter().position(|&phi| phi == value).map_or(value, |n| on_entry[n])
    });
    Some(graph.add_state(state))
}

struct Hoister<'a, 'w> {
    e: &'a mut Emitter<'w>,
    dominators: &'a Dominators,
    of: &'a Loop,
    /// The block of each value; the entry block for those that belong to none.
    homes: &'a mut Vec<Block>,
    pinned: Vec<Value>,
    /// Whether a proviso that has been left in the loop dominates the instruction at hand.
    has_proviso: bool,
    /// Whether a test for a class that may be missing has been left in the loop.
    has_class_test: bool,
    state: StateId,
    /// Whether a predicate already keeps the counter from overflowing.
    is_bounded: bool,
}

impl Hoister<'_, '_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.homes.get(value.index()).is_none_or(|&home| !self.of.contains(home))
    }

    /// How often a block runs for each entry to the loop.
    fn runs(&self, block: Block) -> f32 {
        self.e.graph[block].frequency / self.e.graph[self.of.preheader].frequency
    }

    fn place(&mut self, value: Value) -> Value {
        self.homes.resize(self.e.graph.insts.len(), Graph::ENTRY);
        self.homes[value.index()] = self.of.preheader;
        self.e.graph[self.of.preheader].insts.push(value);
        value
    }

    /// Computes something in front of the loop.
    fn compute(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.e.graph.add_inst(op, ty, args, None);
        self.place(value)
    }

    /// Whether the loop may have predicates of this kind.
    fn allows(&mut self, reason: Reason) -> bool {
        let state = &self.e.graph[self.state];
        !self.e.world.history_of(state.method).traps.contains(&(state.bci, reason))
    }

    fn guard(&mut self, condition: Value, expect: bool, reason: Reason) {
        let state = &self.e.graph[self.state];
        let site = Site { method: state.method, bci: state.bci as u16, reason };
        let guard =
            self.e.graph.add_inst(Op::Guard { expect, site }, Type::Void, &[condition], Some(self.state));
        self.place(guard);
    }

    fn predicate(&mut self, condition: Value) {
        self.guard(condition, true, Reason::LoopPredicate);
    }

    fn hoist_invariants(&mut self) {
        let mut provisos = Vec::new();
        for &block in &self.of.blocks {
            let is_frequent = self.runs(block) >= 1.0;
            self.has_proviso = provisos.iter().any(|&earlier| self.dominators.dominates(earlier, block));
            let mut insts = std::mem::take(&mut self.e.graph[block].insts);
            insts.retain(|&value| {
                let moves = is_frequent && self.try_hoist(value);
                if !moves && let Op::Guard { site, .. } = self.e.graph[value].op {
                    provisos.extend((site.reason == Reason::Proviso).then_some(block));
                    self.has_proviso |= site.reason == Reason::Proviso;
                    self.pin(self.e.graph[value].args[0]);
                }
                !moves
            });
            self.e.graph[block].insts = insts;
            if let Some(condition) = self.e.graph[block].terminator.operand() {
                self.pin(condition);
            }
        }
    }

    /// Pins the references and addresses that a condition tells something about.
    fn pin(&mut self, value: Value) {
        let inst = &self.e.graph[value];
        self.has_class_test |=
            self.e.layout.may_lack_classes && matches!(inst.op, Op::Const(Constant::Class(_)));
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
        let inst = &self.e.graph[value];
        if !inst.args.iter().all(|&arg| self.is_invariant(arg)) {
            return false;
        }
        let (op, ty, args) = (inst.op, inst.ty, inst.args.clone());
        let may_be_missing =
            |arg| self.has_class_test && matches!(self.e.graph.as_constant(arg), Some(Constant::Object(_)));
        let is_safe =
            !self.has_proviso && !args.iter().any(|&arg| self.pinned.contains(&arg) || may_be_missing(arg));
        let moves = match op {
            Op::Guard { expect, site } => {
                let reason = match site.reason {
                    Reason::TypeProfile | Reason::UntakenBranch | Reason::LoopProfile => Reason::LoopProfile,
                    Reason::LongLoop | Reason::Proviso => site.reason,
                    _ => Reason::LoopPredicate,
                };
                return self.allows(reason).then(|| self.guard(args[0], expect, reason)).is_some();
            }
            Op::Binary(Binary::Div | Binary::Rem) => ty.is_float() || self.e.graph[args[1]].op.is_floating(),
            Op::Load(access) => {
                let is_constant = matches!(access.order, Order::Plain | Order::Immutable)
                    && !self.of.effects.may_change(access);
                let can_check = access.place != Place::Raw
                    && (access.place != Place::Element || self.allows(Reason::LoopPredicate));
                is_safe && is_constant && can_check
            }
            Op::ClassOf | Op::ArrayLength | Op::IsSubtype(_) | Op::Leaf(_) => is_safe && op.is_pure(),
            _ => op.is_pure(),
        };
        if !moves {
            return false;
        }
        if matches!(op, Op::Load(access) if access.place == Place::Element) {
            let length = self.compute(Op::ArrayLength, Type::Int, &args[..1]);
            let is_in_range = self.compute(Op::Compare(Cond::Below), Type::Int, &[args[1], length]);
            self.predicate(is_in_range);
        }
        if !is_safe {
            self.pinned.push(value);
        }
        self.place(value);
        true
    }

    fn use_counter(&mut self, counter: Counter, is_innermost: bool) {
        let initial = self.e.declared_stamp(counter.initial);
        if counter.cannot_overflow() {
            let (min, max) =
                if counter.stride > 0 { (initial.min, i32::MAX) } else { (i32::MIN, initial.max) };
            self.e.declare(counter.phi, Stamp::range(min, max));
        }
        let mut has_calls = false;
        for &block in &self.of.blocks {
            let mut insts = self.e.graph[block].insts.clone();
            has_calls |= insts
                .iter()
                .any(|&value| matches!(self.e.graph[value].op, Op::Call(_) | Op::Runtime(_) | Op::Leaf(_)));
            insts.retain(|&value| !self.covers_range_check(counter, block, value));
            self.e.graph[block].insts = insts;
        }
        if is_innermost && !has_calls && self.make_short(counter) {
            self.e.graph[self.of.header].insts.remove(0);
        }
    }

    /// Makes sure, if that is possible, that the loop ends too soon to need its poll.
    fn make_short(&mut self, counter: Counter) -> bool {
        if !self.allows(Reason::LongLoop) || !self.bound(counter) {
            return false;
        }
        let (initial, limit) = (self.widen(counter.initial), self.widen(counter.limit));
        let ends = if counter.stride > 0 { [limit, initial] } else { [initial, limit] };
        let distance = self.compute(Op::Binary(Binary::Sub), Type::Long, &ends);
        let too_far = self.e.long(MAX_TURNS_WITHOUT_POLL * i64::from(counter.stride.abs()));
        let is_short = self.compute(Op::Compare(Cond::Lt), Type::Int, &[distance, too_far]);
        self.guard(is_short, true, Reason::LongLoop);
        true
    }

    /// Makes sure, if that is possible, that the counter does not overflow.
    fn bound(&mut self, counter: Counter) -> bool {
        if counter.cannot_overflow() || self.is_bounded {
            return true;
        }
        if !self.allows(Reason::LoopPredicate) {
            return false;
        }
        let extreme = if counter.stride > 0 { i32::MAX } else { i32::MIN };
        let first_unsafe = self.e.int(extreme - counter.stride + counter.stride.signum());
        for value in [counter.limit, counter.initial] {
            let args = if counter.stride > 0 { [value, first_unsafe] } else { [first_unsafe, value] };
            let is_safe = self.compute(Op::Compare(Cond::Lt), Type::Int, &args);
            self.predicate(is_safe);
        }
        self.is_bounded = true;
        true
    }

    /// Tells whether an instruction is a range check that cannot fail, adding a predicate to make it so.
    fn covers_range_check(&mut self, counter: Counter, block: Block, guard: Value) -> bool {
        let graph = &self.e.graph;
        if !matches!(graph[guard].op, Op::Guard { expect: true, .. }) {
            return false;
        }
        let condition = &graph[graph[guard].args[0]];
        let (Op::Compare(Cond::Below), &[index, length]) = (condition.op, &condition.args[..]) else {
            return false;
        };
        if graph[index].ty != Type::Int
            || !self.is_invariant(length)
            || !self.is_linear(index, counter, MAX_INDEX_DEPTH)
        {
            return false;
        }
        let is_tested = counter.is_tested_before(graph, self.dominators, block, guard);
        let walks_the_array = (index, length, counter.stride) == (counter.phi, counter.limit, 1);
        if walks_the_array
            && is_tested
            && counter.cannot_overflow()
            && self.e.declared_stamp(counter.initial).min >= 0
        {
            return true;
        }
        if !self.allows(Reason::LoopPredicate)
            || self.runs(block) < MIN_CHECKS_FOR_PREDICATE
            || !self.bound(counter)
        {
            return false;
        }
        let (first, last, is_empty) = self.counter_range(counter, is_tested);
        // A negative length, which a hand-written unsigned comparison may have, just fails.
        let length = self.widen(length);
        let zero = self.e.long(0);
        let length = self.compute(Op::Binary(Binary::Max), Type::Long, &[length, zero]);
        for end in [first, last] {
            let index = self.evaluate(index, counter, end);
            let is_in_range = self.compute(Op::Compare(Cond::Below), Type::Int, &[index, length]);
            let holds = self.compute(Op::Binary(Binary::Or), Type::Int, &[is_in_range, is_empty]);
            self.predicate(holds);
        }
        true
    }

    /// The counter's first and last values as `long`s, before or after the test, and whether there are none.
    fn counter_range(&mut self, counter: Counter, is_tested: bool) -> (Value, Value, Value) {
        let (first, limit) = (self.widen(counter.initial), self.widen(counter.limit));
        let stride = i64::from(counter.stride);
        let exclusion = if counter.is_inclusive { 0 } else { stride.signum() };
        let lag = if is_tested { 0 } else { stride } - if counter.tests_next { stride } else { 0 };
        let adjustment = self.e.long(lag - exclusion);
        let mut last = self.compute(Op::Binary(Binary::Add), Type::Long, &[limit, adjustment]);
        let args = if stride > 0 { [last, first] } else { [first, last] };
        let is_empty = self.compute(Op::Compare(Cond::Lt), Type::Int, &args);
        if stride.abs() > 1 {
            let (distance, stride) =
                (self.compute(Op::Binary(Binary::Sub), Type::Long, &[last, first]), self.e.long(stride));
            let overshoot = self.compute(Op::Binary(Binary::Rem), Type::Long, &[distance, stride]);
            last = self.compute(Op::Binary(Binary::Sub), Type::Long, &[last, overshoot]);
        }
        if is_tested {
            return (first, last, is_empty);
        }
        // What comes before the test runs at least once.
        (first, self.compute(Op::Select, Type::Long, &[is_empty, first, last]), self.e.int(0))
    }

    /// Whether a value is `a * counter + b` for invariant `a` and `b`, in a form that cannot overflow a `long`.
    fn is_linear(&self, value: Value, counter: Counter, depth: u32) -> bool {
        if value == counter.phi || self.is_invariant(value) {
            return true;
        }
        let inst = &self.e.graph[value];
        match (inst.op, &inst.args[..]) {
            (Op::Binary(Binary::Add | Binary::Sub), &[a, b]) if depth > 0 => {
                [a, b].into_iter().all(|term| self.is_linear(term, counter, depth - 1))
                    && (self.is_invariant(a) || self.is_invariant(b))
            }
            (Op::Binary(Binary::Mul), &[a, b]) => {
                (a == counter.phi && self.is_invariant(b)) || (b == counter.phi && self.is_invariant(a))
            }
            (Op::Binary(Binary::Shl), &[a, count]) => {
                a == counter.phi && matches!(self.e.graph.as_constant(count), Some(Constant::Int(0..31)))
            }
            _ => false,
        }
    }

    /// A linear function's exact value when the counter is `at`.
    fn evaluate(&mut self, value: Value, counter: Counter, at: Value) -> Value {
        if value == counter.phi {
            return at;
        }
        if self.is_invariant(value) {
            return self.widen(value);
        }
        let (op, a, b) = (self.e.graph[value].op, self.e.graph[value].args[0], self.e.graph[value].args[1]);
        let a = self.evaluate(a, counter, at);
        let b = if op == Op::Binary(Binary::Shl) { b } else { self.evaluate(b, counter, at) };
        self.compute(op, Type::Long, &[a, b])
    }

    fn widen(&mut self, value: Value) -> Value {
        self.compute(Op::Convert(Convert::Numeric), Type::Long, &[value])
    }
}
