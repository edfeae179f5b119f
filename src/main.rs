//! The `tenure` executable.

use std::ffi::{c_char, c_int, c_uint};
use std::process::ExitCode;

/// This has to run before `std` starts, which would make a closed stream one that swallows every write.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_STD: extern "C" fn() = os::descriptors::plug_closed_streams;

/// The JDK's libraries open files through this.
///
/// # Safety
/// As for the C library's function.
#[unsafe(no_mangle)]
unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the caller's contract.
    unsafe { os::opened_files::open(path, flags, mode) }
}

fn main() -> ExitCode {
    tenure::main()
}
