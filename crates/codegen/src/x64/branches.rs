//! Conditions, and the ends of blocks.

use optimizer::ir::{Binary, Block, Cond, Op, SubtypeTest, Terminator, Type, Value};

use super::Generator;
use super::encoding::{Alu, Cc, Input, Operand, RAX, Reg, SCRATCH, Size, XMM0};
use super::folding::is_zero;
use super::layout::{End, Label};
use super::moves::Move;
use super::objects::Search;

/// A switch with no more cases than this compares them in turn.
const MAX_LINEAR_CASES: usize = 4;
/// A jump table may have this many entries for each case.
const MAX_TABLE_SPARSENESS: i64 = 6;

/// A condition whose operands have been read.
#[derive(Clone, Copy)]
pub enum Test {
    Compare(Cc, Size, Operand, Input),
    /// Whether the operands have a bit in common, for `NOT_EQUAL`.
    Bits(Cc, Size, Operand, Input),
    Float(Cond, Size, Reg, Operand),
    Subtype(Search),
}

impl Generator<'_> {
    /// The test that a value is not zero.
    pub(super) fn condition(&mut self, value: Value) -> Test {
        match self.graph[value].op {
            Op::Compare(_) | Op::IsSubtype(_) if self.liveness.is_folded(value) => self.comparison(value),
            _ => self.zero_test(Cc::NOT_EQUAL, value),
        }
    }

    fn zero_test(&mut self, cc: Cc, value: Value) -> Test {
        let (inst, size) = (&self.graph[value], self.size(value));
        if self.liveness.is_folded(value) {
            if inst.op == Op::Binary(Binary::And) {
                let mask = self.immediate(inst.args[1]).filter(|mask| matches!(mask, Input::Number(_)));
                let mask = mask.unwrap_or_else(|| self.read(inst.args[1]).into());
                return Test::Bits(cc, size, self.operand(inst.args[0]), mask);
            }
            let size = self.loaded_size(value);
            if let Some(memory) = self.folded_memory(value, size) {
                return Test::Compare(cc, size, memory.into(), Input::Number(0));
            }
        }
        if self.is_compressed(value) {
            return Test::Compare(cc, Size::Int, self.read_raw(value).0.into(), Input::Number(0));
        }
        Test::Compare(cc, size, self.operand(value), Input::Number(0))
    }

    /// The test that an [`Op::Compare`] or [`Op::IsSubtype`] makes.
    pub(super) fn comparison(&mut self, value: Value) -> Test {
        let inst = &self.graph[value];
        let (a, b) = (inst.args[0], inst.args[1]);
        let (size, cond) = match inst.op {
            Op::Compare(cond) => (self.size(a), cond),
            Op::IsSubtype(SubtypeTest::Display(depth)) => return self.display_test(a, b, depth),
            Op::IsSubtype(test) => return Test::Subtype(self.subtype_search(a, b, test)),
            op => unreachable!("{op:?} compares nothing"),
        };
        let cc = match cond {
            _ if self.graph[a].ty.is_float() => {
                return Test::Float(cond, size, self.read(b), self.operand(a));
            }
            Cond::Eq => Cc::EQUAL,
            Cond::Ne => Cc::NOT_EQUAL,
            Cond::Lt => Cc::LESS,
            Cond::Le => Cc::LESS_OR_EQUAL,
            Cond::Below => Cc::BELOW,
            Cond::BelowOrEqual => Cc::BELOW_OR_EQUAL,
        };
        if matches!(cond, Cond::Eq | Cond::Ne) && is_zero(self.graph, b) {
            return self.zero_test(cc, a);
        }
        if self.is_compressed(a) && self.is_compressed(b) {
            return Test::Compare(cc, Size::Int, self.read_raw(a).0.into(), self.read_raw(b).0.into());
        }
        let (cc, a, b) = if self.graph[a].op.is_floating() { (cc.swapped(), b, a) } else { (cc, a, b) };
        match self.input(b) {
            right @ Input::Operand(Operand::Mem(_)) => Test::Compare(cc, size, self.read(a).into(), right),
            right => Test::Compare(cc, size, self.operand(a), right),
        }
    }

    /// Sets the flags, and tells which of them mean that the test holds.
    pub(super) fn set_flags(&mut self, test: Test) -> Cc {
        match test {
            Test::Compare(cc, size, left, right) => {
                self.asm.alu(Alu::Cmp, size, left, right);
                cc
            }
            Test::Bits(cc, size, left, right) => {
                self.asm.test(size, left, right);
                cc
            }
            Test::Float(cond, size, right, left) => self.compare_floats(cond, size, right, left),
            Test::Subtype(search) => self.search(search),
        }
    }

    pub(super) fn select(&mut self, value: Value) -> Reg {
        let (args, size) = (&self.graph[value].args, self.size(value));
        let test = self.condition(args[0]);
        let [then, otherwise] = [args[1], args[2]].map(|arg| self.read(arg));
        let is_inverted = self.is_spent(then) && !self.is_spent(otherwise);
        let (start, other) = if is_inverted { (then, otherwise) } else { (otherwise, then) };
        let result = if self.is_spent(start) { start } else { self.early_result(value) };
        let cc = self.set_flags(test);
        let cc = if is_inverted { !cc } else { cc };
        self.asm.copy(size, result, start);
        if result.is_float() {
            self.asm.skip_if(!cc, |asm| asm.mov(size, result, other));
        } else {
            self.asm.move_if(cc, size, result, other);
        }
        result
    }

    pub(super) fn terminate(&mut self) {
        let graph = self.graph;
        match graph[self.block].terminator {
            // Returning takes less code than jumping to a return.
            Terminator::Jump(target)
                if let (Terminator::Return(result), []) =
                    (&graph[target].terminator, &graph[target].insts[..]) =>
            {
                let mut inputs = graph[target].phis.iter().zip(graph.phi_arguments(self.block, target));
                let input = inputs.find(|(phi, _)| Some(**phi) == *result).map(|(_, input)| input);
                self.give(input.or(*result));
            }
            Terminator::Jump(target) => self.jump(target),
            // The block's last instruction has made the edge to the handler.
            Terminator::Try { normal, .. } => {
                let normal = self.edge_to(normal);
                self.finish(End::Jump(normal));
            }
            Terminator::Branch { condition, then, otherwise } => {
                let test = self.condition(condition);
                let cc = self.set_flags(test);
                let (then, otherwise) = (self.edge_to(then), self.edge_to(otherwise));
                self.finish(End::Branch(cc, then, otherwise));
            }
            Terminator::Switch { key, ref cases, default } => self.switch(key, cases, default),
            Terminator::Return(result) => self.give(result),
            Terminator::Unwind(exception) => self.unwind(exception),
            Terminator::Deoptimize { state, site } => self.deoptimize(state, site),
            Terminator::Unreachable => self.stop(),
        }
    }

    fn give(&mut self, result: Option<Value>) {
        if let Some(value) = result {
            let (ty, from) = (self.graph[value].ty, self.source(value, self.registers.place(value)));
            let to = if ty.is_float() { XMM0 } else { RAX }.into();
            self.shuffle([Move { ty, from, to, is_raw: ty == Type::Int }].into_iter().collect());
        }
        self.finish(End::Return);
    }

    fn switch(&mut self, key: Value, cases: &[(i32, Block)], default: Block) {
        let graph = self.graph;
        let (key, spare) = (self.read(key), self.temporary(Type::Int, None));
        let mut labelled: Vec<_> = cases.iter().map(|&(case, target)| (case, self.edge_to(target))).collect();
        let default = self.edge_to(default);
        let commonest =
            cases.iter().position(|case| graph[case.1].frequency > 0.6 * self.fragments.frequency());
        if let Some(n) = commonest.filter(|&n| cases.iter().filter(|case| case.1 == cases[n].1).count() == 1)
        {
            let (case, target) = labelled.remove(n);
            let rest = (self.fragments.frequency() - graph[cases[n].1].frequency).max(0.0);
            self.branch_on_key(key, Cc::EQUAL, case, target, rest);
        }
        self.search_cases(key, spare, &labelled, default);
    }

    /// Goes on in a fragment of this frequency unless the key compares so.
    fn branch_on_key(&mut self, key: Reg, cc: Cc, number: i32, target: Label, frequency: f32) {
        let next = self.fragments.label(frequency);
        self.asm.alu(Alu::Cmp, Size::Int, key, Input::Number(number));
        self.finish(End::Branch(cc, target, next));
        self.start(next);
    }

    fn search_cases(&mut self, key: Reg, spare: Reg, cases: &[(i32, Label)], default: Label) {
        let frequency = self.fragments.frequency();
        if cases.len() <= MAX_LINEAR_CASES {
            cases
                .iter()
                .for_each(|&(case, target)| self.branch_on_key(key, Cc::EQUAL, case, target, frequency));
            return self.finish(End::Jump(default));
        }
        let first = cases[0].0;
        let span = i64::from(cases[cases.len() - 1].0) - i64::from(first) + 1;
        if span > MAX_TABLE_SPARSENESS * cases.len() as i64 {
            let ((lower, upper), below) =
                (cases.split_at(cases.len() / 2), self.fragments.label(frequency / 2.0));
            self.branch_on_key(key, Cc::LESS, upper[0].0, below, frequency / 2.0);
            self.search_cases(key, spare, upper, default);
            self.start(below);
            return self.search_cases(key, spare, lower, default);
        }
        let mut targets = vec![default; span as usize];
        cases.iter().for_each(|&(case, target)| targets[case.wrapping_sub(first) as usize] = target);
        let table = self.fragments.table(targets);
        self.asm.lea(Size::Int, spare, key.at(first.wrapping_neg() as u32));
        self.branch_on_key(spare, Cc::ABOVE_OR_EQUAL, span as i32, default, frequency);
        self.asm.lea(Size::Long, SCRATCH, table);
        self.asm.sign_extend(spare, SCRATCH.at(0).indexed(spare, 2));
        self.asm.alu(Alu::Add, Size::Long, spare, SCRATCH);
        self.asm.op(Size::Int, &[0xFF], 4, spare); // jmp
        self.finish(End::Stop);
    }

    /// Runs `rare`, which is out of line, if the condition holds, and else `usual`. Neither may move a value.
    pub(super) fn either(&mut self, cc: Cc, rare: impl FnOnce(&mut Self), usual: impl FnOnce(&mut Self)) {
        let frequency = self.fragments.frequency();
        let [aside, onward, join] =
            [0.0, frequency, frequency].map(|frequency| self.fragments.label(frequency));
        self.finish(End::Branch(cc, aside, onward));
        self.start(aside);
        rare(self);
        self.finish(End::Jump(join));
        self.start(onward);
        usual(self);
        self.finish(End::Jump(join));
        self.start(join);
    }

    /// Goes to a fragment if the condition holds, and else on.
    pub(super) fn leave_if(&mut self, cc: Cc, target: Label) {
        let onward = self.fragments.label(self.fragments.frequency());
        self.finish(End::Branch(cc, target, onward));
        self.start(onward);
    }

    pub(super) fn stop(&mut self) {
        self.asm.raw(&[crate::cpu::PADDING]);
        self.finish(End::Stop);
    }
}
