//! `jdk.internal.misc.Signal`.
//!
//! The system's handler only counts the signal and wakes the dispatcher thread, which calls `Signal.dispatch`,
//! or for `SIGQUIT` lets a tool attach or prints a thread dump. Most programs never get a signal, so that thread
//! joins the VM only when the first one comes. Meanwhile it is the timer that publishes the performance counters.

use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use inspect::attach::listener;
use inspect::{perf, thread_dump};
use libc::sighandler_t;
use os::futex;
use runtime::threads::lifecycle;
use runtime::{Cx, Handle, KnownMethod, args, vm};

use crate::builtin::natives;

const DISPATCHER: &str = "Signal Dispatcher";

/// What `Signal` passes and expects beside the addresses of handlers, `SIG_DFL` and `SIG_IGN`.
const REFUSED: i64 = -1;
const JAVA_HANDLER: i64 = 2;

/// Java code may not handle these.
const RESERVED: [c_int; 4] = [libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGQUIT];
/// These run the shutdown hooks, unless `-Xrs` is given or the process was started with them ignored.
const SHUTDOWN: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

macro_rules! named {
    ($($signal:ident)*) => { &[$((stringify!($signal), libc::$signal)),*] };
}

static NAMES: &[(&str, c_int)] = named!(
    SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL
    SIGPROF SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG
    SIGUSR1 SIGUSR2 SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
);

static DISPATCH: KnownMethod = KnownMethod::new("jdk/internal/misc/Signal", "dispatch", "(I)V");

/// How many of each signal wait for the dispatcher.
static PENDING: [AtomicU32; 32] = [const { AtomicU32::new(0) }; 32];
/// Counts all signals. The dispatcher sleeps on it.
static ARRIVALS: AtomicU32 = AtomicU32::new(0);

natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0(Ljava/lang/String;)I" => find,
        "handle0(IJ)J" => handle,
        "raise0(I)V" => raise,
    }
}

/// Has `SIGQUIT` print a thread dump or let a tool attach. Under `-Xrs` tools must do without it.
pub(crate) fn dump_threads_on_quit() {
    let flags = vm().flags;
    start_dispatcher();
    if !flags.reduce_signal_usage {
        exchange_handler(libc::SIGQUIT, Some(record as extern "C" fn(c_int) as sighandler_t));
    }
    if (flags.reduce_signal_usage || flags.start_attach_listener) && !flags.disable_attach_mechanism {
        listener::start();
    }
}

fn find(cx: &mut Cx, name: Handle) -> i32 {
    let name = cx.get(name).to_rust_string();
    let is_named = |(full, _): &&(&str, c_int)| full.strip_prefix("SIG") == Some(&name);
    NAMES.iter().find(is_named).map_or(-1, |&(_, signal)| signal)
}

/// Installs a handler, and returns the previous one.
fn handle(_: &mut Cx, signal: i32, handler: i64) -> i64 {
    let is_shutdown = SHUTDOWN.contains(&signal);
    if RESERVED.contains(&signal) || (is_shutdown && vm().flags.reduce_signal_usage) {
        return REFUSED;
    } else if is_shutdown && exchange_handler(signal, None) == Some(libc::SIG_IGN) {
        return libc::SIG_IGN as i64;
    }
    let ours = record as extern "C" fn(c_int) as sighandler_t;
    if handler == JAVA_HANDLER {
        start_dispatcher();
    }
    match exchange_handler(signal, Some(if handler == JAVA_HANDLER { ours } else { handler as sighandler_t }))
    {
        None => REFUSED,
        Some(previous) if previous == ours => JAVA_HANDLER,
        Some(previous) => previous as i64,
    }
}

fn raise(cx: &mut Cx, signal: i32) {
    // SAFETY: `raise` has no preconditions.
    cx.blocking(|| unsafe { libc::raise(signal) });
}

/// The signal's handler, which is replaced if another is given. `None` if the system refuses.
fn exchange_handler(signal: c_int, handler: Option<sighandler_t>) -> Option<sighandler_t> {
    // SAFETY: zero is a valid `sigaction`. The handler is `record`, or one that the system reported earlier.
    unsafe {
        let mut previous: libc::sigaction = std::mem::zeroed();
        let action = handler.map(|sa_sigaction| libc::sigaction {
            sa_sigaction,
            sa_flags: libc::SA_RESTART,
            ..previous
        });
        let action = action.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        (libc::sigaction(signal, action, &raw mut previous) == 0).then_some(previous.sa_sigaction)
    }
}

/// The system's handler. A wake-up that succeeds leaves `errno` alone.
extern "C" fn record(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, SeqCst);
    ARRIVALS.fetch_add(1, SeqCst);
    futex::wake_one(&ARRIVALS);
}

fn start_dispatcher() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        lifecycle::system_thread(DISPATCHER, 0, vm().flags)
            .spawn(dispatch)
            .expect("cannot start the signal dispatcher");
    });
}

fn dispatch() {
    if !vm().flags.reduce_signal_usage {
        // A process inherits its blocked signals, and HotSpot starts its children with `SIGQUIT` blocked.
        os::fault::unblock(SHUTDOWN.into_iter().chain([libc::SIGQUIT]));
    }
    let wait_for_more_than = |seen| {
        while ARRIVALS.load(SeqCst) == seen {
            futex::wait(&ARRIVALS, seen, None);
        }
    };
    futex::wait(&ARRIVALS, 0, Some(perf::PERIOD));
    // A run that has lasted this long can spare the time, and tools expect to see these threads at work.
    runtime::threads::postponed::start_all();
    perf::publish();
    wait_for_more_than(0);
    let cx = lifecycle::attach();
    loop {
        let seen = ARRIVALS.load(SeqCst);
        for (signal, count) in (0..).zip(&PENDING) {
            for _ in 0..count.swap(0, SeqCst) {
                cx.scope(|cx| act_on(cx, signal));
            }
        }
        cx.blocking(|| wait_for_more_than(seen));
    }
}

/// `SIGQUIT` needs no Java object, so it works when the heap is full.
fn act_on(cx: &mut Cx, signal: c_int) {
    if signal == libc::SIGQUIT {
        if !cx.blocking(listener::start_if_summoned) {
            thread_dump::print_on_quit(cx);
        }
    } else if vm().flags.reduce_signal_usage {
        // As on HotSpot, a Java handler may then be installed, and is never run.
    } else if jni::attach_system_thread(cx, DISPATCHER)
        .and_then(|()| DISPATCH.call(cx, args![signal]))
        .is_err()
    {
        cx.print_exception();
    }
}
