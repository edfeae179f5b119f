//! The few instructions that are encoded here rather than by Cranelift, for each CPU.

use std::ops::Range;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::isa::CallConv;
use optimizer::ir::{ObjectId, VectorLoop};
use serde::{Deserialize, Serialize};

use crate::code::Relocation;
use crate::{Layout, MachineCode, Symbol, Tables, vector};

/// Fills gaps in code. On x86-64 it is a whole instruction, so a disassembler keeps its step.
pub(crate) const PADDING: u8 = 0xCC;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    /// x86-64.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
}

/// How an address is encoded in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Fixup {
    Absolute64,
    Absolute32,
    X86Relative32,
    ArmBranch26,
    ArmBranch19,
    ArmPage21,
    ArmLow12,
}

impl Fixup {
    pub fn from_cranelift(kind: Reloc) -> Option<Fixup> {
        Some(match kind {
            Reloc::Abs8 => Fixup::Absolute64,
            Reloc::X86CallPCRel4 | Reloc::X86PCRel4 => Fixup::X86Relative32,
            Reloc::Arm64Call => Fixup::ArmBranch26,
            Reloc::Aarch64AdrPrelPgHi21 => Fixup::ArmPage21,
            Reloc::Aarch64AddAbsLo12Nc => Fixup::ArmLow12,
            _ => return None,
        })
    }

    /// Makes the field at the start of `code`, whose address is `place`, refer to `target`.
    pub fn apply(self, code: &mut [u8], place: i64, target: i64) {
        let signed = |value: i64, bits: u32| {
            assert!((-1 << (bits - 1)..1 << (bits - 1)).contains(&value), "{target:#x} is out of reach");
            (value & ((1 << bits) - 1)) as u32
        };
        let (mask, field) = match self {
            Fixup::Absolute64 => return code[..8].copy_from_slice(&target.to_le_bytes()),
            Fixup::Absolute32 => (!0, signed(target, 32)),
            Fixup::X86Relative32 => (!0, signed(target - place, 32)),
            Fixup::ArmBranch26 => (0x03FF_FFFF, signed((target - place) >> 2, 26)),
            Fixup::ArmBranch19 => (0x00FF_FFE0, signed((target - place) >> 2, 19) << 5),
            Fixup::ArmPage21 => {
                let pages = signed((target >> 12) - (place >> 12), 21);
                (0x60FF_FFE0, (pages & 3) << 29 | (pages >> 2) << 5)
            }
            Fixup::ArmLow12 => (0x003F_FC00, (target as u32 & 0xFFF) << 10),
        };
        let word = word_at(code, 0) & !mask | field;
        code[..4].copy_from_slice(&word.to_le_bytes());
    }
}

fn word_at(code: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(code[offset..offset + 4].try_into().expect("four bytes"))
}

impl Cpu {
    /// The one that this program runs on.
    pub const HOST: Cpu = if cfg!(target_arch = "aarch64") { Cpu::Aarch64 } else { Cpu::X86_64 };

    pub(crate) fn triple(self) -> &'static str {
        match self {
            Cpu::X86_64 => "x86_64-unknown-linux-gnu",
            Cpu::Aarch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// The convention of Java methods. Nothing is live in a register across their calls, so saving
    /// registers is wasted; Winch's convention is C's without that, but only on x86-64.
    pub(crate) fn java_convention(self) -> CallConv {
        match self {
            Cpu::X86_64 => CallConv::Winch,
            Cpu::Aarch64 => CallConv::SystemV,
        }
    }

    /// Whether plain loads acquire and plain stores release.
    pub(crate) fn has_total_store_order(self) -> bool {
        self == Cpu::X86_64
    }

    /// Whether Cranelift can compare floats for "unordered or less" and its kin.
    pub(crate) fn compares_unordered(self) -> bool {
        self == Cpu::X86_64
    }
}

/// What a method does before it makes its frame. If a check fails, its arguments go to [`Symbol::Adapter`]
/// as they came, so it needs no site.
#[derive(Clone, Copy, Default)]
pub(crate) struct Preamble {
    pub checks_stack: bool,
    pub counts_call: bool,
}

/// Machine code under construction.
pub(crate) struct Assembler {
    pub cpu: Cpu,
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy)]
enum Transfer {
    Call,
    Jump,
}

