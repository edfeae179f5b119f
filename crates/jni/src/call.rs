//! Calls from Java to C.

use classfile::BasicType;
use os::cpu::native_call::{NativeCall, Returned};
use runtime::{Cx, Handle, Method, Result, Slot, monitors};

use crate::types::{JavaValue, slot_of_word};
use crate::{Env, Reference, binding, env, locals};

/// Runs a native method's C function, binding it first if need be.
///
/// # Safety
/// As for [`runtime::calls::invoke`].
pub unsafe fn call_native(cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
    cx.in_native_frame(method, |cx| {
        locals::in_frame(cx, |cx| {
            let mut call = NativeCall::default();
            // The arguments become references before binding can reach a safepoint.
            // SAFETY: the caller's contract, and those are the method's parameters.
            let (target, function) = unsafe {
                match binding::binding_of(method) {
                    Some(bound) => {
                        (marshal(cx, &mut call, method, &bound.parameters, arguments), bound.function)
                    }
                    None => {
                        let target =
                            marshal(cx, &mut call, method, &binding::parameter_types(method), arguments);
                        (target, binding::bind_by_name(cx, method)?)
                    }
                }
            };
            cx.check_stack()?;
            // C code may delete its reference to the target.
            let lock = method.flags.is_synchronized().then(|| cx.root(cx.get(target)));
            lock.inspect(|&lock| monitors::enter(cx, lock));
            // SAFETY: the library promises that the function has the method's signature.
            let returned = env::outside_vm(cx, || unsafe { call.call(function) });
            if let Some(lock) = lock {
                monitors::exit(cx, lock)?;
            }
            env::check_exception(cx).map(|()| result(cx, returned, method.return_type))
        })
    })
}

/// Adds the environment, the receiver or class, and the parameters. Returns that receiver or class.
///
/// # Safety
/// `arguments` holds the method's current argument slots, and `parameters` their types, less the receiver.
#[inline]
unsafe fn marshal(
    cx: &Cx,
    call: &mut NativeCall,
    method: Method,
    parameters: &[BasicType],
    mut arguments: *const Slot,
) -> Handle {
    // SAFETY: the caller's contract.
    unsafe {
        let mut next = |ty: BasicType| {
            let slot = arguments.read();
            arguments = arguments.add(ty.slots().into());
            slot
        };
        let target = match method.is_static() {
            true => method.holder.root(cx),
            false => cx.root(cx.raw(next(BasicType::Reference) as u32).expect("the receiver is not null")),
        };
        call.push_integer(Env::of(cx).to_word());
        call.push_integer(Reference::of_handle(target).to_word());
        for &ty in parameters {
            match ty {
                BasicType::Reference => call.push_integer(Reference::from_slot(cx, next(ty)).to_word()),
                BasicType::Float | BasicType::Double => call.push_float(next(ty)),
                _ => call.push_integer(next(ty)),
            }
        }
        target
    }
}

#[inline]
fn result(cx: &Cx, returned: Returned, ty: BasicType) -> Slot {
    let is_float = matches!(ty, BasicType::Float | BasicType::Double);
    slot_of_word(cx, if is_float { returned.float } else { returned.integer }, ty)
}
