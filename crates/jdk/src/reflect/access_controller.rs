//! `AccessController`, in the releases that still inspect the stack for permissions.

use std::ops::ControlFlow;

use runtime::frames::Frame;
use runtime::objects::mirrors::PROTECTION_DOMAIN;
use runtime::{Cx, Handle, KnownClass, KnownField, Object, Result};

use super::class::protection_domain;
use crate::builtin::{natives, nothing};

natives! {
    "java/security/AccessController" {
        "getProtectionDomain(Ljava/lang/Class;)Ljava/security/ProtectionDomain;" => protection_domain,
        "ensureMaterializedForStackWalk(Ljava/lang/Object;)V" => nothing,
        "getStackAccessControlContext()Ljava/security/AccessControlContext;" => stack_context,
        "getInheritedAccessControlContext()Ljava/security/AccessControlContext;" => inherited_context,
    }
}

const CONTEXT: &str = "java/security/AccessControlContext";

static CONTEXT_CLASS: KnownClass = KnownClass::new(CONTEXT);
static DOMAIN_CLASS: KnownClass = KnownClass::new("java/security/ProtectionDomain");
static DOMAINS: KnownField<Object> = KnownField::new(CONTEXT, "context");
static LIMIT: KnownField<Object> = KnownField::new(CONTEXT, "privilegedContext");
static IS_PRIVILEGED: KnownField<bool> = KnownField::new(CONTEXT, "isPrivileged");
static IS_AUTHORIZED: KnownField<bool> = KnownField::new(CONTEXT, "isAuthorized");
static INHERITED: KnownField<Object> = KnownField::new("java/lang/Thread", "inheritedAccessControlContext");

fn inherited_context(cx: &mut Cx) -> Option<Handle> {
    cx.root_nullable(cx.current_thread().and_then(|thread| thread.get_ref(&INHERITED)))
}

/// The distinct protection domains on the stack, down to the caller of the innermost `doPrivileged`. Null if
/// there are none, and no such call.
fn stack_context(cx: &mut Cx) -> Result<Option<Handle>> {
    let mut domains: Vec<Handle> = Vec::new();
    let privileged = cx.privileged_arguments();
    let [limit, caller] = privileged.unwrap_or_default();
    cx.walk_stack(|Frame { method, .. }| {
        let is_last = method.runs_privileged_action();
        let mirror = if is_last { caller } else { Some(method.holder.mirror(cx)) };
        let domain = mirror.and_then(|mirror| mirror.get_ref(&PROTECTION_DOMAIN));
        if let Some(domain) = domain.filter(|&domain| domains.iter().all(|&known| cx.get(known) != domain)) {
            domains.push(cx.root(domain));
        }
        if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let (is_privileged, limit) = (privileged.is_some(), cx.root_nullable(limit));
    if domains.is_empty() && !is_privileged {
        return Ok(None);
    }
    let (element, class) = (DOMAIN_CLASS.get(cx)?, CONTEXT_CLASS.get(cx)?);
    let array =
        (!domains.is_empty()).then(|| cx.new_array_from(element, domains, |_, domain| Ok(Some(domain))));
    let (array, context) = (array.transpose()?, cx.instantiate(class)?);
    cx.get(context).set_ref(&DOMAINS, cx.get_nullable(array));
    cx.get(context).set_ref(&LIMIT, cx.get_nullable(limit));
    cx.get(context).set(&IS_PRIVILEGED, is_privileged);
    cx.get(context).set(&IS_AUTHORIZED, true);
    Ok(Some(context))
}
