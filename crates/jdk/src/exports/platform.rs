//! Clocks, locks and facts about the machine.

use std::ffi::c_char;

use jni::{Env, Reference};
use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;
use runtime::vm;

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis(_: *const (), _: Reference) -> i64 {
    os::clock::since_epoch().as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime(_: *const (), _: Reference) -> i64 {
    os::clock::monotonic().as_nanos() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    vm().processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    vm().flags.use_container_support
}

/// Whether the process may use less of the machine than there is.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    vm().flags.use_container_support && os::machine::is_confined()
}

/// Where tools look for a VM's files, whatever `java.io.tmpdir` is.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetTemporaryDirectory(env: Env) -> Reference {
    env.object(|cx| cx.new_string("/tmp"))
}

/// On Linux every path is native already.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_: Option<Box<RawMutex>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller has entered the monitor.
    unsafe { monitor.unlock() }
}
