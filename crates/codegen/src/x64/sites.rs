//! The ways out of the code that are no ordinary calls: guards, polls and slow paths.
//!
//! None of them makes the usual path store anything. Each site lists the registers that the runtime must copy to
//! their homes, and that it refreshes afterwards if they hold references.

use optimizer::ir::{self, Block, Op, Reason, StateId, Terminator, Type, Value};
use smallvec::SmallVec;

use super::Generator;
use super::encoding::{Alu, Cc, Input, Patch, RAX, Size, THREAD};
use super::folding::{dereferences, null_checked};
use crate::{Holding, SavedRegister, SiteKind, Symbol};

impl Generator<'_> {
    /// Notes that a site's return address is this far past here.
    pub(super) fn mark(&mut self, site: u32, distance: u32) {
        self.asm.patches.push((self.asm.offset() + distance, Patch::Site(site)));
    }

    fn record(&mut self, kind: SiteKind, state: Option<StateId>, result: Type, saved: &[Value]) -> u32 {
        self.needs_frame = true;
        let saved: SmallVec<[_; 16]> = saved.iter().map(|&value| self.saved_register(value)).collect();
        let site = self.recorder.site(self.graph, &self.slots, &self.registers.live, kind, state, result);
        self.recorder.save_registers(site, &saved);
        site
    }

    fn saved_register(&mut self, value: Value) -> SavedRegister {
        let place = self.registers.place(value);
        let holding = match self.graph[value].ty {
            Type::Ref if place.is_raw => Holding::Compressed,
            Type::Ref => Holding::Address,
            _ => Holding::Number,
        };
        let slot = self.slots.assign(value, self.liveness.lifetime(value));
        SavedRegister { register: place.register.expect("it is not stored").0, holding, slot }
    }

    /// The block that catches what the current instruction throws.
    fn handler(&self) -> Option<Block> {
        let is_last = self.position + 3 == self.liveness.end(self.graph, self.block);
        match self.graph[self.block].terminator {
            Terminator::Try { handler, .. } if is_last => Some(handler),
            _ => None,
        }
    }

    /// Records the site of the current instruction, at which objects may move.
    pub(super) fn safepoint(&mut self, value: Value, kind: SiteKind) -> u32 {
        let (inst, handler) = (&self.graph[value], self.handler());
        let state = inst.state.expect("a safepoint has a state");
        self.slots.reserve();
        self.registers.drop_dead(self.position);
        let is_needed = |&value: &Value| {
            self.graph[value].ty == Type::Ref
                || (!self.registers.place(value).is_stored
                    && (handler.is_some() || self.liveness.state_values(state).contains(&value)))
        };
        let held = self.registers.held(self.position + 1).map(|(_, value)| value);
        let saved: SmallVec<[_; 16]> = held.filter(is_needed).collect();
        let site = self.record(kind, Some(state), inst.ty, &saved);
        if let Some(handler) = handler {
            let label = self.edge_to_handler(handler);
            self.fragments.handlers.insert(site, label);
        }
        site
    }

    /// Calls the runtime, which leaves every value in its register.
    pub(super) fn pause(&mut self, value: Value, kind: SiteKind) {
        let site = self.safepoint(value, kind);
        self.asm.call(Symbol::Runtime);
        self.mark(site, 0);
    }

    pub(super) fn poll(&mut self, value: Value) {
        let site = self.safepoint(value, SiteKind::Poll);
        self.asm.alu(Alu::Cmp, Size::Int, THREAD.at(self.layout.thread_poll), Input::Number(0));
        self.asm.exit_if(Cc::NOT_EQUAL, site);
    }

    pub(super) fn tick(&mut self, value: Value) {
        if self.block == ir::Graph::ENTRY {
            self.preamble.counts_call = true;
            return;
        }
        let site = self.safepoint(value, SiteKind::Tick);
        self.count_down(Symbol::TickCounter);
        self.asm.exit_if(Cc::NEGATIVE, site);
    }

    fn exit(&mut self, state: StateId, site: ir::Site) -> u32 {
        let values = self.liveness.state_values(state).iter().copied();
        let saved: SmallVec<[_; 16]> =
            values.filter(|&value| !self.registers.place(value).is_stored).collect();
        self.record(SiteKind::Deoptimize(site), Some(state), Type::Void, &saved)
    }

    /// `next` is the instruction after it, if there is one.
    pub(super) fn guard(&mut self, guard: Value, next: Option<Value>) {
        let inst = &self.graph[guard];
        let (Op::Guard { expect, site }, Some(state)) = (inst.op, inst.state) else {
            unreachable!("it is a guard")
        };
        if self.options.stress_guards {
            let exit = self.exit(state, ir::Site { reason: Reason::Interpret, ..site });
            self.count_down(Symbol::StressCounter);
            self.asm.exit_if(Cc::NEGATIVE, exit);
        }
        // A fault takes microseconds, so it is only for bets that are given up if they fail.
        let may_fault = self.options.null_checks_fault && site.reason != Reason::Interpret;
        if let Some(object) =
            null_checked(self.graph, guard).filter(|_| may_fault && self.liveness.is_folded(inst.args[0]))
            && self.is_placed(object)
        {
            if next.is_some_and(|next| dereferences(self.graph, next, object)) {
                for value in self.liveness.state_values(state) {
                    let last_use = &mut self.registers.last_use[value.index()];
                    *last_use = (self.position + 3).max(*last_use);
                }
                self.null_check = Some((state, site));
                return;
            }
            if site.reason == Reason::NullCheck {
                let object = self.object(object);
                self.null_check = Some((state, site));
                self.before_access();
                return self.asm.alu(Alu::Cmp, Size::Int, RAX, object);
            }
        }
        let test = self.condition(inst.args[0]);
        let (holds, exit) = (self.set_flags(test), self.exit(state, site));
        self.asm.exit_if(if expect { !holds } else { holds }, exit);
    }

    /// If a null check is waiting, the next machine instruction makes it: its fault is taken for a call of the
    /// runtime from its first byte.
    pub(super) fn before_access(&mut self) {
        if let Some((state, site)) = self.null_check.take() {
            let exit = self.exit(state, site);
            self.mark(exit, 1);
        }
    }

    pub(super) fn deoptimize(&mut self, state: StateId, site: ir::Site) {
        let exit = self.exit(state, site);
        self.leave(exit);
    }

    pub(super) fn unwind(&mut self, exception: Value) {
        self.pass(&[exception]);
        let site = self.record(SiteKind::Unwind, None, Type::Void, &[]);
        self.leave(site);
    }

    fn leave(&mut self, site: u32) {
        self.asm.call(Symbol::Runtime);
        self.mark(site, 0);
        self.stop();
    }
}
