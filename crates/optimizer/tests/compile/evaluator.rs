//! Runs a graph, and panics where machine code would touch memory that it has not checked.

use tenure_optimizer::ir::{
    Access, Binary, Cond, Constant, Convert, Graph, Op, Place, Routine, StateId, Terminator, Type, Value,
    VirtualShape,
};

use crate::interpreter::{Heap, Outcome, allocate, interpret};

/// Runs the graph of `code`, on arguments or on an interpreter's slots. On deoptimisation it interprets.
pub fn evaluate(graph: &Graph, code: &[u8], slots: &[i32], heap: &mut Heap) -> Outcome {
    let mut machine = Machine { graph, code, heap, values: vec![0; graph.insts.len()] };
    let mut block = Graph::ENTRY;
    loop {
        for &value in &graph[block].insts {
            if let Err(outcome) = machine.execute(value, slots) {
                return outcome;
            }
        }
        block = match graph[block].terminator {
            Terminator::Jump(target) => {
                let inputs: Vec<_> = graph.phi_arguments(block, target).map(|arg| machine.get(arg)).collect();
                graph[target]
                    .phis
                    .iter()
                    .zip(inputs)
                    .for_each(|(phi, input)| machine.values[phi.index()] = input);
                target
            }
            Terminator::Branch { condition, then, otherwise } => {
                if machine.get(condition) != 0 {
                    then
                } else {
                    otherwise
                }
            }
            Terminator::Return(value) => return Outcome::Returned(machine.get(value.unwrap()) as i32),
            Terminator::Deoptimize { state, .. } => return machine.deoptimize(state),
            ref other => panic!("{other:?}"),
        };
    }
}

struct Machine<'a> {
    graph: &'a Graph,
    code: &'a [u8],
    heap: &'a mut Heap,
    values: Vec<i64>,
}

impl Machine<'_> {
    fn get(&self, value: Value) -> i64 {
        match self.graph.as_constant(value) {
            Some(Constant::Int(number)) => number.into(),
            Some(Constant::Long(number)) => number,
            _ => self.values[value.index()],
        }
    }

    fn execute(&mut self, value: Value, slots: &[i32]) -> Result<(), Outcome> {
        let inst = &self.graph[value];
        let [a, b, c] = [0, 1, 2].map(|n| inst.args.get(n).map_or(0, |&arg| self.get(arg)));
        let result = match inst.op {
            Op::Parameter(n) | Op::OsrSlot(n) => slots[usize::from(n)].into(),
            Op::Binary(op) => arithmetic(op, inst.ty, a, b),
            Op::Convert(Convert::Numeric) => a,
            Op::Convert(Convert::ToByte) => (a as i8).into(),
            Op::Compare(Cond::Eq) => (a == b).into(),
            Op::Compare(Cond::Lt) => (a < b).into(),
            Op::Compare(Cond::Below) => ((a as u64) < b as u64).into(),
            Op::Select => [c, b][usize::from(a != 0)],
            Op::NewArray(_) => allocate(self.heap, b as usize).into(),
            Op::ArrayLength => self.heap[a as usize - 1].len() as i64,
            Op::Load(access) => self.heap[a as usize - 1][element(access, b)].into(),
            Op::Store { access, .. } => {
                std::mem::replace(&mut self.heap[a as usize - 1][element(access, b)], c as i32).into()
            }
            Op::Guard { expect, .. } if (a != 0) != expect => {
                return Err(self.deoptimize(inst.state.unwrap()));
            }
            Op::Guard { .. } | Op::Fence(_) | Op::Poll => 0,
            Op::Runtime(Routine::ThrowNullPointer) => return Err(Outcome::NullPointer),
            Op::Runtime(Routine::ThrowIndexOutOfBounds) => return Err(Outcome::OutOfBounds),
            Op::Runtime(Routine::ThrowDivisionByZero) => return Err(Outcome::DivisionByZero),
            other => panic!("{other:?}"),
        };
        self.values[value.index()] = if inst.ty == Type::Long { result } else { (result as i32).into() };
        Ok(())
    }

    fn deoptimize(&mut self, state: StateId) -> Outcome {
        let state = &self.graph[state];
        for object in &state.objects {
            let VirtualShape::Array(_, length) = object.shape else { panic!("{object:?}") };
            let array = allocate(self.heap, length as usize);
            self.values[object.value.index()] = array.into();
            for field in &object.fields {
                self.heap[array as usize - 1][(field.offset as usize - 16) / 4] =
                    self.get(field.value) as i32;
            }
        }
        let slot = |&value| if value == Value::NONE { 0xDEAD } else { self.get(value) as i32 };
        let frame = state.slots().iter().map(slot).collect();
        interpret(self.code, state.bci, frame, self.heap)
    }
}

fn element(access: Access, index: i64) -> usize {
    let displacement = if let Place::Displaced(displacement) = access.place { displacement } else { 0 };
    (index as u32 as usize).wrapping_add_signed(displacement as isize)
}

/// The caller truncates the result of an `int` operation.
fn arithmetic(op: Binary, ty: Type, a: i64, b: i64) -> i64 {
    let count = b as u32 % if ty == Type::Int { 32 } else { 64 };
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a / b,
        Binary::Rem => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
        Binary::Ushr if ty == Type::Int => (a as u32 >> count).into(),
        Binary::RotateLeft => (a as u32).rotate_left(count).into(),
        other => panic!("{other:?}"),
    }
}