impl Assembler {
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Starts the code, so that what follows is aligned. `stack_limit` is an offset in the thread. Returns the
    /// offset of the first instruction.
    pub fn preamble(&mut self, preamble: Preamble, stack_limit: u32) -> u32 {
        self.checks(preamble, stack_limit);
        let padding = self.bytes.len().next_multiple_of(MachineCode::ALIGNMENT) - self.bytes.len();
        self.bytes.splice(..0, std::iter::repeat_n(PADDING, padding));
        self.relocations.iter_mut().for_each(|relocation| relocation.offset += padding as u32);
        padding as u32
    }

    /// As [`Self::preamble`], with no padding.
    pub fn checks(&mut self, preamble: Preamble, stack_limit: u32) {
        if preamble.checks_stack {
            self.check_stack(stack_limit);
        }
        if preamble.counts_call {
            self.count_call();
        }
    }

    /// Ends the code with its pad for lazy deoptimisation.
    pub fn finish(mut self, entry: u32, objects: Vec<ObjectId>, mut tables: Tables) -> MachineCode {
        debug_assert!(tables.return_offsets.is_sorted_by(|a, b| a < b));
        // Padding keeps the pad apart from the last exit, and its own return address inside the code.
        let padding = if self.cpu == Cpu::X86_64 { &[PADDING][..] } else { &[0; 4] };
        self.bytes.extend(padding);
        let pad = self.offset();
        self.call(Symbol::Runtime);
        tables.deoptimization_pad = pad..self.offset();
        self.bytes.extend(padding);
        MachineCode { bytes: self.bytes, relocations: self.relocations, entry, objects, tables }
    }

    fn check_stack(&mut self, limit: u32) {
        match self.cpu {
            Cpu::X86_64 => {
                // cmp rsp, [r15 + limit]
                match i8::try_from(limit) {
                    Ok(limit) => self.bytes.extend([0x49, 0x3B, 0x67, limit as u8]),
                    Err(_) => self.bytes.extend([0x49, 0x3B, 0xA7].into_iter().chain(limit.to_le_bytes())),
                }
                self.bytes.extend([0x0F, 0x86, 0, 0, 0, 0]); // jbe
            }
            Cpu::Aarch64 => {
                self.word(0xF940_02B0 | (limit / 8) << 10); // ldr x16, [x21, limit]
                self.word(0xEB30_63FF); // cmp sp, x16
                self.word(0x5400_0048); // b.hi over the next
                self.transfer(Transfer::Jump);
            }
        }
        self.relocate_last(self.transfer_fixup(), Symbol::Adapter);
    }

    fn count_call(&mut self) {
        match self.cpu {
            Cpu::X86_64 => {
                self.bytes.extend([0xFF, 0x0D, 0, 0, 0, 0]); // dec dword [counter]
                self.relocate_last(Fixup::X86Relative32, Symbol::TickCounter);
                self.bytes.extend([0x0F, 0x88, 0, 0, 0, 0]); // js
            }
            Cpu::Aarch64 => {
                self.word(0x9000_0010); // adrp x16, counter
                self.relocate_last(Fixup::ArmPage21, Symbol::TickCounter);
                self.word(0x9100_0210); // add x16, x16, :lo12:counter
                self.relocate_last(Fixup::ArmLow12, Symbol::TickCounter);
                self.word(0xB940_0211); // ldr w17, [x16]
                self.word(0x7100_0631); // subs w17, w17, #1
                self.word(0xB900_0211); // str w17, [x16]
                self.word(0x5400_0045); // b.pl over the next
                self.transfer(Transfer::Jump);
            }
        }
        self.relocate_last(self.transfer_fixup(), Symbol::Adapter);
    }

