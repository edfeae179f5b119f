//! Operations, and the types of their operands.

use classfile::BasicType;
use serde::{Deserialize, Serialize};

use super::{ClassId, Leaf, LeafEffect, MethodId, ObjectId, Proviso, Routine, Site};

/// The machine type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// No value.
    Void,
    /// 32 bits: an `int` or anything narrower, a truth value, or the address of a class or method.
    Int,
    /// A 64-bit integer.
    Long,
    /// A 32-bit float.
    Float,
    /// A 64-bit float.
    Double,
    /// A compressed reference, which the collector must find and may change.
    Ref,
}

impl Type {
    /// How many local variable or operand stack slots a value takes.
    pub fn slots(self) -> usize {
        match self {
            Type::Void => 0,
            Type::Long | Type::Double => 2,
            Type::Int | Type::Float | Type::Ref => 1,
        }
    }

    /// The type in which the operand stack holds a value.
    pub(crate) fn of(kind: classfile::Kind) -> Type {
        match kind {
            classfile::Kind::Int => Type::Int,
            classfile::Kind::Long => Type::Long,
            classfile::Kind::Float => Type::Float,
            classfile::Kind::Double => Type::Double,
            classfile::Kind::Reference => Type::Ref,
        }
    }

    /// Whether this is `Float` or `Double`.
    pub fn is_float(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }
}

/// How a value is stored in memory. Loads extend as Java does, and stores truncate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "these are Java's types")]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Kind {
    /// How a Java type is stored; `None` for `void`.
    pub fn of(basic: BasicType) -> Option<Kind> {
        Some(match basic {
            BasicType::Boolean => Kind::Boolean,
            BasicType::Byte => Kind::Byte,
            BasicType::Char => Kind::Char,
            BasicType::Short => Kind::Short,
            BasicType::Int => Kind::Int,
            BasicType::Long => Kind::Long,
            BasicType::Float => Kind::Float,
            BasicType::Double => Kind::Double,
            BasicType::Reference => Kind::Ref,
            BasicType::Void => return None,
        })
    }

    /// The type of a loaded value.
    pub fn ty(self) -> Type {
        match self {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Ref => Type::Ref,
        }
    }

    /// The base-2 logarithm of the size in bytes.
    pub fn log_size(self) -> u32 {
        match self {
            Kind::Boolean | Kind::Byte => 0,
            Kind::Char | Kind::Short => 1,
            Kind::Int | Kind::Float | Kind::Ref => 2,
            Kind::Long | Kind::Double => 3,
        }
    }
}

/// A value known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    /// An `int`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// The bits of a `float`.
    Float(u32),
    /// The bits of a `double`.
    Double(u64),
    /// The null reference.
    Null,
    /// A reference, loaded from the code's constant table.
    Object(ObjectId),
    /// The address of a class, as an `Int`.
    Class(ClassId),
    /// The address of a method, as an `Int`.
    Method(MethodId),
    /// What `jsr` pushes: the bytecode index to return to. It appears only in frame states.
    ReturnAddress(u32),
}

impl Constant {
    /// The constant's machine type.
    pub fn ty(self) -> Type {
        match self {
            Constant::Int(_) | Constant::Class(_) | Constant::Method(_) | Constant::ReturnAddress(_) => {
                Type::Int
            }
            Constant::Long(_) => Type::Long,
            Constant::Float(_) => Type::Float,
            Constant::Double(_) => Type::Double,
            Constant::Null | Constant::Object(_) => Type::Ref,
        }
    }

    /// The default value of a field of this type.
    pub fn zero(ty: Type) -> Constant {
        match ty {
            Type::Int | Type::Void => Constant::Int(0),
            Type::Long => Constant::Long(0),
            Type::Float => Constant::Float(0),
            Type::Double => Constant::Double(0),
            Type::Ref => Constant::Null,
        }
    }
}

/// An operation whose one operand has the type of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    /// Negation, of an integer or a float.
    Neg,
    /// Absolute value, of an integer or a float.
    Abs,
    /// Square root.
    Sqrt,
    /// Rounds a float down.
    Floor,
    /// Rounds a float up.
    Ceil,
    /// Rounds a float to the nearest integer, ties to even.
    Rint,
    /// The number of leading zero bits.
    LeadingZeros,
    /// The number of trailing zero bits.
    TrailingZeros,
    /// The number of one bits.
    BitCount,
    /// Reverses the bytes.
    ReverseBytes,
}

