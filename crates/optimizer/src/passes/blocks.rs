//! Making fewer blocks.

use crate::emit::Emitter;
use crate::ir::{Binary, Block, Graph, Op, Terminator, Type};

/// A branch that goes one way less often than this is cheaper to predict than to compute both sides of.
const MIN_PROBABILITY_FOR_SELECT: f32 = 0.2;
/// The most instructions that an arm may have, and the most selects that one branch may become.
const MAX_SELECT_WORK: usize = 2;

/// Appends each block that only one jump leads to, which has no phis left, to its predecessor.
pub(super) fn merge(graph: &mut Graph) {
    let mut order = std::mem::take(&mut graph.order);
    order.retain(|&block| {
        if block != Graph::ENTRY && graph[block].preds.is_empty() {
            return false;
        }
        while let Terminator::Jump(next) = graph[block].terminator
            && graph[next].preds.len() == 1
        {
            graph[next].preds.clear();
            let insts = std::mem::take(&mut graph[next].insts);
            let terminator = std::mem::replace(&mut graph[next].terminator, Terminator::Unreachable);
            for successor in terminator.successors() {
                graph[successor]
                    .preds
                    .iter_mut()
                    .filter(|pred| **pred == next)
                    .for_each(|pred| *pred = block);
            }
            graph[block].insts.extend(insts);
            graph[block].terminator = terminator;
        }
        true
    });
    graph.order = order;
}

/// Turns branches that only choose between values into selects. Tells whether there were any.
pub(super) fn form_selects(e: &mut Emitter) -> bool {
    let graph = &mut e.graph;
    let mut changed = false;
    for n in 0..graph.order.len() {
        let block = graph.order[n];
        let Terminator::Branch { condition, then, otherwise } = graph[block].terminator else { continue };
        let Terminator::Jump(join) = graph[then].terminator else { continue };
        if graph[otherwise].terminator != Terminator::Jump(join)
            || !suits_selects(graph, [then, otherwise], join)
        {
            continue;
        }
        for arm in [then, otherwise] {
            let insts = std::mem::take(&mut graph[arm].insts);
            graph[block].insts.extend(insts);
        }
        let [first, second] =
            [then, otherwise].map(|arm| graph[join].preds.iter().position(|&pred| pred == arm));
        let (first, second) = first.zip(second).expect("both arms lead to the join");
        for phi in graph[join].phis.clone() {
            let args = [condition, graph[phi].args[first], graph[phi].args[second]];
            graph[phi].args[first] = graph.append(block, Op::Select, graph[phi].ty, &args, None);
        }
        graph.retarget(block, Terminator::Jump(then));
        graph.retarget(otherwise, Terminator::Unreachable);
        changed = true;
    }
    if changed {
        graph.sort_blocks();
    }
    changed
}

fn suits_selects(graph: &Graph, arms: [Block; 2], join: Block) -> bool {
    let is_cheap = |op, ty: Type| match op {
        Op::Binary(op) => !ty.is_float() && !matches!(op, Binary::Div | Binary::Rem),
        Op::Unary(_) | Op::Convert(_) => !ty.is_float(),
        _ => false,
    };
    let has_cheap_work = |arm: Block| {
        let insts = &graph[arm].insts;
        insts.len() <= MAX_SELECT_WORK
            && insts.iter().all(|&value| is_cheap(graph[value].op, graph[value].ty))
    };
    if !arms.into_iter().all(has_cheap_work) {
        return false;
    }
    let inputs = graph.phi_arguments(arms[0], join).zip(graph.phi_arguments(arms[1], join));
    let choices: Vec<_> = inputs.filter(|(a, b)| a != b).collect();
    let [a, b] = arms.map(|arm| graph[arm].frequency);
    let is_unpredictable = a.min(b) >= (a + b) * MIN_PROBABILITY_FOR_SELECT;
    let is_worthwhile = |&(a, b)| match (graph.as_int(a), graph.as_int(b)) {
        (Some(0), Some(1)) | (Some(1), Some(0)) => true,
        _ => is_unpredictable && !graph[a].ty.is_float(),
    };
    choices.len() <= MAX_SELECT_WORK && choices.iter().all(is_worthwhile)
}
