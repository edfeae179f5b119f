//! Making objects: from the TLAB if they fit, else from the heap, else after a collection.

use std::sync::atomic::{Ordering, fence};

use classfile::BasicType;
use heap::{ObjectRef, Tlab};

use super::Primitive;
use crate::exceptions::Area;
use crate::observation::{self, Event, Scope};
use crate::statistics::changes;
use crate::{
    Class, Cx, Handle, KnownClass, KnownMethod, Raw, Result, args, collection, exceptions, throw, vm,
};

/// The most elements that an array can have, as on HotSpot.
pub const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

static CLONEABLE: KnownClass = KnownClass::new("java/lang/Cloneable");
static REGISTER_FINALIZER: KnownMethod =
    KnownMethod::new("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V");

/// Which generation an object starts in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    /// Eden, unless it is too large.
    Young,
    /// The thread's buffer in old, unless that has no room.
    Tenured,
    /// Old.
    Old,
}

impl Cx {
    #[inline]
    pub(crate) fn with_tlab<T>(&self, work: impl FnOnce(&mut Tlab) -> T) -> T {
        // SAFETY: the thread is running, so nobody else touches its TLAB; no `work` comes back here.
        work(unsafe { &mut *self.tlab.get() })
    }

    pub(crate) fn retire_tlab(&self) {
        self.with_tlab(|tlab| vm().heap.retire(tlab));
    }

