//! Makes instructions, and avoids making them.
//!
//! Both the parser and the simplifying pass send every instruction through an [`Emitter`], in an
//! order in which a block comes after its dominators. The emitter answers with an existing value
//! where it can, by
//!
//! 1. folding constants and identities (`fold`),
//! 2. using what dominating checks have established about ranges, nullness and classes (`knowledge`),
//! 3. finding the same computation in a dominating block, and
//! 4. forwarding earlier loads and stores, and dropping stores that change nothing (`memory`, `fresh`).
//!
//! Knowledge and value numbers are tagged with the block that made them and count only while that
//! block dominates the current one, so nothing is copied or undone at a branch.

mod arithmetic;
mod dominators;
mod fold;
mod fresh;
mod knowledge;
mod memory;
mod stamp;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::dominators::DominatorPath;
use self::knowledge::Knowledge;
pub(crate) use self::memory::{Effects, Memory};
pub(crate) use self::stamp::Stamp;
use crate::ir::{Binary, Block, Cond, Constant, Convert, Graph, Kind, MethodId, Op, StateId, Type, Value};
use crate::world::{Layout, Recorder};

/// A condition that holds when `(value != 0) == expect`.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub value: Value,
    pub expect: bool,
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        Test { value: self.value, expect: !self.expect }
    }
}

/// A graph under construction, and all that is known at the end of its current block.
pub(crate) struct Emitter<'w> {
    pub graph: Graph,
    pub world: Recorder<'w>,
    pub layout: Arc<Layout>,
    /// What memory holds here.
    pub memory: Memory,
    block: Block,
    dominators: DominatorPath,
    knowledge: Knowledge,
    numbering: FxHashMap<(Op, Type, [Value; 3]), (Value, Block)>,
}

impl<'w> Emitter<'w> {
    pub fn new(mut world: Recorder<'w>, method: MethodId) -> Self {
        let info = world.method(method);
        let parameters = info.parameters.iter().map(|parameter| parameter.kind.ty()).collect();
        Emitter {
            graph: Graph::new(method, parameters, info.result_type()),
            layout: world.layout(),
            world,
            memory: Memory::default(),
            block: Graph::ENTRY,
            dominators: DominatorPath::new(),
            knowledge: Knowledge::default(),
            numbering: FxHashMap::default(),
        }
    }

    /// Forgets all that depends on position, to go over the graph again from its entry.
    pub fn restart(&mut self) {
        self.block = Graph::ENTRY;
        self.memory = Memory::default();
        self.dominators = DominatorPath::new();
        self.knowledge.forget_refinements();
        self.numbering.clear();
    }

    /// The block that instructions go into.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Declares a block's immediate dominator, or some block that dominates that.
    pub fn set_dominator(&mut self, block: Block, dominator: Block) {
        self.dominators.set_parent(block, dominator);
    }

