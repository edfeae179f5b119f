//! `Executable` and `Field`, and the accessors that have the VM make a reflective call.

use classfile::Attribute::RuntimeVisibleTypeAnnotations;
use runtime::{Cx, Handle, Result, reflection};

use crate::builtin::natives;

natives! {
    "java/lang/reflect/Executable" {
        "getParameters0()[Ljava/lang/reflect/Parameter;" => reflection::parameter_objects,
        "getTypeAnnotationBytes0()[B" => method_type_annotations,
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0()[B" => field_type_annotations,
    }
    "jdk/internal/reflect/NativeMethodAccessorImpl" {
        "invoke0(Ljava/lang/reflect/Method;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;" =>
            reflection::invoke,
    }
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        "invoke0(Ljava/lang/reflect/Method;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;" =>
            reflection::invoke,
    }
    "jdk/internal/reflect/NativeConstructorAccessorImpl" {
        "newInstance0(Ljava/lang/reflect/Constructor;[Ljava/lang/Object;)Ljava/lang/Object;" =>
            reflection::construct,
    }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" {
        "newInstance0(Ljava/lang/reflect/Constructor;[Ljava/lang/Object;)Ljava/lang/Object;" =>
            reflection::construct,
    }
}

fn method_type_annotations(cx: &mut Cx, this: Handle) -> Result<Option<Handle>> {
    let attributes = reflection::method_of(cx.get(this)).body().attributes();
    reflection::annotation_bytes(cx, &attributes, RuntimeVisibleTypeAnnotations)
}

fn field_type_annotations(cx: &mut Cx, this: Handle) -> Result<Option<Handle>> {
    let attributes = reflection::field_of(cx.get(this)).body().attributes();
    reflection::annotation_bytes(cx, &attributes, RuntimeVisibleTypeAnnotations)
}
