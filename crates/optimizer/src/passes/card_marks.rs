//! Removes card marks that the collector does not need.
//!
//! An object is young until the next safepoint, or else the heap treats all its cards as dirty. For an instance that holds
//! through later allocations too: one that collects dirties the cards of the frame's instances. And a card stays dirty until the
//! next safepoint, so two stores to one word need one mark.

use smallvec::SmallVec;

use crate::ir::{Constant, Graph, Op, Place, Terminator, Value};

/// Deeper nests of constructors are rare, and this keeps the pass linear.
const MOST_FRESH: usize = 8;
/// No card starts within a word of this size.
const OBJECT_ALIGNMENT: u32 = 8;

/// The objects that need no mark, oldest first.
type Fresh = SmallVec<[Value; MOST_FRESH]>;

pub(super) fn elide(graph: &mut Graph) {
    let mut fresh_after = vec![Fresh::new(); graph.blocks.len()];
    for n in 0..graph.order.len() {
        let block = graph.order[n];
        let on_entry = graph[block].preds.iter().map(|&pred| match graph[pred].terminator {
            Terminator::Try { handler, .. } if handler == block => Fresh::new(),
            _ => fresh_after[pred.index()].clone(),
        });
        let in_both = |a: Fresh, b: Fresh| a.into_iter().filter(|object| b.contains(object)).collect();
        let mut fresh = on_entry.reduce(in_both).unwrap_or_default();
        // The object and the aligned word of the last mark, since the last safepoint.
        let mut marked = None;
        for position in 0..graph[block].insts.len() {
            let value = graph[block].insts[position];
            let inst = &graph[value];
            marked = marked.filter(|_| !inst.op.is_safepoint());
            match inst.op {
                Op::New { .. } | Op::NewArray(_) => {
                    fresh.retain(|object| matches!(graph[*object].op, Op::New { .. }));
                    fresh.drain(..fresh.len().saturating_sub(MOST_FRESH - 1));
                    fresh.push(value);
                }
                Op::Store { access, barrier: true } => {
                    let is_null =
                        graph.as_constant(inst.args[access.place.operands()]) == Some(Constant::Null);
                    let mut barrier = !is_null && !fresh.contains(&inst.args[0]);
                    if let (true, Place::Field(offset)) = (barrier, access.place) {
                        let word = Some((inst.args[0], offset / OBJECT_ALIGNMENT));
                        barrier = std::mem::replace(&mut marked, word) != word;
                    }
                    graph[value].op = Op::Store { access, barrier };
                }
                op if op.is_safepoint() => fresh.clear(),
                _ => {}
            }
        }
        fresh_after[block.index()] = fresh;
    }
}
