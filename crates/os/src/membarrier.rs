//! A fence that one thread makes on behalf of all the others.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call touches no memory.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Asks the system for the service. That is instant while the process has one thread, and later takes milliseconds.
pub fn enable() {
    IS_ENABLED.store(membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED), Release);
}

/// Whether [`fence_all_threads`] may be called.
#[inline]
pub fn is_enabled() -> bool {
    IS_ENABLED.load(Acquire)
}

/// Returns once every thread of the process has passed a full fence.
pub fn fence_all_threads() {
    assert!(membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), "the system has withdrawn membarrier");
}
