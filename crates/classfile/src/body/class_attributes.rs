//! What a class's attributes say.

use super::{Attribute, Attributes, Body, Indices, optional};
use crate::reader::{Rows, u16_at};
use crate::{AccessFlags, Utf8};

/// A row of `InnerClasses`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass<'a> {
    /// The pool index of the nested class.
    pub inner_class: u16,
    /// The pool index of the class that it is a member of; `None` if it is local or anonymous.
    pub outer_class: Option<u16>,
    /// Its simple name; `None` if it is anonymous.
    pub name: Option<Utf8<'a>>,
    /// Its modifiers in the source.
    pub flags: AccessFlags,
}

/// Where a local or anonymous class is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    /// The pool index of the enclosing class.
    pub class_index: u16,
    /// The method's name and descriptor; `None` in an initialiser.
    pub method: Option<(Utf8<'a>, Utf8<'a>)>,
}

/// A row of `BootstrapMethods`.
#[derive(Clone, Debug)]
pub struct BootstrapMethod<'a> {
    /// The pool index of the method handle to call.
    pub handle_index: u16,
    /// The pool indices of its static arguments.
    pub arguments: Indices<'a>,
}

/// A component of a record class.
#[derive(Clone, Debug)]
pub struct RecordComponent<'a> {
    /// Its name.
    pub name: Utf8<'a>,
    /// Its field descriptor.
    pub descriptor: Utf8<'a>,
    /// Its signature and annotations.
    pub attributes: Attributes<'a>,
}

impl<'a> Body<'a> {
    /// The name of the source file.
    pub fn source_file(self) -> Option<Utf8<'a>> {
        self.attributes().text(Attribute::SourceFile)
    }

    /// The nested classes that this class mentions, itself included.
    pub fn inner_classes(self) -> impl ExactSizeIterator<Item = InnerClass<'a>> + Clone {
        let rows = self.attributes().get(Attribute::InnerClasses).map(Rows::counted).unwrap_or_default();
        rows.map(move |[inner_class, outer_class, name, flags]| InnerClass {
            inner_class,
            outer_class: optional(outer_class),
            name: self.pool().try_utf8(name),
            flags: AccessFlags::of_nested_class(flags, self.version().major),
        })
    }

    /// Where the class is declared, if it is local or anonymous.
    pub fn enclosing_method(self) -> Option<EnclosingMethod<'a>> {
        let [class_index, method] = Rows::new(self.attributes().get(Attribute::EnclosingMethod)?).next()?;
        Some(EnclosingMethod {
            class_index,
            method: optional(method).map(|at| self.pool().name_and_type(at)),
        })
    }

    /// The pool index of the class whose nest this one claims to be in.
    pub fn nest_host(self) -> Option<u16> {
        self.attributes().index(Attribute::NestHost)
    }

    /// The pool indices of the classes that this one admits to its nest.
    pub fn nest_members(self) -> Indices<'a> {
        self.attributes().get(Attribute::NestMembers).map(Indices::counted).unwrap_or_default()
    }

    /// The pool indices of the permitted subclasses, if the class is sealed.
    pub fn permitted_subclasses(self) -> Option<Indices<'a>> {
        self.attributes().get(Attribute::PermittedSubclasses).map(Indices::counted)
    }

    /// The components, if the class has a `Record` attribute.
    pub fn record_components(self) -> Option<impl ExactSizeIterator<Item = RecordComponent<'a>> + Clone> {
        let bytes = self.attributes().get(Attribute::Record)?;
        let mut rest = &bytes[2..];
        Some((0..u16_at(bytes, 0)).map(move |_| {
            let (name, descriptor) = (self.pool().utf8(u16_at(rest, 0)), self.pool().utf8(u16_at(rest, 2)));
            let attributes = Attributes::new(self, &rest[4..]);
            rest = attributes.clone().end();
            RecordComponent { name, descriptor, attributes }
        }))
    }

    /// The bootstrap method that a [`DynamicRef`](crate::DynamicRef) names.
    pub fn bootstrap_method(self, index: u16) -> BootstrapMethod<'a> {
        let offsets: &[u32] = self.table(self.header().bootstrap_table, self.header().bootstrap_count.into());
        let row = &self.class_file()[offsets[usize::from(index)] as usize..];
        BootstrapMethod { handle_index: u16_at(row, 0), arguments: Indices::counted(&row[2..]) }
    }
}
