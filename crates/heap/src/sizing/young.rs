//! How large young is.
//!
//! It starts small, which suits the caches and small programs. It doubles while the share of time spent collecting is
//! above the price of its memory, and halves when that share is far below, or pauses are longer than their goal. The price
//! rises with young's size and falls with the data kept, so the footprint follows the live data.
//!
//! A larger young takes time to repay its fresh pages, so it waits until pauses have cost that much, and longer the
//! less of the time they take: a short run stays small. And where survivors live long anyway, it saves nothing. So each
//! doubling is a trial, and one that fails is undone; unless so little is kept that young can outgrow it all, which is
//! sure to pay in the end.

use std::ops::RangeInclusive;
use std::time::Duration;

use os::MIB;

/// Young grows past this only to half the data kept: beyond it, survivors are seldom short-lived.
const AMPLE: usize = 160 * MIB;
/// The share of time that must be spent collecting to double a young as large as the rest of the process.
const PRICE: f64 = 0.08;
/// The seconds of pauses, for each MiB of young, that must come before it doubles.
const PAUSES_TO_GROW: f64 = 0.0015;
/// A pause counts in full towards that when collecting takes this share of the time, and otherwise in proportion.
const URGENT_SHARE: f64 = 0.4;
/// But at least this much, so that a long run with a small share still gets its young.
const LEAST_URGENCY: f64 = 0.15;
/// Roughly what a process takes besides its heap.
const BASE_FOOTPRINT: usize = 32 * MIB;
/// The minor collections that a trial lasts.
const TRIAL_LENGTH: u32 = 6;
/// A trial succeeds if the copying for each byte of young falls to this share. Times would be too noisy to tell.
const WORTHWHILE: f64 = 0.9;
/// A collection costs as much as copying this, even if nothing survives.
const FIXED_COST: usize = MIB / 8;

/// What a minor collection that allocation caused has measured.
pub(crate) struct YoungSample {
    pub pause: Duration,
    /// The time since the pause before.
    pub mutator: Duration,
    pub copied: usize,
    /// The bytes in the whole heap afterwards.
    pub kept: usize,
}

/// The collections since young last changed size.
#[derive(Clone, Copy, Default)]
struct Record {
    count: u32,
    seconds: f64,
    /// A moving average of the bytes copied.
    copied: f64,
}

pub(crate) struct YoungSizing {
    bounds: RangeInclusive<usize>,
    capacity: usize,
    pause_goal: f64,
    /// Moving averages, in seconds, of a pause and of the time from one to the next.
    pause: f64,
    period: f64,
    record: Record,
    /// During a trial, the bytes that a collection would copy if growing had saved nothing.
    to_beat: Option<f64>,
    /// How many times longer than usual the next trial waits.
    reluctance: f64,
}

