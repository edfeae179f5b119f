//! Checks the invariants of the IR.
//!
//! The typing rules are also what keeps a raw reference from outliving a safepoint: nothing turns a
//! `Ref` into a number or a number into a `Ref`, and every access to the heap takes its base as a `Ref`.

use super::{
    Atomic, Binary, Block, Constant, Convert, Dominators, Graph, Op, Place, StateId, Terminator, Type, Value,
};

/// Checks a graph, and describes the first fault in it.
pub fn verify(graph: &Graph) -> Result<(), String> {
    let mut verifier =
        Verifier { graph, dominators: Dominators::new(graph), definitions: vec![None; graph.insts.len()] };
    for &block in &graph.order {
        verifier.define(block).map_err(|fault| format!("b{}: {fault}", block.0))?;
    }
    for &block in &graph.order {
        verifier.check_block(block).map_err(|fault| format!("b{}: {fault}", block.0))?;
    }
    Ok(())
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// A block and a position in it. Phis are at 0, and the terminator at the greatest.
type Point = (Block, usize);

struct Verifier<'a> {
    graph: &'a Graph,
    dominators: Dominators,
    /// The point from which each value can be used.
    definitions: Vec<Option<Point>>,
}

impl Verifier<'_> {
    fn define(&mut self, block: Block) -> Result<(), String> {
        let data = &self.graph[block];
        let phis = data.phis.iter().map(|&phi| (phi, 0));
        for (value, position) in phis.chain(data.insts.iter().copied().zip(1..)) {
            let op = self.graph[value].op;
            ensure!(!op.is_floating() && (op == Op::Phi) == (position == 0), "v{} is misplaced", value.0);
            let point = match data.terminator {
                Terminator::Try { normal, .. } if position == data.insts.len() && position > 0 => (normal, 0),
                _ => (block, position),
            };
            ensure!(self.definitions[value.index()].replace(point).is_none(), "v{} is placed twice", value.0);
        }
        Ok(())
    }

    fn check_block(&self, block: Block) -> Result<(), String> {
        let (graph, data) = (self.graph, &self.graph[block]);
        for &pred in &data.preds {
            ensure!(graph[pred].terminator.successors().contains(&block), "b{} does not lead here", pred.0);
            let jumps = matches!(graph[pred].terminator, Terminator::Jump(_));
            ensure!(
                jumps || (data.preds.len() == 1 && data.phis.is_empty()),
                "the edge from b{} is critical",
                pred.0
            );
        }
        for successor in data.terminator.successors() {
            let edges = graph[successor].preds.iter().filter(|&&pred| pred == block).count();
            ensure!(edges == 1, "b{} lists this block {edges} times", successor.0);
        }
        for &phi in &data.phis {
            ensure!(graph[phi].args.len() == data.preds.len(), "v{} has the wrong number of inputs", phi.0);
            for (&arg, &pred) in graph[phi].args.iter().zip(&data.preds) {
                self.check_operand(arg, (pred, usize::MAX))?;
                ensure!(graph[arg].ty == graph[phi].ty, "v{} has an input of another type", phi.0);
            }
        }
        for (&value, position) in data.insts.iter().zip(1..) {
            let inst = &graph[value];
            inst.args.iter().try_for_each(|&arg| self.check_operand(arg, (block, position)))?;
            ensure!(self.is_well_typed(value), "v{} is ill-typed", value.0);
            ensure!(
                inst.state.is_some() == inst.op.has_state(),
                "v{} lacks a state, or has one too many",
                value.0
            );
            inst.state.map_or(Ok(()), |state| self.check_state(state, (block, position)))?;
        }
        self.check_terminator(block)
    }

    fn check_terminator(&self, block: Block) -> Result<(), String> {
        let (graph, data) = (self.graph, &self.graph[block]);
        let operand = data.terminator.operand();
        operand.map_or(Ok(()), |value| self.check_operand(value, (block, usize::MAX)))?;
        let ty = operand.map_or(Type::Void, |value| graph[value].ty);
        let ends_by_throwing = data.insts.last().is_some_and(|&last| graph[last].op.can_throw());
        match data.terminator {
            Terminator::Branch { .. } | Terminator::Switch { .. } => {
                ensure!(ty == Type::Int, "it branches on a {ty:?}")
            }
            Terminator::Return(_) => ensure!(ty == graph.result, "it returns a {ty:?}"),
            Terminator::Unwind(_) => ensure!(ty == Type::Ref, "it throws a {ty:?}"),
            Terminator::Deoptimize { state, .. } => self.check_state(state, (block, usize::MAX))?,
            Terminator::Try { handler, .. } => {
                ensure!(ends_by_throwing, "it has nothing to try");
                let catches =
                    graph[handler].insts.first().is_some_and(|&first| graph[first].op == Op::CaughtException);
                ensure!(catches, "its handler does not take the exception");
            }
            Terminator::Unreachable => {
                let follows_try = matches!(data.preds[..], [pred] if matches!(graph[pred].terminator, Terminator::Try { .. }));
                ensure!(ends_by_throwing || follows_try, "it has no end");
            }
            Terminator::Jump(_) => {}
        }
        Ok(())
    }

    fn check_operand(&self, value: Value, at: Point) -> Result<(), String> {
        ensure!(value != Value::NONE, "an operand is missing");
        let is_for_states =
            matches!(self.graph[value].op, Op::Virtual | Op::Const(Constant::ReturnAddress(_)));
        ensure!(!is_for_states, "v{} is used outside a frame state", value.0);
        self.check_available(value, at)
    }

    fn check_available(&self, value: Value, (block, position): Point) -> Result<(), String> {
        let is_available = self.graph[value].op.is_floating()
            || self.definitions[value.index()].is_some_and(|(home, defined)| {
                if home == block { defined < position } else { self.dominators.dominates(home, block) }
            });
        ensure!(is_available && self.graph[value].ty != Type::Void, "v{} is not available here", value.0);
        Ok(())
    }

    fn check_state(&self, state: StateId, at: Point) -> Result<(), String> {
        for value in self.graph.state_values(state) {
            self.check_available(value, at)?;
            let is_described = || self.graph[state].objects.iter().any(|object| object.value == value);
            ensure!(
                self.graph[value].op != Op::Virtual || is_described(),
                "s{} does not describe v{}",
                state.0,
                value.0
            );
        }
        Ok(())
    }

    fn is_well_typed(&self, value: Value) -> bool {
        use Type::*;
        let inst = &self.graph[value];
        let (ty, args): (_, Vec<_>) = (inst.ty, inst.args.iter().map(|&arg| self.graph[arg].ty).collect());
        let is_number = |ty| !matches!(ty, Ref | Void);
        let accesses = |place, rest: &[Type]| {
            let address: &[Type] = match place {
                Place::Field(_) => &[Ref],
                Place::Element | Place::Displaced(_) => &[Ref, Int],
                Place::Raw => &[Ref, Long],
                Place::Metadata(_) => &[Int],
                Place::Thread(_) => &[],
            };
            args == [address, rest].concat()
        };
        match inst.op {
            Op::Unary(_) => is_number(ty) && args == [ty],
            Op::Binary(Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateLeft) => {
                matches!(ty, Int | Long) && args == [ty, Int]
            }
            Op::Binary(_) => is_number(ty) && args == [ty, ty],
            Op::FusedMultiplyAdd => ty.is_float() && args == [ty, ty, ty],
            Op::Convert(Convert::Numeric | Convert::Bits) => {
                is_number(ty) && matches!(args[..], [from] if is_number(from) && from != ty)
            }
            Op::Convert(Convert::ZeroExtend) => ty == Long && args == [Int],
            Op::Convert(Convert::ToByte | Convert::ToShort) => ty == Int && args == [Int],
            Op::Compare(_) => ty == Int && matches!(args[..], [a, b] if a == b),
            Op::Select => args == [Int, ty, ty],
            Op::ClassOf | Op::ArrayLength => ty == Int && args == [Ref],
            Op::IsSubtype(_) => ty == Int && args == [Int, Int],
            Op::Load(access) => ty == access.kind.ty() && accesses(access.place, &[]),
            Op::Store { access, .. } => accesses(access.place, &[access.kind.ty()]),
            Op::Atomic(Atomic::CompareExchange, access) => {
                ty == access.kind.ty() && accesses(access.place, &[ty, ty])
            }
            Op::Atomic(_, access) => ty == access.kind.ty() && accesses(access.place, &[ty]),
            Op::New { .. } => ty == Ref && args == [Int],
            Op::Box(access) => ty == Ref && args == [Int, access.kind.ty(), Ref, access.kind.ty()],
            Op::NewArray(_) => ty == Ref && args == [Int, Int],
            Op::KeepAlive | Op::MonitorEnter | Op::MonitorExit => args == [Ref],
            Op::Guard { .. } => args == [Int],
            _ => true,
        }
    }
}
