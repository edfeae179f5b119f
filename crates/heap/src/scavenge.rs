//! The minor collection: copies what lives in Eden and the occupied survivor.
//!
//! 1. The dirty cards of old and the host's roots give the first young objects.
//! 2. Each is copied to the spare survivor, one collection older, or to old if it has reached the tenuring
//!    threshold or the survivor is full. Its old header then forwards to the copy.
//! 3. The copy's slots that name young objects go on a stack, and their targets are prefetched. Working
//!    depth first puts an object beside its children, which Cheney's queue would not.
//! 4. A slot in old that still names a young object afterwards has its card dirtied again.
//!
//! An object that fits nowhere is forwarded to itself and scanned in place. Every reachable slot is then
//! still right, though young can no longer be walked; the full collection that must follow needs no more.

use std::ops::Range;

use os::prefetch;

use crate::card::{self, CARD_SIZE, card_start};
use crate::object::Header;
use crate::references::{self, Discovery, Tracer};
use crate::shape::Kind;
use crate::slot::{ArrayQueue, Slot};
use crate::spaces::Spaces;
use crate::tenuring::AgeTable;
use crate::{Collection, Host, ObjectRef, REFERENCE_SHIFT, REFERENCE_SIZE, mark_card};

/// Dirty cards are found and prefetched this many at a time, so that their cache misses overlap.
const CARD_BATCH: usize = 16;
const CACHE_LINE: usize = 64;

/// What a minor collection found.
pub(crate) struct Scavenged {
    pub ages: AgeTable,
    pub promotion_failed: bool,
}

/// Runs a minor collection. Unless promotion fails, Eden is then empty and the survivors have swapped.
pub(crate) fn scavenge(
    spaces: &Spaces,
    threshold: u8,
    discovery: Discovery,
    host: &mut impl Host,
) -> Scavenged {
    let mut scavenger = Scavenger {
        spaces,
        young: spaces.young(),
        survivor_start: spaces.spare_survivor().start.get(),
        survivor: spaces.spare_survivor().free(),
        old: spaces.old.free(),
        threshold,
        slots: Vec::with_capacity(CARD_SIZE),
        arrays: ArrayQueue::default(),
        discovery,
        result: Scavenged { ages: AgeTable::default(), promotion_failed: false },
    };
    scavenger.scan_cards(spaces.old.objects());
    host.roots(&mut |root| {
        if let Some(object) = ObjectRef::from_bits(*root).filter(|&object| scavenger.is_condemned(object)) {
            *root = scavenger.evacuate(object).bits();
        }
    });
    scavenger.drain();
    references::process(&mut scavenger, host);
    references::sweep_weak_roots(host, Collection::Minor, |object| scavenger.reached(object));

    spaces.old.top.set(scavenger.old.start);
    spaces.spare_survivor().top.set(scavenger.survivor.start);
    if !scavenger.result.promotion_failed {
        spaces.eden.clear();
        spaces.survivor().clear();
        spaces.swap_survivors();
    }
    scavenger.result
}

struct Scavenger<'a> {
    spaces: &'a Spaces,
    young: Range<usize>,
    survivor_start: usize,
    /// The free part of the survivor that is being filled.
    survivor: Range<usize>,
    /// The free part of old.
    old: Range<usize>,
    threshold: u8,
    /// Slots that name condemned objects. No slot is pushed twice.
    slots: Vec<Slot>,
    arrays: ArrayQueue,
    discovery: Discovery,
    result: Scavenged,
}

