//! Natives of `jdk.internal`, reflection aside, and `Inflater`.

use crate::builtin::Builtin;

mod boot_loader;
mod continuation;
mod features;
mod foreign_linker;
mod inflater;
pub(crate) mod instrumentation;
mod perf;
mod refused;
mod scoped_memory_access;
pub(crate) mod signal;
mod unsafe_access;
mod unsafe_memory;
mod unsafe_runtime;
mod vm;

pub(crate) static CLASSES: &[&[Builtin]] = &[
    boot_loader::NATIVES,
    continuation::NATIVES,
    features::NATIVES,
    foreign_linker::NATIVES,
    inflater::NATIVES,
    instrumentation::NATIVES,
    perf::NATIVES,
    refused::NATIVES,
    scoped_memory_access::NATIVES,
    signal::NATIVES,
    unsafe_access::NATIVES,
    unsafe_memory::NATIVES,
    unsafe_runtime::NATIVES,
    vm::NATIVES,
];
