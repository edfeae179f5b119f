//! References that survive safepoints, for as long as their scope.

use std::cell::UnsafeCell;
use std::num::NonZeroU32;

use crate::{Cx, Raw, Result, RootVisitor};

/// A stack of references that belongs to one thread, and that the collector updates.
#[derive(Default)]
pub struct RootStack(UnsafeCell<Vec<u32>>);

impl RootStack {
    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut Vec<u32>) -> T) -> T {
        // SAFETY: only one thread at a time can reach the stack, and no `work` comes back to it.
        work(unsafe { &mut *self.0.get() })
    }

    /// How many references it holds.
    #[inline]
    pub fn height(&self) -> usize {
        self.with(|roots| roots.len())
    }

    /// Adds a reference, and returns the new height.
    #[inline]
    pub fn push(&self, reference: Raw<'_>) -> usize {
        self.with(|roots| {
            roots.push(reference.bits());
            roots.len()
        })
    }

    /// Makes room for `count` more references, and lets `work` add them with no further check.
    ///
    /// # Safety
    /// `work` adds no more than that, and does not use the stack otherwise.
    #[inline(always)]
    pub unsafe fn push_several(&self, count: usize, work: impl FnOnce(&mut Pusher)) {
        self.with(|roots| {
            roots.reserve(count);
            let mut pusher = Pusher { start: roots.as_mut_ptr(), height: roots.len() };
            work(&mut pusher);
            // SAFETY: the pusher has filled that many.
            unsafe { roots.set_len(pusher.height) };
        });
    }

    /// The reference at `index`, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Raw<'_>> {
        // SAFETY: the collector keeps the entries current, and the stack is only reached through a `Cx`.
        self.with(|roots| unsafe { Raw::from_bits(*roots.get(index)?) })
    }

    /// Takes out the reference at `index`; those above it move down.
    #[inline]
    pub fn remove(&self, index: usize) {
        self.with(|roots| roots.remove(index));
    }

    /// Drops the references above `height`.
    #[inline]
    pub fn truncate(&self, height: usize) {
        self.with(|roots| roots.truncate(height));
    }

    pub(crate) fn clear(&self) {
        self.with(|roots| *roots = Vec::new());
    }

    pub(crate) fn visit(&self, visit: &mut RootVisitor<'_>) {
        self.with(|roots| roots.iter_mut().for_each(visit));
    }
}

/// See [`RootStack::push_several`].
pub struct Pusher {
    start: *mut u32,
    height: usize,
}

impl Pusher {
    /// A handle for the object.
    #[inline(always)]
    pub fn root(&mut self, reference: Raw<'_>) -> Handle {
        // SAFETY: there is room, by the contract of `push_several`, and the height is then not zero.
        unsafe {
            self.start.add(self.height).write(reference.bits());
            self.height += 1;
            Handle(NonZeroU32::new_unchecked(self.height as u32))
        }
    }
}

/// A reference that is not null, and that the collector updates. It is an index into the thread's own stack
/// of roots, so one that outlives its [scope](Cx::scope) panics or names another object, but never dangles.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle(NonZeroU32);

impl Handle {
    /// The handle as a number, never zero, for native code to hold.
    #[inline]
    pub fn to_bits(self) -> u32 {
        self.0.get()
    }

    /// Undoes [`to_bits`](Self::to_bits).
    #[inline]
    pub fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Cx {
    /// A handle for the object, in the current scope.
    #[inline]
    pub fn root(&self, reference: Raw<'_>) -> Handle {
        Handle::from_bits(self.handles.push(reference) as u32).expect("the stack is not empty")
    }

    /// A handle for the object, or `None` for null.
    #[inline]
    pub fn root_nullable(&self, reference: Option<Raw<'_>>) -> Option<Handle> {
        reference.map(|reference| self.root(reference))
    }

    /// The object's present place.
    #[inline]
    #[track_caller]
    pub fn get(&self, handle: Handle) -> Raw<'_> {
        self.try_get(handle).expect("a handle has outlived its scope")
    }

    /// The object's present place, or `None` for null.
    #[inline]
    #[track_caller]
    pub fn get_nullable(&self, handle: Option<Handle>) -> Option<Raw<'_>> {
        handle.map(|handle| self.get(handle))
    }

    /// The object's present place, unless the handle is gone.
    #[inline]
    pub fn try_get(&self, handle: Handle) -> Option<Raw<'_>> {
        self.handles.get(handle.index())
    }

    /// Makes a handle name another object, or lets go of its object before its scope ends.
    pub fn reassign(&self, handle: Handle, reference: Option<Raw<'_>>) {
        self.handles.with(|roots| roots[handle.index()] = Raw::bits_of(reference));
    }

    /// The stack behind the handles, for scopes that do not nest as Rust calls do.
    #[inline]
    pub fn handles(&self) -> &RootStack {
        &self.handles
    }

    /// Runs `work`, then drops the handles that it made.
    #[inline]
    pub fn scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let height = self.handles.height();
        let result = work(self);
        self.handles.truncate(height);
        result
    }

    /// Runs `work`, then drops the handles that it made, except the one that it returns.
    #[inline]
    pub fn scope_returning(&mut self, work: impl FnOnce(&mut Self) -> Result<Handle>) -> Result<Handle> {
        let bits = self.scope(|cx| work(cx).map(|handle| cx.get(handle).bits()))?;
        // SAFETY: ending a scope is no safepoint.
        Ok(self.root(unsafe { self.raw(bits) }.expect("a handle is not null")))
    }
}
