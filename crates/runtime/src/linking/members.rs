//! Resolving fields and methods, and the checks that each instruction adds.

use super::pool::{CallKind, Callee, FieldAccess, PUT_IN_CONSTRUCTOR, PoolEntry, RECEIVER_CHECK, VOLATILE};
use super::{access, call_sites, handles};
use crate::loading::constraints;
use crate::metaspace::Dispatch;
use crate::{Class, Cx, Field, Method, Result, names, throw};

/// From this class-file version on, only an initialiser may write a final field.
pub(super) const STRICT_FINALS_VERSION: u16 = 53;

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
        constrain(cx, caller, field.holder, descriptor, || format!("field \"{}\"", field.name))?;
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
    let found = polymorphic.or_else(|| class.lookup_method(name, descriptor));
    let Some(method) = found.filter(|method| !method.is_constructor() || method.holder == class) else {
        return throw!(
            cx,
            NoSuchMethodError,
            "'{}'",
            names::method_signature(&class.to_string(), name, descriptor)
        );
    };
    // An array's `clone` is public, though it is `Object`'s.
    if let Some(caller) = caller.filter(|_| !(class.is_array() && method.name == "clone")) {
        access::check_member(cx, caller, class, method.holder, method.flags, || {
            format!("method '{method}'")
        })?;
        constrain(cx, caller, method.holder, &method.descriptor, || format!("method '{method}'"))?;
    }
    Ok(polymorphic.and_then(|declaration| handles::intrinsic(declaration, descriptor)).unwrap_or(method))
}

pub(super) fn constrain(
    cx: &mut Cx,
    user: Class,
    holder: Class,
    descriptor: &[u8],
    member: impl FnOnce() -> String,
) -> Result<()> {
    constraints::impose(descriptor, user.loader, holder.loader).or_else(|name| {
        let (name, mine, theirs) = (names::text(name), user.loader.describe(cx), holder.loader.describe(cx));
        throw!(
            cx,
            LinkageError,
            "loader constraint violation: when resolving {} the class loader {mine} of the current class, {user}, and \
             the class loader {theirs} for its defining class, {holder}, have different Class objects for the type \
             {name} used in the signature",
            member()
        )
    })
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

/// Resolves the field of an instruction in `caller`, and initialises a static one's class.
pub fn resolve_field(cx: &mut Cx, caller: Method, index: u16, access: FieldAccess) -> Result<Field> {
    let current = caller.holder;
    let field = match current.pool_entry(index).field() {
        Some(field) => field,
        None => {
            let member = current.body().pool().member_ref(index);
            let class = current.resolve_class(cx, member.class_index)?;
            link_field(cx, Some(current), class, &member.name, &member.descriptor)?
        }
    };
    let wants_static = matches!(access, FieldAccess::GetStatic | FieldAccess::PutStatic);
    let kind = if wants_static { "static" } else { "non-static" };
    if field.is_static() != wants_static {
        return throw!(cx, IncompatibleClassChangeError, "Expected {kind} field {field}");
    }
    let is_own = field.holder == current;
    let is_writable =
        !field.flags.is_final() || (is_own && current.body().version().major < STRICT_FINALS_VERSION);
    if matches!(access, FieldAccess::Put | FieldAccess::PutStatic) && !is_writable {
        let initializer = if wants_static { "<clinit>" } else { "<init>" };
        let update = format_args!("Update to {kind} final field {field} attempted from a different");
        if !is_own {
            return throw!(
                cx,
                IllegalAccessError,
                "{update} class ({current}) than the field's declaring class"
            );
        } else if caller.name != initializer {
            return throw!(
                cx,
                IllegalAccessError,
                "{update} method ({}) than the initializer method {initializer} ",
                caller.name
            );
        }
    }

    let when = |condition: bool, bits: u8| if condition { bits } else { 0 };
    let uses = if wants_static {
        field.holder.initialize(cx)?;
        when(
            field.holder.is_initialized(),
            FieldAccess::GetStatic as u8 | when(is_writable, FieldAccess::PutStatic as u8),
        )
    } else {
        FieldAccess::Get as u8
            | when(is_writable, FieldAccess::Put as u8)
            | when(is_writable || is_own, PUT_IN_CONSTRUCTOR)
    };
    let entry =
        PoolEntry::new(field.address(), uses | when(field.flags.is_volatile(), VOLATILE), field.offset);
    entry.merge_into(current.pool_cell(index));
    Ok(field)
}

/// Resolves the method of an instruction in `caller`, and initialises a static one's class.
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
        let entry = current.resolve_once(cx, cell, |cx| {
            call_sites::link_polymorphic(cx, current, method, &member.descriptor)
        })?;
        return Ok(entry.callee(kind).expect("the call is linked"));
    }

    let mut callee = Callee { method, appendix: None, receiver_check: None };
    let mut is_reusable = true;
    match kind {
        CallKind::Static => {
            method.holder.initialize(cx)?;
            is_reusable = method.holder.is_initialized();
        }
        CallKind::Special => {
            callee.method = special_target(cx, current, class, method)?;
            is_reusable = callee.method == method;
        }
        CallKind::Interface if method.holder != class || method.dispatch() != Dispatch::Interface => {
            callee.receiver_check = Some(class);
        }
        CallKind::Virtual | CallKind::Interface => {}
    }
    if polymorphic != Some(method) {
        let uses = if is_reusable { kind.bit() } else { 0 };
        let (check, payload) =
            callee.receiver_check.map_or((0, 0), |class| (RECEIVER_CHECK, class.address() >> 8));
        PoolEntry::new(method.address(), uses | check, payload).merge_into(cell);
    }
    Ok(callee)
}

/// A call of a superclass's method starts its search at the direct superclass, whichever one it names.
pub(super) fn special_target(cx: &mut Cx, current: Class, class: Class, method: Method) -> Result<Method> {
    if method.is_constructor() || method.flags.is_private() {
        return Ok(method);
    }
    special_search_start(current, class).select_special(cx, method)
}

pub(super) fn special_search_start(current: Class, class: Class) -> Class {
    let is_super_call = !class.is_interface() && class != current && current.is_subtype_of(class);
    current.superclass.filter(|_| is_super_call).unwrap_or(class)
}
