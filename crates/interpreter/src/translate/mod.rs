//! From bytecode to register form, in one pass over the blocks.
//!
//! Where blocks meet, every operand is in its home slot, just as a stack machine would have it. Inside a block the
//! [`emitter`] folds loads, constants and stores into the instructions that use them. An instruction that can
//! throw or reach a safepoint keeps the index of its own bytecode, and finds the locals as that bytecode would.
//!
//! Nothing here looks beyond the class file, and the same method always gives the same instructions.

mod emitter;
mod select;
#[cfg(test)]
mod tests;

use classfile::bytecode::{self, BinaryOp, Instruction as Bytecode, InvokeKind, StackOp, Switch};
use classfile::flow::{Blocks, stack_effect};
use classfile::{BasicType, Body, Constant, FieldType, Kind, Pool};

use crate::instruction::{IN_CONSTRUCTOR, Instruction, Op, SHUFFLES};
use emitter::{Emitter, Operand};

const OBJECT: &[u8] = b"java/lang/Object";

/// How closely a translation follows the bytecode.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// With as few instructions as possible. It can be entered only where a branch or an exception leads.
    Folded,
    /// With the whole state in the frame between any two bytecodes, so it can be entered anywhere.
    Unfolded,
    /// Unfolded, with a call of the [observer](runtime::observation) before each bytecode. Allocations take the
    /// slow path, which reports them.
    Observed { is_library: bool },
}

/// A translated method.
pub struct Translated {
    pub instructions: Vec<Instruction>,
    /// The bytecode index of each instruction. They never descend.
    pub bcis: Vec<u16>,
    /// Whether it is synchronized or has monitor instructions.
    pub uses_locks: bool,
}

/// The slots of a frame, with one more for an appendix; `None` if instructions could not name them all.
pub fn slot_count(code: classfile::Code<'_>) -> Option<u16> {
    code.max_locals().checked_add(code.max_stack())?.checked_add(1)
}

/// Translates a verified method that has a [`slot_count`].
pub fn translate(body: Body<'_>, method: u16, form: Form) -> Translated {
    let Translator { out, uses_locks, .. } = Translator::run(body, method, form, None);
    Translated { instructions: out.instructions, bcis: out.bcis, uses_locks }
}

/// The operand slots that folding has left unwritten when the instruction at `index` starts.
pub fn unwritten_slots(body: Body<'_>, method: u16, form: Form, index: usize) -> Vec<usize> {
    Translator::run(body, method, form, Some(index)).out.unwritten
}

/// The index of the instruction at which to go on from `bci`.
pub fn entry_index(bcis: &[u16], bci: u32) -> usize {
    bcis.partition_point(|&other| u32::from(other) < bci)
}

struct Translator<'a> {
    body: Body<'a>,
    pool: Pool<'a>,
    return_type: BasicType,
    is_constructor: bool,
    uses_locks: bool,
    out: Emitter,
    /// Each jump's index, and the bci of its target.
    jumps: Vec<(u32, u32)>,
}

impl<'a> Translator<'a> {
    fn run(body: Body<'a>, method: u16, form: Form, probe: Option<usize>) -> Self {
        let method = body.method(method);
        let code = method.code().expect("the method has code");
        let mut this = Self {
            body,
            pool: code.pool(),
            return_type: method.method_type().return_type().basic,
            is_constructor: *method.name() == *b"<init>",
            uses_locks: method.flags().is_synchronized(),
            out: Emitter::new(code, probe),
            jumps: Vec::new(),
        };
        let bytes = code.bytes();
        for block in Blocks::new(method).iter() {
            let Some(depth) = block.stack_depth else { continue };
            this.out.join(depth);
            if block.is_loop_header {
                this.out.bci = block.start as u16;
                this.out.emit(Instruction::new(Op::Loop, 0, 0, 0).with_x(this.out.is_stack_empty()));
            }
            let mut bci = block.start;
            while bci < block.end {
                let (bytecode, next) = bytecode::decode(bytes, bci);
                this.out.bci = bci as u16;
                if let Form::Observed { is_library } = form {
                    this.out.emit(Instruction::new(Op::Observe, 0, 0, 0).with_x(is_library));
                }
                this.translate(bytecode, next);
                if (form != Form::Folded || next == block.end) && bytecode.falls_through() {
                    this.out.seal();
                }
                bci = next;
            }
        }
        if matches!(form, Form::Observed { .. }) {
            let is_quick = |op| matches!(op, Op::New | Op::NewPrimitiveArray | Op::NewReferenceArray);
            let allocations = this.out.instructions.iter_mut().filter(|instruction| is_quick(instruction.op));
            allocations.for_each(|instruction| instruction.op = Op::Allocate);
        }
        for &(index, target) in &this.jumps {
            let distance = entry_index(&this.out.bcis, target) as isize - index as isize;
            this.out.instructions[index as usize].set_distance(distance);
        }
        this
    }

