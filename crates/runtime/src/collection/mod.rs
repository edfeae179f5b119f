//! Garbage collection, as the runtime takes part in it: when it happens, and where the roots are.

pub mod budget;
mod idle;

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI64, AtomicU32};
use std::time::Duration;

use heap::{Collection, Host, ObjectRef, OldState, Outcome, ReferenceLayout, Request, TlabStatistics};
use os::futex;

use crate::continuations::{Fiber, settling};
use crate::loading::unloading;
use crate::logging::gc::PauseLog;
use crate::objects::allocation::Generation;
use crate::objects::{self, string_table};
use crate::observation::{self, Event};
use crate::statistics::collections::{self, Report};
use crate::statistics::{Pools, changes};
use crate::threads::Stopped;
use crate::{Cx, KnownClass, KnownField, Object, Raw, Result, RootVisitor, WeakVisitor, monitors, vm};

const REFERENCE: &str = "java/lang/ref/Reference";
const SOFT_REFERENCE: &str = "java/lang/ref/SoftReference";

/// `Reference.referent`.
pub static REFERENT: KnownField<Object> = KnownField::new(REFERENCE, "referent");
static NEXT: KnownField<Object> = KnownField::new(REFERENCE, "next");
/// `Reference.discovered`, which links the references that wait for the Reference Handler thread.
pub static DISCOVERED: KnownField<Object> = KnownField::new(REFERENCE, "discovered");
static SOFT_REFERENCE_CLASS: KnownClass = KnownClass::new(SOFT_REFERENCE);
static TIMESTAMP: KnownField<i64> = KnownField::new(SOFT_REFERENCE, "timestamp");
static CLOCK: KnownField<i64> = KnownField::new(SOFT_REFERENCE, "clock");

/// The first of the references that wait for the Reference Handler thread, which sleeps on this word.
static PENDING_REFERENCES: AtomicU32 = AtomicU32::new(0);
static SOFT_REFERENCE_CLOCK: AtomicI64 = AtomicI64::new(0);
static COLLECTIONS: AtomicU32 = AtomicU32::new(0);

/// Tells the heap where the fields of `Reference` are.
pub(crate) fn start(cx: &mut Cx) -> Result<()> {
    Pools::record_initial_sizes();
    budget::review();
    SOFT_REFERENCE_CLASS.get(cx)?;
    vm().heap.set_reference_layout(ReferenceLayout {
        referent: REFERENT.field().offset,
        next: NEXT.field().offset,
        discovered: DISCOVERED.field().offset,
        timestamp: TIMESTAMP.field().offset,
    });
    Ok(())
}

/// How many collections have begun.
pub fn count() -> u32 {
    COLLECTIONS.load(Relaxed)
}

/// Collects the whole heap, and unloads classes. `cause` is for the log.
pub fn collect_fully(cx: &mut Cx, cause: &'static str) {
    collect_if(cx, || true, false, cause);
}

