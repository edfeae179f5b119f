//! `jdk.internal.vm.Continuation`.

use runtime::Cx;
use runtime::continuations::{self, pin_code};

use crate::builtin::{natives, nothing};

natives! {
    "jdk/internal/vm/Continuation" {
        "registerNatives()V" => nothing,
        "enterSpecial(Ljdk/internal/vm/Continuation;ZZ)V" => continuations::enter,
        "doYield()I" => |cx: &mut Cx| continuations::yield_innermost(cx).map(pin_code),
        "isPinned0(Ljdk/internal/vm/ContinuationScope;)I" =>
            |cx: &mut Cx, scope| pin_code(continuations::pinned_within(cx, scope)),
        "pin()V" => Cx::enter_critical_section,
        "unpin()V" => Cx::leave_critical_section,
    }
}
