//! Copies the body of a hot innermost loop where that lets something fold.
//!
//! | Change | When | What folds |
//! | --- | --- | --- |
//! | Removal | The loop only counts | All of it, with no copy |
//! | Full unrolling | The turns are few and constant | The counter, and the loop itself |
//! | Unswitching | A branch has an invariant condition | That branch, in each of two loops |
//! | Peeling | An invariant guard may not become a predicate | That guard, once the first turn has passed it |

use super::copying::{Copier, Shortcut, can_copy};
use super::front::{Front, Survey};
use super::induction::{Exit, Relation};
use super::{Loop, closing, hoisting};
use crate::emit::Emitter;
use crate::ir::{Binary, Block, Op, Reason, Terminator, Value};

/// The most instructions that copying may add for one loop.
const MAX_GROWTH: usize = 160;
/// The most for all loops in one round.
const MAX_TOTAL_GROWTH: usize = 600;
const MAX_UNROLLED_TURNS: i64 = 8;
/// A loop is hot if it goes round this often for each call of the compiled method.
const MIN_FREQUENCY: f32 = 2.0;
/// A loop must usually go round this often for unswitching or peeling to pay.
const MIN_TURNS: f32 = 4.0;

enum Change {
    /// The branch in a block stays so many times, and then leaves.
    Unroll {
        block: Block,
        stay: Block,
        turns: i64,
    },
    Unswitch(Block),
    Peel,
}

/// Changes each loop at most once. Tells whether the graph needs simplifying, after which more may be possible.
pub(in crate::passes) fn run(e: &mut Emitter) -> bool {
    let Some((mut survey, loops)) = Survey::new(&e.graph) else { return false };
    let (mut changed, mut chosen, mut total_growth) = (false, Vec::new(), 0);
    for current in &loops {
        let graph = &e.graph;
        let size = current.insts(graph).count() + current.blocks.len();
        let is_hot = current.usual_turns(graph) * graph[current.preheader].frequency >= MIN_FREQUENCY;
        if !is_hot
            || size > MAX_GROWTH
            || current.has_calls(graph)
            || !can_copy(graph, &survey.dominators, current)
        {
            continue;
        }
        let mut front = Front::new(e, &mut survey, current);
        if hoisting::hoist(&mut front) || remove_if_empty(&mut front) {
            changed = true;
        } else if let Some((change, growth)) = choose(&mut front)
            && total_growth + growth <= MAX_TOTAL_GROWTH
        {
            total_growth += growth;
            chosen.push((current, change));
        }
    }
    if chosen.is_empty() && !changed {
        return false;
    }
    closing::close(e, &survey, &chosen.iter().map(|&(current, _)| current).collect::<Vec<_>>());
    for (current, change) in chosen {
        let mut copier = Copier::new(e, current);
        match change {
            Change::Unroll { block, stay, turns } => unroll(&mut copier, current, block, stay, turns),
            Change::Unswitch(block) => unswitch(&mut copier, &survey, current, block),
            Change::Peel => peel(&mut copier, current, Shortcut::None, 1),
        }
    }
    e.graph.sort_blocks();
    true
}

/// Starts a loop that only counts at its last test, which then fails.
fn remove_if_empty(front: &mut Front) -> bool {
    let (graph, of) = (&front.e.graph, front.of);
    let Some(counter) = front.counter().filter(|counter| counter.stride().is_some()) else { return false };
    let has_no_effect = |value: Value| {
        graph[value].op.is_removable() || graph[value].op == Op::Poll || counter.exit == Exit::Guard(value)
    };
    let is_empty = of.insts(graph).all(has_no_effect)
        && of.is_left_only_from(graph, counter.branch())
        && graph[of.header].phis.iter().all(|&phi| front.step(phi, None).is_some());
    if !is_empty || !front.can_bound(&counter) {
        return false;
    }
    front.bound(&counter);
    let turns = front.turns(&counter);
    let turns = front.binary_with(Binary::Max, turns, 0);
    let values = front.values_after(turns);
    of.enter_from(&mut front.e.graph, of.preheader, &values);
    match counter.exit {
        Exit::Branch { leave, .. } => {
            let share = 1.0 / front.runs(of.header);
            of.scale(&mut front.e.graph, share);
            front.e.graph.retarget(counter.block, Terminator::Jump(leave));
        }
        Exit::Guard(guard) => {
            let fails = matches!(front.e.graph[guard].op, Op::Guard { expect: false, .. });
            front.e.graph[guard].args[0] = front.e.int(fails.into());
        }
    }
    true
}

