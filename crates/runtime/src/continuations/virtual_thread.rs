//! The fields of `java.lang.VirtualThread` that the VM reads and writes.
//!
//! The library parks and schedules virtual threads by itself. But from JDK 24 on, the VM unmounts one that waits
//! for a monitor: it sets the thread's state and yields, and the library takes it from there. When the monitor is
//! free, the VM names the thread to the library's *unblocker*, which schedules it again.

use std::collections::VecDeque;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::{Fiber, THREAD};
use crate::threads::Stopped;
use crate::threads::java_thread::{self, Status};
use crate::{Cx, Handle, KnownClass, KnownField, Object, Raw, Thread};

const NAME: &str = "java/lang/VirtualThread";

static CLASS: KnownClass = KnownClass::new(NAME);
static STATE: KnownField<i32> = KnownField::new(NAME, "state");
static CONTINUATION: KnownField<Object> = KnownField::new(NAME, "cont");
static CARRIER: KnownField<Object> = KnownField::new(NAME, "carrierThread");
static NOTIFIED: KnownField<bool> = KnownField::new(NAME, "notified");
static TIMEOUT: KnownField<i64> = KnownField::new(NAME, "timeout");
static ON_WAITING_LIST: KnownField<bool> = KnownField::new(NAME, "onWaitingList");

/// A value of `state`. Releases number them differently, so each is read from the class's constant.
struct State(KnownField<i32>);

macro_rules! states {
    ($($name:ident)*) => { $(static $name: State = State(KnownField::new(NAME, stringify!($name)));)* };
}

states!(RUNNING PARKED PINNED TIMED_PARKED TIMED_PINNED BLOCKING BLOCKED);
states!(WAITING WAIT TIMED_WAITING TIMED_WAIT TERMINATED SUSPENDED);

impl State {
    fn get(&self, cx: &Cx) -> i32 {
        self.0.field().holder.mirror(cx).get(&self.0)
    }
}

/// The fibers that the unblocker has yet to hear of.
static UNBLOCKED: Mutex<VecDeque<&'static Fiber>> = Mutex::new(VecDeque::new());
static ANY_UNBLOCKED: Condvar = Condvar::new();

/// Whether this release lets a virtual thread unmount while it holds or waits for a monitor.
#[inline]
pub(super) fn can_block_unmounted() -> bool {
    ON_WAITING_LIST.exists()
}

/// Whether a `java.lang.Thread` is a virtual one.
pub fn is_virtual(thread: Raw<'_>) -> bool {
    CLASS.has_instance(thread)
}

