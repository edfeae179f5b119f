//! One walk over the graph, and the edits that it proposes.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::liveness::Liveness;
use super::merging::Header;
use super::objects::{Contents, Handles, Object, Path};
use super::plan::Plan;
use crate::Request;
use crate::emit::Emitter;
use crate::ir::{Block, Cond, Constant, Graph, Kind, Op, StateId, Terminator, Type, Value, VirtualShape};
use crate::passes::forwarding::Forwarding;

#[derive(Default)]
pub(super) struct Edits {
    /// What each removed allocation, load or phi has become. For a virtual object, that is its handle.
    pub forwarding: Forwarding,
    /// By block.
    pub phis: Vec<Vec<Value>>,
    insts: Vec<Vec<Value>>,
    /// An instruction, the position of one of its operands, and the new operand.
    pub operands: Vec<(Value, usize, Value)>,
    states: Vec<(Value, StateId)>,
    terminators: Vec<(Block, Terminator)>,
}

impl Edits {
    pub fn apply(self, graph: &mut Graph) {
        for (block, (phis, insts)) in graph.blocks.iter_mut().zip(self.phis.into_iter().zip(self.insts)) {
            (block.phis, block.insts) = (phis, insts);
        }
        self.operands.into_iter().for_each(|(inst, position, value)| graph[inst].args[position] = value);
        self.states.into_iter().for_each(|(inst, state)| graph[inst].state = Some(state));
        self.terminators.into_iter().for_each(|(block, terminator)| graph.retarget(block, terminator));
        self.forwarding.apply(graph);
        graph.sort_blocks();
    }
}

pub(super) struct Walk<'a, 'w> {
    pub e: &'a mut Emitter<'w>,
    pub plan: &'a mut Plan,
    pub liveness: &'a Liveness,
    pub edits: Edits,
    /// By block: what holds at its end, once it has been walked.
    pub ends: Vec<Option<Path>>,
    /// The loop headers that have been walked.
    pub headers: FxHashMap<Block, Header>,
    /// What each state was last translated to.
    pub translations: FxHashMap<StateId, StateId>,
}

impl<'a, 'w> Walk<'a, 'w> {
    pub fn new(e: &'a mut Emitter<'w>, plan: &'a mut Plan, liveness: &'a Liveness) -> Self {
        let blocks = e.graph.blocks.len();
        Walk {
            e,
            plan,
            liveness,
            edits: Edits {
                phis: vec![Vec::new(); blocks],
                insts: vec![Vec::new(); blocks],
                ..Edits::default()
            },
            ends: vec![None; blocks],
            headers: FxHashMap::default(),
            translations: FxHashMap::default(),
        }
    }

    /// Gives up if the graph grows too large.
    pub fn run(mut self, request: &Request) -> Option<Edits> {
        for n in 0..self.e.graph.order.len() {
            let block = self.e.graph.order[n];
            let mut path = self.enter(block);
            for position in 0..self.e.graph[block].insts.len() {
                request.has_room(&self.e.graph).then_some(())?;
                self.visit(&mut path, block, self.e.graph[block].insts[position]);
            }
            self.leave(&mut path, block);
            self.ends[block.index()] = Some(path);
        }
        Some(self.edits)
    }

    pub fn append(
        &mut self,
        block: Block,
        op: Op,
        ty: Type,
        args: &[Value],
        state: Option<StateId>,
    ) -> Value {
        let value = self.e.graph.add_inst(op, ty, args, state);
        self.edits.insts[block.index()].push(value);
        value
    }

    fn visit(&mut self, path: &mut Path, block: Block, value: Value) {
        let inst = &self.e.graph[value];
        let (op, state) = (inst.op, inst.state);
        let args: Handles = inst.args.iter().map(|&arg| self.resolve(path, arg)).collect();
        if let Some(handle) = self.plan.handle_of(value) {
            return self.virtualize(path, value, handle, &args);
        }
        let is_absorbed =
            args.iter().any(|&arg| path.is_virtual(arg)) && self.absorb(path, block, value, &args).is_some();
        if !is_absorbed {
            for (position, arg) in args.into_iter().enumerate() {
                let real = self.materialize(path, block, arg);
                if real != self.e.graph[value].args[position] {
                    self.edits.operands.push((value, position, real));
                }
            }
            if let Some(state) = state {
                let described = self.describe(path, state);
                self.edits.states.push((value, described));
            }
            self.edits.insts[block.index()].push(value);
        }
        match op {
            Op::Restart { .. } => path.restart = state,
            _ if !op.is_repeatable() => path.restart = None,
            _ => {}
        }
    }

