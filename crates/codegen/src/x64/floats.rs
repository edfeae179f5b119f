//! Pure operations on floats.

use optimizer::ir::{Binary, Cond, Convert, Unary, Value};

use super::Generator;
use super::encoding::{Alu, Cc, FLOAT_SCRATCH, Input, Operand, Reg, SCRATCH, Single, Size, Vex, XMM0};

const SQUARE_ROOT: u8 = 0x51;
const AND: u8 = 0x54;
const OR: u8 = 0x56;
const XOR: u8 = 0x57;
const ADD: u8 = 0x58;
const MULTIPLY: u8 = 0x59;
const SUBTRACT: u8 = 0x5C;
const MINIMUM: u8 = 0x5D;
const DIVIDE: u8 = 0x5E;
const MAXIMUM: u8 = 0x5F;

impl Generator<'_> {
    pub(super) fn float_unary(&mut self, value: Value, op: Unary, a: Value) -> Reg {
        let (size, a, result) = (self.size(value), self.read(a), self.result(value));
        let sign = 1 << (size.bits() - 1);
        let rounding = match op {
            Unary::Neg | Unary::Abs => {
                let (opcode, mask) = if op == Unary::Neg { (XOR, sign) } else { (AND, sign - 1) };
                let mask = self.fragments.literal(mask);
                self.asm.vex(Vex::packed(size, opcode), false, result, a, mask);
                return result;
            }
            Unary::Sqrt => {
                self.asm.vex(Vex::scalar(size, SQUARE_ROOT), false, result, a, a);
                return result;
            }
            Unary::Rint => 0,
            Unary::Floor => 1,
            Unary::Ceil => 2,
            _ => unreachable!("{op:?} is for integers"),
        };
        self.asm.vex(Vex(0x66, 3, 0x0A + u8::from(size == Size::Long)), false, result, a, a);
        self.asm.immediate(Size::Byte, rounding);
        result
    }

    pub(super) fn float_binary(&mut self, value: Value, op: Binary, a: Value, b: Value) -> Reg {
        let (opcode, commutes) = match op {
            Binary::Add => (ADD, true),
            Binary::Mul => (MULTIPLY, true),
            Binary::Sub => (SUBTRACT, false),
            Binary::Div => (DIVIDE, false),
            Binary::Min => return self.extreme(value, MINIMUM, OR, a, b),
            Binary::Max => return self.extreme(value, MAXIMUM, AND, a, b),
            _ => unreachable!("{op:?} is for integers, or is a leaf call"),
        };
        let is_in_memory = !self.is_placed(a) || self.registers.place(a).register.is_none();
        let (a, b) = if commutes && is_in_memory { (b, a) } else { (a, b) };
        let (a, b, result) = (self.read(a), self.operand(b), self.result(value));
        self.asm.vex(Vex::scalar(self.size(value), opcode), false, result, a, b);
        result
    }

    /// The machine's `min` and `max` differ from Java's on NaN and on zeros of both signs.
    fn extreme(&mut self, value: Value, opcode: u8, for_zeros: u8, a: Value, b: Value) -> Reg {
        let (size, a, b, result) = (self.size(value), self.read(a), self.read(b), self.result(value));
        self.compare_floats(Cond::Lt, size, a, b.into());
        let equal_or_unordered = |this: &mut Self| {
            this.asm.vex(Vex::scalar(size, ADD), false, FLOAT_SCRATCH, a, b);
            this.asm.skip_if(Cc::UNORDERED, |asm| {
                asm.vex(Vex::packed(size, for_zeros), false, FLOAT_SCRATCH, a, b)
            });
            this.asm.mov(size, result, FLOAT_SCRATCH);
        };
        self.either(Cc::EQUAL, equal_or_unordered, |this| {
            this.asm.vex(Vex::scalar(size, opcode), false, result, a, b)
        });
        result
    }

    pub(super) fn fused_multiply_add(&mut self, value: Value) -> Reg {
        let args = &self.graph[value].args;
        let (a, b, result) = (self.read(args[0]), self.operand(args[1]), self.result_from(value, args[2]));
        self.asm.vex(Vex(0x66, 2, 0xB9), self.size(value) == Size::Long, result, a, b);
        result
    }

    /// Sets the flags for `left cond right`. NaN reads as "below and equal", so the operands are the other way round.
    pub(super) fn compare_floats(&mut self, cond: Cond, size: Size, right: Reg, left: Operand) -> Cc {
        if let Cond::Lt | Cond::Le = cond {
            self.asm.vex(Vex::packed(size, 0x2E), false, right, XMM0, left);
            return if cond == Cond::Lt { Cc::ABOVE } else { Cc::ABOVE_OR_EQUAL };
        }
        self.asm.vex(Vex::scalar(size, 0xC2), false, FLOAT_SCRATCH, right, left);
        self.asm.immediate(Size::Byte, 0);
        self.asm.mov(Size::Int, SCRATCH, FLOAT_SCRATCH);
        self.asm.test(Size::Int, SCRATCH, SCRATCH);
        if cond == Cond::Eq { Cc::NOT_EQUAL } else { Cc::EQUAL }
    }

    /// A conversion from or to a float.
    pub(super) fn convert_float(&mut self, value: Value, conversion: Convert, a: Value) -> Reg {
        let (from, to, a, result) = (self.size(a), self.size(value), self.read(a), self.result(value));
        match (a.is_float(), result.is_float()) {
            _ if conversion == Convert::Bits => self.asm.mov(to, result, a),
            (true, true) => self.asm.vex(Vex::scalar(from, 0x5A), false, result, a, a),
            (false, _) => {
                // The instruction would wait for the register's last value.
                self.asm.clear(result);
                self.asm.vex(Vex::scalar(to, 0x2A), from == Size::Long, result, result, a);
            }
            (true, false) => self.truncate(result, to, a, from),
        }
        result
    }

    /// The machine gives `MIN` for whatever does not fit, where Java wants the nearest end, or zero for NaN.
    fn truncate(&mut self, result: Reg, to: Size, a: Reg, from: Size) {
        self.asm.vex(Vex::scalar(from, 0x2C), to == Size::Long, result, XMM0, a);
        self.asm.alu(Alu::Cmp, to, result, Input::Number(1));
        let saturate = |this: &mut Self| {
            this.asm.clear(SCRATCH);
            this.asm.clear(FLOAT_SCRATCH);
            let is_positive = this.compare_floats(Cond::Lt, from, a, FLOAT_SCRATCH.into());
            this.asm.move_if(Cc::UNORDERED, to, result, SCRATCH);
            this.asm.skip_if(!is_positive, |asm| asm.single(Single::Not, to, result));
        };
        self.either(Cc::OVERFLOW, saturate, |_| {});
    }
}
