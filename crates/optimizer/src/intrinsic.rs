//! The methods of the class library for which the compiler knows a faster form.
//!
//! Each method still works without it: the compiler calls or inlines the real one for any case that
//! the faster form does not cover.

use serde::{Deserialize, Serialize};

use crate::ir::{Atomic, Binary, Elementary, Fence, Gate, Kernel, Kind, Order, Unary};
use crate::world::Invocation;

/// A faster form of a method. Most are named for the method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "`find` says which method each one is")]
pub enum Intrinsic {
    Unary(Unary),
    Binary(Binary),
    RotateRight,
    FusedMultiplyAdd,
    Math(Elementary),
    /// The same bits as another type.
    Reinterpret,
    CheckIndex,

    /// `Object.<init>`, which is empty except that it registers an object that has a finalizer.
    ObjectConstructor,
    GetClass,
    IdentityHashCode,
    Clone,
    NanoTime,
    CurrentTimeMillis,
    Cast,
    IsInstance,
    IsAssignableFrom,
    IsArray,
    IsInterface,
    IsPrimitive,
    CallerClass,
    /// `valueOf` of a wrapper class that keeps its small values in an array.
    Box,
    NewArray,
    ArrayLength,
    AllocateInstance,
    ReferenceGet,
    RefersTo,
    ReachabilityFence,

    GetThreadState(ThreadState),
    SetThreadState(ThreadState),
    Pin,
    Unpin,
    /// A native method that has a gate of its own.
    Gate(Gate),
    /// A native method that does nothing on this VM.
    Nothing,

    UnsafeGet(Kind, Order),
    UnsafePut(Kind, Order),
    UnsafeUpdate(Kind, Atomic),
    CompareAndSet(Kind),
    Fence(Fence),
    CopyMemory,
    SetMemory,
    AllocateMemory,
    FreeMemory,

    InvokeBasic,
    LinkTo(Invocation),
    LinkToNative,
    IsCompileConstant,
    ProfileBoolean,

    ArrayCopy,
    Mismatch,
    HashElements,
    BytesEqual,
    IndexOfByte,
    CountPositives,
    HasNegatives,
    GetChar,
    PutChar,
    /// Widens Latin-1 bytes into a `char[]`, or into a `byte[]` that holds UTF-16.
    Inflate(Kind),
    /// Narrows a `char[]`, or a `byte[]` that holds UTF-16, to Latin-1.
    Compress(Kind),
    EncodeAscii,
    /// Narrows a `char[]`, or a `byte[]` that holds UTF-16, as far as it can be.
    EncodeLatin1(Kind),
    Kernel(Kernel),
}

/// A reference that the VM keeps for each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ThreadState {
    /// The platform or virtual thread.
    Current,
    /// The platform thread.
    Carrier,
    /// The bindings that `ScopedValue` has cached.
    ScopedValueCache,
}