/// An operation whose operands have the type of its result, except that a shift count is an `Int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    /// Addition.
    Add,
    /// Subtraction.
    Sub,
    /// Multiplication.
    Mul,
    /// Division. For integers, `MIN / -1` is `MIN`.
    Div,
    /// Integer remainder. `MIN % -1` is 0.
    Rem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Shift left. Every count is taken modulo the width.
    Shl,
    /// Arithmetic shift right.
    Shr,
    /// Logical shift right.
    Ushr,
    /// Rotate left.
    RotateLeft,
    /// The lesser, as `Math.min` defines it for integers and floats.
    Min,
    /// The greater, as `Math.max` defines it for integers and floats.
    Max,
    /// The upper half of the signed product.
    MulHigh,
    /// The upper half of the unsigned product.
    UnsignedMulHigh,
}

/// A conversion from the operand's type to the result's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convert {
    /// Java's cast between two of `int`, `long`, `float` and `double`; float to integer saturates.
    Numeric,
    /// `Int` to `Long`, filling with zeros.
    ZeroExtend,
    /// The same bits: `Int` to or from `Float`, `Long` to or from `Double`.
    Bits,
    /// `i2b`.
    ToByte,
    /// `i2s`.
    ToShort,
}

/// A comparison. On floats, `Ne` holds when an operand is NaN and the others do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    /// Equal.
    Eq,
    /// Not equal.
    Ne,
    /// Less, signed.
    Lt,
    /// Less or equal, signed.
    Le,
    /// Less, unsigned.
    Below,
    /// Less or equal, unsigned.
    BelowOrEqual,
}

/// Where a memory access goes. The address operands come first in the instruction's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// `[object]`: this many bytes into an object. A static is a field of its class's mirror.
    Field(u32),
    /// `[array, index]`: an element. The index is an `Int` that is not negative.
    Element,
    /// `[array, index]`: the element this far from the index, which is unsigned. Only the last pass makes it.
    Displaced(i32),
    /// `[object, offset]`: a `Long` number of bytes into an object, as `Unsafe` has it. The object
    /// may be null, which decodes to address zero. The address need not be aligned.
    Raw,
    /// `[address]`: this many bytes past a metadata address, an `Int`.
    Metadata(u32),
    /// `[]`: this many bytes into the current thread.
    Thread(u32),
}

impl Place {
    /// How many operands make the address.
    pub fn operands(self) -> usize {
        match self {
            Place::Thread(_) => 0,
            Place::Field(_) | Place::Metadata(_) => 1,
            Place::Element | Place::Displaced(_) | Place::Raw => 2,
        }
    }
}

/// How an access is ordered with other accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Order {
    /// A plain load of something that does not change once its holder is published.
    Immutable,
    /// Unordered: it may be merged, moved or removed.
    Plain,
    /// It happens exactly as written, with no ordering on the processor.
    Opaque,
    /// An acquiring load or a releasing store.
    AcquireRelease,
    /// Sequentially consistent.
    Volatile,
}

/// A memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Where it goes.
    pub place: Place,
    /// What is stored there.
    pub kind: Kind,
    /// How it is ordered.
    pub order: Order,
    /// Tells fields at one offset apart: accesses whose tags differ touch different memory.
    pub tag: u16,
}

impl Access {
    /// An access to memory that is not a Java field.
    pub fn new(place: Place, kind: Kind, order: Order) -> Access {
        Access { place, kind, order, tag: 0 }
    }

    /// Whether the two may touch the same memory, given the same address operands or unknown ones.
    pub fn may_alias(self, other: Access) -> bool {
        self.place == Place::Raw
            || other.place == Place::Raw
            || (self.place, self.kind, self.tag) == (other.place, other.kind, other.tag)
    }
}

/// A sequentially consistent update of an `Int`, `Long` or `Ref`. It marks the card of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Atomic {
    /// `[address.., expected, new]`: gives the value found.
    CompareExchange,
    /// `[address.., new]`: gives the old value.
    Exchange,
    /// `[address.., delta]`: gives the old value.
    Add,
}

