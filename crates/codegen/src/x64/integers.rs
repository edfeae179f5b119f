//! Pure operations on integers.

use optimizer::ir::{Binary, Constant, Convert, Type, Unary, Value};

use super::Generator;
use super::encoding::{Alu, Cc, Input, Operand, RAX, RDX, Reg, SCRATCH, Shift, Single, Size};
use crate::division::Reciprocal;

impl Generator<'_> {
    pub(super) fn integer_unary(&mut self, value: Value, op: Unary, a: Value) -> Reg {
        let size = self.size(value);
        let opcode = match op {
            Unary::Neg | Unary::ReverseBytes => {
                let result = self.result_from(value, a);
                match op {
                    Unary::Neg => self.asm.single(Single::Negate, size, result),
                    _ => self.asm.short(size, &[0x0F, 0xC8], result),
                }
                return result;
            }
            Unary::Abs => {
                let (a, result) = (self.read(a), self.early_result(value));
                self.asm.mov(size, result, a);
                self.asm.single(Single::Negate, size, result);
                self.asm.move_if(Cc::NEGATIVE, size, result, a);
                return result;
            }
            Unary::LeadingZeros => 0xBD,
            Unary::TrailingZeros => 0xBC,
            Unary::BitCount => 0xB8,
            Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint => unreachable!("{op:?} is for floats"),
        };
        let (a, result) = (self.operand(a), self.result(value));
        self.asm.raw(&[0xF3]);
        self.asm.op(size, &[0x0F, opcode], result.0, a);
        result
    }

    pub(super) fn integer_binary(&mut self, value: Value, op: Binary, a: Value, b: Value) -> Reg {
        let size = self.size(value);
        let alu = match op {
            Binary::Add => Alu::Add,
            Binary::Sub => Alu::Sub,
            Binary::And => Alu::And,
            Binary::Or => Alu::Or,
            Binary::Xor => Alu::Xor,
            Binary::Mul => return self.multiply(value, a, b),
            Binary::Div | Binary::Rem => return self.divide(value, op, a, b),
            Binary::Shl => return self.shift(value, Shift::Left, a, b),
            Binary::Shr => return self.shift(value, Shift::SignedRight, a, b),
            Binary::Ushr => return self.shift(value, Shift::Right, a, b),
            Binary::RotateLeft => return self.rotate(value, a, b),
            Binary::MulHigh => return self.multiply_high(value, Single::Multiply, a, b),
            Binary::UnsignedMulHigh => return self.multiply_high(value, Single::UnsignedMultiply, a, b),
            Binary::Min | Binary::Max => {
                let (a, b) = self.destination_first(value, a, b);
                let (b, result) = (self.operand(b), self.result_from(value, a));
                self.asm.alu(Alu::Cmp, size, result, b);
                self.asm.move_if(if op == Binary::Min { Cc::GREATER } else { Cc::LESS }, size, result, b);
                return result;
            }
        };
        let (a, b) = if alu == Alu::Sub { (a, b) } else { self.destination_first(value, a, b) };
        let right = self.input(b);
        if let Some(result) = self.without_copy(value, alu, a, right) {
            return result;
        }
        let result = self.result_from(value, a);
        if (alu, right) == (Alu::Xor, Input::Number(-1)) {
            self.asm.single(Single::Not, size, result);
        } else {
            self.asm.alu(alu, size, result, right);
        }
        result
    }

    /// The operands of an operation that commutes, with the better one to overwrite first.
    fn destination_first(&self, value: Value, a: Value, b: Value) -> (Value, Value) {
        let merit = |operand: Value| match self.registers.place(operand).register {
            _ if self.graph[operand].op.is_floating() => 0,
            None => 2,
            Some(_) if !self.dies(operand) => 1,
            register => 3 + u8::from(register == self.registers.hints[value.index()]),
        };
        if merit(b) > merit(a) { (b, a) } else { (a, b) }
    }

    /// Uses an instruction that has a destination of its own, if there is one and it saves a move.
    fn without_copy(&mut self, value: Value, alu: Alu, a: Value, right: Input) -> Option<Reg> {
        let (size, hint) = (self.size(value), self.registers.hints[value.index()]);
        if let (Alu::And, Input::Number(mask @ (0xFF | 0xFFFF))) = (alu, right) {
            let kept = if mask == 0xFF { Size::Byte } else { Size::Short };
            let loaded = self.liveness.is_folded(a).then(|| self.folded_memory(a, kept)).flatten();
            let (a, result) = (loaded.map_or_else(|| self.operand(a), Operand::Mem), self.result(value));
            self.asm.extend(kept, false, result, a);
            return Some(result);
        }
        let left = self.registers.place(a).register.filter(|_| alu == Alu::Add && self.is_placed(a))?;
        if self.dies(a) && hint.is_none_or(|hint| hint == left || !self.is_spent(hint)) {
            return None;
        }
        let address = match right {
            Input::Number(number) => left.at(number as u32),
            Input::Operand(Operand::Reg(right)) => left.at(0).indexed(right, 0),
            _ => return None,
        };
        self.read(a);
        let result = self.result(value);
        self.asm.lea(size, result, address);
        Some(result)
    }

    fn multiply(&mut self, value: Value, a: Value, b: Value) -> Reg {
        let (size, (a, b)) = (self.size(value), self.destination_first(value, a, b));
        match self.immediate(b) {
            Some(Input::Number(factor @ (3 | 5 | 9))) => {
                let (a, result) = (self.read(a), self.result(value));
                self.asm.lea(size, result, a.at(0).indexed(a, (factor - 1).ilog2()));
                result
            }
            // Two steps of one cycle, where a multiplication takes three.
            Some(Input::Number(factor @ 7..)) if (factor as u32 + 1).is_power_of_two() => {
                let (a, result) = (self.read(a), self.result(value));
                self.asm.mov(size, SCRATCH, a);
                self.asm.copy(size, result, a);
                self.asm.shift(Shift::Left, size, result, factor.ilog2() + 1);
                self.asm.alu(Alu::Sub, size, result, SCRATCH);
                result
            }
            Some(Input::Number(factor)) => {
                let (a, result) = (self.operand(a), self.result(value));
                self.asm.multiply_by(size, result, a, factor);
                result
            }
            _ => {
                let (b, result) = (self.operand(b), self.result_from(value, a));
                self.asm.multiply(size, result, b);
                result
            }
        }
    }

    fn multiply_high(&mut self, value: Value, op: Single, a: Value, b: Value) -> Reg {
        self.claim(&[RAX, RDX]);
        let (size, a, b) = (self.size(value), self.input(a), self.operand(b));
        self.asm.mov(size, RAX, a);
        self.asm.single(op, size, b);
        RDX
    }

    fn shift(&mut self, value: Value, op: Shift, a: Value, count: Value) -> Reg {
        let size = self.size(value);
        if let Some(count) = self.graph.as_int(count) {
            let (result, count) = (self.result_from(value, a), count as u32 % size.bits());
            match count {
                0 => self.asm.mov(size, result, result),
                _ => self.asm.shift(op, size, result, count),
            }
            return result;
        }
        let (count, a, result) = (self.read(count), self.operand(a), self.result(value));
        self.asm.shift_by(op, size, result, a, count);
        result
    }

    fn rotate(&mut self, value: Value, a: Value, count: Value) -> Reg {
        let size = self.size(value);
        if let Some(count) = self.graph.as_int(count) {
            let (a, result) = (self.operand(a), self.result(value));
            self.asm.rotate_right(size, result, a, count.wrapping_neg() as u32);
            return result;
        }
        let (count, a, result) = (self.read(count), self.read(a), self.early_result(value));
        self.asm.shift_by(Shift::Left, size, result, a, count);
        self.asm.mov(Size::Int, SCRATCH, count);
        self.asm.single(Single::Negate, Size::Int, SCRATCH);
        self.asm.shift_by(Shift::Right, size, SCRATCH, a, SCRATCH);
        self.asm.alu(Alu::Or, size, result, SCRATCH);
        result
    }

    fn divide(&mut self, value: Value, op: Binary, a: Value, b: Value) -> Reg {
        let size = self.size(value);
        let constant = match self.graph.as_constant(b) {
            Some(Constant::Int(number)) => i64::from(number),
            Some(Constant::Long(number)) => number,
            _ => 0,
        };
        if constant.unsigned_abs() > 1 {
            let (a, result) = self.divide_by(value, a, constant.unsigned_abs());
            if op == Binary::Rem {
                match i32::try_from(constant.wrapping_abs().wrapping_neg()) {
                    Ok(factor) => self.asm.multiply_by(size, result, result, factor),
                    Err(_) => {
                        self.asm.mov_long(SCRATCH, constant.wrapping_abs().wrapping_neg());
                        self.asm.multiply(size, result, SCRATCH);
                    }
                }
                self.asm.alu(Alu::Add, size, result, a);
            } else if constant < 0 {
                self.asm.single(Single::Negate, size, result);
            }
            return result;
        }
        self.claim(&[RAX, RDX]);
        let (a, b) = (self.input(a), self.operand(b));
        self.asm.mov(size, RAX, a);
        // `MIN / -1` would trap.
        self.asm.alu(Alu::Cmp, size, b, Input::Number(-1));
        let negate = |this: &mut Self| {
            this.asm.single(Single::Negate, size, RAX);
            this.asm.clear(RDX);
        };
        self.either(Cc::EQUAL, negate, |this| {
            this.asm.raw(if size == Size::Long { &[0x48, 0x99] } else { &[0x99] }); // cqo or cdq
            this.asm.single(Single::Divide, size, b);
        });
        if op == Binary::Div { RAX } else { RDX }
    }

    /// Gives the dividend, and the quotient rounded towards zero.
    fn divide_by(&mut self, value: Value, a: Value, divisor: u64) -> (Reg, Reg) {
        let size = self.size(value);
        let Reciprocal { log, multiplier } = Reciprocal::of(divisor, size.bits());
        let needs_high_product = size == Size::Long && !divisor.is_power_of_two();
        if needs_high_product {
            self.claim(&[RAX, RDX]);
        }
        let a = self.read(a);
        let result = if needs_high_product { RDX } else { self.early_result(value) };
        if divisor.is_power_of_two() {
            self.asm.mov(size, result, a);
            self.asm.shift(Shift::SignedRight, size, result, size.bits() - 1);
            self.asm.shift(Shift::Right, size, result, size.bits() - log);
            self.asm.alu(Alu::Add, size, result, a);
            self.asm.shift(Shift::SignedRight, size, result, log);
            return (a, result);
        }
        if needs_high_product {
            self.asm.mov_long(RAX, multiplier);
            self.asm.single(Single::Multiply, size, a);
            self.asm.alu(Alu::Add, size, result, a);
            self.asm.shift(Shift::SignedRight, size, result, log - 1);
        } else {
            self.asm.sign_extend(result, a);
            self.asm.mov_long(SCRATCH, multiplier);
            self.asm.multiply(Size::Long, result, SCRATCH);
            self.asm.shift(Shift::SignedRight, Size::Long, result, 31 + log);
        }
        self.asm.mov(size, SCRATCH, a);
        self.asm.shift(Shift::SignedRight, size, SCRATCH, size.bits() - 1);
        self.asm.alu(Alu::Sub, size, result, SCRATCH);
        (a, result)
    }

    /// A conversion from one integer to another.
    pub(super) fn convert_integer(&mut self, value: Value, conversion: Convert, a: Value) -> Reg {
        let (a, result) = (self.operand(a), self.result(value));
        match conversion {
            Convert::Numeric if self.graph[value].ty == Type::Long => self.asm.sign_extend(result, a),
            Convert::Numeric | Convert::ZeroExtend => self.asm.mov(Size::Int, result, a),
            Convert::ToByte => self.asm.extend(Size::Byte, true, result, a),
            Convert::ToShort => self.asm.extend(Size::Short, true, result, a),
            Convert::Bits => unreachable!("one side is a float"),
        }
        result
    }
}
