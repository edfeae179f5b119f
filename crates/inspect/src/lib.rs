//! Looking into a running virtual machine: where its memory is, and what holds it.

pub mod accounts;
pub mod attach;
pub mod autopsy;
pub mod commands;
pub mod explain;
pub mod histogram;
pub mod holders;
pub mod hprof;
pub mod invocation;
pub mod perf;
pub mod text;
pub mod thread_dump;
mod thread_kinds;
pub mod transient;
