//! Direct and mapped buffers. No list of them is kept, so this walks the heap.

use runtime::{Cx, KnownClass, KnownField, Object, Raw};
use serde_json::{Value as Json, json};

use super::{Greatest, values};

const LIMIT: usize = 100;
const DIRECT_BYTE_BUFFER: &str = "java/nio/DirectByteBuffer";

static DIRECT_BUFFER: KnownClass = KnownClass::new(DIRECT_BYTE_BUFFER);
static CLEANER: KnownField<Object> = KnownField::new(DIRECT_BYTE_BUFFER, "cleaner");
static FILE: KnownField<Object> = KnownField::new("java/nio/MappedByteBuffer", "fd");
static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
static CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

/// The largest buffers, dead ones included, since those keep their memory until they are collected.
pub fn list(cx: &mut Cx) -> Json {
    cx.inspect_the_world(|cx, world| {
        let (mut largest, mut owned) = (Greatest::new(LIMIT), 0);
        if let Some(class) = DIRECT_BUFFER.loaded() {
            world.for_each_object(cx, |object| {
                if object.is_instance_of(class) {
                    let capacity = object.get(&CAPACITY) as u64;
                    owned += if kind(object) == "view" { 0 } else { capacity };
                    largest.offer(capacity, object);
                }
            });
        }
        let mut answer = largest.finish(|buffer| {
            json!({
                "object": values::object(cx, buffer),
                "kind": kind(buffer),
                "address": format!("{:#x}", buffer.get(&ADDRESS)),
                "capacity": buffer.get(&CAPACITY),
            })
        });
        answer["owned"] = owned.into();
        answer
    })
}

/// A buffer without a cleaner shows memory that another buffer, a segment or C code owns.
fn kind(buffer: Raw<'_>) -> &'static str {
    match (buffer.get_ref(&CLEANER), buffer.get_ref(&FILE)) {
        (None, _) => "view",
        (Some(_), None) => "direct",
        (Some(_), Some(_)) => "mapped",
    }
}
