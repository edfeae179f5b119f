//! Access control (JVMS 5.4.4).

use classfile::{AccessFlags, Body};

use crate::exceptions::{backtrace, kinds};
use crate::metaspace::ClassTraits;
use crate::modules::{self, Barrier, module_label};
use crate::{Class, Cx, Result, Thrown, throw};

/// Why `from` may not use `to`, in words that follow "class A cannot access class B".
pub(super) fn obstacle(cx: &Cx, from: Class, to: Class) -> Option<String> {
    let to = to.element();
    if to.is_primitive() || from.traits.contains(ClassTraits::MAGIC_ACCESSOR) {
        return None;
    } else if !to.flags.is_public() {
        return (!from.is_in_package_of(to)).then(|| format!("({})", modules::whereabouts(cx, to, from)));
    }
    let barrier = modules::barrier(from, to)?;
    let (reader, provider) = (module_label(from.module), module_label(to.module));
    Some(match barrier {
        Barrier::NotRead => format!("(in {provider}) because {reader} does not read {provider}"),
        Barrier::NotExported => {
            let package = classfile::mutf8::dotted(to.package());
            format!("(in {provider}) because {provider} does not export {package} to {reader}")
        }
    })
}

/// Throws `IllegalAccessError` unless code in `from` may use `to`.
pub fn check_class(cx: &mut Cx, from: Class, to: Class) -> Result<()> {
    match obstacle(cx, from, to) {
        None => Ok(()),
        Some(reason) if to.flags.is_public() => {
            throw!(
                cx,
                IllegalAccessError,
                "class {from} (in {}) cannot access class {to} {reason}",
                module_label(from.module)
            )
        }
        Some(reason) => {
            throw!(cx, IllegalAccessError, "failed to access class {to} from class {from} {reason}")
        }
    }
}

pub(crate) fn check_supertype(cx: &mut Cx, class: Class, supertype: Class) -> Result<()> {
    let Some(reason) = obstacle(cx, class, supertype) else { return Ok(()) };
    let relation = if supertype.is_interface() { "superinterface" } else { "superclass" };
    if supertype.flags.is_public() {
        let (check, module) =
            (if supertype.is_interface() { "check" } else { "access check" }, module_label(class.module));
        return throw!(
            cx,
            IllegalAccessError,
            "{relation} {check} failed: class {class} (in {module}) cannot access class {supertype} {reason}"
        );
    }
    let reason = format!("({})", modules::whereabouts(cx, class, supertype));
    let modifier = if supertype.flags.is_abstract() && !supertype.is_interface() { "abstract " } else { "" };
    throw!(
        cx,
        IllegalAccessError,
        "class {class} cannot access its {modifier}{relation} {supertype} {reason}"
    )
}

/// Whether `from` may use a member of `holder` that it names in `referenced`, leaving nests aside.
pub(super) fn is_open_to(from: Class, referenced: Class, holder: Class, flags: AccessFlags) -> bool {
    let is_related = || flags.is_static() || from.is_subtype_of(referenced) || referenced.is_subtype_of(from);
    flags.is_public()
        || from == holder
        || from.traits.contains(ClassTraits::MAGIC_ACCESSOR)
        || (flags.is_protected() && !from.is_interface() && from.is_subtype_of(holder) && is_related())
        || (!flags.is_private() && from.is_in_package_of(holder))
}

/// Throws `IllegalAccessError` unless code in `from` may use a member of `holder` that it names in `referenced`.
pub(super) fn check_member(
    cx: &mut Cx,
    from: Class,
    referenced: Class,
    holder: Class,
    flags: AccessFlags,
    member: impl FnOnce() -> String,
) -> Result<()> {
    let allowed = is_open_to(from, referenced, holder, flags)
        || (flags.is_private() && from.is_nestmate_of(cx, holder)?);
    if allowed {
        return Ok(());
    }
    let visibility = if flags.is_private() {
        "private "
    } else if flags.is_protected() {
        "protected "
    } else {
        ""
    };
    let place = modules::whereabouts(cx, from, holder);
    let modifier = if flags.is_abstract() { "abstract " } else { "" };
    let mut message = format!("class {from} tried to access {modifier}{visibility}{} ({place})", member());
    if flags.is_private() {
        let claims = [from.claimed_host(cx)?, holder.claimed_host(cx)?];
        let flaws: Vec<String> = claims.into_iter().filter_map(|claim| claim.err()).collect();
        if !flaws.is_empty() {
            message += &format!(", ({})", flaws.join(", "));
        }
    }
    throw!(cx, IllegalAccessError, "{message}")
}

impl Class {
    /// The host of the class's nest. A class whose claim to a nest does not hold is its own host.
    pub fn nest_host(self, cx: &mut Cx) -> Result<Class> {
        if let Some(host) = self.nest_host.load() {
            return Ok(host);
        }
        Ok(self.nest_host.publish(self.claimed_host(cx)?.unwrap_or(self)))
    }

    /// The host that the class file names, or why that claim does not hold.
    fn claimed_host(self, cx: &mut Cx) -> Result<std::result::Result<Class, String>> {
        let Some(index) = self.try_body().and_then(Body::nest_host) else { return Ok(Ok(self)) };
        let Ok(host) = self.resolve_class(cx, index) else {
            if cx.exception().is_some_and(|error| kinds::VirtualMachineError.has_instance(error)) {
                return Err(Thrown);
            }
            let error = cx.take_raw_exception().map(backtrace::headline).unwrap_or_default();
            let host = classfile::mutf8::dotted(self.body().pool().class_name(index).bytes());
            return Ok(Err(format!("Nest host resolution of {self} with host {host} failed: {error}")));
        };
        let lists = |body: Body<'_>| body.nest_members().any(|i| *body.pool().class_name(i) == *self.name);
        let flaw = match host.try_body() {
            _ if !host.element().is_in_package_of(self) => "types are in different packages",
            None => "host is not an instance class",
            Some(body) if !lists(body) => "current type is not listed as a nest member",
            Some(_) => return Ok(Ok(host)),
        };
        let (mine, theirs) = (self.loader.describe(cx), host.loader.describe(cx));
        Ok(Err(format!(
            "Type {self} (loader: {mine}) is not a nest member of type {host} (loader: {theirs}): {flaw}"
        )))
    }

    /// Whether the classes may use each other's private members.
    pub fn is_nestmate_of(self, cx: &mut Cx, other: Class) -> Result<bool> {
        Ok(self.nest_host(cx)? == other.nest_host(cx)?)
    }
}
