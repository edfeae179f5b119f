//! One pass over a class file, which checks its format (JVMS 4.8) and notes where things are.
//!
//! Nothing is copied or interned until [`Parsed::write_to`]. Lengths, and the pool indices that accessors
//! follow, are checked for every class. A trusted class skips the rest: encodings, names, descriptors,
//! modifiers, duplicates and debugging tables. Where old compilers broke a rule and HotSpot lets those
//! versions pass, so does this.

mod annotations;
mod class_attributes;
mod code;
mod error;
mod members;
mod modifiers;
mod names;
mod pool;

use std::hash::Hash;

pub use error::{FormatError, FormatErrorKind};
use error::{malformed, require};
use rustc_hash::FxHashSet;

use crate::body::layout::{Header, MemberEntry};
use crate::body::pool::tag;
use crate::reader::{Reader, u16_at};
use crate::{AccessFlags, Attribute, Body, OwnedBody, Pool, Utf8, Version};

type Result<T = ()> = std::result::Result<T, FormatError>;

const MAGIC: u32 = 0xCAFE_BABE;
const PREVIEW_MINOR: u16 = 0xFFFF;
const ATTRIBUTE_NAME: &str = "Attribute name has bad constant pool index #";

/// What the VM accepts, and how much it checks.
#[derive(Clone, Copy, Debug)]
pub struct ParseOptions {
    /// The class is the JDK's own: check only what reading it safely needs.
    pub trusted: bool,
    /// The newest class-file version that the JDK supports.
    pub max_major_version: u16,
    /// `--enable-preview` was given.
    pub preview_enabled: bool,
}

/// A class file that has passed its format checks, ready to be written as a [`Body`].
#[derive(Clone, Debug)]
pub struct Parsed<'a> {
    class_file: &'a [u8],
    header: Header,
    pool_offsets: Vec<u32>,
    bootstrap_offsets: Vec<u32>,
    members: Vec<MemberEntry>,
}

/// Checks and indexes a class file.
pub fn parse<'a>(class_file: &'a [u8], options: &ParseOptions) -> Result<Parsed<'a>> {
    require!(i32::try_from(class_file.len()).is_ok(), "Too many bytes");
    let mut reader = Reader::new(class_file);
    let (magic, minor, major) = (reader.u32()?, reader.u16()?, reader.u16()?);
    require!(magic == MAGIC, "Incompatible magic value {magic}");
    check_version(Version { major, minor }, options)?;

    let strict = !options.trusted;
    let pool_offsets = pool::index(&mut reader, major, strict)?;
    let mut parser = Parser {
        pool: Pool::new(class_file, &pool_offsets),
        major,
        strict,
        flags: AccessFlags::empty(),
        passed: if strict { vec![0; pool_offsets.len()] } else { Vec::new() },
        bootstraps_needed: 0,
        header: Header::default(),
        bootstrap_offsets: Vec::new(),
        members: Vec::new(),
    };
    parser.check_pool()?;
    let (flags, this_position, this_class) = (reader.u16()?, reader.position(), reader.u16()?);
    let name = parser.plain_class(this_class, "this class")?;
    parser.class(name, flags, &mut reader).map_err(|error| error.with_class_name(&name))?;

    let Parser { mut header, bootstrap_offsets, members, .. } = parser;
    header.this_class = this_position;
    header.class_file_length = class_file.len() as u32;
    header.pool_count = pool_offsets.len() as u16;
    header.bootstrap_count = bootstrap_offsets.len() as u16;
    header.lay_out();
    Ok(Parsed { class_file, header, pool_offsets, bootstrap_offsets, members })
}

fn check_version(Version { major, minor }: Version, options: &ParseOptions) -> Result {
    let newest = options.max_major_version;
    let refuse =
        |before, after: String| Err(FormatError::new(FormatErrorKind::UnsupportedVersion, before, after));
    let version = format_args!("(class file version {major}.{minor})");
    if major < 45 {
        refuse("", format!(" {version} was compiled with an invalid major version"))
    } else if major > newest {
        refuse(
            "",
            format!(
                " has been compiled by a more recent version of the Java Runtime {version}, this version of the \
             Java Runtime only recognizes class file versions up to {newest}.0"
            ),
        )
    } else if major < 56 || minor == 0 {
        Ok(())
    } else if minor != PREVIEW_MINOR {
        refuse("", format!(" {version} was compiled with an invalid non-zero minor version"))
    } else if major != newest {
        refuse(
            "",
            format!(
                " {version} was compiled with preview features that are unsupported. This version of the Java \
             Runtime only recognizes preview features for class file version {newest}.{PREVIEW_MINOR}"
            ),
        )
    } else if !options.preview_enabled {
        refuse(
            "Preview features are not enabled for ",
            format!(" {version}. Try running with '--enable-preview'"),
        )
    } else {
        Ok(())
    }
}

