//! Builds the graph by interpreting bytecode abstractly: the frame holds SSA values, not data.
//!
//! A method's nodes are visited in reverse postorder, so all forward edges into a node are known
//! when it starts. A loop header gets a phi for each live local that the loop assigns. A call is
//! inlined on the spot, so the callee is parsed knowing the constants and types of its arguments.
//! Paths that the profile has never seen, and entries that are not resolved, become exits to the
//! interpreter and are not parsed at all.
//!
//! # Guards and checkpoints
//!
//! A guard does not need the state at its own bytecode. Any earlier state will do if nothing visible
//! has happened since, for the interpreter can simply repeat the steps between. The latest such
//! state is the *checkpoint*; guards share it until a side effect ends it.

mod arithmetic;
mod arrays;
mod branches;
mod calls;
mod checks;
mod exceptions;
mod fields;
mod inlining;
mod intrinsics;
mod objects;
mod paths;
mod restarts;
mod scope;

use std::rc::Rc;

use classfile::bytecode::{self, Instruction, InvokeKind};
use rustc_hash::FxHashMap;

use self::paths::Checkpoint;
use self::restarts::Restart;
use self::scope::Scope;
use crate::emit::Emitter;
use crate::flow::FlowGraph;
use crate::ir::{Constant, Kind, MethodId, Op, Resume, Terminator, Type, Value};
use crate::world::Invocation;
use crate::{Bailout, Budget, Osr, Request};

/// Why parsing does not go on to the next instruction.
enum Stop {
    /// The current path has ended, or has been handed to other nodes.
    Ended,
    /// This method cannot be compiled.
    Bailout(MethodId, Bailout),
}

type Flow<T = ()> = Result<T, Stop>;

/// Lets parsing go on with other paths if this one has ended.
fn contain<T: Default>(result: Flow<T>) -> Flow<T> {
    match result {
        Err(Stop::Ended) => Ok(T::default()),
        other => other,
    }
}

struct Parser<'a, 'w> {
    e: &'a mut Emitter<'w>,
    request: &'a Request,
    budget: Budget,
    /// How many slots the frames have that wait on edges.
    waiting_slots: usize,
    /// Methods that have made an earlier attempt bail out, and so are not inlined.
    refused: &'a [MethodId],
    /// The method being parsed.
    scope: Scope,
    /// The methods into which it is inlined, outermost first.
    callers: Vec<Scope>,
    checkpoint: Option<Checkpoint>,
    /// Whether allocations may be moved, and whether there has been one to move.
    moves_allocations: bool,
    offers_restarts: bool,
    restart: Option<Restart>,
    flow_graphs: FxHashMap<MethodId, Rc<FlowGraph>>,
    /// The constant arrays with `@Stable` elements, and for how many dimensions.
    stable_arrays: FxHashMap<Value, u8>,
}

/// Fills the emitter's graph. On failure, names the method that is to blame.
pub(crate) fn parse(
    e: &mut Emitter,
    request: &Request,
    refused: &[MethodId],
) -> Result<(), (MethodId, Bailout)> {
    let method = request.method;
    let info = e.world.method(method);
    let entry = request.osr.map_or(0, |osr| osr.bci);
    let flow = info
        .code
        .as_ref()
        .ok_or(Bailout::NoCode)
        .and_then(|code| FlowGraph::new(code, entry, request.memory_limit / 4));
    let scope = Scope::new(e, method, Rc::new(flow.map_err(|bailout| (method, bailout))?));
    let mut parser = Parser {
        e,
        request,
        budget: request.budget,
        waiting_slots: 0,
        refused,
        scope,
        callers: Vec::new(),
        checkpoint: None,
        moves_allocations: request.escape_analysis && request.budget == Budget::Full,
        offers_restarts: false,
        restart: None,
        flow_graphs: FxHashMap::default(),
        stable_arrays: FxHashMap::default(),
    };
    match parser.parse_root(request.osr) {
        Err(Stop::Bailout(method, bailout)) => Err((method, bailout)),
        _ => Ok(()),
    }
}

