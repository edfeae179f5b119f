//! `java.lang.VirtualThread`.

use runtime::continuations::virtual_thread;

use crate::builtin::{natives, nothing};

natives! {
    "java/lang/VirtualThread" {
        "takeVirtualThreadListToUnblock()Ljava/lang/VirtualThread;" => virtual_thread::take_unblocked,
        "registerNatives()V" => nothing,
        // These tell agents and JFR of what happens, and there are none to tell.
        "notifyJvmtiStart()V" | "notifyJvmtiEnd()V" | "notifyJvmtiMount(Z)V" | "notifyJvmtiUnmount(Z)V"
            | "notifyJvmtiHideFrames(Z)V" | "notifyJvmtiDisableSuspend(Z)V"
            | "postPinnedEvent(Ljava/lang/String;)V" => nothing,
    }
}