    fn virtualize(&mut self, path: &mut Path, value: Value, handle: Value, args: &[Value]) {
        let inst = &self.e.graph[value];
        // A handler may be waiting for its `OutOfMemoryError`.
        self.plan.allocation_mut(handle).tally.is_pinned =
            path.restart.is_none() && inst.state.is_some_and(|state| self.e.graph[state].catches);
        let mut contents = Contents::new();
        if let Op::Box(access) = inst.op {
            if self.plan.field(&self.e.graph, handle, access, args) != Some(0) {
                self.plan.keep(handle);
            }
            contents = smallvec![args[1]];
        }
        path.objects.insert(handle, Object::Virtual(contents));
        self.edits.forwarding.replace(value, handle);
    }

    /// Does to virtual objects what an instruction does, unless it needs real ones.
    fn absorb(&mut self, path: &mut Path, block: Block, value: Value, args: &[Value]) -> Option<()> {
        let object = args[0];
        let shape = |value: Value| path.is_virtual(value).then(|| self.plan.shape(value).shape);
        // A box may turn out to be a shared object, so nothing may depend on its identity.
        let is_box = |value: Value| matches!(shape(value), Some(VirtualShape::Box(_)));
        let is_null = |value: Value| self.e.graph.as_constant(value) == Some(Constant::Null);
        let result = match (self.e.graph[value].op, shape(object)) {
            (Op::Compare(Cond::Eq), _) => {
                let other = args[1];
                if object != other && (is_box(object) || is_box(other)) && !is_null(object) && !is_null(other)
                {
                    return None;
                }
                self.e.int((object == other).into())
            }
            (Op::ClassOf, Some(shape)) => self.e.constant(Constant::Class(shape.class())),
            (Op::ArrayLength, Some(VirtualShape::Array(_, length))) => self.e.int(length as i32),
            (Op::Load(access), Some(_)) => {
                let number = self.plan.field(&self.e.graph, object, access, args)?;
                self.field_value(path, object, number)
            }
            (Op::Store { access, .. }, Some(_)) if !is_box(object) => {
                let number = self.plan.field(&self.e.graph, object, access, args)?;
                let stored = self.narrow(block, args[access.place.operands()], access.kind);
                path.set_field(object, number, stored);
                return Some(());
            }
            (Op::MonitorEnter | Op::MonitorExit, Some(_)) if !is_box(object) => return Some(()),
            (Op::Fence(_), _) => return Some(()),
            (Op::KeepAlive, _) => {
                self.keep_fields_alive(path, block, object);
                return Some(());
            }
            _ => return None,
        };
        self.edits.forwarding.replace(value, result);
        Some(())
    }

    fn keep_fields_alive(&mut self, path: &Path, block: Block, object: Value) {
        for handle in path.reachable([object]) {
            for number in 0..self.plan.shape(handle).fields.len() {
                let held = path.field(handle, number);
                if held != Value::NONE && self.e.graph[held].ty == Type::Ref && !path.is_virtual(held) {
                    self.append(block, Op::KeepAlive, Type::Void, &[held], None);
                }
            }
        }
    }

    fn narrow(&mut self, block: Block, value: Value, kind: Kind) -> Value {
        self.e
            .narrowing(value, kind)
            .map_or(value, |(op, args)| self.append(block, op, Type::Int, &args, None))
    }

    fn leave(&mut self, path: &mut Path, block: Block) {
        let data = &self.e.graph[block];
        let edited = match data.terminator {
            Terminator::Jump(target) => return self.close_loop(path, block, target),
            // What it tried is gone, or has no need of a handler any more.
            Terminator::Try { normal, .. } if data.insts.last() != self.edits.insts[block.index()].last() => {
                Terminator::Jump(normal)
            }
            Terminator::Deoptimize { state, site } => {
                Terminator::Deoptimize { state: self.describe(path, state), site }
            }
            Terminator::Return(Some(value)) | Terminator::Unwind(value) => {
                let mut terminator = data.terminator.clone();
                let real = self.materialize(path, block, self.resolve(path, value));
                terminator.map_operand(|_| real);
                terminator
            }
            _ => return,
        };
        self.edits.terminators.push((block, edited));
    }
}