impl Intrinsic {
    /// The faster form of a method of a class that the boot loader defines.
    pub fn find(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
        use Intrinsic as I;
        let (name, descriptor) = (str::from_utf8(name).ok()?, str::from_utf8(descriptor).ok()?);
        Some(match (str::from_utf8(class).ok()?, name) {
            ("java/lang/Math", _) if let Some(function) = elementary(name) => I::Math(function),
            ("java/lang/Math" | "java/lang/StrictMath", _) => return math(name),
            (
                "java/lang/Integer" | "java/lang/Long" | "java/lang/Short" | "java/lang/Character",
                "valueOf",
            ) if !descriptor.starts_with("(L") => I::Box,
            ("java/lang/Integer" | "java/lang/Long", _) => return bits(name),
            ("java/lang/Float", "floatToRawIntBits" | "intBitsToFloat") => I::Reinterpret,
            ("java/lang/Double", "doubleToRawLongBits" | "longBitsToDouble") => I::Reinterpret,
            ("jdk/internal/util/Preconditions", "checkIndex") => I::CheckIndex,

            ("java/lang/Object", "<init>") => I::ObjectConstructor,
            ("java/lang/Object", "getClass") => I::GetClass,
            ("java/lang/Object", "hashCode") | ("java/lang/System", "identityHashCode") => {
                I::IdentityHashCode
            }
            ("java/lang/Object", "clone") => I::Clone,
            ("java/lang/Thread", _) => return thread_method(name),
            ("java/lang/VirtualThread", _) if name.starts_with("notifyJvmti") => I::Nothing,
            ("jdk/internal/vm/Continuation", "pin") => I::Pin,
            ("jdk/internal/vm/Continuation", "unpin") => I::Unpin,
            ("jdk/internal/vm/Continuation", "enterSpecial") => I::Gate(Gate::EnterContinuation),
            ("jdk/internal/vm/Continuation", "doYield") => I::Gate(Gate::Yield),
            ("java/lang/System", "nanoTime") => I::NanoTime,
            ("java/lang/System", "currentTimeMillis") => I::CurrentTimeMillis,
            ("java/lang/Class", "cast") => I::Cast,
            ("java/lang/Class", "isInstance") => I::IsInstance,
            ("java/lang/Class", "isAssignableFrom") => I::IsAssignableFrom,
            ("java/lang/Class", "isArray") => I::IsArray,
            ("java/lang/Class", "isInterface") => I::IsInterface,
            ("java/lang/Class", "isPrimitive") => I::IsPrimitive,
            ("jdk/internal/reflect/Reflection", "getCallerClass") => I::CallerClass,
            ("java/lang/reflect/Array", "getLength") => I::ArrayLength,
            ("java/lang/reflect/Array", "newArray") => I::NewArray,
            ("java/lang/ref/Reference", "get" | "get0") => I::ReferenceGet,
            ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "refersTo0") => I::RefersTo,
            ("java/lang/ref/Reference", "reachabilityFence") => I::ReachabilityFence,
            ("jdk/internal/misc/Unsafe", _) => return unsafe_method(name, descriptor),

            ("java/lang/invoke/MethodHandle", "invokeBasic") => I::InvokeBasic,
            ("java/lang/invoke/MethodHandle", "linkToStatic") => I::LinkTo(Invocation::Static),
            ("java/lang/invoke/MethodHandle", "linkToSpecial") => I::LinkTo(Invocation::Special),
            ("java/lang/invoke/MethodHandle", "linkToVirtual") => I::LinkTo(Invocation::Virtual),
            ("java/lang/invoke/MethodHandle", "linkToInterface") => I::LinkTo(Invocation::Interface),
            ("java/lang/invoke/MethodHandle", "linkToNative") => I::LinkToNative,
            ("java/lang/invoke/MethodHandleImpl", "isCompileConstant") => I::IsCompileConstant,
            ("java/lang/invoke/MethodHandleImpl", "profileBoolean") => I::ProfileBoolean,

            ("java/lang/System", "arraycopy") => I::ArrayCopy,
            (class, _) => return array_helper(class, name, descriptor),
        })
    }
}

fn thread_method(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "currentThread" => Intrinsic::GetThreadState(ThreadState::Current),
        "currentCarrierThread" => Intrinsic::GetThreadState(ThreadState::Carrier),
        "scopedValueCache" => Intrinsic::GetThreadState(ThreadState::ScopedValueCache),
        "setCurrentThread" => Intrinsic::SetThreadState(ThreadState::Current),
        "setScopedValueCache" => Intrinsic::SetThreadState(ThreadState::ScopedValueCache),
        "ensureMaterializedForStackWalk" => Intrinsic::Nothing,
        _ => return None,
    })
}

fn math(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "abs" => Intrinsic::Unary(Unary::Abs),
        "sqrt" => Intrinsic::Unary(Unary::Sqrt),
        "floor" => Intrinsic::Unary(Unary::Floor),
        "ceil" => Intrinsic::Unary(Unary::Ceil),
        "rint" => Intrinsic::Unary(Unary::Rint),
        "min" => Intrinsic::Binary(Binary::Min),
        "max" => Intrinsic::Binary(Binary::Max),
        "multiplyHigh" => Intrinsic::Binary(Binary::MulHigh),
        "unsignedMultiplyHigh" => Intrinsic::Binary(Binary::UnsignedMulHigh),
        "fma" => Intrinsic::FusedMultiplyAdd,
        _ => return None,
    })
}

fn elementary(name: &str) -> Option<Elementary> {
    Some(match name {
        "sin" => Elementary::Sin,
        "cos" => Elementary::Cos,
        "tan" => Elementary::Tan,
        "exp" => Elementary::Exp,
        "log" => Elementary::Log,
        "log10" => Elementary::Log10,
        "pow" => Elementary::Pow,
        _ => return None,
    })
}

fn bits(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "numberOfLeadingZeros" => Intrinsic::Unary(Unary::LeadingZeros),
        "numberOfTrailingZeros" => Intrinsic::Unary(Unary::TrailingZeros),
        "bitCount" => Intrinsic::Unary(Unary::BitCount),
        "reverseBytes" => Intrinsic::Unary(Unary::ReverseBytes),
        "rotateLeft" => Intrinsic::Binary(Binary::RotateLeft),
        "rotateRight" => Intrinsic::RotateRight,
        _ => return None,
    })
}

