//! The messages about the heap. They are worded as those of HotSpot's Serial collector, whose generations
//! Tenure's match, so that log analysers read them.

use std::fmt;
use std::time::Duration;

use heap::{Collection, Extent, TlabStatistics};
use os::clock::CpuClock;
use os::{KIB, MIB};

use super::{Level, TagSet, log};
use crate::statistics::collections::{REMARK, Report};
use crate::statistics::{Pool, Pools};
use crate::threads::Stopped;
use crate::vm;

const YOUNG: &[Pool] = &[Pool::Eden, Pool::Survivor];
const HEAP: &[Pool] = &[Pool::Eden, Pool::Survivor, Pool::Old];

/// Describes the new VM.
pub(crate) fn heap_at_start() {
    let vm = vm();
    log!(Info, Gc, "Using Serial");
    log!(Info, GcInit, "Version: {} (Tenure {})", vm.command_line.jdk.version, env!("CARGO_PKG_VERSION"));
    log!(Info, GcInit, "CPUs: {} total, {} available", os::machine::processors(), vm.processors());
    log!(Info, GcInit, "Memory: {}M", os::machine::physical_memory() / MIB);
    match vm.memory_limit {
        Some(limit) => log!(Info, GcInit, "Memory Budget: {}M", limit / MIB),
        None => log!(Info, GcInit, "Memory Budget: none"),
    }
    log!(Info, GcInit, "Heap Initial Capacity: {}M", vm.heap.usage().committed() / MIB);
    log!(Info, GcInit, "Heap Max Capacity: {}M", vm.heap.config().max_size / MIB);
    log!(Info, GcInit, "Parallel Workers: {}", vm.heap.config().threads);
    log!(Info, GcInit, "Pause Goal: {}ms", vm.heap.config().pause_goal.as_millis());
}

/// Describes the spaces as the VM ends. The caller keeps collections out, by not being at a safepoint.
pub fn heap_at_exit() {
    if vm().log.shows(TagSet::GcExit, Level::Info) {
        log!(Info, GcExit, "Heap");
        heap_summary().lines().for_each(|line| log!(Info, GcExit, "{line}"));
    }
}

/// A line for each generation and space, and one for the metaspace.
pub fn heap_summary() -> String {
    let generation = |name: &str, spaces: &[&Extent]| {
        let total = spaces.iter().map(|space| space.committed.len()).sum::<usize>() / KIB;
        let used = spaces.iter().map(|space| space.used).sum::<usize>() / KIB;
        format!(" {name:10} total {total}K, used {used}K\n")
    };
    let space = |name: &str, Extent { objects, used, committed }: &Extent| {
        let (size, percent) = (committed.len() / KIB, used * 100 / committed.len().max(1));
        let (start, top, end) = (committed.start, objects.end, committed.end);
        format!("  {name:4} space {size}K, {percent:3}% used [{start:#018x}, {top:#018x}, {end:#018x})\n")
    };
    let [eden, from, to, old] = &vm().heap.extents();
    let metaspace = Pool::Metaspace.usage();
    let [used, committed, reserved] =
        [metaspace.used, metaspace.committed, vm().metaspace.reserved()].map(|bytes| bytes / KIB);
    [
        generation("DefNew", &[eden, from]),
        space("eden", eden),
        space("from", from),
        space("to", to),
        generation("Tenured", &[old]),
        space("the", old),
        format!(" Metaspace       used {used}K, committed {committed}K, reserved {reserved}K\n"),
    ]
    .concat()
}

/// The log of one collection.
pub(crate) struct PauseLog {
    /// `GC(n)`.
    id: u32,
    cause: &'static str,
    /// Those of the threads that have had a TLAB since the last collection, if they are to be shown.
    tlabs: Vec<TlabStatistics>,
    /// The collecting thread's user and system time before, if they are to be shown.
    cpu_before: Option<[Duration; 2]>,
}

impl PauseLog {
    /// Notes what the collection is about to destroy. The TLABs are not retired yet.
    pub fn new(id: u32, cause: &'static str, world: &Stopped<'_>) -> Self {
        let log = &vm().log;
        let mut tlabs = Vec::new();
        if log.shows(TagSet::GcTlab, Level::Debug) {
            tlabs.extend(world.tlab_statistics().filter(|tlab| tlab.refills > 0));
        }
        Self { id, cause, tlabs, cpu_before: log.shows(TagSet::GcCpu, Level::Info).then(cpu_times) }
    }

    /// Logs the start. That waits until the heap has chosen a kind, so the line is dated back to `start`.
    pub fn started(&self, kind: Collection, start: Duration) {
        let (vm, id) = (vm(), self.id);
        if vm.log.shows(TagSet::GcStart, Level::Info) {
            let message = format_args!("GC({id}) Pause {}", self.title(kind));
            vm.log.write(TagSet::GcStart, Level::Info, vm.uptime() - start, message);
        }
    }

