//! Where each value is: in a Cranelift value (here, a *register*), in its home on the stack, or both.
//!
//! A value is stored when a site first needs it there, and loaded when an instruction next needs it
//! in a register. Values never change, so one store serves every later site on the path.
//!
//! # Invariants
//! 1. Every live value is in a register or stored.
//! 2. At a safepoint every live reference is stored, and afterwards none is in a register. So nothing
//!    that was derived from an old address is ever used again.
//! 3. At a call the same goes for all values. So unwinding has no registers to restore.

use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use optimizer::ir::{Graph, StateId, Type, Value};

use super::{Lowering, Registers, machine_type};
use crate::Slot;
use crate::liveness::Position;
use crate::recording::Slots;

/// Where a value is at one point.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Place {
    /// A truth value may have eight bits here, so that a branch can take over the comparison.
    pub register: Option<clif::Value>,
    pub stored: bool,
}

/// What survives a safepoint in registers.
#[derive(Clone, Copy, PartialEq)]
pub enum Survivors {
    Primitives,
    Nothing,
}

pub struct Homes {
    /// The stack slot that holds all homes.
    pub area: clif::StackSlot,
    /// By value.
    places: Vec<Place>,
    /// The values that may be live; those that have died are dropped at the next safepoint.
    pub live: Vec<Value>,
    /// By value: its last use in the current block, or the block's end if it is live there.
    pub last_use: Vec<Position>,
    pub slots: Slots,
}

impl Homes {
    pub fn new(graph: &Graph, area: clif::StackSlot) -> Homes {
        let values = graph.insts.len();
        Homes {
            area,
            places: vec![Place::default(); values],
            live: Vec::new(),
            last_use: vec![0; values],
            slots: Slots::new(graph),
        }
    }

    pub fn place(&self, value: Value) -> Place {
        self.places[value.index()]
    }

    pub fn define(&mut self, value: Value, register: clif::Value) {
        self.places[value.index()] = Place { register: Some(register), stored: false };
        self.live.push(value);
    }

    pub fn snapshot(&self, values: &[Value]) -> Vec<Place> {
        values.iter().map(|&value| self.place(value)).collect()
    }

    /// Makes these the live values, in these places.
    pub fn restore(&mut self, values: &[Value], places: &[Place]) {
        self.live.clear();
        self.live.extend_from_slice(values);
        for (value, &place) in values.iter().zip(places) {
            self.places[value.index()] = place;
        }
    }

    /// Forgets the values that nothing needs during or after the instruction at `position`.
    pub fn drop_dead(&mut self, position: Position) {
        self.live.retain(|value| self.last_use[value.index()] > position);
    }
}

impl Lowering<'_> {
    /// A register that holds a value, in its full width.
    pub(super) fn value(&mut self, value: Value) -> clif::Value {
        let register = self.register(value);
        if self.type_of(register) == I8 { self.ins().uextend(I32, register) } else { register }
    }

    pub(super) fn values(&mut self, values: &[Value]) -> Registers {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// Like [`Self::value`], but a truth value may have eight bits.
    pub(super) fn register(&mut self, value: Value) -> clif::Value {
        if let Some(constant) = self.graph.as_constant(value) {
            return self.constant(constant);
        }
        let place = self.homes.place(value);
        place.register.unwrap_or_else(|| {
            debug_assert!(place.stored, "{value:?} is nowhere");
            let register = self.load_slot(machine_type(self.graph[value].ty), self.homes.slots.of(value));
            self.homes.places[value.index()].register = Some(register);
            register
        })
    }

    pub(super) fn load_slot(&mut self, ty: clif::Type, slot: Slot) -> clif::Value {
        let area = self.homes.area;
        self.ins().stack_load(I64, ty, area, slot.offset())
    }

    /// Makes sure that a value is in its home.
    pub(super) fn store_home(&mut self, value: Value) {
        if !self.homes.place(value).stored {
            let register = self.value(value);
            let (area, slot) =
                (self.homes.area, self.homes.slots.assign(value, self.liveness.lifetime(value)));
            self.ins().stack_store(I64, register, area, slot.offset());
            self.homes.places[value.index()].stored = true;
        }
    }

    pub(super) fn store_state(&mut self, state: StateId) {
        for &value in self.liveness.state_values(state) {
            self.store_home(value);
        }
    }

    /// Stores what a safepoint in the current instruction needs, or would destroy.
    pub(super) fn store_for_safepoint(&mut self, state: StateId, survivors: Survivors) {
        self.homes.slots.reserve();
        self.homes.drop_dead(self.position);
        self.store_state(state);
        for index in 0..self.homes.live.len() {
            let value = self.homes.live[index];
            if !self.survives(value, survivors) {
                self.store_home(value);
            }
        }
    }

    /// Forgets the registers that a safepoint destroys.
    pub(super) fn pass_safepoint(&mut self, survivors: Survivors) {
        for index in 0..self.homes.live.len() {
            let value = self.homes.live[index];
            if !self.survives(value, survivors) {
                self.homes.places[value.index()].register = None;
            }
        }
    }

    /// Forgets the registers of stored values. Loading one again is cheaper than having Cranelift spill it.
    pub(super) fn free_registers(&mut self) {
        for &value in &self.homes.live {
            let place = &mut self.homes.places[value.index()];
            place.register = place.register.filter(|_| !place.stored);
        }
    }

    fn survives(&self, value: Value, survivors: Survivors) -> bool {
        survivors == Survivors::Primitives && self.graph[value].ty != Type::Ref
    }
}