/// These are internal to the JDK, so each is bound by its descriptor too.
fn array_helper(class: &str, name: &str, descriptor: &str) -> Option<Intrinsic> {
    Some(match (class, name, descriptor) {
        (
            "jdk/internal/util/ArraysSupport",
            "vectorizedMismatch",
            "(Ljava/lang/Object;JLjava/lang/Object;JII)I",
        ) => Intrinsic::Mismatch,
        ("jdk/internal/util/ArraysSupport", "vectorizedHashCode", "(Ljava/lang/Object;IIII)I") => {
            Intrinsic::HashElements
        }
        ("java/lang/StringLatin1" | "java/lang/StringUTF16", "equals", "([B[B)Z") => Intrinsic::BytesEqual,
        ("java/lang/StringLatin1", "indexOfChar", "([BIII)I") => Intrinsic::IndexOfByte,
        ("java/lang/StringLatin1", "inflate", "([BI[CII)V") => Intrinsic::Inflate(Kind::Char),
        ("java/lang/StringLatin1", "inflate", "([BI[BII)V") => Intrinsic::Inflate(Kind::Byte),
        ("java/lang/StringUTF16", "compress", "([CI[BII)I") => Intrinsic::Compress(Kind::Char),
        ("java/lang/StringUTF16", "compress", "([BI[BII)I") => Intrinsic::Compress(Kind::Byte),
        ("java/lang/StringUTF16", "getChar", "([BI)C") => Intrinsic::GetChar,
        ("java/lang/StringUTF16", "putChar", "([BII)V") => Intrinsic::PutChar,
        ("java/lang/StringCoding", "countPositives", "([BII)I") => Intrinsic::CountPositives,
        ("java/lang/StringCoding", "hasNegatives", "([BII)Z") => Intrinsic::HasNegatives,
        ("java/lang/StringCoding", "implEncodeAsciiArray", "([CI[BII)I") => Intrinsic::EncodeAscii,
        ("java/lang/StringCoding", "implEncodeISOArray", "([BI[BII)I") => Intrinsic::EncodeLatin1(Kind::Byte),
        ("sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)I") => {
            Intrinsic::EncodeLatin1(Kind::Char)
        }
        _ => Intrinsic::Kernel(Kernel::find(class, name, descriptor)?),
    })
}

/// The accessors of `Unsafe` are named verb, type, ordering: `getAndAddInt`, `putReferenceRelease`.
fn unsafe_method(name: &str, descriptor: &str) -> Option<Intrinsic> {
    const KINDS: [(&str, Kind); 9] = [
        ("Boolean", Kind::Boolean),
        ("Byte", Kind::Byte),
        ("Char", Kind::Char),
        ("Short", Kind::Short),
        ("Int", Kind::Int),
        ("Long", Kind::Long),
        ("Float", Kind::Float),
        ("Double", Kind::Double),
        ("Reference", Kind::Ref),
    ];
    match name {
        "allocateInstance" => return Some(Intrinsic::AllocateInstance),
        "copyMemory0" => return Some(Intrinsic::CopyMemory),
        "setMemory0" => return Some(Intrinsic::SetMemory),
        "allocateMemory0" => return Some(Intrinsic::AllocateMemory),
        "freeMemory0" => return Some(Intrinsic::FreeMemory),
        "loadFence" => return Some(Intrinsic::Fence(Fence::Acquire)),
        "storeFence" => return Some(Intrinsic::Fence(Fence::Release)),
        "storeStoreFence" => return Some(Intrinsic::Fence(Fence::StoreStore)),
        "fullFence" => return Some(Intrinsic::Fence(Fence::Full)),
        _ => {}
    }
    let (operands, _) = descriptor.strip_prefix("(Ljava/lang/Object;J")?.split_once(')')?;
    let (kind, (verb, ordering)) =
        KINDS.iter().find_map(|&(word, kind)| Some((kind, name.split_once(word)?)))?;
    let order = match ordering {
        "" | "Plain" => Order::Plain,
        // The forms with a byte order as their last argument call the forms without.
        "Unaligned" if !operands.ends_with('Z') => Order::Plain,
        "Opaque" => Order::Opaque,
        "Acquire" | "Release" => Order::AcquireRelease,
        "Volatile" => Order::Volatile,
        _ => return None,
    };
    Some(match verb {
        "get" => Intrinsic::UnsafeGet(kind, order),
        "put" => Intrinsic::UnsafePut(kind, order),
        _ if !matches!(kind, Kind::Int | Kind::Long | Kind::Ref) => return None,
        "compareAndSet" | "weakCompareAndSet" => Intrinsic::CompareAndSet(kind),
        "compareAndExchange" => Intrinsic::UnsafeUpdate(kind, Atomic::CompareExchange),
        "getAndSet" => Intrinsic::UnsafeUpdate(kind, Atomic::Exchange),
        "getAndAdd" => Intrinsic::UnsafeUpdate(kind, Atomic::Add),
        _ => return None,
    })
}
