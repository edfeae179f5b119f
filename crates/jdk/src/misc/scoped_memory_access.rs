//! `jdk.internal.misc.ScopedMemoryAccess`: closing memory that other threads may be using.
//!
//! Each access checks its session and touches the memory inside one `@Scoped` method. The session is marked
//! closed before the VM is called, and the method keeps it reachable. So a thread that has since been seen outside
//! every such method, or without the session, can no longer reach the memory. Closing waits until that holds for all
//! threads; an access under way simply completes.

use std::ops::ControlFlow;
use std::time::Duration;

use classfile::VmAnnotations;
use runtime::threads::Stopped;
use runtime::{Cx, Handle, Thread};

use crate::builtin::{Unused, natives, nothing};

natives! {
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives()V" => nothing,
        "closeScope0(Ljdk/internal/foreign/MemorySessionImpl;\
            Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V" => wait_for_accesses,
        "closeScope0(Ljdk/internal/foreign/MemorySessionImpl;)Z"
            | "closeScope0(Ljdk/internal/misc/ScopedMemoryAccess$Scope;\
                Ljdk/internal/misc/ScopedMemoryAccess$Scope$ScopedAccessError;)Z" => |cx: &mut Cx, this: Unused, session: Handle| {
            wait_for_accesses(cx, this, session);
            true
        },
    }
}

/// The pauses between looks double within this range, so that the accesses get on.
const FIRST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

fn wait_for_accesses(cx: &mut Cx, _: Unused, session: Handle) {
    let mut busy: Option<Vec<&'static Thread>> = None;
    let mut pause = FIRST_PAUSE;
    loop {
        let is_done = cx.stop_the_world(|cx, world| {
            let busy = busy.get_or_insert_with(|| world.threads().to_vec());
            busy.retain(|&thread| {
                !std::ptr::eq(thread, cx.platform())
                    && is_accessing(world, thread)
                    && world.stack_refers_to(thread.running(), cx.get(session))
            });
            busy.is_empty()
        });
        if is_done {
            return;
        }
        cx.blocking(|| std::thread::sleep(pause));
        pause = LONGEST_PAUSE.min(2 * pause);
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
