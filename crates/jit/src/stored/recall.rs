//! When a run installs stored code, and what it does when that code meets something that is not there yet.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use optimizer::Osr;
use optimizer::ir::{Reason, Site};
use os::KIB;
use os::cpu::reserve::stack_pointer;
use runtime::statistics::compilations::Outcome;
use runtime::{Class, Cx, Method, log, store};

use super::bind::{self, Binding, Miss};
use super::{Preamble, code_key};
use crate::JIT;
use crate::code::{Code, Origin};
use crate::compiler::{self, Compilation};
use crate::machine::Machine;
use crate::queue::Job;
use crate::registry::Registry;

/// The calls before each try. The first few do much of a method's linking, and take its rarest paths.
const CALLS_BEFORE_TRIES: [u32; 4] = [4, 12, 48, 64];
/// The tries that code waits for a profile.
const TRIES_TO_PROFILE: u8 = 2;
/// The tries after which code that is still early is left alone.
const MAX_TRIES: u8 = 24;
/// How often code is installed again in vain for a proviso, before it is given up.
const MAX_REPEATS: u8 = 4;
/// Binding may load one of the JDK's classes.
const STACK_TO_BIND: usize = 32 * KIB;

/// How an entry point's stored code has fared in this run.
#[derive(Default)]
pub struct Recall {
    pub state: State,
    /// The tries since it was last installed.
    tries: u8,
    installations: u8,
    /// How many provisos its latest copy met, and where a frame then found one unmet.
    met: usize,
    unmet_at: Option<(Method, u32)>,
    /// How many copies in a row have met no more than the one before.
    repeats: u8,
    /// The failed speculations of all its copies.
    pub failures: u32,
    pub is_hampered: bool,
    has_borrowed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum State {
    #[default]
    Untried,
    /// The program has none.
    Absent,
    /// It has been installed, and can be again.
    Hit,
    Missed(Miss),
    /// It has been installed, and has been invalidated or has kept failing.
    Failed,
    /// The code space has had no room for it.
    Evicted,
}

impl Recall {
    /// The run compiles its own code instead. Only a path that the builder could not compile is a setback.
    pub fn replace(&mut self, has_detours: bool) {
        self.tries = MAX_TRIES;
        if has_detours {
            self.state = State::Failed;
        }
    }

