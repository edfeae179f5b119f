//! Which values are live where, counting the uses that frame states make.
//!
//! Liveness comes from walking up from each use to the definition, which needs no fixed point and
//! copes with irreducible flow. Positions number the graph in its block order, two to an instruction:
//! operands are read at the even one, and the frame state at the odd one, during the instruction.

use optimizer::ir::{Block, Graph, StateId, Terminator, Value};

use crate::Error;
use crate::tables::Span;

/// A point in the code.
pub type Position = u32;

pub struct Liveness {
    /// By block: the values live on entry, apart from its phis.
    live_in: Vec<Vec<Value>>,
    /// By block: where its phis are defined. Its instructions follow, and then its terminator.
    starts: Vec<Position>,
    /// By value: where it is defined, and the last place at which it is live.
    lifetimes: Vec<(Position, Position)>,
    /// By state: its part of `state_values`.
    states: Vec<Option<Span>>,
    state_values: Vec<Value>,
    /// By value: whether it is computed wherever it is used, and so is never live itself.
    folded: Vec<bool>,
}

impl Liveness {
    /// Gives up if the lists of live values would have more than `room` entries together.
    pub fn new(graph: &Graph, folded: Vec<bool>, room: usize) -> Result<Liveness, Error> {
        let mut liveness = Liveness {
            folded,
            live_in: vec![Vec::new(); graph.blocks.len()],
            starts: vec![0; graph.blocks.len()],
            lifetimes: vec![(0, 0); graph.insts.len()],
            states: vec![None; graph.states.len()],
            state_values: Vec::new(),
        };
        let room = liveness.number(graph, room).ok_or(Error::TooLarge)?;
        liveness.propagate(graph, room).ok_or(Error::TooLarge)?;
        Ok(liveness)
    }

    /// Tells how much room is left.
    fn number(&mut self, graph: &Graph, room: usize) -> Option<usize> {
        let mut listed_for = vec![None; graph.insts.len()];
        let mut position = 0;
        for &block in &graph.order {
            let data = &graph[block];
            self.starts[block.index()] = position;
            for &phi in &data.phis {
                self.lifetimes[phi.index()] = (position, position);
            }
            for &inst in &data.insts {
                position += 2;
                self.lifetimes[inst.index()] = (position, position);
            }
            position += 4;
            let states = data.insts.iter().filter_map(|&inst| graph[inst].state);
            for state in states.chain(data.terminator.state()) {
                self.states[state.index()].get_or_insert_with(|| {
                    let values = graph.state_values(state).filter(|&value| {
                        listed_for[value.index()].replace(state) != Some(state)
                            && !graph[value].op.is_floating()
                    });
                    Span::append(&mut self.state_values, values)
                });
                room.checked_sub(self.state_values.len())?;
            }
        }
        Some(room - self.state_values.len())
    }

    fn propagate(&mut self, graph: &Graph, mut room: usize) -> Option<()> {
        // Uses from outside the defining block, grouped by value so that one mark for each block will do.
        let mut distant = Vec::new();
        let mut ends = vec![0; graph.insts.len()];
        let mut used_in = vec![None; graph.insts.len()];
        for &block in &graph.order {
            self.for_each_use(graph, block, |value, position| {
                ends[value.index()] = position;
                let is_local = self.lifetimes[value.index()].0 >= self.start(block);
                if !is_local && used_in[value.index()].replace(block) != Some(block) {
                    distant.push((value, block));
                }
            });
        }
        distant.sort_unstable();

        let mut pending = Vec::new();
        for (value, block) in distant {
            let definition = self.lifetimes[value.index()].0;
            pending.push(block);
            while let Some(block) = pending.pop() {
                let live = &mut self.live_in[block.index()];
                if live.last() == Some(&value) {
                    continue;
                }
                room = room.checked_sub(1)?;
                live.push(value);
                assert!(block != Graph::ENTRY, "{value:?} is used where it is not defined");
                for &pred in &graph[block].preds {
                    let end = self.end(graph, pred);
                    ends[value.index()] = ends[value.index()].max(end);
                    if !(self.start(pred)..=end).contains(&definition) {
                        pending.push(pred);
                    }
                }
            }
        }
        for (lifetime, end) in self.lifetimes.iter_mut().zip(ends) {
            lifetime.1 = lifetime.1.max(end);
        }
        Some(())
    }

    /// Reports in order each use that a block makes, including what it passes to phis.
    fn for_each_use(&self, graph: &Graph, block: Block, visit: impl FnMut(Value, Position)) {
        self.visit_uses(graph, block, true, visit);
    }

    /// Likewise, but not those of frame states.
    pub fn for_each_operand(&self, graph: &Graph, block: Block, visit: impl FnMut(Value, Position)) {
        self.visit_uses(graph, block, false, visit);
    }

    fn visit_uses(
        &self,
        graph: &Graph,
        block: Block,
        with_states: bool,
        mut visit: impl FnMut(Value, Position),
    ) {
        let data = &graph[block];
        let mut position = self.start(block);
        let mut uses = |operands: &mut dyn Iterator<Item = Value>, state: Option<StateId>| {
            position += 2;
            operands.for_each(|operand| self.expand(graph, operand, &mut |value| visit(value, position)));
            for &value in state.filter(|_| with_states).map_or(&[][..], |state| self.state_values(state)) {
                visit(value, position + 1);
            }
        };
        for &inst in &data.insts {
            let operands = if self.is_folded(inst) { &[] } else { &graph[inst].args[..] };
            uses(&mut operands.iter().copied(), graph[inst].state);
        }
        match data.terminator {
            Terminator::Jump(target) => uses(&mut graph.phi_arguments(block, target), None),
            ref terminator => uses(&mut terminator.operand().into_iter(), terminator.state()),
        }
    }

    /// Reports the values that an operand needs to be live.
    fn expand(&self, graph: &Graph, operand: Value, visit: &mut impl FnMut(Value)) {
        if self.is_folded(operand) {
            graph[operand].args.iter().for_each(|&arg| self.expand(graph, arg, visit));
        } else if !graph[operand].op.is_floating() {
            visit(operand);
        }
    }

    pub fn is_folded(&self, value: Value) -> bool {
        self.folded[value.index()]
    }

    /// Notes for each value that is live in a block its last use there, or the block's end if it is live then.
    pub fn find_last_uses(&self, graph: &Graph, block: Block, last_use: &mut [Position]) {
        self.for_each_use(graph, block, |value, position| last_use[value.index()] = position);
        for successor in graph[block].terminator.successors() {
            self.live_in(successor).iter().for_each(|value| last_use[value.index()] = self.end(graph, block));
        }
    }

    /// The values live on entry to a block, apart from its phis, in ascending order.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block.index()]
    }

    /// The distinct values that a state reads, less constants and virtual objects.
    pub fn state_values(&self, state: StateId) -> &[Value] {
        &self.state_values[self.states[state.index()].expect("the state is used").range()]
    }

    /// The first and last position at which a value is live.
    pub fn lifetime(&self, value: Value) -> (Position, Position) {
        self.lifetimes[value.index()]
    }

    pub fn start(&self, block: Block) -> Position {
        self.starts[block.index()]
    }

    /// The position after a block's terminator has read its operands.
    pub fn end(&self, graph: &Graph, block: Block) -> Position {
        self.start(block) + 2 * graph[block].insts.len() as Position + 3
    }
}
