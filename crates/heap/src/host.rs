//! What passes between the heap and the runtime in a collection.

use std::time::Duration;

use crate::ObjectRef;

/// A kind of collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    /// Copies what lives in the young generation. Nothing in old moves or dies.
    Minor,
    /// Marks and compacts the whole heap.
    Full,
}

/// What the runtime wants from a collection.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The least that must be done. The heap escalates by itself.
    pub kind: Collection,
    /// The size of the allocation that failed, or 0.
    pub allocation: usize,
    /// Whether to clear every soft reference whose referent is not strongly reachable.
    pub clear_soft_references: bool,
}

/// What a collection did.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The most thorough kind that ran. After `Full`, classes may be unloaded.
    pub kind: Collection,
    /// The failed allocation should throw `OutOfMemoryError`, rather than be tried again.
    pub out_of_memory: bool,
    /// The pause should go on to [`Heap::remark`](crate::Heap::remark).
    pub remark_is_due: bool,
    /// The bytes in use before.
    pub used_before: usize,
    /// The bytes in use after.
    pub used_after: usize,
    /// How long it took.
    pub pause: Duration,
}

/// The byte offsets of the fields of `java.lang.ref.Reference` that the collector uses.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceLayout {
    /// `Reference.referent`.
    pub referent: u32,
    /// `Reference.next`, which is not null once a final reference is inactive.
    pub next: u32,
    /// `Reference.discovered`, which links the pending list.
    pub discovered: u32,
    /// `SoftReference.timestamp`.
    pub timestamp: u32,
}

/// The runtime, as a collection sees it.
///
/// A slot holds the bits of a reference and may be null. Each method may be called several times in a
/// collection, and must visit each slot once per call. No slot may belong to two of the methods, since it
/// would be moved twice: to keep the target of a weak slot alive, visit a copy of it as a strong root.
pub trait Host {
    /// Visits the strong roots. It must not read the heap, which may be half moved.
    fn roots(&mut self, visit: &mut dyn FnMut(&mut u32));

    /// Visits more strong roots, which only name objects from `Heap::allocate_old`, such as the mirrors
    /// of classes that are never unloaded. Minor collections do not ask for them.
    fn old_roots(&mut self, _visit: &mut dyn FnMut(&mut u32)) {}

    /// Visits the weak roots, after finalizable objects are revived and everything has moved. `visit`
    /// updates the slot and returns true if the object lives; otherwise it clears the slot. A minor
    /// collection needs only the slots that may name young objects. A remark counts as a full collection.
    fn weak_roots(&mut self, kind: Collection, visit: &mut dyn FnMut(&mut u32) -> bool);

    /// Makes `head` the first pending reference, and returns the one that was first, which the collector
    /// links behind the new ones. The head of the list is one of the [`roots`](Self::roots).
    fn swap_pending_references(&mut self, head: ObjectRef) -> Option<ObjectRef>;

    /// The value of `SoftReference.clock`, in milliseconds. The runtime advances it after a collection.
    fn soft_reference_clock(&mut self) -> i64;
}
