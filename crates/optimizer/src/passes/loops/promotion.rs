//! Keeps a field or an element that a loop updates in a phi, so that it is loaded only once, in front.
//!
//! The stores stay, so memory is right wherever the loop is left. The next turn no longer waits for them, and
//! a field such as an iterator's cursor can be the loop's counter.

use rustc_hash::FxHashMap;

use super::front::Front;
use super::hoisting::check_load;
use crate::emit::Effects;
use crate::ir::{Access, Constant, Kind, Op, Value};

/// Each takes a register for the whole loop.
const MAX_CELLS: usize = 4;

/// Tries each of some loads that could be made in front of the loop. Tells whether any was replaced.
pub(super) fn promote(front: &mut Front, loads: &[Value]) -> bool {
    let graph = &front.e.graph;
    if front.of.has_calls(graph) || !front.of.is_simple(graph, &front.survey.dominators) {
        return false;
    }
    loads.iter().filter(|&&load| promote_cell(front, load)).take(MAX_CELLS).count() > 0
}

fn promote_cell(front: &mut Front, load: Value) -> bool {
    let (graph, of) = (&front.e.graph, front.of);
    let Op::Load(cell) = graph[load].op else { return false };
    let (address, ty) = (graph[load].args.clone(), graph[load].ty);
    // A narrower store would truncate its value.
    let is_whole = matches!(cell.kind, Kind::Int | Kind::Long | Kind::Float | Kind::Double);
    let touches = |access: Access, args: &[Value]| access == cell && args.starts_with(&address);
    let mut others = Effects::default();
    for value in of.insts(graph) {
        if !matches!(graph[value].op, Op::Store { access, .. } if touches(access, &graph[value].args)) {
            others.add(graph[value].op);
        }
    }
    if !is_whole || others.may_change(cell) {
        return false;
    }

    check_load(front, load);
    let initial = front.compute(Op::Load(cell), ty, &address);
    let mut at_end = FxHashMap::from_iter([(of.preheader, initial)]);
    let mut phis = Vec::new();
    for &block in &of.blocks {
        let graph = &mut front.e.graph;
        let mut current = match graph[block].preds[..] {
            [pred] => at_end[&pred],
            _ => phis.push_mut((block, graph.append(block, Op::Phi, ty, &[], None))).1,
        };
        for value in graph[block].insts.clone() {
            match graph[value].op {
                Op::Store { access, .. } if touches(access, &graph[value].args) => {
                    current = graph[value].args[address.len()];
                }
                Op::Load(access) if touches(access, &graph[value].args) => {
                    // Simplification replaces this by `current`.
                    let args = [graph.constant(Constant::Int(1)), current, current];
                    (graph[value].op, graph[value].args) = (Op::Select, args[..].into());
                }
                _ => {}
            }
        }
        at_end.insert(block, current);
    }
    for (block, phi) in phis {
        front.e.graph[phi].args = front.e.graph[block].preds.iter().map(|pred| at_end[pred]).collect();
        front.survey.set_home(phi, block);
    }
    true
}
