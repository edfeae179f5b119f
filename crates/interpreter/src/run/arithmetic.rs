//! The shapes that arithmetic instructions share.

use std::cmp::Ordering;

use super::machine::{Fault, Machine, SlotValue, Step, fail};

impl Machine<'_> {
    #[inline(always)]
    pub fn unary<T: SlotValue, R: SlotValue>(&mut self, op: impl FnOnce(T) -> R) -> Step {
        self.finish(op(self.get(self.instruction().b)))
    }

    #[inline(always)]
    pub fn binary<T: SlotValue, U: SlotValue, R: SlotValue>(&mut self, op: impl FnOnce(T, U) -> R) -> Step {
        let instruction = self.instruction();
        self.finish(op(self.get(instruction.b), self.get(instruction.c)))
    }

    /// The right operand is in the instruction.
    #[inline(always)]
    pub fn binary_small<T: SlotValue, U: SlotValue>(&mut self, op: impl FnOnce(T, U) -> T) -> Step {
        let small = U::from_slot(self.instruction().c as i16 as u64);
        self.unary(|left| op(left, small))
    }

    #[inline(always)]
    pub fn divide<T: SlotValue + Default + PartialEq>(&mut self, op: impl FnOnce(T, T) -> T) -> Step {
        if self.get::<T>(self.instruction().c) == T::default() {
            return Err(fail(Fault::DivisionByZero));
        }
        self.binary(op)
    }

    #[inline(always)]
    pub fn compare<T: SlotValue + PartialOrd>(&mut self) -> Step {
        let unordered = i32::from(self.instruction().x as i8);
        self.binary(|left: T, right: T| {
            left.partial_cmp(&right).map_or(unordered, |order: Ordering| order as i32)
        })
    }

    #[inline(always)]
    pub fn branch_if(&mut self, holds: impl FnOnce(&i32, &i32) -> bool) -> Step {
        let instruction = self.instruction();
        self.branch(holds(&self.get(instruction.a), &self.get(instruction.b)))
    }

    /// The right operand is in the instruction.
    #[inline(always)]
    pub fn branch_if_small(&mut self, holds: impl FnOnce(&i32, &i32) -> bool) -> Step {
        let instruction = self.instruction();
        self.branch(holds(&self.get(instruction.a), &i32::from(instruction.b as i16)))
    }
}
