//! The faster forms of library methods.
//!
//! An intrinsic may decline, and then the method is inlined or called. It may also guard against
//! unusual arguments: if that fails the interpreter makes the call, and the site stops using it.

mod bulk;
mod handles;
mod kernels;
mod memory;
mod reflection;
mod threads;

use super::checks::USUALLY;
use super::paths::{Exits, Path};
use super::{Flow, Parser};
use crate::emit::{Stamp, Test};
use crate::intrinsic::Intrinsic;
use crate::ir::{
    Access, Binary, Callee, Cond, Constant, Convert, Elementary, Kind, Leaf, LeafEffect, MethodId, Op, Place,
    Reason, Type, Unary, Value,
};

impl Parser<'_, '_> {
    /// Compiles a call to `method` as its intrinsic, unless that declines. A receiver is not null.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        method: MethodId,
        args: &[Value],
    ) -> Flow<Option<Exits>> {
        use Intrinsic as I;
        let result = self.e.world.method(method).result_type();
        let value = match intrinsic {
            I::Unary(op) => {
                let ty = self.e.graph[args[0]].ty;
                let value = self.e.emit(Op::Unary(op), ty, args);
                if ty == result { value } else { self.e.convert(Convert::Numeric, result, value) }
            }
            I::Binary(op) => self.e.binary(op, args[0], args[1]),
            I::RotateRight => {
                let count = self.e.emit(Op::Unary(Unary::Neg), Type::Int, &args[1..]);
                self.e.binary(Binary::RotateLeft, args[0], count)
            }
            I::FusedMultiplyAdd => self.e.emit(Op::FusedMultiplyAdd, result, args),
            I::Math(Elementary::Pow)
                if self.e.graph.as_constant(args[1]) == Some(Constant::Double(2_f64.to_bits())) =>
            {
                self.e.binary(Binary::Mul, args[0], args[0])
            }
            I::Math(function) => self.leaf(Leaf::Math(function), result, args),
            I::Reinterpret => self.e.convert(Convert::Bits, result, args[0]),
            I::CheckIndex => self.check_index(args[0], args[1])?,

            I::ObjectConstructor => return self.construct_object(method, args[0]).map(Some),
            I::GetClass => {
                let class = self.e.class_of(args[0]);
                self.e.mirror_of(class)
            }
            I::IdentityHashCode => return self.identity_hash_code(method, args[0]),
            I::Clone => return self.clone_object(method, args[0]).map(Some),
            I::NanoTime => self.leaf(Leaf::NanoTime, result, &[]),
            I::CurrentTimeMillis => self.leaf(Leaf::CurrentTimeMillis, result, &[]),
            I::Cast => return self.cast(args[0], args[1]),
            I::IsInstance => return self.class_is_instance(args[0], args[1]).map(Some),
            I::IsAssignableFrom => self.is_assignable_from(args[0], args[1])?,
            I::IsArray => self.class_query(Leaf::IsArray, args[0]),
            I::IsInterface => self.class_query(Leaf::IsInterface, args[0]),
            I::IsPrimitive => self.class_query(Leaf::IsPrimitive, args[0]),
            I::CallerClass => return self.caller_class(),
            I::Box => return self.box_primitive(method, args[0]),
            I::ArrayLength => return self.reflective_length(args[0]),
            I::NewArray => return self.reflective_new_array(method, args[0], args[1]).map(Some),
            I::AllocateInstance => return self.allocate_instance(args[1]),
            I::ReferenceGet => self.referent(args[0]),
            I::RefersTo => {
                let referent = self.referent(args[0]);
                let is_same = self.e.compare(Cond::Eq, referent, args[1]);
                self.e.truth_value(is_same)
            }
            I::ReachabilityFence => self.e.emit(Op::KeepAlive, Type::Void, args),

            I::GetThreadState(state) => self.thread_state(state),
            I::SetThreadState(state) => self.set_thread_state(state, args[args.len() - 1]),
            I::Pin => self.count_critical_sections(1)?,
            I::Unpin => self.count_critical_sections(-1)?,
            I::Gate(gate) => {
                let info = self.e.world.method(method);
                return self.emit_call(Callee::Native(gate), &info, args).map(Some);
            }
            I::Nothing => Value::NONE,

            I::UnsafeGet(kind, order) => self.unsafe_get(kind, order, &args[1..]),
            I::UnsafePut(kind, order) => {
                self.store(Access::new(Place::Raw, kind, order), &args[1..]);
                Value::NONE
            }
            I::UnsafeUpdate(kind, atomic) => self.unsafe_update(kind, atomic, &args[1..]),
            I::CompareAndSet(kind) => self.compare_and_set(kind, &args[1..]),
            I::Fence(fence) => self.e.emit(Op::Fence(fence), Type::Void, &[]),
            I::CopyMemory => return self.bulk_access(Leaf::CopyMemory, method, args).map(Some),
            I::SetMemory => return self.bulk_access(Leaf::SetMemory, method, args).map(Some),
            I::AllocateMemory => return self.allocate_memory(method, args).map(Some),
            I::FreeMemory => return self.bulk_access(Leaf::FreeMemory, method, args).map(Some),

            I::InvokeBasic => return self.invoke_basic(method, args),
            I::LinkTo(invocation) => return self.link_to(invocation, method, args),
            I::LinkToNative => return self.link_to_native(method, args),
            I::IsCompileConstant => self.e.int(self.e.graph.as_constant(args[0]).is_some().into()),
            I::ProfileBoolean => args[0],

            I::ArrayCopy => self.array_copy(args)?,
            I::Mismatch => self.mismatch(args),
            I::HashElements => return self.hash_elements(args),
            I::BytesEqual => self.bytes_equal(args[0], args[1])?,
            I::IndexOfByte => self.index_of_byte(args)?,
            I::CountPositives => self.count_positives(args)?,
            I::HasNegatives => {
                let count = self.count_positives(args)?;
                let is_short = self.e.compare(Cond::Ne, count, args[2]);
                self.e.truth_value(is_short)
            }
            I::GetChar => self.get_char(args[0], args[1])?,
            I::PutChar => self.put_char(args[0], args[1], args[2])?,
            I::Inflate(wide) => self.inflate(wide, args)?,
            I::Compress(wide) => return self.compress(method, wide, args).map(Some),
            I::EncodeAscii => self.narrow_chars(Kind::Char, 0x7F, args)?,
            I::EncodeLatin1(wide) => self.narrow_chars(wide, 0xFF, args)?,
            I::Kernel(kernel) => return self.kernel(kernel, method, args).map(Some),
        };
        self.gives(if result == Type::Void { Value::NONE } else { value })
    }

    fn gives(&mut self, value: Value) -> Flow<Option<Exits>> {
        self.only_exit(value).map(Some)
    }

    fn require(&mut self, cond: Cond, a: Value, b: Value) -> Flow {
        let test = self.e.compare(cond, a, b);
        self.guard(test, Reason::Intrinsic)
    }

    fn require_non_null(&mut self, object: Value) -> Flow {
        let null = self.e.constant(Constant::Null);
        self.require(Cond::Ne, object, null)
    }

    /// Goes on where a test holds, and gives the rare path on which the real method is needed.
    fn fast_path_if(&mut self, test: Test) -> Path {
        self.fork(test, USUALLY)
    }

    /// Finishes the fast path with its result, and calls the real method on the slow one.
    fn with_slow_path(&mut self, result: Value, slow: Path, method: MethodId, args: &[Value]) -> Flow<Exits> {
        let mut exits = self.only_exit(result)?;
        self.enter(slow);
        let info = self.e.world.method(method);
        exits.extend(self.emit_call(Callee::Direct(method), &info, args)?);
        Ok(exits)
    }

    fn leaf(&mut self, leaf: Leaf, ty: Type, args: &[Value]) -> Value {
        if leaf.effect() == LeafEffect::WritesArrays {
            self.side_effect(Op::Leaf(leaf), ty, args)
        } else {
            self.e.emit(Op::Leaf(leaf), ty, args)
        }
    }

    fn boolean_leaf(&mut self, leaf: Leaf, args: &[Value]) -> Value {
        let value = self.leaf(leaf, Type::Int, args);
        self.e.refine(value, Stamp::BOOLEAN);
        value
    }

    /// The same check as an array access makes, so that loops can be rid of it in the same way.
    fn check_index(&mut self, index: Value, length: Value) -> Flow<Value> {
        let zero = self.e.constant(Constant::zero(self.e.graph[length].ty));
        self.require(Cond::Le, zero, length)?;
        self.require(Cond::Below, index, length)?;
        Ok(index)
    }
}
