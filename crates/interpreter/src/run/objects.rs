//! The instructions that use objects: arrays, fields, calls, allocation and type tests.
//!
//! Each one that needs linking tests its pool entry, and has a [`slow`] path fill it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::fence;

use classfile::BasicType;
use runtime::linking::{self, CallKind, FieldAccess, PoolEntry};
use runtime::{Class, Method, Raw};

use super::machine::{Fault, Machine, Step, fail};
use super::{invoke, slow};
use crate::frame::Phase;
use crate::instruction::IN_CONSTRUCTOR;

impl Machine<'_> {
    /// The array, and the offset of the element in it.
    #[inline(always)]
    fn element(&self, ty: BasicType) -> Step<(Raw<'_>, usize)> {
        let array = self.object(self.instruction().b)?;
        let index = self.get::<u32>(self.instruction().c);
        if index >= length(array) {
            return Err(fail(Fault::IndexOutOfBounds));
        }
        Ok((array, heap::ARRAY_DATA_OFFSET + index as usize * ty.size()))
    }

    #[inline(always)]
    pub fn array_length(&mut self) -> Step {
        self.finish(length(self.object(self.instruction().b)?))
    }

    #[inline(always)]
    pub fn load_element(&mut self, ty: BasicType) -> Step {
        let (array, offset) = self.element(ty)?;
        // SAFETY: the index is in bounds, and the verifier has checked the array's type.
        self.finish(unsafe { array.read_slot(offset, ty) })
    }

    #[inline(always)]
    pub fn store_element(&mut self, mut ty: BasicType) -> Step {
        let (array, offset) = self.element(ty)?;
        // SAFETY: the class of an array has a component.
        let component = || unsafe { array.class().component.unwrap_unchecked() };
        if ty == BasicType::Reference {
            let class = self.reference(self.instruction().a).map(Raw::class);
            self.profile_type(class);
            if class.is_some_and(|class| !class.is_subtype_of(component())) {
                return Err(fail(Fault::ArrayStore));
            }
        } else if ty == BasicType::Byte && component().basic_type == BasicType::Boolean {
            ty = BasicType::Boolean;
        }
        // SAFETY: the index is in bounds, and the array may hold the value.
        unsafe { array.write_slot(offset, ty, self.get(self.instruction().a)) };
        self.next()
    }

    /// The object that holds the field, and the field's entry.
    #[inline(always)]
    fn field(&mut self, access: FieldAccess) -> Step<(Raw<'_>, PoolEntry)> {
        let mut entry = self.entry();
        let initializes = access == FieldAccess::Put && self.instruction().x & IN_CONSTRUCTOR != 0;
        if !(entry.allows(access) || initializes && entry.allows_put_in_constructor()) {
            self.slowly(|cx, frame| slow::resolve_field(cx, frame, access))?;
            entry = self.entry();
        }
        let holder = match access {
            FieldAccess::Get | FieldAccess::Put => self.object(self.instruction().b)?,
            // SAFETY: the entry is resolved, and a loaded class has a mirror.
            _ => unsafe {
                let class = entry.field().unwrap_unchecked().holder;
                self.cx.raw(class.mirror_cell().load(Relaxed)).unwrap_unchecked()
            },
        };
        Ok((holder, entry))
    }

    #[inline(always)]
    pub fn get_field(&mut self, access: FieldAccess, ty: BasicType) -> Step {
        let (holder, entry) = self.field(access)?;
        // On x86-64 every load is ordered enough. Elsewhere, compiled code's volatile stores rely on the load.
        let is_fenced = cfg!(not(target_arch = "x86_64")) && entry.is_volatile();
        if is_fenced {
            fence(SeqCst);
        }
        // SAFETY: the verifier has checked the object's class, and linking the field's type.
        let value = unsafe { holder.read_slot(entry.offset(), ty) };
        if is_fenced {
            fence(Acquire);
        }
        self.finish(value)
    }

    #[inline(always)]
    pub fn put_field(&mut self, access: FieldAccess, ty: BasicType) -> Step {
        let (frame, source) = (self.frame, self.instruction().a);
        let (holder, entry) = self.field(access)?;
        if entry.is_volatile() {
            fence(Release);
        }
        // SAFETY: the verifier has checked the object's class and the value's, and linking the field's type.
        unsafe { holder.write_slot(entry.offset(), ty, *frame.slot(source)) };
        if entry.is_volatile() {
            fence(SeqCst);
        }
        self.next()
    }

    /// Ends an instruction by calling `method` with its arguments.
    #[inline(always)]
    fn call(&mut self, method: Method) -> Step {
        let arguments = self.frame.slot(self.instruction().b);
        // SAFETY: the verifier has checked the arguments, and the caller the receiver.
        let result = unsafe { invoke(self.save(Phase::Calling), method, arguments) }?;
        self.finish(result)
    }

    #[inline(always)]
    pub fn invoke(&mut self, kind: CallKind) -> Step {
        let Some(callee) = self.entry().callee(kind) else {
            std::hint::cold_path();
            return self.invoke_slowly();
        };
        if kind == CallKind::Static {
            return self.call(callee.method);
        }
        let receiver = self.object(self.instruction().b)?.class();
        if kind == CallKind::Special {
            if callee.checks_against_caller {
                let caller = self.frame.method().holder;
                linking::check_special_receiver(self.save(Phase::Calling), receiver, caller)?;
            }
            return self.call(callee.method);
        }
        self.profile_type(Some(receiver));
        let cx = self.save(Phase::Calling);
        if let (CallKind::Interface, Some(interface)) = (kind, callee.receiver_check) {
            linking::check_implements(cx, receiver, interface)?;
        }
        let target = receiver.select(cx, callee.method)?;
        self.call(target)
    }

    #[inline(always)]
    pub fn invoke_slowly(&mut self) -> Step {
        let result = self.slowly(slow::invoke)?;
        self.finish(result)
    }

    /// The first call links the entry, which the compiler will want.
    #[inline(always)]
    pub fn invoke_object_constructor(&mut self) -> Step {
        let is_linked = self.entry().callee(CallKind::Special).is_some();
        if is_linked && !self.object(self.instruction().b)?.class().has_finalizer() {
            self.next()
        } else {
            self.invoke_slowly()
        }
    }

    /// Ends an instruction with what its quick path found or made, or else with the result of its slow path.
    #[inline(always)]
    fn finish_or(&mut self, quick: Option<u32>, path: slow::Producer) -> Step {
        match quick {
            Some(reference) => self.finish(reference),
            None => {
                std::hint::cold_path();
                let result = self.slowly(path)?;
                self.finish(result)
            }
        }
    }

    #[inline(always)]
    pub fn load_string(&mut self) -> Step {
        let string =
            self.entry().retained().and_then(|index| self.frame.method().holder.retained(self.cx, index));
        self.finish_or(string.map(Raw::bits), slow::load_constant)
    }

    #[inline(always)]
    pub fn load_class(&mut self) -> Step {
        self.finish_or(self.entry().class().map(|class| class.mirror(self.cx).bits()), slow::load_constant)
    }

    #[inline(always)]
    pub fn new_object(&mut self) -> Step {
        let is_ready =
            |class: &Class| class.is_initialized() && !class.flags.is_abstract() && !class.is_interface();
        let object = self.entry().class().filter(is_ready).and_then(|class| self.cx.try_new_object(class));
        self.finish_or(object.map(Raw::bits), slow::allocate)
    }

    #[inline(always)]
    pub fn new_array(&mut self, element: Option<Class>) -> Step {
        let length = u32::try_from(self.get::<i32>(self.instruction().b)).ok();
        let class = element.and_then(|element| element.existing_array_class());
        let array = class.zip(length).and_then(|(class, length)| self.cx.try_new_array(class, length));
        self.finish_or(array.map(Raw::bits), slow::allocate)
    }

    /// Whether the operand is an instance of the instruction's class; `None` for null, which resolves nothing.
    #[inline(always)]
    pub fn test_type(&mut self) -> Step<Option<bool>> {
        let class = self.reference(self.instruction().b).map(Raw::class);
        self.profile_type(class);
        let Some(class) = class else { return Ok(None) };
        let wanted = match self.entry().class() {
            Some(wanted) => wanted,
            None => self.slowly(slow::resolve_class)?,
        };
        Ok(Some(class.is_subtype_of(wanted)))
    }
}

#[inline(always)]
fn length(array: Raw<'_>) -> u32 {
    // SAFETY: the verifier has checked that it is an array.
    unsafe { *array.pointer(heap::ARRAY_LENGTH_OFFSET) }
}
