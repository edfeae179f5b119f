//! Rewrites a pure operation as a constant, an operand or something cheaper.

use super::{Emitter, Stamp, arithmetic};
use crate::ir::{Access, Binary, ClassId, Cond, Constant, Convert, Kind, Op, Order, Place, Type, Value};

impl Emitter<'_> {
    /// Whether to exchange the operands, so that a constant comes last and `a + b` meets `b + a`.
    pub(super) fn should_swap(&self, op: Op, ty: Type, a: Value, b: Value) -> bool {
        use Binary::{Add, And, Max, Min, Mul, Or, Xor};
        let commutes = match op {
            Op::Binary(op) => !ty.is_float() && matches!(op, Add | Mul | And | Or | Xor | Min | Max),
            _ => op == Op::Compare(Cond::Eq),
        };
        let rank = |value: Value| (self.graph[value].op.is_floating(), value);
        commutes && rank(a) > rank(b)
    }

    pub(super) fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let constant = |n: usize| self.graph.as_constant(args[n]);
        let folded = match op {
            Op::Unary(op) => arithmetic::unary(op, constant(0)?)?,
            Op::Binary(op) => match (constant(0), constant(1)) {
                (Some(a), Some(b)) => arithmetic::binary(op, a, b)?,
                _ if ty.is_float() => return None,
                _ => return self.fold_binary(op, ty, args[0], args[1]),
            },
            Op::Convert(conversion) => match constant(0) {
                Some(a) => arithmetic::convert(conversion, ty, a)?,
                None => return self.fold_conversion(conversion, ty, args[0]),
            },
            Op::Compare(cond) => match (constant(0), constant(1)) {
                (Some(a), Some(b)) => Constant::Int(arithmetic::compare(cond, a, b)?.into()),
                _ => return self.fold_comparison(cond, args[0], args[1]),
            },
            Op::Select => return self.fold_select(args[0], args[1], args[2]),
            Op::ClassOf if matches!(self.graph[args[0]].op, Op::NewArray(_)) => {
                return Some(self.graph[args[0]].args[0]);
            }
            Op::ClassOf => Constant::Class(self.stamp(args[0]).exact_class()?),
            Op::IsSubtype(_) => Constant::Int(self.decide_subtype(args[0], args[1])?.into()),
            Op::ArrayLength => match self.graph[args[0]].op {
                Op::NewArray(_) => return Some(self.graph[args[0]].args[1]),
                Op::Const(Constant::Object(array)) => {
                    Constant::Int(self.world.describe_object(array).length? as i32)
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(self.constant(folded))
    }

    fn integer(&mut self, ty: Type, number: i64) -> Value {
        if ty == Type::Int { self.int(number as i32) } else { self.long(number) }
    }

    fn fold_binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let Some(number) = self.graph.as_integer(b) else {
            return match op {
                And | Or | Min | Max if a == b => Some(a),
                Sub | Xor if a == b => Some(self.integer(ty, 0)),
                Or => self.fold_rotation(ty, a, b).or_else(|| self.fold_rotation(ty, b, a)),
                _ => None,
            };
        };
        let stamp = self.stamp(a);
        let is_power_of_two = number > 0 && number.count_ones() == 1;
        let log = number.trailing_zeros() as i32;
        Some(match (op, number) {
            (Add | Sub | Or | Xor | Shl | Shr | Ushr | RotateLeft, 0) | (Mul | Div, 1) | (And, -1) => a,
            (Mul | And, 0) => b,
            (And, _) if stamp.min >= 0 && i64::from(stamp.max) <= number && number & (number + 1) == 0 => a,
            (Sub, _) => {
                let negated = self.integer(ty, number.wrapping_neg());
                self.binary(Add, a, negated)
            }
            (Mul, _) if is_power_of_two => self.binary_with(Shl, a, log),
            (Div, _) if is_power_of_two && stamp.min >= 0 => self.binary_with(Shr, a, log),
            (Rem, _) if is_power_of_two && stamp.min >= 0 => self.binary_with(And, a, number as i32 - 1),
            (Add | And | Or | Xor, _) if self.graph[a].op == Op::Binary(op) => {
                let (inner, first) = (self.graph[a].args[0], self.graph[a].args[1]);
                self.graph.as_integer(first)?;
                let both = self.binary(op, first, b);
                self.binary(op, inner, both)
            }
            _ => return None,
        })
    }

    /// `x << n | x >>> (width - n)`.
    fn fold_rotation(&mut self, ty: Type, left: Value, right: Value) -> Option<Value> {
        let (left, right) = (&self.graph[left], &self.graph[right]);
        if (left.op, right.op) != (Op::Binary(Binary::Shl), Op::Binary(Binary::Ushr)) {
            return None;
        }
        let (value, count) = (left.args[0], left.args[1]);
        let total = self.graph.as_integer(count)? + self.graph.as_integer(right.args[1])?;
        let width = if ty == Type::Int { 32 } else { 64 };
        (value == right.args[0] && total % width == 0).then(|| self.binary(Binary::RotateLeft, value, count))
    }

    /// The `int` that a `long` is the extension of.
    fn as_widened(&mut self, value: Value) -> Option<Value> {
        match (self.graph[value].op, &self.graph[value].args[..]) {
            (Op::Convert(Convert::Numeric), &[inner]) if self.graph[inner].ty == Type::Int => Some(inner),
            (Op::Const(Constant::Long(number)), _) => Some(self.int(number.try_into().ok()?)),
            _ => None,
        }
    }

    fn fold_conversion(&mut self, conversion: Convert, ty: Type, a: Value) -> Option<Value> {
        match conversion {
            Convert::ToByte => self.stamp(a).is_within(Stamp::of_kind(Kind::Byte)).then_some(a),
            Convert::ToShort => self.stamp(a).is_within(Stamp::of_kind(Kind::Short)).then_some(a),
            Convert::Numeric if (self.graph[a].ty, ty) == (Type::Long, Type::Int) => self.as_widened(a),
            Convert::Bits if self.graph[a].op == Op::Convert(Convert::Bits) => Some(self.graph[a].args[0]),
            _ => None,
        }
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let test = self.is_true(condition);
        if let Some(holds) = self.decide(test) {
            return Some(if holds { a } else { b });
        }
        match (self.graph.as_int(a), self.graph.as_int(b)) {
            _ if a == b => Some(a),
            (Some(1), Some(0)) if self.stamp(condition).is_boolean() => Some(condition),
            (Some(0), Some(1)) if self.stamp(condition).is_boolean() => Some(self.truth_value(!test)),
            _ => None,
        }
    }

    fn fold_comparison(&mut self, cond: Cond, a: Value, b: Value) -> Option<Value> {
        let holds = match self.graph[a].ty {
            Type::Float | Type::Double => return None,
            _ if a == b => matches!(cond, Cond::Eq | Cond::Le | Cond::BelowOrEqual),
            Type::Long => {
                let args = [self.as_widened(a)?, self.as_widened(b)?];
                return Some(self.emit(Op::Compare(cond), Type::Int, &args));
            }
            Type::Ref => return self.fold_identity(a, b),
            _ => {
                let (of_a, of_b) = (self.stamp(a), self.stamp(b));
                if let Some(holds) = decide_by_range(cond, of_a, of_b) {
                    holds
                } else if cond == Cond::Below && of_b.min >= 0 && self.is_masked_by_predecessor(a, b) {
                    let zero = self.int(0);
                    return Some(self.emit(Op::Compare(Cond::Lt), Type::Int, &[zero, b]));
                } else if cond == Cond::Eq && of_a.is_boolean() && of_b.min == of_b.max {
                    return Some(self.binary_with(Binary::Xor, a, 1 - of_b.min));
                } else {
                    let (object, class) = self.class_test(a, b)?;
                    let known = self.stamp(object).class?;
                    (!self.world.extends(class, known)).then_some(false)?
                }
            }
        };
        Some(self.int(holds.into()))
    }

    /// Whether `index` is `x & (length - 1)`, as in a hash table: it is in range unless `length` is zero.
    fn is_masked_by_predecessor(&self, index: Value, length: Value) -> bool {
        let is_predecessor = |&mask: &Value| {
            let mask = &self.graph[mask];
            mask.op == Op::Binary(Binary::Add)
                && mask.args[0] == length
                && self.graph.as_int(mask.args[1]) == Some(-1)
        };
        self.graph[index].op == Op::Binary(Binary::And) && self.graph[index].args.iter().any(is_predecessor)
    }

    /// `a == b`, for references.
    fn fold_identity(&mut self, a: Value, b: Value) -> Option<Value> {
        let (of_a, of_b) = (self.stamp(a), self.stamp(b));
        let are_of_different_classes =
            matches!((of_a.exact_class(), of_b.exact_class()), (Some(x), Some(y)) if x != y);
        if decide_by_range(Cond::Eq, of_a, of_b) == Some(false)
            || (are_of_different_classes && (of_a.is_non_null() || of_b.is_non_null()))
            || self.are_distinct_objects(a, b)
        {
            return Some(self.int(0));
        }
        let classes = [self.class_behind(a)?, self.class_behind(b)?];
        Some(self.emit(Op::Compare(Cond::Eq), Type::Int, &classes))
    }

    /// Whether two references cannot be one object, going by where they come from.
    pub(super) fn are_distinct_objects(&self, a: Value, b: Value) -> bool {
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New { .. } | Op::NewArray(_));
        let is_constant = |value: Value| self.graph[value].op.is_floating();
        let is_original = |value: Value| {
            is_new(value) || is_constant(value) || matches!(self.graph[value].op, Op::Parameter(_))
        };
        a != b
            && ((is_new(a) && is_original(b))
                || (is_new(b) && is_original(a))
                || (is_constant(a) && is_constant(b))
                || self.memory.is_private(a)
                || self.memory.is_private(b))
    }

    /// The mirror of a class.
    pub fn mirror_of(&mut self, class: Value) -> Value {
        if let Some(Constant::Class(class)) = self.graph.as_constant(class) {
            let mirror = self.world.mirror(class);
            return self.constant(Constant::Object(mirror));
        }
        let slot = self.load_metadata(class, self.layout.mirror_slot, Kind::Int);
        let mirror = self.load_metadata(slot, 0, Kind::Ref);
        self.declare(mirror, Stamp::instance(self.layout.class_class));
        mirror
    }

    /// The class of which a value is known to be the mirror.
    pub fn class_behind(&mut self, mirror: Value) -> Option<Value> {
        match self.graph[mirror].op {
            Op::Const(Constant::Object(object)) => {
                let class = self.world.describe_object(object).mirror_of?;
                Some(self.constant(Constant::Class(class)))
            }
            Op::Load(Access { place: Place::Metadata(0), .. }) => {
                let slot = self.graph[mirror].args[0];
                Some(self.graph[slot].args[0])
            }
            _ => None,
        }
    }

    /// Loads a field of metadata that never changes.
    pub fn load_metadata(&mut self, address: Value, offset: u32, kind: Kind) -> Value {
        self.emit(
            Op::Load(Access::new(Place::Metadata(offset), kind, Order::Immutable)),
            kind.ty(),
            &[address],
        )
    }

    fn decide_subtype(&mut self, sub: Value, class: Value) -> Option<bool> {
        match (self.graph.as_constant(sub), self.graph.as_constant(class)) {
            _ if sub == class => Some(true),
            (Some(Constant::Class(sub)), Some(Constant::Class(class))) => {
                Some(self.world.extends(sub, class))
            }
            _ => self.class_test(sub, class).and_then(|(object, class)| self.decide_instance(object, class)),
        }
    }

    /// Whether an object, unless it is null, is an instance of a class, if that is known.
    pub fn decide_instance(&mut self, object: Value, class: ClassId) -> Option<bool> {
        if class == self.layout.object_class {
            return Some(true);
        }
        let stamp = self.stamp(object);
        let known = stamp.class?;
        if self.world.extends(known, class) {
            return Some(true);
        }
        // Two classes have instances in common only if one extends the other.
        let mut is_plain = |class| {
            let info = self.world.class(class);
            !info.is_interface && info.component.is_none()
        };
        let are_plain = is_plain(known) && is_plain(class);
        (stamp.is_exact || (are_plain && !self.world.is_subtype(class, known))).then_some(false)
    }
}

fn decide_by_range(cond: Cond, a: Stamp, b: Stamp) -> Option<bool> {
    match cond {
        Cond::Eq => (a.max < b.min || b.max < a.min).then_some(false),
        Cond::Below if a.min < 0 || b.min < 0 => None,
        Cond::Lt | Cond::Below if a.max < b.min => Some(true),
        Cond::Lt | Cond::Below if a.min >= b.max => Some(false),
        _ => None,
    }
}