/// Runs `work` while the world is stopped. Given a cause, the same pause first collects the whole heap, so that
/// `work` meets no dead object; but a thread in a critical region cannot collect.
pub fn stop_after_collecting<T>(
    cx: &mut Cx,
    cause: Option<&'static str>,
    work: impl FnOnce(&Cx, &Stopped<'_>) -> T,
) -> T {
    let request = Request { kind: Collection::Full, allocation: 0, clear_soft_references: false };
    let mut work = Some(work);
    let mut work = |cx: &Cx, world: &Stopped<'_>| work.take().expect("it runs once")(cx, world);
    let collected = cause.and_then(|cause| {
        cx.stop_to_collect(|cx, world| {
            collect(cx, world, request, cause);
            work(cx, world)
        })
    });
    collected.unwrap_or_else(|| cx.stop_the_world(work))
}

/// Empties Eden.
pub(crate) fn collect_young(cx: &mut Cx, cause: &'static str) {
    let request = Request { kind: Collection::Minor, allocation: 0, clear_soft_references: false };
    cx.stop_to_collect(|cx, world| collect(cx, world, request, cause));
}

/// Collects the whole heap if it is `needed`, and still is once the world has stopped: another thread may have
/// been first.
pub(crate) fn collect_if(
    cx: &mut Cx,
    needed: impl Fn() -> bool,
    clear_soft_references: bool,
    cause: &'static str,
) {
    let request = Request { kind: Collection::Full, allocation: 0, clear_soft_references };
    if needed() {
        cx.stop_to_collect(|cx, world| needed().then(|| collect(cx, world, request, cause)));
    }
}

/// Memory for an object that does not fit the TLAB; `None` if even a collection finds none.
#[cold]
pub(crate) fn allocate(cx: &mut Cx, size: usize, generation: Generation) -> Option<usize> {
    let attempt = |cx: &Cx| cx.allocate_if_room(size, generation);
    let mut request = Request { kind: Collection::Minor, allocation: 0, clear_soft_references: false };
    if is_stress_due(cx) {
        if COLLECTIONS.load(Relaxed).is_multiple_of(STRESS_FULL_EVERY) {
            request.kind = Collection::Full;
        }
        cx.stop_to_collect(|cx, world| collect(cx, world, request, "Stress"));
    }
    changes::note();
    request.allocation = size;
    let mut address = attempt(cx);
    if address.is_none() && cx.safepoint_requested() {
        // Threads run out together, and the first one's collection serves them all.
        cx.poll();
        address = attempt(cx);
    }
    while address.is_none() {
        // The attempts are made while the world is stopped, so that no other thread takes the room first.
        let outcome = cx.stop_to_collect(|cx, world| match attempt(cx) {
            None if collect(cx, world, request, "Allocation Failure").out_of_memory => (None, true),
            None => (attempt(cx), false),
            found => (found, false),
        });
        match outcome {
            None => return vm().heap.allocate_old_unpaced(size),
            Some((_, true)) if budget::has_eased(cx) => {}
            Some((_, true)) => return None,
            Some((found, false)) => address = found,
        }
        request.kind = Collection::Full;
    }
    address
}

/// Under `-XX:StressGcEvery`, one collection in this many is a full one.
const STRESS_FULL_EVERY: u32 = 64;

/// Under stress there are no TLABs, so every allocation counts here.
fn is_stress_due(cx: &Cx) -> bool {
    let interval = vm().flags.stress_gc_every;
    if interval == 0 || !vm().can_collect() {
        return false;
    }
    cx.stress_countdown.replace(cx.stress_countdown.get().checked_sub(1).unwrap_or(interval - 1)) == 0
}

/// Gives the system the pages of the heap, of stacks and of code that hold nothing, and `malloc` the buffers that hold no frames.
fn trim(cx: &mut Cx) {
    cx.stop_to_collect(|_, world| {
        world.retire_tlabs();
        // SAFETY: the world is stopped, the TLABs are retired, and `Roots` knows every root.
        unsafe { vm().heap.trim(&mut Roots(world)) };
        world.trim_stacks();
        vm().compiler.inspect(|compiler| compiler.trim(world));
        Fiber::trim_unused();
        changes::note();
    });
}

fn collect(cx: &Cx, world: &Stopped<'_>, request: Request, cause: &'static str) -> Outcome {
    let vm = vm();
    let pause = Pause::begin(world, cause);
    if request.kind == Collection::Full {
        // A fiber can only be found dead once it is settled.
        settling::settle_idle(cx, Collection::Full, world);
    }
    world.retire_tlabs();
    monitors::deflate_idle(cx, world);
    budget::review();
    // SAFETY: the world is stopped, the TLABs are retired, and `Roots` knows every root.
    let outcome = unsafe { vm.heap.collect(request, &mut Roots(world)) };
    pause.log.started(outcome.kind, pause.start);
    string_table::follow_promotions();
    vm.compiler.inspect(|compiler| compiler.collected(world, outcome.kind));
    monitors::set_long_waits_aside(world);
    forget_dead(cx, world, outcome.kind);
    // In a boot image the clock is at zero, where each run starts it.
    if let Some(class) = SOFT_REFERENCE_CLASS.loaded().filter(|_| !crate::image::is_being_prepared()) {
        let now = vm.uptime().as_millis() as i64;
        SOFT_REFERENCE_CLOCK.store(now, Relaxed);
        class.mirror(cx).set(&CLOCK, now);
    }
    let after = Pools::sample();
    // Settling allocates, and a remark needs Eden empty.
    if outcome.remark_is_due {
        pause.end(cx, outcome.kind, after);
        remark(cx, world);
        settling::settle_idle(cx, outcome.kind, world);
    } else {
        settling::settle_idle(cx, outcome.kind, world);
        pause.end(cx, outcome.kind, after);
    }
    idle::watch();
    outcome
}

/// Takes the concurrent marking of old a step further. The last step counts as a full collection.
fn remark(cx: &Cx, world: &Stopped<'_>) {
    let was_marking = vm().heap.old_state() == OldState::Marking;
    let pause = Pause::begin(world, collections::REMARK);
    // SAFETY: the minor collection that has asked for it has just run.
    if unsafe { vm().heap.remark(&mut Roots(world)) } {
        pause.log.started(Collection::Full, pause.start);
        forget_dead(cx, world, Collection::Full);
        pause.end(cx, Collection::Full, Pools::sample());
    } else {
        pause.log.ended_unfinished(was_marking, vm().uptime() - pause.start);
        collections::withdraw();
    }
}

fn forget_dead(cx: &Cx, world: &Stopped<'_>, kind: Collection) {
    settling::discard_dead(kind, world);
    if kind == Collection::Full {
        unloading::unload_dead_classes(cx, world);
    }
    if has_pending_references() {
        futex::wake_all(&PENDING_REFERENCES);
    }
}

/// A collection, as those who watch are told of it.
struct Pause {
    cause: &'static str,
    start: Duration,
    before: Pools,
    log: PauseLog,
}

impl Pause {
    fn begin(world: &Stopped<'_>, cause: &'static str) -> Self {
        let (start, before) = (vm().uptime(), Pools::sample());
        let log = PauseLog::new(COLLECTIONS.fetch_add(1, Relaxed), cause, world);
        collections::announce(cause);
        Self { cause, start, before, log }
    }

    fn end(self, cx: &Cx, kind: Collection, after: Pools) {
        let Self { cause, start, before, log } = self;
        let (number, end) = (vm().heap.statistics(kind).count, vm().uptime());
        let report = Report { kind, number, cause, start, end, before, after };
        log.ended(&report);
        collections::publish(&report);
        observation::report(cx, Event::Collected(&report));
    }
}

impl Stopped<'_> {
    fn retire_tlabs(&self) {
        for thread in self.threads() {
            // SAFETY: the thread is stopped, or is this one.
            vm().heap.retire(unsafe { &mut *thread.running().tlab.get() });
        }
    }

    pub(crate) fn tlab_statistics(&self) -> impl Iterator<Item = TlabStatistics> {
        // SAFETY: the thread is stopped, or is this one.
        self.threads().iter().map(|thread| unsafe { &*thread.running().tlab.get() }.statistics())
    }

    /// Visits every object in the heap, even those that the next collection will find dead.
    pub fn for_each_object<'a>(&self, cx: &'a Cx, mut visit: impl FnMut(Raw<'a>)) {
        self.retire_tlabs();
        // SAFETY: the world is stopped and the TLABs are retired. The heap holds no stale reference, since a
        // minor collection takes all of old to be alive.
        unsafe { vm().heap.for_each_object(|object| cx.raw(object.bits()).into_iter().for_each(&mut visit)) }
    }
}

