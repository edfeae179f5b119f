//! What is remembered from one pause to the next, and what that says about collecting old.
//!
//! A small old is compacted whenever it passes its threshold, which takes a few milliseconds. A larger one is marked
//! beside the program, starting early enough to end at the threshold, and is compacted only when its holes go unused.
//! A program that outruns the marker is slowed, by pauses that help it, and is stopped only when old is nearly full.

use std::ops::Range;
use std::time::{Duration, Instant};

use os::{MIB, MemoryError};

use crate::concurrent::Cycle;
use crate::scavenge::Scavenged;
use crate::sizing::{OldSample, Sizing};
use crate::spaces::Spaces;
use crate::tenuring::Tenuring;
use crate::{Config, Pretenuring};

/// The least that old must hold to be marked concurrently.
const CONCURRENT_SIZE: usize = 32 * MIB;
/// From this size on, old's new pages are faulted in ahead of need.
const LOOKING_AHEAD_SIZE: usize = 128 * MIB;
/// Finding a root takes about as long as copying this many bytes.
const ROOT_COST: usize = 8;
/// How long the pause that starts a marking may work on it. That is enough for a heap of a few large arrays.
const FIRST_ALLOWANCE: Duration = Duration::from_millis(1);
/// How long the first remark may take. Each that fails doubles it.
const REMARK_ALLOWANCE: Duration = Duration::from_millis(8);

/// A remark may take this many times as long over the dirty cards as a minor collection does.
const RESCAN_COST: u32 = 12;
/// Where minor pauses are short, an assist takes this fraction of the program's time.
const ASSIST_FRACTION: u32 = 4;

/// A concurrent marking, as the policy sees it.
struct Pace {
    started: Instant,
    used_at_start: usize,
    remark_allowance: Duration,
    /// How long its pauses have lasted.
    paused: Duration,
}

pub(crate) struct Collector {
    pub sizing: Sizing,
    pub tenuring: Tenuring,
    /// The bytes in old up to which the program may allocate there.
    pub old_allowance: usize,
    /// The largest allocation that old has refused since the last pause.
    pub old_demand: usize,
    /// The objects that were allocated in old since the last pause.
    pub fresh_old: Vec<Range<usize>>,
    /// Whether the next minor collection should start a marking, whatever old holds.
    pub is_marking_wanted: bool,
    /// Whether the pause goes on to a remark.
    pub is_remark_next: bool,
    pub used_after_last: usize,
    pub last_ended: Instant,
    pub last_minor_pause: Duration,
    /// How long the program had run before it.
    pub last_mutator_time: Duration,
    /// The bytes that it copied, and as many more as its roots cost.
    pub last_copied: usize,
    last_card_time: Duration,
    concurrent_size: usize,
    is_stressed: bool,
    pace: Option<Pace>,
    /// A cautious guess at what the next minor collection will promote.
    expected_promotion: usize,
    live_after_last_major: usize,
    last_major_ended: Instant,
}

impl Collector {
    /// Gives `spaces` their first sizes.
    pub fn new(config: &Config, spaces: &Spaces) -> Result<Self, MemoryError> {
        let (now, sizing) = (Instant::now(), Sizing::new(config));
        let collector = Self {
            old_allowance: sizing.threshold(),
            sizing,
            tenuring: Tenuring::new(config),
            old_demand: 0,
            fresh_old: Vec::new(),
            is_marking_wanted: false,
            is_remark_next: false,
            used_after_last: 0,
            last_ended: now,
            last_minor_pause: Duration::ZERO,
            last_mutator_time: Duration::ZERO,
            last_copied: 0,
            last_card_time: Duration::ZERO,
            concurrent_size: match config {
                Config { is_concurrent: false, .. } => usize::MAX,
                Config { stress: true, .. } => 0,
                _ => CONCURRENT_SIZE,
            },
            is_stressed: config.stress,
            pace: None,
            expected_promotion: 0,
            live_after_last_major: 0,
            last_major_ended: now,
        };
        spaces.place_young(collector.sizing.young_limits());
        collector.commit(spaces)?;
        Ok(collector)
    }

    /// Takes old's first `bytes` to be what a full collection has left.
    pub fn take_as_settled(&mut self, bytes: usize) {
        (self.used_after_last, self.live_after_last_major) = (bytes, bytes);
    }

    /// Takes note of what the process's limit now leaves for the heap.
    pub fn fit(&mut self, spaces: &Spaces) {
        self.sizing.fit(spaces.ceiling.get(), self.live_after_last_major);
    }

    /// Brings what the spaces have committed in line with the sizing.
    pub fn commit(&self, spaces: &Spaces) -> Result<(), MemoryError> {
        let young = self.sizing.young_capacities();
        // Pages below the threshold will soon be filled again, so they are kept.
        let kept =
            if self.is_concurrent(spaces) { self.sizing.tolerable_extent() } else { self.sizing.threshold() };
        let old = spaces.old.committed().len().min(kept.max(self.live_after_last_major));
        // Old goes first, since young may need what it gives back. One refusal does not stop the others.
        let capacities = [
            (&spaces.old, old.max(self.sizing.least_old())),
            (&spaces.eden, young.eden),
            (spaces.survivor(), young.survivor),
            (spaces.spare_survivor(), young.survivor),
        ];
        capacities.map(|(space, capacity)| spaces.resize(space, capacity)).into_iter().collect()
    }

