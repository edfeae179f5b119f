//! `jdk.internal.loader.BootLoader`, and `NativeImageBuffer`, through which it shares the module image.

use std::collections::BTreeSet;
use std::path::Path;

use runtime::loading::{self, Loader};
use runtime::{Class, Cx, Handle, Result, modules, vm};

use crate::builtin::natives;

natives! {
    "jdk/internal/loader/BootLoader" {
        "getSystemPackageNames()[Ljava/lang/String;" => package_names,
        "getSystemPackageLocation(Ljava/lang/String;)Ljava/lang/String;" => package_location,
        "setBootLoaderUnnamedModule0(Ljava/lang/Module;)V" => modules::declare_boot_unnamed,
    }
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap(Ljava/lang/String;)Ljava/nio/ByteBuffer;" => image_buffer,
    }
}

/// The classes that make their packages exist: a package is defined once the boot loader loads from it.
fn boot_classes(cx: &Cx) -> impl Iterator<Item = Class> {
    let is_loaded =
        |class: &Class| class.loader == Loader::BOOT && !class.is_array() && !class.package().is_empty();
    loading::loaded_classes(cx).into_iter().filter(is_loaded)
}

/// Where the class was found. A generated one, such as a proxy in a module of its own, was found nowhere.
fn location_of(class: Class) -> Option<String> {
    class.module.location().or_else(|| vm().boot_source.appended_entry_of(class))
}

fn package_names(cx: &mut Cx) -> Result<Handle> {
    let found = boot_classes(cx).filter(|&class| location_of(class).is_some());
    let names: BTreeSet<Vec<u8>> = found.map(|class| class.package().to_vec()).collect();
    cx.new_array_from(vm().classes().string, names, |cx, name| {
        cx.new_string_from_modified_utf8(&name).map(Some)
    })
}

fn package_location(cx: &mut Cx, name: Handle) -> Result<Option<Handle>> {
    let name = cx.get(name).to_modified_utf8();
    let location = boot_classes(cx).filter(|class| class.package() == name).find_map(location_of);
    location.map(|location| cx.new_string(&location)).transpose()
}

fn image_buffer(cx: &mut Cx, path: Handle) -> Result<Option<Handle>> {
    let is_ours = Path::new(&cx.get(path).to_rust_string()) == vm().command_line.jdk.module_image();
    let image = vm().boot_source.image.as_bytes();
    is_ours.then(|| cx.new_direct_buffer(image.as_ptr().expose_provenance(), image.len())).transpose()
}
