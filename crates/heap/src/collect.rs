//! Chooses, runs and escalates collections, and resizes the spaces after them.
//!
//! 1. A minor collection runs, unless a full one is asked for or due, or old is unlikely to hold what would
//!    be promoted.
//! 2. Otherwise, or if promotion fails, a full collection runs.
//! 3. If that leaves no room, and spared a soft reference, another runs that spares none.
//! 4. If there is still no room, the allocation is out of memory. "Room" includes a margin, so that a nearly
//!    full heap fails at once, and whoever handles the error can still allocate a little.

use std::ops::Range;
use std::time::{Duration, Instant};

use os::{Account, MIB, MemoryError};

use crate::references::Discovery;
use crate::sizing::{FullSample, Sizing};
use crate::space::walk;
use crate::spaces::Spaces;
use crate::tenuring::Tenuring;
use crate::{Collection, Config, Heap, Host, Outcome, Request, compact, mark, mark_cards, scavenge, verify};

/// What is remembered from one collection to the next.
pub(crate) struct Collector {
    pub sizing: Sizing,
    pub tenuring: Tenuring,
    /// The largest allocation that old has refused since the last collection.
    pub old_demand: usize,
    /// Objects in old from here on were allocated there since the last collection.
    fresh_old: usize,
    /// A cautious guess at what the next minor collection will promote.
    expected_promotion: usize,
    used_after_last: usize,
    last_ended: Instant,
    live_after_last_full: usize,
    last_full_ended: Instant,
}

impl Collector {
    /// Gives `spaces` their first sizes.
    pub fn new(config: &Config, spaces: &Spaces) -> Result<Self, MemoryError> {
        let now = Instant::now();
        let collector = Self {
            sizing: Sizing::new(config),
            tenuring: Tenuring::new(config),
            old_demand: 0,
            fresh_old: spaces.old.top.get(),
            expected_promotion: 0,
            used_after_last: 0,
            last_ended: now,
            live_after_last_full: 0,
            last_full_ended: now,
        };
        spaces.place_young(collector.sizing.young_limits());
        collector.commit(spaces)?;
        Ok(collector)
    }

    /// Takes old's first objects to be what a full collection has left.
    pub fn take_as_settled(&mut self, objects: Range<usize>) {
        self.fresh_old = objects.end;
        (self.used_after_last, self.live_after_last_full) = (objects.len(), objects.len());
    }

    /// Brings what the spaces have committed in line with the sizing.
    fn commit(&self, spaces: &Spaces) -> Result<(), MemoryError> {
        let young = self.sizing.young_capacities();
        // Pages below the threshold will soon be filled again, so they are kept.
        let old = spaces.old.committed().len().min(self.sizing.full_threshold());
        // Old goes first, since young may need what it gives back. One refusal does not stop the others.
        let capacities = [
            (&spaces.old, old.max(self.sizing.least_old())),
            (&spaces.eden, young.eden),
            (spaces.survivor(), young.survivor),
            (spaces.spare_survivor(), young.survivor),
        ];
        capacities.map(|(space, capacity)| spaces.resize(space, capacity)).into_iter().collect()
    }

    fn full_is_due(&self, spaces: &Spaces) -> bool {
        let old = spaces.old.usage();
        let promotion = self.expected_promotion.min(spaces.used() - old.used);
        self.old_demand > 0 || old.used > self.sizing.full_threshold() || old.used + promotion > old.max
    }
}

