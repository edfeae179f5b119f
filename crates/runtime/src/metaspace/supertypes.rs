//! Subtype tests in constant time.
//!
//! A class lists its first superclasses by depth, in the *display*. Its interfaces and deeper superclasses are
//! in an open-addressed table, at most half full, which it shares with its superclass if it adds nothing.
//! Nothing is written after a class is defined, so tests scale across threads.

use smallvec::SmallVec;

use super::{ArenaId, Class, ClassKind, Meta};

/// How many levels of superclasses the display holds.
pub const DISPLAY_DEPTH: usize = 8;

/// All that a class is a subtype of, array types aside. Compiled code reads it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Supertypes {
    /// The superclass at each depth, the class itself included.
    pub display: [Option<Class>; DISPLAY_DEPTH],
    /// The start of the table of the other supertypes.
    pub secondary: Meta<Option<Class>>,
    /// That table's length, less one.
    pub secondary_mask: u32,
}

impl Supertypes {
    /// The supertypes of `class`, which is not yet readable; `hash` is its hash and `depth` its place in the display.
    pub(crate) fn new(
        arena: ArenaId,
        (class, hash): (Class, u32),
        depth: Option<usize>,
        superclass: Option<Class>,
        interfaces: &[Class],
    ) -> Self {
        let inherited = superclass.map(|superclass| superclass.supertypes);
        let mut display = inherited.map_or([None; DISPLAY_DEPTH], |inherited| inherited.display);
        let mut added = SmallVec::<[(Class, u32); 16]>::new();
        match depth {
            Some(depth) => display[depth] = Some(class),
            None => added.push((class, hash)),
        }
        for interface in interfaces.iter().flat_map(|interface| interface.supertypes.secondaries()) {
            let known = inherited.is_some_and(|inherited| inherited.has_secondary(interface));
            if !known && !added.iter().any(|&(other, _)| other == interface) {
                added.push((interface, interface.hash));
            }
        }
        if let Some(inherited) = inherited {
            if added.is_empty() {
                return Self { display, ..inherited };
            }
            added.extend(inherited.secondaries().map(|supertype| (supertype, supertype.hash)));
        }
        let mask = (added.len() * 2).next_power_of_two() - 1;
        let mut table = SmallVec::<[Option<Class>; 32]>::from_elem(None, mask + 1);
        for (supertype, hash) in added {
            let free = (hash as usize..).map(|i| i & mask).find(|&i| table[i].is_none());
            table[free.expect("the table has room")] = Some(supertype);
        }
        Self { display, secondary: arena.collect(table.into_iter()).pointer(0), secondary_mask: mask as u32 }
    }

    #[inline]
    fn secondary_at(&self, index: u32) -> Option<Class> {
        // SAFETY: the mask keeps the index inside the table.
        *unsafe { Meta::at(self.secondary.address() + (index & self.secondary_mask) * 4) }
    }

    #[inline]
    fn has_secondary(&self, supertype: Class) -> bool {
        let mut index = supertype.hash;
        while let Some(entry) = self.secondary_at(index) {
            if entry == supertype {
                return true;
            }
            index = index.wrapping_add(1);
        }
        false
    }

    fn secondaries(&self) -> impl Iterator<Item = Class> + '_ {
        (0..=self.secondary_mask).filter_map(|index| self.secondary_at(index))
    }
}

impl Class {
    /// Whether an instance of this class is also one of `other`.
    #[inline]
    pub fn is_subtype_of(self, other: Class) -> bool {
        match other.display_depth() {
            Some(depth) => self.supertypes.display[depth] == Some(other),
            None => self == other || self.is_distant_subtype_of(other),
        }
    }

    fn is_distant_subtype_of(self, other: Class) -> bool {
        match (self.component, other.component) {
            (_, None) => self.supertypes.has_secondary(other),
            (Some(mine), Some(theirs)) => mine.kind != ClassKind::Primitive && mine.is_subtype_of(theirs),
            (None, Some(_)) => false,
        }
    }

    /// Every interface that the class implements, directly or not, in no particular order.
    pub fn all_interfaces(self) -> impl Iterator<Item = Class> {
        self.get().supertypes.secondaries().filter(move |&other| other.is_interface() && other != self)
    }
}
