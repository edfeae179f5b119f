//! What pool entries have resolved to, or plainly will, for a compiler.
//!
//! Nothing here loads or initialises a class, runs Java code, throws, or changes the pool. Where
//! resolution would have to do any of that, the answer is `None`.

use classfile::AccessFlags;

use super::members::{STRICT_FINALS_VERSION, special_search_start};
use super::pool::{CallKind, Callee, FieldAccess};
use super::{access, handles};
use crate::loading::constraints;
use crate::metaspace::Dispatch;
use crate::{Class, Cx, Field, Method};

/// The class of a `Class` entry in the pool of `current`.
pub fn class(cx: &Cx, current: Class, index: u16) -> Option<Class> {
    let entry = current.pool_entry(index);
    entry.class().or_else(|| {
        let name = current.body().pool().class_name(index);
        let class =
            if name == current.body().name() { current } else { current.loader.find_loaded(&name)? };
        (!entry.has_failed() && access::obstacle(cx, current, class).is_none()).then_some(class)
    })
}

/// The field of an instruction in `caller`. The class of a static one may still need initialising.
pub fn field(cx: &Cx, caller: Method, index: u16, access: FieldAccess) -> Option<Field> {
    let current = caller.holder;
    let field = current.pool_entry(index).field().or_else(|| {
        let member = current.body().pool().member_ref(index);
        let referenced = class(cx, current, member.class_index)?;
        let field = referenced.lookup_field(&member.name, &member.descriptor)?;
        is_usable(current, referenced, field.holder, field.flags, &field.descriptor).then_some(field)
    })?;
    let is_static = matches!(access, FieldAccess::GetStatic | FieldAccess::PutStatic);
    let may_write = || {
        let is_initializer = caller.name == if is_static { "<clinit>" } else { "<init>" };
        let is_lax = current.body().version().major < STRICT_FINALS_VERSION;
        !field.flags.is_final() || (field.holder == current && (is_initializer || is_lax))
    };
    let is_read = matches!(access, FieldAccess::Get | FieldAccess::GetStatic);
    (field.is_static() == is_static && (is_read || may_write())).then_some(field)
}

/// What an invoke instruction in `current` calls. The class of a static method may still need initialising.
pub fn callee(cx: &Cx, current: Class, index: u16, kind: CallKind) -> Option<Callee> {
    let entry = current.pool_entry(index);
    if let linked @ Some(_) = entry.callee(kind) {
        return linked;
    }
    let member = current.body().pool().member_ref(index);
    let referenced = class(cx, current, member.class_index)?;
    if referenced.is_interface() != member.is_interface
        || handles::polymorphic_declaration(referenced, &member.name).is_some()
    {
        return None;
    }
    let mut method = entry.method().or_else(|| {
        let method = referenced.lookup_method(&member.name, &member.descriptor)?;
        let is_inherited_constructor = method.is_constructor() && method.holder != referenced;
        (!is_inherited_constructor
            && is_usable(current, referenced, method.holder, method.flags, &method.descriptor))
        .then_some(method)
    })?;
    if kind == CallKind::Special && !method.is_constructor() && !method.flags.is_private() {
        let found = special_search_start(current, referenced).lookup_method(&member.name, &member.descriptor);
        // Choosing among inherited default methods can fail.
        method = found.filter(|found| !found.holder.is_interface() || found.holder == referenced)?;
    }
    let needs_check = kind == CallKind::Interface
        && (method.holder != referenced || method.dispatch() != Dispatch::Interface);
    let callee = Callee { method, appendix: None, receiver_check: needs_check.then_some(referenced) };
    (method.is_static() == (kind == CallKind::Static)).then_some(callee)
}

/// Whether a member is accessible, and using it imposes no loader constraint.
fn is_usable(
    current: Class,
    referenced: Class,
    holder: Class,
    flags: AccessFlags,
    descriptor: &[u8],
) -> bool {
    let are_nestmates = || current.nest_host.load().is_some_and(|host| holder.nest_host.load() == Some(host));
    (access::is_open_to(current, referenced, holder, flags) || (flags.is_private() && are_nestmates()))
        && (current.loader == holder.loader || !constraints::can_be_ambiguous(descriptor))
}
