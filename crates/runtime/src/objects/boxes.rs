//! `Integer` and the other wrappers of primitives.

use classfile::BasicType;

use crate::loading::Loader;
use crate::{Class, Cx, Handle, KnownClass, Raw, Result, Value};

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

/// The array of the instances that a wrapper's `valueOf` shares, and the value of the first, once there is one.
pub fn cache(cx: &Cx, wrapper: Class) -> Option<(Raw<'_>, i32)> {
    let simple_name = wrapper.name.strip_prefix(b"java/lang/")?;
    let holder = Loader::BOOT.find_loaded(&[wrapper.name.bytes(), b"$", simple_name, b"Cache"].concat())?;
    let field = holder.fields.pointers().find(|field| field.name == "cache" && field.is_static())?;
    let bits = (holder.is_initialized() && field.ty == BasicType::Reference)
        .then(|| holder.mirror(cx).load(field))?;
    // SAFETY: the reference has just been read.
    let cache = unsafe { cx.raw(bits as u32) }?;
    // A builder's copy of a long one is empty.
    (cache.length() > 0).then_some(())?;
    let lowest = unwrap(cx, cache.element(0)?)?.0.to_slot(cx);
    Some((cache, lowest as i32))
}

/// The instance that `valueOf` gives for a value, if it is a shared one.
pub fn cached(cx: &Cx, wrapper: Class, value: i64) -> Option<Raw<'_>> {
    let (cache, lowest) = cache(cx, wrapper)?;
    let index = usize::try_from(value.checked_sub(lowest.into())?).ok()?;
    (index < cache.length()).then(|| cache.element(index))?
}
