//! Threads that are alive, but have no system thread yet.
//!
//! The Reference Handler, the Finalizer and the common cleaner have no work before the first collection, and a
//! short run has none. So a run from a boot image starts them only when the world is first stopped, to collect or
//! to look at threads, or when the signal dispatcher finds that the run is not short.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::Cx;

/// Tries to start one thread's system thread.
type Starter = Box<dyn Fn() -> std::io::Result<()> + Send>;

static IS_POSTPONING: AtomicBool = AtomicBool::new(false);
static WAITING: Mutex<Vec<Starter>> = Mutex::new(Vec::new());

/// Runs `work`, and postpones the threads that it starts. No other thread runs yet.
pub fn during<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> T {
    IS_POSTPONING.store(true, Relaxed);
    let result = work(cx);
    IS_POSTPONING.store(false, Relaxed);
    result
}

pub(super) fn is_wanted() -> bool {
    IS_POSTPONING.load(Relaxed)
}

pub(super) fn add(starter: Starter) {
    WAITING.lock().push(starter);
}

/// Starts them all. One that the system refuses waits for the next time. The caller is not attached, or is blocking.
pub fn start_all() {
    WAITING.lock().retain(|start| start().is_err());
}
