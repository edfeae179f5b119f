//! One budget for the heap and for native memory.
//!
//! Dead objects can hold much native memory and little heap, so its growth starts collections. And under a container's
//! limit, the heap may commit only what the rest of the process leaves, so that running out is an error and not a kill.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use os::{Account, MIB, machine};

use super::{collect_fully, collect_if, collect_young, idle, trim};
use crate::exceptions::{self, Area};
use crate::{Cx, Result, vm};

/// What an error's message calls the limit.
pub const LIMIT_IN_WORDS: &str = "the process's limit";
const CAUSE: &str = "Native Memory";
/// Native memory starts a collection when it has doubled, and grown by this much.
const LEAST_GROWTH: usize = 64 * MIB;
/// Under a limit, the process is measured each time that native memory has grown by this much.
const REVIEW_STEP: usize = MIB;
/// What is kept free under the limit, for growth between two reviews.
const MARGIN: usize = 6 * MIB;
/// What native memory must leave the heap beyond its old objects, or it would do little but collect.
const LEAST_HEAP_ROOM: usize = 12 * MIB;
/// The heap gives way by this much more than is asked, so that the next request needs no collection.
const ELBOW_ROOM: usize = 4 * MIB;
/// The fraction of the heap's room that goes to the collector's tables.
const TABLES_FRACTION: usize = 24;
/// The system can drop pages of files. This much of them is taken to be in use, as code and classes.
const FILES_IN_USE: usize = 32 * MIB;
/// The pauses double from a millisecond, to half a second in all.
const CLEANER_WAITS: u32 = 9;

/// The bytes outside [`Account::Direct`] that cleaners will free.
static HELD: AtomicUsize = AtomicUsize::new(0);
/// The bytes that threads are making room for.
static CLAIMED: AtomicUsize = AtomicUsize::new(0);
/// The least that [`native`] has been since it last started a collection, and since the last review.
static TROUGH: AtomicUsize = AtomicUsize::new(0);
static REVIEWED: AtomicUsize = AtomicUsize::new(0);

fn native() -> usize {
    Account::Direct.bytes() + HELD.load(Relaxed)
}

/// Notes native memory, such as an inflater's, that an object holds until it is cleaned.
pub fn hold(cx: &mut Cx, bytes: usize) -> Result<()> {
    make_room(cx, bytes).map(|()| _ = HELD.fetch_add(bytes, Relaxed))
}

/// Undoes [`hold`].
pub fn release(bytes: usize) {
    HELD.fetch_sub(bytes, Relaxed);
}

/// Comes before native memory grows by `bytes`. It throws if the limit has no room for them, whatever is collected.
pub fn make_room(cx: &mut Cx, bytes: usize) -> Result<()> {
    let (level, wanted) = (native(), native().saturating_add(bytes));
    let trough = TROUGH.fetch_min(level, Relaxed).min(level);
    if level - trough >= trough.max(LEAST_GROWTH) && vm().can_collect() {
        TROUGH.store(level, Relaxed);
        // If the last collection freed little, the holders are old.
        if trough < LEAST_GROWTH || vm().heap.ask_for_marking() {
            collect_young(cx, CAUSE);
        } else {
            collect_fully(cx, CAUSE);
        }
    }
    if wanted < REVIEWED.fetch_min(level, Relaxed).min(level) + REVIEW_STEP {
        return Ok(());
    }
    idle::watch();
    if let Some(limit) = vm().memory_limit
        && (bytes >= limit || !claim(cx, bytes))
    {
        let message =
            format!("Unable to allocate {bytes} bytes within {LIMIT_IN_WORDS} of {} MiB", limit / MIB);
        return Err(exceptions::out_of_memory(cx, Area::Native, bytes, &message));
    }
    REVIEWED.store(native().saturating_add(bytes), Relaxed);
    Ok(())
}

/// Has the heap give way to `bytes`, and says whether it could.
fn claim(cx: &mut Cx, bytes: usize) -> bool {
    let fits = |slack| review().is_none_or(|ceiling| needed_by_heap() <= ceiling + slack);
    CLAIMED.fetch_add(bytes, Relaxed);
    let has_room = fits(0) || {
        CLAIMED.fetch_add(ELBOW_ROOM, Relaxed);
        let has_room = squeeze(cx, || fits(ELBOW_ROOM / 8 * 7));
        CLAIMED.fetch_sub(ELBOW_ROOM, Relaxed);
        has_room
    };
    CLAIMED.fetch_sub(bytes, Relaxed);
    if !has_room {
        review();
    }
    has_room
}

fn needed_by_heap() -> usize {
    let heap = &vm().heap;
    heap.committed().max(heap.usage().old.used + heap.config().image_size + LEAST_HEAP_ROOM)
}

/// Frees more and more, at a rising cost, until it `fits`.
fn squeeze(cx: &mut Cx, fits: impl Fn() -> bool) -> bool {
    collect_young(cx, CAUSE);
    wait_for_cleaners(cx, 2, &fits)
        || {
            collect_fully(cx, CAUSE);
            wait_for_cleaners(cx, 4, &fits)
        }
        || {
            collect_if(cx, || true, true, CAUSE);
            trim(cx);
            wait_for_cleaners(cx, CLEANER_WAITS, &fits)
        }
}

/// Buffers are freed by other threads, which say nothing when they are done.
fn wait_for_cleaners(cx: &mut Cx, rounds: u32, fits: impl Fn() -> bool) -> bool {
    (0..rounds).any(|round| {
        cx.blocking(|| {
            std::thread::sleep(Duration::from_millis(1 << round));
            os::malloc::trim();
        });
        fits()
    })
}

/// Collects, and waits for as long as cleaners might need, until it `fits`.
pub fn free_dead_buffers(cx: &mut Cx, cause: &'static str, fits: impl Fn() -> bool) -> bool {
    collect_fully(cx, cause);
    wait_for_cleaners(cx, CLEANER_WAITS, fits)
}

/// The heap is full, after a full collection. Says whether the buffers that it found dead have made more room for it.
pub(super) fn has_eased(cx: &mut Cx) -> bool {
    let ceiling = vm().heap.ceiling();
    let is_higher = || review().is_some_and(|now| now > ceiling + 2 * REVIEW_STEP);
    ceiling < vm().heap.config().max_size && wait_for_cleaners(cx, CLEANER_WAITS, is_higher)
}

/// Under a limit, tells the heap what it may commit beside the rest of the process, and returns that.
pub(super) fn review() -> Option<usize> {
    let (limit, heap) = (vm().memory_limit?, &vm().heap);
    let resident = machine::resident()?;
    // The pages that an idle heap has given back still count as touched, so the accounts set a floor.
    let measured = resident.anonymous.saturating_sub(heap.touched()).max(native() + vm().metaspace.used());
    let room =
        limit.saturating_sub(measured + resident.files.min(FILES_IN_USE) + MARGIN + CLAIMED.load(Relaxed));
    let ceiling = room - room / TABLES_FRACTION;
    heap.set_ceiling(ceiling);
    Some(ceiling)
}
