//! An object graph by ids, and what a collection must do to it.

use std::collections::{BTreeSet, HashSet};

use crate::mock::Class::{self, *};

pub struct Modelled {
    pub class: Class,
    pub length: usize,
    /// The offset and target of each strong slot.
    pub slots: Vec<(usize, Option<usize>)>,
    pub referent: Option<usize>,
    /// A soft reference that was used lately, or a final one that has been pending.
    pub holds_referent: bool,
}

#[derive(Default)]
pub struct Model {
    /// By id.
    pub objects: Vec<Modelled>,
    pub strong: Vec<Option<usize>>,
    pub weak: Vec<Option<usize>>,
    pub pending: BTreeSet<usize>,
}

impl Model {
    /// Runs one collection, in which the objects `spared` live and hold their referents.
    pub fn collect(&mut self, spared: &[usize], clear_soft: bool) {
        let mut live: HashSet<_> = spared.iter().copied().collect();
        let mut roots: Vec<_> = self.strong.iter().flatten().chain(&self.pending).copied().collect();
        roots.extend(spared.iter().flat_map(|&id| self.targets(id, true)));
        let discovered =
            self.trace(roots, &mut live, |it| it.holds_referent && !(clear_soft && it.class == Soft));

        for id in self.notify(&discovered, &[Soft, Weak], &live) {
            self.objects[id].referent = None;
        }
        let mut revived = Vec::new();
        for id in self.notify(&discovered, &[Final], &live) {
            self.objects[id].holds_referent = true;
            revived.extend(self.objects[id].referent);
        }
        self.trace(revived, &mut live, |_| true);
        for id in self.notify(&discovered, &[Phantom], &live) {
            self.objects[id].referent = None;
        }
        self.weak.iter_mut().for_each(|root| *root = root.filter(|id| live.contains(id)));
    }

    pub fn strongly_reachable(&self) -> HashSet<usize> {
        let mut live = HashSet::new();
        let roots = self.strong.iter().flatten().chain(&self.pending).copied().collect();
        self.trace(roots, &mut live, |it| it.holds_referent);
        live
    }

    fn targets(&self, id: usize, with_referent: bool) -> impl Iterator<Item = usize> {
        let object = &self.objects[id];
        object.slots.iter().filter_map(|slot| slot.1).chain(object.referent.filter(|_| with_referent))
    }

    /// Adds what `work` reaches to `live`, and returns the references whose referent was not followed.
    fn trace(
        &self,
        mut work: Vec<usize>,
        live: &mut HashSet<usize>,
        follows: impl Fn(&Modelled) -> bool,
    ) -> Vec<usize> {
        let mut discovered = Vec::new();
        while let Some(id) = work.pop() {
            if live.insert(id) {
                let followed = follows(&self.objects[id]);
                work.extend(self.targets(id, followed));
                if !followed && self.objects[id].referent.is_some() {
                    discovered.push(id);
                }
            }
        }
        discovered
    }

    /// Makes pending, and returns, the references of these classes whose referent is not in `live`.
    fn notify(&mut self, discovered: &[usize], classes: &[Class], live: &HashSet<usize>) -> Vec<usize> {
        let is_due = |it: &Modelled| {
            classes.contains(&it.class) && it.referent.is_some_and(|referent| !live.contains(&referent))
        };
        let due: Vec<_> = discovered.iter().copied().filter(|&id| is_due(&self.objects[id])).collect();
        self.pending.extend(&due);
        due
    }
}
