//! Frames of local references.
//!
//! A local reference is a [`Handle`], and a frame is the part of the thread's root stack above some height.
//! Deleting a reference leaves a hole that the next one fills, so a loop that deletes what it makes runs in
//! constant space.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use runtime::{Cx, Handle, Raw};

/// It is small and plain, because every native method saves and restores one.
#[derive(Clone, Copy)]
struct Frame {
    /// The height of the root stack under the frame.
    floor: u32,
    holes: u32,
    /// If there are holes, none is below this index.
    first_hole: u32,
    /// How many of the [`COVERED`] frames are the running native method's.
    covered: u32,
}

impl Frame {
    const fn above(floor: usize) -> Self {
        Self { floor: floor as u32, holes: 0, first_hole: 0, covered: 0 }
    }
}

// Neither has a destructor, because C code detaches its threads from destructors of its own.
thread_local! {
    static CURRENT: Cell<Frame> = const { Cell::new(Frame::above(0)) };
    /// The frames that `PushLocalFrame` has covered, oldest first. It holds no memory while it is empty.
    static COVERED: ManuallyDrop<RefCell<Vec<Frame>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

#[inline]
fn with_current<T>(work: impl FnOnce(&mut Frame) -> T) -> T {
    let mut frame = CURRENT.get();
    let result = work(&mut frame);
    CURRENT.set(frame);
    result
}

/// Takes away the newest `count` covered frames, and gives the oldest of them.
#[inline(never)]
fn uncover(count: u32) -> Option<Frame> {
    COVERED.with(|covered| {
        let mut covered = covered.borrow_mut();
        let remaining = covered.len() - count as usize;
        let oldest = covered.drain(remaining..).next();
        if remaining == 0 {
            *covered = Vec::new();
        }
        oldest
    })
}

#[inline(always)]
fn replace_frames(frame: Frame) {
    if let covered @ 1.. = CURRENT.replace(frame).covered {
        uncover(covered);
    }
}

/// Runs `work` in a new frame, which ends with any that `work` pushes and leaves.
#[inline(always)]
pub fn in_frame<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> T {
    let caller = CURRENT.replace(Frame::above(cx.handles().height()));
    let result = cx.scope(work);
    replace_frames(caller);
    result
}

/// Forgets the frames of a thread that detaches.
pub fn reset() {
    replace_frames(Frame::above(0));
}

pub fn push_frame(cx: &Cx) {
    let outer = CURRENT.get();
    COVERED.with(|covered| covered.borrow_mut().push(outer));
    CURRENT.set(Frame { covered: outer.covered + 1, ..Frame::above(cx.handles().height()) });
}

/// Ends the newest pushed frame, if there is one.
pub fn pop_frame(cx: &Cx) {
    let frame = CURRENT.get();
    if let Some(outer) = uncover(frame.covered.min(1)) {
        cx.handles().truncate(frame.floor as usize);
        CURRENT.set(outer);
    }
}

#[inline]
pub fn add(cx: &Cx, object: Raw<'_>) -> Handle {
    if CURRENT.get().holes == 0 {
        return cx.root(object);
    }
    with_current(|frame| {
        let roots = cx.handles();
        let hole =
            (frame.first_hole..roots.height() as u32).find(|&index| roots.get(index as usize).is_none());
        // A foreign function has no frame of its own, so its holes may have gone with a scope.
        let Some(hole) = hole else {
            frame.holes = 0;
            return cx.root(object);
        };
        frame.first_hole = hole + 1;
        frame.holes -= 1;
        let handle = Handle::from_bits(frame.first_hole).expect("it is an index plus one");
        cx.reassign(handle, Some(object));
        handle
    })
}

/// Lets go of the handle's object. A handle of an outer frame keeps its place until that frame ends.
pub fn delete(cx: &Cx, handle: Handle) {
    if cx.try_get(handle).is_none() {
        return;
    }
    cx.reassign(handle, None);
    let index = handle.to_bits() - 1;
    with_current(|frame| {
        if index >= frame.floor {
            frame.first_hole = if frame.holes == 0 { index } else { frame.first_hole.min(index) };
            frame.holes += 1;
        }
    });
}
