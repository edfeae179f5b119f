//! The locals and operands of the calling thread's frames, as values that survive safepoints.

use classfile::Kind;

use super::FrameKind;
use crate::observation::{FrameSlots, SlotContent};
use crate::{Cx, Thread, Value, vm};

/// What a frame holds. A slot whose value the VM has not kept, or the second one of a `long` or `double`, is
/// [`Value::Void`].
#[derive(Default)]
pub struct FrameValues {
    /// Every local, then the operand stack, deepest first. Empty in a native method.
    pub slots: Vec<Value>,
    /// Whether compiled code runs the method.
    pub is_compiled: bool,
}

impl Cx {
    /// The values of each frame on one of the calling thread's stacks, innermost first.
    pub fn values_in_segment(&self, stack: &Thread) -> Vec<FrameValues> {
        assert!(std::ptr::eq(stack.platform(), self.platform()), "the stack is another thread's");
        let mut frames = Vec::new();
        // SAFETY: a record is valid while it is on the chain.
        for record in stack.records().map(|record| unsafe { &*record }) {
            if record.kind == FrameKind::Compiled {
                let compiled = vm().expect_compiler().slots(self, record);
                frames.extend(compiled.into_iter().map(|slots| FrameValues { slots, is_compiled: true }));
            } else if let Some(FrameSlots { locals, operands }) = record.slots() {
                let slots = locals.into_iter().chain(operands).map(|content| self.value_of(content));
                frames.push(FrameValues { slots: slots.collect(), is_compiled: false });
            } else {
                frames.push(FrameValues::default());
            }
        }
        frames
    }

    fn value_of(&self, content: SlotContent) -> Value {
        match content {
            SlotContent::Unusable | SlotContent::Folded => Value::Void,
            SlotContent::ReturnAddress(bci) => Value::Int(bci as i32),
            SlotContent::Value(Kind::Int, slot) => Value::Int(slot as i32),
            SlotContent::Value(Kind::Long, slot) => Value::Long(slot as i64),
            SlotContent::Value(Kind::Float, slot) => Value::Float(f32::from_bits(slot as u32)),
            SlotContent::Value(Kind::Double, slot) => Value::Double(f64::from_bits(slot)),
            SlotContent::Value(Kind::Reference, slot) => {
                // SAFETY: no safepoint has passed since the slot was read.
                self.root_nullable(unsafe { self.raw(slot as u32) }).into()
            }
        }
    }
}
