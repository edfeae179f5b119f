//! Which operation serves a bytecode of a given type.

use classfile::bytecode::{BinaryOp, Condition};
use classfile::{BasicType, Kind};

use crate::instruction::Op::{self, *};

/// Each row is in the order of [`BinaryOp`].
#[rustfmt::skip]
pub fn binary(op: BinaryOp, kind: Kind) -> Op {
    let row: &[Op] = match kind {
        Kind::Long => &[AddLong, SubLong, MulLong, DivLong, RemLong, ShlLong, ShrLong, UshrLong, AndLong, OrLong, XorLong],
        Kind::Float => &[AddFloat, SubFloat, MulFloat, DivFloat, RemFloat],
        Kind::Double => &[AddDouble, SubDouble, MulDouble, DivDouble, RemDouble],
        _ => &[AddInt, SubInt, MulInt, DivInt, RemInt, ShlInt, ShrInt, UshrInt, AndInt, OrInt, XorInt],
    };
    row[op as usize]
}

/// The form that takes a small constant. For a subtraction, the constant must be negated.
pub fn binary_small(op: BinaryOp, kind: Kind) -> Option<Op> {
    Some(match (kind, op) {
        (Kind::Int, BinaryOp::Add | BinaryOp::Sub) => AddIntSmall,
        (Kind::Int, BinaryOp::Mul) => MulIntSmall,
        (Kind::Int, BinaryOp::Shl) => ShlIntSmall,
        (Kind::Int, BinaryOp::Shr) => ShrIntSmall,
        (Kind::Int, BinaryOp::Ushr) => UshrIntSmall,
        (Kind::Int, BinaryOp::And) => AndIntSmall,
        (Kind::Int, BinaryOp::Or) => OrIntSmall,
        (Kind::Long, BinaryOp::Shl) => ShlLongSmall,
        (Kind::Long, BinaryOp::Shr) => ShrLongSmall,
        (Kind::Long, BinaryOp::Ushr) => UshrLongSmall,
        _ => return None,
    })
}

pub fn negate(kind: Kind) -> Op {
    [NegInt, NegLong, NegFloat, NegDouble][kind as usize]
}

pub fn compare(kind: Kind) -> Op {
    match kind {
        Kind::Float => CompareFloat,
        Kind::Double => CompareDouble,
        _ => CompareLong,
    }
}

pub fn convert(from: Kind, to: BasicType) -> Op {
    match (from, to) {
        (Kind::Int, BasicType::Long) => IntToLong,
        (Kind::Int, BasicType::Float) => IntToFloat,
        (Kind::Int, BasicType::Double) => IntToDouble,
        (Kind::Int, BasicType::Byte) => IntToByte,
        (Kind::Int, BasicType::Char) => IntToChar,
        (Kind::Int, BasicType::Short) => IntToShort,
        (Kind::Long, BasicType::Int) => LongToInt,
        (Kind::Long, BasicType::Float) => LongToFloat,
        (Kind::Long, BasicType::Double) => LongToDouble,
        (Kind::Float, BasicType::Int) => FloatToInt,
        (Kind::Float, BasicType::Long) => FloatToLong,
        (Kind::Float, BasicType::Double) => FloatToDouble,
        (Kind::Double, BasicType::Int) => DoubleToInt,
        (Kind::Double, BasicType::Long) => DoubleToLong,
        (Kind::Double, BasicType::Float) => DoubleToFloat,
        _ => unreachable!("no bytecode converts {from:?} to {to:?}"),
    }
}

pub fn branch(condition: Condition) -> Op {
    [IfEq, IfNe, IfLt, IfGe, IfGt, IfLe][condition as usize]
}

pub fn branch_small(condition: Condition) -> Op {
    [IfEqSmall, IfNeSmall, IfLtSmall, IfGeSmall, IfGtSmall, IfLeSmall][condition as usize]
}

pub fn array_load(element: BasicType) -> Op {
    match element.size() {
        1 => LoadByte,
        2 if element == BasicType::Char => LoadChar,
        2 => LoadShort,
        4 => LoadInt,
        _ => LoadLong,
    }
}

pub fn array_store(element: BasicType) -> Op {
    match element.size() {
        1 => StoreByte,
        2 => StoreShort,
        4 if element == BasicType::Reference => StoreReference,
        4 => StoreInt,
        _ => StoreLong,
    }
}

pub fn get_field(ty: BasicType) -> Op {
    match ty.size() {
        1 => GetFieldByte,
        4 => GetFieldInt,
        8 => GetFieldLong,
        _ => GetField,
    }
}

pub fn put_field(ty: BasicType) -> Op {
    match ty {
        BasicType::Reference => PutFieldReference,
        BasicType::Int | BasicType::Float => PutFieldInt,
        _ => PutField,
    }
}

pub fn get_static(ty: BasicType) -> Op {
    if ty.size() == 4 { GetStaticInt } else { GetStatic }
}
