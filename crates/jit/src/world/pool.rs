//! Constant pool entries, as far as they are known without running Java code.

use classfile::{BasicType, FieldType};
use optimizer::ir::{Constant, Kind};
use optimizer::world::{self, CallInfo, Invocation, Linkage};
use runtime::linking::{CallKind, FieldAccess, foresight, linked_call_site};
use runtime::metaspace::Dispatch;
use runtime::objects::boxes;
use runtime::{Class, Cx, Field, Method};

use super::{Ids, primitive};

pub(super) fn constant(cx: &mut Cx, ids: &mut Ids, current: Class, index: u16) -> Option<Constant> {
    use classfile::Constant as Entry;
    let ty = match current.body().pool().constant(index) {
        Entry::Integer(value) => return Some(Constant::Int(value)),
        Entry::Long(value) => return Some(Constant::Long(value)),
        Entry::Float(value) => return Some(Constant::Float(value.to_bits())),
        Entry::Double(value) => return Some(Constant::Double(value.to_bits())),
        Entry::Class(_) => {
            return Some(ids.reference(cx, Some(foresight::class(cx, current, index)?.mirror(cx))));
        }
        Entry::String(text) => {
            // To intern a literal before its `ldc` has run would change what `intern()` returns. If the heap is
            // full, the program finds that out for itself.
            if cx.interned(&text).is_some() && cx.scope(|cx| current.resolve_constant(cx, index).is_err()) {
                cx.take_raw_exception();
            }
            BasicType::Reference
        }
        Entry::Dynamic(dynamic) => FieldType::new(&dynamic.descriptor).basic,
        _ => BasicType::Reference,
    };
    let object = current.retained(cx, current.pool_entry(index).retained()?);
    Some(match Kind::of(ty)? {
        Kind::Ref => ids.reference(cx, object),
        kind => primitive(boxes::unwrap(cx, object?)?.0.to_slot(cx), kind),
    })
}

pub(super) fn field(cx: &Cx, caller: Method, index: u16, is_static: bool, is_write: bool) -> Option<Field> {
    let access = match (is_static, is_write) {
        (false, false) => FieldAccess::Get,
        (false, true) => FieldAccess::Put,
        (true, false) => FieldAccess::GetStatic,
        (true, true) => FieldAccess::PutStatic,
    };
    foresight::field(cx, caller, index, access)
}

pub(super) fn call(
    cx: &Cx,
    ids: &mut Ids,
    caller: Method,
    bci: u32,
    invocation: Invocation,
    index: u16,
) -> Option<CallInfo> {
    let current = caller.holder;
    let callee = match invocation {
        Invocation::Static => foresight::callee(cx, current, index, CallKind::Static),
        Invocation::Special => foresight::callee(cx, current, index, CallKind::Special),
        Invocation::Virtual => foresight::callee(cx, current, index, CallKind::Virtual),
        Invocation::Interface => foresight::callee(cx, current, index, CallKind::Interface),
        Invocation::Dynamic => linked_call_site(caller, bci, current.pool_entry(index)),
    }?;
    let interface = callee.checks_against_caller.then_some(current).or(callee.receiver_check);
    let linkage = match (callee.appendix, interface) {
        (Some(appendix), _) => Linkage::Appendix(ids.object(cx, current.retained(cx, appendix)?)),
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
