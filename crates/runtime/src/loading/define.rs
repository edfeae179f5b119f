//! Turning the bytes of a class file into a class (JVMS 5.3.5).

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use classfile::{FormatErrorKind, ParseOptions, Parsed};

use super::Fingerprint;
use super::build::{self, Blueprint};
use super::loader::{self, Loader};
use super::supertypes::{self, Direct};
use crate::exceptions::kinds;
use crate::logging::log;
use crate::metaspace::{ArenaId, ClassTraits, Symbol, limits};
use crate::objects::mirrors;
use crate::observation::{self, Event};
use crate::statistics::classes::timed;
use crate::store::{self, Store};
use crate::{Class, Cx, Handle, Result, image, modules, names, throw, vm};

/// A class file's major version, less the Java release that introduced it.
const VERSION_OF_RELEASE_ZERO: u32 = 44;

/// Gives the bytes to define in place of a request's, if it wants others.
pub type Transformer = fn(&mut Cx, &Definition<'_>) -> Result<Option<Vec<u8>>>;

static TRANSFORMER: OnceLock<Transformer> = OnceLock::new();

/// From now on, shows `transformer` each class that is not hidden, before it is parsed.
pub fn set_transformer(transformer: Transformer) {
    TRANSFORMER.get_or_init(|| transformer);
}

pub(crate) fn has_transformer() -> bool {
    TRANSFORMER.get().is_some()
}

/// The number in the name of the next hidden class.
pub(super) static HIDDEN_SERIAL: AtomicU64 = AtomicU64::new(1);

/// A request to define a class.
pub struct Definition<'a> {
    /// The class file.
    pub bytes: &'a [u8],
    /// The defining `ClassLoader`.
    pub loader: Option<Handle>,
    /// The internal name that the class must have. A hidden class's name starts with this instead.
    pub name: Option<&'a [u8]>,
    /// Its `ProtectionDomain`.
    pub protection_domain: Option<Handle>,
    /// Where the bytes came from, for `-verbose:class`.
    pub source: Option<&'a str>,
    /// Makes it a hidden class.
    pub hidden: Option<Hidden>,
    /// Whether it is [spun](ClassTraits::SPUN).
    pub is_spun: bool,
}

/// How to define a hidden class.
#[derive(Clone, Copy)]
pub struct Hidden {
    /// The host of the nest that it joins.
    pub nest_host: Option<Class>,
    /// It lives as long as its loader.
    pub strong: bool,
    /// The VM obeys its annotations, whatever its loader.
    pub privileged: bool,
    /// What `MethodHandles.classData` gives it.
    pub class_data: Option<Handle>,
}

impl<'a> Definition<'a> {
    /// A request to the boot loader, with no options.
    pub fn of(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            loader: None,
            name: None,
            protection_domain: None,
            source: None,
            hidden: None,
            is_spun: false,
        }
    }

    /// Whether the class can be unloaded before its loader. Nothing in a boot image can.
    fn owns_arena(&self) -> bool {
        let is_for_image = self.loader.is_none() && image::is_being_prepared();
        self.hidden.is_some_and(|hidden| !hidden.strong && !is_for_image)
    }
}

/// Defines a class. A handle in the current scope keeps it alive.
pub fn define(cx: &mut Cx, definition: &Definition<'_>) -> Result<Class> {
    let (class, is_new) = loader::with_lock(cx, definition.loader, |cx| define_or_find(cx, definition))?;
    if is_new || super::shortcut::has_forestalled(class, definition.bytes) {
        return Ok(class);
    }
    let kind = class.kind_in_words();
    let (loader, place) = (
        Loader::of(cx.get_nullable(definition.loader)).describe(cx),
        modules::whereabouts_with_parent(cx, class),
    );
    throw!(cx, LinkageError, "loader {loader} attempted duplicate {kind} definition for {class}. ({place})")
}

/// Defines a class, or finds that its loader has one of that name; says which.
pub(super) fn define_or_find(cx: &mut Cx, definition: &Definition<'_>) -> Result<(Class, bool)> {
    let transformer = TRANSFORMER.get().filter(|_| definition.hidden.is_none());
    let transformed = transformer.map_or(Ok(None), |transform| cx.scope(|cx| transform(cx, definition)))?;
    let (bytes, is_spun) =
        transformed.as_deref().map_or((definition.bytes, definition.is_spun), |new| (new, false));
    let definition = &Definition { bytes, is_spun, ..*definition };
    let loader = Loader::of(cx.get_nullable(definition.loader));
    let parsed = timed(|| parse(cx, definition, loader))?;
    let name = definition.name.unwrap_or(parsed.name().bytes());
    if definition.hidden.is_none() {
        if *parsed.name() != *name {
            return throw!(cx, NoClassDefFoundError, "{} (wrong name: {})", names::text(name), parsed.name());
        } else if let Some(existing) = loader.find_loaded(name) {
            return Ok((existing, false));
        }
    }
    if name.starts_with(b"java/") && !loader.is_privileged() {
        let package = classfile::mutf8::dotted(names::package_of(name));
        return throw!(cx, SecurityException, "Prohibited package name: {package}");
    }
    let direct = supertypes::load(cx, loader, &parsed)?;
    let owns_arena = definition.owns_arena();
    limits::make_room(cx, parsed.size(), loader == Loader::BOOT && !owns_arena)?;

    let arena = if owns_arena { vm().metaspace.new_arena() } else { loader.arena() };
    let (class, mirror) = create(cx, definition, &parsed, &direct, loader, arena).inspect_err(|_| {
        if owns_arena {
            // SAFETY: a class without a mirror has been shown to nobody.
            unsafe { vm().metaspace.free_arena(arena) };
        }
    })?;
    if let Some(mirror) = mirror {
        cx.get(mirror).set_ref(&mirrors::PROTECTION_DOMAIN, cx.get_nullable(definition.protection_domain));
    }
    join_hierarchy(cx, class);
    let recorded = match definition.hidden {
        Some(hidden) => finish_hidden(cx, class, hidden).map(|()| class)?,
        None => loader.record(cx, class)?,
    };
    if recorded == class {
        log!(Info, ClassLoad, "{class} source: {}", definition.source.unwrap_or("__JVM_DefineClass__"));
        observation::report(cx, Event::Loaded(class));
    }
    Ok((recorded, recorded == class))
}

