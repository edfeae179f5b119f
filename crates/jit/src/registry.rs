//! The record of all code: what is installed, what it assumes, and how it has fared.
//!
//! One lock guards it, which is never held across a safepoint. Code stays listed under its assumptions
//! until it is invalidated or freed, and both happen only while the world is stopped. So if two threads
//! break an assumption at once, neither goes on while any frame still relies on it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use heap::{Collection, ObjectRef};
use optimizer::ir::Reason;
use optimizer::world::History;
use optimizer::{Budget, Osr};
use os::MIB;
use runtime::loading::Moment;
use runtime::metaspace::INTERPRETER_ENTRY;
use runtime::threads::Stopped;
use runtime::{Class, Cx, Method, Raw, WeakVisitor, vm};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Code, Origin};
use crate::queue::Job;
use crate::stored::bind::Awaited;
use crate::stored::recall::{Recall, State};
use crate::{JIT, frames, layout, log, pretenuring, space, world};

/// An entry point that has been compiled this often is left to the interpreter.
pub const MAX_COMPILATIONS: u32 = 100;
/// The bytes of retired code that are worth a safepoint to free.
const GARBAGE_LIMIT: usize = 2 * MIB;

/// The assumption that every instance of `receiver` runs `target` for `method`.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct UniqueTarget {
    pub receiver: Class,
    pub method: Method,
    pub target: Method,
}

impl UniqueTarget {
    pub fn holds(&self) -> bool {
        world::unique_target(self.receiver, self.method) == Some(self.target)
    }
}

/// An assumption, and the code that makes it.
type Bet = (UniqueTarget, Vec<Arc<Code>>);

/// The start of a method, or one of its loops.
#[derive(Default)]
pub struct EntryPoint {
    pub code: Option<Arc<Code>>,
    /// The interpreter's reports since it last had code.
    reports: u32,
    compilations: u32,
    /// How often its code was thrown away. From the third on, each doubles the reports that it takes to compile.
    invalidations: u32,
    pub is_very_hot: bool,
    /// Whether full code has been refused, so that quick code must do.
    pub is_held_to_quick: bool,
    /// The calls, or their worth in loop turns, that the interpreter and quick code have reported.
    pub heat: u32,
    /// When it was first reported, or got stored code.
    pub warm_at: Option<Moment>,
    /// The locks that a frame holds at the loop.
    pub locks: u16,
    pub recall: Recall,
}

#[derive(Default)]
pub struct Registry {
    entry_points: FxHashMap<(Method, Option<u32>), EntryPoint>,
    traps: FxHashMap<Method, Vec<(u32, Reason)>>,
    /// All code that has not been freed.
    codes: Vec<Arc<Code>>,
    /// The code that may have a young object.
    young: Vec<Arc<Code>>,
    /// By receiver.
    unique_targets: FxHashMap<Class, Vec<Bet>>,
    call_site_watchers: Vec<Arc<Code>>,
    /// Stored code, by the [key](Awaited::key) of each class that it was installed without.
    awaiting: FxHashMap<u32, Vec<(Awaited, Arc<Code>)>>,
    /// The bytes of code retired since the last sweep.
    garbage: usize,
}

impl Registry {
    pub fn history(&self, method: Method) -> History {
        let code = self.entry_points.get(&(method, None)).and_then(|entry| entry.code.as_ref());
        History {
            invocations: 0,
            traps: self.traps.get(&method).cloned().unwrap_or_default(),
            compiled_size: code.filter(|code| code.job.budget == Budget::Full).map_or(0, |code| code.size),
        }
    }

    pub fn entry_point(&mut self, key: (Method, Option<u32>)) -> &mut EntryPoint {
        self.entry_points.entry(key).or_default()
    }

    pub fn entry_points(&self) -> impl Iterator<Item = (&(Method, Option<u32>), &EntryPoint)> {
        self.entry_points.iter()
    }

    /// The methods in which a speculation has failed.
    pub fn trapped(&self) -> impl Iterator<Item = Method> {
        self.traps.keys().copied()
    }

    /// The code that has waited for a class.
    pub fn take_awaiting(&mut self, class: Class) -> Vec<Arc<Code>> {
        let mut codes = Vec::new();
        for key in Awaited::keys_of(class) {
            let waiting = self.awaiting.get_mut(&key).into_iter();
            codes.extend(
                waiting
                    .flat_map(|all| all.extract_if(.., |(awaited, _)| awaited.is(class)))
                    .map(|(_, code)| code),
            );
        }
        codes
    }

    /// Says whether the trap is new.
    pub fn record_trap(&mut self, method: Method, bci: u32, reason: Reason) -> bool {
        let traps = self.traps.entry(method).or_default();
        let is_new = !traps.contains(&(bci, reason));
        traps.extend(is_new.then_some((bci, reason)));
        is_new
    }

