//! From code bytes to [`Instruction`]s. Opcodes of a family are consecutive, so a table gives the operand.

use super::{BinaryOp, Condition, Instruction, InvokeKind, StackOp, Switch};
use crate::{BasicType, Kind};

/// Why bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The opcode is not assigned, or cannot follow `wide`.
    #[error("Bad instruction")]
    BadOpcode,
    /// The instruction runs past the end of the code.
    #[error("Code stops in the middle of an instruction")]
    Truncated,
    /// A switch has a negative size, or runs past the end of the code.
    #[error("Bad switch instruction")]
    BadSwitch,
    /// `newarray` names no primitive type.
    #[error("Illegal primitive array type")]
    BadArrayType,
}

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];

const ELEMENTS: [BasicType; 8] = {
    use BasicType::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};

const STACK_OPS: [StackOp; 9] = {
    use StackOp::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};

const ARITHMETIC: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];

const BITWISE: [BinaryOp; 6] =
    [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::Ushr, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor];

/// Three targets for each of `int`, `long`, `float` and `double`, then the narrowings of `int`.
const CONVERSIONS: [BasicType; 15] = {
    use BasicType::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short]
};

/// Decodes the instruction at `bci` of verified code, and gives the bci that follows it.
///
/// Panics if the bytes there are not an instruction.
#[inline]
pub fn decode(code: &[u8], bci: u32) -> (Instruction<'_>, u32) {
    try_decode(code, bci).expect("verified code decodes")
}

/// Decodes the instruction at `bci` of any bytes, and gives the bci that follows it.
///
/// Operands are not checked against the method: a branch target may be any number.
#[inline]
pub fn try_decode(code: &[u8], bci: u32) -> Result<(Instruction<'_>, u32), DecodeError> {
    use Instruction::*;

    let mut cursor = Cursor { code, position: bci as usize };
    let c = &mut cursor;
    let opcode = c.u8()?;
    let nth = |first: u8| usize::from(opcode - first);
    let near = |c: &mut Cursor| Ok(bci.wrapping_add_signed((c.u16()? as i16).into()));
    let far = |c: &mut Cursor| Ok(bci.wrapping_add_signed(i32::from_be_bytes(c.take()?)));
    let instruction = match opcode {
        0x00 => Nop,
        0x01 => ConstNull,
        0x02..=0x08 => ConstInt(i32::from(opcode) - 0x03),
        0x09..=0x0A => ConstLong((opcode - 0x09).into()),
        0x0B..=0x0D => ConstFloat((opcode - 0x0B).into()),
        0x0E..=0x0F => ConstDouble((opcode - 0x0E).into()),
        0x10 => ConstInt((c.u8()? as i8).into()),
        0x11 => ConstInt((c.u16()? as i16).into()),
        0x12 => Ldc(c.u8()?.into()),
        0x13 => Ldc(c.u16()?),
        0x14 => Ldc2(c.u16()?),
        0x15..=0x19 => Load(KINDS[nth(0x15)], c.u8()?.into()),
        0x1A..=0x2D => Load(KINDS[nth(0x1A) / 4], nth(0x1A) as u16 % 4),
        0x2E..=0x35 => ArrayLoad(ELEMENTS[nth(0x2E)]),
        0x36..=0x3A => Store(KINDS[nth(0x36)], c.u8()?.into()),
        0x3B..=0x4E => Store(KINDS[nth(0x3B) / 4], nth(0x3B) as u16 % 4),
        0x4F..=0x56 => ArrayStore(ELEMENTS[nth(0x4F)]),
        0x57..=0x5F => Stack(STACK_OPS[nth(0x57)]),
        0x60..=0x73 => Binary(ARITHMETIC[nth(0x60) / 4], KINDS[nth(0x60) % 4]),
        0x74..=0x77 => Negate(KINDS[nth(0x74)]),
        0x78..=0x83 => Binary(BITWISE[nth(0x78) / 2], KINDS[nth(0x78) % 2]),
        0x84 => Increment(c.u8()?.into(), (c.u8()? as i8).into()),
        0x85..=0x93 => Convert(KINDS[nth(0x85) / 3 % 4], CONVERSIONS[nth(0x85)]),
        0x94 => Compare(Kind::Long, 0),
        0x95 => Compare(Kind::Float, -1),
        0x96 => Compare(Kind::Float, 1),
        0x97 => Compare(Kind::Double, -1),
        0x98 => Compare(Kind::Double, 1),
        0x99..=0x9E => IfZero(Kind::Int, Condition::ALL[nth(0x99)], near(c)?),
        0x9F..=0xA4 => IfCompare(Kind::Int, Condition::ALL[nth(0x9F)], near(c)?),
        0xA5..=0xA6 => IfCompare(Kind::Reference, Condition::ALL[nth(0xA5)], near(c)?),
        0xA7 => Goto(near(c)?),
        0xA8 => Jsr(near(c)?),
        0xA9 => Ret(c.u8()?.into()),
        0xAA..=0xAB => {
            let (switch, next) =
                self::Switch::read(code, bci, opcode == 0xAA).ok_or(DecodeError::BadSwitch)?;
            return Ok((Switch(switch), next));
        }
        0xAC..=0xB0 => Return(Some(KINDS[nth(0xAC)])),
        0xB1 => Return(None),
        0xB2 => GetStatic(c.u16()?),
        0xB3 => PutStatic(c.u16()?),
        0xB4 => GetField(c.u16()?),
        0xB5 => PutField(c.u16()?),
        0xB6 => Invoke(InvokeKind::Virtual, c.u16()?),
        0xB7 => Invoke(InvokeKind::Special, c.u16()?),
        0xB8 => Invoke(InvokeKind::Static, c.u16()?),
        0xB9 => Invoke(InvokeKind::Interface, c.padded_index()?),
        0xBA => InvokeDynamic(c.padded_index()?),
        0xBB => New(c.u16()?),
        0xBC => NewArray(BasicType::from_array_code(c.u8()?).ok_or(DecodeError::BadArrayType)?),
        0xBD => NewReferenceArray(c.u16()?),
        0xBE => ArrayLength,
        0xBF => Throw,
        0xC0 => CheckCast(c.u16()?),
        0xC1 => InstanceOf(c.u16()?),
        0xC2 => MonitorEnter,
        0xC3 => MonitorExit,
        0xC4 => decode_wide(c)?,
        0xC5 => NewMultiArray(c.u16()?, c.u8()?),
        0xC6..=0xC7 => IfZero(Kind::Reference, Condition::ALL[nth(0xC6)], near(c)?),
        0xC8 => Goto(far(c)?),
        0xC9 => Jsr(far(c)?),
        _ => return Err(DecodeError::BadOpcode),
    };
    Ok((instruction, cursor.position as u32))
}

