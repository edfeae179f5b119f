//! `java.util.zip.Inflater`, on zlib-rs. The cache has the class files that a program inflates, by their compressed bytes.

use std::ffi::CStr;
use std::{ptr, slice};

use libz_rs_sys as zlib;
use runtime::collection::budget;
use runtime::{Cx, Handle, KnownClass, KnownField, Raw, Result, store, throw};

use crate::builtin::{natives, nothing};

const INFLATER: &str = "java/util/zip/Inflater";
const WINDOW_BITS: i32 = 15;
/// About what zlib takes for a stream: its window and its tables.
const STREAM_SIZE: usize = 48 * os::KIB;

static FORMAT_EXCEPTION: KnownClass = KnownClass::new("java/util/zip/DataFormatException");
static INPUT_CONSUMED: KnownField<i32> = KnownField::new(INFLATER, "inputConsumed");
static OUTPUT_CONSUMED: KnownField<i32> = KnownField::new(INFLATER, "outputConsumed");

natives! {
    "java/util/zip/Inflater" {
        "initIDs()V" => nothing,
        "init(Z)J" => open,
        "setDictionary(J[BII)V" => |cx: &mut Cx, stream: i64, array: Handle, start: i32, length: i32| {
            set_dictionary(cx, stream, Bytes::in_array(cx.get(array), start, length))
        },
        "setDictionaryBuffer(JJI)V" => |cx: &mut Cx, stream: i64, address: i64, length: i32| {
            set_dictionary(cx, stream, Bytes::at(address, length))
        },
        "inflateBytesBytes(J[BII[BII)J" =>
            |cx: &mut Cx, this: Handle, stream: i64, from: Handle, at: i32, size: i32, to: Handle, start: i32, room: i32| {
                inflate(cx, this, stream, Bytes::in_array(cx.get(from), at, size), Bytes::in_array(cx.get(to), start, room))
            },
        "inflateBytesBuffer(J[BIIJI)J" =>
            |cx: &mut Cx, this: Handle, stream: i64, from: Handle, at: i32, size: i32, to: i64, room: i32| {
                inflate(cx, this, stream, Bytes::in_array(cx.get(from), at, size), Bytes::at(to, room))
            },
        "inflateBufferBytes(JJI[BII)J" =>
            |cx: &mut Cx, this: Handle, stream: i64, from: i64, size: i32, to: Handle, start: i32, room: i32| {
                inflate(cx, this, stream, Bytes::at(from, size), Bytes::in_array(cx.get(to), start, room))
            },
        "inflateBufferBuffer(JJIJI)J" => |cx: &mut Cx, this: Handle, stream: i64, from: i64, size: i32, to: i64, room: i32| {
            inflate(cx, this, stream, Bytes::at(from, size), Bytes::at(to, room))
        },
        "getAdler(J)I" => |_: &mut Cx, stream: i64| Stream::at(stream).checksum(),
        "reset(J)V" => |_: &mut Cx, stream: i64| Stream::at(stream).reset(),
        "end(J)V" => close,
    }
}

/// Memory that `Inflater` has checked, and that stays where it is until the next safepoint.
#[derive(Clone, Copy)]
struct Bytes(*mut u8, u32);

impl Bytes {
    fn in_array(array: Raw<'_>, start: i32, length: i32) -> Self {
        Self(array.pointer(array.element_offset(start as usize)), length as u32)
    }

    fn at(address: i64, length: i32) -> Self {
        Self(ptr::with_exposed_provenance_mut(address as usize), length as u32)
    }
}

struct Stream {
    zlib: zlib::z_stream,
    /// Whether it has no header or checksum, as in a jar.
    is_raw: bool,
    has_dictionary: bool,
    /// The whole output, if the cache had it, and how much of that has been given out.
    stored: Option<(Vec<u8>, usize)>,
}

/// What one call has done.
struct Progress {
    read: u32,
    written: u32,
    status: i32,
}

impl Stream {
    fn at<'a>(address: i64) -> &'a mut Self {
        // SAFETY: `Inflater` passes what `open` gave, under its lock, and not after `close`.
        unsafe { &mut *ptr::with_exposed_provenance_mut(address as usize) }
    }

    fn reset(&mut self) {
        (self.stored, self.has_dictionary) = (None, false);
        // SAFETY: the stream is open.
        unsafe { zlib::inflateReset(&mut self.zlib) };
    }

