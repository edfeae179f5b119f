//! The register form: instructions of eight bytes.
//!
//! Slot *i* of a frame is local *i*, and the operand stack follows. A result goes to slot `a`.

use classfile::BasicType;

/// What an [`Instruction`] does. Slots are untyped, so where only the bits matter, `Int` also serves `float` and
/// references, and `Long` serves `double`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Op {
    /// `a = b`.
    Move,
    /// `a = b`, then the slot after `a` `= c`.
    MovePair,
    /// Rearranges the slots from `a` on, as the `x`th of [`SHUFFLES`] does.
    Shuffle,
    /// `a =` the [constant](Instruction::constant).
    ConstInt,
    /// `a =` the constant, sign-extended.
    ConstLong,
    /// Makes the constant the upper half of `a`.
    ConstUpper,
    /// `a =` the string at link slot `c`.
    LoadString,
    /// `a =` the mirror of the class at link slot `c`.
    LoadClass,
    /// `a =` what the bytecode's pool entry resolves to.
    LoadConstant,

    // `a = b op c`.
    AddInt, SubInt, MulInt, DivInt, RemInt, ShlInt, ShrInt, UshrInt, AndInt, OrInt, XorInt,
    AddLong, SubLong, MulLong, DivLong, RemLong, ShlLong, ShrLong, UshrLong, AndLong, OrLong, XorLong,
    AddFloat, SubFloat, MulFloat, DivFloat, RemFloat,
    AddDouble, SubDouble, MulDouble, DivDouble, RemDouble,
    // Likewise, and `x` is the result for NaN.
    CompareLong, CompareFloat, CompareDouble,
    // `a = b op c`, where `c` is a signed number.
    AddIntSmall, MulIntSmall, ShlIntSmall, ShrIntSmall, UshrIntSmall, AndIntSmall, OrIntSmall,
    ShlLongSmall, ShrLongSmall, UshrLongSmall,
    // `a = op b`.
    NegInt, NegLong, NegFloat, NegDouble,
    IntToLong, IntToFloat, IntToDouble, IntToByte, IntToChar, IntToShort,
    LongToInt, LongToFloat, LongToDouble,
    FloatToInt, FloatToLong, FloatToDouble,
    DoubleToInt, DoubleToLong, DoubleToFloat,

    // Jump by the distance if `a op b`.
    IfEq, IfNe, IfLt, IfGe, IfGt, IfLe,
    // Likewise, where `b` is a signed number.
    IfEqSmall, IfNeSmall, IfLtSmall, IfGeSmall, IfGtSmall, IfLeSmall,
    /// Jumps by the [distance](Instruction::distance).
    Goto,
    /// Jumps to a [`Loop`](Self::Loop), and does its work without another dispatch.
    GotoLoop,
    /// Starts a loop header: counts a turn, and polls. `x` says whether the operand stack is empty.
    Loop,
    /// Jumps to the bytecode index in `a`.
    Ret,
    /// Selects by `a` among the `c` [cases](Self::Case) that follow, or else the one after them.
    TableSwitch,
    /// Likewise, when the keys ascend with gaps.
    LookupSwitch,
    /// Data: a [key](Instruction::key) and a distance.
    Case,

    /// Returns `a`.
    Return,
    /// Returns the lowest bit of `a`.
    ReturnBoolean,
    /// Returns nothing. `x` says whether the method is a constructor.
    ReturnVoid,
    /// Registers local 0 for finalization, if its class asks for that.
    RegisterFinalizer,
    /// Throws `a`.
    Throw,

    /// `a =` the length of `b`.
    ArrayLength,
    // `a = b[c]`.
    LoadByte, LoadChar, LoadShort, LoadInt, LoadLong,
    // `b[c] = a`.
    StoreByte, StoreShort, StoreInt, StoreLong, StoreReference,

    // `a =` the field at link slot `c` of object `b`. Plain `GetField` has the type in `x`.
    GetField, GetFieldByte, GetFieldInt, GetFieldLong,
    // Stores `a` likewise. `x` has the type, and perhaps `IN_CONSTRUCTOR`.
    PutField, PutFieldInt, PutFieldReference,
    // The same for static fields.
    GetStatic, GetStaticInt, PutStatic,

    // `a =` the result of the method at link slot `c`, whose arguments are in the slots from `b` on.
    InvokeStatic, InvokeSpecial, InvokeVirtual, InvokeInterface,
    /// Likewise for `Object.<init>`, which is mostly not worth a frame.
    InvokeObjectConstructor,
    /// Likewise for a call that may take an appendix, for which the slot after the arguments is free.
    InvokeLinked,
    /// Likewise for `invokedynamic`.
    InvokeDynamic,

    /// `a =` an instance of the class at link slot `c`.
    New,
    /// `a =` an array of length `b`, with elements of the type in `x`.
    NewPrimitiveArray,
    /// `a =` an array of length `b`, with elements of the class at link slot `c`.
    NewReferenceArray,
    /// `a =` whatever the bytecode allocates. Any lengths are in the slots from `b` on.
    Allocate,
    /// Checks `b` against the class at link slot `c`.
    CheckCast,
    /// `a =` whether `b` is an instance of the class at link slot `c`.
    InstanceOf,
    /// Locks `a`.
    MonitorEnter,
    /// Unlocks `a`.
    MonitorExit,

    /// Tells the observer that a bytecode is about to run. `x` says whether the method is the class library's.
    Observe,
}

/// The stack operations that move slots which are in use.
pub const SHUFFLES: [classfile::bytecode::StackOp; 5] = {
    use classfile::bytecode::StackOp::*;
    [DupX1, DupX2, Dup2X1, Dup2X2, Swap]
};

/// Marks, beside the type, a `putfield` that may write a final field.
pub const IN_CONSTRUCTOR: u8 = 0x80;

/// One instruction. The fields are so ordered that each wider operand is one load.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C, align(8))]
pub struct Instruction {
    pub op: Op,
    pub x: u8,
    pub c: u16,
    pub b: u16,
    pub a: u16,
}

impl Instruction {
    pub fn new(op: Op, a: u16, b: u16, c: u16) -> Self {
        Self { op, x: 0, c, b, a }
    }

    pub fn with_x(self, x: impl Into<u8>) -> Self {
        Self { x: x.into(), ..self }
    }

    pub fn with_constant(op: Op, a: u16, constant: u32) -> Self {
        Self::new(op, a, (constant >> 16) as u16, constant as u16)
    }

    pub fn case(key: i32) -> Self {
        Self::new(Op::Case, (key >> 16) as u16, key as u16, 0)
    }

    /// `b` and `c` together.
    #[inline(always)]
    pub fn constant(&self) -> u32 {
        u32::from(self.b) << 16 | u32::from(self.c)
    }

    /// `a` and `b` together.
    #[inline(always)]
    pub fn key(&self) -> i32 {
        i32::from(self.a) << 16 | i32::from(self.b)
    }

    /// `c` and `x` together: how many instructions away a jump's target is.
    #[inline(always)]
    pub fn distance(&self) -> isize {
        let [low, high] = self.c.to_le_bytes();
        (i32::from_le_bytes([self.op as u8, self.x, low, high]) >> 8) as isize
    }

    pub fn set_distance(&mut self, distance: isize) {
        (self.x, self.c) = (distance as u8, (distance >> 8) as u16);
    }

    /// The type in `x`.
    #[inline(always)]
    pub fn basic_type(&self) -> BasicType {
        BasicType::from_array_code(self.x & !IN_CONSTRUCTOR).unwrap_or(BasicType::Reference)
    }
}
