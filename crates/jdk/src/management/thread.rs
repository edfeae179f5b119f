//! `sun.management.ThreadImpl`: threads' times and allocation, and deadlocks.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use os::clock::CpuClock;
use runtime::statistics::threads;
use runtime::threads::Stopped;
use runtime::{Cx, Handle, Result};

use super::UNDEFINED;
use crate::builtin::natives;
use crate::lang::thread::{all_threads, new_thread_array};

/// Both figures cost nothing to keep, so these switches are only remembered for the Java code that obeys them.
pub(super) static SHOWING_CPU_TIME: AtomicBool = AtomicBool::new(true);
pub(super) static SHOWING_ALLOCATION: AtomicBool = AtomicBool::new(true);

/// The id that stands for the calling thread.
const CURRENT: i64 = 0;

type Reading = fn(CpuClock) -> Option<Duration>;

natives! {
    "sun/management/ThreadImpl" {
        "getThreads()[Ljava/lang/Thread;" => all_threads,
        "resetPeakThreadCount0()V" => |_: &mut Cx| threads::reset_peak(),
        "findMonitorDeadlockedThreads0()[Ljava/lang/Thread;" => |cx: &mut Cx| deadlocked(cx, false),
        "findDeadlockedThreads0()[Ljava/lang/Thread;" => |cx: &mut Cx| deadlocked(cx, true),

        "setThreadContentionMonitoringEnabled0(Z)V" => switch(&threads::TIMING_STALLS),
        "resetContentionTimes0(J)V" => |_: &mut Cx| threads::reset_stall_times(),

        "setThreadCpuTimeEnabled0(Z)V" => switch(&SHOWING_CPU_TIME),
        "getThreadTotalCpuTime0(J)J" => |_: &mut Cx, id: i64| cpu_time(id, CpuClock::total),
        "getThreadUserCpuTime0(J)J" => |_: &mut Cx, id: i64| cpu_time(id, CpuClock::user),
        "getThreadTotalCpuTime1([J[J)V" => cpu_times(CpuClock::total),
        "getThreadUserCpuTime1([J[J)V" => cpu_times(CpuClock::user),

        "setThreadAllocatedMemoryEnabled0(Z)V" => switch(&SHOWING_ALLOCATION),
        "getThreadAllocatedMemory0(J)J" => allocated_by_one,
        "getThreadAllocatedMemory1([J[J)V" => allocated_by_each,
        "getTotalThreadAllocatedMemory()J" => allocated_by_all,
    }
}

fn switch(setting: &'static AtomicBool) -> impl FnOnce(&mut Cx, bool) {
    |_, on| setting.store(on, Relaxed)
}

fn deadlocked(cx: &mut Cx, with_synchronizers: bool) -> Result<Option<Handle>> {
    let threads: Vec<Handle> = cx.inspect_the_world(|cx, world| {
        world.deadlocked(cx, with_synchronizers).into_iter().map(|thread| cx.root(thread)).collect()
    });
    (!threads.is_empty()).then(|| new_thread_array(cx, threads)).transpose()
}

fn cpu_time(id: i64, read: Reading) -> i64 {
    let time = match id {
        CURRENT => read(CpuClock::current()),
        _ => threads::find(id).and_then(|thread| thread.activity.clock().map_or(Some(Duration::ZERO), read)),
    };
    time.map_or(UNDEFINED, |time| time.as_nanos() as i64)
}

fn cpu_times(read: Reading) -> impl FnOnce(&mut Cx, Handle, Handle) {
    move |cx, ids, results| fill(cx, ids, results, |id| cpu_time(id, read))
}

fn allocated_by_one(cx: &mut Cx, id: i64) -> i64 {
    match id {
        CURRENT => cx.allocated_bytes() as i64,
        _ => cx.inspect_the_world(|_, world| allocated(world, id)),
    }
}

fn allocated_by_each(cx: &mut Cx, ids: Handle, results: Handle) {
    cx.inspect_the_world(|cx, world| fill(cx, ids, results, |id| allocated(world, id)));
}

fn allocated_by_all(cx: &mut Cx) -> i64 {
    cx.inspect_the_world(|_, world| world.total_allocated_bytes() as i64)
}

fn allocated(world: &Stopped<'_>, id: i64) -> i64 {
    threads::find(id).map_or(UNDEFINED, |thread| world.allocated_bytes(thread) as i64)
}

/// Puts the figure for each of `ids` in `results`.
fn fill(cx: &Cx, ids: Handle, results: Handle, figure: impl Fn(i64) -> i64) {
    let figures: Vec<i64> = cx.get(ids).elements().iter().copied().map(figure).collect();
    cx.get(results).write_elements(0, &figures);
}
