//! Which references a reader wants to see. A path names the program's fields, and not the tables and nodes
//! inside the JDK's collections.

use runtime::metaspace::ClassKind;
use runtime::{Class, Field, KnownClass};

use super::trace::{Via, is_library};

static COLLECTION: KnownClass = KnownClass::new("java/util/Collection");
static MAP: KnownClass = KnownClass::new("java/util/Map");
static MAP_ENTRY: KnownClass = KnownClass::new("java/util/Map$Entry");
const THREAD_LOCAL_MAP: &str = "java/lang/ThreadLocal$ThreadLocalMap";

/// One step of a folded path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Field(Field),
    /// From an array or a collection to what it holds.
    Element,
    Key,
    Value,
    /// From an instance to its class.
    Class,
}

/// The kinds of object whose insides are folded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    Collection,
    Map,
}

impl Container {
    /// What the class's instances are, by the code that they inherit from the JDK.
    pub fn of(class: Class) -> Option<Self> {
        let base = class.ancestry().find(|&ancestor| is_library(ancestor))?;
        if is_a(base, &MAP) || base.name == THREAD_LOCAL_MAP {
            Some(Self::Map)
        } else {
            is_a(base, &COLLECTION).then_some(Self::Collection)
        }
    }
}

fn is_a(class: Class, supertype: &KnownClass) -> bool {
    supertype.loaded().is_some_and(|supertype| class.is_subtype_of(supertype))
}

/// The step that a reference to an instance of `target` makes, out of a `container` or an ordinary object.
/// `None` if the target is just a part of its owner.
pub(super) fn step(container: Option<Container>, via: Via, target: Class) -> Option<Step> {
    let is_node_of_locals = || target.name.starts_with(THREAD_LOCAL_MAP.as_bytes());
    let field = match via {
        Via::Class => return Some(Step::Class),
        Via::Element(_) => {
            let is_node = is_library(target) && (is_a(target, &MAP_ENTRY) || is_node_of_locals());
            return (container.is_none() || !is_node).then_some(Step::Element);
        }
        Via::Field(field) if field.is_static() || !is_library(field.holder) => {
            return Some(Step::Field(field));
        }
        Via::Field(field) => field,
    };
    match container {
        Some(Container::Map) if is_generic(field) => {
            Some(if field.name == "key" || field.name == "referent" { Step::Key } else { Step::Value })
        }
        Some(Container::Collection) if is_generic(field) => Some(Step::Element),
        Some(_) if target.is_array() || target.name.starts_with(b"java/util/") || is_node_of_locals() => None,
        // The characters of a string, or the bytes of a buffer.
        _ if target.kind == ClassKind::PrimitiveArray && !is_generic(field) => None,
        _ => Some(Step::Field(field)),
    }
}

/// Whether the field takes any object, as those that hold a collection's contents do.
#[inline]
pub(super) fn is_generic(field: Field) -> bool {
    field.descriptor == "Ljava/lang/Object;"
}
