//! The first half of a full collection: marks every word of each reachable object in a side bitmap.
//!
//! Finding an object sets its first bit, which touches only the bitmap, and stacks it. On its way off the
//! stack it waits in a short queue while it is prefetched; then the rest of its bits are set and its slots
//! are followed. It also marks its class's mirror, so a class is unloaded only when it has no instances.

use std::ops::Range;

use os::prefetch;

use crate::bitmap::Bitmap;
use crate::references::{self, Discovery, Tracer};
use crate::shape::Kind;
use crate::slot::{ArrayQueue, Slot};
use crate::spaces::Spaces;
use crate::{Host, ObjectRef};

/// How many objects are being prefetched at once.
const PREFETCH_DEPTH: usize = 8;

/// What marking found.
pub(crate) struct Marked<'a> {
    pub live: Bitmap<'a>,
    /// Whether clearing every soft reference might free more.
    pub kept_soft: bool,
}

/// Marks all that is reachable, and settles the references.
pub(crate) fn mark<'a>(spaces: &'a Spaces, discovery: Discovery, host: &mut impl Host) -> Marked<'a> {
    let mut marker =
        Marker { live: Bitmap::new(spaces), stack: Vec::new(), arrays: ArrayQueue::default(), discovery };
    let mut visit = |root: &mut u32| marker.reach(ObjectRef::from_bits(*root));
    host.roots(&mut visit);
    host.old_roots(&mut visit);
    marker.drain();
    references::process(&mut marker, host);
    Marked { live: marker.live, kept_soft: marker.discovery.kept_soft() }
}

struct Marker<'a> {
    live: Bitmap<'a>,
    stack: Vec<ObjectRef>,
    arrays: ArrayQueue,
    discovery: Discovery,
}

impl Marker<'_> {
    #[inline(always)]
    fn reach(&mut self, object: Option<ObjectRef>) {
        if let Some(object) = object
            && self.live.mark(object)
        {
            self.stack.push(object);
        }
    }

    #[inline(always)]
    fn reach_all(&mut self, slots: Range<usize>) {
        Slot::all(slots).rev().for_each(|slot| self.reach(slot.get()));
    }

    fn drain(&mut self) {
        let mut queue = [None; PREFETCH_DEPTH];
        let (mut entered, mut left) = (0, 0);
        loop {
            while entered - left < PREFETCH_DEPTH
                && let Some(object) = self.stack.pop()
            {
                prefetch(object.address());
                queue[entered % PREFETCH_DEPTH] = Some(object);
                entered += 1;
            }
            if let Some(object) = queue[left % PREFETCH_DEPTH].take() {
                left += 1;
                self.scan(object);
            } else if let Some(slice) = self.arrays.next_slice() {
                self.reach_all(slice);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectRef) {
        let shape = object.shape();
        self.live.mark_range(object.address()..object.address() + shape.size_of(object));
        self.reach(shape.mirror_object());
        match shape.kind {
            Kind::Small => object.for_each_mapped_slot(shape.reference_map, |slot| self.reach(slot.get())),
            Kind::PrimitiveArray => {}
            Kind::ReferenceArray => {
                let slice = self.arrays.first_slice(object.elements());
                self.reach_all(slice);
            }
            Kind::Large | Kind::Mirror | Kind::Reference => self.scan_unusual(object),
        }
    }

    #[inline(never)]
    fn scan_unusual(&mut self, object: ObjectRef) {
        let referent = self.discovery.discover(object, |referent| !self.live.is_marked(referent));
        object.for_each_slot(|slot| {
            if Some(slot) != referent {
                self.reach(slot.get());
            }
        });
    }
}

impl Tracer for Marker<'_> {
    fn reached(&self, object: ObjectRef) -> Option<ObjectRef> {
        self.live.is_marked(object).then_some(object)
    }

    fn revive(&mut self, slot: Slot) {
        self.reach(slot.get());
        self.drain();
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }
}