    fn is_open(&self) -> bool {
        matches!(self.state, State::Untried | State::Hit | State::Missed(Miss::Early))
            && self.tries < MAX_TRIES
    }
}

pub fn calls_to_recall(method: Method) -> Option<u32> {
    store::get()?.has(code_key(method, None)).then_some(CALLS_BEFORE_TRIES[0])
}

/// See [`runtime::Compiler::recall`].
pub fn at_call(cx: &mut Cx, method: Method) -> ControlFlow<Option<u32>> {
    match own(cx, method, None) {
        Ok(()) => ControlFlow::Break(None),
        Err(tries) => match tries.and_then(|tries| CALLS_BEFORE_TRIES.get(usize::from(tries))) {
            Some(&calls) => ControlFlow::Break(Some(calls)),
            None => ControlFlow::Continue(()),
        },
    }
}

/// Installs the program's code for an entry point. If it is too early for that, gives the number of tries so far.
pub fn own(cx: &mut Cx, method: Method, osr: Option<Osr>) -> Result<(), Option<u8>> {
    let (key, store) = ((method, osr.map(|osr| osr.bci)), store::get().ok_or(None)?);
    if !JIT.registry.lock().entry_point(key).recall.is_open() {
        return Err(None);
    }
    let bytes = store.read(code_key(method, key.1));
    if let Some(tries) = bytes.as_deref().and_then(|bytes| wait_for_profile(method, key.1, bytes)) {
        return Err(Some(tries));
    }
    let outcome = bytes.map(|bytes| install(cx, method, osr, &bytes, Origin::Stored));
    let mut registry = JIT.registry.lock();
    let recall = &mut registry.entry_point(key).recall;
    (recall.state, recall.tries) = match outcome {
        None => (State::Absent, 0),
        Some(Ok(())) => (State::Hit, 0),
        Some(Err(miss)) => (State::Missed(miss), recall.tries + 1),
    };
    match recall.state {
        State::Hit => Ok(()),
        state => Err((state == State::Missed(Miss::Early)).then_some(recall.tries)),
    }
}

/// Leaves code that meets generated classes to the interpreter for a few tries. Otherwise the run's own compiler would
/// never learn which they are. Gives the number of tries so far.
fn wait_for_profile(method: Method, loop_header: Option<u32>, bytes: &[u8]) -> Option<u8> {
    let has_strangers: bool = postcard::from_bytes(bytes).expect("the entry is whole");
    has_strangers.then_some(())?;
    let mut registry = JIT.registry.lock();
    let recall = &mut registry.entry_point((method, loop_header)).recall;
    (recall.installations == 0 && recall.tries < TRIES_TO_PROFILE).then_some(())?;
    recall.tries += 1;
    let tries = recall.tries;
    drop(registry);
    interpreter::start_profile(method);
    Some(tries)
}

/// Installs another program's code for a job, once. It comes only now, so that this program has a profile of its own.
pub fn borrowed(cx: &mut Cx, job: Job) -> bool {
    let Some(store) = store::get() else { return false };
    !std::mem::replace(&mut JIT.registry.lock().entry_point(job.key()).recall.has_borrowed, true)
        && store
            .borrow(code_key(job.method, job.key().1))
            .is_some_and(|bytes| install(cx, job.method, job.osr, &bytes, Origin::Borrowed).is_ok())
}

fn install(cx: &mut Cx, method: Method, osr: Option<Osr>, bytes: &[u8], origin: Origin) -> Result<(), Miss> {
    let (preamble, machine): (Preamble, _) = postcard::take_from_bytes(bytes).expect("the entry is whole");
    let job = Job { method, osr, budget: preamble.budget() };
    let outcome = cx.scope(|cx| {
        if cx.would_overflow(stack_pointer() - STACK_TO_BIND)
            || osr.is_some_and(|osr| osr.locks != preamble.locks)
        {
            return Err(Miss::Early);
        }
        let Binding { symbols, targets, call_sites, awaited } = bind::bind(cx, method, &preamble.recipe)?;
        let met = symbols.provisos.iter().filter(|&&is_met| is_met).count();
        let machine = Machine::decode(machine);
        let compilation = Compilation { machine, symbols, targets, call_sites, origin, awaited };
        let source = if origin == Origin::Stored { "from the cache" } else { "from another program's cache" };
        match compiler::install(cx, job, compilation, source) {
            Ok(Outcome::Installed) => Ok(met),
            _ => Err(Miss::Early),
        }
    });
    match outcome {
        Ok(met) => {
            log!(Debug, Cache, "Hit: {job}, with {met} of {} provisos met", preamble.recipe.provisos);
            note_installation(&mut JIT.registry.lock(), &job, met, preamble.is_hampered);
            compiler::sweep_if_due(cx);
        }
        Err(miss) => log!(Debug, Cache, "Miss: {job}: {miss}"),
    }
    outcome.map(drop)
}

fn note_installation(registry: &mut Registry, job: &Job, met: usize, is_hampered: bool) {
    let recall = &mut registry.entry_point(job.key()).recall;
    let in_vain = recall.unmet_at.take().filter(|_| met <= recall.met);
    recall.repeats = if in_vain.is_some() { recall.repeats + 1 } else { 0 };
    (recall.met, recall.is_hampered) = (met, is_hampered);
    recall.installations = recall.installations.saturating_add(1);
    if let Some((method, bci)) = in_vain {
        recall.failures += u32::from(recall.repeats);
        registry.record_trap(method, bci, Reason::Proviso);
    }
}

/// A frame has left for the interpreter at a proviso. Once that has done what was missing, a new copy will do better.
pub fn proviso_was_unmet(code: &Code, site: Site) {
    let mut registry = JIT.registry.lock();
    let recall = &mut registry.entry_point(code.job.key()).recall;
    let exits = code.detours.fetch_add(1, Relaxed) + 1;
    if code.is_retired.load(Relaxed) || exits < 1 << (2 * recall.repeats) {
        return;
    }
    recall.unmet_at = Some((code.method(site.method), site.bci.into()));
    if recall.repeats >= MAX_REPEATS && code.origin == Origin::Stored {
        recall.state = State::Failed;
    }
    withdraw(&mut registry, code, "a proviso is not met");
}

/// Withdraws the code that was installed without a class.
pub fn class_added(class: Class) {
    let mut registry = JIT.registry.lock();
    for code in registry.take_awaiting(class) {
        if !code.is_retired.load(Relaxed) {
            withdraw(&mut registry, &code, "a class that it lacked has been loaded");
        }
    }
}

fn withdraw(registry: &mut Registry, code: &Code, reason: &str) {
    registry.retire(code, reason);
    let recall = &mut registry.entry_point(code.job.key()).recall;
    // Classes come in bursts, so each time it waits longer.
    let calls = 1 << recall.installations.min(7);
    recall.has_borrowed = false;
    if code.job.osr.is_none() {
        interpreter::report_after(code.job.method, calls);
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Miss::Early => "it needs a class or a call site that is not ready",
            Miss::Refuted => "a constant, an override or a loader is not as it was",
            Miss::Changed => "a class that it uses has changed",
        })
    }
}

/// How the entry points of a run that were warm have fared.
#[derive(Clone, Copy, Default, Debug, serde::Serialize, serde::Deserialize)]
pub struct Statistics {
    hits: u32,
    borrowed: u32,
    absent: u32,
    early: u32,
    refuted: u32,
    changed: u32,
    failed: u32,
}

/// Those of this run, so far.
pub fn statistics() -> Statistics {
    let mut all = Statistics::default();
    for (_, entry) in JIT.registry.lock().entry_points() {
        *match entry.recall.state {
            _ if entry.code.as_ref().is_some_and(|code| code.origin == Origin::Borrowed) => &mut all.borrowed,
            State::Untried | State::Evicted => continue,
            State::Absent => &mut all.absent,
            State::Hit => &mut all.hits,
            State::Missed(Miss::Early) => &mut all.early,
            State::Missed(Miss::Refuted) => &mut all.refuted,
            State::Missed(Miss::Changed) => &mut all.changed,
            State::Failed => &mut all.failed,
        } += 1;
    }
    all
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hits, borrowed, absent, early, refuted, changed, failed } = *self;
        write!(
            f,
            "{} hits ({borrowed} from other programs); misses: {absent} not stored, ",
            hits + borrowed
        )?;
        write!(f, "{changed} for changed classes, {refuted} for other constants or overrides, ")?;
        write!(f, "{early} not ready in time, {failed} failed in use")
    }
}
