//! How large the spaces are. This is arithmetic only: `collector` measures, and applies the answers.
//!
//! **Old** commits as it fills. It is collected as it nears a threshold, which leaves enough headroom for the next
//! collection to cost a small share of time, within bounds set by the live data.
//!
//! **The boundary** is where the flags put it, until the live data would leave old too little room.

mod young;

use std::time::Duration;

use os::MIB;
pub(crate) use young::YoungSample;
use young::YoungSizing;

use crate::Config;
use crate::spaces::GRANULE;

const FIRST_YOUNG: usize = 10 * MIB;
/// The share of time that pauses to collect old should take.
const PAUSE_SHARE: f64 = 0.03;
/// The share of time for which the marker should run beside the program.
const MARKING_SHARE: f64 = 1.0 / 3.0;
/// With a marker, headroom past this is at most a third of the live data.
const AMPLE_HEADROOM: usize = 96 * MIB;
/// Unless its pauses take too much of the time. Then it may be as much as the live data, up to this.
const HEADROOM_FOR_PAUSES: usize = 256 * MIB;
const LEAST_HEADROOM: usize = 24 * MIB;
/// A heap with less than this fraction free after a full collection would do little but collect.
const EXHAUSTED_FRACTION: usize = 50;

/// The sizes of Eden and of each survivor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct YoungSizes {
    pub eden: usize,
    pub survivor: usize,
}

impl YoungSizes {
    pub fn total(self) -> usize {
        self.eden + 2 * self.survivor
    }
}

/// What a collection of old measured.
pub(crate) struct OldSample {
    /// The bytes that live, and those of an allocation that waits.
    pub needed: usize,
    /// The bytes that entered old since it was last collected.
    pub inflow: usize,
    pub duration: Duration,
    /// The part of that for which the program stood still.
    pub paused: Duration,
    /// The time since old was last collected.
    pub interval: Duration,
    /// The bytes that entered old meanwhile, if this collection was concurrent.
    pub lead: Option<usize>,
    pub is_next_concurrent: bool,
}

pub(crate) struct Sizing {
    pub young: YoungSizing,
    max_size: usize,
    survivor_ratio: usize,
    /// Young's limit according to the flags.
    nominal_young: usize,
    is_young_limit_given: bool,
    least_old: usize,
    young_limit: usize,
    threshold: usize,
    lead: Option<usize>,
    expected_old: usize,
    /// What the process's limit leaves for the heap, and the part of that which young may have.
    ceiling: usize,
    young_room: usize,
}

impl Sizing {
    pub fn new(config: &Config) -> Self {
        let max_size = config.max_size;
        let by_ratio = max_size / config.new_ratio.saturating_add(1);
        let asked = config.max_young_size.unwrap_or(by_ratio).max(config.young_size.unwrap_or(0));
        let nominal_young = round_down(asked.clamp(4 * GRANULE, max_size - max_size / 16));
        let initial_share = (nominal_young as f64 * config.initial_size as f64 / max_size as f64) as usize;
        let initial_young = config.young_size.unwrap_or(0).max(initial_share).min(nominal_young);
        let floor = if config.young_size.is_some() { 4 * GRANULE } else { FIRST_YOUNG };
        let least_young = initial_young.max(floor).min(nominal_young);
        let least_old = config.initial_size.saturating_sub(least_young) + config.image_share();
        Self {
            young: YoungSizing::new(least_young..=nominal_young, config.pause_goal),
            max_size: config.total_size(),
            survivor_ratio: config.survivor_ratio.max(1),
            nominal_young,
            is_young_limit_given: config.max_young_size.is_some(),
            least_old,
            young_limit: nominal_young,
            threshold: least_old.max(LEAST_HEADROOM),
            lead: None,
            ceiling: usize::MAX,
            young_room: usize::MAX,
            expected_old: config.expected_old_size,
        }
    }

    /// Fits all sizes under `ceiling`. Young gets a third of what `live` bytes leave, since it may have to be copied.
    pub fn fit(&mut self, ceiling: usize, live: usize) {
        (self.ceiling, self.young_room) = (ceiling, (ceiling.saturating_sub(live) / 3).max(MIB));
    }

    /// What the ceiling leaves for old.
    pub fn old_room(&self) -> usize {
        self.ceiling.saturating_sub(self.young_capacities().total())
    }

    fn divide(&self, young: usize) -> YoungSizes {
        let survivor = round_down(young / self.survivor_ratio.saturating_add(2));
        YoungSizes { eden: round_down(young) - 2 * survivor, survivor }
    }

    /// The addresses that young's spaces get.
    pub fn young_limits(&self) -> YoungSizes {
        self.divide(self.young_limit)
    }

