//! The `tenure` executable.

use std::process::ExitCode;

/// This has to run before `std` starts, which would make a closed stream one that swallows every write.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_STD: extern "C" fn() = os::descriptors::plug_closed_streams;

fn main() -> ExitCode {
    tenure::main()
}
