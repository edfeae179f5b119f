//! The link of a class: what the VM knows of it beyond its class file.

use std::fmt;
use std::mem::offset_of;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};

use classfile::{AccessFlags, BasicType, Body, mutf8};
use heap::Shape;

use super::{
    ArenaId, AtomicMeta, DISPLAY_DEPTH, Field, FieldLink, InterfaceTable, Meta, MetaSlice, Method,
    MethodLink, Supertypes, Symbol, hash_of, mirror_table,
};
use crate::loading::{Fingerprint, Loader, Moment};
use crate::modules::ModuleId;
use crate::names;

/// A class, interface, array type or primitive type.
pub type Class = Meta<ClassLink>;

/// The sorts of [`Class`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum ClassKind {
    /// A class or interface from a class file.
    Instance,
    /// An array of references.
    ReferenceArray,
    /// An array of primitives.
    PrimitiveArray,
    /// A primitive type, or `void`.
    Primitive,
}

/// How far a class has come (JVMS 5.5).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(u8)]
pub enum ClassState {
    /// Defined, but not verified.
    Loaded,
    /// Verified.
    Linked,
    /// One thread is running its initialiser.
    Initializing,
    /// Its initialiser failed.
    Erroneous,
    /// Ready for use.
    Initialized,
}

bitflags::bitflags! {
    /// Facts about a class that are fixed when it is defined.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    #[repr(transparent)]
    pub struct ClassTraits: u16 {
        /// It has no name that a loader could find.
        const HIDDEN = 1 << 0;
        /// It is never unloaded.
        const PERMANENT = 1 << 1;
        /// It is part of the JDK, so the VM obeys its annotations.
        const PRIVILEGED = 1 << 2;
        /// Its instances must be registered for finalization when `Object.<init>` runs.
        const FINALIZER = 1 << 3;
        /// It extends `MagicAccessorImpl`, which exempts it from verification and access checks.
        const MAGIC_ACCESSOR = 1 << 4;
        /// It extends `MethodAccessorImpl`.
        const METHOD_ACCESSOR = 1 << 5;
        /// It is an interface with a method that is neither abstract nor static.
        const DECLARES_DEFAULTS = 1 << 6;
        /// It is a hidden class that can be unloaded before its loader, and so has an arena to itself.
        const OWNS_ARENA = 1 << 7;
        /// It is a record.
        const RECORD = 1 << 8;
        /// Its class file is so old that any of its methods may write its final fields.
        const LAX_FINALS = 1 << 9;
        /// Its class file lists the subclasses that it permits.
        const SEALED = 1 << 10;
        /// The JDK has generated it for a lambda, a concatenation or a method handle.
        const SPUN = 1 << 11;
    }
}

/// The loaded direct subtypes of a class: its subclasses, or an interface's implementors and subinterfaces.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Subtypes {
    /// There are none.
    None,
    /// There is exactly one.
    One(Class),
    /// There are, or were, several.
    Many,
}

const MANY_SUBTYPES: u32 = 1;

