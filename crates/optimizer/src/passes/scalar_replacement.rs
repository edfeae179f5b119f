//! Keeps the fields of an object that never escapes in SSA values, and does not allocate it.
//!
//! An object escapes if it is used for anything but access to its fields, locking and comparison.
//! Frame states do not count: they get a description from which deoptimisation rebuilds it. As the
//! parser has already replaced rare paths by exits, an object that escapes only on those is removed too.
//!
//! A box may be a shared object, so it also escapes if it is locked or compared.
//!
//! An object stored in another is removed with it if the field is written once, right after the
//! holder's allocation, and never read. Otherwise it waits for a later round, by when the holder's
//! loads have been replaced by the object itself.

use smallvec::SmallVec;

use super::forwarding::Forwarding;
use crate::emit::Emitter;
use crate::ir::{
    Access, Binary, Block, Cond, Constant, Convert, FrameState, Graph, Kind, Op, Place, StateId, Terminator,
    Type, Value, VirtualField, VirtualObject, VirtualShape,
};

/// Longer arrays would make every frame state that mentions them large.
const MAX_ARRAY_LENGTH: i32 = 16;
/// The class and the lock word, which are no fields.
const HEADER_SIZE: u32 = 8;

struct Candidate {
    value: Value,
    block: Block,
    shape: VirtualShape,
    /// Its entries in [`Analysis::fields`].
    fields: SmallVec<[usize; 4]>,
    escapes: bool,
}

struct Field {
    owner: usize,
    offset: u32,
    kind: Kind,
    is_loaded: bool,
    stores: u32,
    /// Whether some store is outside the block of the allocation.
    changes_later: bool,
}

struct Analysis {
    candidates: Vec<Candidate>,
    /// For each value, the candidate that it is.
    numbers: Vec<Option<u32>>,
    fields: Vec<Field>,
    first_element: u32,
}

/// Tells whether any allocation was removed.
pub(super) fn run(e: &mut Emitter) -> bool {
    let mut analysis = Analysis::new(e);
    if !analysis.candidates.is_empty() {
        analysis.find_escapes(&e.graph);
    }
    if analysis.candidates.iter().all(|candidate| candidate.escapes) {
        return false;
    }
    let graph = &mut e.graph;
    let contents_after = vec![None; graph.blocks.len()];
    let forwarding = Forwarding::default();
    Rewriter { graph, analysis, forwarding, contents: Vec::new(), contents_after, last_state: None }.run();
    true
}

impl Analysis {
    fn new(e: &mut Emitter) -> Analysis {
        let graph = &e.graph;
        let (mut candidates, mut numbers) = (Vec::new(), vec![None; graph.insts.len()]);
        for &block in &graph.order {
            for &value in &graph[block].insts {
                let inst = &graph[value];
                let (Op::New { .. } | Op::NewArray(_) | Op::Box(_)) = inst.op else { continue };
                let Some(Constant::Class(class)) = graph.as_constant(inst.args[0]) else { continue };
                let shape = match inst.args.get(1).map(|&length| graph.as_int(length)) {
                    _ if matches!(inst.op, Op::Box(_)) => VirtualShape::Box(class),
                    None if !e.world.class(class).is_reference => VirtualShape::Instance(class),
                    Some(Some(length @ 0..=MAX_ARRAY_LENGTH)) => VirtualShape::Array(class, length as u32),
                    _ => continue,
                };
                numbers[value.index()] = Some(candidates.len() as u32);
                candidates.push(Candidate { value, block, shape, fields: SmallVec::new(), escapes: false });
            }
        }
        Analysis { candidates, numbers, fields: Vec::new(), first_element: e.layout.array_elements }
    }

    /// The candidate that a value is, unless that escapes.
    fn candidate(&self, value: Value) -> Option<usize> {
        let number = (*self.numbers.get(value.index())?)? as usize;
        (!self.candidates[number].escapes).then_some(number)
    }

    fn escape(&mut self, value: Value) {
        if let Some(number) = self.candidate(value) {
            self.candidates[number].escapes = true;
        }
    }

