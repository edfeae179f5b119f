//! One thread's part of the copying.
//!
//! An object is [claimed](protocols::forwarding) before it is copied, since the swap waits for every store before it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use os::{CACHE_LINE, KIB, prefetch};

use super::{Plan, Scavenged};
use crate::gang::{Tracer, Worker};
use crate::object::Header;
use crate::old::Promoter;
use crate::references::{Discovery, Reachability};
use crate::shape::Kind;
use crate::slot::Slot;
use crate::space::Buffer;
use crate::spaces::Spaces;
use crate::work::{Task, Work, WorkList, first_slice};
use crate::{ObjectRef, mark_card};

/// How much of the survivor a thread takes at once.
const BUFFER_SIZE: usize = 16 * KIB;
/// With this much left, a buffer is kept, and an object that does not fit goes beside it.
const WORTH_KEEPING: usize = 512;
/// Seeds are taken, and their targets prefetched, this many at a time.
const SEED_BATCH: usize = 16;
/// What is prefetched around a seed's target, since objects that were made together tend to lie and survive together.
const NEIGHBOURHOOD: Range<isize> = -4..2;
/// How far ahead of the copies their memory is prefetched.
const WRITING_AHEAD: usize = 8 * CACHE_LINE;

/// The slots that the cards gave.
pub(super) struct Seeds {
    tasks: WorkList,
    taken: AtomicUsize,
}

impl Seeds {
    pub fn new(tasks: WorkList) -> Self {
        Self { tasks, taken: AtomicUsize::new(0) }
    }

    fn take(&self) -> Option<&[Task]> {
        let mut batches = self.tasks.get(self.taken.fetch_add(SEED_BATCH, Relaxed)..)?.chunks(SEED_BATCH);
        let batch = batches.next();
        batches.next().into_iter().flatten().for_each(|task| prefetch(task.address()));
        batch
    }
}

pub(super) struct Scavenger<'a> {
    spaces: &'a Spaces,
    plan: Plan,
    seeds: &'a Seeds,
    young_start: usize,
    survivor: Buffer,
    old: Promoter,
    /// Slots that name condemned objects. No slot is listed twice.
    list: WorkList,
    discovery: Discovery,
    result: Scavenged,
}

impl<'a> Scavenger<'a> {
    pub fn new(spaces: &'a Spaces, plan: Plan, seeds: &'a Seeds, discovery: Discovery) -> Self {
        let (young_start, old) = (spaces.young().start, Promoter::default());
        let (survivor, list, result) = Default::default();
        Self { spaces, plan, seeds, young_start, survivor, old, list, discovery, result }
    }

    pub fn finish(mut self) -> Scavenged {
        self.retire_survivor_buffer();
        self.old.finish(self.spaces);
        self.result
    }

    /// Whether `object` is in the spaces that are being emptied.
    #[inline(always)]
    fn is_condemned(&self, object: ObjectRef) -> bool {
        let address = object.address();
        address >= self.young_start && !self.spaces.spare_survivor().committed().contains(&address)
    }

