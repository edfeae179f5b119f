//! What holds the heap's objects.
//!
//! Each live object is charged to one path: the shortest from the most lasting root that reaches it. Paths that
//! go through the same fields and classes are one, so the result is a small tree whose sizes add up to the heap.
//!
//! Dominators were turned down. They take several words for each object, when memory has just run out; and they
//! blame nothing when two things hold a leak, as they do whenever a collection fails while it grows, since its
//! frames then hold its table too.
//!
//! | Module | Job |
//! | --- | --- |
//! | `trace`, `marks` | The pass over the heap |
//! | `tree`, `folding`, `weights` | The tree of paths, what it leaves out, and what it adds up |
//! | `retainers`, `names` | The paths that are worth showing |
//! | `path` | The path to one object |

mod folding;
mod marks;
mod names;
mod path;
mod retainers;
mod trace;
mod tree;
mod weights;

use std::collections::TryReserveError;

pub use path::{Hop, path_to};
pub use retainers::{Link, Retainer};
use runtime::Cx;
use runtime::threads::Stopped;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use trace::is_library;
use tree::{Builder, Node, PathKey, TOP, Weights};
pub use weights::Measure;
use weights::Scale;

/// A heap with more paths than the tree has room for is traced again, at most this often in all.
const MOST_PASSES: usize = 3;
/// That is when one part in this many found no room.
const TOLERATED_SPILL: u64 = 20;
/// The next pass spends no room below a path that holds less than one part in this many.
const NEGLIGIBLE: u64 = 500;
/// Growth is told from this many bytes on.
const LEAST_GROWTH: u64 = 32 << 10;

/// The live objects, by the paths that hold them. It lasts as long as the world is stopped.
pub struct Holders<'a> {
    nodes: Vec<Node<'a>>,
}

/// The heap's bytes by path, which outlast the analysis.
pub struct Baseline(FxHashMap<PathKey, u64>);

impl<'a> Holders<'a> {
    /// Traces the heap, and changes nothing in it. This fails if the system refuses memory for the work.
    pub fn find(cx: &'a Cx, world: &Stopped<'_>) -> Result<Self, TryReserveError> {
        let (scale, mut closed, mut passes) = (Scale::new(cx), FxHashSet::default(), 0);
        loop {
            let mut builder = Builder::new(cx, &scale, &closed);
            trace::trace(cx, world, &mut builder)?;
            passes += 1;
            let (spilled, holders): (Weights, _) = (builder.spilled, Self { nodes: builder.nodes });
            let totals = Measure::ALL.map(|measure| holders.sum_up(|node| node.own[measure as usize]));
            let fits =
                spilled.iter().zip(&totals).all(|(spilled, sums)| spilled * TOLERATED_SPILL <= sums[TOP]);
            if fits || passes == MOST_PASSES {
                return Ok(holders);
            }
            let is_negligible =
                |index: usize| totals.iter().all(|sums| sums[index] * NEGLIGIBLE <= sums[TOP]);
            let nodes = holders.nodes.iter().enumerate();
            closed.extend(nodes.filter(|&(index, _)| is_negligible(index)).map(|(_, node)| node.key));
        }
    }

    /// The bytes that live objects take or own.
    pub fn total(&self, measure: Measure) -> u64 {
        self.nodes.iter().map(|node| node.own[measure as usize]).sum()
    }

    /// At most `most` retainers, the largest first. No byte counts for two of them.
    pub fn largest(&self, measure: Measure, most: usize) -> Vec<Retainer> {
        retainers::select(&self.nodes, &self.sum_up(|node| node.own[measure as usize]), 1, most)
    }

    /// What [`grown_since`](Self::grown_since) will compare with.
    pub fn baseline(&self) -> Baseline {
        Baseline(self.nodes.iter().map(|node| (node.key, node.own[Measure::Heap as usize])).collect())
    }

    /// Like [`largest`](Self::largest), by the bytes that each path has gained in the heap.
    pub fn grown_since(&self, Baseline(before): &Baseline, most: usize) -> Vec<Retainer> {
        let gain = |node: &Node<'_>| {
            node.own[Measure::Heap as usize].saturating_sub(before.get(&node.key).copied().unwrap_or(0))
        };
        retainers::select(&self.nodes, &self.sum_up(gain), LEAST_GROWTH, most)
    }

    /// For each node, its own weight and that of all below it.
    fn sum_up(&self, own: impl Fn(&Node<'_>) -> u64) -> Vec<u64> {
        let mut sums: Vec<u64> = self.nodes.iter().map(own).collect();
        for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
            sums[node.parent] += sums[index];
        }
        sums
    }
}