    /// Logs all the rest.
    pub fn ended(&self, report: &Report) {
        let id = self.id;
        self.log_tlabs();
        log!(
            Info,
            GcTask,
            "GC({id}) Used {} of {} workers",
            heap::take_threads_used(),
            vm().heap.config().threads
        );
        if report.kind == Collection::Minor && vm().log.shows(TagSet::GcAge, Level::Debug) {
            self.log_ages();
        }
        let [young, eden, from, old, metaspace] =
            [YOUNG, &[Pool::Eden], &[Pool::Survivor], &[Pool::Old], &[Pool::Metaspace]]
                .map(|pools| Change { report, pools });
        log!(Info, GcHeap, "GC({id}) DefNew: {young} Eden: {eden} From: {from}");
        log!(Info, GcHeap, "GC({id}) Tenured: {old}");
        log!(Debug, GcHeap, "GC({id}) Tenured is {}", vm().heap.old_state());
        log!(Info, GcMetaspace, "GC({id}) Metaspace: {metaspace}");

        let pause = (report.end - report.start).as_secs_f64();
        log!(
            Info,
            Gc,
            "GC({id}) Pause {} {}M->{}M({}M) {:.3}ms",
            self.title(report.kind),
            total(&report.before, HEAP).used / MIB,
            total(&report.after, HEAP).used / MIB,
            total(&report.after, HEAP).committed / MIB,
            pause * 1e3
        );
        if let Some(before) = self.cpu_before {
            let after = cpu_times();
            let [user, system] = [0, 1].map(|mode| after[mode].saturating_sub(before[mode]).as_secs_f64());
            log!(Info, GcCpu, "GC({id}) User={user:.2}s Sys={system:.2}s Real={pause:.2}s");
        }
    }

    /// Logs a pause that has started the concurrent marking of old, or has helped it along.
    pub fn ended_unfinished(&self, was_marking: bool, pause: Duration) {
        let step = if was_marking { "Assist" } else { "Start" };
        log!(Info, Gc, "GC({}) Pause Mark {step} {:.3}ms", self.id, pause.as_secs_f64() * 1e3);
    }

    fn title(&self, kind: Collection) -> String {
        match kind {
            Collection::Minor => format!("Young ({})", self.cause),
            Collection::Full if self.cause == REMARK => "Remark".into(),
            Collection::Full => format!("Full ({})", self.cause),
        }
    }

    fn log_tlabs(&self) {
        if self.tlabs.is_empty() {
            return;
        }
        let sum_and_max = |figure: fn(&TlabStatistics) -> usize| {
            self.tlabs.iter().map(figure).fold((0, 0), |(sum, max), value| (sum + value, value.max(max)))
        };
        let (refills, max_refills) = sum_and_max(|tlab| tlab.refills);
        let (slow, max_slow) = sum_and_max(|tlab| tlab.slow_allocations);
        let (unused, max_unused) = sum_and_max(|tlab| tlab.unused);
        let (waste, max_waste) = sum_and_max(|tlab| tlab.refill_waste);
        let percent = 100.0 * (unused + waste) as f64 / sum_and_max(|tlab| tlab.claimed).0 as f64;
        log!(
            Debug,
            GcTlab,
            "GC({}) TLAB totals: thrds: {}  refills: {refills} max: {max_refills} slow allocs: {slow} \
             max {max_slow} waste: {percent:4.1}% gc: {unused}B max: {max_unused}B slow: {waste}B \
             max: {max_waste}B",
            self.id,
            self.tlabs.len()
        );
    }

    fn log_ages(&self) {
        let (id, heap) = (self.id, &vm().heap);
        let survivors = heap.survivors();
        log!(
            Debug,
            GcAge,
            "GC({id}) Desired survivor size {} bytes, new threshold {} (max threshold {})",
            survivors.desired_size,
            heap.tenuring_threshold(),
            heap.config().max_tenuring_threshold
        );
        log!(Trace, GcAge, "GC({id}) Age table:");
        let mut total = 0;
        for (age, bytes) in survivors.bytes_by_age.into_iter().enumerate().filter(|&(_, bytes)| bytes > 0) {
            total += bytes;
            log!(Trace, GcAge, "GC({id}) - age {age:3}: {bytes:10} bytes, {total:10} total");
        }
    }
}

/// The calling thread's time in user mode, and in the kernel.
fn cpu_times() -> [Duration; 2] {
    let clock = CpuClock::current();
    let [user, total] = [clock.user(), clock.total()].map(Option::unwrap_or_default);
    [user, total.saturating_sub(user)]
}

struct Total {
    used: usize,
    committed: usize,
}

fn total(sample: &Pools, pools: &[Pool]) -> Total {
    let usages = pools.iter().map(|&pool| sample[pool]);
    Total {
        used: usages.clone().map(|pool| pool.used).sum(),
        committed: usages.map(|pool| pool.committed).sum(),
    }
}

/// Shows as `used(committed)->used(committed)`.
struct Change<'a> {
    report: &'a Report,
    pools: &'a [Pool],
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [before, after] = [&self.report.before, &self.report.after]
            .map(|sample| total(sample, self.pools))
            .map(|Total { used, committed }| format!("{}K({}K)", used / KIB, committed / KIB));
        write!(f, "{before}->{after}")
    }
}
