//! Finding and calling methods and constructors.

use classfile::BasicType;
use os::cpu::variadic::VaList;
use os::forward_variadic;
use runtime::{Cx, Method, Result, Slot, calls, exceptions, names, reflection, throw};
use smallvec::SmallVec;

use crate::types::{Boolean, JavaValue, MethodId, slot_of_word};
use crate::{Env, Reference, Text};

pub extern "C" fn find<const STATIC: bool>(
    env: Env,
    class: Reference,
    name: Text,
    descriptor: Text,
) -> MethodId {
    MethodId::new(env.with_cx(|cx| {
        let (class, descriptor) = (class.class(cx), descriptor.bytes());
        let name = name.get().map_or(&b"<init>"[..], |name| name.to_bytes());
        class.initialize(cx)?;
        let is_inherited = !name.starts_with(b"<");
        let method = if is_inherited {
            class.lookup_method(name, descriptor)
        } else {
            class.declared_method(name, descriptor)
        };
        method.filter(|method| method.is_static() == STATIC).map_or_else(
            || {
                let (kind, holder) = (if STATIC { "static " } else { "" }, class.descriptor());
                let [holder, name, descriptor] = [&holder, name, descriptor].map(names::text);
                throw!(cx, NoSuchMethodError, "{kind}{holder}.{name}{descriptor}")
            },
            Ok,
        )
    }))
}

pub extern "C" fn from_reflected(env: Env, object: Reference) -> MethodId {
    MethodId::new(env.with_cx(|cx| {
        let method = reflection::method_of(object.object(cx));
        method.holder.initialize(cx).map(|()| method)
    }))
}

pub extern "C" fn to_reflected(
    env: Env,
    _class: Reference,
    method: MethodId,
    _is_static: Boolean,
) -> Reference {
    env.object(|cx| reflection::method_object(cx, method.get()))
}

/// One of the ways in which C code passes a method's arguments.
pub trait Arguments {
    /// Each argument in turn, given its type, in the low bits of a word.
    ///
    /// # Safety
    /// The reader is asked only for the arguments that there are.
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64;
}

/// A `const jvalue *`.
#[repr(transparent)]
pub struct ArgumentArray(*const u64);

/// A `va_list`.
#[repr(transparent)]
pub struct ArgumentList(*const VaList);

impl Arguments for ArgumentArray {
    unsafe fn reader(mut self) -> impl FnMut(BasicType) -> u64 {
        move |_| {
            // SAFETY: the caller's contract. Both CPUs are little-endian, so each member is in the low bits.
            let word = unsafe { self.0.read() };
            self.0 = self.0.wrapping_add(1);
            word
        }
    }
}

impl Arguments for ArgumentList {
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64 {
        // SAFETY: C code passes a list. It may use its own again, as it can on HotSpot.
        let mut list = unsafe { &*self.0 }.duplicate();
        // SAFETY: the caller's contract.
        move |ty| unsafe {
            match ty {
                BasicType::Float => (f64::from_bits(list.next_word(true)) as f32).to_bits().into(),
                BasicType::Boolean => (list.next_word(false) as u32 != 0).into(),
                _ => list.next_word(ty == BasicType::Double),
            }
        }
    }
}

/// How a call finds its target, from the object or class that C code names.
pub trait Dispatch {
    fn target(cx: &mut Cx, named: Reference, method: Method) -> Result<Method>;
}

pub enum Virtual {}
pub enum Nonvirtual {}
pub enum Static {}

impl Dispatch for Virtual {
    fn target(cx: &mut Cx, receiver: Reference, method: Method) -> Result<Method> {
        Nonvirtual::target(cx, receiver, method)?;
        receiver.object(cx).class().select(cx, method)
    }
}

impl Dispatch for Nonvirtual {
    fn target(cx: &mut Cx, receiver: Reference, method: Method) -> Result<Method> {
        if receiver.get(cx).is_some() { Ok(method) } else { Err(exceptions::null_pointer(cx)) }
    }
}

impl Dispatch for Static {
    fn target(cx: &mut Cx, _class: Reference, method: Method) -> Result<Method> {
        method.holder.initialize(cx).map(|()| method)
    }
}

/// # Safety
/// The arguments suit the method, and so does the receiver unless the method is static.
#[inline(never)]
unsafe fn invoke(
    cx: &mut Cx,
    method: Method,
    receiver: Reference,
    arguments: impl Arguments,
) -> Result<Slot> {
    let mut slots = SmallVec::<[Slot; 16]>::new();
    if !method.is_static() {
        slots.push(receiver.to_slot(cx));
    }
    // SAFETY: the caller's contract, and the slots are read just before the call.
    unsafe {
        let mut next = arguments.reader();
        for ty in method.signature().parameters().map(|parameter| parameter.basic) {
            slots.push(slot_of_word(cx, next(ty), ty));
            if ty.slots() == 2 {
                slots.push(0);
            }
        }
        cx.pinned(|cx| calls::invoke(cx, method, slots.as_ptr()))
    }
}

pub unsafe extern "C" fn call<T: JavaValue, D: Dispatch, A: Arguments>(
    env: Env,
    named: Reference,
    method: MethodId,
    arguments: A,
) -> T {
    env.value(|cx| {
        // A weak reference may be cleared while the target is being found.
        let named = named.handle(cx).map_or(Reference::NULL, Reference::of_handle);
        let target = D::target(cx, named, method.get())?;
        // SAFETY: C code passes what the method takes.
        unsafe { invoke(cx, target, named, arguments) }
    })
}

pub unsafe extern "C" fn call_nonvirtual<T: JavaValue, A: Arguments>(
    env: Env,
    receiver: Reference,
    _class: Reference,
    method: MethodId,
    arguments: A,
) -> T {
    // SAFETY: the contract is the same.
    unsafe { call::<T, Nonvirtual, A>(env, receiver, method, arguments) }
}

pub unsafe extern "C" fn new_object<A: Arguments>(
    env: Env,
    class: Reference,
    constructor: MethodId,
    arguments: A,
) -> Reference {
    env.object(|cx| {
        let object = cx.instantiate(class.class(cx))?;
        // SAFETY: C code passes what the constructor takes.
        unsafe { invoke(cx, constructor.get(), Reference::of_handle(object), arguments) }.map(|_| object)
    })
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_variadic<T: JavaValue, D: Dispatch>() {
    forward_variadic!(3, call::<T, D, ArgumentList>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_nonvirtual_variadic<T: JavaValue>() {
    forward_variadic!(4, call_nonvirtual::<T, ArgumentList>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn new_object_variadic() {
    forward_variadic!(3, new_object::<ArgumentList>)
}
