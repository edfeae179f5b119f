//! Finding the allocation sites whose objects survive, and having them allocate in old.
//!
//! Code calls the runtime whenever its buffer runs out, which samples each site by its bytes at no cost. A sample is always
//! allocated in Eden, and the next minor collection tells its fate. So a site whose objects start to die is soon switched
//! back. A site is a place in machine code, and so each inlined copy of a `new` is judged alone.

use heap::{Collection, Pretenuring};
use os::membarrier;
use parking_lot::Mutex;
use runtime::threads::Stopped;
use runtime::{Generation, Raw, WeakVisitor, vm};
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::frames::CompiledFrame;
use crate::{log, space};

/// One call of the runtime in this many gives a sample. Old's buffers are mostly small holes, and run out more often.
const YOUNG_INTERVAL: u8 = 4;
const TENURED_INTERVAL: u8 = 64;
/// The most samples for one collection.
const MOST_SAMPLES: usize = 4096;
/// A verdict takes this many samples.
const QUORUM: u32 = 32;
/// Survivors may be a passing spike, until the program has allocated enough for this many samples: about 48 MiB.
const LEAST_SPAN: u32 = 384;

static SURVEY: Mutex<Option<Survey>> = Mutex::new(None);

/// Sites are named by the return addresses of their calls.
#[derive(Default)]
struct Survey {
    /// Sites, and weak references to their objects.
    samples: Vec<(usize, u32)>,
    tallies: FxHashMap<usize, Tally>,
}

/// How a site's samples have fared since the last verdict.
#[derive(Default)]
struct Tally {
    samples: u32,
    dead: u32,
    /// The samples of all sites meanwhile, which tell how much the program has allocated.
    span: u32,
    /// How often it has been switched back. Each time doubles the evidence that it needs.
    relapses: u32,
}

impl Tally {
    /// Takes in what one collection has found, and says whether the site should allocate in old from now on.
    fn judge(&mut self, is_tenured: bool, samples: u32, dead: u32, span: u32) -> bool {
        (self.samples, self.dead) = (self.samples + samples, self.dead + dead);
        self.span = self.span.saturating_add(span);
        let fails = self.dead > self.samples.max(QUORUM) / if is_tenured { 4 } else { 16 };
        let passes = self.samples >= QUORUM && (is_tenured || self.span >= LEAST_SPAN << self.relapses);
        if fails || passes {
            let relapses = (self.relapses + u32::from(fails && is_tenured)).min(u16::BITS);
            *self = Self { relapses, ..Self::default() };
        }
        !fails && (passes || is_tenured)
    }
}

/// Where the frame's allocation is to go, or `None` if it is to be a [sample].
#[inline]
pub fn choose(frame: CompiledFrame<'_>) -> Option<Generation> {
    let is_tenured = frame.code.allocates_in_old(frame.return_offset);
    let is_due = |interval| vm().flags.stress_collector && fastrand::bool() || fastrand::u8(..interval) == 0;
    match is_tenured {
        Some(true) if is_due(TENURED_INTERVAL) => None,
        Some(true) => Some(Generation::Tenured),
        Some(false) if vm().heap.wants_samples() && is_due(YOUNG_INTERVAL) => None,
        _ => Some(Generation::Young),
    }
}

/// Watches an object that the frame has just allocated.
pub fn sample(frame: CompiledFrame<'_>, object: Raw<'_>) {
    let mut survey = SURVEY.lock();
    let samples = &mut survey.get_or_insert_default().samples;
    if samples.len() < MOST_SAMPLES && vm().heap.is_young(object.object()) {
        samples.push((frame.code.start() + frame.return_offset as usize, object.bits()));
    }
}

pub fn visit_samples(visit: &mut WeakVisitor<'_>) {
    for (_, object) in SURVEY.lock().iter_mut().flat_map(|survey| &mut survey.samples) {
        visit(object);
    }
}

/// Switches sites as the samples say, after a collection.
pub fn review(_: &Stopped<'_>, kind: Collection) {
    let Some(Survey { samples, tallies }) = &mut *SURVEY.lock() else { return };
    if kind == Collection::Full {
        return samples.clear();
    }
    let span = if vm().flags.stress_collector { u32::MAX } else { samples.len() as u32 };
    let (is_allowed, mut has_patched) = (vm().heap.pretenuring() != Pretenuring::Unwanted, false);
    samples.sort_unstable();
    for of_site in samples.chunk_by(|a, b| a.0 == b.0) {
        let (address, dead) = (of_site[0].0, of_site.iter().filter(|sample| sample.1 == 0).count());
        let (code, offset) = site_at(address);
        let was_tenured = code.allocates_in_old(offset) == Some(true);
        let tally = tallies.entry(address).or_default();
        if (is_allowed && tally.judge(was_tenured, of_site.len() as u32, dead as u32, span)) != was_tenured {
            // SAFETY: the world is stopped, and no safepoint lies among the instructions that change.
            unsafe { code.allocate_in_old(offset, !was_tenured) };
            log::pretenuring(code, offset, !was_tenured);
            has_patched = true;
        }
    }
    samples.clear();
    if has_patched && membarrier::is_enabled() {
        // The interrupt makes each processor fetch its instructions afresh.
        membarrier::fence_all_threads();
    }
}

/// Forgets the sites of code that is about to be freed.
pub fn forget(is_gone: impl Fn(&Code) -> bool) {
    if let Some(Survey { samples, tallies }) = &mut *SURVEY.lock() {
        samples.retain(|&(address, _)| !is_gone(site_at(address).0));
        tallies.retain(|&address, _| !is_gone(site_at(address).0));
    }
}

fn site_at<'a>(address: usize) -> (&'a Code, u32) {
    // SAFETY: a site is forgotten before its code is freed.
    let code = unsafe { space::code_at(address) }.expect("a site is in code");
    (code, (address - code.start()) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the site allocates after each collection, of whose 40 samples these many are dead.
    fn verdicts(dead: &[u32]) -> String {
        let (mut tally, mut is_tenured) = (Tally::default(), false);
        let mut judge = |&dead| {
            is_tenured = tally.judge(is_tenured, 40, dead, LEAST_SPAN / 3);
            if is_tenured { 'o' } else { 'y' }
        };
        dead.iter().map(&mut judge).collect()
    }

    #[test]
    fn a_site_is_tenured_only_while_its_objects_keep_surviving() {
        assert_eq!(verdicts(&[0, 0, 20, 0, 1, 0, 8, 8]), "yyyyyooo");
        assert_eq!(verdicts(&[0, 0, 0, 30, 0, 0, 0, 0, 0, 0]), "yyoyyyyyyo");
    }
}
