//! Allocation's slow path: more of the TLAB, a new TLAB, Eden, then old.

use os::{CACHE_LINE, KIB, prefetch};

use crate::object::Header;
use crate::{Heap, OBJECT_ALIGNMENT, Tlab, TlabStatistics, space};

/// How much of a TLAB is zeroed at once. It fits a first-level cache.
const ZEROING_CHUNK: usize = 32 * KIB;
/// How much of the next chunk is prefetched, which starts the processor's own prefetcher.
const PREFETCHED: usize = KIB;
const SMALLEST_TLAB: usize = 2 * KIB;
/// A TLAB grows to at most this fraction of Eden.
const TLABS_PER_EDEN: usize = 32;
/// A new TLAB is given up when no more than this fraction of it is free.
const WASTE_FRACTION: usize = 64;

impl Heap {
    /// Takes `size` zeroed bytes, a multiple of 8, for an object that gets its header before the next
    /// safepoint. `None` means: collect, and try again.
    pub fn allocate(&self, tlab: &mut Tlab, size: usize) -> Option<usize> {
        debug_assert!(size > 0 && size.is_multiple_of(OBJECT_ALIGNMENT));
        let pretenured = (1..=size).contains(&self.config.pretenure_size);
        if size <= tlab.limit - tlab.top || !pretenured && self.refill(tlab, size) {
            if size > tlab.end - tlab.top {
                let end = (tlab.top + size).next_multiple_of(ZEROING_CHUNK).min(tlab.limit);
                self.spaces.eden.zero(tlab.end..end);
                tlab.end = end;
                (end..end + PREFETCHED).step_by(CACHE_LINE).for_each(prefetch);
            }
            return tlab.allocate(size);
        }
        let address = if pretenured { self.allocate_old(size) } else { self.allocate_shared(size) }?;
        tlab.allocated_elsewhere += size as u64;
        tlab.statistics.slow_allocations += 1;
        Some(address)
    }

    /// Replaces the TLAB by one with room for `size` bytes, unless it is better kept or Eden is full.
    fn refill(&self, tlab: &mut Tlab, size: usize) -> bool {
        if !self.config.use_tlab {
            return false;
        }
        if tlab.limit - tlab.top > tlab.tolerable_waste {
            // Each miss raises the tolerance, so that a run of large objects does not stay on this path.
            tlab.tolerable_waste += size / WASTE_FRACTION;
            return false;
        }
        let eden = &self.spaces.eden;
        let wanted = if tlab.next_size == 0 { self.config.tlab_size } else { tlab.next_size };
        let wanted = wanted.min(eden.committed().len()).max(SMALLEST_TLAB).next_multiple_of(OBJECT_ALIGNMENT);
        if self.config.resize_tlab {
            tlab.next_size = (2 * wanted).min(eden.committed().len() / TLABS_PER_EDEN);
        }
        let Some(buffer) = (size <= wanted).then(|| eden.claim(size, wanted)).flatten() else { return false };
        eden.prefault(buffer.clone());
        tlab.statistics.refills += 1;
        tlab.statistics.claimed += buffer.len();
        tlab.statistics.refill_waste += tlab.limit - tlab.top;
        Self::abandon(tlab);
        (tlab.start, tlab.top, tlab.end, tlab.limit) = (buffer.start, buffer.start, buffer.start, buffer.end);
        tlab.tolerable_waste = wanted / WASTE_FRACTION;
        true
    }

    fn allocate_shared(&self, size: usize) -> Option<usize> {
        let eden = &self.spaces.eden;
        match eden.claim(size, size) {
            Some(claimed) => {
                self.spaces.zero(eden, claimed.clone());
                Some(claimed.start)
            }
            None if size > eden.end.get() - eden.bottom.get() => self.allocate_old(size),
            None => None,
        }
    }

    /// Like [`allocate`](Self::allocate), but in old, where only a full collection moves the object.
    /// Stores to it need no barrier until the next safepoint.
    pub fn allocate_old(&self, size: usize) -> Option<usize> {
        self.take_from_old(size, true)
    }

    /// Like [`allocate_old`](Self::allocate_old), for a thread that cannot collect: it gets any room that old has, even if
    /// a collection is due.
    pub fn allocate_old_unpaced(&self, size: usize) -> Option<usize> {
        self.take_from_old(size, false)
    }

    fn take_from_old(&self, size: usize, is_paced: bool) -> Option<usize> {
        let (spaces, mut collector) = (&*self.spaces, self.collector.lock());
        let is_allowed = !is_paced || spaces.old.used().saturating_add(size) <= collector.old_allowance;
        // The marker would take a half-made object among the others for a whole one.
        let may_use_holes = !collector.is_marking();
        let taken = is_allowed.then(|| spaces.free.lock().take_for_program(spaces, size, may_use_holes));
        let Some((claimed, is_hole)) = taken.flatten() else {
            collector.old_demand = collector.old_demand.max(size);
            return None;
        };
        match collector.fresh_old.last_mut() {
            Some(last) if last.end == claimed.start => last.end = claimed.end,
            _ => collector.fresh_old.push(claimed.clone()),
        }
        drop(collector);
        spaces.starts.record(claimed.start, size);
        if is_hole {
            space::zero(claimed.clone())
        } else {
            spaces.zero(&spaces.old, claimed.clone())
        }
        Some(claimed.start)
    }

    /// Empties a TLAB, as must be done before a collection or a walk, and when its thread ends.
    pub fn retire(&self, tlab: &mut Tlab) {
        // Each refill doubles the size, so a thread that does not use up its buffers drifts to small ones.
        tlab.next_size /= 4;
        tlab.statistics = TlabStatistics::default();
        Self::abandon(tlab);
        self.end_tenancy(tlab);
    }

    fn abandon(tlab: &mut Tlab) {
        if tlab.top < tlab.limit {
            Header::fill(&(tlab.top..tlab.limit));
        }
        tlab.allocated_elsewhere += (tlab.top - tlab.start) as u64;
        (tlab.start, tlab.top, tlab.end, tlab.limit, tlab.tolerable_waste) = Default::default();
    }
}
