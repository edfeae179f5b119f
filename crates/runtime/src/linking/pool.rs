//! The run-time constant pool: what each symbolic reference has been resolved to.
//!
//! An entry is one word, so that code needs one load and one test to know that it may go ahead. The low half is
//! a class, field or method. The high half has a bit for each use that needs no further check, then a payload.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use classfile::{Constant, Utf8};

use classfile::bytecode::InvokeKind;

use crate::exceptions::{CAUSE, MESSAGE, kinds};
use crate::metaspace::Meta;
use crate::{Class, Cx, Field, Method, Result, Thrown};

/// How an instruction uses a field.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum FieldAccess {
    /// `getfield`.
    Get = 1,
    /// `putfield`.
    Put = 1 << 1,
    /// `getstatic`.
    GetStatic = 1 << 2,
    /// `putstatic`.
    PutStatic = 1 << 3,
}

/// How an instruction calls a method.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CallKind {
    /// `invokevirtual`.
    Virtual,
    /// `invokeinterface`.
    Interface,
    /// `invokespecial`.
    Special,
    /// `invokestatic`.
    Static,
}

impl From<InvokeKind> for CallKind {
    fn from(kind: InvokeKind) -> Self {
        match kind {
            InvokeKind::Virtual => Self::Virtual,
            InvokeKind::Special => Self::Special,
            InvokeKind::Static => Self::Static,
            InvokeKind::Interface => Self::Interface,
        }
    }
}

impl CallKind {
    #[inline]
    pub(super) const fn bit(self) -> u8 {
        match self {
            Self::Virtual | Self::Interface => 1,
            Self::Special => 1 << 1,
            Self::Static => 1 << 2,
        }
    }
}

/// A field that a constructor may write, even if it is final.
pub(super) const PUT_IN_CONSTRUCTOR: u8 = 1 << 4;
pub(super) const VOLATILE: u8 = 1 << 5;
/// See [`Callee::checks_against_caller`].
pub(super) const CALLER_CHECK: u8 = 1 << 3;
/// The payload is the address of an interface, without its low byte.
pub(super) const RECEIVER_CHECK: u8 = 1 << 4;
/// The payload is the index of an object that the class retains: a constant, or a call's appendix.
pub(super) const RETAINED: u8 = 1 << 6;
/// The payload is the index of the error that resolution threw.
const FAILED: u8 = 1 << 7;

/// What a call has been linked to.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    /// The method. For `invokespecial` it is the target; for a virtual or interface call, the one to dispatch on.
    /// A signature-polymorphic or dynamic call has a static adapter here, which takes any receiver first.
    pub method: Method,
    /// The index of an object that the calling class [retains](Class::retained), to pass as a last argument.
    pub appendix: Option<u32>,
    /// An interface that the receiver must be checked against, because dispatch does not imply it.
    pub receiver_check: Option<Class>,
    /// Whether this is `invokespecial` in an interface, which the verifier lets have any receiver.
    pub checks_against_caller: bool,
}

/// The state of one entry. Which accessors apply depends on the entry's tag in the class file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct PoolEntry(u64);

impl PoolEntry {
    pub(super) fn new(address: u32, uses: u8, payload: u32) -> Self {
        assert!(payload < 1 << 24, "a class retains too many objects");
        Self(u64::from(address) | u64::from(uses) << 32 | u64::from(payload) << 40)
    }

    /// Reads an entry of [`ClassLink::pool`](crate::metaspace::ClassLink::pool).
    #[inline]
    pub fn load(cell: &AtomicU64) -> Self {
        Self(cell.load(Acquire))
    }

    /// Fills an empty cell, and returns what it then holds: every thread must see the same resolution.
    pub(super) fn publish(self, cell: &AtomicU64) -> Self {
        cell.compare_exchange(0, self.0, AcqRel, Acquire).map_or_else(Self, |_| self)
    }

    /// Adds this entry's uses to a cell that is empty or has the same member.
    pub(super) fn merge_into(self, cell: &AtomicU64) {
        cell.fetch_or(self.0, AcqRel);
    }

    #[inline]
    fn has(self, uses: u8) -> bool {
        (self.0 >> 32) as u8 & uses != 0
    }

    /// Whether resolution has succeeded. An `InvokeDynamic` entry counts once it has a site.
    pub fn is_resolved(self) -> bool {
        self.0 != 0 && !self.has_failed()
    }

    /// Whether resolution has thrown a `LinkageError`, as it now always will.
    pub fn has_failed(self) -> bool {
        self.has(FAILED)
    }

    #[inline]
    fn payload(self) -> u32 {
        (self.0 >> 40) as u32
    }

