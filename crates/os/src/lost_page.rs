//! Surviving an access to a page of a mapped file that the system cannot supply, because the file has been
//! truncated or the disk is full.
//!
//! The system raises `SIGBUS`. The mapping is never changed, so every later access fails too, and
//! - Rust code that makes the access inside [`attempt`] is abandoned, and learns of it at once;
//! - compiled code goes on after the instruction, a load giving zero, and its thread is told through
//!   [`on_skipped_access`], so that it can throw soon.
//!
//! Any other code cannot be resumed, and the fault is a crash. Making each access of compiled code a point of
//! deoptimisation would give an exact exception, at a cost to every access that succeeds.

use std::cell::Cell;
use std::ptr;
use std::sync::OnceLock;

use crate::cpu::resume::{self, Landing};
use crate::layout::CODE_SPACE;

thread_local! {
    /// Where the attempt that is under way on this thread ends, if it fails.
    static LANDING: Cell<*const Landing> = const { Cell::new(ptr::null()) };
}

static NOTIFY: OnceLock<fn()> = OnceLock::new();

/// Has `notify` called, in a signal handler, on each thread whose compiled code skips an access.
pub fn on_skipped_access(notify: fn()) {
    NOTIFY.get_or_init(|| notify);
}

/// Runs `access`, unless it reaches a lost page. It may then have done any part of its work.
///
/// # Safety
/// `access` may be abandoned at any of its reads and writes: it owns nothing, and takes no lock.
#[inline]
pub unsafe fn attempt<T, F: Fn() -> T>(access: F) -> Option<T> {
    extern "C" fn run<T, F: Fn() -> T>((access, result): &mut (F, Option<T>)) {
        *result = Some(access());
    }

    let (mut task, mut landing) = ((access, None), Landing::default());
    let landing = &raw mut landing;
    let outer = LANDING.replace(landing);
    // SAFETY: the landing outlives the call.
    unsafe { resume::call_with_landing(&mut task, run::<T, F>, landing) };
    LANDING.set(outer);
    task.1
}

/// Makes the interrupted code, which has reached a lost page, able to go on. Says whether it could.
///
/// # Safety
/// `machine` is the context of this thread's fault.
pub(crate) unsafe fn recover(machine: &mut libc::mcontext_t) -> bool {
    // SAFETY: a landing is registered only while its call is on this thread's stack.
    if let Some(landing) = unsafe { LANDING.get().as_ref() } {
        landing.resume(machine);
        return true;
    }
    let Some(notify) = NOTIFY.get().filter(|_| CODE_SPACE.contains(&resume::pc(machine))) else {
        return false;
    };
    // SAFETY: compiled code is readable.
    let has_skipped = unsafe { resume::skip_access(machine) };
    if has_skipped {
        notify();
    }
    has_skipped
}
