//! *Closes* loops: afterwards, whatever is made in one reaches the code after it only through the phis of its exits.
//! A copy of the loop then needs only to add its own values to those phis.
//!
//! A value that is used in a block is looked for up the dominator tree. The last block before the loop on that
//! way is an exit, or one where paths from several exits meet, and it gets a phi.

use rustc_hash::FxHashMap;

use super::Loop;
use super::front::Survey;
use crate::emit::Emitter;
use crate::ir::{Block, Op, StateId, Terminator, Value};

/// Closes some loops, none of which holds another. The exits are malformed until [`super::copying::Copier`] has them.
pub(super) fn close(e: &mut Emitter, survey: &Survey, loops: &[&Loop]) {
    if loops.is_empty() {
        return;
    }
    let mut owners = vec![None; e.graph.blocks.len()];
    for (n, found) in loops.iter().enumerate() {
        found.blocks.iter().for_each(|block| owners[block.index()] = Some(n));
    }
    let mentions = vec![None; e.graph.states.len()];
    let mut closer =
        Closer { e, survey, owners, phis: FxHashMap::default(), mentions, states: FxHashMap::default() };
    for block in closer.e.graph.order.clone() {
        closer.close_uses(block);
    }
}

struct Closer<'a, 'w> {
    e: &'a mut Emitter<'w>,
    survey: &'a Survey,
    /// By block: the loop that it is in.
    owners: Vec<Option<usize>>,
    phis: FxHashMap<(Value, Block), Value>,
    /// By state: whether it or a parent has a value from any of the loops.
    mentions: Vec<Option<bool>>,
    /// The copies of a state, by their parent and their values, so that sharing is kept.
    states: FxHashMap<(StateId, Option<StateId>, Vec<Value>), StateId>,
}

impl Closer<'_, '_> {
    fn owner(&self, value: Value) -> Option<usize> {
        self.owners[self.survey.home(value).index()]
    }

    fn close_uses(&mut self, block: Block) {
        let data = self.e.graph[block].clone();
        for &phi in &data.phis {
            for (n, &pred) in data.preds.iter().enumerate() {
                self.e.graph[phi].args[n] = self.value_in(pred, self.e.graph[phi].args[n]);
            }
        }
        for &value in &data.insts {
            for n in 0..self.e.graph[value].args.len() {
                self.e.graph[value].args[n] = self.value_in(block, self.e.graph[value].args[n]);
            }
            self.e.graph[value].state = self.e.graph[value].state.map(|state| self.state_in(block, state));
        }
        let mut terminator = data.terminator;
        terminator.map_operand(|value| self.value_in(block, value));
        if let Terminator::Deoptimize { state, .. } = &mut terminator {
            *state = self.state_in(block, *state);
        }
        self.e.graph[block].terminator = terminator;
    }

    /// What stands for a value in a block that its definition dominates.
    fn value_in(&mut self, mut block: Block, value: Value) -> Value {
        let owner = self.owner(value);
        if owner.is_none() || self.owners[block.index()] == owner {
            return value;
        }
        while self.owners[self.survey.dominators.parent(block).index()] != owner {
            block = self.survey.dominators.parent(block);
        }
        if let Some(&phi) = self.phis.get(&(value, block)) {
            return phi;
        }
        let phi = self.e.graph.append(block, Op::Phi, self.e.graph[value].ty, &[], None);
        let stamp = self.e.declared_stamp(value);
        self.e.declare(phi, stamp);
        self.phis.insert((value, block), phi);
        let preds = self.e.graph[block].preds.clone();
        self.e.graph[phi].args = preds.into_iter().map(|pred| self.value_in(pred, value)).collect();
        phi
    }

    fn mentions_loops(&mut self, id: StateId) -> bool {
        self.mentions[id.index()].unwrap_or_else(|| {
            let state = &self.e.graph[id];
            let fields = state.objects.iter().flat_map(|object| &object.fields).map(|field| &field.value);
            let found = state.values.iter().chain(fields).any(|&value| self.owner(value).is_some())
                || state.parent.is_some_and(|parent| self.mentions_loops(parent));
            *self.mentions[id.index()].insert(found)
        })
    }

    fn state_in(&mut self, block: Block, id: StateId) -> StateId {
        if !self.mentions_loops(id) {
            return id;
        }
        let (mut state, mut values) = (self.e.graph[id].clone(), Vec::new());
        state.parent = state.parent.map(|parent| self.state_in(block, parent));
        state.map_values(|value| *values.push_mut(self.value_in(block, value)));
        if state == self.e.graph[id] {
            return id;
        }
        *self.states.entry((id, state.parent, values)).or_insert_with(|| self.e.graph.add_state(state))
    }
}
