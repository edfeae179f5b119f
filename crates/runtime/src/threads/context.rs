//! The state of one thread, and the context through which only that thread uses it.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomPinned;
use std::mem::offset_of;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use heap::Tlab;

use super::waiting::Signals;
use crate::RootVisitor;
use crate::continuations::mount::Mount;
use crate::frames::FrameRecord;
use crate::monitors::{Bias, Monitor};
use crate::objects::RootStack;
use crate::statistics::threads::Activity;

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

/// A platform thread, or a [continuation](crate::continuations) that runs on one.
/// The record is recycled and never freed, so a late wake-up is harmless.
#[repr(C)]
pub struct Thread {
    /// A `JNIEnv` is a pointer to this field, and so to the thread.
    pub(crate) jni_functions: AtomicUsize,
    /// Code calls the runtime if the stack pointer is below this. It is raised to ask for a safepoint.
    pub(crate) stack_limit: AtomicUsize,
    /// The safepoint protocol's word: zero while the thread may just go on running.
    pub(crate) status: AtomicU32,
    /// The lock word of an object that this thread has locked once.
    pub(crate) lock_word: Cell<u32>,
    pub(crate) bias: Bias,
    pub(crate) exception: Cell<u32>,
    /// The `java.lang.Thread` of the platform thread.
    pub(crate) java_thread: Cell<u32>,
    /// What `Thread.currentThread` returns: that, or a virtual thread.
    pub(crate) current_thread: Cell<u32>,
    /// The record's [`id`](Self::id), unless it has borrowed another.
    pub(crate) own_id: u32,
    pub(crate) top_frame: Cell<*mut FrameRecord>,
    pub(crate) tlab: UnsafeCell<Tlab>,
    /// Where the stack really ends for Java code.
    pub(crate) true_stack_limit: AtomicUsize,
    pub(crate) stack_end: Cell<usize>,
    /// The stack pointer while the thread is parked, asleep or waiting, or else zero.
    pub(crate) rests_at: Cell<usize>,
    pub(crate) handles: RootStack,
    pub(crate) interpreter_locks: RootStack,
    pub(crate) scoped_value_cache: Cell<u32>,
    pub(crate) hash_state: Cell<u32>,
    /// Allocations left until `-XX:StressGcEvery` collects.
    pub(crate) stress_countdown: Cell<u32>,
    pub(crate) mount: Mount,
    pub(crate) signals: Signals,
    /// The monitor that the thread is asleep on, for thread dumps.
    pub(crate) awaited_monitor: Cell<Option<&'static Monitor>>,
    /// Not zero while the thread cannot touch the heap. Only the thread itself writes it.
    pub(crate) is_safe: AtomicU32,
    /// How many [critical regions](super::critical) it has open.
    pub(crate) critical_regions: AtomicU32,
    /// What the thread has spent its time on.
    pub activity: Activity,
    /// Keeps `&mut Cx` from promising that nothing else points here.
    _aliased: PhantomPinned,
}

// SAFETY: the cells are used by the thread itself while it runs, and by others only while it is stopped.
unsafe impl Sync for Thread {}
// SAFETY: as above.
unsafe impl Send for Thread {}

impl Thread {
    /// Where compiled code finds the TLAB.
    pub const TLAB_OFFSET: usize = offset_of!(Self, tlab);
    /// Where it finds the `usize` to compare the stack pointer with.
    pub const STACK_LIMIT_OFFSET: usize = offset_of!(Self, stack_limit);
    /// Where it finds the `u32` that is not zero when a safepoint is wanted.
    pub const POLL_OFFSET: usize = offset_of!(Self, status);
    /// Where it finds the `u32` to put in the header of an object that it locks.
    pub const LOCK_WORD_OFFSET: usize = offset_of!(Self, lock_word);
    /// Where it finds the pending exception.
    pub const EXCEPTION_OFFSET: usize = offset_of!(Self, exception);
    /// Where it finds the `java.lang.Thread` of the platform thread.
    pub const JAVA_THREAD_OFFSET: usize = offset_of!(Self, java_thread);
    /// Where it finds the current `java.lang.Thread`, which may be a virtual one.
    pub const CURRENT_THREAD_OFFSET: usize = offset_of!(Self, current_thread);
    /// Where it finds the array in which `ScopedValue` caches bindings.
    pub const SCOPED_VALUE_CACHE_OFFSET: usize = offset_of!(Self, scoped_value_cache);
    /// Where it finds the `u32` that `Continuation.pin` counts in.
    pub const CRITICAL_SECTIONS_OFFSET: usize = offset_of!(Self, mount.critical_sections);

