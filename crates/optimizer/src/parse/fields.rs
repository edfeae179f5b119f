//! Fields, static or not, and folding those that do not change.

use super::{Flow, Parser};
use crate::emit::Stamp;
use crate::ir::{Access, ClassId, Constant, Fence, Kind, ObjectId, Op, Order, Place, Type, Value};
use crate::world::{Constancy, FieldInfo};

pub(super) fn access(field: FieldInfo, is_static: bool) -> Access {
    let order = match field.constancy {
        _ if field.is_volatile => Order::Volatile,
        // A static final that is not folded is still being initialised.
        Constancy::Final | Constancy::Stable(_) if field.is_final && !is_static => Order::Immutable,
        _ => Order::Plain,
    };
    let tag = (field.holder.0 as u16).saturating_add(1);
    Access { place: Place::Field(field.offset), kind: field.ty.kind, order, tag }
}

impl Parser<'_, '_> {
    pub(super) fn mirror(&mut self, class: ClassId) -> Value {
        let class = self.e.constant(Constant::Class(class));
        self.e.mirror_of(class)
    }

    pub(super) fn as_object(&self, value: Value) -> Option<ObjectId> {
        match self.e.graph.as_constant(value)? {
            Constant::Object(object) => Some(object),
            _ => None,
        }
    }

    fn pool_field(&mut self, index: u16, is_static: bool, is_write: bool) -> Flow<FieldInfo> {
        let field = self.e.world.pool_field(self.scope.method, index, is_static, is_write);
        self.resolved(field)
    }

    /// The object that holds the field, checked for the access, and whether the field's class is initialised.
    fn holder_of(&mut self, field: FieldInfo, is_static: bool) -> Flow<(Value, bool)> {
        if is_static {
            let is_ready = self.ensure_initialized(field.holder)?;
            return Ok((self.mirror(field.holder), is_ready));
        }
        let object = self.pop(Type::Ref);
        self.null_check(object)?;
        Ok((object, true))
    }

    pub(super) fn get_field(&mut self, index: u16, is_static: bool) -> Flow {
        let field = self.pool_field(index, is_static, false)?;
        let (object, is_ready) = self.holder_of(field, is_static)?;
        let folded =
            self.as_object(object).filter(|_| is_ready).and_then(|object| self.fold_field(object, field));
        let value = folded.unwrap_or_else(|| {
            let stamp = self.e.stamp_of_declared(field.ty);
            let mut access = access(field, is_static);
            // Another thread may free scoped memory at any safepoint outside the method, so its
            // check must not use a value from before.
            if access.order == Order::Plain
                && !field.is_final
                && self.scopes().any(|scope| scope.info.is_scoped)
            {
                access.order = Order::Opaque;
            }
            self.load(self.relaxed_if_private(access, object), &[object], stamp)
        });
        self.push(value);
        Ok(())
    }

    fn fold_field(&mut self, object: ObjectId, field: FieldInfo) -> Option<Value> {
        let constant = match field.constancy {
            Constancy::Mutable => return None,
            Constancy::CallSiteTarget => self.e.world.call_site_target(object).map(Constant::Object),
            _ => self.e.world.field_value(object, field.holder, field.offset, field.ty.kind),
        };
        match field.constancy {
            Constancy::Stable(dimensions) => self.stable_value(constant?, dimensions),
            _ => self.granted(constant).map(|constant| self.e.constant(constant)),
        }
    }

    /// The value of a `@Stable` field or element that the world has just given, if it has been set.
    pub(super) fn stable_value(&mut self, constant: Constant, dimensions: u8) -> Option<Value> {
        let constant = self.granted(Some(constant).filter(|_| constant != Constant::zero(constant.ty())))?;
        let value = self.e.constant(constant);
        if dimensions > 0 {
            self.stable_arrays.insert(value, dimensions);
        }
        Some(value)
    }

    pub(super) fn put_field(&mut self, index: u16, is_static: bool) -> Flow {
        let field = self.pool_field(index, is_static, true)?;
        let mut value = self.pop(field.ty.kind.ty());
        let (object, _) = self.holder_of(field, is_static)?;
        if field.ty.kind == Kind::Boolean {
            value = self.e.narrow(value, Kind::Boolean);
        }
        let relaxed = self.relaxed_if_private(access(field, is_static), object);
        self.store(relaxed, &[object, value]);
        if field.is_volatile && relaxed.order == Order::Plain {
            self.publish(object);
        }
        if field.is_final && !is_static {
            self.note_final_store(object);
        }
        Ok(())
    }

    /// No other thread can synchronise through an object that it cannot reach.
    fn relaxed_if_private(&self, access: Access, object: Value) -> Access {
        let is_relaxed = access.order == Order::Volatile && self.e.memory.is_private(object);
        Access { order: if is_relaxed { Order::Plain } else { access.order }, ..access }
    }

    /// Arranges for a fence at the end of the constructor, or makes one now if the object is not its receiver.
    fn note_final_store(&mut self, object: Value) {
        if self.scope.receiver == Some(object) {
            self.scope.wrote_final = true;
        } else {
            self.publish(object);
        }
    }

    /// Orders the stores that have filled an object before any that makes it visible.
    pub(super) fn publish(&mut self, object: Value) {
        self.e.emit(Op::Fence(Fence::StoreStore), Type::Void, &[object]);
    }

    /// Loads a value that has this stamp.
    pub(super) fn load(&mut self, access: Access, address: &[Value], stamp: Stamp) -> Value {
        let first_new = self.e.graph.insts.len();
        let value = self.e.emit(Op::Load(access), access.kind.ty(), address);
        if value.index() >= first_new && !self.e.graph[value].op.is_floating() {
            self.e.declare(value, stamp);
        } else {
            self.e.refine(value, stamp);
        }
        value
    }

    /// Stores the last argument at the address that the others give.
    pub(super) fn store(&mut self, access: Access, args: &[Value]) {
        let (base, value) = (args[0], args[args.len() - 1]);
        let barrier = access.kind == Kind::Ref && !self.e.stamp(value).is_null();
        // Resuming at the checkpoint would allocate such an object again, so nobody sees this store.
        let is_private = matches!(self.e.graph[base].op, Op::New { .. } | Op::NewArray(_));
        self.checkpoint = self.checkpoint.filter(|checkpoint| is_private && base >= checkpoint.first_later);
        self.e.emit(Op::Store { access, barrier }, Type::Void, args);
    }
}
