//! Calls from Java to C.

use classfile::BasicType;
use os::cpu::native_call::{INTEGER_REGISTERS, NativeCall, Registers};
use runtime::objects::Pusher;
use runtime::{Cx, Handle, Method, Result, Slot, monitors};

use crate::binding::{Parameters, is_float};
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
                        (marshal(cx, &mut call, method, &bound.parameters.types, arguments), bound.function)
                    }
                    None => {
                        let target = marshal(cx, &mut call, method, &Parameters::of(method).types, arguments);
                        (target, binding::bind_by_name(cx, method)?)
                    }
                }
            };
            cx.check_stack()?;
            // C code may delete its reference to the target.
            let lock = method.flags.is_synchronized().then(|| cx.root(cx.get(target)));
            lock.inspect(|&lock| monitors::enter(cx, lock));
            // SAFETY: the library promises that the function has the method's signature.
            let returned =
                env::outside_vm(cx, || unsafe { call.call(function, is_float(method.return_type)) });
            if let Some(lock) = lock {
                monitors::exit(cx, lock)?;
            }
            env::check_exception(cx).map(|()| slot_of_word(cx, returned, method.return_type))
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

/// Whether a method has been bound to C code, and suits [`call_arranged`].
pub fn can_be_arranged(method: Method) -> bool {
    let is_described =
        |parameters: &Parameters| INTEGER_REGISTERS + parameters.stack_words <= u64::BITS as usize;
    method.flags.is_native()
        && binding::binding_of(method).is_some_and(|bound| is_described(&bound.parameters))
}

/// Runs a native method whose arguments are where its C function takes them, so that few need any work. It
/// leaves the result in the registers, widened if it is narrow and as an address if it is an object.
///
/// # Safety
/// The method [can be arranged](can_be_arranged). Its address stands in for the environment, and an object's
/// address, which is current, for each reference. `stack` is the rest of the arguments, and may be changed.
#[inline(always)]
pub unsafe fn call_arranged(
    cx: &mut Cx,
    registers: &mut Registers,
    stack: *mut u64,
    is_synchronized: bool,
) -> Result<()> {
    if cx.has_pending_error() {
        return cx.throw_pending_error();
    }
    // SAFETY: the caller's contract, and the library promises that the function has the method's signature.
    unsafe {
        let method = Method::at(registers.integers[0] as u32);
        let (function, references, stack_words) = match binding::binding_of(method) {
            Some(bound) => (bound.function, bound.parameters.references, bound.parameters.stack_words),
            None => describe_unbound(method),
        };
        let stack = std::slice::from_raw_parts_mut(stack, stack_words);
        cx.in_native_frame(
            method,
            #[inline(always)]
            |cx| {
                locals::in_frame(
                    cx,
                    #[inline(always)]
                    |cx| {
                        // C code may delete its reference to the target.
                        let target = || cx.raw((registers.integers[1] >> heap::REFERENCE_SHIFT) as u32);
                        let lock = cx.root_nullable(is_synchronized.then(target).flatten());
                        registers.integers[0] = Env::of(cx).to_word();
                        make_references(cx, references, &mut registers.integers, stack);
                        let function =
                            if function != 0 { function } else { binding::bind_by_name(cx, method)? };
                        lock.inspect(|&lock| monitors::enter(cx, lock));
                        env::outside_vm(
                            cx,
                            #[inline(always)]
                            || registers.call(function, stack),
                        );
                        if let Some(lock) = lock {
                            monitors::exit(cx, lock)?;
                        }
                        env::check_exception(cx)?;
                        let (result, ty) = (&mut registers.integers[0], method.return_type);
                        match ty {
                            BasicType::Reference => {
                                *result = slot_of_word(cx, *result, ty) << heap::REFERENCE_SHIFT
                            }
                            BasicType::Boolean | BasicType::Byte | BasicType::Char | BasicType::Short => {
                                *result = slot_of_word(cx, *result, ty)
                            }
                            _ => {}
                        }
                        Ok(())
                    },
                )
            },
        )
    }
}

/// Turns the addresses of objects into local references. `references` has a bit for each word that holds one.
///
/// # Safety
/// The addresses are current.
#[inline(always)]
unsafe fn make_references(
    cx: &Cx,
    references: u64,
    integers: &mut [u64; INTEGER_REGISTERS],
    stack: &mut [u64],
) {
    // SAFETY: the caller's contract, and no word makes more than one handle.
    unsafe {
        cx.handles().push_several(
            INTEGER_REGISTERS + stack.len(),
            #[inline(always)]
            |handles| {
                make_reference(cx, handles, &mut integers[1]);
                if references >> 2 == 0 {
                    return;
                }
                // This loop is unrolled, which keeps the words in their registers.
                for (index, word) in integers.iter_mut().enumerate() {
                    if index >= 2 && references >> index & 1 != 0 {
                        make_reference(cx, handles, word);
                    }
                }
                let mut rest = references >> INTEGER_REGISTERS;
                while rest != 0 {
                    make_reference(cx, handles, stack.get_unchecked_mut(rest.trailing_zeros() as usize));
                    rest &= rest - 1;
                }
            },
        );
    }
}

/// # Safety
/// The word is zero, or the current address of an object.
#[inline(always)]
unsafe fn make_reference(cx: &Cx, handles: &mut Pusher, word: &mut u64) {
    // SAFETY: the caller's contract.
    if let Some(object) = unsafe { cx.raw((*word >> heap::REFERENCE_SHIFT) as u32) } {
        *word = Reference::of_handle(handles.root(object)).to_word();
    }
}

/// For a method that has lost its function since its caller was compiled.
#[cold]
fn describe_unbound(method: Method) -> (usize, u64, usize) {
    let parameters = Parameters::of(method);
    (0, parameters.references, parameters.stack_words)
}
