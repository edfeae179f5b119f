//! Reading the fields and elements of constant objects.

use classfile::BasicType;
use optimizer::ir::{Constant, Kind};
use runtime::{Class, Field, Raw, Slot};

/// A value in the running VM.
#[derive(Clone, Copy)]
pub enum Found<'a> {
    /// A primitive, or null.
    Plain(Constant),
    Object(Raw<'a>),
}

impl<'a> Found<'a> {
    pub fn reference(reference: Option<Raw<'a>>) -> Self {
        reference.map_or(Found::Plain(Constant::Null), Found::Object)
    }

    pub fn primitive(bits: Slot, kind: Kind) -> Self {
        Found::Plain(match kind {
            Kind::Long => Constant::Long(bits as i64),
            Kind::Float => Constant::Float(bits as u32),
            Kind::Double => Constant::Double(bits),
            _ => Constant::Int(bits as i32),
        })
    }

    /// The value of a field that `holder` declares, if the object has that field.
    pub fn in_field(object: Raw<'a>, holder: Class, offset: u32, kind: Kind) -> Option<Self> {
        let field = field_at(object, holder, offset)?;
        // SAFETY: the object holds the field.
        (Kind::of(field.ty) == Some(kind)).then(|| unsafe { Self::read(object, offset as usize, kind) })
    }

    /// The value of an element, if the index is in range.
    pub fn in_element(array: Raw<'a>, index: u32) -> Option<Self> {
        let (kind, index) = (Kind::of(array.class().component?.basic_type)?, index as usize);
        // SAFETY: the element is in range, and of this kind.
        (index < array.length()).then(|| unsafe { Self::read(array, array.element_offset(index), kind) })
    }

    /// # Safety
    /// The object has a value of this kind at `offset`.
    unsafe fn read(object: Raw<'a>, offset: usize, kind: Kind) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            match kind {
                Kind::Ref => Self::reference(object.read_ref(offset)),
                _ => Self::primitive(object.read_slot(offset, basic_type(kind)), kind),
            }
        }
    }
}

/// The field that `holder` declares and the object has at this offset.
pub(super) fn field_at(object: Raw<'_>, holder: Class, offset: u32) -> Option<Field> {
    holder.fields.pointers().find(|field| field.offset == offset && object.holds(*field))
}

pub(super) fn basic_type(kind: Kind) -> BasicType {
    BasicType::PRIMITIVES
        .into_iter()
        .find(|&basic| Kind::of(basic) == Some(kind))
        .unwrap_or(BasicType::Reference)
}
