//! Building the link of a class in its arena.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use classfile::{AccessFlags, BasicType, Body};
use heap::{Shape, Strength};

use super::layout::{self, Layout};
use super::vtable::{self, Entry};
use super::{Fingerprint, Loader, Place};
use crate::metaspace::{
    ArenaId, AtomicMeta, ClassKind, ClassLink, ClassState, ClassTraits, DISPLAY_DEPTH, InterfaceTable, Meta,
    MetaSlice, MethodKind, MethodLink, Supertypes, Symbol, hash_of,
};
use crate::modules::ModuleId;
use crate::objects::mirrors;
use crate::{Class, Cx, Method, Result, throw, vm};

/// From this class-file version on, only an initialiser may write a final field.
const STRICT_FINALS_VERSION: u16 = 53;

/// The interface table of every class that has not needed one of its own.
static EMPTY_INTERFACE_TABLE: AtomicMeta<InterfaceTable> = AtomicMeta::new(None);

/// What every sort of class has.
pub(super) struct Blueprint<'a> {
    pub name: Symbol,
    pub loader: Loader,
    pub module: ModuleId,
    pub arena: ArenaId,
    pub traits: ClassTraits,
    pub superclass: Option<Class>,
    pub interfaces: &'a [Class],
}

impl Blueprint<'_> {
    /// Whether this is the boot loader's class of that name.
    pub(super) fn is(&self, name: &str) -> bool {
        self.loader == Loader::BOOT && self.name == name
    }

    /// The place of a class whose link is yet to be [written](Self::write).
    pub(super) fn reserve(&self, vtable_length: usize) -> Class {
        let size = ClassLink::VTABLE_OFFSET + vtable_length * size_of::<Method>();
        // SAFETY: nothing follows the pointer before `write`.
        unsafe { Class::at(self.arena.allocate(size, heap::CLASS_ALIGNMENT)) }
    }

    /// The link of a class with no members and no instances. `depth` is its place in the display.
    pub(super) fn link(&self, class: Class, kind: ClassKind, depth: Option<usize>) -> ClassLink {
        let hash = hash_of(&[&self.name]);
        let empty = EMPTY_INTERFACE_TABLE.load().unwrap_or_else(|| {
            EMPTY_INTERFACE_TABLE.publish(InterfaceTable::with_capacity(Loader::BOOT.arena(), 1))
        });
        ClassLink {
            shape: Shape::primitive_array(0),
            supertypes: Supertypes::new(self.arena, (class, hash), depth, self.superclass, self.interfaces),
            hash,
            fingerprint: Fingerprint::of(&self.name),
            component: None,
            interface_table: AtomicMeta::new(Some(empty)),
            state: AtomicU8::new(ClassState::Initialized as u8),
            kind,
            depth: depth.unwrap_or(DISPLAY_DEPTH) as u8,
            basic_type: BasicType::Reference,
            flags: AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
            traits: self.traits,
            name: self.name,
            superclass: self.superclass,
            interfaces: self.arena.collect(self.interfaces.iter().copied()),
            methods: MetaSlice::EMPTY,
            fields: MetaSlice::EMPTY,
            pool: MetaSlice::EMPTY,
            loader: self.loader,
            module: self.module,
            arena: self.arena,
            body: None,
            vtable_length: 0,
            fields_end: heap::HEADER_SIZE as u32,
            array_class: AtomicMeta::new(None),
            nest_host: AtomicMeta::new(None),
            subtypes: AtomicU32::new(0),
            initializer: AtomicU32::new(0),
            initialization: Default::default(),
            has_sought_translations: AtomicBool::new(false),
            has_constants: AtomicBool::new(false),
        }
    }
}

/// Fills in a class that was reserved with room for this vtable.
pub(super) fn write(
    class: Class,
    mut link: ClassLink,
    vtable: impl ExactSizeIterator<Item = Method>,
) -> Class {
    link.shape.mirror_slot = vm().mirrors.acquire();
    link.vtable_length = vtable.len() as u32;
    let start = ptr::with_exposed_provenance_mut::<ClassLink>(class.address() as usize);
    // SAFETY: the memory was reserved for this, and nobody has seen it.
    unsafe {
        start.write(link);
        vtable.enumerate().for_each(|(index, method)| start.add(1).cast::<Method>().add(index).write(method));
    }
    class
}

