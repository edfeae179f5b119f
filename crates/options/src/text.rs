//! Splitting and joining `OsStr`s, which are bytes on Unix.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

pub(crate) trait OsText {
    /// The rest, if the text starts with `prefix`.
    fn after(&self, prefix: &str) -> Option<&OsStr>;

    /// What is before the first `separator`, and what is after it if there is one.
    fn cut(&self, separator: u8) -> (&OsStr, Option<&OsStr>);
}

impl OsText for OsStr {
    fn after(&self, prefix: &str) -> Option<&OsStr> {
        self.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
    }

    fn cut(&self, separator: u8) -> (&OsStr, Option<&OsStr>) {
        let mut parts = self.as_bytes().splitn(2, |&byte| byte == separator).map(OsStr::from_bytes);
        (parts.next().unwrap_or_default(), parts.next())
    }
}

/// `head` followed by `tail`.
pub(crate) fn concat(head: impl Into<OsString>, tail: impl AsRef<OsStr>) -> OsString {
    let mut text = head.into();
    text.push(tail);
    text
}
