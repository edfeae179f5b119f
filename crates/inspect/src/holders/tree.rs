//! The tree of folded paths: objects that are reached alike share a node, which adds up their bytes.
//!
//! A recursive structure is folded back on itself, so a list of any length is one node. The tree has a greatest
//! size; once it is full, objects count for the last node on their way.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use runtime::roots::Root;
use runtime::{Class, Cx, Field, Raw};
use rustc_hash::{FxHashMap, FxHashSet};

use super::folding::{self, Container, Step};
use super::marks::Marks;
use super::names::RootName;
use super::trace::{self, Edge, Labeller, PackedVia, Via};
use super::weights::{Measure, Scale};
use crate::text::{class_name, family};

const MOST_NODES: usize = 1 << 16;
const MOST_REMEMBERED_MOVES: usize = 1 << 16;
const DEEPEST: u8 = 100;
/// The elements of a container are told apart by this many classes, and the rest share a node.
const MOST_ELEMENT_CLASSES: u8 = 64;
/// In a label, beside the node's index: nothing below is told apart.
const LUMPED: u32 = 1 << 31;
/// In a label: that is for want of room.
const SPILLED: u32 = 1 << 30;
/// The node above the roots.
pub(super) const TOP: usize = 0;

/// Bytes by [`Measure`].
pub(super) type Weights = [u64; Measure::ALL.len()];
/// Stands for a path, and is the same from one analysis to the next.
pub(super) type PathKey = u64;

/// How a node's objects are reached from those of its parent.
pub(super) enum Origin {
    Top,
    Root { name: Box<RootName>, is_shared: bool },
    Step(Step),
}

pub(super) struct Node<'a> {
    /// It comes earlier in the list.
    pub parent: usize,
    pub origin: Origin,
    pub key: PathKey,
    /// The first of its objects; the others have classes of the same name, unless the node is mixed.
    pub example: Raw<'a>,
    pub is_mixed: bool,
    /// A field through which its objects hold more of their kind.
    pub linked_by: Option<Field>,
    /// Its objects, without their insides.
    pub count: u64,
    /// The objects that it leads to, but that another node has claimed.
    pub claimed_elsewhere: u64,
    /// Its objects and their insides, without the nodes below.
    pub own: Weights,
    container: Option<Container>,
    /// Stands for the step and the class.
    shape: u64,
    class_key: u64,
    element_classes: u8,
    depth: u8,
}

impl Node<'_> {
    pub fn has_class_of(&self, other: &Node<'_>) -> bool {
        self.class_key == other.class_key && !self.is_mixed
    }
}

/// Where a reference leads in the tree.
#[derive(Clone, Copy)]
struct Move {
    label: u32,
    /// Whether the target is one of the node's objects, rather than a part of one.
    is_counted: bool,
    outside_heap: Option<Measure>,
}

pub(super) struct Builder<'a, 'b> {
    cx: &'a Cx,
    scale: &'b Scale,
    /// Paths known to lead to little, below which no room is spent.
    closed: &'b FxHashSet<PathKey>,
    pub nodes: Vec<Node<'a>>,
    /// What the tree had no room to tell apart.
    pub spilled: Weights,
    by_key: FxHashMap<PathKey, u32>,
    moves: FxHashMap<(u32, PackedVia, Class), Move>,
    reached_again: Marks,
}

fn key_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

fn index_of(label: u32) -> usize {
    (label & !(LUMPED | SPILLED)) as usize
}

/// Classes are compared by name, so that the copies in a thousand loaders are one.
fn step_key(step: Step) -> u64 {
    match step {
        Step::Field(field) => key_of((class_name(field.holder), field.name.bytes())),
        _ => key_of(std::mem::discriminant(&step)),
    }
}

impl<'a, 'b> Builder<'a, 'b> {
    pub fn new(cx: &'a Cx, scale: &'b Scale, closed: &'b FxHashSet<PathKey>) -> Self {
        let mut builder = Self {
            cx,
            scale,
            closed,
            nodes: Vec::new(),
            spilled: Weights::default(),
            by_key: FxHashMap::default(),
            moves: FxHashMap::default(),
            reached_again: Marks::default(),
        };
        builder.nodes.push(builder.node(TOP, Origin::Top, 0, None, runtime::vm().classes().class.mirror(cx)));
        builder
    }

