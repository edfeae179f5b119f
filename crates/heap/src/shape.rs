//! What the collector knows of a class: how large its instances are and where their references lie.

use crate::{OBJECT_ALIGNMENT, ObjectRef, REFERENCE_SIZE, array_size};

/// Consecutive reference fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ReferenceRun {
    /// The byte offset of the first field.
    pub offset: u32,
    /// The number of fields.
    pub count: u32,
}

/// How a subclass of `java.lang.ref.Reference` holds its referent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Strength {
    /// Cleared when unused for long, or when memory runs out.
    Soft,
    /// Cleared when the referent is no longer strongly or softly reachable.
    Weak,
    /// Never cleared: the referent is revived for its finalizer.
    Final,
    /// Cleared when not even a finalizer can reach the referent.
    Phantom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Kind {
    /// An instance whose reference fields are all in `reference_map`.
    Small,
    PrimitiveArray,
    ReferenceArray,
    /// An instance with reference fields beyond the reach of `reference_map`.
    Large,
    Mirror,
    Reference,
}

/// The start of every class. It is plain data, so it can be written to an image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shape {
    /// Bit `i` is set if the field at offset `4 * i` is a reference.
    pub(crate) reference_map: u64,
    size: u32,
    pub(crate) kind: Kind,
    element_shift: u8,
    pub(crate) strength: Strength,
    runs: u32,
    run_count: u32,
    pub(crate) statics_offset: u32,
    /// The address of the cell that holds the class's mirror. Both this and the cell may be 0.
    pub mirror_slot: u32,
}

const _: () = assert!(size_of::<Shape>() == 32);

impl Shape {
    const fn new(kind: Kind) -> Self {
        Self {
            reference_map: 0,
            size: 0,
            kind,
            element_shift: 0,
            strength: Strength::Weak,
            runs: 0,
            run_count: 0,
            statics_offset: 0,
            mirror_slot: 0,
        }
    }

    /// An ordinary instance of `size` bytes, header included.
    ///
    /// # Safety
    /// `reference_runs` is the address and count of [`ReferenceRun`]s that are already written, lie
    /// within `size` and last as long as the shape.
    pub unsafe fn instance(size: u32, reference_runs: (u32, u32)) -> Self {
        debug_assert!((size as usize).is_multiple_of(OBJECT_ALIGNMENT));
        let (runs, run_count) = reference_runs;
        let shape = Self { size, runs, run_count, ..Self::new(Kind::Large) };
        let mut fields = shape.reference_runs().iter().flat_map(|run| {
            let first = run.offset / REFERENCE_SIZE as u32;
            first..first + run.count
        });
        match fields.try_fold(0, |map, field| Some(map | 1u64.checked_shl(field)?)) {
            Some(reference_map) => Self { reference_map, kind: Kind::Small, ..shape },
            None => shape,
        }
    }

    /// An array of primitives of `1 << element_shift` bytes each.
    pub const fn primitive_array(element_shift: u8) -> Self {
        Self { element_shift, ..Self::new(Kind::PrimitiveArray) }
    }

    /// An array of references.
    pub const fn reference_array() -> Self {
        Self { element_shift: REFERENCE_SIZE.ilog2() as u8, ..Self::new(Kind::ReferenceArray) }
    }

    /// `java.lang.Class`. Each instance has two `u32`s at `statics_offset`, its whole size in bytes and
    /// its count of static references, and those references follow at once.
    ///
    /// # Safety
    /// As for [`instance`](Self::instance).
    pub unsafe fn mirror(size: u32, reference_runs: (u32, u32), statics_offset: u32) -> Self {
        // SAFETY: the caller's contract.
        Self { kind: Kind::Mirror, statics_offset, ..unsafe { Self::instance(size, reference_runs) } }
    }

    /// A subclass of `java.lang.ref.Reference`. The runs include the referent.
    ///
    /// # Safety
    /// As for [`instance`](Self::instance).
    pub unsafe fn reference(strength: Strength, size: u32, reference_runs: (u32, u32)) -> Self {
        // SAFETY: the caller's contract.
        Self { kind: Kind::Reference, strength, ..unsafe { Self::instance(size, reference_runs) } }
    }

    /// The bytes of an instance, without a mirror's statics; 0 for an array.
    #[inline]
    pub fn instance_size(&self) -> u32 {
        self.size
    }

    /// The base 2 logarithm of the size of an array's elements.
    #[inline]
    pub fn element_shift(&self) -> u8 {
        self.element_shift
    }

    /// How an instance holds its referent, if it is a `java.lang.ref.Reference`.
    #[inline]
    pub fn strength(&self) -> Option<Strength> {
        (self.kind == Kind::Reference).then_some(self.strength)
    }

    /// The reference fields of an instance.
    #[inline]
    pub fn reference_runs(&self) -> &[ReferenceRun] {
        if self.run_count == 0 {
            return &[];
        }
        // SAFETY: the constructors' contract.
        unsafe {
            std::slice::from_raw_parts(self.runs as usize as *const ReferenceRun, self.run_count as usize)
        }
    }

    /// The class's mirror, if it has one yet.
    #[inline(always)]
    pub(crate) fn mirror_object(&self) -> Option<ObjectRef> {
        // SAFETY: the runtime sets `mirror_slot` to 0 or to a cell that lasts as long as the class.
        unsafe { *(self.mirror_slot as usize as *const Option<ObjectRef>).as_ref()? }
    }

    /// The bytes of `object`, which has this shape.
    #[inline(always)]
    pub(crate) fn size_of(&self, object: ObjectRef) -> usize {
        if self.kind == Kind::Mirror {
            object.read::<u32>(self.statics_offset as usize) as usize
        } else if self.size != 0 {
            self.size as usize
        } else {
            array_size(self.element_shift, object.array_length())
        }
    }
}
