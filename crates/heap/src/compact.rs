//! The second half of a full collection: slides the marked objects of all spaces to the bottom of old.
//!
//! An object's new address is the bottom plus the marked bytes before it. A table holds that sum for each
//! block, and a count of bits gives the rest. So no header holds a forwarding address, and one pass does what
//! takes the classic algorithm three.
//!
//! Threads take stripes of the heap in order. Each updates the slots of its stripe where they are, and then moves the
//! stripe while it is still in the cache. No object moves up, so it need only wait for the earlier stripes that lie
//! where it is going.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

use os::KIB;

use crate::bitmap::{BLOCK_SIZE, Bitmap, Entries};
use crate::gang::Gang;
use crate::spaces::Spaces;
use crate::{Collection, Host, ObjectRef, REFERENCE_SHIFT, card, references};

const STRIPE: usize = 256 * KIB;

/// Compacts the objects marked in `live`, and updates the roots. Young is then empty.
///
/// Old may have grown past its limit, over young's addresses: the caller must move the boundary.
pub(crate) fn compact(spaces: &Spaces, live: Bitmap, gang: Gang, host: &mut impl Host) {
    let (plan, stripes) = (Plan::new(spaces, live), stripes(spaces, live));
    let old = &spaces.old;
    spaces.grow_for_compaction(plan.top);
    gang.for_each(&mut (), stripes.len(), |(), index, _| {
        plan.slide(spaces, &stripes[..index], &stripes[index])
    });

    let mut update = |root: &mut u32| {
        *root = ObjectRef::from_bits(*root).map_or(0, |object| plan.destination(object).bits());
    };
    host.roots(&mut update);
    host.old_roots(&mut update);

    old.truncate(plan.top);
    old.set_used(old.objects().len());
    spaces.all()[1..].iter().for_each(|young| young.clear());
    card::clean(old.objects());
    references::sweep_weak_roots(host, Collection::Full, |object| {
        live.is_marked(object.address()).then(|| plan.destination(object))
    });
    spaces.destinations.close();
}

/// Addresses that no live object crosses the ends of.
struct Stripe {
    range: Range<usize>,
    has_moved: AtomicBool,
}

fn stripes(spaces: &Spaces, live: Bitmap) -> Vec<Stripe> {
    let mut stripes = Vec::new();
    for Range { mut start, end } in spaces.all().map(|space| space.objects()) {
        while start < end {
            let mut cut = (start + STRIPE).next_multiple_of(BLOCK_SIZE).min(end);
            if cut < spaces.old.top.get() && live.is_marked(cut) {
                let covering = spaces.starts.covering(cut);
                cut = covering.address() + covering.size();
            } else {
                cut = live.find(cut..end, false);
            }
            stripes.push(Stripe { range: start..cut, has_moved: AtomicBool::new(false) });
            start = cut;
        }
    }
    stripes
}

struct Plan<'a> {
    live: Bitmap<'a>,
    /// For each block, the new address of its first marked word, shifted as a reference is.
    destinations: Entries<'a, AtomicU32>,
    /// Objects below this have nothing dead before them, and stay where they are.
    settled_end: usize,
    /// Old's top afterwards.
    top: usize,
}

impl<'a> Plan<'a> {
    fn new(spaces: &'a Spaces, live: Bitmap<'a>) -> Self {
        let objects = spaces.all().map(|space| space.objects());
        let destinations = spaces.destinations.open(objects.clone());
        let mut top = spaces.old.start.get();
        for block in objects.into_iter().flat_map(|objects| objects.step_by(BLOCK_SIZE)) {
            let marked = live.marked_in_block(block);
            if marked != 0 {
                destinations.at(block).store((top >> REFERENCE_SHIFT) as u32, Relaxed);
                top += marked;
            }
        }
        Self { settled_end: live.find(spaces.old.objects(), false), live, destinations, top }
    }

    #[inline(always)]
    fn destination(&self, object: ObjectRef) -> ObjectRef {
        let address = object.address();
        if address < self.settled_end {
            return object;
        }
        let block = (self.destinations.at(address).load(Relaxed) as usize) << REFERENCE_SHIFT;
        ObjectRef::from_address(block + self.live.marked_before(address))
    }

    fn slide(&self, spaces: &Spaces, earlier: &[Stripe], stripe: &Stripe) {
        let runs = || self.live.runs(stripe.range.clone(), true);
        if let Some(first) = runs().next() {
            let start = self.destination(ObjectRef::from_address(first.start)).address();
            let end = runs().fold(start, |top, run| self.prepare(spaces, run, top));
            let underneath = earlier[earlier.partition_point(|it| it.range.end <= start)..].iter();
            for other in underneath.take_while(|it| it.range.start < end) {
                while !other.has_moved.load(Acquire) {
                    std::thread::yield_now();
                }
            }
            runs().fold(start, |top, run| {
                if top != run.start {
                    // SAFETY: the destination is committed, and what lay there has moved or is dead.
                    unsafe { std::ptr::copy(run.start as *const u8, top as *mut u8, run.len()) };
                }
                top + run.len()
            });
        }
        stripe.has_moved.store(true, Release);
    }

    /// Readies the objects of `run` for a move to `top`, and returns where they will end.
    #[inline(always)]
    fn prepare(&self, spaces: &Spaces, run: Range<usize>, mut top: usize) -> usize {
        let mut address = run.start;
        while address < run.end {
            let object = ObjectRef::from_address(address);
            let size = object.size();
            object.for_each_slot(|slot| {
                if let Some(target) = slot.get().filter(|target| target.address() >= self.settled_end) {
                    slot.set(Some(self.destination(target)));
                }
            });
            // What stays is not written to, so that a boot image's pages stay shared.
            if address >= self.settled_end {
                object.set_header(object.header().plain());
                spaces.starts.record(top, size);
            }
            (address, top) = (address + size, top + size);
        }
        top
    }
}