    /// Without a key for its class, the node is a mixed one.
    fn node(
        &self,
        parent: usize,
        origin: Origin,
        step: u64,
        class: Option<u64>,
        example: Raw<'a>,
    ) -> Node<'a> {
        let (above, shape) = (self.nodes.get(parent), key_of((step, class)));
        Node {
            parent,
            origin,
            key: key_of((above.map(|above| above.key), shape)),
            example,
            is_mixed: class.is_none(),
            linked_by: None,
            count: 0,
            claimed_elsewhere: 0,
            own: Weights::default(),
            container: class.and_then(|_| Container::of(example.class())),
            shape,
            class_key: class.unwrap_or(0),
            element_classes: 0,
            depth: above.map_or(0, |above| above.depth + 1),
        }
    }

    /// The label of the node with the same path, which is this one if there was none.
    fn intern(&mut self, node: Node<'a>) -> u32 {
        let (key, parent, next) = (node.key, node.parent as u32, self.nodes.len() as u32);
        let index = match self.by_key.get(&key).copied() {
            Some(index) => index,
            None if node.depth > DEEPEST => return parent | LUMPED,
            None if self.nodes.len() == MOST_NODES
                || self.by_key.try_reserve(1).is_err()
                || trace::push(&mut self.nodes, node).is_err() =>
            {
                return parent | LUMPED | SPILLED;
            }
            None => *self.by_key.entry(key).or_insert(next),
        };
        if self.closed.contains(&key) { index | LUMPED } else { index }
    }

    #[inline]
    fn move_along(&mut self, edge: Edge<'a>) -> Move {
        let key = (edge.from, edge.via.without_index(), edge.target.class());
        self.moves.get(&key).copied().unwrap_or_else(|| {
            let (label, is_counted) = self.destination(edge);
            let found = Move { label, is_counted, outside_heap: Measure::outside_heap(edge.target) };
            if self.moves.len() == MOST_REMEMBERED_MOVES {
                self.moves.clear();
            }
            if self.moves.try_reserve(1).is_ok() {
                self.moves.insert(key, found);
            }
            found
        })
    }

    #[cold]
    fn destination(&mut self, Edge { from, via, target }: Edge<'a>) -> (u32, bool) {
        let parent = index_of(from);
        let step = folding::step(self.nodes[parent].container, via.get(), target.class());
        let Some(step) = step.filter(|_| from & LUMPED == 0) else { return (from, false) };
        let class = key_of(class_name(target.class()));
        if let Step::Field(field) = step
            && self.nodes[parent].class_key == class
            && self.nodes[parent].container.is_none()
        {
            self.nodes[parent].linked_by.get_or_insert(field);
            return (from, true);
        }
        let mut node = self.node(parent, Origin::Step(step), step_key(step), Some(class), target);
        if let Some(ancestor) = self.repeated_by(&node) {
            return (ancestor as u32, true);
        }
        if !matches!(step, Step::Field(_)) && !self.by_key.contains_key(&node.key) {
            match &mut self.nodes[parent].element_classes {
                &mut MOST_ELEMENT_CLASSES => {
                    node = self.node(parent, Origin::Step(step), step_key(step), None, target);
                }
                classes => *classes += 1,
            }
        }
        let label = self.intern(node);
        (label, index_of(label) != parent)
    }

    /// An ancestor that is reached as the node is: by the same step, from one class to another.
    fn repeated_by(&self, node: &Node<'_>) -> Option<usize> {
        let ancestors = std::iter::successors(Some(node.parent), |&index| Some(self.nodes[index].parent));
        ancestors.take_while(|&index| index != TOP).find(|&index| {
            let ancestor = &self.nodes[index];
            ancestor.shape == node.shape && self.nodes[ancestor.parent].has_class_of(&self.nodes[node.parent])
        })
    }

    #[inline]
    fn charge(&mut self, Move { label, is_counted, outside_heap }: Move, object: Raw<'_>) -> u32 {
        let node = &mut self.nodes[index_of(label)];
        node.count += u64::from(is_counted);
        let mut charge = |measure: Measure| {
            let bytes = self.scale.weigh(object, measure);
            node.own[measure as usize] += bytes;
            if label & SPILLED != 0 {
                self.spilled[measure as usize] += bytes;
            }
        };
        charge(Measure::Heap);
        outside_heap.map(charge);
        label
    }
}

impl<'a> Labeller<'a> for Builder<'a, '_> {
    fn root(&mut self, root: Root, object: Raw<'a>) -> u32 {
        let name = Box::new(RootName::new(self.cx, root, object));
        let (thread, class) = (name.thread.clone(), key_of(class_name(object.class())));
        // Without its line, a frame is the same one in the next analysis.
        let step = key_of((thread.as_deref().map(family), name.place.split('(').next()));
        let label =
            self.intern(self.node(TOP, Origin::Root { name, is_shared: false }, step, Some(class), object));
        if let Origin::Root { name, is_shared } = &mut self.nodes[index_of(label)].origin {
            *is_shared |= name.thread != thread;
        }
        self.charge(Move { label, is_counted: true, outside_heap: Measure::outside_heap(object) }, object)
    }

    #[inline]
    fn reach(&mut self, edge: Edge<'a>) -> u32 {
        let found = self.move_along(edge);
        self.charge(found, edge.target)
    }

    /// Counts the contents of arrays and containers that something else has claimed, each once.
    #[inline]
    fn reach_again(&mut self, edge: Edge<'a>) -> trace::Result<()> {
        let is_content = match edge.via.get() {
            Via::Element(_) => true,
            Via::Field(field) => {
                self.nodes[index_of(edge.from)].container.is_some() && folding::is_generic(field)
            }
            Via::Class => false,
        };
        if is_content && self.reached_again.insert(edge.target)? {
            let Move { label, is_counted, .. } = self.move_along(edge);
            self.nodes[index_of(label)].claimed_elsewhere += u64::from(is_counted);
        }
        Ok(())
    }
}
