//! Chooses, runs and escalates collections, and resizes the spaces after them.
//!
//! 1. A minor collection runs, unless a full one is asked for or [due](Collector::full_is_due).
//! 2. Otherwise, or if promotion fails, a full collection runs.
//! 3. If that leaves no room, and spared a soft reference, another runs that spares none.
//! 4. If there is still no room, the allocation is out of memory. "Room" includes a margin, so that a nearly
//!    full heap fails at once, and whoever handles the error can still allocate a little.
//!
//! After a minor collection, the same pause may go on to a [remark](Heap::remark).

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use os::{Account, MIB};

use crate::card::{self, CardState};
use crate::collector::Collector;
use crate::concurrent::{Cycle, Marking};
use crate::gang::Gang;
use crate::mark::{Marker, Progress};
use crate::references::Discovery;
use crate::scavenge::{self, Plan};
use crate::sizing::YoungSample;
use crate::space::walk;
use crate::{Collection, Heap, Host, Outcome, Pretenuring, Request, compact, mark_cards, verify};

/// An object of this size is promoted when it first survives, unless the user has sized young.
const LARGE_OBJECT: usize = MIB;
/// Clean cards are sealed before one minor collection in this many. That bounds the cost of sealing them in vain.
const SEALING_INTERVAL: u64 = 8;

impl Heap {
    /// Collects at least as thoroughly as `request` asks.
    ///
    /// # Safety
    /// No other thread may touch the heap meanwhile. Every TLAB must be retired, every object must have its
    /// header, and every reference held outside the heap and used later must be among `host`'s roots.
    pub unsafe fn collect(&self, request: Request, host: &mut impl Host) -> Outcome {
        self.pause(host, |collector, cycle, host| {
            let (spaces, started) = (&*self.spaces, Instant::now());
            let (used_before, eden) = (spaces.used(), spaces.eden.usage());
            // Requests that come early, from a stress flag or `System.gc()`, say nothing of young's size.
            let under_pressure = eden.used + self.pretenured.load(Relaxed) >= eden.committed / 2;
            let (kind, out_of_memory) = self.escalate(collector, cycle, request, host);
            let (pause, used_after) = (started.elapsed(), spaces.used());
            let (mutator, copied) = (started - collector.last_ended, collector.last_copied);
            if under_pressure && request.kind == Collection::Minor {
                match kind {
                    Collection::Minor => {
                        collector.sizing.young.adapt(&YoungSample {
                            pause,
                            mutator,
                            copied,
                            kept: used_after,
                        });
                    }
                    Collection::Full => collector.sizing.young.note_other_pause(pause),
                }
            }
            (collector.last_minor_pause, collector.last_mutator_time) = (pause, mutator);
            self.pretenured.store(0, Relaxed);
            let wants = self.config.pretenures && collector.pretenuring(spaces) == Pretenuring::Wanted;
            self.wants_samples.store(wants, Relaxed);
            let remark_is_due = kind == Collection::Minor && collector.remark_is_due(spaces, cycle);
            collector.is_remark_next = remark_is_due;
            Outcome { kind, out_of_memory, remark_is_due, used_before, used_after, pause }
        })
    }

    /// Starts the concurrent marking of old, helps it along, or ends it. In the last case it returns true: references
    /// and weak roots are then settled as by a full collection, though nothing has moved.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect), whose outcome has asked for this. Nothing has been allocated since.
    pub unsafe fn remark(&self, host: &mut impl Host) -> bool {
        self.pause(host, |collector, cycle, host| {
            let (spaces, started) = (&*self.spaces, Instant::now());
            assert!(spaces.eden.objects().is_empty(), "a remark follows a minor collection");
            let allowance = collector.begin_remark(spaces, cycle);
            let marking = cycle.marking.get_or_insert_with(|| {
                spaces.free.lock().sweep_for(spaces, usize::MAX);
                Marking::new(Gang::new(&self.config), self.discovery(collector, false, host))
            });
            let used_before = spaces.old.used();
            let live = marking.remark(spaces, allowance.map(|time| started + time), host);
            collector.end_remark(started.elapsed());
            if live.is_some() {
                cycle.marking = None;
                collector.end_marking(spaces, used_before);
            }
            collector.make_way_for_old(spaces);
            self.count(Collection::Full, live.is_some(), started.elapsed());
            live.is_some()
        })
    }

