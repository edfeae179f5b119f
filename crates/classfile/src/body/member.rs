//! Fields and methods.

use std::fmt;

use super::layout::MemberEntry;
use super::{Attribute, Attributes, Body, Code, Indices, optional};
use crate::reader::{Rows, u16_at};
use crate::{AccessFlags, FieldType, MethodDescriptor, Utf8, VmAnnotations};

macro_rules! member {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            body: Body<'a>,
            entry: &'a MemberEntry,
        }

        impl<'a> $name<'a> {
            #[inline]
            pub(super) fn new(body: Body<'a>, entry: &'a MemberEntry) -> Self {
                Self { body, entry }
            }

            #[inline]
            fn text(self, offset: usize) -> Utf8<'a> {
                self.body.pool().utf8(u16_at(self.body.class_file(), self.entry.offset as usize + offset))
            }

            /// The class that declares it.
            #[inline]
            pub fn body(self) -> Body<'a> {
                self.body
            }

            /// Its access flags, without those that the VM must ignore.
            #[inline]
            pub fn flags(self) -> AccessFlags {
                AccessFlags::from_bits_retain(self.entry.flags)
            }

            /// Its name.
            #[inline]
            pub fn name(self) -> Utf8<'a> {
                self.text(0)
            }

            /// Its descriptor.
            #[inline]
            pub fn descriptor(self) -> Utf8<'a> {
                self.text(2)
            }

            /// The JDK's internal annotations on it.
            #[inline]
            pub fn vm_annotations(self) -> VmAnnotations {
                VmAnnotations::from_bits_retain(self.entry.vm_annotations)
            }

            /// Its attributes: signature, annotations and the rest.
            #[inline]
            pub fn attributes(self) -> Attributes<'a> {
                Attributes::new(self.body, &self.body.class_file()[self.entry.offset as usize + 4..])
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}.{}:{}", self.body.name(), self.name(), self.descriptor())
            }
        }
    };
}

member! {
    /// A field's declaration.
    Field
}

member! {
    /// A method's declaration.
    Method
}

impl<'a> Field<'a> {
    /// Its type.
    #[inline]
    pub fn field_type(self) -> FieldType<'a> {
        FieldType::new(self.descriptor().bytes())
    }

    /// The pool index of a static field's initial value, which fits its type.
    #[inline]
    pub fn constant_value(self) -> Option<u16> {
        optional(self.entry.payload as u16)
    }
}

/// A row of `MethodParameters`. The specification leaves checking it to reflection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    /// What should be the pool index of the name; `None` if the parameter has no name.
    pub name_index: Option<u16>,
    /// Its modifiers.
    pub flags: u16,
}

impl<'a> Method<'a> {
    /// Its parameter and result types.
    #[inline]
    pub fn method_type(self) -> MethodDescriptor<'a> {
        MethodDescriptor(self.descriptor().bytes())
    }

    /// The slots that its arguments take, the receiver included.
    #[inline]
    pub fn argument_slots(self) -> u16 {
        self.method_type().argument_slots() + u16::from(!self.flags().is_static())
    }

    /// Its code; `None` if it is abstract or native.
    #[inline]
    pub fn code(self) -> Option<Code<'a>> {
        let offset = self.entry.payload as usize;
        (offset != 0).then(|| Code::new(self.body, &self.body.class_file()[offset..]))
    }

    /// The pool indices of the classes in its `throws` clause.
    pub fn exceptions(self) -> Indices<'a> {
        self.attributes().get(Attribute::Exceptions).map(Indices::counted).unwrap_or_default()
    }

    /// The names and modifiers of its parameters, if they are recorded.
    pub fn parameters(self) -> Option<impl ExactSizeIterator<Item = MethodParameter> + Clone + 'a> {
        let rows = Rows::new(self.attributes().get(Attribute::MethodParameters)?.get(1..)?);
        Some(rows.map(|[name, flags]| MethodParameter { name_index: optional(name), flags }))
    }
}
