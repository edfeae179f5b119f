//! Loads, stores, atomics and barriers.
//!
//! Cranelift keeps memory accesses in their order when it does not optimise, so only the processor's
//! own reordering needs instructions.

use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, InstructionData, MemFlagsData, Opcode};
use optimizer::ir::{Access, Atomic, Constant, Fence, Kind, Order, Place, Value};

use super::{ACCESS, Lowering};
use crate::Slot;

/// A register plus a constant.
#[derive(Clone, Copy)]
struct Address {
    base: clif::Value,
    offset: i32,
}

/// How a kind is held in memory.
fn stored_type(kind: Kind) -> clif::Type {
    match kind {
        Kind::Boolean | Kind::Byte => I8,
        Kind::Char | Kind::Short => I16,
        Kind::Int | Kind::Ref => I32,
        Kind::Long => I64,
        Kind::Float => F32,
        Kind::Double => F64,
    }
}

impl Lowering<'_> {
    fn address(&mut self, access: Access, args: &[Value]) -> Address {
        let (base, offset) = match access.place {
            Place::Field(offset) => (self.value(args[0]), offset),
            Place::Metadata(offset) => (self.metadata(args[0]), offset),
            Place::Thread(offset) => (self.thread(), offset),
            Place::Raw => {
                let (object, offset) = (self.value(args[0]), self.value(args[1]));
                (self.ins().iadd(object, offset), 0)
            }
            Place::Displaced(elements) => {
                let (array, index, shift) =
                    (self.value(args[0]), self.value(args[1]), access.kind.log_size());
                (
                    self.indexed(array, index, shift),
                    self.layout.array_data.wrapping_add_signed(elements << shift),
                )
            }
            Place::Element => {
                let (array, shift) = (self.value(args[0]), access.kind.log_size());
                match self.graph.as_constant(args[1]) {
                    Some(Constant::Int(index @ 0..0x100_0000)) => {
                        (array, self.layout.array_data + ((index as u32) << shift))
                    }
                    _ => {
                        let index = self.value(args[1]);
                        (self.indexed(array, index, shift), self.layout.array_data)
                    }
                }
            }
        };
        Address { base, offset: offset as i32 }
    }

    /// `base + (index << shift)`, for an index that is not negative.
    pub(super) fn indexed(&mut self, base: clif::Value, index: clif::Value, shift: u32) -> clif::Value {
        let index = self.ins().uextend(I64, index);
        let scaled = self.ins().ishl_imm_u(index, i64::from(shift));
        // Cranelift folds the left shift into the address. Were that the one which decodes the base,
        // both forms of the reference would stay in registers.
        self.ins().iadd(scaled, base)
    }

    fn flatten(&mut self, Address { base, offset }: Address) -> clif::Value {
        if offset == 0 { base } else { self.ins().iadd_imm_s(base, i64::from(offset)) }
    }

    /// From what memory holds to what a register does.
    pub(super) fn widen(&mut self, kind: Kind, stored: clif::Value) -> clif::Value {
        match kind {
            Kind::Boolean | Kind::Char => self.ins().uextend(I32, stored),
            Kind::Byte | Kind::Short => self.ins().sextend(I32, stored),
            Kind::Ref => {
                let reference = self.ins().uextend(I64, stored);
                self.decode(reference)
            }
            _ => stored,
        }
    }

    fn decode(&mut self, reference: clif::Value) -> clif::Value {
        let shift = self.layout.reference_shift;
        self.ins().ishl_imm_u(reference, i64::from(shift))
    }

    /// A load and [`Self::widen`] in one.
    pub(super) fn load_widened(&mut self, kind: Kind, base: clif::Value, offset: i32) -> clif::Value {
        match kind {
            Kind::Boolean => self.ins().uload8(I32, ACCESS, base, offset),
            Kind::Byte => self.ins().sload8(I32, ACCESS, base, offset),
            Kind::Char => self.ins().uload16(I32, ACCESS, base, offset),
            Kind::Short => self.ins().sload16(I32, ACCESS, base, offset),
            Kind::Ref => {
                let reference = self.ins().uload32(ACCESS, base, offset);
                self.decode(reference)
            }
            _ => self.ins().load(stored_type(kind), ACCESS, base, offset),
        }
    }

    /// From a value to what memory holds.
    fn narrow(&mut self, kind: Kind, value: Value) -> clif::Value {
        let ty = stored_type(kind);
        match self.graph.as_constant(value) {
            Some(Constant::Null) => return self.integer(ty, 0),
            Some(Constant::Int(constant)) => return self.integer(ty, constant.into()),
            _ => {}
        }
        let register = self.value(value);
        match kind {
            Kind::Ref => self.encode(register),
            _ if ty.bits() < 32 => self.ins().ireduce(ty, register),
            _ => register,
        }
    }

    /// The 32-bit form of an object's address.
    pub(super) fn encode(&mut self, address: clif::Value) -> clif::Value {
        if let Some(InstructionData::Binary { opcode: Opcode::Ishl, args: [reference, _] }) =
            self.definition(address)
        {
            return self.ins().ireduce(I32, reference);
        }
        let shift = self.layout.reference_shift;
        let shifted = self.ins().ushr_imm_u(address, i64::from(shift));
        self.ins().ireduce(I32, shifted)
    }

    fn reinterpret(&mut self, register: clif::Value, ty: clif::Type) -> clif::Value {
        if self.type_of(register) == ty {
            register
        } else {
            self.ins().bitcast(ty, MemFlagsData::new(), register)
        }
    }

    fn needs_ordered_instruction(&self, order: Order) -> bool {
        matches!(order, Order::AcquireRelease | Order::Volatile) && !self.cpu.has_total_store_order()
    }

    pub(super) fn load(&mut self, access: Access, args: &[Value]) -> clif::Value {
        let (address, ty) = (self.address(access, args), stored_type(access.kind));
        // A raw load that faults is skipped (`os::lost_page`), so it must be an instruction of its own. On x86-64
        // an atomic load is a plain `mov` that Cranelift does not fold into arithmetic, as it would a wide load.
        let is_wide = matches!(access.kind, Kind::Int | Kind::Long | Kind::Float | Kind::Double);
        let stands_alone = access.place == Place::Raw && is_wide && self.cpu.has_total_store_order();
        if !stands_alone && !self.needs_ordered_instruction(access.order) {
            return self.load_widened(access.kind, address.base, address.offset);
        }
        let address = self.flatten(address);
        let bits = self.ins().atomic_load(ty.as_int(), ACCESS, address);
        let stored = self.reinterpret(bits, ty);
        self.widen(access.kind, stored)
    }

    pub(super) fn store(&mut self, access: Access, args: &[Value], barrier: bool) {
        let address = self.address(access, args);
        let stored = self.narrow(access.kind, args[access.place.operands()]);
        if access.order == Order::Volatile || self.needs_ordered_instruction(access.order) {
            let (bits, address) =
                (self.reinterpret(stored, stored_type(access.kind).as_int()), self.flatten(address));
            if self.cpu.has_total_store_order() {
                // An exchange orders as much as a store and `mfence`, and is faster.
                let ty = self.type_of(bits);
                self.ins().atomic_rmw(ty, ACCESS, AtomicRmwOp::Xchg, address, bits);
            } else {
                self.ins().atomic_store(ACCESS, bits, address);
            }
        } else {
            self.ins().store(ACCESS, stored, address.base, address.offset);
        }
        if barrier {
            self.mark_card(address);
        }
    }

    fn mark_card(&mut self, slot: Address) {
        let layout = self.layout;
        let slot = self.flatten(slot);
        let card = self.ins().ushr_imm_u(slot, i64::from(layout.card_shift));
        let dirty = self.integer(I8, layout.dirty_card.into());
        self.store_word(dirty, card, layout.card_table);
    }

    pub(super) fn atomic(&mut self, op: Atomic, access: Access, args: &[Value]) -> clif::Value {
        let address = self.address(access, args);
        let (base, operands) = (self.flatten(address), &args[access.place.operands()..]);
        let (ty, operand) = (stored_type(access.kind), self.narrow(access.kind, operands[0]));
        let found = match op {
            Atomic::CompareExchange => {
                let new = self.narrow(access.kind, operands[1]);
                self.ins().atomic_cas(ACCESS, base, operand, new)
            }
            Atomic::Exchange => self.ins().atomic_rmw(ty, ACCESS, AtomicRmwOp::Xchg, base, operand),
            Atomic::Add => self.ins().atomic_rmw(ty, ACCESS, AtomicRmwOp::Add, base, operand),
        };
        if access.kind == Kind::Ref {
            self.mark_card(Address { base, offset: 0 });
        }
        self.widen(access.kind, found)
    }

    pub(super) fn fence(&mut self, fence: Fence) {
        if !self.cpu.has_total_store_order() {
            self.ins().fence();
        } else if fence == Fence::Full {
            // A locked addition of nothing to the stack orders as much as `mfence`, and is faster.
            self.homes.slots.reserve();
            let area = self.homes.area;
            let (word, zero) =
                (self.ins().stack_addr(I64, area, Slot::EXCHANGE.offset()), self.integer(I32, 0));
            self.ins().atomic_rmw(I32, ACCESS, AtomicRmwOp::Add, word, zero);
        }
    }
}
