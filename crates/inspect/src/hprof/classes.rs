//! The classes: their names, the fields of their instances, and their static fields.
//!
//! The format has no place for the fields of a `java.lang.Class` object itself, yet they hold much: reflection
//! data, `ClassValue`s, resolved constants. They are written as static fields with names in angle brackets, so
//! that a reader finds a path to everything that is alive.

use std::borrow::Cow;

use classfile::BasicType;
use runtime::loading;
use runtime::objects::mirrors::{PROTECTION_DOMAIN, SIGNERS};
use runtime::{Class, Cx, Field, Raw, vm};
use rustc_hash::FxHashMap;

use super::objects;
use super::records::{Item, NO_TRACE, Record, Records, type_code};

/// Every loaded class but the primitive types, whose mirrors are written as plain objects.
pub(super) struct Classes {
    all: Vec<Class>,
    serials: FxHashMap<Class, u32>,
}

impl Classes {
    /// Writes the name of each class, and those of its fields.
    pub fn declare(cx: &Cx, out: &mut Records<'_>) -> Self {
        let mut all = loading::loaded_classes(cx);
        all.retain(|class| !class.is_primitive());
        for (&class, serial) in all.iter().zip(1..) {
            let name = out.name(&class.name);
            out.record(Record::LoadClass, &[serial, class.mirror(cx).bits(), NO_TRACE, name]);
            statics(cx, class).for_each(|field| _ = out.name(&static_name(field)));
            instance_fields(class).for_each(|field| _ = out.name(&field_name(field)));
        }
        Self { serials: all.iter().copied().zip(1..).collect(), all }
    }

    pub fn serial(&self, class: Class) -> u32 {
        self.serials[&class]
    }

    pub fn write(&self, cx: &Cx, out: &mut Records<'_>) {
        self.all.iter().for_each(|&class| write_class(cx, class, out));
    }
}

/// The fields that a class adds to its instances.
pub(super) fn instance_fields(class: Class) -> impl Iterator<Item = Field> {
    class.fields.pointers().filter(|field| !field.is_static())
}

/// The static fields, then those of the mirror's own that refer to something.
fn statics(cx: &Cx, class: Class) -> impl Iterator<Item = Field> {
    let mirror = class.mirror(cx);
    let refers = move |field: &Field| field.ty == BasicType::Reference && mirror.load(*field) != 0;
    let own = instance_fields(vm().classes().class).filter(refers);
    class.fields.pointers().filter(|field| field.is_static()).chain(own).take(u16::MAX.into())
}

fn bracketed(field: Field) -> Cow<'static, [u8]> {
    [b"<", field.name.bytes(), b">"].concat().into()
}

fn field_name(field: Field) -> Cow<'static, [u8]> {
    if field.is_injected() { bracketed(field) } else { field.name.bytes().into() }
}

fn static_name(field: Field) -> Cow<'static, [u8]> {
    if field.is_static() { field_name(field) } else { bracketed(field) }
}

fn write_class(cx: &Cx, class: Class, out: &mut Records<'_>) {
    const NAME_AND_TYPE: usize = 5;
    let mirror = class.mirror(cx);
    let (statics, fields): (Vec<_>, Vec<_>) =
        (statics(cx, class).collect(), instance_fields(class).collect());
    let instance_size: usize = class.ancestry().flat_map(instance_fields).map(|field| field.ty.size()).sum();
    let [superclass, loader, signers, domain] = [
        class.superclass.map(|superclass| superclass.mirror(cx)),
        class.loader.object(cx),
        mirror.get_ref(&SIGNERS),
        mirror.get_ref(&PROTECTION_DOMAIN),
    ]
    .map(Raw::bits_of);
    let reserved = 0;
    let head = [
        mirror.bits(),
        NO_TRACE,
        superclass,
        loader,
        signers,
        domain,
        reserved,
        reserved,
        instance_size as u32,
    ];
    let values: usize = statics.iter().map(|field| field.ty.size()).sum();
    let size =
        size_of_val(&head) + size_of::<[u16; 3]>() + NAME_AND_TYPE * (statics.len() + fields.len()) + values;
    out.begin_item(Item::Class, size);
    out.words(head);

    let count = |out: &mut Records<'_>, count: usize| out.bytes(&(count as u16).to_be_bytes());
    let describe = |out: &mut Records<'_>, name: &[u8], field: Field| {
        let name = out.name(name);
        out.words([name]);
        out.bytes(&[type_code(field.ty)]);
    };
    let pool_entries = 0;
    count(out, pool_entries);
    count(out, statics.len());
    for field in statics {
        describe(out, &static_name(field), field);
        out.bytes(&objects::big_endian(mirror.load(field), field.ty.size())[..field.ty.size()]);
    }
    count(out, fields.len());
    fields.into_iter().for_each(|field| describe(out, &field_name(field), field));
}
