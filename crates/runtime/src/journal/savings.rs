//! The work of loading classes that the cache can save: checking their format, verifying them, and spinning lambdas.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;

use super::{ClassEntry, Classes, Replayed};
use crate::linking::verification;
use crate::loading::{self, Fingerprint, Loader};
use crate::store::Output;
use crate::{Class, store};

static GAIN_IN_NANOSECONDS: AtomicU64 = AtomicU64::new(0);
/// The permanent classes that the JDK has spun for lambdas, by the key of each request, and what each took.
pub(super) static LAMBDAS: Mutex<Vec<(Fingerprint, Class, Duration)>> = Mutex::new(Vec::new());

/// Notes work that the run has had to do for itself.
pub(crate) fn note_gain(time: Duration) {
    GAIN_IN_NANOSECONDS.fetch_add(time.as_nanos() as u64, Relaxed);
}

/// Notes that the cache should answer the request with this key with the bytes of a permanent class.
pub fn note_lambda(key: Fingerprint, class: Class, cost: Duration) {
    LAMBDAS.lock().push((key, class, cost));
    note_gain(cost);
}

/// The time that all such work has taken.
pub fn gain() -> Duration {
    Duration::from_nanos(GAIN_IN_NANOSECONDS.load(Relaxed))
}

impl Classes {
    /// Stores what spares later runs that work, and gives how much of it that is.
    pub fn store_savings(&self, replayed: &Replayed, output: &dyn Output) -> Duration {
        let (store, mut gain) = (store::get().expect("a builder has a store"), Duration::ZERO);
        for &(key, number, cost) in &self.lambdas {
            if let Some(class) = replayed.class(number) {
                output.put(class.fingerprint, key, Some(class.body().class_file().to_vec()));
                gain += cost;
            }
        }
        for (entry, class) in self.found(replayed).filter(|(_, class)| class.loader != Loader::BOOT) {
            let (key, file) = (verification::key_of(class), class.body().class_file());
            // The run may have had its checks turned off.
            if !loading::is_well_formed(file) {
                continue;
            }
            output.put(class.fingerprint, loading::key_of_format(Fingerprint::of(file)), Some(Vec::new()));
            let loads = entry.is_linked.then(|| verification::entry_for(class)).flatten();
            if loads.is_some() && store.read(key) != loads {
                output.put(class.fingerprint, key, loads);
                gain += verification::cost_of(class);
            }
        }
        gain
    }

    /// The classes of which the run has called methods, and the places of those.
    pub fn called<'a>(&'a self, replayed: &'a Replayed) -> impl Iterator<Item = (Class, &'a [u16])> {
        self.found(replayed)
            .map(|(entry, class)| (class, &entry.called[..]))
            .filter(|(_, called)| !called.is_empty())
    }

    fn found<'a>(&'a self, replayed: &'a Replayed) -> impl Iterator<Item = (&'a ClassEntry, Class)> {
        self.classes.iter().zip(replayed.slots()).filter_map(|(entry, class)| Some((entry, class?)))
    }
}