impl Parser<'_, '_> {
    fn parse_root(&mut self, osr: Option<Osr>) -> Flow {
        match osr {
            Some(osr) => self.enter_from_interpreter(osr)?,
            None => {
                let parameters = self.e.graph.parameters.clone();
                let args: Vec<_> =
                    (0..).zip(parameters).map(|(n, ty)| self.e.emit(Op::Parameter(n), ty, &[])).collect();
                for (n, &arg) in args.iter().enumerate() {
                    self.declare_parameter(n, arg);
                }
                self.enter_method(&args);
                self.tick();
                self.try_own_kernel(&args);
            }
        }
        let (returns, exception) = self.parse_body()?;
        if let Some(thrown) = exception {
            let exception = self.resume(thrown);
            self.terminate(Terminator::Unwind(exception));
        }
        let result = self.merge_exits(returns)?;
        self.terminate(Terminator::Return((result != Value::NONE).then_some(result)));
        Ok(())
    }

    fn declare_parameter(&mut self, n: usize, value: Value) {
        let declared = self.scope.info.parameters[n];
        if declared.kind == Kind::Ref {
            let stamp = self.e.stamp_of_declared(declared);
            self.e
                .declare(value, if n == 0 && !self.scope.info.is_static { stamp.non_null() } else { stamp });
        }
    }

    fn enter_from_interpreter(&mut self, osr: Osr) -> Flow {
        self.e.graph.osr_bci = Some(osr.bci);
        // The profile's counts then stand for this one long invocation.
        self.scope.invocations = 1.0;
        let flow = self.scope.flow.clone();
        for slot in
            (0..self.scope.code().max_locals).filter(|&slot| flow.nodes[0].live_in().contains(slot.into()))
        {
            let ty = flow.entry_type(slot);
            if ty == Type::Void {
                return Err(self.bailout(Bailout::UnstructuredSubroutine));
            }
            let value = self.e.emit(Op::OsrSlot(slot), ty, &[]);
            self.scope.frame.set_local(slot, value, ty);
        }
        for n in 0..osr.locks {
            let object = self.e.emit(Op::OsrLock(n), Type::Ref, &[]);
            self.scope.frame.push_lock(object);
        }
        // Parameters that the method never overwrites still have their declared types.
        let mut slot = 0;
        for (n, ty) in self.e.graph.parameters.clone().into_iter().enumerate() {
            let value = self.scope.frame.local(slot);
            if value != Value::NONE && !self.scope.ever_assigns(slot) {
                self.declare_parameter(n, value);
            }
            slot += ty.slots() as u16;
        }
        Ok(())
    }

    /// Puts the arguments in the locals, and takes the lock of a synchronized method.
    fn enter_method(&mut self, args: &[Value]) {
        let mut slot = 0;
        for &arg in args {
            let ty = self.e.graph[arg].ty;
            self.scope.frame.set_local(slot, arg, ty);
            slot += ty.slots() as u16;
        }
        self.scope.receiver = args.first().copied().filter(|_| !self.scope.info.is_static);
        if self.scope.info.is_synchronized {
            let object = self.scope.receiver.unwrap_or_else(|| self.mirror(self.scope.info.holder));
            self.lock(object);
        }
    }

    fn tick(&mut self) {
        if self.budget == Budget::Quick {
            let state = self.checkpoint_state();
            self.e.emit_as(None, Op::Tick, Type::Void, &[], Some(state));
        }
    }

    fn bailout(&self, bailout: Bailout) -> Stop {
        Stop::Bailout(self.scope.method, bailout)
    }

    /// Parses a node, given the frame at its start.
    fn parse_node(&mut self) -> Flow {
        let info = self.scope.info.clone();
        let code = &info.code.as_ref().expect("a scope has code").bytes;
        let end = self.scope.node().end;
        while self.scope.next_bci < end {
            if self.e.graph.footprint() + size_of::<Value>() * self.waiting_slots
                > self.request.max_footprint()
            {
                return Err(Stop::Bailout(self.e.graph.method, Bailout::TooLarge));
            }
            let (instruction, next) = bytecode::decode(code, self.scope.next_bci);
            self.scope.start_instruction(next);
            self.offer_restart();
            self.execute(instruction)?;
        }
        self.goto(end)
    }

