//! Finding the JDK's classes for the platform and application loaders, without calling them.
//!
//! The answer of either is settled by the module graph, and its Java code would cost more than defining the class. The
//! first class of each of their packages is left to that code, which defines the `Package` and the protection domain.

use super::define::{self, Definition};
use super::{Loader, boot};
use crate::objects::mirrors;
use crate::{Class, Cx, KnownField, Object, Result, modules, names, vm};

/// Up to JDK 23. The application loader asks it about each package.
static SECURITY_MANAGER: KnownField<Object> = KnownField::new("java/lang/System", "security");

/// What a permanent loader other than the boot loader would answer, if that is plain.
pub(super) fn load(cx: &mut Cx, asked: Loader, name: &[u8]) -> Result<Option<Class>> {
    if SECURITY_MANAGER.exists() && SECURITY_MANAGER.statics(cx).get_ref(&SECURITY_MANAGER).is_some() {
        return Ok(None);
    }
    let package = names::package_of(name);
    if modules::boot_module_of(package).is_some() {
        return Loader::BOOT.try_load(cx, name);
    }
    let mut definers = Loader::platform().into_iter().chain([asked]);
    let Some(sibling) = definers.find_map(|loader| modules::first_class_of(loader, package)) else {
        return Ok(None);
    };
    if let known @ Some(_) = sibling.loader.find_loaded(name) {
        return Ok(known);
    }
    let module = sibling.module.name().expect("the JDK's modules have names");
    let read = vm().boot_source.read_from_image(&module, name);
    let Some((bytes, source)) = boot::report_failure(cx, name, read)? else { return Ok(None) };
    let definition = Definition {
        loader: cx.root_nullable(sibling.loader.object(cx)),
        name: Some(name),
        protection_domain: cx.root_nullable(sibling.mirror(cx).get_ref(&mirrors::PROTECTION_DOMAIN)),
        source: Some(&source),
        ..Definition::of(&bytes)
    };
    define::define_or_find(cx, &definition).map(|(class, _)| Some(class))
}

/// Takes note of a class that a loader's own code has found.
pub(super) fn learn_from(class: Class) {
    if image_module_of(class).is_some() {
        modules::note_first_class(class);
    }
}

/// Whether `bytes` are the JDK's own for `class`. Its loader then lost a race with [`load`], which takes none of its locks.
pub(super) fn has_forestalled(class: Class, bytes: &[u8]) -> bool {
    let read = |module: &str| vm().boot_source.read_from_image(module, class.name.bytes()).ok()?;
    image_module_of(class).and_then(|module| read(&module)).is_some_and(|(own, _)| own == bytes)
}

/// The name of the module of a class that the platform or the application loader takes from the JDK's image.
fn image_module_of(class: Class) -> Option<std::sync::Arc<str>> {
    let is_in_image = class.loader != Loader::BOOT
        && class.is_permanent()
        && class.module.location().is_some_and(|location| location.starts_with("jrt:"));
    is_in_image.then(|| class.module.name())?.filter(|module| !vm().boot_source.is_patched(module))
}
