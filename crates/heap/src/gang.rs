//! Sharing a pause's work among threads.
//!
//! The collecting thread starts alone, and needs no atomic instructions. Only while the work lasts does it start
//! helpers, one after another, and they end with the work. So a small heap never has any.
//!
//! Work lists are private. A thread that runs dry says so, and the next busy one to end a step gives it the older half
//! of its list: stealing by request, which costs the owner nothing for each task.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use os::{Account, KIB};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::Config;
use crate::work::WorkList;

/// How long work must last before each further helper is started. Starting one takes a tenth of that.
const PATIENCE: Duration = Duration::from_micros(400);
/// How long a thread without work spins before it sleeps.
const SPIN: Duration = Duration::from_micros(100);
/// The tasks between two looks at the clock and at other threads.
const STEP: usize = 512;
const STACK_SIZE: usize = 256 * KIB;

/// The most threads that have worked at once since this was last taken.
static MOST_AT_WORK: AtomicUsize = AtomicUsize::new(1);

/// How many threads have shared the work of a pause, since the last call.
pub fn take_threads_used() -> usize {
    MOST_AT_WORK.swap(1, Relaxed)
}

/// One thread's share of a job.
pub(crate) trait Worker: Send + Sized {
    /// A worker for another thread.
    fn helper(&self) -> Self;

    /// Takes over what a helper has found, and what it has left undone.
    fn absorb(&mut self, helper: Self);
}

impl Worker for () {
    fn helper(&self) {}

    fn absorb(&mut self, (): Self) {}
}

/// A worker whose tasks lead to more.
pub(crate) trait Tracer: Worker {
    fn list(&mut self) -> &mut WorkList;

    /// Does about `tasks` tasks. `SHARED` says whether other threads may meet the same objects.
    fn step<const SHARED: bool>(&mut self, tasks: usize);
}

/// The threads that a pause may use.
#[derive(Clone, Copy)]
pub(crate) struct Gang {
    threads: usize,
    patience: Duration,
    is_eager: bool,
    pub step: usize,
}

impl Gang {
    pub fn new(config: &Config) -> Self {
        let (patience, step) = if config.stress { (Duration::ZERO, 4) } else { (PATIENCE, STEP) };
        Self { threads: config.threads, patience, is_eager: false, step }
    }

    /// For work that is known to be long, the first helper is started at once.
    pub fn eager_if(self, is_eager: bool) -> Self {
        Self { is_eager, ..self }
    }

    /// Does `work` for each number below `count`. The numbers are begun in order.
    pub fn for_each<W: Worker>(
        self,
        worker: &mut W,
        count: usize,
        work: impl Fn(&mut W, usize, bool) + Sync,
    ) {
        let next = AtomicUsize::new(0);
        self.repeat(worker, |worker, is_shared| {
            let index = next.fetch_add(1, Relaxed);
            if index < count {
                work(worker, index, is_shared);
            }
            index + 1 < count
        });
    }

    /// Works until no task is left, and says so; or until the `deadline`, and leaves the rest in `tracer`'s list.
    pub fn trace(self, tracer: &mut impl Tracer, deadline: Option<Instant>) -> bool {
        let exchange = Exchange::new();
        self.repeat(tracer, |tracer, is_shared| {
            let was_busy = !tracer.list().is_empty();
            if is_shared {
                tracer.step::<true>(self.step)
            } else {
                tracer.step::<false>(self.step)
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                exchange.close();
                return false;
            }
            if is_shared { exchange.balance(tracer.list(), was_busy) } else { !tracer.list().is_empty() }
        });
        tracer.list().extend(exchange.state.into_inner().offers.into_iter().flatten());
        tracer.list().is_empty()
    }

    /// Calls `step` until it gives false, on each thread. Its second argument says whether there are others.
    fn repeat<W: Worker>(self, worker: &mut W, step: impl Fn(&mut W, bool) -> bool + Sync) {
        let (step, finished) = (&step, &Mutex::new(Vec::new()));
        std::thread::scope(|scope| {
            let (mut threads, mut recruited) = (1, Instant::now());
            while step(worker, threads > 1) {
                let is_due = || self.is_eager && threads == 1 || recruited.elapsed() >= self.patience;
                if threads < self.threads && is_due() {
                    let mut helper = worker.helper();
                    // If the system refuses a thread, the others do its share.
                    let _ = collector_thread("GC helper").spawn_scoped(scope, move || {
                        let _account = Account::Collector.enter();
                        while step(&mut helper, true) {}
                        finished.lock().push(helper);
                    });
                    (threads, recruited) = (threads + 1, Instant::now());
                    MOST_AT_WORK.fetch_max(threads, Relaxed);
                }
            }
        });
        finished.lock().drain(..).for_each(|helper| worker.absorb(helper));
    }
}

pub(crate) fn collector_thread(name: &str) -> std::thread::Builder {
    std::thread::Builder::new().name(name.into()).stack_size(STACK_SIZE)
}

/// Where tasks change hands.
struct Exchange {
    state: Mutex<State>,
    /// Whether more threads wait than there are offers.
    is_wanted: AtomicBool,
    changed: Condvar,
}

struct State {
    offers: Vec<WorkList>,
    /// The threads whose lists were not empty after their last step.
    busy: usize,
    waiting: usize,
    is_closed: bool,
}

impl Exchange {
    fn new() -> Self {
        let state = State { offers: Vec::new(), busy: 1, waiting: 0, is_closed: false };
        Self { state: Mutex::new(state), is_wanted: AtomicBool::new(false), changed: Condvar::new() }
    }

    /// Gives tasks away, or waits for some. False once there will be no more.
    fn balance(&self, list: &mut WorkList, was_busy: bool) -> bool {
        if was_busy && !list.is_empty() && !(list.len() > 1 && self.is_wanted.load(Relaxed)) {
            return true;
        }
        let mut state = self.state.lock();
        state.busy -= usize::from(was_busy);
        if list.is_empty() {
            let Some(offer) = self.wait_for_offer(&mut state) else { return false };
            list.extend(offer);
        } else if list.len() > 1 && state.waiting > state.offers.len() {
            state.offers.push(list.drain(..list.len() / 2).collect());
            self.changed.notify_one();
        }
        state.busy += 1;
        self.is_wanted.store(state.waiting > state.offers.len(), Relaxed);
        true
    }

    fn wait_for_offer(&self, state: &mut MutexGuard<'_, State>) -> Option<WorkList> {
        let started = Instant::now();
        state.waiting += 1;
        while state.offers.is_empty() && state.busy > 0 && !state.is_closed {
            self.is_wanted.store(true, Relaxed);
            if started.elapsed() < SPIN {
                MutexGuard::unlocked(state, || (0..64).for_each(|_| std::hint::spin_loop()));
            } else {
                self.changed.wait(state);
            }
        }
        state.waiting -= 1;
        state.offers.pop().or_else(|| {
            self.changed.notify_all();
            None
        })
    }

    fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
    }
}
