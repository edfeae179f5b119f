//! Choosing the paths that are worth showing, and showing them.
//!
//! From the roots, the choice follows every heavy path down to where its bytes gather: to the object that holds
//! many others, or below which they scatter. That is a retainer. Its chain then goes on into what it holds most of.

use std::cmp::Reverse;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::folding::Step;
use super::names::field_name;
use super::trace::is_library;
use super::tree::{Node, Origin, TOP};
use crate::text::{Count, Size, class_name, printable};

/// A path is heavy if it holds one part in this many.
const HEAVY: u64 = 200;
/// A chain goes on into contents that are one part in this many of the retainer.
const NOTABLE_CONTENTS: u64 = 5;
/// This many objects are a crowd.
const CROWD: u64 = 16;
/// The links of a chain that its text has room for.
const MOST_LINES: usize = 7;

/// Something that holds much memory.
#[derive(Clone, Debug, Serialize)]
pub struct Retainer {
    /// What it holds.
    pub bytes: u64,
    /// The way to it from a root, and on into what it holds most of.
    pub chain: Vec<Link>,
    /// The retainer's own place in the chain.
    pub position: usize,
    /// The way to something else that holds most of the same objects, if there is one.
    pub also_held_by: Vec<Link>,
}

/// One step of a chain.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    /// The root, the field, or `elements`, `keys`, `values` or `class`.
    pub via: String,
    /// The class of the objects that it leads to.
    pub class: String,
    /// How many there are.
    pub count: u64,
    /// The field through which they hold each other, if they do.
    pub linked_by: Option<String>,
    /// What they hold, with themselves.
    pub bytes: u64,
    /// The bits of one of them, which are good until the world goes on.
    #[serde(skip)]
    pub example: u32,
    /// Whether it names nothing of the program's own.
    #[serde(skip)]
    is_library: bool,
}

impl Retainer {
    /// The line above its chain, for the retainer at this index of a list, in an area of `total` bytes.
    pub(crate) fn title(&self, index: usize, total: u64) -> String {
        let share = (self.bytes * 100 / total.max(1)).min(100);
        format!("Holder {} has {} ({share}%):\n", index + 1, Size(self.bytes))
    }

    /// The first link, from the retainer on, that leads to many objects of one kind; the program's own if any does.
    pub fn crowd(&self) -> Option<&Link> {
        let crowds = self.chain[self.position..].iter().filter(|link| link.count >= CROWD);
        crowds.min_by_key(|link| link.is_library)
    }
}

/// `sums` has the weight at and below each node. Nothing lighter than `least` is chosen.
pub(super) fn select(nodes: &[Node<'_>], sums: &[u64], least: u64, most: usize) -> Vec<Retainer> {
    let mut heavy: Vec<usize> =
        (1..nodes.len()).filter(|&index| sums[index] >= least.max(sums[TOP] / HEAVY)).collect();
    heavy.sort_by_key(|&index| Reverse(sums[index]));
    let mut tree = HeavyTree { nodes, sums, children: FxHashMap::default() };
    for index in heavy {
        tree.children.entry(nodes[index].parent).or_default().push(index);
    }
    let (mut chosen, mut open) = (Vec::new(), tree.children(TOP).to_vec());
    while let Some(index) = open.pop() {
        if tree.gathers(index) { chosen.push(index) } else { open.extend(tree.children(index)) }
    }
    chosen.sort_by_key(|&index| Reverse(sums[index]));
    chosen.into_iter().take(most).map(|index| tree.retainer(index)).collect()
}

struct HeavyTree<'t> {
    nodes: &'t [Node<'t>],
    sums: &'t [u64],
    /// The heaviest first.
    children: FxHashMap<usize, Vec<usize>>,
}

