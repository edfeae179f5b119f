//! `java.lang.management.ThreadInfo`: threads are sampled in one pause, and described after it.

use std::sync::atomic::Ordering::Relaxed;

use runtime::frames::FrameKind;
use runtime::statistics::threads::{self, Stalls};
use runtime::threads::Stopped;
use runtime::threads::dump::StackDump;
use runtime::threads::java_thread::{self, Status};
use runtime::{Cx, Handle, KnownMethod, Raw, Result, Thread, args, throw, vm};

use super::{UNDEFINED, millis};
use crate::builtin::natives;
use crate::lang::stack_trace_element;

/// The bit, beside a thread's status, that says that it is running native code.
const IN_NATIVE: i32 = 0x0040_0000;
/// The one that says that `Thread.suspend` holds it.
const SUSPENDED: i32 = 0x0010_0000;

static NEW_INFO: KnownMethod = KnownMethod::new(
    "java/lang/management/ThreadInfo",
    "<init>",
    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
     [Ljava/lang/Object;[I[Ljava/lang/Object;)V",
);

natives! {
    "sun/management/ThreadImpl" {
        "getThreadInfo1([JI[Ljava/lang/management/ThreadInfo;)V" => fill,
        "dumpThreads0([JZZI)[Ljava/lang/management/ThreadInfo;" => dump,
    }
}

fn fill(cx: &mut Cx, ids: Handle, max_depth: i32, results: Handle) -> Result<()> {
    let infos = dump(cx, Some(ids), false, false, max_depth)?;
    cx.get(infos).references().enumerate().for_each(|(index, info)| cx.get(results).set_element(index, info));
    Ok(())
}

/// Describes the threads with these ids, or every thread. A negative depth has no limit.
fn dump(
    cx: &mut Cx,
    ids: Option<Handle>,
    monitors: bool,
    synchronizers: bool,
    max_depth: i32,
) -> Result<Handle> {
    if ids.is_some_and(|ids| cx.get(ids).elements::<i64>().iter().any(|&id| id <= 0)) {
        return throw!(cx, IllegalArgumentException, "Invalid thread ID entry");
    }
    let max_depth = usize::try_from(max_depth).unwrap_or(usize::MAX);
    let samples: Vec<Option<Sample>> = cx.inspect_the_world(|cx, world| {
        let owned = if synchronizers { world.owned_synchronizers(cx) } else { Vec::new() };
        let sampler = Sampler { cx, world, max_depth, monitors, owned };
        match ids {
            Some(ids) => {
                cx.get(ids).elements().iter().map(|&id| sampler.sample(threads::find(id)?)).collect()
            }
            None => world.threads().iter().filter_map(|thread| sampler.sample(thread)).map(Some).collect(),
        }
    });
    let class = NEW_INFO.get(cx)?.holder;
    cx.new_array_from(class, samples, |cx, sample| sample.map(|sample| sample.describe(cx)).transpose())
}

struct Sampler<'a> {
    cx: &'a Cx,
    world: &'a Stopped<'a>,
    max_depth: usize,
    /// Whether locked monitors are wanted.
    monitors: bool,
    /// The owned synchronizers that are wanted, each after its owner.
    owned: Vec<(Raw<'a>, Raw<'a>)>,
}

struct Sample {
    thread: Handle,
    status: i32,
    lock: Option<Handle>,
    lock_owner: Option<Handle>,
    /// Of each kind of stall, the count and the milliseconds.
    blocked: (i64, i64),
    waited: (i64, i64),
    stack: StackDump,
    synchronizers: Vec<Handle>,
}

impl Sampler<'_> {
    /// `None` unless the thread has a `java.lang.Thread` that is alive.
    fn sample(&self, native: &Thread) -> Option<Sample> {
        let Self { cx, world, .. } = *self;
        let thread = cx.java_thread_of(native).filter(|&thread| java_thread::native_of(thread).is_some())?;
        let obstacle = world.obstacle(cx, native);
        let mut stack = StackDump::default();
        if self.max_depth > 0 || self.monitors {
            stack = world.dump_stack(cx, native, self.max_depth);
            stack.monitors.retain(|_| self.monitors);
        }
        let owned = self.owned.iter().filter(|&&(owner, _)| owner == thread);
        Some(Sample {
            thread: cx.root(thread),
            status: self.status(native, thread),
            lock: obstacle.map(|obstacle| cx.root(obstacle.object)),
            lock_owner: cx.root_nullable(obstacle.and_then(|obstacle| obstacle.owner)),
            blocked: count_and_time(&native.activity.blocked),
            waited: count_and_time(&native.activity.waited),
            stack,
            synchronizers: owned.map(|&(_, synchronizer)| cx.root(synchronizer)).collect(),
        })
    }

    fn status(&self, native: &Thread, thread: Raw<'_>) -> i32 {
        let status = java_thread::status(thread);
        let in_native_method =
            self.world.records(native).next().is_some_and(|top| top.kind == FrameKind::Native);
        let in_native = status == Status::Runnable as i32
            && in_native_method
            && !std::ptr::eq(native, self.cx.platform());
        status | if in_native { IN_NATIVE } else { 0 } | if native.is_suspended() { SUSPENDED } else { 0 }
    }
}

fn count_and_time(stalls: &Stalls) -> (i64, i64) {
    let time = if threads::TIMING_STALLS.load(Relaxed) { millis(stalls.time()) } else { UNDEFINED };
    (stalls.count() as i64, time)
}

impl Sample {
    fn describe(self, cx: &mut Cx) -> Result<Handle> {
        let Self { thread, status, lock, lock_owner, blocked, waited, stack, synchronizers } = self;
        let trace = stack_trace_element::new_array(cx, &stack.frames)?;
        let (monitors, depths): (Vec<Handle>, Vec<i32>) = stack
            .monitors
            .iter()
            .map(|&(object, depth)| (object, depth.map_or(-1, |depth| depth as i32)))
            .unzip();
        let mut objects = |handles| cx.new_array_from(vm().classes().object, handles, |_, it| Ok(Some(it)));
        let (monitors, synchronizers) = (objects(monitors)?, objects(synchronizers)?);
        let depths = cx.new_primitive_array(&depths)?;
        NEW_INFO.construct(
            cx,
            args![
                thread,
                status,
                lock,
                lock_owner,
                blocked.0,
                blocked.1,
                waited.0,
                waited.1,
                trace,
                monitors,
                depths,
                synchronizers
            ],
        )
    }
}