    #[inline]
    fn translate(&mut self, bytecode: Bytecode<'_>, next: u32) {
        use Kind::{Int, Reference};
        match bytecode {
            Bytecode::Nop => {}
            Bytecode::ConstNull => self.out.push(Operand::Constant(0), Reference),
            Bytecode::ConstInt(value) => self.out.push(Operand::Constant(value as u32), Int),
            Bytecode::ConstFloat(value) => self.out.push(Operand::Constant(value.to_bits()), Kind::Float),
            Bytecode::ConstLong(value) => self.wide_constant(value),
            Bytecode::ConstDouble(value) => self.wide_constant(value.to_bits() as i64),
            Bytecode::Ldc(index) | Bytecode::Ldc2(index) => self.load_constant(index),
            Bytecode::Load(kind, local) => self.out.push(Operand::Alias(local), kind),
            Bytecode::Store(kind, local) => self.out.store(local, kind),
            Bytecode::Increment(local, amount) => {
                self.out.protect(local, Int);
                self.out.emit(Instruction::new(Op::AddIntSmall, local, local, amount as u16));
            }
            Bytecode::Stack(op) => self.shuffle(op),

            Bytecode::Binary(op, kind) => self.binary(op, kind),
            Bytecode::Negate(kind) => self.unary(select::negate(kind), kind, 0, kind),
            Bytecode::Convert(from, to) => self.unary(select::convert(from, to), from, 0, kind_of(to)),
            Bytecode::Compare(kind, unordered) => {
                let (c, b) = (self.out.pop(kind), self.out.pop(kind));
                self.out.produce(self.to_top(select::compare(kind), b, c).with_x(unordered as u8), Some(Int));
            }

            Bytecode::IfZero(_, condition, target) => self.branch(select::branch_small(condition), 0, target),
            Bytecode::IfCompare(_, condition, target) => match self.out.pop_small(|value| value) {
                Some(small) => self.branch(select::branch_small(condition), small, target),
                None => {
                    let b = self.out.pop(Int);
                    self.branch(select::branch(condition), b, target);
                }
            },
            Bytecode::Goto(target) => self.goto(target),
            Bytecode::Jsr(target) => {
                self.out.push(Operand::Constant(next), Int);
                self.goto(target);
            }
            Bytecode::Ret(local) => {
                self.out.write_all();
                self.out.emit(Instruction::new(Op::Ret, local, 0, 0));
            }
            Bytecode::Switch(switch) => self.switch(switch),
            Bytecode::Return(kind) => self.leave(kind),
            Bytecode::Throw => self.consume(Op::Throw, Reference),

            Bytecode::ArrayLength => self.unary(Op::ArrayLength, Reference, 0, Int),
            Bytecode::ArrayLoad(element) => {
                let c = self.out.pop(Int);
                self.unary(select::array_load(element), Reference, c, kind_of(element));
            }
            Bytecode::ArrayStore(element) => {
                let (a, c, b) = (self.out.pop(kind_of(element)), self.out.pop(Int), self.out.pop(Reference));
                self.out.emit(Instruction::new(select::array_store(element), a, b, c));
            }
            Bytecode::GetField(index) => self.get(index, false),
            Bytecode::GetStatic(index) => self.get(index, true),
            Bytecode::PutField(index) => self.put(index, false),
            Bytecode::PutStatic(index) => self.put(index, true),
            Bytecode::Invoke(kind, index) => self.call(self.call_op(kind, index), bytecode, index),
            Bytecode::InvokeDynamic(index) => self.call(Op::InvokeDynamic, bytecode, index),

            Bytecode::New(index) => {
                // Only the VM may make a mirror, which the quick way to allocate does not check.
                let op =
                    if *self.pool.class_name(index) == *b"java/lang/Class" { Op::Allocate } else { Op::New };
                self.out.produce(self.to_top(op, 0, self.body.link_slot(index)), Some(Reference));
            }
            Bytecode::NewArray(element) => {
                let b = self.out.pop(Int);
                self.out
                    .produce(self.to_top(Op::NewPrimitiveArray, b, 0).with_x(element as u8), Some(Reference));
            }
            Bytecode::NewReferenceArray(index) => {
                self.unary(Op::NewReferenceArray, Int, self.body.link_slot(index), Reference);
            }
            Bytecode::NewMultiArray(_, dimensions) => {
                let b = self.out.pop_arguments(dimensions.into());
                self.out.produce(self.to_top(Op::Allocate, b, 0), Some(Reference));
            }
            Bytecode::CheckCast(index) => {
                let b = self.out.peek();
                self.out.emit(Instruction::new(Op::CheckCast, 0, b, self.body.link_slot(index)));
            }
            Bytecode::InstanceOf(index) => {
                self.unary(Op::InstanceOf, Reference, self.body.link_slot(index), Int)
            }
            Bytecode::MonitorEnter | Bytecode::MonitorExit => {
                self.uses_locks = true;
                let op = if bytecode == Bytecode::MonitorEnter { Op::MonitorEnter } else { Op::MonitorExit };
                self.consume(op, Reference);
            }
        }
    }

