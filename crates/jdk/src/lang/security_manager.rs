//! `java.lang.SecurityManager`.

use std::ops::ControlFlow;

use runtime::frames::Frame;
use runtime::{Cx, Handle, Result, vm};

use crate::builtin::natives;

natives! {
    "java/lang/SecurityManager" {
        "getClassContext()[Ljava/lang/Class;" => class_context,
    }
}

fn class_context(cx: &mut Cx) -> Result<Handle> {
    let mut classes = Vec::new();
    cx.walk_stack(|Frame { method, .. }| {
        if !method.flags.is_native() && !method.is_call_plumbing() {
            classes.push(method.holder);
        }
        ControlFlow::Continue(())
    });
    cx.new_array_from(vm().classes().class, classes, |cx, class| Ok(Some(class.root(cx))))
}
