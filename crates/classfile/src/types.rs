//! The two classifications of Java values: as the operand stack sees them, and as memory does.

/// The type of a value on the operand stack or in a local variable (JVMS 2.11.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    /// `int`, and everything narrower.
    Int,
    /// `long`.
    Long,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// An object, an array or null.
    Reference,
}

impl Kind {
    /// Whether a value of this kind takes two slots.
    #[inline]
    pub const fn is_wide(self) -> bool {
        matches!(self, Kind::Long | Kind::Double)
    }

    /// How many local or stack slots a value of this kind takes.
    #[inline]
    pub const fn slots(self) -> u16 {
        1 + self.is_wide() as u16
    }

    /// The widest basic type of this kind.
    #[inline]
    pub const fn basic_type(self) -> BasicType {
        match self {
            Kind::Int => BasicType::Int,
            Kind::Long => BasicType::Long,
            Kind::Float => BasicType::Float,
            Kind::Double => BasicType::Double,
            Kind::Reference => BasicType::Reference,
        }
    }
}

/// The type of a field, array element, parameter or result. The primitives are numbered as in `newarray`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum BasicType {
    /// `boolean`.
    Boolean = 4,
    /// `char`.
    Char,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// `byte`.
    Byte,
    /// `short`.
    Short,
    /// `int`.
    Int,
    /// `long`.
    Long,
    /// An object or an array.
    Reference,
    /// No value.
    Void,
}

impl BasicType {
    /// The eight primitive types, in the order of their `newarray` codes.
    pub const PRIMITIVES: [BasicType; 8] = [
        Self::Boolean,
        Self::Char,
        Self::Float,
        Self::Double,
        Self::Byte,
        Self::Short,
        Self::Int,
        Self::Long,
    ];

    /// The type of a descriptor that starts with `byte`.
    #[inline]
    pub const fn from_descriptor(byte: u8) -> Option<BasicType> {
        Some(match byte {
            b'Z' => Self::Boolean,
            b'C' => Self::Char,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'B' => Self::Byte,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'L' | b'[' => Self::Reference,
            b'V' => Self::Void,
            _ => return None,
        })
    }

    /// The element type that a `newarray` operand names.
    #[inline]
    pub fn from_array_code(code: u8) -> Option<BasicType> {
        Self::PRIMITIVES.get(usize::from(code).wrapping_sub(Self::Boolean as usize)).copied()
    }

    /// The letter that stands for this type in descriptors; `L` for references.
    #[inline]
    pub const fn descriptor(self) -> u8 {
        b"ZCFDBSIJLV"[self as usize - Self::Boolean as usize]
    }

    /// The Java keyword; `object` for references.
    pub const fn name(self) -> &'static str {
        const NAMES: [&str; 10] =
            ["boolean", "char", "float", "double", "byte", "short", "int", "long", "object", "void"];
        NAMES[self as usize - Self::Boolean as usize]
    }

    /// How the operand stack holds a value of this type; `None` for `void`.
    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Boolean | Self::Char | Self::Byte | Self::Short | Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Reference => Kind::Reference,
            Self::Void => return None,
        })
    }

    /// How many local or stack slots a value of this type takes: 0, 1 or 2.
    #[inline]
    pub const fn slots(self) -> u16 {
        match self.kind() {
            Some(kind) => kind.slots(),
            None => 0,
        }
    }

    /// Bytes in a field or array element of this type. References are 32 bits wide.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float | Self::Reference => 4,
            Self::Long | Self::Double => 8,
        }
    }
}
