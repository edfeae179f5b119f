//! Translates the values of a loop into the steps of a vector loop. Each function gives `None` for what has no
//! vector form.
//!
//! Branches inside a turn become selects: both sides are computed, and a phi chooses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::front::Front;
use super::induction::Step;
use crate::ir::{
    Binary, Block, Cond, Constant, Convert, Elements, Kind, LaneTest, Op, Terminator, Type, Unary, Value,
    Vector, VectorOp, VectorStep, identity,
};

/// The greatest constant in an index that goes into an address.
const MAX_OFFSET: u32 = 1 << 20;

/// A value, or the choice between two that a branch or a select makes.
#[derive(Clone)]
enum Choice {
    Value(Value),
    Either(Value, Box<[Choice; 2]>),
}

pub(super) struct Translator<'f, 'a, 'w> {
    front: &'f Front<'a, 'w>,
    /// The lanes of an `int`. If they are narrower, only operations whose low bits depend on low bits are allowed.
    int_kind: Kind,
    pub steps: Vec<VectorStep>,
    /// The values whose first values the vector loop takes, after the number of turns.
    pub arguments: Vec<Value>,
    vectors: FxHashMap<Value, Vector>,
}

impl<'f, 'a, 'w> Translator<'f, 'a, 'w> {
    pub fn new(front: &'f Front<'a, 'w>, int_kind: Kind) -> Self {
        Translator {
            front,
            int_kind,
            steps: Vec::new(),
            arguments: Vec::new(),
            vectors: FxHashMap::default(),
        }
    }

    fn is_narrow(&self) -> bool {
        self.int_kind != Kind::Int
    }

    fn kind_of(&self, value: Value) -> Option<Kind> {
        match self.front.e.graph[value].ty {
            Type::Int => Some(self.int_kind),
            _ if self.is_narrow() => None,
            Type::Long => Some(Kind::Long),
            Type::Float => Some(Kind::Float),
            Type::Double => Some(Kind::Double),
            Type::Ref | Type::Void => None,
        }
    }

    fn kind(&self, vector: Vector) -> Kind {
        self.steps[vector.index()].kind
    }

