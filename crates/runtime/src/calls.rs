//! Calling Java methods.

use smallvec::SmallVec;

use crate::linking::handles;
use crate::metaspace::MethodKind;
use crate::{Cx, Handle, Method, Result, Slot, Value, throw, vm};

/// Runs exactly this method, in whichever way it runs. A reference in the result is good until the next safepoint.
///
/// # Safety
/// `arguments` holds the method's [argument slots](crate::metaspace::MethodLink::argument_slots), of the right
/// types, with a receiver that is not null, and no safepoint has passed since they were read. They are not
/// roots: the callee takes them over before its first safepoint. A static method's class is initialised, or is
/// being initialised by this thread.
#[inline]
pub unsafe fn invoke(cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
    if cx.has_pending_error() {
        return cx.throw_pending_error();
    }
    let vm = vm();
    // SAFETY: each of these has the caller's contract.
    unsafe {
        if method.is_compiled() {
            return vm.expect_compiler().call(cx, method, arguments);
        }
        match method.kind {
            MethodKind::Bytecode => vm.engine.interpret(cx, method, arguments),
            MethodKind::Native => vm.natives.call(cx, method, arguments),
            MethodKind::Handle(intrinsic) => handles::call_intrinsic(cx, method, intrinsic, arguments),
            MethodKind::Abstract => {
                let receiver = cx.raw(*arguments as u32).expect("the receiver is not null").class();
                Err(crate::linking::abstract_method_error(cx, receiver, method))
            }
        }
    }
}

impl Cx {
    /// Calls a method as `invokestatic`, `invokevirtual` or `invokeinterface` would. A receiver is the first
    /// argument. Like JNI, this takes the classes of the arguments on trust.
    pub fn call(&mut self, method: Method, arguments: &[Value]) -> Result<Value> {
        if method.is_static() {
            method.holder.initialize(self)?;
            return self.call_exact(method, arguments);
        }
        let Some(receiver) = arguments[0].object() else { return throw!(self, NullPointerException) };
        let target = self.get(receiver).class().select(self, method)?;
        self.call_exact(target, arguments)
    }

    /// Calls exactly this method, without dispatch or initialisation.
    pub fn call_exact(&mut self, method: Method, arguments: &[Value]) -> Result<Value> {
        self.pinned(|cx| cx.pass_call_on(method, arguments))
    }

    /// Like [`call_exact`](Self::call_exact), for a call that Java code has made, and so not [pinned](Self::pinned).
    #[inline]
    pub fn pass_call_on(&mut self, method: Method, arguments: &[Value]) -> Result<Value> {
        let mut slots = SmallVec::<[Slot; 16]>::new();
        for argument in arguments {
            slots.push(argument.to_slot(self));
            if argument.is_wide() {
                slots.push(0);
            }
        }
        assert_eq!(slots.len(), usize::from(method.argument_slots), "wrong arguments for {method}");
        // SAFETY: the slots have just been read, and so has the result.
        unsafe {
            invoke(self, method, slots.as_ptr()).map(|slot| Value::from_slot(self, slot, method.return_type))
        }
    }

    /// Makes an instance of a constructor's class, and runs the constructor.
    pub fn construct(&mut self, constructor: Method, arguments: &[Value]) -> Result<Handle> {
        let object = self.instantiate(constructor.holder)?;
        let arguments: SmallVec<[Value; 8]> =
            std::iter::once(object.into()).chain(arguments.iter().copied()).collect();
        self.call_exact(constructor, &arguments).map(|_| object)
    }
}
