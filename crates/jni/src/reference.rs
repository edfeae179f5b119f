//! The references that C code holds.

use std::mem::ManuallyDrop;

use runtime::{Class, Cx, Global, Handle, Raw, Weak};

use crate::locals;

const TAG_BITS: u32 = 2;
/// The tags are also the values of `jobjectRefType`.
const LOCAL: usize = 1;
const GLOBAL: usize = 2;
const WEAK: usize = 3;

/// A `jobject`: null, or the index of a local, global or weak global reference above a tag that says which.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Reference(usize);

impl Reference {
    /// The null reference.
    pub const NULL: Self = Self(0);

    fn tagged(index: u32, tag: usize) -> Self {
        Self((index as usize) << TAG_BITS | tag)
    }

    #[inline]
    pub(crate) fn of_handle(handle: Handle) -> Self {
        Self::tagged(handle.to_bits(), LOCAL)
    }

    /// A new local reference. It must be made outside any [scope](Cx::scope) that ends before C code sees it.
    #[inline]
    pub(crate) fn local(cx: &Cx, object: Option<Raw<'_>>) -> Self {
        object.map_or(Self::NULL, |object| Self::of_handle(locals::add(cx, object)))
    }

    pub(crate) fn global(object: Option<Raw<'_>>) -> Self {
        object.map_or(Self::NULL, |object| Self::tagged(Global::new(object).into_index(), GLOBAL))
    }

    pub(crate) fn weak(object: Option<Raw<'_>>) -> Self {
        object.map_or(Self::NULL, |object| Self::tagged(Weak::new(object).into_index(), WEAK))
    }

    pub(crate) fn from_word(word: u64) -> Self {
        Self(word as usize)
    }

    pub(crate) fn to_word(self) -> u64 {
        self.0 as u64
    }

    /// Its `jobjectRefType`.
    #[inline]
    pub(crate) fn tag(self) -> usize {
        self.0 & ((1 << TAG_BITS) - 1)
    }

    #[inline]
    fn index(self) -> u32 {
        (self.0 >> TAG_BITS) as u32
    }

    /// The object, unless the reference is null or cleared.
    #[inline]
    pub fn get(self, cx: &Cx) -> Option<Raw<'_>> {
        match self.tag() {
            LOCAL => cx.try_get(Handle::from_bits(self.index())?),
            GLOBAL => ManuallyDrop::new(Global::from_index(self.index())).try_get(cx),
            WEAK => ManuallyDrop::new(Weak::from_index(self.index())).try_get(cx),
            _ => None,
        }
    }

    /// The object, where JNI forbids null.
    #[inline]
    #[track_caller]
    pub fn object(self, cx: &Cx) -> Raw<'_> {
        self.get(cx).expect("native code passed a null or deleted reference where JNI needs an object")
    }

    /// A handle for the object, unless the reference is null or cleared.
    #[inline]
    pub fn handle(self, cx: &Cx) -> Option<Handle> {
        cx.root_nullable(self.get(cx))
    }

    /// The class that this `jclass` stands for.
    #[inline]
    #[track_caller]
    pub fn class(self, cx: &Cx) -> Class {
        Class::of_mirror(self.object(cx))
    }

    /// Lets go of the object, whatever the kind of reference.
    pub(crate) fn delete(self, cx: &Cx) {
        match self.tag() {
            LOCAL => {
                Handle::from_bits(self.index()).into_iter().for_each(|handle| locals::delete(cx, handle))
            }
            GLOBAL => drop(Global::from_index(self.index())),
            WEAK => drop(Weak::from_index(self.index())),
            _ => {}
        }
    }
}
