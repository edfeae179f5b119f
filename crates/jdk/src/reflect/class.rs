//! `java.lang.Class`.

use classfile::{Attribute, BasicType, Body, descriptor};
use runtime::loading::Loader;
use runtime::metaspace::ClassTraits;
use runtime::objects::mirrors;
use runtime::{
    Class, Cx, Handle, KnownClass, KnownField, Method, Object, Result, names, reflection, throw, vm,
};

use super::constant_pool;
use crate::builtin::{natives, nothing};

natives! {
    "java/lang/Class" {
        "registerNatives()V" => nothing,
        "forName0(Ljava/lang/String;ZLjava/lang/ClassLoader;Ljava/lang/Class;)Ljava/lang/Class;" => for_name,
        "getPrimitiveClass(Ljava/lang/String;)Ljava/lang/Class;" => primitive_class,
        "initClassName()Ljava/lang/String;" => init_name,
        "desiredAssertionStatus0(Ljava/lang/Class;)Z" => assertion_status,

        "isArray()Z" => |_: &mut Cx, this: Class| this.is_array(),
        "isHidden()Z" => |_: &mut Cx, this: Class| this.is_hidden(),
        "isInterface()Z" => |_: &mut Cx, this: Class| this.is_interface(),
        "isPrimitive()Z" => |_: &mut Cx, this: Class| this.is_primitive(),
        "isRecord0()Z" => |_: &mut Cx, this: Class| this.traits.contains(ClassTraits::RECORD),
        "isAssignableFrom(Ljava/lang/Class;)Z" =>
            |_: &mut Cx, this: Class, other: Class| other.is_subtype_of(this),
        "isInstance(Ljava/lang/Object;)Z" => is_instance,
        "getModifiers()I" => |_: &mut Cx, this: Class| i32::from(this.modifiers().bits()),
        "getClassAccessFlagsRaw0()I" => super::reflection::access_flags,
        "getClassFileVersion0()I" => class_file_version,
        "getSuperclass()Ljava/lang/Class;" =>
            |_: &mut Cx, this: Class| this.superclass.filter(|_| !this.is_interface()),
        "getInterfaces0()[Ljava/lang/Class;" =>
            |cx: &mut Cx, this: Class| class_array(cx, this.interfaces.get()),

        "getProtectionDomain0()Ljava/security/ProtectionDomain;" => protection_domain,
        "getSigners()[Ljava/lang/Object;" => signers,
        "setSigners([Ljava/lang/Object;)V" => set_signers,

        "getDeclaredFields0(Z)[Ljava/lang/reflect/Field;" => declared_fields,
        "getDeclaredMethods0(Z)[Ljava/lang/reflect/Method;" => declared_methods,
        "getDeclaredConstructors0(Z)[Ljava/lang/reflect/Constructor;" => declared_constructors,
        "getRecordComponents0()[Ljava/lang/reflect/RecordComponent;" => record_components,

        "getDeclaredClasses0()[Ljava/lang/Class;" => declared_classes,
        "getDeclaringClass0()Ljava/lang/Class;" => |cx: &mut Cx, this: Class| this.declaring_class(cx),
        "getEnclosingMethod0()[Ljava/lang/Object;" => enclosing_method,
        "getSimpleBinaryName0()Ljava/lang/String;" => simple_binary_name,
        "getNestHost0()Ljava/lang/Class;" => |cx: &mut Cx, this: Class| this.nest_host(cx),
        "getNestMembers0()[Ljava/lang/Class;" => nest_members,
        "getPermittedSubclasses0()[Ljava/lang/Class;" => permitted_subclasses,

        "getConstantPool()Ljdk/internal/reflect/ConstantPool;" => constant_pool::of_class,
        "getGenericSignature0()Ljava/lang/String;" => generic_signature,
        "getRawAnnotations()[B" =>
            |cx: &mut Cx, this: Class| annotations(cx, this, Attribute::RuntimeVisibleAnnotations),
        "getRawTypeAnnotations()[B" =>
            |cx: &mut Cx, this: Class| annotations(cx, this, Attribute::RuntimeVisibleTypeAnnotations),
    }
}

static NAME: KnownField<Object> = KnownField::new("java/lang/Class", "name");
static FIELD: KnownClass = KnownClass::new("java/lang/reflect/Field");
static METHOD: KnownClass = KnownClass::new("java/lang/reflect/Method");
static CONSTRUCTOR: KnownClass = KnownClass::new("java/lang/reflect/Constructor");
static RECORD_COMPONENT: KnownClass = KnownClass::new("java/lang/reflect/RecordComponent");

fn for_name(cx: &mut Cx, name: Handle, initialize: bool, loader: Option<Handle>) -> Result<Class> {
    if cx.get(name).string_units().any(|unit| unit == u16::from(b'/')) {
        return throw!(cx, ClassNotFoundException, "{}", cx.get(name).to_rust_string());
    }
    let name = cx.get(name).to_internal_name();
    let is_valid = name.starts_with(b"[") || descriptor::is_class_name(&name);
    let found = if is_valid { Loader::of(cx.get_nullable(loader)).try_load(cx, &name)? } else { None };
    let Some(class) = found else { return throw!(cx, ClassNotFoundException, "{}", names::text(&name)) };
    if initialize {
        class.initialize(cx)?;
    }
    Ok(class)
}

fn primitive_class(cx: &mut Cx, name: Handle) -> Result<Class> {
    let name = cx.get(name).to_rust_string();
    match BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]).find(|ty| ty.name() == name) {
        Some(ty) => Ok(Class::primitive(ty)),
        None => throw!(cx, ClassNotFoundException, "{name}"),
    }
}

