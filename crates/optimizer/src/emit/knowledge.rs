//! Stamps: the one that a value is born with, and the narrower ones that checks establish.

use super::{Emitter, Stamp, Test};
use crate::ir::{Binary, Block, ClassId, Cond, Constant, Convert, Kind, Op, Place, Type, Unary, Value};
use crate::world::Parameter;

/// A stamp that holds in the blocks that `block` dominates.
struct Refinement {
    block: Block,
    stamp: Stamp,
    /// The value's previous refinement.
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Knowledge {
    /// For each value, its stamp everywhere and its latest refinement.
    values: Vec<(Option<Stamp>, Option<u32>)>,
    refinements: Vec<Refinement>,
}

impl Knowledge {
    pub fn forget_refinements(&mut self) {
        self.refinements.clear();
        self.values.iter_mut().for_each(|entry| entry.1 = None);
    }

    fn entry(&mut self, value: Value) -> &mut (Option<Stamp>, Option<u32>) {
        if self.values.len() <= value.index() {
            self.values.resize(value.index() + 64, (None, None));
        }
        &mut self.values[value.index()]
    }
}

impl Emitter<'_> {
    /// What is known about a value here.
    pub fn stamp(&mut self, value: Value) -> Stamp {
        self.stamp_in(value, self.block)
    }

    /// What is known about a value at the end of a block.
    pub fn stamp_in(&mut self, value: Value, block: Block) -> Stamp {
        let mut link = self.knowledge.entry(value).1;
        while let Some(index) = link {
            let refinement = &self.knowledge.refinements[index as usize];
            if self.dominators.dominates(refinement.block, block) {
                return refinement.stamp;
            }
            link = refinement.previous;
        }
        self.declared_stamp(value)
    }

    /// What is known about a value wherever it is defined.
    pub fn declared_stamp(&mut self, value: Value) -> Stamp {
        self.knowledge.entry(value).0.unwrap_or_else(|| {
            let stamp = self.innate(value);
            self.declare(value, stamp);
            stamp
        })
    }

    /// Sets what is known about a value wherever it is defined.
    pub fn declare(&mut self, value: Value, stamp: Stamp) {
        self.knowledge.entry(value).0 = Some(stamp);
    }

    /// The stamp of a reference that is null or an instance of this class.
    pub fn stamp_of_class(&mut self, class: ClassId) -> Stamp {
        Stamp { class: Some(class), is_exact: self.world.class(class).is_final, ..Stamp::REFERENCE }
    }

    /// The stamp of a field, parameter or result.
    pub fn stamp_of_declared(&mut self, declared: Parameter) -> Stamp {
        declared.class.map_or(Stamp::of_kind(declared.kind), |class| self.stamp_of_class(class))
    }

    /// Notes that from here on the value also has this stamp.
    pub fn refine(&mut self, value: Value, with: Stamp) {
        if self.graph[value].op.is_floating() {
            return;
        }
        let old = self.stamp(value);
        let mut stamp = Stamp { min: old.min.max(with.min), max: old.max.min(with.max), ..old };
        if let Some(class) = with.class
            && !old.is_exact
            && (with.is_exact || old.class.is_none_or(|known| self.tells_more(class, known)))
        {
            (stamp.class, stamp.is_exact) = (with.class, with.is_exact);
        }
        // An empty range means that this code never runs, and then any stamp will do.
        if stamp != old && stamp.min <= stamp.max {
            let index = self.knowledge.refinements.len() as u32;
            let previous = self.knowledge.entry(value).1.replace(index);
            self.knowledge.refinements.push(Refinement { block: self.block, stamp, previous });
        }
    }

    /// Whether `class` is the better of two supertypes to remember.
    fn tells_more(&mut self, class: ClassId, known: ClassId) -> bool {
        class != known
            && (self.world.is_subtype(class, known)
                || (self.world.class(known).is_interface && !self.world.is_subtype(known, class)))
    }

