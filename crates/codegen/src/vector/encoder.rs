//! The bytes of x86-64 vector instructions, with the prefix of AVX2 (VEX) or of AVX-512 (EVEX).

/// A general or a vector register, by its number.
pub type Register = u8;

/// The opcode maps.
pub const M0F: u8 = 1;
pub const M38: u8 = 2;
pub const M3A: u8 = 3;
/// The legacy prefixes that an instruction implies.
pub const NONE: u8 = 0;
pub const P66: u8 = 1;
pub const PF3: u8 = 2;
pub const PF2: u8 = 3;

/// What the ModRM byte names besides a register.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    /// `[base + offset]`, plus `rax` shifted by this.
    Memory {
        base: Register,
        rax_shift: Option<u32>,
        offset: i32,
    },
    /// So many bytes into the constants behind the code. The instruction has no immediate.
    Constant(usize),
}

/// An instruction. `Inst::new(..).on(..)` makes one, and the other methods change it.
#[derive(Clone, Copy)]
pub struct Inst {
    prefix: u8,
    map: u8,
    opcode: u8,
    is_wide: bool,
    /// The length of the vector in bytes.
    length: u32,
    /// The operands in ModRM.reg, in the prefix, and in ModRM.rm.
    operands: (Register, Register, Operand),
    mask: Register,
    zeroes: bool,
    immediate: Option<u8>,
}

impl Inst {
    pub fn new(prefix: u8, map: u8, opcode: u8) -> Inst {
        let operands = (0, 0, Operand::Register(0));
        Inst {
            prefix,
            map,
            opcode,
            is_wide: false,
            length: 16,
            operands,
            mask: 0,
            zeroes: false,
            immediate: None,
        }
    }

    /// Sets the W bit, which mostly means lanes of 64 bits.
    pub fn wide(self, is_wide: bool) -> Inst {
        Inst { is_wide, ..self }
    }

    /// An instruction with only two operands has 0 for the middle one.
    pub fn on(self, length: u32, first: Register, middle: Register, last: impl Into<Operand>) -> Inst {
        Inst { length, operands: (first, middle, last.into()), ..self }
    }

    /// Leaves the other lanes as they were. Mask 0 has every lane.
    pub fn masked(self, mask: Register) -> Inst {
        Inst { mask, ..self }
    }

    /// Clears the other lanes.
    pub fn zeroing(self, mask: Register) -> Inst {
        Inst { mask, zeroes: mask != 0, ..self }
    }

    pub fn with(self, immediate: u8) -> Inst {
        Inst { immediate: Some(immediate), ..self }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    constants: Vec<u8>,
    /// The ends of the instructions that name constants.
    constant_uses: Vec<usize>,
}

/// Bit `n` of a register's number, at bit `to`, inverted as the prefixes have it.
fn inverted(register: Register, n: u8, to: u8) -> u8 {
    (!register >> n & 1) << to
}

impl Encoder {
    pub fn constant(&mut self, bytes: impl IntoIterator<Item = u8>) -> Operand {
        let offset = self.constants.len();
        self.constants.extend(bytes);
        Operand::Constant(offset)
    }

    pub fn vex(&mut self, inst: Inst) {
        let (first, middle, last) = inst.operands;
        self.bytes.extend([
            0xC4,
            inverted(first, 3, 7) | 1 << 6 | inverted(last.number(), 3, 5) | inst.map,
            u8::from(inst.is_wide) << 7
                | (!middle & 15) << 3
                | u8::from(inst.length == 32) << 2
                | inst.prefix,
        ]);
        self.finish(inst);
    }

    pub fn evex(&mut self, inst: Inst) {
        let (first, middle, last) = inst.operands;
        let last = last.number();
        let length = inst.length.ilog2() as u8 - 4;
        self.bytes.extend([
            0x62,
            inverted(first, 3, 7)
                | inverted(last, 4, 6)
                | inverted(last, 3, 5)
                | inverted(first, 4, 4)
                | inst.map,
            u8::from(inst.is_wide) << 7 | (!middle & 15) << 3 | 1 << 2 | inst.prefix,
            u8::from(inst.zeroes) << 7 | length << 5 | inverted(middle, 4, 3) | inst.mask,
        ]);
        self.finish(inst);
    }

    fn finish(&mut self, inst: Inst) {
        self.bytes.push(inst.opcode);
        self.operands(inst.operands.0, inst.operands.2);
        self.bytes.extend(inst.immediate);
    }

    /// An instruction on general registers of 64 bits.
    pub fn general(&mut self, opcode: u8, register: Register, other: Operand) {
        self.bytes.extend([0x48 | (register >> 3) << 2 | other.number() >> 3, opcode]);
        self.operands(register, other);
    }

    fn operands(&mut self, register: Register, other: Operand) {
        let register = (register & 7) << 3;
        match other {
            Operand::Register(other) => self.bytes.push(0xC0 | register | (other & 7)),
            Operand::Memory { base, rax_shift, offset } => {
                let index = rax_shift.map_or(0b100 << 3, |shift| (shift as u8) << 6);
                self.bytes.extend([0x84 | register, index | (base & 7)]);
                self.bytes.extend(offset.to_le_bytes());
            }
            Operand::Constant(offset) => {
                self.bytes.push(0x05 | register);
                self.bytes.extend((offset as u32).to_le_bytes());
                self.constant_uses.push(self.bytes.len());
            }
        }
    }

    /// A conditional jump whose target is yet to be [set](Self::point). Gives its end.
    pub fn jump_if(&mut self, condition: u8) -> usize {
        self.bytes.extend([0x0F, 0x80 | condition, 0, 0, 0, 0]);
        self.bytes.len()
    }

    /// Adds the distance to `target` to the four bytes that end at `end`.
    pub fn point(&mut self, end: usize, target: usize) {
        let field: &mut [u8; 4] = self.bytes[..end].last_chunk_mut().expect("there is an instruction");
        *field = (i32::from_le_bytes(*field) + target as i32 - end as i32).to_le_bytes();
    }

    /// Pads with instructions that do nothing.
    pub fn align(&mut self, alignment: usize) {
        let gap = self.bytes.len().next_multiple_of(alignment) - self.bytes.len();
        self.bytes.extend([0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0].repeat(gap / 8));
        self.bytes.extend([0x90].repeat(gap % 8));
    }

    /// The code, with its constants behind it.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align(8);
        for end in std::mem::take(&mut self.constant_uses) {
            self.point(end, self.bytes.len());
        }
        [self.bytes, self.constants].concat()
    }
}

impl Operand {
    /// The register whose high bits go into the prefix.
    fn number(self) -> Register {
        match self {
            Operand::Register(register) | Operand::Memory { base: register, .. } => register,
            Operand::Constant(_) => 0,
        }
    }
}
