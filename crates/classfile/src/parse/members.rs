//! Fields and methods (JVMS 4.5, 4.6).

use super::error::{malformed, require};
use super::{FormatError, Parser, Place, Result, annotations, skip};
use crate::Attribute::{self, *};
use crate::body::layout::MemberEntry;
use crate::body::pool::tag;
use crate::reader::Reader;
use crate::{MethodDescriptor, Utf8};

const FIELD_ATTRIBUTES: &[Attribute] = &[
    ConstantValue,
    Signature,
    RuntimeVisibleAnnotations,
    RuntimeInvisibleAnnotations,
    RuntimeVisibleTypeAnnotations,
    RuntimeInvisibleTypeAnnotations,
    Synthetic,
    Deprecated,
];

const METHOD_ATTRIBUTES: &[Attribute] = &[
    Code,
    Exceptions,
    Signature,
    RuntimeVisibleAnnotations,
    RuntimeInvisibleAnnotations,
    MethodParameters,
    RuntimeVisibleParameterAnnotations,
    RuntimeInvisibleParameterAnnotations,
    RuntimeVisibleTypeAnnotations,
    RuntimeInvisibleTypeAnnotations,
    AnnotationDefault,
    Synthetic,
    Deprecated,
];

const MAX_ARGUMENT_SLOTS: u16 = 255;

/// The items that fields and methods both start with.
#[derive(Clone, Copy)]
struct Declaration {
    flags: u16,
    name: u16,
    descriptor: u16,
    offset: u32,
}

impl<'a> Parser<'a> {
    pub(super) fn fields(&mut self, reader: &mut Reader<'a>) -> Result<u16> {
        self.members(reader, "field", Self::field)
    }

    pub(super) fn methods(&mut self, reader: &mut Reader<'a>) -> Result<u16> {
        self.members(reader, "method", Self::method)
    }

    #[inline]
    fn members(
        &mut self,
        reader: &mut Reader<'a>,
        sort: &str,
        read: impl Fn(&mut Self, Declaration, &mut Reader<'a>) -> Result<MemberEntry>,
    ) -> Result<u16> {
        let count = reader.u16()?;
        self.members.reserve_exact(count.into());
        let mut signatures = Vec::with_capacity(if self.strict { count.into() } else { 0 });
        for _ in 0..count {
            let (flags, offset) = (reader.u16()?, reader.position());
            let (name, descriptor) = (reader.u16()?, reader.u16()?);
            require!(self.pool.tag(name) == tag::UTF8, "Invalid constant pool index {name} for {sort} name");
            require!(
                self.pool.tag(descriptor) == tag::UTF8,
                "Invalid constant pool index {descriptor} for {sort} signature"
            );
            let entry = read(self, Declaration { flags, name, descriptor, offset }, reader)?;
            self.members.push(entry);
            if self.strict {
                signatures.push((self.pool.utf8(name), self.pool.utf8(descriptor)));
            }
        }
        match self.duplicate(signatures.into_iter()) {
            Some((name, descriptor)) => {
                Err(malformed!("Duplicate {sort} name \"{name}\" with signature \"{descriptor}\""))
            }
            None => Ok(count),
        }
    }

    fn field(&mut self, field: Declaration, reader: &mut Reader<'a>) -> Result<MemberEntry> {
        let flags = self.field_modifiers(field.flags)?;
        self.check_field_signature(field.name, field.descriptor)?;
        let mut entry =
            MemberEntry { offset: field.offset, payload: 0, flags: flags.bits(), vm_annotations: 0 };
        // An instance field's `ConstantValue` is ignored.
        let place =
            Place { known: &FIELD_ATTRIBUTES[usize::from(!flags.is_static())..], owner: " for field" };
        self.attributes(reader, place, |parser, attribute, contents| {
            match attribute {
                ConstantValue => {
                    let index = contents.u16()?;
                    entry.payload = index.into();
                    return parser.check_constant_value(index, parser.pool.utf8(field.descriptor));
                }
                RuntimeVisibleAnnotations => {
                    entry.vm_annotations = annotations::scan(parser.pool, contents).bits()
                }
                _ => {}
            }
            skip(contents)
        })?;
        Ok(entry)
    }

    fn check_constant_value(&self, index: u16, descriptor: Utf8) -> Result {
        let expected = match descriptor.bytes() {
            b"Z" | b"B" | b"C" | b"S" | b"I" => tag::INTEGER,
            b"J" => tag::LONG,
            b"F" => tag::FLOAT,
            b"D" => tag::DOUBLE,
            b"Ljava/lang/String;" => tag::STRING,
            _ => return Err(malformed!("Bad string initial value")),
        };
        require!(self.pool.tag(index) == expected, "Inconsistent constant value type");
        Ok(())
    }

    fn method(&mut self, method: Declaration, reader: &mut Reader<'a>) -> Result<MemberEntry> {
        let name = self.pool.utf8(method.name);
        let flags = self.method_modifiers(method.flags, name)?;
        if self.flags.is_interface() && name == "<init>" {
            return Err(FormatError::around("Interface cannot have a method named <init>, class file ", ""));
        }
        self.check_method_signature(method.name, method.descriptor)?;
        let mut argument_slots = 0;
        if self.strict {
            let declared = MethodDescriptor(&self.pool.utf8(method.descriptor)).argument_slots();
            argument_slots = declared.saturating_add((!flags.is_static()).into());
            require!(argument_slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
        }
        let needs_code = !flags.is_native() && !flags.is_abstract();
        let mut entry =
            MemberEntry { offset: method.offset, payload: 0, flags: flags.bits(), vm_annotations: 0 };
        let place = Place { known: METHOD_ATTRIBUTES, owner: " for method" };
        self.attributes(reader, place, |parser, attribute, contents| match attribute {
            Code => {
                require!(needs_code, "Code attribute in native or abstract methods");
                entry.payload = contents.position();
                parser.code(contents, argument_slots)
            }
            Exceptions => parser.class_list(contents, "Exception name has bad type at constant pool #"),
            MethodParameters => {
                let count = usize::from(contents.u8()?);
                contents.bytes(4 * count)?;
                Ok(())
            }
            RuntimeVisibleAnnotations => {
                entry.vm_annotations = annotations::scan(parser.pool, contents).bits();
                skip(contents)
            }
            _ => skip(contents),
        })?;
        require!(
            !needs_code || entry.payload != 0,
            "Absent Code attribute in method that is not native or abstract"
        );
        Ok(entry)
    }
}
