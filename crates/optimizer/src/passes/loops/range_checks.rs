//! Replaces the checks that a counted loop makes on values with a step by predicates on their first and last values.
//!
//! The last value is computed exactly, in 64 bits. If both ends are within the bounds, so is all between
//! them, and the value has not wrapped round. Each condition is put as a *margin* that must not be
//! negative, so that one test of their bitwise or serves them all.

use super::front::Front;
use super::hoisting::blame;
use super::induction::{Counter, Exit, Relation, Step};
use crate::emit::Stamp;
use crate::ir::{Binary, Block, Cond, Op, Reason, Type, Value};

/// A check must run this many times for each entry to the loop to pay for its predicate.
const MIN_CHECKS_FOR_PREDICATE: f32 = 3.0;

/// Keeps every margin far from overflowing.
const MAX_STEP: u32 = 1 << 30;

/// What a guard demands of a value, given an invariant.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    /// It is not negative, and less than the invariant.
    Index,
    Less,
    NotGreater,
    Greater,
    NotLess,
}

/// Guards that differ only in the constant that they add to `root`.
#[derive(Clone, Copy, PartialEq)]
struct Check {
    root: Value,
    step: Step,
    demand: Demand,
    bound: Value,
    /// Guards that come after the counter's test see one turn less, and none in an empty loop.
    is_tested: bool,
    reason: Reason,
}

pub(super) fn remove(front: &mut Front, counter: &Counter) {
    let is_int = front.e.graph[counter.phi].ty == Type::Int;
    let tests_phi = [counter.low, counter.high].contains(&counter.phi);
    let exact = (is_int && tests_phi).then_some(counter.phi);
    // With the least and the greatest constant.
    let mut checks: Vec<(Check, i64, i64)> = Vec::new();
    for &block in &front.of.blocks {
        let mut insts = front.e.graph[block].insts.clone();
        insts.retain(|&value| {
            let Op::Guard { expect, site } = front.e.graph[value].op else { return true };
            let reason = blame(site.reason);
            let found = analyze(front, counter, exact, block, value, reason);
            if found.is_some_and(|(check, offset)| offset == 0 && follows_from_test(front, counter, check)) {
                return false;
            }
            if front.runs(block) < MIN_CHECKS_FOR_PREDICATE
                || !front.allows(reason)
                || !front.can_bound(counter)
            {
                return true;
            }
            let Some((check, offset)) = found else {
                return !hoist_alignment(front, counter, value, expect, reason);
            };
            match checks.iter_mut().find(|known| known.0 == check) {
                Some((_, least, greatest)) => {
                    (*least, *greatest) = (offset.min(*least), offset.max(*greatest))
                }
                None => checks.push((check, offset, offset)),
            }
            false
        });
        front.e.graph[block].insts = insts;
    }
    if !checks.is_empty() {
        front.bound(counter);
    }
    if exact.is_some() && (counter.cannot_overflow() || !checks.is_empty()) {
        declare_range(front, counter);
    }
    while let Some(&(Check { is_tested, reason, .. }, ..)) = checks.first() {
        let alike: Vec<_> = checks
            .extract_if(.., |(check, ..)| (check.is_tested, check.reason) == (is_tested, reason))
            .collect();
        add_predicate(front, counter, &alike);
    }
}

/// A counter that does not wrap round stays on one side of its first value.
fn declare_range(front: &mut Front, counter: &Counter) {
    let first = front.first(counter.phi);
    let Stamp { min, max, .. } = front.e.declared_stamp(first);
    let stamp =
        if counter.phi == counter.low { Stamp::range(min, i32::MAX) } else { Stamp::range(i32::MIN, max) };
    front.e.declare(counter.phi, stamp);
}

/// The check that a guard makes, and the constant that it adds.
fn analyze(
    front: &Front,
    counter: &Counter,
    exact: Option<Value>,
    block: Block,
    guard: Value,
    reason: Reason,
) -> Option<(Check, i64)> {
    let graph = &front.e.graph;
    let condition = &graph[graph[guard].args[0]];
    let (Op::Guard { expect, .. }, Op::Compare(cond), &[a, b]) =
        (graph[guard].op, condition.op, &condition.args[..])
    else {
        return None;
    };
    let (value, demand, bound) = match (cond, expect, front.is_invariant(b)) {
        (Cond::Below, true, true) => (a, Demand::Index, b),
        // Under a branch, such a guard need not hold in every turn.
        (Cond::Lt, ..) if graph[a].ty != Type::Int || !front.always_runs(block) => return None,
        (Cond::Lt, _, true) => (a, if expect { Demand::Less } else { Demand::NotLess }, b),
        (Cond::Lt, _, false) => (b, if expect { Demand::Greater } else { Demand::NotGreater }, a),
        _ => return None,
    };
    if counter.exit == Exit::Guard(guard) || front.is_invariant(value) || !front.is_invariant(bound) {
        return None;
    }
    let (root, offset) = graph.split_constant(value);
    let is_tested = front.is_tested_before(counter, block, guard);
    let step = front
        .step(root, exact)
        .filter(|step| step.constant().is_none_or(|step| step.unsigned_abs() < MAX_STEP))?;
    let check = Check { root, step, demand, bound, is_tested, reason };
    // Without the number of turns, only the counter itself is known to end anywhere.
    (counter.stride().is_some() || (value == counter.low && offset == 0 && is_tested))
        .then_some((check, offset.into()))
}

