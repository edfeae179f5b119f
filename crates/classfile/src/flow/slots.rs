//! Which slots of an interpreted frame hold references.
//!
//! This is not liveness: a local keeps its object until it is overwritten, or until paths that disagree
//! about it meet. A slot that has once been reported [`Slot::Unusable`] is not reported as a reference
//! again before it is stored, so the collector may leave it stale.

use std::convert::Infallible;

use super::solver::{Analysis, Frame, Solution, Value};
use crate::bytecode::Instruction;
use crate::{Handler, Kind, Method, Pool};

/// What a local or operand slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Nothing that the code may read. The second slot of a `long` or `double` is this too.
    Unusable,
    /// A value of this kind. A reference may be null, or an object whose constructor has not run.
    Value(Kind),
    /// A return address for the subroutine at this bci. A [`SlotMap`] may report it as unusable instead.
    ReturnAddress(u16),
}

impl Slot {
    /// A reference.
    pub const REFERENCE: Slot = Slot::Value(Kind::Reference);
}

impl Value for Slot {
    const UNUSABLE: Slot = Slot::Unusable;

    fn return_address(subroutine: u32) -> Slot {
        Slot::ReturnAddress(subroutine as u16)
    }

    fn subroutine(self) -> Option<u32> {
        if let Slot::ReturnAddress(subroutine) = self { Some(subroutine.into()) } else { None }
    }
}

/// The slots of a frame before one instruction, so with that instruction's operands still on the stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotMap {
    /// All `max_locals` locals.
    pub locals: Vec<Slot>,
    /// The operand stack, deepest first.
    pub stack: Vec<Slot>,
}

impl SlotMap {
    /// The indices of the references, where local *i* is slot *i* and the stack follows the locals.
    pub fn references(&self) -> impl Iterator<Item = usize> {
        let slots = self.locals.iter().chain(&self.stack).enumerate();
        slots.filter(|&(_, &slot)| slot == Slot::REFERENCE).map(|(index, _)| index)
    }
}

/// The [`SlotMap`]s of a method.
#[derive(Debug)]
pub struct SlotMaps<'a> {
    pool: Pool<'a>,
    solution: Solution<'a, Slot>,
}

impl<'a> SlotMaps<'a> {
    /// Analyses a verified method. Panics if it has no code.
    pub fn new(method: Method<'a>) -> Self {
        let code = method.code().expect("the method has code");
        let mut arguments = Vec::with_capacity(code.max_locals().into());
        arguments.extend((!method.flags().is_static()).then_some(Slot::REFERENCE));
        for kind in method.method_type().parameters().filter_map(|parameter| parameter.kind()) {
            arguments.push(Slot::Value(kind));
            arguments.extend(kind.is_wide().then_some(Slot::Unusable));
        }
        let pool = code.pool();
        let Ok(solution) = Solution::new(code, Frame::on_entry(code, arguments), &mut Kinds(pool));
        SlotMaps { pool, solution }
    }

    /// Whether the method uses `jsr`. If it does not, a map depends on the bci alone and may be cached.
    pub fn has_subroutines(&self) -> bool {
        self.solution.blocks.has_subroutines()
    }

    /// The map of a frame that is about to run the instruction at `bci`. Panics if nothing reaches that.
    ///
    /// Inside a subroutine, the locals that it has not written are whatever its actual caller left. So
    /// `return_address(slot)` is asked for the bci, the one after the `jsr`, that a slot of the frame
    /// holds. Slots are numbered as for [`SlotMap::references`].
    pub fn at(&self, bci: u32, mut return_address: impl FnMut(usize) -> u32) -> SlotMap {
        let mut state = self.solution.before(bci, &mut Kinds(self.pool)).expect("the bci is reachable");
        while let Some(activation) = state.active.pop() {
            let address = Slot::return_address(activation.subroutine);
            // Without its address a subroutine cannot return, and its caller's locals do not matter.
            if let Some(slot) =
                state.frame.locals.iter().chain(&state.frame.stack).position(|&slot| slot == address)
            {
                let caller = &self.solution.calls[&(activation.subroutine, return_address(slot))];
                state.return_to(caller, &activation);
            }
        }
        SlotMap { locals: state.frame.locals, stack: state.frame.stack }
    }

    pub(super) fn stack_depth(&self, block: usize) -> Option<u16> {
        self.solution.entries[block].as_ref().map(|state| state.frame.stack.len() as u16)
    }
}

struct Kinds<'a>(Pool<'a>);

impl Analysis for Kinds<'_> {
    type Value = Slot;
    type Error = Infallible;

    fn step(
        &mut self,
        frame: &mut Frame<Slot>,
        _bci: u32,
        instruction: Instruction,
    ) -> Result<(), Infallible> {
        // A store into the second slot of a `long` or `double` destroys it.
        if let Instruction::Store(_, local) = instruction
            && let Some(previous @ Slot::Value(Kind::Long | Kind::Double)) =
                frame.locals[..local.into()].last_mut()
        {
            *previous = Slot::Unusable;
        }
        frame.execute(instruction, self.0, Slot::Value);
        Ok(())
    }

    fn caught(&self, _handler: Handler) -> Slot {
        Slot::REFERENCE
    }
}