    /// What young's spaces commit.
    pub fn young_capacities(&self) -> YoungSizes {
        self.divide(self.young.capacity().min(self.young_limit).min(self.young_room))
    }

    /// How many of Eden's addresses old cannot have before the next full collection.
    pub fn eden_to_keep(&self) -> usize {
        if self.is_young_limit_given { usize::MAX } else { 2 * self.young_capacities().eden }
    }

    /// What old commits even when it is empty.
    pub fn least_old(&self) -> usize {
        self.least_old.min(self.old_room())
    }

    /// The bytes in old by which it should have been collected.
    pub fn threshold(&self) -> usize {
        self.threshold.min(self.old_room().saturating_sub(self.young_capacities().total()))
    }

    /// The bytes that will enter old while it is being marked.
    pub fn lead(&self) -> usize {
        self.lead.map_or(self.threshold / 8, |lead| lead + lead / 4)
    }

    /// How far old's top may rise, with its holes, before it is compacted.
    pub fn tolerable_extent(&self) -> usize {
        (self.threshold + self.threshold / 2 + LEAST_HEADROOM + self.young.capacity()).min(self.old_room())
    }

    /// Whether a heap with `live` bytes can take `demand` more and still do useful work.
    pub fn has_room(&self, live: usize, demand: usize) -> bool {
        let size = self.max_size.min(self.ceiling);
        live.saturating_add(demand) <= size - size / EXHAUSTED_FRACTION
    }

    /// Sets old's threshold after it has been collected.
    pub fn adapt_old(&mut self, sample: &OldSample) {
        let needed = sample.needed.next_multiple_of(GRANULE);
        // What enters old in as long as makes `cost` that share of the time.
        let affording = |cost: Duration, share: f64| {
            (sample.inflow as f64 * cost.as_secs_f64() / share / sample.interval.as_secs_f64()) as usize
        };
        let for_pauses = affording(sample.paused, PAUSE_SHARE);
        let headroom = if sample.is_next_concurrent {
            let most = (needed / 3).max(needed.min(AMPLE_HEADROOM));
            let for_marking = affording(sample.duration, MARKING_SHARE).clamp(needed / 4, most);
            for_marking.max(sample.lead.map_or(0, |_| for_pauses.min(needed).min(HEADROOM_FOR_PAUSES)))
        } else {
            for_pauses.clamp(needed / 2, 2 * needed)
        };
        let headroom = headroom.max(LEAST_HEADROOM);
        // Live data that is still growing is likely to get as far as it did in an earlier run.
        let is_growing = needed > self.threshold - self.threshold / 4;
        let foreseen = if is_growing { self.expected_old.saturating_sub(needed).min(2 * needed) } else { 0 };
        self.threshold = (needed + headroom.max(foreseen)).max(self.least_old).next_multiple_of(GRANULE);
        self.lead = sample.lead.or(self.lead);
    }

    /// Sets young's limit after a full collection, so that old has room for `needed` bytes and some promotion.
    pub fn move_boundary(&mut self, needed: usize) {
        let free = self.max_size - needed.next_multiple_of(GRANULE);
        let for_promotion = (free / 2).min((self.max_size - self.nominal_young) / 4);
        self.young_limit = round_down(free - for_promotion).min(self.nominal_young);
    }
}

fn round_down(size: usize) -> usize {
    size - size % GRANULE
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The threshold after a collection that took `duration_ms` of a second.
    fn threshold(config: Config, live_mib: usize, duration_ms: u64, is_next_concurrent: bool) -> usize {
        let mut sizing = Sizing::new(&Config { max_size: 4096 * MIB, ..config });
        let (duration, interval) = (Duration::from_millis(duration_ms), Duration::from_secs(1));
        let (needed, inflow) = (live_mib * MIB, 100 * MIB);
        let (paused, lead) = (duration, None);
        sizing.adapt_old(&OldSample { needed, inflow, duration, paused, interval, lead, is_next_concurrent });
        sizing.threshold() / MIB
    }

    #[test]
    fn an_earlier_size_counts_only_while_the_live_data_grows() {
        let config = || Config { expected_old_size: 400 * MIB, ..Config::default() };
        assert_eq!([4, 22].map(|live| threshold(config(), live, 1, false)), [28, 66]);
    }

    #[test]
    fn headroom_follows_the_cost_of_collections_within_bounds() {
        assert_eq!([1, 30, 900].map(|ms| threshold(Config::default(), 100, ms, false)), [150, 200, 300]);
        assert_eq!([1, 170, 900].map(|ms| threshold(Config::default(), 100, ms, true)), [125, 151, 196]);
    }
}
