//! The values that may turn out to be virtual objects, and where they are live.

use super::plan::Plan;
use crate::ir::{Block, Graph, Op, StateId, Terminator, Type, Value};

pub(super) struct Liveness {
    /// By value: the block that defines it, if it is a candidate.
    definitions: Vec<Option<Block>>,
    /// By state: whether it or a parent names a candidate.
    names_candidate: Vec<bool>,
    /// By block: the candidates that are live on entry, apart from its phis.
    live_in: Vec<Vec<Value>>,
}

impl Liveness {
    /// Gives up rather than take more than so many bytes.
    pub fn new(graph: &Graph, plan: &Plan, max_bytes: usize) -> Option<Liveness> {
        let mut liveness = Liveness {
            definitions: vec![None; graph.insts.len()],
            names_candidate: Vec::with_capacity(graph.states.len()),
            live_in: vec![Vec::new(); graph.blocks.len()],
        };
        liveness.find_candidates(graph, plan);
        // A state is made after its parent.
        for state in &graph.states {
            let fields = state.objects.iter().flat_map(|object| &object.fields).map(|field| &field.value);
            let names_candidate = state.parent.is_some_and(|parent| liveness.names_candidate(parent))
                || state.values.iter().chain(fields).any(|&value| liveness.is_candidate(value));
            liveness.names_candidate.push(names_candidate);
        }
        liveness.propagate(graph, max_bytes / size_of::<Value>())?;
        Some(liveness)
    }

    /// Those are the allocations, and the references that phis and loads get from other candidates.
    fn find_candidates(&mut self, graph: &Graph, plan: &Plan) {
        for &block in &graph.order {
            for &value in graph[block].phis.iter().chain(&graph[block].insts) {
                let inst = &graph[value];
                let is_candidate = match inst.op {
                    _ if inst.ty != Type::Ref => false,
                    Op::Phi | Op::Load(_) => inst.args.iter().any(|&arg| self.is_candidate(arg)),
                    _ => plan.handle_of(value).is_some(),
                };
                self.definitions[value.index()] = is_candidate.then_some(block);
            }
        }
    }

    /// Walks up from each use to the definition.
    fn propagate(&mut self, graph: &Graph, mut room: usize) -> Option<()> {
        let mut uses = Vec::new();
        for &block in &graph.order {
            let data = &graph[block];
            let insts = || data.insts.iter().map(|&value| &graph[value]);
            let mut note = |value: Value| {
                if self.is_candidate(value) && self.definitions[value.index()] != Some(block) {
                    uses.push((value, block));
                }
            };
            insts().flat_map(|inst| inst.args.iter().copied()).for_each(&mut note);
            let states = insts().filter_map(|inst| inst.state).chain(data.terminator.state());
            let states = states.filter(|&state| self.names_candidate(state));
            states.flat_map(|state| graph.state_values(state)).for_each(&mut note);
            match data.terminator {
                Terminator::Jump(target) => graph.phi_arguments(block, target).for_each(note),
                ref terminator => terminator.operand().into_iter().for_each(note),
            }
        }
        uses.sort_unstable();
        let mut pending = Vec::new();
        for (value, block) in uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                let live = &mut self.live_in[block.index()];
                if live.last() != Some(&value) && self.definitions[value.index()] != Some(block) {
                    room = room.checked_sub(1)?;
                    live.push(value);
                    pending.extend(&graph[block].preds);
                }
            }
        }
        Some(())
    }

    fn is_candidate(&self, value: Value) -> bool {
        self.definitions.get(value.index()).is_some_and(Option::is_some)
    }

    pub fn names_candidate(&self, state: StateId) -> bool {
        self.names_candidate[state.index()]
    }

    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block.index()]
    }
}
