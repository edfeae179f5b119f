//! Direct buffers.

use runtime::{Cx, KnownClass, KnownField, Raw};

use crate::{Env, Reference};

const BUFFER: &str = "java/nio/Buffer";

static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static ADDRESS: KnownField<i64> = KnownField::new(BUFFER, "address");
static CAPACITY: KnownField<i32> = KnownField::new(BUFFER, "capacity");

pub extern "C" fn new(env: Env, address: usize, capacity: i64) -> Reference {
    env.object(|cx| cx.new_direct_buffer(address, capacity as usize))
}

fn direct(cx: &Cx, buffer: Reference) -> Option<Raw<'_>> {
    buffer.get(cx).filter(|&buffer| DIRECT_BUFFER.has_instance(buffer))
}

pub extern "C" fn address(env: Env, buffer: Reference) -> i64 {
    env.visit(|cx| direct(cx, buffer).map_or(0, |buffer| buffer.get(&ADDRESS)))
}

pub extern "C" fn capacity(env: Env, buffer: Reference) -> i64 {
    env.visit(|cx| direct(cx, buffer).map_or(-1, |buffer| buffer.get(&CAPACITY).into()))
}
