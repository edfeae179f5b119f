//! The strong roots with their names, and the references in an object, for those who explain the heap.
//!
//! The [collector](crate::collection) visits the same roots, but it updates them and has no use for names.

use std::ops::ControlFlow;

use classfile::BasicType;

use crate::continuations::settling;
use crate::frames::{Frame, FrameKind, FrameRecord};
use crate::loading::unloading;
use crate::threads::Stopped;
use crate::{Class, Cx, Field, Raw, Thread, collection, objects, vm};

/// Why an object is alive whatever the rest of the heap holds.
#[derive(Clone, Copy)]
pub struct Root {
    /// The [stack](Stopped::stacks) whose root it is.
    pub thread: Option<&'static Thread>,
    /// Where the reference is.
    pub kind: RootKind,
}

/// The places that hold roots.
#[derive(Clone, Copy, Debug)]
pub enum RootKind {
    /// The object is the mirror, with the static fields, of a class that is permanent or has a running method.
    Class,
    /// The object is the thread's `java.lang.Thread`.
    Thread,
    /// A local variable, an operand, or a value that compiled code keeps.
    Frame {
        /// How many frames [`Stopped::walk_stack`] reports before this one.
        depth: usize,
        /// The frame.
        frame: Frame,
        /// The slot of the local variable, if it is one.
        local: Option<u16>,
    },
    /// An interpreted frame has locked the object.
    Monitor,
    /// A JNI local reference, a handle of the VM, or the pending exception.
    Handle,
    /// A JNI global reference, or one of the VM.
    Global,
}

/// A reference in a frame, after the slot of the local variable that holds it.
pub type FrameRoot<'a> = (Option<u16>, Raw<'a>);

impl Stopped<'_> {
    /// Whether a frame or a handle of a [stack](Self::stacks) refers to the object.
    pub fn stack_refers_to(&self, stack: &Thread, object: Raw<'_>) -> bool {
        let mut is_found = false;
        // SAFETY: the world is stopped.
        unsafe { stack.visit_roots(&mut |bits| is_found |= *bits == object.bits()) };
        is_found
    }

    /// Visits every strong root. An object comes once for each root that names it.
    pub fn for_each_root<'a>(&self, cx: &'a Cx, mut visit: impl FnMut(Root, Raw<'a>)) {
        let mut visit = |thread, kind, bits: u32| {
            // SAFETY: the bits were read from a root, and the world is stopped.
            unsafe { cx.raw(bits) }.into_iter().for_each(|object| visit(Root { thread, kind }, object));
        };
        unloading::visit_live_mirrors(self, &mut |bits| visit(None, RootKind::Class, *bits));
        objects::visit_strong_globals(&mut |bits| visit(None, RootKind::Global, *bits));
        visit(None, RootKind::Global, collection::first_pending_reference());
        settling::visit_roots(&mut |bits| visit(None, RootKind::Global, *bits));
        settling::visit_old_roots(&mut |bits| visit(None, RootKind::Global, *bits));
        for thread in self.stacks() {
            let mut visit = |kind, bits| visit(Some(thread), kind, bits);
            visit(RootKind::Thread, Raw::bits_of(cx.owner_of_stack(thread)));
            let mut depth = 0;
            for record in self.records(thread) {
                walk_with_roots(cx, record, &mut |frame, roots| {
                    for &(local, object) in roots {
                        visit(RootKind::Frame { depth, frame, local }, object.bits());
                    }
                    depth += 1;
                });
            }
            thread.interpreter_locks.visit(&mut |bits| visit(RootKind::Monitor, *bits));
            thread.handles.visit(&mut |bits| visit(RootKind::Handle, *bits));
            visit(RootKind::Handle, thread.exception.get());
            visit(RootKind::Handle, thread.scoped_value_cache.get());
        }
    }
}

impl Cx {
    /// Reports the calling thread's frames with their references, innermost first, until `visit` breaks.
    pub fn walk_stack_with_roots(&self, mut visit: impl FnMut(Frame, &[FrameRoot<'_>]) -> ControlFlow<()>) {
        let _ = self.records().try_for_each(|record| {
            let mut flow = ControlFlow::Continue(());
            // SAFETY: a record is valid while it is on the chain.
            walk_with_roots(self, unsafe { &*record }, &mut |frame, roots| {
                flow = if flow.is_continue() { visit(frame, roots) } else { flow };
            });
            flow
        });
    }
}

/// The record is the calling thread's, or a stopped one's.
fn walk_with_roots(cx: &Cx, record: &FrameRecord, visit: &mut dyn FnMut(Frame, &[FrameRoot<'_>])) {
    if record.kind == FrameKind::Compiled {
        return vm().expect_compiler().walk_with_roots(cx, record, visit);
    }
    let _ = record.walk(&mut |frame| {
        let roots = match record.kind {
            FrameKind::Interpreted => vm().engine.named_roots(cx, record),
            _ => Vec::new(),
        };
        visit(frame, &roots);
        ControlFlow::Continue(())
    });
}

impl<'a> Raw<'a> {
    /// Visits the references that are not null, each after its offset: elements, fields, the referent of a
    /// `Reference` and the static fields of a mirror. The world is stopped.
    #[inline]
    pub fn for_each_reference(self, mut visit: impl FnMut(usize, Raw<'a>)) {
        self.object().for_each_reference(|offset, target| {
            // SAFETY: what a field names is as current as its object.
            unsafe { Raw::from_bits(target.bits()) }.into_iter().for_each(|target| visit(offset, target));
        });
    }

    /// The fields that hold references: those of its class and superclasses, and for a mirror the static ones.
    pub fn reference_fields(self) -> impl Iterator<Item = Field> + use<> {
        let class = self.class();
        let own =
            class.ancestry().flat_map(|class| class.fields.pointers()).filter(|field| !field.is_static());
        let mirrored = (class == vm().classes().class).then(|| Class::of_mirror(self));
        let statics = mirrored.into_iter().flat_map(|class| class.fields.pointers());
        own.chain(statics.filter(|field| field.is_static())).filter(|field| field.ty == BasicType::Reference)
    }

    /// The [field that holds a reference](Self::reference_fields) at this offset.
    pub fn field_at(self, offset: usize) -> Option<Field> {
        self.reference_fields().find(|field| field.offset as usize == offset)
    }
}
