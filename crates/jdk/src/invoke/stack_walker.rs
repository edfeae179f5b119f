//! The VM's side of `StackWalker`.
//!
//! `callStackWalk` notes the frames under it, hands over the first batch, and calls back into Java, which may
//! fetch more until it returns. Those frames stay on the stack meanwhile, and so keep their classes loaded.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use classfile::VmAnnotations;
use runtime::frames::Frame;
use runtime::linking::{handles, member_names};
use runtime::{
    Class, Cx, Handle, KnownField, KnownMethod, Method, Object, Raw, Result, Thread, args, continuations,
    throw, vm,
};

use super::live_stack_frame_info::{self, Contents};
use crate::builtin::{Unused, natives};
use crate::lang::stack_trace_element;

natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes()Z" => |_: &mut Cx| true,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk(JIII[Ljava/lang/Object;)Ljava/lang/Object;" =>
            |cx: &mut Cx, this, mode: i64, skip, count: i32, start: i32, buffer| {
                walk(cx, this, Subject::default(), mode as i32, skip, start..start + count, buffer)
            },
        "callStackWalk(JILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II\
         [Ljava/lang/Object;)Ljava/lang/Object;" =>
            |cx: &mut Cx, this, mode: i64, skip, scope, continuation, count: i32, start: i32, buffer| {
                walk(cx, this, Subject { scope, continuation }, mode as i32, skip, start..start + count, buffer)
            },
        "callStackWalk(IILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II\
         [Ljava/lang/Object;)Ljava/lang/Object;" =>
            |cx: &mut Cx, this, mode, skip, scope, continuation, end, start, buffer| {
                walk(cx, this, Subject { scope, continuation }, mode, skip, start..end, buffer)
            },
        "setContinuation(J[Ljava/lang/Object;Ljdk/internal/vm/Continuation;)V" => move_to_parent,
        // This form returns where the batch ends, and the next how long it is.
        "fetchStackFrames(JJII[Ljava/lang/Object;)I" =>
            |cx: &mut Cx, _: Unused, mode: i64, anchor, count: i32, start: i32, buffer| {
                fetch(cx, mode as i32, anchor, start..start + count, buffer).map(|filled| start + filled)
            },
        "fetchStackFrames(IJIII[Ljava/lang/Object;)I" =>
            |cx: &mut Cx, _: Unused, mode, anchor, _: i32, end, start, buffer| {
                fetch(cx, mode, anchor, start..end, buffer)
            },
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo()V" => expand,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement(Ljava/lang/StackTraceElement;Ljava/lang/StackFrameInfo;)V" => fill_element,
    }
}

// The bits of a walk's mode.
const CLASSES_ONLY: i32 = 0x2;
const FINDS_CALLER: i32 = 0x4;
const SHOWS_HIDDEN: i32 = 0x20;
const SHOWS_LOCALS: i32 = 0x100;

/// The bits of `ClassFrameInfo.flags` that describe the method.
const METHOD_FLAGS: i32 = 0x00FF_FFFF;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const FRAME_INFO: &str = "java/lang/StackFrameInfo";
const CLASS_FRAME_INFO: &str = "java/lang/ClassFrameInfo";

static CONSUME: KnownMethod = KnownMethod::new(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static BCI: KnownField<u32> = KnownField::new(FRAME_INFO, "bci");
/// In releases without `ClassFrameInfo`.
static MEMBER_NAME: KnownField<Object> = KnownField::new(FRAME_INFO, "memberName");
static NAME: KnownField<Object> = KnownField::new(FRAME_INFO, "name");
static TYPE: KnownField<Object> = KnownField::new(FRAME_INFO, "type");
static CLASS_OR_METHOD: KnownField<Object> = KnownField::new(CLASS_FRAME_INFO, "classOrMemberName");
static FLAGS: KnownField<i32> = KnownField::new(CLASS_FRAME_INFO, "flags");

thread_local! {
    /// This thread's open walks. An *anchor* counts from one.
    static WALKS: RefCell<Vec<Walk>> = const { RefCell::new(Vec::new()) };
}

/// A frame, and for a live walk what it holds.
type Step = (Frame, Option<Box<Contents>>);

struct Walk {
    mode: i32,
    /// What it has yet to hand over.
    steps: std::vec::IntoIter<Step>,
}

/// Whose frames to walk: by default, all of the calling thread's.
#[derive(Clone, Copy, Default)]
struct Subject {
    /// The walk ends with the continuation of this scope.
    scope: Option<Handle>,
    /// A continuation that is not running. Its caller keeps it so, and so keeps its classes loaded.
    continuation: Option<Handle>,
}

impl Subject {
    fn steps(self, cx: &Cx, mode: i32) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add_stack = |stack: &Thread| {
            let values = (mode & SHOWS_LOCALS != 0).then(|| cx.values_in_segment(stack));
            let mut values = values.into_iter().flatten();
            cx.walk_segment(stack, &mut |frame, locks| {
                let monitors = locks.iter().map(|&object| cx.root(object).into());
                let contents = values.next().map(|values| Contents { values, monitors: monitors.collect() });
                steps.push((frame, contents.map(Box::new)));
            });
        };
        match (self.continuation, self.scope) {
            (Some(continuation), _) => {
                continuations::walk_parked(cx, continuation, &mut |frame, _| steps.push((frame, None)));
            }
            (None, Some(scope)) => continuations::stacks_within(cx, scope).for_each(add_stack),
            (None, None) if mode & SHOWS_LOCALS != 0 => cx.thread().segments().for_each(&mut add_stack),
            (None, None) => cx.walk_stack(|frame| {
                steps.push((frame, None));
                ControlFlow::Continue(())
            }),
        }
        steps
    }
}

