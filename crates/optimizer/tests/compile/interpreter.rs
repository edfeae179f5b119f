//! The meaning of the bytecodes that random programs use. A reference is one more than an index into the heap.

use classfile::bytecode::{BinaryOp, Condition, Instruction, decode};

pub type Heap = Vec<Vec<i32>>;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Returned(i32),
    NullPointer,
    OutOfBounds,
    DivisionByZero,
}

pub fn allocate(heap: &mut Heap, length: usize) -> i32 {
    heap.push(vec![0; length]);
    heap.len() as i32
}

/// Runs from `bci`, with the locals and then the operand stack in `frame`.
pub fn interpret(code: &[u8], bci: u32, frame: Vec<i32>, heap: &mut Heap) -> Outcome {
    run(code, bci, frame, heap).map_or_else(|thrown| thrown, Outcome::Returned)
}

fn run(code: &[u8], mut bci: u32, mut frame: Vec<i32>, heap: &mut Heap) -> Result<i32, Outcome> {
    use Instruction::*;
    loop {
        let (instruction, next) = decode(code, bci);
        bci = next;
        let mut pop = || frame.pop().unwrap();
        let pushed = match instruction {
            ConstInt(number) => Some(number),
            Load(_, slot) => Some(frame[usize::from(slot)]),
            Store(_, slot) => {
                frame[usize::from(slot)] = pop();
                None
            }
            Increment(slot, amount) => {
                frame[usize::from(slot)] = frame[usize::from(slot)].wrapping_add(amount.into());
                None
            }
            Binary(op, _) => Some(arithmetic(op, pop(), pop())?),
            Convert(..) => Some((pop() as i8).into()),
            NewArray(_) => Some(allocate(heap, pop() as usize)),
            ArrayLength => Some(array(heap, pop())?.len() as i32),
            ArrayLoad(_) => Some(*element(heap, pop(), pop())?),
            ArrayStore(_) => {
                *element(heap, frame[frame.len() - 2], frame[frame.len() - 3])? = frame[frame.len() - 1];
                frame.truncate(frame.len() - 3);
                None
            }
            IfZero(_, condition, target) | IfCompare(_, condition, target) => {
                let right = if matches!(instruction, IfZero(..)) { 0 } else { pop() };
                bci = if holds(condition, pop(), right) { target } else { next };
                None
            }
            Goto(target) => {
                bci = target;
                None
            }
            Return(_) => return Ok(pop()),
            other => panic!("{other:?}"),
        };
        frame.extend(pushed);
    }
}

fn array(heap: &mut Heap, reference: i32) -> Result<&mut Vec<i32>, Outcome> {
    heap.get_mut((reference - 1) as usize).ok_or(Outcome::NullPointer)
}

fn element(heap: &mut Heap, index: i32, reference: i32) -> Result<&mut i32, Outcome> {
    array(heap, reference)?.get_mut(index as usize).ok_or(Outcome::OutOfBounds)
}

fn arithmetic(op: BinaryOp, b: i32, a: i32) -> Result<i32, Outcome> {
    Ok(match op {
        BinaryOp::Div | BinaryOp::Rem if b == 0 => return Err(Outcome::DivisionByZero),
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.wrapping_div(b),
        BinaryOp::Rem => a.wrapping_rem(b),
        BinaryOp::Shl => a.wrapping_shl(b as u32),
        BinaryOp::Shr => a.wrapping_shr(b as u32),
        BinaryOp::Ushr => (a as u32).wrapping_shr(b as u32) as i32,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
    })
}

fn holds(condition: Condition, a: i32, b: i32) -> bool {
    match condition {
        Condition::Eq => a == b,
        Condition::Ne => a != b,
        Condition::Lt => a < b,
        Condition::Ge => a >= b,
        Condition::Gt => a > b,
        Condition::Le => a <= b,
    }
}
