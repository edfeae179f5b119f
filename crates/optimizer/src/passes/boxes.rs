//! Turns each [`Op::Box`] that escape analysis has left into what `valueOf` does.

use crate::emit::Emitter;
use crate::ir::{
    Access, Block, Cond, Constant, Convert, Fence, Inst, Kind, Op, Order, Place, Terminator, Type, Value,
};

pub(super) fn expand(e: &mut Emitter) {
    let blocks = e.graph.blocks.len();
    for block in e.graph.order.clone() {
        while let Some(position) =
            e.graph[block].insts.iter().rposition(|&value| matches!(e.graph[value].op, Op::Box(_)))
        {
            expand_at(e, block, position);
        }
    }
    if e.graph.blocks.len() > blocks {
        e.graph.sort_blocks();
    }
}

/// The box becomes the phi of a new block, which takes over what follows it, so its users stay as they are.
fn expand_at(e: &mut Emitter, head: Block, position: usize) {
    let boxed = e.graph[head].insts[position];
    let Inst { op, args, state, .. } = e.graph[boxed].clone();
    let (Op::Box(field), &[class, primitive, cache, mut index]) = (op, &args[..]) else {
        unreachable!("it is a box")
    };
    let (size, count) = size_and_count(e, class, cache).expect("a box names its class and its cache");
    let graph = &mut e.graph;
    let frequency = graph[head].frequency;
    let [shared, fresh, tail] = [0.5, 0.5, 1.0].map(|share| graph.add_block(frequency * share));

    graph[tail].insts = graph[head].insts.split_off(position + 1);
    graph[head].insts.pop();
    graph[tail].terminator = std::mem::replace(&mut graph[head].terminator, Terminator::Unreachable);
    for successor in graph[tail].terminator.successors() {
        graph[successor].preds.iter_mut().filter(|pred| **pred == head).for_each(|pred| *pred = tail);
    }

    let is_long = graph[index].ty == Type::Long;
    let count =
        graph.constant(if is_long { Constant::Long(count.into()) } else { Constant::Int(count as i32) });
    let condition = graph.append(head, Op::Compare(Cond::Below), Type::Int, &[index, count], None);
    graph.terminate(head, Terminator::Branch { condition, then: shared, otherwise: fresh });

    if is_long {
        index = graph.append(shared, Op::Convert(Convert::Numeric), Type::Int, &[index], None);
    }
    let element = Op::Load(Access::new(Place::Element, Kind::Ref, Order::Immutable));
    let old = graph.append(shared, element, Type::Ref, &[cache, index], None);
    graph.terminate(shared, Terminator::Jump(tail));

    let new = graph.append(fresh, Op::New { size }, Type::Ref, &[class], state);
    graph.append(fresh, Op::Store { access: field, barrier: false }, Type::Void, &[new, primitive], None);
    graph.append(fresh, Op::Fence(Fence::StoreStore), Type::Void, &[new], None);
    graph.terminate(fresh, Terminator::Jump(tail));

    graph[boxed] = Inst { op: Op::Phi, ty: Type::Ref, args: [old, new].into_iter().collect(), state: None };
    graph[tail].phis.push(boxed);
}

/// The bytes of a new box, and the number of shared ones.
fn size_and_count(e: &mut Emitter, class: Value, cache: Value) -> Option<(u32, u32)> {
    let (Constant::Class(class), Constant::Object(cache)) =
        (e.graph.as_constant(class)?, e.graph.as_constant(cache)?)
    else {
        return None;
    };
    Some((e.world.class(class).instance_size?, e.world.describe_object(cache).length?))
}