    /// The field of a candidate that an access goes to, if that can be told.
    fn field(&mut self, graph: &Graph, access: Access, args: &[Value]) -> Option<usize> {
        let owner = self.candidate(*args.first()?)?;
        let offset = match (access.place, self.candidates[owner].shape) {
            // Only Java's own fields have a tag; the header is not one of them.
            (Place::Field(offset), VirtualShape::Instance(_) | VirtualShape::Box(_)) if access.tag != 0 => {
                offset
            }
            // A variable handle, whose offset is a constant.
            (Place::Raw, VirtualShape::Instance(_)) if access.kind.log_size() >= Kind::Int.log_size() => {
                let Constant::Long(offset) = graph.as_constant(args[1])? else { return None };
                u32::try_from(offset).ok().filter(|&offset| offset >= HEADER_SIZE)?
            }
            (Place::Element, VirtualShape::Array(_, length)) => {
                let index = graph.as_int(args[1]).filter(|&index| (index as u32) < length)?;
                self.first_element + ((index as u32) << access.kind.log_size())
            }
            _ => return None,
        };
        let fields = &mut self.candidates[owner].fields;
        let end = |offset: u32, kind: Kind| u64::from(offset) + (1 << kind.log_size());
        let overlaps = |field: &Field| {
            u64::from(field.offset) < end(offset, access.kind)
                && u64::from(offset) < end(field.offset, field.kind)
        };
        if let Some(&known) = fields.iter().find(|&&field| overlaps(&self.fields[field])) {
            return ((self.fields[known].offset, self.fields[known].kind) == (offset, access.kind))
                .then_some(known);
        }
        fields.push(self.fields.len());
        self.fields.push(Field {
            owner,
            offset,
            kind: access.kind,
            is_loaded: false,
            stores: 0,
            changes_later: false,
        });
        Some(self.fields.len() - 1)
    }

    fn find_escapes(&mut self, graph: &Graph) {
        let mut held = Vec::new();
        for &block in &graph.order {
            let data = &graph[block];
            for &value in data.phis.iter().chain(&data.insts) {
                let inst = &graph[value];
                match inst.op {
                    Op::Fence(_) | Op::KeepAlive => {}
                    Op::MonitorEnter | Op::MonitorExit | Op::Compare(Cond::Eq) => {
                        let boxes = inst.args.iter().filter(|&&arg| matches!(graph[arg].op, Op::Box(_)));
                        boxes.for_each(|&arg| self.escape(arg));
                    }
                    Op::Box(access) => _ = self.field(graph, access, &[value]),
                    Op::Load(access) if let Some(field) = self.field(graph, access, &inst.args) => {
                        self.fields[field].is_loaded = true;
                    }
                    Op::Store { access, .. } if let Some(number) = self.field(graph, access, &inst.args) => {
                        let field = &mut self.fields[number];
                        field.stores += 1;
                        field.changes_later |= block != self.candidates[field.owner].block;
                        held.push((number, inst.args[access.place.operands()]));
                    }
                    _ => inst.args.iter().for_each(|&arg| self.escape(arg)),
                }
            }
            data.terminator.operand().into_iter().for_each(|value| self.escape(value));
        }
        let is_lost = |this: &Analysis, &(field, value): &(usize, Value)| {
            let field = &this.fields[field];
            let is_simple = !field.is_loaded && field.stores == 1 && !field.changes_later;
            this.candidate(value).is_some() && (!is_simple || this.candidates[field.owner].escapes)
        };
        while let Some(&(_, value)) = held.iter().find(|entry| is_lost(self, entry)) {
            self.escape(value);
        }
    }
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    analysis: Analysis,
    forwarding: Forwarding,
    /// The value of each field here; [`Value::NONE`] where its object has not been allocated.
    contents: Vec<Value>,
    contents_after: Vec<Option<Vec<Value>>>,
    /// The last state to be extended and its extension, which the next guard may share.
    last_state: Option<(StateId, StateId)>,
}

