//! Where each value is: in a register, in its home on the stack, or both.
//!
//! Registers are handed out as the code is written. When none is free, the value that is needed last gives way.
//! Values never change, so one store serves for the rest of the path.
//!
//! A register may hold a value *raw*, as it came: a reference still compressed, or an `int` with rubbish in the
//! upper half. Many uses take it so. The others *normalise* it where it is. A home always holds an address.
//!
//! Each instruction first gets its operands and its result, which may load, store and change the flags, and only
//! then makes its own code. The registers that it has been given are locked until it ends.

use optimizer::ir::{Constant, Graph, Type, Value};

use super::Generator;
use super::encoding::{Input, Mem, Operand, RBP, Reg, Shift, Size};
use crate::liveness::Position;
use crate::{Slot, Symbol};

/// In the order in which they are handed out. The first need no prefix.
pub const GENERAL: [u8; 12] = [0, 3, 1, 2, 6, 7, 8, 9, 10, 12, 13, 14];
pub const FLOAT: [u8; 15] = [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];

/// The registers that can hold a type.
pub fn bank(ty: Type) -> impl Iterator<Item = Reg> + Clone {
    (if ty.is_float() { &FLOAT[..] } else { &GENERAL[..] }).iter().copied().map(Reg)
}

pub fn size_of(ty: Type) -> Size {
    if matches!(ty, Type::Int | Type::Float) { Size::Int } else { Size::Long }
}

/// The memory of a slot. The first are the nearest to the frame pointer, and take the shortest instructions.
pub fn slot_memory(slot: Slot) -> Mem {
    RBP.at((-8 - slot.offset()) as u32)
}

/// Where a value is at one point.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Place {
    pub register: Option<Reg>,
    pub is_raw: bool,
    pub is_stored: bool,
}

impl Place {
    pub const HOME: Place = Place { register: None, is_raw: false, is_stored: true };
}

pub struct Registers {
    /// By value.
    pub places: Vec<Place>,
    /// By register: the value that it holds, which may have died.
    holders: [Option<Value>; 32],
    /// The values that may be live; those that have died are dropped at the next safepoint.
    pub live: Vec<Value>,
    /// By value: its last use in the current block, or the block's end if it is live there.
    pub last_use: Vec<Position>,
    /// By value: the register in which it would save a move.
    pub hints: Vec<Option<Reg>>,
    /// What the current instruction uses.
    pub locked: u32,
    /// Those of them that it uses raw, and that must stay so.
    pinned: u32,
    /// What the header of the current loop expects values in. Other values had better go elsewhere.
    pub promised: u32,
}

impl Registers {
    pub fn new(graph: &Graph) -> Registers {
        let values = graph.insts.len();
        Registers {
            places: vec![Place::default(); values],
            holders: [None; 32],
            live: Vec::new(),
            last_use: vec![0; values],
            hints: vec![None; values],
            locked: 0,
            pinned: 0,
            promised: 0,
        }
    }

    pub fn place(&self, value: Value) -> Place {
        self.places[value.index()]
    }

    pub fn unlock(&mut self) {
        (self.locked, self.pinned) = (0, 0);
    }

    pub fn snapshot(&self, values: &[Value]) -> Vec<Place> {
        values.iter().map(|&value| self.place(value)).collect()
    }

    /// Makes these the live values, in these places.
    pub fn restore(&mut self, values: impl Iterator<Item = (Value, Place)>) {
        self.holders = [None; 32];
        self.live.clear();
        for (value, place) in values {
            self.live.push(value);
            self.places[value.index()] = place;
            place.register.inspect(|register| self.holders[register.index()] = Some(value));
        }
    }

    /// The value in a register, if it is used at this position or later.
    pub fn holder(&self, register: Reg, position: Position) -> Option<Value> {
        self.holders[register.index()].filter(|value| self.last_use[value.index()] >= position)
    }

    /// The registers with such values.
    pub fn held(&self, position: Position) -> impl Iterator<Item = (Reg, Value)> + use<> {
        let holders: [_; 32] = std::array::from_fn(|number| self.holder(Reg(number as u8), position));
        (0..).map(Reg).zip(holders).filter_map(|(register, value)| Some((register, value?)))
    }

    /// Forgets what a register holds.
    pub fn release(&mut self, register: Reg) {
        if let Some(value) = self.holders[register.index()].take() {
            self.places[value.index()].register = None;
            self.places[value.index()].is_raw = false;
        }
    }

    fn bind(&mut self, value: Value, register: Reg, is_raw: bool) {
        self.release(register);
        self.holders[register.index()] = Some(value);
        self.hints[value.index()] = Some(register);
        let place = &mut self.places[value.index()];
        (place.register, place.is_raw) = (Some(register), is_raw);
    }

    pub fn define(&mut self, value: Value, register: Reg, is_raw: bool) {
        self.places[value.index()] = Place::default();
        self.bind(value, register, is_raw);
        self.live.push(value);
    }