    /// Gives the budget to compile with, if an entry point has been reported often enough and needs code.
    pub fn count_report(&mut self, method: Method, osr: Option<Osr>, threshold: u32) -> Option<Budget> {
        let is_very_hot =
            osr.is_some() && self.entry_points.get(&(method, None)).is_some_and(|entry| entry.is_very_hot);
        let entry = self.entry_point((method, osr.map(|osr| osr.bci)));
        entry.heat = entry.heat.saturating_add(interpreter::CALLS_PER_REPORT);
        entry.warm_at.get_or_insert(Moment::now());
        entry.locks = osr.map_or(0, |osr| osr.locks);
        entry.reports = entry.reports.saturating_add(1);
        let is_due = entry.reports >= threshold << entry.invalidations.saturating_sub(2).min(16);
        let is_full = (is_very_hot || entry.is_very_hot) && !entry.is_held_to_quick;
        (is_due && entry.code.is_none() && entry.compilations < MAX_COMPILATIONS).then_some(if is_full {
            Budget::Full
        } else {
            Budget::Quick
        })
    }

    /// How many codes a job's entry point has had.
    pub fn compilations(&self, job: &Job) -> u32 {
        self.entry_points.get(&job.key()).map_or(0, |entry| entry.compilations)
    }

    /// Whether a job's entry point has neither had code nor been refused any.
    pub fn is_untried(&self, job: &Job) -> bool {
        self.entry_points.get(&job.key()).is_none_or(|entry| entry.compilations + entry.invalidations == 0)
    }

    pub fn give_up(&mut self, job: &Job) {
        let entry = self.entry_point(job.key());
        match job.budget {
            Budget::Full => (entry.is_held_to_quick, entry.is_very_hot) = (true, false),
            Budget::Quick => entry.compilations = MAX_COMPILATIONS,
        }
    }

    pub fn count_invalidation(&mut self, job: &Job) {
        let entry = self.entry_points.entry(job.key()).or_default();
        entry.invalidations += 1;
        if entry.recall.state == State::Hit {
            entry.recall.state = State::Failed;
        }
        entry.reports = 0;
    }

    pub fn loop_entry(&self, method: Method, osr: Osr) -> Option<u32> {
        let code = self.entry_points.get(&(method, Some(osr.bci)))?.code.as_ref()?;
        (code.job.osr?.locks == osr.locks).then_some(code.entry)
    }

    /// Sends calls to new code, whose assumptions hold.
    pub fn install(&mut self, code: Arc<Code>, targets: &[UniqueTarget], awaited: &[Awaited]) {
        awaited
            .iter()
            .for_each(|&class| self.awaiting.entry(class.key()).or_default().push((class, code.clone())));
        for target in targets {
            let bets = self.unique_targets.entry(target.receiver).or_default();
            match bets.iter_mut().find(|(bet, _)| bet == target) {
                Some((_, codes)) if codes.last().is_some_and(|last| Arc::ptr_eq(last, &code)) => {}
                Some((_, codes)) => codes.push(code.clone()),
                None => bets.push((*target, vec![code.clone()])),
            }
        }
        self.call_site_watchers.extend(code.watches_call_sites().then(|| code.clone()));
        self.young.extend(has_young_object(&code).then(|| code.clone()));
        self.codes.push(code.clone());

        let entry = self.entry_points.entry(code.job.key()).or_default();
        entry.compilations += u32::from(matches!(code.origin, Origin::Compiled | Origin::Image));
        entry.is_very_hot = code.job.budget == Budget::Full && code.origin != Origin::Borrowed;
        entry.warm_at.get_or_insert(Moment::now());
        entry.locks = code.job.osr.map_or(0, |osr| osr.locks);
        if code.job.osr.is_none() {
            code.job.method.entry.store(code.entry, Release);
        }
        if let Some(old) = entry.code.replace(code) {
            old.is_retired.store(true, Relaxed);
            self.garbage += old.size as usize;
        }
    }

    /// Sends calls back to the interpreter. The code's frames run on.
    pub fn retire(&mut self, code: &Code, reason: &str) {
        if code.is_retired.swap(true, Relaxed) {
            return;
        }
        log::event(code, format_args!("retired: {reason}"));
        if code.job.osr.is_none() {
            code.job.method.entry.store(INTERPRETER_ENTRY, Release);
        }
        let entry = self.entry_points.get_mut(&code.job.key()).expect("the code was installed");
        (entry.code, entry.reports) = (None, 0);
        self.garbage += code.size as usize;
    }

    /// The code whose assumptions a new class has made false.
    pub fn broken_by_class(&self, class: Class) -> Vec<Arc<Code>> {
        if self.unique_targets.is_empty() {
            return Vec::new();
        }
        let supertypes = class.ancestry().chain(class.all_interfaces());
        let bets = supertypes.filter_map(|supertype| self.unique_targets.get(&supertype)).flatten();
        bets.filter(|(bet, _)| !bet.holds()).flat_map(|(_, codes)| codes.iter().cloned()).collect()
    }

