//! The parser's view of one activation of a method, inlined or not.

use std::rc::Rc;
use std::sync::Arc;

use classfile::bytecode::{self, Instruction, StackOp};

use super::Parser;
use super::paths::{Edge, Exits, LoopHeader};
use crate::emit::Emitter;
use crate::flow::{Bits, FlowGraph, Node};
use crate::ir::{Block, FrameState, MethodId, Reason, Resume, StateId, Type, Value};
use crate::world::{Code, History, MethodInfo};

/// The abstract interpreter's frame.
///
/// Popping does not erase a slot. As an instruction pushes only when it is done, the frame as it was
/// before the instruction can be recovered at any check along the way.
#[derive(Clone)]
pub(super) struct Frame {
    /// The locals, room for the deepest operand stack, and then the locked objects.
    pub values: Vec<Value>,
    /// The first free slot of the operand stack.
    top: usize,
    max_locals: usize,
    first_lock: usize,
}

impl Frame {
    fn new(code: &Code) -> Frame {
        let max_locals = usize::from(code.max_locals);
        let first_lock = max_locals + usize::from(code.max_stack);
        Frame { values: vec![Value::NONE; first_lock], top: max_locals, max_locals, first_lock }
    }

    pub fn is_local(&self, slot: usize) -> bool {
        slot < self.max_locals
    }

    pub fn local(&self, slot: u16) -> Value {
        self.values[usize::from(slot)]
    }

    pub fn set_local(&mut self, slot: u16, value: Value, ty: Type) {
        self.set(slot.into(), value, ty);
    }

    fn set(&mut self, slot: usize, value: Value, ty: Type) {
        self.values[slot] = value;
        if ty.slots() == 2 {
            self.values[slot + 1] = Value::NONE;
        }
    }

    pub fn push(&mut self, value: Value, ty: Type) {
        self.set(self.top, value, ty);
        self.top += ty.slots();
    }

    pub fn pop(&mut self, ty: Type) -> Value {
        self.top -= ty.slots();
        self.values[self.top]
    }

    pub fn clear_stack(&mut self) {
        self.top = self.max_locals;
    }

    pub fn shuffle(&mut self, op: StackOp) {
        let (popped, pushed) = op.shuffle();
        let mut old = [Value::NONE; 4];
        self.top -= popped;
        old[..popped].copy_from_slice(&self.values[self.top..][..popped]);
        for &source in pushed {
            self.push(old[source], Type::Int);
        }
    }

    pub fn locks(&self) -> &[Value] {
        &self.values[self.first_lock..]
    }

    pub fn push_lock(&mut self, object: Value) {
        self.values.push(object);
    }

    pub fn pop_lock(&mut self) {
        self.values.pop();
    }

    /// Erases the locals that are not live, and whatever lies above the top of the stack.
    pub fn erase_dead(&mut self, live: &Bits) {
        erase_dead_locals(&mut self.values[..self.max_locals], live);
        self.values[self.top..self.first_lock].fill(Value::NONE);
    }
}

fn erase_dead_locals(locals: &mut [Value], live: &Bits) {
    for (slot, value) in locals.iter_mut().enumerate() {
        if !live.contains(slot) {
            *value = Value::NONE;
        }
    }
}

pub(super) struct Scope {
    pub method: MethodId,
    pub info: Arc<MethodInfo>,
    pub history: Arc<History>,
    pub flow: Rc<FlowGraph>,
    /// The block in which the method starts. It dominates all the others.
    pub entry: Block,
    /// How many invocations the counts in the profile are spread over.
    pub invocations: f32,

    pub frame: Frame,
    pub node: usize,
    pub bci: u32,
    pub next_bci: u32,
    /// The top of the stack before the current instruction.
    top_before: usize,
    /// The state that the method now being inlined has as its parent, once something has needed it.
    pub call_state: Option<StateId>,
    pub receiver: Option<Value>,
    /// Whether the method has written a final field of its receiver.
    pub wrote_final: bool,

