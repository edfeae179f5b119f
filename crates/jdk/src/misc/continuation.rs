//! `jdk.internal.vm.Continuation`.

use runtime::continuations::{self, Pinned};
use runtime::{Cx, Handle, Result};

use crate::builtin::{natives, nothing};

natives! {
    "jdk/internal/vm/Continuation" {
        "registerNatives()V" => nothing,
        "enterSpecial(Ljdk/internal/vm/Continuation;ZZ)V" => enter,
        "doYield()I" => |cx: &mut Cx| continuations::yield_innermost(cx).map(code),
        "isPinned0(Ljdk/internal/vm/ContinuationScope;)I" =>
            |cx: &mut Cx, scope| code(continuations::pinned_within(cx, scope)),
        "pin()V" => Cx::enter_critical_section,
        "unpin()V" => Cx::leave_critical_section,
    }
}

fn enter(cx: &mut Cx, continuation: Handle, has_yielded: bool, is_virtual_thread: bool) -> Result<()> {
    if has_yielded {
        continuations::resume(cx, continuation)
    } else {
        continuations::start(cx, continuation, is_virtual_thread)
    }
}

fn code(pinned: Option<Pinned>) -> i32 {
    pinned.map_or(0, |reason| reason as i32)
}
