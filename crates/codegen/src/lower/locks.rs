//! Monitors. The code knows two ways to lock, which `runtime::monitors` explains, and calls a function for the rest.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use optimizer::ir::{Inst, Value};

use super::{ACCESS, Lowering, Registers};
use crate::{SiteKind, Symbol};

impl Lowering<'_> {
    pub(super) fn monitor_enter(&mut self, inst: &Inst) {
        let object = self.value(inst.args[0]);
        let must_wait = self.lock_or_unlock(object, Symbol::TryLock);
        self.free_registers();
        let wait = |this: &mut Self| {
            this.pause_with(inst, SiteKind::MonitorEnter, &[object]);
            Registers::new()
        };
        self.slow_path(inst, must_wait, |_| Registers::new(), wait);
    }

    pub(super) fn monitor_exit(&mut self, object: Value) {
        let object = self.value(object);
        self.lock_or_unlock(object, Symbol::Unlock);
        self.free_registers();
    }

    /// Gives something other than zero if even the function has failed.
    fn lock_or_unlock(&mut self, object: clif::Value, function: Symbol) -> clif::Value {
        let call = |this: &mut Self| {
            let (thread, reference) = (this.thread(), this.encode(object));
            this.call_c(function, &[thread, reference], Some(I32)).expect("it has a result")
        };
        // Quick code does not run for long, and is the sooner ready for being short.
        if self.preamble.counts_call || self.graph[self.block].is_cold() {
            return call(self);
        }
        let (other, done, is_entering) =
            (self.new_block(true), self.new_block(false), function == Symbol::TryLock);
        let seen = match self.cpu.has_total_store_order() {
            true => self.hold_biased(object, is_entering, done),
            false => self.load_word(I32, object, self.layout.object_lock),
        };
        self.swap_lock_word(object, seen, is_entering, other, done);

        self.switch_to(other);
        let failed = call(self);
        self.ins().jump(done, &[failed.into()]);
        self.switch_to(done);
        self.cursor.func.dfg.append_block_param(done, I32)
    }

    /// Counts with a plain store and goes to `done`, if the lock is biased to the thread. Or else gives its word.
    fn hold_biased(&mut self, object: clif::Value, is_entering: bool, done: clif::Block) -> clif::Value {
        let (biased, unbiased, layout) = (self.new_block(false), self.new_block(false), self.layout);
        let set_busy = |this: &mut Self, value| {
            let (thread, value) = (this.thread(), this.integer(I32, value));
            this.store_word(value, thread, layout.thread_bias_busy);
            value
        };
        set_busy(self, 1);
        let (thread, seen) = (self.thread(), self.load_word(I32, object, layout.object_lock));
        let (own, hold) = (
            self.load_word(I32, thread, layout.thread_bias_word),
            self.integer(I32, 1 << layout.holds_shift),
        );
        // This is the word with the lower of the two counts, which must not be the most.
        let lower = if is_entering { seen } else { self.ins().isub(seen, hold) };
        let (difference, shift) = (self.ins().bxor(lower, own), self.integer(I32, layout.holds_shift.into()));
        let (holds, most) = (self.ins().rotr(difference, shift), self.integer(I32, layout.max_holds.into()));
        let is_refused = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, holds, most);
        self.branch(is_refused, unbiased, biased);

        self.switch_to(biased);
        let counted = if is_entering { self.ins().iadd(seen, hold) } else { lower };
        self.store_word(counted, object, layout.object_lock);
        let no = set_busy(self, 0);
        self.ins().jump(done, &[no.into()]);

        self.switch_to(unbiased);
        set_busy(self, 0);
        seen
    }

    /// Swaps the word between zero and the thread's own. An exchange that fails costs as much as one that works, so
    /// none is tried unless the word was `seen` to be right.
    fn swap_lock_word(
        &mut self,
        object: clif::Value,
        seen: clif::Value,
        is_entering: bool,
        other: clif::Block,
        done: clif::Block,
    ) {
        let (thread, layout) = (self.thread(), self.layout);
        let go_on_unless = |this: &mut Self, condition, a, b| {
            let (is_met, next) = (this.ins().icmp(condition, a, b), this.new_block(false));
            this.branch(is_met, other, next);
            this.switch_to(next);
        };
        let (held, zero) = (self.load_word(I32, thread, layout.thread_lock_word), self.integer(I32, 0));
        let (expected, new) = if is_entering { (zero, held) } else { (held, zero) };
        go_on_unless(self, IntCC::NotEqual, seen, expected);
        if is_entering && self.cpu.has_total_store_order() {
            let (left, one) =
                (self.load_word(I32, thread, layout.thread_bias_countdown), self.integer(I32, 1));
            go_on_unless(self, IntCC::SignedLessThan, left, one);
            let left = self.ins().isub(left, one);
            self.store_word(left, thread, layout.thread_bias_countdown);
        }
        let word = self.ins().iadd_imm_u(object, i64::from(layout.object_lock));
        let found = self.ins().atomic_cas(ACCESS, word, expected, new);
        let (differs, no) = (self.ins().icmp(IntCC::NotEqual, found, expected), self.integer(I32, 0));
        self.ins().brif(differs, other, &[], done, &[no.into()]);
    }
}
