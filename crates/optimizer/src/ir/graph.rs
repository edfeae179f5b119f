//! Graphs, blocks and instructions.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Binary, Constant, FrameState, MethodId, Op, Site, StateId, Type, VectorLoop, index};

index! {
    /// An instruction, and the value that it defines.
    Value
}
index! {
    /// A basic block.
    Block
}

impl Value {
    /// In a frame state, a slot that holds nothing of use.
    pub const NONE: Value = Value(u32::MAX);
}

/// An operation applied to its arguments.
#[derive(Clone, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// Its operands.
    pub args: SmallVec<[Value; 4]>,
    /// Present exactly when [`Op::has_state`].
    pub state: Option<StateId>,
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq)]
pub enum Terminator {
    /// Goes to a block, giving its phis their arguments.
    Jump(Block),
    /// Goes one of two ways.
    Branch {
        /// An `Int`.
        condition: Value,
        /// The successor if the condition is not zero.
        then: Block,
        /// The successor if it is zero.
        otherwise: Block,
    },
    /// Goes one of many ways.
    Switch {
        /// An `Int`.
        key: Value,
        /// Keys in ascending order, with their successors. Several may share one.
        cases: Vec<(i32, Block)>,
        /// The successor for any other key.
        default: Block,
    },
    /// Catches what the block's last instruction throws.
    Try {
        /// The successor if it completes. Only here is its result defined.
        normal: Block,
        /// The successor if it throws, which starts with [`Op::CaughtException`].
        handler: Block,
    },
    /// Returns to the caller.
    Return(Option<Value>),
    /// Throws this exception, which is not null, in the caller. No lock is held.
    Unwind(Value),
    /// Leaves for the interpreter.
    Deoptimize {
        /// Where it resumes.
        state: StateId,
        /// What to blame.
        site: Site,
    },
    /// Follows an instruction that always throws.
    Unreachable,
}

impl Terminator {
    /// The distinct successors.
    pub fn successors(&self) -> SmallVec<[Block; 4]> {
        match *self {
            Terminator::Jump(target) => SmallVec::from_slice(&[target]),
            Terminator::Branch { then, otherwise, .. } => SmallVec::from_slice(&[then, otherwise]),
            Terminator::Try { normal, handler } => SmallVec::from_slice(&[normal, handler]),
            Terminator::Switch { ref cases, default, .. } => {
                let mut targets: SmallVec<_> = cases.iter().map(|case| case.1).chain([default]).collect();
                targets.sort_unstable();
                targets.dedup();
                targets
            }
            _ => SmallVec::new(),
        }
    }

    /// The value that it uses, apart from those of a frame state.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Terminator::Branch { condition: value, .. }
            | Terminator::Switch { key: value, .. }
            | Terminator::Return(Some(value))
            | Terminator::Unwind(value) => Some(value),
            _ => None,
        }
    }

    /// Replaces the value that it uses.
    pub(crate) fn map_operand(&mut self, map: impl FnOnce(Value) -> Value) {
        if let Terminator::Branch { condition: value, .. }
        | Terminator::Switch { key: value, .. }
        | Terminator::Return(Some(value))
        | Terminator::Unwind(value) = self
        {
            *value = map(*value);
        }
    }

    /// Replaces its successors.
    pub(crate) fn map_successors(&mut self, mut map: impl FnMut(Block) -> Block) {
        match self {
            Terminator::Jump(target) => *target = map(*target),
            Terminator::Branch { then: a, otherwise: b, .. } | Terminator::Try { normal: a, handler: b } => {
                (*a, *b) = (map(*a), map(*b));
            }
            Terminator::Switch { cases, default, .. } => {
                cases
                    .iter_mut()
                    .map(|case| &mut case.1)
                    .chain([default])
                    .for_each(|target| *target = map(*target));
            }
            _ => {}
        }
    }

    /// The state at which it leaves for the interpreter, if it does.
    pub fn state(&self) -> Option<StateId> {
        match *self {
            Terminator::Deoptimize { state, .. } => Some(state),
            _ => None,
        }
    }
}

/// A basic block's contents.
#[derive(Clone, Debug)]
pub struct BlockData {
    /// The predecessors, in the order of each phi's arguments.
    pub preds: SmallVec<[Block; 2]>,
    /// The [`Op::Phi`] instructions.
    pub phis: Vec<Value>,
    /// The other instructions, in order.
    pub insts: Vec<Value>,
    /// How it ends.
    pub terminator: Terminator,
    /// How often it is expected to run for each entry to the compiled code.
    pub frequency: f32,
}

impl BlockData {
    /// Whether it runs so rarely that it belongs out of line.
    pub fn is_cold(&self) -> bool {
        self.frequency < 1e-3
    }
}

/// One compilation's code. Index it by [`Value`], [`Block`] or [`StateId`].
#[derive(Clone, Debug)]
pub struct Graph {
    /// The method at the root of the inlining.
    pub method: MethodId,
    /// For on-stack replacement, the loop header at which the code is entered.
    pub osr_bci: Option<u32>,
    /// The types of the method's arguments, the receiver first.
    pub parameters: Vec<Type>,
    /// The type of its result.
    pub result: Type,
    /// Every instruction ever made. Those that no block in `order` lists are dead or floating.
    pub insts: Vec<Inst>,
    /// Every block ever made.
    pub blocks: Vec<BlockData>,
    /// Every frame state ever made.
    pub states: Vec<FrameState>,
    /// The bodies of [`Op::VectorLoop`] instructions.
    pub vector_loops: Vec<VectorLoop>,
    /// The reachable blocks in reverse postorder, starting with [`Graph::ENTRY`].
    pub order: Vec<Block>,
    constants: FxHashMap<Constant, Value>,
    /// How many values the instructions and states name, all together.
    operands: usize,
}

