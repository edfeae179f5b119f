//! Natives of `java.lang.invoke`, and of stack walking.

use crate::builtin::Builtin;

pub(crate) static CLASSES: &[&[Builtin]] = &[];
