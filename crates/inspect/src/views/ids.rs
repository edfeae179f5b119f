//! Numbers for the objects that the page has been shown.
//!
//! An address would change at the next collection, and an identity hash would change the object's header. So each
//! gets a weak reference, which follows it and does not keep it alive. Those not shown for longest are forgotten.

use std::sync::LazyLock;

use heap::Collection;
use parking_lot::Mutex;
use runtime::{Cx, Raw, Weak, vm};
use rustc_hash::FxHashMap;

use super::Refusal;

/// Every collection visits each of them.
const LIMIT: usize = 4096;

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Table {
    entries: FxHashMap<u64, Entry>,
    /// The ids by reference, as they were after this many collections.
    by_reference: FxHashMap<u32, u64>,
    collections: u64,
    last_id: u64,
    clock: u64,
}

struct Entry {
    object: Weak,
    last_shown: u64,
}

impl Table {
    /// Drops the dead and those shown before `oldest`, and finds the others where they now are.
    fn reindex(&mut self, cx: &Cx, oldest: u64) {
        self.by_reference.clear();
        self.entries.retain(|&id, entry| {
            let kept = entry.object.try_get(cx).filter(|_| entry.last_shown >= oldest);
            kept.inspect(|object| _ = self.by_reference.insert(object.bits(), id)).is_some()
        });
    }

    fn forget_older_half(&mut self, cx: &Cx) {
        let mut times: Vec<u64> = self.entries.values().map(|entry| entry.last_shown).collect();
        let middle = times.len() / 2;
        self.reindex(cx, *times.select_nth_unstable(middle).1);
    }
}

/// The object's id.
pub fn of(cx: &Cx, object: Raw<'_>) -> u64 {
    let table = &mut *TABLE.lock();
    let collections = [Collection::Minor, Collection::Full].map(|kind| vm().heap.statistics(kind).count);
    if std::mem::replace(&mut table.collections, collections.iter().sum()) != table.collections {
        table.reindex(cx, 0);
    }
    if table.entries.len() == LIMIT {
        table.forget_older_half(cx);
    }
    table.clock += 1;
    let id = *table.by_reference.entry(object.bits()).or_insert_with(|| {
        table.last_id += 1;
        table.last_id
    });
    let entry = table.entries.entry(id).or_insert_with(|| Entry { object: Weak::new(object), last_shown: 0 });
    entry.last_shown = table.clock;
    id
}

/// The object with this id.
pub fn find(cx: &Cx, id: u64) -> Result<Raw<'_>, Refusal> {
    TABLE.lock().entries.get(&id).and_then(|entry| entry.object.try_get(cx)).ok_or(Refusal::Gone("object"))
}
