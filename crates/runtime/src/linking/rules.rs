//! The rules for using a field or method, as questions with no side effect.
//!
//! Resolution turns a refusal into the error that the specification names, and foresight into "unknown".

use super::pool::{CallKind, Callee, FieldAccess};
use super::select::Failure;
use crate::metaspace::ClassTraits;
use crate::metaspace::Dispatch;
use crate::{Class, Field, Method};

/// Why an instruction may not use a field that it has access to.
pub(super) enum FieldMisuse {
    WrongStaticness,
    FinalOfAnotherClass,
    FinalOutsideInitializer,
}

pub(super) fn check_field_use(caller: Method, field: Field, access: FieldAccess) -> Result<(), FieldMisuse> {
    if field.is_static() != matches!(access, FieldAccess::GetStatic | FieldAccess::PutStatic) {
        Err(FieldMisuse::WrongStaticness)
    } else if matches!(access, FieldAccess::Get | FieldAccess::GetStatic)
        || is_freely_writable(caller.holder, field)
    {
        Ok(())
    } else if field.holder != caller.holder {
        Err(FieldMisuse::FinalOfAnotherClass)
    } else if caller.name != initializer_of(field) {
        Err(FieldMisuse::FinalOutsideInitializer)
    } else {
        Ok(())
    }
}

/// Whether every method of `current` may write the field.
pub(super) fn is_freely_writable(current: Class, field: Field) -> bool {
    !field.flags.is_final() || (field.holder == current && current.traits.contains(ClassTraits::LAX_FINALS))
}

/// The name of the methods that may write a final field.
pub(super) fn initializer_of(field: Field) -> &'static str {
    if field.is_static() { "<clinit>" } else { "<init>" }
}

/// The method that a name means in `class`. Constructors are not inherited.
pub(super) fn find_method(class: Class, name: &[u8], descriptor: &[u8]) -> Option<Method> {
    class.lookup_method(name, descriptor).filter(|method| !method.is_constructor() || method.holder == class)
}

/// An array's `clone` is public, though it is `Object`'s.
pub(super) fn is_array_clone(class: Class, method: Method) -> bool {
    class.is_array() && method.name == "clone"
}

/// What an instruction in `current` calls when it names `method` in `class`.
pub(super) fn callee(
    current: Class,
    class: Class,
    method: Method,
    kind: CallKind,
) -> Result<Callee, Failure> {
    let is_special = kind == CallKind::Special;
    let is_implied_by_dispatch = method.holder == class && method.dispatch() == Dispatch::Interface;
    Ok(Callee {
        method: if is_special { special_target(current, class, method)? } else { method },
        appendix: None,
        receiver_check: (kind == CallKind::Interface && !is_implied_by_dispatch).then_some(class),
        checks_against_caller: is_special && current.is_interface() && !method.is_constructor(),
    })
}

/// A call of a superclass's method starts its search at the direct superclass, whichever one it names.
fn special_target(current: Class, class: Class, method: Method) -> Result<Method, Failure> {
    if method.is_constructor() || method.flags.is_private() {
        return Ok(method);
    }
    let is_super_call = !class.is_interface() && class != current && current.is_subtype_of(class);
    current.superclass.filter(|_| is_super_call).unwrap_or(class).select_special(method)
}
