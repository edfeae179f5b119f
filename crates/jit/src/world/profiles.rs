//! The interpreter's profiles, added to those of earlier runs. The optimiser asks only about the sort of instruction
//! that each is for.

use classfile::bytecode;
use interpreter::{Profile, SiteKind};
use optimizer::world::{History, TypeProfile};
use runtime::{Cx, Method};
use rustc_hash::FxHashMap;

use super::Ids;
use crate::stored::experience::{self, Experience};

/// What the store has for the methods of one compilation.
#[derive(Default)]
pub(super) struct Profiles(FxHashMap<Method, Experience>);

impl Profiles {
    pub fn stored(&mut self, method: Method) -> &Experience {
        self.0.entry(method).or_insert_with(|| Experience::stored(method).unwrap_or_default())
    }

    /// Completes what this run's compilations have shown.
    pub fn history(&mut self, method: Method, mut history: History) -> History {
        let stored = self.stored(method);
        history.invocations =
            Profile::of(method).map_or(0, Profile::invocations).saturating_add(stored.invocations);
        history.traps.extend(&stored.traps);
        History { compiled_size: history.compiled_size.max(stored.compiled_size), ..history }
    }

    fn exists(&mut self, method: Method) -> bool {
        Profile::of(method).is_some() || self.stored(method).invocations > 0
    }

    /// How often a branch has fallen through and jumped, or a switch has taken each case and its default.
    pub fn outcomes(&mut self, method: Method, bci: u32) -> Option<Vec<u32>> {
        let instruction = bytecode::decode(method.code()?.bytes(), bci).0;
        let SiteKind::Outcomes(count) = SiteKind::of(&instruction).filter(|_| self.exists(method))? else {
            return None;
        };
        let mut counts =
            Profile::of(method).map_or(vec![0; count], |live| live.outcomes(bci, count).collect());
        experience::add_counts(&mut counts, self.stored(method).outcomes(bci));
        Some(counts)
    }

    /// Classes that only earlier runs have loaded are left out.
    pub fn types(&mut self, cx: &Cx, ids: &mut Ids, method: Method, bci: u32) -> Option<TypeProfile> {
        self.exists(method).then_some(())?;
        let mut seen = Profile::of(method).map(|live| live.types(bci)).unwrap_or_default();
        if let Some(stored) = self.stored(method).types(bci) {
            // What this run has seen stands for the classes that could not be named.
            if seen.classes.is_empty() {
                seen.others = stored.strangers;
            }
            for &(key, count) in &stored.classes {
                key.find(method.holder.loader)
                    .inspect(|&class| experience::add_class(&mut seen.classes, class, count));
            }
            let rest = experience::keep_commonest(&mut seen.classes);
            seen.others = seen.others.saturating_add(stored.others).saturating_add(rest);
            seen.null_seen |= stored.null_seen;
        }
        let classes = seen.classes.iter().map(|&(class, count)| (ids.class(cx, class), count)).collect();
        Some(TypeProfile { classes, others: seen.others, null_seen: seen.null_seen })
    }
}
