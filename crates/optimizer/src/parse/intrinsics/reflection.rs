//! Methods of `Class`, and allocation by reflection.

use crate::ir::{
    Access, Binary, ClassId, Constant, Kind, Leaf, MethodId, Op, Order, Place, Reason, SubtypeTest, Type,
    Value,
};
use crate::parse::paths::Exits;
use crate::parse::{Flow, Parser};
use crate::world::ClassInfo;

impl Parser<'_, '_> {
    /// The class of which a value is the constant mirror.
    fn mirrored_class(&mut self, mirror: Value) -> Option<ClassId> {
        let mirror = self.as_object(mirror)?;
        self.e.world.describe_object(mirror).mirror_of
    }

    pub(super) fn cast(&mut self, mirror: Value, object: Value) -> Flow<Option<Exits>> {
        let Some(class) = self.mirrored_class(mirror) else { return Ok(None) };
        self.check_instance(object, class, |this, is_instance| this.guard(is_instance, Reason::Intrinsic))?;
        self.gives(object)
    }

    pub(super) fn class_is_instance(&mut self, mirror: Value, object: Value) -> Flow<Exits> {
        match self.mirrored_class(mirror) {
            Some(class) => self.is_instance(object, class),
            None => {
                let value = self.boolean_leaf(Leaf::IsInstance, &[mirror, object]);
                self.only_exit(value)
            }
        }
    }

    pub(super) fn is_assignable_from(&mut self, mirror: Value, other: Value) -> Flow<Value> {
        self.require_non_null(other)?;
        Ok(match (self.mirrored_class(mirror), self.mirrored_class(other)) {
            (Some(class), Some(sub)) => {
                let extends = self.e.world.extends(sub, class);
                self.e.int(extends.into())
            }
            (class, None) if let Some(sub) = self.e.class_behind(other) => {
                let (test, class) = match class {
                    Some(class) => (self.e.world.class(class).test, self.e.constant(Constant::Class(class))),
                    None => {
                        let access = Access::new(
                            Place::Field(self.e.layout.mirrored_class),
                            Kind::Int,
                            Order::Immutable,
                        );
                        (SubtypeTest::General, self.e.emit(Op::Load(access), Type::Int, &[mirror]))
                    }
                };
                self.e.emit(Op::IsSubtype(test), Type::Int, &[sub, class])
            }
            _ => self.boolean_leaf(Leaf::IsAssignableFrom, &[mirror, other]),
        })
    }

    /// The caller of the method that asks is known if it has inlined that method.
    pub(super) fn caller_class(&mut self) -> Flow<Option<Exits>> {
        let caller = self.callers.iter().rfind(|scope| !scope.info.is_call_plumbing);
        let Some(caller) = caller.filter(|_| self.scope.info.is_caller_sensitive) else { return Ok(None) };
        let mirror = self.mirror(caller.info.holder);
        self.gives(mirror)
    }

    /// `isArray`, `isInterface` or `isPrimitive`.
    pub(super) fn class_query(&mut self, query: Leaf, mirror: Value) -> Value {
        if self.as_object(mirror).is_none() {
            return self.boolean_leaf(query, &[mirror]);
        }
        let answer = match self.mirrored_class(mirror).map(|class| self.e.world.class(class)) {
            Some(info) if query == Leaf::IsArray => info.element.is_some(),
            Some(info) => query == Leaf::IsInterface && info.is_interface,
            None => query == Leaf::IsPrimitive,
        };
        self.e.int(answer.into())
    }

    pub(super) fn reflective_new_array(
        &mut self,
        method: MethodId,
        component: Value,
        length: Value,
    ) -> Flow<Exits> {
        if let Some((class, kind)) = self.constant_array_class(component) {
            let class = self.e.constant(Constant::Class(class));
            let array = self.allocate_array(class, kind, length)?;
            return self.only_exit(array);
        }
        self.require_non_null(component)?;
        let class = self.leaf(Leaf::ReferenceArrayClass, Type::Int, &[component]);
        let exists = self.e.is_true(class);
        let slow = self.fast_path_if(exists);
        let array = self.allocate_array(class, Kind::Ref, length)?;
        self.with_slow_path(array, slow, method, &[component, length])
    }

    pub(super) fn reflective_length(&mut self, array: Value) -> Flow<Option<Exits>> {
        if self.e.stamp(array).class.is_none_or(|class| self.e.world.class(class).element.is_none()) {
            return Ok(None);
        }
        self.require_non_null(array)?;
        let length = self.e.array_length(array);
        self.gives(length)
    }

    fn constant_array_class(&mut self, component: Value) -> Option<(ClassId, Kind)> {
        let mirror = self.as_object(component)?;
        let mirror = self.e.world.describe_object(mirror);
        match mirror.mirror_of_primitive {
            Some(kind) => Some((self.e.world.primitive_array_class(kind), kind)),
            None => Some((self.e.world.array_class(mirror.mirror_of?)?, Kind::Ref)),
        }
    }

    /// Leaves `Object.<init>` to the interpreter if the object has a finalizer.
    pub(super) fn construct_object(&mut self, method: MethodId, object: Value) -> Flow<Exits> {
        if self.e.stamp(object).exact_class().is_some_and(|class| !self.e.world.class(class).has_finalizer) {
            return self.only_exit(Value::NONE);
        }
        let class = self.e.class_of(object);
        let traits = self.e.load_metadata(class, self.e.layout.class_traits, Kind::Char);
        let flag = self.e.binary_with(Binary::And, traits, self.e.layout.finalizer_trait.into());
        let has_finalizer = self.e.is_true(flag);
        let slow = self.fast_path_if(!has_finalizer);
        self.with_slow_path(Value::NONE, slow, method, &[object])
    }

    pub(super) fn allocate_instance(&mut self, mirror: Value) -> Flow<Option<Exits>> {
        match self.mirrored_class(mirror) {
            Some(class) if self.e.world.class(class).instance_size.is_some() => {
                let object = self.allocate(class)?;
                self.gives(object)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn clone_object(&mut self, method: MethodId, original: Value) -> Flow<Exits> {
        let stamp = self.e.stamp(original);
        let copy = match stamp.class.map(|class| (class, self.e.world.class(class))) {
            Some((_, ClassInfo { element: Some(kind), .. })) => {
                let (class, length) = (self.e.class_of(original), self.e.array_length(original));
                self.allocate_array(class, kind, length)?
            }
            Some((class, info)) if stamp.is_exact && info.is_cloneable => self.allocate(class)?,
            _ => {
                let copy = self.leaf(Leaf::TryClone, Type::Ref, &[original]);
                let has_failed = self.e.is_null(copy);
                let slow = self.fast_path_if(!has_failed);
                return self.with_slow_path(copy, slow, method, &[original]);
            }
        };
        self.e.refine(copy, stamp);
        self.leaf(Leaf::CopyContents, Type::Void, &[original, copy]);
        self.only_exit(copy)
    }
}
