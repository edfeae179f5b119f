//! Integer division and remainder.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use optimizer::ir::{Binary, Constant, Value};

use super::Lowering;
use crate::division::Reciprocal;

impl Lowering<'_> {
    pub(super) fn divide(&mut self, op: Binary, dividend: Value, divisor: Value) -> clif::Value {
        let a = self.value(dividend);
        let ty = self.type_of(a);
        let constant = match self.graph.as_constant(divisor) {
            Some(Constant::Int(value)) => i64::from(value),
            Some(Constant::Long(value)) => value,
            _ => 0,
        };
        if constant != 0 {
            let magnitude = constant.unsigned_abs();
            let quotient = self.divide_by(a, magnitude);
            return match op {
                Binary::Div if constant < 0 => self.ins().ineg(quotient),
                Binary::Div => quotient,
                _ => {
                    let magnitude = self.integer(ty, magnitude as i64);
                    let multiple = self.ins().imul(quotient, magnitude);
                    self.ins().isub(a, multiple)
                }
            };
        }
        let b = self.value(divisor);
        if op == Binary::Rem {
            return self.ins().srem(a, b);
        }
        // `MIN / -1` traps in Cranelift and wraps in Java, so `a / -1` is done as `-a / 1`.
        let (is_minus_one, negated, one) =
            (self.compare_with(IntCC::Equal, b, -1), self.ins().ineg(a), self.integer(ty, 1));
        let (a, b) = (self.ins().select(is_minus_one, negated, a), self.ins().select(is_minus_one, one, b));
        self.ins().sdiv(a, b)
    }

    /// `a / divisor`, rounded towards zero.
    fn divide_by(&mut self, a: clif::Value, divisor: u64) -> clif::Value {
        if divisor == 1 {
            return a;
        }
        let Reciprocal { log, multiplier } = Reciprocal::of(divisor, self.type_of(a).bits());
        let (bits, log) = (i64::from(self.type_of(a).bits()), i64::from(log));
        let sign = self.ins().sshr_imm_u(a, bits - 1);
        if divisor.is_power_of_two() {
            let bias = self.ins().ushr_imm_u(sign, bits - log);
            let biased = self.ins().iadd(a, bias);
            return self.ins().sshr_imm_u(biased, log);
        }
        let reciprocal = self.integer(I64, multiplier);
        let rounded_down = if bits == 32 {
            let wide = self.ins().sextend(I64, a);
            let product = self.ins().imul(wide, reciprocal);
            let shifted = self.ins().sshr_imm_u(product, 31 + log);
            self.ins().ireduce(I32, shifted)
        } else {
            // The multiplication takes the highest bit for a sign, which adding `a` makes up for.
            let high = self.ins().smulhi(a, reciprocal);
            let product = self.ins().iadd(high, a);
            self.ins().sshr_imm_u(product, log - 1)
        };
        self.ins().isub(rounded_down, sign)
    }
}