/// See [`Class`]. It is 256-aligned, and its vtable follows it.
#[repr(C)]
pub struct ClassLink {
    /// What the collector reads.
    pub shape: Shape,
    /// What subtype tests read.
    pub supertypes: Supertypes,
    /// The hash of the name.
    pub hash: u32,
    /// The type of an array's elements.
    pub component: Option<Class>,
    /// What interface calls read. It is never empty.
    pub interface_table: AtomicMeta<InterfaceTable>,
    pub(crate) state: AtomicU8,
    /// What sort of class it is.
    pub kind: ClassKind,
    /// Its place in the display; [`DISPLAY_DEPTH`] if it has none.
    pub(crate) depth: u8,
    /// The primitive type that it stands for, or `Reference`.
    pub basic_type: BasicType,
    /// The class file's flags. Reflection reports [`Class::modifiers`] instead.
    pub flags: AccessFlags,
    /// See [`ClassTraits`].
    pub traits: ClassTraits,
    /// The internal name: `java/lang/String`, `[I` or `int`. A hidden class's ends in `+0x` and a number.
    pub name: Symbol,
    /// The superclass, which for an interface or array is `Object`.
    pub superclass: Option<Class>,
    /// The direct superinterfaces, in the class file's order.
    pub interfaces: MetaSlice<Class>,
    /// The declared methods, in the class file's order.
    pub methods: MetaSlice<MethodLink>,
    /// The declared fields in the class file's order, then any that the VM adds.
    pub fields: MetaSlice<FieldLink>,
    /// The run-time constant pool, by link slot.
    pub pool: MetaSlice<AtomicU64>,
    /// What names it in the cache.
    pub fingerprint: Fingerprint,
    /// The defining loader.
    pub loader: Loader,
    /// The module.
    pub module: ModuleId,
    /// Where the class lives, and where data that must die with it goes.
    pub arena: ArenaId,
    pub(crate) body: Option<Meta<u8>>,
    pub(crate) vtable_length: u32,
    /// Where a subclass's fields may start.
    pub(crate) fields_end: u32,
    pub(crate) array_class: AtomicMeta<ClassLink>,
    pub(crate) nest_host: AtomicMeta<ClassLink>,
    pub(crate) subtypes: AtomicU32,
    /// The id of the thread that is initialising the class.
    pub(crate) initializer: AtomicU32,
    /// The moments at which its initialisation began and ended.
    pub(crate) initialization: [AtomicU32; 2],
    /// Whether the interpreter has looked for its methods in the cache.
    pub has_sought_translations: AtomicBool,
    /// Whether the static fields that have a `ConstantValue` hold it.
    pub(crate) has_constants: AtomicBool,
}

impl ClassLink {
    /// Where the vtable starts: one 32-bit [`Method`] for each index.
    pub const VTABLE_OFFSET: usize = size_of::<Self>();
    /// Where the [`ClassState`] is, as one byte.
    pub const STATE_OFFSET: usize = offset_of!(Self, state);

    /// The class file, unless this is an array or primitive type.
    #[inline]
    pub fn try_body<'a>(&self) -> Option<Body<'a>> {
        // SAFETY: the blob is one that `classfile` wrote.
        self.body
            .map(|blob| unsafe { Body::from_ptr(std::ptr::with_exposed_provenance(blob.address() as usize)) })
    }

    /// The class file. Panics for an array or primitive type.
    #[inline]
    #[track_caller]
    pub fn body<'a>(&self) -> Body<'a> {
        self.try_body().expect("only a class or interface has a class file")
    }

    /// How far the class has come.
    #[inline]
    pub fn state(&self) -> ClassState {
        // SAFETY: only states are stored.
        unsafe { std::mem::transmute::<u8, ClassState>(self.state.load(Acquire)) }
    }

    pub(crate) fn set_state(&self, state: ClassState) {
        self.state.store(state as u8, Release);
    }

