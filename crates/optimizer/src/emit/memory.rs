//! What memory is known to hold, and what each operation may change.

use smallvec::SmallVec;

use super::{Emitter, Stamp};
use crate::ir::{Access, Fence, Kind, LeafEffect, Op, Order, Place, Value};

/// How many locations are remembered. The list is copied at each branch.
const CAPACITY: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Location {
    access: Access,
    address: [Value; 2],
    value: Value,
}

/// The values last read from or written to some locations, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Memory(Vec<Location>);

impl Memory {
    /// Keeps what is also known on another path.
    pub fn intersect(&mut self, other: &Memory) {
        self.0.retain(|location| other.0.contains(location));
    }

    /// Forgets whatever these effects may change.
    pub fn apply(&mut self, effects: &Effects) {
        self.0.retain(|location| !effects.may_change(location.access));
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
    /// The value that a load would give, if that is known.
    pub(super) fn recall(&self, op: Op, args: &[Value]) -> Option<Value> {
        let Op::Load(access) = op else { return None };
        let address = tracked_address(access, args)?;
        if let &[object] = args
            && self.graph[object].op == Op::Box(access)
        {
            return Some(self.graph[object].args[1]);
        }
        let found =
            self.memory.0.iter().rfind(|known| known.address == address && known.access.may_alias(access));
        found.map(|known| known.value)
    }

    /// Updates what memory holds for an instruction that has just been placed.
    pub(super) fn remember(&mut self, inst: Value) {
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
                    self.memory.apply(&effects);
                }
                return;
            }
        };
        let address = tracked_address(access, &self.graph[inst].args);
        if value != inst {
            let mut memory = std::mem::take(&mut self.memory);
            memory.0.retain(|known| {
                !known.access.may_alias(access) || address.is_some_and(|to| self.are_apart(known.address, to))
            });
            self.memory = memory;
            // The store may have truncated the value.
            if access.kind.log_size() < Kind::Int.log_size()
                && !self.stamp(value).is_within(Stamp::of_kind(access.kind))
            {
                return;
            }
        }
        if let Some(address) = address {
            if self.memory.0.len() == CAPACITY {
                self.memory.0.remove(0);
            }
            self.memory.0.push(Location { access, address, value });
        }
    }

    /// Whether two addresses in the same kind of place are certainly different.
    fn are_apart(&self, [a, i]: [Value; 2], [b, j]: [Value; 2]) -> bool {
        let is_constant = |index| index != Value::NONE && self.graph.as_int(index).is_some();
        (i != j && is_constant(i) && is_constant(j)) || (a != Value::NONE && self.are_distinct_objects(a, b))
    }
}
