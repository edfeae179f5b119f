//! What an instruction does to the operand stack.

use crate::bytecode::Instruction;
use crate::{FieldType, Kind, MethodDescriptor, Pool};

/// The slots that an instruction takes from the operand stack, and those that it then leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackEffect {
    /// Slots popped.
    pub pops: u16,
    /// Slots pushed.
    pub pushes: u16,
    /// The kind of the value pushed; `None` if there is none, and for `jsr` and the untyped shuffles.
    pub result: Option<Kind>,
}

impl StackEffect {
    #[inline]
    fn new(pops: u16, result: Option<Kind>) -> Self {
        StackEffect { pops, pushes: result.map_or(0, Kind::slots), result }
    }

    #[inline]
    fn call(descriptor: &[u8], has_receiver: bool) -> Self {
        let mut parameters = MethodDescriptor(descriptor).parameters();
        let slots: u16 = parameters.by_ref().map(|parameter| parameter.basic.slots()).sum();
        Self::new(slots + u16::from(has_receiver), parameters.return_type().kind())
    }
}

/// The effect of a verified instruction whose operands index `pool`.
#[inline]
pub fn stack_effect(instruction: Instruction, pool: Pool) -> StackEffect {
    use Instruction::*;
    use Kind::*;
    let field = |index| FieldType::new(&pool.member_ref(index).descriptor).basic;
    let (pops, result) = match instruction {
        Nop | Increment(..) | Goto(_) | Ret(_) | Return(None) => (0, None),
        ConstNull | New(_) => (0, Some(Reference)),
        ConstInt(_) => (0, Some(Int)),
        ConstLong(_) => (0, Some(Long)),
        ConstFloat(_) => (0, Some(Float)),
        ConstDouble(_) => (0, Some(Double)),
        Ldc(index) | Ldc2(index) => (0, pool.constant(index).loaded_type().and_then(FieldType::kind)),
        Load(kind, _) => (0, Some(kind)),
        Store(kind, _) | Return(Some(kind)) => (kind.slots(), None),
        ArrayLoad(element) => (2, element.kind()),
        ArrayStore(element) => (2 + element.slots(), None),
        Binary(op, kind) => (kind.slots() + if op.is_shift() { 1 } else { kind.slots() }, Some(kind)),
        Negate(kind) => (kind.slots(), Some(kind)),
        Convert(from, to) => (from.slots(), to.kind()),
        Compare(kind, _) => (2 * kind.slots(), Some(Int)),
        IfZero(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, None),
        IfCompare(..) => (2, None),
        GetStatic(index) => (0, field(index).kind()),
        PutStatic(index) => (field(index).slots(), None),
        GetField(index) => (1, field(index).kind()),
        PutField(index) => (1 + field(index).slots(), None),
        NewArray(_) | NewReferenceArray(_) | CheckCast(_) => (1, Some(Reference)),
        NewMultiArray(_, dimensions) => (dimensions.into(), Some(Reference)),
        ArrayLength | InstanceOf(_) => (1, Some(Int)),
        Invoke(kind, index) => {
            return StackEffect::call(&pool.member_ref(index).descriptor, kind.has_receiver());
        }
        InvokeDynamic(index) => return StackEffect::call(&pool.dynamic(index).descriptor, false),
        Jsr(_) => return StackEffect { pops: 0, pushes: 1, result: None },
        Stack(op) => {
            let (pops, pushed) = op.shuffle();
            return StackEffect { pops: pops as u16, pushes: pushed.len() as u16, result: None };
        }
    };
    StackEffect::new(pops, result)
}
