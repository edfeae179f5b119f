//! What each instruction requires of a frame and does to it (JVMS 4.10.1.9), whichever pass drives it.

use super::types::{Reference, Type};
use super::{Frame, Hierarchy, Result, Verifier};
use crate::bytecode::{Instruction, StackOp};
use crate::{BasicType, FieldType, Handler, Kind};

const BAD_OPERAND: &str = "Bad type on operand stack";

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    /// Makes `frame` the method's first: its locals are the arguments, and no more.
    pub(super) fn enter(&mut self, frame: &mut Frame<'a>) -> Result<(), H::Error> {
        self.bci = 0;
        frame.locals.clear();
        frame.stack.clear();
        frame.this_uninitialized = self.method.name() == "<init>" && self.body.super_class().is_some();
        if frame.this_uninitialized {
            frame.locals.push(Type::UninitializedThis);
        } else if !self.method.flags().is_static() {
            frame.locals.push(Type::Reference(self.this));
        }
        self.method.method_type().parameters().for_each(|ty| Type::of(ty).append_to(&mut frame.locals));
        self.require(frame.locals.len() <= self.code.max_locals().into(), "Arguments can't fit into locals")
    }

    pub(super) fn check_catch_types(&mut self) -> Result<(), H::Error> {
        for handler in self.code.handlers() {
            self.bci = handler.target;
            self.require(self.code.max_stack() > 0, "Operand stack overflow")?;
            let is_throwable = self.is_assignable(self.caught_type(handler), Type::THROWABLE)?;
            self.require(is_throwable, "Catch type is not a subclass of Throwable in exception handler")?;
        }
        Ok(())
    }

    pub(super) fn caught_type(&self, handler: Handler) -> Type<'a> {
        handler.catch_type.map_or(Type::THROWABLE, |index| Type::Reference(self.class_type(index)))
    }

    pub(super) fn class_type(&self, index: u16) -> Reference<'a> {
        let name = self.pool.class_name(index);
        if name == self.body.name() { self.this } else { Reference::named(name.bytes()) }
    }

    /// Applies the instruction at `self.bci`, and tells whether it may have changed the locals.
    #[inline]
    pub(super) fn execute(
        &mut self,
        frame: &mut Frame<'a>,
        instruction: Instruction,
    ) -> Result<bool, H::Error> {
        use Instruction::*;
        let mut changed_locals = false;
        let result = match instruction {
            Nop | Goto(_) | Ret(_) => None,
            ConstNull => Some(Type::Null),
            ConstInt(_) => Some(Type::Int),
            ConstLong(_) => Some(Type::Long),
            ConstFloat(_) => Some(Type::Float),
            ConstDouble(_) => Some(Type::Double),
            Ldc(index) | Ldc2(index) => self.pool.constant(index).loaded_type().map(Type::of),
            Jsr(subroutine) => Some(Type::ReturnAddress(subroutine)),
            Load(kind, local) => Some(self.local(frame, kind, local)?),
            Increment(local, _) => self.local(frame, Kind::Int, local).map(|_| None)?,
            Store(kind, local) => return self.store(frame, kind, local),
            ArrayLoad(component) => {
                self.pop(frame, Type::Int)?;
                let array = self.pop_array(frame, Some(component))?;
                match component {
                    BasicType::Reference => Some(self.unions.component(array)),
                    _ => component.kind().map(Type::of_kind),
                }
            }
            ArrayStore(component) => {
                self.pop_kinds(frame, component.kind().into_iter().chain([Kind::Int]))?;
                self.pop_array(frame, Some(component)).map(|_| None)?
            }
            ArrayLength => self.pop_array(frame, None).map(|_| Some(Type::Int))?,
            Stack(op) => self.shuffle(frame, op).map(|()| None)?,
            Binary(op, kind) => {
                self.pop_kinds(frame, [if op.is_shift() { Kind::Int } else { kind }, kind])?;
                Some(Type::of_kind(kind))
            }
            Negate(kind) => Some(self.pop(frame, Type::of_kind(kind))?),
            Convert(from, to) => self.pop_kinds(frame, [from]).map(|()| to.kind().map(Type::of_kind))?,
            Compare(kind, _) => self.pop_kinds(frame, [kind, kind]).map(|()| Some(Type::Int))?,
            IfZero(Kind::Reference, ..) | MonitorEnter | MonitorExit => {
                self.pop_reference(frame).map(|_| None)?
            }
            IfCompare(Kind::Reference, ..) => {
                self.pop_reference(frame)?;
                self.pop_reference(frame).map(|_| None)?
            }
            IfZero(..) | Switch(_) => self.pop(frame, Type::Int).map(|_| None)?,
            IfCompare(..) => self.pop_kinds(frame, [Kind::Int; 2]).map(|()| None)?,
            Return(kind) => self.exit(frame, kind).map(|()| None)?,
            Throw => self.pop(frame, Type::THROWABLE).map(|_| None)?,
            GetStatic(index) => Some(self.field_type(index)),
            PutStatic(index) => self.pop(frame, self.field_type(index)).map(|_| None)?,
            GetField(index) => {
                self.pop_field_owner(frame, index, false).map(|()| Some(self.field_type(index)))?
            }
            PutField(index) => {
                self.pop(frame, self.field_type(index))?;
                self.pop_field_owner(frame, index, true).map(|()| None)?
            }
            Invoke(kind, index) => return self.invoke(frame, kind, index),
            InvokeDynamic(index) => self.pop_arguments(frame, self.pool.dynamic(index).descriptor)?,
            New(_) => {
                // An object left from the last time round must not be initialised along with this one.
                let fresh = Type::Uninitialized(self.bci);
                changed_locals = frame.replace(|ty| ty == fresh, Type::Top);
                Some(fresh)
            }
            NewArray(element) => self.new_array(frame, Reference::primitive_array(element), 1)?,
            NewReferenceArray(index) => {
                let component = self.class_type(index);
                self.new_array(frame, Reference { dimensions: component.dimensions + 1, ..component }, 1)?
            }
            NewMultiArray(index, lengths) => self.new_array(frame, self.class_type(index), lengths)?,
            CheckCast(index) => {
                self.pop(frame, Type::OBJECT).map(|_| Some(Type::Reference(self.class_type(index))))?
            }
            InstanceOf(_) => self.pop(frame, Type::OBJECT).map(|_| Some(Type::Int))?,
        };
        self.push(frame, result)?;
        Ok(changed_locals)
    }

    #[inline]
    pub(super) fn push(&self, frame: &mut Frame<'a>, value: Option<Type<'a>>) -> Result<(), H::Error> {
        if let Some(value) = value {
            value.append_to(&mut frame.stack);
        }
        self.require(frame.stack.len() <= self.code.max_stack().into(), "Operand stack overflow")
    }

    #[inline]
    fn pop_slot(&self, frame: &mut Frame<'a>) -> Result<Type<'a>, H::Error> {
        frame.stack.pop().ok_or_else(|| self.reject("Operand stack underflow"))
    }

    /// Pops a value that is assignable to `expected`, and gives its own type.
    #[inline]
    pub(super) fn pop(&mut self, frame: &mut Frame<'a>, expected: Type<'a>) -> Result<Type<'a>, H::Error> {
        let mut actual = self.pop_slot(frame)?;
        if expected.is_wide() {
            self.expect(actual == Type::Upper, actual, expected)?;
            actual = self.pop_slot(frame)?;
        }
        let fits = self.is_assignable(actual, expected)?;
        self.expect(fits, actual, expected).map(|()| actual)
    }

    #[inline]
    fn expect(&self, fits: bool, actual: Type, expected: impl std::fmt::Display) -> Result<(), H::Error> {
        if fits {
            return Ok(());
        }
        Err(self.reject_because(BAD_OPERAND, format_args!("Type {actual} is not assignable to {expected}")))
    }

    /// Pops a value of each kind, topmost first.
    #[inline]
    fn pop_kinds(
        &mut self,
        frame: &mut Frame<'a>,
        kinds: impl IntoIterator<Item = Kind>,
    ) -> Result<(), H::Error> {
        kinds.into_iter().try_for_each(|kind| self.pop(frame, Type::of_kind(kind)).map(drop))
    }

    /// Pops a reference, which need not be initialised.
    pub(super) fn pop_reference(&self, frame: &mut Frame<'a>) -> Result<Type<'a>, H::Error> {
        let actual = self.pop_slot(frame)?;
        self.expect(actual.is_reference(), actual, "reference type").map(|()| actual)
    }

    /// Pops null, or an array with the given components if any are given.
    fn pop_array(&self, frame: &mut Frame<'a>, component: Option<BasicType>) -> Result<Type<'a>, H::Error> {
        let actual = self.pop_slot(frame)?;
        let fits = |array: &Reference| match (array.component_type(), component) {
            (None, _) => false,
            (Some(BasicType::Boolean), Some(BasicType::Byte)) | (_, None) => true,
            (found, wanted) => found == wanted,
        };
        let is_array = actual.is_object() && self.unions.members(&actual).iter().all(fits);
        self.expect(is_array, actual, "the array type of this instruction").map(|()| actual)
    }

    fn new_array(
        &mut self,
        frame: &mut Frame<'a>,
        array: Reference<'a>,
        lengths: u8,
    ) -> Result<Option<Type<'a>>, H::Error> {
        self.pop_kinds(frame, (0..lengths).map(|_| Kind::Int))?;
        Ok(Some(Type::Reference(array)))
    }

    /// Shuffles may move a `long` or `double` whole, but must not cut one in two.
    fn shuffle(&self, frame: &mut Frame<'a>, op: StackOp) -> Result<(), H::Error> {
        let (popped, pushed) = op.shuffle();
        let base =
            frame.stack.len().checked_sub(popped).ok_or_else(|| self.reject("Operand stack underflow"))?;
        let slots = &frame.stack[base..];
        // Every shuffle cuts beneath what it pops, and beneath what it pushes first.
        let cuts = [0, pushed.first().copied().unwrap_or(0)];
        self.require(
            cuts.iter().all(|&cut| slots[cut] != Type::Upper) && !slots.contains(&Type::Top),
            BAD_OPERAND,
        )?;
        op.apply(&mut frame.stack);
        Ok(())
    }

    /// The type of a local that must hold a value of `kind`. A frame's missing locals are `Top`.
    #[inline]
    fn local(&self, frame: &Frame<'a>, kind: Kind, local: u16) -> Result<Type<'a>, H::Error> {
        let slot =
            |offset: usize| frame.locals.get(usize::from(local) + offset).copied().unwrap_or(Type::Top);
        let actual = slot(0);
        let fits = match kind {
            Kind::Reference => actual.is_reference(),
            _ => actual == Type::of_kind(kind) && (!kind.is_wide() || slot(1) == Type::Upper),
        };
        if fits {
            return Ok(actual);
        }
        let reason =
            format_args!("Type {actual} (locals[{local}]) is not a whole {}", kind.basic_type().name());
        Err(self.reject_because("Bad local variable type", reason))
    }

    #[inline]
    fn store(&mut self, frame: &mut Frame<'a>, kind: Kind, local: u16) -> Result<bool, H::Error> {
        let value = match (kind, frame.stack.last()) {
            (Kind::Reference, Some(Type::ReturnAddress(_))) => self.pop_slot(frame)?,
            (Kind::Reference, _) => self.pop_reference(frame)?,
            _ => self.pop(frame, Type::of_kind(kind))?,
        };
        let (start, slots) = (usize::from(local), usize::from(kind.slots()));
        if frame.locals.len() < start + slots {
            frame.locals.resize(start + slots, Type::Top);
        }
        frame.locals[start..start + slots].copy_from_slice(&[value, Type::Upper][..slots]);
        Ok(true)
    }

    fn exit(&mut self, frame: &mut Frame<'a>, kind: Option<Kind>) -> Result<(), H::Error> {
        let declared = self.method.method_type().return_type();
        let problem = match (kind, declared.kind()) {
            (Some(_), None) => "Method does not expect a return value",
            (None, _) => "Method expects a return value",
            _ => "Bad return type",
        };
        self.require(kind == declared.kind(), problem)?;
        self.require(!frame.this_uninitialized, "Constructor must call super() or this() before return")?;
        if kind.is_some() {
            self.pop(frame, Type::of(declared))?;
        }
        Ok(())
    }

    fn field_type(&self, index: u16) -> Type<'a> {
        Type::of(FieldType::new(self.pool.member_ref(index).descriptor.bytes()))
    }
}
