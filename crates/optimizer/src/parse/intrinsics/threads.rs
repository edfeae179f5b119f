//! The thread's own state, which virtual threads read and write at every switch.

use crate::emit::Stamp;
use crate::intrinsic::ThreadState;
use crate::ir::{Access, Binary, Cond, Kind, Op, Order, Place, Type, Value};
use crate::parse::{Flow, Parser};

impl Parser<'_, '_> {
    pub(super) fn thread_state(&mut self, state: ThreadState) -> Value {
        self.load(self.thread_access(state), &[], Stamp::REFERENCE)
    }

    /// The thread's references are roots, so the store needs no barrier.
    pub(super) fn set_thread_state(&mut self, state: ThreadState, value: Value) -> Value {
        self.side_effect(
            Op::Store { access: self.thread_access(state), barrier: false },
            Type::Void,
            &[value],
        )
    }

    /// The real method deals with a count that would go below zero.
    pub(super) fn count_critical_sections(&mut self, change: i32) -> Flow<Value> {
        let access = Access::new(Place::Thread(self.e.layout.critical_sections), Kind::Int, Order::Plain);
        let (count, change) = (self.load(access, &[], Stamp::of_kind(Kind::Int)), self.e.int(change));
        let (count, zero) = (self.e.binary(Binary::Add, count, change), self.e.int(0));
        self.require(Cond::Le, zero, count)?;
        Ok(self.side_effect(Op::Store { access, barrier: false }, Type::Void, &[count]))
    }

    fn thread_access(&self, state: ThreadState) -> Access {
        let offset = match state {
            ThreadState::Current => self.e.layout.current_thread,
            ThreadState::Carrier => self.e.layout.carrier_thread,
            ThreadState::ScopedValueCache => self.e.layout.scoped_value_cache,
        };
        Access::new(Place::Thread(offset), Kind::Ref, Order::Plain)
    }
}
