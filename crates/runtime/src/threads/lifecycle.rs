//! Attaching, starting and ending threads.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use os::{Headroom, MIB, futex};

use super::java_thread::{self, Status};
use super::{Cx, Thread, stack};
use crate::exceptions::{Area, Shortage};
use crate::logging::Stream;
use crate::observation::{self, Event};
use crate::registry::Registry;
use crate::threads::postponed;
use crate::{Handle, KnownMethod, Result, args, monitors, statistics, throw, vm};

static RECORDS: Registry<Thread> = Registry::new();
/// How many live threads keep the VM from exiting.
static NON_DAEMONS: AtomicU32 = AtomicU32::new(0);
static HEADROOM: Headroom = Headroom::granting(16 * MIB);

static RUN: KnownMethod = KnownMethod::new("java/lang/Thread", "run", "()V");
static EXIT: KnownMethod = KnownMethod::new("java/lang/Thread", "exit", "()V");
static DISPATCH_UNCAUGHT: KnownMethod =
    KnownMethod::new("java/lang/Thread", "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");

/// A thread's own stack size is raised to this.
const SMALLEST_STACK: usize = 128 << 10;

/// Every thread record, in use or not.
pub(crate) fn records() -> impl Iterator<Item = &'static Thread> {
    RECORDS.iter().map(|(_, thread)| thread)
}

/// The record whose own [id](Thread::id) this is, which is no fiber's.
pub(crate) fn record_with_id(id: u32) -> &'static Thread {
    RECORDS.get(id - 1)
}

/// Adds a thread that does not run yet. The caller is not attached, or is blocking.
fn enlist() -> &'static Thread {
    let thread = RECORDS.acquire(|index| Thread::new(index + 1)).1;
    thread.status.store(0, Relaxed);
    vm().threads.lock().push(thread);
    thread
}

/// Removes a thread that does not run any more. The caller is not attached, or is blocking.
fn delist(thread: &'static Thread) {
    let mut threads = vm().threads.lock();
    threads.retain(|other| other.id() != thread.id());
    thread.clear_roots();
    thread.forget_control();
    RECORDS.release(thread.id() - 1);
}

#[expect(clippy::mut_from_ref, reason = "a record is enlisted for one thread, which begins once")]
fn begin(thread: &'static Thread) -> &'static mut Cx {
    Thread::set_current(Some(thread));
    thread.activity.start_clock();
    os::fault::unblock_faults();
    os::stack::charge_current();
    // A safepoint that ends restores the stack limit, so it is set while none is under way.
    let threads = vm().threads.lock();
    thread.adopt_stack(os::stack::current_bounds());
    drop(threads);
    // SAFETY: this is the thread's first context.
    let cx = unsafe { Cx::of(thread) };
    cx.enter_vm();
    cx
}

/// Makes the calling thread known to the VM. It has no `java.lang.Thread` until it [adopts](adopt) one.
pub fn attach() -> &'static mut Cx {
    assert!(Thread::current().is_none(), "the thread is attached already");
    begin(enlist())
}

/// Undoes [`attach`].
pub fn detach(cx: &'static mut Cx) {
    let thread = cx.thread();
    cx.limit_critical_regions(0);
    cx.retire_tlab();
    cx.close_accounts();
    // SAFETY: the context is consumed.
    unsafe { cx.leave_vm() };
    Thread::set_current(None);
    delist(thread);
}

/// Makes a `java.lang.Thread` that `construct` will initialise the calling thread's own.
pub fn adopt(cx: &mut Cx, thread: Handle, construct: impl FnOnce(&mut Cx) -> Result<()>) -> Result<()> {
    cx.set_java_thread(thread);
    java_thread::set_native(cx.get(thread), Some(cx.thread()));
    construct(cx).inspect_err(|_| cx.java_thread.set(0))?;
    come_alive(cx, cx.thread(), thread);
    Ok(())
}

fn come_alive(cx: &Cx, native: &Thread, thread: Handle) {
    statistics::threads::count_start(native, cx.get(thread));
    java_thread::set_status(cx.get(thread), Status::Runnable);
    if !java_thread::is_daemon(cx.get(thread)) {
        NON_DAEMONS.fetch_add(1, SeqCst);
    }
}

fn stop_counting(cx: &Cx, thread: Handle) {
    if !java_thread::is_daemon(cx.get(thread)) && NON_DAEMONS.fetch_sub(1, SeqCst) == 1 {
        futex::wake_all(&NON_DAEMONS);
    }
}

/// A builder for a system thread with room for a Java stack of `size`; zero asks for `-Xss`.
pub fn system_thread(name: &str, size: usize, flags: &options::Flags) -> std::thread::Builder {
    std::thread::Builder::new().name(name.replace('\0', " ")).stack_size(system_stack_size(size, flags))
}

fn system_stack_size(size: usize, flags: &options::Flags) -> usize {
    stack::system_size(if size == 0 { flags.thread_stack_size } else { size }.max(SMALLEST_STACK))
}

