//! The blocks of `malloc` that a program asks for, and the choice of those whose origin is worth recording.
//!
//! Every large block is chosen. Small ones are sampled, so that most calls walk no stack and take no lock: about one
//! for each [`SAMPLING_INTERVAL`] bytes.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Account, Headroom, KIB, MIB};

/// The bytes that a sample stands for, unless it is larger.
pub const SAMPLING_INTERVAL: usize = 16 * KIB;

static HEADROOM: Headroom = Headroom::granting(MIB);
/// How many marked blocks have each hash of an address.
static MARKS: [AtomicU32; 1024] = [const { AtomicU32::new(0) }; _];

thread_local! {
    static RANDOM: Cell<u64> = const { Cell::new(0) };
}

#[inline]
fn scatter(number: u64) -> usize {
    (number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
}

/// Whether the calling thread's next block is a sample, if it has this size.
#[inline]
pub fn is_next_sampled(size: usize) -> bool {
    scatter(RANDOM.get()) % SAMPLING_INTERVAL < size
}

/// The bytes of a block; none for the address zero.
///
/// # Safety
/// The address is zero or that of a live block.
#[inline]
pub unsafe fn size(address: usize) -> usize {
    if address == 0 {
        return 0;
    }
    // SAFETY: the caller's contract.
    unsafe { libc::malloc_usable_size(ptr::with_exposed_provenance_mut(address)) }
}

/// Makes or resizes a block. Zero means that the system has no room; the old block then stays.
///
/// # Safety
/// As for [`size`], and the new size is not zero.
#[inline]
pub unsafe fn reallocate(address: usize, new_size: usize) -> usize {
    // SAFETY: the caller's contract.
    unsafe {
        let old_size = size(address);
        if !HEADROOM.allows(Account::Direct.bytes(), new_size.saturating_sub(old_size)) {
            return 0;
        }
        let block = match address {
            0 => libc::malloc(new_size),
            _ => libc::realloc(ptr::with_exposed_provenance_mut(address), new_size),
        };
        let block = block.expose_provenance();
        if block != 0 {
            // The difference wraps if the block has shrunk.
            Account::Direct.charge(size(block).wrapping_sub(old_size));
            RANDOM.set(RANDOM.get().wrapping_add(block as u64 | 1).rotate_left(23).wrapping_mul(5));
        }
        block
    }
}

/// Frees a block.
///
/// # Safety
/// As for [`size`], and it is not used again.
#[inline]
pub unsafe fn free(address: usize) {
    // SAFETY: the caller's contract.
    unsafe {
        Account::Direct.credit(size(address));
        libc::free(ptr::with_exposed_provenance_mut(address));
    }
}

#[inline]
fn marks(address: usize) -> &'static AtomicU32 {
    &MARKS[scatter(address as u64) % MARKS.len()]
}

/// Notes that a block has been recorded.
pub fn mark(address: usize) {
    marks(address).fetch_add(1, Relaxed);
}

/// Undoes [`mark`].
pub fn unmark(address: usize) {
    marks(address).fetch_sub(1, Relaxed);
}

/// True for every marked block, and for a few others.
#[inline]
pub fn may_be_marked(address: usize) -> bool {
    marks(address).load(Relaxed) != 0
}