    /// The code that has folded a call site's target.
    pub fn broken_by_call_site(&self, site: Raw<'_>) -> Vec<Arc<Code>> {
        self.call_site_watchers.iter().filter(|code| code.watches(site)).cloned().collect()
    }

    /// Takes some code off the lists of those who assume something.
    fn forget_assumptions(&mut self, is_gone: impl Fn(&Code) -> bool) {
        self.call_site_watchers.retain(|code| !is_gone(code));
        self.unique_targets.retain(|_, bets| {
            bets.retain_mut(|(_, codes)| {
                codes.retain(|code| !is_gone(code));
                !codes.is_empty()
            });
            !bets.is_empty()
        });
    }

    /// Updates the objects of all code, and retires code that has lost one. Such code has no frames.
    pub fn visit_constants(&mut self, kind: Collection, visit: &mut WeakVisitor<'_>) {
        let mut bereft = Vec::new();
        for code in if kind == Collection::Full { &self.codes } else { &self.young } {
            for cell in code.cells() {
                let mut reference = layout::encode(cell.load(Relaxed));
                if reference != 0 && !visit(&mut reference) {
                    bereft.push(code.clone());
                }
                cell.store(layout::decode(reference), Relaxed);
            }
        }
        self.young.retain(|code| has_young_object(code));
        bereft.iter().for_each(|code| self.retire(code, "an object or class that it needs has died"));
    }

    pub fn has_much_garbage(&self) -> bool {
        self.garbage > GARBAGE_LIMIT
    }

    /// Frees the retired code that has no frames.
    pub fn sweep(&mut self, world: &Stopped<'_>) {
        runtime::statistics::Pools::sample();
        let active = self.active_codes(world);
        let is_gone = |code: &Code| code.is_retired.load(Relaxed) && !active.contains(&code.number);
        self.forget_assumptions(is_gone);
        pretenuring::forget(is_gone);
        self.codes.retain(|code| !is_gone(code));
        self.young.retain(|code| !is_gone(code));
        self.awaiting.retain(|_, codes| {
            codes.retain(|(_, code)| !is_gone(code));
            !codes.is_empty()
        });
        self.garbage = 0;
    }

    /// Frees dead code, and then cold code, until the code space is half empty. Code is taken for cold if it
    /// is not running, quick code before full code and old before new. If it is hot after all it is compiled
    /// again, but later each time, so a space that is too small does not keep the compiler busy.
    pub fn make_room(&mut self, world: &Stopped<'_>) {
        self.sweep(world);
        let (active, usage) = (self.active_codes(world), space::usage());
        let mut idle: Vec<_> =
            self.codes.iter().filter(|code| !active.contains(&code.number)).cloned().collect();
        idle.sort_by_key(|code| code.job.budget == Budget::Full);
        for code in idle {
            if usage.used.saturating_sub(self.garbage) <= usage.max / 2 {
                break;
            }
            self.retire(&code, "the code space is full");
            // That is no fault of stored code's.
            self.entry_point(code.job.key()).recall.state = State::Evicted;
            self.count_invalidation(&code.job);
        }
        self.sweep(world);
    }

    /// Forgets the dying classes. The code that uses them has lost their mirrors, and so is retired.
    pub fn purge(&mut self, world: &Stopped<'_>) {
        self.sweep(world);
        self.entry_points.retain(|(method, _), _| !method.holder.is_dying());
        self.traps.retain(|method, _| !method.holder.is_dying());
    }

    /// The numbers of the codes that have frames.
    fn active_codes(&self, world: &Stopped<'_>) -> FxHashSet<u32> {
        let set_aside = self.codes.iter().filter(|code| code.frames_set_aside.load(Relaxed) != 0);
        frames::all(world).map(|frame| frame.code.number).chain(set_aside.map(|code| code.number)).collect()
    }
}

fn has_young_object(code: &Code) -> bool {
    let mut objects =
        code.cells().iter().filter_map(|cell| ObjectRef::from_bits(layout::encode(cell.load(Relaxed))));
    objects.any(|object| vm().heap.is_young(object))
}

/// Makes sure that no thread runs another instruction of some code.
pub fn invalidate(cx: &mut Cx, codes: Vec<Arc<Code>>, reason: &str) {
    if codes.is_empty() {
        return;
    }
    let numbers: FxHashSet<u32> = codes.iter().map(|code| code.number).collect();
    cx.stop_the_world(|_, world| {
        let mut registry = JIT.registry.lock();
        // Code that is retired may have outlived its method by now.
        for code in codes.iter().filter(|code| !code.is_retired.load(Relaxed)) {
            registry.retire(code, reason);
            registry.count_invalidation(&code.job);
        }
        codes.iter().for_each(|code| code.is_invalid.store(true, Relaxed));
        registry.forget_assumptions(|code| numbers.contains(&code.number));
        frames::all(world)
            .filter(|frame| numbers.contains(&frame.code.number))
            .for_each(|frame| frame.invalidate());
    });
}
