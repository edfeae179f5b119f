//! Removes the instructions that nothing needs, cycles of phis included.

use crate::ir::{Graph, StateId, Value};

pub(super) fn remove(graph: &mut Graph) {
    let mut marker = Marker {
        values: vec![false; graph.insts.len()],
        states: vec![false; graph.states.len()],
        work: Vec::new(),
    };
    for &block in &graph.order {
        let data = &graph[block];
        data.insts
            .iter()
            .filter(|&&value| !graph[value].op.is_removable())
            .for_each(|&value| marker.mark(value));
        data.terminator.operand().into_iter().for_each(|value| marker.mark(value));
        marker.mark_state(graph, data.terminator.state());
    }
    while let Some(value) = marker.work.pop() {
        graph[value].args.iter().for_each(|&arg| marker.mark(arg));
        marker.mark_state(graph, graph[value].state);
    }
    for &block in &graph.order {
        let data = &mut graph.blocks[block.index()];
        data.phis.retain(|value| marker.values[value.index()]);
        data.insts.retain(|value| marker.values[value.index()]);
    }
}

struct Marker {
    values: Vec<bool>,
    states: Vec<bool>,
    work: Vec<Value>,
}

impl Marker {
    fn mark(&mut self, value: Value) {
        if value != Value::NONE && !std::mem::replace(&mut self.values[value.index()], true) {
            self.work.push(value);
        }
    }

    fn mark_state(&mut self, graph: &Graph, mut next: Option<StateId>) {
        while let Some(id) = next
            && !std::mem::replace(&mut self.states[id.index()], true)
        {
            let state = &graph[id];
            state.values.iter().for_each(|&value| self.mark(value));
            state.objects.iter().flat_map(|object| &object.fields).for_each(|field| self.mark(field.value));
            next = state.parent;
        }
    }
}
