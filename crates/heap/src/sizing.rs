//! How large the spaces are. This is arithmetic only: `collect` measures, and applies the answers.
//!
//! **Young** starts small, which suits the caches and small programs. It doubles while the share of time
//! spent collecting is above the price of its memory, and halves when that share is far below. The price
//! rises with young's size and falls with the data kept, so the footprint follows the live data. A larger
//! young takes time to repay its fresh pages, so it also waits until pauses have cost that much: a short run stays small.
//!
//! **Old** commits as it fills. A full collection runs when it passes a threshold, which leaves enough
//! headroom for the next full collection to cost a small share of time, within bounds set by the live data.
//!
//! **The boundary** is where the flags put it, until the live data would leave old too little room.

use std::time::Duration;

use os::MIB;

use crate::Config;
use crate::spaces::GRANULE;

const FIRST_YOUNG: usize = 10 * MIB;
/// Young grows past this only to half the data kept: beyond it, survivors are seldom short-lived.
const AMPLE_YOUNG: usize = 160 * MIB;
/// The share of time that must be spent collecting to double a young as large as the rest of the process.
const YOUNG_PRICE: f64 = 0.08;
/// The seconds of pauses, for each MiB of young, that must come before it doubles.
const PAUSES_TO_GROW: f64 = 0.0015;
/// Roughly what a process takes besides its heap.
const BASE_FOOTPRINT: usize = 32 * MIB;
/// The share of time that full collections should take.
const FULL_SHARE: f64 = 0.03;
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

/// What a full collection measured.
pub(crate) struct FullSample {
    pub live: usize,
    /// The bytes of the allocation that waits, which the heap has room for.
    pub demand: usize,
    /// The bytes that entered old since the previous full collection.
    pub inflow: usize,
    pub pause: Duration,
    /// The time since the previous full collection.
    pub interval: Duration,
}

