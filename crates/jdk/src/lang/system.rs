//! `java.lang.System`.

use runtime::{Cx, Handle, monitors, objects};

use crate::builtin::{natives, nothing};

natives! {
    "java/lang/System" {
        "registerNatives()V" => nothing,
        "arraycopy(Ljava/lang/Object;ILjava/lang/Object;II)V" => objects::array_copy,
        "identityHashCode(Ljava/lang/Object;)I" => identity_hash_code,
        "nanoTime()J" => |_: &mut Cx| os::clock::monotonic().as_nanos() as i64,
        "currentTimeMillis()J" => |_: &mut Cx| os::clock::since_epoch().as_millis() as i64,
    }
}

fn identity_hash_code(cx: &mut Cx, object: Option<Handle>) -> i32 {
    cx.get_nullable(object).map_or(0, |object| monitors::identity_hash(cx, object))
}
