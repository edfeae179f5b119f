//! What is known about a value.

use crate::ir::{ClassId, Kind};

/// A set of values: a range of `int`s, or some references. Other types always have [`Stamp::ANY`].
///
/// A reference uses the range too, with null as 0 and any object as 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stamp {
    pub min: i32,
    pub max: i32,
    /// A supertype of the object, unless it is null.
    pub class: Option<ClassId>,
    /// Whether `class` is the object's own class.
    pub is_exact: bool,
}

impl Stamp {
    pub const ANY: Stamp = Stamp::range(i32::MIN, i32::MAX);
    pub const BOOLEAN: Stamp = Stamp::range(0, 1);
    pub const NATURAL: Stamp = Stamp::range(0, i32::MAX);
    pub const REFERENCE: Stamp = Stamp::range(0, 1);
    pub const NULL: Stamp = Stamp::range(0, 0);
    pub const NON_NULL: Stamp = Stamp::range(1, 1);

    pub const fn range(min: i32, max: i32) -> Stamp {
        Stamp { min, max, class: None, is_exact: false }
    }

    /// A range, or everything if computing its bounds overflowed.
    pub fn wrapping(min: i64, max: i64) -> Stamp {
        match (i32::try_from(min), i32::try_from(max)) {
            (Ok(min), Ok(max)) => Stamp::range(min, max),
            _ => Stamp::ANY,
        }
    }

    /// An object of exactly this class.
    pub fn instance(class: ClassId) -> Stamp {
        Stamp { class: Some(class), is_exact: true, ..Stamp::NON_NULL }
    }

    /// Whatever a load of this kind can give.
    pub fn of_kind(kind: Kind) -> Stamp {
        match kind {
            Kind::Boolean => Stamp::BOOLEAN,
            Kind::Byte => Stamp::range(i8::MIN.into(), i8::MAX.into()),
            Kind::Short => Stamp::range(i16::MIN.into(), i16::MAX.into()),
            Kind::Char => Stamp::range(0, u16::MAX.into()),
            Kind::Ref => Stamp::REFERENCE,
            Kind::Int | Kind::Long | Kind::Float | Kind::Double => Stamp::ANY,
        }
    }

    pub fn non_null(self) -> Stamp {
        Stamp { min: 1, ..self }
    }

    pub fn is_non_null(self) -> bool {
        self.min > 0
    }

    pub fn is_null(self) -> bool {
        self.max == 0
    }

    pub fn is_boolean(self) -> bool {
        self.is_within(Stamp::BOOLEAN)
    }

    pub fn is_within(self, other: Stamp) -> bool {
        self.min >= other.min && self.max <= other.max
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.is_exact)
    }

    /// The bounds, wide enough to do arithmetic on.
    pub fn bounds(self) -> (i64, i64) {
        (self.min.into(), self.max.into())
    }

    /// A stamp that covers both.
    pub fn union(self, other: Stamp) -> Stamp {
        let (class, is_exact) = if self.is_null() {
            (other.class, other.is_exact)
        } else if other.is_null() {
            (self.class, self.is_exact)
        } else if self.class == other.class {
            (self.class, self.is_exact && other.is_exact)
        } else {
            (None, false)
        };
        Stamp { min: self.min.min(other.min), max: self.max.max(other.max), class, is_exact }
    }
}
