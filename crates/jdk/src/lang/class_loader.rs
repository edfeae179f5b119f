//! `java.lang.ClassLoader`.

use options::Directive;
use runtime::loading::{self, Definition, Hidden, Loader};
use runtime::logging::{Level, TagSet};
use runtime::metaspace::ClassTraits;
use runtime::{Class, Cx, Handle, KnownClass, KnownField, Object, Raw, Result, throw, vm};

use crate::builtin::{natives, nothing};
use crate::invoke::lambda_archive;

const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";

/// The flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
const OBEY_ANNOTATIONS: i32 = 8;

/// The classes that pass a definition on, and those that make classes from nothing but names and types.
const DEFINERS: [&str; 3] =
    ["java/lang/ClassLoader", "java/lang/System$", "java/lang/invoke/MethodHandles$Lookup"];
const SPINNERS: [&str; 4] = [
    "java/lang/invoke/InnerClassLambdaMetafactory",
    "java/lang/invoke/InvokerBytecodeGenerator",
    "java/lang/invoke/ClassSpecializer",
    "java/lang/invoke/StringConcatFactory",
];

static BUFFER_ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
static DIRECTIVES_CLASS: KnownClass = KnownClass::new(DIRECTIVES);
static CLASSES: KnownField<Object> = KnownField::new(DIRECTIVES, "classes");
static CLASS_ENABLED: KnownField<Object> = KnownField::new(DIRECTIVES, "classEnabled");
static PACKAGES: KnownField<Object> = KnownField::new(DIRECTIVES, "packages");
static PACKAGE_ENABLED: KnownField<Object> = KnownField::new(DIRECTIVES, "packageEnabled");
static DEFAULT: KnownField<bool> = KnownField::new(DIRECTIVES, "deflt");

