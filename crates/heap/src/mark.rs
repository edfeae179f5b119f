//! Marks every word of each reachable object in a side bitmap, for a compaction or a sweep.
//!
//! Finding an object sets its first bit, which touches only the bitmap, and stacks it. On its way off the
//! stack it waits in a short queue while it is prefetched; then the rest of its bits are set and its slots
//! are followed. It also marks its class's mirror, so a class is unloaded only when it has no instances.

use std::ops::Range;

use os::prefetch;

use crate::bitmap::Bitmap;
use crate::gang::{Gang, Tracer, Worker};
use crate::references::{self, Discovery, Reachability};
use crate::shape::Kind;
use crate::slot::Slot;
use crate::work::{Task, Work, WorkList, first_slice};
use crate::{Host, ObjectRef};

/// How many objects are being prefetched at once.
const PREFETCH_DEPTH: usize = 16;

/// How far marking has come.
#[derive(Default)]
pub(crate) struct Progress {
    /// The objects that are found and not yet scanned.
    pub list: WorkList,
    pub discovery: Discovery,
    /// The bytes of those that are scanned.
    pub marked: usize,
}

pub(crate) struct Marker<'a> {
    pub live: Bitmap<'a>,
    /// Objects from this address on are taken to be alive, and are not looked at.
    pub limit: usize,
    pub gang: Gang,
    pub progress: Progress,
}

impl Marker<'_> {
    /// Marks all that is reachable, and settles the references.
    pub fn mark_all(&mut self, host: &mut impl Host) {
        self.reach_roots(host);
        self.gang.trace(self, None);
        references::process(self, host);
    }

    pub fn reach_roots(&mut self, host: &mut impl Host) {
        let mut visit = |root: &mut u32| self.reach::<false>(ObjectRef::from_bits(*root));
        host.roots(&mut visit);
        host.old_roots(&mut visit);
    }

    /// Follows all that an object beyond the limit holds, its referent too.
    pub fn reach_from_outside(&mut self, object: ObjectRef) {
        self.reach::<false>(object.shape().mirror_object());
        object.for_each_slot(|slot| self.reach::<false>(slot.get()));
    }

    /// Follows the slots in `bounds` of an object that has been found.
    #[inline(always)]
    pub fn rescan<const SHARED: bool>(&mut self, object: ObjectRef, bounds: &Range<usize>) {
        if object.shape().kind == Kind::Reference {
            self.scan_unusual::<SHARED>(object);
        } else {
            object.for_each_slot_in(bounds, |slot| self.reach::<SHARED>(slot.get()));
        }
    }

    #[inline(always)]
    fn reach<const SHARED: bool>(&mut self, object: Option<ObjectRef>) {
        if let Some(object) = object
            && object.address() < self.limit
            && self.live.mark::<SHARED>(object)
        {
            self.progress.list.push(Task::one(object.address()));
        }
    }

    #[inline(never)]
    fn reach_run<const SHARED: bool>(&mut self, slots: Range<usize>) {
        let slice = first_slice(&mut self.progress.list, slots);
        // The bits of an array's elements are far apart, and an atomic instruction would wait for each.
        Slot::all(slice.clone()).for_each(|slot| self.live.prefetch(slot.target_address()));
        Slot::all(slice).rev().for_each(|slot| self.reach::<SHARED>(slot.get()));
    }

    #[inline(always)]
    fn scan<const SHARED: bool>(&mut self, object: ObjectRef) {
        let shape = object.shape();
        let size = shape.size_of(object);
        self.live.mark_range::<SHARED>(object.address()..object.address() + size);
        self.progress.marked += size;
        self.reach::<SHARED>(shape.mirror_object());
        match shape.kind {
            Kind::Small => {
                object.for_each_mapped_slot(shape.reference_map, |slot| self.reach::<SHARED>(slot.get()));
            }
            Kind::PrimitiveArray => {}
            Kind::ReferenceArray => self.reach_run::<SHARED>(object.elements()),
            Kind::Large | Kind::Mirror | Kind::Reference => self.scan_unusual::<SHARED>(object),
        }
    }

    #[inline(never)]
    fn scan_unusual<const SHARED: bool>(&mut self, object: ObjectRef) {
        let may_die = |it: ObjectRef| it.address() < self.limit && !self.live.is_marked(it.address());
        let referent = self.progress.discovery.discover(object, may_die);
        object.for_each_slot(|slot| {
            if Some(slot) != referent {
                self.reach::<SHARED>(slot.get());
            }
        });
    }
}

impl Worker for Marker<'_> {
    fn helper(&self) -> Self {
        Self {
            progress: Progress { discovery: self.progress.discovery.helper(), ..Progress::default() },
            ..*self
        }
    }

    fn absorb(&mut self, helper: Self) {
        self.progress.list.extend(helper.progress.list);
        self.progress.discovery.absorb(helper.progress.discovery);
        self.progress.marked += helper.progress.marked;
    }
}

impl Tracer for Marker<'_> {
    fn list(&mut self) -> &mut WorkList {
        &mut self.progress.list
    }

    fn step<const SHARED: bool>(&mut self, tasks: usize) {
        let mut queue = [None; PREFETCH_DEPTH];
        let (mut entered, mut left) = (0, 0);
        loop {
            while entered - left < PREFETCH_DEPTH
                && entered < tasks
                && let Some(task) = self.progress.list.pop()
            {
                prefetch(task.address());
                queue[entered % PREFETCH_DEPTH] = Some(task);
                entered += 1;
            }
            match queue[left % PREFETCH_DEPTH].take().map(Task::work) {
                Some(Work::One(address)) => self.scan::<SHARED>(ObjectRef::from_address(address)),
                Some(Work::Run(slots)) => self.reach_run::<SHARED>(slots),
                None => return,
            }
            left += 1;
        }
    }
}

impl Reachability for Marker<'_> {
    fn reached(&self, object: ObjectRef) -> Option<ObjectRef> {
        (object.address() >= self.limit || self.live.is_marked(object.address())).then_some(object)
    }

    fn revive(&mut self, slots: impl Iterator<Item = Slot>) {
        slots.for_each(|slot| self.reach::<false>(slot.get()));
        self.gang.trace(self, None);
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.progress.discovery
    }
}