impl<'a> Parsed<'a> {
    fn pool(&self) -> Pool<'_> {
        Pool::new(self.class_file, &self.pool_offsets)
    }

    /// The class's name, so that a loader can refuse it before spending memory.
    pub fn name(&self) -> Utf8<'_> {
        self.pool().class_name(u16_at(self.class_file, self.header.this_class as usize))
    }

    /// The superclass's name, so that a loader can look for it before spending memory.
    pub fn super_name(&self) -> Option<Utf8<'_>> {
        let index = u16_at(self.class_file, self.header.this_class as usize + 2);
        (index != 0).then(|| self.pool().class_name(index))
    }

    /// The names of the direct superinterfaces.
    pub fn interface_names(&self) -> impl Iterator<Item = Utf8<'_>> {
        let indices = crate::Indices::counted(&self.class_file[self.header.this_class as usize + 4..]);
        indices.map(|index| self.pool().class_name(index))
    }

    /// The size of the blob: a multiple of [`Body::ALIGNMENT`].
    pub fn size(&self) -> usize {
        self.header.size as usize
    }

    /// Writes all of the blob. Panics unless `blob` is aligned and at least [`Self::size`] long.
    pub fn write_to<'b>(&self, blob: &'b mut [u8]) -> Body<'b> {
        let mut header = self.header;
        let mut put =
            |offset: u32, bytes: &[u8]| blob[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        put(header.size - 8, &[0; 8]);
        put(Header::POOL_TABLE, bytemuck::cast_slice(&self.pool_offsets));
        put(header.bootstrap_table, bytemuck::cast_slice(&self.bootstrap_offsets));
        put(header.member_table, bytemuck::cast_slice(&self.members));
        put(header.class_file, self.class_file);

        let slots =
            bytemuck::cast_slice_mut(&mut blob[header.link_table as usize..header.class_file as usize]);
        for (slot, &offset) in slots.iter_mut().zip(&self.pool_offsets) {
            let is_linked = matches!(
                self.class_file[offset as usize],
                tag::CLASS..=tag::INTERFACE_METHOD | tag::METHOD_HANDLE..=tag::INVOKE_DYNAMIC
            );
            *slot = if is_linked { header.link_slot_count } else { u16::MAX };
            header.link_slot_count += u16::from(is_linked);
        }
        blob[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        Body::new(blob)
    }

    /// Writes the blob into memory of its own.
    pub fn to_owned_body(&self) -> OwnedBody {
        let mut words = vec![0; self.size() / 8].into_boxed_slice();
        self.write_to(bytemuck::cast_slice_mut(&mut words));
        OwnedBody(words)
    }
}

/// The state of the pass, once the pool is indexed.
struct Parser<'a> {
    pool: Pool<'a>,
    major: u16,
    /// The class is not trusted.
    strict: bool,
    flags: AccessFlags,
    /// For each pool entry, a bit for each [`names::Syntax`] that it is known to have.
    passed: Vec<u8>,
    /// One more than the highest bootstrap method that the pool names.
    bootstraps_needed: usize,
    header: Header,
    bootstrap_offsets: Vec<u32>,
    members: Vec<MemberEntry>,
}

impl<'a> Parser<'a> {
    /// Reads everything after `this_class`.
    fn class(&mut self, name: Utf8, flags: u16, reader: &mut Reader<'a>) -> Result {
        self.flags = AccessFlags::of_class(flags, self.major);
        self.check_class_modifiers(self.flags)?;
        self.header.flags = self.flags.bits();
        self.reject_module_constants()?;
        self.supertypes(name, reader)?;
        self.header.field_count = self.fields(reader)?;
        self.header.method_count = self.methods(reader)?;
        self.header.attributes = reader.position();
        self.class_attributes(reader)?;
        if reader.rest().is_empty() {
            Ok(())
        } else {
            Err(FormatError::around("Extra bytes at the end of class file ", ""))
        }
    }

