//! Forward data flow over bytecode, for any idea of what a slot holds.
//!
//! Each reached block keeps one state, the join of all that flow into it; blocks are revisited in address
//! order until none changes. A handler receives the locals as they are before each instruction it covers.
//!
//! # Subroutines
//! A subroutine also has just one state per block, joined over all of its callers. That alone would lose
//! the locals on which callers disagree, so a state also lists the subroutines that it is inside on *every*
//! path, each with the locals that *any* path has written since its `jsr`. `ret` takes the written locals
//! from the subroutine, and the others from each caller (JVMS 4.10.2.5). Copying a subroutine for each
//! caller is simpler, but exponential.

use std::collections::BTreeMap;

use super::{Blocks, stack_effect};
use crate::bytecode::{Instruction, InvokeKind, decode};
use crate::{Code, Handler, Kind, Pool};

/// What an analysis knows about one slot.
pub(crate) trait Value: Copy + PartialEq {
    /// Nothing.
    const UNUSABLE: Self;

    /// What `jsr` pushes on its way to `subroutine`.
    fn return_address(subroutine: u32) -> Self;

    /// The inverse of [`Self::return_address`].
    fn subroutine(self) -> Option<u32>;
}

/// The rules of one analysis.
pub(crate) trait Analysis {
    type Value: Value;
    type Error;

    /// Applies an instruction to `frame`. Control flow is the solver's business.
    fn step(
        &mut self,
        frame: &mut Frame<Self::Value>,
        bci: u32,
        instruction: Instruction,
    ) -> Result<(), Self::Error>;

    /// What a handler finds on its stack.
    fn caught(&self, handler: Handler) -> Self::Value;

    /// What a slot holds where paths with two different values meet. Must be `old` if that covers `new`.
    fn join(&mut self, _old: Self::Value, _new: Self::Value) -> Self::Value {
        Self::Value::UNUSABLE
    }

    /// Reports that the control flow at `bci` is illegal.
    fn fault(&mut self, bci: u32, reason: &str) -> Self::Error {
        panic!("unverified code at bci {bci}: {reason}")
    }

    /// Whether it is a fault for paths to disagree about an operand.
    const OPERANDS_MUST_AGREE: bool = false;
}

/// The locals and the operand stack, one element per slot.
#[derive(Clone, Debug)]
pub(crate) struct Frame<V> {
    pub locals: Vec<V>,
    pub stack: Vec<V>,
    /// On some path, this constructor has yet to call another. Only the verifier sets it.
    pub this_uninitialized: bool,
}

impl<V: Value> Frame<V> {
    /// A frame that holds `arguments`, and nothing else.
    pub fn on_entry(code: Code, mut arguments: Vec<V>) -> Self {
        arguments.resize(code.max_locals().into(), V::UNUSABLE);
        Frame { locals: arguments, stack: Vec::new(), this_uninitialized: false }
    }

    /// Applies a verified instruction: values move as they are, and a result is `result(kind)`. A value of
    /// two slots is in the first.
    pub fn execute(&mut self, instruction: Instruction, pool: Pool, result: impl FnOnce(Kind) -> V) {
        match instruction {
            Instruction::Stack(op) => op.apply(&mut self.stack),
            Instruction::Jsr(subroutine) => self.stack.push(V::return_address(subroutine)),
            _ => {
                let effect = stack_effect(instruction, pool);
                let base = self.stack.len() - usize::from(effect.pops);
                if let Instruction::Store(_, local) = instruction {
                    self.locals[local.into()..][..effect.pops.into()].copy_from_slice(&self.stack[base..]);
                }
                self.stack.truncate(base);
                self.stack.extend(effect.result.map(result));
                self.stack.resize(base + usize::from(effect.pushes), V::UNUSABLE);
            }
        }
    }

    /// Replaces every value that satisfies `is_old`, and tells whether a local was among them.
    pub fn replace(&mut self, is_old: impl Fn(V) -> bool, new: V) -> bool {
        let replace =
            |slots: &mut [V]| slots.iter_mut().filter(|slot| is_old(**slot)).map(|slot| *slot = new).count();
        replace(&mut self.stack);
        replace(&mut self.locals) > 0
    }
}

/// A subroutine that control has entered and not returned from.
#[derive(Clone, Debug)]
pub(crate) struct Activation {
    pub subroutine: u32,
    /// For each local, whether it may have been stored since the `jsr`.
    written: Vec<bool>,
}

impl Activation {
    /// Adds `other`'s written locals, and tells whether any is new.
    fn absorb(&mut self, other: &Activation) -> bool {
        let pairs = self.written.iter_mut().zip(&other.written);
        pairs.filter(|(mine, theirs)| **theirs && !**mine).map(|(mine, _)| *mine = true).count() > 0
    }
}

