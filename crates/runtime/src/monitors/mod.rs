//! Locking, waiting and identity hashes: all that the second word of an object's header holds.
//!
//! | Low bits | The word holds |
//! | --- | --- |
//! | all zero | Nothing |
//! | `1` | The identity hash, in the upper 31 bits |
//! | `00` | A thin lock: the owner's id in the upper 24 bits, then how often it holds the lock |
//! | `10` | The index of a [`Monitor`](inflated::Monitor) |
//!
//! An object gets a monitor when it is contended, waited on, locked very deeply, or both hashed and locked.
//! Any thread may inflate a lock, so even its owner changes the word only by compare-and-swap, unless it has the
//! [bias](bias). Idle monitors are deflated while the world is stopped.

mod bias;
mod inflated;
mod unmounted;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

pub(crate) use bias::Bias;
pub(crate) use inflated::{Monitor, awaited_by, deflate_idle, set_long_waits_aside, visit_weak_roots};

use crate::continuations::Fiber;
use crate::{Cx, Handle, Raw, Result, throw};

const OWNER_SHIFT: u32 = 8;
/// The largest [id](crate::Thread::id) that fits a lock word.
pub(crate) const MAX_OWNER: u32 = u32::MAX >> OWNER_SHIFT;
/// What a thin lock's word gains each time that it is held.
pub const HOLD: u32 = 1 << 2;
/// The most holds that it can count.
pub const MAX_HOLDS: u32 = 63;

#[derive(Clone, Copy)]
enum LockWord {
    Neutral,
    Hashed(u32),
    /// One that is not held was left by a thread with the bias.
    Thin {
        owner: u32,
        holds: u32,
    },
    Inflated(&'static Monitor),
}

impl LockWord {
    #[inline]
    fn decode(word: u32) -> Self {
        match word & 3 {
            0 if word == 0 => Self::Neutral,
            0 => Self::Thin { owner: thin_lock_owner(word), holds: (word / HOLD) & MAX_HOLDS },
            2 => Self::Inflated(Monitor::at(word >> 2)),
            _ => Self::Hashed(word >> 1),
        }
    }
}

/// The word of a lock that is held once.
#[inline]
pub(crate) fn thin_lock_word(owner: u32) -> u32 {
    owner << OWNER_SHIFT | HOLD
}

#[inline]
pub(crate) fn thin_lock_owner(word: u32) -> u32 {
    word >> OWNER_SHIFT
}

/// The lock word of an unlocked object with this hash, or with none.
fn unlocked_word(hash: u32) -> u32 {
    if hash == 0 { 0 } else { hash << 1 | 1 }
}

/// Whether `attempt` succeeds within a few microseconds, which is less than going to sleep takes. The pauses between
/// attempts double, so that an owner that comes straight back keeps the lock's cache line.
fn spin(mut attempt: impl FnMut() -> bool) -> bool {
    const ATTEMPTS: u32 = 6;
    (0..ATTEMPTS).any(|round| {
        (0..4 << round).for_each(|_| std::hint::spin_loop());
        attempt()
    })
}

/// Locks the object if that takes no waiting. This is no safepoint.
#[inline]
pub fn try_enter(cx: &Cx, object: Raw<'_>) -> bool {
    let cell = object.lock_word();
    if cx.hold_biased(cell, true) {
        return true;
    }
    loop {
        let word = cell.load(Acquire);
        let is_locked = match LockWord::decode(word) {
            LockWord::Neutral => cell.compare_exchange(0, cx.lock_word.get(), Acquire, Relaxed).is_ok(),
            LockWord::Thin { holds: 0, .. } => cx.replace_thin(cell, word, cx.lock_word.get()),
            LockWord::Thin { owner, .. } if owner != cx.id() => return false,
            LockWord::Thin { holds: ..MAX_HOLDS, .. } => {
                cell.compare_exchange(word, word + HOLD, Relaxed, Relaxed).is_ok()
            }
            LockWord::Inflated(monitor) => return monitor.try_enter(cx.id()),
            _ => return Monitor::of(cx, object).try_enter(cx.id()),
        };
        if is_locked {
            cx.count_unbiased_lock();
            return true;
        }
    }
}

/// Locks the object for the VM or for native code. A virtual thread keeps its carrier while it waits.
pub fn enter(cx: &mut Cx, object: Handle) {
    cx.pinned(|cx| enter_for_bytecode(cx, object));
}

/// `monitorenter`, in which a virtual thread may change carrier.
pub fn enter_for_bytecode(cx: &mut Cx, object: Handle) {
    if try_enter(cx, cx.get(object)) || spin(|| try_enter(cx, cx.get(object))) {
        return;
    }
    match Fiber::that_can_block(cx) {
        Some(fiber) => Monitor::of(cx, cx.get(object)).enter_unmounted(cx, fiber),
        None => Monitor::of(cx, cx.get(object)).enter(cx),
    }
}

/// Unlocks the object once; `false` if the thread does not own it. This is no safepoint.
#[inline]
pub fn try_exit(cx: &Cx, object: Raw<'_>) -> bool {
    let cell = object.lock_word();
    if cx.hold_biased(cell, false) {
        return true;
    }
    loop {
        let word = cell.load(Acquire);
        match LockWord::decode(word) {
            LockWord::Thin { owner, holds: holds @ 1.. } if owner == cx.id() => {
                if cell
                    .compare_exchange(word, if holds == 1 { 0 } else { word - HOLD }, Release, Relaxed)
                    .is_ok()
                {
                    return true;
                }
            }
            LockWord::Inflated(monitor) => return monitor.try_exit(cx.id()),
            _ => return false,
        }
    }
}

/// `monitorexit`.
pub fn exit(cx: &mut Cx, object: Handle) -> Result<()> {
    if try_exit(cx, cx.get(object)) { Ok(()) } else { not_owner(cx) }
}

fn not_owner<T>(cx: &mut Cx) -> Result<T> {
    throw!(cx, IllegalMonitorStateException, "current thread is not owner")
}

/// Runs `work` with the object locked.
pub fn synchronized<T>(cx: &mut Cx, object: Handle, work: impl FnOnce(&mut Cx) -> T) -> T {
    enter(cx, object);
    let result = work(cx);
    // Only native code can have unlocked it already, and HotSpot lets that pass too.
    try_exit(cx, cx.get(object));
    result
}

/// `Thread.holdsLock`.
pub fn is_owner(cx: &Cx, object: Raw<'_>) -> bool {
    owner(object) == cx.id()
}

/// The [id](crate::Thread::id) of the thread that has locked the object, or zero.
pub(crate) fn owner(object: Raw<'_>) -> u32 {
    match LockWord::decode(object.lock_word().load(Acquire)) {
        LockWord::Neutral | LockWord::Hashed(_) | LockWord::Thin { holds: 0, .. } => 0,
        LockWord::Thin { owner, .. } => owner,
        LockWord::Inflated(monitor) => monitor.owner(),
    }
}

/// What an object's lock word says.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LockState {
    /// It is not locked, and has never been hashed.
    Neutral,
    /// It is not locked, and has this identity hash.
    Hashed(u32),
    /// One thread has locked it, this many times.
    Thin(u32),
    /// It has a monitor, which is owned or not.
    Inflated(bool),
}