natives! {
    "java/lang/ClassLoader" {
        "registerNatives()V" => nothing,
        "defineClass0(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BII\
            Ljava/security/ProtectionDomain;ZILjava/lang/Object;)Ljava/lang/Class;" => define_for_lookup,
        "defineClass1(Ljava/lang/ClassLoader;Ljava/lang/String;[BII\
            Ljava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;" => define_from_array,
        "defineClass2(Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/nio/ByteBuffer;II\
            Ljava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;" => define_from_buffer,
        "findBootstrapClass(Ljava/lang/String;)Ljava/lang/Class;" => find_bootstrap_class,
        "findLoadedClass0(Ljava/lang/String;)Ljava/lang/Class;" => find_loaded_class,
        "retrieveDirectives()Ljava/lang/AssertionStatusDirectives;" => assertion_directives,
    }
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_for_lookup(
    cx: &mut Cx,
    loader: Option<Handle>,
    lookup: Class,
    name: Option<Handle>,
    array: Handle,
    offset: i32,
    length: i32,
    protection_domain: Option<Handle>,
    initialize: bool,
    flags: i32,
    class_data: Option<Handle>,
) -> Result<Class> {
    let bytes = copy_range(cx, array, offset, length)?;
    let has = |flag| flags & flag != 0;
    let nest_host = has(NESTMATE).then(|| lookup.nest_host(cx)).transpose()?;
    let hidden = has(HIDDEN).then_some(Hidden {
        nest_host,
        strong: has(STRONG),
        privileged: has(OBEY_ANNOTATIONS),
        class_data,
    });
    let source = is_source_logged().then(|| lookup.to_string());
    let request = Definition { loader, protection_domain, hidden, ..Definition::of(&bytes) };
    let class = define(cx, request, name, source)?;
    if class.traits.contains(ClassTraits::SPUN) && class_data.is_none() {
        lambda_archive::note_spun(cx, lookup, class);
    }
    if initialize { class.initialize(cx) } else { class.link(cx) }.map(|()| class)
}

/// Defines a class from part of a `byte[]`.
#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
pub(crate) fn define_from_array(
    cx: &mut Cx,
    loader: Option<Handle>,
    name: Option<Handle>,
    array: Handle,
    offset: i32,
    length: i32,
    protection_domain: Option<Handle>,
    source: Option<Handle>,
) -> Result<Class> {
    let bytes = copy_range(cx, array, offset, length)?;
    let source = source_for_log(cx, source);
    define(cx, Definition { loader, protection_domain, ..Definition::of(&bytes) }, name, source)
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_from_buffer(
    cx: &mut Cx,
    loader: Option<Handle>,
    name: Option<Handle>,
    buffer: Handle,
    offset: i32,
    length: i32,
    protection_domain: Option<Handle>,
    source: Option<Handle>,
) -> Result<Class> {
    let start = std::ptr::with_exposed_provenance::<u8>(cx.get(buffer).get(&BUFFER_ADDRESS) as usize);
    // SAFETY: `ClassLoader` passes a direct buffer with its position and remaining length, and the handle keeps
    // its memory. The copy is what gets checked, since another thread may write to the buffer.
    let bytes = unsafe { std::slice::from_raw_parts(start.add(offset as usize), length as usize) };
    let bytes = vm().boot_source.image.copy_of(bytes).unwrap_or_else(|| bytes.to_vec());
    let source = source_for_log(cx, source);
    define(cx, Definition { loader, protection_domain, ..Definition::of(&bytes) }, name, source)
}

fn define(
    cx: &mut Cx,
    request: Definition<'_>,
    name: Option<Handle>,
    source: Option<String>,
) -> Result<Class> {
    let name = cx.get_nullable(name).map(Raw::to_internal_name);
    let is_spun = (request.loader.is_none() || request.hidden.is_some()) && is_called_by_spinner(cx);
    loading::define(cx, &Definition { name: name.as_deref(), source: source.as_deref(), is_spun, ..request })
}

fn is_called_by_spinner(cx: &Cx) -> bool {
    let is_among =
        |class: Class, names: &[&str]| names.iter().any(|name| class.name.starts_with(name.as_bytes()));
    let caller =
        cx.find_frame(|frame| Some(frame.method.holder).filter(|&class| !is_among(class, &DEFINERS)));
    caller.is_some_and(|caller| is_among(caller, &SPINNERS))
}

fn is_source_logged() -> bool {
    vm().log.shows(TagSet::ClassLoad, Level::Info)
}

fn source_for_log(cx: &Cx, source: Option<Handle>) -> Option<String> {
    cx.get_nullable(source).filter(|_| is_source_logged()).map(Raw::to_rust_string)
}

/// The array may move while supertypes are loaded, so a definition works on a copy.
fn copy_range(cx: &mut Cx, array: Handle, offset: i32, length: i32) -> Result<Vec<u8>> {
    let bytes = cx.get(array).elements::<u8>();
    match bytes.get(offset as usize..).and_then(|rest| rest.get(..length as usize)) {
        Some(range) => Ok(range.to_vec()),
        None => throw!(cx, ArrayIndexOutOfBoundsException),
    }
}

fn find_bootstrap_class(cx: &mut Cx, name: Option<Handle>) -> Result<Option<Class>> {
    let name = cx.get_nullable(name).map(Raw::to_internal_name);
    name.map_or(Ok(None), |name| Loader::BOOT.try_load(cx, &name))
}

fn find_loaded_class(cx: &mut Cx, this: Handle, name: Option<Handle>) -> Option<Class> {
    Loader::of(Some(cx.get(this))).find_loaded(&cx.get(name?).to_internal_name())
}

fn assertion_directives(cx: &mut Cx) -> Result<Handle> {
    let assertions = &vm().command_line.assertions;
    let class = DIRECTIVES_CLASS.get(cx)?;
    let result = cx.instantiate(class)?;
    let lists = [
        (&assertions.classes, &CLASSES, &CLASS_ENABLED),
        (&assertions.packages, &PACKAGES, &PACKAGE_ENABLED),
    ];
    for (directives, names_field, enabled_field) in lists {
        let new_name = |cx: &mut Cx, directive: &Directive| cx.new_string(&directive.name).map(Some);
        let names = cx.new_array_from(vm().classes().string, directives, new_name)?;
        let enabled: Vec<bool> = directives.iter().map(|directive| directive.enabled).collect();
        let enabled = cx.new_primitive_array(&enabled)?;
        cx.get(result).set_ref(names_field, cx.get(names));
        cx.get(result).set_ref(enabled_field, cx.get(enabled));
    }
    cx.get(result).set(&DEFAULT, assertions.default);
    Ok(result)
}
