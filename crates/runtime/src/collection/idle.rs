//! Giving memory back once the program has gone quiet.
//!
//! A thread watches while the process has much that it might not need, and then ends. It cannot know what has died
//! without collecting, so it tries whenever the program has run a little and stopped again, and less often each time
//! that finds nothing.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use heap::OldState;
use os::clock::{self, CpuClock};
use os::{Account, KIB, MIB};

use super::{collect_fully, collect_young, trim};
use crate::threads::lifecycle;
use crate::{Cx, vm};

const CAUSE: &str = "Idle";
/// How long the program must be quiet.
const QUIET: Duration = Duration::from_secs(4);
/// It is quiet while it takes less than this fraction of a processor.
const QUIET_FRACTION: u32 = 50;
/// Less time than this is the error of reading two clocks.
const NOTICEABLE: Duration = Duration::from_micros(5);
/// With less than this to give back, nobody watches.
const WORTH_WATCHING: usize = 32 * MIB;
/// A collection that finds nothing is followed by a wait of at least this many times its length.
const REST: u32 = 50;
const LONGEST_REST: Duration = Duration::from_secs(600);

static IS_WATCHED: AtomicBool = AtomicBool::new(false);

/// The bytes that idleness might give back.
fn at_stake() -> usize {
    let heap = &vm().heap;
    let committed = heap.usage().committed().saturating_sub(heap.config().initial_size);
    committed + vm().metaspace.used() + Account::Direct.bytes()
}

/// Starts the watcher if it is needed. Memory has grown.
pub(super) fn watch() {
    if vm().flags.collect_when_idle
        && vm().can_collect()
        && at_stake() >= WORTH_WATCHING
        && !IS_WATCHED.swap(true, Relaxed)
    {
        let thread = std::thread::Builder::new().name("GC idle".into()).stack_size(512 * KIB);
        IS_WATCHED.store(thread.spawn(run).is_ok(), Relaxed);
    }
}

/// The processor time of all other threads.
fn time_of_others() -> Duration {
    let own = CpuClock::current().total().unwrap_or_default();
    clock::process_time().saturating_sub(own)
}

fn run() {
    let (mut has_run, mut rest, mut rested) = (true, Duration::ZERO, Instant::now());
    loop {
        let before = time_of_others();
        std::thread::sleep(QUIET);
        let spent = time_of_others().saturating_sub(before);
        has_run |= spent > NOTICEABLE;
        if spent > QUIET / QUIET_FRACTION {
            rest /= 2;
        } else if has_run && rested.elapsed() >= rest {
            let (started, held, cx) = (Instant::now(), at_stake(), lifecycle::attach());
            give_back(cx);
            lifecycle::detach(cx);
            if at_stake() < WORTH_WATCHING {
                return IS_WATCHED.store(false, Relaxed);
            }
            let has_paid = at_stake() < held - held / 8;
            rest = if has_paid {
                Duration::ZERO
            } else {
                (2 * rest).min(LONGEST_REST).max(REST * started.elapsed())
            };
            (has_run, rested) = (false, Instant::now());
        }
    }
}

/// A large heap is marked beside the program, which may wake at any moment.
fn give_back(cx: &mut Cx) {
    let heap = &vm().heap;
    // A marking that is under way has kept what died after it began.
    finish_marking(cx);
    let is_marked = heap.ask_for_marking();
    if is_marked {
        collect_young(cx, CAUSE);
        finish_marking(cx);
    }
    if !is_marked || heap.is_worth_compacting() {
        collect_fully(cx, CAUSE);
    }
    trim(cx);
    // The cleaners of dead buffers run on other threads.
    cx.blocking(|| {
        std::thread::sleep(Duration::from_millis(100));
        os::malloc::trim();
    });
}

fn finish_marking(cx: &mut Cx) {
    let heap = &vm().heap;
    while cx.blocking(|| heap.wait_for_marker() == OldState::Marking) {
        collect_young(cx, CAUSE);
    }
}
