//! The errors that must be thrown when there is no stack or no heap left to run a constructor with.

use std::cell::Cell;
use std::sync::OnceLock;

use super::{Area, MESSAGE, Result, Shortage, Thrown, backtrace, kinds};
use crate::{Cx, Global, Handle, KnownClass, vm};

/// What is thrown when not even an error without a stack trace can be allocated.
static LAST_RESORT: OnceLock<Global> = OnceLock::new();

thread_local! {
    /// The thread is making an `OutOfMemoryError`, so a further failure must not make another.
    static MAKING_ERROR: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn preallocate(cx: &mut Cx) -> Result<()> {
    kinds::StackOverflowError.initialized(cx)?;
    let error = without_constructor(cx, &kinds::OutOfMemoryError, Some("Java heap space"))?;
    LAST_RESORT.get_or_init(|| Global::new(cx.get(error)));
    Ok(())
}

fn without_constructor(cx: &mut Cx, kind: &KnownClass, message: Option<&str>) -> Result<Handle> {
    let class = kind.initialized(cx)?;
    let error = cx.new_object(class)?;
    let message = message.map(|message| cx.intern_text(message.as_bytes())).transpose()?;
    cx.get(error).set_ref(&MESSAGE, cx.get_nullable(message));
    Ok(error)
}

fn with_trace(cx: &mut Cx, kind: &KnownClass, message: Option<&str>) -> Result<Handle> {
    let error = without_constructor(cx, kind, message)?;
    backtrace::fill_in(cx, error).map(|()| error)
}

/// `StackOverflowError`.
#[cold]
pub fn stack_overflow(cx: &mut Cx) -> Thrown {
    assert!(LAST_RESORT.get().is_some(), "the stack is too small to start the VM");
    vm().coroner.stack_overflow(cx);
    // The code that would drop a binding from the cache may find no room to run.
    cx.set_scoped_value_cache(None);
    cx.throw_made(|cx| with_trace(cx, &kinds::StackOverflowError, None))
}

/// `OutOfMemoryError`, for want of `request` bytes.
#[cold]
pub fn out_of_memory(cx: &mut Cx, area: Area, request: usize, message: &str) -> Thrown {
    let last_resort = LAST_RESORT.get().expect("the heap is too small to start the VM");
    if MAKING_ERROR.replace(true) {
        return cx.throw(last_resort.get(cx));
    }
    vm().coroner.out_of_memory(cx, &Shortage { area, request, message });
    let thrown = cx.throw_made(|cx| with_trace(cx, &kinds::OutOfMemoryError, Some(message)));
    MAKING_ERROR.set(false);
    thrown
}
