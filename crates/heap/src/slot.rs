//! The places in an object that hold references.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::shape::Kind;
use crate::{ARRAY_DATA_OFFSET, ObjectRef, REFERENCE_SHIFT, REFERENCE_SIZE, mark_card};

/// The address of a reference in the heap. The program may be writing to it while the marker reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(usize);

impl Slot {
    /// The slot that had this [`address`](Self::address).
    #[inline(always)]
    pub fn at(address: usize) -> Self {
        Self(address)
    }

    /// The slots at the addresses `range`.
    #[inline(always)]
    pub fn all(range: Range<usize>) -> impl DoubleEndedIterator<Item = Slot> {
        (0..range.len() / REFERENCE_SIZE).map(move |index| Slot(range.start + index * REFERENCE_SIZE))
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        // SAFETY: slots lie in committed parts of the heap.
        unsafe { AtomicU32::from_ptr(self.0 as *mut u32) }.load(Relaxed)
    }

    /// The address of the object that it names, or 0.
    #[inline(always)]
    pub fn target_address(self) -> usize {
        (self.bits() as usize) << REFERENCE_SHIFT
    }

    #[inline(always)]
    pub fn get(self) -> Option<ObjectRef> {
        ObjectRef::from_bits(self.bits())
    }

    /// Stores without the write barrier.
    #[inline(always)]
    pub fn set(self, value: Option<ObjectRef>) {
        // SAFETY: slots that are written come from an object's shape, in a pause, and each has one writer.
        unsafe { (self.0 as *mut Option<ObjectRef>).write(value) }
    }

    /// Stores as the program would.
    pub fn set_with_barrier(self, value: Option<ObjectRef>) {
        self.set(value);
        mark_card(self.0);
    }
}

impl ObjectRef {
    /// The reference field at `offset`.
    #[inline(always)]
    pub(crate) fn slot(self, offset: u32) -> Slot {
        Slot(self.address() + offset as usize)
    }

    /// The addresses of this reference array's elements.
    #[inline(always)]
    pub(crate) fn elements(self) -> Range<usize> {
        let first = self.address() + ARRAY_DATA_OFFSET;
        first..first + self.array_length() * REFERENCE_SIZE
    }

    /// Visits the slots that a shape's `reference_map` names, last first: a stack then yields them in order.
    #[inline(always)]
    pub(crate) fn for_each_mapped_slot(self, mut map: u64, mut visit: impl FnMut(Slot)) {
        while map != 0 {
            let field = map.ilog2();
            map ^= 1 << field;
            visit(self.slot(field * REFERENCE_SIZE as u32));
        }
    }

    /// Visits the addresses of each run of slots, a referent included.
    #[inline]
    pub(crate) fn for_each_run(self, mut visit: impl FnMut(Range<usize>)) {
        let shape = self.shape();
        let run = |offset: usize, count: u32| {
            self.address() + offset..self.address() + offset + count as usize * REFERENCE_SIZE
        };
        for fields in shape.reference_runs() {
            visit(run(fields.offset as usize, fields.count));
        }
        match shape.kind {
            Kind::ReferenceArray => visit(self.elements()),
            Kind::Mirror => {
                let [_size, count] = self.read::<[u32; 2]>(shape.statics_offset as usize);
                visit(run(shape.statics_offset as usize + size_of::<[u32; 2]>(), count));
            }
            _ => {}
        }
    }

    /// Visits every slot, a referent included.
    #[inline(always)]
    pub(crate) fn for_each_slot(self, mut visit: impl FnMut(Slot)) {
        match self.shape().kind {
            Kind::Small => self.for_each_mapped_slot(self.shape().reference_map, visit),
            Kind::PrimitiveArray => {}
            _ => self.for_each_run(|run| Slot::all(run).for_each(&mut visit)),
        }
    }

    /// Visits the references that are not null, each after its offset. The world is stopped.
    #[inline]
    pub fn for_each_reference(self, mut visit: impl FnMut(usize, ObjectRef)) {
        self.for_each_slot(|slot| {
            slot.get().into_iter().for_each(|target| visit(slot.0 - self.address(), target));
        });
    }

    /// Visits the slots that lie in `bounds`, without walking the rest of a large object.
    #[inline(always)]
    pub(crate) fn for_each_slot_in(self, bounds: &Range<usize>, mut visit: impl FnMut(Slot)) {
        if self.shape().kind == Kind::Small {
            self.for_each_mapped_slot(self.shape().reference_map, |slot| {
                if bounds.contains(&slot.0) {
                    visit(slot);
                }
            });
        } else {
            self.for_each_run(|run| {
                Slot::all(run.start.max(bounds.start)..run.end.min(bounds.end)).for_each(&mut visit);
            });
        }
    }
}
