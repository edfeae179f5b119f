//! What the runtime tells of memory and stacks that run out.

use crate::{Cx, Raw};

/// A request that could not be met.
#[derive(Clone, Copy, Debug)]
pub struct Shortage<'a> {
    /// What has run out.
    pub area: Area,
    /// The bytes that were asked for.
    pub request: usize,
    /// The message of the `OutOfMemoryError`.
    pub message: &'a str,
}

/// What an `OutOfMemoryError` can be for want of.
#[derive(Clone, Copy, Debug)]
pub enum Area {
    /// The Java heap.
    Heap,
    /// Nothing: no array can be so long.
    Array,
    /// The metaspace.
    Metaspace,
    /// The class library's allowance for direct buffers.
    DirectBuffers {
        /// Its bytes.
        limit: usize,
    },
    /// Other memory outside the heap.
    Native,
    /// System threads, or their stacks.
    Threads,
}

/// Hears of errors as they are thrown, while the frames that caused them still stand, and again if they go uncaught.
pub trait Coroner: Sync {
    /// The calling thread is about to throw an `OutOfMemoryError`. This may stop the world, or end the process.
    fn out_of_memory(&self, cx: &mut Cx, shortage: &Shortage<'_>);

    /// The calling thread is about to throw a `StackOverflowError`.
    fn stack_overflow(&self, cx: &Cx);

    /// An exception of any class is about to go to the calling thread's handler of uncaught ones.
    fn uncaught(&self, cx: &Cx, exception: Raw<'_>);

    /// That handler has ended.
    fn uncaught_handled(&self, cx: &Cx);
}
