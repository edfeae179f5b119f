//! Throwing and catching.
//!
//! A call has no edge to its handlers until an exception has really arrived there, so most `catch`
//! and `finally` blocks are never compiled. An exception thrown in the code being compiled goes to
//! its handler by ordinary branches, through any inlined frames. A failed check whose handler ignores the
//! exception makes none.

use classfile::bytecode::{self, Instruction, StackOp};

use super::scope::Scope;
use super::{Flow, Parser, Stop, contain};
use crate::ir::{Constant, Op, Reason, Resume, Routine, Terminator, Type, Value};

/// The probability given to a call's exception edge.
const THROW_PROBABILITY: f32 = 0.01;

impl Parser<'_, '_> {
    /// Emits an instruction that may throw, and gives its result or [`Value::NONE`].
    pub(super) fn call_out(&mut self, op: Op, ty: Type, args: &[Value], resume: Resume) -> Flow<Value> {
        let wants_edge = self.has_caught();
        let value = self.emit_throwing(op, ty, args, resume);
        if wants_edge {
            self.catch_last_instruction(THROW_PROBABILITY)?;
        }
        Ok(if ty == Type::Void { Value::NONE } else { value })
    }

    /// Whether an exception has reached a handler that covers the current instruction.
    pub(super) fn has_caught(&self) -> bool {
        self.scopes().any(|scope| scope.catches() && scope.failures(Reason::Exception) > 0)
    }

    fn emit_throwing(&mut self, op: Op, ty: Type, args: &[Value], resume: Resume) -> Value {
        let state = self.state(resume);
        if !matches!(op, Op::New { .. } | Op::NewArray(_) | Op::Box(_)) {
            self.checkpoint = None;
        } else {
            self.offers_restarts = self.moves_allocations;
            if self.checkpoint.is_none() {
                self.set_checkpoint(state);
            }
        }
        self.e.emit_as(None, op, ty, args, Some(state))
    }

    /// Gives the block's last instruction an edge to its handlers, and goes on where it completes.
    fn catch_last_instruction(&mut self, probability: f32) -> Flow {
        let frequency = self.frequency();
        let (normal, onward) = self.successor(frequency * (1.0 - probability));
        let (handler, thrown) = self.successor(frequency * probability);
        self.terminate(Terminator::Try { normal, handler });
        self.enter(thrown);
        self.checkpoint = None;
        let exception = self.e.emit(Op::CaughtException, Type::Ref, &[]);
        contain(self.dispatch(exception))?;
        self.enter(onward);
        Ok(())
    }

    /// Ends the path with a routine that always throws.
    pub(super) fn raise(&mut self, thrower: Routine, args: &[Value]) -> Flow {
        if let Some(handler) = self.handler_of(thrower).filter(|&node| self.ignores_exception(node)) {
            let nothing = self.e.constant(Constant::Null);
            return self.goto_handler(handler, nothing);
        }
        self.emit_throwing(Op::Runtime(thrower), Type::Void, args, Resume::AfterCall);
        if self.scopes().any(Scope::catches) {
            self.catch_last_instruction(1.0)?;
        }
        Err(Stop::Ended)
    }

    /// The node in the current method that is known to catch what a failed check throws.
    fn handler_of(&mut self, thrower: Routine) -> Option<usize> {
        let check = Routine::CHECKS.iter().position(|&check| check == thrower)?;
        for catch in self.scope.node().catches.clone() {
            if catch.catch_type == 0 {
                return Some(catch.node);
            }
            let class = self.e.world.pool_class(self.scope.method, catch.catch_type)?;
            if self.e.world.class(class).catches[check]? {
                return Some(catch.node);
            }
        }
        None
    }

    fn ignores_exception(&self, handler: usize) -> bool {
        let flow = &self.scope.flow;
        match bytecode::decode(&self.scope.code().bytes, flow.nodes[handler].start) {
            (Instruction::Stack(StackOp::Pop), _) => true,
            (Instruction::Store(_, local), next) => !flow.live_at(handler, next).contains(local.into()),
            _ => false,
        }
    }

    fn goto_handler(&mut self, handler: usize, exception: Value) -> Flow {
        let mut frame = self.scope.frame.clone();
        frame.clear_stack();
        frame.push(exception, Type::Ref);
        self.goto_node(handler, frame)
    }

    pub(super) fn athrow(&mut self) -> Flow {
        let exception = self.pop(Type::Ref);
        self.null_check(exception)?;
        self.dispatch(exception)
    }

    /// Sends an exception to the handlers of the current instruction, or out of the method. It leaves
    /// the frame as it was, for the paths on which nothing was thrown.
    pub(super) fn dispatch(&mut self, exception: Value) -> Flow {
        for catch in self.scope.node().catches.clone() {
            let mut unmatched = None;
            if catch.catch_type != 0 {
                let Some(class) = self.e.world.pool_class(self.scope.method, catch.catch_type) else {
                    return self.throw_to_interpreter(exception);
                };
                let matches = self.instance_test(exception, class);
                match self.e.decide(matches) {
                    Some(false) => continue,
                    Some(true) => {}
                    None => unmatched = Some(self.fork(matches, 0.9)),
                }
            }
            contain(self.goto_handler(catch.node, exception))?;
            self.enter(unmatched.ok_or(Stop::Ended)?);
        }
        if self.scope.frame.locks().len() != usize::from(self.scope.info.is_synchronized) {
            return self.throw_to_interpreter(exception);
        }
        let exit = self.exit(exception);
        self.scope.throws.push(exit);
        Err(Stop::Ended)
    }

    fn throw_to_interpreter(&mut self, exception: Value) -> Flow {
        self.emit_throwing(Op::Runtime(Routine::Throw), Type::Void, &[exception], Resume::AfterCall);
        Err(Stop::Ended)
    }
}
