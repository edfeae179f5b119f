//! The output of the translator, and its picture of the operand stack.
//!
//! Each place on the operand stack has a *home* slot. Loading a local or a constant emits nothing: it pushes a
//! note of where the value can be had, and whoever pops it reads from there. A value is *written* to its home only
//! if it must be: at the end of a block, before its local changes, or as one of a call's arguments.

use classfile::Kind;

use crate::instruction::{Instruction, Op};

/// Where the value of one place on the operand stack is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    /// In its home. The second half of a `long` or `double` is always this.
    Home,
    /// In a local, or in the home of a place further down.
    Alias(u16),
    /// Nowhere: it is these 32 bits.
    Constant(u32),
}

/// See the [module](self).
pub struct Emitter {
    pub instructions: Vec<Instruction>,
    /// The bytecode index of each instruction. They never descend.
    pub bcis: Vec<u16>,
    /// The bytecode being translated.
    pub bci: u16,
    /// An instruction to watch for; [`unwritten`](Self::unwritten) describes the frame before it runs.
    pub probe: Option<usize>,
    /// The homes that do not hold their values.
    pub unwritten: Vec<usize>,
    locals: u16,
    /// Popping leaves the entries, so that a probe still sees an instruction's own operands.
    stack: Vec<Operand>,
    depth: u16,
    /// Whether the last instruction's result could just as well go to another slot.
    can_redirect: bool,
}

impl Emitter {
    pub fn new(code: classfile::Code<'_>, probe: Option<usize>) -> Self {
        let expected = code.bytes().len() / 2 + 4;
        Self {
            instructions: Vec::with_capacity(expected),
            bcis: Vec::with_capacity(expected),
            bci: 0,
            probe,
            unwritten: Vec::new(),
            locals: code.max_locals(),
            stack: vec![Operand::Home; code.max_stack().into()],
            depth: 0,
            can_redirect: false,
        }
    }

    #[inline]
    pub fn emit(&mut self, instruction: Instruction) {
        if self.probe == Some(self.instructions.len()) {
            let places = self.stack.iter().zip(usize::from(self.locals)..);
            self.unwritten =
                places.filter(|(place, _)| **place != Operand::Home).map(|(_, home)| home).collect();
        }
        self.instructions.push(instruction);
        self.bcis.push(self.bci);
        self.can_redirect = false;
    }

    /// Emits an instruction whose `a` is the [next home](Self::next_home), and pushes its result.
    #[inline]
    pub fn produce(&mut self, instruction: Instruction, result: Option<Kind>) {
        self.emit(instruction);
        if let Some(kind) = result {
            self.push(Operand::Home, kind);
            self.can_redirect = true;
        }
    }

    /// Starts a block that other blocks lead to, which have written this many operands.
    pub fn join(&mut self, depth: u16) {
        self.stack[..depth.into()].fill(Operand::Home);
        self.depth = depth;
        self.can_redirect = false;
    }

    pub fn is_stack_empty(&self) -> bool {
        self.depth == 0
    }

    /// The home of what is pushed next.
    #[inline]
    pub fn next_home(&self) -> u16 {
        self.locals + self.depth
    }

    #[inline]
    pub fn push(&mut self, operand: Operand, kind: Kind) {
        self.stack[usize::from(self.depth)] = operand;
        if kind.is_wide() {
            self.stack[usize::from(self.depth) + 1] = Operand::Home;
        }
        self.depth += kind.slots();
    }

    /// Pops a value, and gives a slot that holds it.
    #[inline]
    pub fn pop(&mut self, kind: Kind) -> u16 {
        self.depth -= kind.slots();
        match self.stack[usize::from(self.depth)] {
            Operand::Alias(slot) => return slot,
            Operand::Constant(_) => self.write(self.depth),
            Operand::Home => {}
        }
        self.next_home()
    }

