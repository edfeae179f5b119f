//! Direct buffers.

use runtime::{Cx, KnownClass, KnownField, KnownMethod, Raw, args};

use crate::{Env, Reference};

const BUFFER: &str = "java/nio/Buffer";
const DIRECT_BYTE_BUFFER: &str = "java/nio/DirectByteBuffer";

static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static ADDRESS: KnownField<i64> = KnownField::new(BUFFER, "address");
static CAPACITY: KnownField<i32> = KnownField::new(BUFFER, "capacity");
/// Each release has one of these constructors.
static WITH_LONG_CAPACITY: KnownMethod = KnownMethod::new(DIRECT_BYTE_BUFFER, "<init>", "(JJ)V");
static WITH_INT_CAPACITY: KnownMethod = KnownMethod::new(DIRECT_BYTE_BUFFER, "<init>", "(JI)V");

pub extern "C" fn new(env: Env, address: i64, capacity: i64) -> Reference {
    env.object(|cx| match WITH_LONG_CAPACITY.find(cx)? {
        Some(constructor) => cx.construct(constructor, args![address, capacity]),
        None => WITH_INT_CAPACITY.construct(cx, args![address, capacity as i32]),
    })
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
