//! Modified UTF-8 (JVMS 4.4.7): each UTF-16 unit is encoded by itself, and zero takes two bytes.

use std::fmt::{self, Write};

/// An iterator over the UTF-16 units of modified UTF-8 text.
#[derive(Clone, Debug)]
pub struct Utf16Units<'a>(&'a [u8]);

impl Iterator for Utf16Units<'_> {
    type Item = u16;

    #[inline]
    fn next(&mut self) -> Option<u16> {
        let low = |byte: u8| u16::from(byte & 0x3F);
        let (unit, length) = match *self.0 {
            [] => return None,
            [a @ 0xC0..=0xDF, b @ 0x80..=0xBF, ..] => (u16::from(a & 0x1F) << 6 | low(b), 2),
            [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
                (u16::from(a & 0x0F) << 12 | low(b) << 6 | low(c), 3)
            }
            [a, ..] => (u16::from(a), 1),
        };
        self.0 = &self.0[length..];
        Some(unit)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(3), Some(self.0.len()))
    }
}

/// Decodes `bytes`. A byte that starts no valid sequence stands for itself, as JNI callers expect.
#[inline]
pub fn to_utf16(bytes: &[u8]) -> Utf16Units<'_> {
    Utf16Units(bytes)
}

/// How many bytes encode `unit`.
#[inline]
pub const fn encoded_length(unit: u16) -> usize {
    match unit {
        0x01..=0x7F => 1,
        0 | 0x80..=0x7FF => 2,
        _ => 3,
    }
}

/// Appends the encoding of `units` to `out`.
pub fn encode(units: impl IntoIterator<Item = u16>, out: &mut impl Extend<u8>) {
    let tail = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    for unit in units {
        match encoded_length(unit) {
            1 => out.extend([unit as u8]),
            2 => out.extend([0xC0 | (unit >> 6) as u8, tail(unit)]),
            _ => out.extend([0xE0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
}

/// Encodes `units` into a new vector.
pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    encode(units, &mut bytes);
    bytes
}

/// Whether `bytes` is well-formed. Class files before version 48 may use needlessly long encodings.
pub fn is_valid(bytes: &[u8], allow_overlong: bool) -> bool {
    // Nearly all text is ASCII, and this fold has no early exit, so it vectorises.
    if bytes.iter().fold(true, |plain, &byte| plain & (byte as i8 > 0)) {
        return true;
    }
    let mut units = to_utf16(bytes);
    loop {
        let before = units.0.len();
        let Some(unit) = units.next() else { return true };
        let length = before - units.0.len();
        if length != encoded_length(unit) && (length == 1 || !allow_overlong) {
            return false;
        }
    }
}

/// Shows modified UTF-8 text, with U+FFFD for unpaired surrogates.
#[derive(Clone, Copy, Debug)]
pub struct Lossy<'a> {
    bytes: &'a [u8],
    slash: char,
}

/// Shows `bytes` as they are.
pub fn lossy(bytes: &[u8]) -> Lossy<'_> {
    Lossy { bytes, slash: '/' }
}

/// Shows an internal class name with dots for slashes.
pub fn dotted(name: &[u8]) -> Lossy<'_> {
    Lossy { bytes: name, slash: '.' }
}

impl fmt::Display for Lossy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        char::decode_utf16(to_utf16(self.bytes))
            .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
            .try_for_each(|c| f.write_char(if c == '/' { self.slash } else { c }))
    }
}
