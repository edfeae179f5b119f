//! One object's bytes, cut into its header, its fields or elements, and the padding between them.

use std::ops::Range;

use heap::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, LOCK_WORD_OFFSET};
use runtime::monitors::{self, LockState};
use runtime::objects::mirrors::STATICS_HEADER;
use runtime::{Class, Cx, Field, Raw, vm};
use serde_json::{Value as Json, json};

use super::values;

/// The most fields, and the most elements, in one answer.
const LIMIT: usize = 64;
const WORD: usize = size_of::<u32>();

/// The parts of an object, as they are found in the order of their offsets.
struct Parts<'a> {
    object: Raw<'a>,
    rows: Vec<Json>,
    /// Where the last part ended.
    end: usize,
}

impl Parts<'_> {
    /// Adds a part, after any padding that leads up to it.
    fn add(&mut self, bytes: Range<usize>, kind: &str, mut details: Json) {
        self.pad_to(bytes.start);
        // SAFETY: each part lies within the object.
        let read = |offset| unsafe { self.object.read::<u8>(offset) };
        details["kind"] = kind.into();
        details["offset"] = bytes.start.into();
        details["bytes"] = bytes.clone().map(read).collect();
        self.rows.push(details);
        self.end = bytes.end;
    }

    fn pad_to(&mut self, offset: usize) {
        if self.end < offset {
            self.add(self.end..offset, "padding", json!({}));
        }
    }
}

/// The header, then the fields or elements from the one at index `from`.
pub fn layout(cx: &Cx, object: Raw<'_>, from: usize) -> Json {
    let mut parts = Parts { object, rows: Vec::new(), end: 0 };
    parts.add(CLASS_OFFSET..CLASS_OFFSET + WORD, "class", json!({}));
    parts.add(LOCK_WORD_OFFSET..LOCK_WORD_OFFSET + WORD, "lock", lock(object));
    let total = match object.class().component {
        Some(component) => add_elements(cx, &mut parts, component, from),
        None => add_fields(cx, &mut parts, from),
    };
    if (from == 0 || from < total) && total.saturating_sub(from) <= LIMIT {
        parts.pad_to(object.object().size());
    }
    json!({ "object": values::object(cx, object), "parts": parts.rows, "total": total, "pageSize": LIMIT })
}

fn lock(object: Raw<'_>) -> Json {
    match monitors::lock_state(object) {
        LockState::Neutral => json!({ "state": "neutral" }),
        LockState::Hashed(hash) => json!({ "state": "hashed", "detail": format!("{hash:#x}") }),
        LockState::Thin(times) => json!({ "state": "thin", "detail": times.to_string() }),
        LockState::Inflated(is_owned) => {
            json!({ "state": if is_owned { "monitorOwned" } else { "monitorFree" } })
        }
    }
}

/// Returns the number of elements.
fn add_elements(cx: &Cx, parts: &mut Parts<'_>, component: Class, from: usize) -> usize {
    let (array, ty) = (parts.object, component.basic_type);
    parts.add(ARRAY_LENGTH_OFFSET..ARRAY_LENGTH_OFFSET + WORD, "length", json!({}));
    parts.pad_to(ARRAY_DATA_OFFSET);
    for index in (from..array.length()).take(LIMIT) {
        let offset = array.element_offset(index);
        // SAFETY: the array has the element, which is read just now.
        let value = unsafe { values::value(cx, array.read_slot(offset, ty), ty) };
        parts.end = offset;
        parts.add(
            offset..offset + ty.size(),
            "element",
            json!({ "name": format!("[{index}]"), "value": value }),
        );
    }
    array.length()
}

/// Returns the number of fields. A mirror also has the static fields of its class.
fn add_fields(cx: &Cx, parts: &mut Parts<'_>, from: usize) -> usize {
    let object = parts.object;
    let declared = object.class().ancestry().flat_map(|class| class.fields.pointers());
    // `None` stands for the two words in which a mirror tells the collector about its static fields.
    let mut fields: Vec<Option<Field>> = declared.filter(|field| !field.is_static()).map(Some).collect();
    if object.class() == vm().classes().class {
        fields.push(None);
        fields.extend(Class::of_mirror(object).fields.pointers().filter(|field| field.is_static()).map(Some));
    }
    let bytes = |field: Option<Field>| {
        let (offset, size) =
            field.map_or((STATICS_HEADER, 2 * WORD), |field| (field.offset, field.ty.size()));
        offset as usize..offset as usize + size
    };
    fields.sort_by_key(|&field| bytes(field).start);
    if let Some(&previous) = from.checked_sub(1).and_then(|index| fields.get(index)) {
        parts.end = bytes(previous).end;
    }
    for &field in fields.iter().skip(from).take(LIMIT) {
        let (kind, details) = match field {
            None => ("staticsHeader", json!({})),
            Some(field) if field.is_injected() => ("injected", values::field(cx, object, field)),
            Some(field) if field.is_static() => ("static", values::field(cx, object, field)),
            Some(field) => ("field", values::field(cx, object, field)),
        };
        parts.add(bytes(field), kind, details);
    }
    fields.len()
}
