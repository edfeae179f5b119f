//! Constant pool entries, as far as they are known without running Java code.

use classfile::{BasicType, Constant as Entry, FieldType};
use optimizer::ir::{Constant, Kind};
use optimizer::world::{self, CallInfo, Invocation, Linkage};
use runtime::linking::{CallKind, Callee, FieldAccess, foresight, linked_call_site, preparation};
use runtime::metaspace::Dispatch;
use runtime::objects::boxes;
use runtime::{Class, Cx, Field, Method};

use super::{Found, Ids};

/// Resolves a string that is interned already. To intern one before its `ldc` has run could change what `intern()`
/// returns.
pub(super) fn foresee_constant(cx: &mut Cx, current: Class, index: u16) {
    if matches!(current.body().pool().constant(index), Entry::String(text) if cx.interned(&text).is_some()) {
        prepare_constant(cx, current, index);
    }
}

/// Resolves a string, or a class that needs no loader's help.
pub fn prepare_constant(cx: &mut Cx, current: Class, index: u16) {
    match current.body().pool().constant(index) {
        _ if current.pool.get().get(usize::from(current.body().link_slot(index))).is_none() => {}
        _ if current.pool_entry(index).is_resolved() => {}
        Entry::String(_) => _ = preparation::quietly(cx, |cx| current.resolve_constant(cx, index).map(drop)),
        Entry::Class(_) => _ = preparation::class(cx, current, index),
        _ => {}
    }
}

pub fn constant(cx: &Cx, current: Class, index: u16) -> Option<Found<'_>> {
    let ty = match current.body().pool().constant(index) {
        Entry::Integer(value) => return Some(Found::Plain(Constant::Int(value))),
        Entry::Long(value) => return Some(Found::Plain(Constant::Long(value))),
        Entry::Float(value) => return Some(Found::Plain(Constant::Float(value.to_bits()))),
        Entry::Double(value) => return Some(Found::Plain(Constant::Double(value.to_bits()))),
        Entry::Class(_) => return Some(Found::Object(foresight::class(cx, current, index)?.mirror(cx))),
        Entry::Dynamic(dynamic) => FieldType::new(&dynamic.descriptor).basic,
        _ => BasicType::Reference,
    };
    let object = current.retained(cx, current.pool_entry(index).retained()?);
    Some(match Kind::of(ty)? {
        Kind::Ref => Found::reference(object),
        kind => Found::primitive(boxes::unwrap(cx, object?)?.0.to_slot(cx), kind),
    })
}

pub fn field(cx: &Cx, caller: Method, index: u16, is_static: bool, is_write: bool) -> Option<Field> {
    let access = match (is_static, is_write) {
        (false, false) => FieldAccess::Get,
        (false, true) => FieldAccess::Put,
        (true, false) => FieldAccess::GetStatic,
        (true, true) => FieldAccess::PutStatic,
    };
    foresight::field(cx, caller, index, access)
}

fn kind_of(invocation: Invocation) -> Option<CallKind> {
    match invocation {
        Invocation::Static => Some(CallKind::Static),
        Invocation::Special => Some(CallKind::Special),
        Invocation::Virtual => Some(CallKind::Virtual),
        Invocation::Interface => Some(CallKind::Interface),
        Invocation::Dynamic => None,
    }
}

/// Resolves a call that needs no Java code for that.
pub fn prepare_call(cx: &mut Cx, current: Class, invocation: Invocation, index: u16) {
    kind_of(invocation).inspect(|&kind| preparation::method(cx, current, index, kind));
}

pub fn callee(cx: &Cx, caller: Method, bci: u32, invocation: Invocation, index: u16) -> Option<Callee> {
    match kind_of(invocation) {
        Some(kind) => foresight::callee(cx, caller.holder, index, kind),
        None => linked_call_site(caller, bci, caller.holder.pool_entry(index)),
    }
}

/// The interface that the receiver must implement, if dispatch does not establish that.
pub fn interface_to_check(caller: Method, callee: Callee) -> Option<Class> {
    callee.checks_against_caller.then_some(caller.holder).or(callee.receiver_check)
}

pub(super) fn call(
    cx: &Cx,
    ids: &mut Ids,
    caller: Method,
    bci: u32,
    invocation: Invocation,
    index: u16,
) -> Option<CallInfo> {
    let callee = callee(cx, caller, bci, invocation, index)?;
    let linkage = match (callee.appendix, interface_to_check(caller, callee)) {
        (Some(appendix), _) => Linkage::Appendix(ids.object(cx, caller.holder.retained(cx, appendix)?)),
        (None, Some(interface)) => Linkage::ReceiverImplements(ids.class(cx, interface)),
        (None, None) => Linkage::Plain,
    };
    Some(call_info(cx, ids, callee.method, invocation, linkage))
}

pub(super) fn call_info(
    cx: &Cx,
    ids: &mut Ids,
    method: Method,
    invocation: Invocation,
    linkage: Linkage,
) -> CallInfo {
    let dispatch = match method.dispatch() {
        _ if !matches!(invocation, Invocation::Virtual | Invocation::Interface) => world::Dispatch::Direct,
        Dispatch::Direct => world::Dispatch::Direct,
        Dispatch::Vtable(index) => world::Dispatch::Virtual(index.into()),
        Dispatch::Interface => world::Dispatch::Interface,
    };
    CallInfo { method: ids.method(cx, method), dispatch, linkage }
}
