//! `sun.instrument.InstrumentationImpl`: Java agents that transform classes as they load.
//!
//! A loaded class cannot be changed, and each agent is told so. The library's `nativeAgent` is an index here.

use std::cell::RefCell;
use std::path::Path;

use parking_lot::Mutex;
use runtime::loading::{self, Definition, Loader};
use runtime::logging::Stream;
use runtime::{Class, Cx, Global, Handle, KnownMethod, Result, Value, args, modules, names, throw, vm};

use crate::builtin::{Unused, natives, nothing};
use crate::launcher::platform_string;

const IMPL: &str = "sun/instrument/InstrumentationImpl";
const JAR: &str = "java/util/jar/JarFile";
const URI: &str = "java/net/URI";
const TAKES_TEXT: &str = "(Ljava/lang/String;)V";
const STARTS_AGENT: &str = "(Ljava/lang/String;Ljava/lang/String;)V";

static NEW: KnownMethod = KnownMethod::new(IMPL, "<init>", "(JZZ)V");
static NEW_WITH_WARNING: KnownMethod = KnownMethod::new(IMPL, "<init>", "(JZZZ)V");
static PREMAIN: KnownMethod = KnownMethod::new(IMPL, "loadClassAndCallPremain", STARTS_AGENT);
static AGENTMAIN: KnownMethod = KnownMethod::new(IMPL, "loadClassAndCallAgentmain", STARTS_AGENT);
static TRANSFORM: KnownMethod = KnownMethod::new(
    IMPL,
    "transform",
    "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;\
     Ljava/security/ProtectionDomain;[BZ)[B",
);
static READ_AGENTS_CLASSES: KnownMethod =
    KnownMethod::new("jdk/internal/module/Modules", "transformedByAgent", "(Ljava/lang/Module;)V");
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
static OPEN_JAR: KnownMethod = KnownMethod::new(JAR, "<init>", TAKES_TEXT);
static MANIFEST: KnownMethod = KnownMethod::new(JAR, "getManifest", "()Ljava/util/jar/Manifest;");
static CLOSE: KnownMethod = KnownMethod::new("java/util/zip/ZipFile", "close", "()V");
static MAIN_ATTRIBUTES: KnownMethod =
    KnownMethod::new("java/util/jar/Manifest", "getMainAttributes", "()Ljava/util/jar/Attributes;");
static ATTRIBUTE: KnownMethod =
    KnownMethod::new("java/util/jar/Attributes", "getValue", "(Ljava/lang/String;)Ljava/lang/String;");
static NEW_URI: KnownMethod = KnownMethod::new(URI, "<init>", TAKES_TEXT);
static URI_PATH: KnownMethod = KnownMethod::new(URI, "getPath", "()Ljava/lang/String;");

/// The `Instrumentation` of each agent that has added a transformer, in the order that the agents started.
static TRANSFORMING: Mutex<Vec<Option<Global>>> = Mutex::new(Vec::new());

