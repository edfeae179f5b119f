//! The values that flags take, and how they are written.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock};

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
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Of a [`Kind::Switch`].
    Switch(bool),
    /// Of a [`Kind::Integer`]; wide enough for signed and unsigned 64-bit flags.
    Integer(i128),
    /// Of a [`Kind::Decimal`].
    Decimal(f64),
    /// Of a [`Kind::Text`].
    Text(&'static str),
}

impl Value {
    /// The option that gives this value to the flag called `name`.
    pub fn to_option(self, name: &str) -> String {
        match self {
            Self::Switch(on) => format!("-XX:{}{name}", if on { '+' } else { '-' }),
            _ => format!("-XX:{name}={self}"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(on) => on.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Decimal(number) => write!(f, "{number:.6}"),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// A Rust type that a field of `Flags` may have.
pub(super) trait FlagType {
    /// HotSpot's name for the type.
    const NAME: &str;
    const KIND: Kind;
    const RANGE: RangeInclusive<i128>;

    fn to_value(&self) -> Value;

    /// `value` has been checked against the flag's kind and range.
    fn from_value(value: Value) -> Self;

    fn as_toggle(&self) -> Option<&Toggle> {
        None
    }

    fn as_text(&self) -> Option<&Text> {
        None
    }
}

impl FlagType for bool {
    const NAME: &str = "bool";
    const KIND: Kind = Kind::Switch;
    const RANGE: RangeInclusive<i128> = 0..=1;

    fn to_value(&self) -> Value {
        Value::Switch(*self)
    }

    fn from_value(value: Value) -> Self {
        value == Value::Switch(true)
    }
}

/// A switch that may be turned while the VM runs: what HotSpot calls a manageable flag.
#[derive(Debug)]
pub struct Toggle {
    on: AtomicBool,
    turned: AtomicBool,
}

impl Toggle {
    pub(crate) fn new(on: bool) -> Self {
        Self { on: on.into(), turned: false.into() }
    }

    /// Whether it is on.
    #[inline]
    pub fn get(&self) -> bool {
        self.on.load(Relaxed)
    }

    /// Turns it on or off.
    pub fn turn(&self, on: bool) {
        self.on.store(on, Relaxed);
        self.turned.store(true, Relaxed);
    }

    /// Whether it has been [turned](Self::turn) since the command line was read.
    pub fn was_turned(&self) -> bool {
        self.turned.load(Relaxed)
    }
}

impl Clone for Toggle {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl PartialEq for Toggle {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl FlagType for Toggle {
    const NAME: &str = bool::NAME;
    const KIND: Kind = bool::KIND;
    const RANGE: RangeInclusive<i128> = bool::RANGE;

    fn to_value(&self) -> Value {
        self.get().to_value()
    }

    fn from_value(value: Value) -> Self {
        Self::new(bool::from_value(value))
    }

    fn as_toggle(&self) -> Option<&Toggle> {
        Some(self)
    }
}

impl FlagType for &'static str {
    const NAME: &'static str = "ccstr";
    const KIND: Kind = Kind::Text;
    const RANGE: RangeInclusive<i128> = i128::MIN..=i128::MAX;

    fn to_value(&self) -> Value {
        Value::Text(self)
    }

    fn from_value(value: Value) -> Self {
        let Value::Text(text) = value else { unreachable!("{value} is no text") };
        text
    }
}

/// A text that may be changed while the VM runs, as a [`Toggle`] may.
#[derive(Debug, Default)]
pub struct Text {
    first: &'static str,
    changed: RwLock<Option<&'static str>>,
}

impl Text {
    /// The text.
    pub fn get(&self) -> &'static str {
        self.changed().unwrap_or(self.first)
    }

    /// Changes it. The old text stays in memory, for those who have read it.
    pub fn set(&self, text: &str) {
        *self.changed.write().unwrap_or_else(PoisonError::into_inner) = Some(String::leak(text.into()));
    }

    /// What it has been [set](Self::set) to since the command line was read.
    pub fn changed(&self) -> Option<&'static str> {
        *self.changed.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Text {
    fn clone(&self) -> Self {
        Self::from_value(self.to_value())
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl FlagType for Text {
    const NAME: &str = <&str>::NAME;
    const KIND: Kind = <&str>::KIND;
    const RANGE: RangeInclusive<i128> = <&str>::RANGE;

    fn to_value(&self) -> Value {
        self.get().to_value()
    }

    fn from_value(value: Value) -> Self {
        Self { first: <&str>::from_value(value), ..Self::default() }
    }

    fn as_text(&self) -> Option<&Text> {
        Some(self)
    }
}

macro_rules! integer_flag_types {
    ($($type:ty: $name:literal),*) => {$(
        impl FlagType for $type {
            const NAME: &str = $name;
            const KIND: Kind = Kind::Integer;
            const RANGE: RangeInclusive<i128> = Self::MIN as i128..=Self::MAX as i128;

            fn to_value(&self) -> Value {
                Value::Integer(*self as i128)
            }

            fn from_value(value: Value) -> Self {
                let Value::Integer(number) = value else { unreachable!("{value} is no integer") };
                number as Self
            }
        }
    )*};
}

integer_flag_types!(u8: "uint", i32: "int", u32: "uint", u64: "uint64_t", usize: "size_t");

impl FlagType for f64 {
    const NAME: &str = "double";
    const KIND: Kind = Kind::Decimal;
    const RANGE: RangeInclusive<i128> = i128::MIN..=i128::MAX;

    fn to_value(&self) -> Value {
        Value::Decimal(*self)
    }

    fn from_value(value: Value) -> Self {
        let Value::Decimal(number) = value else { unreachable!("{value} is no decimal") };
        number
    }
}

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
