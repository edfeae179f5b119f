//! Moving many values at once, at an edge or for a call.

use optimizer::ir::{Constant, Type, Value};
use smallvec::SmallVec;

use super::Generator;
use super::encoding::{FLOAT_SCRATCH, Operand, SCRATCH, Shift, Size};
use super::registers::{Place, immediate, size_of};

#[derive(Clone, Copy)]
pub enum Source {
    /// A register or a home, and whether the value there is raw.
    At(Operand, bool),
    Constant(Constant),
}

#[derive(Clone, Copy)]
pub struct Move {
    pub ty: Type,
    pub from: Source,
    pub to: Operand,
    /// Whether a reference must arrive compressed, or an `int` may arrive raw.
    pub is_raw: bool,
}

pub type Moves = SmallVec<[Move; 16]>;

impl Generator<'_> {
    pub(super) fn source(&mut self, value: Value, place: Place) -> Source {
        match (self.graph.as_constant(value), place.register) {
            (Some(constant), _) => Source::Constant(constant),
            (_, Some(register)) => Source::At(register.into(), place.is_raw),
            _ => Source::At(self.home(value).into(), false),
        }
    }

    /// Makes all the moves as if at the same time. It may normalise their sources, and tells nothing to `Registers`.
    pub(super) fn shuffle(&mut self, mut moves: Moves) {
        self.normalize_sources(&mut moves);
        let mut pending: SmallVec<[(Size, Operand, Operand); 16]> = SmallVec::new();
        for &Move { ty, from, to, .. } in &moves {
            if let Source::At(from, _) = from
                && from != to
            {
                pending.push((size_of(ty), to, from));
            }
        }
        while !pending.is_empty() {
            let is_unread =
                |&(_, to, _): &(Size, Operand, Operand)| pending.iter().all(|other| other.2 != to);
            if let Some(ready) = pending.iter().position(is_unread) {
                let (size, to, from) = pending.swap_remove(ready);
                self.transfer(size, to, from);
            } else {
                // Only cycles are left, so each source has one reader.
                let (size, _, from) = pending[0];
                self.asm.mov(size, SCRATCH, from);
                pending[0].2 = SCRATCH.into();
            }
        }
        for Move { ty, from, to, is_raw } in moves {
            match (from, to) {
                (Source::Constant(constant), Operand::Reg(to)) => self.load_constant(to, constant),
                (Source::Constant(constant), _) => self.store_constant(to, constant),
                _ => {}
            }
            if is_raw
                && ty == Type::Ref
                && !matches!(from, Source::At(_, true) | Source::Constant(Constant::Null))
            {
                self.asm.shift(Shift::Right, Size::Long, to, self.layout.reference_shift);
            }
        }
    }

    /// A move of an `int` normalises it by itself.
    fn normalize_sources(&mut self, moves: &mut Moves) {
        for n in 0..moves.len() {
            if let Move { ty, from: Source::At(from @ Operand::Reg(register), true), to, is_raw: false } =
                moves[n]
                && (ty == Type::Ref || from == to)
            {
                self.normalize(register, ty);
                for other in
                    moves.iter_mut().filter(|other| matches!(other.from, Source::At(at, _) if at == from))
                {
                    other.from = Source::At(from, false);
                }
            }
        }
    }

    fn transfer(&mut self, size: Size, to: Operand, from: Operand) {
        if let (Operand::Mem(_), Operand::Mem(_)) = (to, from) {
            self.asm.mov(size, FLOAT_SCRATCH, from);
            self.asm.mov(size, to, FLOAT_SCRATCH);
        } else {
            self.asm.mov(size, to, from);
        }
    }

    fn store_constant(&mut self, to: Operand, constant: Constant) {
        let size = size_of(constant.ty());
        if let Some(number) = immediate(constant) {
            return self.asm.mov(size, to, number);
        }
        let register = if constant.ty().is_float() { FLOAT_SCRATCH } else { SCRATCH };
        self.load_constant(register, constant);
        self.asm.mov(size, to, register);
    }
}
