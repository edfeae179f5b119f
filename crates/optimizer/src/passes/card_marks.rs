//! Removes card marks that the collector does not need.
//!
//! An object is young until the next safepoint, or else the heap treats all its cards as dirty.

use crate::ir::{Constant, Graph, Op, Terminator, Value};

pub(super) fn elide(graph: &mut Graph) {
    // For each block, the object allocated since the last safepoint before its end.
    let mut fresh_after: Vec<Option<Value>> = vec![None; graph.blocks.len()];
    for n in 0..graph.order.len() {
        let block = graph.order[n];
        let mut on_entry = graph[block].preds.iter().map(|&pred| match graph[pred].terminator {
            Terminator::Try { handler, .. } if handler == block => None,
            _ => fresh_after[pred.index()],
        });
        let mut fresh = on_entry.next().flatten().filter(|&first| on_entry.all(|other| other == Some(first)));
        for position in 0..graph[block].insts.len() {
            let value = graph[block].insts[position];
            let inst = &graph[value];
            match inst.op {
                Op::New { .. } | Op::NewArray(_) => fresh = Some(value),
                Op::Store { access, barrier: true } => {
                    let is_null =
                        graph.as_constant(inst.args[access.place.operands()]) == Some(Constant::Null);
                    graph[value].op = Op::Store { access, barrier: !is_null && fresh != Some(inst.args[0]) };
                }
                op if op.is_safepoint() => fresh = None,
                _ => {}
            }
        }
        fresh_after[block.index()] = fresh;
    }
}