    /// For each node, the edges that wait for it to be parsed.
    pub pending: Vec<Vec<Edge>>,
    /// No node of a lower rank has an edge waiting.
    pub next_rank: usize,
    /// The loop headers that have been parsed.
    pub loops: Vec<LoopHeader>,
    pub returns: Exits,
    pub throws: Exits,
}

impl Scope {
    /// A scope that starts at the emitter's current block.
    pub fn new(e: &mut Emitter, method: MethodId, flow: Rc<FlowGraph>) -> Scope {
        let (info, history) = (e.world.method(method), e.world.history_of(method));
        let frame = Frame::new(info.code.as_ref().expect("a flow graph is made from code"));
        let bci = flow.nodes[0].start;
        Scope {
            method,
            entry: e.block(),
            invocations: history.invocations.max(1) as f32,
            node: 0,
            bci,
            next_bci: bci,
            top_before: frame.top,
            call_state: None,
            receiver: None,
            wrote_final: false,
            pending: std::iter::repeat_with(Vec::new).take(flow.nodes.len()).collect(),
            next_rank: 0,
            loops: Vec::new(),
            returns: Exits::new(),
            throws: Exits::new(),
            info,
            history,
            flow,
            frame,
        }
    }

    pub fn code(&self) -> &Code {
        self.info.code.as_ref().expect("a scope has code")
    }

    pub fn node(&self) -> &Node {
        &self.flow.nodes[self.node]
    }

    /// Moves on to the instruction at `next_bci`, which ends at `end`.
    pub fn start_instruction(&mut self, end: u32) {
        (self.bci, self.next_bci, self.top_before) = (self.next_bci, end, self.frame.top);
    }

    pub fn instruction(&self) -> Instruction<'_> {
        bytecode::decode(&self.code().bytes, self.bci).0
    }

    /// The next instruction and its end, unless other paths lead to it too.
    pub fn peek(&self) -> Option<(Instruction<'_>, u32)> {
        (self.next_bci < self.node().end).then(|| bytecode::decode(&self.code().bytes, self.next_bci))
    }

    pub fn ever_assigns(&self, slot: u16) -> bool {
        bytecode::instructions(&self.code().bytes)
            .any(|(_, instruction, _)| matches!(instruction, Instruction::Store(_, to) if to == slot))
    }

    /// Whether this speculation has failed before at the current instruction.
    pub fn has_failed(&self, reason: Reason) -> bool {
        self.history.traps.contains(&(self.bci, reason))
    }

    /// At how many places in the method this kind of speculation has failed.
    pub fn failures(&self, reason: Reason) -> usize {
        self.history.traps.iter().filter(|trap| trap.1 == reason).count()
    }

    /// Whether an exception here needs more than the frame to be dropped.
    pub fn catches(&self) -> bool {
        !self.node().catches.is_empty() || !self.frame.locks().is_empty()
    }

    fn capture(&self, resume: Resume, parent: Option<StateId>, parent_catches: bool) -> FrameState {
        let top = if resume == Resume::Execute { self.top_before } else { self.frame.top };
        let mut values = [&self.frame.values[..top], self.frame.locks()].concat();
        erase_dead_locals(&mut values[..self.frame.max_locals], &self.flow.live_at(self.node, self.bci));
        FrameState {
            parent,
            method: self.method,
            bci: self.bci,
            resume,
            catches: parent_catches || self.catches(),
            lock_count: self.frame.locks().len() as u16,
            values,
            objects: Vec::new(),
        }
    }
}

impl Parser<'_, '_> {
    /// The frame state at the current instruction.
    pub(super) fn state(&mut self, resume: Resume) -> StateId {
        let graph = &mut self.e.graph;
        let mut parent: Option<StateId> = None;
        let mut capture = |scope: &Scope, resume, parent: Option<StateId>| {
            let state = scope.capture(resume, parent, parent.is_some_and(|parent| graph[parent].catches));
            graph.add_state(state)
        };
        for caller in &mut self.callers {
            parent = caller.call_state.or_else(|| Some(capture(caller, Resume::AfterCall, parent)));
            caller.call_state = parent;
        }
        capture(&self.scope, resume, parent)
    }

    /// The scopes from the root to the current one.
    pub(super) fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.callers.iter().chain([&self.scope])
    }
}
