//! Direct and mapped buffers. No list of them is kept, so this walks the heap.

use runtime::Cx;
use serde_json::{Value as Json, json};

use super::{Greatest, values};
use crate::direct_buffers::{ADDRESS, CAPACITY, CLASS, kind, owned_bytes};

const LIMIT: usize = 100;

/// The largest buffers, dead ones included, since those keep their memory until they are collected.
pub fn list(cx: &mut Cx) -> Json {
    cx.inspect_the_world(|cx, world| {
        let (mut largest, mut owned) = (Greatest::new(LIMIT), 0);
        if let Some(class) = CLASS.loaded() {
            world.for_each_object(cx, |object| {
                if object.is_instance_of(class) {
                    owned += owned_bytes(object);
                    largest.offer(object.get(&CAPACITY) as u64, object);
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
