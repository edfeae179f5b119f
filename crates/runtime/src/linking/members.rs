//! Resolving fields and methods, and the checks that each instruction adds.

use std::sync::atomic::AtomicU64;

use super::pool::{
    CALLER_CHECK, CallKind, Callee, FieldAccess, PUT_IN_CONSTRUCTOR, PoolEntry, RECEIVER_CHECK, VOLATILE,
};
use super::rules::{self, FieldMisuse};
use super::{access, agreement, call_sites, handles};
use crate::{Class, Cx, Field, Method, Result, names, throw};

/// Finds the field that `caller` means by a name in `class`, and checks that it may use it. With no caller,
/// nothing is checked.
pub fn link_field(
    cx: &mut Cx,
    caller: Option<Class>,
    class: Class,
    name: &[u8],
    descriptor: &[u8],
) -> Result<Field> {
    let Some(field) = class.lookup_field(name, descriptor) else {
        let (name, ty) = (names::text(name), classfile::FieldType::new(descriptor));
        return throw!(cx, NoSuchFieldError, "Class {class} does not have member field '{ty} {name}'");
    };
    if let Some(caller) = caller {
        access::check_member(cx, caller, class, field.holder, field.flags, || format!("field {field}"))?;
        agreement::on_field(cx, caller, field)?;
    }
    Ok(field)
}

/// Finds the method that `caller` means by a name in `class`, and checks that it may use it. With no caller,
/// nothing is checked. For a signature-polymorphic method this gives the intrinsic, or else the declaration.
pub fn link_method(
    cx: &mut Cx,
    caller: Option<Class>,
    class: Class,
    name: &[u8],
    descriptor: &[u8],
) -> Result<Method> {
    let polymorphic = handles::polymorphic_declaration(class, name);
    let Some(method) = polymorphic.or_else(|| rules::find_method(class, name, descriptor)) else {
        return throw!(
            cx,
            NoSuchMethodError,
            "'{}'",
            names::method_signature(&class.to_string(), name, descriptor)
        );
    };
    if let Some(caller) = caller.filter(|_| !rules::is_array_clone(class, method)) {
        access::check_member(cx, caller, class, method.holder, method.flags, || {
            format!("method '{method}'")
        })?;
        agreement::on_call(cx, caller, method)?;
    }
    Ok(polymorphic.and_then(|declaration| handles::intrinsic(declaration, descriptor)).unwrap_or(method))
}

pub(super) fn check_holder_kind(cx: &mut Cx, class: Class, expects_interface: bool) -> Result<()> {
    match (class.is_interface(), expects_interface) {
        (true, false) => {
            throw!(cx, IncompatibleClassChangeError, "Found interface {class}, but class was expected")
        }
        (false, true) => {
            throw!(cx, IncompatibleClassChangeError, "Found class {class}, but interface was expected")
        }
        _ => Ok(()),
    }
}

pub(super) fn check_staticness(cx: &mut Cx, method: Method, expects_static: bool) -> Result<()> {
    match (method.is_static(), expects_static) {
        (false, true) => throw!(cx, IncompatibleClassChangeError, "Expected static method '{method}'"),
        (true, false) => throw!(cx, IncompatibleClassChangeError, "Expecting non-static method '{method}'"),
        _ => Ok(()),
    }
}

/// Finds the field that an entry of `current`'s pool names. The entry then [has](PoolEntry::field) it.
pub fn resolve_field(cx: &mut Cx, current: Class, index: u16) -> Result<Field> {
    if let Some(field) = current.pool_entry(index).field() {
        return Ok(field);
    }
    let member = current.body().pool().member_ref(index);
    let class = current.resolve_class(cx, member.class_index)?;
    let field = link_field(cx, Some(current), class, &member.name, &member.descriptor)?;
    allow_uses(current, current.pool_cell(index), field);
    Ok(field)
}

/// Checks a use in `caller` of the field in a resolved pool `cell`, and initialises a static one's class.
pub fn use_field(cx: &mut Cx, caller: Method, cell: &AtomicU64, access: FieldAccess) -> Result<()> {
    let field = PoolEntry::load(cell).field().expect("the entry is resolved");
    rules::check_field_use(caller, field, access)
        .or_else(|misuse| refuse_field(cx, caller, field, misuse))?;
    if field.is_static() {
        field.holder.initialize(cx)?;
        allow_uses(caller.holder, cell, field);
    }
    Ok(())
}

