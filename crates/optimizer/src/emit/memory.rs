//! What memory is known to hold, and what each operation may change.

use smallvec::SmallVec;

use super::fresh::FreshObjects;
use super::{Emitter, Stamp};
use crate::ir::{Access, Constant, Fence, Kind, LeafEffect, Op, Order, Place, Value};

/// How many locations are remembered. The list is copied at each branch.
const CAPACITY: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Location {
    access: Access,
    address: [Value; 2],
    value: Value,
}

#[derive(Clone, Default)]
pub(crate) struct Memory {
    /// The values last read from or written to some locations, oldest first.
    known: Vec<Location>,
    fresh: FreshObjects,
}

impl Memory {
    /// Keeps what is also known on another path.
    pub fn intersect(&mut self, other: &Memory) {
        self.known.retain(|location| other.known.contains(location));
        self.fresh.intersect(&other.fresh);
    }

    /// Forgets whatever a loop with these effects may change.
    pub fn apply(&mut self, effects: &Effects) {
        self.known.retain(|location| !effects.may_change(location.access));
        self.fresh = FreshObjects::default();
    }

    /// Whether nothing but this value refers to its object, so that no other code can see or change that.
    pub fn is_private(&self, object: Value) -> bool {
        self.fresh.is_private(object)
    }

    /// Notes that a value has gone into a phi or a select.
    pub fn expose(&mut self, value: Value) {
        self.fresh.expose(value);
    }
}

/// A summary of the writes that some code may make, or may let this thread see.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    /// Anything that is not immutable may change.
    anything: bool,
    arrays: bool,
    stores: SmallVec<[Access; 4]>,
}

impl Effects {
    pub fn anything() -> Effects {
        Effects { anything: true, ..Effects::default() }
    }

    pub fn add(&mut self, op: Op) {
        match op {
            Op::Call(_) | Op::Runtime(_) | Op::MonitorEnter | Op::Atomic(..) => self.anything = true,
            Op::Fence(fence) => self.anything |= matches!(fence, Fence::Acquire | Fence::Full),
            Op::Load(access) => {
                self.anything |= matches!(access.order, Order::AcquireRelease | Order::Volatile)
            }
            Op::Leaf(leaf) => self.arrays |= leaf.effect() == LeafEffect::WritesArrays,
            Op::VectorLoop { writes, .. } => self.arrays |= writes,
            Op::Store { access, .. } if access.place == Place::Raw => self.anything = true,
            Op::Store { access, .. } if !self.stores.contains(&access) => self.stores.push(access),
            _ => {}
        }
    }

    pub fn may_change(&self, access: Access) -> bool {
        (self.anything && access.order != Order::Immutable)
            || (self.arrays && matches!(access.place, Place::Element | Place::Raw))
            || self.stores.iter().any(|store| store.may_alias(access))
    }
}

/// The address operands, if this is an access whose value may be reused.
fn tracked_address(access: Access, args: &[Value]) -> Option<[Value; 2]> {
    if !matches!(access.order, Order::Plain | Order::Immutable) {
        return None;
    }
    match access.place {
        Place::Thread(_) => Some([Value::NONE; 2]),
        Place::Field(_) => Some([args[0], Value::NONE]),
        Place::Element => Some([args[0], args[1]]),
        Place::Displaced(_) | Place::Raw | Place::Metadata(_) => None,
    }
}

impl Emitter<'_> {
    /// The value that a load would give, if that is known. A store that would change nothing gives [`Value::NONE`].
    pub(super) fn recall(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        match op {
            Op::Load(access) => self.content(access, args),
            Op::Store { access: access @ Access { place: Place::Field(_), .. }, .. } => {
                (self.content(access, &args[..1])? == args[1]).then_some(Value::NONE)
            }
            _ => None,
        }
    }

    fn content(&mut self, access: Access, args: &[Value]) -> Option<Value> {
        let address = tracked_address(access, args)?;
        if let &[object] = args {
            if self.graph[object].op == Op::Box(access) {
                return Some(self.graph[object].args[1]);
            }
            // Only Java's own fields have a tag; the header is not one of them.
            if let Access { place: Place::Field(offset), tag: 1.., .. } = access
                && self.memory.fresh.is_zero(object, offset)
            {
                return Some(self.constant(Constant::zero(access.kind.ty())));
            }
        }
        let found = self
            .memory
            .known
            .iter()
            .rfind(|known| known.address == address && known.access.may_alias(access));
        found.map(|known| known.value)
    }

    /// Updates what is known of new objects for an instruction that has just been placed.
    fn follow_fresh_objects(&mut self, value: Value) {
        let (inst, fresh) = (&self.graph[value], &mut self.memory.fresh);
        match inst.op {
            Op::New { .. } => {
                // The collector writes to a `Reference`.
                if let Some(Constant::Class(class)) = self.graph.as_constant(inst.args[0])
                    && !self.world.class(class).is_reference
                {
                    fresh.add(value);
                }
            }
            Op::Store { access: Access { place: Place::Field(offset), .. }, .. } => {
                fresh.expose(inst.args[1]);
                fresh.write(inst.args[0], offset);
            }
            Op::Load(Access { place: Place::Field(_), .. }) => {}
            Op::Fence(_) | Op::KeepAlive | Op::MonitorEnter | Op::MonitorExit => {}
            _ => inst.args.iter().for_each(|&arg| fresh.expose(arg)),
        }
    }

    /// Updates what memory holds for an instruction that has just been placed.
    pub(super) fn remember(&mut self, inst: Value) {
        self.follow_fresh_objects(inst);
        let op = self.graph[inst].op;
        let (access, value) = match op {
            Op::Store { access, .. } if access.place != Place::Raw => {
                (access, self.graph[inst].args[access.place.operands()])
            }
            Op::Load(access) if matches!(access.order, Order::Plain | Order::Immutable) => (access, inst),
            _ => {
                let mut effects = Effects::default();
                effects.add(op);
                if effects.anything || effects.arrays {
                    let Memory { known, fresh } = &mut self.memory;
                    fresh.keep_private();
                    known.retain(|known| {
                        !effects.may_change(known.access) || fresh.is_private(known.address[0])
                    });
                }
                return;
            }
        };
        let address = tracked_address(access, &self.graph[inst].args);
        if value != inst {
            let mut known = std::mem::take(&mut self.memory.known);
            known.retain(|known| {
                !known.access.may_alias(access) || address.is_some_and(|to| self.are_apart(known.address, to))
            });
            self.memory.known = known;
            // The store may have truncated the value.
            if access.kind.log_size() < Kind::Int.log_size()
                && !self.stamp(value).is_within(Stamp::of_kind(access.kind))
            {
                return;
            }
        }
        if let Some(address) = address {
            if self.memory.known.len() == CAPACITY {
                self.memory.known.remove(0);
            }
            self.memory.known.push(Location { access, address, value });
        }
    }

    /// Whether two addresses in the same kind of place are certainly different.
    fn are_apart(&self, [a, i]: [Value; 2], [b, j]: [Value; 2]) -> bool {
        let is_constant = |index| index != Value::NONE && self.graph.as_int(index).is_some();
        (i != j && is_constant(i) && is_constant(j)) || (a != Value::NONE && self.are_distinct_objects(a, b))
    }
}