/// A memory barrier. Only `Full` needs an instruction on x86-64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fence {
    /// Earlier loads come before all later accesses.
    Acquire,
    /// All earlier accesses come before later stores.
    Release,
    /// Earlier stores come before later stores: it publishes final fields.
    StoreStore,
    /// Orders everything.
    Full,
}

/// How to find whether one class is a subtype of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubtypeTest {
    /// The supertype is a class at this depth of the display.
    Display(u8),
    /// The supertype is an interface or a deep class: probe the table of secondary supertypes.
    Secondary,
    /// The supertype is an array class or is unknown: compare for equality, then ask the runtime.
    General,
}

/// What a call invokes. The receiver, if there is one, is not null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// This very method.
    Direct(MethodId),
    /// The method at this index of the receiver's vtable.
    Virtual(u32),
    /// The receiver's implementation of this interface method, found through its itable.
    Interface(MethodId),
    /// The method whose address is the first argument; Java's arguments follow.
    Indirect,
    /// C code, through a stub that lets safepoints pass meanwhile.
    Native(Gate),
    /// The C function whose address is the first argument, with no stub. It does not block or call Java. A `Ref`
    /// and the `Long` after it are one argument, their sum.
    Critical,
}

/// A way out of the VM. The arguments are in the order in which the C function takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Gate {
    /// `[method, receiver or mirror, arguments..]`: a JNI method.
    Jni {
        /// How many arguments are a `Float` or `Double`.
        floats: u8,
        /// Whether the gate locks the receiver or mirror.
        is_synchronized: bool,
    },
    /// A foreign function, with the arguments that its [`crate::world::ForeignCall`] lists.
    Foreign,
    /// `[continuation, has yielded, is a virtual thread]`: `Continuation.enterSpecial`, which leaves for another stack.
    EnterContinuation,
    /// `[] -> Int`: `Continuation.doYield`. The caller's frames may be at another address afterwards.
    Yield,
}

/// What an instruction does. Its arguments are given in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant. It belongs to no block.
    Const(Constant),
    /// An object that was never allocated; see [`super::FrameState::objects`]. It belongs to no
    /// block and appears only in frame states.
    Virtual,
    /// The method's nth argument, counting the receiver and counting a `long` once.
    Parameter(u16),
    /// This slot of the interpreter frame that on-stack replacement takes over.
    OsrSlot(u16),
    /// The nth object that this frame has locked, outermost first, counting that of a synchronized
    /// method. The compiled code releases them all.
    OsrLock(u16),
    /// One argument for each predecessor of the block, in their order.
    Phi,
    /// The exception in flight. It is the first instruction of a [`super::Terminator::Try`] handler.
    CaughtException,
    /// The `Int` 1 if the proviso was met when the code was installed, else 0.
    IsMet(Proviso),

    /// `[a]`.
    Unary(Unary),
    /// `[a, b]`.
    Binary(Binary),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    FusedMultiplyAdd,
    /// `[a]`.
    Convert(Convert),
    /// `[a, b]`, of any one type: the `Int` 1 if the condition holds, else 0.
    Compare(Cond),
    /// `[condition, a, b]`: `a` if the condition is not zero, else `b`.
    Select,

    /// `[object]`: the address of its class, without the header's flag bits.
    ClassOf,
    /// `[sub, super]`, two class addresses: 1 if the first is the second or a subtype of it, else 0.
    IsSubtype(SubtypeTest),
    /// `[array]`.
    ArrayLength,
    /// `[address..]`.
    Load(Access),
    /// `[address.., value]`.
    Store {
        /// What is written.
        access: Access,
        /// Whether to mark the slot's card afterwards.
        barrier: bool,
    },
    /// An atomic update.
    Atomic(Atomic, Access),
    /// A memory barrier. An argument, if it has one, is the only object whose stores it must order.
    Fence(Fence),
    /// `[object]`: does nothing, but keeps the object reachable up to here.
    KeepAlive,

    /// `[class]`: a zeroed instance of an initialised class that has no finalizer. May throw.
    New {
        /// The instance's size in bytes, header included.
        size: u32,
    },
    /// `[array class, length]`: a zeroed array. Throws if the length is negative or too large.
    NewArray(Kind),
    /// `[class, primitive, cache, index]`: the element of the cache at the index, if it has one, and else a new
    /// wrapper with the primitive in this field. May throw. It is expanded once escape analysis is over.
    Box(Access),
    /// `[object]`. It may block but does not throw. Its state already lists the lock as held.
    MonitorEnter,
    /// `[object]`, which this thread has locked. It is not a safepoint.
    MonitorExit,

    /// `[arguments..]`: calls Java code. May throw.
    Call(Callee),
    /// `[arguments..]`: calls the runtime, which may collect, run Java code and throw.
    Runtime(Routine),
    /// `[arguments..]`: calls a C function that does none of those things.
    Leaf(Leaf),
    /// `[turns, arguments..]`: does at least one turn of a loop over arrays of primitives, and gives its reduction.
    VectorLoop {
        /// Its position in [`super::Graph::vector_loops`].
        id: u32,
        /// Whether it stores.
        writes: bool,
    },

    /// `[condition]`: deoptimises unless `(condition != 0) == expect`. Guards with the same state
    /// can share an exit. The exit never returns, so a guard is not a safepoint for what follows.
    Guard {
        /// What the condition must be for execution to go on.
        expect: bool,
        /// What to blame if it is not.
        site: Site,
    },
    /// Does nothing, and is gone once escape analysis is over. Until the next instruction that is not
    /// [repeatable](Op::is_repeatable), that pass may use its state for an allocation.
    Restart {
        /// If not, it has no state, and only ends the previous one.
        is_allowed: bool,
    },
    /// First in a loop header: checks for a safepoint request.
    Poll,
    /// In quick code, on entry and in loops: counts towards a full compilation.
    Tick,
}

