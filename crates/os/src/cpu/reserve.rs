//! Stack memory whose size is known only at run time, which Rust has no way to ask for.

use std::arch::naked_asm;

/// Two words, which both C conventions return in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Pair(pub u64, pub u64);

/// Takes three words of its caller's choosing, then the reserved memory.
pub type Continuation = unsafe extern "C" fn(usize, usize, usize, *mut u8) -> Pair;

/// Calls `work(a, b, c, memory)`, where `memory` is `size` uninitialised bytes of the stack, 16-aligned.
///
/// # Safety
/// `size` is a multiple of 16, the stack has that much room, and `work` may be called so.
#[unsafe(naked)]
pub unsafe extern "C" fn with_stack_memory(
    a: usize,
    b: usize,
    c: usize,
    size: usize,
    work: Continuation,
) -> Pair {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
        "mov rbp, rsp; .cfi_def_cfa_register rbp",
        "sub rsp, rcx; mov rcx, rsp",
        "call r8",
        "leave; .cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset w29, -16; .cfi_offset w30, -8",
        "mov x29, sp; .cfi_def_cfa_register w29",
        "sub sp, sp, x3; mov x3, sp",
        "blr x4",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16; .cfi_def_cfa wsp, 0; .cfi_restore w29; .cfi_restore w30",
        "ret",
        ".cfi_endproc",
    );
}

/// The stack pointer.
#[inline(always)]
pub fn stack_pointer() -> usize {
    let address;
    // SAFETY: this only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, rsp", out(reg) address, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mov {}, sp", out(reg) address, options(nomem, nostack, preserves_flags));
    }
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_lies_between_the_two_frames() {
        const SIZE: usize = 4096;
        unsafe extern "C" fn work(a: usize, b: usize, caller: usize, memory: *mut u8) -> Pair {
            // SAFETY: the test reserves this much.
            unsafe { memory.write_bytes(0xFF, SIZE) };
            let is_between = stack_pointer() < memory.addr() && memory.addr() + SIZE <= caller;
            Pair((a * b) as u64, is_between.into())
        }
        // SAFETY: a test thread has far more stack than this.
        assert_eq!(unsafe { with_stack_memory(6, 7, stack_pointer(), SIZE, work) }, Pair(42, 1));
    }
}
