//! The report that follows an uncaught `OutOfMemoryError` or `StackOverflowError`.
//!
//! Unwinding drops what the frames hold, so the evidence is taken when the error is thrown, and printed only if
//! the error goes uncaught. A program that catches such errors must not pay for that:
//!
//! 1. If the handlers on the stack are sure to drop the error, nothing is done.
//! 2. Otherwise the first error of each area that is bound for each handler, or for none, is examined.
//! 3. Further ones are examined while that takes a small share of the run, and else share the latest evidence.

mod fate;
mod library;
mod overflow;
mod reactions;
mod report;

use std::mem::{Discriminant, discriminant};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use fate::Catch;
pub use library::constructing_out_of_memory_error;
use parking_lot::Mutex;
use runtime::exceptions::{self, Area, Coroner, Shortage, kinds};
use runtime::logging::Stream;
use runtime::{Cx, Raw, vm};

use crate::text::family;

/// Examining errors takes at most one part in this many of the run, but for the first of each kind.
const SHARE_OF_RUN: u32 = 50;
/// Errors that seem bound to go uncaught get this much more. A handler may throw only some of them on.
const ALLOWANCE: Duration = Duration::from_secs(1);
/// How many kinds of error are examined whatever they cost.
const MOST_FIRSTS: usize = 8;
/// When one thread dies for want of memory, others follow. Their area is not reported again for this long.
const QUIET_TIME: Duration = Duration::from_secs(60);

static BUDGET: Budget = Budget::new();
static CASES: Mutex<Cases> = Mutex::new(Cases { firsts: Vec::new(), evidence: Vec::new() });
/// Reports that wait for the trace of the thread with this serial number.
static DUE: Mutex<Vec<(Option<u32>, String)>> = Mutex::new(Vec::new());

/// The runtime's [`Coroner`].
pub struct Autopsy;

impl Coroner for Autopsy {
    fn out_of_memory(&self, cx: &mut Cx, shortage: &Shortage<'_>) {
        let flags = vm().flags;
        reactions::react(cx, shortage.message, |cx| match flags.autopsy {
            true => cx.stop_the_world(|cx, world| report::write(cx, world, shortage)),
            false => String::new(),
        });
        if flags.autopsy {
            examine(cx, shortage);
        }
    }

    fn stack_overflow(&self, cx: &Cx) {
        if vm().flags.autopsy {
            overflow::take_depth(cx);
        }
    }

    fn uncaught(&self, cx: &Cx, exception: Raw<'_>) {
        let report = |error: Raw<'_>| match error.class() {
            class if Some(class) == kinds::OutOfMemoryError.loaded() => {
                let message = error.get_ref(&exceptions::MESSAGE)?.to_rust_string();
                CASES.lock().conclude(&message, is_constructed(error))
            }
            class if Some(class) == kinds::StackOverflowError.loaded() => {
                overflow::summary(cx, error, error == exception)
            }
            _ => None,
        };
        if vm().flags.autopsy {
            let report = exceptions::backtrace::causes(exception).find_map(report);
            DUE.lock().extend(report.map(|report| (cx.serial(), report)));
        }
    }

    fn uncaught_handled(&self, cx: &Cx) {
        print_due(|thread| thread == cx.serial());
    }
}

/// Where there may be no room to run a constructor, the VM makes errors without. They then lack a cause, which a
/// constructor sets to the error itself.
fn is_constructed(error: Raw<'_>) -> bool {
    error.get_ref(&exceptions::CAUSE).is_some()
}

/// Prints the reports of threads whose handlers of uncaught exceptions have not returned, as the VM ends.
pub fn print_outstanding() {
    print_due(|_| true);
}

fn print_due(is_wanted: impl Fn(Option<u32>) -> bool) {
    DUE.lock()
        .extract_if(.., |&mut (thread, _)| is_wanted(thread))
        .for_each(|(_, text)| Stream::Stderr.print(text));
}

