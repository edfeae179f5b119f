//! Which allocations to remove, and what else one walk passes on to the next.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::emit::Emitter;
use crate::ir::{
    Access, Block, ClassId, Cond, Constant, Graph, Kind, MethodId, Op, Place, Type, Value, VirtualShape,
};

/// Longer arrays would make every frame state that mentions them large.
const MAX_ARRAY_LENGTH: i32 = 16;
/// The class and the lock word, which are no fields.
const HEADER_SIZE: u32 = 8;
/// An object that escapes more often than this is allocated where the program says.
const MAX_ESCAPE_SHARE: f32 = 0.75;
/// Likewise if it escapes in more places than this, each of which would need the code to allocate it.
const MAX_ESCAPES: u32 = 4;

/// An allocation that compiled code does not make, or makes only on some paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RemovedAllocation {
    /// The method that asks for it, which may be an inlined one.
    pub method: MethodId,
    /// The bytecode index.
    pub bci: u32,
    /// The object's class.
    pub class: ClassId,
    /// In how many places the object escapes, and is allocated after all.
    pub escapes: u32,
}

/// A field or element that some object of a shape uses.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub offset: u32,
    pub access: Access,
}

pub(super) struct Shape {
    pub shape: VirtualShape,
    /// An object's contents are in this order.
    pub fields: SmallVec<[Field; 8]>,
}

pub(super) struct Allocation {
    pub inst: Value,
    shape: usize,
    origin: (MethodId, u32),
    frequency: f32,
    /// Whether it stays as it is.
    is_kept: bool,
    pub tally: Tally,
}

/// What the latest walk has done with an allocation.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// An allocation with a lower number whose objects meet this one's at a merge. They share their fate.
    partner: Option<usize>,
    escapes: u32,
    escape_frequency: f32,
    must_keep: bool,
    /// Whether it may not be made anywhere but in its own place.
    pub is_pinned: bool,
}

/// An object is named by its *handle*: an [`Op::Virtual`] of its allocation's own.
pub(super) struct Plan {
    allocations: Vec<Allocation>,
    handles: FxHashMap<Value, Value>,
    first_handle: usize,
    shapes: Vec<Shape>,
    first_element: u32,
    /// The objects that cannot enter the loop with this header as virtual ones.
    pub real_in_loop: FxHashSet<(Block, Value)>,
    /// Whether the latest walk has made an assumption that turned out to be false.
    pub is_refuted: bool,
}

impl Plan {
    pub fn new(e: &mut Emitter) -> Plan {
        let mut plan = Plan {
            allocations: Vec::new(),
            handles: FxHashMap::default(),
            first_handle: e.graph.insts.len(),
            shapes: Vec::new(),
            first_element: e.layout.array_elements,
            real_in_loop: FxHashSet::default(),
            is_refuted: false,
        };
        let mut shapes = FxHashMap::default();
        for n in 0..e.graph.order.len() {
            let block = e.graph.order[n];
            for position in 0..e.graph[block].insts.len() {
                let inst = e.graph[block].insts[position];
                let Some(shape) = shape_of(e, inst) else { continue };
                let shape = *shapes.entry(shape).or_insert_with(|| {
                    plan.shapes.push(Shape { shape, fields: SmallVec::new() });
                    plan.shapes.len() - 1
                });
                let state = &e.graph[e.graph[inst].state.expect("an allocation has a state")];
                let (origin, frequency) = ((state.method, state.bci), e.graph[block].frequency);
                let tally = Tally::default();
                plan.allocations.push(Allocation { inst, shape, origin, frequency, is_kept: false, tally });
                plan.handles.insert(inst, e.graph.add_inst(Op::Virtual, Type::Ref, &[], None));
            }
        }
        if !plan.allocations.is_empty() {
            plan.keep_plain_escapes(&e.graph);
        }
        plan
    }

    /// Most objects plainly escape, and finding that out needs no walk.
    fn keep_plain_escapes(&mut self, graph: &Graph) {
        let mut insts = graph.order.iter().flat_map(|&block| &graph[block].insts);
        let can_materialize = insts.any(|&inst| graph[inst].op == Op::Restart { is_allowed: true });
        // Backwards, since a holder usually escapes after it has been filled.
        for &block in graph.order.iter().rev() {
            let escape = |this: &mut Plan, value: Value| {
                if let Some(handle) = this.handle_of(value) {
                    let allocation = this.allocation_mut(handle);
                    allocation.is_kept =
                        !can_materialize || graph[block].frequency > MAX_ESCAPE_SHARE * allocation.frequency;
                }
            };
            graph[block].terminator.operand().into_iter().for_each(|value| escape(self, value));
            for &value in graph[block].insts.iter().rev() {
                let inst = &graph[value];
                match inst.op {
                    Op::Load(access) | Op::Store { access, .. } if let Some(&base) = inst.args.first() => {
                        let is_virtual = match self.handle_of(base) {
                            // The index may yet turn out to be a constant.
                            Some(handle) => {
                                self.field(graph, handle, access, &inst.args).is_some()
                                    || access.place == Place::Element
                            }
                            None => matches!(graph[base].op, Op::Phi | Op::Load(_)),
                        };
                        if !is_virtual {
                            inst.args.iter().for_each(|&arg| escape(self, arg));
                        }
                    }
                    Op::MonitorEnter | Op::MonitorExit | Op::Fence(_) | Op::KeepAlive => {}
                    Op::Compare(Cond::Eq) | Op::ClassOf | Op::ArrayLength => {}
                    _ => inst.args.iter().for_each(|&arg| escape(self, arg)),
                }
            }
        }
    }

