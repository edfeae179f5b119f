//! The native stack of the calling thread.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::{Account, regions};

struct Charge(Range<usize>);

impl Drop for Charge {
    fn drop(&mut self) {
        Account::Stacks.credit(self.0.len());
        regions::remove(self.0.start);
    }
}

/// Charges this thread's whole stack to its account, once, until the thread ends.
pub fn charge_current() {
    thread_local!(static CHARGE: Charge = {
        let bounds = current_bounds();
        Account::Stacks.charge(bounds.len());
        regions::enter(bounds.clone(), Account::Stacks);
        Charge(bounds)
    });
    CHARGE.with(|_| ());
}

/// The usable addresses of this thread's stack, which grows down from `end`.
///
/// On the process's first thread the C library reads `/proc/self/maps` to answer, which is slow.
pub fn current_bounds() -> Range<usize> {
    let mut attributes = MaybeUninit::uninit();
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are initialised by the first call, before they are read and destroyed.
    unsafe {
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        assert_eq!(status, 0, "cannot find the thread's stack");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    lowest as usize..lowest as usize + size
}

/// Gives back the pages that lie wholly in `range`, which then read as zero.
///
/// # Safety
/// The range is part of a stack, and holds no frame meanwhile.
pub unsafe fn discard(range: Range<usize>) {
    let page = crate::machine::page_size();
    let pages = range.start.next_multiple_of(page)..range.end / page * page;
    // SAFETY: the caller's contract. Locked pages are refused, and only stay in memory.
    unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) };
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bounds_hold_a_local() {
        let local = 0u8;
        assert!(super::current_bounds().contains(&(&raw const local as usize)));
    }
}
