//! The system properties that the command line and the environment decide.

use std::ffi::{OsStr, OsString};

/// Properties in the order in which they were first set; each key appears once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties(Vec<(OsString, OsString)>);

impl Properties {
    /// The value of `key`.
    pub fn get(&self, key: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.iter().find(|&(other, _)| other == key.as_ref()).map(|(_, value)| value)
    }

    /// Sets `key`, in place of any earlier value.
    pub fn set(&mut self, key: impl AsRef<OsStr>, value: impl Into<OsString>) {
        match self.0.iter_mut().find(|(other, _)| other == key.as_ref()) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((key.as_ref().into(), value.into())),
        }
    }

    /// Every key and value.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(key, value)| (key.as_os_str(), value.as_os_str()))
    }

    /// Sets the first unset one of `prefix.0`, `prefix.1` and so on.
    pub(crate) fn add_numbered(&mut self, prefix: &str, value: &OsStr) {
        let mut number = 0;
        while self.get(format!("{prefix}.{number}")).is_some() {
            number += 1;
        }
        self.set(format!("{prefix}.{number}"), value);
    }

    /// Adds `entries` to the end of the search path in `key`.
    pub(crate) fn extend_path(&mut self, key: &str, entries: &OsStr) {
        let old = self.get(key).filter(|old| !old.is_empty());
        self.set(key, old.map_or(entries.into(), |old| [old, entries].join(OsStr::new(":"))));
    }
}
