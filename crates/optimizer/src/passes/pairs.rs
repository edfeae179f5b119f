//! Removes what the next few instructions undo: a store that is overwritten, and an unlocking before a locking.
//!
//! Nothing with a frame state may come between the two, since the interpreter would see the difference.

use smallvec::SmallVec;

use crate::ir::{Access, Graph, Kind, Op, Order, Place, Value};

/// How many instructions may be waiting for their partners.
const MAX_WAITING: usize = 8;

pub(super) fn remove(graph: &mut Graph) {
    for n in 0..graph.order.len() {
        let block = graph.order[n];
        let mut insts = std::mem::take(&mut graph[block].insts);
        // Positions of stores that nothing has read, and of unlockings.
        let mut waiting: SmallVec<[usize; MAX_WAITING]> = SmallVec::new();
        for position in 0..insts.len() {
            let inst = &graph[insts[position]];
            let is_undone = |&earlier: &usize| {
                let earlier = &graph[insts[earlier]];
                match (earlier.op, inst.op) {
                    (Op::Store { access, .. }, Op::Store { access: again, .. }) if access == again => {}
                    (Op::MonitorExit, Op::MonitorEnter) => {}
                    _ => return false,
                }
                earlier.args[0] == inst.args[0]
            };
            if let Some(found) = waiting.iter().position(is_undone) {
                insts[waiting.remove(found)] = Value::NONE;
                if inst.op == Op::MonitorEnter {
                    insts[position] = Value::NONE;
                    continue;
                }
            }
            waiting.retain(|&mut earlier| may_wait(graph[insts[earlier]].op, inst.op));
            let may_be_undone = matches!(
                inst.op,
                Op::MonitorExit
                    | Op::Store { access: Access { place: Place::Field(_), order: Order::Plain, .. }, .. }
            );
            if may_be_undone && waiting.len() < MAX_WAITING {
                waiting.push(position);
            }
        }
        insts.retain(|&value| value != Value::NONE);
        graph[block].insts = insts;
    }
}

/// Whether an instruction can still be removed once another has followed it.
fn may_wait(earlier: Op, later: Op) -> bool {
    match (earlier, later) {
        (Op::MonitorExit, _) => !later.has_state(),
        (Op::Store { access, .. }, Op::Load(load)) => later.is_removable() && !load.may_alias(access),
        // A store of a reference may publish the object.
        (_, Op::Store { access, .. }) => access.order == Order::Plain && access.kind != Kind::Ref,
        _ => later.is_pure(),
    }
}