/// The platform thread that a virtual thread is mounted on.
pub fn carrier(thread: Raw<'_>) -> Option<Raw<'_>> {
    thread.get_ref(&CARRIER)
}

/// What a virtual thread is doing. This is for releases that unmount with monitors.
pub fn status(cx: &Cx, thread: Raw<'_>) -> Status {
    let state = thread.get(&STATE) & !SUSPENDED.get(cx);
    let meanings = [
        (&PARKED, Status::Parked),
        (&PINNED, Status::Parked),
        (&TIMED_PARKED, Status::TimedParked),
        (&TIMED_PINNED, Status::TimedParked),
        (&BLOCKING, Status::Blocked),
        (&BLOCKED, Status::Blocked),
        (&WAIT, Status::Waiting),
        (&TIMED_WAIT, Status::TimedWaiting),
        (&TERMINATED, Status::Terminated),
    ];
    let own =
        meanings.into_iter().find(|(candidate, _)| candidate.get(cx) == state).map(|(_, status)| status);
    own.or_else(|| Status::of(carrier(thread)?)).unwrap_or(Status::Runnable)
}

/// These are for releases that unmount with monitors.
impl Fiber {
    /// The running fiber, if it is a virtual thread that can unmount to wait for a monitor. This is a safepoint.
    pub(crate) fn that_can_block(cx: &mut Cx) -> Option<&'static Self> {
        let fiber = cx.unmounts_with_monitors().then(|| cx.unpinned_fiber().ok())??;
        if cx.current_thread()?.get(&STATE) != RUNNING.get(cx) {
            return None;
        }
        fiber.make_chunk(cx).inspect_err(|_| _ = cx.take_raw_exception()).ok().map(|()| fiber)
    }

    fn virtual_thread<'a>(&self, cx: &'a Cx) -> Option<Raw<'a>> {
        self.chunk(cx)?.get_ref(&THREAD)
    }

    fn expect_virtual_thread<'a>(&self, cx: &'a Cx) -> Raw<'a> {
        self.virtual_thread(cx).expect("a virtual thread that waits for a monitor is kept alive")
    }

    /// Unmounts the running thread until it is [unblocked](Self::unblock), or for no reason.
    pub(crate) fn block(&self, cx: &mut Cx) {
        state_of(self.expect_virtual_thread(cx)).store(BLOCKING.get(cx), SeqCst);
        self.suspend(cx);
    }

    /// Readies the running thread to [suspend](Self::suspend) until it is [notified](Self::notify) and then
    /// unblocked, or is interrupted, or the time is up.
    pub(crate) fn begin_waiting(&self, cx: &Cx, limit: Option<Duration>) {
        let thread = self.expect_virtual_thread(cx);
        thread.set(&NOTIFIED, false);
        thread.set(&TIMEOUT, limit.map_or(0, |limit| limit.as_millis() as i64));
        state_of(thread).store(if limit.is_some() { &TIMED_WAITING } else { &WAITING }.get(cx), SeqCst);
    }

    /// Turns a waiting thread into a blocked one.
    pub(crate) fn notify(&self, cx: &Cx) {
        let thread = self.expect_virtual_thread(cx);
        // A thread that is still unmounting looks at this flag after it has set its state.
        thread.set(&NOTIFIED, true);
        std::sync::atomic::fence(SeqCst);
        let is_waiting = |state| state == WAIT.get(cx) || state == TIMED_WAIT.get(cx);
        let _ =
            state_of(thread).fetch_update(SeqCst, SeqCst, |state| is_waiting(state).then(|| BLOCKED.get(cx)));
    }

    /// Has a blocked thread scheduled. This is no safepoint.
    pub(crate) fn unblock(&'static self) {
        UNBLOCKED.lock().push_back(self);
        ANY_UNBLOCKED.notify_one();
    }
}

fn state_of<'a>(thread: Raw<'a>) -> &'a AtomicI32 {
    // SAFETY: it is a volatile `int` of the object, which does not move while it is borrowed.
    unsafe { AtomicI32::from_ptr(thread.pointer(STATE.field().offset as usize)) }
}

/// Waits for a virtual thread whose monitor has become free, and gives it as a list of one.
pub fn take_unblocked(cx: &mut Cx) -> Handle {
    loop {
        let fiber = cx.blocking(|| {
            let mut unblocked = UNBLOCKED.lock();
            ANY_UNBLOCKED.wait_while(&mut unblocked, |unblocked| unblocked.is_empty());
            unblocked.pop_front()
        });
        // The thread may have woken by itself and ended. Then its fiber's next user just wakes for no reason.
        if let Some(thread) = fiber.and_then(|fiber| fiber.virtual_thread(cx)) {
            thread.set(&ON_WAITING_LIST, true);
            return cx.root(thread);
        }
    }
}

impl Cx {
    /// The platform or virtual thread that a stopped record belongs to. A parked continuation may have none.
    pub fn owner_of_stack(&self, stack: &Thread) -> Option<Raw<'_>> {
        let outermost = stack.segments().last()?;
        match outermost.fiber() {
            None => self.java_thread_of(outermost),
            Some(fiber) => fiber.virtual_thread(self).or_else(|| self.current_thread_of(outermost)),
        }
    }
}

impl Stopped<'_> {
    /// The record of the virtual thread that is mounted on a platform thread.
    pub fn carried_by<'a>(&self, carrier: &'a Thread) -> Option<&'a Thread> {
        carrier.running().with_parents().find(|stack| stack.mount.is_virtual_thread.get())
    }

    /// The record of a platform or virtual thread that has frames, fit to be walked.
    pub fn stack_of(&self, cx: &Cx, thread: Raw<'_>) -> Option<&'static Thread> {
        if !is_virtual(thread) {
            return java_thread::native_of(thread);
        }
        let mounted = carrier(thread).and_then(java_thread::native_of).and_then(|on| self.carried_by(on));
        mounted.or_else(|| {
            let fiber = Fiber::of(cx, thread.get_ref(&CONTINUATION)?)?;
            fiber.reactivate(cx, &mut fiber.state.lock());
            Some(&fiber.thread)
        })
    }
}