impl Heap {
    /// Collects at least as thoroughly as `request` asks.
    ///
    /// # Safety
    /// No other thread may touch the heap meanwhile. Every TLAB must be retired, every object must have its
    /// header, and every reference held outside the heap and used later must be among `host`'s roots.
    pub unsafe fn collect(&self, request: Request, host: &mut impl Host) -> Outcome {
        let _account = Account::Collector.enter();
        let collector = &mut *self.collector.lock();
        let spaces = &self.spaces;
        let (used_before, eden_before) = (spaces.used(), spaces.eden.usage());
        let eden_top = spaces.eden.top.get();

        // Compiled code omits the barrier on objects that it has just allocated.
        walk(collector.fresh_old..spaces.old.top.get(), |object| object.for_each_run(mark_cards));
        if self.config.verify {
            verify::lift_protection(spaces);
            verify::check(spaces, host, "before a collection");
        }

        let started = Instant::now();
        // Requests that come early, from a stress flag or `System.gc()`, say nothing of young's size.
        let under_pressure = collector.old_demand > 0 || eden_before.used >= eden_before.committed / 2;
        let (kind, out_of_memory) = self.escalate(collector, request, host);
        let (pause, used_after) = (started.elapsed(), spaces.used());
        if under_pressure && request.kind == Collection::Minor {
            collector.sizing.adapt_young(pause, started - collector.last_ended, used_after);
        }
        // A space that the system will not let grow stays smaller, and allocation meets the refusal.
        let _ = collector.commit(spaces);

        if self.config.verify {
            verify::check(spaces, host, "after a collection");
            verify::protect_emptied(spaces, eden_top);
        }
        collector.fresh_old = spaces.old.top.get();
        collector.used_after_last = used_after;
        collector.last_ended = Instant::now();
        Outcome { kind, out_of_memory, used_before, used_after, pause }
    }

    /// Returns the last kind of collection that ran, and whether the request is out of memory.
    fn escalate(
        &self,
        collector: &mut Collector,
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
        let (spaces, started) = (&self.spaces, Instant::now());
        let old_top = spaces.old.top.get();
        let discovery = self.discovery(collector, clear_soft, host);
        let scavenged = scavenge::scavenge(spaces, collector.tenuring.threshold(), discovery, host);

        let promoted = spaces.old.top.get() - old_top;
        collector.expected_promotion = (promoted + promoted / 4).max(collector.expected_promotion / 2);
        collector.tenuring.adapt(&scavenged.ages, spaces.survivor().committed().len());
        self.count(Collection::Minor, started.elapsed());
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
        let (spaces, started) = (&self.spaces, Instant::now());
        let inflow = spaces.old.objects().len().saturating_sub(collector.live_after_last_full);
        let marked = mark::mark(spaces, self.discovery(collector, clear_soft, host), host);
        compact::compact(spaces, marked.live, host);

        let (live, pause) = (spaces.used(), started.elapsed());
        let sizing = &mut collector.sizing;
        let demand = demands.into_iter().find(|&demand| sizing.has_room(live, demand)).unwrap_or(0);
        sizing.adapt_old(&FullSample {
            live,
            demand,
            inflow,
            pause,
            interval: started - collector.last_full_ended,
        });
        if sizing.young_limits().total() != spaces.young().len() {
            spaces.place_young(sizing.young_limits());
        }
        spaces.fit_young();
        collector.expected_promotion /= 2;
        collector.live_after_last_full = live;
        collector.last_full_ended = started + pause;
        self.count(Collection::Full, pause);
        marked.kept_soft
    }

    /// An unused soft reference lasts for a time in proportion to the memory that was last free.
    fn discovery(&self, collector: &Collector, clear_soft: bool, host: &mut impl Host) -> Discovery {
        let free_mib = (self.config.total_size() - collector.used_after_last) / MIB;
        let lifetime = self.config.soft_reference_ms_per_mib.saturating_mul(free_mib as u64);
        let deadline =
            if clear_soft { i64::MAX } else { host.soft_reference_clock().saturating_sub_unsigned(lifetime) };
        Discovery::new(self.reference_layout.get().copied(), deadline)
    }

    fn count(&self, kind: Collection, pause: Duration) {
        let statistics = &mut self.statistics.lock()[kind as usize];
        statistics.count += 1;
        statistics.time += pause;
    }
}