    /// An instance from the TLAB, if it fits. This is no safepoint. The class must be concrete and initialised.
    #[inline]
    pub fn try_new_object(&self, class: Class) -> Option<Raw<'_>> {
        let address = self.with_tlab(|tlab| tlab.allocate(class.shape.instance_size() as usize))?;
        // SAFETY: the memory is fresh, and has the size of an instance.
        Some(self.publish(unsafe { ObjectRef::initialize(address, class.address()) }))
    }

    /// An array of the array type `class` from the TLAB, if it fits. This is no safepoint.
    #[inline]
    pub fn try_new_array(&self, class: Class, length: u32) -> Option<Raw<'_>> {
        let size = heap::array_size(class.shape.element_shift(), length as usize);
        let address = self.with_tlab(|tlab| tlab.allocate(size))?;
        // SAFETY: the memory is fresh, and has the size of the array.
        Some(self.publish(unsafe { ObjectRef::initialize_array(address, class.address(), length) }))
    }

    /// An array of the array type `class`, unless that takes a collection. This is no safepoint.
    pub fn new_array_without_collecting(&self, class: Class, length: u32) -> Option<Raw<'_>> {
        self.new_array_if_room(class, length, Generation::Young)
    }

    pub(crate) fn new_array_if_room(
        &self,
        class: Class,
        length: u32,
        generation: Generation,
    ) -> Option<Raw<'_>> {
        let size = heap::array_size(class.shape.element_shift(), length as usize);
        let address = self.allocate_if_room(size, generation)?;
        // SAFETY: the memory is fresh, and has the size of the array.
        Some(self.publish(unsafe { ObjectRef::initialize_array(address, class.address(), length) }))
    }

    /// Like [`new_in`](Self::new_in), unless that would collect, throw or be watched. This is no safepoint.
    #[inline]
    pub fn new_if_quick(&self, class: Class, length: Option<i32>, generation: Generation) -> Option<Raw<'_>> {
        if Scope::Program.is_observed() || vm().flags.stress_gc_every != 0 || vm().flags.stress_deopt {
            return None;
        }
        changes::note();
        let Some(length) = length else {
            let address = self.allocate_if_room(class.shape.instance_size() as usize, generation)?;
            // SAFETY: the memory is fresh, and has the size of an instance.
            return Some(self.publish(unsafe { ObjectRef::initialize(address, class.address()) }));
        };
        let length = u32::try_from(length).ok().filter(|&length| length as usize <= MAX_ARRAY_LENGTH)?;
        self.new_array_if_room(class, length, generation)
    }

    #[inline]
    pub(crate) fn allocate_if_room(&self, size: usize, generation: Generation) -> Option<usize> {
        match generation {
            Generation::Young => self.with_tlab(|tlab| vm().heap.allocate(tlab, size)),
            Generation::Tenured => self.with_tlab(|tlab| vm().heap.allocate_tenured(tlab, size)),
            Generation::Old => vm().heap.allocate_old(size),
        }
    }

    /// Another thread may get the reference through a race, and must still see the header.
    #[inline]
    fn publish(&self, object: ObjectRef) -> Raw<'_> {
        fence(Ordering::Release);
        // SAFETY: the object has just been made.
        unsafe { self.raw(object.bits()).unwrap_unchecked() }
    }

    /// A handle for an object that the slow path has just made.
    fn root_new(&self, object: ObjectRef, size: usize) -> Handle {
        let object = self.publish(object);
        observation::report(self, Event::Allocated(object, size));
        self.root(object)
    }

    /// Zeroed memory, which must become an object before the next safepoint.
    fn allocate(&mut self, size: usize, generation: Generation) -> Result<usize> {
        if generation == Generation::Young
            && let Some(address) = self.with_tlab(|tlab| tlab.allocate(size))
        {
            return Ok(address);
        }
        collection::allocate(self, size, generation)
            .ok_or_else(|| exceptions::out_of_memory(self, Area::Heap, size, "Java heap space"))
    }

    /// An object of `size` bytes. If it is a mirror, it must be given its size before the next safepoint.
    pub(crate) fn new_sized(&mut self, class: Class, size: usize, generation: Generation) -> Result<Handle> {
        let address = self.allocate(size, generation)?;
        // SAFETY: the memory is fresh, and the caller knows the size.
        Ok(self.root_new(unsafe { ObjectRef::initialize(address, class.address()) }, size))
    }

    /// An instance with every field zero. The class must be concrete and initialised.
    pub fn new_object(&mut self, class: Class) -> Result<Handle> {
        self.new_in(class, None, Generation::Young)
    }

    /// Such an instance, or an array of `length`. A negative length throws.
    #[inline]
    pub fn new_in(&mut self, class: Class, length: Option<i32>, generation: Generation) -> Result<Handle> {
        debug_assert!(length.is_some() || !class.flags.is_abstract(), "{class} is abstract");
        match length {
            None => self.new_sized(class, class.shape.instance_size() as usize, generation),
            Some(length @ 0..) => self.new_array_in(class, length as usize, generation),
            Some(length) => throw!(self, NegativeArraySizeException, "{length}"),
        }
    }

    /// `new`: initialises the class, checks that it can have instances, and makes one.
    pub fn instantiate(&mut self, class: Class) -> Result<Handle> {
        if class.flags.is_abstract() || class.is_interface() {
            return throw!(self, InstantiationError, "{class}");
        } else if class == vm().classes().class {
            return throw!(self, IllegalAccessError, "{class}");
        }
        class.initialize(self)?;
        self.new_object(class)
    }

    /// An array of the array type `class`. A negative length throws.
    pub fn new_array(&mut self, class: Class, length: i32) -> Result<Handle> {
        self.new_in(class, Some(length), Generation::Young)
    }

    pub(crate) fn new_array_in(
        &mut self,
        class: Class,
        length: usize,
        generation: Generation,
    ) -> Result<Handle> {
        assert!(class.is_array());
        let size = heap::array_size(class.shape.element_shift(), length);
        if length > MAX_ARRAY_LENGTH {
            return Err(exceptions::out_of_memory(
                self,
                Area::Array,
                size,
                "Requested array size exceeds VM limit",
            ));
        }
        let address = self.allocate(size, generation)?;
        // SAFETY: the memory is fresh, and has the size of the array.
        Ok(self
            .root_new(unsafe { ObjectRef::initialize_array(address, class.address(), length as u32) }, size))
    }

    /// An array of `length` zero or null elements of type `element`.
    pub fn new_array_of(&mut self, element: Class, length: usize) -> Result<Handle> {
        let class = element.array_class(self)?;
        self.new_array_in(class, length, Generation::Young)
    }

    /// An array with a copy of `elements`.
    pub fn new_primitive_array<T: Primitive>(&mut self, elements: &[T]) -> Result<Handle> {
        let array = self.new_array_of(Class::primitive(T::TYPE), elements.len())?;
        self.get(array).write_elements(0, elements);
        Ok(array)
    }

    /// An array of `element`s, with what `make` gives for each item. Each call has a scope of its own.
    pub fn new_array_from<T>(
        &mut self,
        element: Class,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Self, T) -> Result<Option<Handle>>,
    ) -> Result<Handle> {
        let items = items.into_iter();
        let array = self.new_array_of(element, items.len())?;
        for (index, item) in items.enumerate() {
            self.scope(|cx| {
                make(cx, item).map(|value| cx.get(array).set_element(index, cx.get_nullable(value)))
            })?;
        }
        Ok(array)
    }

    /// `multianewarray`.
    pub fn new_multi_array(&mut self, class: Class, lengths: &[i32]) -> Result<Handle> {
        if let Some(length) = lengths.iter().find(|&&length| length < 0) {
            return throw!(self, NegativeArraySizeException, "{length}");
        }
        let component = class.component.expect("there are as many dimensions as lengths");
        match *lengths {
            [length] => self.new_array(class, length),
            _ => self.new_array_from(component, 0..lengths[0], |cx, _| {
                cx.new_multi_array(component, &lengths[1..]).map(Some)
            }),
        }
    }

    /// `Object.clone`.
    pub fn clone_object(&mut self, original: Handle) -> Result<Handle> {
        let class = self.get(original).class();
        if !is_cloneable(self.get(original)) {
            return throw!(self, CloneNotSupportedException, "{class}");
        }
        let size = self.get(original).object().size();
        let copy = self.new_sized(class, size, Generation::Young)?;
        // SAFETY: the copy has just been made to match.
        unsafe { self.get(copy).copy_contents_from(self.get(original)) };
        if class.has_finalizer() {
            self.register_finalizer(copy)?;
        }
        Ok(copy)
    }

    /// `Object.clone`, if it has only to copy and the copy fits the TLAB. This is no safepoint.
    #[inline]
    pub fn try_clone(&self, original: Raw<'_>) -> Option<Raw<'_>> {
        let class = original.class();
        if !is_cloneable(original) || class.has_finalizer() {
            return None;
        }
        let copy = if class.is_array() {
            self.try_new_array(class, original.length() as u32)
        } else {
            self.try_new_object(class)
        }?;
        // SAFETY: the copy has just been made to match.
        unsafe { copy.copy_contents_from(original) };
        Some(copy)
    }

    /// What `Object.<init>` does for an instance of a class that [has a finalizer](crate::metaspace::ClassLink::has_finalizer).
    pub fn register_finalizer(&mut self, object: Handle) -> Result<()> {
        REGISTER_FINALIZER.call(self, args![object]).map(drop)
    }
}

#[inline]
fn is_cloneable(object: Raw<'_>) -> bool {
    object.class().is_array() || (CLONEABLE.has_instance(object) && object.class().shape.strength().is_none())
}

impl Raw<'_> {
    /// Gives this object the fields or elements of another.
    ///
    /// # Safety
    /// It has the class and size of `original`, and no safepoint has passed since it was made.
    #[inline]
    pub unsafe fn copy_contents_from(self, original: Raw<'_>) {
        let [from, to] = [original.pointer(heap::HEADER_SIZE), self.pointer(heap::HEADER_SIZE)];
        // SAFETY: the caller's contract. A fresh object needs no barrier, even in the old generation.
        unsafe { os::copying::copy_untorn(from, to, original.object().size() - heap::HEADER_SIZE) };
        fence(Ordering::Release);
    }
}

impl Class {
    /// The class of arrays of a primitive type.
    #[inline]
    pub fn primitive_array(element: BasicType) -> Class {
        Class::primitive(element).existing_array_class().expect("`void` has no arrays")
    }
}
