//! Marking and sweeping old while the program runs.
//!
//! Marking is by incremental update, and needs only the barrier that minor collections have. A minor collection leaves
//! each card that it cleans *stale*, and the marker scans the marked objects on stale cards again. What enters old
//! meanwhile starts unmarked, and is found as anything else is.
//!
//! Marking ends in a *remark*, straight after a minor collection: it follows the roots, the survivors and every card that
//! is not clean, and what is unmarked then is dead. A remark that runs out of time leaves its finds to the marker, and is
//! tried again later with more time. The first try is all that starts the marking.
//!
//! The marker and a pause never run together, and only pauses turn a dirty card into anything else. So a store cannot
//! be missed, and the program is never asked for a handshake.

use std::ops::Range;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use os::{Account, MIB};
use parking_lot::{Mutex, MutexGuard};

use crate::card::{self, CARD_SIZE};
use crate::gang::{Gang, Tracer, collector_thread};
use crate::mark::{Marker, Progress};
use crate::old::OldObjects;
use crate::references::{self, Discovery, Reachability};
use crate::space::walk;
use crate::spaces::Spaces;
use crate::{Collection, Host};

/// How much of old is searched for stale cards at a time.
const STRIPE: usize = MIB / 4;
/// How often the marker goes over the cards before it asks for a remark. The first time takes the longest.
const CARD_PASSES: u8 = 2;

/// A marking that is under way.
pub(crate) struct Marking {
    gang: Gang,
    progress: Progress,
    /// Old's top at the last pause. What has been allocated above it may not be whole yet.
    limit: usize,
    /// Where the search for stale cards has come to.
    cursor: usize,
    passes_left: u8,
}

impl Marking {
    /// Old is swept.
    pub fn new(gang: Gang, discovery: Discovery) -> Self {
        Self {
            gang,
            progress: Progress { discovery, ..Progress::default() },
            limit: 0,
            cursor: 0,
            passes_left: 0,
        }
    }

    /// Takes in what a minor collection has added to old.
    pub fn extend(&mut self, spaces: &Spaces) {
        spaces.marks.open([spaces.old.objects()]);
        self.limit = spaces.old.top.get();
    }

    fn is_out_of_work(&self) -> bool {
        self.progress.list.is_empty() && self.passes_left == 0
    }

    fn with_marker<R>(&mut self, spaces: &Spaces, work: impl FnOnce(&mut Marker<'_>) -> R) -> R {
        let progress = std::mem::take(&mut self.progress);
        let mut marker =
            Marker { live: spaces.marks.entries(), limit: self.limit, gang: self.gang, progress };
        let result = work(&mut marker);
        self.progress = marker.progress;
        result
    }

    /// Does a little of the marker's work. False if there was none.
    fn step(&mut self, spaces: &Spaces) -> bool {
        if !self.progress.list.is_empty() {
            self.with_marker(spaces, |marker| marker.step::<false>(marker.gang.step));
        } else if self.passes_left > 0 {
            let stripe = self.cursor..self.limit.min(self.cursor + STRIPE);
            self.cursor += STRIPE;
            if self.cursor >= self.limit {
                (self.cursor, self.passes_left) = (spaces.old.start.get(), self.passes_left - 1);
            }
            let objects = OldObjects::new(spaces);
            self.with_marker(spaces, |marker| rescan::<false>(marker, &objects, stripe, false));
        } else {
            return false;
        }
        true
    }

    /// Tries to end the marking by the `deadline`. If it does, it settles the references and the weak roots, hands the
    /// bitmap to the sweeper, and returns the bytes that live. Eden is empty.
    pub fn remark(
        &mut self,
        spaces: &Spaces,
        deadline: Option<Instant>,
        host: &mut impl Host,
    ) -> Option<usize> {
        self.extend(spaces);
        let (old, objects) = (spaces.old.objects(), OldObjects::new(spaces));
        let is_in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
        if self.passes_left == 0 {
            (self.cursor, self.passes_left) = (old.start, CARD_PASSES);
        }
        self.with_marker(spaces, |marker| {
            // The roots can be many, and are of no use while there is other work.
            if !marker.gang.trace(marker, deadline) {
                return None;
            }
            marker.reach_roots(host);
            walk(spaces.survivor().objects(), |object| marker.reach_from_outside(object));
            marker.gang.trace(marker, deadline);
            let stripes = card::unsealed_stripes(old.clone(), STRIPE);
            marker.gang.for_each(marker, stripes.len(), |marker, index, is_shared| {
                let rescan = if is_shared { rescan::<true> } else { rescan::<false> };
                if is_in_time() {
                    rescan(marker, &objects, stripes[index].clone(), true);
                }
            });
            if !(is_in_time() && marker.gang.trace(marker, deadline)) {
                return None;
            }
            references::spare_soft_in_use(marker);
            marker.progress.discovery.forget_repeats();
            references::process(marker, host);
            references::sweep_weak_roots(host, Collection::Full, |object| marker.reached(object));
            spaces.free.lock().begin_sweep(old.clone());
            spaces.old.set_used(marker.progress.marked);
            Some(marker.progress.marked)
        })
    }
}

/// Scans the stale cards of `stripe` again, and cleans them. In a pause it scans the dirty ones too.
fn rescan<const SHARED: bool>(
    marker: &mut Marker<'_>,
    objects: &OldObjects<'_>,
    stripe: Range<usize>,
    is_paused: bool,
) {
    card::take_stale(stripe.clone(), is_paused, |card| {
        let bounds = card..stripe.end.min(card + CARD_SIZE);
        objects.for_each_marked_in(&bounds, |object| marker.rescan::<SHARED>(object, &bounds));
    });
}

/// The work that goes on beside the program. Its thread holds the lock for each step, and a pause throughout.
#[derive(Default)]
pub(crate) struct Cycle {
    pub marking: Option<Marking>,
    /// Committed addresses that promotion will soon reach.
    pub untouched: Range<usize>,
    is_running: bool,
    thread: Option<JoinHandle<()>>,
}

impl Cycle {
    /// Whether a marking will get no further without a pause.
    pub fn wants_remark(&self) -> bool {
        self.marking.as_ref().is_some_and(|marking| marking.is_out_of_work() || !self.is_running)
    }

