//! `MemberName`: the class library's symbolic reference to a member, from which it builds method handles.
//!
//! Resolving one stores the member in it, and rewrites its class and flags to say how the member is really
//! reached: a virtual call of a final method, for one, becomes a special call.

use classfile::{BasicType, FieldType, ReferenceKind, VmAnnotations};

use super::{CallKind, handles, members};
use crate::loading::Fingerprint;
use crate::metaspace::{Dispatch, MethodKind, Symbol};
use crate::{Class, Cx, Field, Handle, KnownClass, KnownField, Method, Object, Raw, Result, throw, vm};

const MEMBER_NAME: &str = "java/lang/invoke/MemberName";
const METHOD_TYPE: &str = "java/lang/invoke/MethodType";

static CLASS: KnownField<Object> = KnownField::new(MEMBER_NAME, "clazz");
static NAME: KnownField<Object> = KnownField::new(MEMBER_NAME, "name");
static TYPE: KnownField<Object> = KnownField::new(MEMBER_NAME, "type");
static FLAGS: KnownField<i32> = KnownField::new(MEMBER_NAME, "flags");
/// The address of the [`Field`] that a resolved name stands for.
static FIELD: KnownField<u32> = KnownField::new(MEMBER_NAME, "vmfield");
static RETURN_TYPE: KnownField<Object> = KnownField::new(METHOD_TYPE, "rtype");
static PARAMETER_TYPES: KnownField<Object> = KnownField::new(METHOD_TYPE, "ptypes");
static RESOLVED_METHOD_NAME: KnownClass = KnownClass::new("java/lang/invoke/ResolvedMethodName");

// The flags, above the member's modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const HIDDEN: i32 = 1 << 22;
const KIND_SHIFT: u32 = 24;

/// How the member is reached, if the flags say.
pub fn reference_kind(name: Raw<'_>) -> Option<ReferenceKind> {
    ReferenceKind::from_code((name.get(&FLAGS) >> KIND_SHIFT) as u8 & 0xF)
}

/// The field that a resolved name stands for.
pub fn field_of(name: Raw<'_>) -> Option<Field> {
    // SAFETY: the name's class keeps the field alive.
    unsafe { Field::from_address(name.get(&FIELD)) }
}

/// The flags that describe a method, whichever way it is reached.
pub fn method_flags(method: Method) -> i32 {
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitive = method.annotations().contains(VmAnnotations::CALLER_SENSITIVE);
    i32::from(method.flags.bits()) | sort | if sensitive { CALLER_SENSITIVE } else { 0 }
}

/// The flags that describe the method of a stack frame.
pub fn frame_flags(method: Method) -> i32 {
    method_flags(method) | if method.is_hidden() { HIDDEN } else { 0 }
}

/// A new `ResolvedMethodName`.
pub fn resolved_method_name(cx: &mut Cx, method: Method) -> Result<Handle> {
    let class = RESOLVED_METHOD_NAME.initialized(cx)?;
    let resolved = cx.new_object(class)?;
    cx.get(resolved).set(&handles::TARGET, method.address());
    cx.get(resolved).set_ref(&handles::TARGET_HOLDER, method.holder.mirror(cx));
    Ok(resolved)
}

/// Makes the name stand for a method, as a call that names its own class would reach it.
pub fn bind_method(cx: &mut Cx, name: Handle, method: Method) -> Result<()> {
    bind_call(cx, name, method, method.holder, false)
}

fn bind_call(cx: &mut Cx, name: Handle, method: Method, named: Class, is_special: bool) -> Result<()> {
    let holder = method.holder;
    let is_bound =
        method.dispatch() == Dispatch::Direct || method.flags.is_final() || holder.flags.is_final();
    let (kind, class) = match (holder.is_interface(), named.is_interface()) {
        _ if method.is_static() => (ReferenceKind::InvokeStatic, holder),
        _ if is_special || is_bound => (ReferenceKind::InvokeSpecial, holder),
        (true, true) => (ReferenceKind::InvokeInterface, holder),
        (true, false) => (ReferenceKind::InvokeVirtual, named),
        (false, _) => (ReferenceKind::InvokeVirtual, holder),
    };
    let resolved = resolved_method_name(cx, method)?;
    let name = cx.get(name);
    name.set_ref(&handles::RESOLVED_METHOD, cx.get(resolved));
    name.set_ref(&CLASS, class.mirror(cx));
    name.set(&FLAGS, method_flags(method) | (kind as i32) << KIND_SHIFT);
    Ok(())
}

