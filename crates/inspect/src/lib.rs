//! Looking into a running virtual machine: where its memory is, and what holds it.
//!
//! | Modules | Job |
//! | --- | --- |
//! | `accounts`, `holders`, `histogram`, `thread_kinds`, `direct_buffers` | Resident memory by area; objects by path and by class |
//! | `autopsy`, `explain`, `text` | The reports that are made of those |
//! | `attach`, `commands`, `perf`, `hprof`, `thread_dump` | What the JDK's tools ask of a VM |
//! | `views`, `stepping` | What the explorer's page shows, and how it walks a program |
//! | `transient`, `invocation` | Files that must not outlive the process; how it was started |

pub mod accounts;
pub mod attach;
pub mod autopsy;
pub mod commands;
mod direct_buffers;
pub mod explain;
pub mod histogram;
pub mod holders;
pub mod hprof;
pub mod invocation;
pub mod perf;
mod private_file;
pub mod stepping;
pub mod text;
pub mod thread_dump;
mod thread_kinds;
pub mod transient;
pub mod views;
