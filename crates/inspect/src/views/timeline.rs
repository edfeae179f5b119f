//! The latest collections: what each found, freed and promoted.

use std::collections::VecDeque;
use std::sync::Once;
use std::time::Duration;

use heap::{Collection, Survivors};
use parking_lot::Mutex;
use runtime::statistics::collections::{self, Report};
use runtime::statistics::{Pool, Pools};
use runtime::vm;
use serde_json::{Value as Json, json};

use crate::stepping::clock;

const LIMIT: usize = 256;

static RECORDS: Mutex<VecDeque<Record>> = Mutex::new(VecDeque::new());

/// One collection. The JSON is made later, and not in its pause.
#[derive(Clone, Copy)]
pub struct Record {
    /// Counts from 1, over both kinds.
    number: u64,
    report: Report,
    /// When it began, by the [`clock`].
    start: Duration,
    survivors: Survivors,
    /// The age at which the next minor collection promotes.
    threshold: u8,
}

impl Record {
    /// For a collection that has just ended, while the world is still stopped.
    pub fn take(report: &Report) -> Self {
        let heap = &vm().heap;
        let number = heap.statistics(Collection::Minor).count + heap.statistics(Collection::Full).count;
        // A full collection leaves the young generation empty.
        let survivors =
            if report.kind == Collection::Minor { heap.survivors() } else { Survivors::default() };
        Self {
            number,
            report: *report,
            start: clock::program_time(report.start),
            survivors,
            threshold: heap.tenuring_threshold(),
        }
    }

    pub fn to_json(self) -> Json {
        let Report { kind, cause, start, end, before, after, .. } = self.report;
        // The pool leaves out the boot image's objects, which the map of the spaces shows.
        let used = |pools: Pools| {
            let [eden, survivor, old] = [Pool::Eden, Pool::Survivor, Pool::Old].map(|pool| pools[pool].used);
            json!({ "eden": eden, "survivor": survivor, "old": old + vm().heap.config().image_size })
        };
        let is_minor = kind == Collection::Minor;
        json!({
            "number": self.number,
            "kind": if is_minor { "minor" } else { "full" },
            "cause": cause,
            "start": milliseconds(self.start),
            "pause": milliseconds(end - start),
            "before": used(before),
            "after": used(after),
            "promoted": is_minor.then(|| after[Pool::Old].used.saturating_sub(before[Pool::Old].used)),
            "ages": self.survivors.bytes_by_age,
            "threshold": self.threshold,
        })
    }
}

/// Keeps a record of each collection from now on.
pub fn start_recording() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        collections::listen(Box::new(|report| {
            let mut records = RECORDS.lock();
            if records.len() == LIMIT {
                records.pop_front();
            }
            records.push_back(Record::take(report));
        }));
    });
}

/// The recorded collections after the one with this number.
pub fn after(number: u64) -> Json {
    let records: Vec<Record> =
        RECORDS.lock().iter().filter(|record| record.number > number).copied().collect();
    records.into_iter().map(Record::to_json).collect()
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}
