//! The normalised instruction set.

use super::Switch;
use crate::{BasicType, Kind};

/// One bytecode instruction. Branch targets are absolute bcis; `u16` operands are local or pool indices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    /// `nop`.
    Nop,
    /// `aconst_null`.
    ConstNull,
    /// `iconst_*`, `bipush`, `sipush`.
    ConstInt(i32),
    /// `lconst_*`.
    ConstLong(i64),
    /// `fconst_*`.
    ConstFloat(f32),
    /// `dconst_*`.
    ConstDouble(f64),
    /// `ldc`, `ldc_w`: pushes a one-slot pool constant.
    Ldc(u16),
    /// `ldc2_w`: pushes a two-slot pool constant.
    Ldc2(u16),
    /// `*load`: pushes a local.
    Load(Kind, u16),
    /// `*store`: pops into a local. `astore` also stores return addresses.
    Store(Kind, u16),
    /// `iinc`: adds a constant to a local.
    Increment(u16, i16),
    /// `*aload`. `Byte` serves `boolean[]` too.
    ArrayLoad(BasicType),
    /// `*astore`. `Byte` serves `boolean[]` too.
    ArrayStore(BasicType),
    /// `pop`, `dup`, `swap` and their variants.
    Stack(StackOp),
    /// Arithmetic, shifts and bit operations. A shift's distance is always an `int`.
    Binary(BinaryOp, Kind),
    /// `*neg`.
    Negate(Kind),
    /// `i2l`, `d2i`, `i2b` and their kin: from, to.
    Convert(Kind, BasicType),
    /// `lcmp`, `fcmp*`, `dcmp*`. The number is the result if an operand is NaN: -1 or 1, and 0 for `lcmp`.
    Compare(Kind, i8),
    /// `if<cond>`, `ifnull`, `ifnonnull`: compares an `Int` with zero or a `Reference` with null.
    IfZero(Kind, Condition, u32),
    /// `if_icmp<cond>`, `if_acmp<cond>`: compares two `Int`s or two `Reference`s.
    IfCompare(Kind, Condition, u32),
    /// `goto`, `goto_w`.
    Goto(u32),
    /// `jsr`, `jsr_w`: pushes the next bci as a return address and jumps.
    Jsr(u32),
    /// `ret`: jumps to the return address in a local.
    Ret(u16),
    /// `tableswitch`, `lookupswitch`.
    Switch(Switch<'a>),
    /// `*return`; `None` for `return`.
    Return(Option<Kind>),
    /// `getstatic`.
    GetStatic(u16),
    /// `putstatic`.
    PutStatic(u16),
    /// `getfield`.
    GetField(u16),
    /// `putfield`.
    PutField(u16),
    /// `invokevirtual`, `invokespecial`, `invokestatic`, `invokeinterface`.
    Invoke(InvokeKind, u16),
    /// `invokedynamic`.
    InvokeDynamic(u16),
    /// `new`.
    New(u16),
    /// `newarray`, with the element type.
    NewArray(BasicType),
    /// `anewarray`, with the component class.
    NewReferenceArray(u16),
    /// `multianewarray`, with the array class and the number of lengths on the stack.
    NewMultiArray(u16, u8),
    /// `arraylength`.
    ArrayLength,
    /// `athrow`.
    Throw,
    /// `checkcast`.
    CheckCast(u16),
    /// `instanceof`.
    InstanceOf(u16),
    /// `monitorenter`.
    MonitorEnter,
    /// `monitorexit`.
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether control can pass straight to the next instruction. After `jsr` it gets there only by `ret`.
    #[inline]
    pub fn falls_through(self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
    }

    /// Calls `visit` with each bci that this instruction names as a target, repeats included.
    #[inline]
    pub fn for_each_target(self, mut visit: impl FnMut(u32)) {
        let Ok(()) = self.try_for_each_target(|target| {
            visit(target);
            Ok::<(), std::convert::Infallible>(())
        });
    }

    /// As [`Self::for_each_target`], but stops at the first error.
    #[inline]
    pub fn try_for_each_target<E>(self, mut visit: impl FnMut(u32) -> Result<(), E>) -> Result<(), E> {
        use Instruction::*;
        match self {
            IfZero(_, _, target) | IfCompare(_, _, target) | Goto(target) | Jsr(target) => visit(target),
            Switch(switch) => {
                switch.cases().try_for_each(|(_, target)| visit(target))?;
                visit(switch.default_target())
            }
            _ => Ok(()),
        }
    }
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`
    Mul,
    /// `/`
    Div,
    /// `%`
    Rem,
    /// `<<`
    Shl,
    /// `>>`
    Shr,
    /// `>>>`
    Ushr,
    /// `&`
    And,
    /// `|`
    Or,
    /// `^`
    Xor,
}

impl BinaryOp {
    /// Whether the right operand is a shift distance, and so an `int` whatever the left one is.
    #[inline]
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// When a conditional branch is taken. References use only `Eq` and `Ne`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `>=`
    Ge,
    /// `>`
    Gt,
    /// `<=`
    Le,
}

impl Condition {
    /// In opcode order, where each sits beside its opposite.
    pub(super) const ALL: [Condition; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Ge, Self::Gt, Self::Le];

    /// The condition that holds exactly when this one does not.
    #[inline]
    pub const fn negated(self) -> Condition {
        Self::ALL[self as usize ^ 1]
    }
}

/// How a call finds its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    /// `invokevirtual`.
    Virtual,
    /// `invokespecial`.
    Special,
    /// `invokestatic`.
    Static,
    /// `invokeinterface`.
    Interface,
}

impl InvokeKind {
    /// Whether the first argument is a receiver.
    #[inline]
    pub const fn has_receiver(self) -> bool {
        !matches!(self, Self::Static)
    }
}

/// An untyped rearrangement of the top stack slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackOp {
    /// `pop`.
    Pop,
    /// `pop2`.
    Pop2,
    /// `dup`.
    Dup,
    /// `dup_x1`.
    DupX1,
    /// `dup_x2`.
    DupX2,
    /// `dup2`.
    Dup2,
    /// `dup2_x1`.
    Dup2X1,
    /// `dup2_x2`.
    Dup2X2,
    /// `swap`.
    Swap,
}

impl StackOp {
    /// How many slots are popped, and which of them are then pushed, in order; 0 is the deepest one popped.
    #[inline]
    pub const fn shuffle(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }

    /// Rearranges a stack that has one element per slot. Panics if it is too shallow.
    #[inline]
    pub fn apply<T: Copy>(self, stack: &mut Vec<T>) {
        let (popped, pushed) = self.shuffle();
        let base = stack.len() - popped;
        let mut old = [stack[base]; 4];
        old[..popped].copy_from_slice(&stack[base..]);
        stack.truncate(base);
        stack.extend(pushed.iter().map(|&source| old[source]));
    }
}
