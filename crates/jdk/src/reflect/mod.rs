//! Natives of reflection: `Class`, `java.lang.reflect` and `jdk.internal.reflect`.

use crate::builtin::Builtin;

pub(crate) static CLASSES: &[&[Builtin]] = &[];