thread_local! {
    /// The agents whose transformers this thread is running. They are not shown the classes that they need.
    static BUSY: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

natives! {
    "sun/instrument/InstrumentationImpl" {
        "loadAgent0(Ljava/lang/String;)V" =>
            |cx: &mut Cx, jar: Handle| start(cx, jar, "Launcher-Agent-Class", &AGENTMAIN, Some("")),
        "setHasTransformers(JZ)V" => set_has_transformers,
        "setHasRetransformableTransformers(JZ)V" => nothing,
        "isRetransformClassesSupported0(J)Z" | "isModifiableClass0(JLjava/lang/Class;)Z" => |_: &mut Cx| false,
        "getAllLoadedClasses0(J)[Ljava/lang/Class;" => |cx: &mut Cx| mirrors_of(cx, |_| true),
        "getInitiatedClasses0(JLjava/lang/ClassLoader;)[Ljava/lang/Class;" => initiated_classes,
        "getObjectSize0(JLjava/lang/Object;)J" =>
            |cx: &mut Cx, _: Unused, _: i64, object: Handle| cx.get(object).object().size() as i64,
        "appendToClassLoaderSearch0(JLjava/lang/String;Z)V" => append_to_search,
    }
}

/// Runs the `premain` of each `-javaagent`.
pub fn start_agents(cx: &mut Cx) -> Result<()> {
    vm().command_line.agents.iter().try_for_each(|agent| {
        cx.scope(|cx| {
            let jar = platform_string(cx, agent.jar.as_os_str())?;
            append_to_class_path(cx, jar)?;
            start(cx, jar, "Premain-Class", &PREMAIN, agent.options.as_deref())
        })
    })
}

fn start(cx: &mut Cx, jar: Handle, key: &str, entry: &KnownMethod, options: Option<&str>) -> Result<()> {
    let path = cx.get(jar).to_rust_string();
    let keys = [key, "Boot-Class-Path", "Can-Redefine-Classes", "Can-Retransform-Classes"];
    let [class, boot_path, redefines, retransforms] = read_manifest(cx, jar, keys)?;
    let Some(class) = class else {
        return throw!(cx, IllegalArgumentException, "the manifest of the agent {path} has no {key}");
    };
    if [redefines, retransforms].iter().flatten().any(|wish| wish.eq_ignore_ascii_case("true")) {
        let warning = format!("Tenure warning: the agent {path} may transform classes only as they load\n");
        cx.blocking(|| Stream::Stderr.print(warning));
    }
    let real_path = Path::new(&path).canonicalize().unwrap_or_default();
    for uri in boot_path.iter().flat_map(|list| list.split_whitespace()) {
        let uri = cx.new_string(uri)?;
        let uri = NEW_URI.construct(cx, args![uri])?;
        if let Some(entry) = URI_PATH.call(cx, args![uri])?.object() {
            let directory = real_path.parent().unwrap_or(&real_path);
            vm().boot_source.append(directory.join(cx.get(entry).to_rust_string()));
        }
    }

    let index = {
        let mut agents = TRANSFORMING.lock();
        agents.push(None);
        agents.len() as i64 - 1
    };
    let instrumentation = match NEW.find(cx)? {
        Some(constructor) => cx.construct(constructor, args![index, false, false])?,
        None => NEW_WITH_WARNING.construct(cx, args![index, false, false, false])?,
    };
    // Finding this must not wait until a class is being transformed.
    TRANSFORM.get(cx)?;
    let (class, options) = (cx.new_string(&class)?, options.map(|text| cx.new_string(text)).transpose()?);
    entry.call(cx, args![instrumentation, class, options]).map(drop)
}

fn read_manifest<const N: usize>(cx: &mut Cx, jar: Handle, keys: [&str; N]) -> Result<[Option<String>; N]> {
    let file = OPEN_JAR.construct(cx, args![jar])?;
    let manifest = MANIFEST.call(cx, args![file])?.object();
    CLOSE.call(cx, args![file])?;
    let mut values = [const { None }; N];
    let Some(manifest) = manifest else { return Ok(values) };
    let attributes = MAIN_ATTRIBUTES.call(cx, args![manifest])?;
    for (value, key) in values.iter_mut().zip(keys) {
        let key = Value::from(cx.new_string(key)?);
        let text = ATTRIBUTE.call(cx, &[attributes, key])?.object();
        *value = text.map(|text| cx.get(text).to_rust_string().trim().into());
    }
    Ok(values)
}

fn set_has_transformers(cx: &mut Cx, this: Handle, agent: i64, has_any: bool) {
    loading::set_transformer(transform);
    TRANSFORMING.lock()[agent as usize] = has_any.then(|| Global::new(cx.get(this)));
}

/// Passes a class file through each agent in turn.
fn transform(cx: &mut Cx, definition: &Definition<'_>) -> Result<Option<Vec<u8>>> {
    let is_idle = |agent: &usize| BUSY.with_borrow(|busy| !busy.contains(agent));
    let rooted = |(agent, object): (usize, &Option<Global>)| Some((agent, cx.root(object.as_ref()?.get(cx))));
    let agents: Vec<_> = TRANSFORMING
        .lock()
        .iter()
        .enumerate()
        .filter(|(agent, _)| is_idle(agent))
        .filter_map(rooted)
        .collect();
    if agents.is_empty() {
        return Ok(None);
    }
    let Definition { loader, protection_domain, name, bytes, .. } = *definition;
    let module =
        name.map(|name| modules::module_of(cx, Loader::of(cx.get_nullable(loader)), names::package_of(name)));
    let module =
        cx.root_nullable(module.filter(|module| module.name().is_some()).and_then(|id| id.object(cx)));
    let name = name.map(|name| cx.new_string_from_modified_utf8(name)).transpose()?;
    let (original, mut changed) = (cx.new_primitive_array(bytes)?, None);
    for (agent, object) in agents {
        let (redefined, bytes) = (None::<Handle>, changed.unwrap_or(original));
        BUSY.with_borrow_mut(|busy| busy.push(agent));
        let result = TRANSFORM
            .call(cx, args![object, module, loader, name, redefined, protection_domain, bytes, false]);
        BUSY.with_borrow_mut(Vec::pop);
        changed = result?.object().or(changed);
    }
    if changed.is_some() && module.is_some() {
        READ_AGENTS_CLASSES.call(cx, args![module])?;
    }
    Ok(changed.map(|bytes| cx.get(bytes).elements::<u8>().to_vec()))
}

fn initiated_classes(cx: &mut Cx, _: Unused, _: i64, loader: Option<Handle>) -> Result<Handle> {
    let loader = Loader::of(cx.get_nullable(loader));
    mirrors_of(cx, |class| loader.find_loaded(&class.name) == Some(*class))
}

fn mirrors_of(cx: &mut Cx, is_wanted: impl Fn(&Class) -> bool) -> Result<Handle> {
    let classes = loading::loaded_classes(cx).into_iter().filter(|class| !class.is_primitive());
    let mirrors: Vec<_> = classes.filter(is_wanted).map(|class| class.root(cx)).collect();
    cx.new_array_from(vm().classes().class, mirrors, |_, mirror| Ok(Some(mirror)))
}

fn append_to_search(cx: &mut Cx, _: Unused, _: i64, jar: Handle, is_for_boot_loader: bool) -> Result<()> {
    if !is_for_boot_loader {
        return append_to_class_path(cx, jar);
    }
    vm().boot_source.append(cx.get(jar).to_rust_string().into());
    Ok(())
}

fn append_to_class_path(cx: &mut Cx, jar: Handle) -> Result<()> {
    let loader = SYSTEM_LOADER.call(cx, &[])?.object().expect("there is a system class loader");
    let class = cx.get(loader).class();
    match class.lookup_method(b"appendToClassPathForInstrumentation", TAKES_TEXT.as_bytes()) {
        Some(append) => cx.call(append, args![loader, jar]).map(drop),
        None => {
            throw!(cx, UnsupportedOperationException, "{class} has no appendToClassPathForInstrumentation")
        }
    }
}