impl HeavyTree<'_> {
    fn children(&self, index: usize) -> &[usize] {
        self.children.get(&index).map_or(&[], Vec::as_slice)
    }

    /// Whether the node is a static field of which there is one copy. The way to its class is of no interest.
    fn is_sole_static(&self, index: usize) -> bool {
        let node = &self.nodes[index];
        matches!(node.origin, Origin::Step(Step::Field(field)) if field.is_static())
            && (node.count <= 1 || node.linked_by.is_some() || self.nodes[node.parent].parent == TOP)
    }

    fn leads_to_sole_static(&self, index: usize) -> bool {
        self.heaviest_below(index).any(|below| self.is_sole_static(below))
    }

    /// The heaviest child, then its heaviest child, and so on.
    fn heaviest_below(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.children(index).first().copied()).skip(1)
    }

    fn gathers(&self, index: usize) -> bool {
        let (node, children) = (&self.nodes[index], self.children(index));
        let holds_crowd = |&child: &usize| self.nodes[child].count >= CROWD.max(node.count * 4);
        let scatters =
            children.iter().map(|&child| self.sums[child]).sum::<u64>() < self.sums[index].div_ceil(2);
        (scatters || children.iter().any(holds_crowd)) && !self.leads_to_sole_static(index)
    }

    /// The nodes from a root to this one.
    fn way_to(&self, index: usize) -> Vec<usize> {
        let up = |&index: &usize| (!self.is_sole_static(index)).then_some(self.nodes[index].parent);
        let mut way: Vec<_> =
            std::iter::successors(Some(index), up).take_while(|&index| index != TOP).collect();
        way.reverse();
        way
    }

    fn retainer(&self, index: usize) -> Retainer {
        let mut way = self.way_to(index);
        let (position, bytes) = (way.len() - 1, self.sums[index]);
        way.extend(
            self.heaviest_below(index).take_while(|&below| self.sums[below] * NOTABLE_CONTENTS >= bytes),
        );
        let rival = way[position..].iter().find_map(|&held| self.other_holder(held));
        let links = |way: Vec<usize>| way.into_iter().map(|index| self.link(index)).collect::<Vec<_>>();
        let mut also_held_by = rival.map(|rival| links(self.way_to(rival))).unwrap_or_default();
        if let Some((last, rival)) = also_held_by.last_mut().zip(rival) {
            last.count += self.nodes[rival].claimed_elsewhere;
        }
        Retainer { bytes, chain: links(way), position, also_held_by }
    }

    /// A node that leads to at least half of this one's crowd: it has met more objects of that class, already
    /// claimed, than all other nodes have to offer.
    fn other_holder(&self, held: usize) -> Option<usize> {
        let count = Some(self.nodes[held].count).filter(|&count| count >= CROWD)?;
        let alike =
            || (1..self.nodes.len()).filter(|&index| self.nodes[index].has_class_of(&self.nodes[held]));
        let rival = alike()
            .filter(|&index| !self.is_within(index, held))
            .max_by_key(|&index| self.nodes[index].claimed_elsewhere)?;
        let others = alike().map(|index| self.nodes[index].count).sum::<u64>() - count;
        (self.nodes[rival].claimed_elsewhere >= others + count / 2).then_some(rival)
    }

    fn is_within(&self, index: usize, ancestor: usize) -> bool {
        index == ancestor || index > ancestor && self.is_within(self.nodes[index].parent, ancestor)
    }

    fn link(&self, index: usize) -> Link {
        let node = &self.nodes[index];
        let class = node.example.class();
        let (via, is_library_step) = match &node.origin {
            Origin::Top => unreachable!("no chain has the top"),
            Origin::Root { name, is_shared } => (name.describe(*is_shared), false),
            Origin::Step(Step::Field(field)) => (field_name(*field), is_library(field.holder)),
            Origin::Step(Step::Element) => ("elements".into(), true),
            Origin::Step(Step::Key) => ("keys".into(), true),
            Origin::Step(Step::Value) => ("values".into(), true),
            Origin::Step(Step::Class) => ("class".into(), true),
        };
        Link {
            via,
            class: class_name(class) + if node.is_mixed { " and other classes" } else { "" },
            count: node.count,
            linked_by: node.linked_by.map(|field| printable(field.name)),
            bytes: self.sums[index],
            example: node.example.bits(),
            is_library: is_library_step && is_library(class),
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.via)?;
        if self.count > 1 {
            write!(f, "{} x ", Count(self.count))?;
        }
        write!(f, "{}", self.class)?;
        self.linked_by.iter().try_for_each(|field| write!(f, ", linked by .{field}"))
    }
}

/// A line for each link. A long chain loses those of the JDK first, and those far from the retainer.
impl fmt::Display for Retainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown: Vec<usize> = (0..self.chain.len()).collect();
        shown.sort_by_key(|&index| {
            let distance = index.abs_diff(self.position);
            (
                index != 0 && index != self.chain.len() - 1 && distance > 1,
                self.chain[index].is_library,
                distance,
            )
        });
        shown.truncate(MOST_LINES);
        for (index, link) in self.chain.iter().enumerate().filter(|(index, _)| shown.contains(index)) {
            let arrow = match index.checked_sub(1) {
                None => "",
                Some(previous) if shown.contains(&previous) => "-> ",
                Some(_) => "-> ... -> ",
            };
            writeln!(f, "{:>12}  {arrow}{link}", Size(link.bytes))?;
        }
        if let Some((last, way)) = self.also_held_by.split_last() {
            let way: String = way.iter().map(|link| format!("{} -> ", link.via)).collect();
            writeln!(f, "{:>12}  {way}{last}", "also held by")?;
        }
        Ok(())
    }
}