    /// No other thread is at work.
    pub fn update_root(&mut self, root: &mut u32) {
        self.result.roots += 1;
        if let Some(object) = ObjectRef::from_bits(*root).filter(|&object| self.is_condemned(object)) {
            *root = self.evacuate::<false>(object).bits();
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        let target = slot.target_address();
        if target >= self.young_start {
            prefetch(target);
            self.list.push(Task::one(slot.address()));
        }
    }

    #[inline(never)]
    fn push_run(&mut self, slots: Range<usize>) {
        Slot::all(first_slice(&mut self.list, slots)).rev().for_each(|slot| self.push(slot));
    }

    /// False if there are none left.
    #[inline(never)]
    fn take_seeds(&mut self) -> bool {
        let Some(batch) = self.seeds.take() else { return false };
        for &task in batch.iter().rev() {
            match task.work() {
                Work::One(slot) => {
                    let target = Slot::at(slot).target_address();
                    NEIGHBOURHOOD
                        .for_each(|line| prefetch(target.wrapping_add_signed(line * CACHE_LINE as isize)));
                    self.push(Slot::at(slot));
                }
                Work::Run(_) => self.list.push(task),
            }
        }
        true
    }

    /// Returns the new place of a condemned object, and moves it there if this is the first visit.
    #[inline(always)]
    fn evacuate<const SHARED: bool>(&mut self, object: ObjectRef) -> ObjectRef {
        let header = object.header();
        if let Some(copy) = header.forwardee(object) {
            return copy;
        }
        let shape = object.shape();
        let (size, kind, reference_map) = (shape.size_of(object), shape.kind, shape.reference_map);
        let copy;
        if header.age() < self.plan.threshold
            && let Some(address) = self.survivor.take(size).or_else(|| self.allocate_in_survivor(size))
        {
            copy = ObjectRef::from_address(address);
            if let Err(winner) = object.forward::<SHARED>(header, header.forwarded_to(copy)) {
                self.survivor.give_back(address..address + size).inspect(Header::fill);
                return winner;
            }
            prefetch(address + size + WRITING_AHEAD);
            object.copy_to(address, size, header.older());
            self.result.ages[usize::from(header.older().age())] += size;
        } else if let Some(address) =
            self.old.buffer.take(size).or_else(|| self.old.allocate(self.spaces, size))
        {
            copy = ObjectRef::from_address(address);
            if let Err(winner) = object.forward::<SHARED>(header, header.forwarded_to(copy)) {
                self.take_back_promotion(address..address + size);
                return winner;
            }
            prefetch(self.old.buffer.end().min(address + size + WRITING_AHEAD));
            object.copy_to(address, size, header.plain());
            self.spaces.starts.record(address, size);
            self.result.promoted += size;
        } else {
            return self.leave_in_place(object, header);
        }
        match kind {
            Kind::Small => copy.for_each_mapped_slot(reference_map, |slot| self.push(slot)),
            Kind::PrimitiveArray => {}
            _ => self.scan(copy),
        }
        copy
    }

    /// Lists the slots of any object that has reached its final place.
    #[inline(never)]
    fn scan(&mut self, object: ObjectRef) {
        if object.shape().kind == Kind::ReferenceArray {
            return self.push_run(object.elements());
        }
        let referent = self.discovery.discover(object, |referent| referent.address() >= self.young_start);
        object.for_each_slot(|slot| {
            if Some(slot) != referent {
                self.push(slot);
            }
        });
    }

    #[inline(never)]
    fn allocate_in_survivor(&mut self, size: usize) -> Option<usize> {
        let space = self.spaces.spare_survivor();
        if size >= self.plan.large_size {
            return None;
        } else if self.survivor.len() >= WORTH_KEEPING && self.survivor.end() != space.top.get() {
            return space.claim(size, size).map(|claimed| claimed.start);
        }
        self.retire_survivor_buffer();
        let claimed = space.claim(size, size.max(BUFFER_SIZE));
        if claimed.is_none() && size < WORTH_KEEPING {
            // It is full, and need not be asked again.
            self.plan.threshold = 0;
        }
        self.survivor = claimed?.into();
        self.survivor.take(size)
    }

    fn retire_survivor_buffer(&mut self) {
        let rest: Range<usize> = std::mem::take(&mut self.survivor).into();
        if !rest.is_empty() && !self.spaces.spare_survivor().unclaim(&rest) {
            Header::fill(&rest);
        }
    }

    #[cold]
    fn take_back_promotion(&mut self, copy: Range<usize>) {
        if let Some(apart) = self.old.buffer.give_back(copy) {
            self.old.retire(self.spaces, apart);
        }
    }

    #[cold]
    fn leave_in_place(&mut self, object: ObjectRef, header: Header) -> ObjectRef {
        if let Err(winner) = object.forward::<true>(header, header.self_forwarded()) {
            return winner;
        }
        self.result.promotion_failed = true;
        self.scan(object);
        object
    }
}

impl Worker for Scavenger<'_> {
    fn helper(&self) -> Self {
        Self::new(self.spaces, self.plan, self.seeds, self.discovery.helper())
    }

    fn absorb(&mut self, mut helper: Self) {
        self.discovery.absorb(std::mem::take(&mut helper.discovery));
        let Scavenged { ages, promoted, promotion_failed, .. } = helper.finish();
        self.result.ages.iter_mut().zip(ages).for_each(|(own, theirs)| *own += theirs);
        self.result.promoted += promoted;
        self.result.promotion_failed |= promotion_failed;
    }
}

impl Tracer for Scavenger<'_> {
    fn list(&mut self) -> &mut WorkList {
        &mut self.list
    }

    /// The copy loop.
    fn step<const SHARED: bool>(&mut self, tasks: usize) {
        for _ in 0..tasks {
            match self.list.pop().map(Task::work) {
                Some(Work::One(slot)) => {
                    let slot = Slot::at(slot);
                    let Some(object) = slot.get() else { continue };
                    let copy = self.evacuate::<SHARED>(object);
                    slot.set(Some(copy));
                    if slot.address() < self.young_start && copy.address() >= self.young_start {
                        mark_card(slot.address());
                    }
                }
                Some(Work::Run(slots)) => self.push_run(slots),
                None if self.take_seeds() => {}
                None => return,
            }
        }
        while self.list.is_empty() && self.take_seeds() {}
    }
}

impl Reachability for Scavenger<'_> {
    #[inline]
    fn reached(&self, object: ObjectRef) -> Option<ObjectRef> {
        if self.is_condemned(object) { object.header().forwardee(object) } else { Some(object) }
    }

    fn revive(&mut self, slots: impl Iterator<Item = Slot>) {
        slots.for_each(|slot| self.push(slot));
        self.plan.gang.trace(self, None);
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }
}
