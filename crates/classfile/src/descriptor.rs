//! Field and method descriptors (JVMS 4.3), read in place.
//!
//! The views expect well-formed text, which parsing establishes for every descriptor in a class. Check
//! text from elsewhere with [`is_field_descriptor`] or [`is_method_descriptor`]. On ill-formed text the
//! views give meaningless answers, but do not panic.

use std::fmt;

use crate::{BasicType, Kind, mutf8};

/// The most dimensions that an array type may have.
pub const MAX_DIMENSIONS: usize = 255;

/// The type of a field, parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldType<'a> {
    /// Its classification.
    pub basic: BasicType,
    /// Its descriptor, such as `I`, `[J` or `Ljava/lang/String;`.
    pub descriptor: &'a [u8],
}

impl<'a> FieldType<'a> {
    /// Views a field descriptor, or `V`.
    #[inline]
    pub fn new(descriptor: &'a [u8]) -> Self {
        let basic = descriptor.first().and_then(|&byte| BasicType::from_descriptor(byte));
        FieldType { basic: basic.unwrap_or(BasicType::Void), descriptor }
    }

    /// How the operand stack holds the value; `None` for `void`.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        self.basic.kind()
    }

    /// The name a pool would give this class (`java/lang/String`, `[I`); `None` for a primitive.
    #[inline]
    pub fn class_name(self) -> Option<&'a [u8]> {
        match self.descriptor {
            [b'L', name @ .., _] => Some(name),
            [b'[', ..] => Some(self.descriptor),
            _ => None,
        }
    }

    /// The component type, if this is an array type.
    #[inline]
    pub fn component(self) -> Option<FieldType<'a>> {
        self.descriptor.strip_prefix(b"[").map(FieldType::new)
    }

    /// The number of array dimensions.
    #[inline]
    pub fn dimensions(self) -> usize {
        self.descriptor.iter().take_while(|&&byte| byte == b'[').count()
    }

    /// What is left with every array dimension removed.
    #[inline]
    pub fn element(self) -> FieldType<'a> {
        FieldType::new(&self.descriptor[self.dimensions()..])
    }
}

/// Shows the type as Java source would: `java.lang.String[]`.
impl fmt::Display for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = self.element();
        match element.class_name() {
            Some(name) => mutf8::dotted(name).fmt(f)?,
            None => f.write_str(element.basic.name())?,
        }
        (0..self.dimensions()).try_for_each(|_| f.write_str("[]"))
    }
}

/// A method descriptor, such as `(ILjava/lang/String;)V`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodDescriptor<'a>(pub &'a [u8]);

impl<'a> MethodDescriptor<'a> {
    /// The declared parameters, in order.
    #[inline]
    pub fn parameters(self) -> Parameters<'a> {
        Parameters { rest: self.0.get(1..).unwrap_or_default() }
    }

    /// The type of the result.
    #[inline]
    pub fn return_type(self) -> FieldType<'a> {
        match self.0 {
            [.., b')', last] if *last != b';' => FieldType::new(&self.0[self.0.len() - 1..]),
            // A class name may itself contain `)`, so the parameters have to be walked.
            _ => self.parameters().return_type(),
        }
    }

    /// The slots that the parameters take, not counting a receiver.
    #[inline]
    pub fn argument_slots(self) -> u16 {
        self.parameters().fold(0, |slots, parameter| slots.saturating_add(parameter.basic.slots()))
    }
}

/// An iterator over the parameters of a method descriptor.
#[derive(Clone, Debug)]
pub struct Parameters<'a> {
    rest: &'a [u8],
}

impl<'a> Parameters<'a> {
    /// Skips the parameters that are left and gives the type of the result.
    #[inline]
    pub fn return_type(mut self) -> FieldType<'a> {
        self.by_ref().for_each(drop);
        FieldType::new(self.rest.get(1..).unwrap_or_default())
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = FieldType<'a>;

    #[inline]
    fn next(&mut self) -> Option<FieldType<'a>> {
        let basic = BasicType::from_descriptor(*self.rest.first()?)?;
        let length = if basic == BasicType::Reference { type_length(self.rest)? } else { 1 };
        let (descriptor, rest) = self.rest.split_at(length);
        self.rest = rest;
        Some(FieldType { basic, descriptor })
    }
}

/// The length of the field descriptor that `text` starts with.
#[inline]
fn type_length(text: &[u8]) -> Option<usize> {
    let element = text.iter().position(|&byte| byte != b'[')?;
    let last = if text[element] == b'L' { memchr::memchr(b';', text)? } else { element };
    Some(last + 1)
}

/// Whether `name` is a class name in internal form (JVMS 4.2.1); array names are not.
pub fn is_class_name(name: &[u8]) -> bool {
    let mut previous = b'/';
    for &byte in name {
        if matches!(byte, b'.' | b';' | b'[') || (byte == b'/' && previous == b'/') {
            return false;
        }
        previous = byte;
    }
    previous != b'/'
}

/// Whether `text` is exactly one field descriptor.
pub fn is_field_descriptor(text: &[u8]) -> bool {
    let ty = FieldType::new(text);
    ty.dimensions() <= MAX_DIMENSIONS
        && match ty.element().descriptor {
            [b'L', name @ .., b';'] => is_class_name(name),
            [letter] => b"ZCFDBSIJ".contains(letter),
            _ => false,
        }
}

/// Whether `text` is a method descriptor. The limit on argument slots is not checked.
pub fn is_method_descriptor(text: &[u8]) -> bool {
    let mut parameters = MethodDescriptor(text).parameters();
    text.starts_with(b"(")
        && parameters.all(|parameter| is_field_descriptor(parameter.descriptor))
        && parameters
            .rest
            .strip_prefix(b")")
            .is_some_and(|result| result == b"V" || is_field_descriptor(result))
}
