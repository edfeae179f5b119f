//! Verification by type inference (JVMS 4.10.2), for class files without stack maps.

use super::types::Type;
use super::{Frame, Hierarchy, Result, Verifier, VerifyError};
use crate::Handler;
use crate::bytecode::Instruction;
use crate::flow::solver::{Analysis, Solution};

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    pub(super) fn infer_types(&mut self, frame: &mut Frame<'a>) -> Result<(), H::Error> {
        self.unions.clear();
        frame.locals.resize(self.code.max_locals().into(), Type::Top);
        Solution::new(self.code, frame.clone(), self).map(drop)
    }
}

impl<'a, H: Hierarchy<'a>> Analysis for Verifier<'a, '_, H> {
    type Value = Type<'a>;
    type Error = VerifyError<H::Error>;

    const OPERANDS_MUST_AGREE: bool = true;

    fn step(&mut self, frame: &mut Frame<'a>, bci: u32, instruction: Instruction) -> Result<(), H::Error> {
        self.bci = bci;
        if let Instruction::Jsr(_) | Instruction::Ret(_) = instruction {
            // A subroutine cannot see all copies of a new object, so none may cross its boundary.
            frame.replace(|ty| matches!(ty, Type::Uninitialized(_)), Type::Top);
        }
        self.execute(frame, instruction).map(drop)
    }

    fn caught(&self, handler: Handler) -> Type<'a> {
        self.caught_type(handler)
    }

    fn join(&mut self, old: Type<'a>, new: Type<'a>) -> Type<'a> {
        if old.is_object() && new.is_object() { self.unions.join(old, new) } else { Type::Top }
    }

    fn fault(&mut self, bci: u32, reason: &str) -> Self::Error {
        self.bci = bci;
        self.reject(reason)
    }
}
