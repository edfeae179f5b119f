//! Evaluates operations on constants, exactly as Java would.

use std::cmp::Ordering;

use crate::ir::{Binary, Cond, Constant, Convert, Type, Unary};

macro_rules! integer_binary {
    ($op:expr, $a:expr, $b:expr, $unsigned:ty) => {
        match $op {
            Binary::Add => $a.wrapping_add($b),
            Binary::Sub => $a.wrapping_sub($b),
            Binary::Mul => $a.wrapping_mul($b),
            Binary::Div if $b != 0 => $a.wrapping_div($b),
            Binary::Rem if $b != 0 => $a.wrapping_rem($b),
            Binary::And => $a & $b,
            Binary::Or => $a | $b,
            Binary::Xor => $a ^ $b,
            Binary::Shl => $a.wrapping_shl($b as u32),
            Binary::Shr => $a.wrapping_shr($b as u32),
            Binary::Ushr => ($a as $unsigned).wrapping_shr($b as u32) as _,
            Binary::RotateLeft => $a.rotate_left($b as u32),
            Binary::Min => $a.min($b),
            Binary::Max => $a.max($b),
            _ => return None,
        }
    };
}

macro_rules! float_binary {
    ($op:expr, $float:ty, $a:expr, $b:expr) => {{
        let (a, b) = (<$float>::from_bits($a), <$float>::from_bits($b));
        let result = match $op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            _ => return None,
        };
        result.to_bits()
    }};
}

macro_rules! integer_unary {
    ($op:expr, $a:expr) => {
        match $op {
            Unary::Neg => $a.wrapping_neg(),
            Unary::Abs => $a.wrapping_abs(),
            Unary::LeadingZeros => $a.leading_zeros() as _,
            Unary::TrailingZeros => $a.trailing_zeros() as _,
            Unary::BitCount => $a.count_ones() as _,
            Unary::ReverseBytes => $a.swap_bytes(),
            _ => return None,
        }
    };
}

macro_rules! cast {
    ($number:expr, $ty:expr) => {
        match $ty {
            Type::Int => Constant::Int($number as i32),
            Type::Long => Constant::Long($number as i64),
            Type::Float => Constant::Float(($number as f32).to_bits()),
            _ => Constant::Double(($number as f64).to_bits()),
        }
    };
}

pub(super) fn binary(op: Binary, a: Constant, b: Constant) -> Option<Constant> {
    Some(match (a, b) {
        (Constant::Int(a), Constant::Int(b)) => Constant::Int(integer_binary!(op, a, b, u32)),
        (Constant::Long(a), Constant::Long(b)) => Constant::Long(integer_binary!(op, a, b, u64)),
        (Constant::Long(_), Constant::Int(count)) => return binary(op, a, Constant::Long(count.into())),
        (Constant::Float(a), Constant::Float(b)) => Constant::Float(float_binary!(op, f32, a, b)),
        (Constant::Double(a), Constant::Double(b)) => Constant::Double(float_binary!(op, f64, a, b)),
        _ => return None,
    })
}

pub(super) fn unary(op: Unary, a: Constant) -> Option<Constant> {
    Some(match (op, a) {
        (_, Constant::Int(a)) => Constant::Int(integer_unary!(op, a)),
        (_, Constant::Long(a)) => Constant::Long(integer_unary!(op, a)),
        (Unary::Neg, Constant::Float(bits)) => Constant::Float(bits ^ 1 << 31),
        (Unary::Neg, Constant::Double(bits)) => Constant::Double(bits ^ 1 << 63),
        _ => return None,
    })
}

#[allow(clippy::unnecessary_cast, reason = "one macro casts every type to every type")]
pub(super) fn convert(conversion: Convert, ty: Type, a: Constant) -> Option<Constant> {
    Some(match (conversion, a) {
        (Convert::Numeric, Constant::Int(a)) => cast!(a, ty),
        (Convert::Numeric, Constant::Long(a)) => cast!(a, ty),
        (Convert::Numeric, Constant::Float(bits)) => cast!(f32::from_bits(bits), ty),
        (Convert::Numeric, Constant::Double(bits)) => cast!(f64::from_bits(bits), ty),
        (Convert::ZeroExtend, Constant::Int(a)) => Constant::Long((a as u32).into()),
        (Convert::ToByte, Constant::Int(a)) => Constant::Int((a as i8).into()),
        (Convert::ToShort, Constant::Int(a)) => Constant::Int((a as i16).into()),
        (Convert::Bits, Constant::Int(a)) => Constant::Float(a as u32),
        (Convert::Bits, Constant::Long(a)) => Constant::Double(a as u64),
        (Convert::Bits, Constant::Float(bits)) => Constant::Int(bits as i32),
        (Convert::Bits, Constant::Double(bits)) => Constant::Long(bits as i64),
        _ => return None,
    })
}

pub(super) fn compare(cond: Cond, a: Constant, b: Constant) -> Option<bool> {
    let is_unsigned = matches!(cond, Cond::Below | Cond::BelowOrEqual);
    let ordering = match (a, b) {
        (Constant::Int(a), Constant::Int(b)) if is_unsigned => (a as u32).partial_cmp(&(b as u32)),
        (Constant::Int(a), Constant::Int(b)) => a.partial_cmp(&b),
        (Constant::Long(a), Constant::Long(b)) if is_unsigned => (a as u64).partial_cmp(&(b as u64)),
        (Constant::Long(a), Constant::Long(b)) => a.partial_cmp(&b),
        (Constant::Float(a), Constant::Float(b)) => f32::from_bits(a).partial_cmp(&f32::from_bits(b)),
        (Constant::Double(a), Constant::Double(b)) => f64::from_bits(a).partial_cmp(&f64::from_bits(b)),
        // What is left is symbolic, and distinct ids are distinct things.
        _ => return (cond == Cond::Eq).then_some(a == b),
    };
    Some(match cond {
        Cond::Eq => ordering == Some(Ordering::Equal),
        Cond::Ne => ordering != Some(Ordering::Equal),
        Cond::Lt | Cond::Below => ordering == Some(Ordering::Less),
        Cond::Le | Cond::BelowOrEqual => ordering.is_some_and(Ordering::is_le),
    })
}
