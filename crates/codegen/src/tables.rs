//! What the runtime needs to walk, unwind and deoptimise the frames of one piece of code.
//!
//! A [`Site`] is a return address. It lists the homes that hold references, and names the innermost
//! [`Frame`] that the interpreter would have there. A value has the same home everywhere, so sites
//! share frames just as the graph's instructions share frame states.

use std::ops::Range;

use optimizer::ir::{self, Constant, Kind, MethodId, Resume, Routine, Type, VirtualShape};
use serde::{Deserialize, Serialize};

/// A 64-bit home in a compiled frame. A value fills it from its low end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(pub(crate) u16);

impl Slot {
    /// Free for the return address that [`Tables::deoptimization_pad`] displaces.
    pub const RETURN_ADDRESS: Slot = Slot(0);
    /// Where a slow path leaves its operands, an object or two `int`s, and finds the object that was allocated.
    pub const EXCHANGE: Slot = Slot(1);
    pub(crate) const RESERVED: usize = 2;

    pub(crate) fn offset(self) -> i32 {
        i32::from(self.0) * 8
    }
}

/// What the code wants of the runtime at a site. Arguments, in brackets, are in the usual registers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SiteKind {
    /// Nothing: it calls a Java method, or C code.
    Call,
    /// `[arguments..]`: the routine, and its result in the usual register.
    Routine(Routine),
    /// `[exception]`: to throw it in the caller. The site has no frame.
    Unwind,
    /// To deoptimise the frame, because this speculation has failed.
    Deoptimize(ir::Site),
    /// To answer the request for a safepoint.
    Poll,
    /// To know that [`crate::Symbol::TickCounter`] has run out.
    Tick,
    /// An instance of the class in [`Slot::EXCHANGE`].
    New,
    /// An array of the class and length in [`Slot::EXCHANGE`].
    NewArray,
    /// To wait for the lock of the object in [`Slot::EXCHANGE`].
    MonitorEnter,
}

/// Part of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Appends to a table, and gives the part added.
    pub fn append<T>(table: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Span {
        let start = table.len() as u32;
        table.extend(items);
        Span { start, end: table.len() as u32 }
    }

    /// As [`Self::append`], but reuses the items if they are near the end of the table.
    pub fn share<T: Copy + PartialEq>(table: &mut Vec<T>, items: &[T]) -> Span {
        const MAX_SEARCHED: usize = 48;
        if items.is_empty() {
            return Span::default();
        }
        let first = table.len().saturating_sub(MAX_SEARCHED);
        match table[first..].windows(items.len()).rposition(|window| window == items) {
            Some(n) => Span { start: (first + n) as u32, end: (first + n + items.len()) as u32 },
            None => Span::append(table, items.iter().copied()),
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A value that is in a register at a site, and perhaps not in its home.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRegister {
    /// The number of a general register, or 16 plus that of a vector register.
    pub register: u8,
    /// What is in it.
    pub holding: Holding,
    /// The value's home.
    pub slot: Slot,
}

/// What a register holds. If that is a reference, the register must be refreshed from the home after a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Holding {
    /// No reference.
    Number,
    /// A reference, as a home has it.
    Address,
    /// A reference, as the heap has it.
    Compressed,
}

/// A call from the code, or an access that faults if its object is null. The return address of that is its second byte.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// What is called.
    pub kind: SiteKind,
    /// The type of the result that [`Resume::AfterCall`] pushes.
    pub result: Type,
    pub(crate) frame: u16,
    pub(crate) roots: Span,
    pub(crate) saved: Span,
    pub(crate) handler: u32,
}

pub(crate) const NO_FRAME: u16 = u16::MAX;

impl Site {
    /// The offset of the code that catches what the call throws, if there is any.
    pub fn handler(&self) -> Option<u32> {
        (self.handler != 0).then_some(self.handler)
    }
}

/// An interpreter frame; see [`ir::FrameState`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// The method.
    pub method: MethodId,
    /// The bytecode index.
    pub bci: u16,
    /// How to go on.
    pub resume: Resume,
    /// Whether this frame or a parent holds a lock or has a handler that covers its `bci`.
    pub catches: bool,
    pub(crate) parent: u16,
    pub(crate) lock_count: u16,
    pub(crate) values: Span,
    pub(crate) objects: Span,
}