/// What the object's lock word says now. Looking changes nothing.
pub fn lock_state(object: Raw<'_>) -> LockState {
    match LockWord::decode(object.lock_word().load(Acquire)) {
        LockWord::Neutral | LockWord::Thin { holds: 0, .. } => LockState::Neutral,
        LockWord::Hashed(hash) => LockState::Hashed(hash),
        LockWord::Thin { holds, .. } => LockState::Thin(holds),
        LockWord::Inflated(monitor) => LockState::Inflated(monitor.owner() != 0),
    }
}

/// `Object.wait`.
pub fn wait(cx: &mut Cx, object: Handle, limit: Option<Duration>) -> Result<()> {
    if !is_owner(cx, cx.get(object)) {
        return not_owner(cx);
    }
    let notified = match Fiber::that_can_block(cx) {
        // A thread that is interrupted already never lets go of the lock.
        _ if cx.is_interrupted() => false,
        Some(fiber) => Monitor::of(cx, cx.get(object)).wait_unmounted(cx, fiber, limit),
        None => Monitor::of(cx, cx.get(object)).wait(cx, limit),
    };
    if !notified && cx.take_interrupt() { throw!(cx, InterruptedException) } else { Ok(()) }
}

/// `Object.notify`.
pub fn notify(cx: &mut Cx, object: Handle) -> Result<()> {
    notify_up_to(cx, object, 1)
}

/// `Object.notifyAll`.
pub fn notify_all(cx: &mut Cx, object: Handle) -> Result<()> {
    notify_up_to(cx, object, usize::MAX)
}

fn notify_up_to(cx: &mut Cx, object: Handle, count: usize) -> Result<()> {
    let object = cx.get(object);
    if !is_owner(cx, object) {
        return not_owner(cx);
    }
    // Waiting inflates, so a thin lock has nobody to notify.
    if let LockWord::Inflated(monitor) = LockWord::decode(object.lock_word().load(Acquire)) {
        monitor.notify(cx, count);
    }
    Ok(())
}

/// `System.identityHashCode`. This is no safepoint.
#[inline]
pub fn identity_hash(cx: &Cx, object: Raw<'_>) -> i32 {
    let cell = object.lock_word();
    loop {
        let word = cell.load(Acquire);
        match LockWord::decode(word) {
            LockWord::Hashed(hash) => return hash as i32,
            LockWord::Neutral => {
                _ = cell.compare_exchange(0, unlocked_word(next_hash(cx)), Relaxed, Relaxed);
            }
            LockWord::Thin { holds: 0, .. } => _ = cx.replace_thin(cell, word, 0),
            _ => return Monitor::of(cx, object).hash(|| next_hash(cx)) as i32,
        }
    }
}

/// Starts the thread's identity hashes afresh, so that a program gets the same ones however the VM has booted.
pub fn restart_hashes(cx: &Cx) {
    cx.hash_state.set(0x2545_F491);
}

/// 31 bits that are not all zero, from the thread's xorshift generator.
fn next_hash(cx: &Cx) -> u32 {
    let mut state = cx.hash_state.get();
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    cx.hash_state.set(state);
    (state >> 1).max(1)
}
