//! Verification types (JVMS 4.10.1.2).

use std::fmt;

use crate::flow::solver::Value;
use crate::{BasicType, FieldType, Kind, mutf8};

/// What is known about one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type<'a> {
    Top,
    Int,
    Float,
    /// The first slot of a `long`. It is usable only while [`Type::Upper`] follows it.
    Long,
    /// The same for a `double`.
    Double,
    /// The second slot of a `long` or `double`.
    Upper,
    Null,
    UninitializedThis,
    /// The result of the `new` at this bci, before its constructor has run.
    Uninitialized(u32),
    /// A return address for the subroutine at this bci.
    ReturnAddress(u32),
    Reference(Reference<'a>),
    /// One of several reference types; see [`Unions`].
    Union(usize),
}

impl<'a> Type<'a> {
    pub const OBJECT: Type<'static> = Type::Reference(Reference::OBJECT);
    pub const THROWABLE: Type<'static> = Type::Reference(Reference::class(b"java/lang/Throwable"));

    /// The type of the first slot of a value with this descriptor; `Top` for `void`.
    #[inline]
    pub fn of(ty: FieldType<'a>) -> Self {
        match ty.class_name() {
            Some(name) => Type::Reference(Reference::named(name)),
            None => ty.kind().map_or(Type::Top, Type::of_kind),
        }
    }

    /// The most general type of a kind.
    #[inline]
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::OBJECT,
        }
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    /// Whether this is null or an initialised object.
    #[inline]
    pub fn is_object(self) -> bool {
        matches!(self, Type::Null | Type::Reference(_) | Type::Union(_))
    }

    /// Whether this is null or any object, initialised or not.
    #[inline]
    pub fn is_reference(self) -> bool {
        self.is_object() || matches!(self, Type::UninitializedThis | Type::Uninitialized(_))
    }

    /// Appends the one or two slots of a value of this type.
    #[inline]
    pub fn append_to(self, slots: &mut Vec<Type<'a>>) {
        slots.push(self);
        if self.is_wide() {
            slots.push(Type::Upper);
        }
    }
}

impl Value for Type<'_> {
    const UNUSABLE: Self = Type::Top;

    fn return_address(subroutine: u32) -> Self {
        Type::ReturnAddress(subroutine)
    }

    fn subroutine(self) -> Option<u32> {
        if let Type::ReturnAddress(subroutine) = self { Some(subroutine) } else { None }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Top => "top",
            Type::Int => "integer",
            Type::Float => "float",
            Type::Long => "long",
            Type::Double => "double",
            Type::Upper => "second half of a long or double",
            Type::Null => "null",
            Type::UninitializedThis => "uninitializedThis",
            Type::ReturnAddress(_) => "return address",
            Type::Union(_) => "one of several classes",
            Type::Uninitialized(bci) => return write!(f, "uninitialized {bci}"),
            Type::Reference(reference) => return write!(f, "'{reference}'"),
        })
    }
}

/// A class or array type. It is kept taken apart, so that forming an array type allocates nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reference<'a> {
    pub dimensions: u8,
    /// What is left with every dimension removed.
    pub element: BasicType,
    /// The element's class; empty if it is primitive.
    pub name: &'a [u8],
}

impl<'a> Reference<'a> {
    pub const OBJECT: Reference<'static> = Reference::class(b"java/lang/Object");

    pub const fn class(name: &'a [u8]) -> Self {
        Reference { dimensions: 0, element: BasicType::Reference, name }
    }

    pub fn primitive_array(element: BasicType) -> Self {
        Reference { dimensions: 1, element, name: &[] }
    }

    /// The type that a pool's `Class` entry names.
    #[inline]
    pub fn named(name: &'a [u8]) -> Self {
        if !name.starts_with(b"[") {
            return Reference::class(name);
        }
        let array = FieldType::new(name);
        let element = array.element();
        let name = element.class_name().unwrap_or_default();
        Reference { dimensions: array.dimensions() as u8, element: element.basic, name }
    }

    /// The basic type of an array's components; `None` if this is not an array.
    pub fn component_type(self) -> Option<BasicType> {
        match self.dimensions {
            0 => None,
            1 => Some(self.element),
            _ => Some(BasicType::Reference),
        }
    }

    /// The component of an array of references.
    pub fn component(self) -> Option<Self> {
        let holds_references = self.component_type() == Some(BasicType::Reference);
        holds_references.then(|| Reference { dimensions: self.dimensions - 1, ..self })
    }
}

impl fmt::Display for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (brackets, name) = ("[".repeat(self.dimensions.into()), mutf8::lossy(self.name));
        match self.element {
            _ if self.dimensions == 0 => name.fmt(f),
            BasicType::Reference => write!(f, "{brackets}L{name};"),
            primitive => write!(f, "{brackets}{}", char::from(primitive.descriptor())),
        }
    }
}

/// The sets of reference types that inference has formed.
///
/// Where paths meet, the specification takes the common superclass, which means loading both classes.
/// Keeping the set instead is as safe, and loads nothing unless the value is used as a third type.
#[derive(Debug, Default)]
pub(super) struct Unions<'a>(Vec<Vec<Reference<'a>>>);

impl<'a> Unions<'a> {
    /// The class and array types that a value may have; none for null, or for what is not an object.
    #[inline]
    pub fn members<'s>(&'s self, ty: &'s Type<'a>) -> &'s [Reference<'a>] {
        match ty {
            Type::Reference(reference) => std::slice::from_ref(reference),
            Type::Union(index) => &self.0[*index],
            _ => &[],
        }
    }

    /// The least type that covers two object types; `old` itself if it covers `new`.
    pub fn join(&mut self, old: Type<'a>, new: Type<'a>) -> Type<'a> {
        let known = self.members(&old);
        let mut added = self.members(&new).iter().filter(|member| !known.contains(member)).peekable();
        if added.peek().is_none() {
            return old;
        }
        if known.is_empty() {
            return new;
        }
        let members = known.iter().chain(added).copied().collect();
        self.add(members)
    }

    /// The type of a component of `array`, all of whose members are arrays of references.
    pub fn component(&mut self, array: Type<'a>) -> Type<'a> {
        match self.members(&array) {
            [] => Type::Null,
            [only] => only.component().map_or(Type::Top, Type::Reference),
            several => self.add(several.iter().filter_map(|member| member.component()).collect()),
        }
    }

    fn add(&mut self, members: Vec<Reference<'a>>) -> Type<'a> {
        self.0.push(members);
        Type::Union(self.0.len() - 1)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
