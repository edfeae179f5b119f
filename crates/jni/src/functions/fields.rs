//! Fields.

use runtime::{Cx, Field, Raw, names, reflection, throw};

use crate::types::{Boolean, FieldId, JavaValue};
use crate::{Env, Reference, Text};

pub extern "C" fn find<const STATIC: bool>(
    env: Env,
    class: Reference,
    name: Text,
    descriptor: Text,
) -> FieldId {
    FieldId::new(env.with_cx(|cx| {
        let (class, name, descriptor) = (class.class(cx), name.bytes(), descriptor.bytes());
        class.initialize(cx)?;
        // A field of the other kind does not hide one further up.
        let mut candidates = class.ancestry().filter_map(|class| class.lookup_field(name, descriptor));
        let (name, descriptor) = (names::text(name), names::text(descriptor));
        match candidates.find(|field| field.is_static() == STATIC) {
            Some(field) => Ok(field),
            None if STATIC => throw!(cx, NoSuchFieldError, "{name}"),
            None => throw!(cx, NoSuchFieldError, "{class}.{name} {descriptor}"),
        }
    }))
}

/// A static field is in its holder's mirror, whichever subclass C code names.
#[inline]
fn home(cx: &Cx, target: Reference, field: Field) -> Raw<'_> {
    if field.is_static() { field.holder.mirror(cx) } else { target.object(cx) }
}

pub extern "C" fn get<T: JavaValue>(env: Env, target: Reference, field: FieldId) -> T {
    let field = field.get();
    // SAFETY: C code picks the function for the field's type.
    env.visit(|cx| unsafe { T::from_slot(cx, home(cx, target, field).load(field)) })
}

pub extern "C" fn set<T: JavaValue>(env: Env, target: Reference, field: FieldId, value: T) {
    let field = field.get();
    // SAFETY: C code gives a value of the field's type.
    env.visit(|cx| unsafe { home(cx, target, field).store(field, value.to_slot(cx)) });
}

pub extern "C" fn from_reflected(env: Env, object: Reference) -> FieldId {
    FieldId::new(env.with_cx(|cx| {
        let field = reflection::field_of(object.object(cx));
        field.holder.initialize(cx).map(|()| field)
    }))
}

pub extern "C" fn to_reflected(
    env: Env,
    _class: Reference,
    field: FieldId,
    _is_static: Boolean,
) -> Reference {
    env.object(|cx| reflection::field_object(cx, field.get()))
}