    pub fn is_marking(&self) -> bool {
        self.pace.is_some()
    }

    /// Whether old is to be marked and swept, rather than compacted.
    pub fn is_concurrent(&self, spaces: &Spaces) -> bool {
        self.is_marking() || spaces.old.used() >= self.concurrent_size
    }

    fn old_max(&self, spaces: &Spaces) -> usize {
        spaces.old.usage().max.min(self.sizing.old_room())
    }

    /// What old can take without a collection of its own. Some of each hole is lost to objects that do not fit.
    fn room_in_old(&self, spaces: &Spaces) -> usize {
        self.old_max(spaces).saturating_sub(spaces.old.objects().len()) + spaces.free.lock().bytes() / 4 * 3
    }

    pub fn full_is_due(&self, spaces: &Spaces) -> bool {
        let promotion = self.expected_promotion.min(spaces.used() - spaces.old.used());
        let (extent, threshold) = (spaces.old.objects().len(), self.sizing.threshold());
        if !self.is_concurrent(spaces) {
            return self.old_demand > 0 || extent > threshold || self.room_in_old(spaces) < promotion;
        }
        spaces.free.lock().sweep_for(spaces, promotion + promotion / 2);
        let is_fragmented = !self.is_marking() && extent > self.sizing.tolerable_extent();
        is_fragmented || self.room_in_old(spaces) < promotion
    }

    /// The bytes in old at which marking must start, to end before the threshold and before old is full.
    fn trigger(&self, spaces: &Spaces) -> usize {
        let reachable = self.old_max(spaces).saturating_sub(3 * self.expected_promotion);
        let goal = self.sizing.threshold().min(reachable);
        let headroom = goal.saturating_sub(self.live_after_last_major);
        goal - self.sizing.lead().min(headroom / 4 * 3)
    }

    /// Whether a waiting allocation can be served while old is being marked, when holes are of no use to it.
    fn has_room_at_top(&self, spaces: &Spaces) -> bool {
        self.old_demand == 0
            || spaces.old.objects().len().saturating_add(self.old_demand) <= self.old_max(spaces)
    }

    fn must_end_marking(&self, spaces: &Spaces) -> bool {
        !self.has_room_at_top(spaces) || self.room_in_old(spaces) < self.expected_promotion
    }

    /// Whether the minor collection that has just run is to be followed by a remark.
    pub fn remark_is_due(&self, spaces: &Spaces, cycle: &Cycle) -> bool {
        let used = spaces.old.used();
        match &cycle.marking {
            Some(_) => {
                cycle.wants_remark()
                    || used > self.sizing.threshold()
                    || self.room_in_old(spaces) < 3 * self.expected_promotion
                    || self.old_demand > 0
            }
            None if self.is_concurrent(spaces) => {
                let is_asked = self.is_marking_wanted || self.old_demand > 0;
                // Under stress, some minor collections still meet dead objects that are not swept.
                is_asked
                    || self.is_stressed && spaces.free.lock().unswept().is_empty()
                    || used > self.trigger(spaces)
            }
            None => false,
        }
    }

    /// Returns how long the remark may take, unless it must be completed.
    pub fn begin_remark(&mut self, spaces: &Spaces, cycle: &Cycle) -> Option<Duration> {
        self.is_marking_wanted = false;
        let must_end = self.must_end_marking(spaces);
        let Some(pace) = &mut self.pace else {
            let (started, used_at_start) = (Instant::now(), spaces.old.used());
            let (remark_allowance, paused) = (REMARK_ALLOWANCE, Duration::ZERO);
            self.pace = Some(Pace { started, used_at_start, remark_allowance, paused });
            let allowance = if self.is_stressed { Duration::ZERO } else { FIRST_ALLOWANCE };
            return self.has_room_at_top(spaces).then_some(allowance);
        };
        if must_end {
            None
        } else if cycle.wants_remark() {
            pace.remark_allowance *= 2;
            // No marker can catch up with the cards that are dirtied between two minor collections.
            Some((pace.remark_allowance / 2).max(RESCAN_COST * self.last_card_time))
        } else {
            Some(self.last_minor_pause.max((self.last_mutator_time / ASSIST_FRACTION).min(REMARK_ALLOWANCE)))
        }
    }

    /// Notes the length of a pause that [`begin_remark`](Self::begin_remark) began.
    pub fn end_remark(&mut self, pause: Duration) {
        self.pace.iter_mut().for_each(|pace| pace.paused += pause);
        self.sizing.young.note_other_pause(pause);
    }

    /// Old held `used_before` until the remark found what is dead.
    pub fn end_marking(&mut self, spaces: &Spaces, used_before: usize) {
        let Pace { started, used_at_start, paused, .. } = self.pace.take().expect("the marking has begun");
        let lead = Some(used_before - used_at_start);
        let live = spaces.old.used();
        let demand = Some(self.old_demand).filter(|&demand| self.sizing.has_room(live, demand)).unwrap_or(0);
        self.end_major(spaces, used_before, demand, started, paused, lead);
    }

