//! Making the class library do once what is slow the first time: loading a class as a launch does, and running it.

use runtime::{Class, Cx, Handle, KnownMethod, Result, args};

use super::per_run;

/// `WarmUp.java`, as JDK 17's compiler translates it.
const CLASS_FILE: &[u8] = include_bytes!("../../warm-up/WarmUp.class");
/// How often it is loaded and run, so that the code that links it gets hot.
const ROUNDS: usize = 8;

const LOADER: &str = "jdk/internal/loader/BuiltinClassLoader";
const RESOURCE: &str = "jdk/internal/loader/Resource";

static NEW_LOADER: KnownMethod = KnownMethod::new(
    LOADER,
    "<init>",
    "(Ljava/lang/String;Ljdk/internal/loader/BuiltinClassLoader;Ljdk/internal/loader/URLClassPath;)V",
);
static PLATFORM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getPlatformClassLoader", "()Ljava/lang/ClassLoader;");
static FIND_RESOURCE: KnownMethod = KnownMethod::new(
    "jdk/internal/loader/URLClassPath",
    "getResource",
    "(Ljava/lang/String;)Ljdk/internal/loader/Resource;",
);
static READ: KnownMethod = KnownMethod::new(RESOURCE, "getBytes", "()[B");
static ORIGIN: KnownMethod = KnownMethod::new(RESOURCE, "getCodeSourceURL", "()Ljava/net/URL;");
static NEW_CODE_SOURCE: KnownMethod =
    KnownMethod::new("java/security/CodeSource", "<init>", "(Ljava/net/URL;[Ljava/security/CodeSigner;)V");
static DEFINE: KnownMethod = KnownMethod::new(
    "java/security/SecureClassLoader",
    "defineClass",
    "(Ljava/lang/String;[BIILjava/security/CodeSource;)Ljava/lang/Class;",
);

/// The classes are unloaded with their loaders, and leave behind only what they have made the library do.
pub(super) fn run(cx: &mut Cx) -> Result<()> {
    (0..ROUNDS).try_for_each(|_| {
        cx.scope(|cx| {
            // JDK 17 uses the locale to compare URLs, and keeps the result only in the loader.
            per_run::renew_locale(cx)?;
            let run = load(cx)?.declared_method(b"run", b"()V").expect("the warm-up has it");
            per_run::forget_locale(cx)?;
            cx.call(run, &[]).map(drop)
        })
    })
}

/// The file that is read from the class path is `/dev/null`, which every machine has.
fn load(cx: &mut Cx) -> Result<Class> {
    let (directory, file, name) = (cx.new_string("/dev")?, cx.new_string("null")?, cx.new_string("WarmUp")?);
    let (path, parent) = (per_run::new_class_path(cx, Some(directory))?, PLATFORM_LOADER.call(cx, &[])?);
    let loader = NEW_LOADER.construct(cx, args![name, parent, path])?;
    let resource = FIND_RESOURCE.call(cx, args![path, file])?;
    READ.call(cx, args![resource])?;
    let origin = ORIGIN.call(cx, args![resource])?;
    let source = NEW_CODE_SOURCE.construct(cx, args![origin, None::<Handle>])?;
    let bytes = cx.new_primitive_array(CLASS_FILE)?;
    let mirror = DEFINE.call(cx, args![loader, name, bytes, 0, CLASS_FILE.len() as i32, source])?.object();
    Ok(Class::of_mirror(cx.get(mirror.expect("it throws rather than fail"))))
}
