//! Finding the code of a native method, and running it.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use classfile::BasicType;
use runtime::{Cx, Method, Natives, Result, Slot, Value, monitors};

use crate::builtin::Builtin;
use crate::{invoke, lang, management, misc, reflect};

/// Every built-in method. A bound [`Method`] keeps its place here, plus one.
static BUILTINS: LazyLock<Vec<&Builtin>> = LazyLock::new(|| {
    let packages = [invoke::CLASSES, lang::CLASSES, management::CLASSES, misc::CLASSES, reflect::CLASSES];
    packages.into_iter().flatten().copied().flatten().collect()
});

/// Runs the JDK's built-in native methods, and any other through JNI.
pub struct JdkNatives;

impl Natives for JdkNatives {
    unsafe fn call_foreign(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
        // SAFETY: the contracts are the same.
        unsafe { foreign::downcall::link_to_native(cx, method, arguments) }
    }

    unsafe fn call(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
        let builtin = match method.execution.load(Relaxed) {
            0 => bind(method),
            binding => BUILTINS.get(binding as usize - 1).copied(),
        };
        // SAFETY: the caller's contract, and `bind` has checked the types.
        unsafe {
            let Some(builtin) = builtin else { return jni::call_native(cx, method, arguments) };
            cx.in_native_frame(method, |cx| {
                cx.scope(|cx| {
                    if method.flags.is_synchronized() {
                        call_locked(cx, method, builtin, arguments)
                    } else {
                        (builtin.call)(cx, arguments)
                    }
                })
            })
        }
    }
}

/// # Safety
/// As for [`Builtin::call`].
#[cold]
unsafe fn call_locked(
    cx: &mut Cx,
    method: Method,
    builtin: &Builtin,
    arguments: *const Slot,
) -> Result<Slot> {
    let slot_types =
        parameter_types(method).flat_map(|ty| [ty, BasicType::Void].into_iter().take(ty.slots().into()));
    // SAFETY: the caller's contract.
    let values: Vec<Value> = slot_types
        .enumerate()
        .map(|(i, ty)| unsafe { Value::from_slot(cx, *arguments.add(i), ty) })
        .collect();
    let lock =
        if method.is_static() { None } else { values[0].object() }.unwrap_or_else(|| method.holder.root(cx));
    monitors::synchronized(cx, lock, |cx| {
        let slots: Vec<Slot> = values.iter().map(|value| value.to_slot(cx)).collect();
        // SAFETY: the slots have just been read, and unlocking is no safepoint.
        unsafe { (builtin.call)(cx, slots.as_ptr()) }
    })
}

fn parameter_types(method: Method) -> impl Iterator<Item = BasicType> {
    let receiver = (!method.is_static()).then_some(BasicType::Reference);
    receiver.into_iter().chain(method.signature().parameters().map(|parameter| parameter.basic))
}

#[cold]
fn bind(method: Method) -> Option<&'static Builtin> {
    if !method.holder.loader.is_privileged() {
        return None;
    }
    let is_named =
        |signature: &&str| signature.as_bytes().strip_prefix(method.name.bytes()) == Some(&method.descriptor);
    let mut builtins = BUILTINS.iter().zip(1..);
    let (builtin, binding) =
        builtins.find(|(b, _)| method.holder.name == b.class && b.signatures.iter().any(is_named))?;
    let (parameters, result) = (builtin.types)();
    let suits = parameter_types(method).take(parameters.len()).eq(parameters.iter().copied());
    assert!(
        suits && result.is_none_or(|ty| ty == method.return_type),
        "the Rust types of {method} are wrong"
    );
    method.execution.store(binding, Relaxed);
    Some(builtin)
}
