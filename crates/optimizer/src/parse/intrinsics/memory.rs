//! `Unsafe`, and other reads of what Java code cannot name.

use crate::emit::Stamp;
use crate::ir::{
    Access, Atomic, Binary, Cond, Constant, Kind, Leaf, MethodId, Op, Order, Place, Type, Value,
};
use crate::parse::paths::{Exit, Exits};
use crate::parse::{Flow, Parser};

impl Parser<'_, '_> {
    pub(super) fn unsafe_get(&mut self, kind: Kind, order: Order, address: &[Value]) -> Value {
        let value = self.e.emit(Op::Load(Access::new(Place::Raw, kind, order)), kind.ty(), address);
        if kind != Kind::Boolean {
            return value;
        }
        let zero = self.e.int(0);
        let is_set = self.e.compare(Cond::Ne, value, zero);
        self.e.truth_value(is_set)
    }

    pub(super) fn unsafe_update(&mut self, kind: Kind, atomic: Atomic, args: &[Value]) -> Value {
        self.side_effect(Op::Atomic(atomic, Access::new(Place::Raw, kind, Order::Volatile)), kind.ty(), args)
    }

    pub(super) fn compare_and_set(&mut self, kind: Kind, args: &[Value]) -> Value {
        let found = self.unsafe_update(kind, Atomic::CompareExchange, args);
        let succeeded = self.e.compare(Cond::Eq, found, args[2]);
        self.e.truth_value(succeeded)
    }

    pub(super) fn allocate_memory(&mut self, method: MethodId, args: &[Value]) -> Flow<Exits> {
        let (address, zero) =
            (self.leaf(Leaf::AllocateMemory, Type::Long, &args[1..]), self.e.constant(Constant::Long(0)));
        let is_done = self.e.compare(Cond::Ne, address, zero);
        let slow = self.fast_path_if(is_done);
        self.with_slow_path(address, slow, method, args)
    }

    /// If the leaf fails, the method is called: it does the work, or fails in the same way and throws.
    pub(super) fn bulk_access(&mut self, leaf: Leaf, method: MethodId, args: &[Value]) -> Flow<Exits> {
        let is_done = self.leaf(leaf, Type::Int, &args[1..]);
        let is_done = self.e.is_true(is_done);
        let slow = self.fast_path_if(is_done);
        self.with_slow_path(Value::NONE, slow, method, args)
    }

    /// The collector clears a referent at any safepoint, so the load must happen each time.
    pub(super) fn referent(&mut self, reference: Value) -> Value {
        let access = Access::new(Place::Field(self.e.layout.referent), Kind::Ref, Order::Opaque);
        self.load(access, &[reference], Stamp::REFERENCE)
    }

    /// Reads the hash from the header, unless the object has none yet or is locked.
    pub(super) fn identity_hash_code(&mut self, method: MethodId, object: Value) -> Flow<Option<Exits>> {
        let zero = self.e.int(0);
        if self.e.stamp(object).is_null() {
            return self.gives(zero);
        }
        let null = self.split_off_null(object)?;
        let access = Access::new(Place::Field(self.e.layout.hash_word), Kind::Int, Order::Opaque);
        let word = self.e.emit(Op::Load(access), Type::Int, &[object]);
        let flag = self.e.binary_with(Binary::And, word, 1);
        let is_hashed = self.e.is_true(flag);
        let slow = self.fast_path_if(is_hashed);
        let hash = self.e.binary_with(Binary::Ushr, word, 1);
        let mut exits = self.with_slow_path(hash, slow, method, &[object])?;
        exits.extend(null.map(|path| Exit { path, value: zero }));
        Ok(Some(exits))
    }
}
