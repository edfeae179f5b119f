//! Loads, stores, atomics and barriers.

use optimizer::ir::{Access, Atomic, Constant, Fence, Kind, Op, Order, Place, Type, Value};

use super::Generator;
use super::encoding::{Alu, Input, Mem, RAX, RSP, Reg, SCRATCH, Shift, Size, THREAD};
use crate::Symbol;

/// Constant indices below this are part of the address.
const MAX_CONSTANT_INDEX: i32 = 1 << 24;

/// How a kind is held in memory.
fn stored_size(kind: Kind) -> Size {
    [Size::Byte, Size::Short, Size::Int, Size::Long][kind.log_size() as usize]
}

impl Generator<'_> {
    /// Whether a value is a reference whose register still holds it as the heap did.
    pub(super) fn is_compressed(&self, value: Value) -> bool {
        self.graph[value].ty == Type::Ref && self.is_placed(value) && self.registers.place(value).is_raw
    }

    /// The start of an object. Decoding a reference within the address saves an instruction, but takes more bytes.
    pub(super) fn object(&mut self, value: Value) -> Mem {
        if self.is_compressed(value) && self.outlook.uses_after(value, self.position) <= 1 {
            Mem::scaled(self.read_raw(value).0, self.layout.reference_shift)
        } else {
            self.read_normal(value).at(0)
        }
    }

    /// The start of a class or method.
    pub(super) fn metadata(&mut self, value: Value) -> Mem {
        match self.immediate(value) {
            Some(Input::Address(symbol)) => Mem::of(symbol),
            _ => self.read_normal(value).at(0),
        }
    }

    pub(super) fn address(&mut self, access: Access, args: &[Value]) -> Mem {
        match access.place {
            Place::Field(offset) => self.object(args[0]).plus(offset),
            Place::Metadata(offset) => self.metadata(args[0]).plus(offset),
            Place::Thread(offset) => THREAD.at(offset),
            Place::Raw => match (self.graph.as_constant(args[0]), self.immediate(args[1])) {
                (Some(Constant::Null), _) => self.read(args[1]).at(0),
                (_, Some(Input::Number(offset))) => self.object(args[0]).plus(offset as u32),
                _ => self.read_normal(args[0]).at(0).indexed(self.read(args[1]), 0),
            },
            Place::Displaced(elements) => {
                let shift = access.kind.log_size();
                let offset = self.layout.array_data.wrapping_add_signed(elements << shift);
                self.read_normal(args[0]).at(offset).indexed(self.read_normal(args[1]), shift)
            }
            Place::Element => {
                let (data, shift) = (self.layout.array_data, access.kind.log_size());
                match self.graph.as_int(args[1]) {
                    Some(index @ 0..MAX_CONSTANT_INDEX) => {
                        self.object(args[0]).plus(data + ((index as u32) << shift))
                    }
                    _ if shift == 0 && self.is_compressed(args[0]) => {
                        let array = self.read_raw(args[0]).0;
                        self.read_normal(args[1]).at(data).indexed(array, self.layout.reference_shift)
                    }
                    _ => self.read_normal(args[0]).at(data).indexed(self.read_normal(args[1]), shift),
                }
            }
        }
    }

    /// What an instruction loads, if it only does that.
    fn loaded_kind(&self, value: Value) -> Option<Kind> {
        match self.graph[value].op {
            Op::Load(access) => Some(access.kind),
            Op::ArrayLength => Some(Kind::Int),
            _ => None,
        }
    }

    pub(super) fn loaded_size(&self, value: Value) -> Size {
        self.loaded_kind(value).map_or(Size::Int, stored_size)
    }

    fn loaded_memory(&mut self, value: Value) -> Mem {
        let inst = &self.graph[value];
        match inst.op {
            Op::Load(access) => self.address(access, &inst.args),
            _ => self.object(inst.args[0]).plus(self.layout.array_length),
        }
    }

    /// The memory that a folded instruction loads, if it is a load of this size.
    pub(super) fn folded_memory(&mut self, value: Value, size: Size) -> Option<Mem> {
        (self.loaded_kind(value).map(stored_size) == Some(size)).then(|| self.loaded_memory(value))
    }

    /// Makes a folded load after all, for a user that needs it in a register. Tells whether that is raw.
    pub(super) fn unfold(&mut self, value: Value) -> (Reg, bool) {
        let kind = self.loaded_kind(value).expect("only a load is read when it is folded");
        let (memory, register) = (self.loaded_memory(value), self.temporary(kind.ty(), None));
        self.load_as(kind, register, memory);
        (register, kind == Kind::Ref)
    }

    /// An [`Op::Load`] or [`Op::ArrayLength`]. A reference comes out compressed.
    pub(super) fn load(&mut self, value: Value) -> Reg {
        let kind = self.loaded_kind(value).expect("it is a load");
        let (memory, result) = (self.loaded_memory(value), self.result(value));
        self.before_access();
        if result.is_float() && matches!(self.graph[value].op, Op::Load(Access { place: Place::Raw, .. })) {
            // A raw load that faults is skipped (`os::lost_page`), which can be done only for general registers.
            self.asm.mov(stored_size(kind), SCRATCH, memory);
            self.asm.mov(stored_size(kind), result, SCRATCH);
        } else {
            self.load_as(kind, result, memory);
        }
        result
    }

    fn load_as(&mut self, kind: Kind, register: Reg, memory: Mem) {
        match stored_size(kind) {
            size @ (Size::Int | Size::Long) => self.asm.mov(size, register, memory),
            size => self.asm.extend(size, matches!(kind, Kind::Byte | Kind::Short), register, memory),
        }
    }

    /// A value as memory holds it. That may be in the scratch register.
    fn stored_form(&mut self, value: Value) -> Input {
        if let Some(constant) = self.immediate(value) {
            return constant;
        }
        match (self.graph.as_constant(value), self.graph[value].ty) {
            (Some(Constant::Float(bits)), _) => Input::Number(bits as i32),
            (Some(Constant::Double(0)), _) => Input::Number(0),
            (_, Type::Ref) if self.is_compressed(value) => self.read_raw(value).0.into(),
            (_, Type::Ref) => {
                // The low bits of an address are zero.
                let address = self.operand(value);
                self.asm.rotate_right(Size::Long, SCRATCH, address, self.layout.reference_shift);
                SCRATCH.into()
            }
            _ => self.read(value).into(),
        }
    }

    pub(super) fn store(&mut self, access: Access, args: &[Value], barrier: bool) {
        let (size, memory) = (stored_size(access.kind), self.address(access, args));
        let stored = self.stored_form(args[access.place.operands()]);
        if access.order == Order::Volatile {
            // An exchange orders as much as a store and `mfence`, and is faster.
            self.asm.copy(if size == Size::Long { size } else { Size::Int }, SCRATCH, stored);
            self.before_access();
            self.asm.sized(size, 0x87, SCRATCH.0, memory);
        } else {
            self.before_access();
            self.asm.mov(size, memory, stored);
        }
        if barrier {
            self.mark_card(memory);
        }
    }

    fn mark_card(&mut self, slot: Mem) {
        self.asm.lea(Size::Long, SCRATCH, slot);
        self.asm.shift(Shift::Right, Size::Long, SCRATCH, self.layout.card_shift);
        self.asm.mov(
            Size::Byte,
            SCRATCH.at(self.layout.card_table),
            Input::Number(self.layout.dirty_card.into()),
        );
    }

    /// A reference comes out compressed.
    pub(super) fn atomic(&mut self, value: Value, op: Atomic, access: Access) -> Reg {
        let (args, size) = (&self.graph[value].args, stored_size(access.kind));
        if op == Atomic::CompareExchange {
            self.claim(&[RAX]);
        }
        let (memory, operands) = (self.address(access, args), &args[access.place.operands()..]);
        let result = if op == Atomic::CompareExchange { RAX } else { self.early_result(value) };
        let operand = self.stored_form(operands[0]);
        self.asm.mov(size, result, operand);
        match op {
            Atomic::CompareExchange => {
                let new = self.stored_form(operands[1]);
                self.asm.copy(size, SCRATCH, new);
                self.asm.compare_exchange(size, memory, SCRATCH);
            }
            Atomic::Exchange => self.asm.sized(size, 0x87, result.0, memory),
            Atomic::Add => self.asm.locked(size, 0xC1, memory, result),
        }
        if access.kind == Kind::Ref {
            self.mark_card(memory);
        }
        result
    }

    pub(super) fn fence(&mut self, fence: Fence) {
        if fence == Fence::Full {
            // A locked addition of nothing to the stack orders as much as `mfence`, and is faster.
            self.asm.raw(&[0xF0]);
            self.asm.alu(Alu::Add, Size::Int, RSP.at(-64i32 as u32), Input::Number(0));
        }
    }

    /// Subtracts one from a counter.
    pub(super) fn count_down(&mut self, counter: Symbol) {
        self.asm.op(Size::Int, &[0xFF], 1, Mem::of(counter));
    }
}