impl Op {
    /// Whether the collector may run, and the code be invalidated, before the next instruction.
    pub fn is_safepoint(self) -> bool {
        self.can_throw() || matches!(self, Op::MonitorEnter | Op::Poll | Op::Tick)
    }

    /// Whether the instruction may end with an exception.
    pub fn can_throw(self) -> bool {
        matches!(self, Op::New { .. } | Op::NewArray(_) | Op::Box(_) | Op::Call(_) | Op::Runtime(_))
    }

    /// Whether the instruction needs a frame state.
    pub fn has_state(self) -> bool {
        self.is_safepoint() || matches!(self, Op::Guard { .. } | Op::Restart { is_allowed: true })
    }

    /// Whether the result depends on nothing but the arguments, and nothing else happens.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Unary(_) | Op::Binary(_) | Op::FusedMultiplyAdd | Op::Convert(_) | Op::Compare(_) => true,
            Op::Select | Op::ClassOf | Op::IsSubtype(_) | Op::ArrayLength | Op::IsMet(_) => true,
            Op::Load(access) => {
                matches!((access.place, access.order), (Place::Metadata(_), Order::Immutable))
            }
            Op::Leaf(leaf) => leaf.effect() == LeafEffect::None,
            _ => false,
        }
    }

    /// Whether the instruction can be dropped if nothing uses its result.
    pub fn is_removable(self) -> bool {
        match self {
            Op::Const(_) | Op::Virtual | Op::Phi | Op::OsrSlot(_) | Op::OsrLock(_) => true,
            Op::Load(access) => matches!(access.order, Order::Plain | Order::Immutable),
            Op::Leaf(leaf) => leaf.effect() != LeafEffect::WritesArrays,
            Op::VectorLoop { writes, .. } => !writes,
            _ => self.is_pure(),
        }
    }

    /// Whether it would do no harm if the interpreter, resuming at an earlier state, did the same again.
    pub fn is_repeatable(self) -> bool {
        self.is_removable()
            || matches!(self, Op::Guard { .. } | Op::Load(_) | Op::Fence(_) | Op::KeepAlive | Op::Poll)
    }

    /// Whether the value belongs to no block.
    pub fn is_floating(self) -> bool {
        matches!(self, Op::Const(_) | Op::Virtual)
    }
}
