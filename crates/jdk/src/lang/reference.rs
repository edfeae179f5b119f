//! `java.lang.ref.Reference` and its subclasses.

use runtime::collection::{self, REFERENT};
use runtime::{Cx, Handle, vm};

use crate::builtin::{natives, nothing};

natives! {
    "java/lang/ref/Reference" {
        "getAndClearReferencePendingList()Ljava/lang/ref/Reference;" => take_pending,
        "hasReferencePendingList()Z" => |_: &mut Cx| collection::has_pending_references(),
        "waitForReferencePendingList()V" => collection::wait_for_pending_references,
        "refersTo0(Ljava/lang/Object;)Z" => refers_to,
        "clear0()V" => clear,
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0(Ljava/lang/Object;)Z" => refers_to,
        "clear0()V" => clear,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled()Z" => |_: &mut Cx| vm().command_line.finalization,
        "reportComplete(Ljava/lang/Object;)V" => nothing,
    }
}

fn take_pending(cx: &mut Cx) -> Option<Handle> {
    cx.root_nullable(collection::take_pending_references(cx))
}

fn refers_to(cx: &mut Cx, this: Handle, object: Option<Handle>) -> bool {
    cx.get(this).get_ref(&REFERENT) == cx.get_nullable(object)
}

fn clear(cx: &mut Cx, this: Handle) {
    cx.get(this).set_ref(&REFERENT, None);
}