/// Whether this is `a[i]` in a loop from a natural number to `a.length`.
fn follows_from_test(front: &mut Front, counter: &Counter, check: Check) -> bool {
    if (check.root, check.root, check.bound, check.demand)
        != (counter.phi, counter.low, counter.high, Demand::Index)
    {
        return false;
    }
    let first = front.first(counter.phi);
    check.is_tested && counter.cannot_overflow() && front.e.declared_stamp(first).min >= 0
}

/// Moves out a guard on low bits that the step leaves alone, such as the alignment of an address.
fn hoist_alignment(front: &mut Front, counter: &Counter, guard: Value, expect: bool, reason: Reason) -> bool {
    let graph = &front.e.graph;
    let condition = &graph[graph[guard].args[0]];
    let (Op::Compare(Cond::Eq), &[masked, other]) = (condition.op, &condition.args[..]) else { return false };
    let (Op::Binary(Binary::And), &[address, mask]) = (graph[masked].op, &graph[masked].args[..]) else {
        return false;
    };
    // The low bits of a counter that wraps round are those of one that does not.
    let exact = Some(counter.phi);
    let (Some(bits @ 0..), Some(Step::Constant(step))) = (graph.as_integer(mask), front.step(address, exact))
    else {
        return false;
    };
    if bits >> step.trailing_zeros().min(31) != 0 || !front.is_invariant(other) {
        return false;
    }
    let first = front.first(address);
    let masked = front.binary(Binary::And, first, mask);
    let condition = front.compare(Cond::Eq, masked, other);
    front.predicate(condition, expect, reason);
    true
}

/// One predicate for checks that see the same turns, and have the same blame.
fn add_predicate(front: &mut Front, counter: &Counter, checks: &[(Check, i64, i64)]) {
    let Check { is_tested, reason, .. } = checks[0].0;
    let turns = if counter.stride().is_some() { front.turns(counter) } else { front.distance(counter) };
    let last_turn = if is_tested {
        front.binary_with(Binary::Add, turns, -1)
    } else {
        front.binary_with(Binary::Max, turns, 0)
    };
    let mut margins = Vec::new();
    if front.e.graph[counter.phi].ty == Type::Long {
        // So that a step times the turns cannot overflow.
        let most = front.e.long(u32::MAX.into());
        margins.push(front.binary(Binary::Sub, most, last_turn));
    }
    for &(check, least, greatest) in checks {
        let first = front.first(check.root);
        let first = front.cast(Type::Long, first);
        let last = match (counter.stride(), check.step) {
            (None, _) => {
                let limit = front.cast(Type::Long, counter.high);
                Sum(limit, -i64::from(counter.relation == Relation::Less))
            }
            (_, Step::Constant(step)) if is_tested => {
                let change = front.advance(Type::Long, check.step, turns);
                Sum(front.binary(Binary::Add, first, change), -i64::from(step))
            }
            _ => {
                let change = front.advance(Type::Long, check.step, last_turn);
                Sum(front.binary(Binary::Add, first, change), 0)
            }
        };
        let ends = [Sum(first, 0), last];
        let (lows, highs) = match check.step {
            Step::Constant(..0) => (&ends[1..], &ends[..1]),
            Step::Variable(_) if counter.stride().is_some() => (&ends[..], &ends[..]),
            _ => (&ends[..1], &ends[1..]),
        };
        let (min, max) = limits(front, check);
        margins.extend(lows.iter().map(|low| Sum(low.0, low.1 + least).minus(front, min)));
        margins.extend(highs.iter().map(|high| max.minus(front, Sum(high.0, high.1 + greatest))));
        if front.e.graph[check.root].ty == Type::Long {
            // These sums may have wrapped round.
            margins.push(check.bound);
            for Sum(end, constant) in ends {
                margins.extend(
                    [least, greatest].map(|offset| front.binary_with(Binary::Add, end, constant + offset)),
                );
            }
        }
    }
    let all = margins.into_iter().reduce(|a, b| front.binary(Binary::Or, a, b)).expect("there is a check");
    let runs = front.binary_with(Binary::Xor, last_turn, -1);
    let unless_empty = if is_tested { front.binary(Binary::And, all, runs) } else { all };
    let fails = front.is_less(unless_empty, 0);
    front.predicate(fails, false, reason);
}

/// The least and the greatest value that a check lets pass.
fn limits(front: &mut Front, check: Check) -> (Sum, Sum) {
    let (bound, zero) = (front.cast(Type::Long, check.bound), front.e.long(0));
    let (min, max) = (Sum(zero, i32::MIN.into()), Sum(zero, i32::MAX.into()));
    match check.demand {
        Demand::Index => (Sum(zero, 0), Sum(bound, -1)),
        Demand::Less => (min, Sum(bound, -1)),
        Demand::NotGreater => (min, Sum(bound, 0)),
        Demand::Greater => (Sum(bound, 1), max),
        Demand::NotLess => (Sum(bound, 0), max),
    }
}

/// A `Long` and a constant, kept apart so that constants cancel.
#[derive(Clone, Copy)]
struct Sum(Value, i64);

impl Sum {
    fn minus(self, front: &mut Front, other: Sum) -> Value {
        let difference = front.binary(Binary::Sub, self.0, other.0);
        front.binary_with(Binary::Add, difference, self.1 - other.1)
    }
}