    fn word(&mut self, instruction: u32) {
        self.bytes.extend(instruction.to_le_bytes());
    }

    pub fn call(&mut self, symbol: Symbol) {
        self.transfer(Transfer::Call);
        self.relocate_last(self.transfer_fixup(), symbol);
    }

    pub fn jump(&mut self, target: u32) {
        self.transfer(Transfer::Jump);
        self.point(self.bytes.len() - 4, self.transfer_fixup(), target);
    }

    /// Appends a vector loop, for the call whose last four bytes are at `field`.
    pub fn vector_loop(&mut self, field: u32, body: &VectorLoop, layout: &Layout) {
        self.bytes.resize(self.bytes.len().next_multiple_of(vector::ALIGNMENT), PADDING);
        self.point(field as usize, self.transfer_fixup(), self.offset());
        self.bytes.extend(vector::assemble(body, layout.array_data));
    }

    /// Points each conditional branch in `within` that goes to `from` at `to`. Returns the offset after
    /// the last, if there is any.
    pub fn redirect_branches(&mut self, within: Range<u32>, from: u32, to: u32) -> Option<u32> {
        let (fixup, first, step) = match self.cpu {
            Cpu::X86_64 => (Fixup::X86Relative32, within.start + 2, 1),
            Cpu::Aarch64 => (Fixup::ArmBranch19, within.start, 4),
        };
        let mut after = None;
        for field in (first as usize..within.end as usize - 3).step_by(step) {
            if self.branch_target(field) == Some(from) {
                self.point(field, fixup, to);
                after = Some(field as u32 + 4);
            }
        }
        after
    }

    /// Where a conditional branch goes, if these four bytes are the end of one.
    fn branch_target(&self, field: usize) -> Option<u32> {
        let word = word_at(&self.bytes, field);
        match self.cpu {
            Cpu::X86_64 => matches!(self.bytes[field - 2..field], [0x0F, 0x80..=0x8F])
                .then(|| word.wrapping_add(field as u32 + 4)),
            // b.cond, cbz or cbnz.
            Cpu::Aarch64 => (word & 0xFF00_0010 == 0x5400_0000 || word & 0x7E00_0000 == 0x3400_0000)
                .then(|| (field as u32).wrapping_add_signed((word << 8) as i32 >> 13 << 2)),
        }
    }

    fn transfer(&mut self, transfer: Transfer) {
        self.bytes.extend_from_slice(match (self.cpu, transfer) {
            (Cpu::X86_64, Transfer::Call) => &[0xE8, 0, 0, 0, 0],
            (Cpu::X86_64, Transfer::Jump) => &[0xE9, 0, 0, 0, 0],
            (Cpu::Aarch64, Transfer::Call) => &[0, 0, 0, 0x94],
            (Cpu::Aarch64, Transfer::Jump) => &[0, 0, 0, 0x14],
        });
    }

    fn transfer_fixup(&self) -> Fixup {
        match self.cpu {
            Cpu::X86_64 => Fixup::X86Relative32,
            Cpu::Aarch64 => Fixup::ArmBranch26,
        }
    }

    /// x86-64 measures a branch from its end, and Arm from its start.
    fn branch_addend(&self) -> i32 {
        if self.cpu == Cpu::X86_64 { -4 } else { 0 }
    }

    fn point(&mut self, field: usize, fixup: Fixup, target: u32) {
        let target = i64::from(target) + i64::from(self.branch_addend());
        fixup.apply(&mut self.bytes[field..], field as i64, target);
    }

    fn relocate_last(&mut self, fixup: Fixup, symbol: Symbol) {
        let addend = self.branch_addend();
        self.relocations.push(Relocation { offset: self.offset() - 4, fixup, symbol, addend });
    }
}
