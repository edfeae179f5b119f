//! `jdk.internal.vm.ThreadSnapshot`, from which `HotSpotDiagnosticMXBean.dumpThreads` writes its report.

use runtime::continuations::virtual_thread;
use runtime::threads::dump;
use runtime::threads::java_thread::{self, Status};
use runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Object, Result, args};

use crate::builtin::natives;
use crate::lang::stack_trace_element;

const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";

/// The ordinals of `ThreadSnapshot.BlockerLockType`.
const PARKED: i32 = 0;
const ENTERING: i32 = 1;
const WAITING: i32 = 2;

static SNAPSHOT_CLASS: KnownClass = KnownClass::new(SNAPSHOT);
static NAME: KnownField<Object> = KnownField::new(SNAPSHOT, "name");
static STATUS: KnownField<i32> = KnownField::new(SNAPSHOT, "threadStatus");
static CARRIER: KnownField<Object> = KnownField::new(SNAPSHOT, "carrierThread");
static STACK_TRACE: KnownField<Object> = KnownField::new(SNAPSHOT, "stackTrace");
static LOCKS: KnownField<Object> = KnownField::new(SNAPSHOT, "locks");
static BLOCKER_KIND: KnownField<i32> = KnownField::new(SNAPSHOT, "blockerTypeOrdinal");
static BLOCKER: KnownField<Object> = KnownField::new(SNAPSHOT, "blockerObject");
static LOCK_CLASS: KnownClass = KnownClass::new(LOCK);
static LOCK_DEPTH: KnownField<i32> = KnownField::new(LOCK, "depth");
static LOCK_OBJECT: KnownField<Object> = KnownField::new(LOCK, "obj");
static COMPLETE_TRACE: KnownMethod = KnownMethod::new(
    "java/lang/StackTraceElement",
    "of",
    "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;",
);

natives! {
    "jdk/internal/vm/ThreadSnapshot" {
        "create(Ljava/lang/Thread;)Ljdk/internal/vm/ThreadSnapshot;" => create,
    }
}

/// Null unless the thread is alive.
fn create(cx: &mut Cx, thread: Handle) -> Result<Option<Handle>> {
    let (class, lock_class) = (SNAPSHOT_CLASS.initialized(cx)?, LOCK_CLASS.initialized(cx)?);
    let snapshot = cx.new_object(class)?;
    let sample = cx.stop_the_world(|cx, world| {
        let (thread, snapshot) = (cx.get(thread), cx.get(snapshot));
        let native = world.stack_of(cx, thread);
        let is_virtual = virtual_thread::is_virtual(thread);
        let status =
            if is_virtual { virtual_thread::status(cx, thread) } else { native.and(Status::of(thread))? };
        if status == Status::Terminated {
            return None;
        }
        snapshot.set(&STATUS, status as i32);
        snapshot.set_ref(&CARRIER, is_virtual.then(|| virtual_thread::carrier(thread)).flatten());
        let monitor = || native.and_then(|native| world.awaited_monitor(cx, native));
        let (kind, blocker) = match status {
            Status::Parked | Status::TimedParked => (PARKED, dump::park_blocker(thread)),
            Status::Blocked => (ENTERING, monitor()),
            _ => (WAITING, monitor()),
        };
        snapshot.set(&BLOCKER_KIND, kind);
        snapshot.set_ref(&BLOCKER, blocker);
        let mut stack = native.map(|native| world.dump_stack(cx, native, usize::MAX)).unwrap_or_default();
        if status != Status::Blocked {
            stack.monitors.append(&mut stack.unowned);
        }
        Some((java_thread::name(thread), stack))
    });
    let Some((name, stack)) = sample else { return Ok(None) };
    let name = cx.new_string(&name)?;
    let trace = stack_trace_element::new_array(cx, &stack.frames)?;
    COMPLETE_TRACE.call(cx, args![trace])?;
    let locks = cx.new_array_from(lock_class, stack.monitors, |cx, (object, depth)| {
        let lock = cx.new_object(lock_class)?;
        cx.get(lock).set(&LOCK_DEPTH, depth.map_or(-1, |depth| depth as i32));
        cx.get(lock).set_ref(&LOCK_OBJECT, cx.get(object));
        Ok(Some(lock))
    })?;
    for (field, value) in [(&NAME, name), (&STACK_TRACE, trace), (&LOCKS, locks)] {
        cx.get(snapshot).set_ref(field, cx.get(value));
    }
    Ok(Some(snapshot))
}
