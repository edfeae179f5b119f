//! The attributes of the class itself (JVMS 4.7).

use super::error::require;
use super::{Parser, Result, annotations, skip};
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
        let mut in_nest = false;
        self.attributes(reader, CLASS_ATTRIBUTES, |parser, attribute, contents| {
            if matches!(attribute, NestHost | NestMembers) {
                require!(!in_nest, "Conflicting NestHost and NestMembers attributes");
                in_nest = true;
            }
            parser.class_attribute(attribute, contents)
        })?;
        require!(
            self.bootstraps_needed <= self.bootstrap_offsets.len(),
            "Missing bootstrap method {} of the BootstrapMethods attribute",
            self.bootstraps_needed - 1
        );
        Ok(())
    }

    fn class_attribute(&mut self, attribute: Attribute, contents: &mut Reader<'a>) -> Result {
        match attribute {
            InnerClasses => self.inner_classes(contents),
            NestHost => self.expect(contents.u16()?, tag::CLASS, "nest host"),
            NestMembers => self.class_list(contents, "nest member"),
            PermittedSubclasses => {
                require!(!self.flags.is_final(), "PermittedSubclasses attribute in final class");
                self.class_list(contents, "permitted subclass")
            }
            EnclosingMethod => {
                self.expect(contents.u16()?, tag::CLASS, "enclosing class")?;
                self.expect_optional(contents.u16()?, tag::NAME_AND_TYPE, "enclosing method")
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

    fn expect_optional(&self, index: u16, tag: u8, role: &str) -> Result {
        if index == 0 { Ok(()) } else { self.expect(index, tag, role) }
    }

    pub(super) fn class_list(&self, reader: &mut Reader, role: &str) -> Result {
        reader.table()?.try_for_each(|[index]| self.expect(index, tag::CLASS, role))
    }

    fn inner_classes(&self, reader: &mut Reader) -> Result {
        let rows = reader.table()?;
        for [inner, outer, name, flags] in rows.clone() {
            self.expect(inner, tag::CLASS, "inner class")?;
            self.expect_optional(outer, tag::CLASS, "outer class")?;
            self.expect_optional(name, tag::UTF8, "inner class name")?;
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
        self.bootstrap_offsets.reserve_exact(count.into());
        for _ in 0..count {
            self.bootstrap_offsets.push(reader.position());
            self.expect(reader.u16()?, tag::METHOD_HANDLE, "bootstrap method")?;
            for [index] in reader.table()? {
                let is_loadable = matches!(self.pool.tag(index), tag::INTEGER..=tag::STRING | tag::METHOD_HANDLE..=tag::DYNAMIC);
                require!(is_loadable, "Invalid bootstrap argument index {index}");
            }
        }
        Ok(())
    }

    fn record(&mut self, reader: &mut Reader<'a>) -> Result {
        for _ in 0..reader.u16()? {
            let (name, descriptor) = (reader.u16()?, reader.u16()?);
            self.expect(name, tag::UTF8, "record component name")?;
            self.expect(descriptor, tag::UTF8, "record component descriptor")?;
            self.check_field_signature(name, descriptor)?;
            self.attributes(reader, COMPONENT_ATTRIBUTES, |_, _, contents| skip(contents))?;
        }
        Ok(())
    }
}
