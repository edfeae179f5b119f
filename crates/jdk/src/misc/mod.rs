//! Natives of `jdk.internal`, reflection aside.

use crate::builtin::Builtin;

mod boot_loader;
mod continuation;
mod features;
mod foreign_linker;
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