impl YoungSizing {
    pub(super) fn new(bounds: RangeInclusive<usize>, pause_goal: Duration) -> Self {
        let (capacity, pause_goal, record) = (*bounds.start(), pause_goal.as_secs_f64(), Record::default());
        Self { bounds, capacity, pause_goal, pause: 0.0, period: 0.0, record, to_beat: None, reluctance: 1.0 }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Goes back to the size at the start.
    pub fn reset(&mut self) {
        *self = Self::new(self.bounds.clone(), Duration::from_secs_f64(self.pause_goal));
    }

    /// A larger young would have promoted less, and so put this pause off.
    pub fn note_other_pause(&mut self, pause: Duration) {
        self.record.seconds += pause.as_secs_f64();
    }

    pub fn adapt(&mut self, &YoungSample { pause, mutator, copied, kept }: &YoungSample) {
        self.pause = (self.pause + pause.as_secs_f64()) / 2.0;
        self.period = (self.period + (pause + mutator).as_secs_f64()) / 2.0;
        let record = &mut self.record;
        record.count += 1;
        record.seconds += pause.as_secs_f64() * (self.pause / self.period / URGENT_SHARE).max(LEAST_URGENCY);
        record.copied +=
            ((copied + FIXED_COST) as f64 - record.copied) / f64::from(record.count.min(2 * TRIAL_LENGTH));

        let wanted =
            self.wanted(kept).min(AMPLE.max(kept / 2)).clamp(*self.bounds.start(), *self.bounds.end());
        if wanted != self.capacity {
            let growth = wanted as f64 / self.capacity as f64;
            self.to_beat = (growth > 1.5 && kept > AMPLE).then_some(self.record.copied * growth);
            self.period *= growth;
            self.pause *= growth.min(1.0);
            (self.capacity, self.record) = (wanted, Record::default());
        }
    }

    fn wanted(&mut self, kept: usize) -> usize {
        let (capacity, Record { count, seconds, copied }) = (self.capacity, self.record);
        if self.pause > self.pause_goal {
            return capacity / 2;
        } else if let Some(to_beat) = self.to_beat {
            if count < TRIAL_LENGTH {
                return capacity;
            }
            self.to_beat = None;
            if copied > WORTHWHILE * to_beat {
                self.reluctance *= 4.0;
                return capacity / 2;
            }
            self.reluctance = 1.0;
        }
        let (share, price) =
            (self.pause / self.period, PRICE * capacity as f64 / (BASE_FOOTPRINT + kept) as f64);
        let has_waited = seconds > self.reluctance * PAUSES_TO_GROW * (capacity / MIB) as f64;
        if share > price && has_waited && 2.0 * self.pause <= self.pause_goal {
            2 * capacity
        } else if share < price / 16.0 {
            // Halving doubles the share and halves the price. The rest is slack against oscillation.
            capacity / 2
        } else {
            capacity
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizing(goal_ms: u64) -> YoungSizing {
        YoungSizing::new(10 * MIB..=1365 * MIB, Duration::from_millis(goal_ms))
    }

    /// The program allocates 1 MiB in a millisecond, a byte is copied in a nanosecond, and `pause_us` is by young's MiB.
    fn settle(sizing: &mut YoungSizing, pause_us: impl Fn(u64) -> u64, kept_mib: usize) -> usize {
        for _ in 0..200 {
            let mib = (sizing.capacity / MIB) as u64;
            let (pause, mutator) = (Duration::from_micros(pause_us(mib)), Duration::from_millis(mib));
            let copied = pause.as_nanos() as usize;
            sizing.adapt(&YoungSample { pause, mutator, copied, kept: kept_mib * MIB });
        }
        sizing.capacity / MIB
    }

    #[test]
    fn it_grows_while_collections_are_costly_and_shrinks_when_they_are_not() {
        let mut sizing = sizing(2000);
        assert_eq!(settle(&mut sizing, |_| 20, 8), 10);
        assert_eq!(settle(&mut sizing, |_| 2000, 8), 40);
        assert_eq!(settle(&mut sizing, |_| 500_000, 8), 160);
        assert_eq!(settle(&mut sizing, |_| 500_000, 1000), 500);
        assert_eq!(settle(&mut sizing, |_| 1, 8), 10);
    }

    #[test]
    fn growth_that_saves_nothing_is_undone() {
        assert_eq!(settle(&mut sizing(2000), |mib| 200 * mib, 1000), 10);
    }

    #[test]
    fn it_outgrows_a_little_data_that_lives_a_while() {
        assert_eq!(settle(&mut sizing(2000), |mib| 2000 * mib.min(64), 64), 160);
    }

    #[test]
    fn pauses_stay_within_their_goal() {
        let pause_us = |mib: u64| 3000 * mib.isqrt();
        assert_eq!([2000, 40].map(|goal_ms| settle(&mut sizing(goal_ms), pause_us, 1000)), [500, 80]);
    }

    #[test]
    fn the_less_of_the_time_that_pauses_take_the_longer_it_waits() {
        let pauses_until_it_grows = |mutator_ms| {
            let (pause, mutator) = (Duration::from_millis(4), Duration::from_millis(mutator_ms));
            let mut sizing = sizing(2000);
            (1..100).find(|_| {
                sizing.adapt(&YoungSample { pause, mutator, copied: MIB, kept: MIB });
                sizing.capacity > 10 * MIB
            })
        };
        assert_eq!([1, 6, 32, 400].map(pauses_until_it_grows), [Some(2), Some(4), Some(14), None]);
    }

    #[test]
    fn a_few_costly_collections_do_not_make_it_grow() {
        let mut sizing = sizing(2000);
        for _ in 0..4 {
            let (pause, mutator) = (Duration::from_millis(3), Duration::from_millis(9));
            sizing.adapt(&YoungSample { pause, mutator, copied: MIB, kept: MIB });
        }
        assert_eq!(sizing.capacity, 10 * MIB);
    }
}
