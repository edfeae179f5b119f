//! Natives of `java.lang.management` and `com.sun.management`. The figures come from [`runtime::statistics`].
//!
//! `OperatingSystemImpl` asks the system and not the VM, so it keeps its C code. Any other native method that
//! is not bound here reaches the table in [`interface`], and throws `UnsupportedOperationException`.

use std::time::{Duration, UNIX_EPOCH};

use crate::builtin::Builtin;

mod diagnostic_command;
mod flag;
mod gc_info;
mod interface;
mod memory;
mod memory_manager;
mod memory_pool;
mod notifications;
mod thread;
mod thread_info;
mod thread_snapshot;
mod vm_management;

pub(crate) static CLASSES: &[&[Builtin]] = &[
    diagnostic_command::NATIVES,
    flag::NATIVES,
    gc_info::NATIVES,
    memory::NATIVES,
    memory_manager::NATIVES,
    memory_pool::NATIVES,
    thread::NATIVES,
    thread_info::NATIVES,
    thread_snapshot::NATIVES,
    vm_management::NATIVES,
];

/// What the management API gives for a figure that does not exist.
const UNDEFINED: i64 = -1;

fn millis(time: Duration) -> i64 {
    time.as_millis() as i64
}

/// What `System.currentTimeMillis` was at this uptime.
fn epoch_millis(uptime: Duration) -> i64 {
    (runtime::vm().start_time + uptime).duration_since(UNIX_EPOCH).map_or(0, millis)
}
