//! `java.lang.String`: Latin-1 bytes where they will do, and UTF-16 otherwise.

use std::borrow::Cow;

use classfile::{BasicType, mutf8};

use super::allocation::Generation;
use crate::{Class, Cx, Handle, KnownField, Object, Raw, Result, vm};

static VALUE: KnownField<Object> = KnownField::new("java/lang/String", "value");
static CODER: KnownField<i8> = KnownField::new("java/lang/String", "coder");

/// The content of a string, as a `String` holds it.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Content<'a> {
    bytes: Cow<'a, [u8]>,
    utf16: bool,
}

impl<'a> Content<'a> {
    fn from_units(units: impl Iterator<Item = u16> + Clone) -> Self {
        let utf16 = !vm().flags.compact_strings || units.clone().any(|unit| unit > 0xFF);
        let bytes =
            if utf16 { units.flat_map(u16::to_ne_bytes).collect() } else { units.map(|u| u as u8).collect() };
        Self { bytes, utf16 }
    }

    pub(super) fn from_modified_utf8(text: &'a [u8]) -> Self {
        if text.is_ascii() && vm().flags.compact_strings {
            Self { bytes: text.into(), utf16: false }
        } else {
            Self::from_units(mutf8::to_utf16(text))
        }
    }

    pub(super) fn of(string: Raw<'a>) -> Self {
        let bytes = string.get_ref(&VALUE).map_or(&[][..], Raw::elements);
        Self { bytes: bytes.into(), utf16: string.get(&CODER) != 0 }
    }
}

impl<'a> Raw<'a> {
    /// The number of UTF-16 units in this `String`.
    pub fn string_length(self) -> usize {
        let content = Content::of(self);
        content.bytes.len() >> u8::from(content.utf16)
    }

    /// The UTF-16 units of this `String`.
    pub fn string_units(self) -> impl ExactSizeIterator<Item = u16> + 'a {
        let Content { bytes, utf16 } = Content::of(self);
        (0..self.string_length()).map(move |index| {
            if utf16 {
                u16::from_ne_bytes([bytes[2 * index], bytes[2 * index + 1]])
            } else {
                bytes[index].into()
            }
        })
    }

    /// This `String` as Rust text. An unpaired surrogate becomes U+FFFD.
    pub fn to_rust_string(self) -> String {
        char::decode_utf16(self.string_units()).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }

    /// This `String` as modified UTF-8, the encoding of class files and JNI.
    pub fn to_modified_utf8(self) -> Vec<u8> {
        match Content::of(self) {
            Content { bytes, utf16: false } if bytes.is_ascii() && !bytes.contains(&0) => bytes.into_owned(),
            _ => mutf8::from_utf16(self.string_units()),
        }
    }

    /// This `String`, a class's or package's binary name, as an internal name: with slashes for dots.
    pub fn to_internal_name(self) -> Vec<u8> {
        let mut name = self.to_modified_utf8();
        name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
        name
    }
}

impl Cx {
    pub(super) fn new_string_in(&mut self, content: &Content<'_>, generation: Generation) -> Result<Handle> {
        self.scope_returning(|cx| {
            let bytes =
                cx.new_array_in(Class::primitive_array(BasicType::Byte), content.bytes.len(), generation)?;
            cx.get(bytes).write_elements(0, &content.bytes);
            let class = vm().classes().string;
            let string = cx.new_sized(class, class.shape.instance_size() as usize, generation)?;
            cx.get(string).set_ref(&VALUE, cx.get(bytes));
            cx.get(string).set(&CODER, content.utf16.into());
            Ok(string)
        })
    }

    /// A `String` from Rust text.
    pub fn new_string(&mut self, text: &str) -> Result<Handle> {
        if text.is_ascii() {
            return self.new_string_from_modified_utf8(text.as_bytes());
        }
        self.new_string_in(&Content::from_units(text.encode_utf16()), Generation::Young)
    }

    /// A `String` from modified UTF-8.
    pub fn new_string_from_modified_utf8(&mut self, text: &[u8]) -> Result<Handle> {
        self.new_string_in(&Content::from_modified_utf8(text), Generation::Young)
    }

    /// A `String` from UTF-16.
    pub fn new_string_from_utf16(&mut self, units: &[u16]) -> Result<Handle> {
        self.new_string_in(&Content::from_units(units.iter().copied()), Generation::Young)
    }
}
