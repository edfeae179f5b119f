//! The attributes of the class itself (JVMS 4.7).

use super::error::{malformed, require};
use super::{Parser, Place, Result, annotations, skip};
use crate::AccessFlags;
use crate::Attribute::{self, *};
use crate::body::pool::tag;
use crate::reader::Reader;

const CLASS_ATTRIBUTES: &[Attribute] = &[
    SourceFile,
    InnerClasses,
    Signature,
    NestHost,
    NestMembers,
    BootstrapMethods,
    EnclosingMethod,
    PermittedSubclasses,
    Record,
    RuntimeVisibleAnnotations,
    RuntimeInvisibleAnnotations,
    RuntimeVisibleTypeAnnotations,
    RuntimeInvisibleTypeAnnotations,
    SourceDebugExtension,
    Synthetic,
    Deprecated,
];

const COMPONENT_ATTRIBUTES: &[Attribute] = &[
    Signature,
    RuntimeVisibleAnnotations,
    RuntimeInvisibleAnnotations,
    RuntimeVisibleTypeAnnotations,
    RuntimeInvisibleTypeAnnotations,
];

impl<'a> Parser<'a> {
    pub(super) fn class_attributes(&mut self, reader: &mut Reader<'a>) -> Result {
        let (mut nest, mut has_bootstraps) = (None, false);
        self.attributes(
            reader,
            Place { known: CLASS_ATTRIBUTES, owner: "" },
            |parser, attribute, contents| {
                if matches!(attribute, NestHost | NestMembers)
                    && let Some(earlier) = nest.replace(attribute)
                {
                    return Err(malformed!("Conflicting {earlier:?} and {attribute:?} attributes"));
                }
                has_bootstraps |= attribute == BootstrapMethods;
                parser.class_attribute(attribute, contents)
            },
        )?;
        require!(has_bootstraps || self.bootstraps_needed == 0, "Missing BootstrapMethods attribute");
        Ok(())
    }

    fn class_attribute(&mut self, attribute: Attribute, contents: &mut Reader<'a>) -> Result {
        match attribute {
            InnerClasses => self.inner_classes(contents),
            NestHost => {
                self.expect(contents.u16()?, tag::CLASS, "Nest-host class_info_index # has bad constant type")
            }
            NestMembers => self.class_list(contents, "Nest member class_info_index # has bad constant type"),
            PermittedSubclasses => {
                require!(!self.flags.is_final(), "PermittedSubclasses attribute in final class");
                self.class_list(contents, "Permitted subclass class_info_index # has bad constant type")
            }
            EnclosingMethod => {
                self.expect(
                    contents.u16()?,
                    tag::CLASS,
                    "Invalid or out-of-range class index in EnclosingMethod attribute",
                )?;
                self.expect_optional(
                    contents.u16()?,
                    tag::NAME_AND_TYPE,
                    "Invalid or out-of-range method index in EnclosingMethod attribute",
                )
            }
            BootstrapMethods => self.bootstrap_methods(contents),
            Record => self.record(contents),
            RuntimeVisibleAnnotations => {
                self.header.vm_annotations = annotations::scan(self.pool, contents).bits();
                skip(contents)
            }
            _ => skip(contents),
        }
    }

    fn expect_optional(&self, index: u16, tag: u8, complaint: &str) -> Result {
        if index == 0 { Ok(()) } else { self.expect(index, tag, complaint) }
    }

    pub(super) fn class_list(&self, reader: &mut Reader, complaint: &str) -> Result {
        reader.table()?.try_for_each(|[index]| self.expect(index, tag::CLASS, complaint))
    }

    fn inner_classes(&self, reader: &mut Reader) -> Result {
        let rows = reader.table()?;
        for [inner, outer, name, flags] in rows.clone() {
            self.expect(inner, tag::CLASS, "inner_class_info_index # has bad constant type")?;
            self.expect_optional(outer, tag::CLASS, "outer_class_info_index # has bad constant type")?;
            self.expect_optional(name, tag::UTF8, "inner_name_index # has bad constant type")?;
            if self.strict {
                require!(inner != outer, "Class is both outer and inner class");
                require!(
                    outer == 0 || !self.pool.class_name(outer).starts_with(b"["),
                    "Outer class is an array class in InnerClasses attribute"
                );
                self.check_class_modifiers(AccessFlags::of_nested_class(flags, self.major))?;
            }
        }
        if self.major < 49 {
            return skip(reader);
        }
        require!(self.duplicate(rows).is_none(), "Duplicate entry in InnerClasses attribute");
        Ok(())
    }

    fn bootstrap_methods(&mut self, reader: &mut Reader) -> Result {
        let count = reader.u16()?;
        require!(self.bootstraps_needed <= count.into(), "Short length on BootstrapMethods");
        self.bootstrap_offsets.reserve_exact(count.into());
        for _ in 0..count {
            self.bootstrap_offsets.push(reader.position());
            self.expect(reader.u16()?, tag::METHOD_HANDLE, "bootstrap_method_index # has bad constant type")?;
            for [index] in reader.table()? {
                let is_loadable = matches!(self.pool.tag(index), tag::INTEGER..=tag::STRING | tag::METHOD_HANDLE..=tag::DYNAMIC);
                require!(is_loadable, "argument_index {index} has bad constant type");
            }
        }
        Ok(())
    }

    fn record(&mut self, reader: &mut Reader<'a>) -> Result {
        for _ in 0..reader.u16()? {
            let (name, descriptor) = (reader.u16()?, reader.u16()?);
            self.expect(name, tag::UTF8, "Invalid constant pool index # for name in Record attribute")?;
            self.expect(
                descriptor,
                tag::UTF8,
                "Invalid constant pool index # for descriptor in Record attribute",
            )?;
            self.check_field_signature(name, descriptor)?;
            let place = Place { known: COMPONENT_ATTRIBUTES, owner: " for Record component" };
            self.attributes(reader, place, |_, _, contents| skip(contents))?;
        }
        Ok(())
    }
}