    /// Drops the marking, or the sweep and its holes. Only a compaction, or the heap's end, may follow.
    pub fn abandon(&mut self, spaces: &Spaces) {
        self.untouched = 0..0;
        let free = std::mem::take(&mut *spaces.free.lock());
        if self.marking.take().is_some() || !free.unswept().is_empty() {
            spaces.marks.close();
        }
    }

    /// Starts the thread if there is work for it. It ends with that work. `shared` is the mutex that holds this.
    pub fn resume(&mut self, shared: &Arc<Mutex<Self>>, spaces: &Arc<Spaces>) {
        let has_work = match &self.marking {
            Some(marking) => !marking.is_out_of_work(),
            None => !spaces.free.lock().unswept().is_empty(),
        };
        if (has_work || !self.untouched.is_empty()) && !self.is_running {
            Self::join(self.thread.take());
            let (shared, spaces) = (Arc::clone(shared), Arc::clone(spaces));
            // If the system refuses a thread, pauses do its work when memory is wanted.
            self.thread = collector_thread("GC marker").spawn(move || Self::run(&shared, &spaces)).ok();
            self.is_running = self.thread.is_some();
        }
    }

    /// Waits until the thread has run out of work.
    pub fn wait(shared: &Mutex<Self>) {
        let thread = shared.lock().thread.take();
        Self::join(thread);
    }

    fn join(thread: Option<JoinHandle<()>>) {
        thread.map_or(Ok(()), JoinHandle::join).expect("the marker does not panic");
    }

    fn run(shared: &Mutex<Self>, spaces: &Spaces) {
        let _account = Account::Collector.enter();
        let mut cycle = shared.lock();
        let mut next_touch = Instant::now();
        loop {
            let is_touch_due = !cycle.untouched.is_empty() && Instant::now() >= next_touch;
            if !is_touch_due && cycle.step(spaces) {
                MutexGuard::bump(&mut cycle);
            } else if !cycle.untouched.is_empty() {
                let pages = cycle.untouched.start..cycle.untouched.end.min(cycle.untouched.start + MIB);
                cycle.untouched.start = pages.end;
                let started = Instant::now();
                MutexGuard::unlocked(&mut cycle, || spaces.touch(pages.clone()));
                if spaces.take_back_touch(pages.end) {
                    cycle.untouched = 0..0;
                }
                // Only marking ends the need for fresh pages, so it gets most of the time.
                next_touch = Instant::now() + 2 * started.elapsed();
            } else {
                cycle.is_running = false;
                return;
            }
        }
    }

    fn step(&mut self, spaces: &Spaces) -> bool {
        if let Some(marking) = &mut self.marking {
            return marking.step(spaces);
        }
        let mut free = spaces.free.lock();
        let has_swept = free.sweep_step(spaces);
        MutexGuard::unlock_fair(free);
        has_swept
    }
}
