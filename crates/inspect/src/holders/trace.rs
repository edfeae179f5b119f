//! One pass over the live objects, which gives each to the most lasting root that reaches it.
//!
//! Roots are taken in the order of their [`Rank`], and from each the search is breadth-first, so paths are short.
//! An object hands a label down to those that it is first to reach. Only the references that wait to be followed
//! carry one, so the pass needs a bit for each object and no more. When too many wait, it goes depth-first.

use std::cmp::Reverse;
use std::collections::{TryReserveError, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use heap::Strength;
use runtime::collection::{DISCOVERED, REFERENT};
use runtime::metaspace::ClassKind;
use runtime::roots::{Root, RootKind};
use runtime::threads::Stopped;
use runtime::{Class, Cx, Field, KnownClass, KnownField, Raw, vm};
use rustc_hash::FxHashMap;

use super::marks::Marks;

/// The most references that wait in breadth-first order.
const WIDEST_FRONT: usize = 1 << 18;
/// How many objects are prefetched together. Going deep by batches also keeps the payloads of a long list from
/// piling up behind it.
const BATCH: usize = 64;
const ARRAY_SLICE: usize = 1024;

const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";
static VIRTUAL_THREAD_CLASS: KnownClass = KnownClass::new(VIRTUAL_THREAD);
static STATE: KnownField<i32> = KnownField::new(VIRTUAL_THREAD, "state");
/// Its values before the thread starts, and after it ends.
const NOT_ALIVE: [i32; 2] = [0, 99];

pub(super) type Result<T> = std::result::Result<T, TryReserveError>;

/// How one object refers to another.
#[derive(Clone, Copy)]
pub(super) enum Via {
    Field(Field),
    Element(usize),
    /// An instance keeps its class loaded.
    Class,
}

/// A [`Via`] in 32 bits. The metaspace leaves the top one free.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PackedVia(u32);

impl PackedVia {
    const ELEMENT: u32 = 1 << 31;

    #[inline]
    pub fn new(via: Via) -> Self {
        Self(match via {
            Via::Field(field) => field.address(),
            Via::Element(index) => Self::ELEMENT | index as u32,
            Via::Class => 0,
        })
    }

    #[inline]
    pub fn get(self) -> Via {
        if self.0 >= Self::ELEMENT {
            return Via::Element((self.0 - Self::ELEMENT) as usize);
        }
        // SAFETY: `new` had the field, and no class is unloaded while the world is stopped.
        unsafe { Field::from_address(self.0) }.map_or(Via::Class, Via::Field)
    }

    /// The same for every element.
    #[inline]
    pub fn without_index(self) -> Self {
        Self(self.0.min(Self::ELEMENT))
    }
}

/// A reference from an object that has the label `from`.
#[derive(Clone, Copy)]
pub(super) struct Edge<'a> {
    pub from: u32,
    pub via: PackedVia,
    pub target: Raw<'a>,
}

/// Sees each live object once, and gives it a label.
pub(super) trait Labeller<'a> {
    fn root(&mut self, root: Root, object: Raw<'a>) -> u32;

    fn reach(&mut self, edge: Edge<'a>) -> u32;

    /// The edge leads to an object that another edge has claimed.
    fn reach_again(&mut self, _edge: Edge<'a>) -> Result<()> {
        Ok(())
    }

    /// Whether the rest of the heap is of no interest.
    fn is_done(&self) -> bool {
        false
    }
}

/// Roots from the most lasting to the least. A full heap is usually found deep inside the very collection that
/// fills it, and those frames are not to blame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    ProgramClass,
    Thread,
    LibraryClass,
    Global,
    Frame { is_library: bool, depth: Reverse<usize>, is_unnamed: bool },
    Handle,
}

impl Rank {
    fn of(root: Root, object: Raw<'_>) -> Self {
        match root.kind {
            RootKind::Class if is_library(Class::of_mirror(object)) => Self::LibraryClass,
            RootKind::Class => Self::ProgramClass,
            RootKind::Thread => Self::Thread,
            RootKind::Global => Self::Global,
            RootKind::Frame { depth, frame, local } => Self::Frame {
                is_library: is_library(frame.method.holder),
                depth: Reverse(depth),
                is_unnamed: local.is_none(),
            },
            RootKind::Monitor | RootKind::Handle => Self::Handle,
        }
    }
}

/// Whether the class is part of the JDK's class library.
pub(crate) fn is_library(class: Class) -> bool {
    class.loader.is_privileged()
}

/// Shows `labeller` what the roots reach, and then what only soft references and finalizers do.
pub(super) fn trace<'a>(cx: &'a Cx, world: &Stopped<'_>, labeller: &mut impl Labeller<'a>) -> Result<()> {
    let mut tracer = Tracer {
        cx,
        labeller,
        marks: Marks::default(),
        front: VecDeque::new(),
        overflow: Vec::new(),
        arrays: Vec::new(),
        referents: Vec::new(),
        layouts: FxHashMap::default(),
    };
    // Classes and threads stand for themselves, whatever else refers to them.
    let stands_alone = |root: Root| matches!(root.kind, RootKind::Class | RootKind::Thread);
    let mut roots = Vec::new();
    world.for_each_root(cx, |root, object| roots.push((Rank::of(root, object), root, object, false)));
    roots.sort_by_key(|&(rank, ..)| rank);
    for (_, _, object, is_claimed) in roots.iter_mut().filter(|(_, root, ..)| stands_alone(*root)) {
        *is_claimed = tracer.marks.insert(*object)?;
    }
    for peers in roots.chunk_by(|a, b| a.0 == b.0) {
        for &(_, root, object, is_claimed) in peers {
            if is_claimed || tracer.marks.insert(object)? {
                let label = tracer.labeller.root(root, object);
                tracer.scan(object, label)?;
            }
        }
        tracer.drain()?;
    }
    while let Some(edge) = tracer.referents.pop() {
        tracer.follow(edge)?;
        tracer.drain()?;
    }
    Ok(())
}