/// Builds a class or interface. Its supertypes have not been checked yet.
pub(super) fn instance_class(cx: &mut Cx, blueprint: &Blueprint<'_>, body: Body<'static>) -> Result<Class> {
    let Blueprint { arena, superclass, .. } = *blueprint;
    let is_interface = body.flags().is_interface();
    let is_math = blueprint.name == "java/lang/Math";
    let mut methods: Vec<MethodLink> = (0..)
        .zip(body.methods())
        .map(|(index, method)| {
            let (name, descriptor) = (arena.name(method.name()), arena.name(method.descriptor()));
            let is_annotated = !method.vm_annotations().is_empty();
            let link = MethodLink::new(Meta::PENDING, index, method.flags(), name, descriptor);
            let kind = is_math.then(|| MethodKind::of_math(&name)).flatten().unwrap_or(link.kind);
            MethodLink { is_annotated, kind, ..link }
        })
        .collect();
    let vtable = vtable::plan(cx, blueprint, body.flags(), body.version().major, &mut methods)?;

    let class = blueprint.reserve(vtable.len());
    let Some(layout) = layout::lay_out(blueprint, class, body) else {
        return throw!(cx, LinkageError, "class {} has too many fields", blueprint.name);
    };
    let traits = traits(blueprint, body, &methods);
    let methods = arena.collect(methods.into_iter().map(|method| MethodLink { holder: class, ..method }));
    let depth = superclass.map_or(Some(0), |superclass| Some(superclass.display_depth()? + 1));
    let Blueprint { loader, interfaces, .. } = *blueprint;
    let file = Fingerprint::of_file(body, traits.contains(ClassTraits::HIDDEN));
    let link = ClassLink {
        fingerprint: file.in_place(Place { loader, traits, superclass, interfaces }),
        shape: shape(blueprint, &layout),
        state: AtomicU8::new(ClassState::Loaded as u8),
        flags: body.flags(),
        traits,
        methods,
        fields: layout.fields,
        fields_end: layout.end,
        pool: arena.zeroed(body.link_slot_count().into()),
        // SAFETY: the body is in the arena.
        body: Some(unsafe { Meta::at(body.as_ptr().addr() as u32) }),
        ..blueprint.link(
            class,
            ClassKind::Instance,
            depth.filter(|&depth| depth < DISPLAY_DEPTH && !is_interface),
        )
    };
    let vtable = vtable.into_iter().map(|entry| match entry {
        Entry::Inherited(method) => method,
        Entry::Own(index) => methods.pointer(index),
    });
    Ok(write(class, link, vtable))
}

fn traits(blueprint: &Blueprint<'_>, body: Body<'_>, methods: &[MethodLink]) -> ClassTraits {
    let heritable = ClassTraits::FINALIZER | ClassTraits::MAGIC_ACCESSOR | ClassTraits::METHOD_ACCESSOR;
    let inherited =
        blueprint.superclass.map_or(ClassTraits::empty(), |superclass| superclass.traits & heritable);
    let mut traits = blueprint.traits | inherited;
    if body.flags().is_interface() {
        let is_default = |method: &MethodLink| !method.is_static() && !method.flags.is_abstract();
        traits.set(ClassTraits::DECLARES_DEFAULTS, methods.iter().any(is_default));
    } else if let Some(finalize) =
        methods.iter().find(|m| m.name == "finalize" && m.descriptor == "()V" && !m.is_static())
    {
        // A body that only returns is the idiom for turning finalization off.
        let does_something = body.method(finalize.index).code().is_none_or(|code| code.bytes().len() > 1);
        traits.set(ClassTraits::FINALIZER, does_something && vm().command_line.finalization);
    }
    if blueprint.is("jdk/internal/reflect/MagicAccessorImpl") {
        traits |= ClassTraits::MAGIC_ACCESSOR;
    } else if blueprint.is("jdk/internal/reflect/MethodAccessorImpl") {
        traits |= ClassTraits::METHOD_ACCESSOR;
    }
    traits.set(ClassTraits::LAX_FINALS, body.version().major < STRICT_FINALS_VERSION);
    traits.set(ClassTraits::SEALED, body.permitted_subclasses().is_some());
    let extends_record = blueprint.superclass.is_some_and(|superclass| superclass.name == "java/lang/Record");
    traits.set(
        ClassTraits::RECORD,
        extends_record && body.flags().is_final() && body.record_components().is_some(),
    );
    traits
}

fn shape(blueprint: &Blueprint<'_>, layout: &Layout) -> Shape {
    const STRENGTHS: [(&str, Strength); 4] = [
        ("java/lang/ref/SoftReference", Strength::Soft),
        ("java/lang/ref/WeakReference", Strength::Weak),
        ("java/lang/ref/FinalReference", Strength::Final),
        ("java/lang/ref/PhantomReference", Strength::Phantom),
    ];
    let size = layout.end.next_multiple_of(heap::OBJECT_ALIGNMENT as u32);
    let runs = (layout.references.address(), layout.references.get().len() as u32);
    let inherited = blueprint.superclass.and_then(|superclass| superclass.shape.strength());
    let strength = inherited.or_else(|| Some(STRENGTHS.iter().find(|(name, _)| blueprint.is(name))?.1));
    // SAFETY: the runs are in the class's arena, and lie within its size.
    unsafe {
        if let Some(strength) = strength {
            Shape::reference(strength, size, runs)
        } else if blueprint.is("java/lang/Class") {
            assert!(size <= mirrors::STATICS_HEADER, "this JDK's java.lang.Class has too many fields");
            Shape::mirror(size, runs, mirrors::STATICS_HEADER)
        } else {
            Shape::instance(size, runs)
        }
    }
}
