//! What a warm method has done, by bytecode index: which way it branched, and which classes it met.
//!
//! Threads update a profile without synchronisation, so counts can be lost. A count that is not zero is
//! never wrong about something having happened.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use classfile::bytecode::{self, Instruction as Bytecode, InvokeKind};
use parking_lot::Mutex;
use runtime::metaspace::{AtomicMeta, ClassLink, Meta, MetaSlice, Section};
use runtime::{Class, Method};
use smallvec::SmallVec;

use crate::code::Execution;

/// The methods that have profiles, which must forget unloaded classes.
pub(crate) static PROFILED: Mutex<Vec<Method>> = Mutex::new(Vec::new());

/// The profile of one method. Each question must be about an instruction of the sort that it names.
pub struct Profile {
    /// For each bytecode index, where its instruction's cells are in `counts` or in `types`.
    sites: MetaSlice<u16>,
    counts: MetaSlice<AtomicU32>,
    types: MetaSlice<TypeSite>,
    invocations: AtomicU32,
}

/// What a profile keeps for an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SiteKind {
    /// So many [counts](Profile::outcomes).
    Outcomes(usize),
    /// The [classes](Profile::types) that it meets.
    Types,
}

impl SiteKind {
    /// That of an instruction, if it is profiled.
    pub fn of(instruction: &Bytecode<'_>) -> Option<Self> {
        match instruction {
            Bytecode::IfZero(..) | Bytecode::IfCompare(..) => Some(Self::Outcomes(2)),
            Bytecode::Switch(switch) => Some(Self::Outcomes(switch.case_count() + 1)),
            Bytecode::Invoke(InvokeKind::Virtual | InvokeKind::Interface, _)
            | Bytecode::CheckCast(_)
            | Bytecode::InstanceOf(_)
            | Bytecode::ArrayStore(classfile::BasicType::Reference) => Some(Self::Types),
            _ => None,
        }
    }
}

/// The classes that an instruction has met.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct SeenTypes {
    /// The first two, with their counts, the commoner first.
    pub classes: SmallVec<[(Class, u32); 2]>,
    /// How often it met any other.
    pub others: u32,
    /// Whether it met null.
    pub null_seen: bool,
}

struct TypeSite {
    classes: [(AtomicMeta<ClassLink>, AtomicU32); 2],
    others: AtomicU32,
    nulls: AtomicU32,
}

impl TypeSite {
    fn new() -> Self {
        let row = || (AtomicMeta::new(None), AtomicU32::new(0));
        Self { classes: [row(), row()], others: AtomicU32::new(0), nulls: AtomicU32::new(0) }
    }
}

#[inline(always)]
fn count(cell: &AtomicU32) {
    cell.store(cell.load(Relaxed).saturating_add(1), Relaxed);
}

impl Profile {
    /// The method's profile, if it is warm. It lives as long as the method's class.
    pub fn of<'a>(method: Method) -> Option<&'a Self> {
        let execution = Execution::if_called(method)?;
        execution.profile.load().or(execution.inherited_profile.load()).map(Meta::get)
    }

    /// How many calls it covers.
    pub fn invocations(&self) -> u32 {
        self.invocations.load(Relaxed)
    }

    /// How often a branch has fallen through and jumped, or a switch has taken each case and then its default.
    pub fn outcomes(&self, bci: u32, count: usize) -> impl Iterator<Item = u32> {
        (0..count).map(move |outcome| self.cell(bci, outcome).load(Relaxed))
    }

    /// The receivers of `invokevirtual` or `invokeinterface`, or the operands of `checkcast`, `instanceof` or
    /// `aastore`. The classes are not kept loaded.
    pub fn types(&self, bci: u32) -> SeenTypes {
        let site = self.type_site(bci);
        let rows =
            site.classes.iter().filter_map(|(class, count)| Some((class.load()?, count.load(Relaxed))));
        let mut classes: SmallVec<[(Class, u32); 2]> = rows.collect();
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        SeenTypes { classes, others: site.others.load(Relaxed), null_seen: site.nulls.load(Relaxed) != 0 }
    }

    /// The method's profile, which is made if need be, and then covers the running call. This is no safepoint.
    pub(crate) fn start(method: Method, execution: &Execution) -> Meta<Self> {
        let inherit = || Some(execution.profile.publish(execution.inherited_profile.load()?));
        execution.profile.load().or_else(inherit).unwrap_or_else(|| {
            let mine = method.holder.arena.section(Section::Counters).store(Self::new(method));
            let winner = execution.profile.publish(mine);
            if winner == mine {
                PROFILED.lock().push(method);
            }
            winner
        })
    }

    fn new(method: Method) -> Self {
        let (arena, bytes) = (method.holder.arena, method.code().expect("the method has code").bytes());
        // No instruction has more cells than bytes, so their numbers fit 16 bits.
        let mut sites = vec![0; bytes.len()];
        let (mut counts, mut types) = (0, 0);
        for (bci, bytecode, _) in bytecode::instructions(bytes) {
            let (next, cells) = match SiteKind::of(&bytecode) {
                Some(SiteKind::Outcomes(cells)) => (&mut counts, cells),
                Some(SiteKind::Types) => (&mut types, 1),
                None => continue,
            };
            sites[bci as usize] = *next as u16;
            *next += cells;
        }
        Self {
            sites: arena.section(Section::Instructions).collect(sites.into_iter()),
            counts: arena.section(Section::Counters).collect((0..counts).map(|_| AtomicU32::new(0))),
            types: arena.section(Section::Counters).collect((0..types).map(|_| TypeSite::new())),
            invocations: AtomicU32::new(1),
        }
    }

    #[inline(always)]
    fn cell(&self, bci: u32, outcome: usize) -> &AtomicU32 {
        &self.counts.get()[usize::from(self.sites.get()[bci as usize]) + outcome]
    }

    #[inline(always)]
    fn type_site(&self, bci: u32) -> &TypeSite {
        &self.types.get()[usize::from(self.sites.get()[bci as usize])]
    }

    #[inline(always)]
    pub(crate) fn record_invocation(&self) {
        count(&self.invocations);
    }

    /// Counts a switch's case, or for a branch whether it was taken.
    #[inline(always)]
    pub(crate) fn record_outcome(&self, bci: u32, outcome: usize) {
        count(self.cell(bci, outcome));
    }

    /// Counts an object's class, or null.
    #[inline(always)]
    pub(crate) fn record_type(&self, bci: u32, class: Option<Class>) {
        let site = self.type_site(bci);
        let Some(class) = class else { return count(&site.nulls) };
        let mut rows = site.classes.iter();
        let row = rows.find(|(cell, _)| cell.load().unwrap_or_else(|| cell.publish(class)) == class);
        count(row.map_or(&site.others, |(_, count)| count));
    }
}

/// Forgets the dying classes. The world is stopped.
pub fn purge() {
    let mut profiled = PROFILED.lock();
    profiled.retain(|method| !method.holder.is_dying());
    for site in
        profiled.iter().filter_map(|&method| Profile::of(method)).flat_map(|profile| profile.types.get())
    {
        let rows = site.classes.each_ref().map(|(class, count)| (class.load(), count.load(Relaxed)));
        // The survivors move up, since recording takes the first free row.
        let mut survivors =
            rows.into_iter().filter(|(class, _)| class.is_some_and(|class| !class.is_dying()));
        for (class, count) in &site.classes {
            let (survivor, seen) = survivors.next().unwrap_or_default();
            class.store(survivor);
            count.store(seen, Relaxed);
        }
    }
}