impl Rewriter<'_> {
    fn run(mut self) {
        let (mut phis, mut untried) = (Vec::new(), Vec::new());
        for block in self.graph.order.clone() {
            if let Terminator::Try { normal, .. } = self.graph[block].terminator
                && self.graph[block].insts.last().is_some_and(|&last| self.analysis.candidate(last).is_some())
            {
                untried.push((block, normal));
            }
            self.enter(block, &mut phis);
            for value in std::mem::take(&mut self.graph[block].insts) {
                if !self.absorb(block, value) {
                    self.graph[value].state = self.graph[value].state.map(|state| self.describe(state));
                    self.graph[block].insts.push(value);
                }
            }
            if let Terminator::Deoptimize { state, site } = self.graph[block].terminator {
                self.graph[block].terminator = Terminator::Deoptimize { state: self.describe(state), site };
            }
            self.contents_after[block.index()] = Some(std::mem::take(&mut self.contents));
        }
        for (block, field, phi) in phis {
            let inputs = self.graph[block]
                .preds
                .iter()
                .map(|pred| self.contents_after[pred.index()].as_ref().expect("visited")[field]);
            self.graph[phi].args =
                inputs.map(|input| if input == Value::NONE { phi } else { input }).collect();
        }
        for candidate in self.analysis.candidates.iter().filter(|candidate| !candidate.escapes) {
            let inst = &mut self.graph[candidate.value];
            (inst.op, inst.state) = (Op::Virtual, None);
            inst.args.clear();
        }
        self.forwarding.apply(self.graph);
        for (block, normal) in untried {
            self.graph.retarget(block, Terminator::Jump(normal));
        }
        self.graph.sort_blocks();
    }

    /// Works out the contents at the start of a block. The phis get their inputs at the end.
    fn enter(&mut self, block: Block, phis: &mut Vec<(Block, usize, Value)>) {
        let preds = self.graph[block].preds.clone();
        let known: SmallVec<[&Vec<Value>; 2]> =
            preds.iter().filter_map(|pred| self.contents_after[pred.index()].as_ref()).collect();
        self.contents = known
            .first()
            .map_or_else(|| vec![Value::NONE; self.analysis.fields.len()], |&first| first.clone());
        if preds.len() < 2 {
            return;
        }
        for (number, field) in self.analysis.fields.iter().enumerate() {
            let mut inputs = known.iter().map(|contents| contents[number]);
            if inputs.clone().any(|input| input == Value::NONE) {
                self.contents[number] = Value::NONE;
            } else if field.changes_later
                && (known.len() < preds.len() || inputs.any(|input| input != self.contents[number]))
            {
                self.contents[number] = self.graph.append(block, Op::Phi, field.kind.ty(), &[], None);
                phis.push((block, number, self.contents[number]));
            }
        }
    }

    /// Takes an instruction's effect into the contents, if it works on a removed object.
    fn absorb(&mut self, block: Block, value: Value) -> bool {
        if let Some(number) = self.analysis.candidate(value) {
            for &field in &self.analysis.candidates[number].fields {
                self.contents[field] = match self.graph[value].op {
                    Op::Box(_) => self.graph[value].args[1],
                    _ => self.graph.constant(Constant::zero(self.analysis.fields[field].kind.ty())),
                };
            }
            return true;
        }
        let inst = &self.graph[value];
        if inst.args.iter().all(|&arg| self.analysis.candidate(arg).is_none()) {
            return false;
        }
        let (op, args) = (inst.op, inst.args.clone());
        let mut field =
            |access| self.analysis.field(self.graph, access, &args).expect("the object does not escape");
        match op {
            Op::Load(access) => self.forwarding.replace(value, self.contents[field(access)]),
            Op::Store { access, .. } => {
                let field = field(access);
                self.contents[field] = self.narrow(block, args[access.place.operands()], access.kind);
            }
            Op::Compare(_) => self
                .forwarding
                .replace(value, self.graph.constant(Constant::Int((args[0] == args[1]).into()))),
            _ => {}
        }
        true
    }

    fn narrow(&mut self, block: Block, value: Value, kind: Kind) -> Value {
        match kind {
            Kind::Byte => self.graph.append(block, Op::Convert(Convert::ToByte), Type::Int, &[value], None),
            Kind::Short => self.graph.append(block, Op::Convert(Convert::ToShort), Type::Int, &[value], None),
            Kind::Char => {
                let mask = self.graph.constant(Constant::Int(0xFFFF));
                self.graph.append(block, Op::Binary(Binary::And), Type::Int, &[value, mask], None)
            }
            _ => value,
        }
    }

    /// A state like this one that also describes the removed objects which it mentions.
    fn describe(&mut self, state: StateId) -> StateId {
        let mut work: Vec<_> =
            self.graph.state_values(state).filter_map(|value| self.analysis.candidate(value)).collect();
        if work.is_empty() {
            return state;
        }
        let mut objects = self.graph[state].objects.clone();
        while let Some(number) = work.pop() {
            let Candidate { value, shape, ref fields, .. } = self.analysis.candidates[number];
            if objects.iter().any(|object| object.value == value) {
                continue;
            }
            let fields = fields.iter().map(|&number| {
                let Field { offset, kind, .. } = self.analysis.fields[number];
                VirtualField { offset, kind, value: self.contents[number] }
            });
            let is_set = |field: &VirtualField| {
                self.graph.as_constant(field.value) != Some(Constant::zero(field.kind.ty()))
            };
            let fields: Vec<_> = fields.filter(is_set).collect();
            work.extend(fields.iter().filter_map(|field| self.analysis.candidate(field.value)));
            objects.push(VirtualObject { value, shape, fields });
        }
        if let Some((original, extended)) = self.last_state
            && original == state
            && self.graph[extended].objects == objects
        {
            return extended;
        }
        let extended = self.graph.add_state(FrameState { objects, ..self.graph[state].clone() });
        self.last_state = Some((state, extended));
        extended
    }
}
