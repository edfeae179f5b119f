//! Computing and checking in front of a loop. Nothing is folded here: simplification follows.
//!
//! A guard in front of a loop is a *predicate*. It may fail where the loop would not have, so it blames
//! the loop, and a loop that has been blamed gets no more predicates of that kind.

use super::Loop;
use crate::emit::Emitter;
use crate::ir::{
    Binary, Block, Cond, Constant, Convert, Dominators, Graph, Op, Reason, Site, StateId, Type, Value,
};

/// What a pass over the loops knows of the graph as it was at the start.
pub(super) struct Survey {
    pub dominators: Dominators,
    /// The block of each value; the entry block for those that belong to none.
    homes: Vec<Block>,
}

impl Survey {
    /// Also gives the loops, inner ones first; or nothing if there are none.
    pub fn new(graph: &Graph) -> Option<(Survey, Vec<Loop>)> {
        let dominators = Dominators::new(graph);
        let loops = super::find(graph, &dominators);
        if loops.is_empty() {
            return None;
        }
        let mut homes = vec![Graph::ENTRY; graph.insts.len()];
        for &block in &graph.order {
            graph[block]
                .phis
                .iter()
                .chain(&graph[block].insts)
                .for_each(|value| homes[value.index()] = block);
        }
        Some((Survey { dominators, homes }, loops))
    }

    pub fn home(&self, value: Value) -> Block {
        self.homes.get(value.index()).copied().unwrap_or(Graph::ENTRY)
    }

    pub fn set_home(&mut self, value: Value, block: Block) {
        self.homes.resize(self.homes.len().max(value.index() + 1), Graph::ENTRY);
        self.homes[value.index()] = block;
    }
}

/// One loop, and the block in front of it that takes new instructions.
pub(super) struct Front<'a, 'w> {
    pub e: &'a mut Emitter<'w>,
    pub survey: &'a mut Survey,
    pub of: &'a Loop,
    /// The preheader, at first.
    pub block: Block,
    /// Where predicates resume, once there is one.
    state: Option<StateId>,
}

impl<'a, 'w> Front<'a, 'w> {
    pub fn new(e: &'a mut Emitter<'w>, survey: &'a mut Survey, of: &'a Loop) -> Self {
        Front { e, survey, of, block: of.preheader, state: None }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.of.contains(self.survey.home(value))
    }

    pub fn runs(&self, block: Block) -> f32 {
        self.of.runs(&self.e.graph, block)
    }

    pub fn always_runs(&self, block: Block) -> bool {
        self.of.always_runs(&self.e.graph, &self.survey.dominators, block)
    }

    /// Puts an instruction that is in no block in front of the loop.
    pub fn place(&mut self, value: Value) -> Value {
        self.survey.set_home(value, self.block);
        self.e.graph[self.block].insts.push(value);
        value
    }

    pub fn compute(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.e.graph.add_inst(op, ty, args, None);
        self.place(value)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.compute(Op::Binary(op), self.e.graph[a].ty, &[a, b])
    }

    /// An operation on an integer and a constant of its type.
    pub fn binary_with(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.number(self.e.graph[a].ty, b);
        self.binary(op, a, b)
    }

    pub fn number(&mut self, ty: Type, number: i64) -> Value {
        self.e.constant(if ty == Type::Int { Constant::Int(number as i32) } else { Constant::Long(number) })
    }

    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.compute(Op::Compare(cond), Type::Int, &[a, b])
    }

    /// Whether an integer is less than a constant.
    pub fn is_less(&mut self, a: Value, b: i64) -> Value {
        let b = self.number(self.e.graph[a].ty, b);
        self.compare(Cond::Lt, a, b)
    }

    /// Java's cast of one integer to another.
    pub fn cast(&mut self, ty: Type, value: Value) -> Value {
        if self.e.graph[value].ty == ty {
            value
        } else {
            self.compute(Op::Convert(Convert::Numeric), ty, &[value])
        }
    }

    /// The poll with which the header starts, unless it has been removed.
    pub fn poll(&self) -> Option<Value> {
        let graph = &self.e.graph;
        graph[self.of.header].insts.first().copied().filter(|&first| graph[first].op == Op::Poll)
    }

    fn header_state(&self) -> Option<StateId> {
        self.e.graph[self.poll()?].state
    }

    /// Whether the loop may have predicates of this kind.
    pub fn allows(&mut self, reason: Reason) -> bool {
        self.header_state().is_some_and(|state| {
            let state = &self.e.graph[state];
            !self.e.world.history_of(state.method).traps.contains(&(state.bci, reason))
        })
    }

    /// The header's state, with these values for its phis.
    pub fn state_with(&mut self, values: &[Value]) -> StateId {
        let mut state = self.e.graph[self.header_state().expect("the loop has its poll")].clone();
        let phis = &self.e.graph[self.of.header].phis;
        state.map_values(|value| phis.iter().position(|&phi| phi == value).map_or(value, |n| values[n]));
        self.e.graph.add_state(state)
    }

    /// Adds a predicate of a kind that the loop [allows](Self::allows).
    pub fn predicate(&mut self, condition: Value, expect: bool, reason: Reason) {
        let state = self.state.unwrap_or_else(|| self.state_with(&self.of.initial_values(&self.e.graph)));
        self.state = Some(state);
        let frame = &self.e.graph[state];
        let site = Site { method: frame.method, bci: frame.bci as u16, reason };
        let guard = self.e.graph.add_inst(Op::Guard { expect, site }, Type::Void, &[condition], Some(state));
        self.place(guard);
    }
}
