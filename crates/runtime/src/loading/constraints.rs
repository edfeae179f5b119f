//! Loader constraints: promises that several loaders mean the same class by a name (JVMS 5.3.4).

use classfile::MethodDescriptor;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::Loader;
use crate::Class;

/// Loaders that must agree.
type Group = SmallVec<[Loader; 4]>;

/// The disjoint groups for each name.
pub(super) type Groups = FxHashMap<Box<[u8]>, Vec<Group>>;

/// The lock also orders every change to what a loader knows by name.
pub(super) static GROUPS: Mutex<Groups> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

fn agreed(group: &Group, name: &[u8]) -> Option<Class> {
    group.iter().find_map(|loader| loader.find_loaded(name))
}

/// Runs `record` if the loader may know the class by its name; otherwise gives the class that it must mean.
pub(super) fn admit(loader: Loader, class: Class, record: impl FnOnce() -> Class) -> Result<Class, Class> {
    let groups = GROUPS.lock();
    let group =
        groups.get(class.name.bytes()).and_then(|groups| groups.iter().find(|group| group.contains(&loader)));
    match group.and_then(|group| agreed(group, &class.name)) {
        Some(other) if other != class && loader.find_loaded(&class.name).is_none() => Err(other),
        _ => Ok(record()),
    }
}

/// Makes two loaders agree on every class in a field or method descriptor, or gives the name of one that they
/// already disagree on.
pub(crate) fn impose(descriptor: &[u8], a: Loader, b: Loader) -> Result<(), &[u8]> {
    if a == b {
        return Ok(());
    }
    ambiguous_names(descriptor).find(|name| !unite(name, a, b)).map_or(Ok(()), Err)
}

/// Whether two loaders could disagree on a class in the descriptor.
pub(crate) fn can_be_ambiguous(descriptor: &[u8]) -> bool {
    ambiguous_names(descriptor).next().is_some()
}

/// The classes in a descriptor, less those that only the JDK's own loaders may define.
fn ambiguous_names(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    let method = descriptor.starts_with(b"(").then_some(MethodDescriptor(descriptor));
    let last = method.map_or_else(|| classfile::FieldType::new(descriptor), MethodDescriptor::return_type);
    let types = method.into_iter().flat_map(MethodDescriptor::parameters).chain([last]);
    types.filter_map(|ty| ty.element().class_name()).filter(|name| !name.starts_with(b"java/"))
}

fn unite(name: &[u8], a: Loader, b: Loader) -> bool {
    let mut table = GROUPS.lock();
    if let (Some(first), Some(second)) = (a.find_loaded(name), b.find_loaded(name)) {
        // Both have chosen for good, and any group that either is in already agrees with it.
        return first == second;
    }
    let groups = table.entry(name.into()).or_default();
    let group_of =
        |loader| groups.iter().find(|group| group.contains(&loader)).cloned().unwrap_or(smallvec![loader]);
    let (mut first, second) = (group_of(a), group_of(b));
    if first.contains(&b) {
        return true;
    } else if agreed(&first, name).zip(agreed(&second, name)).is_some_and(|(first, second)| first != second) {
        return false;
    }
    groups.retain(|group| !group.contains(&a) && !group.contains(&b));
    first.extend(second);
    groups.push(first);
    true
}

pub(super) fn purge(dead: &[Loader]) {
    if dead.is_empty() {
        return;
    }
    let dead: rustc_hash::FxHashSet<Loader> = dead.iter().copied().collect();
    GROUPS.lock().retain(|_, groups| {
        groups.iter_mut().for_each(|group| group.retain(|loader| !dead.contains(loader)));
        groups.retain(|group| group.len() > 1);
        !groups.is_empty()
    });
}
