//! Calls, and finding their targets at compile time.
//!
//! A virtual call is made direct by the first of these that works: the receiver's exact class, the
//! class hierarchy as loaded so far, or a test for the classes in the profile.

use smallvec::SmallVec;

use super::paths::Exits;
use super::{Flow, Parser, contain};
use crate::Budget;
use crate::emit::Test;
use crate::intrinsic::Intrinsic;
use crate::ir::{Callee, ClassId, Cond, Constant, Gate, Kind, MethodId, Op, Reason, Resume, Value};
use crate::world::{CallInfo, Dispatch, Invocation, Linkage, MethodInfo};

/// A receiver class that the profile predicts.
struct Prediction {
    class: ClassId,
    target: MethodId,
    /// The fraction of the site's calls that it accounts for.
    share: f32,
}

impl Parser<'_, '_> {
    pub(super) fn invoke(&mut self, invocation: Invocation, index: u16) -> Flow {
        let call = self.e.world.pool_call(self.scope.method, self.scope.bci, invocation, index);
        let call = self.resolved(call)?;
        let info = self.e.world.method(call.method);
        let mut args: SmallVec<[Value; 8]> = SmallVec::new();
        if let Linkage::Appendix(appendix) = call.linkage {
            args.push(self.e.constant(Constant::Object(appendix)));
        }
        for parameter in info.parameters.iter().rev().skip(args.len()) {
            args.push(self.pop(parameter.kind.ty()));
        }
        args.reverse();
        if info.is_static && invocation == Invocation::Virtual {
            // The adapter of a signature-polymorphic call takes the handle as an ordinary argument.
            self.null_check(args[0])?;
        }
        if invocation == Invocation::Static {
            self.ensure_initialized(info.holder)?;
        }
        let exits = self.call(call, &args)?;
        self.finish_instruction(exits)
    }

    pub(super) fn call(&mut self, call: CallInfo, args: &[Value]) -> Flow<Exits> {
        let info = self.e.world.method(call.method);
        if !info.is_static {
            self.null_check(args[0])?;
        }
        let callee = match call.dispatch {
            Dispatch::Direct => return self.call_checked(call, call.method, args),
            Dispatch::Virtual(index) => Callee::Virtual(index),
            Dispatch::Interface => Callee::Interface(call.method),
        };
        if let Some(target) = self.devirtualize(args[0], call.method, info.holder) {
            return self.call_checked(call, target, args);
        }

        let (predictions, is_complete) = self.predict(args, call);
        let mut exits = Exits::new();
        let mut remaining = 1.0;
        for (n, prediction) in predictions.iter().enumerate() {
            let is_predicted = self.exact_class_test(args[0], prediction.class);
            let is_last = is_complete && n + 1 == predictions.len();
            let other =
                (!is_last).then(|| self.fork(is_predicted, (prediction.share / remaining).min(0.995)));
            remaining -= prediction.share;
            let guarded = self.guard(is_predicted, Reason::TypeProfile);
            exits.extend(contain(guarded.and_then(|()| self.call_checked(call, prediction.target, args)))?);
            match other {
                Some(path) => self.enter(path),
                None => return Ok(exits),
            }
        }
        if let (Callee::Virtual(index), Some(Intrinsic::IdentityHashCode)) = (callee, info.intrinsic) {
            // Most classes inherit this native method, which is slow to call.
            let is_inherited = self.vtable_holds(args[0], index, call.method);
            let overridden = self.fork(is_inherited, 0.5);
            exits.extend(contain(self.call_checked(call, call.method, args))?);
            self.enter(overridden);
        }
        let checked = self.check_receiver(call, args[0]);
        exits.extend(contain(checked.and_then(|()| self.emit_call(callee, &info, args)))?);
        Ok(exits)
    }

    fn vtable_holds(&mut self, receiver: Value, index: u32, method: MethodId) -> Test {
        let class = self.e.class_of(receiver);
        let entry =
            self.e.load_metadata(class, self.e.layout.vtable + (index << Kind::Int.log_size()), Kind::Int);
        let method = self.e.constant(Constant::Method(method));
        self.e.compare(Cond::Eq, entry, method)
    }

