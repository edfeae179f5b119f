//! Splitting and joining control flow, and the order in which a method's nodes are parsed.
//!
//! In a method with irreducible flow, a node can gain an edge after it has been parsed. A loop
//! header takes it as one more input, having made a phi for everything and assumed nothing; any
//! other node is parsed again as a copy.

use classfile::bytecode::{self, Instruction};
use smallvec::{SmallVec, smallvec};

use super::scope::Frame;
use super::{Flow, Parser, Stop, contain};
use crate::Bailout;
use crate::emit::{Effects, Memory, Stamp, Test};
use crate::flow::Bits;
use crate::ir::{Block, Constant, Op, Resume, StateId, Terminator, Type, Value};

/// How often a loop is taken to run until its profile says otherwise.
const ASSUMED_ITERATIONS: f32 = 8.0;
const MAX_FREQUENCY: f32 = 1e6;
/// The most copies that are made of a branch, one for each way in which its operand is computed.
const MAX_THREADED_EXITS: usize = 8;

/// The most instructions that are copied with it.
const MAX_THREADED_INSTRUCTIONS: usize = 4;

/// The state that guards share.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Checkpoint {
    pub state: StateId,
    /// Values from this one on were made after the state was.
    pub first_later: Value,
}

/// A point in the graph at which parsing can go on.
pub(super) struct Path {
    block: Block,
    memory: Memory,
    checkpoint: Option<Checkpoint>,
}

/// A path on its way to a node.
pub(super) struct Edge {
    path: Path,
    frame: Frame,
}

/// A path on which an instruction or a method has produced a result, or [`Value::NONE`].
pub(super) struct Exit {
    pub path: Path,
    pub value: Value,
}

pub(super) type Exits = SmallVec<[Exit; 1]>;

pub(super) struct LoopHeader {
    node: usize,
    block: Block,
    lock_count: usize,
    /// The slot of the frame for which each phi stands.
    slots: Vec<usize>,
}

impl Parser<'_, '_> {
    /// Sets the current path aside.
    pub(super) fn suspend(&mut self) -> Path {
        Path {
            block: self.e.block(),
            memory: std::mem::take(&mut self.e.memory),
            checkpoint: self.checkpoint,
        }
    }

    pub(super) fn enter(&mut self, path: Path) {
        self.e.switch_to(path.block);
        self.e.memory = path.memory;
        self.checkpoint = path.checkpoint;
    }

    /// Sets the current path aside with its result.
    pub(super) fn exit(&mut self, value: Value) -> Exit {
        Exit { path: self.suspend(), value }
    }

    pub(super) fn only_exit(&mut self, value: Value) -> Flow<Exits> {
        Ok(smallvec![self.exit(value)])
    }

    pub(super) fn resume(&mut self, exit: Exit) -> Value {
        self.enter(exit.path);
        exit.value
    }

    pub(super) fn terminate(&mut self, terminator: Terminator) {
        self.e.graph.terminate(self.e.block(), terminator);
    }

    pub(super) fn frequency(&self) -> f32 {
        self.e.graph[self.e.block()].frequency
    }

    /// A path that starts in a new block, which the current block's terminator will lead to.
    pub(super) fn successor(&mut self, frequency: f32) -> (Block, Path) {
        let block = self.e.graph.add_block(frequency.min(MAX_FREQUENCY));
        self.e.set_dominator(block, self.e.block());
        (block, Path { block, memory: self.e.memory.clone(), checkpoint: self.checkpoint })
    }

    /// Branches on a test that holds with some probability. Parsing goes on where it holds, and the
    /// path on which it does not is returned.
    pub(super) fn fork(&mut self, test: Test, probability: f32) -> Path {
        let frequency = self.frequency();
        self.fork_with(test, frequency * probability, frequency * (1.0 - probability))
    }

    /// As [`Self::fork`], given the frequency of each side.
    pub(super) fn fork_with(&mut self, test: Test, holds: f32, fails: f32) -> Path {
        let ((yes, path), (no, other)) = (self.successor(holds), self.successor(fails));
        let (then, otherwise) = if test.expect { (yes, no) } else { (no, yes) };
        self.terminate(Terminator::Branch { condition: test.value, then, otherwise });
        self.e.switch_to(no);
        self.e.assume(!test);
        self.enter(path);
        self.e.assume(test);
        other
    }

    pub(super) fn set_checkpoint(&mut self, state: StateId) {
        self.checkpoint = Some(Checkpoint { state, first_later: Value(self.e.graph.insts.len() as u32) });
    }

    /// A state from which the interpreter can get to this point without repeating a side effect.
    pub(super) fn checkpoint_state(&mut self) -> StateId {
        if let Some(checkpoint) = self.checkpoint {
            return checkpoint.state;
        }
        let state = self.state(Resume::Execute);
        self.set_checkpoint(state);
        state
    }

