//! The instructions for each step of a vector loop. A function gives `None` if the processor has none.

use optimizer::ir::{Binary, Cond, Elements, Kind, LaneTest, Unary, Vector, VectorOp, VectorStep};

use super::encoder::{Inst, M0F, M3A, M38, NONE, Operand, P66, PF2, PF3, Register};
use super::kernel::Kernel;

/// The mask of the lanes that pass a test.
const PASSING: Register = 2;

fn is_wide(kind: Kind) -> bool {
    kind.log_size() == 3
}

fn is_float(kind: Kind) -> bool {
    kind.ty().is_float()
}

/// An instruction that has a form for lanes of 32 bits and one for 64.
fn packed(map: u8, opcode: u8, kind: Kind) -> Inst {
    Inst::new(P66, map, opcode).wide(is_wide(kind))
}

/// The `ps` or the `pd` form of an instruction.
fn floating(opcode: u8, kind: Kind) -> Inst {
    Inst::new(if is_wide(kind) { P66 } else { NONE }, M0F, opcode).wide(is_wide(kind))
}

impl Kernel<'_> {
    fn has_avx512(&self) -> bool {
        self.shape.is_masked
    }

    fn if_avx512(&self, inst: Inst) -> Option<Inst> {
        self.has_avx512().then_some(inst)
    }

    pub fn step(&mut self, VectorStep { op, kind }: VectorStep, result: Register) -> Option<()> {
        let length = self.length(kind);
        let inst = match op {
            VectorOp::Splat(_) | VectorOp::Constant(_) => return Some(()),
            VectorOp::Turn => {
                self.emit(Inst::new(P66, M0F, 0x6E).on(16, result, 0, 0)); // vmovd from eax
                self.broadcast(kind, result, result.into());
                self.binary(Binary::Add, kind)?.on(length, result, result, self.lane_numbers)
            }
            VectorOp::Load(elements, test) => {
                let mask = self.mask_for(test)?;
                self.load(elements, kind).on(length, result, 0, self.address(elements)).zeroing(mask)
            }
            VectorOp::Store(elements, test, value) => {
                let mask = self.mask_for(test)?;
                self.store(elements, value, result).masked(mask)
            }
            VectorOp::Unary(op, a) => self.unary(op, kind)?.on(length, result, 0, self.register(a)),
            VectorOp::Binary(op, a, b) => {
                self.binary(op, kind)?.on(length, result, self.register(a), self.register(b))
            }
            VectorOp::Shift(op, a, count) => self.shift(op, kind, result, self.register(a), count)?,
            VectorOp::FusedMultiplyAdd(a, b, c) => {
                self.emit(self.copy(kind, result, c));
                packed(M38, 0xB8, kind).on(length, result, self.register(a), self.register(b)) // vfmadd231
            }
            VectorOp::Convert(a) => self.convert(kind, result, a)?,
            VectorOp::Bits(a) => self.copy(kind, result, a),
            VectorOp::Select(test, a, b) => {
                self.select(test, kind, result, [a, b].map(|side| self.register(side)))?
            }
            VectorOp::Reduce(op, a) => {
                self.binary(op, kind)?.on(length, result, result, self.register(a)).masked(self.mask)
            }
        };
        self.emit(inst);
        Some(())
    }

    pub fn broadcast(&mut self, kind: Kind, result: Register, source: Operand) {
        let opcode = [0x78, 0x79, 0x58, 0x59][kind.log_size() as usize];
        let inst = Inst::new(P66, M38, opcode).wide(is_wide(kind) && self.has_avx512());
        self.emit(inst.on(self.length(kind), result, 0, source));
    }

    fn copy(&self, kind: Kind, result: Register, source: Vector) -> Inst {
        Inst::new(P66, M0F, 0x6F).on(self.length(kind), result, 0, self.register(source)) // vmovdqa
    }

    /// `vmovdqu`, whose mask has a bit for each such lane.
    fn transfer(&self, opcode: u8, kind: Kind) -> Inst {
        let prefix = if kind.log_size() < 2 && self.has_avx512() { PF2 } else { PF3 };
        Inst::new(prefix, M0F, opcode).wide(kind.log_size() % 2 == 1)
    }

    fn load(&self, elements: Elements, kind: Kind) -> Inst {
        let widening = match (elements.kind.log_size(), kind.log_size()) {
            (0, 1) => 0,
            (0, 2) => 1,
            (1, 2) => 3,
            _ => return self.transfer(0x6F, kind),
        };
        let is_signed = matches!(elements.kind, Kind::Byte | Kind::Short);
        Inst::new(P66, M38, if is_signed { 0x20 } else { 0x30 } | widening) // vpmovsx or vpmovzx
    }

    fn store(&mut self, elements: Elements, value: Vector, spare: Register) -> Inst {
        let (kind, address) = (self.kind(value), self.address(elements));
        let (length, register) = (self.length(kind), self.register(value));
        let narrowing = match (elements.kind.log_size(), kind.log_size()) {
            (0, 1) => 0x30,
            (0, 2) => 0x31,
            (1, 2) => 0x33,
            _ => return self.transfer(0x7F, kind).on(length, register, 0, address),
        };
        if self.has_avx512() {
            return Inst::new(PF3, M38, narrowing).on(length, register, 0, address); // vpmovwb, vpmovdb or vpmovdw
        }
        // AVX2 narrows only with saturation, which leaves a sign-extended number alone.
        let dropped = (8 << kind.log_size()) - (8 << elements.kind.log_size());
        for (op, source) in [(Binary::Shl, register), (Binary::Shr, spare)] {
            self.emit(self.shift(op, kind, spare, source, dropped).expect("these lanes can be shifted"));
        }
        if length == 32 {
            self.emit(Inst::new(P66, M3A, 0x39).on(32, spare, 0, self.scratch).with(1)); // vextracti128
        }
        for size in (elements.kind.log_size()..kind.log_size()).rev() {
            self.emit(Inst::new(P66, M0F, [0x63, 0x6B][size as usize]).on(16, spare, spare, self.scratch)); // vpackss
        }
        match self.length(elements.kind) {
            16 => Inst::new(PF3, M0F, 0x7F),                     // vmovdqu
            bytes => Inst::new(P66, M0F, 0x7E).wide(bytes == 8), // vmovd or vmovq
        }
        .on(16, spare, 0, address)
    }

    fn unary(&self, op: Unary, kind: Kind) -> Option<Inst> {
        let round = |mode: u8| packed(M3A, 0x08 + u8::from(is_wide(kind)), kind).with(8 | mode);
        match op {
            Unary::Sqrt => Some(floating(0x51, kind)),
            Unary::Rint => Some(round(0)),
            Unary::Floor => Some(round(1)),
            Unary::Ceil => Some(round(2)),
            Unary::Abs if kind == Kind::Int => Some(packed(M38, 0x1E, kind)),
            Unary::Abs => self.if_avx512(packed(M38, 0x1F, kind)),
            Unary::BitCount => self.if_avx512(packed(M38, 0x55, kind)),
            Unary::LeadingZeros => self.if_avx512(packed(M38, 0x44, kind)),
            Unary::Neg | Unary::TrailingZeros | Unary::ReverseBytes => None,
        }
    }

    pub fn binary(&self, op: Binary, kind: Kind) -> Option<Inst> {
        use Binary::*;
        let size = kind.log_size() as usize;
        let (map, opcode) = match op {
            And => (M0F, 0xDB),
            Or => (M0F, 0xEB),
            Xor => (M0F, 0xEF),
            Add if is_float(kind) => return Some(floating(0x58, kind)),
            Sub if is_float(kind) => return Some(floating(0x5C, kind)),
            Mul if is_float(kind) => return Some(floating(0x59, kind)),
            Div if is_float(kind) => return Some(floating(0x5E, kind)),
            _ if is_float(kind) => return None,
            Add => (M0F, [0xFC, 0xFD, 0xFE, 0xD4][size]),
            Sub => (M0F, [0xF8, 0xF9, 0xFA, 0xFB][size]),
            Mul if kind == Kind::Short => (M0F, 0xD5),
            _ if size < 2 => return None,
            Shl => (M38, 0x47),
            Ushr => (M38, 0x45),
            _ if is_wide(kind) && !self.has_avx512() => return None,
            Shr => (M38, 0x46),
            Mul => (M38, 0x40),
            Min => (M38, 0x39),
            Max => (M38, 0x3D),
            _ => return None,
        };
        Some(packed(map, opcode, kind))
    }

    fn shift(&self, op: Binary, kind: Kind, result: Register, source: Register, count: u8) -> Option<Inst> {
        let opcode = match (op, kind) {
            (_, Kind::Byte) => return None,
            (Binary::Shr, Kind::Long) => self.has_avx512().then_some(0x72)?,
            _ => 0x70 + kind.log_size() as u8,
        };
        let extension = match op {
            Binary::Ushr => 2,
            Binary::Shr => 4,
            _ => 6,
        };
        Some(packed(M0F, opcode, kind).on(self.length(kind), extension, result, source).with(count))
    }

    fn convert(&mut self, to: Kind, result: Register, source: Vector) -> Option<Inst> {
        use Kind::*;
        let (from, source) = (self.kind(source), self.register(source));
        let length = self.length(from).max(self.length(to));
        let (prefix, map, opcode) = match (from, to) {
            (Long, Int) if self.has_avx512() => {
                return Some(Inst::new(PF3, M38, 0x35).on(length, source, 0, result));
            } // vpmovqd
            (Long, Int) => {
                self.emit(Inst::new(P66, M0F, 0x70).on(length, result, 0, source).with(0b1000)); // vpshufd
                return Some(packed(M3A, 0x00, Long).on(length, result, 0, result).with(0b1000)); // vpermq
            }
            (Int, Long) => (P66, M38, 0x25), // vpmovsxdq
            (Long, _) | (_, Long) if !self.has_avx512() => return None,
            (Int | Long, Float) => (NONE, M0F, 0x5B),
            (Int | Long, Double) => (PF3, M0F, 0xE6),
            (Float, Int) => (PF3, M0F, 0x5B),
            (Double, Int) => (P66, M0F, 0xE6),
            (Double, Long) => (P66, M0F, 0x7A),
            (Float, Double) => (NONE, M0F, 0x5A),
            (Double, Float) => (P66, M0F, 0x5A),
            _ => return None,
        };
        Some(Inst::new(prefix, map, opcode).wide(is_wide(from)).on(length, result, 0, source))
    }

    /// The comparison that takes its relation as an immediate.
    fn compare(&self, test: LaneTest, result: Register) -> Inst {
        let kind = self.kind(test.a);
        let (relation, is_unsigned) = match test.cond {
            Cond::Eq => (0, false),
            Cond::Lt => (1, false),
            Cond::Le => (2, false),
            Cond::Ne => (4, false),
            Cond::Below => (1, true),
            Cond::BelowOrEqual => (2, true),
        };
        let inst = if is_float(kind) {
            floating(0xC2, kind)
        } else {
            packed(M3A, 0x1F - u8::from(is_unsigned), kind)
        };
        let relation = if test.expect { relation } else { relation ^ 4 };
        inst.on(self.length(kind), result, self.register(test.a), self.register(test.b)).with(relation)
    }

    /// The mask of the lanes that have a turn and pass a test.
    fn mask_for(&mut self, test: Option<LaneTest>) -> Option<Register> {
        let Some(test) = test else { return Some(self.mask) };
        self.emit(self.if_avx512(self.compare(test, PASSING).masked(self.mask))?);
        Some(PASSING)
    }

    fn select(
        &mut self,
        test: LaneTest,
        kind: Kind,
        result: Register,
        [mut yes, mut no]: [Register; 2],
    ) -> Option<Inst> {
        let (tested, length) = (self.kind(test.a), self.length(kind));
        if self.has_avx512() {
            self.emit(self.compare(test, PASSING));
            return Some(packed(M38, 0x64, kind).on(length, result, no, yes).masked(PASSING)); // vpblendm
        }
        let (a, b) = (self.register(test.a), self.register(test.b));
        let comparison = match (test.cond, tested) {
            _ if tested.log_size() != kind.log_size() => return None,
            _ if is_float(tested) => self.compare(LaneTest { expect: true, ..test }, result),
            (Cond::Eq, Kind::Int) => Inst::new(P66, M0F, 0x76).on(length, result, a, b), // vpcmpeq
            (Cond::Eq, _) => Inst::new(P66, M38, 0x29).on(length, result, a, b),
            (Cond::Lt, Kind::Int) => Inst::new(P66, M0F, 0x66).on(length, result, b, a), // vpcmpgt
            (Cond::Lt, _) => Inst::new(P66, M38, 0x37).on(length, result, b, a),
            _ => return None,
        };
        self.emit(comparison);
        if !test.expect {
            (yes, no) = (no, yes);
        }
        Some(Inst::new(P66, M3A, 0x4C).on(length, result, no, yes).with(result << 4)) // vpblendvb
    }
}
