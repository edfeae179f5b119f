//! Natives of `jdk.internal`, reflection aside.

use crate::builtin::Builtin;

pub(crate) static CLASSES: &[&[Builtin]] = &[];
