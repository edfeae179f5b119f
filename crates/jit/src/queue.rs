//! The jobs that wait for a compiler thread.
//!
//! Cranelift cannot keep up with a program that is warming up, so the order matters: the next job is the
//! one whose method has been reported hot at the highest rate since it was queued.

use std::time::{Duration, Instant};

use optimizer::{Budget, Osr};
use parking_lot::{Condvar, Mutex};
use runtime::{Cx, Method, vm};

use crate::compiler;

/// A job that has just been queued counts as this old, so that one report does not make it the hottest.
const LEAST_AGE: Duration = Duration::from_millis(5);

/// The heat that the first thread waits for: about as much time as starting it costs. It takes several MiB too.
const HEAT_TO_START: f32 = 256.0;

/// What to compile.
#[derive(Clone, Copy)]
pub struct Job {
    pub method: Method,
    /// Where the code starts, if not at the method's start.
    pub osr: Option<Osr>,
    pub budget: Budget,
}

impl Job {
    /// Names the entry point, of which there is only one code at a time.
    pub fn key(&self) -> (Method, Option<u32>) {
        (self.method, self.osr.map(|osr| osr.bci))
    }
}

struct Waiting {
    job: Job,
    since: Instant,
    /// The time that its code would have saved so far, in arbitrary units.
    heat: f32,
}

struct State {
    waiting: Vec<Waiting>,
    running: Vec<Job>,
    threads: usize,
}

impl State {
    fn has(&self, job: &Job) -> bool {
        let waiting = self.waiting.iter().map(|waiting| &waiting.job);
        waiting.chain(&self.running).any(|other| other.key() == job.key())
    }
}

pub struct Queue {
    state: Mutex<State>,
    has_work: Condvar,
    job_is_done: Condvar,
}

impl Queue {
    pub const fn new() -> Queue {
        Queue {
            state: Mutex::new(State { waiting: Vec::new(), running: Vec::new(), threads: 0 }),
            has_work: Condvar::new(),
            job_is_done: Condvar::new(),
        }
    }

    /// Queues a job, or adds to its heat if its entry point is queued already.
    pub fn submit(&self, job: Job, heat: f32) {
        let (mut state, mut needs_thread) = (self.state.lock(), false);
        if let Some(waiting) = state.waiting.iter_mut().find(|waiting| waiting.job.key() == job.key()) {
            waiting.heat += heat;
        } else if !state.has(&job) {
            state.waiting.push(Waiting { job, since: Instant::now(), heat });
            if self.has_work.notify_one() {
                return;
            }
            needs_thread = true;
        }
        if state.threads == 0 {
            let heat: f32 = state.waiting.iter().map(|waiting| waiting.heat).sum();
            needs_thread = heat >= HEAT_TO_START || !vm().flags.background_compilation;
        }
        if needs_thread && state.threads < compiler::thread_limit() && compiler::start_thread() {
            state.threads += 1;
        }
    }

    /// Waits until a job's entry point is neither queued nor being compiled.
    pub fn wait_for(&self, cx: &mut Cx, job: &Job) {
        cx.blocking(|| {
            self.job_is_done.wait_while(&mut self.state.lock(), |state| state.threads > 0 && state.has(job));
        });
    }

    /// Waits for a job, for about this long at most. Its method is loaded until the next safepoint.
    pub fn take(&self, cx: &mut Cx, patience: Duration) -> Option<Job> {
        loop {
            let mut state = self.state.lock();
            let now = Instant::now();
            let rate = |waiting: &Waiting| waiting.heat / (now - waiting.since + LEAST_AGE).as_secs_f32();
            let rates = state.waiting.iter().map(rate).enumerate();
            if let Some((hottest, _)) = rates.max_by(|a, b| a.1.total_cmp(&b.1)) {
                let job = state.waiting.swap_remove(hottest).job;
                state.running.push(job);
                return Some(job);
            }
            drop(state);
            let is_idle = |state: &mut State| state.waiting.is_empty();
            if cx
                .blocking(|| self.has_work.wait_while_for(&mut self.state.lock(), is_idle, patience))
                .timed_out()
            {
                return None;
            }
        }
    }

    /// Says that a job from [`Self::take`] is over.
    pub fn finish(&self, job: &Job) {
        self.state.lock().running.retain(|running| running.key() != job.key());
        self.job_is_done.notify_all();
    }

    /// Drops the waiting jobs for some methods.
    pub fn forget(&self, is_gone: impl Fn(Method) -> bool) {
        self.state.lock().waiting.retain(|waiting| !is_gone(waiting.job.method));
    }
}
