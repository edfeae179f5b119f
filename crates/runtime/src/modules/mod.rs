//! The module graph, as far as access checks and the boot loader need it.
//!
//! The class library resolves modules and validates their names; it tells the VM the result.

mod describe;

use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use describe::module_label;
pub use describe::whereabouts;
pub(crate) use describe::whereabouts_with_parent;

use crate::loading::{self, Loader};
use crate::objects::mirrors;
use crate::{Class, Cx, Handle, KnownField, Object, Raw, Result, Weak, names, throw};

const BASE_NAME: &str = "java.base";

static ID: KnownField<u32> = KnownField::new("java/lang/Module", "id");
static NAME: KnownField<Object> = KnownField::new("java/lang/Module", "name");
static LOADER: KnownField<Object> = KnownField::new("java/lang/Module", "loader");
static UNNAMED_MODULE: KnownField<Object> = KnownField::new("java/lang/ClassLoader", "unnamedModule");

static GRAPH: RwLock<Graph> = RwLock::new(Graph {
    modules: FxHashMap::with_hasher(FxBuildHasher),
    packages: FxHashMap::with_hasher(FxBuildHasher),
    last_id: ModuleId::BOOT_UNNAMED.0,
});

/// A module, named or not. Ids are never reused.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ModuleId(u32);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Graph {
    modules: FxHashMap<ModuleId, Module>,
    /// The packages of named modules, by loader and internal name.
    packages: FxHashMap<Loader, FxHashMap<Box<[u8]>, Package>>,
    last_id: u32,
}

#[derive(Serialize, Deserialize)]
struct Module {
    #[serde(serialize_with = "write_name", deserialize_with = "read_name")]
    name: Option<Arc<str>>,
    version: Option<String>,
    location: Option<String>,
    loader: Loader,
    /// `None` until the class library has made the boot loader's modules.
    object: Option<Weak>,
    /// It exports every package.
    open: bool,
    reads: Audience,
}

#[derive(Serialize, Deserialize)]
struct Package {
    module: ModuleId,
    exports: Audience,
    /// In a module of the JDK's image, a class that the loader's own code has defined.
    first_class: Option<Class>,
}

/// A set of modules.
#[derive(Default, Serialize, Deserialize)]
struct Audience {
    everyone: bool,
    all_unnamed: bool,
    members: FxHashSet<ModuleId>,
}

/// Whom a module reads, or a package is exported to.
#[derive(Clone, Copy)]
pub enum Target {
    /// Every module.
    Everyone,
    /// Every unnamed module.
    AllUnnamed,
    /// This module.
    Module(ModuleId),
}

/// Why a public class cannot be reached from another module.
pub(crate) enum Barrier {
    NotRead,
    NotExported,
}

/// What `Module.defineModule0` says of a module.
pub struct Declaration {
    /// It exports every package.
    pub open: bool,
    /// Its version.
    pub version: Option<String>,
    /// The URI that it was found at.
    pub location: Option<String>,
    /// The internal names of its packages.
    pub packages: Vec<Vec<u8>>,
}

fn write_name<S: Serializer>(name: &Option<Arc<str>>, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    name.as_deref().serialize(serializer)
}

fn read_name<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Arc<str>>, D::Error> {
    Ok(Option::<&str>::deserialize(deserializer)?.map(Arc::from))
}

impl Audience {
    fn add(&mut self, target: Target) {
        match target {
            Target::Everyone => self.everyone = true,
            Target::AllUnnamed => self.all_unnamed = true,
            Target::Module(module) => drop(self.members.insert(module)),
        }
    }

    fn contains(&self, id: ModuleId, module: &Module) -> bool {
        self.everyone || (self.all_unnamed && module.name.is_none()) || self.members.contains(&id)
    }
}

impl Module {
    fn new(name: Option<&str>, loader: Loader, object: Option<Raw<'_>>) -> Self {
        let reads = Audience { everyone: name.is_none(), ..Audience::default() };
        let (open, object) = (name.is_none(), object.map(Weak::new));
        Self { name: name.map(Arc::from), version: None, location: None, loader, object, open, reads }
    }
}

impl Graph {
    fn package(&self, loader: Loader, name: &[u8]) -> Option<&Package> {
        self.packages.get(&loader)?.get(name)
    }

    /// Until `java.base` is declared, every class of the boot loader is in it.
    fn is_booting(&self) -> bool {
        self.modules[&ModuleId::BASE].object.is_none()
    }
}

impl ModuleId {
    /// `java.base`.
    pub const BASE: Self = Self(1);
    const BOOT_UNNAMED: Self = Self(2);

