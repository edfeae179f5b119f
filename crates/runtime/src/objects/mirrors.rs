//! Mirrors: the `java.lang.Class` objects, which also hold their class's static fields.

use std::sync::atomic::Ordering::{Acquire, Release};

use classfile::AccessFlags;

use super::allocation::Generation;
use super::retained;
use crate::{Class, Cx, Handle, KnownField, Object, Raw, Result, vm};

const CLASS: &str = "java/lang/Class";

/// The address of the [`Class`] that a mirror stands for.
pub static LINK: KnownField<u32> = KnownField::new(CLASS, "link");
/// The protection domain.
pub static PROTECTION_DOMAIN: KnownField<Object> = KnownField::new(CLASS, "protectionDomain");
/// The signers.
pub static SIGNERS: KnownField<Object> = KnownField::new(CLASS, "signers");
/// The data given to a hidden class.
pub static CLASS_DATA: KnownField<Object> = KnownField::new(CLASS, "classData");
/// The `Module`.
pub static MODULE: KnownField<Object> = KnownField::new(CLASS, "module");
static CLASS_LOADER: KnownField<Object> = KnownField::new(CLASS, "classLoader");
static COMPONENT_TYPE: KnownField<Object> = KnownField::new(CLASS, "componentType");
static MODIFIERS: KnownField<u16> = KnownField::new(CLASS, "modifiers");
static PRIMITIVE: KnownField<bool> = KnownField::new(CLASS, "primitive");

/// Where a mirror keeps its size and its count of static references. The instance fields of `Class` end before
/// it in every supported release; being fixed, it lets the classes that load before `Class` be laid out.
pub const STATICS_HEADER: u32 = 120;
/// Where the static fields start, references first.
pub(crate) const STATICS_START: u32 = STATICS_HEADER + 8;

impl Class {
    /// The `java.lang.Class` object.
    #[inline]
    pub fn mirror(self, cx: &Cx) -> Raw<'_> {
        // SAFETY: the cell is a root.
        unsafe { cx.raw(self.mirror_cell().load(Acquire)) }.expect("a live class has a mirror")
    }

    /// A handle for the mirror, which also keeps the class from being unloaded.
    #[inline]
    pub fn root(self, cx: &Cx) -> Handle {
        cx.root(self.mirror(cx))
    }

    /// The class that a mirror stands for.
    #[inline]
    pub fn of_mirror(mirror: Raw<'_>) -> Class {
        // SAFETY: a mirror keeps its class alive.
        unsafe { Class::at(mirror.get(&LINK)) }
    }

    /// Keeps an object alive for as long as the class, and returns its index for [`retained`](Self::retained).
    pub fn retain(self, cx: &mut Cx, object: Option<Handle>) -> Result<u32> {
        cx.scope(|cx| retained::OF_MIRROR.push(cx, self.root(cx), object))
    }

    /// The object that [`retain`](Self::retain) gave this index.
    #[inline]
    pub fn retained(self, cx: &Cx, index: u32) -> Option<Raw<'_>> {
        retained::OF_MIRROR.get(self.mirror(cx), index)
    }

    /// Keeps another class loaded for as long as this one.
    pub fn keep_alive(self, cx: &mut Cx, other: Class) -> Result<()> {
        if other.is_permanent() || other == self {
            return Ok(());
        }
        cx.scope(|cx| self.retain(cx, Some(other.root(cx))).map(drop))
    }

    /// What `Class.getModifiers` returns: a nested class's flags are those of its declaration.
    pub fn modifiers(self) -> AccessFlags {
        if self.is_array() {
            let visibility = AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE;
            return self.element().modifiers() & visibility | AccessFlags::ABSTRACT | AccessFlags::FINAL;
        }
        let declared = self.nested_declaration().map(|entry| entry.flags);
        declared.unwrap_or(self.flags) - AccessFlags::SUPER - AccessFlags::MODULE
    }
}

/// Gives back the cell of a class that has been refused, and so will never have a mirror.
pub(crate) fn forgo(class: Class) {
    vm().mirrors.release(class.shape.mirror_slot);
}

/// Makes the mirror of a class, which the handle keeps alive until something else does.
pub(crate) fn create(cx: &mut Cx, class: Class) -> Result<Handle> {
    let statics = || class.fields.get().iter().filter(|field| field.is_static());
    let end = statics().map(|field| field.offset + field.ty.size() as u32).max().unwrap_or(STATICS_START);
    let size = end.next_multiple_of(heap::OBJECT_ALIGNMENT as u32);
    let references = statics().filter(|field| field.ty == classfile::BasicType::Reference).count() as u32;

    let handle =
        cx.new_sized(vm().classes().class, size as usize, Generation::Old).inspect_err(|_| forgo(class))?;
    let mirror = cx.get(handle);
    // SAFETY: these are the two words that the collector expects of a mirror.
    unsafe {
        mirror.write(STATICS_HEADER as usize, size);
        mirror.write(STATICS_HEADER as usize + 4, references);
    }
    mirror.set(&LINK, class.address());
    mirror.set_ref(&CLASS_LOADER, class.loader.object(cx));
    mirror.set_ref(&MODULE, class.module.object(cx));
    mirror.set_ref(&COMPONENT_TYPE, class.component.map(|component| component.mirror(cx)));
    if MODIFIERS.exists() {
        mirror.set(&MODIFIERS, class.modifiers().bits());
    }
    if PRIMITIVE.exists() {
        mirror.set(&PRIMITIVE, class.is_primitive());
    }
    class.mirror_cell().store(mirror.bits(), Release);
    crate::loading::unloading::enlist(class);
    Ok(handle)
}
