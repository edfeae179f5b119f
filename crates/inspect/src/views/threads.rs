//! Threads, their frames and program counters, and what the slots of an interpreted frame hold.

use std::ops::ControlFlow;

use classfile::bytecode::mnemonic;
use classfile::{BasicType, FieldType, Kind};
use runtime::continuations::virtual_thread;
use runtime::frames::{Frame, FrameKind, FrameRecord};
use runtime::observation::{Scope, SlotContent};
use runtime::threads::Stopped;
use runtime::threads::java_thread::{self, Status};
use runtime::{Cx, Raw, Thread};
use serde_json::{Value as Json, json};

use super::{Answer, Refusal, bounded, values};

const THREAD_LIMIT: usize = 300;
const FRAME_LIMIT: usize = 200;
/// The most locals, and the most operands, that are shown of a frame.
const SLOT_LIMIT: usize = 64;

/// The platform threads, and the virtual ones that are mounted or have lately been. Each comes with its stack.
fn all<'a>(cx: &'a Cx, world: &'a Stopped<'_>) -> impl Iterator<Item = (Raw<'a>, &'static Thread)> {
    let own = world.stacks().filter(|stack| stack.serial().is_some());
    own.filter_map(|stack| Some((cx.owner_of_stack(stack)?, stack)))
}

/// The threads, each with its newest frame.
pub fn list(cx: &mut Cx) -> Json {
    cx.inspect_the_world(|cx, world| {
        bounded(all(cx, world), THREAD_LIMIT, |(object, stack)| {
            let mut described = summary(Some(object));
            world.walk_stack(stack, |frame| {
                described["top"] = place(frame);
                ControlFlow::Break(())
            });
            described
        })
    })
}

/// The thread with this `Thread.getId` and its frames, with the slots of the frame at `depth`.
pub fn stack(cx: &mut Cx, id: i64, depth: usize) -> Answer {
    cx.inspect_the_world(|cx, world| {
        let found = all(cx, world).find(|&(object, _)| java_thread::id(object) == id);
        let (_, stack) = found.ok_or(Refusal::Gone("thread"))?;
        Ok(with_frames(cx, world, stack, |index| index == depth))
    })
}

fn summary(object: Option<Raw<'_>>) -> Json {
    let as_virtual = object.filter(|&object| virtual_thread::is_virtual(object));
    let state = match object.and_then(Status::of) {
        _ if as_virtual.and_then(virtual_thread::carrier).is_some() => "MOUNTED",
        _ if as_virtual.is_some() => "UNMOUNTED",
        None => "NEW",
        Some(Status::Runnable) => "RUNNABLE",
        Some(Status::Blocked) => "BLOCKED",
        Some(Status::Waiting | Status::Parked) => "WAITING",
        Some(Status::Sleeping | Status::TimedWaiting | Status::TimedParked) => "TIMED_WAITING",
        Some(Status::Terminated) => "TERMINATED",
    };
    json!({
        "id": object.map(java_thread::id),
        "name": object.map(|object| values::shortened(java_thread::name(object).encode_utf16())),
        "isDaemon": object.is_some_and(java_thread::is_daemon),
        "state": state,
        "isVirtual": as_virtual.is_some(),
    })
}

/// A thread and its newest frames. `wants_slots` picks frames by their depth.
pub fn with_frames(
    cx: &Cx,
    world: &Stopped<'_>,
    thread: &Thread,
    wants_slots: impl Fn(usize) -> bool,
) -> Json {
    let (mut rows, mut total) = (Vec::new(), 0);
    for record in world.records(thread) {
        let _ = record.walk(&mut |frame| {
            if total < FRAME_LIMIT {
                rows.push(describe(cx, record, frame, wants_slots(total)));
            }
            total += 1;
            ControlFlow::Continue(())
        });
    }
    let mut described = summary(cx.owner_of_stack(thread));
    described["frames"] = json!({ "total": total, "rows": rows });
    if described["isVirtual"] == false {
        let obstacle = world.obstacle(cx, thread);
        described["awaits"] = obstacle.map(|obstacle| values::object(cx, obstacle.object)).into();
        described["allocated"] = world.allocated_bytes(thread).into();
    }
    described
}

/// A frame's method and program counter.
pub fn place(Frame { method, bci }: Frame) -> Json {
    let code = method.code();
    json!({
        "class": values::class(method.holder),
        "method": method.index,
        "name": method.name.to_string(),
        "file": method.holder.body().source_file().map(|file| file.to_string()),
        "line": method.line_of(bci),
        "bci": code.map(|_| bci),
        "mnemonic": code.map(|code| mnemonic(code.bytes(), bci)),
        "isLibrary": Scope::of(method.holder) == Scope::Library,
    })
}

fn describe(cx: &Cx, record: &FrameRecord, frame: Frame, with_slots: bool) -> Json {
    let mut described = place(frame);
    described["mode"] = match record.kind {
        FrameKind::Interpreted => "interpreted",
        _ if frame.method.flags.is_native() => "native",
        _ => "compiled",
    }
    .into();
    let Some((slots, code)) = with_slots.then(|| record.slots()).flatten().zip(frame.method.code()) else {
        return described;
    };
    described["locals"] = rows(&slots.locals, |index, content| {
        let is_here = |local: &classfile::LocalVariable<'_>| {
            usize::from(local.slot) == index && (local.start..local.end).contains(&frame.bci)
        };
        let declared = code.local_variables().find(is_here);
        let mut slot = slot(cx, content, declared.map(|local| FieldType::new(&local.descriptor).basic));
        slot["name"] = declared.map(|local| local.name.to_string()).into();
        slot
    });
    described["operands"] = rows(&slots.operands, |_, content| slot(cx, content, None));
    described["maxStack"] = code.max_stack().into();
    described
}

/// A row for each slot, in which the second half of a `long` or `double` is told from a slot that is not in use.
fn rows(slots: &[SlotContent], row: impl Fn(usize, SlotContent) -> Json) -> Json {
    bounded(slots.iter().enumerate(), SLOT_LIMIT, |(index, &content)| match slots[..index].last() {
        Some(SlotContent::Value(kind, _)) if kind.is_wide() => json!({ "type": "upperHalf" }),
        _ => row(index, content),
    })
}

/// `declared` is the type that the source gave it, which can say more than "int".
fn slot(cx: &Cx, content: SlotContent, declared: Option<BasicType>) -> Json {
    match content {
        SlotContent::Unusable => json!({ "type": "unused" }),
        SlotContent::Folded => json!({ "type": "folded" }),
        SlotContent::ReturnAddress(bci) => json!({ "type": "returnAddress", "text": bci.to_string() }),
        SlotContent::Value(kind, bits) => {
            let narrow = declared.filter(|ty| kind == Kind::Int && ty.kind() == Some(Kind::Int));
            // SAFETY: the frame's thread is stopped, so a reference in the slot is current.
            unsafe { values::value(cx, bits, narrow.unwrap_or(kind.basic_type())) }
        }
    }
}
