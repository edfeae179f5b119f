//! The link of a method.

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

use classfile::{AccessFlags, BasicType, Code, MethodDescriptor, VmAnnotations};

use super::{Class, ClassTraits, Meta, Symbol, hash_of};
use crate::names;

/// A method or constructor.
pub type Method = Meta<MethodLink>;

/// The entry of a method that has no compiled code: the adapter through which compiled code calls the runtime.
pub const INTERPRETER_ENTRY: u32 = os::layout::CODE_SPACE.start as u32;

/// The primitives that the JDK builds method handles from. Each passes its arguments on to another method.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, serde::Serialize, serde::Deserialize)]
#[repr(u8)]
pub enum HandleIntrinsic {
    /// Calls the lambda form of the method handle that is its receiver.
    InvokeBasic,
    /// Calls the static method named by its last argument, a `MemberName`.
    LinkToStatic,
    /// Likewise for an instance method, without dispatch.
    LinkToSpecial,
    /// Likewise, with dispatch on the receiver's class.
    LinkToVirtual,
    /// Likewise, for an interface method.
    LinkToInterface,
    /// Calls a foreign function.
    LinkToNative,
}

/// How a method runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MethodKind {
    /// It has bytecode.
    Bytecode,
    /// It is declared `native`.
    Native,
    /// It does not: a call throws `AbstractMethodError`.
    Abstract,
    /// It is a primitive of method handles, made for one erased descriptor.
    Handle(HandleIntrinsic),
}

/// How a call with a receiver finds its target.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dispatch {
    /// The method itself is the target.
    Direct,
    /// The target is at this index of the receiver's vtable.
    Vtable(u16),
    /// The target is in the receiver's interface table.
    Interface,
}

/// See [`Method`].
#[repr(C)]
pub struct MethodLink {
    /// What compiled code calls: installed code, or [`INTERPRETER_ENTRY`].
    pub entry: AtomicU32,
    /// The hash of the name and descriptor.
    pub hash: u32,
    /// The declaring class.
    pub holder: Class,
    /// The name.
    pub name: Symbol,
    /// The descriptor.
    pub descriptor: Symbol,
    /// Belongs to whoever runs the method: the engine, or for a native method its binder. It starts as zero.
    pub execution: AtomicU32,
    /// Belongs to the compiler. It starts as zero.
    pub compilation: AtomicU32,
    /// The access flags.
    pub flags: AccessFlags,
    /// The place among the class file's methods.
    pub index: u16,
    /// A vtable index, [`Self::DIRECT`] or [`Self::INTERFACE`].
    pub(crate) vtable_index: u16,
    /// The slots that the arguments take, the receiver included.
    pub argument_slots: u16,
    /// How it runs.
    pub kind: MethodKind,
    /// What it returns.
    pub return_type: BasicType,
    pub(crate) overridden: AtomicBool,
    /// Whether it has annotations that the VM obeys. Most have none, and a stack walk then reads no body.
    pub(crate) is_annotated: bool,
}

const _: () = assert!(size_of::<MethodLink>() == 40);

impl MethodKind {
    /// Some methods of `Math` are run as if they were native, though they have bytecode. Compiled code rounds the
    /// elementary functions better than that does, and the interpreter must agree; the others are one instruction.
    pub fn of_math(name: &[u8]) -> Option<Self> {
        matches!(name, b"sin" | b"cos" | b"tan" | b"exp" | b"log" | b"log10" | b"pow" | b"sqrt" | b"fma")
            .then_some(Self::Native)
    }
}

impl MethodLink {
    pub(crate) const DIRECT: u16 = u16::MAX;
    pub(crate) const INTERFACE: u16 = u16::MAX - 1;

    /// A method that is called directly. `holder` need not be readable yet.
    pub(crate) fn new(
        holder: Class,
        index: u16,
        flags: AccessFlags,
        name: Symbol,
        descriptor: Symbol,
    ) -> Self {
        let mut parameters = MethodDescriptor(descriptor.bytes()).parameters();
        let slots: u16 = parameters.by_ref().map(|parameter| parameter.basic.slots()).sum();
        Self {
            entry: AtomicU32::new(INTERPRETER_ENTRY),
            hash: hash_of(&[&name, &descriptor]),
            holder,
            name,
            descriptor,
            execution: AtomicU32::new(0),
            compilation: AtomicU32::new(0),
            flags,
            index,
            vtable_index: Self::DIRECT,
            argument_slots: slots + u16::from(!flags.is_static()),
            kind: match flags {
                flags if flags.is_native() => MethodKind::Native,
                flags if flags.is_abstract() => MethodKind::Abstract,
                _ => MethodKind::Bytecode,
            },
            return_type: parameters.return_type().basic,
            overridden: AtomicBool::new(false),
            is_annotated: true,
        }
    }

    /// How a call with a receiver finds its target.
    #[inline]
    pub fn dispatch(&self) -> Dispatch {
        match self.vtable_index {
            Self::DIRECT => Dispatch::Direct,
            Self::INTERFACE => Dispatch::Interface,
            index => Dispatch::Vtable(index),
        }
    }

    /// Whether calls go to compiled code.
    #[inline]
    pub fn is_compiled(&self) -> bool {
        self.entry.load(Acquire) != INTERPRETER_ENTRY
    }

    /// Whether some loaded class has another method in this one's place in the vtable.
    pub fn is_overridden(&self) -> bool {
        self.overridden.load(Acquire)
    }

    pub(crate) fn set_overridden(&self) {
        self.overridden.store(true, Release);
    }

    /// Whether it is static.
    #[inline]
    pub fn is_static(&self) -> bool {
        self.flags.is_static()
    }

    /// Whether it is a constructor.
    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    /// The descriptor, parsed.
    #[inline]
    pub fn signature<'a>(&self) -> MethodDescriptor<'a> {
        MethodDescriptor(self.descriptor.bytes())
    }

    /// Its part of the class file. For a handle intrinsic, that of its signature-polymorphic declaration.
    pub fn body<'a>(&self) -> classfile::Method<'a> {
        self.holder.body().method(self.index)
    }

    /// The bytecode, if it has any.
    pub fn code<'a>(&self) -> Option<Code<'a>> {
        self.body().code()
    }

    /// The source line of a bytecode index, if the class file says.
    pub fn line_of(&self, bci: u32) -> Option<u16> {
        self.code()?.line(bci)
    }

    /// The annotations that the VM obeys.
    pub fn annotations(&self) -> VmAnnotations {
        let privileged = self.holder.traits.contains(ClassTraits::PRIVILEGED);
        if privileged && self.is_annotated { self.body().vm_annotations() } else { VmAnnotations::empty() }
    }

    /// As [compile commands](options::CompileCommands) match it.
    pub fn full_name(&self) -> options::MethodName<'_> {
        options::MethodName {
            class: self.holder.name.bytes(),
            name: &self.name,
            descriptor: &self.descriptor,
        }
    }

    pub(crate) fn has_signature_of(&self, other: &Self) -> bool {
        self.hash == other.hash && self.name == other.name && self.descriptor == other.descriptor
    }
}

/// As error messages show it: `int java.lang.String.indexOf(int, int)`.
impl fmt::Display for MethodLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&names::method_signature(&self.holder.to_string(), &self.name, &self.descriptor))
    }
}
