//! What runs have learnt about one method, in a form that means the same in every process.

use classfile::bytecode::{self, Instruction};
use interpreter::{Profile, SiteKind};
use optimizer::ir::Reason;
use runtime::Method;
use runtime::loading::ClassKey;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// As many classes as the interpreter tells apart at one instruction.
const MAX_CLASSES: usize = 2;
const SECONDS_PER_DAY: u64 = 24 * 60 * 60;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Experience {
    /// How many calls the profile covers.
    pub invocations: u32,
    /// By bytecode index, without those that have never run.
    sites: Vec<(u16, Site)>,
    pub traps: Vec<(u32, Reason)>,
    /// Whether it is native, and was bound to C code that compiled code can call by itself.
    pub is_jni: bool,
    /// The size of its stored full code, if it has any.
    pub compiled_size: u32,
    /// How often its stored code has proved useless, and the day of the last time.
    setbacks: (u8, u32),
}

#[derive(Clone, Serialize, Deserialize)]
enum Site {
    /// How often a branch has fallen through and jumped, or a switch has taken each case.
    Outcomes(SmallVec<[u32; 2]>),
    Types(Types),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Types {
    pub classes: SmallVec<[(ClassKey, u32); MAX_CLASSES]>,
    pub others: u32,
    pub null_seen: bool,
    /// The objects of classes that the builder could not find, in the latest run.
    pub strangers: u32,
}

impl Experience {
    /// That of earlier runs.
    pub fn stored(method: Method) -> Option<Self> {
        postcard::from_bytes(&runtime::store::get()?.read(super::experience_key(method))?).ok()
    }

    /// That of this run.
    pub fn live(method: Method) -> Self {
        let traps = crate::JIT.history(method).traps;
        let (Some(profile), Some(code)) = (Profile::of(method), method.code()) else {
            return Self { traps, is_jni: jni::can_be_arranged(method), ..Self::default() };
        };
        let site = |bci, instruction: Instruction<'_>| match SiteKind::of(&instruction)? {
            SiteKind::Outcomes(count) => {
                let counts: SmallVec<_> = profile.outcomes(bci, count).collect();
                counts.iter().any(|&count| count != 0).then_some(Site::Outcomes(counts))
            }
            SiteKind::Types => {
                let seen =
                    Some(profile.types(bci)).filter(|seen| seen.null_seen || !seen.classes.is_empty())?;
                let classes =
                    seen.classes.iter().map(|&(class, count)| (ClassKey::of(class), count)).collect();
                Some(Site::Types(Types {
                    classes,
                    others: seen.others,
                    null_seen: seen.null_seen,
                    strangers: 0,
                }))
            }
        };
        let sites = bytecode::instructions(code.bytes())
            .filter_map(|(bci, instruction, _)| Some((bci as u16, site(bci, instruction)?)));
        Self { invocations: profile.invocations(), sites: sites.collect(), traps, ..Self::default() }
    }

    /// How often its stored code has proved useless of late, with `another` time now. One is forgiven each day.
    pub fn count_setbacks(&mut self, another: bool) -> u8 {
        let ((count, day), today) =
            (self.setbacks, (os::clock::since_epoch().as_secs() / SECONDS_PER_DAY) as u32);
        let count = u32::from(count).saturating_sub(today.saturating_sub(day)) as u8;
        self.setbacks = (count.saturating_add(another.into()), today);
        self.setbacks.0
    }

    fn site(&self, bci: u32) -> Option<&Site> {
        self.sites.binary_search_by_key(&(bci as u16), |site| site.0).ok().map(|index| &self.sites[index].1)
    }

    /// The counts of a branch or switch; none if it has never run.
    pub fn outcomes(&self, bci: u32) -> &[u32] {
        if let Some(Site::Outcomes(counts)) = self.site(bci) { counts } else { &[] }
    }

    pub fn types(&self, bci: u32) -> Option<&Types> {
        if let Site::Types(types) = self.site(bci)? { Some(types) } else { None }
    }

    /// Adds a later run's experience. `exists` says whether the builder has a class of that run's. Earlier classes that
    /// it lacks may be old versions, and are dropped.
    pub fn absorb(&mut self, later: &Self, exists: impl Fn(ClassKey) -> bool) {
        self.invocations = self.invocations.saturating_add(later.invocations);
        self.is_jni |= later.is_jni;
        let new_traps: Vec<_> = later.traps.iter().filter(|trap| !self.traps.contains(trap)).collect();
        self.traps.extend(new_traps);
        for (bci, site) in &later.sites {
            let index = self.sites.binary_search_by_key(bci, |site| site.0).unwrap_or_else(|index| {
                let empty = match site {
                    Site::Outcomes(counts) => Site::Outcomes(smallvec![0; counts.len()]),
                    Site::Types(_) => Site::Types(Types::default()),
                };
                self.sites.insert(index, (*bci, empty));
                index
            });
            match (&mut self.sites[index].1, site) {
                (Site::Outcomes(counts), Site::Outcomes(more)) => add_counts(counts, more),
                (Site::Types(types), Site::Types(more)) => types.absorb(more, &exists),
                _ => unreachable!("the bytecode is the same"),
            }
        }
    }
}

impl Types {
    fn absorb(&mut self, later: &Self, exists: impl Fn(ClassKey) -> bool) {
        self.classes.retain(|(class, _)| exists(*class));
        self.null_seen |= later.null_seen;
        self.others = self.others.saturating_add(later.others);
        // A run with a mock or a proxy says nothing of the next.
        self.strangers = 0;
        for &(class, count) in &later.classes {
            if exists(class) {
                add_class(&mut self.classes, class, count);
            } else {
                self.strangers = self.strangers.saturating_add(count);
            }
        }
        self.others = self.others.saturating_add(keep_commonest(&mut self.classes));
    }
}

pub fn add_counts(counts: &mut [u32], more: &[u32]) {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count = count.saturating_add(*more));
}

pub fn add_class<C: PartialEq>(classes: &mut SmallVec<[(C, u32); MAX_CLASSES]>, class: C, count: u32) {
    match classes.iter_mut().find(|row| row.0 == class) {
        Some(row) => row.1 = row.1.saturating_add(count),
        None => classes.push((class, count)),
    }
}

/// Puts the commonest classes first and drops the rest, whose count it gives.
pub fn keep_commonest<C>(classes: &mut SmallVec<[(C, u32); MAX_CLASSES]>) -> u32 {
    classes.sort_by_key(|row| std::cmp::Reverse(row.1));
    classes.drain(classes.len().min(MAX_CLASSES)..).fold(0, |sum, row| sum.saturating_add(row.1))
}
