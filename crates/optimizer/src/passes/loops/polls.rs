//! Takes the safepoint poll out of an innermost counted loop that makes no call.
//!
//! Nearly all such loops are short, and a predicate says so. One that has turned out long is *strip mined*:
//! a new loop around it polls, and lets it do a bounded number of turns at a time.

use super::front::Front;
use super::induction::{Counter, Exit, Relation, Step};
use crate::ir::{Binary, Block, Graph, Op, Reason, Terminator, Type, Value};

/// A few milliseconds' worth, for a loop that makes no call.
const MAX_TURNS_WITHOUT_POLL: i64 = 1 << 18;
/// The turns in one strip.
const STRIP: i64 = 1 << 13;

pub(super) fn can_remove(front: &mut Front, counter: &Counter) -> bool {
    front.of.is_innermost
        && front.poll().is_some()
        && !front.of.has_calls(&front.e.graph)
        && front.can_bound(counter)
}

/// Removes the poll, unless the loop has lost that bet before.
pub(super) fn bet_on_shortness(front: &mut Front, counter: &Counter) -> bool {
    if !front.allows(Reason::LongLoop) {
        return false;
    }
    front.bound(counter);
    let distance = front.distance(counter);
    let is_short = front.is_less(distance, MAX_TURNS_WITHOUT_POLL * counter.stride().unwrap_or(1));
    front.predicate(is_short, true, Reason::LongLoop);
    front.e.graph[front.of.header].insts.remove(0);
    true
}

/// Strip mines a loop if it tests an invariant limit before any side effect
/// or as the last thing in a turn.
pub(super) fn strip_mine(front: &mut Front) {
    let Some(counter) = front.counter().filter(|counter| can_remove(front, counter)) else { return };
    let rises = counter.fall == 0;
    let has_limit = counter.relation != Relation::Unequal && (rises || counter.rise == Step::NONE);
    let (Some(stride), Some(resumed), true) = (counter.stride(), resumption(front, &counter), has_limit)
    else {
        return;
    };
    front.bound(&counter);
    let (stay, leave) = match counter.exit {
        Exit::Branch { stay, leave } => (stay, leave),
        Exit::Guard(guard) => branch_at(&mut front.e.graph, counter.block, guard),
    };

    let of = front.of;
    let (initial, entries) = (of.initial_values(&front.e.graph), front.e.graph[of.preheader].frequency);
    let [outer, strip_end, again] = [entries; 3].map(|frequency| front.e.graph.add_block(frequency));
    let mut phis = Vec::new();
    for ((phi, first), next) in front.e.graph[of.header].phis.clone().into_iter().zip(initial).zip(resumed) {
        let copy = front.e.graph.append(outer, Op::Phi, front.e.graph[phi].ty, &[first, next], None);
        let stamp = front.e.declared_stamp(phi);
        front.e.declare(copy, stamp);
        phis.push(copy);
    }
    let state = front.state_with(&phis);
    front.e.graph.append(outer, Op::Poll, Type::Void, &[], Some(state));
    front.e.graph[of.header].insts.remove(0);

    front.block = outer;
    let (moving, limit) = if rises { (counter.low, counter.high) } else { (counter.high, counter.low) };
    let (start, ty) = (front.value_with(moving, &phis), front.e.graph[limit].ty);
    let (start, wide_limit) = (front.cast(Type::Long, start), front.cast(Type::Long, limit));
    let end = front.binary_with(Binary::Add, start, if rises { STRIP * stride } else { -STRIP * stride });
    let end = front.binary(if rises { Binary::Min } else { Binary::Max }, end, wide_limit);
    let end = front.cast(ty, end);

    let graph = &mut front.e.graph;
    of.enter_from(graph, outer, &phis);
    graph.terminate(of.preheader, Terminator::Jump(outer));
    graph.terminate(again, Terminator::Jump(outer));
    let mut test = graph[counter.block].terminator.clone();
    let condition = test.operand().expect("a branch has a condition");
    let mut args = graph[condition].args.clone();
    args.iter_mut().filter(|arg| **arg == limit).for_each(|arg| *arg = end);
    let within_strip = graph.append(counter.block, graph[condition].op, Type::Int, &args, None);
    graph.redirect(counter.block, leave, strip_end);
    graph[counter.block].terminator.map_operand(|_| within_strip);
    // The old test is made again, so that the loop itself has only the new one.
    let args = graph[condition].args.clone();
    let goes_on = graph.append(strip_end, graph[condition].op, Type::Int, &args, None);
    test.map_operand(|_| goes_on);
    test.map_successors(|successor| if successor == stay { again } else { successor });
    graph.terminate(strip_end, test);
}

/// The values of the header's phis with which the next strip goes on as this one would have.
fn resumption(front: &Front, counter: &Counter) -> Option<Vec<Value>> {
    let (graph, header) = (&front.e.graph, front.of.header);
    let insts = &graph[counter.block].insts[..];
    let (before, after, latch) = match counter.exit {
        Exit::Branch { stay, .. } => (insts, &graph[stay].insts[..], stay),
        Exit::Guard(guard) => {
            let position = insts.iter().position(|&value| value == guard)?;
            (&insts[..position], &insts[position + 1..], counter.block)
        }
    };
    let is_harmless = |&value: &Value| {
        graph[value].op.is_removable() || matches!(graph[value].op, Op::Guard { .. } | Op::Poll)
    };
    if counter.block == header && before.iter().all(is_harmless) {
        return Some(graph[header].phis.clone());
    }
    let ends_turn = after.is_empty() && graph[latch].terminator == Terminator::Jump(header);
    ends_turn.then(|| graph.phi_arguments(latch, header).collect())
}

/// Ends a block at a guard, with a branch. Gives the rest of the block, and the one that deoptimises.
fn branch_at(graph: &mut Graph, block: Block, guard: Value) -> (Block, Block) {
    let (Op::Guard { expect, site }, Some(state)) = (graph[guard].op, graph[guard].state) else {
        unreachable!("it is a guard")
    };
    let [stay, leave] = [graph[block].frequency, 0.0].map(|frequency| graph.add_block(frequency));
    let position = graph[block].insts.iter().position(|&value| value == guard).expect("it is in the block");
    graph[stay].insts = graph[block].insts.drain(position..).skip(1).collect();
    graph[stay].terminator = graph[block].terminator.clone();
    for successor in graph[stay].terminator.successors() {
        graph[successor].preds.iter_mut().filter(|pred| **pred == block).for_each(|pred| *pred = stay);
    }
    graph.terminate(leave, Terminator::Deoptimize { state, site });
    let (then, otherwise) = if expect { (stay, leave) } else { (leave, stay) };
    graph.terminate(block, Terminator::Branch { condition: graph[guard].args[0], then, otherwise });
    (stay, leave)
}
