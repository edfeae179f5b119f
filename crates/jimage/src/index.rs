//! The image's index: a perfect hash from `/module/path` to a location.
//!
//! After a header of seven words come four sections; words are in the machine's byte order.
//!
//! 1. *Redirects*, a signed word for each bucket of the name's hash: 0 is an empty bucket, a negative
//!    number is the complement of the slot, and a positive one seeds a second hash that gives the slot.
//! 2. *Slots*, a word each: the offset of a record.
//! 3. *Records*: lists of attributes, each a byte `kind << 3 | length - 1` and a big-endian value.
//! 4. *Strings*: modified UTF-8, each ending in NUL.
//!
//! The hash is perfect only over the names present, so a hit is checked against the record's name.

use std::io;
use std::ops::Range;

use crate::invalid;

const MAGIC: u32 = 0xCAFE_DADA;
/// Major version 1, minor version 0.
const VERSION: u32 = 1 << 16;
const HEADER_SIZE: usize = 7 * 4;
/// The 32-bit FNV prime, which is also the first hash's seed.
const HASH_PRIME: u32 = 0x0100_0193;

/// Where one resource lies in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    start: usize,
    end: usize,
    compressed: bool,
}

impl Location {
    /// The bytes of the file that hold the resource; they are inside the file.
    pub(crate) fn stored_range(self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn is_compressed(self) -> bool {
        self.compressed
    }
}

/// The file offsets at which the sections after the redirects start.
pub(crate) struct Sections {
    slots: usize,
    records: usize,
    strings: usize,
    resources: usize,
}

impl Sections {
    /// Reads the header, and checks that the index it describes is inside `file`.
    pub(crate) fn read(file: &[u8]) -> io::Result<Self> {
        let header = file.as_chunks::<4>().0.first_chunk::<7>().map(|words| words.map(u32::from_ne_bytes));
        let Some([MAGIC, version, _flags, _resource_count, buckets, records_size, strings_size]) = header
        else {
            return Err(invalid("not a JDK module image"));
        };
        if version != VERSION {
            return Err(invalid(format!(
                "unknown module image version {}.{}",
                version >> 16,
                version & 0xFFFF
            )));
        }
        let slots = HEADER_SIZE + 4 * buckets as usize;
        let records = slots + 4 * buckets as usize;
        let strings = records + records_size as usize;
        let resources = strings + strings_size as usize;
        if buckets == 0 || resources > file.len() {
            return Err(invalid("the module image is truncated"));
        }
        Ok(Self { slots, records, strings, resources })
    }
}

/// A view of the index's sections.
#[derive(Clone, Copy)]
pub(crate) struct Index<'a> {
    file: &'a [u8],
    sections: &'a Sections,
}

impl<'a> Index<'a> {
    pub(crate) fn new(file: &'a [u8], sections: &'a Sections) -> Self {
        Self { file, sections }
    }

    /// Looks up `/module/path`. The path is an iterator so that callers need not assemble it.
    pub(crate) fn locate(self, module: &str, path: impl Iterator<Item = u8> + Clone) -> Option<Location> {
        let name = [b'/'].into_iter().chain(module.bytes()).chain([b'/']).chain(path.clone());
        let [_, module_name, directory, base, extension, offset, compressed_size, size] =
            self.record(self.slot(name)?)?;

        let (directory, extension) = (self.string(directory)?, self.string(extension)?);
        let separator = |text: &[u8], separator: &'static [u8]| if text.is_empty() { &[] } else { separator };
        let parts = [
            directory,
            separator(directory, b"/"),
            self.string(base)?,
            separator(extension, b"."),
            extension,
        ];
        if self.string(module_name)? != module.as_bytes() || !path.eq(parts.into_iter().flatten().copied()) {
            return None;
        }

        let compressed = compressed_size != 0;
        let start = self.sections.resources.checked_add(offset)?;
        let end = start.checked_add(if compressed { compressed_size } else { size })?;
        (end <= self.file.len()).then_some(Location { start, end, compressed })
    }

    /// The string at `offset` in the string section.
    pub(crate) fn string(self, offset: usize) -> Option<&'a [u8]> {
        let rest = self.file[self.sections.strings..self.sections.resources].get(offset..)?;
        Some(&rest[..memchr::memchr(0, rest)?])
    }

    /// The only slot that can hold `name`.
    fn slot(self, name: impl Iterator<Item = u8> + Clone) -> Option<usize> {
        let redirects = self.words(HEADER_SIZE..self.sections.slots);
        let bucket = |seed: u32| {
            let hash = name.clone().fold(seed, |hash, byte| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte));
            ((hash & 0x7FFF_FFFF) % redirects.len() as u32) as usize
        };
        match i32::from_ne_bytes(redirects[bucket(HASH_PRIME)]) {
            0 => None,
            complement @ ..0 => Some(!complement as usize),
            seed => Some(bucket(seed as u32)),
        }
    }

    /// The attributes of the record in `slot`, by kind; one that is left out is 0.
    fn record(self, slot: usize) -> Option<[usize; 8]> {
        let offset = u32::from_ne_bytes(*self.words(self.sections.slots..self.sections.records).get(slot)?);
        let mut rest = self.file[self.sections.records..self.sections.strings].get(offset as usize..)?;
        let mut attributes = [0; 8];
        loop {
            let tag = usize::from(*rest.split_off_first()?);
            let (kind, length) = (tag >> 3, (tag & 7) + 1);
            if kind == 0 {
                return Some(attributes);
            }
            *attributes.get_mut(kind)? = big_endian(0, rest.split_off(..length)?);
        }
    }

    fn words(self, section: Range<usize>) -> &'a [[u8; 4]] {
        self.file[section].as_chunks().0
    }
}

/// The number whose leading bits are `high` and whose other bytes are `bytes`.
pub(crate) fn big_endian(high: usize, bytes: &[u8]) -> usize {
    bytes.iter().fold(high, |value, &byte| value << 8 | usize::from(byte))
}
