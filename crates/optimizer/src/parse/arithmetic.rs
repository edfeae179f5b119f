//! Arithmetic, conversions and three-way comparisons.

use classfile::bytecode::{BinaryOp, Condition, Instruction};

use super::{Flow, Parser};
use crate::emit::Test;
use crate::ir::{Binary, Cond, Constant, Convert, Kind, Leaf, Op, Reason, Routine, Type, Unary, Value};

impl Parser<'_, '_> {
    pub(super) fn increment(&mut self, slot: u16, amount: i16) {
        let sum = self.e.binary_with(Binary::Add, self.scope.frame.local(slot), amount.into());
        self.scope.frame.set_local(slot, sum, Type::Int);
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: Type) -> Flow {
        let (b, a) = (self.pop(if op.is_shift() { Type::Int } else { ty }), self.pop(ty));
        let op = match (op, ty) {
            (BinaryOp::Rem, Type::Float) => Op::Leaf(Leaf::FloatRemainder),
            (BinaryOp::Rem, Type::Double) => Op::Leaf(Leaf::DoubleRemainder),
            (BinaryOp::Add, _) => Op::Binary(Binary::Add),
            (BinaryOp::Sub, _) => Op::Binary(Binary::Sub),
            (BinaryOp::Mul, _) => Op::Binary(Binary::Mul),
            (BinaryOp::Div, _) => Op::Binary(Binary::Div),
            (BinaryOp::Rem, _) => Op::Binary(Binary::Rem),
            (BinaryOp::Shl, _) => Op::Binary(Binary::Shl),
            (BinaryOp::Shr, _) => Op::Binary(Binary::Shr),
            (BinaryOp::Ushr, _) => Op::Binary(Binary::Ushr),
            (BinaryOp::And, _) => Op::Binary(Binary::And),
            (BinaryOp::Or, _) => Op::Binary(Binary::Or),
            (BinaryOp::Xor, _) => Op::Binary(Binary::Xor),
        };
        if matches!(op, Op::Binary(Binary::Div | Binary::Rem)) && !ty.is_float() {
            let zero = self.e.constant(Constant::zero(ty));
            let is_not_zero = self.e.compare(Cond::Ne, b, zero);
            self.check(is_not_zero, Reason::DivisionByZero, Routine::ThrowDivisionByZero, &[])?;
        }
        let result = self.e.emit(op, ty, &[a, b]);
        self.push(result);
        Ok(())
    }

    pub(super) fn negate(&mut self, ty: Type) {
        let value = self.pop(ty);
        let result = self.e.emit(Op::Unary(Unary::Neg), ty, &[value]);
        self.push(result);
    }

    pub(super) fn convert(&mut self, from: Type, to: Kind) {
        let value = self.pop(from);
        let result = if from == to.ty() {
            self.e.narrow(value, to)
        } else {
            self.e.convert(Convert::Numeric, to.ty(), value)
        };
        self.push(result);
    }

    /// `lcmp`, `fcmp` and `dcmp`, which give `unordered` for NaN. A branch almost always follows.
    pub(super) fn compare(&mut self, ty: Type, unordered: i8) -> Flow {
        let (b, a) = (self.pop(ty), self.pop(ty));
        if let Some((Instruction::IfZero(_, condition, target), end)) = self.scope.peek() {
            let test = self.three_way_test(condition, a, b, unordered);
            // The operands are gone by the branch's bytecode, so its guard resumes at this one.
            self.checkpoint_state();
            self.scope.start_instruction(end);
            return self.branch(test, target);
        }
        let [greater, less] = [Condition::Gt, Condition::Lt].map(|condition| {
            let test = self.three_way_test(condition, a, b, unordered);
            self.e.truth_value(test)
        });
        let result = self.e.binary(Binary::Sub, greater, less);
        self.push(result);
        Ok(())
    }

    /// The test that the result of a three-way comparison stands in this relation to zero.
    fn three_way_test(&mut self, condition: Condition, a: Value, b: Value, unordered: i8) -> Test {
        let holds_for_nan = match condition {
            Condition::Lt | Condition::Le => unordered < 0,
            Condition::Gt | Condition::Ge => unordered > 0,
            Condition::Eq | Condition::Ne => false,
        };
        if holds_for_nan { !self.test(condition.negated(), a, b) } else { self.test(condition, a, b) }
    }
}
