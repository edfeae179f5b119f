//! Verification by type checking (JVMS 4.10.1): one sweep, which trusts the declared frame at each branch
//! target and checks that every way of getting there fits it.

use std::ops::Range;

use super::stack_map::BadTable;
use super::types::Type;
use super::{Frame, Hierarchy, Result, Verifier};
use crate::bytecode::{Instruction, instructions};

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    pub(super) fn check_types(&mut self, frame: &mut Frame<'a>) -> Result<(), H::Error> {
        self.read_stack_map(&frame.locals).map_err(|BadTable(problem)| {
            self.malformed(format_args!("StackMapTable format error: {problem}"))
        })?;
        let frames_are_placed = self.stack_map.frames.iter().all(|declared| self.is_start(declared.bci));
        self.require(frames_are_placed, "StackMapTable error: bad offset")?;
        if !self.code.local_variables().all(|local| self.is_range(local.start, local.end)) {
            return Err(self.malformed("Illegal local variable table entry"));
        }

        let handlers = self.code.handlers();
        let (mut next_declared, mut falls_in, mut locals_changed) = (0, true, true);
        for (bci, instruction, _) in instructions(self.code.bytes()) {
            self.bci = bci;
            if self.stack_map.frames.get(next_declared).is_some_and(|declared| declared.bci == bci) {
                if falls_in {
                    self.check_flow(frame, &frame.stack, bci)?;
                }
                self.adopt(frame, next_declared);
                (next_declared, locals_changed) = (next_declared + 1, true);
            } else {
                self.require(falls_in, "Expecting a stack map frame")?;
            }
            self.require(
                !matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)),
                "Bad instruction",
            )?;

            for handler in handlers.clone() {
                if handler.covers(bci) && (locals_changed || handler.start == bci) {
                    self.check_flow(frame, &[self.caught_type(handler)], handler.target)?;
                }
            }
            locals_changed = self.execute(frame, instruction)?;
            if locals_changed && matches!(instruction, Instruction::Invoke(..)) {
                // A constructor can throw after it has initialised its receiver, too.
                for handler in handlers.clone().filter(|handler| handler.covers(bci)) {
                    self.check_flow(frame, &[self.caught_type(handler)], handler.target)?;
                }
            }
            instruction.try_for_each_target(|target| self.check_flow(frame, &frame.stack, target))?;
            falls_in = instruction.falls_through();
        }
        self.require(!falls_in, "Control flow falls through code end")
    }

    /// Makes `frame` a copy of a declared frame.
    fn adopt(&self, frame: &mut Frame<'a>, index: usize) {
        let declared = &self.stack_map.frames[index];
        self.stack_map.types[declared.locals.clone()].clone_into(&mut frame.locals);
        self.stack_map.types[declared.stack.clone()].clone_into(&mut frame.stack);
        frame.this_uninitialized = declared.this_uninitialized;
    }

    /// Checks that control may pass to `target` with the locals of `frame` and with `stack`.
    fn check_flow(&mut self, frame: &Frame<'a>, stack: &[Type<'a>], target: u32) -> Result<(), H::Error> {
        let Ok(index) = self.stack_map.frames.binary_search_by_key(&target, |declared| declared.bci) else {
            return Err(self.reject(format_args!("Expecting a stackmap frame at branch target {target}")));
        };
        let declared = self.stack_map.frames[index].clone();
        let reason = if stack.len() != declared.stack.len() {
            "Current frame's stack size doesn't match stackmap.".to_owned()
        } else if let Some(reason) = self.mismatch("locals", &frame.locals, declared.locals)? {
            reason
        } else if let Some(reason) = self.mismatch("stack", stack, declared.stack)? {
            reason
        } else if frame.this_uninitialized && !declared.this_uninitialized {
            "Current frame's flags are not assignable to stack map frame's.".to_owned()
        } else {
            return Ok(());
        };
        Err(self
            .reject_because(format_args!("Inconsistent stackmap frames at branch target {target}"), reason))
    }

    /// Describes the first slot that does not fit its declared type.
    #[inline]
    fn mismatch(
        &mut self,
        part: &str,
        slots: &[Type<'a>],
        declared: Range<usize>,
    ) -> Result<Option<String>, H::Error> {
        for (slot, index) in declared.enumerate() {
            let (from, to) = (slots.get(slot).copied().unwrap_or(Type::Top), self.stack_map.types[index]);
            if !self.is_assignable(from, to)? {
                return Ok(Some(format!(
                    "Type {from} (current frame, {part}[{slot}]) is not assignable to {to} (stack map, {part}[{slot}])"
                )));
            }
        }
        Ok(None)
    }
}
