//! Why a class file is refused.

use std::fmt::{self, Display};

use crate::mutf8;
use crate::reader::Truncated;

/// Which Java error reports a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatErrorKind {
    /// `ClassFormatError`.
    Malformed,
    /// `UnsupportedClassVersionError`.
    UnsupportedVersion,
    /// `NoClassDefFoundError`: the file is a module descriptor.
    NotAClass,
}

/// A refused class file. `Display` gives the message for the Java error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(Box<Details>);

/// Most messages name the class, which a broken file may not reveal; so the name is filled in last.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: FormatErrorKind,
    before_name: String,
    class_name: Option<String>,
    /// `None` if the message does not name the class.
    after_name: Option<String>,
}

impl FormatError {
    /// A message with the class's name between two parts.
    #[cold]
    pub(super) fn new(kind: FormatErrorKind, before_name: impl Display, after_name: impl Display) -> Self {
        let (before_name, after_name) = (before_name.to_string(), Some(after_name.to_string()));
        FormatError(Box::new(Details { kind, before_name, class_name: None, after_name }))
    }

    /// A `ClassFormatError` with the class's name between two parts.
    #[cold]
    pub(super) fn around(before_name: impl Display, after_name: impl Display) -> Self {
        Self::new(FormatErrorKind::Malformed, before_name, after_name)
    }

    /// A `ClassFormatError` for a pool index, which takes the place of `#` in `complaint`.
    #[cold]
    pub(super) fn bad_index(complaint: &str, index: u16) -> Self {
        Self::around(format_args!("{} in class file ", complaint.replace('#', &index.to_string())), "")
    }

    /// Whether the bytes ran out, which is the one error that names no class.
    pub(super) fn is_truncation(&self) -> bool {
        self.0.after_name.is_none()
    }

    /// Which Java error to throw.
    pub fn kind(&self) -> FormatErrorKind {
        self.0.kind
    }

    /// Makes the message name the class that the loader asked for.
    #[must_use]
    pub fn with_class_name(mut self, name: &[u8]) -> Self {
        self.0.class_name = Some(mutf8::lossy(name).to_string());
        self
    }
}

impl From<Truncated> for FormatError {
    #[cold]
    fn from(_: Truncated) -> Self {
        let mut error = FormatError::around("Truncated class file", "");
        error.0.after_name = None;
        error
    }
}

impl Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { before_name, class_name, after_name, .. } = &*self.0;
        match after_name {
            Some(after) => write!(f, "{before_name}{}{after}", class_name.as_deref().unwrap_or("<Unknown>")),
            None => f.write_str(before_name),
        }
    }
}

impl std::error::Error for FormatError {}

/// A `ClassFormatError` whose message ends "in class file NAME".
macro_rules! malformed {
    ($($message:tt)*) => {
        $crate::FormatError::around(format_args!("{} in class file ", format_args!($($message)*)), "")
    };
}

/// Returns [`malformed!`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::parse::error::malformed!($($message)*));
        }
    };
}

pub(super) use {malformed, require};