    fn execute(&mut self, instruction: Instruction) -> Flow {
        use Instruction::*;
        match instruction {
            Nop => {}
            ConstNull => self.push_constant(Constant::Null),
            ConstInt(number) => self.push_constant(Constant::Int(number)),
            ConstLong(number) => self.push_constant(Constant::Long(number)),
            ConstFloat(number) => self.push_constant(Constant::Float(number.to_bits())),
            ConstDouble(number) => self.push_constant(Constant::Double(number.to_bits())),
            Ldc(index) | Ldc2(index) => {
                let constant = self.e.world.pool_constant(self.scope.method, index);
                let constant = self.resolved(constant)?;
                self.push_constant(constant);
            }
            Load(_, slot) => self.push(self.scope.frame.local(slot)),
            Store(kind, slot) => {
                let value = self.pop(Type::of(kind));
                self.scope.frame.set_local(slot, value, Type::of(kind));
            }
            Increment(slot, amount) => self.increment(slot, amount),
            Stack(op) => self.scope.frame.shuffle(op),

            Binary(op, kind) => self.binary(op, Type::of(kind))?,
            Negate(kind) => self.negate(Type::of(kind)),
            Convert(from, to) => self.convert(Type::of(from), stored_as(to)),
            Compare(kind, unordered) => self.compare(Type::of(kind), unordered)?,

            IfZero(kind, condition, target) => self.if_zero(Type::of(kind), condition, target)?,
            IfCompare(kind, condition, target) => self.if_compare(Type::of(kind), condition, target)?,
            Goto(target) => self.goto(target)?,
            Jsr(target) => {
                self.push_constant(Constant::ReturnAddress(self.scope.next_bci));
                self.goto(target)?;
            }
            Ret(slot) => self.ret(slot)?,
            Switch(switch) => self.switch(switch)?,
            Return(_) => self.return_from_method()?,
            Throw => self.athrow()?,

            GetStatic(index) => self.get_field(index, true)?,
            GetField(index) => self.get_field(index, false)?,
            PutStatic(index) => self.put_field(index, true)?,
            PutField(index) => self.put_field(index, false)?,
            ArrayLoad(element) => self.array_load(stored_as(element))?,
            ArrayStore(element) => self.array_store(stored_as(element))?,
            ArrayLength => self.array_length()?,

            Invoke(InvokeKind::Static, index) => self.invoke(Invocation::Static, index)?,
            Invoke(InvokeKind::Special, index) => self.invoke(Invocation::Special, index)?,
            Invoke(InvokeKind::Virtual, index) => self.invoke(Invocation::Virtual, index)?,
            Invoke(InvokeKind::Interface, index) => self.invoke(Invocation::Interface, index)?,
            InvokeDynamic(index) => self.invoke(Invocation::Dynamic, index)?,

            New(index) => self.new_instance(index)?,
            NewArray(element) => self.new_primitive_array(stored_as(element))?,
            NewReferenceArray(index) => self.new_reference_array(index)?,
            NewMultiArray(index, dimensions) => self.new_multi_array(index, dimensions)?,
            CheckCast(index) => self.checkcast(index)?,
            InstanceOf(index) => self.instanceof(index)?,
            MonitorEnter => self.monitor_enter()?,
            MonitorExit => self.monitor_exit()?,
        }
        Ok(())
    }

    /// Pushes a value, unless it is [`Value::NONE`], the result of a `void` call.
    fn push(&mut self, value: Value) {
        if value != Value::NONE {
            self.scope.frame.push(value, self.e.graph[value].ty);
        }
    }

    fn push_constant(&mut self, constant: Constant) {
        let value = self.e.constant(constant);
        self.push(value);
    }

    fn pop(&mut self, ty: Type) -> Value {
        self.scope.frame.pop(ty)
    }

    /// Emits something that the interpreter must not do a second time.
    fn side_effect(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.checkpoint = None;
        self.e.emit(op, ty, args)
    }

    /// Emits a safepoint that cannot throw, and makes its state the checkpoint.
    fn safepoint(&mut self, op: Op, args: &[Value]) {
        let state = self.state(Resume::Execute);
        self.e.emit_as(None, op, Type::Void, args, Some(state));
        self.set_checkpoint(state);
    }
}

fn stored_as(basic: classfile::BasicType) -> Kind {
    Kind::of(basic).expect("no instruction works on void")
}
