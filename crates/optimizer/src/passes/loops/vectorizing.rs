//! Puts a [vector loop](crate::ir::VectorLoop) in front of a counted loop that walks arrays of primitives.
//!
//! The vector loop does the turns whose test is known to pass. The old loop goes on from there and stays the
//! only way out, so nothing after it changes. It also does all the work if there is little, or if two accesses
//! turn out to be so close in one array that doing several turns at once would change their order.
//!
//! Each phi of the header must have a step, or be a reduction of integers. Sums of floats keep their order.

use super::copying::can_copy;
use super::front::{Front, Survey};
use super::induction::{Counter, Exit, Step};
use super::lanes::Translator;
use crate::emit::Emitter;
use crate::ir::{Binary, Cond, Kind, Op, Order, Place, Terminator, Type, Value, VectorLoop, VectorPlanner};

/// A loop must usually go round this often.
const MIN_USUAL_TURNS: f32 = 8.0;
/// Fewer turns than this do not pay for starting a vector loop.
const MIN_TURNS: u32 = 16;
const MAX_SIZE: usize = 120;
/// The most pairs of accesses that are checked at run time.
const MAX_HAZARDS: usize = 12;

/// Tells whether it vectorised any loop.
pub(in crate::passes) fn run(e: &mut Emitter, planner: VectorPlanner) -> bool {
    let Some((mut survey, loops)) = Survey::new(&e.graph) else { return false };
    let mut changed = false;
    for current in &loops {
        if current.usual_turns(&e.graph) >= MIN_USUAL_TURNS && can_copy(&e.graph, &survey.dominators, current)
        {
            let mut front = Front::new(e, &mut survey, current);
            if let Some(plan) = Plan::new(&front, planner) {
                plan.apply(&mut front);
                changed = true;
            }
        }
    }
    if changed {
        e.graph.sort_blocks();
    }
    changed
}

/// One vector loop. A loop that stores nothing has one for each reduction.
struct Part {
    body: VectorLoop,
    arguments: Vec<Value>,
    /// The phi, and its operation.
    reduction: Option<(Value, Binary)>,
}

struct Plan {
    counter: Counter,
    parts: Vec<Part>,
    /// The pairs of accesses, in their order, that may be to the same elements.
    hazards: Vec<[Value; 2]>,
    /// The stores of a phi's next value to a field, with the phi's position. Only the last turn's is made.
    field_stores: Vec<(Value, usize)>,
    has_stores: bool,
}

impl Plan {
    fn new(front: &Front, planner: VectorPlanner) -> Option<Plan> {
        let (graph, of) = (&front.e.graph, front.of);
        let counter = front.counter().filter(|counter| counter.stride().is_some())?;
        if !of.is_left_only_from(graph, counter.branch()) || of.insts(graph).count() > MAX_SIZE {
            return None;
        }
        let phis = &graph[of.header].phis;
        let (mut accesses, mut field_stores) = (Vec::new(), Vec::new());
        for value in of.insts(graph).filter(|&value| counter.exit != Exit::Guard(value)) {
            let (op, args) = (graph[value].op, &graph[value].args);
            let (Op::Load(access) | Op::Store { access, .. }) = op else {
                op.is_pure().then_some(())?;
                continue;
            };
            if access.order != Order::Plain || access.kind == Kind::Ref || !front.is_invariant(*args.first()?)
            {
                return None;
            }
            let always_runs = front.always_runs(front.survey.home(value));
            match (access.place, op) {
                (Place::Element, Op::Load(_)) if always_runs && front.is_invariant(args[1]) => {
                    accesses.push(value)
                }
                (Place::Element, _) if front.step(args[1], None)? == Step::Constant(1) => {
                    accesses.push(value)
                }
                (Place::Field(_), Op::Store { .. }) if always_runs => field_stores
                    .push((value, phis.iter().position(|&phi| front.next_value(phi) == Some(args[1]))?)),
                _ => return None,
            }
        }

        let is_store = |&access: &Value| graph[access].ty == Type::Void;
        let has_stores = accesses.iter().any(is_store);
        let reductions: Vec<_> =
            phis.iter().copied().filter(|&phi| front.step(phi, None).is_none()).collect();
        let parts = match reductions[..] {
            [] if has_stores => vec![Part::new(front, planner, &accesses, None)?],
            [phi] if has_stores => vec![Part::new(front, planner, &accesses, Some(phi))?],
            [_, ..] if !has_stores => reductions
                .iter()
                .map(|&phi| Part::new(front, planner, &[], Some(phi)))
                .collect::<Option<_>>()?,
            _ => return None,
        };
        let hazards = hazards(front, &accesses, parts[0].body.shape.lanes)?;
        Some(Plan { counter, parts, hazards, field_stores, has_stores })
    }

