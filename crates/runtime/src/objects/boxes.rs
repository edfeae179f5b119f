//! `Integer` and the other wrappers of primitives.

use classfile::BasicType;

use crate::{Cx, Handle, KnownClass, Raw, Result, Value};

static WRAPPERS: [(BasicType, KnownClass); 8] = [
    (BasicType::Int, KnownClass::new("java/lang/Integer")),
    (BasicType::Long, KnownClass::new("java/lang/Long")),
    (BasicType::Boolean, KnownClass::new("java/lang/Boolean")),
    (BasicType::Double, KnownClass::new("java/lang/Double")),
    (BasicType::Float, KnownClass::new("java/lang/Float")),
    (BasicType::Char, KnownClass::new("java/lang/Character")),
    (BasicType::Byte, KnownClass::new("java/lang/Byte")),
    (BasicType::Short, KnownClass::new("java/lang/Short")),
];

/// A wrapper's only instance field comes straight after the header.
const VALUE_OFFSET: usize = heap::HEADER_SIZE;

/// A value of type `ty` as an object: a primitive in a new wrapper, a reference as it is, and `void` as null.
pub fn wrap(cx: &mut Cx, value: Value, ty: BasicType) -> Result<Option<Handle>> {
    let Some((_, wrapper)) = WRAPPERS.iter().find(|(primitive, _)| *primitive == ty) else {
        return Ok(if ty == BasicType::Void { None } else { value.object() });
    };
    let class = wrapper.initialized(cx)?;
    let wrapped = cx.new_object(class)?;
    // SAFETY: the wrapper has a primitive of this type there.
    unsafe { cx.get(wrapped).write_slot(VALUE_OFFSET, ty, value.to_slot(cx)) };
    Ok(Some(wrapped))
}

/// The primitive in a wrapper, with its type; `None` for any other object.
pub fn unwrap(cx: &Cx, object: Raw<'_>) -> Option<(Value, BasicType)> {
    let &(ty, _) = WRAPPERS.iter().find(|(_, wrapper)| wrapper.loaded() == Some(object.class()))?;
    // SAFETY: the wrapper has a primitive of this type there.
    Some((unsafe { Value::from_slot(cx, object.read_slot(VALUE_OFFSET, ty), ty) }, ty))
}