fn examine(cx: &mut Cx, shortage: &Shortage<'_>) {
    let (thrown, catch) = (vm().uptime(), fate::foresee(cx));
    let reports_now = catch.is_some() && vm().flags.autopsy_of_caught_errors.get();
    let kind = (discriminant(&shortage.area), catch);
    if !(reports_now || catch.is_none_or(|catch| catch.may_escape))
        || !CASES.lock().admit(kind, shortage, thrown)
    {
        return;
    }
    // The evidence is filed before the world goes on, since another thread may be about to die by it.
    let printed = cx.stop_the_world(|cx, world| {
        let mut cases = CASES.lock();
        cases.admit(kind, shortage, thrown).then_some(())?;
        let text = BUDGET.spend(|| report::write(cx, world, shortage));
        let printed =
            reports_now.then(|| format!("Caught java.lang.OutOfMemoryError: {}\n{text}", shortage.message));
        cases.file(kind, shortage, text);
        printed
    });
    printed.inspect(|text| Stream::Stderr.print(text));
}

type ErrorKind = (Discriminant<Area>, Option<Catch>);

struct Cases {
    /// The kinds of error that have been examined.
    firsts: Vec<ErrorKind>,
    /// The latest for each message.
    evidence: Vec<Evidence>,
}

struct Evidence {
    /// The message of its error, without the numbers.
    message: String,
    text: String,
    taken: Duration,
    /// Whether that error is made without a constructor.
    is_bare: bool,
    /// Whether it stands in for errors that were not examined, or whose evidence it has replaced.
    is_shared: bool,
    printed: Option<Duration>,
}

impl Evidence {
    fn is_quiet(&self) -> bool {
        self.printed.is_some_and(|printed| vm().uptime() < printed + QUIET_TIME)
    }
}

impl Cases {
    fn evidence_for(&mut self, message: &str) -> Option<&mut Evidence> {
        let message = family(message);
        self.evidence.iter_mut().find(|evidence| evidence.message == message)
    }

    /// Whether to examine an error.
    fn admit(&mut self, kind: ErrorKind, shortage: &Shortage<'_>, thrown: Duration) -> bool {
        let is_first = !self.firsts.contains(&kind) && (kind.1.is_none() || self.firsts.len() < MOST_FIRSTS);
        let Some(evidence) = self.evidence_for(shortage.message) else { return true };
        if evidence.taken >= thrown {
            // Another thread has just seen the same shortage.
            return false;
        }
        let allowance = if kind.1.is_none() { ALLOWANCE } else { Duration::ZERO };
        let is_admitted = !evidence.is_quiet() && (is_first || BUDGET.has_room(allowance));
        evidence.is_shared |= !is_admitted;
        is_admitted
    }

    fn file(&mut self, kind: ErrorKind, shortage: &Shortage<'_>, text: String) {
        let message = family(shortage.message);
        self.firsts.extend((!self.firsts.contains(&kind)).then_some(kind));
        let replaced = self.evidence.extract_if(.., |evidence| evidence.message == message).last();
        // If this error is caught, the one that goes uncaught may be an earlier one that was kept.
        let is_shared = kind.1.is_some() && replaced.is_some_and(|evidence| evidence.printed.is_none());
        let is_bare = matches!(shortage.area, Area::Heap | Area::Metaspace);
        self.evidence.push(Evidence {
            message,
            text,
            taken: vm().uptime(),
            is_bare,
            is_shared,
            printed: None,
        });
    }

    /// The report on an uncaught error.
    fn conclude(&mut self, message: &str, is_constructed: bool) -> Option<String> {
        let Some(evidence) = self.evidence_for(message) else {
            return library::is_about_array_length(message)
                .then(|| format!("Autopsy: {}", report::array_too_long()));
        };
        if evidence.is_quiet() || evidence.is_bare && is_constructed {
            return None;
        }
        let now = vm().uptime();
        evidence.printed = Some(now);
        let age = (now - evidence.taken).as_secs_f64();
        let caveat =
            format!("Autopsy: this may be of another such error than the uncaught one, {age:.1} s ago.\n");
        Some(if evidence.is_shared { caveat + &evidence.text } else { evidence.text.clone() })
    }
}

/// The time spent on errors that may well be caught, in nanoseconds.
struct Budget(AtomicU64);

impl Budget {
    const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    fn has_room(&self, allowance: Duration) -> bool {
        Duration::from_nanos(self.0.load(Relaxed)) <= vm().uptime() / SHARE_OF_RUN + allowance
    }

    fn spend<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.0.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        result
    }
}