struct Tracer<'a, 'l, L> {
    cx: &'a Cx,
    labeller: &'l mut L,
    marks: Marks,
    front: VecDeque<Edge<'a>>,
    /// What did not fit the front, and all that it leads to. It goes first.
    overflow: Vec<Edge<'a>>,
    /// Long arrays with their labels, and the elements that are left.
    arrays: Vec<(Raw<'a>, u32, Range<usize>)>,
    /// Soft and final references, and the collector's links between references. They wait until the end.
    referents: Vec<Edge<'a>>,
    /// The reference fields of each class met.
    layouts: FxHashMap<Class, Rc<[Field]>>,
}

impl<'a, L: Labeller<'a>> Tracer<'a, '_, L> {
    fn drain(&mut self) -> Result<()> {
        let (mut batch, virtual_thread) = (Vec::new(), VIRTUAL_THREAD_CLASS.loaded());
        while !self.labeller.is_done() {
            if !self.overflow.is_empty() {
                batch.extend(self.overflow.drain(self.overflow.len().saturating_sub(BATCH)..));
            } else if let Some((array, label, rest)) = self.arrays.pop() {
                self.scan_elements(array, label, rest)?;
            } else if self.front.is_empty() {
                break;
            } else {
                batch.extend(std::iter::from_fn(|| self.front.pop_front()).take(BATCH));
            }
            batch.iter().for_each(|edge| os::prefetch(edge.target.object().address()));
            for edge in batch.drain(..) {
                // A parked virtual thread is no root to the collector, but is one to whoever reads of it.
                let label = match Some(edge.target.class()) == virtual_thread && is_alive(edge.target) {
                    true => self.labeller.root(Root { thread: None, kind: RootKind::Thread }, edge.target),
                    false => self.labeller.reach(edge),
                };
                self.scan(edge.target, label)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn follow(&mut self, edge: Edge<'a>) -> Result<()> {
        if !self.marks.insert(edge.target)? {
            return self.labeller.reach_again(edge);
        }
        if self.front.len() >= WIDEST_FRONT {
            return push(&mut self.overflow, edge);
        }
        self.front.try_reserve(1)?;
        self.front.push_back(edge);
        Ok(())
    }

    #[inline]
    fn scan(&mut self, object: Raw<'a>, from: u32) -> Result<()> {
        let class = object.class();
        if !class.is_permanent() {
            self.follow(Edge { from, via: PackedVia::new(Via::Class), target: class.mirror(self.cx) })?;
        }
        match class.kind {
            ClassKind::ReferenceArray => self.scan_elements(object, from, 0..object.length()),
            _ if class.shape.reference_runs().is_empty() => Ok(()),
            _ if class == vm().classes().class => self.scan_fields(object, from, object.reference_fields()),
            _ => {
                let layout = self.layouts.entry(class).or_insert_with(|| object.reference_fields().collect());
                let layout = Rc::clone(layout);
                self.scan_fields(object, from, layout.iter().copied())
            }
        }
    }

    #[inline]
    fn scan_fields(&mut self, object: Raw<'a>, from: u32, fields: impl Iterator<Item = Field>) -> Result<()> {
        let strength = object.class().shape.strength();
        for field in fields {
            // SAFETY: the field is one of the object's references.
            let Some(target) = (unsafe { object.read_ref(field.offset as usize) }) else { continue };
            let edge = Edge { from, via: PackedVia::new(Via::Field(field)), target };
            match strength {
                Some(Strength::Weak | Strength::Phantom) if field == REFERENT.field() => {}
                Some(_) if field == REFERENT.field() || field == DISCOVERED.field() => {
                    push(&mut self.referents, edge)?;
                }
                _ => self.follow(edge)?,
            }
        }
        Ok(())
    }

    fn scan_elements(&mut self, array: Raw<'a>, from: u32, indices: Range<usize>) -> Result<()> {
        let end = indices.end.min(indices.start + ARRAY_SLICE);
        if end < indices.end {
            push(&mut self.arrays, (array, from, end..indices.end))?;
        }
        (indices.start..end).try_for_each(|index| match array.element(index) {
            Some(target) => self.follow(Edge { from, via: PackedVia::new(Via::Element(index)), target }),
            None => Ok(()),
        })
    }
}

fn is_alive(virtual_thread: Raw<'_>) -> bool {
    !NOT_ALIVE.contains(&virtual_thread.get(&STATE))
}

/// Memory is short when this runs, and a refusal must not end the process.
#[inline]
pub(super) fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    list.try_reserve(1).map(|()| list.push(item))
}
