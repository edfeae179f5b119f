//! Natives of `java.lang` and `java.lang.ref`.

use crate::builtin::Builtin;

mod object;

pub(crate) static CLASSES: &[&[Builtin]] = &[object::NATIVES];
