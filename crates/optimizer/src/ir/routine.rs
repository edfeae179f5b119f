//! The functions of the VM that compiled code calls by name.

use serde::{Deserialize, Serialize};

/// A call into the runtime, which may collect, run Java code and throw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Routine {
    /// `[exception]`: throws it, which must not be null. `athrow` uses this where the interpreter
    /// may have to deliver the exception.
    Throw,
    /// `[]`: throws `NullPointerException`.
    ThrowNullPointer,
    /// `[index, length]`: throws `ArrayIndexOutOfBoundsException`.
    ThrowIndexOutOfBounds,
    /// `[]`: throws `ArithmeticException` for a division by zero.
    ThrowDivisionByZero,
    /// `[object, class]`: throws `ClassCastException`.
    ThrowClassCast,
    /// `[object]`: throws `ArrayStoreException`.
    ThrowArrayStore,
    /// `[class]`: initialises the class, unless that is done or this thread is doing it.
    InitializeClass,
    /// `[class] -> Ref`: allocates an instance as the interpreter's `new` does, finalizer and all.
    NewInstance,
    /// `[array class, int[] of lengths] -> Ref`: `multianewarray`.
    NewMultiArray,
}

/// A C function that takes and gives plain values, references among them, and never reaches a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Leaf {
    /// `[Float, Float] -> Float`: `frem`.
    FloatRemainder,
    /// `[Double, Double] -> Double`: `drem`.
    DoubleRemainder,
}