    fn apply(self, front: &mut Front) {
        let of = front.of;
        let shapes = || self.parts.iter().map(|part| part.body.shape);
        let granule = shapes().map(|shape| if shape.is_masked { 1 } else { shape.lanes }).max().unwrap_or(1);
        let lanes = self.parts[0].body.shape.lanes;
        // A loop without a poll has few enough turns for an `int`.
        let turns = front.turns(&self.counter);
        let mut skips = front.is_less(turns, MIN_TURNS.max(granule).into());
        let turns = front.cast(Type::Int, turns);
        let turns = front.binary_with(Binary::And, turns, -i64::from(granule));
        for &pair in &self.hazards {
            let is_real = test_hazard(front, pair, lanes, turns);
            skips = front.binary(Binary::Or, skips, is_real);
        }

        let graph = &mut front.e.graph;
        let (entries, usual_turns) = (graph[of.preheader].frequency, of.usual_turns(graph));
        let [skipped, taken, rest] = [0.1, 0.9, 1.0].map(|share| graph.add_block(entries * share));
        let (phis, initial) = (graph[of.header].phis.clone(), of.initial_values(graph));
        front.block = taken;
        let mut values = front.values_after(turns);
        for Part { body, arguments, reduction } in self.parts {
            let args: Vec<_> =
                [turns].into_iter().chain(arguments.into_iter().map(|value| front.first(value))).collect();
            let op = Op::VectorLoop { id: front.e.graph.vector_loops.len() as u32, writes: self.has_stores };
            front.e.graph.vector_loops.push(body);
            let result =
                front.compute(op, reduction.map_or(Type::Void, |(phi, _)| front.e.graph[phi].ty), &args);
            if let Some((phi, op)) = reduction {
                let position =
                    phis.iter().position(|&known| known == phi).expect("it is a phi of the header");
                values[position] = front.binary(op, values[position], result);
            }
        }
        for (store, position) in self.field_stores {
            let (op, object) = (front.e.graph[store].op, front.e.graph[store].args[0]);
            front.compute(op, Type::Void, &[object, values[position]]);
        }

        let mut resumed = Vec::new();
        for ((phi, before), after) in phis.into_iter().zip(initial).zip(values) {
            let merged = front.e.graph.append(rest, Op::Phi, front.e.graph[phi].ty, &[before, after], None);
            let stamp = front.e.declared_stamp(phi);
            front.e.declare(merged, stamp);
            resumed.push(merged);
        }
        let graph = &mut front.e.graph;
        // Where one array is known to be on both sides, the old loop may well have all the work.
        if self.hazards.iter().all(|&[a, b]| graph[a].args[0] != graph[b].args[0]) {
            of.scale(graph, 3.0 / usual_turns);
        }
        of.enter_from(graph, rest, &resumed);
        graph.terminate(
            of.preheader,
            Terminator::Branch { condition: skips, then: skipped, otherwise: taken },
        );
        [skipped, taken].into_iter().for_each(|block| graph.terminate(block, Terminator::Jump(rest)));
    }
}

impl Part {
    /// Makes these accesses in their order, and any other loads as they are needed.
    fn new(
        front: &Front,
        planner: VectorPlanner,
        accesses: &[Value],
        reduction: Option<Value>,
    ) -> Option<Part> {
        // Narrower lanes do more turns at once.
        [Kind::Byte, Kind::Short, Kind::Int].into_iter().find_map(|int_kind| {
            let mut translator = Translator::new(front, int_kind);
            for &access in accesses {
                match front.e.graph[access].op {
                    Op::Load(_) => _ = translator.value(access)?,
                    _ => translator.store(access)?,
                }
            }
            let reduction = match reduction {
                Some(phi) => Some((phi, translator.reduce(phi)?)),
                None => None,
            };
            let Translator { steps, arguments, .. } = translator;
            Some(Part { body: VectorLoop { shape: planner(&steps)?, steps }, arguments, reduction })
        })
    }
}

/// The pairs of accesses that need a check at run time; or `None` if a pair is known to be too close.
fn hazards(front: &Front, accesses: &[Value], lanes: u32) -> Option<Vec<[Value; 2]>> {
    let (graph, mut pairs) = (&front.e.graph, Vec::new());
    for (n, &later) in accesses.iter().enumerate() {
        for &earlier in &accesses[..n] {
            let (a, b) = (&graph[earlier], &graph[later]);
            match (a.op, b.op) {
                (Op::Load(one) | Op::Store { access: one, .. }, Op::Store { access: other, .. })
                | (Op::Store { access: one, .. }, Op::Load(other))
                    if one.may_alias(other) => {}
                _ => continue,
            }
            let ((one_root, one), (other_root, other)) =
                (graph.split_constant(a.args[1]), graph.split_constant(b.args[1]));
            let is_close = (1..lanes as i32).contains(&other.wrapping_sub(one));
            match (one_root == other_root, a.args[0] == b.args[0]) {
                (true, _) if !is_close => {}
                (true, true) => return None,
                _ => pairs.push([earlier, later]),
            }
        }
    }
    (pairs.len() <= MAX_HAZARDS).then_some(pairs)
}

/// Computes whether a vector loop would change the order of two accesses to one element.
fn test_hazard(front: &mut Front, [earlier, later]: [Value; 2], lanes: u32, turns: Value) -> Value {
    let [(one_array, one), (other_array, other)] =
        [earlier, later].map(|access| (front.e.graph[access].args[0], front.e.graph[access].args[1]));
    let (one_first, other_first) = (front.first(one), front.first(other));
    // An element that stays the same is read once, so no turn may write it.
    let (gap, reach) = if front.is_invariant(one) {
        (front.binary(Binary::Sub, one_first, other_first), turns)
    } else if front.is_invariant(other) {
        (front.binary(Binary::Sub, other_first, one_first), turns)
    } else {
        // The later access must not be ahead of the earlier, by less than a vector.
        let lead = front.binary(Binary::Sub, other_first, one_first);
        (front.binary_with(Binary::Add, lead, -1), front.e.int(lanes as i32 - 1))
    };
    let (is_close, is_same) =
        (front.compare(Cond::Below, gap, reach), front.compare(Cond::Eq, one_array, other_array));
    front.binary(Binary::And, is_close, is_same)
}