/// Where one of the interpreter's values is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Location {
    /// Nowhere: nothing will read it.
    Dead,
    /// In its home.
    Home(Type, Slot),
    /// At this index of [`Tables::constant`].
    Constant(u16),
    /// In the cell of this entry of [`crate::MachineCode::objects`].
    Object(u16),
    /// In the [`Rebuild`] with this id.
    Virtual(u16),
}

/// An object that the code never allocated, and that deoptimisation must.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rebuild {
    /// What [`Location::Virtual`] calls it.
    pub id: u16,
    /// What to allocate.
    pub shape: VirtualShape,
    pub(crate) fields: Span,
}

/// The side tables of one piece of code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    /// The distance from the stack pointer up to the frame pointer.
    pub frame_size: u32,
    /// To deoptimise a frame when its callee returns, make the callee return to this range's start. The
    /// code there calls [`crate::Symbol::Runtime`], with the range's end as the return address.
    pub deoptimization_pad: Range<u32>,
    /// The distance from the first home up to the frame pointer.
    pub(crate) homes_offset: u32,
    /// Whether later homes have lower addresses.
    pub(crate) homes_descend: bool,
    /// Sorted, with one entry for each of `sites`.
    pub(crate) return_offsets: Vec<u32>,
    pub(crate) sites: Vec<Site>,
    /// Sorted by return offset.
    pub(crate) buffer_fields: Vec<(u32, [u32; 3])>,
    pub(crate) roots: Vec<Slot>,
    pub(crate) saved: Vec<SavedRegister>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) locations: Vec<Location>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) rebuilds: Vec<Rebuild>,
    pub(crate) fields: Vec<(u32, Kind, Location)>,
}

impl Tables {
    /// The site whose call returns to this offset in the code.
    #[inline]
    pub fn site(&self, return_offset: u32) -> Option<&Site> {
        self.return_offsets.binary_search(&return_offset).ok().map(|index| &self.sites[index])
    }

    /// The bytes of code that say where in the thread an allocation finds its buffer, if they can be changed.
    #[inline]
    pub fn buffer_fields(&self, return_offset: u32) -> Option<[u32; 3]> {
        let index = self.buffer_fields.binary_search_by_key(&return_offset, |entry| entry.0).ok()?;
        Some(self.buffer_fields[index].1)
    }

    /// The address of a home, in the frame that has this frame pointer.
    pub fn home(&self, fp: usize, slot: Slot) -> *mut u64 {
        let offset = if self.homes_descend { -slot.offset() } else { slot.offset() };
        (fp - self.homes_offset as usize).wrapping_add_signed(offset as isize) as *mut u64
    }

    /// The registers that must be copied to their homes before anything reads a frame that has called from a site.
    pub fn saved_registers(&self, site: &Site) -> &[SavedRegister] {
        &self.saved[site.saved.range()]
    }

    /// The homes that hold the address of an object, or zero, during a site's call.
    pub fn roots(&self, site: &Site) -> &[Slot] {
        &self.roots[site.roots.range()]
    }

    /// The interpreter's frames at a site, innermost first.
    pub fn frames(&self, site: &Site) -> impl Iterator<Item = &Frame> + use<'_> {
        let frame = |index: u16| self.frames.get(usize::from(index));
        std::iter::successors(frame(site.frame), move |inner| frame(inner.parent))
    }

    /// A frame's locals and operands, and the objects that it has locked, outermost first.
    pub fn slots_and_locks(&self, frame: &Frame) -> (&[Location], &[Location]) {
        let values = &self.locations[frame.values.range()];
        values.split_at(values.len() - usize::from(frame.lock_count))
    }

    /// Whether a lock is held at any site.
    pub fn has_locks(&self) -> bool {
        self.frames.iter().any(|frame| frame.lock_count != 0)
    }

    /// The classes of the objects that any site rebuilds.
    pub fn classes(&self) -> impl Iterator<Item = ir::ClassId> {
        self.rebuilds.iter().map(|object| object.shape.class())
    }

    /// What a [`Location::Constant`] stands for. It is never an object.
    pub fn constant(&self, index: u16) -> Constant {
        self.constants[usize::from(index)]
    }

    /// The objects to rebuild when a site is deoptimised.
    pub fn rebuilds(&self, site: &Site) -> &[Rebuild] {
        self.frames(site).next().map_or(&[], |frame| &self.rebuilds[frame.objects.range()])
    }

    /// The offset, kind and value of each field of an object to rebuild.
    pub fn fields(&self, object: &Rebuild) -> &[(u32, Kind, Location)] {
        &self.fields[object.fields.range()]
    }
}
