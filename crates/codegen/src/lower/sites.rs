//! Everything that leaves the code: calls, guards, polls and slow paths.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    self as clif, BlockArg, ExceptionTableData, ExceptionTableItem, InstBuilder, SourceLoc,
};
use cranelift_codegen::isa::CallConv;
use optimizer::ir::{
    self, Block, Graph, Inst, Kind, Leaf, Reason, Routine, StateId, Terminator, Type, Value,
};

use super::homes::Survivors;
use super::{EXIT, Lowering, Registers, result_type};
use crate::{SiteKind, Symbol};

/// What a call instruction goes to.
#[derive(Clone, Copy)]
pub enum Target {
    Symbol(Symbol),
    Address(clif::Value),
}

fn state_of(inst: &Inst) -> StateId {
    inst.state.expect("the instruction has a frame state")
}

impl Lowering<'_> {
    /// Records `inst` as a site. Everything that it needs has been stored.
    fn mark(&mut self, inst: clif::Inst, kind: SiteKind, state: Option<StateId>, result: Type) {
        let number = self.recorder.site(self.graph, &self.homes.slots, &self.homes.live, kind, state, result);
        self.cursor.func.set_srcloc(inst, SourceLoc::new(number));
    }

    /// The block that catches what the current instruction throws.
    fn handler(&self) -> Option<Block> {
        let is_last = self.position + 3 == self.liveness.end(self.graph, self.block);
        match self.graph[self.block].terminator {
            Terminator::Try { handler, .. } if is_last => Some(handler),
            _ => None,
        }
    }

    /// Makes a call that is a safepoint. Under Java's convention no register survives it.
    pub(super) fn safepoint_call(
        &mut self,
        inst: &Inst,
        kind: SiteKind,
        target: Target,
        args: &[clif::Value],
    ) -> Option<clif::Value> {
        let handler = self.handler();
        let has_result = matches!(kind, SiteKind::Call | SiteKind::Routine(_));
        let (convention, survivors) = if has_result || handler.is_some() {
            (self.cpu.java_convention(), Survivors::Nothing)
        } else {
            (CallConv::PreserveAll, Survivors::Primitives)
        };
        self.store_for_safepoint(state_of(inst), survivors);
        self.pass_safepoint(survivors);
        let result = result_type(inst.ty).filter(|_| has_result);
        let signature = self.signature(convention, args, result);
        let (call, result) = match handler {
            Some(handler) => self.try_call(target, signature, args, result, handler),
            None => self.plain_call(target, signature, args),
        };
        self.mark(call, kind, inst.state, inst.ty);
        result
    }

    fn plain_call(
        &mut self,
        target: Target,
        signature: clif::SigRef,
        args: &[clif::Value],
    ) -> (clif::Inst, Option<clif::Value>) {
        let call = match target {
            Target::Address(address) => self.ins().call_indirect(signature, address, args),
            Target::Symbol(symbol) => {
                let function = self.function(symbol, signature);
                self.ins().call(function, args)
            }
        };
        (call, self.cursor.func.dfg.inst_results(call).first().copied())
    }

    fn try_call(
        &mut self,
        target: Target,
        signature: clif::SigRef,
        args: &[clif::Value],
        result: Option<clif::Type>,
        handler: Block,
    ) -> (clif::Inst, Option<clif::Value>) {
        let (handler, next) = (self.edge_to(handler), self.new_block(false));
        let dfg = &mut self.cursor.func.dfg;
        let result = result.map(|ty| dfg.append_block_param(next, ty));
        let normal = dfg.block_call(next, result.map(|_| BlockArg::TryCallRet(0)).as_slice());
        let handler = ExceptionTableItem::Default(dfg.block_call(handler, &[]));
        let table = dfg.exception_tables.push(ExceptionTableData::new(signature, normal, [handler]));
        let call = match target {
            Target::Address(address) => self.ins().try_call_indirect(address, args, table),
            Target::Symbol(symbol) => {
                let function = self.function(symbol, signature);
                self.ins().try_call(function, args, table)
            }
        };
        self.switch_to(next);
        (call, result)
    }

    /// Leaves the code for good.
    fn leave(&mut self, kind: SiteKind, state: Option<StateId>, args: &[clif::Value]) {
        let signature = self.signature(CallConv::PreserveAll, args, None);
        let (call, _) = self.plain_call(Target::Symbol(Symbol::Runtime), signature, args);
        self.mark(call, kind, state, Type::Void);
        self.unreachable();
    }

    pub(super) fn call_routine(&mut self, inst: &Inst, routine: Routine) -> Option<clif::Value> {
        let args = self.values(&inst.args);
        self.safepoint_call(inst, SiteKind::Routine(routine), Target::Symbol(Symbol::Runtime), &args)
    }

    pub(super) fn call_leaf(&mut self, inst: &Inst, leaf: Leaf) -> Option<clif::Value> {
        let mut args = self.values(&inst.args);
        for (register, _) in
            args.iter_mut().zip(&inst.args).filter(|&(_, &arg)| self.graph[arg].ty == Type::Ref)
        {
            *register = self.encode(*register);
        }
        self.free_registers();
        if inst.ty == Type::Ref {
            let result = self.call_c(Symbol::Leaf(leaf), &args, Some(I32))?;
            return Some(self.widen(Kind::Ref, result));
        }
        self.call_c(Symbol::Leaf(leaf), &args, result_type(inst.ty))
    }

    pub(super) fn call_c(
        &mut self,
        symbol: Symbol,
        args: &[clif::Value],
        result: Option<clif::Type>,
    ) -> Option<clif::Value> {
        let signature = self.signature(CallConv::SystemV, args, result);
        self.plain_call(Target::Symbol(symbol), signature, args).1
    }

    /// Runs `slow`, which ends in a safepoint, if `condition` is not zero, and otherwise `fast`. Gives
    /// what the one that ran gives.
    pub(super) fn slow_path(
        &mut self,
        inst: &Inst,
        condition: clif::Value,
        fast: impl FnOnce(&mut Self) -> Registers,
        slow: impl FnOnce(&mut Self) -> Registers,
    ) -> Registers {
        if !self.loops.is_tight(self.block) {
            self.store_for_safepoint(state_of(inst), Survivors::Primitives);
        }
        self.homes.drop_dead(self.position);
        let (needed, before) = (self.homes.live.clone(), self.homes.snapshot(&self.homes.live));
        self.homes.drop_dead(self.position + 1);
        let live_after = self.homes.live.clone();

        let (slow_block, fast_block) = (self.new_block(true), self.new_block(false));
        self.branch(condition, slow_block, fast_block);
        self.switch_to(fast_block);
        let results = fast(self);
        let fast_path = self.suspend(&live_after, results);
        self.switch_to(slow_block);
        self.homes.restore(&needed, &before);
        let results = slow(self);
        let slow_path = self.suspend(&live_after, results);
        self.merge(&live_after, &[fast_path, slow_path])
    }

    /// Calls the runtime if `condition` is not zero, and goes on.
    fn pause_if(&mut self, inst: &Inst, kind: SiteKind, condition: clif::Value) {
        if self.loops.is_tight(self.block) {
            let pause = |this: &mut Self| {
                this.safepoint_call(inst, kind, Target::Symbol(Symbol::Runtime), &[]);
                Registers::new()
            };
            self.slow_path(inst, condition, |_| Registers::new(), pause);
        } else {
            self.store_for_safepoint(state_of(inst), Survivors::Primitives);
            let exit = self.ins().trapnz(condition, EXIT);
            self.mark(exit, kind, inst.state, Type::Void);
            self.pass_safepoint(Survivors::Primitives);
        }
    }

    pub(super) fn poll(&mut self, inst: &Inst) {
        let thread = self.thread();
        let requested = self.load_word(I32, thread, self.layout.thread_poll);
        self.pause_if(inst, SiteKind::Poll, requested);
    }

    pub(super) fn tick(&mut self, inst: &Inst) {
        if self.block == Graph::ENTRY {
            self.preamble.counts_call = true;
            return;
        }
        let has_run_out = self.count_down(Symbol::TickCounter);
        self.pause_if(inst, SiteKind::Tick, has_run_out);
    }

    fn count_down(&mut self, counter: Symbol) -> clif::Value {
        let cell = self.address_of(counter);
        let count = self.load_word(I32, cell, 0);
        let count = self.ins().iadd_imm_s(count, -1);
        self.store_word(count, cell, 0);
        self.compare_with(IntCC::SignedLessThan, count, 0)
    }

    pub(super) fn guard(&mut self, inst: &Inst, expect: bool, site: ir::Site) {
        if self.options.stress_guards {
            let has_run_out = self.count_down(Symbol::StressCounter);
            self.deoptimize_if(has_run_out, state_of(inst), ir::Site { reason: Reason::Interpret, ..site });
        }
        let fails = self.condition(inst.args[0], !expect);
        self.deoptimize_if(fails, state_of(inst), site);
    }

    fn deoptimize_if(&mut self, condition: clif::Value, state: StateId, site: ir::Site) {
        let values = self.liveness.state_values(state);
        if self.loops.is_tight(self.block) && values.iter().any(|&value| !self.homes.place(value).stored) {
            let (exit, next) = (self.new_block(true), self.new_block(false));
            self.branch(condition, exit, next);
            let (live, places) = (self.homes.live.clone(), self.homes.snapshot(&self.homes.live));
            self.switch_to(exit);
            self.deoptimize(state, site);
            self.switch_to(next);
            self.homes.restore(&live, &places);
        } else {
            self.store_state(state);
            let exit = self.ins().trapnz(condition, EXIT);
            self.mark(exit, SiteKind::Deoptimize(site), Some(state), Type::Void);
        }
    }

    pub(super) fn deoptimize(&mut self, state: StateId, site: ir::Site) {
        self.store_state(state);
        self.leave(SiteKind::Deoptimize(site), Some(state), &[]);
    }

    pub(super) fn unwind(&mut self, exception: Value) {
        let exception = self.value(exception);
        self.leave(SiteKind::Unwind, None, &[exception]);
    }

    pub(super) fn take_exception(&mut self) -> clif::Value {
        let (thread, offset) = (self.thread(), self.layout.thread_exception);
        let exception = self.load_widened(Kind::Ref, thread, offset as i32);
        let none = self.integer(I32, 0);
        self.store_word(none, thread, offset);
        exception
    }

    /// Reads a slot of the frame that on-stack replacement takes over.
    pub(super) fn interpreter_slot(&mut self, slots: clif::Value, index: u16, ty: Type) -> clif::Value {
        let offset = u32::from(index) * I64.bytes();
        if ty == Type::Ref {
            return self.load_widened(Kind::Ref, slots, offset as i32);
        }
        self.load_word(super::machine_type(ty), slots, offset)
    }
}
