//! The `OutOfMemoryError`s that the class library makes itself.

use std::ops::ControlFlow;

use runtime::exceptions::{Area, Shortage};
use runtime::{Cx, Raw, vm};

/// The classes that allocate outside the heap.
const ALLOCATORS: [&str; 2] = ["java/nio/Bits", "jdk/internal/misc/Unsafe"];
/// How messages start when no array can be as long as was asked.
const TOO_LONG: [&str; 4] = ["Required array", "Requested array", "Required length", "Requested string"];

/// The calling thread is in the constructor of an `OutOfMemoryError`. If that is for want of memory outside the
/// heap, it is treated like the VM's own.
pub fn constructing_out_of_memory_error(cx: &mut Cx) {
    let Some(message) = message_under_construction(cx) else { return };
    let mut numbers = message.split(|character: char| !character.is_ascii_digit()).flat_map(str::parse);
    let request = numbers.next().unwrap_or(0);
    let area = match numbers.next_back() {
        Some(limit) if message.contains("direct buffer") => Area::DirectBuffers { limit },
        _ => Area::Native,
    };
    vm().coroner.out_of_memory(cx, &Shortage { area, request, message: &message });
}

/// The trace is filled in before the message is stored, so that is still in a frame of the constructors.
fn message_under_construction(cx: &Cx) -> Option<String> {
    let (mut message, mut is_allocator) = (None, false);
    cx.walk_stack_with_roots(|frame, roots| {
        if !frame.method.is_constructor() && frame.method.name != "fillInStackTrace" {
            is_allocator = ALLOCATORS.iter().any(|&name| frame.method.holder.name == name);
            return ControlFlow::Break(());
        }
        let strings =
            roots.iter().filter(|(local, object)| local.is_some() && object.class() == vm().classes().string);
        message = message.take().or_else(|| strings.map(|&(_, string)| Raw::to_rust_string(string)).next());
        ControlFlow::Continue(())
    });
    message.filter(|_| is_allocator)
}

pub(super) fn is_about_array_length(message: &str) -> bool {
    TOO_LONG.iter().any(|start| message.starts_with(start))
}
