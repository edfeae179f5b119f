//! The minor collection: copies what lives in Eden and the occupied survivor.
//!
//! 1. The dirty cards of old and the host's roots give the first young objects. All cards are scanned before anything is
//!    promoted, since promotion fills holes among the objects that they cover.
//! 2. Each object is copied to the spare survivor, one collection older, or to old if it has reached the tenuring
//!    threshold, is very large, or the survivor is full. Its old header then forwards to the copy.
//! 3. The copy's slots that name young objects go on a stack, and their targets are prefetched. Working
//!    depth first puts an object beside its children, which Cheney's queue would not.
//! 4. A slot in old that still names a young object afterwards has its card dirtied again.
//!
//! An object that fits nowhere is forwarded to itself and scanned in place. Every reachable slot is then
//! still right, though young can no longer be walked; the full collection that must follow needs no more.

mod cards;
mod copy;

use std::time::{Duration, Instant};

use copy::{Scavenger, Seeds};

use crate::card::CardState;
use crate::gang::Gang;
use crate::references::{self, Discovery, Reachability};
use crate::spaces::Spaces;
use crate::tenuring::AgeTable;
use crate::{Collection, Host};

/// How a minor collection is to go.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub gang: Gang,
    /// Whether it is expected to copy much.
    pub is_long: bool,
    /// Objects of this age or more are promoted.
    pub threshold: u8,
    /// So are objects of this size, which would be dear to copy again.
    pub large_size: usize,
    /// What becomes of a dirty card.
    pub cleaned: CardState,
}

/// What a minor collection found.
#[derive(Default)]
pub(crate) struct Scavenged {
    pub ages: AgeTable,
    pub promoted: usize,
    pub roots: usize,
    /// How long it took to scan the cards.
    pub card_time: Duration,
    pub promotion_failed: bool,
}

/// Runs a minor collection. Unless promotion fails, Eden is then empty and the survivors have swapped.
pub(crate) fn scavenge(spaces: &Spaces, plan: Plan, discovery: Discovery, host: &mut impl Host) -> Scavenged {
    let (old_used, started) = (spaces.old.used(), Instant::now());
    let seeds = Seeds::new(cards::scan(spaces, plan.gang, plan.cleaned));
    let card_time = started.elapsed();
    let mut scavenger = Scavenger::new(spaces, plan, &seeds, discovery);
    host.roots(&mut |root| scavenger.update_root(root));
    plan.gang.eager_if(plan.is_long).trace(&mut scavenger, None);
    references::process(&mut scavenger, host);
    references::sweep_weak_roots(host, Collection::Minor, |object| scavenger.reached(object));

    let result = Scavenged { card_time, ..scavenger.finish() };
    debug_assert_eq!(spaces.old.used(), old_used + result.promoted);
    if !result.promotion_failed {
        spaces.eden.clear();
        spaces.survivor().clear();
        spaces.swap_survivors();
    }
    result
}
