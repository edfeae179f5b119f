//! The function that runs a vector loop.
//!
//! ```text
//!           point a register at each array; broadcast the invariants
//!           if there are many turns, go to `partial` with as many as align the first store
//! partial:  the steps, under a mask
//! whole:    the steps, for as long as a whole vector of turns is left
//!           go to `partial` with the rest, if there is any
//!           fold the lanes of the reduction
//! ```
//!
//! AVX2 has no masks, and so only `whole`. `rax` counts the turns that are done, and `rcx` has them all.

use optimizer::ir::{Binary, Elements, Kind, Vector, VectorOp, VectorShape, VectorStep, identity};

use super::ALIGNMENT;
use super::encoder::{Encoder, Inst, M0F, M3A, M38, NONE, Operand, P66, PF2, PF3, Register};

const RAX: Register = 0;
const RDX: Register = 2;
const RDI: Register = 7;
/// `rsi`, `rbx` and `r8` to `r14`.
const POINTERS: [Register; 9] = [6, 3, 8, 9, 10, 11, 12, 13, 14];
/// The mask of the lanes that have a turn.
const PARTIAL: Register = 1;
/// Aligning the stores pays from this many vectors on.
const MIN_VECTORS_TO_ALIGN: u32 = 4;

const IF_ZERO: u8 = 0x4;
const IF_NOT_ZERO: u8 = 0x5;
const IF_LESS: u8 = 0xC;
const IF_NOT_GREATER: u8 = 0xE;
const IF_GREATER: u8 = 0xF;

pub(super) struct Kernel<'a> {
    pub code: Encoder,
    steps: &'a [VectorStep],
    pub shape: VectorShape,
    /// The arguments that are the array and the index of each register of [`POINTERS`].
    pointers: Vec<(u8, u8)>,
    /// By step. That of a reduction holds what each lane has so far.
    registers: Vec<Register>,
    /// A register that no step has.
    pub scratch: Register,
    /// The numbers of the lanes, if a step needs them.
    pub lane_numbers: Register,
    /// The mask under which the steps are being made.
    pub mask: Register,
}

/// Gives `None` if the processor lacks an instruction or has too few registers.
pub(super) fn assemble(steps: &[VectorStep], shape: VectorShape, array_data: u32) -> Option<Vec<u8>> {
    let mut free: Vec<Register> = (0..if shape.is_masked { 32 } else { 16 }).rev().collect();
    let scratch = free.pop()?;
    let lane_numbers = if steps.iter().any(|step| step.op == VectorOp::Turn) { free.pop()? } else { scratch };
    let registers = allocate(steps, free)?;
    let (code, pointers) = Default::default();
    let mut kernel = Kernel { code, steps, shape, pointers, registers, scratch, lane_numbers, mask: 0 };
    kernel.prepare(array_data)?;
    if shape.is_masked { kernel.masked_loop() } else { kernel.whole_vectors() }?;
    kernel.fold()?;
    kernel.code.bytes.extend([0xC5, 0xF8, 0x77, 0xC3]); // vzeroupper; ret
    Some(kernel.code.into_bytes())
}

/// Gives each step a register that none of its operands has.
fn allocate(steps: &[VectorStep], mut free: Vec<Register>) -> Option<Vec<Register>> {
    let lasts = |step: &VectorStep| {
        matches!(step.op, VectorOp::Splat(_) | VectorOp::Constant(_) | VectorOp::Reduce(..))
    };
    let (mut registers, mut last_use) = (vec![0; steps.len()], Vec::from_iter(0..steps.len()));
    for (n, step) in steps.iter().enumerate() {
        step.op.operands().for_each(|operand| last_use[operand.index()] = n);
        if lasts(step) {
            registers[n] = free.pop()?;
        }
    }
    for n in (0..steps.len()).filter(|&n| !lasts(&steps[n])) {
        registers[n] = free.pop()?;
        free.extend(
            (0..=n).filter(|&dead| last_use[dead] == n && !lasts(&steps[dead])).map(|dead| registers[dead]),
        );
    }
    Some(registers)
}