/// Whether any reference waits for the Reference Handler thread.
pub fn has_pending_references() -> bool {
    first_pending_reference() != 0
}

pub(crate) fn first_pending_reference() -> u32 {
    PENDING_REFERENCES.load(SeqCst)
}

/// Takes those references, which are chained through `discovered`.
pub fn take_pending_references(cx: &Cx) -> Option<Raw<'_>> {
    // SAFETY: the word is a root.
    unsafe { cx.raw(PENDING_REFERENCES.swap(0, SeqCst)) }
}

/// Waits until there are some.
pub fn wait_for_pending_references(cx: &mut Cx) {
    while !has_pending_references() {
        cx.blocking(|| futex::wait(&PENDING_REFERENCES, 0, None));
    }
}

struct Roots<'a>(&'a Stopped<'a>);

impl Host for Roots<'_> {
    fn roots(&mut self, visit: &mut RootVisitor<'_>) {
        // SAFETY: the world is stopped.
        self.0.stacks().for_each(|stack| unsafe { stack.visit_roots(visit) });
        settling::visit_roots(visit);
        objects::visit_strong_globals(visit);
        objects::update_atomic(&PENDING_REFERENCES, &mut *visit);
    }

    fn old_roots(&mut self, visit: &mut RootVisitor<'_>) {
        unloading::visit_live_mirrors(self.0, visit);
        settling::visit_old_roots(visit);
    }

    fn weak_roots(&mut self, kind: Collection, visit: &mut WeakVisitor<'_>) {
        objects::visit_weak_globals(visit);
        string_table::visit_weak_roots(kind, visit);
        monitors::visit_weak_roots(kind, visit);
        settling::visit_weak_roots(kind, visit);
        if kind == Collection::Full {
            unloading::visit_unloadable_mirrors(visit);
        }
        vm().compiler.inspect(|compiler| compiler.visit_weak_roots(self.0, kind, visit));
    }

    fn swap_pending_references(&mut self, head: ObjectRef) -> Option<ObjectRef> {
        ObjectRef::from_bits(PENDING_REFERENCES.swap(head.bits(), SeqCst))
    }

    fn soft_reference_clock(&mut self) -> i64 {
        SOFT_REFERENCE_CLOCK.load(Relaxed)
    }
}
