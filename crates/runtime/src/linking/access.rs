//! Access control (JVMS 5.4.4).

use classfile::AccessFlags;

use crate::exceptions::kinds;
use crate::metaspace::ClassTraits;
use crate::modules::{self, Barrier, module_label};
use crate::{Class, Cx, Result, throw};

/// Why `from` may not use `to`, in words that follow "class A cannot access class B".
pub(super) fn obstacle(cx: &Cx, from: Class, to: Class) -> Option<String> {
    let to = to.element();
    if to.is_primitive() || from.traits.contains(ClassTraits::MAGIC_ACCESSOR) {
        return None;
    } else if !to.flags.is_public() {
        return (!from.is_in_package_of(to)).then(|| format!("({})", modules::whereabouts(cx, from, to)));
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
    throw!(cx, IllegalAccessError, "class {class} cannot access its {relation} {supertype} {reason}")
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
    throw!(cx, IllegalAccessError, "class {from} tried to access {visibility}{} ({place})", member())
}

impl Class {
    /// The host of the class's nest. A class whose claim to a nest does not hold is its own host.
    pub fn nest_host(self, cx: &mut Cx) -> Result<Class> {
        if let Some(host) = self.nest_host.load() {
            return Ok(host);
        }
        let claimed = match self
            .try_body()
            .and_then(|body| body.nest_host())
            .map(|index| self.resolve_class(cx, index))
        {
            Some(Err(thrown))
                if cx.exception().is_some_and(|error| kinds::VirtualMachineError.has_instance(error)) =>
            {
                return Err(thrown);
            }
            Some(Err(_)) => cx.take_raw_exception().and(None),
            Some(Ok(host)) => Some(host),
            None => None,
        };
        let admits = |host: &Class| {
            let lists = |body: classfile::Body<'_>| {
                body.nest_members().any(|i| *body.pool().class_name(i) == *self.name)
            };
            host.is_in_package_of(self) && host.try_body().is_some_and(lists)
        };
        Ok(self.nest_host.publish(claimed.filter(admits).unwrap_or(self)))
    }

    /// Whether the classes may use each other's private members.
    pub fn is_nestmate_of(self, cx: &mut Cx, other: Class) -> Result<bool> {
        Ok(self.nest_host(cx)? == other.nest_host(cx)?)
    }
}
