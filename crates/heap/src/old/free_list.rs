//! Old's free memory, and the sweeper that finds it.
//!
//! Marking has set every bit of each live object, so the holes are the runs of clear bits, and sweeping reads no object.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use os::{KIB, MIB};

use super::holes::{CLASSES, Chain, SMALLEST_HOLE, class_of};
use crate::object::Header;
use crate::spaces::Spaces;

/// How much of old is swept at a time.
const SWEEP_STEP: usize = MIB / 2;

/// The holes below old's top. Its lock also guards that top.
#[derive(Default)]
pub(crate) struct FreeList {
    /// By class, lowest addresses first.
    chains: [VecDeque<Chain>; CLASSES],
    /// The size and address of each large hole.
    large: BTreeSet<(usize, usize)>,
    bytes: usize,
    crumbs: usize,
    unswept: Range<usize>,
}

impl FreeList {
    /// The bytes of the holes that are ready for use.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The part of them in holes of under 1 KiB.
    pub fn crumbs(&self) -> usize {
        self.crumbs
    }

    pub fn unswept(&self) -> Range<usize> {
        self.unswept.clone()
    }

    pub fn large_holes(&self) -> impl Iterator<Item = Range<usize>> {
        self.large.iter().map(|&(size, start)| start..start + size)
    }

    /// Forgets every hole, and takes over the bitmap in which `objects` are marked. The holes will be found again,
    /// joined with their dead neighbours.
    pub fn begin_sweep(&mut self, objects: Range<usize>) {
        *self = Self { unswept: objects, ..Self::default() };
    }

    /// Sweeps until holes of this many bytes are ready, or to the end.
    pub fn sweep_for(&mut self, spaces: &Spaces, bytes: usize) {
        while self.bytes < bytes && self.sweep_step(spaces) {}
    }

    /// Sweeps a little. False if there was nothing left.
    pub fn sweep_step(&mut self, spaces: &Spaces) -> bool {
        if self.unswept.is_empty() {
            return false;
        }
        let (live, end) = (spaces.marks.entries(), self.unswept.end);
        let mut step = self.unswept.start..(self.unswept.start + SWEEP_STEP).min(end);
        // It ends where a live object starts, so that neither an object nor a hole is half swept.
        step.end = live.find(live.find(step.end..end, false)..end, true);
        let mut chains = <[Chain; CLASSES]>::default();
        for hole in live.runs(step.clone(), false) {
            spaces.starts.record(hole.start, hole.len());
            if class_of(hole.len()) < CLASSES {
                make_small_hole(spaces, &mut chains, hole);
            } else {
                self.put_back(spaces, hole);
            }
        }
        self.add_chains(chains);
        self.unswept.start = step.end;
        if self.unswept.is_empty() {
            spaces.marks.close();
        }
        true
    }

    pub(super) fn add_chains(&mut self, chains: [Chain; CLASSES]) {
        for (class, chain) in chains.into_iter().enumerate().filter(|(_, chain)| chain.bytes > 0) {
            self.bytes += chain.bytes;
            self.crumbs += if class < class_of(KIB) { chain.bytes } else { 0 };
            self.chains[class].push_back(chain);
        }
    }

    pub(super) fn has_chain(&self, class: usize) -> bool {
        !self.chains[class].is_empty()
    }

    pub(super) fn take_chain(&mut self, spaces: &Spaces, class: usize) -> Option<Chain> {
        let chain = self.chains[class].pop_front()?;
        self.bytes -= chain.bytes;
        self.crumbs -= if class < class_of(KIB) { chain.bytes } else { 0 };
        spaces.old.fill_gaps(chain.bytes);
        Some(chain)
    }

    /// Memory for one object, and whether it comes from a hole.
    pub fn take_for_program(
        &mut self,
        spaces: &Spaces,
        size: usize,
        may_use_holes: bool,
    ) -> Option<(Range<usize>, bool)> {
        // Only a large object is worth waiting for the sweep.
        let is_large = class_of(size) >= CLASSES;
        while is_large && self.large.range((size, 0)..).next().is_none() && self.sweep_step(spaces) {}
        let hole = may_use_holes.then(|| self.take_from_hole(spaces, size, size)).flatten();
        hole.map(|hole| (hole, true)).or_else(|| Some((self.take_from_top(spaces, size, size)?, false)))
    }

    /// Takes `most` bytes, or as few as `least`, from the smallest large hole that has them.
    pub(super) fn take_from_hole(
        &mut self,
        spaces: &Spaces,
        least: usize,
        most: usize,
    ) -> Option<Range<usize>> {
        let (size, start) = *self.large.range((least, 0)..).next()?;
        self.large.remove(&(size, start));
        self.bytes -= size;
        let end = start + size.min(most);
        spaces.old.fill_gaps(end - start);
        self.put_back(spaces, end..start + size);
        Some(start..end)
    }

    /// Takes as much from old's top, which is committed as needed.
    pub(super) fn take_from_top(
        &mut self,
        spaces: &Spaces,
        least: usize,
        most: usize,
    ) -> Option<Range<usize>> {
        spaces.extend_old(spaces.old.top.get() + least).then(|| spaces.old.claim(least, most))?
    }

    /// Makes a hole of memory that counts as used.
    pub(super) fn give_back(&mut self, spaces: &Spaces, hole: Range<usize>) {
        spaces.old.add_gaps(hole.len());
        self.put_back(spaces, hole);
    }

    /// Makes a hole of memory that counts among old's gaps.
    fn put_back(&mut self, spaces: &Spaces, hole: Range<usize>) {
        if hole.is_empty() {
        } else if hole.end == spaces.old.top.get() {
            spaces.old.truncate(hole.start);
            spaces.old.fill_gaps(hole.len());
        } else if class_of(hole.len()) < CLASSES {
            let mut chains = Default::default();
            make_small_hole(spaces, &mut chains, hole);
            self.add_chains(chains);
        } else {
            make_gap(spaces, &hole);
            self.bytes += hole.len();
            self.large.insert((hole.len(), hole.start));
        }
    }
}

/// Makes a gap of `hole`, and chains it if it is large enough.
#[inline(always)]
fn make_small_hole(spaces: &Spaces, chains: &mut [Chain; CLASSES], hole: Range<usize>) {
    make_gap(spaces, &hole);
    if hole.len() >= SMALLEST_HOLE {
        chains[class_of(hole.len())].push(hole);
    }
}

/// Lets a walk pass over `gap`, which is not empty.
#[inline(always)]
fn make_gap(spaces: &Spaces, gap: &Range<usize>) {
    Header::fill(gap);
    spaces.starts.record_gap(gap);
}
