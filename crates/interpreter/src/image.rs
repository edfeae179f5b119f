//! What the interpreter leaves in a boot image: translations and profiles, which lie in the metaspace.

use runtime::Method;

use crate::code::Execution;
use crate::profile::PROFILED;

/// Translates a method with bytecode ahead of its first call.
pub fn translate(method: Method) {
    Execution::of(method);
}

/// Makes a method cold again. With `report_after`, its first report comes after that many calls.
pub fn restart_counting(method: Method, report_after: Option<u32>) {
    let Some(execution) = Execution::if_called(method) else { return };
    execution.counters.restart(report_after);
    execution.inherited_profile.store(execution.profile.load());
    execution.profile.store(None);
}

/// The methods that have profiles.
pub fn profiled() -> Vec<Method> {
    PROFILED.lock().clone()
}

/// Takes over what [`profiled`] gave in the process that made the image.
pub fn restore(profiled: Vec<Method>) {
    *PROFILED.lock() = profiled;
}
