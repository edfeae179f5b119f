//! Which method a virtual call reaches (JVMS 5.4.5).
//!
//! A vtable holds only methods that classes declare. A call that resolves to an interface's method, a default
//! one included, goes through the interface table instead.

use classfile::AccessFlags;

use super::build::Blueprint;
use crate::metaspace::MethodLink;
use crate::{Cx, Method, Result, names, throw};

/// In a class file older than this, a method overrides only what its superclass would run.
const TRANSITIVE_VERSION: u16 = 51;

/// An entry of a vtable that is being planned.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Inherited(Method),
    /// The index of one of the class's own methods.
    Own(usize),
}

/// Plans the vtable, and gives each of the class's methods its way of dispatch.
pub(super) fn plan(
    cx: &mut Cx,
    blueprint: &Blueprint<'_>,
    flags: AccessFlags,
    version: u16,
    methods: &mut [MethodLink],
) -> Result<Vec<Entry>> {
    let candidates = Candidates::new(methods);
    if !blueprint.loader.is_privileged() {
        check_final_methods(cx, blueprint, &candidates, methods)?;
    }
    if flags.is_interface() {
        methods
            .iter_mut()
            .filter(|method| is_virtual(method))
            .for_each(|m| m.vtable_index = MethodLink::INTERFACE);
        return Ok(Vec::new());
    }

    let inherited = blueprint.superclass.map_or(&[][..], |superclass| superclass.vtable());
    let mut vtable: Vec<Entry> = inherited.iter().copied().map(Entry::Inherited).collect();
    for (slot, current) in inherited.iter().enumerate() {
        let Some(index) = candidates.find(methods, current) else { continue };
        // Overriding is transitive: it is enough to override what any superclass had in this place.
        let earlier = current.holder.ancestry().map_while(|ancestor| ancestor.vtable().get(slot));
        if earlier
            .take(if version < TRANSITIVE_VERSION { 1 } else { usize::MAX })
            .any(|&earlier| can_override(blueprint, earlier))
        {
            vtable[slot] = Entry::Own(index);
            // One that is narrower than what it overrides is not overridden along with it.
            if is_package_private(current) || !is_package_private(&methods[index]) {
                methods[index].vtable_index = slot as u16;
            }
        }
    }
    for (index, method) in methods.iter_mut().enumerate().filter(|(_, method)| is_virtual(method)) {
        if method.flags.is_final() || flags.is_final() {
            method.vtable_index = MethodLink::DIRECT;
        } else if method.vtable_index == MethodLink::DIRECT {
            method.vtable_index = vtable.len() as u16;
            vtable.push(Entry::Own(index));
        }
    }
    if vtable.len() > MethodLink::INTERFACE.into() {
        return throw!(cx, LinkageError, "class {} has too many virtual methods", blueprint.name);
    }
    Ok(vtable)
}

fn is_virtual(method: &MethodLink) -> bool {
    !method.flags.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE) && !method.name.starts_with(b"<")
}

fn is_package_private(method: &MethodLink) -> bool {
    !method.flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED)
}

fn can_override(blueprint: &Blueprint<'_>, method: Method) -> bool {
    !is_package_private(&method)
        || (method.holder.loader == blueprint.loader
            && method.holder.package() == names::package_of(&blueprint.name))
}

fn check_final_methods(
    cx: &mut Cx,
    blueprint: &Blueprint<'_>,
    candidates: &Candidates,
    methods: &[MethodLink],
) -> Result<()> {
    let ancestors = blueprint.superclass.into_iter().flat_map(|superclass| superclass.ancestry());
    let overridden = ancestors.flat_map(|ancestor| ancestor.methods.pointers()).find(|&method| {
        method.flags.is_final()
            && is_virtual(&method)
            && candidates.find(methods, &method).is_some()
            && can_override(blueprint, method)
    });
    let Some(method) = overridden else { return Ok(()) };
    let (class, holder) = (classfile::mutf8::dotted(&blueprint.name), method.holder);
    let (name, descriptor) = (method.name, method.descriptor);
    throw!(
        cx,
        IncompatibleClassChangeError,
        "class {class} overrides final method {holder}.{name}{descriptor}"
    )
}

/// The virtual methods of the new class, as hash and index, sorted.
struct Candidates(Vec<(u32, usize)>);

impl Candidates {
    fn new(methods: &[MethodLink]) -> Self {
        let virtuals = methods.iter().enumerate().filter(|(_, method)| is_virtual(method));
        let mut sorted: Vec<_> = virtuals.map(|(index, method)| (method.hash, index)).collect();
        sorted.sort_unstable();
        Self(sorted)
    }

    fn find(&self, methods: &[MethodLink], like: &MethodLink) -> Option<usize> {
        let first = self.0.partition_point(|&(hash, _)| hash < like.hash);
        let same_hash = self.0[first..].iter().take_while(|&&(hash, _)| hash == like.hash);
        same_hash.map(|&(_, index)| index).find(|&index| methods[index].has_signature_of(like))
    }
}
