//! The card table and the write barrier.
//!
//! Invariant: when a minor collection starts to scan, every slot in old that names a young object lies on a
//! dirty card. The barrier does not filter, so young has cards too; nothing reads them.
//!
//! Most of a large old is not written to for long. Its cards are then [sealed](os::sealing), so that no pause reads them.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

pub use os::layout::CARD_SHIFT;
use os::layout::{CARD_TABLE, HEAP};
use os::sealing;
pub(crate) use protocols::card::State as CardState;

/// What the barrier writes to a card.
pub const DIRTY_CARD: u8 = CardState::Dirty as u8;

/// The bytes that a card covers.
pub(crate) const CARD_SIZE: usize = 1 << CARD_SHIFT;
/// The bytes of the heap whose cards are sealed together.
const SEALED_SIZE: usize = sealing::PART << CARD_SHIFT;

/// The address of the card that covers `address`.
#[inline(always)]
fn card_of(address: usize) -> usize {
    CARD_TABLE.start + (address >> CARD_SHIFT)
}

#[inline(always)]
fn card<'a>(address: usize) -> &'a AtomicU8 {
    // SAFETY: the heap maps the cards of all its objects.
    unsafe { AtomicU8::from_ptr(card_of(address) as *mut u8) }
}

/// The write barrier: call it after storing a reference at `slot_address`, in the heap.
#[inline(always)]
pub fn mark_card(slot_address: usize) {
    debug_assert!(HEAP.contains(&slot_address));
    protocols::card::mark(card(slot_address));
}

/// The write barrier for a bulk store to the addresses `slots`.
#[inline]
pub fn mark_cards(slots: Range<usize>) {
    if !slots.is_empty() {
        (card_start(slots.start)..slots.end).step_by(CARD_SIZE).for_each(mark_card);
    }
}

/// The first address on the same card as `address`.
#[inline(always)]
pub(crate) fn card_start(address: usize) -> usize {
    address & !(CARD_SIZE - 1)
}

/// The addresses of the cards that cover `range`.
pub(crate) fn cards_of(range: Range<usize>) -> Range<usize> {
    card_of(range.start)..card_of(range.end.next_multiple_of(CARD_SIZE))
}

/// Lends the cards that cover `range`, which is committed. The world must be stopped.
#[inline(always)]
fn with_cards<R>(range: Range<usize>, use_cards: impl FnOnce(&mut [u8]) -> R) -> R {
    let cards = cards_of(range);
    // SAFETY: the cards are mapped, no other thread has these, and the callers below mark none meanwhile.
    use_cards(unsafe { std::slice::from_raw_parts_mut(cards.start as *mut u8, cards.len()) })
}

/// Whether the card that covers `address` is dirty.
pub(crate) fn is_dirty(address: usize) -> bool {
    card(address).load(Relaxed) == DIRTY_CARD
}

/// Puts the first dirty card of `range` in the state `cleaned`, and returns the first address that it covers.
#[inline]
pub(crate) fn take_dirty(range: Range<usize>, cleaned: CardState) -> Option<usize> {
    let first = card_start(range.start);
    with_cards(range, |cards| {
        let index = if *cards.first()? == DIRTY_CARD { 0 } else { memchr::memchr(DIRTY_CARD, cards)? };
        cards[index] = cleaned as u8;
        Some(first + index * CARD_SIZE)
    })
}

/// Cleans each stale card of `range`, and visits the first address that it covers. If `with_dirty`, it visits the dirty
/// ones too. The program may be running, and `range` starts at a multiple of eight cards.
#[inline(always)]
pub(crate) fn take_stale(range: Range<usize>, with_dirty: bool, mut visit: impl FnMut(usize)) {
    const GROUP: usize = size_of::<u64>() * CARD_SIZE;
    for group in range.clone().step_by(GROUP) {
        // SAFETY: the word is aligned, and cards are committed by the page.
        if unsafe { AtomicU64::from_ptr(card_of(group) as *mut u64) }.load(Relaxed) == 0 {
            continue;
        }
        for address in (group..range.end.min(group + GROUP)).step_by(CARD_SIZE) {
            if protocols::card::take_for_marker(card(address), with_dirty) {
                visit(address);
            }
        }
    }
}

/// Cleans every card of `range`.
pub(crate) fn clean(range: Range<usize>) {
    sealing::unseal_all();
    with_cards(range, |cards| cards.fill(CardState::Clean as u8));
}

/// Seals each whole part of `old` in which every card is clean. The world must be stopped.
pub(crate) fn seal_clean(old: Range<usize>) {
    if old.len() < SEALED_SIZE || !sealing::is_possible() {
        return;
    }
    let is_clean = |cards: &mut [u8]| memchr::memchr2(DIRTY_CARD, CardState::Stale as u8, cards).is_none();
    for part in (old.start..=old.end - SEALED_SIZE).step_by(SEALED_SIZE) {
        if !is_sealed(part) && with_cards(part..part + SEALED_SIZE, is_clean) {
            sealing::seal(card_of(part));
        }
    }
}

/// Whether the card that covers `address` is in a sealed part, and so is clean.
pub(crate) fn is_sealed(address: usize) -> bool {
    sealing::is_sealed(card_of(address))
}

/// Cuts what is not sealed of `old` into stripes of `size` bytes.
pub(crate) fn unsealed_stripes(old: Range<usize>, size: usize) -> Vec<Range<usize>> {
    let parts = old.clone().step_by(SEALED_SIZE).filter(|&part| !is_sealed(part));
    let starts = parts.flat_map(|part| (part..old.end.min(part + SEALED_SIZE)).step_by(size));
    starts.map(|start| start..old.end.min(start + size)).collect()
}
