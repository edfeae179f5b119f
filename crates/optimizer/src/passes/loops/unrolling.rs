//! Unrolls small counted loops.
//!
//! A new loop goes in front of the old one and does several turns at once, with one test at its end, for as long
//! as that many are left. The old loop does the rest.
//!
//! In a hash such as `h = 31 * h + x`, each turn waits for the last one's product. So the copies start from 0, and
//! the old `h`, times a power of the factor, is added afterwards.

use super::copying::{Copier, Shortcut, can_copy};
use super::front::{Front, Survey};
use super::induction::{Counter, Exit, Step};
use super::{Loop, closing};
use crate::emit::Emitter;
use crate::ir::{Binary, Cond, Constant, Graph, Op, Type, Value};

/// The most instructions and blocks that the copies may have together.
const MAX_SIZE: usize = 100;
/// A loop must usually go round this often for each copy, or too many of its turns would be left to the old loop.
const MIN_TURNS_PER_COPY: f32 = 4.0;
/// A loop is hot if it goes round this often for each call of the compiled method.
const MIN_FREQUENCY: f32 = 4.0;

/// Tells whether it unrolled any loop.
pub(in crate::passes) fn run(e: &mut Emitter) -> bool {
    let Some((mut survey, loops)) = Survey::new(&e.graph) else { return false };
    let mut chosen = Vec::new();
    for current in &loops {
        if let Some(copies) = copies(&e.graph, current)
            && can_copy(&e.graph, &survey.dominators, current)
            && Front::new(e, &mut survey, current).counter().is_some_and(|counter| counter.stride().is_some())
        {
            chosen.push((current, copies));
        }
    }
    if chosen.is_empty() {
        return false;
    }
    closing::close(e, &survey, &chosen.iter().map(|&(current, _)| current).collect::<Vec<_>>());
    for (current, copies) in chosen {
        unroll(&mut Front::new(e, &mut survey, current), copies);
    }
    e.graph.sort_blocks();
    true
}

/// How many copies are worth making.
fn copies(graph: &Graph, of: &Loop) -> Option<i64> {
    let (size, turns) = (of.insts(graph).count() + of.blocks.len(), of.usual_turns(graph));
    let is_simple = of.is_innermost
        && !of.has_calls(graph)
        && of.insts(graph).all(|value| graph[value].op == Op::Poll || !graph[value].op.is_safepoint());
    let fits =
        |&copies: &i64| size * copies as usize <= MAX_SIZE && turns >= MIN_TURNS_PER_COPY * copies as f32;
    [4, 2]
        .into_iter()
        .find(fits)
        .filter(|_| is_simple && turns * graph[of.preheader].frequency >= MIN_FREQUENCY)
}

fn unroll(front: &mut Front, copies: i64) {
    let (of, counter) = (front.of, front.counter().expect("it was chosen for its counter"));
    let turns = front.turns(&counter);
    let is_short = front.is_less(turns, copies);
    let (ty, step) = (front.e.graph[counter.phi].ty, front.step(counter.phi, None).unwrap_or(Step::NONE));
    let whole_turns = front.binary_with(Binary::And, turns, -copies);
    let (first, change) = (front.first(counter.phi), front.advance(ty, step, whole_turns));
    let last = front.binary(Binary::Add, first, change);

    let graph = &front.e.graph;
    let position = graph[of.header].phis.iter().position(|&phi| phi == counter.phi).expect("it is a phi");
    let (entries, usual_turns) = (graph[of.preheader].frequency, of.usual_turns(graph));
    let rounds = entries * usual_turns / copies as f32;
    let hashes = hashes(front, &counter);
    let mut copier = Copier::new(front.e, of);
    let entry = copier.entry();
    let [short, long] = copier.fork(&entry, is_short, [entries * 0.1, entries * 0.9]);
    let header = copier.start_loop(&long, rounds);
    let share = |block| if of.contains(block) { 1.0 / copies as f32 } else { 0.5 / copies as f32 };
    let mut end = header.clone();
    for &(n, _) in &hashes {
        end.values[n] = copier.e.constant(Constant::zero(copier.e.graph[end.values[n]].ty));
    }
    for _ in 0..copies {
        end = copier.turn(&end, Shortcut::past(&counter), share);
    }
    for (n, factor) in hashes {
        let (graph, mut power) = (&mut copier.e.graph, factor);
        let ty = graph[factor].ty;
        for _ in 1..copies {
            power = graph.append(long.block, Op::Binary(Binary::Mul), ty, &[power, factor], None);
        }
        let old = graph.append(end.block, Op::Binary(Binary::Mul), ty, &[header.values[n], power], None);
        end.values[n] = graph.append(end.block, Op::Binary(Binary::Add), ty, &[end.values[n], old], None);
    }
    let is_done = copier.e.graph.append(
        end.block,
        Op::Compare(Cond::Eq),
        Type::Int,
        &[end.values[position], last],
        None,
    );
    let [done, again] = copier.fork(&end, is_done, [entries * 0.9, rounds]);
    copier.join(&again, header.block);
    let rest = copier.junction(entries);
    copier.join(&short, rest.block);
    copier.join(&done, rest.block);
    of.scale(&mut front.e.graph, copies as f32 / 2.0 / usual_turns);
    of.enter_from(&mut front.e.graph, rest.block, &rest.values);
}

/// The positions of the phis that are hashes, with their factors. Nothing may see a hash between the copies.
fn hashes(front: &Front, counter: &Counter) -> Vec<(usize, Value)> {
    let (graph, of) = (&front.e.graph, front.of);
    let has_state = |value: Value| graph[value].state.is_some() && counter.exit != Exit::Guard(value);
    if of.insts(graph).any(has_state) || !of.is_left_only_from(graph, counter.branch()) {
        return Vec::new();
    }
    let users = || of.blocks.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].insts));
    let only_user = |value: Value| {
        let mut uses = users().flat_map(|&user| graph[user].args.iter().map(move |&arg| (user, arg)));
        let is_tested = of.blocks.iter().any(|&block| graph[block].terminator.operand() == Some(value));
        let (user, _) = uses.find(|&(_, arg)| arg == value)?;
        (!is_tested && uses.all(|(_, arg)| arg != value)).then_some(user)
    };
    let factor = |phi: Value| {
        let product = only_user(phi).filter(|&product| graph[product].op == Op::Binary(Binary::Mul))?;
        let sum = only_user(product).filter(|&sum| graph[sum].op == Op::Binary(Binary::Add))?;
        let factor = graph[product].args[1];
        (graph.as_integer(factor).is_some()
            && only_user(sum) == Some(phi)
            && front.next_value(phi) == Some(sum))
        .then_some(factor)
    };
    graph[of.header].phis.iter().enumerate().filter_map(|(n, &phi)| Some((n, factor(phi)?))).collect()
}