    /// Joins some paths, at least one, and goes on from there.
    fn merge(&mut self, mut paths: impl ExactSizeIterator<Item = Path>) {
        let mut merged = paths.next().expect("there is a path");
        if paths.len() > 0 {
            let block = self.e.graph.add_block(self.e.graph[merged.block].frequency);
            let mut dominator = std::mem::replace(&mut merged.block, block);
            self.e.graph.terminate(dominator, Terminator::Jump(block));
            for path in paths {
                self.e.graph.terminate(path.block, Terminator::Jump(block));
                self.e.graph[block].frequency += self.e.graph[path.block].frequency;
                dominator = self.e.common_dominator(dominator, path.block);
                merged.memory.intersect(&path.memory);
                merged.checkpoint = merged.checkpoint.filter(|_| merged.checkpoint == path.checkpoint);
            }
            self.e.set_dominator(block, dominator);
        }
        self.enter(merged);
    }

    /// Joins the current path with one that was forked from it, if any was.
    pub(super) fn rejoin(&mut self, other: Option<Path>) {
        if let Some(other) = other {
            let current = self.suspend();
            self.merge([current, other].into_iter());
        }
    }

    /// The value after a merge, given the value on each path.
    fn phi(&mut self, inputs: &[Value]) -> Value {
        if inputs.iter().all(|&input| input == inputs[0]) {
            return inputs[0];
        }
        if inputs.contains(&Value::NONE) {
            return Value::NONE;
        }
        inputs.iter().for_each(|&input| self.e.memory.expose(input));
        let block = self.e.block();
        let phi = self.e.graph.append(block, Op::Phi, self.e.graph[inputs[0]].ty, inputs, None);
        self.declare_phi(block, phi);
        phi
    }

    /// Gives a phi whatever holds for each of its inputs at the end of that input's block.
    fn declare_phi(&mut self, block: Block, phi: Value) {
        let stamps = (0..self.e.graph[phi].args.len()).filter_map(|n| {
            let (input, pred) = (self.e.graph[phi].args[n], self.e.graph[block].preds[n]);
            (input != phi).then(|| self.e.stamp_in(input, pred))
        });
        let stamp = stamps.reduce(Stamp::union).expect("there is an input");
        self.e.declare(phi, stamp);
    }

    /// Joins the exits and gives their result. If there are none, the path has ended.
    pub(super) fn merge_exits(&mut self, exits: Exits) -> Flow<Value> {
        if exits.is_empty() {
            return Err(Stop::Ended);
        }
        let values: SmallVec<[Value; 4]> = exits.iter().map(|exit| exit.value).collect();
        self.merge(exits.into_iter().map(|exit| exit.path));
        Ok(self.phi(&values))
    }

    /// Finishes an instruction that may have completed on several paths.
    ///
    /// If the next few instructions branch on the result or return it, each path executes them by
    /// itself. So `if (a.equals(b))` jumps straight from the callee's tests to the caller's arms,
    /// and what those tests established still holds there.
    pub(super) fn finish_instruction(&mut self, exits: Exits) -> Flow {
        let is_constant =
            |exit: &Exit| exit.value != Value::NONE && self.e.graph[exit.value].op.is_floating();
        let threads = (2..=MAX_THREADED_EXITS).contains(&exits.len()) && exits.iter().any(is_constant);
        if !threads || !self.is_about_to_branch() {
            let value = self.merge_exits(exits)?;
            self.push(value);
            return Ok(());
        }
        let (frame, bci) = (self.scope.frame.clone(), self.scope.next_bci);
        for exit in exits {
            let value = self.resume(exit);
            (self.scope.frame, self.scope.next_bci) = (frame.clone(), bci);
            self.push(value);
            contain(self.run_to_branch())?;
        }
        Err(Stop::Ended)
    }

    /// Whether only a few moves between locals and the stack come before a branch or a return.
    fn is_about_to_branch(&self) -> bool {
        use Instruction::*;
        let mut bci = self.scope.next_bci;
        for _ in 0..MAX_THREADED_INSTRUCTIONS {
            match (bci < self.scope.node().end).then(|| bytecode::decode(&self.scope.code().bytes, bci)) {
                Some((IfZero(..) | IfCompare(..) | Return(_), _)) => return true,
                Some((Load(..) | Store(..) | Stack(_) | ConstInt(_), next)) => bci = next,
                _ => break,
            }
        }
        false
    }

    fn run_to_branch(&mut self) -> Flow {
        let info = self.scope.info.clone();
        loop {
            let code = &info.code.as_ref().expect("a scope has code").bytes;
            let (instruction, next) = bytecode::decode(code, self.scope.next_bci);
            self.scope.start_instruction(next);
            match instruction {
                Instruction::IfZero(kind, condition, target) => {
                    self.threaded_if_zero(Type::of(kind), condition, target)?
                }
                _ => self.execute(instruction)?,
            }
        }
    }

    /// Hands the current path to the successor that starts at `bci`.
    pub(super) fn goto(&mut self, bci: u32) -> Flow {
        self.goto_node(self.scope.node().successor(bci), self.scope.frame.clone())
    }

