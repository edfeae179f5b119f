//! Allocating for compiled code whose buffer has run out.

use codegen::{SiteKind, Slot};
use runtime::{Class, Cx, Generation, Result, collection};

use crate::frames::CompiledFrame;
use crate::{exits, layout, pretenuring};

/// The class that the frame asks for, and the length if that is of arrays.
#[inline]
fn request(frame: CompiledFrame<'_>) -> (Class, Option<i32>) {
    let exchanged = frame.read(Slot::EXCHANGE);
    let length = (frame.site.kind == SiteKind::NewArray).then_some((exchanged >> 32) as i32);
    // SAFETY: an allocation leaves its class there.
    (unsafe { Class::at(exchanged as u32) }, length)
}

/// Gives the frame its object, unless that takes a safepoint. Most calls end here, and save nothing of the frame.
#[inline]
pub fn try_to_serve(cx: &Cx, frame: CompiledFrame<'_>) -> bool {
    let ((class, length), choice) = (request(frame), pretenuring::choose(frame));
    let Some(object) = cx.new_if_quick(class, length, choice.unwrap_or(Generation::Young)) else {
        return false;
    };
    if choice.is_none() {
        pretenuring::sample(frame, object);
    }
    frame.write(Slot::EXCHANGE, layout::decode(object.bits()));
    true
}

/// Gives the frame its object, or throws.
pub fn serve(cx: &mut Cx, frame: CompiledFrame<'_>) -> Result<()> {
    let ((class, length), collections) = (request(frame), collection::count());
    let object = cx.new_in(class, length, pretenuring::choose(frame).unwrap_or(Generation::Young))?;
    frame.write(Slot::EXCHANGE, exits::address_of(cx, object));
    if collection::count() != collections {
        mark_cards_of_instances(cx, frame);
    }
    Ok(())
}

/// The code stores into its new instances without a barrier, though they may have been promoted by now.
fn mark_cards_of_instances(cx: &Cx, frame: CompiledFrame<'_>) {
    for &home in frame.code.tables.roots(frame.site) {
        // SAFETY: the collector keeps a frame's homes current.
        let object = unsafe { cx.raw(layout::encode(frame.read(home))) };
        if let Some(object) = object.filter(|object| !object.class().is_array()).map(|it| it.object()) {
            heap::mark_cards(object.address()..object.address() + object.size());
        }
    }
}
