//! Objects and values, in the short form that every view uses. Numbers are text, since JSON has no `long`.

use classfile::{BasicType, FieldType};
use runtime::{Class, Cx, KnownField, Object, Raw, Slot, vm};
use serde_json::{Value as Json, json};

use super::{ids, memory};
use crate::text::class_name;

/// The most UTF-16 units of a string that are shown.
const TEXT_LIMIT: usize = 120;

static STRING_BYTES: KnownField<Object> = KnownField::new("java/lang/String", "value");

/// A class, so that the page can link to it.
pub fn class(class: Class) -> Json {
    json!({ "id": class.address(), "name": class_name(class) })
}

/// Which object it is, and where. This reads only the header, so it suits one that has just been allocated.
pub fn identity(cx: &Cx, object: Raw<'_>) -> Json {
    let address = object.object().address();
    json!({
        "id": ids::of(cx, object),
        "class": class(object.class()),
        "length": object.class().is_array().then(|| object.length()),
        "address": address,
        "space": memory::space_of(address),
        "age": object.object().age(),
    })
}

/// The [`identity`] and size, with the text of a string or the class that a mirror stands for.
pub fn object(cx: &Cx, object: Raw<'_>) -> Json {
    let mut described = identity(cx, object);
    described["size"] = object.object().size().into();
    // A string whose constructor has not run has no text yet.
    if object.class() == vm().classes().string && object.get_ref(&STRING_BYTES).is_some() {
        described["text"] = shortened(object.string_units()).into();
    } else if object.class() == vm().classes().class {
        described["mirrorOf"] = class(Class::of_mirror(object));
    }
    described
}

/// The start of a text, with an ellipsis if there is more.
pub fn shortened(mut units: impl Iterator<Item = u16>) -> String {
    let start: Vec<u16> = units.by_ref().take(TEXT_LIMIT).collect();
    String::from_utf16_lossy(&start) + if units.next().is_some() { "…" } else { "" }
}

/// A reference, which may be null.
pub fn reference(cx: &Cx, reference: Option<Raw<'_>>) -> Json {
    match reference {
        Some(found) => json!({ "type": "reference", "object": object(cx, found) }),
        None => json!({ "type": "reference", "text": "null" }),
    }
}

/// A value of any type.
///
/// # Safety
/// A reference is null, or has been read since this thread's last safepoint.
pub unsafe fn value(cx: &Cx, slot: Slot, ty: BasicType) -> Json {
    let text = match ty {
        // SAFETY: the caller's contract.
        BasicType::Reference => return reference(cx, unsafe { cx.raw(slot as u32) }),
        BasicType::Boolean => (slot as u8 != 0).to_string(),
        BasicType::Char => match char::from_u32(u32::from(slot as u16)) {
            Some(character) => format!("{character:?}"),
            None => format!("'\\u{:04x}'", slot as u16),
        },
        BasicType::Long => (slot as i64).to_string(),
        BasicType::Float => format!("{:?}", f32::from_bits(slot as u32)),
        BasicType::Double => format!("{:?}", f64::from_bits(slot)),
        BasicType::Byte | BasicType::Short | BasicType::Int | BasicType::Void => (slot as i32).to_string(),
    };
    json!({ "type": ty.name(), "text": text })
}

/// A field that the object holds, with its value.
pub fn field(cx: &Cx, holder: Raw<'_>, field: runtime::Field) -> Json {
    json!({
        "name": field.name.to_string(),
        "type": FieldType::new(&field.descriptor).to_string(),
        // SAFETY: the value has just been read.
        "value": unsafe { value(cx, holder.load(field), field.ty) },
    })
}
