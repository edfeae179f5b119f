//! What C code asks about garbage collection.

use heap::Collection;
use runtime::statistics::collections;
use runtime::vm;

/// Milliseconds since the whole heap was last collected. RMI uses it to pace its distributed collector.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    let latest = collections::latest(Collection::Full).map(|report| report.end).unwrap_or_default();
    vm().uptime().saturating_sub(latest).as_millis() as i64
}
