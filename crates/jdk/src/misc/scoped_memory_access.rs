//! `jdk.internal.misc.ScopedMemoryAccess`: closing memory that other threads may be using.
//!
//! Each access checks its session and touches the memory inside one `@Scoped` method. The session is marked
//! closed before the VM is called, so a thread that has since been seen outside every such method can no longer
//! reach the memory. Closing waits until that holds for all threads; an access under way simply completes.

use std::ops::ControlFlow;

use classfile::VmAnnotations;
use runtime::threads::Stopped;
use runtime::{Cx, Thread};

use crate::builtin::{natives, nothing};

natives! {
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives()V" => nothing,
        "closeScope0(Ljdk/internal/foreign/MemorySessionImpl;\
            Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V" => wait_for_accesses,
        "closeScope0(Ljdk/internal/foreign/MemorySessionImpl;)Z"
            | "closeScope0(Ljdk/internal/misc/ScopedMemoryAccess$Scope;\
                Ljdk/internal/misc/ScopedMemoryAccess$Scope$ScopedAccessError;)Z" => |cx: &mut Cx| {
            wait_for_accesses(cx);
            true
        },
    }
}

fn wait_for_accesses(cx: &mut Cx) {
    let mut busy = cx.stop_the_world(|cx, world| {
        let others = world.threads().iter().copied().filter(|thread| !std::ptr::eq(*thread, cx.platform()));
        others.filter(|thread| is_accessing(world, thread)).collect::<Vec<_>>()
    });
    while !busy.is_empty() {
        cx.blocking(std::thread::yield_now);
        cx.stop_the_world(|_, world| busy.retain(|thread| is_accessing(world, thread)));
    }
}

fn is_accessing(world: &Stopped<'_>, thread: &Thread) -> bool {
    let mut found = false;
    world.walk_stack(thread.running(), |frame| {
        found = frame.method.annotations().contains(VmAnnotations::SCOPED);
        if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found
}