impl Graph {
    /// Where execution starts. It has no predecessor, and begins with the instructions that read
    /// parameters or the interpreter's frame.
    pub const ENTRY: Block = Block(0);

    /// A graph with an empty entry block.
    pub fn new(method: MethodId, parameters: Vec<Type>, result: Type) -> Graph {
        let mut graph = Graph {
            method,
            osr_bci: None,
            parameters,
            result,
            insts: Vec::new(),
            blocks: Vec::new(),
            states: Vec::new(),
            vector_loops: Vec::new(),
            order: vec![Graph::ENTRY],
            constants: FxHashMap::default(),
            operands: 0,
        };
        graph.add_block(1.0);
        graph
    }

    /// An upper estimate of the bytes that the graph takes, together with the tables that a pass keeps about it.
    pub fn footprint(&self) -> usize {
        256 * self.insts.len() + 1024 * self.blocks.len() + 192 * self.states.len() + 6 * self.operands
    }

    /// Adds to the footprint.
    pub(crate) fn count_operands(&mut self, count: usize) {
        self.operands += count;
    }

    /// Adds an empty block that nothing leads to yet.
    pub fn add_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData {
            preds: SmallVec::new(),
            phis: Vec::new(),
            insts: Vec::new(),
            terminator: Terminator::Unreachable,
            frequency,
        });
        Block(self.blocks.len() as u32 - 1)
    }

    /// Makes an instruction without placing it in a block.
    pub fn add_inst(&mut self, op: Op, ty: Type, args: &[Value], state: Option<StateId>) -> Value {
        self.count_operands(args.len());
        self.insts.push(Inst { op, ty, args: SmallVec::from_slice(args), state });
        Value(self.insts.len() as u32 - 1)
    }

    /// Makes an instruction at the end of a block.
    pub fn append(
        &mut self,
        block: Block,
        op: Op,
        ty: Type,
        args: &[Value],
        state: Option<StateId>,
    ) -> Value {
        let value = self.add_inst(op, ty, args, state);
        let data = &mut self[block];
        if op == Op::Phi { &mut data.phis } else { &mut data.insts }.push(value);
        value
    }

    /// Ends a block, and adds it to the predecessors of its successors.
    pub fn terminate(&mut self, block: Block, terminator: Terminator) {
        for successor in terminator.successors() {
            self[successor].preds.push(block);
        }
        self[block].terminator = terminator;
    }

    /// Adds a frame state.
    pub fn add_state(&mut self, state: FrameState) -> StateId {
        let fields: usize = state.objects.iter().map(|object| 12 + 3 * object.fields.len()).sum();
        self.count_operands(state.values.len() + fields);
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    /// The one value that stands for a constant.
    pub fn constant(&mut self, constant: Constant) -> Value {
        if let Some(&value) = self.constants.get(&constant) {
            return value;
        }
        let value = self.add_inst(Op::Const(constant), constant.ty(), &[], None);
        self.constants.insert(constant, value);
        value
    }

    /// The constant that a value is, if it is one.
    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        match self[value].op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The `int` that a value is, if it is a constant one.
    pub fn as_int(&self, value: Value) -> Option<i32> {
        match self[value].op {
            Op::Const(Constant::Int(number)) => Some(number),
            _ => None,
        }
    }

    /// The `int` or `long` that a value is, if it is a constant one.
    pub fn as_integer(&self, value: Value) -> Option<i64> {
        match self.as_constant(value)? {
            Constant::Int(number) => Some(number.into()),
            Constant::Long(number) => Some(number),
            _ => None,
        }
    }

    /// An integer as the sum of a value and a constant, which may be 0.
    pub(crate) fn split_constant(&self, value: Value) -> (Value, i32) {
        match (self[value].op, &self[value].args[..]) {
            (Op::Binary(Binary::Add), &[root, term])
                if let Some(Ok(constant)) = self.as_integer(term).map(i32::try_from) =>
            {
                (root, constant)
            }
            _ => (value, 0),
        }
    }

    /// The arguments that a jump from `from` gives to the phis of `to`.
    pub fn phi_arguments(&self, from: Block, to: Block) -> impl Iterator<Item = Value> {
        let position = self[to].preds.iter().position(|&pred| pred == from).expect("the edge exists");
        self[to].phis.iter().map(move |&phi| self[phi].args[position])
    }

    /// A state and its parents, innermost first.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self[state]), |frame| frame.parent.map(|parent| &self[parent]))
    }

    /// Every value that deoptimising at a state reads, with repeats, floating values included.
    pub fn state_values(&self, state: StateId) -> impl Iterator<Item = Value> {
        let fields = self[state].objects.iter().flat_map(|object| &object.fields).map(|field| field.value);
        let slots = self.frames(state).flat_map(|frame| frame.values.iter().copied());
        slots.filter(|&value| value != Value::NONE).chain(fields)
    }
}

macro_rules! index_graph {
    ($index:ty => $table:ident: $output:ty) => {
        impl Index<$index> for Graph {
            type Output = $output;

            fn index(&self, id: $index) -> &$output {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$index> for Graph {
            fn index_mut(&mut self, id: $index) -> &mut $output {
                &mut self.$table[id.index()]
            }
        }
    };
}
index_graph!(Value => insts: Inst);
index_graph!(Block => blocks: BlockData);
index_graph!(StateId => states: FrameState);
