//! Classes, fields and methods of the JDK that Rust code names.
//!
//! Each is a `static` beside the code that uses it, and is looked up on first use. A member that a supported
//! JDK lacks is a fault of the VM, and panics by name; where releases differ, ask `exists` first.

use std::marker::PhantomData;
use std::sync::OnceLock;

use classfile::BasicType;

use super::Primitive;
use crate::loading::Loader;
use crate::metaspace::{AtomicMeta, ClassLink, MethodLink};
use crate::{Class, Cx, Field, Handle, Method, Raw, Result, Value};

/// A class of the boot loader.
pub struct KnownClass {
    name: &'static str,
    class: AtomicMeta<ClassLink>,
}

impl KnownClass {
    /// The class with this internal name, which may be that of an array.
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: AtomicMeta::new(None) }
    }

    /// The internal name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The class, loaded if need be.
    #[inline]
    pub fn get(&self, cx: &mut Cx) -> Result<Class> {
        match self.class.load() {
            Some(class) => Ok(class),
            None => Ok(self.class.publish(Loader::BOOT.load(cx, self.name.as_bytes())?)),
        }
    }

    /// The class, loaded and initialised if need be.
    #[inline]
    pub fn initialized(&self, cx: &mut Cx) -> Result<Class> {
        let class = self.get(cx)?;
        class.initialize(cx).map(|()| class)
    }

    /// The class, if it is loaded.
    #[inline]
    pub fn loaded(&self) -> Option<Class> {
        self.class
            .load()
            .or_else(|| Some(self.class.publish(Loader::BOOT.find_loaded(self.name.as_bytes())?)))
    }

    /// `instanceof`, without loading the class.
    #[inline]
    pub fn has_instance(&self, object: Raw<'_>) -> bool {
        self.loaded().is_some_and(|class| object.is_instance_of(class))
    }
}

/// The type of a [`KnownField`] that holds a reference.
pub enum Object {}

/// A field, declared or injected, of a class of the boot loader. The class must be loaded before it is used.
/// A static field is read from the class's mirror.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    field: OnceLock<Option<Field>>,
    ty: PhantomData<fn() -> T>,
}

impl<T> KnownField<T> {
    /// The field that `class` itself declares with this name.
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self { class, name, field: OnceLock::new(), ty: PhantomData }
    }

    #[inline]
    fn find(&self) -> Option<Field> {
        *self.field.get_or_init(|| {
            let class = Loader::BOOT.find_loaded(self.class.as_bytes());
            let class = class.unwrap_or_else(|| panic!("{} is not loaded", self.class));
            class.fields.pointers().find(|field| field.name == self.name)
        })
    }

    /// Whether this release of the JDK has the field.
    #[inline]
    pub fn exists(&self) -> bool {
        self.find().is_some()
    }

    /// The field.
    #[inline]
    pub fn field(&self) -> Field {
        self.find().unwrap_or_else(|| panic!("{} has no field {}", self.class, self.name))
    }

    /// The mirror that holds the field, which is static.
    pub fn statics<'a>(&self, cx: &'a Cx) -> Raw<'a> {
        self.field().holder.mirror(cx)
    }

    #[inline]
    #[track_caller]
    fn offset_in(&self, object: Raw<'_>, ty: BasicType) -> usize {
        let field = self.field();
        assert!(field.ty == ty && object.holds(field), "a {} has no {ty:?} field {field}", object.class());
        field.offset as usize
    }
}

impl<'a> Raw<'a> {
    /// Reads a primitive field.
    #[inline]
    #[track_caller]
    pub fn get<T: Primitive>(self, field: &KnownField<T>) -> T {
        // SAFETY: the offset and the type are checked.
        unsafe { self.read(field.offset_in(self, T::TYPE)) }
    }

    /// Writes a primitive field.
    #[inline]
    #[track_caller]
    pub fn set<T: Primitive>(self, field: &KnownField<T>, value: T) {
        // SAFETY: the offset and the type are checked.
        unsafe { self.write(field.offset_in(self, T::TYPE), value) }
    }

    /// Reads a reference field.
    #[inline]
    #[track_caller]
    pub fn get_ref(self, field: &KnownField<Object>) -> Option<Raw<'a>> {
        // SAFETY: the offset is checked.
        unsafe { self.read_ref(field.offset_in(self, BasicType::Reference)) }
    }

    /// Writes a reference field. Like JNI, it takes the class of the value on trust.
    #[inline]
    #[track_caller]
    pub fn set_ref<'b>(self, field: &KnownField<Object>, value: impl Into<Option<Raw<'b>>>) {
        // SAFETY: the offset is checked.
        unsafe { self.write_ref(field.offset_in(self, BasicType::Reference), value.into()) }
    }
}

/// A method or constructor of a class of the boot loader.
pub struct KnownMethod {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: AtomicMeta<MethodLink>,
}

impl KnownMethod {
    /// The method that `class` declares or inherits with this name and descriptor.
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> Self {
        Self { class: KnownClass::new(class), name, descriptor, method: AtomicMeta::new(None) }
    }

    /// The method, if this release of the JDK has it.
    pub fn find(&self, cx: &mut Cx) -> Result<Option<Method>> {
        if let known @ Some(_) = self.method.load() {
            return Ok(known);
        }
        let method = self.class.get(cx)?.lookup_method(self.name.as_bytes(), self.descriptor.as_bytes());
        self.method.store(method);
        Ok(method)
    }

    /// The method.
    pub fn get(&self, cx: &mut Cx) -> Result<Method> {
        let Self { class, name, descriptor, .. } = self;
        Ok(self.find(cx)?.unwrap_or_else(|| panic!("{} has no method {name}{descriptor}", class.name)))
    }

    /// Calls it as `invokestatic` or `invokevirtual` would. A receiver is the first argument.
    pub fn call(&self, cx: &mut Cx, arguments: &[Value]) -> Result<Value> {
        let method = self.get(cx)?;
        cx.call(method, arguments)
    }

    /// Makes an object with this constructor.
    pub fn construct(&self, cx: &mut Cx, arguments: &[Value]) -> Result<Handle> {
        let constructor = self.get(cx)?;
        cx.construct(constructor, arguments)
    }
}
