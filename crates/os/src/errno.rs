//! The calling thread's `errno`.

/// Its value.
#[inline]
pub fn get() -> i32 {
    // SAFETY: the C library gives the address of this thread's variable.
    unsafe { *libc::__errno_location() }
}
