//! `jdk.internal.reflect.ConstantPool`, through which the class library reads the values of annotations.
//!
//! Each method takes the object that stands for the pool, which here is the mirror of its class.

use classfile::{Constant, MemberRef, Utf8};
use runtime::{Class, Cx, Handle, KnownClass, KnownField, Object, Result, linking, reflection, throw, vm};

use crate::builtin::{Unused, natives};

natives! {
    "jdk/internal/reflect/ConstantPool" {
        "getSize0(Ljava/lang/Object;)I" =>
            |_: &mut Cx, _: Unused, class: Class| i32::from(class.body().pool().count()),
        "getTagAt0(Ljava/lang/Object;I)B" => tag,
        "getIntAt0(Ljava/lang/Object;I)I" => reader!(Constant::Integer(value) => value),
        "getLongAt0(Ljava/lang/Object;I)J" => reader!(Constant::Long(value) => value),
        "getFloatAt0(Ljava/lang/Object;I)F" => reader!(Constant::Float(value) => value),
        "getDoubleAt0(Ljava/lang/Object;I)D" => reader!(Constant::Double(value) => value),
        "getUTF8At0(Ljava/lang/Object;I)Ljava/lang/String;" => utf8,
        "getStringAt0(Ljava/lang/Object;I)Ljava/lang/String;" => string,
        "getClassAt0(Ljava/lang/Object;I)Ljava/lang/Class;" => class::<true>,
        "getClassAtIfLoaded0(Ljava/lang/Object;I)Ljava/lang/Class;" => class::<false>,
        "getFieldAt0(Ljava/lang/Object;I)Ljava/lang/reflect/Field;" => field::<true>,
        "getFieldAtIfLoaded0(Ljava/lang/Object;I)Ljava/lang/reflect/Field;" => field::<false>,
        "getMethodAt0(Ljava/lang/Object;I)Ljava/lang/reflect/Member;" => method::<true>,
        "getMethodAtIfLoaded0(Ljava/lang/Object;I)Ljava/lang/reflect/Member;" => method::<false>,
        "getMemberRefInfoAt0(Ljava/lang/Object;I)[Ljava/lang/String;" => member_info,
        "getClassRefIndexAt0(Ljava/lang/Object;I)I" =>
            reader!(Constant::Field(member) | Constant::Method(member) => i32::from(member.class_index)),
        "getNameAndTypeRefIndexAt0(Ljava/lang/Object;I)I" => name_and_type_index,
        "getNameAndTypeRefInfoAt0(Ljava/lang/Object;I)[Ljava/lang/String;" => name_and_type_info,
    }
}

const CONSTANT_POOL: &str = "jdk/internal/reflect/ConstantPool";

static POOL_CLASS: KnownClass = KnownClass::new(CONSTANT_POOL);
static OWNER: KnownField<Object> = KnownField::new(CONSTANT_POOL, "constantPoolOop");

/// `Class.getConstantPool`.
pub(super) fn of_class(cx: &mut Cx, class: Class) -> Result<Option<Handle>> {
    if class.try_body().is_none() {
        return Ok(None);
    }
    let pool_class = POOL_CLASS.get(cx)?;
    let pool = cx.instantiate(pool_class)?;
    cx.get(pool).set_ref(&OWNER, class.mirror(cx));
    Ok(Some(pool))
}

fn check_index(cx: &mut Cx, class: Class, index: i32) -> Result<u16> {
    match u16::try_from(index) {
        Ok(index) if (1..class.body().pool().count()).contains(&index) => Ok(index),
        _ => throw!(cx, IllegalArgumentException, "Constant pool index out of bounds"),
    }
}

/// Takes an entry apart by a pattern, and throws if it has another type.
macro_rules! entry {
    ($cx:expr, $class:expr, $index:expr, $pattern:pat => $value:expr) => {
        match $class.body().pool().constant(check_index($cx, $class, $index)?) {
            $pattern => Ok($value),
            _ => throw!($cx, IllegalArgumentException, "Wrong type at constant pool index"),
        }
    };
}
use entry;

/// A native method that returns a part of an entry.
macro_rules! reader {
    ($pattern:pat => $value:expr) => {
        |cx: &mut Cx, _: Unused, class: Class, index: i32| -> Result<_> {
            entry!(cx, class, index, $pattern => $value)
        }
    };
}
use reader;

fn tag(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<i8> {
    let (pool, index) = (owner.body().pool(), check_index(cx, owner, index)?);
    Ok(if matches!(pool.constant(index), Constant::Unusable) { 0 } else { pool.tag(index) as i8 })
}

fn utf8(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<Handle> {
    let text = entry!(cx, owner, index, Constant::Utf8(text) => text)?;
    cx.new_string_from_modified_utf8(&text)
}

fn string(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<Handle> {
    let text = entry!(cx, owner, index, Constant::String(text) => text)?;
    cx.intern_text(&text)
}

fn class<const LOAD: bool>(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<Option<Class>> {
    let name = entry!(cx, owner, index, Constant::Class(name) => name)?;
    if LOAD { owner.resolve_class(cx, index as u16).map(Some) } else { Ok(owner.loader.find_loaded(&name)) }
}

fn field<const LOAD: bool>(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<Option<Handle>> {
    let MemberRef { class_index, name, descriptor, .. } = entry!(cx, owner, index, Constant::Field(m) => m)?;
    let Some(class) = class::<LOAD>(cx, Unused, owner, class_index.into())? else { return Ok(None) };
    let field = linking::link_field(cx, None, class, &name, &descriptor)?;
    reflection::field_object(cx, field).map(Some)
}

fn method<const LOAD: bool>(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<Option<Handle>> {
    let MemberRef { class_index, name, descriptor, .. } = entry!(cx, owner, index, Constant::Method(m) => m)?;
    let Some(class) = class::<LOAD>(cx, Unused, owner, class_index.into())? else { return Ok(None) };
    let method = linking::link_method(cx, None, class, &name, &descriptor)?;
    reflection::method_object(cx, method).map(Some)
}

fn member_info(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<Handle> {
    let member = entry!(cx, owner, index, Constant::Field(member) | Constant::Method(member) => member)?;
    strings(cx, &[owner.body().pool().class_name(member.class_index), member.name, member.descriptor])
}

fn name_and_type_index(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<i32> {
    use Constant::{Field, InvokeDynamic, Method};
    entry!(cx, owner, index, Field(_) | Method(_) | InvokeDynamic(_) => ())?;
    Ok(owner.body().pool().name_and_type_index(index as u16).into())
}

fn name_and_type_info(cx: &mut Cx, _: Unused, owner: Class, index: i32) -> Result<Handle> {
    let parts = entry!(cx, owner, index, Constant::NameAndType(name, descriptor) => [name, descriptor])?;
    strings(cx, &parts)
}

fn strings(cx: &mut Cx, texts: &[Utf8<'_>]) -> Result<Handle> {
    cx.new_array_from(vm().classes().string, texts, |cx, text| {
        cx.new_string_from_modified_utf8(text).map(Some)
    })
}