/// Records the field, and each use of it that needs no further check.
pub(super) fn allow_uses(current: Class, cell: &AtomicU64, field: Field) {
    let (is_own, is_writable) = (field.holder == current, rules::is_freely_writable(current, field));
    let uses = if field.is_static() {
        when(
            field.holder.is_initialized(),
            FieldAccess::GetStatic as u8 | when(is_writable, FieldAccess::PutStatic as u8),
        )
    } else {
        FieldAccess::Get as u8
            | when(is_writable, FieldAccess::Put as u8)
            | when(is_writable || is_own, PUT_IN_CONSTRUCTOR)
    };
    PoolEntry::new(field.address(), uses | when(field.flags.is_volatile(), VOLATILE), field.offset)
        .merge_into(cell);
}

fn when(condition: bool, bits: u8) -> u8 {
    if condition { bits } else { 0 }
}

fn refuse_field(cx: &mut Cx, caller: Method, field: Field, misuse: FieldMisuse) -> Result<()> {
    let (kind, other_kind) =
        if field.is_static() { ("static", "non-static") } else { ("non-static", "static") };
    let update = format_args!("Update to {kind} final field {field} attempted from a different");
    match misuse {
        FieldMisuse::WrongStaticness => {
            throw!(cx, IncompatibleClassChangeError, "Expected {other_kind} field {field}")
        }
        FieldMisuse::FinalOfAnotherClass => {
            throw!(
                cx,
                IllegalAccessError,
                "{update} class ({}) than the field's declaring class",
                caller.holder
            )
        }
        FieldMisuse::FinalOutsideInitializer => {
            let (name, initializer) = (caller.name, rules::initializer_of(field));
            throw!(
                cx,
                IllegalAccessError,
                "{update} method ({name}) than the initializer method {initializer} "
            )
        }
    }
}

/// Resolves the method of an instruction in `caller`. A static one's class may still need [initialising](use_static).
pub fn resolve_call(cx: &mut Cx, caller: Method, index: u16, kind: CallKind) -> Result<Callee> {
    let current = caller.holder;
    let (cell, member) = (current.pool_cell(index), current.body().pool().member_ref(index));
    let entry = PoolEntry::load(cell);
    if let Some(callee) = entry.callee(kind) {
        return Ok(callee);
    }
    let class = current.resolve_class(cx, member.class_index)?;
    check_holder_kind(cx, class, member.is_interface)?;
    let polymorphic = handles::polymorphic_declaration(class, &member.name);
    let method = match entry.method().filter(|_| polymorphic.is_none()) {
        Some(method) => method,
        None => link_method(cx, Some(current), class, &member.name, &member.descriptor)?,
    };
    check_staticness(cx, method, kind == CallKind::Static)?;
    if polymorphic == Some(method) && kind == CallKind::Virtual {
        let entry = current.resolve_once(cx, index, cell, |cx| {
            call_sites::link_polymorphic(cx, current, method, &member.descriptor)
        })?;
        return Ok(entry.callee(kind).expect("the call is linked"));
    }

    let callee = select_callee(cx, current, class, method, kind)?;
    if polymorphic != Some(method) {
        let is_reusable =
            callee.method == method && (kind != CallKind::Static || method.holder.is_initialized());
        let checks = when(callee.receiver_check.is_some(), RECEIVER_CHECK)
            | when(callee.checks_against_caller, CALLER_CHECK);
        let payload = callee.receiver_check.map_or(0, |class| class.address() >> 8);
        PoolEntry::new(method.address(), when(is_reusable, kind.bit()) | checks, payload).merge_into(cell);
    }
    Ok(callee)
}

/// Initialises the class of the static method in a pool `cell`, and lets later calls go to it at once. `None` unless
/// the cell has been resolved to such a method.
pub fn use_static(cx: &mut Cx, cell: &AtomicU64) -> Result<Option<Callee>> {
    let entry = PoolEntry::load(cell);
    // A signature-polymorphic call has a static adapter.
    let is_static = |method: &Method| method.is_static() && entry.callee(CallKind::Virtual).is_none();
    let Some(method) = entry.method().filter(is_static) else { return Ok(None) };
    method.holder.initialize(cx)?;
    let ready = PoolEntry::new(method.address(), CallKind::Static.bit(), 0);
    if method.holder.is_initialized() {
        ready.merge_into(cell);
    }
    Ok(ready.callee(CallKind::Static))
}

/// What an instruction in `current` calls when it names `method` in `class`.
pub(super) fn select_callee(
    cx: &mut Cx,
    current: Class,
    class: Class,
    method: Method,
    kind: CallKind,
) -> Result<Callee> {
    rules::callee(current, class, method, kind).map_err(|failure| class.report(cx, method, failure))
}
