//! Natives of reflection: `Class`, `java.lang.reflect` and `jdk.internal.reflect`.

use crate::builtin::Builtin;

mod access_controller;
mod array;
mod class;
mod constant_pool;
mod members;
mod reflection;

pub(crate) static CLASSES: &[&[Builtin]] = &[
    access_controller::NATIVES,
    array::NATIVES,
    class::NATIVES,
    constant_pool::NATIVES,
    members::NATIVES,
    reflection::NATIVES,
];
