//! Suspending one stack and continuing on another, as coroutines do.
//!
//! A suspended stack is known by its stack pointer alone: the registers that a callee must preserve lie there.

use std::arch::naked_asm;

/// The first function on a stack. It returns the stack pointer of the suspended stack to continue on.
pub type Body = unsafe extern "C" fn(argument: *const ()) -> usize;

#[cfg(target_arch = "x86_64")]
macro_rules! code {
    (suspend) => {
        "push rbp; push rbx; push r12; push r13; push r14; push r15; mov [rdi], rsp; mov rsp, rsi"
    };
    (call) => {
        ".cfi_undefined rip; xor ebp, ebp; mov rdi, rcx; call rdx; mov rsp, rax"
    };
    (continue) => {
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret"
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! code {
    (suspend) => {
        "stp x29, x30, [sp, #-160]!; stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]
         stp x23, x24, [sp, #48]; stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]
         stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]
         mov x9, sp; str x9, [x0]; mov sp, x1"
    };
    (call) => {
        ".cfi_undefined x30; mov x29, xzr; mov x0, x3; blr x2; mov sp, x0"
    };
    (continue) => {
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]
         ldp x23, x24, [sp, #48]; ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]
         ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x29, x30, [sp], #160; ret"
    };
}

/// Suspends this stack into `suspended`, and calls `body(argument)` on the empty one that ends at `top`.
///
/// # Safety
/// `top` is the 16-aligned end of enough memory that nothing else uses. See also [`switch`].
#[unsafe(naked)]
pub unsafe extern "C" fn start(suspended: *mut usize, top: usize, body: Body, argument: *const ()) {
    naked_asm!(".cfi_startproc", code!(suspend), code!(call), code!(continue), ".cfi_endproc")
}

/// Suspends this stack into `suspended`, and continues on the one that was suspended at `other`.
///
/// # Safety
/// Each suspension is continued at most once. If another system thread continues it, no frame on the stack
/// may hold a system lock or the address of a thread-local, which a compiler may keep across any call.
#[unsafe(naked)]
pub unsafe extern "C" fn switch(suspended: *mut usize, other: usize) {
    naked_asm!(code!(suspend), code!(continue))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[derive(Default)]
    struct Generator {
        caller: Cell<usize>,
        own: Cell<usize>,
        value: Cell<f64>,
    }

    unsafe extern "C" fn halves(generator: *const ()) -> usize {
        // SAFETY: the test passes a generator, and is suspended whenever this runs.
        unsafe {
            let generator = &*generator.cast::<Generator>();
            for value in [8.0, 4.0, 2.0] {
                generator.value.set(value);
                switch(generator.own.as_ptr(), generator.caller.get());
            }
            generator.value.set(0.0);
            generator.caller.get()
        }
    }

    #[test]
    fn two_stacks_take_turns() {
        let (mut stack, generator) = (vec![0_u128; 4096], Generator::default());
        let (top, mut seen) = (stack.as_mut_ptr_range().end.expose_provenance(), Vec::new());
        // SAFETY: the stack is large enough, and the generator is continued until it ends.
        unsafe {
            start(generator.caller.as_ptr(), top, halves, (&raw const generator).cast());
            while generator.value.get() != 0.0 {
                seen.push(generator.value.get());
                switch(generator.caller.as_ptr(), generator.own.get());
            }
        }
        assert_eq!(seen, [8.0, 4.0, 2.0]);
    }
}
