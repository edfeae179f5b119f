//! `java.lang.Module`.

use runtime::modules::{self, Declaration, ModuleId, Target};
use runtime::{Cx, Handle, Raw, Result};

use crate::builtin::natives;

natives! {
    "java/lang/Module" {
        "defineModule0(Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V" => define,
        "addReads0(Ljava/lang/Module;Ljava/lang/Module;)V" => add_reads,
        "addExports0(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V" => export_to_module,
        "addExportsToAll0(Ljava/lang/Module;Ljava/lang/String;)V" =>
            |cx: &mut Cx, from: Handle, package: Handle| export(cx, from, package, Target::Everyone),
        "addExportsToAllUnnamed0(Ljava/lang/Module;Ljava/lang/String;)V" =>
            |cx: &mut Cx, from: Handle, package: Handle| export(cx, from, package, Target::AllUnnamed),
    }
}

fn define(
    cx: &mut Cx,
    module: Handle,
    open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    packages: Option<Handle>,
) -> Result<()> {
    let [version, location] = [version, location].map(|text| cx.get_nullable(text).map(Raw::to_rust_string));
    let packages = cx.get_nullable(packages).into_iter().flat_map(Raw::references).flatten();
    let packages = packages.map(Raw::to_internal_name).collect();
    modules::declare(cx, module, Declaration { open, version, location, packages })
}

fn add_reads(cx: &mut Cx, from: Handle, to: Option<Handle>) {
    let target = cx.get_nullable(to).map_or(Target::AllUnnamed, |to| Target::Module(ModuleId::of(to)));
    ModuleId::of(cx.get(from)).add_reads(target);
}

fn export_to_module(cx: &mut Cx, from: Handle, package: Handle, to: Handle) -> Result<()> {
    export(cx, from, package, Target::Module(ModuleId::of(cx.get(to))))
}

fn export(cx: &mut Cx, from: Handle, package: Handle, target: Target) -> Result<()> {
    let package = cx.get(package).to_internal_name();
    ModuleId::of(cx.get(from)).add_exports(cx, &package, target)
}
