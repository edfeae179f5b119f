//! Calls of Java methods, of the runtime and of C.

use optimizer::ir::{Callee, Constant, MethodId, Op, Type, Value};
use smallvec::SmallVec;

use super::Generator;
use super::encoding::{
    Alu, Cc, Input, Mem, Operand, R8, R9, R10, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP, Reg, SCRATCH, Size,
    XMM0,
};
use super::moves::{Move, Moves, Source};
use super::objects::ENTRY_SHIFT;
use crate::{SiteKind, Symbol, vector};

const INT_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
const FLOAT_ARGUMENTS: u8 = 8;
/// What a C function leaves as it was: `rbx`, and `r12` to `r14`.
const PRESERVED_BY_C: u32 = RBX.bit() | 0b111 << 12;

/// Tells where each argument goes, in turn.
#[derive(Default)]
pub struct Convention {
    ints: usize,
    floats: u8,
    stack_bytes: u32,
}

impl Convention {
    /// For a Java method, whose first argument is the method itself.
    pub fn after_method() -> Convention {
        Convention { ints: 1, ..Convention::default() }
    }

    /// `stack` is where the first argument would be that gets no register.
    pub fn next(&mut self, ty: Type, stack: Mem) -> Operand {
        if ty.is_float() && self.floats < FLOAT_ARGUMENTS {
            self.floats += 1;
            Reg(XMM0.0 + self.floats - 1).into()
        } else if !ty.is_float() && self.ints < INT_ARGUMENTS.len() {
            self.ints += 1;
            INT_ARGUMENTS[self.ints - 1].into()
        } else {
            self.stack_bytes += 8;
            stack.plus(self.stack_bytes - 8).into()
        }
    }
}

