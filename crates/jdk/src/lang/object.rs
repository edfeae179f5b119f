//! `java.lang.Object`.

use std::time::Duration;

use runtime::{Class, Cx, Handle, Result, monitors, throw};

use crate::builtin::natives;

natives! {
    "java/lang/Object" {
        "getClass()Ljava/lang/Class;" => get_class,
        "hashCode()I" => hash_code,
        "clone()Ljava/lang/Object;" => Cx::clone_object,
        "notify()V" => monitors::notify,
        "notifyAll()V" => monitors::notify_all,
        "wait(J)V" | "wait0(J)V" => wait,
    }
}

fn get_class(cx: &mut Cx, this: Handle) -> Class {
    cx.get(this).class()
}

fn hash_code(cx: &mut Cx, this: Handle) -> i32 {
    monitors::identity_hash(cx, cx.get(this))
}

fn wait(cx: &mut Cx, this: Handle, millis: i64) -> Result<()> {
    match u64::try_from(millis) {
        Ok(millis) => monitors::wait(cx, this, (millis != 0).then(|| Duration::from_millis(millis))),
        Err(_) => throw!(cx, IllegalArgumentException, "timeout value is negative"),
    }
}
