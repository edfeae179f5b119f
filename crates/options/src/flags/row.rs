//! One row of the flag table, and the macro that turns rows into [`Flags`] and its table.

use std::ops::RangeInclusive;

use super::{Flags, Kind, Text, Toggle, Value};

/// What is known about one flag, for parsing, help and management.
#[derive(Debug)]
pub struct Flag {
    /// The name after `-XX:`.
    pub name: &'static str,
    /// How its value is written.
    pub kind: Kind,
    /// Whether it exists to find faults in the VM itself.
    pub diagnostic: bool,
    /// The values that may be written; `0..=1` for a switch.
    pub range: RangeInclusive<i128>,
    pub(super) type_name: &'static str,
    pub(super) doc: &'static str,
    pub(super) read: fn(&Flags) -> Value,
    pub(super) write: fn(&mut Flags, Value),
    pub(super) toggle: fn(&Flags) -> Option<&Toggle>,
    pub(super) text: fn(&Flags) -> Option<&Text>,
}

impl Flag {
    /// What the flag does, in a sentence.
    pub fn help(&self) -> &'static str {
        self.doc.trim_start()
    }

    /// The flag's value in `flags`, as it would be written on the command line.
    pub fn value(&self, flags: &Flags) -> Value {
        (self.read)(flags)
    }

    /// The flag's field in `flags`, if it may be changed while the VM runs.
    pub fn toggle<'a>(&self, flags: &'a Flags) -> Option<&'a Toggle> {
        (self.toggle)(flags)
    }

    /// Likewise, for a text.
    pub fn text<'a>(&self, flags: &'a Flags) -> Option<&'a Text> {
        (self.text)(flags)
    }
}

/// The first of its arguments: an optional part of a row, else that part's default.
macro_rules! first {
    ($first:expr $(, $rest:expr)*) => {
        $first
    };
}

macro_rules! is_diagnostic {
    () => {
        false
    };
    (diagnostic) => {
        true
    };
}

macro_rules! flags {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident as $field:ident: $type:ty = $default:expr
        $(, in $min:literal..=$max:expr)? $(, times $unit:ident)? $(, diagnostic $($never:lifetime)?)?;
    )*) => {
        use super::{Flag, value::FlagType};

        /// The value of every VM flag.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Flags {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl Default for Flags {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        pub(super) static TABLE: &[Flag] = &[$(Flag {
            name: stringify!($name),
            kind: <$type>::KIND,
            diagnostic: is_diagnostic!($(diagnostic $($never)?)?),
            range: first!($($min..=$max as i128,)? <$type>::RANGE),
            type_name: <$type>::NAME,
            doc: concat!($($doc),+),
            read: |flags| first!($(flags.$field / $unit,)? flags.$field).to_value(),
            write: |flags, value| flags.$field = <$type>::from_value(value) $(* $unit)?,
            toggle: |flags| flags.$field.as_toggle(),
            text: |flags| flags.$field.as_text(),
        },)*];
    };
}