    fn inflate(&mut self, input: Bytes, output: Bytes) -> Progress {
        if self.is_raw
            && !self.has_dictionary
            && self.zlib.total_in == 0
            && self.stored.is_none()
            && input.1 != 0
        {
            // SAFETY: see `Bytes`.
            let key = || store::key_of_deflated(unsafe { slice::from_raw_parts(input.0, input.1 as usize) });
            self.stored = store::get().and_then(|store| store.read(key())).map(|bytes| (bytes, 0));
        }
        if let Some((bytes, given)) = &mut self.stored {
            let written = (bytes.len() - *given).min(output.1 as usize);
            // SAFETY: see `Bytes`.
            unsafe { output.0.copy_from(bytes[*given..].as_ptr(), written) };
            *given += written;
            // The input counts as unread until the end, or the caller would take it that more is needed.
            let (read, status) =
                if *given == bytes.len() { (input.1, zlib::Z_STREAM_END) } else { (0, zlib::Z_OK) };
            return Progress { read, written: written as u32, status };
        }
        let zlib = &mut self.zlib;
        (zlib.next_in, zlib.avail_in, zlib.next_out, zlib.avail_out) = (input.0, input.1, output.0, output.1);
        // SAFETY: the stream is open; see `Bytes`.
        let status = unsafe { zlib::inflate(zlib, zlib::Z_SYNC_FLUSH) };
        Progress { read: input.1 - zlib.avail_in, written: output.1 - zlib.avail_out, status }
    }

    fn checksum(&self) -> i32 {
        if self.is_raw { 0 } else { self.zlib.adler as i32 }
    }

    fn complaint(&self) -> Option<String> {
        // SAFETY: zlib leaves a static string there, or null.
        (!self.zlib.msg.is_null())
            .then(|| unsafe { CStr::from_ptr(self.zlib.msg) }.to_string_lossy().into_owned())
    }
}

fn open(cx: &mut Cx, is_raw: bool) -> Result<i64> {
    budget::hold(cx, STREAM_SIZE)?;
    let mut stream =
        Box::new(Stream { zlib: zlib::z_stream::default(), is_raw, has_dictionary: false, stored: None });
    let (bits, size) = (if is_raw { -WINDOW_BITS } else { WINDOW_BITS }, size_of::<zlib::z_stream>() as i32);
    // SAFETY: the stream is blank, and stays in its box.
    match unsafe { zlib::inflateInit2_(&mut stream.zlib, bits, zlib::zlibVersion(), size) } {
        zlib::Z_OK => Ok(Box::into_raw(stream).expose_provenance() as i64),
        _ => {
            budget::release(STREAM_SIZE);
            throw!(cx, OutOfMemoryError)
        }
    }
}

fn close(_: &mut Cx, stream: i64) {
    budget::release(STREAM_SIZE);
    // SAFETY: `open` made the box, and `Inflater` has forgotten it.
    unsafe { zlib::inflateEnd(&mut Box::from_raw(Stream::at(stream)).zlib) };
}

fn set_dictionary(cx: &mut Cx, stream: i64, dictionary: Bytes) -> Result<()> {
    let stream = Stream::at(stream);
    stream.has_dictionary = true;
    // SAFETY: the stream is open; see `Bytes`.
    match unsafe { zlib::inflateSetDictionary(&mut stream.zlib, dictionary.0, dictionary.1) } {
        zlib::Z_OK => Ok(()),
        _ => Err(cx
            .throw_new(&runtime::exceptions::kinds::IllegalArgumentException, stream.complaint().as_deref())),
    }
}

/// Gives the bytes read and written, and whether the stream has ended or needs a dictionary, as `Inflater` unpacks them.
fn inflate(cx: &mut Cx, this: Handle, stream: i64, input: Bytes, output: Bytes) -> Result<i64> {
    let stream = Stream::at(stream);
    let Progress { read, written, status } = stream.inflate(input, output);
    let counts = i64::from(read) | i64::from(written) << 31;
    match status {
        zlib::Z_OK | zlib::Z_BUF_ERROR => Ok(counts),
        zlib::Z_STREAM_END => Ok(counts | 1 << 62),
        zlib::Z_NEED_DICT => Ok(counts | 1 << 63),
        zlib::Z_MEM_ERROR => throw!(cx, OutOfMemoryError),
        _ => {
            cx.get(this).set(&INPUT_CONSUMED, read as i32);
            cx.get(this).set(&OUTPUT_CONSUMED, written as i32);
            Err(cx.throw_new(&FORMAT_EXCEPTION, stream.complaint().as_deref()))
        }
    }
}
