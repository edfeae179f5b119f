//! Calls of [kernels](Kernel), which may decline.

use crate::intrinsic::Intrinsic;
use crate::ir::{
    Cond, Constant, Convert, Fence, Kernel, Leaf, MethodId, Op, Terminator, Type, Value, Writes,
};
use crate::parse::checks::USUALLY;
use crate::parse::paths::{Exits, Path};
use crate::parse::{Flow, Parser};

impl Parser<'_, '_> {
    pub(super) fn kernel(&mut self, kernel: Kernel, method: MethodId, args: &[Value]) -> Flow<Exits> {
        let (result, declined) = self.try_kernel(kernel, method, args, USUALLY);
        self.with_slow_path(result, declined, method, args)
    }

    /// Starts a method that has a kernel by trying that, for callers that are interpreted or cannot see their target.
    pub(in crate::parse) fn try_own_kernel(&mut self, args: &[Value]) {
        if let Some(Intrinsic::Kernel(kernel)) = self.scope.info.intrinsic {
            // Compiled callers come here only when it has declined.
            let (result, declined) = self.try_kernel(kernel, self.scope.method, args, 0.5);
            self.terminate(Terminator::Return((result != Value::NONE).then_some(result)));
            self.enter(declined);
        }
    }

    /// Goes on where the kernel has done the work. Gives its result, and the path on which it has not.
    fn try_kernel(&mut self, kernel: Kernel, method: MethodId, args: &[Value], odds: f32) -> (Value, Path) {
        let info = self.e.world.method(method);
        let (ty, refusal) = match info.result_type() {
            Type::Ref => (Type::Ref, Constant::Null),
            _ => (Type::Long, Constant::Long(-1)),
        };
        let (outcome, refusal) = (self.leaf(Leaf::Kernel(kernel), ty, args), self.e.constant(refusal));
        if kernel.writes() == Writes::Fields {
            // No field that has been read before it is taken to be the same after it.
            self.e.emit(Op::Fence(Fence::Acquire), Type::Void, &[]);
        }
        if let Some(result) = info.result.filter(|_| ty == Type::Ref) {
            let stamp = self.e.stamp_of_declared(result);
            self.e.declare(outcome, stamp);
        }
        let is_done = self.e.compare(Cond::Ne, outcome, refusal);
        let declined = self.fork(is_done, odds);
        let result = match info.result_type() {
            Type::Void => Value::NONE,
            Type::Ref => outcome,
            _ => self.e.convert(Convert::Numeric, Type::Int, outcome),
        };
        (result, declined)
    }
}
