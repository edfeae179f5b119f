//! Expands the resources of an image made with `jlink --compress`.
//!
//! A compressed resource is a header that names a method, then that method's output, which may itself
//! be compressed. There are two methods: `zip` is a zlib stream, and `compact-cp` is a class file whose
//! pool refers to the image's string section.

use std::io;

use crate::index::{Index, big_endian};
use crate::invalid;

const MAGIC: u32 = 0xCAFE_FAFA;
const HEADER_SIZE: usize = 29;

const UTF8: u8 = 1;
const LONG: u8 = 5;
const DOUBLE: u8 = 6;
/// A `compact-cp` pool entry that is one shared string.
const SHARED_STRING: u8 = 23;
/// A `compact-cp` pool entry that is a shared descriptor without its class names, then those names.
const SHARED_DESCRIPTOR: u8 = 25;

/// Undoes every layer of compression on `stored`.
pub(crate) fn expand(stored: &[u8], index: Index<'_>) -> io::Result<Vec<u8>> {
    let mut bytes = expand_layer(stored, index)?;
    while bytes.len() >= HEADER_SIZE && bytes.starts_with(&MAGIC.to_ne_bytes()) {
        bytes = expand_layer(&bytes, index)?;
    }
    Ok(bytes)
}

fn expand_layer(layer: &[u8], index: Index<'_>) -> io::Result<Vec<u8>> {
    let damaged = || invalid("a compressed resource of the module image is damaged");
    let (size, method, payload) = split_header(layer, index).ok_or_else(damaged)?;
    let bytes = match method {
        b"zip" => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(payload, size).ok(),
        b"compact-cp" => unshare_strings(payload, index),
        _ => {
            return Err(invalid(format!(
                "unknown compression `{}` in the module image",
                method.escape_ascii()
            )));
        }
    };
    bytes.ok_or_else(damaged)
}

/// The expanded size, the method's name and the payload.
fn split_header<'a>(layer: &'a [u8], index: Index<'a>) -> Option<(usize, &'a [u8], &'a [u8])> {
    let (header, payload) = layer.split_at_checked(HEADER_SIZE)?;
    // The magic number is followed by the stored size, the expanded size and the method's name.
    let fields = header.strip_prefix(&MAGIC.to_ne_bytes())?;
    let size = u64::from_ne_bytes(*fields[8..].first_chunk()?);
    let method = u32::from_ne_bytes(*fields[16..].first_chunk()?);
    Some((size as usize, index.string(method as usize)?, payload))
}

/// Rebuilds a class file from its `compact-cp` form.
fn unshare_strings(mut input: &[u8], index: Index<'_>) -> Option<Vec<u8>> {
    let mut class = input.split_off(..10)?.to_vec();
    let pool_count = big_endian(0, &class[8..]);
    let mut entry = 1;
    while entry < pool_count {
        let tag = *input.split_off_first()?;
        match tag {
            SHARED_STRING => push_utf8(&mut class, take_string(&mut input, index)?)?,
            SHARED_DESCRIPTOR => push_utf8(&mut class, &take_descriptor(&mut input, index)?)?,
            _ => {
                let size = match tag {
                    UTF8 => 2 + big_endian(0, input.get(..2)?),
                    7 | 8 | 16 | 19 | 20 => 2,
                    15 => 3,
                    3 | 4 | 9..=12 | 17 | 18 => 4,
                    LONG | DOUBLE => 8,
                    _ => return None,
                };
                class.push(tag);
                class.extend_from_slice(input.split_off(..size)?);
            }
        }
        entry += if matches!(tag, LONG | DOUBLE) { 2 } else { 1 };
    }
    class.extend_from_slice(input);
    Some(class)
}

fn push_utf8(class: &mut Vec<u8>, text: &[u8]) -> Option<()> {
    class.push(UTF8);
    class.extend(u16::try_from(text.len()).ok()?.to_be_bytes());
    class.extend_from_slice(text);
    Some(())
}

/// Each `L` of the shared skeleton is followed by the next package and simple name.
fn take_descriptor(input: &mut &[u8], index: Index<'_>) -> Option<Vec<u8>> {
    let skeleton = take_string(input, index)?;
    let names_size = take_number(input)?;
    let mut names = input.split_off(..names_size)?;
    let mut descriptor = Vec::new();
    for &byte in skeleton {
        descriptor.push(byte);
        if byte == b'L' {
            let package = take_string(&mut names, index)?;
            descriptor.extend_from_slice(package);
            descriptor.extend((!package.is_empty()).then_some(b'/'));
            descriptor.extend_from_slice(take_string(&mut names, index)?);
        }
    }
    Some(descriptor)
}

fn take_string<'a>(input: &mut &[u8], index: Index<'a>) -> Option<&'a [u8]> {
    index.string(take_number(input)?)
}

/// A number is four big-endian bytes, unless its top bit is set: then the next two bits are its length.
fn take_number(input: &mut &[u8]) -> Option<usize> {
    let first = usize::from(*input.split_off_first()?);
    let (high, length) = if first & 0x80 == 0 { (first, 4) } else { (first & 0x1F, first >> 5 & 3) };
    Some(big_endian(high, input.split_off(..length.checked_sub(1)?)?))
}
