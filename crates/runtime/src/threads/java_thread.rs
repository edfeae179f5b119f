//! The fields of `java.lang.Thread` that the VM reads and writes.

use std::ptr;

use super::{Cx, Thread};
use crate::{Handle, KnownField, Object, Raw};

const THREAD: &str = "java/lang/Thread";
const FIELD_HOLDER: &str = "java/lang/Thread$FieldHolder";

/// The address of the [`Thread`], while the thread is alive.
static EETOP: KnownField<i64> = KnownField::new(THREAD, "eetop");
static ID: KnownField<i64> = KnownField::new(THREAD, "tid");
static NAME: KnownField<Object> = KnownField::new(THREAD, "name");
pub(super) static INTERRUPTED: KnownField<bool> = KnownField::new(THREAD, "interrupted");
static HOLDER: KnownField<Object> = KnownField::new(THREAD, "holder");

/// A field that is in `Thread` itself in some releases, and in its `holder` in others.
struct HeldField<T>(KnownField<T>, KnownField<T>);

impl<T> HeldField<T> {
    const fn new(name: &'static str) -> Self {
        Self(KnownField::new(THREAD, name), KnownField::new(FIELD_HOLDER, name))
    }

    fn locate<'a>(&self, thread: Raw<'a>) -> Option<(Raw<'a>, &KnownField<T>)> {
        if HOLDER.exists() { Some((thread.get_ref(&HOLDER)?, &self.1)) } else { Some((thread, &self.0)) }
    }
}

static STATUS: HeldField<i32> = HeldField::new("threadStatus");
static DAEMON: HeldField<bool> = HeldField::new("daemon");
static PRIORITY: HeldField<i32> = HeldField::new("priority");
static STACK_SIZE: HeldField<i64> = HeldField::new("stackSize");

/// What a thread is doing, in JVMTI's encoding, which `Thread.getState` decodes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(i32)]
pub enum Status {
    /// It has ended.
    Terminated = 0x002,
    /// It can run.
    Runnable = 0x005,
    /// In `Thread.sleep`.
    Sleeping = 0x0E1,
    /// In `Object.wait()`.
    Waiting = 0x191,
    /// In `Object.wait` with a time limit.
    TimedWaiting = 0x1A1,
    /// In `LockSupport.park`.
    Parked = 0x291,
    /// Parked with a time limit.
    TimedParked = 0x2A1,
    /// Waiting to enter a monitor.
    Blocked = 0x401,
}

impl Status {
    /// The status of a thread; `None` before it starts.
    pub fn of(thread: Raw<'_>) -> Option<Self> {
        use Status::*;
        let all = [Terminated, Runnable, Sleeping, Waiting, TimedWaiting, Parked, TimedParked, Blocked];
        all.into_iter().find(|&candidate| candidate as i32 == status(thread))
    }
}

/// The VM's record of a `java.lang.Thread`, if it is alive.
pub fn native_of(thread: Raw<'_>) -> Option<&'static Thread> {
    // SAFETY: the field is zero or the address of a thread record, and those are never freed.
    unsafe { ptr::with_exposed_provenance::<Thread>(thread.get(&EETOP) as usize).as_ref() }
}

pub(super) fn set_native(thread: Raw<'_>, native: Option<&'static Thread>) {
    thread.set(&EETOP, native.map_or(0, |native| ptr::from_ref(native).expose_provenance() as i64));
}

/// `Thread.getId`.
pub fn id(thread: Raw<'_>) -> i64 {
    thread.get(&ID)
}

/// The thread's name.
pub fn name(thread: Raw<'_>) -> String {
    thread.get_ref(&NAME).map(Raw::to_rust_string).unwrap_or_default()
}

/// Whether the VM may exit while the thread runs.
pub fn is_daemon(thread: Raw<'_>) -> bool {
    DAEMON.locate(thread).is_some_and(|(holder, field)| holder.get(field))
}

/// Sets the daemon flag of a thread that has not been started or attached.
pub fn set_daemon(thread: Raw<'_>, daemon: bool) {
    DAEMON.locate(thread).inspect(|(holder, field)| holder.set(field, daemon));
}

/// `Thread.getPriority`.
pub fn priority(thread: Raw<'_>) -> i32 {
    PRIORITY.locate(thread).map_or(0, |(holder, field)| holder.get(field))
}

/// Sets the priority, which a thread's constructor reads from the current thread.
pub fn set_priority(thread: Raw<'_>, priority: i32) {
    PRIORITY.locate(thread).inspect(|(holder, field)| holder.set(field, priority));
}

/// The stack size given to the thread's constructor; zero asks for the default.
pub fn stack_size(thread: Raw<'_>) -> usize {
    STACK_SIZE.locate(thread).map_or(0, |(holder, field)| holder.get(field).max(0) as usize)
}

/// The thread's [`Status`] as a number, or zero before it starts.
pub fn status(thread: Raw<'_>) -> i32 {
    STATUS.locate(thread).map_or(0, |(holder, field)| holder.get(field))
}

pub(super) fn set_status(thread: Raw<'_>, status: Status) {
    STATUS.locate(thread).inspect(|(holder, field)| holder.set(field, status as i32));
}

impl Thread {
    pub(super) fn assign_java_thread(&self, thread: Option<Raw<'_>>) {
        self.java_thread.set(Raw::bits_of(thread));
        self.current_thread.set(Raw::bits_of(thread));
    }
}

impl Cx {
    /// The calling platform thread's `java.lang.Thread`. The VM's own threads, and the first one early on, have none.
    #[inline]
    pub fn java_thread(&self) -> Option<Raw<'_>> {
        self.java_thread_of(self)
    }

    /// The `java.lang.Thread` of this thread, or of one that is stopped.
    #[inline]
    pub fn java_thread_of(&self, thread: &Thread) -> Option<Raw<'_>> {
        // SAFETY: the field is a root.
        unsafe { self.raw(thread.java_thread.get()) }
    }

    /// Gives the calling platform thread its `java.lang.Thread`.
    pub fn set_java_thread(&self, thread: Handle) {
        self.assign_java_thread(Some(self.get(thread)));
    }

    /// `Thread.currentThread`: the virtual thread that is mounted, or else the [platform thread](Self::java_thread).
    #[inline]
    pub fn current_thread(&self) -> Option<Raw<'_>> {
        self.current_thread_of(self)
    }

    #[inline]
    pub(crate) fn current_thread_of(&self, thread: &Thread) -> Option<Raw<'_>> {
        // SAFETY: the field is a root.
        unsafe { self.raw(thread.current_thread.get()) }
    }

    /// Changes what `Thread.currentThread` returns.
    pub fn set_current_thread(&self, thread: Handle) {
        self.current_thread.set(self.get(thread).bits());
    }

    /// The array in which `ScopedValue` caches this thread's bindings.
    pub fn scoped_value_cache(&self) -> Option<Raw<'_>> {
        // SAFETY: the field is a root.
        unsafe { self.raw(self.scoped_value_cache.get()) }
    }

    /// Replaces that array.
    pub fn set_scoped_value_cache(&self, cache: Option<Raw<'_>>) {
        self.scoped_value_cache.set(Raw::bits_of(cache));
    }

    /// Shows `status` to other threads while `work` runs.
    pub(crate) fn with_status<T>(&mut self, status: Status, work: impl FnOnce(&mut Self) -> T) -> T {
        self.java_thread().inspect(|&thread| set_status(thread, status));
        self.platform().activity.stalls(status).begin();
        let result = work(self);
        self.platform().activity.stalls(status).end();
        self.java_thread().inspect(|&thread| set_status(thread, Status::Runnable));
        result
    }
}
