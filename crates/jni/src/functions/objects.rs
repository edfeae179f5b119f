//! References, and what can be asked of any object.

use jni_sys::{JNI_ERR, JNI_OK};
use runtime::{KnownClass, throw};

use crate::types::Boolean;
use crate::{Env, Reference, locals};

/// The most local references that C code can reserve at once, as on HotSpot. Frames grow past it on demand.
const MAX_LOCAL_CAPACITY: i32 = 1 << 16;

static VIRTUAL_THREAD: KnownClass = KnownClass::new("java/lang/BaseVirtualThread");

pub extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=MAX_LOCAL_CAPACITY).contains(&capacity) { JNI_OK } else { JNI_ERR }
}

pub extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    let status = ensure_local_capacity(env, capacity);
    if status == JNI_OK {
        env.visit(|cx| locals::push_frame(cx));
    }
    status
}

pub extern "C" fn pop_local_frame(env: Env, result: Reference) -> Reference {
    env.visit(|cx| {
        let result = result.get(cx);
        locals::pop_frame(cx);
        Reference::local(cx, result)
    })
}

pub extern "C" fn new_local(env: Env, object: Reference) -> Reference {
    env.visit(|cx| Reference::local(cx, object.get(cx)))
}

pub extern "C" fn new_global(env: Env, object: Reference) -> Reference {
    env.visit(|cx| Reference::global(object.get(cx)))
}

pub extern "C" fn new_weak(env: Env, object: Reference) -> Reference {
    env.visit(|cx| Reference::weak(object.get(cx)))
}

pub extern "C" fn delete(env: Env, reference: Reference) {
    env.visit(|cx| reference.delete(cx));
}

pub extern "C" fn reference_type(_: Env, reference: Reference) -> i32 {
    reference.tag() as i32
}

pub extern "C" fn is_same(env: Env, one: Reference, other: Reference) -> Boolean {
    env.visit(|cx| (one.get(cx) == other.get(cx)).into())
}

pub extern "C" fn allocate(env: Env, class: Reference) -> Reference {
    env.object(|cx| match class.class(cx) {
        class if class.is_primitive() => throw!(cx, InstantiationException),
        class if class.is_array() || class.flags.is_abstract() => {
            throw!(cx, InstantiationException, "{class}")
        }
        class => cx.instantiate(class),
    })
}

pub extern "C" fn class_of(env: Env, object: Reference) -> Reference {
    env.visit(|cx| Reference::local(cx, Some(object.object(cx).class().mirror(cx))))
}

pub extern "C" fn is_instance(env: Env, object: Reference, class: Reference) -> Boolean {
    env.visit(|cx| object.get(cx).is_none_or(|object| object.is_instance_of(class.class(cx))).into())
}

pub extern "C" fn is_virtual_thread(env: Env, object: Reference) -> Boolean {
    env.visit(|cx| object.get(cx).is_some_and(|object| VIRTUAL_THREAD.has_instance(object)).into())
}
