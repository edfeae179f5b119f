//! Which access flags mean something, and which go together (JVMS 4.1, 4.5, 4.6).

use super::error::require;
use super::{FormatError, FormatErrorKind, Parser, Result};
use crate::{AccessFlags as Flags, Utf8};

const CLASS_BITS: u16 = 0x7631;
const FIELD_BITS: u16 = 0x50DF;
const METHOD_BITS: u16 = 0x1DFF;

impl Flags {
    /// The meaningful flags of a class. Old compilers did not mark interfaces abstract.
    pub(super) fn of_class(bits: u16, major: u16) -> Flags {
        let mut flags = Flags::from_bits_retain(bits & CLASS_BITS);
        flags.set(Flags::MODULE, major >= 53 && bits & Flags::MODULE.bits() != 0);
        if flags.is_interface() && major < 50 { flags | Flags::ABSTRACT } else { flags }
    }

    /// The meaningful flags in a row of `InnerClasses`.
    pub(crate) fn of_nested_class(bits: u16, major: u16) -> Flags {
        Flags::of_class(bits, major)
            | Flags::from_bits_retain(bits) & (Flags::PRIVATE | Flags::PROTECTED | Flags::STATIC)
    }

    fn has_one_visibility(self) -> bool {
        (self & (Flags::PUBLIC | Flags::PRIVATE | Flags::PROTECTED)).bits().count_ones() <= 1
    }
}

impl Parser<'_> {
    /// `flags` if the class file has at least version `major`, else none.
    fn since(&self, major: u16, flags: Flags) -> Flags {
        if self.major >= major { flags } else { Flags::empty() }
    }

    pub(super) fn check_class_modifiers(&self, flags: Flags) -> Result {
        if flags.contains(Flags::MODULE) {
            let reason = " is not a class because access_flag ACC_MODULE is set";
            return Err(FormatError::new(FormatErrorKind::NotAClass, "", reason));
        }
        let legal = !flags.contains(Flags::ABSTRACT | Flags::FINAL)
            && if flags.is_interface() {
                flags.is_abstract() && !flags.intersects(self.since(49, Flags::SUPER | Flags::ENUM))
            } else {
                !flags.intersects(self.since(49, Flags::ANNOTATION))
            };
        if legal || !self.strict {
            return Ok(());
        }
        Err(FormatError::around("Illegal class modifiers in class ", format_args!(": 0x{:X}", flags.bits())))
    }

    pub(super) fn field_modifiers(&self, bits: u16) -> Result<Flags> {
        let flags = Flags::from_bits_retain(bits & FIELD_BITS);
        let legal = flags.has_one_visibility()
            && !flags.contains(Flags::FINAL | Flags::VOLATILE)
            && (!self.flags.is_interface()
                || flags.contains(Flags::PUBLIC | Flags::STATIC | Flags::FINAL)
                    && !flags.intersects(Flags::TRANSIENT | self.since(49, Flags::ENUM)));
        if legal || !self.strict {
            return Ok(flags);
        }
        Err(FormatError::around("Illegal field modifiers in class ", format_args!(": 0x{:X}", flags.bits())))
    }

    pub(super) fn method_modifiers(&self, bits: u16, name: Utf8) -> Result<Flags> {
        let flags = Flags::from_bits_retain(bits & METHOD_BITS);
        if name == "<clinit>" {
            require!(self.major < 51 || flags.is_static(), "Method <clinit> is not static");
            return Ok(Flags::STATIC);
        }
        if !self.strict {
            return Ok(flags);
        }
        let is_constructor = name == "<init>";
        let legal = if self.flags.is_interface() {
            self.suits_interface_method(flags)
        } else {
            let not_for_constructors =
                Flags::STATIC | Flags::FINAL | Flags::SYNCHRONIZED | Flags::NATIVE | Flags::ABSTRACT;
            flags.has_one_visibility()
                && !(is_constructor && flags.intersects(not_for_constructors | self.since(49, Flags::BRIDGE)))
        };
        if legal && !(flags.is_abstract() && flags.intersects(self.not_for_abstract_methods())) {
            return Ok(flags);
        }
        Err(FormatError::around(
            format_args!("Method {name} in class "),
            format_args!(" has illegal modifiers: 0x{bits:X}"),
        ))
    }

    fn suits_interface_method(&self, flags: Flags) -> bool {
        if self.major >= 52 {
            flags.is_public() != flags.is_private()
                && !flags.intersects(Flags::PROTECTED | Flags::FINAL | Flags::SYNCHRONIZED | Flags::NATIVE)
        } else {
            flags.contains(Flags::PUBLIC | Flags::ABSTRACT)
                && !flags.intersects(self.since(49, Flags::PROTECTED))
        }
    }

    fn not_for_abstract_methods(&self) -> Flags {
        // From Java 17 all arithmetic is strict, and the bit means nothing.
        let strict = self.since(49, Flags::STRICT) - self.since(61, Flags::STRICT);
        Flags::PRIVATE
            | Flags::STATIC
            | Flags::FINAL
            | Flags::NATIVE
            | self.since(49, Flags::SYNCHRONIZED)
            | strict
    }
}