fn init_name(cx: &mut Cx, this: Class) -> Result<Handle> {
    let name = cx.intern_text(&this.java_name())?;
    this.mirror(cx).set_ref(&NAME, cx.get(name));
    Ok(name)
}

fn assertion_status(_: &mut Cx, class: Class) -> bool {
    let assertions = &vm().command_line.assertions;
    class.try_body().is_some() && assertions.desired_status(&class.name, class.loader == Loader::BOOT)
}

fn is_instance(cx: &mut Cx, this: Class, object: Option<Handle>) -> bool {
    cx.get_nullable(object).is_some_and(|object| object.is_instance_of(this))
}

/// A primitive type has the version of the JDK itself.
fn class_file_version(_: &mut Cx, this: Class) -> i32 {
    let version = this.element().try_body().unwrap_or_else(|| vm().classes().object.body()).version();
    i32::from(version.minor) << 16 | i32::from(version.major)
}

pub(super) fn protection_domain(cx: &mut Cx, class: Class) -> Option<Handle> {
    cx.root_nullable(class.element().mirror(cx).get_ref(&mirrors::PROTECTION_DOMAIN))
}

fn signers(cx: &mut Cx, this: Class) -> Result<Option<Handle>> {
    let signers = cx.root_nullable(this.mirror(cx).get_ref(&mirrors::SIGNERS));
    signers.map(|signers| cx.clone_object(signers)).transpose()
}

fn set_signers(cx: &mut Cx, this: Class, signers: Option<Handle>) {
    if this.try_body().is_some() {
        this.mirror(cx).set_ref(&mirrors::SIGNERS, cx.get_nullable(signers));
    }
}

fn declared_fields(cx: &mut Cx, this: Class, public_only: bool) -> Result<Handle> {
    this.link(cx)?;
    let fields: Vec<_> =
        this.declared_fields().filter(|field| !public_only || field.flags.is_public()).collect();
    let element = FIELD.get(cx)?;
    cx.new_array_from(element, fields, |cx, field| reflection::field_object(cx, field).map(Some))
}

fn declared_methods(cx: &mut Cx, this: Class, public_only: bool) -> Result<Handle> {
    executables(cx, this, &METHOD, public_only, |method| !method.name.starts_with(b"<"))
}

fn declared_constructors(cx: &mut Cx, this: Class, public_only: bool) -> Result<Handle> {
    executables(cx, this, &CONSTRUCTOR, public_only, |method| method.is_constructor())
}

fn executables(
    cx: &mut Cx,
    class: Class,
    element: &KnownClass,
    public_only: bool,
    is_wanted: fn(&Method) -> bool,
) -> Result<Handle> {
    class.link(cx)?;
    let visible = class.methods.pointers().filter(|method| !public_only || method.flags.is_public());
    let methods: Vec<Method> = visible.filter(is_wanted).collect();
    let element = element.get(cx)?;
    cx.new_array_from(element, methods, |cx, method| reflection::method_object(cx, method).map(Some))
}

fn record_components(cx: &mut Cx, this: Class) -> Result<Option<Handle>> {
    let Some(components) = this.try_body().and_then(Body::record_components) else { return Ok(None) };
    let element = RECORD_COMPONENT.get(cx)?;
    let make = |cx: &mut Cx, component| reflection::record_component_object(cx, this, component).map(Some);
    cx.new_array_from(element, components, make).map(Some)
}

fn class_array(cx: &mut Cx, classes: &[Class]) -> Result<Handle> {
    reflection::mirror_array(cx, classes, |_, &class| Ok(class))
}

fn declared_classes(cx: &mut Cx, this: Class) -> Result<Handle> {
    let members = this.member_classes(cx)?;
    class_array(cx, &members)
}

fn nest_members(cx: &mut Cx, this: Class) -> Result<Handle> {
    let members = this.nest_members(cx)?;
    class_array(cx, &members)
}

fn permitted_subclasses(cx: &mut Cx, this: Class) -> Result<Option<Handle>> {
    this.permitted_subclasses(cx)?.map(|permitted| class_array(cx, &permitted)).transpose()
}

/// The enclosing class, then the name and descriptor of the method, or two nulls.
fn enclosing_method(cx: &mut Cx, this: Class) -> Result<Option<Handle>> {
    let Some(enclosing) = this.try_body().and_then(Body::enclosing_method) else { return Ok(None) };
    let mut parts = [Some(this.resolve_class(cx, enclosing.class_index)?.root(cx)), None, None];
    if let Some((name, descriptor)) = enclosing.method {
        parts[1] = Some(cx.intern_text(&name)?);
        parts[2] = Some(cx.intern_text(&descriptor)?);
    }
    cx.new_array_from(vm().classes().object, parts, |_, part| Ok(part)).map(Some)
}

fn simple_binary_name(cx: &mut Cx, this: Class) -> Result<Option<Handle>> {
    this.nested_declaration().and_then(|entry| entry.name).map(|name| cx.intern_text(&name)).transpose()
}

fn generic_signature(cx: &mut Cx, this: Class) -> Result<Option<Handle>> {
    this.try_body().map_or(Ok(None), |body| reflection::generic_signature(cx, &body.attributes()))
}

fn annotations(cx: &mut Cx, class: Class, which: Attribute) -> Result<Option<Handle>> {
    class.try_body().map_or(Ok(None), |body| reflection::annotation_bytes(cx, &body.attributes(), which))
}
