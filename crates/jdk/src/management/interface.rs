//! The table of functions that `libmanagement` and `libmanagement_ext` ask for as they load.
//!
//! They use it at once only for its version. Each function takes the `JNIEnv` first, and returns an integer, a
//! reference or nothing, so one function can stand in for all the others.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use jni::Env;
use runtime::throw;

type Table = [extern "C" fn(Env) -> i64; 40];

const GET_VERSION: usize = 2;

static TABLE: Table = {
    let mut table: Table = [unsupported; _];
    table[GET_VERSION] = version;
    table
};

/// The version that this JDK's libraries were built for.
static VERSION: AtomicI32 = AtomicI32::new(0);

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> &'static Table {
    VERSION.store(version, Relaxed);
    &TABLE
}

/// The version as `RuntimeMXBean.getManagementSpecVersion` shows it.
pub(super) fn version_text() -> String {
    let version = VERSION.load(Relaxed);
    format!("{}.{}", version >> 16 & 0xFFF, version >> 8 & 0xFF)
}

extern "C" fn version(_: Env) -> i64 {
    VERSION.load(Relaxed).into()
}

extern "C" fn unsupported(env: Env) -> i64 {
    let thrown = env.with_cx(|cx| {
        let method = cx.find_frame(|frame| Some(frame.method)).expect("a native method called");
        throw!(
            cx,
            UnsupportedOperationException,
            "Tenure does not implement {}.{} yet",
            method.holder,
            method.name
        )
    });
    thrown.unwrap_or(0)
}
