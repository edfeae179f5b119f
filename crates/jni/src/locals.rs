//! Frames of local references.
//!
//! A local reference is a [`Handle`], and a frame is the part of the thread's root stack above some height.
//! Deleting a reference leaves a hole that the next one fills, so a loop that deletes what it makes runs in
//! constant space.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};

use runtime::{Cx, Handle, Raw};

struct Frame {
    /// The height of the root stack under the frame.
    floor: usize,
    holes: usize,
    /// There is no hole below this index.
    first_hole: usize,
    /// The frame that `PushLocalFrame` covered with this one.
    outer: Option<Box<Frame>>,
}

impl Frame {
    const fn above(floor: usize) -> Self {
        Self { floor, holes: 0, first_hole: floor, outer: None }
    }
}

thread_local! {
    /// It has no destructor, because C code detaches its threads from destructors of its own.
    static CURRENT: ManuallyDrop<RefCell<Frame>> = const { ManuallyDrop::new(RefCell::new(Frame::above(0))) };
}

#[inline]
fn with_current<T>(work: impl FnOnce(&mut Frame) -> T) -> T {
    CURRENT.with(|frame| work(&mut frame.borrow_mut()))
}

/// Runs `work` in a new frame, which ends with any that `work` pushes and leaves.
#[inline(always)]
pub fn in_frame<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> T {
    let caller = with_current(|frame| mem::replace(frame, Frame::above(cx.handles().height())));
    let result = cx.scope(work);
    with_current(|frame| *frame = caller);
    result
}

/// Forgets the frames of a thread that detaches.
pub fn reset() {
    with_current(|frame| *frame = Frame::above(0));
}

pub fn push_frame(cx: &Cx) {
    with_current(|frame| {
        let outer = mem::replace(frame, Frame::above(cx.handles().height()));
        frame.outer = Some(Box::new(outer));
    });
}

/// Ends the newest pushed frame, if there is one.
pub fn pop_frame(cx: &Cx) {
    with_current(|frame| {
        if let Some(outer) = frame.outer.take() {
            cx.handles().truncate(frame.floor);
            *frame = *outer;
        }
    });
}

#[inline]
pub fn add(cx: &Cx, object: Raw<'_>) -> Handle {
    with_current(|frame| {
        if frame.holes == 0 {
            return cx.root(object);
        }
        let roots = cx.handles();
        let hole = (frame.first_hole..roots.height()).find(|&index| roots.get(index).is_none());
        // A foreign function has no frame of its own, so its holes may have gone with a scope.
        let Some(hole) = hole else {
            frame.holes = 0;
            return cx.root(object);
        };
        frame.first_hole = hole + 1;
        frame.holes -= 1;
        let handle = Handle::from_bits(frame.first_hole as u32).expect("it is an index plus one");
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
    let index = handle.to_bits() as usize - 1;
    with_current(|frame| {
        if index >= frame.floor {
            frame.first_hole = if frame.holes == 0 { index } else { frame.first_hole.min(index) };
            frame.holes += 1;
        }
    });
}