/// A change, and how many instructions it adds.
fn choose(front: &mut Front) -> Option<(Change, usize)> {
    let (graph, of) = (&front.e.graph, front.of);
    let size = of.insts(graph).count() + of.blocks.len();
    if let Some((block, stay, turns)) = constant_turns(front)
        && (0..=MAX_UNROLLED_TURNS).contains(&turns)
        && size * turns as usize <= MAX_GROWTH
    {
        return Some((Change::Unroll { block, stay, turns }, size * turns as usize));
    }
    if of.usual_turns(graph) < MIN_TURNS {
        return None;
    }
    let is_invariant_guard = |&value: &Value| {
        matches!(graph[value].op, Op::Guard { site, .. } if site.reason != Reason::Proviso)
            && front.is_invariant(graph[value].args[0])
    };
    let mut inevitable = of.blocks.iter().filter(|&&block| front.always_runs(block));
    if inevitable.any(|&block| graph[block].insts.iter().any(is_invariant_guard)) {
        return Some((Change::Peel, size));
    }
    let is_invariant_branch = |&&block: &&Block| {
        matches!(graph[block].terminator, Terminator::Branch { condition, .. } if front.is_invariant(condition))
            && front.runs(block) >= MIN_TURNS
    };
    of.blocks.iter().find(is_invariant_branch).map(|&block| (Change::Unswitch(block), size))
}

/// The block whose branch ends the loop, the successor that stays, and how often it is taken.
fn constant_turns(front: &Front) -> Option<(Block, Block, i64)> {
    let (graph, counter) = (&front.e.graph, front.counter()?);
    let Exit::Branch { stay, .. } = counter.exit else { return None };
    let initial = graph[counter.phi].args[front.of.entry_position(graph)];
    // Numbers this small cannot overflow in so few turns.
    let small = |number: i64| i16::try_from(number).ok().map(i64::from);
    let first = |side| {
        let (root, offset) = graph.split_constant(side);
        Some(
            small(graph.as_integer(if root == counter.phi { initial } else { root })?)?
                + small(offset.into())?,
        )
    };
    let distance =
        first(counter.high)? - first(counter.low)? + i64::from(counter.relation == Relation::LessOrEqual);
    let stride = small(counter.stride()?)?;
    (distance >= 0).then(|| (counter.block, stay, (distance + stride - 1) / stride))
}

fn peel(copier: &mut Copier, of: &Loop, shortcut: Shortcut, turns: i64) {
    let share = 1.0 / of.usual_turns(&copier.e.graph).max(1.0);
    let end = (0..turns).fold(copier.entry(), |from, _| copier.turn(&from, shortcut, |_| share));
    of.enter_from(&mut copier.e.graph, end.block, &end.values);
}

/// What is left of the loop is the part of a turn up to the test that fails.
fn unroll(copier: &mut Copier, of: &Loop, block: Block, stay: Block, turns: i64) {
    let share = 1.0 / of.usual_turns(&copier.e.graph).max(1.0);
    peel(copier, of, Shortcut::Jump(block, stay), turns);
    let graph = &mut copier.e.graph;
    of.scale(graph, share);
    graph[of.header].frequency = graph[of.preheader].frequency;
    let leave = graph[block].terminator.successors().into_iter().find(|&successor| successor != stay);
    graph.retarget(block, Terminator::Jump(leave.expect("a branch has two successors")));
}

/// A copy takes the branch one way, and the loop itself the other.
fn unswitch(copier: &mut Copier, survey: &Survey, of: &Loop, block: Block) {
    let graph = &copier.e.graph;
    let Terminator::Branch { condition, then, otherwise } = graph[block].terminator else {
        unreachable!("it was chosen for its branch")
    };
    let probability = graph[then].frequency / (graph[then].frequency + graph[otherwise].frequency);
    let [entries, headers] = [of.preheader, of.header].map(|block| graph[block].frequency);
    // All that runs under one side of the branch goes to one of the loops.
    let share = |side, share: f32, block| {
        if of.contains(side) && of.contains(block) && survey.dominators.dominates(side, block) {
            1.0
        } else {
            share
        }
    };
    let entry = copier.entry();
    let [yes, no] = copier.fork(&entry, condition, [entries * probability, entries * (1.0 - probability)]);
    let header = copier.start_loop(&yes, headers * probability);
    let end = copier.turn(&header, Shortcut::Jump(block, then), |block| share(then, probability, block));
    copier.join(&end, header.block);

    let graph = &mut copier.e.graph;
    of.blocks.iter().for_each(|&block| graph[block].frequency *= share(otherwise, 1.0 - probability, block));
    of.enter_from(graph, no.block, &no.values);
    graph.retarget(block, Terminator::Jump(otherwise));
}
