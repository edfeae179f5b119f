//! `MethodHandleNatives`, and the few other natives of `java.lang.invoke`.
//!
//! Two declared natives are left unbound, since nothing reaches them on this VM: `getMembers` has no caller,
//! and `copyOutBootstrapArguments` serves a VM that passes bootstrap arguments unresolved.

use std::sync::atomic::{Ordering, fence};

use classfile::{BasicType, ReferenceKind};
use runtime::exceptions::kinds;
use runtime::linking::{handles, member_names};
use runtime::objects::boxes;
use runtime::{Class, Cx, Field, Handle, KnownField, Object, Result, reflection, throw, vm};

use crate::builtin::{natives, nothing};

natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "registerNatives()V" => nothing,
        "init(Ljava/lang/invoke/MemberName;Ljava/lang/Object;)V" => init,
        "expand(Ljava/lang/invoke/MemberName;)V" => member_names::expand,
        "resolve(Ljava/lang/invoke/MemberName;Ljava/lang/Class;IZ)Ljava/lang/invoke/MemberName;" => resolve,
        "objectFieldOffset(Ljava/lang/invoke/MemberName;)J" => field_offset,
        "staticFieldOffset(Ljava/lang/invoke/MemberName;)J" => field_offset,
        "staticFieldBase(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;" => static_field_base,
        "getMemberVMInfo(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;" => member_info,
        "setCallSiteTargetNormal(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V"
        | "setCallSiteTargetVolatile(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V" =>
            set_target,
        // The compiler keeps its dependencies on call sites itself, and holds the sites weakly.
        "clearCallSiteContext(Ljava/lang/invoke/MethodHandleNatives$CallSiteContext;)V" => nothing,
        // With assertions on, the library compares its constants with any that the VM offers by name.
        "getNamedCon(I[Ljava/lang/Object;)I" => |_: &mut Cx| 0,
    }
    "java/lang/invoke/MethodHandle" {
        "invoke([Ljava/lang/Object;)Ljava/lang/Object;"
        | "invokeExact([Ljava/lang/Object;)Ljava/lang/Object;" => refuse_reflective_call,
    }
}

/// The lookup mode of `MethodHandles.publicLookup`, whose nominal class imposes no loader constraints.
const UNCONDITIONAL: i32 = 0x20;
/// The lookup mode with every bit set.
const TRUSTED: i32 = -1;

static TARGET: KnownField<Object> = KnownField::new("java/lang/invoke/CallSite", "target");

/// Makes a name stand for a `Field`, `Method` or `Constructor`. A signature-polymorphic method is left to
/// the caller.
fn init(cx: &mut Cx, name: Handle, member: Handle) -> Result<()> {
    let member = cx.get(member);
    if member.class().name == "java/lang/reflect/Field" {
        member_names::bind_field(cx, cx.get(name), reflection::field_of(member), false);
        return Ok(());
    }
    let method = reflection::method_of(member);
    match handles::polymorphic_declaration(method.holder, &method.name) {
        Some(_) => Ok(()),
        None => member_names::bind_method(cx, name, method),
    }
}

fn resolve(
    cx: &mut Cx,
    name: Handle,
    caller: Option<Class>,
    modes: i32,
    speculative: bool,
) -> Result<Option<Handle>> {
    match member_names::resolve(cx, name, caller.filter(|_| modes == TRUSTED || modes & UNCONDITIONAL == 0)) {
        Err(_) if speculative => cx.catch(&kinds::LinkageError).map(|_| None),
        outcome => outcome.map(|()| Some(name)),
    }
}

fn resolved_field(cx: &mut Cx, name: Handle) -> Result<Field> {
    member_names::field_of(cx.get(name)).map_or_else(|| throw!(cx, InternalError, "field not resolved"), Ok)
}

fn field_offset(cx: &mut Cx, name: Handle) -> Result<i64> {
    resolved_field(cx, name).map(|field| field.offset.into())
}

fn static_field_base(cx: &mut Cx, name: Handle) -> Result<Class> {
    resolved_field(cx, name).map(|field| field.holder)
}

/// For the library's assertions: a field's offset and class, or a method's name after an index that is
/// negative unless calls dispatch.
fn member_info(cx: &mut Cx, name: Handle) -> Result<Handle> {
    let (index, target) =
        match (member_names::field_of(cx.get(name)), member_names::reference_kind(cx.get(name))) {
            (Some(field), _) => (i64::from(field.offset), field.holder.root(cx)),
            (_, Some(ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface)) => (0, name),
            _ => (-1, name),
        };
    let index = boxes::wrap(cx, index.into(), BasicType::Long)?;
    cx.new_array_from(vm().classes().object, [index, Some(target)], |_, part| Ok(part))
}

fn set_target(cx: &mut Cx, site: Handle, target: Option<Handle>) {
    cx.get(site).set_ref(&TARGET, cx.get_nullable(target));
    fence(Ordering::SeqCst);
    if let Some(compiler) = vm().compiler {
        compiler.call_site_changed(cx, site);
    }
}

/// A call in bytecode is linked to an adapter, so only reflection and JNI reach the declaration.
fn refuse_reflective_call(cx: &mut Cx) -> Result<Handle> {
    throw!(cx, UnsupportedOperationException, "cannot reflectively invoke MethodHandle")
}