    fn step(&mut self, op: VectorOp, kind: Kind) -> Vector {
        let step = VectorStep { op, kind };
        let is_memory = matches!(op, VectorOp::Load(..) | VectorOp::Store(..));
        let known = self.steps.iter().position(|known| !is_memory && *known == step);
        Vector(known.unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        }) as u32)
    }

    fn argument(&mut self, value: Value) -> Option<u8> {
        if !self.arguments.contains(&value) {
            self.arguments.push(value);
        }
        (1 + self.arguments.iter().position(|&known| known == value)?).try_into().ok()
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> Vector {
        self.step(VectorOp::Constant(bits), kind)
    }

    fn float(&mut self, kind: Kind, number: f64) -> Vector {
        self.constant(
            kind,
            if kind == Kind::Float { (number as f32).to_bits().into() } else { number.to_bits() },
        )
    }

    fn binary(&mut self, op: Binary, a: Vector, b: Vector) -> Vector {
        self.step(VectorOp::Binary(op, a, b), self.kind(a))
    }

    fn binary_with(&mut self, op: Binary, a: Vector, bits: u64) -> Vector {
        let b = self.constant(self.kind(a), bits);
        self.binary(op, a, b)
    }

    fn shift(&mut self, op: Binary, a: Vector, count: u32) -> Vector {
        if count == 0 { a } else { self.step(VectorOp::Shift(op, a, count as u8), self.kind(a)) }
    }

    fn convert(&mut self, kind: Kind, a: Vector) -> Vector {
        if self.kind(a) == kind { a } else { self.step(VectorOp::Convert(a), kind) }
    }

    fn select(&mut self, (cond, a, b): (Cond, Vector, Vector), then: Vector, otherwise: Vector) -> Vector {
        self.step(VectorOp::Select(LaneTest { cond, a, b, expect: true }, then, otherwise), self.kind(then))
    }

    /// A value's first value, in every lane.
    fn splat(&mut self, value: Value, kind: Kind) -> Option<Vector> {
        let op = match self.front.e.graph.as_constant(value) {
            Some(Constant::Int(number)) => VectorOp::Constant(number as u64),
            Some(Constant::Long(number)) => VectorOp::Constant(number as u64),
            Some(Constant::Float(bits)) => VectorOp::Constant(bits.into()),
            Some(Constant::Double(bits)) => VectorOp::Constant(bits),
            _ => VectorOp::Splat(self.argument(value)?),
        };
        Some(self.step(op, kind))
    }

    pub fn value(&mut self, value: Value) -> Option<Vector> {
        if let Some(&vector) = self.vectors.get(&value) {
            return Some(vector);
        }
        let vector = self.translate(value, self.kind_of(value)?)?;
        self.vectors.insert(value, vector);
        Some(vector)
    }

    fn translate(&mut self, value: Value, kind: Kind) -> Option<Vector> {
        let (front, inst) = (self.front, &self.front.e.graph[value]);
        if front.is_invariant(value) {
            return self.splat(value, kind);
        }
        match (inst.op, &inst.args[..]) {
            (Op::Load(_), &[_, index]) if front.is_invariant(index) => self.splat(value, kind),
            (Op::Load(_), _) => {
                let (elements, test) = self.access(value, kind)?;
                Some(self.step(VectorOp::Load(elements, test), kind))
            }
            (Op::Binary(op), &[a, b]) => self.arithmetic(op, a, b),
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Convert(conversion), &[a]) => self.conversion(conversion, kind, a),
            _ if self.is_narrow() => None,
            (Op::Phi, _) if front.survey.home(value) == front.of.header => self.induction(value, kind),
            (Op::Phi | Op::Select, _) => self.chosen(&self.choice(value)?),
            (Op::Compare(_), _) => {
                let (test, one, zero) =
                    (self.test(value, true)?, self.constant(kind, 1), self.constant(kind, 0));
                Some(self.step(VectorOp::Select(test, one, zero), kind))
            }
            (Op::FusedMultiplyAdd, &[a, b, c]) => {
                let op = VectorOp::FusedMultiplyAdd(self.value(a)?, self.value(b)?, self.value(c)?);
                Some(self.step(op, kind))
            }
            _ => None,
        }
    }

    fn induction(&mut self, phi: Value, kind: Kind) -> Option<Vector> {
        let turn = self.step(VectorOp::Turn, Kind::Int);
        let turn = self.convert(kind, turn);
        let change = match self.front.step(phi, None)? {
            Step::Constant(1) => turn,
            Step::Constant(step) => self.binary_with(Binary::Mul, turn, step as u64),
            Step::Variable(step) => {
                let step = self.value(step)?;
                self.binary(Binary::Mul, turn, step)
            }
        };
        let first = self.splat(phi, kind)?;
        Some(self.binary(Binary::Add, first, change))
    }

    fn arithmetic(&mut self, op: Binary, left: Value, right: Value) -> Option<Vector> {
        use Binary::*;
        let (a, ty) = (self.value(left)?, self.front.e.graph[left].ty);
        let (kind, width) = (self.kind(a), if ty == Type::Long { 64 } else { 32 });
        let count = self.front.e.graph.as_int(right).map(|count| count as u32 % width);
        Some(match (op, count) {
            (Shl, Some(count)) => self.shift(op, a, count),
            (Add | Sub | Mul | And | Or | Xor, _) => {
                let b = self.value(right)?;
                self.binary(op, a, b)
            }
            _ if self.is_narrow() => return None,
            (Shr | Ushr, Some(count)) => self.shift(op, a, count),
            (RotateLeft, Some(count)) => {
                let (high, low) = (self.shift(Shl, a, count), self.shift(Ushr, a, (width - count) % width));
                self.binary(Or, high, low)
            }
            (Shl | Shr | Ushr, None) => {
                let count = self.value(right)?;
                let count = self.binary_with(And, count, u64::from(width) - 1);
                let count = self.convert(kind, count);
                self.binary(op, a, count)
            }
            // A `double` holds the quotient of two `int`s closely enough to truncate it.
            (Div | Rem, Some(_)) if ty == Type::Int && self.front.e.graph.as_int(right)? > 0 => {
                let divisor = f64::from(self.front.e.graph.as_int(right)?);
                let (dividend, divisor) = (self.convert(Kind::Double, a), self.float(Kind::Double, divisor));
                let quotient = self.binary(Div, dividend, divisor);
                let quotient = self.convert(kind, quotient);
                if op == Div {
                    return Some(quotient);
                }
                let b = self.value(right)?;
                let product = self.binary(Mul, quotient, b);
                self.binary(Sub, a, product)
            }
            (Div | Min | Max, _) if ty.is_float() == (op == Div) => {
                let b = self.value(right)?;
                self.binary(op, a, b)
            }
            _ => return None,
        })
    }

    fn unary(&mut self, op: Unary, operand: Value) -> Option<Vector> {
        let a = self.value(operand)?;
        let (kind, is_float) = (self.kind(a), self.front.e.graph[operand].ty.is_float());
        let sign = identity(Binary::Max, kind);
        Some(match op {
            Unary::Neg if is_float => self.binary_with(Binary::Xor, a, sign),
            Unary::Abs if is_float => self.binary_with(Binary::And, a, !sign),
            Unary::Neg => {
                let zero = self.constant(kind, 0);
                self.binary(Binary::Sub, zero, a)
            }
            _ if self.is_narrow() => return None,
            _ => self.step(VectorOp::Unary(op, a), kind),
        })
    }

    fn conversion(&mut self, conversion: Convert, kind: Kind, operand: Value) -> Option<Vector> {
        let a = self.value(operand)?;
        Some(match conversion {
            Convert::ToByte | Convert::ToShort => {
                let kept = if conversion == Convert::ToByte { 8 } else { 16 };
                let dropped = (8u32 << kind.log_size()).saturating_sub(kept);
                let high = self.shift(Binary::Shl, a, dropped);
                self.shift(Binary::Shr, high, dropped)
            }
            Convert::Bits => self.step(VectorOp::Bits(a), kind),
            Convert::ZeroExtend => {
                let wide = self.convert(kind, a);
                self.binary_with(Binary::And, wide, u32::MAX.into())
            }
            Convert::Numeric if self.kind(a).ty().is_float() && !kind.ty().is_float() => {
                self.saturate(kind, a)
            }
            Convert::Numeric => self.convert(kind, a),
        })
    }

    /// Java's cast of a float to an integer.
    fn saturate(&mut self, kind: Kind, a: Vector) -> Vector {
        let a = if kind == Kind::Long { self.convert(Kind::Double, a) } else { a };
        let (from, max) = (self.kind(a), identity(Binary::Min, kind));
        let (zero, limit) = (self.constant(from, 0), self.float(from, max as f64));
        let number = self.select((Cond::Eq, a, a), a, zero);
        let fits = (Cond::Lt, number, limit);
        if from.log_size() > kind.log_size() {
            let clamped = self.select(fits, number, limit);
            return self.convert(kind, clamped);
        }
        let (integer, max) = (self.convert(kind, number), self.constant(kind, max));
        self.select(fits, integer, max)
    }

    fn test(&mut self, condition: Value, expect: bool) -> Option<LaneTest> {
        let inst = &self.front.e.graph[condition];
        match (inst.op, &inst.args[..]) {
            _ if self.is_narrow() => None,
            (Op::Compare(cond), &[a, b]) if !self.front.is_invariant(condition) => {
                Some(LaneTest { cond, a: self.value(a)?, b: self.value(b)?, expect })
            }
            _ => {
                let (a, b) = (self.value(condition)?, self.constant(Kind::Int, 0));
                Some(LaneTest { cond: Cond::Eq, a, b, expect: !expect })
            }
        }
    }

    /// The elements of a load or store, and the lanes in which its block runs.
    fn access(&mut self, inst: Value, lanes: Kind) -> Option<(Elements, Option<LaneTest>)> {
        let (front, graph) = (self.front, &self.front.e.graph);
        let (Op::Load(access) | Op::Store { access, .. }) = graph[inst].op else { return None };
        let (root, offset) = graph.split_constant(graph[inst].args[1]);
        if access.kind.log_size() > lanes.log_size() || offset.unsigned_abs() > MAX_OFFSET {
            return None;
        }
        let (array, index) = (self.argument(graph[inst].args[0])?, self.argument(root)?);
        let (elements, block) =
            (Elements { array, index, offset, kind: access.kind }, front.survey.home(inst));
        if front.always_runs(block) {
            return Some((elements, None));
        }
        match (&graph[block].preds[..], &graph[graph[block].preds[0]].terminator) {
            (&[pred], &Terminator::Branch { condition, then, .. }) if front.always_runs(pred) => {
                Some((elements, Some(self.test(condition, then == block)?)))
            }
            _ => None,
        }
    }

    pub fn store(&mut self, store: Value) -> Option<()> {
        let graph = &self.front.e.graph;
        let (Op::Store { access, .. }, mut value) = (graph[store].op, graph[store].args[2]) else {
            return None;
        };
        if matches!(
            (graph[value].op, access.kind),
            (Op::Convert(Convert::ToByte), Kind::Byte) | (Op::Convert(Convert::ToShort), Kind::Short)
        ) {
            value = graph[value].args[0];
        }
        let vector = self.value(value)?;
        let (elements, test) = self.access(store, self.kind(vector))?;
        self.step(VectorOp::Store(elements, test, vector), self.kind(vector));
        Some(())
    }

    /// What a select, or a phi inside the turn, chooses between.
    fn choice(&self, value: Value) -> Option<Choice> {
        let (graph, block) = (&self.front.e.graph, self.front.survey.home(value));
        match (graph[value].op, &graph[value].args[..]) {
            (Op::Select, &[condition, a, b]) => {
                Some(Choice::Either(condition, Box::new([a, b].map(Choice::Value))))
            }
            (Op::Phi, args) if block != self.front.of.header => {
                let inputs: Vec<_> = graph[block].preds.iter().copied().zip(args.iter().copied()).collect();
                self.choice_among(&inputs)
            }
            _ => None,
        }
    }

    /// Sorts some of a phi's inputs by the branch at which their paths part.
    fn choice_among(&self, inputs: &[(Block, Value)]) -> Option<Choice> {
        if inputs.iter().all(|input| input.1 == inputs[0].1) {
            return Some(Choice::Value(inputs.first()?.1));
        }
        let dominators = &self.front.survey.dominators;
        let fork = inputs.iter().map(|input| input.0).reduce(|a, b| dominators.common_ancestor(a, b))?;
        let Terminator::Branch { condition, then, otherwise } = self.front.e.graph[fork].terminator else {
            return None;
        };
        let under =
            |side| inputs.iter().copied().filter(|input| dominators.dominates(side, input.0)).collect();
        let (yes, no): (Vec<_>, Vec<_>) = (under(then), under(otherwise));
        if yes.len() + no.len() < inputs.len() {
            return None;
        }
        Some(Choice::Either(condition, Box::new([self.choice_among(&yes)?, self.choice_among(&no)?])))
    }

    fn chosen(&mut self, choice: &Choice) -> Option<Vector> {
        match choice {
            Choice::Value(value) => self.value(*value),
            Choice::Either(condition, sides) => {
                let (test, a, b) =
                    (self.test(*condition, true)?, self.chosen(&sides[0])?, self.chosen(&sides[1])?);
                Some(self.step(VectorOp::Select(test, a, b), self.kind(a)))
            }
        }
    }

    /// Ends the loop with the reduction that a phi of the header makes, and gives its operation.
    pub fn reduce(&mut self, phi: Value) -> Option<Binary> {
        let (graph, of) = (&self.front.e.graph, self.front.of);
        let kind = self.kind_of(phi).filter(|kind| matches!(kind, Kind::Int | Kind::Long))?;
        let mut reduction = Reduction { phi, kind, op: None, partial: FxHashSet::from_iter([phi]) };
        let inner_phis = |block: Block| graph[block].phis.iter().filter(move |_| block != of.header);
        for &value in of.blocks.iter().flat_map(|&block| inner_phis(block).chain(&graph[block].insts)) {
            if graph[value].args.iter().any(|arg| reduction.partial.contains(arg)) {
                reduction.partial.insert(value);
            }
        }
        let term = self.term(&mut reduction, &Choice::Value(self.front.next_value(phi)?))??;
        self.step(VectorOp::Reduce(reduction.op?, term), kind);
        reduction.op
    }

    /// What a turn has contributed by the time that it has a partial result, if anything.
    fn term(&mut self, reduction: &mut Reduction, partial: &Choice) -> Option<Option<Vector>> {
        let graph = &self.front.e.graph;
        let (op, earlier, term) = match *partial {
            Choice::Value(value) if value == reduction.phi => return Some(None),
            Choice::Value(value) if !reduction.partial.contains(&value) => return None,
            Choice::Value(value) => match (graph[value].op, &graph[value].args[..]) {
                (Op::Binary(Binary::Sub), &[a, b]) => (Binary::Add, a, self.unary(Unary::Neg, b)?),
                (Op::Binary(op), &[a, b]) if is_associative(op) => {
                    let (earlier, term) = if reduction.partial.contains(&a) { (a, b) } else { (b, a) };
                    (op, earlier, self.value(term)?)
                }
                _ => return self.term(reduction, &self.choice(value)?),
            },
            Choice::Either(condition, ref sides) if reduction.partial.contains(&condition) => {
                let (Op::Compare(Cond::Lt), &[a, b]) = (graph[condition].op, &graph[condition].args[..])
                else {
                    return None;
                };
                let op = match **sides {
                    [Choice::Value(x), Choice::Value(y)] if (x, y) == (a, b) => Binary::Min,
                    [Choice::Value(x), Choice::Value(y)] if (x, y) == (b, a) => Binary::Max,
                    _ => return None,
                };
                let (earlier, term) = if reduction.partial.contains(&a) { (a, b) } else { (b, a) };
                (op, earlier, self.value(term)?)
            }
            Choice::Either(condition, ref sides) => {
                let terms = [self.term(reduction, &sides[0])?, self.term(reduction, &sides[1])?];
                let nothing = self.constant(reduction.kind, identity(reduction.op?, reduction.kind));
                let [a, b] = terms.map(|term| term.unwrap_or(nothing));
                let test = self.test(condition, true)?;
                return Some(Some(self.step(VectorOp::Select(test, a, b), reduction.kind)));
            }
        };
        if *reduction.op.get_or_insert(op) != op {
            return None;
        }
        let earlier = self.term(reduction, &Choice::Value(earlier))?;
        Some(Some(earlier.map_or(term, |earlier| self.binary(op, earlier, term))))
    }
}

struct Reduction {
    phi: Value,
    kind: Kind,
    /// Once it is known.
    op: Option<Binary>,
    /// The values that depend on the phi. None of them has a vector form.
    partial: FxHashSet<Value>,
}

/// On integers.
fn is_associative(op: Binary) -> bool {
    use Binary::*;
    matches!(op, Add | Mul | And | Or | Xor | Min | Max)
}
