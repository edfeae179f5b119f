//! What pool entries have resolved to, or plainly will, for a compiler.
//!
//! Nothing here loads or initialises a class, runs Java code, throws, or changes the pool. Where
//! resolution would have to do any of that, the answer is `None`.

use classfile::{AccessFlags, Constant};

use super::pool::{CallKind, Callee, FieldAccess};
use super::{access, handles, rules};
use crate::loading::constraints;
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
    rules::check_field_use(caller, field, access).is_ok().then_some(field)
}

/// Whether bytecode may write a final field after its initialiser has, as an old class file may.
pub fn may_be_reassigned(field: Field) -> bool {
    const PUTSTATIC: u8 = 0xB3;
    const PUTFIELD: u8 = 0xB5;
    if !rules::is_freely_writable(field.holder, field) {
        return false;
    }
    let (body, opcode) = (field.holder.body(), if field.is_static() { PUTSTATIC } else { PUTFIELD });
    let names_field = |operand: &[u8; 2]| {
        let index = u16::from_be_bytes(*operand);
        matches!(body.pool().constant(index), Constant::Field(member) if *member.name == *field.name)
    };
    // Searching is much quicker than decoding, and a false match only forgoes an optimisation.
    let writes = |code: &[u8]| {
        memchr::memchr_iter(opcode, code).any(|at| code[at + 1..].first_chunk().is_some_and(names_field))
    };
    let mut others =
        field.holder.methods.pointers().filter(|method| method.name != rules::initializer_of(field));
    others.any(|method| method.code().is_some_and(|code| writes(code.bytes())))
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
    let method = entry.method().or_else(|| {
        rules::find_method(referenced, &member.name, &member.descriptor).filter(|&method| {
            rules::is_array_clone(referenced, method)
                || is_usable(current, referenced, method.holder, method.flags, &method.descriptor)
        })
    })?;
    rules::callee(current, referenced, method, kind)
        .ok()
        .filter(|_| method.is_static() == (kind == CallKind::Static))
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
