//! How many objects of each class the heap holds.

use std::cmp::Reverse;

use runtime::threads::Stopped;
use runtime::{Class, Cx};
use rustc_hash::FxHashMap;

/// The objects of one class.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The class, which is good until the next safepoint.
    pub class: Class,
    /// How many there are.
    pub instances: u64,
    /// Their own bytes, without what they refer to.
    pub bytes: u64,
}

/// One row for each class that has instances, the largest first. Dead objects count until they are collected.
pub fn take(cx: &Cx, world: &Stopped<'_>) -> Vec<Row> {
    let mut rows = FxHashMap::default();
    world.for_each_object(cx, |object| {
        let class = object.class();
        let row = rows.entry(class).or_insert(Row { class, instances: 0, bytes: 0 });
        row.instances += 1;
        row.bytes += object.object().size() as u64;
    });
    let mut rows: Vec<Row> = rows.into_values().collect();
    rows.sort_by_key(|row| (Reverse(row.bytes), row.class.name.bytes()));
    rows
}
