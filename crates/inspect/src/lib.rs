//! Looking into a running virtual machine: where its memory is, and what holds it.

pub mod attach;
pub mod commands;
pub mod histogram;
pub mod hprof;
pub mod invocation;
pub mod perf;
pub mod thread_dump;
pub mod transient;