    pub(super) fn goto_node(&mut self, node: usize, mut frame: Frame) -> Flow {
        let target = &self.scope.flow.nodes[node];
        if let (Instruction::Return(_), _) = bytecode::decode(&self.scope.code().bytes, target.start) {
            return self.return_with(frame);
        }
        if let Some(header) = self.scope.loops.iter().position(|header| header.node == node) {
            return self.close_loop(header, &frame);
        }
        frame.erase_dead(target.live_in());
        self.scope.next_rank = self.scope.next_rank.min(target.rank);
        let path = self.suspend();
        self.waiting_slots += frame.values.len();
        self.scope.pending[node].push(Edge { path, frame });
        Err(Stop::Ended)
    }

    /// Parses the current method from its entry. Gives the paths that return, and the one that throws.
    pub(super) fn parse_body(&mut self) -> Flow<(Exits, Option<Exit>)> {
        let flow = self.scope.flow.clone();
        let receiver_lock =
            self.scope.frame.locks().first().copied().filter(|_| self.scope.info.is_synchronized);
        contain(self.goto_node(0, self.scope.frame.clone()))?;
        while let Some(&node) = flow.order.get(self.scope.next_rank) {
            self.scope.next_rank += 1;
            let edges = std::mem::take(&mut self.scope.pending[node]);
            if edges.is_empty() {
                continue;
            }
            self.merge_edges(edges)?;
            (self.scope.node, self.scope.next_bci) = (node, flow.nodes[node].start);
            if let Some(assigned) = &flow.nodes[node].assigned_in_loop {
                self.open_loop(assigned);
            }
            contain(self.parse_node())?;
        }
        // This is too late for parsing, but simplification uses it.
        for LoopHeader { block, .. } in std::mem::take(&mut self.scope.loops) {
            self.e.graph[block].phis.clone().into_iter().for_each(|phi| self.declare_phi(block, phi));
        }
        let (mut returns, throws) =
            (std::mem::take(&mut self.scope.returns), std::mem::take(&mut self.scope.throws));
        if receiver_lock.is_some() {
            returns = self.leave_method(returns, receiver_lock).into_iter().collect();
        }
        Ok((returns, self.leave_method(throws, receiver_lock)))
    }

    /// Joins the exits, and releases the lock of a synchronized method.
    fn leave_method(&mut self, exits: Exits, lock: Option<Value>) -> Option<Exit> {
        let value = self.merge_exits(exits).ok()?;
        if let Some(object) = lock {
            self.side_effect(Op::MonitorExit, Type::Void, &[object]);
        }
        Some(self.exit(value))
    }

    fn merge_edges(&mut self, edges: Vec<Edge>) -> Flow {
        let (paths, mut frames): (SmallVec<[_; 2]>, SmallVec<[_; 2]>) =
            edges.into_iter().map(|edge| (edge.path, edge.frame)).unzip();
        self.waiting_slots -= frames.iter().map(|frame: &Frame| frame.values.len()).sum::<usize>();
        self.merge(paths.into_iter());
        if frames.iter().any(|frame| frame.locks().len() != frames[0].locks().len()) {
            return Err(self.bailout(Bailout::UnbalancedLocks));
        }
        if frames.len() > 1 {
            let mut inputs: SmallVec<[Value; 8]> = SmallVec::new();
            for slot in 0..frames[0].values.len() {
                inputs.clear();
                inputs.extend(frames.iter().map(|frame| frame.values[slot]));
                frames[0].values[slot] = self.phi(&inputs);
            }
        }
        self.scope.frame = frames.swap_remove(0);
        Ok(())
    }

    fn open_loop(&mut self, assigned: &Bits) {
        let is_irreducible = self.scope.flow.is_irreducible;
        let (block, mut path) = self.successor(self.frequency() * ASSUMED_ITERATIONS);
        self.terminate(Terminator::Jump(block));
        path.memory.apply(&Effects::anything());
        if is_irreducible {
            self.e.set_dominator(block, self.scope.entry);
            path.memory = Memory::default();
        }
        self.enter(path);
        let (frame, graph) = (&mut self.scope.frame, &mut self.e.graph);
        let mut slots = Vec::new();
        for slot in 0..frame.values.len() {
            let value = frame.values[slot];
            let may_change = is_irreducible || !frame.is_local(slot) || assigned.contains(slot);
            if may_change
                && value != Value::NONE
                && !matches!(graph[value].op, Op::Const(Constant::ReturnAddress(_)))
            {
                frame.values[slot] = graph.append(block, Op::Phi, graph[value].ty, &[value], None);
                slots.push(slot);
            }
        }
        let lock_count = frame.locks().len();
        self.scope.loops.push(LoopHeader { node: self.scope.node, block, lock_count, slots });
        self.scope.start_instruction(self.scope.next_bci);
        self.safepoint(Op::Poll, &[]);
        self.tick();
    }

    fn close_loop(&mut self, header: usize, frame: &Frame) -> Flow {
        let header = &self.scope.loops[header];
        if header.lock_count != frame.locks().len() {
            return Err(self.bailout(Bailout::UnbalancedLocks));
        }
        for (n, &slot) in header.slots.iter().enumerate() {
            let phi = self.e.graph[header.block].phis[n];
            self.e.graph[phi].args.push(frame.values[slot]);
        }
        self.e.graph.count_operands(header.slots.len());
        self.terminate(Terminator::Jump(header.block));
        Err(Stop::Ended)
    }
}
