//! Loading the supertypes of a class that is being defined, and checking that it may have them (JVMS 5.3.5).

use std::cell::RefCell;

use classfile::Parsed;
use smallvec::SmallVec;

use super::Loader;
use crate::metaspace::ClassTraits;
use crate::{Class, Cx, Result, linking, modules, throw};

/// The loader of the accessors that reflection generates.
const REFLECTION_LOADER: &str = "jdk/internal/reflect/DelegatingClassLoader";

type Name = SmallVec<[u8; 64]>;

thread_local! {
    /// The classes whose supertypes this thread is loading.
    static UNDER_WAY: RefCell<Vec<(Loader, Name)>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Direct {
    pub superclass: Option<Class>,
    pub interfaces: SmallVec<[Class; 8]>,
}

pub(super) fn load(cx: &mut Cx, loader: Loader, parsed: &Parsed<'_>) -> Result<Direct> {
    let key = (loader, Name::from_slice(&parsed.name()));
    if UNDER_WAY.with_borrow(|classes| classes.contains(&key)) {
        return throw!(cx, ClassCircularityError, "{}", parsed.name());
    }
    UNDER_WAY.with_borrow_mut(|classes| classes.push(key));
    let interfaces: Result<_> = parsed.interface_names().map(|name| loader.load(cx, &name)).collect();
    let loaded = interfaces.and_then(|interfaces| {
        let superclass = parsed.super_name().map(|name| loader.load(cx, &name)).transpose()?;
        Ok(Direct { superclass, interfaces })
    });
    UNDER_WAY.with_borrow_mut(Vec::pop);
    loaded
}

pub(super) fn check(cx: &mut Cx, class: Class) -> Result<()> {
    if let Some(superclass) = class.superclass {
        if superclass.is_interface() {
            return throw!(
                cx,
                IncompatibleClassChangeError,
                "class {class} has interface {superclass} as super class"
            );
        } else if superclass.traits.contains(ClassTraits::MAGIC_ACCESSOR) && !is_reflection(cx, class.loader)
        {
            return throw!(cx, IllegalAccessError, "class {class} cannot access its superclass {superclass}");
        } else if superclass.flags.is_final() {
            return throw!(
                cx,
                IncompatibleClassChangeError,
                "class {class} cannot inherit from final class {superclass}"
            );
        }
    }
    if let Some(&other) = class.interfaces.get().iter().find(|interface| !interface.is_interface()) {
        let place = modules::whereabouts(cx, other, other);
        return throw!(
            cx,
            IncompatibleClassChangeError,
            "class {class} can not implement {other}, because it is not an interface ({place})"
        );
    }
    class.direct_supertypes().try_for_each(|supertype| {
        if !permits(supertype, class) {
            let relation = match (supertype.is_interface(), class.is_interface()) {
                (false, _) => "inherit from sealed class",
                (true, true) => "extend sealed interface",
                (true, false) => "implement sealed interface",
            };
            return throw!(cx, IncompatibleClassChangeError, "class {class} cannot {relation} {supertype}");
        }
        linking::access::check_supertype(cx, class, supertype)
    })
}

/// Only the JDK's own reflection may have classes that are exempt from verification and access checks.
fn is_reflection(cx: &Cx, loader: Loader) -> bool {
    let class = loader.object(cx).map(|object| object.class());
    class.is_none_or(|class| class.loader == Loader::BOOT && class.name == REFLECTION_LOADER)
}

fn permits(supertype: Class, class: Class) -> bool {
    let body = supertype.body();
    body.permitted_subclasses().is_none_or(|mut permitted| {
        class.module == supertype.module
            && (class.flags.is_public() || class.is_in_package_of(supertype))
            && permitted.any(|index| *body.pool().class_name(index) == *class.name)
    })
}