#[inline]
fn decode_wide(c: &mut Cursor) -> Result<Instruction<'static>, DecodeError> {
    Ok(match c.u8()? {
        opcode @ 0x15..=0x19 => Instruction::Load(KINDS[usize::from(opcode - 0x15)], c.u16()?),
        opcode @ 0x36..=0x3A => Instruction::Store(KINDS[usize::from(opcode - 0x36)], c.u16()?),
        0x84 => Instruction::Increment(c.u16()?, c.u16()? as i16),
        0xA9 => Instruction::Ret(c.u16()?),
        _ => return Err(DecodeError::BadOpcode),
    })
}

struct Cursor<'a> {
    code: &'a [u8],
    position: usize,
}

impl Cursor<'_> {
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let bytes = self.code.get(self.position..).and_then(<[u8]>::first_chunk);
        self.position += N;
        bytes.copied().ok_or(DecodeError::Truncated)
    }

    #[inline]
    fn u8(&mut self) -> Result<u8, DecodeError> {
        self.take().map(u8::from_be_bytes)
    }

    #[inline]
    fn u16(&mut self) -> Result<u16, DecodeError> {
        self.take().map(u16::from_be_bytes)
    }

    /// A pool index, followed by two bytes that only the verifier looks at.
    #[inline]
    fn padded_index(&mut self) -> Result<u16, DecodeError> {
        self.take().map(|[high, low, _, _]| u16::from_be_bytes([high, low]))
    }
}

/// Iterates over verified code in address order, giving `(bci, instruction, next bci)`.
#[inline]
pub fn instructions(code: &[u8]) -> Instructions<'_> {
    Instructions { code, bci: 0 }
}

/// The iterator that [`instructions`] returns.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    code: &'a [u8],
    bci: u32,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = (u32, Instruction<'a>, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let bci = self.bci;
        (bci < self.code.len() as u32).then(|| {
            let (instruction, next) = decode(self.code, bci);
            self.bci = next;
            (bci, instruction, next)
        })
    }
}
