//! References that belong to no thread.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::update_atomic;
use crate::registry::Registry;
use crate::{Cx, Raw, RootVisitor, WeakVisitor};

/// The strong cells, then the weak ones. A free cell holds null.
static CELLS: [Registry<AtomicU32>; 2] = [Registry::new(), Registry::new()];

/// A reference that any thread may use, until it is dropped. Like every change to a root, the drop must not
/// happen inside [`Cx::blocking`].
#[derive(Debug)]
pub struct GlobalReference<const WEAK: bool>(u32);

/// A reference that keeps its object alive.
pub type Global = GlobalReference<false>;
/// A reference that is cleared when its object dies, after any finalizer.
pub type Weak = GlobalReference<true>;

impl<const WEAK: bool> GlobalReference<WEAK> {
    fn cells() -> &'static Registry<AtomicU32> {
        &CELLS[usize::from(WEAK)]
    }

    /// A reference to the object.
    pub fn new(reference: Raw<'_>) -> Self {
        Self::holding(reference.bits())
    }

    fn holding(bits: u32) -> Self {
        let (index, cell) = Self::cells().acquire(|_| AtomicU32::new(0));
        cell.store(bits, Release);
        Self(index)
    }

    /// The object's present place, unless it has died.
    #[inline]
    pub fn try_get<'a>(&self, cx: &'a Cx) -> Option<Raw<'a>> {
        // SAFETY: the cell is a root.
        unsafe { cx.raw(Self::cells().get(self.0).load(Acquire)) }
    }

    /// Gives the reference up as a number, for native code to hold.
    pub fn into_index(self) -> u32 {
        std::mem::ManuallyDrop::new(self).0
    }

    /// Takes back a number from [`into_index`](Self::into_index). Dropping it twice corrupts other references.
    pub fn from_index(index: u32) -> Self {
        Self(index)
    }
}

impl Global {
    /// The object's present place.
    #[inline]
    pub fn get<'a>(&self, cx: &'a Cx) -> Raw<'a> {
        self.try_get(cx).expect("a strong reference is never cleared")
    }
}

/// A boot image stores the object's place, since it maps the heap where it was.
impl<const WEAK: bool> Serialize for GlobalReference<WEAK> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::cells().get(self.0).load(Acquire).serialize(serializer)
    }
}

impl<'de, const WEAK: bool> Deserialize<'de> for GlobalReference<WEAK> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u32::deserialize(deserializer).map(Self::holding)
    }
}

impl<const WEAK: bool> Drop for GlobalReference<WEAK> {
    fn drop(&mut self) {
        Self::cells().get(self.0).store(0, Release);
        Self::cells().release(self.0);
    }
}

pub(crate) fn visit_strong_globals(visit: &mut RootVisitor<'_>) {
    Global::cells().iter().for_each(|(_, cell)| update_atomic(cell, &mut *visit));
}

pub(crate) fn visit_weak_globals(visit: &mut WeakVisitor<'_>) {
    for (_, cell) in Weak::cells().iter() {
        update_atomic(cell, &mut *visit);
    }
}
