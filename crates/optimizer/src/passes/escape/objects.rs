//! The objects of one path: describing them to the deoptimiser, and making them real.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::plan::Field;
use super::walk::Walk;
use crate::emit::Stamp;
use crate::ir::{
    Access, Binary, Block, Constant, Fence, FrameState, Kind, Op, Order, Place, StateId, Type, Value,
    VirtualField, VirtualObject, VirtualShape,
};

/// The most virtual objects that one frame state may describe.
const MAX_DESCRIBED: usize = 64;

/// An object's fields, in the order of its shape. One that is missing or [`Value::NONE`] is zero.
pub(super) type Contents = SmallVec<[Value; 6]>;

pub(super) type Handles = SmallVec<[Value; 8]>;

#[derive(Clone)]
pub(super) enum Object {
    Virtual(Contents),
    /// It has been materialised as this value.
    Real(Value),
}

/// What holds at one point.
#[derive(Clone, Default)]
pub(super) struct Path {
    /// By handle.
    pub objects: FxHashMap<Value, Object>,
    /// A state from which the interpreter could get here, with the objects as they are now.
    pub restart: Option<StateId>,
}

impl Path {
    /// What a handle has been materialised as, or else the value itself.
    pub fn current(&self, value: Value) -> Value {
        match self.objects.get(&value) {
            Some(&Object::Real(real)) => real,
            _ => value,
        }
    }

    /// The contents, if the value is the handle of a virtual object.
    pub fn contents(&self, value: Value) -> Option<&Contents> {
        match self.objects.get(&value)? {
            Object::Virtual(contents) => Some(contents),
            Object::Real(_) => None,
        }
    }

    pub fn is_virtual(&self, value: Value) -> bool {
        self.contents(value).is_some()
    }

    /// What a field of a virtual object holds, or [`Value::NONE`] for zero.
    pub fn field(&self, handle: Value, number: usize) -> Value {
        let contents = self.contents(handle).expect("the object is virtual");
        contents.get(number).map_or(Value::NONE, |&value| self.current(value))
    }

    pub fn set_field(&mut self, handle: Value, number: usize, value: Value) {
        let Some(Object::Virtual(contents)) = self.objects.get_mut(&handle) else {
            unreachable!("the object is virtual")
        };
        contents.resize(contents.len().max(number + 1), Value::NONE);
        contents[number] = value;
    }

    /// The virtual objects among some values, and then those that they hold.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Value>) -> Handles {
        let mut found = Handles::new();
        let add = |found: &mut Handles, value: Value| {
            if self.is_virtual(value) && !found.contains(&value) {
                found.push(value);
            }
        };
        roots.into_iter().for_each(|root| add(&mut found, root));
        let mut next = 0;
        while let Some(contents) = found.get(next).and_then(|&handle| self.contents(handle)) {
            contents.iter().for_each(|&value| add(&mut found, value));
            next += 1;
        }
        found
    }
}

impl Walk<'_, '_> {
    /// What a value of the old graph is on a path: a handle if it is a virtual object there.
    pub fn resolve(&self, path: &Path, value: Value) -> Value {
        path.current(self.edits.forwarding.resolve(value))
    }

    /// A field's value, with zero as a constant.
    pub fn field_value(&mut self, path: &Path, handle: Value, number: usize) -> Value {
        match path.field(handle, number) {
            Value::NONE => {
                self.e.constant(Constant::zero(self.plan.shape(handle).fields[number].access.kind.ty()))
            }
            value => value,
        }
    }

    /// The fields of a virtual object that are not zero.
    fn set_fields(&self, path: &Path, handle: Value) -> SmallVec<[(Field, Value); 8]> {
        let fields = self.plan.shape(handle).fields.iter().enumerate();
        let is_set = |&(field, value): &(Field, Value)| {
            value != Value::NONE
                && self.e.graph.as_constant(value) != Some(Constant::zero(field.access.kind.ty()))
        };
        fields.map(|(number, &field)| (field, path.field(handle, number))).filter(is_set).collect()
    }

    /// A state like this one, in terms of the path's objects.
    pub fn describe(&mut self, path: &Path, state: StateId) -> StateId {
        if !self.liveness.names_candidate(state) {
            return state;
        }
        let named = path.reachable(self.e.graph.state_values(state).map(|value| self.resolve(path, value)));
        if named.len() > MAX_DESCRIBED {
            named.iter().for_each(|&handle| self.plan.keep(handle));
            return state;
        }
        let description = |handle: Value| {
            let fields = self.set_fields(path, handle).into_iter();
            let fields = fields.map(|(Field { offset, access }, value)| VirtualField {
                offset,
                kind: access.kind,
                value,
            });
            VirtualObject { value: handle, shape: self.plan.shape(handle).shape, fields: fields.collect() }
        };
        let objects = named.into_iter().map(description).collect();
        self.translate(path, state, objects)
    }

