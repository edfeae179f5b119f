//! Pure operations on numbers.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use optimizer::ir::{Binary, Cond, Convert, Type, Unary, Value};

use super::{Lowering, machine_type};

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: Unary, operand: Value) -> clif::Value {
        let is_float = self.graph[operand].ty.is_float();
        let a = self.value(operand);
        let ins = self.ins();
        match op {
            Unary::Neg if is_float => ins.fneg(a),
            Unary::Neg => ins.ineg(a),
            Unary::Abs if is_float => ins.fabs(a),
            Unary::Abs => ins.iabs(a),
            Unary::Sqrt => ins.sqrt(a),
            Unary::Floor => ins.floor(a),
            Unary::Ceil => ins.ceil(a),
            Unary::Rint => ins.nearest(a),
            Unary::LeadingZeros => ins.clz(a),
            Unary::TrailingZeros => ins.ctz(a),
            Unary::BitCount => ins.popcnt(a),
            Unary::ReverseBytes => ins.bswap(a),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, left: Value, right: Value) -> clif::Value {
        let is_float = self.graph[left].ty.is_float();
        if !is_float && matches!(op, Binary::Div | Binary::Rem) {
            return self.divide(op, left, right);
        }
        let (a, b) = (self.value(left), self.value(right));
        if matches!(op, Binary::MulHigh | Binary::UnsignedMulHigh) && self.type_of(a) == I32 {
            return self.multiply_high_32(a, b, op == Binary::MulHigh);
        }
        let ins = self.ins();
        match op {
            Binary::Add if is_float => ins.fadd(a, b),
            Binary::Sub if is_float => ins.fsub(a, b),
            Binary::Mul if is_float => ins.fmul(a, b),
            Binary::Min if is_float => ins.fmin(a, b),
            Binary::Max if is_float => ins.fmax(a, b),
            Binary::Div => ins.fdiv(a, b),
            Binary::Rem => unreachable!("the remainder of floats is a leaf call"),
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::Min => ins.smin(a, b),
            Binary::Max => ins.smax(a, b),
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Shl => ins.ishl(a, b),
            Binary::Shr => ins.sshr(a, b),
            Binary::Ushr => ins.ushr(a, b),
            Binary::RotateLeft => ins.rotl(a, b),
            Binary::MulHigh => ins.smulhi(a, b),
            Binary::UnsignedMulHigh => ins.umulhi(a, b),
        }
    }

    fn multiply_high_32(&mut self, a: clif::Value, b: clif::Value, signed: bool) -> clif::Value {
        let [a, b] =
            [a, b].map(|x| if signed { self.ins().sextend(I64, x) } else { self.ins().uextend(I64, x) });
        let product = self.ins().imul(a, b);
        let high = self.ins().ushr_imm_u(product, 32);
        self.ins().ireduce(I32, high)
    }

    pub(super) fn convert(&mut self, op: Convert, operand: Value, to: Type) -> clif::Value {
        let (from, ty) = (self.graph[operand].ty, machine_type(to));
        let a = self.value(operand);
        match op {
            Convert::Numeric => match (from, to) {
                _ if from == to => a,
                (Type::Int, Type::Long) => self.ins().sextend(ty, a),
                (Type::Long, Type::Int) => self.ins().ireduce(ty, a),
                (Type::Float, Type::Double) => self.ins().fpromote(ty, a),
                (Type::Double, Type::Float) => self.ins().fdemote(ty, a),
                _ if to.is_float() => self.ins().fcvt_from_sint(ty, a),
                _ => self.ins().fcvt_to_sint_sat(ty, a),
            },
            Convert::ZeroExtend => self.ins().uextend(ty, a),
            Convert::Bits => self.ins().bitcast(ty, MemFlagsData::new(), a),
            Convert::ToByte | Convert::ToShort => {
                let narrow = self.ins().ireduce(if op == Convert::ToByte { I8 } else { I16 }, a);
                self.ins().sextend(ty, narrow)
            }
        }
    }

    pub(super) fn compare(&mut self, cond: Cond, left: Value, right: Value) -> clif::Value {
        let (a, b) = (self.value(left), self.value(right));
        if self.graph[left].ty.is_float() {
            let cond = match cond {
                Cond::Eq => FloatCC::Equal,
                Cond::Ne => FloatCC::NotEqual,
                Cond::Lt => FloatCC::LessThan,
                Cond::Le => FloatCC::LessThanOrEqual,
                Cond::Below | Cond::BelowOrEqual => unreachable!("floats have a sign"),
            };
            return self.ins().fcmp(cond, a, b);
        }
        let cond = match cond {
            Cond::Eq => IntCC::Equal,
            Cond::Ne => IntCC::NotEqual,
            Cond::Lt => IntCC::SignedLessThan,
            Cond::Le => IntCC::SignedLessThanOrEqual,
            Cond::Below => IntCC::UnsignedLessThan,
            Cond::BelowOrEqual => IntCC::UnsignedLessThanOrEqual,
        };
        // Only the second operand of a machine's comparison can be an immediate.
        if self.graph.as_constant(left).is_some() {
            self.ins().icmp(cond.swap_args(), b, a)
        } else {
            self.ins().icmp(cond, a, b)
        }
    }
}