impl Scavenger<'_> {
    /// Whether `object` is in the spaces that are being emptied.
    #[inline(always)]
    fn is_condemned(&self, object: ObjectRef) -> bool {
        let address = object.address();
        address >= self.young.start && !(self.survivor_start..self.survivor.start).contains(&address)
    }

    fn scan_cards(&mut self, old: Range<usize>) {
        // Promotion may dirty the last, partly filled card again, so it is cleaned before any is done.
        let whole_cards_end = card_start(old.end);
        if whole_cards_end < old.end && card::take_dirty(whole_cards_end..old.end).is_some() {
            self.scan_objects(whole_cards_end..old.end);
        }
        let mut next = old.start;
        while next < whole_cards_end {
            let (mut batch, mut count) = ([0; CARD_BATCH], 0);
            while count < CARD_BATCH {
                let Some(card) = card::take_dirty(next..whole_cards_end) else {
                    next = whole_cards_end;
                    break;
                };
                (card..card + CARD_SIZE).step_by(CACHE_LINE).for_each(prefetch);
                prefetch(self.spaces.starts.covering(card).address());
                (batch[count], count, next) = (card, count + 1, card + CARD_SIZE);
            }
            for &card in &batch[..count] {
                if self.may_name_young(card) {
                    self.scan_objects(card..card + CARD_SIZE);
                }
            }
            self.drain();
        }
    }

    /// Whether any word on a card looks like a young reference. Most dirty cards only saw stores of old
    /// ones, and this vectorised test is much cheaper than parsing their objects.
    #[inline(always)]
    fn may_name_young(&self, card: usize) -> bool {
        let first = (self.young.start >> REFERENCE_SHIFT) as u32;
        let count = (self.young.len() >> REFERENCE_SHIFT) as u32;
        // SAFETY: the card lies wholly below old's top, and nothing writes to it during the test.
        let words = unsafe { &*(card as *const [u32; CARD_SIZE / REFERENCE_SIZE]) };
        words.iter().fold(false, |any, word| any | (word.wrapping_sub(first) < count))
    }

    /// Pushes the slots in `bounds`, which start at a card of old. Referents there count as strong.
    fn scan_objects(&mut self, bounds: Range<usize>) {
        let mut address = self.spaces.starts.covering(bounds.start).address();
        while address < bounds.end {
            let object = ObjectRef::from_address(address);
            address += object.size();
            object.for_each_slot_in(&bounds, |slot| self.push(slot));
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        let target = (slot.bits() as usize) << REFERENCE_SHIFT;
        if target >= self.young.start {
            prefetch(target);
            self.slots.push(slot);
        }
    }

    #[inline(always)]
    fn push_all(&mut self, slots: Range<usize>) {
        Slot::all(slots).rev().for_each(|slot| self.push(slot));
    }

    /// The copy loop.
    fn drain(&mut self) {
        loop {
            while let Some(slot) = self.slots.pop() {
                let copy = slot.get().map(|object| self.evacuate(object));
                slot.set(copy);
                if slot.address() < self.young.start
                    && copy.is_some_and(|it| it.address() >= self.young.start)
                {
                    mark_card(slot.address());
                }
            }
            let Some(slice) = self.arrays.next_slice() else { return };
            self.push_all(slice);
        }
    }

    /// Returns the new place of a condemned object, and moves it there if this is the first visit.
    #[inline(always)]
    fn evacuate(&mut self, object: ObjectRef) -> ObjectRef {
        let header = object.header();
        if let Some(copy) = header.forwardee(object) {
            return copy;
        }
        let shape = object.shape();
        let (size, kind, reference_map) = (shape.size_of(object), shape.kind, shape.reference_map);
        let (address, new_header);
        if header.age() < self.threshold && size <= self.survivor.end - self.survivor.start {
            (address, new_header) = (self.survivor.start, header.older());
            self.survivor.start += size;
            self.result.ages[usize::from(new_header.age())] += size;
        } else if size <= self.old.end - self.old.start || self.extend_old(size) {
            (address, new_header) = (self.old.start, header.plain());
            self.old.start += size;
            self.spaces.starts.record(address, size);
        } else {
            return self.leave_in_place(object, header);
        }
        let copy = object.copy_to(address, size, new_header);
        object.set_header(header.forwarded_to(copy));
        match kind {
            Kind::Small => copy.for_each_mapped_slot(reference_map, |slot| self.push(slot)),
            Kind::PrimitiveArray => {}
            _ => self.scan(copy),
        }
        copy
    }

    /// Pushes the slots of any object that has reached its final place.
    #[inline(never)]
    fn scan(&mut self, object: ObjectRef) {
        if object.shape().kind == Kind::ReferenceArray {
            let slice = self.arrays.first_slice(object.elements());
            return self.push_all(slice);
        }
        let referent = self.discovery.discover(object, |referent| referent.address() >= self.young.start);
        object.for_each_slot(|slot| {
            if Some(slot) != referent {
                self.push(slot);
            }
        });
    }

    #[cold]
    fn extend_old(&mut self, size: usize) -> bool {
        let extended = self.spaces.extend_old(self.old.start + size);
        self.old.end = self.spaces.old.end.get();
        extended
    }

    #[cold]
    fn leave_in_place(&mut self, object: ObjectRef, header: Header) -> ObjectRef {
        self.result.promotion_failed = true;
        object.set_header(header.self_forwarded());
        self.scan(object);
        object
    }
}

impl Tracer for Scavenger<'_> {
    #[inline]
    fn reached(&self, object: ObjectRef) -> Option<ObjectRef> {
        if self.is_condemned(object) { object.header().forwardee(object) } else { Some(object) }
    }

    fn revive(&mut self, slot: Slot) {
        self.push(slot);
        self.drain();
    }

    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }
}
