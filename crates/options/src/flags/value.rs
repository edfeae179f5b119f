//! The values that flags take, and how they are written.

use std::fmt;
use std::ops::RangeInclusive;

pub(crate) const KIB: usize = 1 << 10;
pub(crate) const MIB: usize = 1 << 20;

/// How a flag's value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `-XX:+Name` or `-XX:-Name`.
    Switch,
    /// `-XX:Name=64m`: decimal or hexadecimal, with an optional `k`, `m`, `g` or `t`.
    Integer,
    /// `-XX:Name=37.5`.
    Decimal,
    /// `-XX:Name=anything`.
    Text,
}

/// The value of one flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// Of a [`Kind::Switch`].
    Switch(bool),
    /// Of a [`Kind::Integer`]; wide enough for signed and unsigned 64-bit flags.
    Integer(i128),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(on) => on.fmt(f),
            Self::Integer(number) => number.fmt(f),
        }
    }
}

/// A Rust type that a field of `Flags` may have.
pub(super) trait FlagType {
    const KIND: Kind;
    const RANGE: RangeInclusive<i128>;

    fn to_value(self) -> Value;

    /// `value` has been checked against the flag's kind and range.
    fn from_value(value: Value) -> Self;
}

impl FlagType for bool {
    const KIND: Kind = Kind::Switch;
    const RANGE: RangeInclusive<i128> = 0..=1;

    fn to_value(self) -> Value {
        Value::Switch(self)
    }

    fn from_value(value: Value) -> Self {
        value == Value::Switch(true)
    }
}

macro_rules! integer_flag_types {
    ($($type:ty),*) => {$(
        impl FlagType for $type {
            const KIND: Kind = Kind::Integer;
            const RANGE: RangeInclusive<i128> = Self::MIN as i128..=Self::MAX as i128;

            fn to_value(self) -> Value {
                Value::Integer(self as i128)
            }

            fn from_value(value: Value) -> Self {
                match value {
                    Value::Integer(number) => number as Self,
                    Value::Switch(on) => on.into(),
                }
            }
        }
    )*};
}

integer_flag_types!(u8, i32, u32, u64, usize);

/// Reads an integer as HotSpot does: `-1`, `0x100`, `64m`.
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, text) =
        text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or((10, text), |rest| (16, rest));
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    let shift = match suffix {
        "" => 0,
        "k" | "K" => 10,
        "m" | "M" => 20,
        "g" | "G" => 30,
        "t" | "T" => 40,
        _ => return None,
    };
    let magnitude = u64::from_str_radix(digits, radix).ok()?.checked_mul(1 << shift)?;
    Some(sign * i128::from(magnitude))
}
