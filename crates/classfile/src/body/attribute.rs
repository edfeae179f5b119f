//! Attribute lists, and the attributes that the VM knows.

use super::Body;
use crate::Utf8;
use crate::reader::{Reader, Rows};

macro_rules! attributes {
    ($($variant:ident $name:literal since $major:literal,)*) => {
        /// An attribute that the VM reads or checks (JVMS 4.7).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Attribute {$(
            #[doc = concat!("`", stringify!($variant), "`.")]
            $variant,
        )*}

        impl Attribute {
            /// The attribute called `name`, unless class files of this version predate it.
            #[inline]
            pub fn recognize(name: &[u8], major_version: u16) -> Option<Attribute> {
                let (attribute, since) = match name {
                    $($name => (Self::$variant, $major),)*
                    _ => return None,
                };
                (major_version >= since).then_some(attribute)
            }
        }
    };
}

attributes! {
    AnnotationDefault b"AnnotationDefault" since 49,
    BootstrapMethods b"BootstrapMethods" since 51,
    Code b"Code" since 45,
    ConstantValue b"ConstantValue" since 45,
    Deprecated b"Deprecated" since 45,
    EnclosingMethod b"EnclosingMethod" since 49,
    Exceptions b"Exceptions" since 45,
    InnerClasses b"InnerClasses" since 45,
    LineNumberTable b"LineNumberTable" since 45,
    LocalVariableTable b"LocalVariableTable" since 45,
    LocalVariableTypeTable b"LocalVariableTypeTable" since 49,
    MethodParameters b"MethodParameters" since 45,
    NestHost b"NestHost" since 55,
    NestMembers b"NestMembers" since 55,
    PermittedSubclasses b"PermittedSubclasses" since 61,
    Record b"Record" since 60,
    RuntimeInvisibleAnnotations b"RuntimeInvisibleAnnotations" since 49,
    RuntimeInvisibleParameterAnnotations b"RuntimeInvisibleParameterAnnotations" since 49,
    RuntimeInvisibleTypeAnnotations b"RuntimeInvisibleTypeAnnotations" since 49,
    RuntimeVisibleAnnotations b"RuntimeVisibleAnnotations" since 49,
    RuntimeVisibleParameterAnnotations b"RuntimeVisibleParameterAnnotations" since 49,
    RuntimeVisibleTypeAnnotations b"RuntimeVisibleTypeAnnotations" since 49,
    Signature b"Signature" since 49,
    SourceDebugExtension b"SourceDebugExtension" since 45,
    SourceFile b"SourceFile" since 45,
    StackMapTable b"StackMapTable" since 50,
    Synthetic b"Synthetic" since 45,
}

/// The attributes of a class, member, record component or method's code; iterates over names and contents.
#[derive(Clone, Debug)]
pub struct Attributes<'a> {
    body: Body<'a>,
    reader: Reader<'a>,
    left: u16,
}

impl<'a> Attributes<'a> {
    /// Views the list that `bytes` starts with.
    #[inline]
    pub(super) fn new(body: Body<'a>, bytes: &'a [u8]) -> Self {
        let mut reader = Reader::new(bytes);
        Attributes { body, left: reader.u16().unwrap_or(0), reader }
    }

    /// The bytes that follow the list.
    pub(super) fn end(mut self) -> &'a [u8] {
        self.by_ref().for_each(drop);
        self.reader.rest()
    }

    /// The contents of each `wanted` attribute; only debugging tables can repeat.
    pub(super) fn every(self, wanted: Attribute) -> impl Iterator<Item = &'a [u8]> {
        let major = self.body.version().major;
        self.filter(move |(name, _)| Attribute::recognize(name, major) == Some(wanted))
            .map(|(_, bytes)| bytes)
    }

    /// The contents of an attribute, after its name and length.
    pub fn get(self, wanted: Attribute) -> Option<&'a [u8]> {
        self.every(wanted).next()
    }

    /// The pool index that an attribute consists of.
    pub(super) fn index(self, wanted: Attribute) -> Option<u16> {
        Reader::new(self.get(wanted)?).u16().ok()
    }

    /// The text that an attribute consists of.
    pub(super) fn text(self, wanted: Attribute) -> Option<Utf8<'a>> {
        self.body.pool().try_utf8(self.index(wanted)?)
    }

    /// The generic signature.
    pub fn signature(self) -> Option<Utf8<'a>> {
        self.text(Attribute::Signature)
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = (Utf8<'a>, &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let (name, contents) = self.reader.attribute().ok()?;
        Some((self.body.pool().utf8(name), contents.rest()))
    }
}

/// An iterator over a list of pool indices.
#[derive(Clone, Debug, Default)]
pub struct Indices<'a>(Rows<'a, 1>);

impl<'a> Indices<'a> {
    #[inline]
    pub(crate) fn counted(bytes: &'a [u8]) -> Self {
        Indices(Rows::counted(bytes))
    }
}

impl Iterator for Indices<'_> {
    type Item = u16;

    #[inline]
    fn next(&mut self) -> Option<u16> {
        self.0.next().map(|[index]| index)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Indices<'_> {}