    /// An instruction whose result goes on top of the stack.
    fn to_top(&self, op: Op, b: u16, c: u16) -> Instruction {
        Instruction::new(op, self.out.next_home(), b, c)
    }

    /// Replaces the top value, which becomes `b`, by a result.
    fn unary(&mut self, op: Op, operand: Kind, c: u16, result: Kind) {
        let b = self.out.pop(operand);
        self.out.produce(self.to_top(op, b, c), Some(result));
    }

    /// Uses up the top value, which becomes `a`.
    fn consume(&mut self, op: Op, operand: Kind) {
        let a = self.out.pop(operand);
        self.out.emit(Instruction::new(op, a, 0, 0));
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind) {
        let adjust = |value: i32| if op == BinaryOp::Sub { value.wrapping_neg() } else { value };
        let small = select::binary_small(op, kind).and_then(|op| Some((op, self.out.pop_small(adjust)?)));
        let right = if op.is_shift() { Kind::Int } else { kind };
        let (op, c) = small.unwrap_or_else(|| (select::binary(op, kind), self.out.pop(right)));
        self.unary(op, kind, c, kind);
    }

    fn wide_constant(&mut self, bits: i64) {
        let home = self.out.next_home();
        let lower = Instruction::with_constant(Op::ConstLong, home, bits as u32);
        if i32::try_from(bits).is_ok() {
            return self.out.produce(lower, Some(Kind::Long));
        }
        self.out.emit(lower);
        self.out.emit(Instruction::with_constant(Op::ConstUpper, home, (bits >> 32) as u32));
        self.out.push(Operand::Home, Kind::Long);
    }

    fn load_constant(&mut self, index: u16) {
        let constant = self.pool.constant(index);
        let op = match constant {
            Constant::Integer(value) => return self.out.push(Operand::Constant(value as u32), Kind::Int),
            Constant::Float(value) => return self.out.push(Operand::Constant(value.to_bits()), Kind::Float),
            Constant::Long(value) => return self.wide_constant(value),
            Constant::Double(value) => return self.wide_constant(value.to_bits() as i64),
            Constant::String(_) => Op::LoadString,
            Constant::Class(_) => Op::LoadClass,
            _ => Op::LoadConstant,
        };
        let kind = constant.loaded_type().and_then(FieldType::kind);
        self.out.produce(self.to_top(op, 0, self.body.link_slot(index)), kind);
    }

    fn shuffle(&mut self, op: StackOp) {
        let (popped, pushed) = op.shuffle();
        match SHUFFLES.iter().position(|&other| other == op) {
            None if pushed.is_empty() => self.out.discard(popped as u16),
            None => self.out.duplicate(popped as u16),
            Some(which) => {
                let a = self.out.pop_written(popped as u16);
                self.out.emit(Instruction::new(Op::Shuffle, a, 0, 0).with_x(which as u8));
                pushed.iter().for_each(|_| self.out.push(Operand::Home, Kind::Int));
            }
        }
    }

