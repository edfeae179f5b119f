//! Knowing that part of the card table has not been written to, without reading it.
//!
//! A *sealed* part is read-only. The first store to it faults, and the handler unseals it and lets the store go on.
//! So the write barrier pays nothing for this.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::layout::{CARD_SHIFT, CARD_TABLE, HEAP};
use crate::{KIB, fault};

/// The bytes of a part. It is a multiple of every page size, and takes as long to read as a fault does.
pub const PART: usize = 64 * KIB;
const PARTS: usize = (CARD_TABLE.end - CARD_TABLE.start) / PART;

static IS_SEALED: [AtomicBool; PARTS] = [const { AtomicBool::new(false) }; PARTS];
/// The end of the highest part that has ever been sealed.
static END: AtomicUsize = AtomicUsize::new(0);

fn flag(address: usize) -> &'static AtomicBool {
    &IS_SEALED[(address - CARD_TABLE.start) / PART]
}

/// Says whether the system agrees.
fn set(parts: Range<usize>, is_sealed: bool) -> bool {
    let protection = if is_sealed { libc::PROT_READ } else { libc::PROT_READ | libc::PROT_WRITE };
    // SAFETY: the heap has mapped these parts, and a store that faults there is made again.
    let is_done = unsafe { libc::mprotect(parts.start as *mut _, parts.len(), protection) == 0 };
    if is_done {
        parts.step_by(PART).for_each(|part| flag(part).store(is_sealed, Relaxed));
    }
    is_done
}

/// Whether a fault can be survived. Under a limit on data, the system might refuse to unseal.
pub fn is_possible() -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only fills `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_DATA, &raw mut limit) };
    fault::is_handled() && limit.rlim_cur == libc::RLIM_INFINITY
}

/// Seals the part that starts at `address`. It is writable, and nobody is writing.
pub fn seal(address: usize) {
    END.fetch_max(address + PART, Relaxed);
    set(address..address + PART, true);
}

/// Whether the part with `address` has been sealed, and not written to since.
#[inline]
pub fn is_sealed(address: usize) -> bool {
    flag(address).load(Relaxed)
}

/// Unseals every part. This must come before anything else changes the protection of one.
pub fn unseal_all() {
    let mut parts = CARD_TABLE.step_by(PART).peekable();
    while let Some(start) = parts.find(|&part| is_sealed(part)) {
        let last = std::iter::from_fn(|| parts.next_if(|&part| is_sealed(part))).last().unwrap_or(start);
        assert!(set(start..last + PART, false), "a whole mapping can be made writable again");
    }
}

/// Lets a store to `address`, which has faulted, succeed if it is to a part that has been sealed. Says whether it will.
pub(crate) fn recover(address: usize) -> bool {
    // Not the part's flag, which another thread's fault may have cleared meanwhile.
    if !(CARD_TABLE.start + (HEAP.start >> CARD_SHIFT)..END.load(Relaxed)).contains(&address) {
        return false;
    }
    let start = address / PART * PART;
    // Splitting a mapping fails if the process has too many.
    if !set(start..start + PART, false) {
        unseal_all();
    }
    true
}
