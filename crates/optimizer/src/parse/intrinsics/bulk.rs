//! Loops over arrays and strings that a leaf function does with vector instructions.

use classfile::BasicType;

use crate::emit::Stamp;
use crate::ir::{Access, Binary, Cond, Convert, Kind, Leaf, MethodId, Op, Order, Place, Reason, Type, Value};
use crate::parse::paths::Exits;
use crate::parse::{Flow, Parser, contain};

impl Parser<'_, '_> {
    /// The number of 16-bit units, or of bytes, that an array with elements of this kind holds.
    fn capacity(&mut self, array: Value, element: Kind, unit: Kind) -> Flow<Value> {
        self.require_non_null(array)?;
        let length = self.e.array_length(array);
        Ok(self.e.binary_with(Binary::Ushr, length, (unit.log_size() - element.log_size()) as i32))
    }

    fn require_range(&mut self, capacity: Value, start: Value, length: Value) -> Flow {
        self.require(Cond::BelowOrEqual, start, capacity)?;
        let rest = self.e.binary(Binary::Sub, capacity, start);
        self.require(Cond::BelowOrEqual, length, rest)
    }

    fn require_bytes(&mut self, array: Value, start: Value, length: Value) -> Flow {
        let capacity = self.capacity(array, Kind::Byte, Kind::Byte)?;
        self.require_range(capacity, start, length)
    }

    pub(super) fn array_copy(&mut self, args: &[Value]) -> Flow<Value> {
        // A copy that fails can be made again, so the interpreter may resume before it.
        self.checkpoint_state();
        let copied = self.e.emit(Op::Leaf(Leaf::ArrayCopy), Type::Int, args);
        let copied = self.e.is_true(copied);
        // A guard may fail for no reason, under stress, and a copy that succeeded must not be repeated.
        let failed = self.fast_path_if(copied);
        let succeeded = self.suspend();
        self.enter(failed);
        contain::<()>(self.deoptimize(Reason::Intrinsic))?;
        self.enter(succeeded);
        self.checkpoint = None;
        Ok(Value::NONE)
    }

    /// `vectorizedMismatch`: the index of the first difference, or the complement of how many
    /// elements are left unchecked, which here is none.
    pub(super) fn mismatch(&mut self, args: &[Value]) -> Value {
        let (length, log_size) = (self.e.convert(Convert::Numeric, Type::Long, args[4]), args[5]);
        let bytes = self.e.binary(Binary::Shl, length, log_size);
        let first = self.leaf(Leaf::Mismatch, Type::Long, &[args[0], args[1], args[2], args[3], bytes]);
        let index = self.e.binary(Binary::Ushr, first, log_size);
        let (index, none) = (self.e.convert(Convert::Numeric, Type::Int, index), self.e.int(!0));
        let are_equal = self.e.compare(Cond::Eq, first, bytes);
        self.e.select(are_equal, none, index)
    }

    /// `vectorizedHashCode`, whose last argument is a type code of `newarray`. The library has checked the range.
    pub(super) fn hash_elements(&mut self, args: &[Value]) -> Flow<Option<Exits>> {
        let code = self.e.graph.as_int(args[4]).and_then(|code| BasicType::from_array_code(code as u8));
        let Some(kind) = code.and_then(Kind::of).filter(|kind| kind.ty() == Type::Int) else {
            return Ok(None);
        };
        self.require_non_null(args[0])?;
        let hash = self.leaf(Leaf::HashElements(kind), Type::Int, &args[..4]);
        self.gives(hash)
    }

    pub(super) fn bytes_equal(&mut self, a: Value, b: Value) -> Flow<Value> {
        self.require_non_null(a)?;
        self.require_non_null(b)?;
        Ok(self.boolean_leaf(Leaf::BytesEqual, &[a, b]))
    }

    pub(super) fn index_of_byte(&mut self, args: &[Value]) -> Flow<Value> {
        let &[array, byte, start, end] = args else { unreachable!("bound by descriptor") };
        let length = self.e.binary(Binary::Sub, end, start);
        self.require_bytes(array, start, length)?;
        Ok(self.leaf(Leaf::IndexOfByte, Type::Int, &[array, start, end, byte]))
    }

    pub(super) fn count_positives(&mut self, args: &[Value]) -> Flow<Value> {
        self.require_bytes(args[0], args[1], args[2])?;
        Ok(self.leaf(Leaf::CountPositives, Type::Int, args))
    }

    /// The address of a UTF-16 unit in a `byte[]`. The library has checked the index.
    fn char_address(&mut self, array: Value, index: Value) -> Flow<[Value; 2]> {
        self.require_non_null(array)?;
        let index = self.e.convert(Convert::ZeroExtend, Type::Long, index);
        let (offset, base) =
            (self.e.binary_with(Binary::Shl, index, 1), self.e.long(self.e.layout.array_elements.into()));
        Ok([array, self.e.binary(Binary::Add, offset, base)])
    }

    pub(super) fn get_char(&mut self, array: Value, index: Value) -> Flow<Value> {
        let address = self.char_address(array, index)?;
        Ok(self.load(Access::new(Place::Raw, Kind::Char, Order::Plain), &address, Stamp::of_kind(Kind::Char)))
    }

    pub(super) fn put_char(&mut self, array: Value, index: Value, unit: Value) -> Flow<Value> {
        let [array, offset] = self.char_address(array, index)?;
        self.store(Access::new(Place::Raw, Kind::Char, Order::Plain), &[array, offset, unit]);
        Ok(Value::NONE)
    }

    /// The arguments are `(bytes, start, wide array, start, length)`.
    pub(super) fn inflate(&mut self, wide: Kind, args: &[Value]) -> Flow<Value> {
        self.require_bytes(args[0], args[1], args[4])?;
        let capacity = self.capacity(args[2], wide, Kind::Char)?;
        self.require_range(capacity, args[3], args[4])?;
        Ok(self.leaf(Leaf::Inflate, Type::Void, args))
    }

    /// The arguments are `(wide array, start, bytes, start, length)`. Gives how many units fit the limit.
    pub(super) fn narrow_chars(&mut self, wide: Kind, limit: i32, args: &[Value]) -> Flow<Value> {
        let capacity = self.capacity(args[0], wide, Kind::Char)?;
        self.require_range(capacity, args[1], args[4])?;
        self.require_bytes(args[2], args[3], args[4])?;
        let limit = self.e.int(limit);
        Ok(self.leaf(Leaf::Compress, Type::Int, &[args, &[limit]].concat()))
    }

    /// Releases of the JDK differ in what `compress` returns when it fails, so then it is called.
    pub(super) fn compress(&mut self, method: MethodId, wide: Kind, args: &[Value]) -> Flow<Exits> {
        let done = self.narrow_chars(wide, 0xFF, args)?;
        let is_complete = self.e.compare(Cond::Eq, done, args[4]);
        let slow = self.fast_path_if(is_complete);
        self.with_slow_path(args[4], slow, method, args)
    }
}
