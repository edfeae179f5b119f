//! What the system calls this machine and this thread.

use std::ffi::CStr;

/// The machine's name.
pub fn host_name() -> String {
    // Linux allows 64 bytes.
    let mut name = [0_u8; 256];
    // SAFETY: `name` is writable for the length given.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// The kernel's id of the calling thread. A signal handler may ask for it.
pub fn thread_id() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}
