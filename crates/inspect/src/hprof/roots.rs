//! The threads' stacks, and the roots.

use std::ops::ControlFlow;

use runtime::frames::Frame;
use runtime::roots::{Root, RootKind};
use runtime::threads::Stopped;
use runtime::{Class, Cx, Thread};
use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::records::{Item, NO_TRACE, Record, Records};

/// What stands for a line number.
const UNKNOWN_LINE: i32 = -1;
const NATIVE_METHOD: i32 = -3;
/// The depth of a root that belongs to no frame.
const NO_FRAME: u32 = u32::MAX;

/// Readers know a thread by its object, which the VM's own threads lack.
fn serial(cx: &Cx, thread: &Thread) -> Option<u32> {
    cx.owner_of_stack(thread).and(thread.serial())
}

pub(super) fn write_stacks(cx: &Cx, world: &Stopped<'_>, classes: &Classes, out: &mut Records<'_>) {
    let (no_thread, no_frames) = (0, 0);
    out.record(Record::Trace, &[NO_TRACE, no_thread, no_frames]);
    let mut ids = FxHashMap::default();
    for thread in world.stacks() {
        let Some(serial) = serial(cx, thread) else { continue };
        let mut frames = Vec::new();
        world.walk_stack(thread, |frame| {
            let fresh = ids.len() as u32 + 1;
            let id = *ids.entry((frame.method, frame.bci)).or_insert(fresh);
            if id == fresh {
                write_frame(id, frame, classes, out);
            }
            frames.push(id);
            ControlFlow::Continue(())
        });
        let head = [NO_TRACE + serial, serial, frames.len() as u32];
        out.record(Record::Trace, &[&head[..], &frames].concat());
    }
}

fn write_frame(id: u32, Frame { method, bci }: Frame, classes: &Classes, out: &mut Records<'_>) {
    let line = if method.flags.is_native() {
        NATIVE_METHOD
    } else {
        method.line_of(bci).map_or(UNKNOWN_LINE, i32::from)
    };
    let file = method.holder.body().source_file();
    let [name, descriptor, file] =
        [method.name.bytes(), method.descriptor.bytes(), file.map_or(b"Unknown Source", |file| file.bytes())]
            .map(|text| out.name(text));
    out.record(Record::Frame, &[id, name, descriptor, file, classes.serial(method.holder), line as u32]);
}

pub(super) fn write(cx: &Cx, world: &Stopped<'_>, out: &mut Records<'_>) {
    world.for_each_root(cx, |Root { thread, kind }, object| {
        let id = object.bits();
        match (kind, thread.and_then(|thread| serial(cx, thread))) {
            // The mirror of a primitive type is no class in the dump, and its wrapper holds it.
            (RootKind::Class, _) if Class::of_mirror(object).is_primitive() => {}
            (RootKind::Class, _) => out.item(Item::ClassRoot, [id]),
            (RootKind::Monitor, _) => out.item(Item::MonitorRoot, [id]),
            (RootKind::Thread, Some(thread)) => out.item(Item::ThreadRoot, [id, thread, NO_TRACE + thread]),
            (RootKind::Frame { depth, .. }, Some(thread)) => {
                out.item(Item::FrameRoot, [id, thread, depth as u32]);
            }
            (RootKind::Handle, Some(thread)) => out.item(Item::HandleRoot, [id, thread, NO_FRAME]),
            _ => out.item(Item::GlobalRoot, [id, id]),
        }
    });
}
