//! Allocation, type tests and locks.

use classfile::bytecode::{Instruction, InvokeKind};

use super::paths::{Exit, Exits, Path};
use super::{Flow, Parser, contain, fields};
use crate::Bailout;
use crate::emit::{Stamp, Test};
use crate::ir::{
    Binary, ClassId, Cond, Constant, MethodId, Op, Reason, Resume, Routine, SubtypeTest, Type, Value,
};
use crate::world::TypeProfile;

/// A site must have seen this many objects before the compiler bets that it will see no other kind.
const MIN_OBJECTS_TO_SPECULATE: u64 = 12;

impl Parser<'_, '_> {
    pub(super) fn new_instance(&mut self, index: u16) -> Flow {
        let class = self.pool_class(index)?;
        let object = self.allocate(class)?;
        self.push(object);
        Ok(())
    }

    pub(super) fn allocate(&mut self, class: ClassId) -> Flow<Value> {
        let args = [self.e.constant(Constant::Class(class))];
        let Some(size) = self.e.world.class(class).instance_size else {
            let object =
                self.call_out(Op::Runtime(Routine::NewInstance), Type::Ref, &args, Resume::AfterCall)?;
            self.e.declare(object, Stamp::instance(class));
            return Ok(object);
        };
        self.ensure_initialized(class)?;
        self.call_out(Op::New { size }, Type::Ref, &args, Resume::Execute)
    }

    /// `valueOf` as one instruction. Inlined, it would merge a shared object with a new one, and no pass could
    /// remove either.
    pub(super) fn box_primitive(&mut self, value_of: MethodId, primitive: Value) -> Flow<Option<Exits>> {
        let wrapper = self.e.world.method(value_of).holder;
        let is_worthwhile = self.e.graph.as_constant(primitive).is_none() && !self.has_caught();
        let boxing = is_worthwhile.then(|| self.e.world.boxing(wrapper)).flatten();
        let Some(boxing) = self.granted(boxing) else { return Ok(None) };
        let lowest = match self.e.graph[primitive].ty {
            Type::Long => self.e.long(boxing.lowest.into()),
            _ => self.e.int(boxing.lowest),
        };
        let index = self.e.binary(Binary::Sub, primitive, lowest);
        let [class, cache] =
            [Constant::Class(wrapper), Constant::Object(boxing.cache)].map(|c| self.e.constant(c));
        let op = Op::Box(fields::access(boxing.field, false));
        let boxed = self.call_out(op, Type::Ref, &[class, primitive, cache, index], Resume::Execute)?;
        self.only_exit(boxed).map(Some)
    }

    /// The objects that a type test has seen. An intrinsic that makes one has no such profile.
    fn operand_profile(&mut self) -> Option<TypeProfile> {
        let is_test = matches!(
            self.scope.instruction(),
            Instruction::CheckCast(_) | Instruction::InstanceOf(_) | Instruction::ArrayStore(_)
        );
        is_test.then(|| self.type_profile())?
    }

    /// The receivers that a call has seen. One made through a method handle has no such profile.
    pub(super) fn receiver_profile(&mut self) -> Option<TypeProfile> {
        let is_call = matches!(
            self.scope.instruction(),
            Instruction::Invoke(InvokeKind::Virtual | InvokeKind::Interface, _)
        );
        is_call.then(|| self.type_profile())?
    }

    /// The current instruction's type profile, if it has seen enough to go by.
    fn type_profile(&mut self) -> Option<TypeProfile> {
        let profile = self.e.world.type_profile(self.scope.method, self.scope.bci);
        profile.filter(|profile| profile.total() >= MIN_OBJECTS_TO_SPECULATE)
    }

    /// The test that an object, which is not null, is of exactly this class.
    pub(super) fn exact_class_test(&mut self, object: Value, class: ClassId) -> Test {
        let (actual, expected) = (self.e.class_of(object), self.e.constant(Constant::Class(class)));
        self.e.compare(Cond::Eq, actual, expected)
    }

    /// The test that an object, which is not null, is an instance of a class.
    pub(super) fn instance_test(&mut self, object: Value, class: ClassId) -> Test {
        let info = self.e.world.class(class);
        if info.is_final {
            return self.exact_class_test(object, class);
        }
        let args = [self.e.class_of(object), self.e.constant(Constant::Class(class))];
        let is_subtype = self.e.emit(Op::IsSubtype(info.test), Type::Int, &args);
        self.e.is_true(is_subtype)
    }

