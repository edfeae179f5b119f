//! Guards, the checks that Java requires, and exits to the interpreter.
//!
//! A check starts as a guard, which leaves the throwing to the interpreter. Once it has failed at a
//! site it is compiled as a branch to code that throws.

use super::{Flow, Parser, Stop, contain};
use crate::emit::Test;
use crate::ir::{
    Access, Binary, ClassId, Cond, Constant, Kind, Op, Order, Place, Proviso, Reason, Resume, Routine, Site,
    Terminator, Type, Value,
};

/// The probability given to the usual side of a check that is compiled as a branch.
pub(super) const USUALLY: f32 = 0.9999;

impl Parser<'_, '_> {
    fn site(&self, reason: Reason) -> Site {
        Site { method: self.scope.method, bci: self.scope.bci as u16, reason }
    }

    /// Ends the path by leaving for the interpreter.
    pub(super) fn deoptimize<T>(&mut self, reason: Reason) -> Flow<T> {
        let state = self.checkpoint_state();
        self.terminate(Terminator::Deoptimize { state, site: self.site(reason) });
        Err(Stop::Ended)
    }

    /// Leaves for the interpreter unless the test holds.
    pub(super) fn guard(&mut self, test: Test, reason: Reason) -> Flow {
        match self.e.decide(test) {
            Some(true) => Ok(()),
            Some(false) => self.deoptimize(reason),
            None => {
                let (state, site) = (self.checkpoint_state(), self.site(reason));
                self.e.emit_as(
                    None,
                    Op::Guard { expect: test.expect, site },
                    Type::Void,
                    &[test.value],
                    Some(state),
                );
                self.e.assume(test);
                Ok(())
            }
        }
    }

    /// Throws by calling `thrower` unless the test holds.
    pub(super) fn check(&mut self, test: Test, reason: Reason, thrower: Routine, args: &[Value]) -> Flow {
        match self.e.decide(test) {
            Some(true) => Ok(()),
            _ if !self.scope.has_failed(reason) => self.guard(test, reason),
            Some(false) => self.raise(thrower, args),
            None => {
                let passed = self.fork(!test, 1.0 - USUALLY);
                contain(self.raise(thrower, args))?;
                self.enter(passed);
                Ok(())
            }
        }
    }

    pub(super) fn null_check(&mut self, object: Value) -> Flow {
        if self.e.stamp(object).is_non_null() {
            return Ok(());
        }
        let is_null = self.e.is_null(object);
        self.check(!is_null, Reason::NullCheck, Routine::ThrowNullPointer, &[])
    }

    /// Why to leave at an entry that is not resolved. The interpreter resolves it and the next
    /// compilation sees the result; if that has been tried, resolution fails, and always will.
    pub(super) fn unresolved_reason(&self) -> Reason {
        if self.scope.has_failed(Reason::Unresolved) { Reason::Interpret } else { Reason::Unresolved }
    }

    /// What a pool entry resolved to. If it has not, the path ends.
    pub(super) fn resolved<T>(&mut self, entry: Option<T>) -> Flow<T> {
        let Some(entry) = entry else { return self.deoptimize(self.unresolved_reason()) };
        let proviso = self.e.world.proviso();
        proviso.map_or(Ok(()), |proviso| self.guard_proviso(proviso))?;
        Ok(entry)
    }

    /// Likewise for the class of a type test, which is not resolved while the test meets only null.
    pub(super) fn resolved_unless_null(&mut self, object: Value) -> Flow {
        let Some(proviso) = self.e.world.proviso() else { return Ok(()) };
        if !self.scope.has_failed(Reason::Proviso) {
            return self.guard_proviso(proviso);
        }
        let (is_met, is_null) = (self.e.emit(Op::IsMet(proviso), Type::Int, &[]), self.e.is_null(object));
        let is_null = self.e.truth_value(is_null);
        let is_either = self.e.binary(Binary::Or, is_met, is_null);
        let is_either = self.e.is_true(is_either);
        self.guard(is_either, Reason::Proviso)
    }

    /// The world's latest answer, which the code can do without, unless its proviso has kept failing here.
    pub(super) fn granted<T>(&mut self, answer: Option<T>) -> Option<T> {
        answer.filter(|_| {
            let proviso = self.e.world.proviso();
            proviso.is_none_or(|proviso| {
                !self.scope.has_failed(Reason::Proviso) && self.guard_proviso(proviso).is_ok()
            })
        })
    }

    fn guard_proviso(&mut self, proviso: Proviso) -> Flow {
        let is_met = self.e.emit(Op::IsMet(proviso), Type::Int, &[]);
        let is_met = self.e.is_true(is_met);
        self.guard(is_met, Reason::Proviso)
    }

    pub(super) fn pool_class(&mut self, index: u16) -> Flow<ClassId> {
        let class = self.e.world.pool_class(self.scope.method, index);
        self.resolved(class)
    }

    /// Initialises a class unless that is known to be done. It must come before any other effect of
    /// the instruction. Says whether it is done; if not, its initialiser may still be running afterwards.
    pub(super) fn ensure_initialized(&mut self, class: ClassId) -> Flow<bool> {
        let is_done = self.e.world.is_initialized(class);
        if self.granted(is_done.then_some(())).is_some() {
            return Ok(true);
        }
        let class = self.e.constant(Constant::Class(class));
        let access =
            Access::new(Place::Metadata(self.e.layout.class_state), Kind::Byte, Order::AcquireRelease);
        let state = self.e.emit(Op::Load(access), Type::Int, &[class]);
        let initialized = self.e.int(self.e.layout.initialized.into());
        let is_initialized = self.e.compare(Cond::Eq, state, initialized);
        let path = self.fork(!is_initialized, 1.0 - USUALLY);
        self.call_out(Op::Runtime(Routine::InitializeClass), Type::Void, &[class], Resume::Execute)?;
        self.rejoin(Some(path));
        Ok(false)
    }
}