    /// Forgets the values that nothing needs after the operands at `position` have been read.
    pub fn drop_dead(&mut self, position: Position) {
        self.live.retain(|value| self.last_use[value.index()] > position);
    }
}

impl Generator<'_> {
    pub(super) fn size(&self, value: Value) -> Size {
        size_of(self.graph[value].ty)
    }

    pub(super) fn home(&mut self, value: Value) -> Mem {
        slot_memory(self.slots.assign(value, self.liveness.lifetime(value)))
    }

    /// Whether a value has a place: it is no constant, and is not folded.
    pub(super) fn is_placed(&self, value: Value) -> bool {
        !self.graph[value].op.is_floating() && !self.liveness.is_folded(value)
    }

    /// Whether the register that an operand has been read into may be overwritten.
    pub(super) fn is_spent(&self, register: Reg) -> bool {
        self.registers.holder(register, self.position + 1).is_none()
    }

    /// Whether the current instruction is the last to need a value.
    pub(super) fn dies(&self, value: Value) -> bool {
        !self.is_placed(value) || self.registers.last_use[value.index()] <= self.position
    }

    fn is_free(&self, register: Reg) -> bool {
        self.registers.locked & register.bit() == 0
            && self.registers.holder(register, self.position).is_none()
    }

    fn free_register(&self, ty: Type, hint: Option<Reg>) -> Option<Reg> {
        let mut free = bank(ty).filter(|&register| self.is_free(register));
        let unpromised = || free.clone().find(|register| self.registers.promised & register.bit() == 0);
        hint.filter(|&hint| self.is_free(hint)).or_else(unpromised).or_else(|| free.next())
    }

    /// A register that nothing else in the current instruction uses.
    pub(super) fn temporary(&mut self, ty: Type, hint: Option<Reg>) -> Reg {
        let register = self.free_register(ty, hint).unwrap_or_else(|| self.victim(ty));
        self.spill(register, self.position);
        self.registers.locked |= register.bit();
        register
    }

    fn victim(&self, ty: Type) -> Reg {
        let unlocked = bank(ty).filter(|register| self.registers.locked & register.bit() == 0);
        let cheapness = |&register: &Reg| {
            let value = self.registers.holder(register, self.position).expect("no register is free");
            let (defined, within) = (self.liveness.lifetime(value).0, self.loops.last().map(|inner| inner.0));
            let distance = u64::from(self.outlook.distance(value, self.position, within, defined));
            if self.registers.place(value).is_stored { 3 * distance } else { distance }
        };
        unlocked.max_by_key(cheapness).expect("no instruction needs every register")
    }

    /// Empties a register. Its value goes home if it is used at this position or later.
    pub(super) fn spill(&mut self, register: Reg, position: Position) {
        if let Some(value) = self.registers.holder(register, position) {
            self.store_home(value);
        }
        self.registers.release(register);
    }

    /// Takes the registers that an instruction is bound to. This comes before it reads its operands.
    pub(super) fn claim(&mut self, registers: &[Reg]) {
        let claimed = registers.iter().fold(0, |set, register| set | register.bit());
        self.registers.locked |= claimed;
        for &register in registers {
            if let Some(value) = self.registers.holder(register, self.position)
                && let Some(other) = self.free_register(Type::Int, None)
            {
                let is_raw = self.registers.place(value).is_raw;
                self.asm.mov(Size::Long, other, register);
                self.registers.release(register);
                self.registers.bind(value, other, is_raw);
            }
            self.spill(register, self.position);
        }
    }

    /// A register for a result that is written after all operands have been read.
    pub(super) fn result(&mut self, value: Value) -> Reg {
        let (ty, hint) = (self.graph[value].ty, self.registers.hints[value.index()]);
        let is_spent = |&register: &Reg| self.is_spent(register);
        let was_operand =
            |register: &Reg| (self.registers.locked & !self.registers.promised) & register.bit() != 0;
        let reused = hint.filter(is_spent).or_else(|| bank(ty).filter(was_operand).find(is_spent));
        let register = reused.unwrap_or_else(|| self.temporary(ty, None));
        self.registers.locked |= register.bit();
        register
    }

    /// A register for a result that is written while operands are still needed.
    pub(super) fn early_result(&mut self, value: Value) -> Reg {
        self.temporary(self.graph[value].ty, self.registers.hints[value.index()])
    }

    /// The register for a result that starts as a copy of an operand. The other operands have been read.
    pub(super) fn result_from(&mut self, value: Value, operand: Value) -> Reg {
        let from = self.input(operand);
        if let Input::Operand(Operand::Reg(register)) = from
            && self.is_spent(register)
        {
            return register;
        }
        let register = self.early_result(value);
        self.asm.mov(self.size(operand), register, from);
        register
    }

    /// A register with a value, and whether that is raw.
    pub(super) fn read_raw(&mut self, value: Value) -> (Reg, bool) {
        let ty = self.graph[value].ty;
        if let Some(constant) = self.graph.as_constant(value) {
            let register = self.temporary(ty, None);
            self.load_constant(register, constant);
            return (register, false);
        }
        if self.liveness.is_folded(value) {
            return self.unfold(value);
        }
        let place = self.registers.place(value);
        let register = place.register.unwrap_or_else(|| {
            debug_assert!(place.is_stored, "{value:?} is nowhere");
            let (register, home) =
                (self.temporary(ty, self.registers.hints[value.index()]), self.home(value));
            self.asm.mov(size_of(ty), register, home);
            self.registers.bind(value, register, false);
            register
        });
        self.registers.locked |= register.bit();
        self.registers.pinned |= if place.is_raw { register.bit() } else { 0 };
        (register, place.is_raw)
    }

    /// A register with a number, for an instruction of the number's own width.
    pub(super) fn read(&mut self, value: Value) -> Reg {
        if self.graph[value].ty == Type::Ref { self.read_normal(value) } else { self.read_raw(value).0 }
    }

    /// A register with a value in a form that can be part of an address.
    pub(super) fn read_normal(&mut self, value: Value) -> Reg {
        let (pinned, ty) = (self.registers.pinned, self.graph[value].ty);
        let (mut register, is_raw) = self.read_raw(value);
        if is_raw {
            self.registers.pinned = pinned;
            if pinned & register.bit() != 0 {
                let copy = self.temporary(ty, None);
                self.asm.mov(Size::Int, copy, register);
                register = copy;
            } else {
                self.registers.places[value.index()].is_raw = false;
            }
            self.normalize(register, ty);
        }
        register
    }

    pub(super) fn normalize(&mut self, register: Reg, ty: Type) {
        if ty == Type::Ref {
            self.asm.shift(Shift::Left, Size::Long, register, self.layout.reference_shift);
        } else {
            self.asm.mov(Size::Int, register, register);
        }
    }

    /// A value in a register or in memory. A reference is an address.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        match self.graph.as_constant(value) {
            Some(Constant::Float(bits)) => self.fragments.literal(bits.into()).into(),
            Some(Constant::Double(bits)) => self.fragments.literal(bits).into(),
            Some(Constant::Object(object)) => {
                Mem::of(Symbol::Object(self.recorder.object_index(object))).into()
            }
            Some(_) => self.read(value).into(),
            None if self.liveness.is_folded(value) => match self.folded_memory(value, self.size(value)) {
                Some(memory) if self.graph[value].ty != Type::Ref => memory.into(),
                _ => self.read(value).into(),
            },
            None if self.registers.place(value).register.is_none() && !self.is_worth_loading(value) => {
                self.home(value).into()
            }
            None => self.read(value).into(),
        }
    }

    fn is_worth_loading(&self, value: Value) -> bool {
        self.outlook.uses_after(value, self.position) > 0
            && self.free_register(self.graph[value].ty, None).is_some()
    }

    /// As [`Self::operand`], or as part of the instruction if it is a small constant.
    pub(super) fn input(&mut self, value: Value) -> Input {
        self.immediate(value).unwrap_or_else(|| self.operand(value).into())
    }

    pub(super) fn immediate(&self, value: Value) -> Option<Input> {
        immediate(self.graph.as_constant(value)?)
    }

    /// It may change the flags.
    pub(super) fn load_constant(&mut self, register: Reg, constant: Constant) {
        let size = size_of(constant.ty());
        let from = match constant {
            _ if constant == Constant::zero(constant.ty()) => return self.asm.clear(register),
            Constant::Long(number) => return self.asm.mov_long(register, number),
            Constant::Float(bits) => self.fragments.literal(bits.into()).into(),
            Constant::Double(bits) => self.fragments.literal(bits).into(),
            Constant::Object(object) => Mem::of(Symbol::Object(self.recorder.object_index(object))).into(),
            _ => immediate(constant).expect("it has 32 bits"),
        };
        self.asm.mov(size, register, from);
    }

    /// Makes sure that a value is in its home.
    pub(super) fn store_home(&mut self, value: Value) {
        let Place { register, is_raw, is_stored } = self.registers.place(value);
        if !is_stored {
            let register = register.expect("a live value is somewhere");
            if is_raw && self.graph[value].ty == Type::Ref {
                debug_assert_eq!(self.registers.pinned & register.bit(), 0);
                self.normalize(register, Type::Ref);
                self.registers.places[value.index()].is_raw = false;
            }
            let home = self.home(value);
            self.asm.mov(self.size(value), home, register);
            self.registers.places[value.index()].is_stored = true;
        }
    }
}

/// A constant that fits in an instruction.
pub fn immediate(constant: Constant) -> Option<Input> {
    Some(match constant {
        Constant::Int(number) => Input::Number(number),
        Constant::Long(number) => Input::Number(number.try_into().ok()?),
        Constant::Null => Input::Number(0),
        Constant::Class(class) => Input::Address(Symbol::Class(class)),
        Constant::Method(method) => Input::Address(Symbol::Method(method)),
        _ => return None,
    })
}