pub(crate) struct Sizing {
    max_size: usize,
    survivor_ratio: usize,
    /// Young's limit according to the flags.
    nominal_young: usize,
    least_young: usize,
    least_old: usize,
    young_limit: usize,
    young_capacity: usize,
    full_threshold: usize,
    expected_old: usize,
    /// Moving averages, in seconds, of a pause and of the time from one to the next.
    pause: f64,
    period: f64,
    /// The seconds of pauses since young last grew.
    paused: f64,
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
            max_size: config.total_size(),
            survivor_ratio: config.survivor_ratio.max(1),
            nominal_young,
            least_young,
            least_old,
            young_limit: nominal_young,
            young_capacity: least_young,
            full_threshold: least_old.max(LEAST_HEADROOM),
            expected_old: config.expected_old_size,
            pause: 0.0,
            period: 0.0,
            paused: 0.0,
        }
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
        self.divide(self.young_capacity.min(self.young_limit))
    }

    /// What old commits even when it is empty.
    pub fn least_old(&self) -> usize {
        self.least_old
    }

    /// The bytes in old above which a full collection is due.
    pub fn full_threshold(&self) -> usize {
        self.full_threshold
    }

    /// Whether a heap with `live` bytes can take `demand` more and still do useful work.
    pub fn has_room(&self, live: usize, demand: usize) -> bool {
        live.saturating_add(demand) <= self.max_size - self.max_size / EXHAUSTED_FRACTION
    }

    /// Takes note of a `pause` that allocation caused after `mutator` time, and that kept `kept` bytes.
    pub fn adapt_young(&mut self, pause: Duration, mutator: Duration, kept: usize) {
        self.pause = (self.pause + pause.as_secs_f64()) / 2.0;
        self.period = (self.period + (pause + mutator).as_secs_f64()) / 2.0;
        let capacity = self.young_capacity;
        let price = YOUNG_PRICE * capacity as f64 / (BASE_FOOTPRINT + kept) as f64;
        self.paused += pause.as_secs_f64();
        let wanted = match self.pause / self.period {
            share if share > price && self.paused > PAUSES_TO_GROW * (capacity / MIB) as f64 => {
                self.paused = 0.0;
                2 * capacity
            }
            // Halving doubles the share and halves the price. The rest is slack against oscillation.
            share if share < price / 16.0 => capacity / 2,
            _ => capacity,
        };
        self.young_capacity =
            wanted.min(AMPLE_YOUNG.max(kept / 2)).clamp(self.least_young, self.nominal_young);
        self.period *= self.young_capacity as f64 / capacity as f64;
    }

    /// Sets old's threshold and the boundary after a full collection.
    pub fn adapt_old(&mut self, sample: &FullSample) {
        let needed = (sample.live + sample.demand).next_multiple_of(GRANULE);
        let affordable_interval = sample.pause.as_secs_f64() / FULL_SHARE;
        let expected_inflow = sample.inflow as f64 * affordable_interval / sample.interval.as_secs_f64();
        let headroom = (expected_inflow as usize).clamp(needed / 2, 2 * needed).max(LEAST_HEADROOM);
        // Live data that is still growing is likely to get as far as it did in an earlier run.
        let is_growing = needed > self.full_threshold - self.full_threshold / 4;
        let foreseen = if is_growing { self.expected_old.saturating_sub(needed).min(2 * needed) } else { 0 };
        let headroom = headroom.max(foreseen);
        self.full_threshold = (needed + headroom).max(self.least_old).next_multiple_of(GRANULE);

        let free = self.max_size - needed;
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

    fn sizing(max_mib: usize) -> Sizing {
        Sizing::new(&Config { max_size: max_mib * MIB, ..Config::default() })
    }

    fn young_after(sizing: &mut Sizing, pause_us: u64, kept_mib: usize) -> usize {
        for _ in 0..60 {
            // The program allocates 1 MiB in a millisecond.
            let mutator = Duration::from_millis((sizing.young_capacities().eden / MIB) as u64);
            sizing.adapt_young(Duration::from_micros(pause_us), mutator, kept_mib * MIB);
        }
        sizing.young_capacities().total() / MIB
    }

    #[test]
    fn young_grows_while_collections_are_costly_and_shrinks_when_they_are_not() {
        let mut sizing = sizing(4096);
        assert_eq!(young_after(&mut sizing, 20, 8), 10);
        assert_eq!(young_after(&mut sizing, 2000, 8), 40);
        assert_eq!(young_after(&mut sizing, 500_000, 8), 160);
        assert_eq!(young_after(&mut sizing, 500_000, 1000), 500);
        assert_eq!(young_after(&mut sizing, 1, 8), 10);
    }

    #[test]
    fn a_few_costly_collections_do_not_make_young_grow() {
        let mut sizing = sizing(4096);
        (0..4).for_each(|_| sizing.adapt_young(Duration::from_millis(3), Duration::from_millis(9), MIB));
        assert_eq!(sizing.young_capacities().total(), FIRST_YOUNG);
    }

    #[test]
    fn an_earlier_size_counts_only_while_the_live_data_grows() {
        let threshold = |live_mib| {
            let mut sizing = Sizing::new(&Config {
                max_size: 4096 * MIB,
                expected_old_size: 400 * MIB,
                ..Config::default()
            });
            let (pause, interval) = (Duration::from_millis(1), Duration::from_secs(1));
            sizing.adapt_old(&FullSample {
                live: live_mib * MIB,
                demand: 0,
                inflow: 24 * MIB,
                pause,
                interval,
            });
            sizing.full_threshold() / MIB
        };
        assert_eq!([4, 22].map(threshold), [28, 66]);
    }

    #[test]
    fn headroom_follows_the_cost_of_full_collections_within_bounds() {
        let threshold = |pause_ms| {
            let mut sizing = sizing(4096);
            let (pause, interval) = (Duration::from_millis(pause_ms), Duration::from_secs(1));
            sizing.adapt_old(&FullSample { live: 100 * MIB, demand: 0, inflow: 100 * MIB, pause, interval });
            sizing.full_threshold() / MIB
        };
        assert_eq!([1, 30, 900].map(threshold), [150, 200, 300]);
    }
}
