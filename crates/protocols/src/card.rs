//! How a card tells of stores.
//!
//! The program makes a card dirty, only a pause makes it anything else, and the marker only cleans a stale one. So a store
//! that the marker may not have seen leaves its card dirty until the next pause, and the barrier needs no fence.

use std::sync::atomic::Ordering::Relaxed;

use crate::Atomic;

/// What a card holds.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum State {
    /// Nothing is to be done.
    Clean = 0,
    /// A reference has been stored since the last minor collection.
    Dirty = 1,
    /// It was dirty, and a minor collection has dealt with it, but the concurrent marker has not.
    Stale = 2,
}

/// The write barrier.
#[inline(always)]
pub fn mark(card: &impl Atomic<u8>) {
    card.store(State::Dirty as u8, Relaxed);
}

/// Cleans the card if it is stale, and says whether the marker is to scan it. Only in a pause is a dirty one worth that.
#[inline(always)]
pub fn take_for_marker(card: &impl Atomic<u8>, is_paused: bool) -> bool {
    match card.load(Relaxed) {
        state if state == State::Dirty as u8 => is_paused,
        // A barrier may be dirtying it again, which must not be undone.
        state => state == State::Stale as u8 && card.replace(state, State::Clean as u8).is_ok(),
    }
}
