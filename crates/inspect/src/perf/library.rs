//! The counters that the class library makes and changes by itself, through `jdk.internal.perf.Perf`.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use runtime::statistics::changes;
use runtime::vm;

use super::format::{Counter, Unit, Variability};

/// Each counter as it was made, and the memory that has its value now.
static COUNTERS: Mutex<Vec<(Counter, &[AtomicU64])>> = Mutex::new(Vec::new());

/// Makes a counter, and returns the address of its value, which is there for good. The error says what is wrong.
pub fn create(name: String, variability: i32, unit: i32, value: Vec<u8>) -> Result<usize, String> {
    use {Unit::*, Variability::*};
    let variability = [Constant, Monotonic, Variable].into_iter().find(|&it| it as i32 == variability);
    let unit = [None, Bytes, Ticks, Events, Text, Hertz].into_iter().find(|&it| it as i32 == unit);
    let suits = |unit: &Unit| matches!(unit, Text) && !value.is_empty() || value.len() == size_of::<u64>();
    let (Some(variability), Some(unit)) = (variability, unit.filter(suits)) else {
        return Err(format!("the counter {name} has a wrong variability or unit"));
    };
    let mut counters = COUNTERS.lock();
    if counters.iter().any(|(other, _)| other.name == name) {
        return Err(format!("the counter {name} exists already"));
    }
    // Java buffers keep the address, and the heap may not point to Rust's memory.
    let cells: &[AtomicU64] = vm().classes().object.arena.zeroed(value.len().div_ceil(8)).get();
    for (cell, bytes) in cells.iter().zip(value.chunks(8)) {
        cell.store(u64::from_ne_bytes(std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0))), Relaxed);
    }
    counters.push((Counter { name: name.into(), unit, variability, value }, cells));
    changes::note();
    Ok(cells.as_ptr().expose_provenance())
}

/// The counters as they stand, in the order in which they were made.
pub(super) fn sample() -> Vec<Counter> {
    let read = |(counter, cells): &(Counter, &[AtomicU64])| {
        let bytes = cells.iter().flat_map(|cell| cell.load(Relaxed).to_ne_bytes());
        Counter { value: bytes.take(counter.value.len()).collect(), ..counter.clone() }
    };
    COUNTERS.lock().iter().map(read).collect()
}