    /// Pops a constant that fits an instruction's 16 bits after `adjust`, if one is on top.
    #[inline]
    pub fn pop_small(&mut self, adjust: impl FnOnce(i32) -> i32) -> Option<u16> {
        let Operand::Constant(bits) = self.stack[usize::from(self.depth) - 1] else { return None };
        let small = i16::try_from(adjust(bits as i32)).ok()?;
        self.depth -= 1;
        Some(small as u16)
    }

    pub fn discard(&mut self, slots: u16) {
        self.depth -= slots;
    }

    /// A slot that holds the one-slot value on top, which stays there.
    pub fn peek(&mut self) -> u16 {
        let slot = self.pop(Kind::Reference);
        self.depth += 1;
        slot
    }

    /// Pops arguments, and gives the first of the adjacent slots that hold them. Locals that are passed on in
    /// order are not copied.
    pub fn pop_arguments(&mut self, slots: u16) -> u16 {
        let arguments = &self.stack[usize::from(self.depth - slots)..self.depth.into()];
        if let Some(&Operand::Alias(first)) = arguments.first()
            && arguments.iter().zip(first..).all(|(&argument, slot)| argument == Operand::Alias(slot))
        {
            self.depth -= slots;
            return first;
        }
        self.pop_written(slots)
    }

    /// Pops values after writing them, and gives the home of the first.
    pub fn pop_written(&mut self, slots: u16) -> u16 {
        self.write_from(self.depth - slots);
        self.depth -= slots;
        self.next_home()
    }

    /// `dup` and `dup2`.
    pub fn duplicate(&mut self, slots: u16) {
        for place in self.depth - slots..self.depth {
            let copy = match self.stack[usize::from(place)] {
                Operand::Home => Operand::Alias(self.locals + place),
                elsewhere => elsewhere,
            };
            self.push(copy, Kind::Int);
        }
    }

    /// Pops a value into a local, if possible by having its producer write it there.
    pub fn store(&mut self, local: u16, kind: Kind) {
        self.depth -= kind.slots();
        self.protect(local, kind);
        let home = self.next_home();
        match (self.stack[usize::from(self.depth)], self.instructions.last_mut()) {
            (Operand::Home, Some(last)) if self.can_redirect && last.a == home => {
                last.a = local;
                self.can_redirect = false;
            }
            (Operand::Home, _) => self.emit(Instruction::new(Op::Move, local, home, 0)),
            (Operand::Alias(slot), _) => self.emit(Instruction::new(Op::Move, local, slot, 0)),
            (Operand::Constant(bits), _) => self.emit(Instruction::with_constant(Op::ConstInt, local, bits)),
        }
    }

    /// Writes the operands that stand for a local which is about to change.
    pub fn protect(&mut self, local: u16, kind: Kind) {
        for place in 0..self.depth {
            if matches!(self.stack[usize::from(place)], Operand::Alias(slot) if slot.wrapping_sub(local) < kind.slots())
            {
                self.write(place);
            }
        }
    }

    /// Writes every operand.
    #[inline]
    pub fn write_all(&mut self) {
        self.write_from(0);
    }

    /// Keeps the next bytecode from changing what has been emitted.
    pub fn seal(&mut self) {
        self.write_all();
        self.can_redirect = false;
    }

    #[inline]
    fn write_from(&mut self, first: u16) {
        for place in first..self.depth {
            let index = usize::from(place);
            if let [Operand::Alias(b), Operand::Alias(c), ..] = self.stack[index..self.depth.into()] {
                self.emit(Instruction::new(Op::MovePair, self.locals + place, b, c));
                self.stack[index..index + 2].fill(Operand::Home);
            } else {
                self.write(place);
            }
        }
    }

    #[inline]
    fn write(&mut self, place: u16) {
        let home = self.locals + place;
        match self.stack[usize::from(place)] {
            Operand::Home => return,
            Operand::Alias(slot) => self.emit(Instruction::new(Op::Move, home, slot, 0)),
            Operand::Constant(bits) => self.emit(Instruction::with_constant(Op::ConstInt, home, bits)),
        }
        self.stack[usize::from(place)] = Operand::Home;
    }
}
