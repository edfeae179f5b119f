//! The entries of a class's constant pool, each with the state of its run-time half.

use classfile::{Constant, FieldType, Pool, Utf8, mutf8};
use runtime::{Class, Cx, names};
use serde_json::{Value as Json, json};

use super::{bounded, values};

const LIMIT: usize = 3000;

/// Every entry, with what it has been resolved to.
pub fn list(cx: &Cx, class: Class) -> Json {
    let Some(body) = class.try_body() else { return bounded(None, 0, |row| row) };
    let indices = (1..body.pool().count()).filter(|&index| body.pool().constant(index) != Constant::Unusable);
    bounded(indices, LIMIT, |index| {
        let mut described = entry(class, index);
        if described["state"] == "resolved" {
            let linked = class.pool_entry(index);
            match body.pool().constant(index) {
                Constant::Class(_) => described["class"] = linked.class().map(values::class).into(),
                Constant::Field(_) => described["offset"] = linked.field().map(|field| field.offset).into(),
                Constant::Method(_) => {
                    described["class"] = linked.method().map(|method| values::class(method.holder)).into();
                }
                _ => {
                    let object = linked.retained().and_then(|index| class.retained(cx, index));
                    described["object"] = object.map(|object| values::object(cx, object)).into();
                }
            }
        }
        described
    })
}

/// One entry as the class file has it, and whether it has been resolved.
pub fn entry(class: Class, index: u16) -> Json {
    let pool = class.body().pool();
    let constant = pool.constant(index);
    let state = match constant {
        Constant::Unusable | Constant::Utf8(_) | Constant::NameAndType(..) => "plain",
        Constant::Integer(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_) => "plain",
        _ if class.pool_entry(index).has_failed() => "failed",
        _ if class.pool_entry(index).is_resolved() => "resolved",
        _ => "unresolved",
    };
    let (tag, text) = describe(pool, constant);
    json!({ "index": index, "tag": tag, "text": text, "state": state })
}

fn describe(pool: Pool<'_>, constant: Constant<'_>) -> (&'static str, String) {
    let shortened = |text: Utf8<'_>| values::shortened(mutf8::to_utf16(&text));
    match constant {
        Constant::Unusable => ("", String::new()),
        Constant::Utf8(text) => ("Utf8", shortened(text)),
        Constant::Integer(value) => ("Integer", value.to_string()),
        Constant::Float(value) => ("Float", format!("{value:?}")),
        Constant::Long(value) => ("Long", value.to_string()),
        Constant::Double(value) => ("Double", format!("{value:?}")),
        Constant::Class(name) => ("Class", class_name(name)),
        Constant::String(text) => ("String", shortened(text)),
        Constant::Field(field) => {
            ("Fieldref", format!("{}.{}", class_name(pool.class_name(field.class_index)), field.name))
        }
        Constant::Method(method) => {
            let holder = class_name(pool.class_name(method.class_index));
            let tag = if method.is_interface { "InterfaceMethodref" } else { "Methodref" };
            (tag, names::method_signature(&holder, &method.name, &method.descriptor))
        }
        Constant::NameAndType(name, descriptor) => ("NameAndType", format!("{name}:{descriptor}")),
        Constant::MethodHandle(kind, member) => {
            ("MethodHandle", format!("{kind:?} {}", describe(pool, pool.constant(member)).1))
        }
        Constant::MethodType(descriptor) => ("MethodType", descriptor.to_string()),
        Constant::Dynamic(constant) => ("Dynamic", format!("{}:{}", constant.name, constant.descriptor)),
        Constant::InvokeDynamic(site) => {
            ("InvokeDynamic", names::method_signature("", &site.name, &site.descriptor))
        }
    }
}

fn class_name(name: Utf8<'_>) -> String {
    if name.starts_with(b"[") { FieldType::new(&name).to_string() } else { name.dotted().to_string() }
}
