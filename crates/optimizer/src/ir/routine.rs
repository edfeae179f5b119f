//! The functions of the VM that compiled code calls by name.

use serde::{Deserialize, Serialize};

use super::{Kernel, Kind, Writes};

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

impl Routine {
    /// Those that throw for a check that has failed.
    pub const CHECKS: [Routine; 5] = [
        Routine::ThrowNullPointer,
        Routine::ThrowIndexOutOfBounds,
        Routine::ThrowDivisionByZero,
        Routine::ThrowClassCast,
        Routine::ThrowArrayStore,
    ];
}

/// A C function that takes and gives plain values, references among them, and never reaches a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Leaf {
    /// `[Float, Float] -> Float`: `frem`.
    FloatRemainder,
    /// `[Double, Double] -> Double`: `drem`.
    DoubleRemainder,
    /// `[Double..] -> Double`.
    Math(Elementary),
    /// `[] -> Long`: `System.nanoTime`.
    NanoTime,
    /// `[] -> Long`: `System.currentTimeMillis`.
    CurrentTimeMillis,
    /// `[object] -> Ref`: `Object.clone`, or null if that would have to throw, collect or run Java code.
    TryClone,
    /// `[source, position, destination, position, length] -> Int`: does `System.arraycopy` and gives
    /// 1, or, if that would throw, gives 0, having done nothing that is wrong to do twice. The arrays may be null.
    ArrayCopy,
    /// `[source, destination]`: copies the fields or elements into a new object of the same class and size.
    CopyContents,
    /// `[object, Long offset, object, Long offset, Long bytes] -> Int`: `Unsafe.copyMemory`. It gives 0 if it has
    /// reached a page that a mapped file has lost, and else 1.
    CopyMemory,
    /// `[object, Long offset, Long bytes, byte] -> Int`: `Unsafe.setMemory`, likewise.
    SetMemory,
    /// `[Long bytes] -> Long`: `Unsafe.allocateMemory`, or 0 if the method itself has to be called.
    AllocateMemory,
    /// `[Long address] -> Int`: does `Unsafe.freeMemory` and gives 1, or gives 0 likewise.
    FreeMemory,
    /// `[mirror, object] -> Int`: `Class.isInstance`. The object may be null.
    IsInstance,
    /// `[mirror, mirror] -> Int`: `Class.isAssignableFrom`.
    IsAssignableFrom,
    /// `[mirror] -> Int`: `Class.isArray`.
    IsArray,
    /// `[mirror] -> Int`: `Class.isInterface`.
    IsInterface,
    /// `[mirror] -> Int`: `Class.isPrimitive`.
    IsPrimitive,
    /// `[mirror] -> Int`: the address of the class of arrays of this class; 0 if that is not made
    /// yet or this is a primitive type.
    ReferenceArrayClass,
    /// `[object, Long offset, object, Long offset, Long bytes] -> Long`: the first byte at which two
    /// ranges differ, or `bytes`. The addresses are as for [`super::Place::Raw`].
    Mismatch,
    /// `[byte[], byte[]] -> Int`: whether the lengths and contents are equal.
    BytesEqual,
    /// `[byte[], start, end, byte] -> Int`: the index of the byte's first occurrence, or -1.
    IndexOfByte,
    /// `[byte[], start, length] -> Int`: how many bytes come before the first negative one.
    CountPositives,
    /// `[byte[], start, array, start, length]`: widens bytes to the 16-bit units of the second array.
    Inflate,
    /// `[array, start, byte[], start, length, limit] -> Int`: narrows 16-bit units to bytes, stopping
    /// at the first above the limit, and gives how many were done.
    Compress,
    /// `[array, start, length, initial] -> Int`: folds `31 * hash + element` over elements of this
    /// kind, which is `Boolean` for unsigned bytes.
    HashElements(Kind),
    /// `[arguments..] -> Long`: stands in for a method of the library, and takes that method's
    /// arguments unchecked. It gives the method's `int` result, if any, zero-extended; or it does
    /// nothing and gives -1. For a method that returns an array it gives a `Ref`, which is null instead.
    Kernel(Kernel),
}

/// A function of `Math`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is named for its method")]
pub enum Elementary {
    Sin,
    Cos,
    Tan,
    Exp,
    Log,
    Log10,
    Pow,
}

/// What a leaf function does to the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeafEffect {
    /// Its result depends only on its arguments and on things that never change.
    None,
    /// Its result may differ from one call to the next.
    Reads,
    /// It may write to any array, and to a new object of which nothing is known yet.
    WritesArrays,
}

impl Leaf {
    /// What it does to the heap.
    pub fn effect(self) -> LeafEffect {
        use Leaf::*;
        match self {
            Kernel(kernel) if kernel.writes() == Writes::Nothing => LeafEffect::Reads,
            FloatRemainder | DoubleRemainder | Math(_) | IsInstance | IsAssignableFrom | IsArray
            | IsInterface | IsPrimitive => LeafEffect::None,
            ReferenceArrayClass | Mismatch | BytesEqual | IndexOfByte | CountPositives | HashElements(_) => {
                LeafEffect::Reads
            }
            NanoTime | CurrentTimeMillis | TryClone => LeafEffect::Reads,
            AllocateMemory | FreeMemory => LeafEffect::WritesArrays,
            ArrayCopy | CopyContents | CopyMemory | SetMemory | Inflate | Compress | Kernel(_) => {
                LeafEffect::WritesArrays
            }
        }
    }
}
