//! Hints that memory will soon be used, to the processor and to the system.

/// The bytes that one [`prefetch`] loads.
pub const CACHE_LINE: usize = 64;

/// Starts loading the cache line at `address`, which need not be mapped.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and changes nothing that a program can see.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch(address as *const i8, std::arch::x86_64::_MM_HINT_T0);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// Has the system supply the pages that `range` touches, which will soon be written. One call costs much less than a
/// fault for each.
pub fn prefault(range: std::ops::Range<usize>) {
    let start = range.start & !(crate::machine::page_size() - 1);
    // SAFETY: no content changes. Unmapped pages and older kernels give an error, and only speed differs.
    unsafe { libc::madvise(start as *mut _, range.end - start, libc::MADV_POPULATE_WRITE) };
}