    /// The id of a `java.lang.Module`.
    pub fn of(object: Raw<'_>) -> Self {
        if object.get(&ID) == 0 {
            let name = object.get_ref(&NAME).map(Raw::to_rust_string);
            let loader = Loader::of(object.get_ref(&LOADER));
            let mut graph = GRAPH.write();
            if object.get(&ID) == 0 {
                let id = match (loader, name.as_deref()) {
                    (Loader::BOOT, Some(BASE_NAME)) => Self::BASE,
                    (Loader::BOOT, None) => Self::BOOT_UNNAMED,
                    _ => {
                        graph.last_id += 1;
                        Self(graph.last_id)
                    }
                };
                graph.modules.insert(id, Module::new(name.as_deref(), loader, Some(object)));
                object.set(&ID, id.0);
            }
        }
        Self(object.get(&ID))
    }

    fn read<T>(self, read: impl FnOnce(&Module) -> T) -> T {
        read(&GRAPH.read().modules[&self])
    }

    /// The `java.lang.Module`, once there is one.
    pub fn object(self, cx: &Cx) -> Option<Raw<'_>> {
        self.read(|module| module.object.as_ref()?.try_get(cx))
    }

    /// The name, unless the module is unnamed.
    pub fn name(self) -> Option<Arc<str>> {
        self.read(|module| module.name.clone())
    }

    /// The version, if it has one.
    pub fn version(self) -> Option<String> {
        self.read(|module| module.version.clone())
    }

    /// Its name with any version, as in `java.base@25`, unless it is unnamed.
    pub fn full_name(self) -> Option<String> {
        let name = self.name()?;
        Some(self.version().map_or_else(|| name.to_string(), |version| format!("{name}@{version}")))
    }

    /// The URI that the module was found at, if it has one.
    pub fn location(self) -> Option<String> {
        self.read(|module| module.location.clone())
    }

    /// Makes the module read others.
    pub fn add_reads(self, target: Target) {
        GRAPH.write().modules.entry(self).and_modify(|module| module.reads.add(target));
    }

    /// Exports a package, given by its internal name.
    pub fn add_exports(self, cx: &mut Cx, package: &[u8], target: Target) -> Result<()> {
        let (loader, open) = self.read(|module| (module.loader, module.open));
        let mut graph = GRAPH.write();
        match graph.packages.get_mut(&loader).and_then(|packages| packages.get_mut(package)) {
            Some(package) if package.module == self => package.exports.add(target),
            _ if open => {}
            _ => {
                drop(graph);
                let (package, module) = (names::text(package), module_label(self));
                return throw!(cx, IllegalArgumentException, "Package {package} not found in {module}");
            }
        }
        Ok(())
    }
}

pub(crate) fn start() {
    let modules = &mut GRAPH.write().modules;
    modules.insert(ModuleId::BASE, Module::new(Some(BASE_NAME), Loader::BOOT, None));
    modules.insert(ModuleId::BOOT_UNNAMED, Module::new(None, Loader::BOOT, None));
}

/// Takes the graph away, for a boot image.
pub(crate) fn save() -> Graph {
    std::mem::take(&mut GRAPH.write())
}

pub(crate) fn restore(graph: Graph) {
    *GRAPH.write() = graph;
}

/// Declares a named module, whose object's `name` and `loader` are set.
pub fn declare(cx: &mut Cx, object: Handle, declaration: Declaration) -> Result<()> {
    let Declaration { open, version, location, packages } = declaration;
    let loader = Loader::of(cx.get(object).get_ref(&LOADER));
    let name = cx.get(object).get_ref(&NAME).map(Raw::to_rust_string).unwrap_or_default();
    for package in &packages {
        let (owner, package_name) =
            (GRAPH.read().package(loader, package).map(|p| p.module), classfile::mutf8::dotted(package));
        if let Some(owner) = owner.and_then(ModuleId::name) {
            return throw!(
                cx,
                IllegalStateException,
                "Package {package_name} for module {name} is already in another module, {owner}, defined to the class loader"
            );
        } else if !loader.is_privileged() && (package == b"java" || package.starts_with(b"java/")) {
            let loader = loader.describe(cx);
            return throw!(
                cx,
                IllegalArgumentException,
                "Class loader {loader} tried to define prohibited package name: {package_name}"
            );
        }
    }
    loader.retain(cx, object)?;
    let id = ModuleId::of(cx.get(object));
    if !loader.is_privileged() {
        check_unused(cx, loader, id, &name, &packages)?;
    }
    let mut graph = GRAPH.write();
    graph
        .modules
        .entry(id)
        .and_modify(|module| (module.open, module.version, module.location) = (open, version, location));
    let entries = packages
        .into_iter()
        .map(|name| (name.into(), Package { module: id, exports: Audience::default(), first_class: None }));
    graph.packages.entry(loader).or_default().extend(entries);
    drop(graph);
    if id == ModuleId::BASE {
        adopt_early_classes(cx, id);
    }
    Ok(())
}

