//! Unrolls short counted loops that have no branch but their test.
//!
//! A new loop goes in front of the old one and does several iterations at a turn, for as long as that
//! many are left. The old loop does the rest. It stays the only way out, so nothing after it changes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::induction::Counter;
use super::loops::{self, Loop};
use crate::ir::{Binary, Block, Cond, Constant, Dominators, Graph, Op, StateId, Terminator, Type, Value};

const COPIES: i32 = 4;
const MAX_INSTRUCTIONS: usize = 24;
/// A loop must usually run this often, or most of its iterations would be left to the old loop.
const MIN_ITERATIONS: f32 = 16.0;

/// Tells whether it unrolled any loop.
pub(super) fn run(graph: &mut Graph) -> bool {
    let dominators = Dominators::new(graph);
    let loops = loops::find(graph, &dominators);
    let chosen: Vec<_> =
        loops.iter().filter_map(|found| Some((found, choose(graph, &dominators, found)?))).collect();
    chosen.iter().for_each(|&(found, counter)| unroll(graph, found, counter));
    if !chosen.is_empty() {
        graph.sort_blocks();
    }
    !chosen.is_empty()
}

fn choose(graph: &Graph, dominators: &Dominators, of: &Loop) -> Option<Counter> {
    let &[header, body] = &of.blocks[..] else { return None };
    let insts = || graph[header].insts.iter().chain(&graph[body].insts);
    let is_simple = insts().count() <= MAX_INSTRUCTIONS
        && insts().all(|&value| graph[value].op == Op::Poll || !graph[value].op.is_safepoint());
    if !is_simple || graph[body].frequency < graph[of.preheader].frequency * MIN_ITERATIONS {
        return None;
    }
    let is_invariant = |value| !insts().chain(&graph[header].phis).any(|&inside| inside == value);
    Counter::find(graph, dominators, of, is_invariant)
        .filter(|counter| !counter.tests_next && counter.is_tested_on_entry_to(body))
}

fn unroll(graph: &mut Graph, of: &Loop, counter: Counter) {
    let (preheader, header, body) = (of.preheader, of.header, of.blocks[1]);
    let turns = graph[body].frequency / COPIES as f32;
    let [new_header, new_body, rest] =
        [turns, turns, graph[preheader].frequency].map(|runs| graph.add_block(runs));
    graph[body].frequency = graph[preheader].frequency * COPIES as f32 / 2.0;

    let phis = graph[header].phis.clone();
    let on_entry: Vec<_> = graph.phi_arguments(preheader, header).collect();
    let on_repeat: Vec<_> = graph.phi_arguments(body, header).collect();
    let new_phis: Vec<_> = on_entry
        .iter()
        .map(|&value| graph.append(new_header, Op::Phi, graph[value].ty, &[value], None))
        .collect();

    let position = graph[header].preds.iter().position(|&pred| pred == preheader).expect("the edge exists");
    graph[header].preds[position] = rest;
    graph[rest].terminator = Terminator::Jump(header);
    phis.iter().zip(&new_phis).for_each(|(&phi, &value)| graph[phi].args[position] = value);
    graph.terminate(preheader, Terminator::Jump(new_header));

    let mut current = new_phis.clone();
    for copy in 0..COPIES {
        let mut copier =
            Copier { values: phis.iter().copied().zip(current).collect(), states: FxHashMap::default() };
        for value in [&graph[header].insts[..], &graph[body].insts].concat() {
            match graph[value].op {
                Op::Poll if copy == 0 => copier.copy(graph, value, new_header),
                Op::Poll => {}
                _ => copier.copy(graph, value, new_body),
            }
        }
        current = on_repeat.iter().map(|&value| copier.value(value)).collect();
    }
    new_phis.iter().zip(current).for_each(|(&phi, value)| graph[phi].args.push(value));
    graph.terminate(new_body, Terminator::Jump(new_header));

    let new_counter =
        new_phis[phis.iter().position(|&phi| phi == counter.phi).expect("the counter is a phi")];
    let condition = has_room(graph, preheader, new_header, counter, new_counter);
    graph.terminate(new_header, Terminator::Branch { condition, then: new_body, otherwise: rest });
}

/// The test that the counter is far enough from the limit for all the copies.
fn has_room(graph: &mut Graph, preheader: Block, header: Block, counter: Counter, value: Value) -> Value {
    let span = counter.stride * (COPIES - 1);
    let (clamp, extreme) = if span > 0 { (Binary::Max, i32::MIN) } else { (Binary::Min, i32::MAX) };
    let [bound, span] = [extreme + span, span].map(|number| graph.constant(Constant::Int(number)));
    let limit = graph.append(preheader, Op::Binary(clamp), Type::Int, &[counter.limit, bound], None);
    let limit = graph.append(preheader, Op::Binary(Binary::Sub), Type::Int, &[limit, span], None);
    let args = if counter.stride > 0 { [value, limit] } else { [limit, value] };
    graph.append(header, Op::Compare(Cond::Lt), Type::Int, &args, None)
}

/// What stands for the loop's values and states in one copy of it.
struct Copier {
    values: FxHashMap<Value, Value>,
    states: FxHashMap<StateId, StateId>,
}

impl Copier {
    fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    fn state(&mut self, graph: &mut Graph, original: StateId) -> StateId {
        if let Some(&copy) = self.states.get(&original) {
            return copy;
        }
        let mut state = graph[original].clone();
        state.parent = state.parent.map(|parent| self.state(graph, parent));
        state.map_values(|value| self.value(value));
        *self.states.entry(original).or_insert(graph.add_state(state))
    }

    fn copy(&mut self, graph: &mut Graph, original: Value, to: Block) {
        let args: SmallVec<[Value; 4]> = graph[original].args.iter().map(|&arg| self.value(arg)).collect();
        let state = graph[original].state.map(|state| self.state(graph, state));
        self.values.insert(original, graph.append(to, graph[original].op, graph[original].ty, &args, state));
    }
}
