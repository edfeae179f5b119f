//! What an object keeps allocated: its own bytes, and for a few classes memory outside the heap.

use runtime::loading::loaded_classes;
use runtime::metaspace::ClassTraits;
use runtime::{Class, Cx, KnownClass, Raw, vm};
use rustc_hash::FxHashMap;

use crate::direct_buffers;

static CLASS_LOADER: KnownClass = KnownClass::new("java/lang/ClassLoader");

/// The memory by which holders are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The objects themselves.
    Heap,
    /// The contents of direct buffers.
    Direct,
    /// The metadata of class loaders and hidden classes.
    Metaspace,
}

impl Measure {
    /// Every measure. Its place here is its value `as usize`.
    pub const ALL: [Self; 3] = [Self::Heap, Self::Direct, Self::Metaspace];

    /// The memory outside the heap that this object, and so any other of its class, may own.
    pub(super) fn outside_heap(object: Raw<'_>) -> Option<Self> {
        if direct_buffers::CLASS.has_instance(object) {
            Some(Self::Direct)
        } else {
            let may_have_arena = CLASS_LOADER.has_instance(object) || object.class() == vm().classes().class;
            may_have_arena.then_some(Self::Metaspace)
        }
    }
}

pub(super) struct Scale {
    /// The bytes of each arena, by the loader or the mirror that it dies with.
    arenas: FxHashMap<u32, u64>,
}

impl Scale {
    pub fn new(cx: &Cx) -> Self {
        let owner = |class: Class| match class.traits.contains(ClassTraits::OWNS_ARENA) {
            true => Some(class.mirror(cx)),
            false => class.loader.object(cx),
        };
        let mut arenas = FxHashMap::default();
        for class in loaded_classes(cx).into_iter().filter(|class| !class.is_array()) {
            if let Some(owner) = owner(class) {
                arenas.entry(owner.bits()).or_insert_with(|| class.arena.size() as u64);
            }
        }
        Self { arenas }
    }

    /// The measure is the heap, or what [`Measure::outside_heap`] gave.
    #[inline]
    pub fn weigh(&self, object: Raw<'_>, measure: Measure) -> u64 {
        match measure {
            Measure::Heap => object.object().size() as u64,
            Measure::Direct => direct_buffers::owned_bytes(object),
            Measure::Metaspace => self.arenas.get(&object.bits()).copied().unwrap_or(0),
        }
    }
}
