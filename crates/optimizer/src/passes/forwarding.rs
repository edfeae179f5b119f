//! Replacing values. The graph keeps no lists of uses, so a pass notes replacements as it goes and
//! applies them all in one sweep.

use crate::ir::{Graph, Value};

#[derive(Default)]
pub(super) struct Forwarding(Vec<Value>);

impl Forwarding {
    pub fn replace(&mut self, old: Value, new: Value) {
        if self.0.len() <= old.index() {
            self.0.resize(old.index() + 1, Value::NONE);
        }
        self.0[old.index()] = new;
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.index())
            && next != Value::NONE
        {
            value = next;
        }
        value
    }

    pub fn apply(&self, graph: &mut Graph) {
        if self.0.is_empty() {
            return;
        }
        for inst in &mut graph.insts {
            inst.args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
        }
        for block in &mut graph.blocks {
            block.terminator.map_operand(|value| self.resolve(value));
        }
        for state in &mut graph.states {
            state.map_values(|value| self.resolve(value));
        }
    }
}