/// Declares the boot loader's unnamed module.
pub fn declare_boot_unnamed(cx: &mut Cx, object: Handle) -> Result<()> {
    Loader::BOOT.retain(cx, object)?;
    adopt_early_classes(cx, ModuleId::of(cx.get(object)));
    Ok(())
}

/// Gives a module's object to the mirrors that were made before it.
fn adopt_early_classes(cx: &Cx, module: ModuleId) {
    let object = module.object(cx);
    for class in loading::loaded_classes(cx).into_iter().filter(|class| class.module == module) {
        class.mirror(cx).set_ref(&mirrors::MODULE, object);
    }
}

/// The module that a loader's classes in this package belong to.
pub fn module_of(cx: &Cx, loader: Loader, package: &[u8]) -> ModuleId {
    let graph = GRAPH.read();
    if let Some(package) = graph.package(loader, package) {
        return package.module;
    } else if graph.is_booting() {
        return ModuleId::BASE;
    }
    drop(graph);
    loader
        .object(cx)
        .and_then(|loader| loader.get_ref(&UNNAMED_MODULE))
        .map_or(ModuleId::BOOT_UNNAMED, ModuleId::of)
}

/// The name of the boot loader's module that has this package.
pub(crate) fn boot_module_of(package: &[u8]) -> Option<Arc<str>> {
    let graph = GRAPH.read();
    let module =
        if graph.is_booting() { ModuleId::BASE } else { graph.package(Loader::BOOT, package)?.module };
    graph.modules[&module].name.clone()
}

/// The class that was [noted](note_first_class) for a loader's package.
pub(crate) fn first_class_of(loader: Loader, package: &[u8]) -> Option<Class> {
    GRAPH.read().package(loader, package)?.first_class
}

/// Remembers a permanent class of a named module, unless its package has one.
pub(crate) fn note_first_class(class: Class) {
    let mut graph = GRAPH.write();
    let packages = graph.packages.get_mut(&class.loader);
    if let Some(package) = packages.and_then(|packages| packages.get_mut(names::package_of(&class.name))) {
        package.first_class.get_or_insert(class);
    }
}

/// What keeps code in one class from using a public class.
pub(crate) fn barrier(from: Class, to: Class) -> Option<Barrier> {
    if from.module == to.module {
        return None;
    }
    let graph = GRAPH.read();
    let (reader, provider) = (&graph.modules[&from.module], &graph.modules[&to.module]);
    if to.module != ModuleId::BASE && !reader.reads.contains(to.module, provider) {
        return Some(Barrier::NotRead);
    }
    let exported =
        || graph.package(to.loader, to.package()).is_some_and(|p| p.exports.contains(from.module, reader));
    (!provider.open && !exported()).then_some(Barrier::NotExported)
}

pub(crate) fn purge(dead: &[Loader]) {
    if dead.is_empty() {
        return;
    }
    let dead: FxHashSet<Loader> = dead.iter().copied().collect();
    let Graph { modules, packages, .. } = &mut *GRAPH.write();
    let gone: FxHashSet<ModuleId> =
        modules.extract_if(|_, module| dead.contains(&module.loader)).map(|(id, _)| id).collect();
    packages.retain(|loader, _| !dead.contains(loader));
    let exports =
        packages.values_mut().flat_map(|packages| packages.values_mut()).map(|package| &mut package.exports);
    for audience in modules.values_mut().map(|module| &mut module.reads).chain(exports) {
        audience.members.retain(|member| !gone.contains(member));
    }
}

/// A new module may not have the name of another of its loader's, or a package that the loader has classes in.
fn check_unused(cx: &mut Cx, loader: Loader, id: ModuleId, name: &str, packages: &[Vec<u8>]) -> Result<()> {
    let graph = GRAPH.read();
    let is_namesake = |(&other, module): (&ModuleId, &Module)| {
        other != id && module.loader == loader && module.name.as_deref() == Some(name)
    };
    let is_taken = graph.packages.contains_key(&loader) && graph.modules.iter().any(is_namesake);
    drop(graph);
    if is_taken {
        return throw!(cx, IllegalStateException, "Module {name} is already defined");
    }
    let packages: FxHashSet<&[u8]> = packages.iter().map(Vec::as_slice).collect();
    let Some(class) = loader.find_defined(|class| packages.contains(class.package())) else { return Ok(()) };
    throw!(
        cx,
        IllegalStateException,
        "Package {} for module {name} is already in the unnamed module defined to the class loader",
        classfile::mutf8::dotted(class.package())
    )
}