    fn supertypes(&self, name: Utf8, reader: &mut Reader) -> Result {
        const OBJECT: &str = "java/lang/Object";
        let super_class = reader.u16()?;
        if super_class != 0 || name != OBJECT {
            let super_name = self.plain_class(super_class, "superclass")?;
            require!(
                !self.flags.is_interface() || super_name == OBJECT,
                "Interfaces must have java.lang.Object as superclass"
            );
        }
        let interfaces = reader.table()?;
        for [index] in interfaces.clone() {
            self.plain_class(index, "interface")?;
        }
        if let Some(name) = self.duplicate(interfaces.map(|[index]| self.pool.class_name(index))) {
            return Err(malformed!("Duplicate interface name \"{name}\""));
        }
        Ok(())
    }

    /// The name of the class, not an array type, that `index` must be.
    fn plain_class(&self, index: u16, role: &str) -> Result<Utf8<'a>> {
        require!(self.pool.tag(index) == tag::CLASS, "Invalid {role} index {index}");
        let name = self.pool.class_name(index);
        require!(!name.starts_with(b"["), "Bad {role} name");
        Ok(name)
    }

    /// Checks the tag of a pool entry. In `complaint`, `#` stands for the index.
    #[inline]
    fn expect(&self, index: u16, tag: u8, complaint: &str) -> Result {
        if self.pool.tag(index) == tag { Ok(()) } else { Err(FormatError::bad_index(complaint, index)) }
    }

    /// An item that repeats, unless the class is trusted.
    fn duplicate<T: Copy + Eq + Hash>(&self, mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
        if !self.strict || items.len() < 2 {
            return None;
        }
        let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
        items.find(|&item| !seen.insert(item))
    }

    /// Walks an attribute list, and gives `visit` the ones that mean something at `place`.
    ///
    /// `visit` must read all of an attribute's contents, or skip them with [`skip`].
    #[inline]
    fn attributes(
        &mut self,
        reader: &mut Reader<'a>,
        place: Place,
        mut visit: impl FnMut(&mut Self, Attribute, &mut Reader<'a>) -> Result,
    ) -> Result {
        use Attribute::*;
        let mut seen = 0u32;
        for _ in 0..reader.u16()? {
            let (name, length) = (reader.u16()?, reader.u32()? as usize);
            let contents = reader.section(length);
            self.expect(name, tag::UTF8, ATTRIBUTE_NAME)?;
            let recognized = Attribute::recognize(&self.pool.utf8(name), self.major);
            let Some(attribute) = recognized.filter(|attribute| place.known.contains(attribute)) else {
                contents?;
                continue;
            };
            let may_repeat = matches!(
                attribute,
                LineNumberTable | LocalVariableTable | LocalVariableTypeTable | Synthetic | Deprecated
            );
            require!(
                may_repeat || seen & 1 << attribute as u32 == 0,
                "Multiple {attribute:?} attributes{}",
                place.owner
            );
            seen |= 1 << attribute as u32;
            let wrong_length = || malformed!("Wrong {attribute:?} attribute length {length}");
            if fixed_length(attribute).is_some_and(|fixed| fixed != length) {
                return Err(wrong_length());
            }
            let mut contents = contents?;
            let read = match attribute {
                Synthetic | Deprecated => Ok(()),
                Signature | SourceFile => self.text_attribute(&mut contents),
                _ => visit(self, attribute, &mut contents),
            };
            match read {
                Ok(()) if contents.rest().is_empty() => {}
                // These two hold attributes of their own, and which of them is cut short is not known.
                Err(error) if !error.is_truncation() || matches!(attribute, Code | Record) => {
                    return Err(error);
                }
                _ if attribute == BootstrapMethods => {
                    return Err(malformed!("Bad length on BootstrapMethods"));
                }
                _ => return Err(wrong_length()),
            }
        }
        Ok(())
    }

    fn text_attribute(&self, contents: &mut Reader) -> Result {
        self.expect(
            contents.u16()?,
            tag::UTF8,
            "Invalid constant pool index # in an attribute that names a text",
        )
    }
}

/// Something that has attributes.
#[derive(Clone, Copy)]
struct Place {
    /// The attributes that mean something there.
    known: &'static [Attribute],
    /// How an error names it, unless it is the class.
    owner: &'static str,
}

fn fixed_length(attribute: Attribute) -> Option<usize> {
    match attribute {
        Attribute::ConstantValue | Attribute::NestHost | Attribute::Signature | Attribute::SourceFile => {
            Some(2)
        }
        Attribute::EnclosingMethod => Some(4),
        _ => None,
    }
}

/// Accepts the rest of an attribute unread.
fn skip(contents: &mut Reader) -> Result {
    contents.bytes(contents.rest().len())?;
    Ok(())
}