    /// Whether its initialiser has finished.
    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state() == ClassState::Initialized
    }

    /// When its initialisation began and ended, if it has.
    pub fn initialization(&self) -> [Moment; 2] {
        self.initialization.each_ref().map(|moment| Moment(moment.load(Relaxed)))
    }

    /// Whether it is an interface.
    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.is_interface()
    }

    /// Whether it is an array type.
    #[inline]
    pub fn is_array(&self) -> bool {
        self.component.is_some()
    }

    /// Whether it is a primitive type or `void`.
    #[inline]
    pub fn is_primitive(&self) -> bool {
        self.kind == ClassKind::Primitive
    }

    /// Whether it is a hidden class.
    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.traits.contains(ClassTraits::HIDDEN)
    }

    /// Whether it is never unloaded.
    #[inline]
    pub fn is_permanent(&self) -> bool {
        self.traits.contains(ClassTraits::PERMANENT)
    }

    /// Whether `Object.<init>` must register its instances for finalization.
    #[inline]
    pub fn has_finalizer(&self) -> bool {
        self.traits.contains(ClassTraits::FINALIZER)
    }

    /// During a purge, whether the class is being unloaded.
    pub fn is_dying(&self) -> bool {
        !self.is_permanent() && self.mirror_cell().load(Relaxed) == 0
    }

    /// Where subtypes have this class in their display. Interfaces, arrays and deep classes have no such place.
    #[inline]
    pub fn display_depth(&self) -> Option<usize> {
        Some(usize::from(self.depth)).filter(|&depth| depth < DISPLAY_DEPTH)
    }

    /// The cell that holds the reference to the mirror.
    #[inline]
    pub fn mirror_cell(&self) -> &'static AtomicU32 {
        // SAFETY: every class is given a cell.
        unsafe { mirror_table::cell(self.shape.mirror_slot) }
    }

    /// The class of arrays of this type, if one has been made.
    #[inline]
    pub fn existing_array_class(&self) -> Option<Class> {
        self.array_class.load()
    }

    /// Its loaded direct subtypes.
    pub fn subtypes(&self) -> Subtypes {
        match self.subtypes.load(Acquire) {
            0 => Subtypes::None,
            MANY_SUBTYPES => Subtypes::Many,
            // SAFETY: a subtype is forgotten before it is unloaded.
            address => Subtypes::One(unsafe { Meta::at(address) }),
        }
    }

    pub(crate) fn add_subtype(&self, subtype: Class) {
        if self.subtypes.compare_exchange(0, subtype.address(), AcqRel, Relaxed).is_err() {
            self.set_many_subtypes();
        }
    }

    pub(crate) fn set_many_subtypes(&self) {
        self.subtypes.store(MANY_SUBTYPES, Release);
    }

    pub(crate) fn forget_subtype(&self, subtype: Class) {
        let _ = self.subtypes.compare_exchange(subtype.address(), 0, Relaxed, Relaxed);
    }

    /// The method that this class declares with this name and descriptor.
    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<Method> {
        self.declared_method_by_hash(hash_of(&[name, descriptor]), name, descriptor)
    }

    #[inline]
    pub(crate) fn declared_method_by_hash(
        &self,
        hash: u32,
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Method> {
        let matches = |method: &MethodLink| {
            method.hash == hash && *method.name == *name && *method.descriptor == *descriptor
        };
        self.methods.get().iter().position(matches).map(|index| self.methods.pointer(index))
    }

    /// The field that the class file declares with this name and descriptor.
    pub fn declared_field(&self, name: &[u8], descriptor: &[u8]) -> Option<Field> {
        self.declared_fields().find(|field| *field.name == *name && *field.descriptor == *descriptor)
    }

    /// The fields that the class file declares.
    pub fn declared_fields(&self) -> impl Iterator<Item = Field> + use<> {
        self.fields.pointers().filter(|field| !field.is_injected())
    }

    /// The name that `Class.getName` gives, as modified UTF-8.
    pub fn java_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> =
            self.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let hidden =
            self.is_hidden() || self.component.is_some_and(|component| component.element().is_hidden());
        if hidden && let Some(separator) = memchr::memrchr(b'+', &name) {
            name[separator] = b'/';
        }
        name
    }

    /// The descriptor of the type: `Ljava/lang/String;`, `[I` or `I`.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.kind {
            ClassKind::Instance => [b"L", self.name.bytes(), b";"].concat(),
            ClassKind::Primitive => vec![self.basic_type.descriptor()],
            ClassKind::ReferenceArray | ClassKind::PrimitiveArray => self.name.to_vec(),
        }
    }
}

impl Class {
    /// The methods that virtual calls reach, by vtable index.
    #[inline]
    pub fn vtable<'a>(self) -> &'a [Method] {
        let start = self.address() + ClassLink::VTABLE_OFFSET as u32;
        // SAFETY: the vtable follows the link.
        unsafe { MetaSlice::new(start, self.vtable_length as usize) }.get()
    }

    /// The class itself, then each superclass.
    pub fn ancestry(self) -> impl Iterator<Item = Class> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// The superclass, if any, then the direct superinterfaces.
    pub fn direct_supertypes(self) -> impl Iterator<Item = Class> {
        self.superclass.into_iter().chain(self.interfaces.get().iter().copied())
    }

    /// The type left when every dimension of an array type is taken away.
    pub fn element(self) -> Class {
        self.component.map_or(self, Self::element)
    }

    /// The internal name of the package.
    pub fn package<'a>(self) -> &'a [u8] {
        names::package_of(self.element().name.bytes())
    }

    /// Whether the classes are in the same run-time package.
    pub fn is_in_package_of(self, other: Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }
}

impl fmt::Display for ClassLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        mutf8::lossy(&self.java_name()).fmt(f)
    }
}