impl Generator<'_> {
    /// Takes over the parameters, or the frame that on-stack replacement leaves.
    pub(super) fn receive(&mut self) {
        let graph = self.graph;
        let mut convention = Convention::after_method();
        let places: SmallVec<[_; 8]> =
            graph.parameters.iter().map(|&ty| convention.next(ty, RBP.at(16))).collect();
        let mut from_memory: SmallVec<[(Value, Mem); 8]> = SmallVec::new();
        for &value in &graph[self.block].insts {
            match graph[value].op {
                Op::Parameter(n) => match places[usize::from(n)] {
                    Operand::Reg(register) => {
                        self.registers.define(value, register, graph[value].ty == Type::Int)
                    }
                    Operand::Mem(memory) => from_memory.push((value, memory)),
                },
                Op::OsrSlot(n) => from_memory.push((value, RSI.at(8 * u32::from(n)))),
                Op::OsrLock(n) => from_memory.push((value, RDX.at(8 * u32::from(n)))),
                _ => {}
            }
        }
        let is_osr = graph.osr_bci.is_some();
        for (value, memory) in from_memory {
            self.needs_frame = true;
            self.registers.locked = if is_osr { RSI.bit() | RDX.bit() } else { 0 };
            let (register, is_compressed) =
                (self.early_result(value), is_osr && graph[value].ty == Type::Ref);
            self.asm.mov(if is_compressed { Size::Int } else { self.size(value) }, register, memory);
            self.registers.define(value, register, is_compressed);
        }
    }

    /// Hints that the values which calls take should be made in the registers that they are passed in.
    pub(super) fn suggest_arguments(&mut self, call: Value) {
        let (mut convention, args) = match (self.graph[call].op, &self.graph[call].args[..]) {
            (Op::Call(Callee::Direct(_) | Callee::Virtual(_) | Callee::Interface(_)), args) => {
                (Convention::after_method(), args)
            }
            (Op::Leaf(_) | Op::Call(Callee::Indirect), args) => (Convention::default(), args),
            _ => return,
        };
        for &arg in args {
            if let Operand::Reg(register) = convention.next(self.graph[arg].ty, RSP.at(0)) {
                self.registers.hints[arg.index()].get_or_insert(register);
            }
        }
    }

    /// The moves that pass some arguments. References go as addresses, or else compressed.
    fn arguments(&mut self, mut convention: Convention, args: &[Value], compresses: bool) -> Moves {
        let mut moves = Moves::new();
        for &arg in args {
            let (ty, from) = (self.graph[arg].ty, self.source(arg, self.registers.place(arg)));
            let is_raw = ty == Type::Int || (compresses && ty == Type::Ref);
            moves.push(Move { ty, from, to: convention.next(ty, RSP.at(0)), is_raw });
        }
        self.outgoing_bytes = self.outgoing_bytes.max(convention.stack_bytes);
        self.needs_frame = true;
        moves
    }

    pub(super) fn pass(&mut self, args: &[Value]) {
        let moves = self.arguments(Convention::default(), args, false);
        self.shuffle(moves);
    }

    /// Where a call leaves its result, and whether that is raw.
    fn call_result(&self, call: Value) -> Option<(Reg, bool)> {
        let ty = self.graph[call].ty;
        (ty != Type::Void).then_some((if ty.is_float() { XMM0 } else { RAX }, ty == Type::Int))
    }

    /// An [`Op::Call`] or [`Op::Runtime`]. No register survives it.
    pub(super) fn call(&mut self, call: Value) -> Option<(Reg, bool)> {
        let inst = &self.graph[call];
        let held = self.registers.held(self.position + 1);
        held.for_each(|(_, value)| self.store_home(value));
        let kind = match inst.op {
            Op::Runtime(routine) => {
                self.pass(&inst.args);
                self.asm.call(Symbol::Runtime);
                SiteKind::Routine(routine)
            }
            Op::Call(callee) => {
                self.preamble.checks_stack = self.graph.osr_bci.is_none();
                self.invoke(callee, &inst.args);
                SiteKind::Call
            }
            op => unreachable!("{op:?} is no call"),
        };
        self.registers.held(0).for_each(|(register, _)| self.registers.release(register));
        let site = self.safepoint(call, kind);
        self.mark(site, 0);
        self.call_result(call)
    }

    fn invoke(&mut self, callee: Callee, args: &[Value]) {
        let layout = self.layout;
        let mut moves = match callee {
            Callee::Critical => return self.call_critical(args),
            Callee::Native(_) | Callee::Indirect => self.arguments(Convention::default(), args, false),
            _ => self.arguments(Convention::after_method(), args, false),
        };
        match callee {
            Callee::Indirect => moves[0].is_raw = false,
            Callee::Direct(method) | Callee::Interface(method) => {
                let from = Source::Constant(Constant::Method(method));
                moves.push(Move { ty: Type::Int, from, to: RDI.into(), is_raw: false });
            }
            _ => {}
        }
        self.shuffle(moves);
        match callee {
            Callee::Native(gate) => return self.asm.call(Symbol::Gate(gate)),
            Callee::Interface(method) => return self.call_interface(method),
            Callee::Virtual(index) => {
                self.load_class(RAX, RSI.at(0));
                self.asm.mov(Size::Int, RDI, RAX.at(layout.class_vtable + (index << ENTRY_SHIFT)));
            }
            _ => {}
        }
        self.asm.mov(Size::Int, RAX, RDI.at(layout.method_entry));
        self.asm.call_register(RAX);
    }

    /// Hot code makes the stub's first probe by itself, so that the processor predicts each site's targets apart.
    fn call_interface(&mut self, method: MethodId) {
        const PAIR_SHIFT: u32 = 3;
        if self.preamble.counts_call || self.graph[self.block].is_cold() {
            return self.asm.call(Symbol::InterfaceDispatch);
        }
        let (layout, pair) = (self.layout, RAX.at(1 << PAIR_SHIFT).indexed(R10, PAIR_SHIFT));
        self.load_class(RAX, RSI.at(0));
        self.asm.mov(Size::Int, RAX, RAX.at(layout.class_interface_table));
        self.asm.mov(Size::Int, R10, Mem::of(Symbol::Method(method)).plus(layout.method_hash));
        self.asm.alu(Alu::And, Size::Int, R10, RAX.at(0));
        self.asm.alu(Alu::Cmp, Size::Int, RDI, pair);
        let miss = |this: &mut Self| this.asm.mov_far(RAX, Symbol::InterfaceDispatch);
        self.either(Cc::NOT_EQUAL, miss, |this| {
            this.asm.mov(Size::Int, RDI, pair.plus(4));
            this.asm.mov(Size::Int, RAX, RDI.at(layout.method_entry));
        });
        self.asm.call_register(RAX);
    }

    /// No object moves during such a call, so it can be given addresses inside objects.
    fn call_critical(&mut self, args: &[Value]) {
        let (mut passed, mut offsets) = (Vec::new(), Vec::new());
        let mut operands = args[1..].iter().copied();
        while let Some(operand) = operands.next() {
            if self.graph[operand].ty == Type::Ref {
                offsets.extend(operands.next().map(|offset| (passed.len(), offset)));
            }
            passed.push(operand);
        }
        for &(_, offset) in &offsets {
            if self.is_placed(offset) {
                self.store_home(offset);
            }
        }
        let mut moves = self.arguments(Convention::default(), &passed, false);
        let from = self.source(args[0], self.registers.place(args[0]));
        moves.push(Move { ty: self.graph[args[0]].ty, from, to: R10.into(), is_raw: false });
        self.shuffle(moves.clone());
        for (argument, offset) in offsets {
            match self.graph.as_constant(offset) {
                Some(constant) => self.load_constant(SCRATCH, constant),
                None => {
                    let home = self.home(offset);
                    self.asm.mov(Size::Long, SCRATCH, home);
                }
            }
            self.asm.alu(Alu::Add, Size::Long, moves[argument].to, SCRATCH);
        }
        self.asm.call_register(R10);
    }

    /// It takes the address of its arguments, and no register survives it.
    pub(super) fn call_vector_loop(&mut self, call: Value, id: u32) -> Option<(Reg, bool)> {
        let held = self.registers.held(self.position + 1);
        held.for_each(|(_, value)| self.store_home(value));
        let all_on_stack = Convention { ints: INT_ARGUMENTS.len(), floats: FLOAT_ARGUMENTS, stack_bytes: 0 };
        let moves = self.arguments(all_on_stack, &self.graph[call].args, false);
        self.shuffle(moves);
        self.asm.mov(Size::Long, RDI, RSP);
        let code = vector::assemble(&self.graph.vector_loops[id as usize], self.layout.array_data);
        self.asm.call_literal(self.fragments.vector_loop(code));
        self.registers.held(0).for_each(|(register, _)| self.registers.release(register));
        self.call_result(call)
    }

    /// It takes and gives references compressed.
    pub(super) fn call_leaf(&mut self, call: Value, function: Symbol) -> Option<(Reg, bool)> {
        let is_lost = |&(register, _): &(Reg, Value)| PRESERVED_BY_C & register.bit() == 0;
        let held = self.registers.held(self.position + 1);
        held.filter(is_lost).for_each(|(_, value)| self.store_home(value));
        let moves = self.arguments(Convention::default(), &self.graph[call].args, true);
        self.shuffle(moves);
        self.asm.call(function);
        self.registers.held(0).filter(is_lost).for_each(|(register, _)| self.registers.release(register));
        if self.graph[call].ty == Type::Ref {
            self.asm.mov(Size::Int, RAX, RAX);
            return Some((RAX, true));
        }
        self.call_result(call)
    }

    /// Calls a C function and changes no register but the scratch one, which has its second argument and gets its
    /// result. This is for rare paths.
    pub(super) fn call_preserving(&mut self, function: Symbol, first: Reg) {
        let in_use =
            self.registers.held(self.position).fold(self.registers.locked, |set, held| set | held.0.bit());
        let saved: SmallVec<[Reg; 16]> =
            (0..32).map(Reg).filter(|register| in_use & !PRESERVED_BY_C & register.bit() != 0).collect();
        let bytes = Input::Number(8 * saved.len().next_multiple_of(2) as i32);
        let places = || saved.iter().copied().zip((0..).step_by(8).map(|offset| RSP.at(offset)));
        self.needs_frame = true;
        self.asm.alu(Alu::Sub, Size::Long, RSP, bytes);
        places().for_each(|(register, place)| self.asm.mov(Size::Long, place, register));
        self.asm.copy(Size::Long, RDI, first);
        self.asm.mov(Size::Long, RSI, SCRATCH);
        self.asm.call(function);
        self.asm.mov(Size::Int, SCRATCH, RAX);
        places().for_each(|(register, place)| self.asm.mov(Size::Long, register, place));
        self.asm.alu(Alu::Add, Size::Long, RSP, bytes);
    }
}
