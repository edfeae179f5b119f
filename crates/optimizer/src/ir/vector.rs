//! Vector loops: straight-line code that does several turns of a counted loop at once, one in each lane.
//!
//! Such a loop is one instruction of the graph, [`super::Op::VectorLoop`], so no other pass meets a vector.

use super::{Binary, Cond, Kind, Unary, index};

index! {
    /// A step of a [`VectorLoop`], and the vector that it gives.
    Vector
}

/// How a back end runs a vector loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorShape {
    /// The most turns that it does at once. It is a power of two.
    pub lanes: u32,
    /// Whether it can do fewer. If not, the number of turns must be a multiple of `lanes`.
    pub is_masked: bool,
}

/// Tells how the back end would run some steps, if it can.
pub type VectorPlanner = fn(&[VectorStep]) -> Option<VectorShape>;

/// The body of a vector loop. Each step is done for all lanes before the next.
#[derive(Clone, Debug)]
pub struct VectorLoop {
    /// Each comes after its operands.
    pub steps: Vec<VectorStep>,
    /// What the back end has planned.
    pub shape: VectorShape,
}

/// An operation, and what each lane of its result holds. A `Byte` or `Short` lane has the low bits of an `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorStep {
    /// What it does.
    pub op: VectorOp,
    /// For a store, the lanes of its value.
    pub kind: Kind,
}

/// The elements `array[index + offset + turn]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elements {
    /// The position of the array among the instruction's arguments.
    pub array: u8,
    /// Likewise, of an `Int`.
    pub index: u8,
    /// A small constant.
    pub offset: i32,
    /// No wider than the lanes. Loads extend as Java does, and stores truncate.
    pub kind: Kind,
}

/// The lanes in which `(a cond b) == expect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the formula has them all")]
pub struct LaneTest {
    pub cond: Cond,
    pub a: Vector,
    pub b: Vector,
    pub expect: bool,
}

/// What a step does. Operands have the lanes of the result, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOp {
    /// The instruction's argument at this position, in every lane.
    Splat(u8),
    /// These bits in every lane.
    Constant(u64),
    /// The number of each lane's turn, from 0.
    Turn,
    /// A lane that fails the test touches no memory, and gets any value.
    Load(Elements, Option<LaneTest>),
    /// A lane that fails the test touches no memory.
    Store(Elements, Option<LaneTest>, Vector),
    /// Not `Neg`, and `Abs` only of integers.
    Unary(Unary, Vector),
    /// The bitwise operations also take floats. A shift count is less than the width.
    Binary(Binary, Vector, Vector),
    /// A shift by a constant.
    Shift(Binary, Vector, u8),
    /// `a * b + c`, rounded once.
    FusedMultiplyAdd(Vector, Vector, Vector),
    /// Java's cast from other lanes. A float that is cast to an integer is neither NaN nor too great for it.
    Convert(Vector),
    /// The same bits, from lanes of the same width.
    Bits(Vector),
    /// The first where the test holds, and else the second.
    Select(LaneTest, Vector, Vector),
    /// The last step, if there is one: this operation over all turns gives the loop's result.
    Reduce(Binary, Vector),
}

impl VectorOp {
    /// The vectors that it reads.
    pub fn operands(self) -> impl Iterator<Item = Vector> {
        use VectorOp::*;
        let (test, values) = match self {
            Splat(_) | Constant(_) | Turn => (None, [None; 3]),
            Load(_, test) => (test, [None; 3]),
            Store(_, test, a) => (test, [Some(a), None, None]),
            Unary(_, a) | Shift(_, a, _) | Convert(a) | Bits(a) | Reduce(_, a) => {
                (None, [Some(a), None, None])
            }
            Binary(_, a, b) => (None, [Some(a), Some(b), None]),
            FusedMultiplyAdd(a, b, c) => (None, [Some(a), Some(b), Some(c)]),
            Select(test, a, b) => (Some(test), [Some(a), Some(b), None]),
        };
        test.into_iter().flat_map(|test| [test.a, test.b]).chain(values.into_iter().flatten())
    }
}

/// The bits of the integer that leaves a reduction by this operation unchanged.
pub fn identity(op: Binary, kind: Kind) -> u64 {
    let sign = 1 << ((8 << kind.log_size()) - 1);
    match op {
        Binary::Mul => 1,
        Binary::And => u64::MAX,
        Binary::Min => sign - 1,
        Binary::Max => sign,
        _ => 0,
    }
}