    /// Does what comes before and after the `work` of any pause.
    pub(crate) fn pause<H: Host, R>(
        &self,
        host: &mut H,
        work: impl FnOnce(&mut Collector, &mut Cycle, &mut H) -> R,
    ) -> R {
        let _account = Account::Collector.enter();
        let (collector, cycle) = (&mut *self.collector.lock(), &mut *self.cycle.lock());
        let (spaces, eden_top) = (&*self.spaces, self.spaces.eden.top.get());
        // Compiled code omits the barrier on objects that it has just allocated.
        for fresh in collector.fresh_old.drain(..) {
            walk(fresh, |object| object.for_each_run(mark_cards));
        }
        if self.config.verify {
            verify::lift_protection(spaces);
            verify::check(self, host, "before a collection");
        }

        collector.fit(spaces);
        let result = work(collector, cycle, host);
        // A space that the system will not let grow stays smaller, and allocation meets the refusal.
        let _ = collector.commit(spaces);

        if self.config.verify {
            verify::check(self, host, "after a collection");
            verify::protect_emptied(spaces, eden_top);
        }
        if let Some(marking) = &mut cycle.marking {
            marking.extend(spaces);
        }
        collector.look_ahead(spaces, cycle);
        collector.end_pause(spaces, cycle);
        cycle.resume(&self.cycle, &self.spaces);
        result
    }

    /// Returns the last kind of collection that ran, and whether the request is out of memory.
    fn escalate(
        &self,
        collector: &mut Collector,
        cycle: &mut Cycle,
        request: Request,
        host: &mut impl Host,
    ) -> (Collection, bool) {
        let clear_soft = request.clear_soft_references;
        if request.kind == Collection::Minor
            && !collector.full_is_due(&self.spaces)
            && self.minor(collector, clear_soft, host)
        {
            return (Collection::Minor, false);
        }
        cycle.abandon(&self.spaces);
        // Another thread's refused allocation is served too, if there is room for it.
        let demands = [request.allocation.max(std::mem::take(&mut collector.old_demand)), request.allocation];
        let fits = |collector: &Collector| {
            collector.sizing.has_room(self.spaces.used(), request.allocation)
                && self.spaces.extend_old(self.spaces.old.top.get() + request.allocation)
        };
        let kept_soft = self.full(collector, clear_soft, demands, host);
        if kept_soft && !fits(collector) {
            self.full(collector, true, demands, host);
        }
        let fits = fits(collector);
        (Collection::Full, request.allocation > 0 && !fits)
    }

    /// Returns false if promotion failed.
    fn minor(&self, collector: &mut Collector, clear_soft: bool, host: &mut impl Host) -> bool {
        let (spaces, started) = (&*self.spaces, Instant::now());
        if self.statistics(Collection::Minor).count % SEALING_INTERVAL == 1 {
            card::seal_clean(spaces.old.objects());
        }
        let plan = Plan {
            gang: Gang::new(&self.config),
            is_long: collector.copies_much(),
            threshold: collector.tenuring.threshold(),
            large_size: if self.config.young_size.is_some() { usize::MAX } else { LARGE_OBJECT },
            cleaned: if collector.is_marking() { CardState::Stale } else { CardState::Clean },
        };
        let scavenged = scavenge::scavenge(spaces, plan, self.discovery(collector, clear_soft, host), host);
        collector.end_minor(spaces, &scavenged, self.pretenured.load(Relaxed));
        self.count(Collection::Minor, true, started.elapsed());
        !scavenged.promotion_failed
    }

    /// Makes room for the first of `demands` that fits. Returns whether a soft reference was spared.
    fn full(
        &self,
        collector: &mut Collector,
        clear_soft: bool,
        demands: [usize; 2],
        host: &mut impl Host,
    ) -> bool {
        let (spaces, started) = (&*self.spaces, Instant::now());
        let (used_before, gang) = (spaces.old.used(), Gang::new(&self.config));
        let progress =
            Progress { discovery: self.discovery(collector, clear_soft, host), ..Progress::default() };
        let live = spaces.marks.open(spaces.all().map(|space| space.objects()));
        let mut marker = Marker { live, limit: usize::MAX, gang, progress };
        marker.mark_all(host);
        compact::compact(spaces, live, gang, host);
        spaces.marks.close();
        collector.end_full(spaces, used_before, demands, started);
        self.count(Collection::Full, true, started.elapsed());
        marker.progress.discovery.kept_soft()
    }

    /// An unused soft reference lasts for a time in proportion to the memory that was last free.
    fn discovery(&self, collector: &Collector, clear_soft: bool, host: &mut impl Host) -> Discovery {
        let free_mib = self.config.total_size().saturating_sub(collector.used_after_last) / MIB;
        let lifetime = self.config.soft_reference_ms_per_mib.saturating_mul(free_mib as u64);
        let deadline =
            if clear_soft { i64::MAX } else { host.soft_reference_clock().saturating_sub_unsigned(lifetime) };
        Discovery::new(self.reference_layout.get().copied(), deadline)
    }

    fn count(&self, kind: Collection, is_complete: bool, pause: Duration) {
        let statistics = &mut self.statistics.lock()[kind as usize];
        statistics.count += u64::from(is_complete);
        statistics.time += pause;
    }
}
