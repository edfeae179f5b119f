//! Loaders and their classes.

use runtime::loading::{Loader, loaded_classes};
use runtime::metaspace::{ClassState, MethodKind};
use runtime::observation::Scope;
use runtime::{Class, Cx};
use serde_json::{Value as Json, json};

use super::{Refusal, bounded, pool, values};
use crate::accounts;
use crate::text::class_name;

const LIMIT: usize = 200;

/// The loaded class at this address. It is good until the next safepoint.
pub fn find(cx: &Cx, address: u32) -> Result<Class, Refusal> {
    loaded_classes(cx).into_iter().find(|class| class.address() == address).ok_or(Refusal::Gone("class"))
}

/// The loaders that have defined a class, those with the most metadata first.
pub fn loaders(cx: &Cx) -> Json {
    bounded(accounts::loaders(cx), LIMIT, |usage| {
        let mut described = describe_loader(cx, usage.loader);
        described["classes"] = usage.classes.len().into();
        described["bytes"] = usage.bytes.into();
        described
    })
}

fn describe_loader(cx: &Cx, loader: Loader) -> Json {
    json!({
        "id": loader.id(),
        "name": values::shortened(loader.describe(cx).encode_utf16()),
        "object": loader.object(cx).map(|object| values::object(cx, object)),
    })
}

/// The classes of one loader or of all whose names contain `filter`: the program's first, then by name.
pub fn list(cx: &Cx, loader: Option<u32>, filter: &str) -> Json {
    let filter = filter.to_lowercase();
    let classes =
        loaded_classes(cx).into_iter().filter(|class| loader.is_none_or(|id| id == class.loader.id()));
    let mut named: Vec<_> = classes
        .map(|class| (class, class_name(class)))
        .filter(|(_, name)| name.to_lowercase().contains(&filter))
        .collect();
    let is_library = |class: Class| Scope::of(class) == Scope::Library;
    named.sort_by(|(a, first), (b, second)| (is_library(*a), first).cmp(&(is_library(*b), second)));
    bounded(
        named,
        LIMIT,
        |(class, name)| json!({ "id": class.address(), "name": name, "state": state(class) }),
    )
}

fn state(class: Class) -> &'static str {
    match class.state() {
        ClassState::Loaded => "loaded",
        ClassState::Linked => "linked",
        ClassState::Initializing => "initializing",
        ClassState::Erroneous => "erroneous",
        ClassState::Initialized => "initialized",
    }
}

/// The static fields, with their values.
pub fn statics(cx: &Cx, class: Class) -> Json {
    let fields = class.declared_fields().filter(|field| field.is_static());
    bounded(fields, LIMIT, |field| values::field(cx, class.mirror(cx), field))
}

/// One class, with its statics, its methods and its pool.
pub fn describe(cx: &Cx, class: Class) -> Json {
    let has_instances = !(class.is_array() || class.is_primitive() || class.is_interface());
    json!({
        "id": class.address(),
        "name": class_name(class),
        "state": state(class),
        "loader": describe_loader(cx, class.loader),
        "superclass": class.superclass.map(values::class),
        "instanceSize": has_instances.then(|| class.shape.instance_size()),
        "mirror": values::object(cx, class.mirror(cx)),
        "statics": statics(cx, class),
        "methods": bounded(class.methods.pointers(), LIMIT, |method| json!({
            "index": method.index,
            "signature": runtime::names::method_signature("", &method.name, &method.descriptor),
            "mode": match method.kind {
                MethodKind::Abstract => "abstract",
                MethodKind::Bytecode if method.is_compiled() => "compiled",
                MethodKind::Bytecode => "interpreted",
                _ => "native",
            },
        })),
        "pool": pool::list(cx, class),
    })
}