    /// The constant that a value is known to be here, or else the value.
    pub fn sharpen(&mut self, value: Value) -> Value {
        if self.graph[value].op.is_floating() {
            return value;
        }
        let stamp = self.stamp(value);
        match self.graph[value].ty {
            Type::Int if stamp.min == stamp.max => self.int(stamp.min),
            Type::Ref if stamp.is_null() => self.constant(Constant::Null),
            _ => value,
        }
    }

    /// Whether a test holds, if that is known.
    pub fn decide(&mut self, test: Test) -> Option<bool> {
        let Stamp { min, max, .. } = self.stamp(test.value);
        if min > 0 || max < 0 { Some(test.expect) } else { (min == max).then_some(!test.expect) }
    }

    /// Notes that from here on the test holds, with all that follows from it.
    pub fn assume(&mut self, Test { value, expect }: Test) {
        if expect {
            self.exclude(value, 0);
        } else {
            self.refine(value, Stamp::range(0, 0));
        }
        let inst = &self.graph[value];
        match (inst.op, &inst.args[..]) {
            (Op::Compare(cond), &[a, b]) => match (self.graph[a].ty, cond) {
                (Type::Int, _) => self.assume_comparison(cond, a, b, expect),
                (Type::Ref, Cond::Eq) if expect => self.assume_equal(a, b),
                (Type::Ref, Cond::Eq) if self.stamp(b).is_null() => self.refine(a, Stamp::NON_NULL),
                _ => {}
            },
            (Op::IsSubtype(_), &[sub, class]) if expect => {
                if let Some((object, class)) = self.class_test(sub, class) {
                    let stamp = self.stamp_of_class(class);
                    self.refine(object, stamp);
                }
            }
            _ => {}
        }
    }

    /// The object and class, if the values are the class of an object and a constant class.
    pub(super) fn class_test(&self, sub: Value, class: Value) -> Option<(Value, ClassId)> {
        match (self.graph[sub].op, self.graph[class].op) {
            (Op::ClassOf, Op::Const(Constant::Class(class))) => Some((self.graph[sub].args[0], class)),
            _ => None,
        }
    }

    fn assume_equal(&mut self, a: Value, b: Value) {
        let (of_a, of_b) = (self.stamp(a), self.stamp(b));
        self.refine(a, of_b);
        self.refine(b, of_a);
    }

    fn assume_comparison(&mut self, cond: Cond, a: Value, b: Value, holds: bool) {
        let (of_a, of_b) = (self.stamp(a), self.stamp(b));
        match (cond, holds) {
            (Cond::Eq, true) => match self.class_test(a, b) {
                Some((object, class)) => self.refine(object, Stamp::instance(class)),
                None => self.assume_equal(a, b),
            },
            (Cond::Eq, false) if of_b.min == of_b.max => self.exclude(a, of_b.min),
            (Cond::Lt, true) => {
                self.refine(a, Stamp::range(i32::MIN, of_b.max.saturating_sub(1)));
                self.refine(b, Stamp::range(of_a.min.saturating_add(1), i32::MAX));
            }
            (Cond::Lt, false) => {
                self.refine(a, Stamp::range(of_b.min, i32::MAX));
                self.refine(b, Stamp::range(i32::MIN, of_a.max));
            }
            (Cond::Below, true) if of_b.min >= 0 => {
                self.refine(a, Stamp::range(0, of_b.max - 1));
                self.refine(b, Stamp::range(of_a.min.max(0).saturating_add(1), i32::MAX));
            }
            _ => {}
        }
    }

    /// Notes that an `int` is not this number, which helps if it is one end of the range.
    fn exclude(&mut self, value: Value, number: i32) {
        let Stamp { min, max, .. } = self.stamp(value);
        if min == number && min < max {
            self.refine(value, Stamp::range(min + 1, max));
        } else if max == number && min < max {
            self.refine(value, Stamp::range(min, max - 1));
        }
    }

