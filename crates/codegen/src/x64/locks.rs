//! Monitors. The code knows two ways to lock, which `runtime::monitors` explains, and calls a function for the rest.

use optimizer::ir::Value;

use super::Generator;
use super::encoding::{Alu, Cc, Input, Mem, RAX, SCRATCH, Size, THREAD};
use super::layout::{End, Label};
use super::registers::slot_memory;
use crate::{SiteKind, Slot, Symbol};

impl Generator<'_> {
    pub(super) fn lock_or_unlock(&mut self, value: Value, function: Symbol) {
        self.claim(&[RAX]);
        let object = self.read_normal(self.graph[value].args[0]);
        let (word, is_entering) = (object.at(self.layout.object_lock), function == Symbol::TryLock);
        let done = self.fragments.label(self.fragments.frequency());
        // Quick code does not run for long, and is the sooner ready for being short.
        if !self.preamble.counts_call && !self.graph[self.block].is_cold() {
            let [unbiased, other] =
                [0.1, 0.0].map(|share| self.fragments.label(share * self.fragments.frequency()));
            self.hold_biased(word, is_entering, unbiased);
            self.finish(End::Jump(done));
            self.start(unbiased);
            self.swap_lock_word(word, is_entering, other);
            self.finish(End::Branch(Cc::NOT_EQUAL, other, done));
            self.start(other);
        }
        self.asm.rotate_right(Size::Long, SCRATCH, object, self.layout.reference_shift);
        self.call_preserving(function, THREAD);
        if is_entering {
            let wait = self.fragments.label(0.0);
            self.asm.test(Size::Int, SCRATCH, SCRATCH);
            self.finish(End::Branch(Cc::NOT_EQUAL, wait, done));
            self.start(wait);
            self.asm.mov(Size::Long, slot_memory(Slot::EXCHANGE), object);
            self.pause(value, SiteKind::MonitorEnter);
        }
        self.finish(End::Jump(done));
        self.start(done);
    }

    fn set_busy(&mut self, is_busy: bool) {
        self.asm.mov(Size::Int, THREAD.at(self.layout.thread_bias_busy), Input::Number(is_busy.into()));
    }

    /// Counts with a plain store if the lock is biased to the thread.
    fn hold_biased(&mut self, word: Mem, is_entering: bool, unbiased: Label) {
        let hold = 1 << self.layout.holds_shift;
        self.set_busy(true);
        self.asm.mov(Size::Int, SCRATCH, word);
        self.asm.lea(Size::Int, RAX, SCRATCH.at(if is_entering { hold } else { u32::wrapping_neg(hold) }));
        // The word with the lower of the two counts must not have the most.
        self.asm.copy(Size::Int, SCRATCH, if is_entering { SCRATCH } else { RAX });
        self.asm.alu(Alu::Xor, Size::Int, SCRATCH, THREAD.at(self.layout.thread_bias_word));
        self.asm.rotate_right(Size::Int, SCRATCH, SCRATCH, self.layout.holds_shift);
        self.asm.alu(Alu::Cmp, Size::Int, SCRATCH, Input::Number(self.layout.max_holds as i32));
        self.leave_if(Cc::ABOVE_OR_EQUAL, unbiased);
        self.asm.mov(Size::Int, word, RAX);
        self.set_busy(false);
    }

    /// Swaps the word between zero and the thread's own, and leaves `NOT_EQUAL` if the exchange failed. That costs as
    /// much as one that works, so none is tried unless the word looks right.
    fn swap_lock_word(&mut self, word: Mem, is_entering: bool, other: Label) {
        let (held, free) = if is_entering { (SCRATCH, RAX) } else { (RAX, SCRATCH) };
        self.set_busy(false);
        self.asm.mov(Size::Int, held, THREAD.at(self.layout.thread_lock_word));
        self.asm.clear(free);
        self.asm.alu(Alu::Cmp, Size::Int, RAX, word);
        self.leave_if(Cc::NOT_EQUAL, other);
        if is_entering {
            let countdown = THREAD.at(self.layout.thread_bias_countdown);
            self.asm.alu(Alu::Cmp, Size::Int, countdown, Input::Number(1));
            self.leave_if(Cc::LESS, other);
            self.asm.alu(Alu::Sub, Size::Int, countdown, Input::Number(1));
        }
        self.asm.compare_exchange(Size::Int, word, SCRATCH);
    }
}
