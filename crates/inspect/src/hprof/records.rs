//! The framing of an HPROF file, in which all numbers are big-endian.
//!
//! A record is a tag, a time, a length and a body. The heap is a series of *items*, packed into records called
//! segments. A segment's length comes before it and the sink cannot seek, so a segment is either complete in the
//! buffer, or is one large item whose length is known.

use std::io::{self, Write};

use classfile::BasicType;
use os::KIB;
use rustc_hash::FxHashMap;

/// Small enough to stay in the processor's cache until the kernel has copied it.
const BUFFER_SIZE: usize = 256 * KIB;
const RECORD_HEADER_SIZE: usize = 9;
const ID_SIZE: u32 = 4;

/// The most bytes in an item's body.
pub(super) const LARGEST_ITEM: usize = u32::MAX as usize - 1;
/// The serial number of an empty stack trace. It stands where the format asks who allocated an object.
pub(super) const NO_TRACE: u32 = 1;

#[derive(Clone, Copy)]
pub(super) enum Record {
    Name = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1C,
    EndOfHeap = 0x2C,
}

#[derive(Clone, Copy)]
pub(super) enum Item {
    GlobalRoot = 0x01,
    HandleRoot = 0x02,
    FrameRoot = 0x03,
    ClassRoot = 0x05,
    MonitorRoot = 0x07,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ReferenceArray = 0x22,
    PrimitiveArray = 0x23,
}

/// The format's number for a type. Those of the primitives are `newarray`'s.
pub(super) fn type_code(ty: BasicType) -> u8 {
    match ty {
        BasicType::Reference | BasicType::Void => 2,
        BasicType::Boolean => 4,
        BasicType::Char => 5,
        BasicType::Float => 6,
        BasicType::Double => 7,
        BasicType::Byte => 8,
        BasicType::Short => 9,
        BasicType::Int => 10,
        BasicType::Long => 11,
    }
}

/// Writes the file. After the sink's first error it drops everything, and [`finish`](Self::finish) reports that.
pub(super) struct Records<'a> {
    sink: &'a mut dyn Write,
    outcome: io::Result<()>,
    buffer: Vec<u8>,
    /// Where the body starts of the segment that the buffer ends in, if its length is yet to be filled in.
    open_segment: Option<usize>,
    names: FxHashMap<Box<[u8]>, u32>,
}

impl<'a> Records<'a> {
    pub fn new(sink: &'a mut dyn Write) -> Self {
        let buffer = Vec::with_capacity(2 * BUFFER_SIZE);
        let mut out = Self { sink, outcome: Ok(()), buffer, open_segment: None, names: FxHashMap::default() };
        out.bytes(b"JAVA PROFILE 1.0.2\0");
        out.words([ID_SIZE]);
        out.bytes(&(os::clock::since_epoch().as_millis() as u64).to_be_bytes());
        out
    }

    /// The identifier of a name. Its first use writes it, and must come before the first item.
    pub fn name(&mut self, name: &[u8]) -> u32 {
        if let Some(&id) = self.names.get(name) {
            return id;
        }
        let id = self.names.len() as u32 + 1;
        self.names.insert(name.into(), id);
        self.begin_record(Record::Name, ID_SIZE as usize + name.len());
        self.words([id]);
        self.bytes(name);
        id
    }

    /// Writes a record whose body is all 32-bit words.
    pub fn record(&mut self, tag: Record, body: &[u32]) {
        self.begin_record(tag, size_of_val(body));
        self.values(body, u32::to_be_bytes);
    }

    /// Writes an item whose body is all 32-bit words.
    pub fn item<const N: usize>(&mut self, tag: Item, body: [u32; N]) {
        self.begin_item(tag, size_of_val(&body));
        self.words(body);
    }

    /// Starts an item. Exactly `size` bytes of body must follow.
    #[inline]
    pub fn begin_item(&mut self, tag: Item, size: usize) {
        if self.open_segment.is_none() || self.buffer.len() + size >= BUFFER_SIZE {
            self.begin_segment(1 + size);
        }
        self.buffer.push(tag as u8);
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    #[inline]
    pub fn words<const N: usize>(&mut self, words: [u32; N]) {
        self.bytes(words.map(u32::to_be_bytes).as_flattened());
    }

    /// Writes any number of values.
    #[inline]
    pub fn values<T: Copy, const N: usize>(&mut self, values: &[T], encode: impl Fn(T) -> [u8; N]) {
        for chunk in values.chunks(BUFFER_SIZE / N) {
            if self.open_segment.is_none() && self.buffer.len() >= BUFFER_SIZE {
                self.flush();
            }
            self.buffer.extend(chunk.iter().flat_map(|&value| encode(value)));
        }
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.record(Record::EndOfHeap, &[]);
        self.flush();
        self.outcome
    }

    fn begin_record(&mut self, tag: Record, size: usize) {
        assert!(self.open_segment.is_none(), "a record cannot be inside a segment");
        if self.buffer.len() >= BUFFER_SIZE {
            self.flush();
        }
        let microseconds = 0;
        self.buffer.push(tag as u8);
        self.words([microseconds, size.try_into().expect("the record fits")]);
    }

    #[cold]
    fn begin_segment(&mut self, first_item_size: usize) {
        self.flush();
        self.begin_record(Record::Segment, first_item_size);
        self.open_segment = (first_item_size < BUFFER_SIZE).then_some(RECORD_HEADER_SIZE);
    }

    fn flush(&mut self) {
        if let Some(body) = self.open_segment.take() {
            let length = (self.buffer.len() - body) as u32;
            self.buffer[body - size_of::<u32>()..body].copy_from_slice(&length.to_be_bytes());
        }
        if !self.has_failed() {
            self.outcome = self.sink.write_all(&self.buffer);
        }
        self.buffer.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_segment_holds_whole_items_and_the_buffer_stays_small() {
        let sizes =
            [0, 100, BUFFER_SIZE - 112, 1, BUFFER_SIZE - 2, BUFFER_SIZE - 1, 5 * BUFFER_SIZE + 3, 7, 7];
        let mut file = Vec::new();
        let mut out = Records::new(&mut file);
        for size in sizes {
            out.begin_item(Item::PrimitiveArray, size);
            out.values(&vec![0_u8; size], u8::to_be_bytes);
        }
        assert_eq!(out.buffer.capacity(), 2 * BUFFER_SIZE);
        out.finish().unwrap();

        let (mut rest, mut found) = (&file[31..], Vec::new());
        while rest[0] == Record::Segment as u8 {
            let length = u32::from_be_bytes(rest[5..9].try_into().unwrap());
            let body;
            (body, rest) = rest[RECORD_HEADER_SIZE..].split_at(length as usize);
            assert_eq!(body[0], Item::PrimitiveArray as u8);
            found.extend(body[1..].split(|&byte| byte != 0).map(<[u8]>::len));
        }
        assert_eq!((found, rest), (sizes.to_vec(), &[Record::EndOfHeap as u8, 0, 0, 0, 0, 0, 0, 0, 0][..]));
    }

    #[test]
    fn the_sinks_error_comes_out_at_the_end() {
        let mut full = &mut [0; 10][..];
        assert_eq!(Records::new(&mut full).finish().unwrap_err().kind(), io::ErrorKind::WriteZero);
    }
}
