//! Loading the supertypes of a class that is being defined, and checking that it may have them (JVMS 5.3.5).

use classfile::Parsed;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Loader;
use crate::metaspace::ClassTraits;
use crate::{Class, Cx, Handle, Result, linking, modules, monitors, names, throw};

/// The loader of the accessors that reflection generates.
const REFLECTION_LOADER: &str = "jdk/internal/reflect/DelegatingClassLoader";

type Name = SmallVec<[u8; 64]>;

/// A class whose supertypes a thread is loading.
struct Pending {
    thread: u32,
    loader: Loader,
    name: Name,
    super_name: Option<Name>,
}

static PENDING: Mutex<Vec<Pending>> = Mutex::new(Vec::new());

pub(super) struct Direct {
    pub superclass: Option<Class>,
    pub interfaces: SmallVec<[Class; 8]>,
}

pub(super) fn load(cx: &mut Cx, loader: Loader, parsed: &Parsed<'_>) -> Result<Direct> {
    let super_name = parsed.super_name().map(|name| name.bytes());
    while_pending(cx, loader, &parsed.name(), super_name, |cx| {
        let interfaces =
            parsed.interface_names().map(|name| loader.load(cx, &name)).collect::<Result<_>>()?;
        let superclass = super_name.map(|name| loader.load(cx, name)).transpose()?;
        Ok(Direct { superclass, interfaces })
    })
}

/// If another thread is defining the class, this loads its superclass first. So when two threads enter a circle
/// of superclasses, each finds it, and neither holds a lock of the loader's that the other needs.
pub(super) fn join_other_thread(cx: &mut Cx, loader: Loader, object: Handle, name: &[u8]) -> Result<()> {
    let is_theirs = |other: &&Pending| other.is_for(loader, name) && other.thread != cx.id();
    let Some(super_name) = PENDING.lock().iter().find(is_theirs).and_then(|other| other.super_name.clone())
    else {
        return Ok(());
    };
    // Some loaders give their one lock up by waiting on it, and count on the VM to wake them.
    if monitors::is_owner(cx, cx.get(object)) {
        monitors::notify_all(cx, object)?;
    }
    while_pending(cx, loader, name, Some(&super_name), |cx| loader.load(cx, &super_name).map(drop))
}

impl Pending {
    fn is_for(&self, loader: Loader, name: &[u8]) -> bool {
        self.loader == loader && *self.name == *name
    }
}

fn while_pending<T>(
    cx: &mut Cx,
    loader: Loader,
    name: &[u8],
    super_name: Option<&[u8]>,
    work: impl FnOnce(&mut Cx) -> Result<T>,
) -> Result<T> {
    let thread = cx.id();
    let is_mine = |other: &Pending| other.thread == thread && other.is_for(loader, name);
    if PENDING.lock().iter().any(is_mine) {
        return throw!(cx, ClassCircularityError, "{}", names::text(name));
    }
    PENDING.lock().push(Pending {
        thread,
        loader,
        name: name.into(),
        super_name: super_name.map(Name::from),
    });
    let result = work(cx);
    PENDING.lock().retain(|other| !is_mine(other));
    result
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
        if supertype.traits.contains(ClassTraits::SEALED) && !permits(supertype, class) {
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
