//! Short ways to write graphs.

use optimizer::ir::{
    Access, Binary, Block, Cond, Constant, FrameState, Graph, Kind, MethodId, Op, Order, Place, Reason,
    Resume, Site, Terminator, Type, Value,
};

pub const SITE: Site = Site { method: MethodId(0), bci: 7, reason: Reason::RangeCheck };

/// Appends to one block at a time. Blocks must be entered in reverse postorder.
pub struct Builder {
    pub graph: Graph,
    pub block: Block,
}

impl Builder {
    pub fn new<const N: usize>(parameters: [Type; N], result: Type) -> (Builder, [Value; N]) {
        let mut builder =
            Builder { graph: Graph::new(MethodId(0), parameters.into(), result), block: Graph::ENTRY };
        let values =
            std::array::from_fn(|index| builder.op(Op::Parameter(index as u16), parameters[index], &[]));
        (builder, values)
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.graph.append(self.block, op, ty, args, None)
    }

    /// An instruction whose frame state has these slots.
    pub fn op_at(&mut self, op: Op, ty: Type, args: &[Value], slots: &[Value]) -> Value {
        let state = self.graph.add_state(FrameState {
            parent: None,
            method: MethodId(0),
            bci: 0,
            resume: Resume::Execute,
            catches: false,
            lock_count: 0,
            values: slots.into(),
            objects: Vec::new(),
        });
        self.graph.append(self.block, op, ty, args, Some(state))
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.graph.constant(Constant::Int(value))
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), self.graph[a].ty, &[a, b])
    }

    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.op(Op::Compare(cond), Type::Int, &[a, b])
    }

    pub fn element(&mut self, array: Value, index: Value) -> Value {
        let access = Access::new(Place::Element, Kind::Int, Order::Plain);
        self.op(Op::Load(access), Type::Int, &[array, index])
    }

    pub fn blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.graph.add_block(1.0))
    }

    pub fn end(&mut self, terminator: Terminator) {
        self.graph.terminate(self.block, terminator);
    }

    pub fn enter(&mut self, block: Block) {
        self.graph.order.push(block);
        self.block = block;
    }

    pub fn give(&mut self, value: Value) {
        self.end(Terminator::Return(Some(value)));
    }
}
