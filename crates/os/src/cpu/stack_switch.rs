//! Calling a function on another stack, in a way that an unwinder can follow back.

use std::arch::naked_asm;

/// Calls `function(argument)` with the stack pointer at `top`.
///
/// # Safety
/// `top` is the 16-aligned end of enough memory that nothing else uses.
#[unsafe(naked)]
pub unsafe extern "C" fn call_on_stack<T>(argument: &T, function: extern "C" fn(&T) -> !, top: *mut u8) -> ! {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        "mov rbp, rsp",
        ".cfi_def_cfa rbp, 16",
        ".cfi_offset rbp, -16",
        "mov rsp, rdx",
        "call rsi",
        "ud2",
        ".cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -16]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "mov sp, x2",
        "blr x1",
        "brk 0",
        ".cfi_endproc",
    );
}
