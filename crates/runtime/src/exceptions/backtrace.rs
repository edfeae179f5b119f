//! The compact stack trace that a `Throwable` holds until someone asks for its `StackTraceElement`s.
//!
//! It is an `int[]`: a method's address and a bytecode index for each frame, then a word that says whether the
//! innermost frame was hidden. If any of the methods could be unloaded, it is an `Object[]` instead, with that
//! array first and then their mirrors.

use std::fmt::Write;
use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::{CAUSE, MESSAGE, Result, THROWABLE};
use crate::frames::Frame;
use crate::metaspace::ClassKind;
use crate::{Class, Cx, Handle, KnownField, Method, Object, Raw, vm};

/// `Throwable.backtrace`.
pub static BACKTRACE: KnownField<Object> = KnownField::new(THROWABLE, "backtrace");
pub(crate) static DEPTH: KnownField<i32> = KnownField::new(THROWABLE, "depth");
static STACK_TRACE: KnownField<Object> = KnownField::new(THROWABLE, "stackTrace");

/// `Throwable.fillInStackTrace`: records the stack, less the frames that are making the throwable.
pub fn fill_in(cx: &mut Cx, throwable: Handle) -> Result<()> {
    let class = cx.get(throwable).class();
    let limit = Some(vm().flags.max_java_stack_trace_depth).filter(|&limit| limit != 0).unwrap_or(usize::MAX);
    let mut words = SmallVec::<[u32; 128]>::new();
    let mut unloadable = SmallVec::<[Class; 8]>::new();
    let (mut making, mut top_is_hidden) = (["fillInStackTrace", "<init>"].as_slice(), false);
    cx.walk_stack(|Frame { method, bci }| {
        while let [name, rest @ ..] = making {
            if method.name == *name && class.is_subtype_of(method.holder) {
                return ControlFlow::Continue(());
            }
            making = rest;
        }
        if method.is_hidden() && !vm().flags.show_hidden_frames {
            top_is_hidden |= words.is_empty();
            return ControlFlow::Continue(());
        }
        words.extend([method.address(), bci]);
        if !method.holder.is_permanent() && unloadable.last() != Some(&method.holder) {
            unloadable.push(method.holder);
        }
        if words.len() / 2 < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    words.push(top_is_hidden.into());

    cx.scope(|cx| {
        let mut backtrace = cx.new_primitive_array(&words)?;
        if !unloadable.is_empty() {
            let frames = backtrace;
            backtrace = cx.new_array_of(vm().classes().object, 1 + unloadable.len())?;
            let parts =
                std::iter::once(cx.get(frames)).chain(unloadable.iter().map(|class| class.mirror(cx)));
            parts.enumerate().for_each(|(index, part)| cx.get(backtrace).set_element(index, part));
        }
        let throwable = cx.get(throwable);
        throwable.set_ref(&BACKTRACE, cx.get(backtrace));
        throwable.set(&DEPTH, (words.len() / 2) as i32);
        throwable.set_ref(&STACK_TRACE, None);
        Ok(())
    })
}

fn words(backtrace: Raw<'_>) -> &[u32] {
    let wrapped = backtrace.class().kind == ClassKind::ReferenceArray;
    if wrapped { backtrace.element(0).expect("the frames come first") } else { backtrace }.elements()
}

/// The frames of a backtrace, innermost first. They are good for as long as the backtrace is reachable.
pub fn frames(backtrace: Raw<'_>) -> impl ExactSizeIterator<Item = Frame> {
    // SAFETY: the backtrace keeps its methods alive.
    let method = |address| unsafe { Method::at(address) };
    words(backtrace).chunks_exact(2).map(move |pair| Frame { method: method(pair[0]), bci: pair[1] })
}

/// The frame that threw, unless it is hidden.
pub fn origin(throwable: Raw<'_>) -> Option<Frame> {
    frames(throwable.get_ref(&BACKTRACE).filter(|&backtrace| words(backtrace).last() == Some(&0))?).next()
}

/// A throwable's class and message.
pub fn headline(throwable: Raw<'_>) -> String {
    let message = throwable.get_ref(&MESSAGE).map(|message| format!(": {}", message.to_rust_string()));
    format!("{}{}", throwable.class(), message.unwrap_or_default())
}

/// The throwable, then its cause, and so on.
pub fn causes(throwable: Raw<'_>) -> impl Iterator<Item = Raw<'_>> {
    /// Causes may form a cycle.
    const MOST_CAUSES: usize = 16;
    std::iter::successors(Some(throwable), |&last| last.get_ref(&CAUSE).filter(|&cause| cause != last))
        .take(MOST_CAUSES)
}

/// A throwable with its frames and causes, written without running Java code.
pub fn describe(throwable: Raw<'_>) -> String {
    let mut text = String::new();
    for throwable in causes(throwable) {
        let prefix = if text.is_empty() { "" } else { "Caused by: " };
        let _ = writeln!(text, "{prefix}{}", headline(throwable));
        for frame in throwable.get_ref(&BACKTRACE).into_iter().flat_map(frames) {
            let _ = writeln!(text, "\tat {frame}");
        }
    }
    text
}
