//! `jdk.internal.reflect.Reflection`.

use classfile::VmAnnotations;
use runtime::{Class, Cx, Result, throw};

use crate::builtin::natives;

natives! {
    "jdk/internal/reflect/Reflection" {
        "getCallerClass()Ljava/lang/Class;" => caller_class,
        "getClassAccessFlags(Ljava/lang/Class;)I" => access_flags,
        "areNestMates(Ljava/lang/Class;Ljava/lang/Class;)Z" =>
            |cx: &mut Cx, class: Class, other: Class| class.is_nestmate_of(cx, other),
    }
}

/// Frame 0 is this native method, and frame 1 the method that asks, which may itself be `Method.invoke`.
fn caller_class(cx: &mut Cx) -> Result<Option<Class>> {
    let mut depths = 0..;
    let answer = cx.find_frame(|frame| match depths.next() {
        Some(0) => None,
        Some(1) => (!frame.method.annotations().contains(VmAnnotations::CALLER_SENSITIVE)).then_some(Err(())),
        _ => (!frame.method.is_call_plumbing()).then_some(Ok(frame.method.holder)),
    });
    answer
        .transpose()
        .or_else(|()| throw!(cx, InternalError, "CallerSensitive annotation expected at frame 1"))
}

/// The flags in the class file, which are what access checks go by. An array type has none.
pub(super) fn access_flags(_: &mut Cx, class: Class) -> i32 {
    if class.is_array() { 0 } else { class.flags.bits().into() }
}
