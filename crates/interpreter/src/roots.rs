//! Finding the references in a frame.
//!
//! The bytecode says which slots would hold references on a stack machine. From those go the operands that folding
//! has left unwritten, and those that the [`Phase`] has given up. Few places ever see a collection, so a map is
//! worked out when it is first wanted, and then kept.

use classfile::Kind;
use classfile::flow::{Slot, SlotMap, SlotMaps, stack_effect};
use runtime::metaspace::{Meta, MetaSlice};
use runtime::observation::{FrameSlots, SlotContent};
use runtime::roots::FrameRoot;
use runtime::{Cx, RootVisitor};

use crate::frame::{Frame, Phase};
use crate::instruction::Instruction;
use crate::translate;

/// The slots that hold references at one instruction, in one phase. A translation has a list of these.
pub struct ReferenceMap {
    index: u32,
    phase: Phase,
    slots: MetaSlice<u16>,
    next: Option<Meta<ReferenceMap>>,
}

/// # Safety
/// The frame's thread is stopped.
pub unsafe fn visit(frame: Frame, visit: &mut RootVisitor<'_>) {
    // SAFETY: the slot is in the frame, and on both CPUs its low half comes first.
    for_each_slot(frame, |&slot| visit(unsafe { &mut *frame.slot(slot).cast() }));
}

/// # Safety
/// The frame's thread is stopped.
pub unsafe fn named(cx: &Cx, frame: Frame) -> Vec<FrameRoot<'_>> {
    let mut roots = Vec::new();
    for_each_slot(frame, |&slot| {
        let local = (slot < frame.code().locals).then_some(slot);
        // SAFETY: the map says that the slot holds a reference.
        roots.extend(unsafe { frame.reference(cx, slot) }.map(|object| (local, object)));
    });
    roots
}

fn for_each_slot(frame: Frame, mut visit_slot: impl FnMut(&u16)) {
    let (code, phase) = (frame.code(), frame.phase());
    let index = code.index_of(frame.pc()) as u32;
    let mut known = std::iter::successors(code.maps.load(), |map| map.next);
    if let Some(map) = known.find(|map| map.index == index && map.phase == phase) {
        return map.slots.get().iter().for_each(visit_slot);
    }
    let (slots, is_reusable) =
        if phase == Phase::Entering { (arguments(frame), true) } else { references(frame) };
    slots.iter().for_each(&mut visit_slot);
    if is_reusable {
        let arena = frame.method().holder.arena;
        let slots = arena.collect(slots.into_iter());
        code.maps.store(Some(arena.store(ReferenceMap { index, phase, slots, next: code.maps.load() })));
    }
}

fn arguments(frame: Frame) -> Vec<u16> {
    let method = frame.method();
    let receiver = (!method.is_static()).then_some(Kind::Reference);
    let (mut references, mut slot) = (Vec::new(), 0);
    for kind in receiver.into_iter().chain(method.signature().parameters().filter_map(|ty| ty.kind())) {
        references.extend((kind == Kind::Reference).then_some(slot));
        slot += kind.slots();
    }
    references
}

/// What a frame's slots hold.
struct Analysis {
    /// As a stack machine would have them, less the operands that the phase has given up.
    map: SlotMap,
    /// The operands that folding has not written.
    unwritten: Vec<usize>,
    /// Whether every frame at this place is the same: with subroutines they are not.
    is_reusable: bool,
}

fn analyse(frame: Frame) -> Analysis {
    let (method, code, pc): (_, _, *const Instruction) = (frame.method(), frame.code(), frame.pc());
    let body = method.holder.body();
    let maps = SlotMaps::new(method.body());
    let unwritten = translate::unwritten_slots(body, method.index, code.form, code.index_of(pc));
    // SAFETY: the analysis asks only about slots that hold return addresses, and those are never left unwritten.
    let mut map = maps.at(frame.bci(), |slot| unsafe { *frame.slot(slot) } as u32);
    map.stack.truncate(match frame.phase() {
        Phase::Preparing => map.stack.len(),
        Phase::Calling => map.stack.len() - usize::from(stack_effect(frame.bytecode(), body.pool()).pops),
        Phase::Unwinding | Phase::Entering => 0,
    });
    Analysis { map, unwritten, is_reusable: !maps.has_subroutines() }
}

/// The slots that hold references, and whether the answer can be kept.
fn references(frame: Frame) -> (Vec<u16>, bool) {
    let Analysis { map, unwritten, is_reusable } = analyse(frame);
    let slots = map.references().filter(|slot| !unwritten.contains(slot)).map(|slot| slot as u16);
    (slots.collect(), is_reusable)
}

/// Every slot, for an observer. The references among them are exactly those that the collector keeps current.
pub fn contents(frame: Frame) -> FrameSlots {
    let Analysis { map, unwritten, .. } = analyse(frame);
    let mut contents = map.locals.iter().chain(&map.stack).enumerate().map(|(index, &slot)| {
        // SAFETY: the frame has the slot, and the code has written it.
        let value = || unsafe { *frame.slot(index) };
        match slot {
            Slot::Unusable => SlotContent::Unusable,
            _ if unwritten.contains(&index) => SlotContent::Folded,
            Slot::Value(kind) => SlotContent::Value(kind, value()),
            Slot::ReturnAddress(_) => SlotContent::ReturnAddress(value() as u32),
        }
    });
    FrameSlots { locals: contents.by_ref().take(map.locals.len()).collect(), operands: contents.collect() }
}
