//! Delivering results and exceptions to compiled frames.
//!
//! Compiled code never tests for an exception. Instead, this module goes down the frames until it finds
//! one that has a compiled handler, or the trampoline. A frame whose handlers were too cold to compile,
//! or that holds a lock, is finished by the interpreter on the way, and may then return normally.

use os::cpu::compiled::CallOut;
use runtime::Result;

use crate::frames::{CompiledFrame, Link};
use crate::policy;

/// Makes a stub continue as if the function whose link this is had ended with `outcome`.
///
/// # Safety
/// `call` is the newest stub frame of this thread, and only compiled frames lie between it and the link.
pub unsafe fn deliver(call: *mut CallOut, mut link: *mut Link, outcome: Result<u64>) {
    // SAFETY: each link is that of a frame on the stack, and the stub's frame is newer than them all.
    unsafe {
        while outcome.is_err()
            && let Some(frame) = CompiledFrame::returned_to(link)
        {
            let (code, site) = (frame.code, frame.site);
            if let Some(handler) = site.handler().filter(|_| !frame.is_invalid) {
                let sp = frame.fp - code.tables.frame_size as usize;
                return (*call).continue_at(frame.fp, sp, code.start() + handler as usize);
            }
            if code.tables.frames(site).next().is_some_and(|innermost| innermost.catches) {
                if !frame.is_invalid {
                    policy::exception_was_unforeseen(frame);
                }
                // The stack is cut back on the way to the pad, since a handler may need the room.
                frame.invalidate();
                break;
            }
            link = frame.link_to_caller();
        }
        (*call).set_result(outcome.unwrap_or(0));
        (*call).continue_at((*link).fp, link.add(1) as usize, (*link).pc);
    }
}
