//! The static constraints on code (JVMS 4.9.1): boundaries, targets, local indices and pool operands.

use super::{Hierarchy, Result, STACK_MAP_VERSION, Verifier};
use crate::body::pool::tag;
use crate::bytecode::{Instruction, InvokeKind, try_decode};
use crate::descriptor::MAX_DIMENSIONS;
use crate::{FieldType, MethodDescriptor};

const BAD_CONSTANT: &str = "Illegal type at constant pool entry";

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    pub(super) fn check_structure(&mut self) -> Result<(), H::Error> {
        let bytes = self.code.bytes();
        self.starts.clear();
        self.starts.resize(bytes.len(), false);
        let mut branches = smallvec::SmallVec::<[(u32, u32); 32]>::new();
        self.bci = 0;
        while (self.bci as usize) < bytes.len() {
            let (instruction, next) = try_decode(bytes, self.bci).map_err(|error| self.reject(error))?;
            self.starts[self.bci as usize] = true;
            self.check_operands(instruction, &bytes[self.bci as usize..next as usize])?;
            instruction.for_each_target(|target| branches.push((self.bci, target)));
            self.bci = next;
        }
        for (bci, target) in branches {
            self.bci = bci;
            self.require(self.is_start(target), "Illegal target of jump or branch")?;
        }
        for handler in self.code.handlers() {
            if !self.is_range(handler.start, handler.end) || !self.is_start(handler.target) {
                return Err(self.malformed("Illegal exception table entry"));
            }
        }
        Ok(())
    }

    /// Whether an instruction starts at `bci`, which may be any number.
    pub(super) fn is_start(&self, bci: u32) -> bool {
        self.starts.get(bci as usize) == Some(&true)
    }

    /// Whether `start..end` is a run of whole instructions.
    pub(super) fn is_range(&self, start: u32, end: u32) -> bool {
        self.is_start(start) && (self.is_start(end) || end as usize == self.starts.len())
    }

    #[inline]
    fn check_operands(&self, instruction: Instruction, encoding: &[u8]) -> Result<(), H::Error> {
        use Instruction::*;
        let fits_locals = |local: u16, slots: u16| {
            let end = u32::from(local) + u32::from(slots);
            self.require(end <= self.code.max_locals().into(), "Illegal local variable number")
        };
        match instruction {
            Load(kind, local) | Store(kind, local) => fits_locals(local, kind.slots()),
            Increment(local, _) | Ret(local) => fits_locals(local, 1),
            Ldc(index) => self.check_constant(index, 1),
            Ldc2(index) => self.check_constant(index, 2),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                self.require(self.pool.tag(index) == tag::FIELD, BAD_CONSTANT)?;
                self.require(self.dimensions(self.pool.pair(index).0)? == 0, "Expecting reference to class")
            }
            Invoke(kind, index) => self.check_invoke(kind, index, encoding),
            InvokeDynamic(index) => {
                self.require(self.pool.tag(index) == tag::INVOKE_DYNAMIC, BAD_CONSTANT)?;
                self.require(
                    encoding[3..] == [0, 0],
                    "Third and fourth operand bytes of invokedynamic must be zero",
                )?;
                self.require(
                    !self.pool.dynamic(index).name.starts_with(b"<"),
                    "Illegal call to internal method",
                )
            }
            New(index) => self.require(self.dimensions(index)? == 0, "Illegal new instruction"),
            NewReferenceArray(index) => {
                let problem = if self.body.version().major < STACK_MAP_VERSION {
                    "Array with too many dimensions"
                } else {
                    "Illegal anewarray instruction, array has more than 255 dimensions"
                };
                self.require(self.dimensions(index)? < MAX_DIMENSIONS, problem)
            }
            NewMultiArray(index, lengths) => {
                let is_legal = (1..=self.dimensions(index)?).contains(&lengths.into());
                self.require(is_legal, "Illegal dimension in multianewarray instruction")
            }
            CheckCast(index) | InstanceOf(index) => self.dimensions(index).map(drop),
            Switch(switch) => {
                let ascends = switch.cases().map(|(key, _)| key).is_sorted_by(|a, b| a < b);
                self.require(ascends, "Bad lookupswitch instruction")
            }
            _ => Ok(()),
        }
    }

    /// The array dimensions of what must be a `Class` entry.
    fn dimensions(&self, index: u16) -> Result<usize, H::Error> {
        let name = self.pool.try_class_name(index).ok_or_else(|| self.reject(BAD_CONSTANT))?;
        Ok(FieldType::new(&name).dimensions())
    }

    fn check_constant(&self, index: u16, slots: u16) -> Result<(), H::Error> {
        let fits = self.pool.constant(index).loaded_type().is_some_and(|ty| ty.basic.slots() == slots);
        let is_too_new = self.pool.tag(index) == tag::CLASS && self.body.version().major < 49;
        self.require(fits && !is_too_new, BAD_CONSTANT)
    }

    fn check_invoke(&self, kind: InvokeKind, index: u16, encoding: &[u8]) -> Result<(), H::Error> {
        let fits = match (kind, self.pool.tag(index)) {
            (InvokeKind::Interface, tag) => tag == tag::INTERFACE_METHOD,
            (InvokeKind::Special | InvokeKind::Static, tag::INTERFACE_METHOD) => {
                self.body.version().major >= 52
            }
            (_, tag) => tag == tag::METHOD,
        };
        self.require(fits, BAD_CONSTANT)?;
        let method = self.pool.member_ref(index);
        let is_callable =
            !method.name.starts_with(b"<") || (kind == InvokeKind::Special && method.name == "<init>");
        self.require(is_callable, "Illegal call to internal method")?;
        if kind == InvokeKind::Interface {
            let slots = u32::from(MethodDescriptor(&method.descriptor).argument_slots()) + 1;
            self.require(
                u32::from(encoding[3]) == slots,
                "Inconsistent args count operand in invokeinterface",
            )?;
            self.require(encoding[4] == 0, "Fourth operand byte of invokeinterface must be zero")?;
        }
        Ok(())
    }
}