    #[inline]
    pub(super) fn pointer<T>(self) -> Option<Meta<T>> {
        // SAFETY: the accessors ask for the type that the entry's tag implies, and a class keeps what it resolved.
        unsafe { Meta::from_address(self.0 as u32) }
    }

    /// The class of a resolved `Class` entry.
    #[inline]
    pub fn class(self) -> Option<Class> {
        self.pointer()
    }

    /// The field of a resolved `Fieldref`, whether or not any use of it is allowed.
    #[inline]
    pub fn field(self) -> Option<Field> {
        self.pointer()
    }

    /// The method of a resolved `Methodref`, whether or not any use of it is allowed.
    #[inline]
    pub fn method(self) -> Option<Method> {
        self.pointer()
    }

    /// Whether the field may be used so at once. A static field's class is then initialised.
    #[inline]
    pub fn allows(self, access: FieldAccess) -> bool {
        self.has(access as u8)
    }

    /// Whether a constructor may `putfield` at once.
    #[inline]
    pub fn allows_put_in_constructor(self) -> bool {
        self.has(PUT_IN_CONSTRUCTOR)
    }

    /// Whether a resolved field is volatile.
    #[inline]
    pub fn is_volatile(self) -> bool {
        self.has(VOLATILE)
    }

    /// The offset of a resolved field.
    #[inline]
    pub fn offset(self) -> usize {
        self.payload() as usize
    }

    /// What a call of this kind may go to at once. A static method's class is then initialised.
    #[inline]
    pub fn callee(self, kind: CallKind) -> Option<Callee> {
        self.has(kind.bit()).then(|| Callee {
            // SAFETY: an entry that allows a call has a method.
            method: unsafe { Meta::at(self.0 as u32) },
            appendix: self.retained(),
            // SAFETY: with this bit, the payload is a class that the pool has resolved.
            receiver_check: self.has(RECEIVER_CHECK).then(|| unsafe { Meta::at(self.payload() << 8) }),
            checks_against_caller: kind == CallKind::Special && self.has(CALLER_CHECK),
        })
    }

    /// Where the class [retains](Class::retained) the value of a resolved `String`, `MethodType`, `MethodHandle`
    /// or `Dynamic` entry. A primitive is in its wrapper.
    #[inline]
    pub fn retained(self) -> Option<u32> {
        self.has(RETAINED).then_some(self.payload())
    }
}

impl Class {
    pub(super) fn pool_cell(self, index: u16) -> &'static AtomicU64 {
        &self.pool.get()[usize::from(self.body().link_slot(index))]
    }

    /// The entry for an index of the class file's pool.
    #[inline]
    pub fn pool_entry(self, index: u16) -> PoolEntry {
        PoolEntry::load(self.pool_cell(index))
    }

    /// Fills a cell with what `resolve` gives, unless it is full. A `LinkageError` fills it too, and is thrown
    /// again at each later attempt (JVMS 5.4.3), with the name of the entry at `index` if it had no message.
    pub(super) fn resolve_once(
        self,
        cx: &mut Cx,
        index: u16,
        cell: &AtomicU64,
        resolve: impl FnOnce(&mut Cx) -> Result<PoolEntry>,
    ) -> Result<PoolEntry> {
        cx.scope(|cx| {
            let mut entry = PoolEntry::load(cell);
            if entry.0 == 0 {
                entry = match resolve(cx) {
                    Ok(resolved) => resolved.publish(cell),
                    Err(Thrown) => {
                        let error = cx.catch(&kinds::LinkageError)?;
                        let failure = PoolEntry::new(0, FAILED, self.retain(cx, Some(error))?);
                        Some(failure.publish(cell))
                            .filter(|&winner| winner != failure)
                            .ok_or_else(|| cx.throw(cx.get(error)))?
                    }
                };
            }
            if !entry.has(FAILED) {
                return Ok(entry);
            }
            let first = self.retained(cx, entry.payload()).expect("the error is retained");
            let (class, message) = (first.class(), cx.root_nullable(first.get_ref(&MESSAGE)));
            let cause = cx.root_nullable(first.get_ref(&CAUSE).filter(|&cause| cause != first));
            Err(cx.throw_made(|cx| {
                let name = self.name_of_entry(index).filter(|_| message.is_none());
                let message =
                    name.map(|name| cx.new_string_from_modified_utf8(&name)).transpose()?.or(message);
                cx.new_exception(class, message, cause)
            }))
        })
    }

    fn name_of_entry(self, index: u16) -> Option<Utf8<'static>> {
        let pool = self.body().pool();
        match pool.constant(index) {
            Constant::Class(name) | Constant::MethodType(name) => Some(name),
            Constant::Dynamic(dynamic) => Some(dynamic.name),
            _ => None,
        }
    }
}
