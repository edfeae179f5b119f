//! The card table and the write barrier.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use os::layout::{CARD_TABLE, HEAP};

/// A card covers `1 << CARD_SHIFT` bytes of the heap.
pub const CARD_SHIFT: u32 = 9;
/// What the barrier writes to a card. A clean card is 0.
pub const DIRTY_CARD: u8 = 1;

/// The address of the card that covers `address`.
#[inline(always)]
fn card_of(address: usize) -> usize {
    CARD_TABLE.start + (address >> CARD_SHIFT)
}

/// The write barrier: call it after storing a reference at `slot_address`, in the heap.
#[inline(always)]
pub fn mark_card(slot_address: usize) {
    debug_assert!(HEAP.contains(&slot_address));
    // SAFETY: the heap maps the cards of all its objects.
    unsafe { AtomicU8::from_ptr(card_of(slot_address) as *mut u8) }.store(DIRTY_CARD, Relaxed);
}

/// The write barrier for a bulk store to the addresses `slots`.
#[inline]
pub fn mark_cards(slots: Range<usize>) {
    if !slots.is_empty() {
        let first = slots.start >> CARD_SHIFT << CARD_SHIFT;
        (first..slots.end).step_by(1 << CARD_SHIFT).for_each(mark_card);
    }
}
