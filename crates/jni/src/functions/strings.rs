//! Strings. C code always gets a copy, since most strings are not held as UTF-16.

use std::{ptr, slice};

use classfile::mutf8;
use runtime::{Cx, Result, throw};

use crate::types::{self, Boolean, Out};
use crate::{Env, Reference, Text};

pub unsafe extern "C" fn new(env: Env, units: *const u16, length: i32) -> Reference {
    // SAFETY: the buffer has that many units.
    let units = if length > 0 { unsafe { slice::from_raw_parts(units, length as usize) } } else { &[] };
    env.object(|cx| cx.new_string_from_utf16(units))
}

pub extern "C" fn new_utf(env: Env, text: Text) -> Reference {
    env.object(|cx| text.get().map(|text| cx.new_string_from_modified_utf8(text.to_bytes())).transpose())
}

pub extern "C" fn length(env: Env, string: Reference) -> i32 {
    env.visit(|cx| string.object(cx).string_length() as i32)
}

pub extern "C" fn utf_length_as_long(env: Env, string: Reference) -> i64 {
    env.visit(|cx| string.object(cx).string_units().map(mutf8::encoded_length).sum::<usize>() as i64)
}

pub extern "C" fn utf_length(env: Env, string: Reference) -> i32 {
    // The limit leaves room to count the final zero.
    utf_length_as_long(env, string).min((i32::MAX - 1).into()) as i32
}

/// Writes values one after another into C memory.
struct Cursor<T>(*mut T);

impl<T> Extend<T> for Cursor<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        for value in values {
            // SAFETY: a cursor is made only for memory with room for all that is written.
            unsafe { self.0.write_unaligned(value) };
            self.0 = self.0.wrapping_add(1);
        }
    }
}

pub extern "C" fn get_chars(env: Env, string: Reference, is_copy: Out<Boolean>) -> *mut u16 {
    is_copy.set(true.into());
    let copy = env.with_cx(|cx| {
        let copy = types::lend(cx, string.object(cx).string_length())?;
        Cursor(copy).extend(string.object(cx).string_units());
        Ok(copy)
    });
    copy.unwrap_or(ptr::null_mut())
}

pub extern "C" fn get_utf_chars(env: Env, string: Reference, is_copy: Out<Boolean>) -> *mut u8 {
    is_copy.set(true.into());
    let copy = env.with_cx(|cx| {
        let text = string.object(cx).to_modified_utf8();
        types::lend(cx, text.len()).inspect(|&copy| Cursor(copy).extend(text))
    });
    copy.unwrap_or(ptr::null_mut())
}

pub unsafe extern "C" fn release<T>(_: Env, _string: Reference, copy: *const T) {
    // SAFETY: it is a copy that was lent, or null.
    unsafe { types::take_back(copy) }
}

fn region(cx: &mut Cx, string: Reference, start: i32, count: i32) -> Result<impl Iterator<Item = u16>> {
    if start < 0 || count < 0 || start as usize + count as usize > string.object(cx).string_length() {
        return throw!(cx, StringIndexOutOfBoundsException);
    }
    Ok(string.object(cx).string_units().skip(start as usize).take(count as usize))
}

pub unsafe extern "C" fn get_region(env: Env, string: Reference, start: i32, count: i32, to: *mut u16) {
    let _ = env.with_cx(|cx| region(cx, string, start, count).map(|units| Cursor(to).extend(units)));
}

pub unsafe extern "C" fn get_utf_region(env: Env, string: Reference, start: i32, count: i32, to: *mut u8) {
    let _ = env.with_cx(|cx| {
        let units = region(cx, string, start, count)?;
        // With nothing to copy, C code may pass no buffer.
        if !to.is_null() {
            let mut cursor = Cursor(to);
            mutf8::encode(units, &mut cursor);
            cursor.extend([0]);
        }
        Ok(())
    });
}
