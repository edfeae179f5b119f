//! The syntax of names and descriptors (JVMS 4.2, 4.3). Each pool entry is checked once for each use.

use super::error::malformed;
use super::{FormatError, Parser, Result};
use crate::descriptor::{is_class_name, is_field_descriptor, is_method_descriptor};
use crate::{BasicType, MethodDescriptor};

/// A use of a `Utf8` entry.
#[derive(Clone, Copy)]
pub(super) enum Syntax {
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

impl Syntax {
    fn accepts(self, text: &[u8]) -> bool {
        let reserved = |byte: &u8| matches!(byte, b'.' | b';' | b'[' | b'/');
        match self {
            Self::ClassName if text.starts_with(b"[") => is_field_descriptor(text),
            Self::ClassName => is_class_name(text),
            Self::FieldName => !text.is_empty() && !text.iter().any(reserved),
            Self::MethodName if text.starts_with(b"<") => text == b"<init>" || text == b"<clinit>",
            Self::MethodName => {
                !text.is_empty() && !text.iter().any(|byte| reserved(byte) || matches!(byte, b'<' | b'>'))
            }
            Self::FieldDescriptor => is_field_descriptor(text),
            Self::MethodDescriptor => is_method_descriptor(text),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::ClassName => "class name",
            Self::FieldName => "field name",
            Self::MethodName => "method name",
            Self::FieldDescriptor => "field descriptor",
            Self::MethodDescriptor => "method descriptor",
        }
    }
}

impl Parser<'_> {
    #[inline]
    fn has_syntax(&mut self, index: u16, syntax: Syntax) -> bool {
        if !self.strict {
            return true;
        }
        let (passed, bit) = (&mut self.passed[usize::from(index)], 1 << syntax as u8);
        if *passed & bit == 0 && syntax.accepts(&self.pool.utf8(index)) {
            *passed |= bit;
        }
        *passed & bit != 0
    }

    /// Checks the `Utf8` entry at `index`.
    #[inline]
    pub(super) fn check_syntax(&mut self, index: u16, syntax: Syntax) -> Result {
        if self.has_syntax(index, syntax) {
            return Ok(());
        }
        let illegal = format_args!("Illegal {} \"{}\"", syntax.description(), self.pool.utf8(index));
        Err(match syntax {
            Syntax::FieldName | Syntax::MethodName => {
                FormatError::around(format_args!("{illegal} in class "), "")
            }
            _ => malformed!("{illegal}"),
        })
    }

    /// Checks the two `Utf8` entries that identify a field.
    #[inline]
    pub(super) fn check_field_signature(&mut self, name: u16, descriptor: u16) -> Result {
        self.check_syntax(name, Syntax::FieldName)?;
        if self.has_syntax(descriptor, Syntax::FieldDescriptor) {
            return Ok(());
        }
        Err(self.illegal_signature("Field", name, descriptor))
    }

    /// Checks the two `Utf8` entries that identify a method.
    #[inline]
    pub(super) fn check_method_signature(&mut self, name: u16, descriptor: u16) -> Result {
        self.check_syntax(name, Syntax::MethodName)?;
        if self.has_syntax(descriptor, Syntax::MethodDescriptor) && self.suits_name(name, descriptor) {
            return Ok(());
        }
        Err(self.illegal_signature("Method", name, descriptor))
    }

    /// Initialisers return nothing, and since Java 7 a class initialiser takes nothing.
    fn suits_name(&self, name: u16, descriptor: u16) -> bool {
        if !self.strict {
            return true;
        }
        let descriptor = self.pool.utf8(descriptor);
        match self.pool.utf8(name).bytes() {
            b"<clinit>" if self.major >= 51 => descriptor == "()V",
            [b'<', ..] => MethodDescriptor(&descriptor).return_type().basic == BasicType::Void,
            _ => true,
        }
    }

    #[cold]
    fn illegal_signature(&self, member: &str, name: u16, descriptor: u16) -> FormatError {
        if names_a_bad_class(&self.pool.utf8(descriptor)) {
            return malformed!("Class name is empty or contains illegal character in descriptor");
        }
        FormatError::around(
            format_args!("{member} \"{}\" in class ", self.pool.utf8(name)),
            format_args!(" has illegal signature \"{}\"", self.pool.utf8(descriptor)),
        )
    }
}

/// Whether a descriptor has something between an `L` and its `;` that is no class name.
fn names_a_bad_class(descriptor: &[u8]) -> bool {
    descriptor.split_inclusive(|&byte| byte == b';').filter_map(|part| part.strip_suffix(b";")).any(|part| {
        part.iter().position(|&byte| byte == b'L').is_some_and(|start| !is_class_name(&part[start + 1..]))
    })
}
