//! The constant pool, read in place through a table of entry offsets.

use crate::reader::{array_at, u16_at};
use crate::{FieldType, Utf8};

/// The tags of pool entries.
pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// A pool entry, with the entries that it names already followed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index 0, the index after a `long` or `double`, or one beyond the pool.
    Unusable,
    /// Text.
    Utf8(Utf8<'a>),
    /// An `int`.
    Integer(i32),
    /// A `float`.
    Float(f32),
    /// A `long`.
    Long(i64),
    /// A `double`.
    Double(f64),
    /// A class or array type, by name.
    Class(Utf8<'a>),
    /// A string literal.
    String(Utf8<'a>),
    /// A field.
    Field(MemberRef<'a>),
    /// A method of a class or of an interface.
    Method(MemberRef<'a>),
    /// A name and a descriptor.
    NameAndType(Utf8<'a>, Utf8<'a>),
    /// A method handle: its behaviour, and the pool index of its field or method.
    MethodHandle(ReferenceKind, u16),
    /// A method type, by descriptor.
    MethodType(Utf8<'a>),
    /// A dynamically computed constant.
    Dynamic(DynamicRef<'a>),
    /// A dynamically computed call site.
    InvokeDynamic(DynamicRef<'a>),
}

impl<'a> Constant<'a> {
    /// The type of the value that `ldc` pushes; `None` if the entry cannot be loaded.
    #[inline]
    pub fn loaded_type(self) -> Option<FieldType<'a>> {
        Some(FieldType::new(match self {
            Self::Integer(_) => b"I",
            Self::Float(_) => b"F",
            Self::Long(_) => b"J",
            Self::Double(_) => b"D",
            Self::Class(_) => b"Ljava/lang/Class;",
            Self::String(_) => b"Ljava/lang/String;",
            Self::MethodHandle(..) => b"Ljava/lang/invoke/MethodHandle;",
            Self::MethodType(_) => b"Ljava/lang/invoke/MethodType;",
            Self::Dynamic(constant) => constant.descriptor.bytes(),
            _ => return None,
        }))
    }
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// The pool index of the class to search.
    pub class_index: u16,
    /// The member's name.
    pub name: Utf8<'a>,
    /// The member's descriptor.
    pub descriptor: Utf8<'a>,
    /// Whether the entry is an `InterfaceMethodref`.
    pub is_interface: bool,
}

/// A constant or call site that a bootstrap method computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// The index for [`Body::bootstrap_method`](crate::Body::bootstrap_method).
    pub bootstrap_index: u16,
    /// The name given to the bootstrap method.
    pub name: Utf8<'a>,
    /// A field descriptor for a constant, a method descriptor for a call site.
    pub descriptor: Utf8<'a>,
}

/// What a method handle does (JVMS 5.4.3.5), numbered as in class files and `java.lang.invoke`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ReferenceKind {
    /// Reads an instance field.
    GetField = 1,
    /// Reads a static field.
    GetStatic,
    /// Writes an instance field.
    PutField,
    /// Writes a static field.
    PutStatic,
    /// Calls a class's method by dispatch.
    InvokeVirtual,
    /// Calls a static method.
    InvokeStatic,
    /// Calls an instance method without dispatch.
    InvokeSpecial,
    /// Allocates and constructs.
    NewInvokeSpecial,
    /// Calls an interface's method by dispatch.
    InvokeInterface,
}

impl ReferenceKind {
    /// The kind with this number.
    pub fn from_code(code: u8) -> Option<Self> {
        use ReferenceKind::*;
        let all = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        all.get(usize::from(code).wrapping_sub(1)).copied()
    }

    /// Whether the handle accesses a field.
    pub fn is_field(self) -> bool {
        self as u8 <= Self::PutStatic as u8
    }
}

/// A view of a class's constant pool.
#[derive(Clone, Copy, Debug)]
pub struct Pool<'a> {
    class_file: &'a [u8],
    /// Where each entry's tag is. An unusable index has 0, where the magic number matches no tag.
    offsets: &'a [u32],
}

impl<'a> Pool<'a> {
    #[inline]
    pub(crate) fn new(class_file: &'a [u8], offsets: &'a [u32]) -> Self {
        Pool { class_file, offsets }
    }

    /// One more than the last index, as `constant_pool_count` is.
    #[inline]
    pub fn count(self) -> u16 {
        self.offsets.len() as u16
    }

    #[inline]
    fn offset(self, index: u16) -> usize {
        self.offsets.get(usize::from(index)).map_or(0, |&offset| offset as usize)
    }

    /// The tag at any index; for an unusable one, a value that is no tag.
    #[inline]
    pub fn tag(self, index: u16) -> u8 {
        self.class_file[self.offset(index)]
    }

    /// The `N` bytes after an entry's tag.
    #[inline]
    pub(crate) fn operands<const N: usize>(self, index: u16) -> [u8; N] {
        array_at(self.class_file, self.offset(index) + 1)
    }

    /// The operand of an entry that is one index.
    #[inline]
    pub(crate) fn single(self, index: u16) -> u16 {
        u16::from_be_bytes(self.operands(index))
    }

    /// The operands of an entry that is two indices.
    #[inline]
    pub(crate) fn pair(self, index: u16) -> (u16, u16) {
        let operands: [u8; 4] = self.operands(index);
        (u16_at(&operands, 0), u16_at(&operands, 2))
    }

    /// The entry at `index`, which may be any number.
    #[inline]
    pub fn constant(self, index: u16) -> Constant<'a> {
        match self.tag(index) {
            tag::UTF8 => Constant::Utf8(self.utf8(index)),
            tag::INTEGER => Constant::Integer(i32::from_be_bytes(self.operands(index))),
            tag::FLOAT => Constant::Float(f32::from_be_bytes(self.operands(index))),
            tag::LONG => Constant::Long(i64::from_be_bytes(self.operands(index))),
            tag::DOUBLE => Constant::Double(f64::from_be_bytes(self.operands(index))),
            tag::CLASS => Constant::Class(self.class_name(index)),
            tag::STRING => Constant::String(self.utf8(self.single(index))),
            tag::FIELD => Constant::Field(self.member_ref(index)),
            tag::METHOD | tag::INTERFACE_METHOD => Constant::Method(self.member_ref(index)),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.name_and_type(index);
                Constant::NameAndType(name, descriptor)
            }
            tag::METHOD_HANDLE => {
                let (kind, member) = self.method_handle(index);
                Constant::MethodHandle(kind, member)
            }
            tag::METHOD_TYPE => Constant::MethodType(self.utf8(self.single(index))),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic(index)),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.dynamic(index)),
            _ => Constant::Unusable,
        }
    }

    /// The text of a `Utf8` entry.
    #[inline]
    pub fn utf8(self, index: u16) -> Utf8<'a> {
        debug_assert_eq!(self.tag(index), tag::UTF8);
        Utf8::from_prefixed(&self.class_file[self.offset(index) + 1..])
    }

    /// The text at `index`, if that is a `Utf8` entry.
    #[inline]
    pub fn try_utf8(self, index: u16) -> Option<Utf8<'a>> {
        (self.tag(index) == tag::UTF8).then(|| self.utf8(index))
    }

    /// The name in a `Class` entry.
    #[inline]
    pub fn class_name(self, index: u16) -> Utf8<'a> {
        debug_assert_eq!(self.tag(index), tag::CLASS);
        self.utf8(self.single(index))
    }

    /// The name at `index`, if that is a `Class` entry.
    #[inline]
    pub fn try_class_name(self, index: u16) -> Option<Utf8<'a>> {
        (self.tag(index) == tag::CLASS).then(|| self.class_name(index))
    }

    /// The name and descriptor in a `NameAndType` entry.
    #[inline]
    pub fn name_and_type(self, index: u16) -> (Utf8<'a>, Utf8<'a>) {
        debug_assert_eq!(self.tag(index), tag::NAME_AND_TYPE);
        let (name, descriptor) = self.pair(index);
        (self.utf8(name), self.utf8(descriptor))
    }

    /// The index of the `NameAndType` in an entry for a member, a dynamic constant or a call site.
    pub fn name_and_type_index(self, index: u16) -> u16 {
        self.pair(index).1
    }

    /// A `Fieldref`, `Methodref` or `InterfaceMethodref` entry.
    #[inline]
    pub fn member_ref(self, index: u16) -> MemberRef<'a> {
        debug_assert!(matches!(self.tag(index), tag::FIELD..=tag::INTERFACE_METHOD));
        let (class_index, name_and_type) = self.pair(index);
        let (name, descriptor) = self.name_and_type(name_and_type);
        MemberRef { class_index, name, descriptor, is_interface: self.tag(index) == tag::INTERFACE_METHOD }
    }

    /// The kind of a `MethodHandle` entry, and the pool index of its field or method.
    pub fn method_handle(self, index: u16) -> (ReferenceKind, u16) {
        debug_assert_eq!(self.tag(index), tag::METHOD_HANDLE);
        let operands: [u8; 3] = self.operands(index);
        (ReferenceKind::from_code(operands[0]).expect("parsing checks the kind"), u16_at(&operands, 1))
    }

    /// A `Dynamic` or `InvokeDynamic` entry.
    #[inline]
    pub fn dynamic(self, index: u16) -> DynamicRef<'a> {
        debug_assert!(matches!(self.tag(index), tag::DYNAMIC | tag::INVOKE_DYNAMIC));
        let (bootstrap_index, name_and_type) = self.pair(index);
        let (name, descriptor) = self.name_and_type(name_and_type);
        DynamicRef { bootstrap_index, name, descriptor }
    }
}
