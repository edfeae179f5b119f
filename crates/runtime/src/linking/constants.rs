//! Resolving classes and loadable constants.

use classfile::{BasicType, Constant, DynamicRef, FieldType, MethodDescriptor, ReferenceKind};

use super::pool::{PoolEntry, RETAINED};
use super::{access, call_sites, handles, members};
use crate::objects::boxes;
use crate::observation::{self, Event};
use crate::{Class, Cx, Handle, KnownMethod, Result, Value, args, throw, vm};

static METHOD_TYPE: KnownMethod = KnownMethod::new(
    handles::NATIVES,
    "findMethodHandleType",
    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
);
static METHOD_HANDLE: KnownMethod = KnownMethod::new(
    handles::NATIVES,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);

impl Class {
    /// Resolves a `Class` entry of this class's pool.
    #[inline]
    pub fn resolve_class(self, cx: &mut Cx, index: u16) -> Result<Class> {
        self.pool_entry(index).class().map_or_else(|| self.resolve_class_slowly(cx, index), Ok)
    }

    fn resolve_class_slowly(self, cx: &mut Cx, index: u16) -> Result<Class> {
        let entry = self.resolve_once(cx, index, self.pool_cell(index), |cx| {
            let body = self.body();
            let name = body.pool().class_name(index);
            // A hidden class can be named by nothing but its own class file.
            let class = if name == body.name() { self } else { self.loader.load(cx, &name)? };
            access::check_class(cx, self, class)?;
            observation::report(cx, Event::Resolved(self, index));
            Ok(PoolEntry::new(class.address(), 0, 0))
        })?;
        Ok(entry.class().expect("the entry is resolved"))
    }

    /// What `ldc` pushes for an entry of this class's pool.
    pub fn resolve_constant(self, cx: &mut Cx, index: u16) -> Result<Value> {
        let (object, ty) = match self.body().pool().constant(index) {
            Constant::Integer(value) => return Ok(value.into()),
            Constant::Long(value) => return Ok(value.into()),
            Constant::Float(value) => return Ok(value.into()),
            Constant::Double(value) => return Ok(value.into()),
            Constant::Class(_) => return Ok(self.resolve_class(cx, index)?.root(cx).into()),
            Constant::Dynamic(dynamic) => {
                (self.resolve_object(cx, index)?, FieldType::new(&dynamic.descriptor).basic)
            }
            _ => (self.resolve_object(cx, index)?, BasicType::Reference),
        };
        let primitive = object
            .filter(|_| ty != BasicType::Reference)
            .and_then(|object| boxes::unwrap(cx, cx.get(object)));
        Ok(primitive.map_or(object.into(), |(value, _)| value))
    }

    /// A loadable constant as an object, with a primitive in its wrapper.
    pub(super) fn resolve_boxed(self, cx: &mut Cx, index: u16) -> Result<Option<Handle>> {
        let ty = match self.body().pool().constant(index) {
            Constant::Integer(_) => BasicType::Int,
            Constant::Long(_) => BasicType::Long,
            Constant::Float(_) => BasicType::Float,
            Constant::Double(_) => BasicType::Double,
            Constant::Class(_) => BasicType::Reference,
            _ => return self.resolve_object(cx, index),
        };
        let value = self.resolve_constant(cx, index)?;
        boxes::wrap(cx, value, ty)
    }

    fn resolve_object(self, cx: &mut Cx, index: u16) -> Result<Option<Handle>> {
        let entry = self.resolve_once(cx, index, self.pool_cell(index), |cx| {
            // Dynamic constants may depend on each other in a circle.
            cx.check_stack()?;
            let object = match self.body().pool().constant(index) {
                Constant::String(text) => Some(cx.intern_text(&text)?),
                Constant::MethodType(descriptor) => Some(self.method_type(cx, &descriptor)?),
                Constant::MethodHandle(kind, member) => self.method_handle(cx, kind, member)?,
                Constant::Dynamic(dynamic) => self.dynamic_constant(cx, index, dynamic)?,
                other => unreachable!("verified code does not load {other:?}"),
            };
            observation::report(cx, Event::Resolved(self, index));
            Ok(PoolEntry::new(0, RETAINED, self.retain(cx, object)?))
        })?;
        Ok(cx.root_nullable(entry.retained().and_then(|index| self.retained(cx, index))))
    }

    /// The class of a field or parameter type, which this class must have access to.
    pub(super) fn resolve_type(self, cx: &mut Cx, ty: FieldType<'_>) -> Result<Class> {
        let class = self.loader.load_type(cx, ty)?;
        access::check_class(cx, self, class).map(|()| class)
    }

    /// The `MethodType` for a descriptor, as this class would resolve it.
    pub fn method_type(self, cx: &mut Cx, descriptor: &[u8]) -> Result<Handle> {
        let descriptor = MethodDescriptor(descriptor);
        let parameters: Vec<FieldType<'_>> = descriptor.parameters().collect();
        let parameters = cx.new_array_from(vm().classes().class, parameters, |cx, ty| {
            Ok(Some(self.resolve_type(cx, ty)?.root(cx)))
        })?;
        let result = self.resolve_type(cx, descriptor.return_type())?.root(cx);
        Ok(METHOD_TYPE.call(cx, args![result, parameters])?.object().expect("a method type is never null"))
    }

    fn method_handle(self, cx: &mut Cx, kind: ReferenceKind, member: u16) -> Result<Option<Handle>> {
        let member = self.body().pool().member_ref(member);
        let holder = self.resolve_class(cx, member.class_index)?;
        // A missing member is reported before a missing type in its descriptor.
        let ty = if kind.is_field() {
            members::link_field(cx, None, holder, &member.name, &member.descriptor)?;
            self.resolve_type(cx, FieldType::new(&member.descriptor))?.root(cx)
        } else {
            members::check_holder_kind(cx, holder, member.is_interface)?;
            members::link_method(cx, None, holder, &member.name, &member.descriptor)?;
            self.method_type(cx, &member.descriptor)?
        };
        let name = cx.intern_text(&member.name)?;
        let (caller, holder) = (self.root(cx), holder.root(cx));
        Ok(METHOD_HANDLE.call(cx, args![caller, kind as i32, holder, name, ty])?.object())
    }

    fn dynamic_constant(self, cx: &mut Cx, index: u16, dynamic: DynamicRef<'_>) -> Result<Option<Handle>> {
        let value = call_sites::bootstrap_constant(cx, self, index, dynamic)?;
        let ty = FieldType::new(&dynamic.descriptor);
        let found = value.and_then(|value| boxes::unwrap(cx, cx.get(value)));
        if ty.basic != BasicType::Reference && found.is_none_or(|(_, found)| found != ty.basic) {
            return throw!(cx, InternalError, "a dynamic constant of type {ty} has a value of another type");
        }
        Ok(value)
    }
}
