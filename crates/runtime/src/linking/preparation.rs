//! Resolving pool entries ahead of their first use, for stored code, where no program could tell.
//!
//! That is where it takes no Java code and cannot fail. Afterwards, [`foresight`] knows the entry.

use classfile::{FieldType, MemberRef};

use super::pool::{CallKind, PoolEntry};
use super::{access, foresight, handles, members, rules};
use crate::loading::{self, Loader, constraints};
use crate::{Class, Cx, Result, journal};

/// Whether a loader's answer for a name is the boot loader's, and asking it has no effect on the program.
pub fn is_foregone(loader: Loader, name: &[u8]) -> bool {
    let element = element_of(name).unwrap_or(b"java/");
    loader == Loader::BOOT || (element.starts_with(b"java/") && loader.is_permanent())
}

/// The name of a class, or of an array's element type unless that is primitive.
fn element_of(name: &[u8]) -> Option<&[u8]> {
    if name.starts_with(b"[") { FieldType::new(name).element().class_name() } else { Some(name) }
}

/// The class that a loader means by a name, if that can be had without asking it.
pub fn load(cx: &mut Cx, loader: Loader, name: &[u8]) -> Option<Class> {
    loader.find_loaded(name).or_else(|| {
        if let Some(element) = element_of(name).filter(|element| loader.find_loaded(element).is_none()) {
            if !is_foregone(loader, element) {
                return None;
            }
            let may_define = !loading::has_transformer() && !journal::is_being_replayed();
            let define = || may_define.then(|| quietly(cx, |cx| Loader::BOOT.try_load(cx, element)))??;
            let class = Loader::BOOT.find_loaded(element).or_else(define)?;
            quietly(cx, |cx| loader.record(cx, class))?;
        }
        quietly(cx, |cx| loader.try_load(cx, name))?
    })
}

/// If memory has run out, the program finds that out for itself.
pub fn quietly<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> Result<T>) -> Option<T> {
    cx.scope(work).inspect_err(|_| _ = cx.take_raw_exception()).ok()
}

/// The class of a `Class` entry in the pool of `current`.
pub fn class(cx: &mut Cx, current: Class, index: u16) -> Option<Class> {
    current.pool_entry(index).class().or_else(|| {
        let name = current.body().pool().class_name(index);
        if name != current.body().name() {
            load(cx, current.loader, &name)?;
        }
        foresight::class(cx, current, index)?;
        quietly(cx, |cx| current.resolve_class(cx, index))
    })
}

/// Resolves a `Fieldref`, if it can.
pub fn field(cx: &mut Cx, current: Class, index: u16) {
    prepare_member(cx, current, index, |cx, referenced, member| {
        let field = referenced.lookup_field(&member.name, &member.descriptor)?;
        admit(cx, current, referenced, field.holder, field.flags, &field.descriptor)?;
        members::allow_uses(current, current.pool_cell(index), field);
        Some(())
    });
}

/// Resolves a `Methodref` that an instruction of this kind uses, if it can.
pub fn method(cx: &mut Cx, current: Class, index: u16, kind: CallKind) {
    prepare_member(cx, current, index, |cx, referenced, member| {
        let (method, uses) = match handles::polymorphic_declaration(referenced, &member.name) {
            // Only the JDK's own package can name the primitives. Any other such call is linked by Java code.
            Some(declaration) => {
                let intrinsic = handles::intrinsic(declaration, &member.descriptor)?;
                (intrinsic.is_static() == (kind == CallKind::Static)).then_some((intrinsic, kind.bit()))?
            }
            None => (rules::find_method(referenced, &member.name, &member.descriptor)?, 0),
        };
        (referenced.is_interface() == member.is_interface).then_some(())?;
        admit(cx, current, referenced, method.holder, method.flags, &method.descriptor)?;
        PoolEntry::new(method.address(), uses, 0).merge_into(current.pool_cell(index));
        Some(())
    });
}

fn prepare_member(
    cx: &mut Cx,
    current: Class,
    index: u16,
    resolve: impl FnOnce(&mut Cx, Class, MemberRef<'_>) -> Option<()>,
) {
    let entry = current.pool_entry(index);
    if !entry.is_resolved() && !entry.has_failed() {
        let member = current.body().pool().member_ref(index);
        class(cx, current, member.class_index).and_then(|referenced| resolve(cx, referenced, member));
    }
}

/// Checks access to a member, and makes the loaders agree on its type.
fn admit(
    cx: &mut Cx,
    current: Class,
    referenced: Class,
    holder: Class,
    flags: classfile::AccessFlags,
    descriptor: &[u8],
) -> Option<()> {
    let is_accessible = access::is_open_to(current, referenced, holder, flags)
        || (flags.is_private() && nest_host(cx, current)? == nest_host(cx, holder)?);
    is_accessible.then(|| constraints::impose(descriptor, current.loader, holder.loader).ok())?
}

fn nest_host(cx: &mut Cx, member: Class) -> Option<Class> {
    member.nest_host.load().or_else(|| {
        if let Some(index) = member.body().nest_host() {
            class(cx, member, index)?;
        }
        quietly(cx, |cx| member.nest_host(cx))
    })
}

/// Whether a class is initialised. One of the JDK's that has nothing to run for that is initialised now.
pub fn is_initialized(cx: &mut Cx, class: Class) -> bool {
    class.is_initialized()
        || (needs_no_initializer(class) && quietly(cx, |cx| class.initialize(cx)).is_some())
}

/// Whether initialising a class would run no Java code, now or in any run.
pub fn needs_no_initializer(class: Class) -> bool {
    let is_inert = |class: Class| {
        class.declared_method(b"<clinit>", b"()V").is_none()
            && !class.loader.is_verified()
            && class
                .declared_fields()
                .all(|field| !field.is_static() || field.ty != classfile::BasicType::Reference)
    };
    let is_object = |class: Class| class.superclass.is_none();
    class.ancestry().chain(class.all_interfaces()).all(|class| is_object(class) || is_inert(class))
}