/// Everything that is known at one instruction.
#[derive(Clone, Debug)]
pub(crate) struct State<V> {
    pub frame: Frame<V>,
    /// Outermost first.
    pub active: Vec<Activation>,
}

impl<V: Value> State<V> {
    fn activation(&self, subroutine: u32) -> Option<&Activation> {
        self.active.iter().find(|activation| activation.subroutine == subroutine)
    }

    fn step<A: Analysis<Value = V>>(
        &mut self,
        analysis: &mut A,
        bci: u32,
        instruction: Instruction,
    ) -> Result<(), A::Error> {
        if let Instruction::Jsr(subroutine) = instruction {
            // An address left by an earlier call must not pass for this call's.
            self.frame.replace(|value| value.subroutine() == Some(subroutine), V::UNUSABLE);
        }
        analysis.step(&mut self.frame, bci, instruction)?;
        if let Instruction::Store(kind, local) = instruction {
            for activation in &mut self.active {
                activation.written[local.into()..][..kind.slots().into()].fill(true);
            }
        }
        Ok(())
    }

    /// Leaves the subroutine of `activation` for the code that called it in the state `caller`.
    pub fn return_to(&mut self, caller: &State<V>, activation: &Activation) {
        let locals = self.frame.locals.iter_mut().zip(&caller.frame.locals).zip(&activation.written);
        locals.filter(|(_, written)| !**written).for_each(|((local, &before), _)| *local = before);
        self.frame.replace(|value| value.subroutine() == Some(activation.subroutine), V::UNUSABLE);
        self.active.clone_from(&caller.active);
        for outer in &mut self.active {
            outer.absorb(activation);
        }
    }
}

/// States keyed by subroutine, and then by a bci.
type BySubroutine<V> = BTreeMap<(u32, u32), State<V>>;

/// The fixed point of an analysis.
#[derive(Debug)]
pub(crate) struct Solution<'a, V> {
    code: Code<'a>,
    pub blocks: Blocks,
    /// The state at the start of each block; `None` if nothing reaches it.
    pub entries: Vec<Option<State<V>>>,
    /// The state at each `jsr`, by its return address.
    pub calls: BySubroutine<V>,
}

impl<'a, V: Value> Solution<'a, V> {
    /// Runs `analysis` over code whose instructions, targets and local indices are valid.
    pub fn new<A: Analysis<Value = V>>(
        code: Code<'a>,
        entry: Frame<V>,
        analysis: &mut A,
    ) -> Result<Self, A::Error> {
        let blocks = Blocks::split(code);
        let mut solver = Solver {
            analysis,
            pending: vec![false; blocks.len()],
            returns: BTreeMap::new(),
            solution: Solution { code, entries: vec![None; blocks.len()], blocks, calls: BTreeMap::new() },
        };
        solver.flow(0, &State { frame: entry, active: Vec::new() }, None)?;
        while solver.pending.contains(&true) {
            for index in 0..solver.pending.len() {
                if std::mem::take(&mut solver.pending[index]) {
                    solver.visit(index)?;
                }
            }
        }
        // Only now is it known which subroutines a `jsr` is inside on every path.
        let Solver { solution, analysis, .. } = solver;
        match solution.calls.iter().find(|((subroutine, _), caller)| caller.activation(*subroutine).is_some())
        {
            Some((&(subroutine, _), _)) => Err(analysis.fault(subroutine, "Recursive call to jsr entry")),
            None => Ok(solution),
        }
    }

    /// The state before the instruction at `bci`; `None` if nothing reaches it.
    pub fn before<A: Analysis<Value = V>>(&self, bci: u32, analysis: &mut A) -> Option<State<V>> {
        let index = self.blocks.index_of(bci);
        let mut state = self.entries[index].clone()?;
        let mut position = self.blocks[index].start;
        while position < bci {
            let (instruction, next) = decode(self.code.bytes(), position);
            state.step(analysis, position, instruction).ok()?;
            position = next;
        }
        Some(state)
    }
}

struct Solver<'a, 's, A: Analysis> {
    analysis: &'s mut A,
    solution: Solution<'a, A::Value>,
    pending: Vec<bool>,
    /// The state at each `ret`.
    returns: BySubroutine<A::Value>,
}