pub(super) fn parse_options(loader: Loader) -> ParseOptions {
    let command_line = vm().command_line;
    ParseOptions {
        trusted: !loader.is_verified(),
        max_major_version: (command_line.jdk.release + VERSION_OF_RELEASE_ZERO) as u16,
        preview_enabled: command_line.enable_preview,
    }
}

/// The key of the empty entry that says that a class file with this fingerprint is [well formed](is_well_formed).
pub(crate) fn key_of_format(file: Fingerprint) -> Fingerprint {
    file.and(b"well formed")
}

/// Whether a class file passes all format checks but that of its version.
pub(crate) fn is_well_formed(file: &[u8]) -> bool {
    classfile::parse(
        file,
        &ParseOptions { trusted: false, preview_enabled: true, ..parse_options(Loader::BOOT) },
    )
    .is_ok()
}

fn parse<'a>(cx: &mut Cx, definition: &Definition<'a>, loader: Loader) -> Result<Parsed<'a>> {
    let mut options = parse_options(loader);
    let has_passed = |store: &dyn Store| store.has(key_of_format(Fingerprint::of(definition.bytes)));
    options.trusted = options.trusted || store::get().is_some_and(has_passed);
    classfile::parse(definition.bytes, &options).map_err(|error| {
        let error = if let Some(name) = definition.name { error.with_class_name(name) } else { error };
        let kind = match error.kind() {
            FormatErrorKind::Malformed => &kinds::ClassFormatError,
            FormatErrorKind::UnsupportedVersion => &kinds::UnsupportedClassVersionError,
            FormatErrorKind::NotAClass => &kinds::NoClassDefFoundError,
        };
        cx.throw_new(kind, Some(&error.to_string()))
    })
}

/// The class, and its mirror unless `Class` itself is not loaded yet.
fn create(
    cx: &mut Cx,
    definition: &Definition<'_>,
    parsed: &Parsed<'_>,
    direct: &Direct,
    loader: Loader,
    arena: ArenaId,
) -> Result<(Class, Option<Handle>)> {
    let body = arena.body(parsed);
    let mut traits = ClassTraits::empty();
    traits.set(
        ClassTraits::PRIVILEGED,
        loader.is_privileged() || definition.hidden.is_some_and(|h| h.privileged),
    );
    traits.set(ClassTraits::HIDDEN, definition.hidden.is_some());
    traits.set(ClassTraits::SPUN, definition.is_spun);
    traits.set(ClassTraits::OWNS_ARENA, definition.owns_arena());
    traits.set(ClassTraits::PERMANENT, loader.is_permanent() && !traits.contains(ClassTraits::OWNS_ARENA));
    let name = match definition.hidden {
        Some(_) => hidden_name(cx, arena, definition.name.unwrap_or(body.name().bytes()))?,
        None => arena.name(body.name()),
    };
    let (superclass, interfaces) = (direct.superclass, direct.interfaces.as_slice());
    let module = modules::module_of(cx, loader, names::package_of(&name));
    let blueprint = Blueprint { name, loader, module, arena, traits, superclass, interfaces };
    let class = timed(|| build::instance_class(cx, &blueprint, body))?;
    supertypes::check(cx, class).inspect_err(|_| mirrors::forgo(class))?;
    let mirror = vm().core_classes.get().map(|_| mirrors::create(cx, class)).transpose()?;
    Ok((class, mirror))
}

fn hidden_name(cx: &mut Cx, arena: ArenaId, name: &[u8]) -> Result<Symbol> {
    let name =
        [name, format!("+{:#018x}", HIDDEN_SERIAL.fetch_add(1, Ordering::Relaxed)).as_bytes()].concat();
    if name.len() > u16::MAX.into() {
        return throw!(cx, ClassFormatError, "The name of a hidden class is too long");
    }
    Ok(arena.symbol(&name))
}

/// Records what the class overrides and extends, before any other thread can make an instance of it.
pub(super) fn join_hierarchy(cx: &mut Cx, class: Class) {
    super::fingerprint::enter(class);
    class.direct_supertypes().for_each(|supertype| supertype.add_subtype(class));
    if let Some(superclass) = class.superclass {
        let slots = superclass.vtable().iter().zip(class.vtable());
        slots
            .filter(|(inherited, own)| inherited != own)
            .for_each(|(inherited, _)| inherited.set_overridden());
    }
    if let Some(compiler) = vm().compiler {
        compiler.class_added(cx, class);
    }
}

fn finish_hidden(cx: &mut Cx, class: Class, hidden: Hidden) -> Result<()> {
    let host = hidden.nest_host.unwrap_or(class);
    class.nest_host.store(Some(host));
    class.keep_alive(cx, host)?;
    class.mirror(cx).set_ref(&mirrors::CLASS_DATA, cx.get_nullable(hidden.class_data));
    if hidden.strong { class.loader.keep_alive(cx, class) } else { Ok(()) }
}