    /// The closest block that dominates both.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        self.dominators.common_ancestor(a, b)
    }

    /// Goes on at the end of a block whose dominator has been declared.
    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
        self.dominators.move_to(block);
    }

    pub fn int(&mut self, number: i32) -> Value {
        self.graph.constant(Constant::Int(number))
    }

    pub fn long(&mut self, number: i64) -> Value {
        self.graph.constant(Constant::Long(number))
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        self.graph.constant(constant)
    }

    /// The value of an operation that needs no frame state.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_as(None, op, ty, args, None)
    }

    /// The value of an operation. If an instruction is needed it is `existing`, or else a new one.
    pub fn emit_as(
        &mut self,
        existing: Option<Value>,
        op: Op,
        ty: Type,
        args: &[Value],
        state: Option<StateId>,
    ) -> Value {
        if !op.is_pure() {
            if let Some(value) = self.recall(op, args) {
                return value;
            }
            let value = self.place(existing, op, ty, args, state);
            self.remember(value);
            return value;
        }
        let mut key = [Value::NONE; 3];
        for (slot, &arg) in key.iter_mut().zip(args) {
            *slot = self.sharpen(arg);
        }
        if self.should_swap(op, ty, key[0], key[1]) {
            key.swap(0, 1);
        }
        let args = &key[..args.len()];
        if let Some(value) = self.fold(op, ty, args) {
            return value;
        }
        if let Some(&(value, block)) = self.numbering.get(&(op, ty, key))
            && self.dominators.is_on_path(block)
        {
            return value;
        }
        if op == Op::Select {
            args.iter().for_each(|&arg| self.memory.expose(arg));
        }
        let value = self.place(existing, op, ty, args, None);
        self.numbering.insert((op, ty, key), (value, self.block));
        value
    }

    fn place(
        &mut self,
        existing: Option<Value>,
        op: Op,
        ty: Type,
        args: &[Value],
        state: Option<StateId>,
    ) -> Value {
        let value = match existing {
            Some(value) => {
                self.graph[value].args.copy_from_slice(args);
                self.graph[self.block].insts.push(value);
                value
            }
            None => self.graph.append(self.block, op, ty, args, state),
        };
        // An instruction may have moved above the checks that narrowed its operands.
        if existing.is_none() || (op.is_pure() && !matches!(op, Op::Load(_))) {
            let stamp = self.infer(value);
            self.declare(value, stamp);
        }
        value
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.graph[a].ty, &[a, b])
    }

    /// An operation on a value and an `int` constant.
    pub fn binary_with(&mut self, op: Binary, a: Value, b: i32) -> Value {
        let b = self.int(b);
        self.binary(op, a, b)
    }

    pub fn convert(&mut self, conversion: Convert, ty: Type, value: Value) -> Value {
        self.emit(Op::Convert(conversion), ty, &[value])
    }

    /// What storing a value as `kind` and loading it again would give.
    pub fn narrow(&mut self, value: Value, kind: Kind) -> Value {
        self.narrowing(value, kind).map_or(value, |(op, args)| self.emit(op, Type::Int, &args))
    }

    /// The instruction for that, if it takes one.
    pub fn narrowing(&mut self, value: Value, kind: Kind) -> Option<(Op, SmallVec<[Value; 2]>)> {
        Some(match kind {
            Kind::Boolean => (Op::Binary(Binary::And), smallvec![value, self.int(1)]),
            Kind::Char => (Op::Binary(Binary::And), smallvec![value, self.int(0xFFFF)]),
            Kind::Byte => (Op::Convert(Convert::ToByte), smallvec![value]),
            Kind::Short => (Op::Convert(Convert::ToShort), smallvec![value]),
            _ => return None,
        })
    }

    /// A comparison. To help value numbering, integers use only `Eq`, `Lt` and `Below`.
    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Test {
        match cond {
            Cond::Ne => !self.compare(Cond::Eq, a, b),
            Cond::Le if !self.graph[a].ty.is_float() => !self.compare(Cond::Lt, b, a),
            Cond::BelowOrEqual => !self.compare(Cond::Below, b, a),
            _ => {
                let value = self.emit(Op::Compare(cond), Type::Int, &[a, b]);
                self.is_true(value)
            }
        }
    }

    /// The test that an `int` is not zero.
    pub fn is_true(&mut self, value: Value) -> Test {
        match (self.graph[value].op, &self.graph[value].args[..]) {
            (Op::Binary(Binary::Xor), &[inner, one]) if self.graph.as_int(one) == Some(1) => {
                if self.stamp(inner).is_boolean() {
                    return !self.is_true(inner);
                }
                Test { value, expect: true }
            }
            _ => Test { value, expect: true },
        }
    }

    pub fn is_null(&mut self, value: Value) -> Test {
        let null = self.constant(Constant::Null);
        self.compare(Cond::Eq, value, null)
    }

    /// 1 if a test on a truth value holds, else 0.
    pub fn truth_value(&mut self, test: Test) -> Value {
        if test.expect { test.value } else { self.binary_with(Binary::Xor, test.value, 1) }
    }

    pub fn select(&mut self, test: Test, then: Value, otherwise: Value) -> Value {
        let (a, b) = if test.expect { (then, otherwise) } else { (otherwise, then) };
        self.emit(Op::Select, self.graph[a].ty, &[test.value, a, b])
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.emit(Op::ClassOf, Type::Int, &[object])
    }

    pub fn array_length(&mut self, array: Value) -> Value {
        self.emit(Op::ArrayLength, Type::Int, &[array])
    }
}
