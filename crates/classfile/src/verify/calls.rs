//! The rules for calls, constructors and instance fields.

use smallvec::SmallVec;

use super::subtyping::declared_flags;
use super::types::Type;
use super::{Frame, Hierarchy, Result, Verifier};
use crate::bytecode::{Instruction, InvokeKind, decode};
use crate::{FieldType, MemberRef, MethodDescriptor, Utf8};

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    /// Pops the object of a `getfield` or `putfield`.
    pub(super) fn pop_field_owner(
        &mut self,
        frame: &mut Frame<'a>,
        index: u16,
        is_write: bool,
    ) -> Result<(), H::Error> {
        let field = self.pool.member_ref(index);
        let owner = self.class_type(field.class_index);
        // A constructor may set its class's own fields before it calls `super()`.
        if is_write
            && frame.stack.last() == Some(&Type::UninitializedThis)
            && owner == self.this
            && declared_flags(self.body, field).is_some()
        {
            frame.stack.pop();
            return Ok(());
        }
        let receiver = self.pop(frame, Type::Reference(owner))?;
        self.check_protected_access(field, receiver)
    }

    /// Pops a call's declared arguments, and gives the type of its result.
    pub(super) fn pop_arguments(
        &mut self,
        frame: &mut Frame<'a>,
        descriptor: Utf8<'a>,
    ) -> Result<Option<Type<'a>>, H::Error> {
        let mut parameters = MethodDescriptor(descriptor.bytes()).parameters();
        let declared: SmallVec<[FieldType; 8]> = parameters.by_ref().collect();
        for &parameter in declared.iter().rev() {
            self.pop(frame, Type::of(parameter))?;
        }
        let result = parameters.return_type();
        Ok(result.kind().map(|_| Type::of(result)))
    }

    /// Applies a call, and tells whether it may have changed the locals.
    pub(super) fn invoke(
        &mut self,
        frame: &mut Frame<'a>,
        kind: InvokeKind,
        index: u16,
    ) -> Result<bool, H::Error> {
        let method = self.pool.member_ref(index);
        let owner = Type::Reference(self.class_type(method.class_index));
        let result = self.pop_arguments(frame, method.descriptor)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special if method.name == "<init>" => return self.construct(frame, method),
            InvokeKind::Special => {
                self.check_special_owner(method)?;
                self.pop(frame, Type::Reference(self.this))?;
            }
            InvokeKind::Virtual => {
                let receiver = self.pop(frame, owner)?;
                self.check_protected_access(method, receiver)?;
            }
            InvokeKind::Interface => drop(self.pop(frame, owner)?),
        }
        self.push(frame, result).map(|()| false)
    }

    /// Whether `name` is the class being verified, or its direct superclass.
    fn is_this_or_super(&self, name: Utf8) -> bool {
        name == self.body.name() || self.body.super_name().is_some_and(|super_name| super_name == name)
    }

    /// `invokespecial` may name this class, a superclass or a direct superinterface.
    fn check_special_owner(&mut self, method: MemberRef<'a>) -> Result<(), H::Error> {
        let owner = self.pool.class_name(method.class_index);
        if self.is_this_or_super(owner) || self.body.interface_names().any(|name| name == owner) {
            return Ok(());
        }
        let owner = Type::Reference(self.class_type(method.class_index));
        let is_supertype = self.is_assignable(Type::Reference(self.this), owner)?;
        self.require(
            is_supertype,
            "Bad invokespecial instruction: current class isn't assignable to reference class.",
        )?;
        self.require(
            !method.is_interface,
            "Bad invokespecial instruction: interface method reference is in an indirect superinterface.",
        )
    }

    /// Pops a constructor's receiver, and makes every copy of it initialised.
    fn construct(&mut self, frame: &mut Frame<'a>, constructor: MemberRef<'a>) -> Result<bool, H::Error> {
        let receiver = self.pop_reference(frame)?;
        let initialized = match receiver {
            Type::UninitializedThis => {
                let owner = self.pool.class_name(constructor.class_index);
                self.require(self.is_this_or_super(owner), "Bad <init> method call")?;
                frame.this_uninitialized = false;
                Type::Reference(self.this)
            }
            Type::Uninitialized(bci) => {
                let owner = self.class_type(constructor.class_index);
                let (allocation, _) = decode(self.code.bytes(), bci);
                let allocates_owner =
                    matches!(allocation, Instruction::New(class) if self.class_type(class) == owner);
                self.require(allocates_owner, "Call to wrong <init> method")?;
                self.check_protected_access(constructor, Type::Reference(owner))?;
                Type::Reference(owner)
            }
            _ => return Err(self.reject("Bad operand type when invoking <init>")),
        };
        Ok(frame.replace(|ty| ty == receiver, initialized))
    }
}
