//! Finding the slots of old that name young objects.

use std::ops::Range;

use os::{CACHE_LINE, MIB, prefetch};

use crate::card::{self, CARD_SIZE, CardState};
use crate::gang::{Gang, Worker};
use crate::old::OldObjects;
use crate::shape::Kind;
use crate::slot::Slot;
use crate::spaces::Spaces;
use crate::work::{Task, WorkList};
use crate::{REFERENCE_SHIFT, REFERENCE_SIZE};

/// How much of old a thread takes at a time.
const STRIPE: usize = 2 * MIB;
/// Dirty cards are found and prefetched this many at a time, so that their cache misses overlap.
const BATCH: usize = 16;
/// A card of an array with young references in more lines than this is listed as one run.
const CROWDED: u32 = 6;

/// Lists those slots, referents included, and leaves each dirty card in the state `cleaned`.
pub(super) fn scan(spaces: &Spaces, gang: Gang, cleaned: CardState) -> WorkList {
    let stripes = card::unsealed_stripes(spaces.old.objects(), STRIPE);
    let mut scanner =
        Scanner { spaces, objects: OldObjects::new(spaces), young: spaces.young(), found: Vec::new() };
    gang.for_each(&mut scanner, stripes.len(), |scanner, index, _| {
        scanner.scan_stripe(stripes[index].clone(), cleaned);
    });
    scanner.found
}

struct Scanner<'a> {
    spaces: &'a Spaces,
    objects: OldObjects<'a>,
    young: Range<usize>,
    found: WorkList,
}

impl Worker for Scanner<'_> {
    fn helper(&self) -> Self {
        Self { objects: self.objects.clone(), young: self.young.clone(), found: Vec::new(), ..*self }
    }

    fn absorb(&mut self, helper: Self) {
        self.found.extend(helper.found);
    }
}

impl Scanner<'_> {
    fn scan_stripe(&mut self, stripe: Range<usize>, cleaned: CardState) {
        // A card is scanned once as many others have been prefetched.
        let (mut queue, mut next) = ([None; BATCH], stripe.start);
        let mut turn = 0;
        while next < stripe.end
            && let Some(card) = card::take_dirty(next..stripe.end, cleaned)
        {
            (card..card + CARD_SIZE).step_by(CACHE_LINE).for_each(prefetch);
            self.spaces.starts.prefetch(card);
            if let Some(ready) = queue[turn % BATCH].replace(card) {
                self.scan_card(ready, stripe.end);
            }
            (next, turn) = (card + CARD_SIZE, turn + 1);
        }
        queue.into_iter().flatten().for_each(|card| self.scan_card(card, stripe.end));
    }

    #[inline(always)]
    fn scan_card(&mut self, card: usize, end: usize) {
        let mut lines = self.suspect_lines(card);
        if lines == 0 {
            return;
        }
        let (young_start, found) = (self.young.start, &mut self.found);
        let bounds = card..end.min(card + (lines.ilog2() as usize + 1) * CACHE_LINE);
        self.objects.for_each_in(&bounds, |object| {
            let is_array = object.shape().kind == Kind::ReferenceArray;
            let is_all_array =
                is_array && object.elements().start <= card && bounds.end <= object.elements().end;
            if is_all_array && lines.count_ones() > CROWDED {
                return found.push(Task::run(bounds.clone()));
            }
            let mut note = |slot: Slot| {
                if slot.target_address() >= young_start {
                    found.push(Task::one(slot.address()));
                }
            };
            if !is_all_array {
                return object.for_each_slot_in(&bounds, note);
            }
            while lines != 0 {
                let line = card + lines.trailing_zeros() as usize * CACHE_LINE;
                Slot::all(line..bounds.end.min(line + CACHE_LINE)).for_each(&mut note);
                lines &= lines - 1;
            }
        });
    }

    /// A bit for each cache line of a card with a word that looks like a young reference. Most dirty cards only saw
    /// stores of old ones, and this vectorised test is much cheaper than parsing their objects.
    #[inline(always)]
    fn suspect_lines(&self, card: usize) -> u8 {
        type Line = [u32; CACHE_LINE / REFERENCE_SIZE];
        let first = (self.young.start >> REFERENCE_SHIFT) as u32;
        let count = (self.young.len() >> REFERENCE_SHIFT) as u32;
        // SAFETY: the card is committed, and no object of old is written to during the scan.
        let lines = unsafe { &*(card as *const [Line; CARD_SIZE / CACHE_LINE]) };
        let is_suspect =
            |line: &Line| line.iter().fold(false, |any, word| any | (word.wrapping_sub(first) < count));
        lines.iter().rev().fold(0, |bits, line| bits << 1 | u8::from(is_suspect(line)))
    }
}