    /// A record that does not run yet.
    pub(crate) fn new(id: u32) -> Self {
        Self {
            jni_functions: AtomicUsize::new(0),
            tlab: UnsafeCell::default(),
            stack_end: Cell::new(0),
            rests_at: Cell::new(0),
            stack_limit: AtomicUsize::new(0),
            status: AtomicU32::new(0),
            lock_word: Cell::new(crate::monitors::thin_lock_word(id)),
            bias: Bias::default(),
            exception: Cell::new(0),
            java_thread: Cell::new(0),
            current_thread: Cell::new(0),
            own_id: id,
            top_frame: Cell::new(ptr::null_mut()),
            true_stack_limit: AtomicUsize::new(0),
            handles: RootStack::default(),
            interpreter_locks: RootStack::default(),
            scoped_value_cache: Cell::new(0),
            hash_state: Cell::new(id.wrapping_mul(0x9E37_79B9)),
            stress_countdown: Cell::new(0),
            mount: Mount::default(),
            signals: Signals::default(),
            awaited_monitor: Cell::new(None),
            is_safe: AtomicU32::new(1),
            critical_regions: AtomicU32::new(0),
            activity: Activity::default(),
            _aliased: PhantomPinned,
        }
    }

    /// A small number, never zero, in whose name the thread owns monitors. No other live thread has it.
    #[inline]
    pub fn id(&self) -> u32 {
        crate::monitors::thin_lock_owner(self.lock_word.get())
    }

    /// The record that the calling thread runs, if it is attached.
    pub fn current() -> Option<&'static Self> {
        CURRENT.get()
    }

    #[inline]
    pub(super) fn set_current(thread: Option<&'static Self>) {
        CURRENT.set(thread);
    }

    fn root_cells(&self) -> [&Cell<u32>; 4] {
        [&self.exception, &self.java_thread, &self.current_thread, &self.scoped_value_cache]
    }

    /// Visits the references in the record and in its frames, always in the same order.
    ///
    /// # Safety
    /// The record does not run, and nobody else visits it meanwhile.
    pub(crate) unsafe fn visit_roots(&self, visit: &mut RootVisitor<'_>) {
        for cell in self.root_cells() {
            let mut bits = cell.get();
            visit(&mut bits);
            cell.set(bits);
        }
        self.handles.visit(visit);
        self.interpreter_locks.visit(visit);
        // SAFETY: the caller's contract.
        unsafe { self.visit_frame_roots(visit) };
    }

    /// Empties a record that will not run again.
    pub(crate) fn clear_roots(&self) {
        self.handles.clear();
        self.interpreter_locks.clear();
        self.root_cells().into_iter().for_each(|cell| cell.set(0));
    }

    /// Gives the thread a JNI function table, and returns its `JNIEnv`.
    #[inline]
    pub fn jni_env(&self, functions: *const ()) -> *mut () {
        self.jni_functions.store(functions.expose_provenance(), std::sync::atomic::Ordering::Relaxed);
        ptr::from_ref(self).cast_mut().cast()
    }
}

/// The calling thread's right to touch the heap. `&Cx` proves that no safepoint passes; `&mut Cx` lets one.
#[repr(transparent)]
pub struct Cx(Thread, std::marker::PhantomData<*mut ()>);

impl Cx {
    /// The context of a thread, which is what compiled code's thread register and a `JNIEnv` point to.
    ///
    /// # Safety
    /// It is the calling thread, and any other context for it is lent to a call that led here.
    #[inline]
    pub unsafe fn of<'a>(thread: *const Thread) -> &'a mut Self {
        // SAFETY: `Cx` is a `Thread`, whose every mutable field is a cell; being `!Unpin`, it may be aliased.
        unsafe { &mut *thread.cast_mut().cast() }
    }

    /// The thread, as other threads may see it.
    #[inline]
    pub fn thread(&self) -> &'static Thread {
        // SAFETY: thread records are never freed.
        unsafe { &*ptr::from_ref(&self.0) }
    }

    /// The objects that the thread's interpreted frames have locked, outermost first.
    #[inline]
    pub fn interpreter_locks(&self) -> &RootStack {
        &self.0.interpreter_locks
    }
}

impl Deref for Cx {
    type Target = Thread;

    #[inline]
    fn deref(&self) -> &Thread {
        &self.0
    }
}