    pub fn keeps_all(&self) -> bool {
        self.allocations.iter().all(|allocation| allocation.is_kept)
    }

    /// The handle for the object that an instruction allocates, unless it is kept.
    pub fn handle_of(&self, inst: Value) -> Option<Value> {
        self.handles.get(&inst).copied().filter(|&handle| !self.allocation(handle).is_kept)
    }

    pub fn allocation(&self, handle: Value) -> &Allocation {
        &self.allocations[handle.index() - self.first_handle]
    }

    pub fn allocation_mut(&mut self, handle: Value) -> &mut Allocation {
        &mut self.allocations[handle.index() - self.first_handle]
    }

    pub fn shape(&self, handle: Value) -> &Shape {
        &self.shapes[self.allocation(handle).shape]
    }

    /// The number of the field that an access goes to, if that can be told.
    pub fn field(&mut self, graph: &Graph, handle: Value, access: Access, args: &[Value]) -> Option<usize> {
        let shape = self.allocation(handle).shape;
        let Shape { shape, fields } = &mut self.shapes[shape];
        let offset = match (access.place, *shape) {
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
        let end = |offset: u32, kind: Kind| u64::from(offset) + (1 << kind.log_size());
        let overlaps = |field: &Field| {
            u64::from(field.offset) < end(offset, access.kind)
                && u64::from(offset) < end(field.offset, field.access.kind)
        };
        let Some(number) = fields.iter().position(overlaps) else {
            fields.push(Field { offset, access });
            return Some(fields.len() - 1);
        };
        // Code that cannot run may take the object for one of another class. Then the tag is not the field's own.
        let known = &mut fields[number];
        if (known.offset, known.access.kind) != (offset, access.kind) {
            return None;
        }
        if !known.access.may_alias(access) {
            known.access = Access::new(Place::Raw, access.kind, access.order);
        }
        Some(number)
    }

    /// Notes that an object is materialised in code that runs this often.
    pub fn count_escape(&mut self, handle: Value, frequency: f32) {
        let tally = &mut self.allocation_mut(handle).tally;
        tally.escapes += 1;
        tally.escape_frequency += frequency;
        tally.must_keep |= tally.is_pinned;
    }

    /// Notes that the walk cannot do without the allocation.
    pub fn keep(&mut self, handle: Value) {
        self.allocation_mut(handle).tally.must_keep = true;
    }

    /// Notes that one name now stands for the objects of both allocations.
    pub fn unite(&mut self, a: Value, b: Value) {
        let [a, b] = [a, b].map(|handle| self.leader(handle.index() - self.first_handle));
        if a != b {
            self.allocations[a.max(b)].tally.partner = Some(a.min(b));
        }
    }

    fn leader(&self, mut number: usize) -> usize {
        while let Some(partner) = self.allocations[number].tally.partner {
            number = partner;
        }
        number
    }

    /// Tells whether the latest walk stands. If not, prepares for the next.
    pub fn review(&mut self) -> bool {
        // By leader: the tally of all its partners, and how often and in how many places they allocate.
        let mut totals = vec![(Tally::default(), 0.0, 0); self.allocations.len()];
        for (number, Allocation { tally, frequency, .. }) in self.allocations.iter().enumerate() {
            let (total, total_frequency, count) = &mut totals[self.leader(number)];
            total.escapes += tally.escapes;
            total.escape_frequency += tally.escape_frequency;
            total.must_keep |= tally.must_keep;
            total.is_pinned |= tally.is_pinned;
            (*total_frequency, *count) = (*total_frequency + frequency, *count + 1);
        }
        let mut stands = !std::mem::take(&mut self.is_refuted);
        for number in 0..self.allocations.len() {
            let (total, frequency, count) = totals[self.leader(number)];
            let is_wasted = total.is_pinned
                || total.escapes > MAX_ESCAPES * count
                || total.escape_frequency >= MAX_ESCAPE_SHARE * frequency;
            if total.must_keep || (total.escapes > 0 && is_wasted) {
                self.allocations[number].is_kept = true;
                stands = false;
            }
            self.allocations[number].tally.escapes = total.escapes;
        }
        if !stands {
            self.allocations.iter_mut().for_each(|allocation| allocation.tally = Tally::default());
        }
        stands
    }

    pub fn removed(&self) -> impl Iterator<Item = RemovedAllocation> {
        self.allocations.iter().filter(|allocation| !allocation.is_kept).map(|allocation| {
            let ((method, bci), class) = (allocation.origin, self.shapes[allocation.shape].shape.class());
            RemovedAllocation { method, bci, class, escapes: allocation.tally.escapes }
        })
    }
}

/// What an instruction allocates, if that could be a virtual object.
fn shape_of(e: &mut Emitter, value: Value) -> Option<VirtualShape> {
    let inst = &e.graph[value];
    let (Op::New { .. } | Op::NewArray(_) | Op::Box(_)) = inst.op else { return None };
    let Constant::Class(class) = e.graph.as_constant(inst.args[0])? else { return None };
    match inst.op {
        Op::Box(_) => Some(VirtualShape::Box(class)),
        Op::NewArray(_) => {
            let length =
                e.graph.as_int(inst.args[1]).filter(|length| (0..=MAX_ARRAY_LENGTH).contains(length));
            Some(VirtualShape::Array(class, length? as u32))
        }
        _ => (!e.world.class(class).is_reference).then_some(VirtualShape::Instance(class)),
    }
}