    /// As [`Self::instance_test`], but a slow test gives way to a guard on the one class ever seen here.
    fn profiled_instance_test(&mut self, object: Value, class: ClassId) -> Flow<Test> {
        let info = self.e.world.class(class);
        let is_slow = !info.is_final && !matches!(info.test, SubtypeTest::Display(_));
        if is_slow
            && self.e.decide_instance(object, class).is_none()
            && !self.scope.has_failed(Reason::TypeProfile)
            && let Some(TypeProfile { classes, others: 0, .. }) = self.operand_profile()
            && let [(only, _)] = classes[..]
        {
            let is_only = self.exact_class_test(object, only);
            if self.e.decide(is_only).is_none() {
                self.guard(is_only, Reason::TypeProfile)?;
            }
        }
        Ok(self.instance_test(object, class))
    }

    /// Goes on with a reference, not known to be null, where it is not null. Gives the path on which
    /// it is, unless that is impossible or has never happened.
    pub(super) fn split_off_null(&mut self, object: Value) -> Flow<Option<Path>> {
        let is_null = self.e.is_null(object);
        if self.e.decide(is_null) == Some(false) {
            return Ok(None);
        }
        if !self.scope.has_failed(Reason::NullCheck)
            && self.operand_profile().is_some_and(|profile| !profile.null_seen)
        {
            self.guard(!is_null, Reason::NullCheck)?;
            return Ok(None);
        }
        Ok(Some(self.fork(!is_null, 0.9)))
    }

    /// Establishes that a reference is null or an instance of a class. `require` deals with the other case.
    pub(super) fn check_instance(
        &mut self,
        object: Value,
        class: ClassId,
        require: impl FnOnce(&mut Self, Test) -> Flow,
    ) -> Flow {
        if self.e.stamp(object).is_null() || self.e.decide_instance(object, class) == Some(true) {
            return Ok(());
        }
        let null = self.split_off_null(object)?;
        let passed = self.profiled_instance_test(object, class).and_then(|test| require(self, test));
        let mut exits = contain(passed.and_then(|()| self.only_exit(object)))?;
        exits.extend(null.map(|path| Exit { path, value: object }));
        self.merge_exits(exits)?;
        let stamp = self.e.stamp_of_class(class);
        self.e.refine(object, stamp);
        Ok(())
    }

    pub(super) fn checkcast(&mut self, index: u16) -> Flow {
        let object = self.pop(Type::Ref);
        match self.e.world.pool_class(self.scope.method, index) {
            Some(class) => {
                self.resolved_unless_null(object)?;
                let args = [object, self.e.constant(Constant::Class(class))];
                self.check_instance(object, class, |this, is_instance| {
                    this.check(is_instance, Reason::TypeCheck, Routine::ThrowClassCast, &args)
                })?;
                self.push(object);
            }
            None => {
                self.expect_null(object)?;
                self.push_constant(Constant::Null);
            }
        }
        Ok(())
    }

    pub(super) fn instanceof(&mut self, index: u16) -> Flow {
        let object = self.pop(Type::Ref);
        let Some(class) = self.e.world.pool_class(self.scope.method, index) else {
            self.expect_null(object)?;
            self.push_constant(Constant::Int(0));
            return Ok(());
        };
        self.resolved_unless_null(object)?;
        let exits = self.is_instance(object, class)?;
        self.finish_instruction(exits)
    }

    /// A type test resolves its class only when it meets an object, which one may never do.
    fn expect_null(&mut self, object: Value) -> Flow {
        let is_null = self.e.is_null(object);
        self.guard(is_null, self.unresolved_reason())
    }

    pub(super) fn is_instance(&mut self, object: Value, class: ClassId) -> Flow<Exits> {
        let no = self.e.int(0);
        if self.e.stamp(object).is_null() || self.e.decide_instance(object, class) == Some(false) {
            return self.only_exit(no);
        }
        let null = self.split_off_null(object)?;
        let is_instance = self.profiled_instance_test(object, class)?;
        let result = self.e.truth_value(is_instance);
        let mut exits = self.only_exit(result)?;
        exits.extend(null.map(|path| Exit { path, value: no }));
        Ok(exits)
    }

    pub(super) fn monitor_enter(&mut self) -> Flow {
        let object = self.pop(Type::Ref);
        self.null_check(object)?;
        self.lock(object);
        Ok(())
    }

    /// Locks an object. The thread may wait here, and be deoptimised to the next instruction.
    pub(super) fn lock(&mut self, object: Value) {
        self.scope.frame.push_lock(object);
        self.scope.start_instruction(self.scope.next_bci);
        self.safepoint(Op::MonitorEnter, &[object]);
    }

    pub(super) fn monitor_exit(&mut self) -> Flow {
        let object = self.pop(Type::Ref);
        let held = &self.scope.frame.locks()[self.scope.info.is_synchronized.into()..];
        let &innermost = held.last().ok_or(self.bailout(Bailout::UnbalancedLocks))?;
        let is_innermost = self.e.compare(Cond::Eq, object, innermost);
        self.guard(is_innermost, Reason::Interpret)?;
        self.scope.frame.pop_lock();
        self.side_effect(Op::MonitorExit, Type::Void, &[innermost]);
        Ok(())
    }
}
