//! The primitives under method handles.
//!
//! A method handle runs a *lambda form*, which the class library compiles to bytecode. The VM supplies only the
//! [`HandleIntrinsic`]s, which go from a handle to its form's method, and from a `MemberName` to its target.

use classfile::{AccessFlags, BasicType, MethodDescriptor};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::metaspace::{HandleIntrinsic, MethodKind, MethodLink};
use crate::{Class, Cx, KnownField, Method, Object, Raw, Result, Slot, calls, exceptions, vm};

pub(super) const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";
const METHOD_HANDLE: &str = "java/lang/invoke/MethodHandle";
const RESOLVED_METHOD_NAME: &str = "java/lang/invoke/ResolvedMethodName";

/// `MethodHandle.form`.
pub static FORM: KnownField<Object> = KnownField::new(METHOD_HANDLE, "form");
/// `LambdaForm.vmentry`, a `MemberName`.
pub static FORM_ENTRY: KnownField<Object> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
/// `MemberName.method`, a `ResolvedMethodName`.
pub static RESOLVED_METHOD: KnownField<Object> = KnownField::new("java/lang/invoke/MemberName", "method");
/// The address of the [`Method`] that a `ResolvedMethodName` stands for.
pub static TARGET: KnownField<u32> = KnownField::new(RESOLVED_METHOD_NAME, "vmtarget");
/// The mirror of that method's class, which keeps it loaded.
pub static TARGET_HOLDER: KnownField<Object> = KnownField::new(RESOLVED_METHOD_NAME, "vmholder");

type IntrinsicKey = (HandleIntrinsic, Vec<u8>);
pub(crate) type Intrinsics = FxHashMap<IntrinsicKey, Method>;
pub(crate) static INTRINSICS: Mutex<Intrinsics> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// The method that a resolved `MemberName` stands for.
#[inline]
pub fn target_of(member_name: Raw<'_>) -> Option<Method> {
    resolved_target(member_name.get_ref(&RESOLVED_METHOD)?)
}

/// The method that a `ResolvedMethodName` stands for.
#[inline]
pub fn resolved_target(resolved: Raw<'_>) -> Option<Method> {
    // SAFETY: the object keeps its method alive.
    unsafe { Method::from_address(resolved.get(&TARGET)) }
}

/// The method that runs a method handle.
#[inline]
pub fn entry_of(handle: Raw<'_>) -> Option<Method> {
    target_of(handle.get_ref(&FORM)?.get_ref(&FORM_ENTRY)?)
}

/// The signature-polymorphic method that the class declares with this name (JVMS 2.9.3).
pub fn polymorphic_declaration(class: Class, name: &[u8]) -> Option<Method> {
    if class.name != METHOD_HANDLE && class.name != "java/lang/invoke/VarHandle" {
        return None;
    }
    class.methods.pointers().find(|method| {
        *method.name == *name
            && method.flags.contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
            && method.descriptor.starts_with(b"([Ljava/lang/Object;)")
    })
}

/// The method for calls of a polymorphic declaration with this descriptor, if it is one of the VM's primitives.
pub fn intrinsic(declaration: Method, descriptor: &[u8]) -> Option<Method> {
    let intrinsic = match declaration.name.bytes() {
        b"invokeBasic" => HandleIntrinsic::InvokeBasic,
        b"linkToStatic" => HandleIntrinsic::LinkToStatic,
        b"linkToSpecial" => HandleIntrinsic::LinkToSpecial,
        b"linkToVirtual" => HandleIntrinsic::LinkToVirtual,
        b"linkToInterface" => HandleIntrinsic::LinkToInterface,
        b"linkToNative" => HandleIntrinsic::LinkToNative,
        _ => return None,
    };
    let mut table = INTRINSICS.lock();
    Some(*table.entry((intrinsic, erase(descriptor))).or_insert_with_key(|(_, erased)| {
        let (holder, flags) = (declaration.holder, declaration.flags - AccessFlags::VARARGS);
        let link =
            MethodLink::new(holder, declaration.index, flags, declaration.name, holder.arena.symbol(erased));
        holder.arena.store(MethodLink { kind: MethodKind::Handle(intrinsic), ..link })
    }))
}

/// The descriptor with `Object` for every reference, and `int` for everything narrower.
fn erase(descriptor: &[u8]) -> Vec<u8> {
    let erased = |ty: BasicType| match ty {
        BasicType::Reference => "Ljava/lang/Object;",
        BasicType::Long => "J",
        BasicType::Float => "F",
        BasicType::Double => "D",
        BasicType::Void => "V",
        _ => "I",
    };
    let descriptor = MethodDescriptor(descriptor);
    let parameters: String = descriptor.parameters().map(|parameter| erased(parameter.basic)).collect();
    format!("({parameters}){}", erased(descriptor.return_type().basic)).into_bytes()
}

/// The method that a call of an intrinsic goes on to, with the same slots. Unless it throws, this is no safepoint.
///
/// # Safety
/// As for [`calls::invoke`].
#[inline]
unsafe fn intrinsic_target(
    cx: &mut Cx,
    method: Method,
    intrinsic: HandleIntrinsic,
    arguments: *const Slot,
) -> Result<Method> {
    // SAFETY: the first argument of each intrinsic but `linkToStatic` is a reference, and so is the last of each `linkTo`.
    let reference = |slot: u16| unsafe { cx.raw(*arguments.add(slot.into()) as u32) };
    let linked = || reference(method.argument_slots - 1).and_then(target_of);
    let (target, receiver) = match intrinsic {
        HandleIntrinsic::InvokeBasic => (reference(0).and_then(entry_of), None),
        HandleIntrinsic::LinkToStatic => (linked(), None),
        HandleIntrinsic::LinkToSpecial => (reference(0).and(linked()), None),
        HandleIntrinsic::LinkToVirtual | HandleIntrinsic::LinkToInterface => {
            (reference(0).and(linked()), reference(0).map(Raw::class))
        }
        HandleIntrinsic::LinkToNative => unreachable!("a C function is no method"),
    };
    match (target, receiver) {
        (None, _) => Err(exceptions::null_pointer(cx)),
        (Some(target), None) => Ok(target),
        (Some(target), Some(receiver)) => receiver.select(cx, target),
    }
}

/// # Safety
/// As for [`calls::invoke`].
pub(crate) unsafe fn call_intrinsic(
    cx: &mut Cx,
    method: Method,
    intrinsic: HandleIntrinsic,
    arguments: *const Slot,
) -> Result<Slot> {
    // SAFETY: the class library has checked the types, and the target ignores a trailing `MemberName`.
    unsafe {
        if intrinsic == HandleIntrinsic::LinkToNative {
            return vm().natives.call_foreign(cx, method, arguments);
        }
        let target = intrinsic_target(cx, method, intrinsic, arguments)?;
        calls::invoke(cx, target, arguments)
    }
}