fn drop_hidden(steps: &mut Vec<Step>, mode: i32) {
    if mode & (SHOWS_HIDDEN | FINDS_CALLER) != SHOWS_HIDDEN {
        steps.retain(|(frame, _)| !frame.method.is_hidden());
    }
}

/// Goes on with the next outer continuation. The library asks for no monitors of one that is not running.
fn move_to_parent(cx: &mut Cx, _: Unused, anchor: i64, _: Unused, continuation: Handle) {
    let mut steps = Subject { scope: None, continuation: Some(continuation) }.steps(cx, 0);
    WALKS.with_borrow_mut(|walks| {
        let walk = &mut walks[anchor as usize - 1];
        drop_hidden(&mut steps, walk.mode);
        walk.steps = steps.into_iter();
    });
}

fn walk(
    cx: &mut Cx,
    walker: Handle,
    subject: Subject,
    mode: i32,
    skip: i32,
    places: Range<i32>,
    buffer: Handle,
) -> Result<Option<Handle>> {
    if mode & SHOWS_LOCALS != 0 && subject.continuation.is_some() {
        return throw!(
            cx,
            UnsupportedOperationException,
            "Tenure shows no live frames of a parked continuation"
        );
    }
    let mut steps = subject.steps(cx, mode);
    let own = steps.iter().take_while(|(frame, _)| is_walker(frame.method.holder)).count();
    steps.drain(..steps.len().min(own + skip as usize));
    drop_hidden(&mut steps, mode);
    let asker = steps.first().map(|(frame, _)| frame.method).filter(|_| mode & FINDS_CALLER != 0);
    if let Some(method) =
        asker.filter(|method| method.annotations().contains(VmAnnotations::CALLER_SENSITIVE))
    {
        return throw!(
            cx,
            UnsupportedOperationException,
            "StackWalker::getCallerClass called from @CallerSensitive '{method}' method"
        );
    }

    let anchor = WALKS.with_borrow_mut(|walks| {
        walks.push(Walk { mode, steps: steps.into_iter() });
        walks.len() as i64
    });
    let start = places.start;
    let result = fetch(cx, mode, anchor, places, buffer)
        .and_then(|count| CONSUME.call(cx, args![walker, anchor, skip, count, start, start + count]));
    WALKS.with_borrow_mut(Vec::pop);
    result.map(|result| result.object())
}

fn is_walker(class: Class) -> bool {
    class.name == "java/lang/StackWalker" || class.ancestry().any(|class| class.name == WALKER)
}

/// Describes the walk's next frames at these places of the buffer, and says how many there were.
fn fetch(cx: &mut Cx, mode: i32, anchor: i64, places: Range<i32>, buffer: Handle) -> Result<i32> {
    let next = || WALKS.with_borrow_mut(|walks| walks.get_mut(anchor as usize - 1)?.steps.next());
    let mut count = 0;
    for (place, (frame, contents)) in places.zip(std::iter::from_fn(next)) {
        cx.scope(|cx| describe(cx, mode, frame, buffer, place as usize))?;
        if let Some(contents) = contents {
            cx.scope(|cx| {
                let info = cx.root(cx.get(buffer).element(place as usize).expect("it has been described"));
                live_stack_frame_info::fill(cx, info, frame.method, *contents)
            })?;
        }
        count += 1;
    }
    Ok(count)
}

fn describe(
    cx: &mut Cx,
    mode: i32,
    Frame { method, bci }: Frame,
    buffer: Handle,
    place: usize,
) -> Result<()> {
    if cx.get(buffer).class().component == Some(vm().classes().class) {
        cx.get(buffer).set_element(place, method.holder.mirror(cx));
        return Ok(());
    }
    let info = cx.root(cx.get(buffer).element(place).expect("the library fills the buffer with blanks"));
    let subject = if mode & CLASSES_ONLY != 0 {
        method.holder.root(cx)
    } else {
        cx.get(info).set(&BCI, bci);
        if MEMBER_NAME.exists() {
            let name = cx.root(cx.get(info).get_ref(&MEMBER_NAME).expect("a blank has a member name"));
            return member_names::bind_method(cx, name, method);
        }
        member_names::resolved_method_name(cx, method)?
    };
    let info = cx.get(info);
    info.set_ref(&CLASS_OR_METHOD, cx.get(subject));
    info.set(&FLAGS, info.get(&FLAGS) & !METHOD_FLAGS | member_names::frame_flags(method));
    Ok(())
}

/// The frame that a `StackFrameInfo` describes.
fn frame_of(info: Raw<'_>) -> Frame {
    let method: Option<Method> = if MEMBER_NAME.exists() {
        info.get_ref(&MEMBER_NAME).and_then(handles::target_of)
    } else {
        info.get_ref(&CLASS_OR_METHOD).and_then(handles::resolved_target)
    };
    Frame { method: method.expect("the frame has been filled in"), bci: info.get(&BCI) }
}

fn expand(cx: &mut Cx, info: Handle) -> Result<()> {
    let method = frame_of(cx.get(info)).method;
    member_names::fill_blanks(cx, info, [(&NAME, method.name), (&TYPE, method.descriptor)])
}

fn fill_element(cx: &mut Cx, element: Handle, info: Handle) -> Result<()> {
    let frame = frame_of(cx.get(info));
    stack_trace_element::fill(cx, element, frame)
}
