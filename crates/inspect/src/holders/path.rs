//! The path from a root to one object.

use std::collections::TryReserveError;

use runtime::metaspace::ClassKind;
use runtime::roots::Root;
use runtime::threads::Stopped;
use runtime::{Cx, Raw};

use super::names::{RootName, field_name};
use super::trace::{self, Edge, Labeller, PackedVia, Via};

/// The most objects whose way is remembered. In a larger heap a path may have a gap.
const MOST_VISITS: usize = 1 << 21;
/// In a label, beside the index of a visit: objects that are not remembered lie between.
const GAP: u32 = 1 << 31;

/// One object of a path.
#[derive(Clone, Debug)]
pub struct Hop<'a> {
    /// The root, the field or the index that names it, or `class`.
    pub via: String,
    /// The object.
    pub object: Raw<'a>,
    /// Whether objects are left out before it.
    pub follows_gap: bool,
}

/// A short path from the most lasting root that reaches the object; `None` if the object is dead, or only weak
/// references have it. This fails if the system refuses memory for the work.
pub fn path_to<'a>(
    cx: &'a Cx,
    world: &Stopped<'_>,
    object: Raw<'a>,
) -> Result<Option<Vec<Hop<'a>>>, TryReserveError> {
    let mut search = Search { wanted: object, roots: Vec::new(), visits: Vec::new(), found: None };
    trace::trace(cx, world, &mut search)?;
    let Some(mut index) = search.found else { return Ok(None) };
    let mut path = Vec::new();
    loop {
        let Edge { from, via, target: object } = search.visits[index];
        if let Ok(root) = search.roots.binary_search_by_key(&index, |&(visit, _)| visit) {
            let via = RootName::new(cx, search.roots[root].1, object).describe(false);
            path.push(Hop { via, object, follows_gap: false });
            path.reverse();
            return Ok(Some(path));
        }
        let via = match via.get() {
            Via::Field(field) => field_name(field),
            Via::Element(index) => format!("[{index}]"),
            Via::Class => "class".into(),
        };
        path.push(Hop { via, object, follows_gap: from & GAP != 0 });
        index = (from & !GAP) as usize;
    }
}

/// A label is an index into the visits.
struct Search<'a> {
    wanted: Raw<'a>,
    /// Each after the index of its visit.
    roots: Vec<(usize, Root)>,
    visits: Vec<Edge<'a>>,
    found: Option<usize>,
}

impl<'a> Search<'a> {
    fn remember(&mut self, edge: Edge<'a>) -> u32 {
        if edge.target == self.wanted {
            self.found = Some(self.visits.len());
        }
        self.visits.push(edge);
        self.visits.len() as u32 - 1
    }
}

impl<'a> Labeller<'a> for Search<'a> {
    fn root(&mut self, root: Root, target: Raw<'a>) -> u32 {
        self.roots.push((self.visits.len(), root));
        self.remember(Edge { from: 0, via: PackedVia::new(Via::Class), target })
    }

    fn reach(&mut self, edge: Edge<'a>) -> u32 {
        let leads_on = edge.target.class().kind != ClassKind::PrimitiveArray;
        let is_kept = edge.target == self.wanted || leads_on && self.visits.len() < MOST_VISITS;
        if is_kept { self.remember(edge) } else { edge.from | GAP }
    }

    fn is_done(&self) -> bool {
        self.found.is_some()
    }
}
