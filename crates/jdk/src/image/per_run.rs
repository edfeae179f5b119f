//! Where the booted class library keeps what belongs to one run.

use runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Object, Result, args};

/// The properties that the boot reads, and that a run from an image may set all the same.
const RENEWED: &str = "
    file.encoding java.class.path java.io.tmpdir java.library.path java.properties.date
    java.security.manager java.system.class.loader java.util.Arrays.useLegacyMergeSort jdk.serialFilter
    jdk.serialFilterFactory native.encoding os.version stderr.encoding stdin.encoding stdout.encoding
    sun.java.command sun.java.launcher sun.java.launcher.diag sun.jnu.encoding sun.nio.MaxDirectMemorySize
    sun.nio.PageAlignDirectMemory sun.stderr.encoding sun.stdout.encoding user.country user.country.display
    user.country.format user.dir user.home user.language user.language.display user.language.format
    user.name user.region user.script user.script.display user.script.format user.variant
    user.variant.display user.variant.format";

/// Those of them that hold free text. While an image is prepared they hold the [`MARKER`].
pub const MARKED: &str = "java.class.path java.io.tmpdir java.library.path os.version sun.java.command user.dir user.home user.name";

/// A path that names nothing.
pub const MARKER: &str = "/proc/of-one-run";

/// The starts of the properties for `--add-reads`, `--add-exports` and `--add-opens`, which a run applies itself.
const MODULE_ADJUSTMENTS: [&str; 3] =
    ["jdk.module.addreads.", "jdk.module.addexports.", "jdk.module.addopens."];

const CHARSET: &str = "java/nio/charset/Charset";
const COLLECTIONS: &str = "java/util/ImmutableCollections";
const LOCALE: &str = "java/util/Locale";
pub(super) const SYSTEM: &str = "java/lang/System";
const VM: &str = "jdk/internal/misc/VM";

pub(super) static INIT_LEVEL: KnownField<i32> = KnownField::new(VM, "initLevel");
pub(super) static DEFAULT_CHARSET: KnownField<Object> = KnownField::new(CHARSET, "defaultCharset");
static DEFAULT_LOCALE: KnownField<Object> = KnownField::new(LOCALE, "defaultLocale");
pub(super) static PROCESSORS: KnownField<i32> =
    KnownField::new("java/util/concurrent/ConcurrentHashMap", "NCPU");
/// These two choose the order in which `Set.of` and `Map.of` are iterated, and not their layout.
pub(super) static SALT: KnownField<i64> = KnownField::new(COLLECTIONS, "SALT32L");
pub(super) static REVERSE: KnownField<bool> = KnownField::new(COLLECTIONS, "REVERSE");
pub(super) static WORKING_DIRECTORY: KnownField<Object> =
    KnownField::new("java/io/UnixFileSystem", "userDir");

/// The static fields that the first and third phases set, or expect to be empty. No release has them all.
pub(super) static PHASE_FIELDS: [(KnownClass, &str); 4] = [
    (KnownClass::new(SYSTEM), "props in out err initialIn initialErr initialErrStream allowSecurityManager"),
    (KnownClass::new(VM), "savedProps initLevel pageAlignDirectMemory"),
    (KnownClass::new("java/lang/ClassLoader"), "scl"),
    (KnownClass::new("java/lang/Terminator"), "handler"),
];
/// The third phase warns if this names no directory. Later releases have it.
pub(super) static TEMPORARY_DIRECTORY: KnownField<Object> =
    KnownField::new("jdk/internal/util/SystemProps", "customTmpdir");

/// The classes that only copy values of the run, and so are simply initialised again.
pub(super) static COPYING_CLASSES: [KnownClass; 3] = [
    KnownClass::new("java/util/Arrays$LegacyMergeSort"),
    KnownClass::new("jdk/internal/util/StaticProperty"),
    KnownClass::new("java/lang/Thread$ThreadIdentifiers"),
];

/// Whether a run from an image applies this property itself.
pub fn is_renewed(property: &str) -> bool {
    adjusts_modules(property) || RENEWED.split_whitespace().any(|renewed| renewed == property)
}

pub(super) fn adjusts_modules(property: &str) -> bool {
    MODULE_ADJUSTMENTS.iter().any(|start| property.starts_with(start))
}

/// Gives `Locale` the default that its initialiser would.
pub(super) fn renew_locale(cx: &mut Cx) -> Result<()> {
    static FIND_DEFAULT: KnownMethod = KnownMethod::new(LOCALE, "initDefault", "()Ljava/util/Locale;");
    let locale = FIND_DEFAULT.call(cx, &[])?.object();
    DEFAULT_LOCALE.statics(cx).set_ref(&DEFAULT_LOCALE, cx.get_nullable(locale));
    Ok(())
}

/// Takes the default away, so that whatever would keep something of it throws.
pub(super) fn forget_locale(cx: &mut Cx) -> Result<()> {
    static CLASS: KnownClass = KnownClass::new(LOCALE);
    CLASS.initialized(cx).map(|class| class.mirror(cx).set_ref(&DEFAULT_LOCALE, None))
}

/// The object behind `java.io.File`.
pub(super) fn file_system(cx: &mut Cx) -> Result<Handle> {
    static FILE: KnownClass = KnownClass::new("java/io/File");
    static NAMES: [KnownField<Object>; 2] =
        [KnownField::new("java/io/File", "FS"), KnownField::new("java/io/File", "fs")];
    let statics = FILE.initialized(cx)?.mirror(cx);
    let field = NAMES.iter().find(|field| field.exists()).unwrap_or(&NAMES[0]);
    Ok(cx.root(statics.get_ref(field).expect("the class is initialised")))
}

/// A `URLClassPath`, as the application's loader has it.
pub(super) fn new_class_path(cx: &mut Cx, path: Option<Handle>) -> Result<Handle> {
    static NEW: KnownMethod =
        KnownMethod::new("jdk/internal/loader/URLClassPath", "<init>", "(Ljava/lang/String;Z)V");
    let skips_empty_entries = false;
    NEW.construct(cx, args![path, skips_empty_entries])
}

/// Gives the application's loader a `URLClassPath`, or none.
pub(super) fn set_class_path(cx: &mut Cx, path: Option<Handle>) -> Result<()> {
    static LOADER: KnownMethod =
        KnownMethod::new("jdk/internal/loader/ClassLoaders", "appClassLoader", "()Ljava/lang/ClassLoader;");
    static SET: KnownMethod = KnownMethod::new(
        "jdk/internal/loader/BuiltinClassLoader",
        "setClassPath",
        "(Ljdk/internal/loader/URLClassPath;)V",
    );
    let loader = LOADER.call(cx, &[])?;
    SET.call(cx, args![loader, path]).map(drop)
}

/// A system property.
pub(super) fn property(cx: &mut Cx, name: &str) -> Result<Option<Handle>> {
    static GET: KnownMethod =
        KnownMethod::new(SYSTEM, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
    let name = cx.new_string(name)?;
    Ok(GET.call(cx, args![name])?.object())
}
