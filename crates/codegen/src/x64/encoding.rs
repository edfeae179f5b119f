//! Registers, operands, and the bytes of instructions.

use crate::Symbol;
use crate::cpu::Fixup;

/// A general register, by its number in instructions, or a vector register, by that plus 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RBX: Reg = Reg(3);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);
pub const R8: Reg = Reg(8);
pub const R9: Reg = Reg(9);
pub const R10: Reg = Reg(10);
/// Holds no value, so any short sequence may use it.
pub const SCRATCH: Reg = Reg(11);
pub const THREAD: Reg = Reg(15);
pub const XMM0: Reg = Reg(16);
pub const FLOAT_SCRATCH: Reg = Reg(31);

impl Reg {
    pub fn is_float(self) -> bool {
        self.0 >= XMM0.0
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Its bit in a set of registers.
    pub const fn bit(self) -> u32 {
        1 << self.0
    }

    /// The memory this many bytes past the address that it holds.
    pub fn at(self, offset: u32) -> Mem {
        Mem { base: Base::Register(self), index: None, offset: offset as i32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Zero,
    Register(Reg),
    /// Relative to the instruction, so there can be no index. So too for the next.
    Symbol(Symbol),
    /// This entry of the data that follows the code.
    Literal(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mem {
    pub base: Base,
    /// A register, and how far it is shifted left.
    pub index: Option<(Reg, u32)>,
    pub offset: i32,
}

impl Mem {
    pub fn of(symbol: Symbol) -> Mem {
        Mem { base: Base::Symbol(symbol), index: None, offset: 0 }
    }

    /// The address that is a register shifted left.
    pub fn scaled(index: Reg, shift: u32) -> Mem {
        Mem { base: Base::Zero, index: Some((index, shift)), offset: 0 }
    }

    pub fn indexed(self, index: Reg, shift: u32) -> Mem {
        Mem { index: Some((index, shift)), ..self }
    }

    pub fn plus(self, bytes: u32) -> Mem {
        Mem { offset: self.offset.wrapping_add_unsigned(bytes), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Reg(Reg),
    Mem(Mem),
}

/// The second operand of a move or of arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Operand(Operand),
    Number(i32),
    /// The address of something near.
    Address(Symbol),
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Operand {
        Operand::Reg(register)
    }
}

impl From<Mem> for Operand {
    fn from(memory: Mem) -> Operand {
        Operand::Mem(memory)
    }
}

impl<T: Into<Operand>> From<T> for Input {
    fn from(operand: T) -> Input {
        Input::Operand(operand.into())
    }
}

/// The width of an operand. For a float, `Int` and `Long` are single and double precision.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Size {
    Byte,
    Short,
    Int,
    Long,
}

impl Size {
    pub fn bits(self) -> u32 {
        8 << self as u32
    }
}

/// A condition code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cc(pub u8);

impl Cc {
    pub const OVERFLOW: Cc = Cc(0);
    pub const BELOW: Cc = Cc(2);
    pub const ABOVE_OR_EQUAL: Cc = Cc(3);
    pub const EQUAL: Cc = Cc(4);
    pub const NOT_EQUAL: Cc = Cc(5);
    pub const BELOW_OR_EQUAL: Cc = Cc(6);
    pub const ABOVE: Cc = Cc(7);
    pub const NEGATIVE: Cc = Cc(8);
    pub const UNORDERED: Cc = Cc(10);
    pub const LESS: Cc = Cc(12);
    pub const GREATER_OR_EQUAL: Cc = Cc(13);
    pub const LESS_OR_EQUAL: Cc = Cc(14);
    pub const GREATER: Cc = Cc(15);

    /// The same condition, for the operands in the other order.
    pub fn swapped(self) -> Cc {
        match self {
            Cc::BELOW => Cc::ABOVE,
            Cc::BELOW_OR_EQUAL => Cc::ABOVE_OR_EQUAL,
            Cc::LESS => Cc::GREATER,
            Cc::LESS_OR_EQUAL => Cc::GREATER_OR_EQUAL,
            _ => self,
        }
    }
}

impl std::ops::Not for Cc {
    type Output = Cc;

    fn not(self) -> Cc {
        Cc(self.0 ^ 1)
    }
}

/// The operations that share the encodings of `add`.
#[derive(Clone, Copy, PartialEq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

/// The operations on one operand, or on that and `rdx:rax`.
#[derive(Clone, Copy)]
pub enum Single {
    Not = 2,
    Negate = 3,
    UnsignedMultiply = 4,
    Multiply = 5,
    Divide = 7,
}

/// An opcode with a VEX prefix: the legacy prefix that it implies, its map, and its last byte.
#[derive(Clone, Copy)]
pub struct Vex(pub u8, pub u8, pub u8);

impl Vex {
    /// An operation on one float.
    pub fn scalar(size: Size, opcode: u8) -> Vex {
        Vex(if size == Size::Long { 0xF2 } else { 0xF3 }, 1, opcode)
    }

    /// An operation on all the floats of a register, or one that is encoded like those.
    pub fn packed(size: Size, opcode: u8) -> Vex {
        Vex(if size == Size::Long { 0x66 } else { 0 }, 1, opcode)
    }
}

/// Something in the bytes that only layout or linking can settle.
#[derive(Clone, Copy)]
pub enum Patch {
    Symbol(Fixup, Symbol, i32),
    /// A relative address, with its addend.
    Literal(u32, i32),
    /// The relative address of a call of the runtime, which is this site.
    Exit(u32),
    /// No bytes: here is the return address of this site.
    Site(u32),
    /// No bytes: the one before is the offset of a field of the TLAB, for the allocation that is this site.
    Buffer(u32),
}

#[derive(Default)]
pub struct Asm {
    pub bytes: Vec<u8>,
    /// In order, with their offsets.
    pub patches: Vec<(u32, Patch)>,
}

impl Asm {
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn patched(&mut self, patch: Patch) {
        self.patches.push((self.offset(), patch));
        self.raw(&[0; 4]);
    }

    /// The last bytes of an instruction. A relative address before them is measured from their end.
    pub fn immediate(&mut self, size: Size, number: i32) {
        let (length, offset) = (size.bits().min(32) / 8, self.offset());
        if let Some((at, Patch::Symbol(Fixup::X86Relative32, _, addend) | Patch::Literal(_, addend))) =
            self.patches.last_mut()
            && *at + 4 == offset
        {
            *addend -= length as i32;
        }
        self.raw(&number.to_le_bytes()[..length as usize]);
    }

    fn address(&mut self, symbol: Symbol) {
        self.immediate(Size::Int, 0);
        self.patches.push((self.offset() - 4, Patch::Symbol(Fixup::Absolute32, symbol, 0)));
    }

    /// The bits of a REX prefix that extend the numbers of the registers.
    fn extensions(register: u8, operand: Operand) -> u8 {
        let high = |register: Reg| register.0 >> 3 & 1;
        let (index, base) = match operand {
            Operand::Reg(base) => (0, high(base)),
            Operand::Mem(Mem { base, index, .. }) => (
                index.map_or(0, |index| high(index.0)),
                if let Base::Register(base) = base { high(base) } else { 0 },
            ),
        };
        high(Reg(register)) << 2 | index << 1 | base
    }

    fn operands(&mut self, register: u8, operand: Operand) {
        const WITH_INDEX: u8 = 4;
        const NO_BASE: u8 = 5;
        let modrm = |mode: u8, rm: u8| mode << 6 | (register & 7) << 3 | rm & 7;
        let Mem { base, index, offset } = match operand {
            Operand::Reg(other) => return self.raw(&[modrm(3, other.0)]),
            Operand::Mem(memory) => memory,
        };
        let (index_register, shift) = index.unwrap_or((RSP, 0));
        let sib = |base: u8| (shift as u8) << 6 | (index_register.0 & 7) << 3 | base & 7;
        match base {
            Base::Zero => {
                self.raw(&[modrm(0, WITH_INDEX), sib(NO_BASE)]);
                self.raw(&offset.to_le_bytes());
            }
            Base::Symbol(symbol) => {
                self.raw(&[modrm(0, NO_BASE)]);
                self.patched(Patch::Symbol(Fixup::X86Relative32, symbol, offset - 4));
            }
            Base::Literal(number) => {
                self.raw(&[modrm(0, NO_BASE)]);
                self.patched(Patch::Literal(number, offset - 4));
            }
            Base::Register(Reg(base)) => {
                let (mode, length) = match offset {
                    0 if base & 7 != NO_BASE => (0, 0),
                    -128..=127 => (1, 1),
                    _ => (2, 4),
                };
                if index.is_some() || base & 7 == WITH_INDEX {
                    self.raw(&[modrm(mode, WITH_INDEX), sib(base)]);
                } else {
                    self.raw(&[modrm(mode, base)]);
                }
                self.raw(&offset.to_le_bytes()[..length]);
            }
        }
    }

    /// An instruction with a register, or more of its opcode, and another operand.
    pub fn op(&mut self, size: Size, opcode: &[u8], register: u8, operand: impl Into<Operand>) {
        let operand = operand.into();
        if size == Size::Short {
            self.raw(&[0x66]);
        }
        let rex = Asm::extensions(register, operand) | u8::from(size == Size::Long) << 3;
        // Without a prefix, the numbers 4 to 7 name other bytes.
        let names_byte = size == Size::Byte && (register >= 4 || matches!(operand, Operand::Reg(Reg(4..))));
        if rex != 0 || names_byte {
            self.raw(&[0x40 | rex]);
        }
        self.raw(opcode);
        self.operands(register, operand);
    }

    /// One of the many instructions whose form for bytes has the opcode before that for the other sizes.
    pub fn sized(&mut self, size: Size, opcode: u8, register: u8, operand: impl Into<Operand>) {
        self.op(size, &[opcode - u8::from(size == Size::Byte)], register, operand);
    }

    /// An instruction with a VEX prefix. One with no `other` register takes [`XMM0`] for it.
    pub fn vex(
        &mut self,
        opcode: Vex,
        is_wide: bool,
        register: Reg,
        other: Reg,
        operand: impl Into<Operand>,
    ) {
        self.vex_of_length(opcode, is_wide, false, register, other, operand.into());
    }

    /// As [`Self::vex`], on 256 bits if `is_long`.
    pub fn vex_of_length(
        &mut self,
        Vex(prefix, map, opcode): Vex,
        is_wide: bool,
        is_long: bool,
        register: Reg,
        other: Reg,
        operand: Operand,
    ) {
        let prefix = [0, 0x66, 0xF3, 0xF2].iter().position(|&known| known == prefix).expect("it is a prefix");
        let inverted = !Asm::extensions(register.0, operand) & 7;
        let last = (!other.0 & 15) << 3 | u8::from(is_long) << 2 | prefix as u8;
        if map == 1 && !is_wide && inverted & 3 == 3 {
            self.raw(&[0xC5, (inverted & 4) << 5 | last, opcode]);
        } else {
            self.raw(&[0xC4, inverted << 5 | map, u8::from(is_wide) << 7 | last, opcode]);
        }
        self.operands(register.0, operand);
    }

    /// An instruction that has its register in its opcode.
    pub fn short(&mut self, size: Size, opcode: &[u8], register: Reg) {
        let rex = u8::from(size == Size::Long) << 3 | register.0 >> 3;
        if rex != 0 {
            self.raw(&[0x40 | rex]);
        }
        self.raw(opcode);
        *self.bytes.last_mut().expect("there is an opcode") |= register.0 & 7;
    }

    /// Copies between registers of either kind, memory and constants. It leaves the flags alone.
    pub fn mov(&mut self, size: Size, to: impl Into<Operand>, from: impl Into<Input>) {
        use Operand::{Mem, Reg};
        let is_wide = size == Size::Long;
        match (to.into(), from.into()) {
            (Reg(to), Input::Operand(Reg(from))) if from.is_float() && to.is_float() => {
                self.vex(Vex(0, 1, 0x28), false, to, XMM0, from);
            }
            (Reg(to), Input::Operand(Reg(from))) if to.is_float() => {
                self.vex(Vex(0x66, 1, 0x6E), is_wide, to, XMM0, from);
            }
            (Reg(to), Input::Operand(Reg(from))) if from.is_float() => {
                self.vex(Vex(0x66, 1, 0x7E), is_wide, from, XMM0, to);
            }
            (Reg(to), Input::Operand(from)) if to.is_float() => {
                self.vex(Vex::scalar(size, 0x10), false, to, XMM0, from);
            }
            (to, Input::Operand(Reg(from))) if from.is_float() => {
                self.vex(Vex::scalar(size, 0x11), false, from, XMM0, to);
            }
            (Reg(to), Input::Operand(from)) => self.sized(size, 0x8B, to.0, from),
            (to, Input::Operand(Reg(from))) => self.sized(size, 0x89, from.0, to),
            (Mem(_), Input::Operand(from)) => unreachable!("{from:?} cannot be copied to memory"),
            (Reg(to), Input::Number(number)) if !is_wide || number >= 0 => {
                self.short(Size::Int, &[0xB8], to);
                self.immediate(Size::Int, number);
            }
            (Reg(to), Input::Address(symbol)) => {
                self.short(Size::Int, &[0xB8], to);
                self.address(symbol);
            }
            (to, Input::Number(number)) => {
                self.sized(size, 0xC7, 0, to);
                self.immediate(size, number);
            }
            (to, Input::Address(symbol)) => {
                self.sized(size, 0xC7, 0, to);
                self.address(symbol);
            }
        }
    }

    /// A move that is left out if it would change nothing but the unused half of the register.
    pub fn copy(&mut self, size: Size, to: Reg, from: impl Into<Input>) {
        let from = from.into();
        if from != to.into() {
            self.mov(size, to, from);
        }
    }

    pub fn mov_long(&mut self, to: Reg, number: i64) {
        if let Ok(number) = u32::try_from(number) {
            self.mov(Size::Int, to, Input::Number(number as i32));
        } else if let Ok(number) = i32::try_from(number) {
            self.mov(Size::Long, to, Input::Number(number));
        } else {
            self.short(Size::Long, &[0xB8], to);
            self.raw(&number.to_le_bytes());
        }
    }

    /// Loads an address that may need all 64 bits.
    pub fn mov_far(&mut self, to: Reg, symbol: Symbol) {
        self.short(Size::Long, &[0xB8], to);
        self.patched(Patch::Symbol(Fixup::Absolute64, symbol, 0));
        self.raw(&[0; 4]);
    }

    /// Zeroes a register, and changes the flags if it is a general one.
    pub fn clear(&mut self, register: Reg) {
        if register.is_float() {
            self.vex(Vex(0, 1, 0x57), false, register, register, register);
        } else {
            self.alu(Alu::Xor, Size::Int, register, register);
        }
    }

    /// Widens a byte or a short to an `int`.
    pub fn extend(&mut self, size: Size, is_signed: bool, to: Reg, from: impl Into<Operand>) {
        let (from, opcode) = (from.into(), 0xB6 | u8::from(is_signed) << 3 | u8::from(size == Size::Short));
        let names_byte = size == Size::Byte && matches!(from, Operand::Reg(_));
        self.op(if names_byte { Size::Byte } else { Size::Int }, &[0x0F, opcode], to.0, from);
    }

    /// Widens an `int` to a `long`.
    pub fn sign_extend(&mut self, to: Reg, from: impl Into<Operand>) {
        self.op(Size::Long, &[0x63], to.0, from);
    }

    pub fn lea(&mut self, size: Size, to: Reg, address: Mem) {
        self.op(size, &[0x8D], to.0, address);
    }

    pub fn alu(&mut self, op: Alu, size: Size, left: impl Into<Operand>, right: impl Into<Input>) {
        let (left, right, code) = (left.into(), right.into(), op as u8);
        match (left, right) {
            (Operand::Mem(_), Input::Number(number)) if size == Size::Byte => {
                self.op(Size::Int, &[0x80], code, left);
                self.immediate(size, number);
            }
            (Operand::Reg(left), Input::Operand(right)) => self.sized(size, code << 3 | 3, left.0, right),
            (_, Input::Operand(Operand::Reg(right))) => self.sized(size, code << 3 | 1, right.0, left),
            (_, Input::Operand(right)) => unreachable!("{left:?} and {right:?} are both in memory"),
            (Operand::Reg(left), Input::Number(0)) if op == Alu::Cmp => self.test(size, left, left),
            (_, Input::Number(number @ -128..=127)) if size != Size::Byte => {
                self.op(size, &[0x83], code, left);
                self.immediate(Size::Byte, number);
            }
            _ => {
                if left == RAX.into() && size == Size::Int {
                    self.raw(&[code << 3 | 5]);
                } else {
                    self.sized(size, 0x81, code, left);
                }
                match right {
                    Input::Address(symbol) => self.address(symbol),
                    Input::Number(number) => self.immediate(size, number),
                    Input::Operand(_) => unreachable!("it is a constant"),
                }
            }
        }
    }

    /// Sets the flags by the bits that the operands have in common. The second is a register or a number.
    pub fn test(&mut self, size: Size, left: impl Into<Operand>, right: impl Into<Input>) {
        match right.into() {
            Input::Operand(Operand::Reg(right)) => self.sized(size, 0x85, right.0, left),
            Input::Number(number) => {
                let size = if (0..128).contains(&number) { Size::Byte } else { size };
                self.sized(size, 0xF7, 0, left);
                self.immediate(size, number);
            }
            other => unreachable!("{other:?} cannot be a mask"),
        }
    }

    pub fn shift(&mut self, op: Shift, size: Size, operand: impl Into<Operand>, count: u32) {
        self.op(size, &[0xC1], op as u8, operand);
        self.immediate(Size::Byte, count as i32);
    }

    /// Shifts by a register, and leaves the flags alone.
    pub fn shift_by(&mut self, op: Shift, size: Size, to: Reg, from: impl Into<Operand>, count: Reg) {
        let prefix = match op {
            Shift::Left => 0x66,
            Shift::Right => 0xF2,
            Shift::SignedRight => 0xF3,
        };
        self.vex(Vex(prefix, 2, 0xF7), size == Size::Long, to, count, from);
    }

    /// Leaves the flags alone.
    pub fn rotate_right(&mut self, size: Size, to: Reg, from: impl Into<Operand>, count: u32) {
        self.vex(Vex(0xF2, 3, 0xF0), size == Size::Long, to, XMM0, from);
        self.immediate(Size::Byte, (count % size.bits()) as i32);
    }

    pub fn single(&mut self, op: Single, size: Size, operand: impl Into<Operand>) {
        self.op(size, &[0xF7], op as u8, operand);
    }

    pub fn multiply(&mut self, size: Size, left: Reg, right: impl Into<Operand>) {
        self.op(size, &[0x0F, 0xAF], left.0, right);
    }

    pub fn multiply_by(&mut self, size: Size, to: Reg, from: impl Into<Operand>, factor: i32) {
        let is_short = i8::try_from(factor).is_ok();
        self.op(size, &[if is_short { 0x6B } else { 0x69 }], to.0, from);
        self.immediate(if is_short { Size::Byte } else { Size::Int }, factor);
    }

    pub fn move_if(&mut self, cc: Cc, size: Size, to: Reg, from: impl Into<Operand>) {
        self.op(size, &[0x0F, 0x40 | cc.0], to.0, from);
    }

    /// Makes a register 1 if the condition holds, else 0.
    pub fn set_if(&mut self, cc: Cc, to: Reg) {
        self.op(Size::Byte, &[0x0F, 0x90 | cc.0], 0, to);
        self.extend(Size::Byte, false, to, to);
    }

    /// An update of memory with the `lock` prefix.
    pub fn locked(&mut self, size: Size, opcode: u8, memory: Mem, register: Reg) {
        self.raw(&[0xF0]);
        self.op(size, &[0x0F, opcode], register.0, memory);
    }

    pub fn compare_exchange(&mut self, size: Size, memory: Mem, new: Reg) {
        self.locked(size, 0xB1, memory, new);
    }

    pub fn call_register(&mut self, target: Reg) {
        self.op(Size::Int, &[0xFF], 2, target);
    }

    pub fn call(&mut self, symbol: Symbol) {
        if symbol.is_near() {
            self.raw(&[0xE8]);
            self.patched(Patch::Symbol(Fixup::X86Relative32, symbol, -4));
        } else {
            self.mov_far(RAX, symbol);
            self.call_register(RAX);
        }
    }

    pub fn call_literal(&mut self, number: u32) {
        self.raw(&[0xE8]);
        self.patched(Patch::Literal(number, -4));
    }

    /// Branches to a call of the runtime.
    pub fn exit_if(&mut self, cc: Cc, site: u32) {
        self.raw(&[0x0F, 0x80 | cc.0]);
        self.patched(Patch::Exit(site));
    }

    /// Jumps over a few instructions if the condition holds.
    pub fn skip_if(&mut self, cc: Cc, skipped: impl FnOnce(&mut Asm)) {
        self.raw(&[0x70 | cc.0, 0]);
        let start = self.bytes.len();
        skipped(self);
        self.bytes[start - 1] = i8::try_from(self.bytes.len() - start).expect("they are few") as u8;
    }

    /// Jumps back over a few instructions, to an earlier [`Self::offset`], if the condition holds.
    pub fn repeat_if(&mut self, cc: Cc, start: u32) {
        let distance = i8::try_from(i64::from(start) - i64::from(self.offset() + 2)).expect("they are few");
        self.raw(&[0x70 | cc.0, distance as u8]);
    }
}
