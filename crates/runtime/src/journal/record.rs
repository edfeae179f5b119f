//! Writing down a run's classes.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};

use super::savings::LAMBDAS;
use super::shapes::Shapes;
use super::{ClassEntry, ClassNumber, Classes, LoaderEntry, MethodNumber, Origin, Subtypes, TypeNumber};
use crate::loading::{self, Loader};
use crate::metaspace::{self, ClassState, ClassTraits, MethodKind, MethodLink};
use crate::modules::ModuleId;
use crate::objects::mirrors;
use crate::{Class, Cx, KnownField, Method, Object, Raw};

/// Bounds the journal of a program that defines one class again and again.
const MAX_TWINS: u32 = 256;

static CODE_SOURCE: KnownField<Object> = KnownField::new("java/security/ProtectionDomain", "codesource");
static LOCATION: KnownField<Object> = KnownField::new("java/security/CodeSource", "location");
static PROTOCOL: KnownField<Object> = KnownField::new("java/net/URL", "protocol");
static PATH: KnownField<Object> = KnownField::new("java/net/URL", "path");

/// What a journal calls the run's classes. It is good until the next safepoint.
pub struct Numbers {
    by_class: FxHashMap<Class, ClassNumber>,
    classes: Vec<Class>,
}

impl Numbers {
    /// Those of this run's classes, so far.
    pub fn assign(cx: &Cx) -> Self {
        let (mut by_class, mut twins) = (FxHashMap::default(), FxHashMap::default());
        let mut classes = loading::loaded_classes(cx);
        classes.retain(|&class| {
            let is_wanted = class.try_body().is_some()
                && (!class.is_hidden() || class.traits.contains(ClassTraits::SPUN))
                && class.direct_supertypes().all(|supertype| by_class.contains_key(&supertype))
                && *twins.entry(class.fingerprint).and_modify(|count| *count += 1).or_insert(1) <= MAX_TWINS;
            is_wanted && by_class.insert(class, ClassNumber(by_class.len() as u32)).is_none()
        });
        Self { by_class, classes }
    }

    pub(super) fn of_class(&self, class: Class) -> Option<ClassNumber> {
        self.by_class.get(&class).copied()
    }

    /// The classes that have numbers.
    pub fn classes(&self) -> impl Iterator<Item = Class> {
        self.classes.iter().copied()
    }

    /// The number of a method that a class file declares.
    pub fn of_method(&self, method: Method) -> Option<MethodNumber> {
        let is_declared = !matches!(method.kind, MethodKind::Handle(_));
        Some(MethodNumber(self.of_class(method.holder).filter(|_| is_declared)?, method.index))
    }

    pub(super) fn of_type(&self, class: Class) -> Option<TypeNumber> {
        Some(match class.component {
            Some(component) => {
                let inner = self.of_type(component)?;
                TypeNumber { dimensions: inner.dimensions + 1, ..inner }
            }
            None if class.is_primitive() => {
                TypeNumber { element: Err(class.basic_type.descriptor()), dimensions: 0 }
            }
            None => TypeNumber { element: Ok(self.of_class(class)?), dimensions: 0 },
        })
    }
}

/// The sources so far, by what a class has its source from.
#[derive(Default)]
struct Sources {
    urls: Vec<String>,
    of_modules: FxHashMap<ModuleId, Option<u32>>,
    of_domains: FxHashMap<u32, Option<u32>>,
}

impl Sources {
    fn of(&mut self, cx: &Cx, class: Class) -> Option<u32> {
        let mut add = |url: Option<String>| {
            self.urls.push(url?);
            Some(self.urls.len() as u32 - 1)
        };
        if class.loader == Loader::BOOT {
            let url = || class.module.name().map(|module| format!("jrt:/{module}"));
            return *self.of_modules.entry(class.module).or_insert_with(|| add(url()));
        }
        let domain = class.mirror(cx).get_ref(&mirrors::PROTECTION_DOMAIN)?;
        *self.of_domains.entry(domain.bits()).or_insert_with(|| add(location_of(domain)))
    }
}

/// The URL of a protection domain, without any host, user or query.
fn location_of(domain: Raw<'_>) -> Option<String> {
    let url = domain.get_ref(&CODE_SOURCE)?.get_ref(&LOCATION)?;
    let protocol = url.get_ref(&PROTOCOL)?.to_rust_string();
    let is_local = ["file", "jar", "jrt"].contains(&protocol.as_str());
    Some(format!("{protocol}:{}", url.get_ref(&PATH).filter(|_| is_local)?.to_rust_string()))
}

impl Classes {
    /// Those that have numbers. Other threads may run meanwhile.
    pub fn record(cx: &Cx, numbers: &Numbers) -> Self {
        let all = &numbers.classes;
        let mut sources = Sources::default();
        let classes = all.iter().map(|&class| entry_of(cx, class, numbers, &mut sources)).collect();
        let loaders: FxHashSet<Loader> = all.iter().map(|class| class.loader).collect();
        let loaders = loaders.into_iter().map(|loader| {
            let known = loader.known().into_iter();
            let known = known.filter_map(|(class, since)| Some((numbers.of_class(class)?, since))).collect();
            LoaderEntry { loader, is_permanent: loader.is_permanent(), known }
        });
        let lambdas = LAMBDAS
            .lock()
            .iter()
            .filter_map(|&(key, class, cost)| Some((key, numbers.of_class(class)?, cost)))
            .collect();
        let shapes = Shapes::record(cx, all, numbers);
        Self { sources: sources.urls, classes, loaders: loaders.collect(), shapes, lambdas }
    }
}

fn entry_of(cx: &Cx, class: Class, numbers: &Numbers, sources: &mut Sources) -> ClassEntry {
    let number = |class| numbers.of_class(class);
    let overridden = class.methods.get().iter().filter(|method| method.is_overridden());
    let was_called =
        |method: &&MethodLink| method.kind == MethodKind::Bytecode && method.execution.load(Relaxed) != 0;
    ClassEntry {
        fingerprint: class.fingerprint,
        origin: match class.traits.contains(ClassTraits::SPUN) {
            true => Origin::Spun(class.body().class_file().to_vec()),
            false => Origin::Named(class.name.to_vec(), sources.of(cx, class)),
        },
        loader: class.loader,
        traits: (class.traits & (ClassTraits::HIDDEN | ClassTraits::PRIVILEGED | ClassTraits::SPUN)).bits(),
        superclass: class.superclass.and_then(number),
        interfaces: class.interfaces.get().iter().copied().filter_map(number).collect(),
        nest_host: class.nest_host.load().and_then(number),
        is_linked: class.state() != ClassState::Loaded,
        is_initialized: class.is_initialized(),
        initialization: class.initialization(),
        subtypes: match class.subtypes() {
            metaspace::Subtypes::None => Subtypes::None,
            metaspace::Subtypes::One(only) => number(only).map_or(Subtypes::Many, Subtypes::One),
            metaspace::Subtypes::Many => Subtypes::Many,
        },
        called: class.methods.get().iter().filter(was_called).map(|method| method.index).collect(),
        overridden: overridden.map(|method| method.index).collect(),
    }
}