fn argument(position: u8) -> Operand {
    Operand::Memory { base: RDI, rax_shift: None, offset: 8 * i32::from(position) }
}

impl Kernel<'_> {
    pub fn emit(&mut self, inst: Inst) {
        if self.shape.is_masked { self.code.evex(inst) } else { self.code.vex(inst) }
    }

    pub fn register(&self, vector: Vector) -> Register {
        self.registers[vector.index()]
    }

    pub fn kind(&self, vector: Vector) -> Kind {
        self.steps[vector.index()].kind
    }

    /// The bytes of a vector with such lanes.
    pub fn length(&self, kind: Kind) -> u32 {
        self.shape.lanes << kind.log_size()
    }

    /// The elements of the current turns.
    pub fn address(&self, elements: Elements) -> Operand {
        let position = self.pointers.iter().position(|&known| known == (elements.array, elements.index));
        let (base, shift) = (POINTERS[position.expect("it has a pointer")], elements.kind.log_size());
        Operand::Memory { base, rax_shift: Some(shift), offset: elements.offset << shift }
    }

    fn prepare(&mut self, array_data: u32) -> Option<()> {
        for (n, &VectorStep { op, kind }) in self.steps.iter().enumerate() {
            let source = match op {
                VectorOp::Load(elements, _) | VectorOp::Store(elements, ..) => {
                    self.point_at(elements, array_data)?;
                    continue;
                }
                VectorOp::Turn => {
                    let numbers = self.code.constant((0..self.shape.lanes).flat_map(u32::to_le_bytes));
                    self.emit(Inst::new(PF3, M0F, 0x6F).on(self.length(kind), self.lane_numbers, 0, numbers)); // vmovdqu
                    continue;
                }
                VectorOp::Splat(position) => argument(position),
                VectorOp::Constant(bits) => self.code.constant(bits.to_le_bytes()),
                VectorOp::Reduce(op, _) => self.code.constant(identity(op, kind).to_le_bytes()),
                _ => continue,
            };
            self.broadcast(kind, self.registers[n], source);
        }
        self.code.bytes.extend([0x8B, 0x0F, 0x31, 0xC0]); // mov ecx, [rdi]; xor eax, eax
        Some(())
    }

    fn point_at(&mut self, elements: Elements, array_data: u32) -> Option<()> {
        if !self.pointers.contains(&(elements.array, elements.index)) {
            let base = *POINTERS.get(self.pointers.len())?;
            self.pointers.push((elements.array, elements.index));
            let first = Operand::Memory {
                base,
                rax_shift: Some(elements.kind.log_size()),
                offset: array_data as i32,
            };
            self.code.general(0x8B, base, argument(elements.array)); // mov
            self.code.general(0x63, RAX, argument(elements.index)); // movsxd
            self.code.general(0x8D, base, first); // lea
        }
        Some(())
    }

    fn body(&mut self, mask: Register) -> Option<()> {
        self.mask = mask;
        (0..self.steps.len()).try_for_each(|n| self.step(self.steps[n], self.registers[n]))
    }

    fn whole_vectors(&mut self) -> Option<()> {
        let lanes = self.shape.lanes as u8;
        self.code.bytes.extend([0x8D, 0x79, lanes.wrapping_neg(), 0x39, 0xF8]); // lea edi, [rcx - lanes]; cmp eax, edi
        let skip = self.code.jump_if(IF_GREATER);
        self.code.align(ALIGNMENT);
        let whole = self.code.bytes.len();
        self.body(0)?;
        self.code.bytes.extend([0x83, 0xC0, lanes, 0x39, 0xF8]); // add eax, lanes; cmp eax, edi
        let repeat = self.code.jump_if(IF_NOT_GREATER);
        self.code.point(repeat, whole);
        self.code.point(skip, repeat);
        Some(())
    }

    fn masked_loop(&mut self) -> Option<()> {
        self.code.bytes.extend([0x81, 0xF9]); // cmp ecx, ..
        self.code.bytes.extend((MIN_VECTORS_TO_ALIGN * self.shape.lanes).to_le_bytes());
        let is_short = self.code.jump_if(IF_LESS);
        self.count_turns_to_alignment();
        let is_aligned = self.code.jump_if(IF_ZERO);

        let partial = self.code.bytes.len();
        self.code.bytes.extend([0x48, 0x83, 0xCF, 0xFF]); // or rdi, -1
        self.code.vex(Inst::new(NONE, M38, 0xF5).wide(true).on(16, RDI, RDX, RDI)); // bzhi
        self.code.vex(Inst::new(PF2, M0F, 0x92).wide(true).on(16, PARTIAL, 0, RDI)); // kmovq
        self.body(PARTIAL)?;
        self.code.bytes.extend([0x01, 0xD0]); // add eax, edx

        [is_short, is_aligned].into_iter().for_each(|jump| self.code.point(jump, self.code.bytes.len()));
        self.whole_vectors()?;
        self.code.bytes.extend([0x89, 0xCA, 0x29, 0xC2]); // mov edx, ecx; sub edx, eax
        let has_rest = self.code.jump_if(IF_NOT_ZERO);
        self.code.point(has_rest, partial);
        Some(())
    }

    /// Sets `edx`, and the zero flag. An access that spans two cache lines takes twice the time.
    fn count_turns_to_alignment(&mut self) {
        let accesses = self.steps.iter().rev().filter_map(|step| match step.op {
            VectorOp::Store(elements, ..) => Some((true, elements)),
            VectorOp::Load(elements, _) => Some((false, elements)),
            _ => None,
        });
        let Some((_, elements)) =
            accesses.max_by_key(|&(is_store, elements)| (elements.kind.log_size(), is_store))
        else {
            return self.code.bytes.extend([0x31, 0xD2]); // xor edx, edx
        };
        self.code.general(0x8D, RDX, self.address(elements)); // lea
        let (shift, last_lane) = (elements.kind.log_size() as u8, self.shape.lanes as u8 - 1);
        self.code.bytes.extend([0xF7, 0xDA, 0xC1, 0xEA, shift, 0x83, 0xE2, last_lane]); // neg; shr; and
    }

    /// Combines the halves of the reduction until one lane is left, and puts that in `rax`.
    fn fold(&mut self) -> Option<()> {
        let Some(&VectorStep { op: VectorOp::Reduce(op, _), kind }) = self.steps.last() else {
            return Some(());
        };
        let (total, half) = (self.registers[self.steps.len() - 1], self.scratch);
        let mut length = self.length(kind);
        while length > 1 << kind.log_size() {
            self.emit(match length {
                64 => Inst::new(P66, M3A, 0x3B).wide(true).on(64, total, 0, half).with(1), // vextracti64x4
                32 => Inst::new(P66, M3A, 0x39).on(32, total, 0, half).with(1),            // vextracti128
                _ => Inst::new(P66, M0F, 0x70).on(16, half, 0, total).with(if length == 16 {
                    0x4E
                } else {
                    0xB1
                }), // vpshufd
            });
            length /= 2;
            self.combine(op, kind, length.max(16), total, half)?;
        }
        self.emit(Inst::new(P66, M0F, 0x7E).wide(kind == Kind::Long).on(16, total, 0, RAX)); // vmovd or vmovq
        Some(())
    }

    fn combine(
        &mut self,
        op: Binary,
        kind: Kind,
        length: u32,
        total: Register,
        term: Register,
    ) -> Option<()> {
        self.emit(self.binary(op, kind)?.on(length, total, total, term));
        Some(())
    }
}
