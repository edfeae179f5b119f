//! When the metaspace asks for a collection, and when it is full.
//!
//! Passing the *high-water mark* starts a full collection, which unloads dead classes. After any full collection
//! the mark moves, so that the share of it that is free lies between `MinMetaspaceFreeRatio` and
//! `MaxMetaspaceFreeRatio`. It never falls below `MetaspaceSize`, where it starts.
//!
//! A large heap is marked beside the program instead. The mark then rises in small steps, each with a minor collection
//! that may end the marking.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use options::Flags;
use os::{Headroom, KIB, MIB};

use crate::exceptions::Area;
use crate::{Cx, Result, collection, exceptions, vm};

const THRESHOLD: &str = "Metadata GC Threshold";
/// The least room under a mark that has moved, so that no setting makes every class start a collection.
const LEAST_ROOM: usize = 256 * KIB;
/// The tables of classes and loaders grow with the metaspace, by doubling. Up to this much is kept for that.
const MOST_TABLE_GROWTH: usize = 64 * MIB;

/// Zero until the first full collection.
static MOVED_MARK: AtomicUsize = AtomicUsize::new(0);
static HEADROOM: Headroom = Headroom::granting(MIB);

/// The bytes of metadata at which the next collection starts.
pub fn high_water_mark() -> usize {
    MOVED_MARK.load(Relaxed).max(vm().flags.metaspace_size)
}

pub(crate) fn move_high_water_mark() {
    MOVED_MARK.store(next_mark(high_water_mark(), vm().metaspace.used(), vm().flags), Relaxed);
}

fn next_mark(mark: usize, used: usize, flags: &Flags) -> usize {
    let leaving_free =
        |percent: u8| (used * 100).checked_div(100 - usize::from(percent)).unwrap_or(usize::MAX);
    let lowest = leaving_free(flags.min_metaspace_free_ratio).max(used + LEAST_ROOM);
    mark.min(leaving_free(flags.max_metaspace_free_ratio)).max(lowest)
}

/// Collects if a class of `size` bytes would pass the mark or a limit, the flag's or the system's, and throws if it
/// still passes a limit. The JDK's own classes are never refused for that, since reporting the error needs some.
pub(crate) fn make_room(cx: &mut Cx, size: usize, is_boot_class: bool) -> Result<()> {
    let limit = Some(vm().flags.max_metaspace_size).filter(|&limit| limit != 0).unwrap_or(usize::MAX);
    let metaspace = &vm().metaspace;
    let passes = |bound: usize| !is_boot_class && metaspace.used() + size > bound;
    let tables = || (metaspace.used() / 2).min(MOST_TABLE_GROWTH);
    let is_refused = || !is_boot_class && !HEADROOM.allows(metaspace.used(), size + tables());
    // The rest of the range is for the classes that exist to run.
    let addressable = metaspace.reserved() / 4 * 3;
    let is_full = || {
        passes(limit)
            || metaspace.used() + metaspace.used_by_boot_loader() + size > addressable
            || is_refused()
    };
    let mark = high_water_mark();
    if passes(mark) && !is_full() && vm().heap.ask_for_marking() {
        MOVED_MARK.store((metaspace.used() + size).max(mark) + (mark / 8).max(LEAST_ROOM), Relaxed);
        collection::collect_young(cx, THRESHOLD);
    }
    collection::collect_if(cx, || passes(high_water_mark()) || is_full(), false, THRESHOLD);
    collection::collect_if(cx, is_full, true, "Metadata GC Clear Soft References");
    if is_full() { Err(exceptions::out_of_memory(cx, Area::Metaspace, size, "Metaspace")) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mark_moves_only_when_too_little_or_too_much_is_free() {
        let after = |mark, used| next_mark(mark * MIB, used * MIB, &Flags::default()) / MIB;
        assert_eq!([after(30, 30), after(30, 15), after(100, 15)], [50, 30, 50]);
    }

    #[test]
    fn extreme_ratios_still_leave_room() {
        let flags = Flags { min_metaspace_free_ratio: 0, max_metaspace_free_ratio: 100, ..Flags::default() };
        assert_eq!(next_mark(MIB, MIB, &flags), MIB + LEAST_ROOM);
        assert_eq!(next_mark(99 * MIB, MIB, &flags), 99 * MIB);
    }
}
