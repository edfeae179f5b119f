//! `java.lang.Thread`.

use std::ffi::CString;
use std::ptr;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use runtime::frames::Frame;
use runtime::threads::{Stopped, control, java_thread, lifecycle, waiting};
use runtime::{Cx, Handle, KnownClass, Raw, Result, monitors, throw, vm};

use super::stack_trace_element;
use crate::builtin::{Unused, natives, nothing};

static THREAD: KnownClass = KnownClass::new("java/lang/Thread");
static STACK_TRACE: KnownClass = KnownClass::new("[Ljava/lang/StackTraceElement;");

/// The next thread id, which Java code increments through `Unsafe`. It keeps the lower ones for itself.
pub(crate) static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(4);

natives! {
    "java/lang/Thread" {
        "registerNatives()V" | "clearInterruptEvent()V" | "setPriority0(I)V" => nothing,
        "currentThread()Ljava/lang/Thread;" => |cx: &mut Cx| cx.root_nullable(cx.current_thread()),
        "currentCarrierThread()Ljava/lang/Thread;" => |cx: &mut Cx| cx.root_nullable(cx.java_thread()),
        "setCurrentThread(Ljava/lang/Thread;)V" => |cx: &mut Cx, _: Unused, thread: Handle| cx.set_current_thread(thread),
        "getNextThreadIdOffset()J" => |_: &mut Cx| ptr::from_ref(&NEXT_THREAD_ID).expose_provenance() as i64,
        "start0()V" => lifecycle::start,
        "yield()V" | "yield0()V" => |cx: &mut Cx| cx.blocking(std::thread::yield_now),
        "sleep(J)V" => |cx: &mut Cx, millis: i64| sleep(cx, millis, Duration::from_millis),
        "sleep0(J)V" | "sleepNanos0(J)V" => |cx: &mut Cx, nanos: i64| sleep(cx, nanos, Duration::from_nanos),
        "interrupt0()V" => interrupt,
        "holdsLock(Ljava/lang/Object;)Z" => |cx: &mut Cx, object: Handle| monitors::is_owner(cx, cx.get(object)),
        "setNativeName(Ljava/lang/String;)V" => set_native_name,
        "stop0(Ljava/lang/Object;)V" => control::stop,
        "suspend0()V" => control::suspend,
        "resume0()V" => control::resume,
        "getThreads()[Ljava/lang/Thread;" | "getAllThreads()[Ljava/lang/Thread;" => all_threads,
        "dumpThreads([Ljava/lang/Thread;)[[Ljava/lang/StackTraceElement;" => dump_threads,
        "getStackTrace0()Ljava/lang/Object;" => stack_trace,
        "scopedValueCache()[Ljava/lang/Object;" => |cx: &mut Cx| cx.root_nullable(cx.scoped_value_cache()),
        "setScopedValueCache([Ljava/lang/Object;)V" => set_scoped_value_cache,
        // The library searches the stack only for bindings that the VM has cleared, and this one clears none.
        "findScopedValueBindings()Ljava/lang/Object;" => |_: &mut Cx| None::<Handle>,
        "ensureMaterializedForStackWalk(Ljava/lang/Object;)V" => nothing,
    }
}

fn sleep(cx: &mut Cx, time: i64, unit: fn(u64) -> Duration) -> Result<()> {
    match u64::try_from(time) {
        Ok(time) => waiting::sleep(cx, unit(time)),
        Err(_) => throw!(cx, IllegalArgumentException, "timeout value is negative"),
    }
}

fn interrupt(cx: &mut Cx, this: Handle) {
    if let Some(thread) = java_thread::native_of(cx.get(this)) {
        thread.interrupt();
    }
}

/// As on HotSpot, only a thread that renames itself changes the name that the system shows.
fn set_native_name(cx: &mut Cx, this: Handle, name: Handle) {
    if cx.java_thread() == Some(cx.get(this))
        && let Ok(name) = CString::new(cx.get(name).to_rust_string())
    {
        // SAFETY: the name ends in a zero, and the kernel truncates it.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

fn set_scoped_value_cache(cx: &mut Cx, cache: Option<Handle>) {
    cx.set_scoped_value_cache(cx.get_nullable(cache));
}

pub(crate) fn all_threads(cx: &mut Cx) -> Result<Handle> {
    let threads = lifecycle::all_java_threads(cx);
    new_thread_array(cx, threads)
}

pub(crate) fn new_thread_array(cx: &mut Cx, threads: Vec<Handle>) -> Result<Handle> {
    let class = THREAD.get(cx)?;
    cx.new_array_from(class, threads, |_, thread| Ok(Some(thread)))
}

fn dump_threads(cx: &mut Cx, threads: Handle) -> Result<Handle> {
    let class = STACK_TRACE.get(cx)?;
    let stacks: Vec<_> = cx.inspect_the_world(|cx, world| {
        cx.get(threads).references().map(|thread| frames_of(cx, world, thread?)).collect()
    });
    cx.new_array_from(class, stacks, new_stack_trace)
}

fn stack_trace(cx: &mut Cx, this: Handle) -> Result<Option<Handle>> {
    let frames = cx.inspect_the_world(|cx, world| frames_of(cx, world, cx.get(this)));
    new_stack_trace(cx, frames)
}

fn new_stack_trace(cx: &mut Cx, frames: Option<Vec<Frame>>) -> Result<Option<Handle>> {
    frames.map(|frames| stack_trace_element::new_array(cx, &frames)).transpose()
}

/// The visible frames of a thread, if it is alive. Handles in the current scope keep their classes loaded.
fn frames_of(cx: &Cx, world: &Stopped<'_>, thread: Raw<'_>) -> Option<Vec<Frame>> {
    let limit = Some(vm().flags.max_java_stack_trace_depth).filter(|&limit| limit != 0).unwrap_or(usize::MAX);
    Some(world.dump_stack(cx, world.stack_of(cx, thread)?, limit).frames)
}
