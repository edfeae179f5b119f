//! Taking a parked fiber's frames off its stack.
//!
//! A fiber that started in compiled code, and has yielded from compiled code with nothing else between, is *bare*:
//! no frame of the VM's is needed to go on. Its frames can be moved, and usually fill a few hundred bytes. So they go
//! to a buffer, and the next fiber runs on the same stack, which is in the cache and costs no page fault. Their
//! links are kept right in the buffer too, so whatever walks or deoptimises frames does not tell the difference.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

use os::cpu::compiled::FrameRecord as Link;
use os::cpu::context;
use os::{Account, KIB};

use super::{Fiber, packing, stacks};
use crate::Cx;
use crate::frames::{FrameKind, FrameRecord};

/// Frames are moved if they fill no more than this, since a switch to a stack of its own costs less than a large copy.
const MOST_AMONG_FEW: usize = KIB;
/// Among many stacks, each switch to one would miss the TLB, and their memory counts.
const MOST_AMONG_MANY: usize = 16 * KIB;

/// As aligned as a stack.
type Unit = MaybeUninit<u128>;

/// What a fiber needs to be bare. It belongs to whoever has the fiber.
pub(super) struct Bare {
    /// Whether the oldest frame is a compiled one.
    pub is_possible: Cell<bool>,
    /// While the fiber is bare, its only record.
    anchor: UnsafeCell<FrameRecord>,
    /// The frames, while they are on no stack.
    buffer: UnsafeCell<Vec<Unit>>,
}

impl Default for Bare {
    fn default() -> Self {
        let anchor = FrameRecord::new(FrameKind::Compiled, None, 0).into();
        Self { is_possible: Cell::new(false), anchor, buffer: UnsafeCell::default() }
    }
}

impl Fiber {
    /// Makes the running fiber bare, if it can be. It must then be suspended at once, and the calls since compiled
    /// code's will not return.
    #[inline]
    pub(super) fn strip(&self, cx: &Cx) {
        if self.bare.is_possible.get()
            && let Some(record) = cx.top_record()
            && record.kind == FrameKind::Compiled
            && record.previous.is_null()
        {
            self.anchor_at(record.position as *mut Link);
        }
    }

    #[inline]
    fn anchor_at(&self, link: *mut Link) {
        // SAFETY: the caller has the fiber.
        unsafe { (*self.bare.anchor.get()).position = link as usize };
        self.thread.top_frame.set(self.bare.anchor.get());
    }

    /// The newest link of a suspended fiber, if that is bare.
    #[inline]
    pub(super) fn bare_link(&self) -> Option<*mut Link> {
        let anchor = self.bare.anchor.get();
        // SAFETY: the caller has the fiber.
        (self.thread.top_frame.get() == anchor).then(|| unsafe { (*anchor).position } as *mut Link)
    }

    /// Moves the frames of a fiber that has just yielded to its buffer, if they can be and that pays.
    #[inline]
    pub(super) fn vacate_stack(&self, cx: &Cx) {
        let (Some(link), Some(stack)) = (self.bare_link(), self.stack.get()) else { return };
        let size = stacks::top(stack) - link.addr();
        if size > MOST_AMONG_FEW && (size > MOST_AMONG_MANY || stacks::resident() <= packing::FEW) {
            return;
        }
        // SAFETY: the caller has the fiber, which is bare, and the frames are in one place or the other.
        unsafe {
            let (buffer, units) = (&mut *self.bare.buffer.get(), size / size_of::<Unit>());
            if buffer.capacity() < units {
                let _account = Account::Stacks.enter();
                *buffer = Vec::with_capacity(units);
            }
            buffer.set_len(units);
            context::move_frames(link, size, buffer.as_mut_ptr().cast());
            self.anchor_at(buffer.as_mut_ptr().cast());
        }
        self.stack.set(None);
        stacks::put_back(cx, stack);
    }

    /// Moves the frames from the buffer to where they end at `top`.
    ///
    /// # Safety
    /// The caller has the fiber, which has no stack, and `top` is the end of an unused one.
    #[inline]
    pub(super) unsafe fn occupy(&self, top: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            let frames = (*self.bare.buffer.get()).as_slice();
            let link = (top - size_of_val(frames)) as *mut Link;
            context::move_frames(frames.as_ptr().cast(), size_of_val(frames), link);
            self.anchor_at(link);
        }
    }

    /// The bytes in the buffer.
    #[inline]
    pub(super) fn moved_size(&self) -> usize {
        // SAFETY: the caller has the fiber.
        size_of_val(unsafe { (*self.bare.buffer.get()).as_slice() })
    }

    /// For a fiber that is unused, and may soon yield.
    #[inline]
    pub(super) fn prefetch_buffer(&self) {
        // SAFETY: the caller has the fiber.
        let frames = unsafe { (*self.bare.buffer.get()).as_ptr_range() };
        (frames.start.addr()..frames.end.addr()).step_by(os::CACHE_LINE).for_each(os::prefetch);
    }

    /// Frees the buffer of a fiber that has no frames, if it has more than this many bytes.
    pub(super) fn trim_buffer(&self, most: usize) {
        // SAFETY: the caller has the fiber.
        let buffer = unsafe { &mut *self.bare.buffer.get() };
        if buffer.capacity() * size_of::<Unit>() > most {
            *buffer = Vec::new();
        }
    }
}