    /// Sizes the heap for the first of `demands` that fits.
    pub fn end_full(&mut self, spaces: &Spaces, used_before: usize, demands: [usize; 2], started: Instant) {
        let live = spaces.used();
        let demand = demands.into_iter().find(|&demand| self.sizing.has_room(live, demand)).unwrap_or(0);
        self.end_major(spaces, used_before, demand, started, started.elapsed(), None);
        self.sizing.move_boundary(live + demand);
        if self.sizing.young_limits().total() != spaces.young().len() {
            spaces.place_young(self.sizing.young_limits());
        }
        spaces.fit_young();
        // Young gives way first, so that the demand can be met.
        let _ = self.commit(spaces);
        self.expected_promotion /= 2;
        self.pace = None;
    }

    fn end_major(
        &mut self,
        spaces: &Spaces,
        used_before: usize,
        demand: usize,
        started: Instant,
        paused: Duration,
        lead: Option<usize>,
    ) {
        let live = spaces.old.used();
        self.sizing.adapt_old(&OldSample {
            needed: live + demand,
            inflow: used_before.saturating_sub(self.live_after_last_major),
            duration: started.elapsed(),
            paused,
            interval: self.last_major_ended.elapsed(),
            lead,
            is_next_concurrent: live >= self.concurrent_size,
        });
        (self.live_after_last_major, self.last_major_ended) = (live + demand, Instant::now());
        self.fit(spaces);
    }

    pub fn end_minor(&mut self, spaces: &Spaces, scavenged: &Scavenged, pretenured: usize) {
        let promoted = scavenged.promoted + pretenured;
        self.last_copied =
            scavenged.promoted + scavenged.ages.iter().sum::<usize>() + ROOT_COST * scavenged.roots;
        self.last_card_time = scavenged.card_time;
        self.expected_promotion = (promoted + promoted / 4).max(self.expected_promotion / 2);
        self.tenuring.adapt(&scavenged.ages, spaces.survivor().committed().len());
    }

    /// Whether allocating in old would pay, until the next collection.
    pub fn pretenuring(&self, spaces: &Spaces) -> Pretenuring {
        let free = spaces.free.lock();
        if self.is_stressed {
            Pretenuring::Wanted
        } else if free.crumbs() > self.expected_promotion.max(free.bytes() / 2) {
            Pretenuring::Unwanted
        } else if self.copies_much() && self.is_concurrent(spaces) {
            Pretenuring::Wanted
        } else {
            Pretenuring::Enough
        }
    }

    /// Whether the last minor collection had work for several threads.
    pub fn copies_much(&self) -> bool {
        self.last_copied >= MIB
    }

    /// Gives old the addresses that Eden, which is empty, is not using, if it will need them.
    pub fn make_way_for_old(&self, spaces: &Spaces) {
        let goal = self.sizing.threshold().max(spaces.old.used());
        let wanted = goal + goal / 4 + 4 * self.expected_promotion;
        let spare = spaces.eden.usage().max.saturating_sub(self.sizing.eden_to_keep());
        let lacking = wanted.saturating_sub(spaces.old.usage().max).min(spare);
        if lacking >= MIB {
            spaces.cede_eden(lacking);
        }
    }

    /// Commits what the next few minor collections will add to a large old, and has the marker's thread fault it in.
    pub fn look_ahead(&self, spaces: &Spaces, cycle: &mut Cycle) {
        let (old, promotion) = (&spaces.old, self.expected_promotion);
        let is_growing = || spaces.free.lock().bytes() < promotion;
        let ahead = (2 * promotion).clamp(old.used() / 128, old.used() / 16);
        let touched = old.top.get().max(old.pristine.get());
        if spaces.old.used() >= LOOKING_AHEAD_SIZE.max(self.concurrent_size)
            && promotion > 0
            && touched < old.top.get() + ahead
            && is_growing()
            && spaces.extend_old(old.top.get() + ahead + ahead / 2)
        {
            cycle.untouched = touched.min(cycle.untouched.start.max(old.top.get()))..old.end.get();
            old.pristine.set(old.end.get());
        }
    }

    pub fn end_pause(&mut self, spaces: &Spaces, cycle: &Cycle) {
        let (used, threshold) = (spaces.old.used(), self.sizing.threshold());
        let allowance = if cycle.marking.is_some() {
            used.saturating_add(self.old_demand).max(threshold).saturating_add(threshold / 4)
        } else if self.is_concurrent(spaces) {
            used.saturating_add(self.old_demand).max(self.trigger(spaces))
        } else {
            threshold
        };
        // That includes the allocation that it was for.
        self.old_allowance = allowance.max(self.live_after_last_major + MIB);
        // A thread that is still refused will say so again.
        if !std::mem::take(&mut self.is_remark_next) {
            self.old_demand = 0;
        }
        (self.used_after_last, self.last_ended) = (spaces.used(), Instant::now());
    }
}