/// `Thread.start`: calls the thread's `run` method on a new system thread.
pub fn start(cx: &mut Cx, thread: Handle) -> Result<()> {
    let body = |cx: &mut Cx, thread: Handle| RUN.call(cx, args![thread]).map(drop);
    if !postponed::is_wanted() {
        return start_with(cx, thread, body);
    }
    let (native, name) = (enlist_for(cx, thread), java_thread::name(cx.get(thread)));
    postponed::add(Box::new(move || {
        system_thread(&name, 0, vm().flags).spawn(move || live(native, body)).map(drop)
    }));
    Ok(())
}

/// The record of a thread that is alive from now on.
fn enlist_for(cx: &mut Cx, thread: Handle) -> &'static Thread {
    let native = cx.blocking(enlist);
    native.assign_java_thread(Some(cx.get(thread)));
    java_thread::set_native(cx.get(thread), Some(native));
    come_alive(cx, native, thread);
    native
}

/// All that a started thread does.
fn live(native: &'static Thread, body: impl FnOnce(&mut Cx, Handle) -> Result<()>) {
    let cx = begin(native);
    let thread = cx.root(cx.java_thread().expect("the starter set it"));
    // An exception stays pending, for `end`.
    let _ = body(cx, thread);
    end(cx);
    detach(cx);
}

/// Starts a `java.lang.Thread` whose work is `body`.
pub fn start_with(
    cx: &mut Cx,
    thread: Handle,
    body: impl FnOnce(&mut Cx, Handle) -> Result<()> + Send + 'static,
) -> Result<()> {
    let native = enlist_for(cx, thread);
    let object = cx.get(thread);
    let builder = system_thread(&java_thread::name(object), java_thread::stack_size(object), vm().flags);
    let size = system_stack_size(java_thread::stack_size(object), vm().flags);
    let spawned = cx.blocking(|| {
        // Stacks are charged only once their threads run, but ids are handed out from 1 as threads start.
        if !HEADROOM.allows(size.saturating_mul(native.id() as usize - 1), size) {
            return Err(std::io::ErrorKind::OutOfMemory.into());
        }
        builder.spawn(move || live(native, body))
    });
    if spawned.is_err() {
        java_thread::set_native(cx.get(thread), None);
        java_thread::set_status(cx.get(thread), Status::Terminated);
        statistics::threads::count_end(native, cx.get(thread));
        stop_counting(cx, thread);
        cx.blocking(|| delist(native));
        let message =
            "unable to create native thread: possibly out of memory or process/resource limits reached";
        vm().coroner.out_of_memory(cx, &Shortage { area: Area::Threads, request: size, message });
        return throw!(cx, OutOfMemoryError, "{message}");
    }
    Ok(())
}

/// Ends the calling thread's `java.lang.Thread`: reports its pending exception and wakes those who join it.
pub fn end(cx: &mut Cx) {
    let Some(thread) = cx.java_thread().map(|thread| cx.root(thread)) else { return };
    if cx.has_pending_error() {
        cx.take_exception();
        let _ = cx.throw_pending_error::<()>();
    }
    if let Some(uncaught) = cx.take_exception() {
        dispatch_uncaught(cx, thread, uncaught);
    }
    if EXIT.call(cx, args![thread]).is_err() {
        cx.take_exception();
    }
    monitors::synchronized(cx, thread, |cx| {
        statistics::threads::count_end(cx, cx.get(thread));
        java_thread::set_status(cx.get(thread), Status::Terminated);
        java_thread::set_native(cx.get(thread), None);
        monitors::notify_all(cx, thread).expect("the thread holds the lock");
    });
    stop_counting(cx, thread);
    cx.assign_java_thread(None);
}

fn dispatch_uncaught(cx: &mut Cx, thread: Handle, exception: Handle) {
    observation::report(cx, Event::Uncaught(cx.get(exception)));
    vm().coroner.uncaught(cx, cx.get(exception));
    if DISPATCH_UNCAUGHT.call(cx, args![thread, exception]).is_err() {
        let class = cx.take_exception().map(|second| cx.get(second).class().to_string()).unwrap_or_default();
        let name = java_thread::name(cx.get(thread));
        Stream::Stderr.print(format_args!(
            "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"\n"
        ));
    }
    vm().coroner.uncaught_handled(cx);
}

/// Waits until only daemon threads are alive.
pub fn wait_for_non_daemons(cx: &mut Cx) {
    cx.blocking(|| {
        while let alive @ 1.. = NON_DAEMONS.load(SeqCst) {
            futex::wait(&NON_DAEMONS, alive, None);
        }
    });
}

/// The `java.lang.Thread` of every live thread.
pub fn all_java_threads(cx: &mut Cx) -> Vec<Handle> {
    cx.inspect_the_world(|cx, world| {
        let objects = world.threads().iter().filter_map(|thread| cx.java_thread_of(thread));
        objects
            .filter(|&object| java_thread::native_of(object).is_some())
            .map(|object| cx.root(object))
            .collect()
    })
}
