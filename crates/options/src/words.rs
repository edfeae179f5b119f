//! The two ways in which text is split into arguments: a variable's, and an `@file`'s.

use std::ffi::OsString;
use std::iter::Peekable;
use std::mem;
use std::os::unix::ffi::OsStringExt;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Splits at white space outside quotes. There are no escapes. `None` if a quote is not closed.
pub(crate) fn split_variable(text: &[u8]) -> Option<Vec<OsString>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut rest = text;
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'"' | b'\'' => {
                let end = memchr::memchr(byte, rest)?;
                word.get_or_insert_default().extend_from_slice(&rest[..end]);
                rest = &rest[end + 1..];
            }
            _ if byte.is_ascii_whitespace() => words.extend(word.take().map(OsString::from_vec)),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    Some(words)
}

/// Splits an `@file`: white space separates, `#` starts a comment, and escapes work inside quotes.
pub(crate) fn split_file(text: &[u8]) -> Vec<OsString> {
    let mut bytes = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).iter().copied().peekable();
    let mut words = Vec::new();
    let mut word = Vec::new();
    let mut length_at_last_quote = 0;
    skip_white_space(&mut bytes);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' | b'\'' => {
                read_quoted(&mut bytes, byte, &mut word);
                length_at_last_quote = word.len();
            }
            // As with `java`, a comment takes the unquoted text it touches, and does not end the word.
            b'#' => {
                word.truncate(length_at_last_quote);
                bytes.find(is_line_end);
                skip_white_space(&mut bytes);
            }
            _ if byte.is_ascii_whitespace() => {
                words.push(OsString::from_vec(mem::take(&mut word)));
                length_at_last_quote = 0;
                skip_white_space(&mut bytes);
            }
            _ => word.push(byte),
        }
    }
    words.extend((!word.is_empty()).then(|| OsString::from_vec(word)));
    words
}

/// Reads up to the closing `quote`; the end of the line closes it too.
fn read_quoted(bytes: &mut Peekable<impl Iterator<Item = u8>>, quote: u8, word: &mut Vec<u8>) {
    while let Some(byte) = bytes.next_if(|byte| !is_line_end(byte)) {
        match byte {
            _ if byte == quote => return,
            b'\\' => match bytes.next() {
                Some(b'\n' | b'\r') | None => skip_white_space(bytes),
                Some(b'n') => word.push(b'\n'),
                Some(b'r') => word.push(b'\r'),
                Some(b't') => word.push(b'\t'),
                Some(b'f') => word.push(b'\x0C'),
                Some(other) => word.push(other),
            },
            _ => word.push(byte),
        }
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn skip_white_space(bytes: &mut Peekable<impl Iterator<Item = u8>>) {
    while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_split_as_with_java() {
        let cases: &[(&str, &[&str])] = &[
            ("", &[]),
            (" a\tb\r\nc\x0Cd\n", &["a", "b", "c", "d"]),
            ("\u{FEFF}a", &["a"]),
            ("# comment \"\r\na # more\nb", &["a", "b"]),
            ("a#b\nc", &["c"]),
            ("\"a\"#c\nb", &["ab"]),
            (r#""d#e" f\g "h\ti\\j\q" k"l m"n 'a"b'"#, &["d#e", "f\\g", "h\ti\\jq", "kl mn", "a\"b"]),
            ("\"a\\\r\n   b\"", &["ab"]),
            ("\"a\\\n\n  #b\"", &["a#b"]),
            ("\"open\nnext \"\" x", &["open", "next", "", "x"]),
            ("a \"unclosed", &["a", "unclosed"]),
        ];
        for (text, words) in cases {
            assert_eq!(split_file(text.as_bytes()), *words, "{text:?}");
        }
    }

    #[test]
    fn variables_have_quotes_but_no_escapes_or_comments() {
        assert_eq!(split_variable(br#" -Da='b c'  "" #d\ "e'" "#).unwrap(), ["-Da=b c", "", "#d\\", "e'"]);
        assert_eq!(split_variable(b"a 'b"), None);
    }
}