    /// The stamp of a value regardless of its operands.
    fn innate(&mut self, value: Value) -> Stamp {
        match self.graph[value].op {
            Op::Const(Constant::Int(number)) => Stamp::range(number, number),
            Op::Const(Constant::Null) => Stamp::NULL,
            Op::Const(Constant::Object(object)) => Stamp::instance(self.world.describe_object(object).class),
            Op::CaughtException | Op::OsrLock(_) | Op::New { .. } | Op::NewArray(_) => Stamp::NON_NULL,
            Op::Compare(_) | Op::IsSubtype(_) | Op::IsMet(_) => Stamp::BOOLEAN,
            Op::ArrayLength => Stamp::NATURAL,
            Op::Load(access) if access.place != Place::Raw || access.kind != Kind::Boolean => {
                Stamp::of_kind(access.kind)
            }
            Op::Convert(Convert::ToByte) => Stamp::of_kind(Kind::Byte),
            Op::Convert(Convert::ToShort) => Stamp::of_kind(Kind::Short),
            _ if self.graph[value].ty == Type::Ref => Stamp::REFERENCE,
            _ => Stamp::ANY,
        }
    }

    /// The stamp of an instruction that has just been placed.
    pub(super) fn infer(&mut self, value: Value) -> Stamp {
        let inst = &self.graph[value];
        match (inst.op, inst.ty, &inst.args[..]) {
            (Op::Binary(op), Type::Int, &[a, b]) => {
                let (a, b) = (self.stamp(a), self.stamp(b));
                binary_stamp(op, a, b)
            }
            (Op::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount), Type::Int, _) => {
                Stamp::range(0, 32)
            }
            (Op::Select, _, &[_, a, b]) => self.stamp(a).union(self.stamp(b)),
            (Op::New { .. } | Op::NewArray(_) | Op::Box(_), _, &[class, ..]) => {
                match self.graph.as_constant(class) {
                    Some(Constant::Class(class)) => Stamp::instance(class),
                    _ => Stamp::NON_NULL,
                }
            }
            _ => self.innate(value),
        }
    }
}

fn binary_stamp(op: Binary, a: Stamp, b: Stamp) -> Stamp {
    let ((a_min, a_max), (b_min, b_max)) = (a.bounds(), b.bounds());
    let shift = (b_min == b_max).then_some(b.min & 31);
    match (op, shift) {
        (Binary::Add, _) => Stamp::wrapping(a_min + b_min, a_max + b_max),
        (Binary::Sub, _) => Stamp::wrapping(a_min - b_max, a_max - b_min),
        (Binary::Mul, _) if a_min >= 0 && b_min >= 0 => Stamp::wrapping(a_min * b_min, a_max * b_max),
        (Binary::Div, _) if a_min >= 0 && b_min > 0 => Stamp::wrapping(a_min / b_max, a_max / b_min),
        (Binary::Rem, _) if b_min > 0 => Stamp::wrapping(if a_min >= 0 { 0 } else { 1 - b_max }, b_max - 1),
        (Binary::And, _) if a_min >= 0 && b_min >= 0 => Stamp::range(0, a.max.min(b.max)),
        (Binary::And, _) if a_min >= 0 => Stamp::range(0, a.max),
        (Binary::And, _) if b_min >= 0 => Stamp::range(0, b.max),
        (Binary::Or | Binary::Xor, _) if a_min >= 0 && b_min >= 0 => {
            Stamp::wrapping(0, ((a_max | b_max) as u64 + 1).next_power_of_two() as i64 - 1)
        }
        (Binary::Shl, Some(shift)) => Stamp::wrapping(a_min << shift, a_max << shift),
        (Binary::Shr, Some(shift)) => Stamp::range(a.min >> shift, a.max >> shift),
        (Binary::Ushr, Some(shift)) if a_min >= 0 => Stamp::range(a.min >> shift, a.max >> shift),
        (Binary::Ushr, Some(shift)) if shift > 0 => Stamp::range(0, (u32::MAX >> shift) as i32),
        (Binary::Shr | Binary::Ushr, None) if a_min >= 0 => Stamp::range(0, a.max),
        (Binary::Min, _) => Stamp::range(a.min.min(b.min), a.max.min(b.max)),
        (Binary::Max, _) => Stamp::range(a.min.max(b.min), a.max.max(b.max)),
        _ => Stamp::ANY,
    }
}