impl<A: Analysis> Solver<'_, '_, A> {
    fn visit(&mut self, index: usize) -> Result<(), A::Error> {
        let (code, block) = (self.solution.code, self.solution.blocks[index]);
        let mut state = self.solution.entries[index].clone().expect("a pending block has been reached");
        let (mut bci, mut locals_changed) = (block.start, true);
        loop {
            if locals_changed {
                for handler in code.handlers().filter(|handler| handler.covers(bci)) {
                    self.flow(handler.target, &state, Some(self.analysis.caught(handler)))?;
                }
            }
            let (instruction, next) = decode(code.bytes(), bci);
            state.step(self.analysis, bci, instruction)?;
            if next == block.end {
                return self.leave(state, bci, instruction, next);
            }
            // A constructor call changes the type of the locals that hold its receiver.
            locals_changed =
                matches!(instruction, Instruction::Store(..) | Instruction::Invoke(InvokeKind::Special, _));
            bci = next;
        }
    }

    /// Follows the edges out of a block's last instruction.
    fn leave(
        &mut self,
        state: State<A::Value>,
        bci: u32,
        last: Instruction,
        next: u32,
    ) -> Result<(), A::Error> {
        match last {
            Instruction::Jsr(subroutine) => self.call(state, subroutine, next),
            Instruction::Ret(local) => {
                let subroutine = state.frame.locals[usize::from(local)].subroutine();
                let Some(subroutine) = subroutine.filter(|&entry| state.activation(entry).is_some()) else {
                    return Err(self.analysis.fault(bci, "Illegal return from subroutine"));
                };
                self.returns.insert((subroutine, bci), state);
                self.resume_callers(subroutine)
            }
            _ => {
                last.try_for_each_target(|target| self.flow(target, &state, None))?;
                if last.falls_through() { self.flow(next, &state, None) } else { Ok(()) }
            }
        }
    }

    fn call(&mut self, caller: State<A::Value>, subroutine: u32, next: u32) -> Result<(), A::Error> {
        let mut callee = caller.clone();
        callee.active.retain(|activation| activation.subroutine != subroutine);
        callee.active.push(Activation { subroutine, written: vec![false; caller.frame.locals.len()] });
        self.solution.calls.insert((subroutine, next), caller);
        self.flow(subroutine, &callee, None)?;
        self.resume_callers(subroutine)
    }

    /// Flows from each `ret` of a subroutine to the instruction after each of its `jsr`s.
    fn resume_callers(&mut self, subroutine: u32) -> Result<(), A::Error> {
        let sites = (subroutine, 0)..=(subroutine, u32::MAX);
        let mut resumed = Vec::new();
        for (_, callee) in self.returns.range(sites.clone()) {
            let activation =
                callee.activation(subroutine).expect("`ret` checks that its subroutine is active");
            for (&(_, next), caller) in self.solution.calls.range(sites.clone()) {
                let mut state = callee.clone();
                state.return_to(caller, activation);
                resumed.push((next, state));
            }
        }
        resumed.iter().try_for_each(|(next, state)| self.flow(*next, state, None))
    }

    /// Joins `state` into the block at `target`; with `exception` alone on the stack, if there is one.
    fn flow(
        &mut self,
        target: u32,
        state: &State<A::Value>,
        exception: Option<A::Value>,
    ) -> Result<(), A::Error> {
        if target as usize == self.solution.code.bytes().len() {
            return Err(self.analysis.fault(target, "Control flow falls through code end"));
        }
        let stack = if exception.is_some() { exception.as_slice() } else { &state.frame.stack };
        let index = self.solution.blocks.index_of(target);
        let Some(old) = &mut self.solution.entries[index] else {
            let frame = Frame { locals: state.frame.locals.clone(), stack: stack.to_vec(), ..state.frame };
            self.solution.entries[index] = Some(State { frame, active: state.active.clone() });
            self.pending[index] = true;
            return Ok(());
        };
        if old.frame.stack.len() != stack.len() {
            return Err(self.analysis.fault(target, "Inconsistent stack height"));
        }

        let mut changed = state.frame.this_uninitialized && !old.frame.this_uninitialized;
        old.frame.this_uninitialized |= changed;
        let mut join = |old: &mut A::Value, new: A::Value| {
            let joined = if *old == new { new } else { self.analysis.join(*old, new) };
            let agree = *old == new || joined != A::Value::UNUSABLE;
            changed |= std::mem::replace(old, joined) != joined;
            agree
        };
        for (old, &new) in old.frame.locals.iter_mut().zip(&state.frame.locals) {
            join(old, new);
        }
        let conflicts =
            old.frame.stack.iter_mut().zip(stack).map(|(old, &new)| join(old, new)).filter(|agree| !agree);
        if conflicts.count() > 0 && A::OPERANDS_MUST_AGREE {
            return Err(self.analysis.fault(target, "Mismatched stack types"));
        }
        old.active.retain_mut(|activation| {
            let other = state.activation(activation.subroutine);
            changed |= other.is_none_or(|other| activation.absorb(other));
            other.is_some()
        });
        self.pending[index] |= changed;
        Ok(())
    }
}
