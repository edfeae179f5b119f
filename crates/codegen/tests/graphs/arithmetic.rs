//! Every pure operation gives the same on this machine's best back end as on Cranelift.

use std::cell::RefCell;

use optimizer::ir::Type::{Double, Float, Int, Long};
use optimizer::ir::{Binary, Cond, Constant, Convert, Op, Type, Unary, Value};

use crate::builder::Builder;
use crate::mock::{Thread, with_each_back_end};

/// The bits of some awkward values.
fn samples(ty: Type) -> Vec<u64> {
    let floats = [0.0, -0.0, 1.5, -2.5, 3e9, -3e9, 1e19, -1e19, f64::INFINITY, f64::NAN];
    let integers =
        [0, 1, -1, 5, 7, 31, 33, 255, 65_535, -129, i32::MIN.into(), i32::MAX.into(), 1 << 40, i64::MIN];
    match ty {
        Float => floats.map(|number| u64::from((number as f32).to_bits())).into(),
        Double => floats.map(f64::to_bits).into(),
        _ => integers.map(|number| number as u64).into(),
    }
}

fn constant(ty: Type, bits: u64) -> Constant {
    match ty {
        Int => Constant::Int(bits as i32),
        Long => Constant::Long(bits as i64),
        Float => Constant::Float(bits as u32),
        _ => Constant::Double(bits),
    }
}

/// The integer type that carries a value in and out.
fn carrier(ty: Type) -> Type {
    if matches!(ty, Int | Float) { Int } else { Long }
}

/// Java promises nothing about the bits of a NaN, and the convention nothing about the upper half of an `int`.
fn significant(ty: Type, bits: u64) -> u64 {
    match ty {
        Float if f32::from_bits(bits as u32).is_nan() => u64::MAX,
        Double if f64::from_bits(bits).is_nan() => u64::MAX,
        Int | Float => bits & u64::from(u32::MAX),
        _ => bits,
    }
}

/// The results for all pairs of samples. A third operand is the first again, and the second may be a constant.
fn results(op: Op, operands: &[Type], ty: Type, second: Option<u64>) -> Vec<u64> {
    let types = [operands[0], *operands.get(1).unwrap_or(&Int)];
    let (mut b, parameters) = Builder::new(types.map(carrier), carrier(ty));
    let mut cast = |value: Value, from: Type, to: Type| {
        if from == to { value } else { b.op(Op::Convert(Convert::Bits), to, &[value]) }
    };
    let [x, y] = [0, 1].map(|n| cast(parameters[n], carrier(types[n]), types[n]));
    let y = second.map_or(y, |bits| b.graph.constant(constant(types[1], bits)));
    let mut result = b.op(op, ty, &[x, y, x][..operands.len()]);
    if ty.is_float() {
        result = b.op(Op::Convert(Convert::Bits), carrier(ty), &[result]);
    }
    b.give(result);
    let mut thread = Thread::new(&b.graph);
    let seconds = second.map_or_else(|| samples(types[1]), |bits| vec![bits]);
    let pairs = samples(types[0]).into_iter().flat_map(|x| seconds.iter().map(move |&y| [x, y]));
    pairs.map(|pair| significant(ty, thread.run(&pair))).collect()
}

fn check(op: Op, operands: &[Type], ty: Type) {
    let constants = operands.get(1).map(|&ty| samples(ty)).unwrap_or_default();
    for second in constants.into_iter().map(Some).chain([None]) {
        let outcomes = RefCell::new(Vec::new());
        with_each_back_end(|| outcomes.borrow_mut().push(results(op, operands, ty, second)));
        let outcomes = outcomes.into_inner();
        assert_eq!(outcomes[0], outcomes[1], "{op:?} on {operands:?} with {second:x?}");
    }
}

#[test]
fn integers() {
    use Binary::*;
    for ty in [Int, Long] {
        for op in [
            Unary::Neg,
            Unary::Abs,
            Unary::LeadingZeros,
            Unary::TrailingZeros,
            Unary::BitCount,
            Unary::ReverseBytes,
        ] {
            check(Op::Unary(op), &[ty], ty);
        }
        for op in [Add, Sub, Mul, And, Or, Xor, Min, Max, MulHigh, UnsignedMulHigh] {
            check(Op::Binary(op), &[ty, ty], ty);
        }
        for op in [Shl, Shr, Ushr, RotateLeft] {
            check(Op::Binary(op), &[ty, Int], ty);
        }
        for cond in [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Le, Cond::Below, Cond::BelowOrEqual] {
            check(Op::Compare(cond), &[ty, ty], Int);
        }
    }
    check(Op::Select, &[Int, Int, Int], Int);
}

#[test]
fn floats() {
    use Binary::*;
    for ty in [Float, Double] {
        for op in [Unary::Neg, Unary::Abs, Unary::Sqrt, Unary::Floor, Unary::Ceil, Unary::Rint] {
            check(Op::Unary(op), &[ty], ty);
        }
        for op in [Add, Sub, Mul, Div, Min, Max] {
            check(Op::Binary(op), &[ty, ty], ty);
        }
        for cond in [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Le] {
            check(Op::Compare(cond), &[ty, ty], Int);
        }
        check(Op::FusedMultiplyAdd, &[ty; 3], ty);
    }
}

#[test]
fn conversions() {
    let types = [Int, Long, Float, Double];
    for (from, to) in
        types.into_iter().flat_map(|from| types.map(|to| (from, to))).filter(|(from, to)| from != to)
    {
        check(Op::Convert(Convert::Numeric), &[from], to);
    }
    check(Op::Convert(Convert::ZeroExtend), &[Int], Long);
    check(Op::Convert(Convert::ToByte), &[Int], Int);
    check(Op::Convert(Convert::ToShort), &[Int], Int);
}
