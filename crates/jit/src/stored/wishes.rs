//! The compiler's part of a journal: the code that a run would have liked to find, and its profiles.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use optimizer::{Budget, Osr};
use runtime::journal::{MethodNumber, Numbers};
use runtime::loading::{Loader, Moment};
use runtime::{Method, log};
use serde::{Deserialize, Serialize};

use super::bind::Miss;
use super::experience::Experience;
use super::recall::State;
use crate::code::Origin;
use crate::queue::Job;
use crate::registry::EntryPoint;
use crate::{JIT, policy};

/// The calls, or their worth in loop turns, that make a method worth stored code, and worth full code.
const HEAT_TO_STORE: u32 = 192;
const HEAT_FOR_FULL: u32 = 16_384;
/// The failed speculations that make stored code worth replacing.
const FAILURES_TO_REPLACE: u32 = 3;

/// What a run has to tell the builder.
#[derive(Serialize, Deserialize)]
pub struct Wishes {
    pub(super) experiences: Vec<(MethodNumber, Experience)>,
    pub(super) wishes: Vec<(MethodNumber, Wish)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Wish {
    /// The bytecode index of a loop, and the locks held there.
    pub osr: Option<(u32, u16)>,
    pub is_full: bool,
    pub heat: u32,
    pub warm_at: Moment,
    /// Whether stored code was of no use, though no class had changed.
    pub is_setback: bool,
}

impl Wish {
    fn of(method: Method, bci: Option<u32>, entry: &EntryPoint) -> Option<Self> {
        let (recall, code) = (&entry.recall, entry.code.as_deref());
        let quick = code.filter(|code| code.job.budget == Budget::Quick);
        let ticks = quick.map_or(0, |code| (policy::TICKS - code.ticks().load(Relaxed)).max(0) as u32);
        let unreported = interpreter::counts(method).invocations % interpreter::CALLS_PER_REPORT;
        let heat =
            entry.heat.saturating_add(ticks + if bci.is_none() && code.is_none() { unreported } else { 0 });
        // Whatever the counts say, the run has found it worth compiling.
        let heat = if code.is_some_and(|code| code.origin == Origin::Compiled) {
            heat.max(policy::CALLS_TO_COMPILE)
        } else {
            heat
        };
        let is_full = entry.is_very_hot || heat >= HEAT_FOR_FULL;
        let is_wanted = match recall.state {
            State::Hit => {
                let is_stored_full =
                    code.is_some_and(|c| c.origin == Origin::Stored && c.job.budget == Budget::Full);
                let is_outgrown = is_full && code.is_some() && !is_stored_full && !recall.is_hampered;
                is_outgrown || recall.failures >= FAILURES_TO_REPLACE
            }
            State::Failed => true,
            State::Evicted => false,
            State::Absent if code.is_some_and(|code| code.origin == Origin::Image) => is_full,
            _ => heat >= HEAT_TO_STORE,
        };
        is_wanted.then_some(Self {
            osr: bci.map(|bci| (bci, entry.locks)),
            is_full,
            heat,
            warm_at: entry.warm_at?,
            is_setback: matches!(recall.state, State::Failed | State::Missed(Miss::Early | Miss::Refuted)),
        })
    }

    /// Roughly the processor time that the run would have saved: that of interpreting, and then of compiling.
    pub fn gain(&self) -> Duration {
        Duration::from_micros(match self.heat {
            heat if heat < policy::CALLS_TO_COMPILE => heat / 8,
            heat if heat < policy::TICKS as u32 => 400,
            _ => 3000,
        } as u64)
    }
}

fn wishes() -> Vec<(Method, Wish)> {
    let registry = JIT.registry.lock();
    let wish = |(&(method, bci), entry)| Some((method, Wish::of(method, bci, entry)?));
    registry.entry_points().filter_map(wish).collect()
}

/// What this run would have saved if all its wishes had been granted.
pub fn gain() -> Duration {
    wishes().iter().map(|(_, wish)| wish.gain()).sum()
}

impl Wishes {
    /// Those of this run, so far. If later runs will have a boot image that this one lacks, it does not speak for them
    /// about the JDK's lukewarm methods: most were warmed by work that the image saves.
    pub fn record(numbers: &Numbers, awaits_image: bool) -> Self {
        let mut wishes = wishes();
        wishes.retain(|(method, wish)| !awaits_image || wish.is_full || method.holder.loader != Loader::BOOT);
        for &(method, Wish { osr, is_full, heat, .. }) in &wishes {
            let osr = osr.map(|(bci, locks)| Osr { bci, locks });
            let job = Job { method, osr, budget: if is_full { Budget::Full } else { Budget::Quick } };
            log!(
                Debug,
                Cache,
                "Wanted: {job}, at heat {heat} ({:?})",
                JIT.registry.lock().entry_point(job.key()).recall.state
            );
        }
        let experience = |method: Method| {
            let number = numbers.of_method(method)?;
            Some((number, Experience::live(method)))
        };
        let mut methods = interpreter::image::profiled();
        methods.extend(
            JIT.registry.lock().trapped().filter(|&method| interpreter::Profile::of(method).is_none()),
        );
        methods.extend(
            numbers
                .classes()
                .flat_map(|class| class.methods.pointers())
                .filter(|&method| jni::can_be_arranged(method)),
        );
        let wishes = wishes.into_iter().filter_map(|(method, wish)| Some((numbers.of_method(method)?, wish)));
        Self { experiences: methods.into_iter().filter_map(experience).collect(), wishes: wishes.collect() }
    }
}