    fn jump(&mut self, instruction: Instruction, target: u32) {
        self.jumps.push((self.out.instructions.len() as u32, target));
        self.out.emit(instruction);
    }

    fn goto(&mut self, target: u32) {
        self.out.write_all();
        let op = if target <= self.out.bci.into() { Op::GotoLoop } else { Op::Goto };
        self.jump(Instruction::new(op, 0, 0, 0), target);
    }

    fn branch(&mut self, op: Op, b: u16, target: u32) {
        let a = self.out.pop(Kind::Int);
        self.out.write_all();
        self.jump(Instruction::new(op, a, b, 0), target);
    }

    fn switch(&mut self, switch: Switch<'_>) {
        let a = self.out.pop(Kind::Int);
        self.out.write_all();
        let op = if switch.table_low().is_some() { Op::TableSwitch } else { Op::LookupSwitch };
        self.out.emit(Instruction::new(op, a, 0, switch.case_count() as u16));
        for (key, target) in switch.cases().chain([(0, switch.default_target())]) {
            self.jump(Instruction::case(key), target);
        }
    }

    /// A result is narrowed to the declared type (JVMS 6.5, `ireturn`).
    fn leave(&mut self, kind: Option<Kind>) {
        match (kind, self.return_type) {
            (None, _) => {
                if self.is_constructor && *self.body.name() == *OBJECT {
                    self.out.emit(Instruction::new(Op::RegisterFinalizer, 0, 0, 0));
                }
                self.out.emit(Instruction::new(Op::ReturnVoid, 0, 0, 0).with_x(self.is_constructor));
            }
            (Some(kind), BasicType::Boolean) => self.consume(Op::ReturnBoolean, kind),
            (Some(kind), narrow @ (BasicType::Byte | BasicType::Char | BasicType::Short)) => {
                self.unary(select::convert(kind, narrow), kind, 0, kind);
                self.consume(Op::Return, kind);
            }
            (Some(kind), _) => self.consume(Op::Return, kind),
        }
    }

    fn field_type(&self, index: u16) -> BasicType {
        FieldType::new(&self.pool.member_ref(index).descriptor).basic
    }

    fn get(&mut self, index: u16, is_static: bool) {
        let ty = self.field_type(index);
        let (op, b) = match is_static {
            true => (select::get_static(ty), 0),
            false => (select::get_field(ty), self.out.pop(Kind::Reference)),
        };
        self.out.produce(self.to_top(op, b, self.body.link_slot(index)).with_x(ty as u8), ty.kind());
    }

    fn put(&mut self, index: u16, is_static: bool) {
        let ty = self.field_type(index);
        let a = self.out.pop(kind_of(ty));
        let (op, b) = match is_static {
            true => (Op::PutStatic, 0),
            false => (select::put_field(ty), self.out.pop(Kind::Reference)),
        };
        let x = ty as u8 | if self.is_constructor { IN_CONSTRUCTOR } else { 0 };
        self.out.emit(Instruction::new(op, a, b, self.body.link_slot(index)).with_x(x));
    }

    fn call_op(&self, kind: InvokeKind, index: u16) -> Op {
        let member = || self.pool.member_ref(index);
        let class = || self.pool.class_name(member().class_index).bytes();
        match kind {
            InvokeKind::Static => Op::InvokeStatic,
            InvokeKind::Interface => Op::InvokeInterface,
            InvokeKind::Special if class() == OBJECT && *member().name == *b"<init>" => {
                Op::InvokeObjectConstructor
            }
            InvokeKind::Special => Op::InvokeSpecial,
            // Only these two classes have signature-polymorphic methods (JVMS 2.9.3).
            InvokeKind::Virtual => match class() {
                b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle" => Op::InvokeLinked,
                _ => Op::InvokeVirtual,
            },
        }
    }

    fn call(&mut self, op: Op, bytecode: Bytecode<'_>, index: u16) {
        let effect = stack_effect(bytecode, self.pool);
        let b = match op {
            Op::InvokeLinked | Op::InvokeDynamic => self.out.pop_written(effect.pops),
            _ => self.out.pop_arguments(effect.pops),
        };
        self.out.produce(self.to_top(op, b, self.body.link_slot(index)), effect.result);
    }
}

fn kind_of(ty: BasicType) -> Kind {
    ty.kind().expect("a value is not void")
}
