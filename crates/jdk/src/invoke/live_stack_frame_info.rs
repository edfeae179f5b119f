//! `java.lang.LiveStackFrameInfo`: a stack walker's frame with its locals, operands and monitors.

use runtime::frames::FrameValues;
use runtime::{Cx, Handle, KnownField, KnownMethod, Method, Object, Result, Value, args, vm};

const CLASS: &str = "java/lang/LiveStackFrameInfo";
const INTERPRETED: i32 = 1;
const COMPILED: i32 = 2;

static LOCALS: KnownField<Object> = KnownField::new(CLASS, "locals");
static OPERANDS: KnownField<Object> = KnownField::new(CLASS, "operands");
static MONITORS: KnownField<Object> = KnownField::new(CLASS, "monitors");
static MODE: KnownField<i32> = KnownField::new(CLASS, "mode");
static AS_PRIMITIVE: KnownMethod =
    KnownMethod::new(CLASS, "asPrimitive", "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;");

/// What a frame held when the walk began.
pub(super) struct Contents {
    pub values: FrameValues,
    pub monitors: Vec<Value>,
}

pub(super) fn fill(cx: &mut Cx, info: Handle, method: Method, contents: Contents) -> Result<()> {
    let Contents { values: FrameValues { mut slots, is_compiled }, monitors } = contents;
    // As in HotSpot's frames, a wide value is in the second of its slots.
    for first in (0..slots.len().saturating_sub(1)).rev() {
        if slots[first].is_wide() {
            slots.swap(first, first + 1);
        }
    }
    let local_count = method.code().map_or(0, |code| code.max_locals().into());
    let (locals, operands) = slots.split_at(slots.len().min(local_count));
    for (field, values) in [(&LOCALS, locals), (&OPERANDS, operands), (&MONITORS, &monitors)] {
        let array = cx.new_array_from(vm().classes().object, values, |cx, &value| match value {
            Value::Object(object) => Ok(object),
            primitive => Ok(AS_PRIMITIVE.call(cx, args![primitive.to_slot(cx) as i64])?.object()),
        })?;
        cx.get(info).set_ref(field, cx.get(array));
    }
    cx.get(info).set(&MODE, if is_compiled { COMPILED } else { INTERPRETED });
    Ok(())
}
