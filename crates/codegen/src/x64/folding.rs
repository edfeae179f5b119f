//! Which instructions become part of the one that uses them: a comparison of its branch, a load of its arithmetic.
//!
//! A folded instruction makes no code in its own place. Its operands stay live until its user instead.

use optimizer::ir::{Binary, Block, Cond, Constant, Graph, Kind, Op, Order, Place, Terminator, Type, Value};

/// A load is not put off for more instructions than this, since its address holds registers meanwhile.
const MAX_DISTANCE: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// As an operand.
    count: u32,
    /// Whether it is needed as anything but the condition of a guard, branch or select.
    as_value: bool,
    in_state: bool,
    outside_block: bool,
    /// The last instruction to use it, unless that is a terminator.
    user: Option<Value>,
}

/// By value: whether it is folded.
pub fn choose(graph: &Graph) -> Vec<bool> {
    let usages = usages(graph);
    let mut folded = vec![false; graph.insts.len()];
    // By value: the place at which its code is made, counted back from the end of its block. A write to memory
    // counts as further than any load may move.
    let mut places = vec![0; graph.insts.len()];
    for &block in &graph.order {
        let mut place = 0;
        for &value in graph[block].insts.iter().rev() {
            let (inst, usage) = (&graph[value], usages[value.index()]);
            place += 1;
            let user_place = usage.user.map_or(0, |user| places[user.index()]);
            let is_single = usage.count == 1 && !usage.in_state && !usage.outside_block;
            let is_condition = !usage.as_value && !usage.in_state;
            let is_near = is_single && user_place != u32::MAX && place - user_place <= MAX_DISTANCE;
            let is_folded = match inst.op {
                Op::Compare(_) => {
                    let has_constant = inst.args.iter().any(|&arg| graph[arg].op.is_floating());
                    is_condition && (has_constant || !usage.outside_block)
                }
                Op::IsSubtype(_) => is_condition && is_single,
                Op::Binary(Binary::And) => is_near && (is_condition || is_tested_for_zero(graph, usage.user)),
                Op::Load(access) if access.place == Place::Raw => false,
                Op::Load(access) if !matches!(access.order, Order::Plain | Order::Immutable) => false,
                Op::Load(access) => is_near && (is_condition || takes_memory(graph, usage.user, access.kind)),
                Op::ArrayLength => is_near && takes_memory(graph, usage.user, Kind::Int),
                _ => false,
            };
            folded[value.index()] = is_folded;
            places[value.index()] = match is_folded {
                false => place,
                true if is_single => user_place,
                true => u32::MAX,
            };
            if !inst.op.is_removable() && !matches!(inst.op, Op::Guard { .. }) {
                place += MAX_DISTANCE;
            }
        }
        keep_null_checking_loads(graph, block, &mut folded);
    }
    folded
}

fn usages(graph: &Graph) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); graph.insts.len()];
    let mut blocks = vec![None; graph.insts.len()];
    let mut is_seen = vec![false; graph.states.len()];
    for &block in &graph.order {
        let data = &graph[block];
        data.insts.iter().for_each(|value| blocks[value.index()] = Some(block));
        let mut note = |value: Value, user: Option<Value>, is_condition: bool| {
            let usage = &mut usages[value.index()];
            (usage.count, usage.user) = (usage.count + 1, user);
            usage.as_value |= !is_condition;
            usage.outside_block |= blocks[value.index()] != Some(block);
        };
        for &user in data.phis.iter().chain(&data.insts) {
            let takes_condition = matches!(graph[user].op, Op::Guard { .. } | Op::Select);
            for (position, &arg) in graph[user].args.iter().enumerate() {
                note(arg, Some(user), takes_condition && position == 0);
            }
        }
        if let Some(operand) = data.terminator.operand() {
            note(operand, None, matches!(data.terminator, Terminator::Branch { .. }));
        }
        let states = data.insts.iter().filter_map(|&value| graph[value].state).chain(data.terminator.state());
        for state in states.filter(|state| !std::mem::replace(&mut is_seen[state.index()], true)) {
            graph.state_values(state).for_each(|value| usages[value.index()].in_state = true);
        }
    }
    usages
}

fn is_tested_for_zero(graph: &Graph, user: Option<Value>) -> bool {
    user.is_some_and(|user| graph[user].op == Op::Compare(Cond::Eq) && is_zero(graph, graph[user].args[1]))
}

pub fn is_zero(graph: &Graph, value: Value) -> bool {
    matches!(graph.as_constant(value), Some(Constant::Int(0) | Constant::Long(0) | Constant::Null))
}

/// Whether an instruction can have an operand of this kind in memory.
fn takes_memory(graph: &Graph, user: Option<Value>, kind: Kind) -> bool {
    use Binary::{Add, And, Div, Mul, Or, Sub, Xor};
    let is_whole = matches!(kind, Kind::Int | Kind::Long | Kind::Float | Kind::Double);
    match user.map(|user| graph[user].op) {
        Some(Op::Compare(_)) => is_whole || is_tested_for_zero(graph, user),
        Some(Op::Binary(And)) if kind.log_size() < Kind::Int.log_size() => {
            user.and_then(|user| graph.as_int(graph[user].args[1])) == Some((1 << (8 << kind.log_size())) - 1)
        }
        Some(Op::Binary(Add | Sub | Mul | And | Or | Xor)) => is_whole,
        Some(Op::Binary(Div)) => kind.ty().is_float(),
        _ => false,
    }
}

/// The reference that a guard requires not to be null, if that is all that it does.
pub fn null_checked(graph: &Graph, guard: Value) -> Option<Value> {
    let Op::Guard { expect: false, .. } = graph[guard].op else { return None };
    let test = &graph[graph[guard].args[0]];
    let is_null_test = test.op == Op::Compare(Cond::Eq) && graph[test.args[0]].ty == Type::Ref;
    (is_null_test && is_zero(graph, test.args[1])).then(|| test.args[0])
}

/// Whether an instruction begins by touching an object so near its start that null would fault.
pub fn dereferences(graph: &Graph, value: Value, object: Value) -> bool {
    const UNMAPPED_BYTES: u32 = 4096;
    let inst = &graph[value];
    let is_near = match inst.op {
        Op::ClassOf | Op::ArrayLength => true,
        Op::Load(access) | Op::Store { access, .. } => matches!(access.place, Place::Field(..UNMAPPED_BYTES)),
        _ => false,
    };
    is_near && inst.args[0] == object
}

/// A load that stays next to its null check can make that check by faulting.
fn keep_null_checking_loads(graph: &Graph, block: Block, folded: &mut [bool]) {
    for pair in graph[block].insts.windows(2) {
        if null_checked(graph, pair[0]).is_some_and(|object| dereferences(graph, pair[1], object)) {
            folded[pair[1].index()] = false;
        }
    }
}