    /// Guards share an exit only if they share a state, so the last translation of each is reused if it can be.
    fn translate(&mut self, path: &Path, id: StateId, objects: Vec<VirtualObject>) -> StateId {
        if !self.liveness.names_candidate(id) {
            return id;
        }
        let parent = self.e.graph[id].parent.map(|parent| self.translate(path, parent, Vec::new()));
        let mut state = FrameState { parent, ..self.e.graph[id].clone() };
        state.map_values(|value| self.resolve(path, value));
        state.objects.extend(objects);
        let last = self.translations.get(&id).copied().unwrap_or(id);
        if self.e.graph[last] == state {
            return last;
        }
        let translation = self.e.graph.add_state(state);
        self.translations.insert(id, translation);
        translation
    }

    /// Allocates an object, if it is virtual, at what is now the end of a block. Gives the real value.
    pub fn materialize(&mut self, path: &mut Path, block: Block, value: Value) -> Value {
        let handles = path.reachable([value]);
        if handles.is_empty() {
            return path.current(value);
        }
        handles.iter().for_each(|&handle| self.plan.count_escape(handle, self.e.graph[block].frequency));
        let Some(restart) = path.restart else {
            // This walk is lost, and goes on only to learn more.
            for handle in handles {
                self.plan.keep(handle);
                path.objects.insert(handle, Object::Real(self.plan.allocation(handle).inst));
            }
            return path.current(value);
        };
        let state = self.describe(path, restart);
        let frames = self.e.graph.frames(state);
        let locks: Handles = frames.flat_map(|frame| frame.locks().iter().copied()).collect();
        let fields: Vec<_> = handles.iter().map(|&handle| self.set_fields(path, handle)).collect();
        // The holder comes last, so that its stores need no card marks.
        for &handle in handles.iter().rev() {
            let object = self.allocate(path, block, handle, state);
            path.objects.insert(handle, Object::Real(object));
        }
        for (&handle, fields) in handles.iter().zip(fields) {
            if !matches!(self.plan.shape(handle).shape, VirtualShape::Box(_)) {
                self.fill(path, block, path.current(handle), &fields);
            }
        }
        // No other thread knows the objects, so this never waits.
        for handle in locks.into_iter().filter(|lock| handles.contains(lock)) {
            self.append(block, Op::MonitorEnter, Type::Void, &[path.current(handle)], Some(state));
        }
        path.current(value)
    }

    fn allocate(&mut self, path: &Path, block: Block, handle: Value, state: StateId) -> Value {
        let original = &self.e.graph[self.plan.allocation(handle).inst];
        let (op, mut args, shape) = (original.op, original.args.clone(), self.plan.shape(handle).shape);
        if let VirtualShape::Box(class) = shape {
            args[1] = self.field_value(path, handle, 0);
            let ty = self.e.graph[args[1]].ty;
            let lowest = self.e.world.boxing(class).expect("the parser has asked the same").lowest;
            let lowest = if ty == Type::Long { self.e.long(lowest.into()) } else { self.e.int(lowest) };
            args[3] = self.append(block, Op::Binary(Binary::Sub), ty, &[args[1], lowest], None);
        }
        let object = self.append(block, op, Type::Ref, &args, Some(state));
        self.e.declare(object, Stamp::instance(shape.class()));
        object
    }

    fn fill(&mut self, path: &Path, block: Block, object: Value, fields: &[(Field, Value)]) {
        for &(Field { offset, access }, value) in fields {
            let mut args = Handles::from_slice(&[object]);
            match access.place {
                Place::Raw => args.push(self.e.long(offset.into())),
                Place::Element => {
                    let index = (offset - self.e.layout.array_elements) >> access.kind.log_size();
                    args.push(self.e.int(index as i32));
                }
                _ => {}
            }
            args.push(path.current(value));
            let order = if access.order == Order::Immutable { Order::Immutable } else { Order::Plain };
            let op = Op::Store { access: Access { order, ..access }, barrier: access.kind == Kind::Ref };
            self.append(block, op, Type::Void, &args, None);
        }
        if !fields.is_empty() {
            self.append(block, Op::Fence(Fence::StoreStore), Type::Void, &[object], None);
        }
    }
}