    /// Leaves it to the interpreter to throw if the receiver lacks the interface that the call names.
    fn check_receiver(&mut self, call: CallInfo, receiver: Value) -> Flow {
        let Linkage::ReceiverImplements(interface) = call.linkage else { return Ok(()) };
        let implements = self.instance_test(receiver, interface);
        self.guard(implements, Reason::Interpret)
    }

    fn call_checked(&mut self, call: CallInfo, target: MethodId, args: &[Value]) -> Flow<Exits> {
        if let Some(&receiver) = args.first() {
            self.check_receiver(call, receiver)?;
        }
        self.call_direct(target, args)
    }

    /// The only method that a virtual call can run, if there is just one.
    fn devirtualize(&mut self, receiver: Value, method: MethodId, holder: ClassId) -> Option<MethodId> {
        let stamp = self.e.stamp(receiver);
        let class = stamp.class.filter(|&class| self.e.world.extends(class, holder)).unwrap_or(holder);
        let info = self.e.world.class(class);
        if (stamp.is_exact && stamp.class == Some(class)) || info.element.is_some() {
            self.e.world.select(class, method)
        } else if info.is_interface {
            None
        } else {
            let target = self.e.world.unique_target(class, method);
            self.granted(target)
        }
    }

    /// The receiver classes worth testing for, and whether to bet that there are no others.
    fn predict(&mut self, args: &[Value], call: CallInfo) -> (SmallVec<[Prediction; 2]>, bool) {
        let mut predictions = SmallVec::new();
        let Some(profile) = self.receiver_profile() else { return (predictions, false) };
        let mut is_complete = profile.others == 0 && !self.scope.has_failed(Reason::TypeProfile);
        let known = self.e.stamp(args[0]);
        for &(class, count) in &profile.classes {
            if known.is_exact || known.class.is_some_and(|known| !self.e.world.extends(class, known)) {
                continue;
            }
            match self.e.world.select(class, call.method) {
                Some(target) => predictions.push(Prediction {
                    class,
                    target,
                    share: count as f32 / profile.total() as f32,
                }),
                None => is_complete = false,
            }
        }
        let frequency = self.frequency();
        let min_share = if self.budget == Budget::Quick { 0.7 } else { 0.25 };
        // A test and a direct call beat an itable lookup, but not a vtable's.
        let mut pays = |prediction: &Prediction| {
            prediction.share >= min_share
                && (call.dispatch == Dispatch::Interface
                    || self.e.world.method(prediction.target).intrinsic.is_some()
                    || self.should_inline(prediction.target, args, frequency * prediction.share))
        };
        if !is_complete {
            predictions.retain(|prediction| pays(prediction));
        } else if !predictions.iter().any(pays) {
            predictions.clear();
        }
        (predictions, is_complete)
    }

    /// Runs exactly this method: as an intrinsic, inline, or by a call.
    pub(super) fn call_direct(&mut self, method: MethodId, args: &[Value]) -> Flow<Exits> {
        let info = self.e.world.method(method);
        if let Some(intrinsic) = info.intrinsic
            && !self.scope.has_failed(Reason::Intrinsic)
            && let Some(exits) = self.intrinsic(intrinsic, method, args)?
        {
            return Ok(exits);
        }
        if self.should_inline(method, args, self.frequency()) {
            return self.inline(method, args);
        }
        let is_jni = info.code.is_none() && self.e.world.is_jni(method);
        if self.granted(is_jni.then_some(())).is_some() {
            let mut arranged = vec![self.e.constant(Constant::Method(method))];
            arranged.extend(info.is_static.then(|| self.mirror(info.holder)));
            arranged.extend(args);
            let floats =
                info.parameters.iter().filter(|parameter| parameter.kind.ty().is_float()).count() as u8;
            let gate = Gate::Jni { floats, is_synchronized: info.is_synchronized };
            return self.emit_call(Callee::Native(gate), &info, &arranged);
        }
        self.emit_call(Callee::Direct(method), &info, args)
    }

    /// Calls a method that has this signature.
    pub(super) fn emit_call(
        &mut self,
        callee: Callee,
        signature: &MethodInfo,
        args: &[Value],
    ) -> Flow<Exits> {
        let value = self.call_out(Op::Call(callee), signature.result_type(), args, Resume::AfterCall)?;
        if let Some(result) = signature.result {
            let stamp = self.e.stamp_of_declared(result);
            self.e.declare(value, stamp);
        }
        self.only_exit(value)
    }
}