/// Makes the name stand for reading or writing a field.
pub fn bind_field(cx: &Cx, name: Raw<'_>, field: Field, is_write: bool) {
    let kind = match (field.is_static(), is_write) {
        (false, false) => ReferenceKind::GetField,
        (false, true) => ReferenceKind::PutField,
        (true, false) => ReferenceKind::GetStatic,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trusted = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    name.set(&FIELD, field.address());
    name.set_ref(&CLASS, field.holder.mirror(cx));
    name.set(&FLAGS, i32::from(field.flags.bits()) | IS_FIELD | trusted | (kind as i32) << KIND_SHIFT);
}

/// Fills in the simple name and the type of a resolved name that lacks them. The type is left as a descriptor.
pub fn expand(cx: &mut Cx, name: Handle) -> Result<()> {
    let (simple_name, descriptor) = match (handles::target_of(cx.get(name)), field_of(cx.get(name))) {
        (Some(method), _) => (method.name, method.descriptor),
        (_, Some(field)) => (field.name, field.descriptor),
        _ => return throw!(cx, InternalError, "nothing to expand"),
    };
    fill_blanks(cx, name, [(&NAME, simple_name), (&TYPE, descriptor)])
}

/// Gives each of an object's fields that is null its text, as an interned `String`.
pub fn fill_blanks(cx: &mut Cx, object: Handle, texts: [(&KnownField<Object>, Symbol); 2]) -> Result<()> {
    for (field, text) in texts {
        if cx.get(object).get_ref(field).is_none() {
            let text = cx.intern_text(&text)?;
            cx.get(object).set_ref(field, cx.get(text));
        }
    }
    Ok(())
}

/// Resolves a name as an instruction in `caller` would. With no caller, neither access nor loader
/// constraints are checked. Access to a field is for the class library to check.
pub fn resolve(cx: &mut Cx, handle: Handle, caller: Option<Class>) -> Result<()> {
    let object = cx.get(handle);
    if handles::target_of(object).is_some() || field_of(object).is_some() {
        return Ok(());
    }
    let (Some(class), Some(name), Some(ty), Some(kind)) =
        (object.get_ref(&CLASS), object.get_ref(&NAME), object.get_ref(&TYPE), reference_kind(object))
    else {
        return throw!(cx, IllegalArgumentException, "nothing to resolve");
    };
    let (class, name, descriptor) = (Class::of_mirror(class), name.to_modified_utf8(), descriptor_of(ty));
    class.link(cx)?;
    if kind.is_field() {
        let field = members::link_field(cx, None, class, &name, &descriptor)?;
        if let Some(caller) = caller.filter(|_| FieldType::new(&descriptor).basic == BasicType::Reference) {
            super::agreement::on_field(cx, caller, field)?;
        }
        let is_write = matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic);
        bind_field(cx, cx.get(handle), field, is_write);
        return Ok(());
    }
    let method = resolve_method(cx, caller, class, &name, &descriptor, kind)?;
    bind_call(cx, handle, method, class, kind == ReferenceKind::InvokeSpecial)
}

fn resolve_method(
    cx: &mut Cx,
    caller: Option<Class>,
    class: Class,
    name: &[u8],
    descriptor: &[u8],
    kind: ReferenceKind,
) -> Result<Method> {
    if matches!(kind, ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface) {
        members::check_holder_kind(cx, class, kind == ReferenceKind::InvokeInterface)?;
    }
    let method = members::link_method(cx, caller, class, name, descriptor)?;
    // The class library makes its own invokers for `MethodHandle.invoke` and its kin.
    let needs_invoker =
        method.kind == MethodKind::Native && handles::polymorphic_declaration(class, name).is_some();
    if needs_invoker || name == b"<clinit>" {
        return throw!(cx, NoSuchMethodError, "method resolution failed");
    }
    members::check_staticness(cx, method, kind == ReferenceKind::InvokeStatic)?;
    if kind != ReferenceKind::InvokeSpecial {
        return Ok(method);
    }
    let target =
        members::select_callee(cx, caller.unwrap_or(class), class, method, CallKind::Special)?.method;
    if target.flags.is_abstract() {
        return throw!(cx, AbstractMethodError, "'{target}'");
    }
    Ok(target)
}

/// A hash of the member that a `MemberName` names, and of how it is used.
pub fn fingerprint(name: Raw<'_>) -> Fingerprint {
    let class = Class::of_mirror(name.get_ref(&CLASS).expect("the name is resolved"));
    let texts = [&NAME, &TYPE].map(|field| name.get_ref(field).map(descriptor_of).unwrap_or_default());
    texts.iter().fold(class.fingerprint.and(&name.get(&FLAGS).to_le_bytes()), |hash, text| hash.and(text))
}

/// The return type of a `MethodType`.
pub fn return_type(ty: Raw<'_>) -> Class {
    Class::of_mirror(ty.get_ref(&RETURN_TYPE).expect("a type is not null"))
}

/// The descriptor of a `Class`, a `MethodType`, or a `String` that already is one.
pub fn descriptor_of(ty: Raw<'_>) -> Vec<u8> {
    let of_mirror =
        |mirror: Option<Raw<'_>>| Class::of_mirror(mirror.expect("a type is not null")).descriptor();
    if ty.class() == vm().classes().class {
        return of_mirror(Some(ty));
    } else if ty.class() == vm().classes().string {
        return ty.to_modified_utf8();
    }
    let mut descriptor = vec![b'('];
    descriptor.extend(ty.get_ref(&PARAMETER_TYPES).into_iter().flat_map(Raw::references).flat_map(of_mirror));
    descriptor.push(b')');
    descriptor.extend(of_mirror(ty.get_ref(&RETURN_TYPE)));
    descriptor
}
