//! Suspending one stack and continuing on another, as coroutines do.
//!
//! A suspended stack is known by its stack pointer alone: the registers that a callee must preserve lie there.
//!
//! A stack that holds nothing but [compiled](super::compiled) frames is known by its newest link alone. Those frames
//! keep nothing in registers, and point into the stack only through their links, so they can be [moved](move_frames).

use std::arch::naked_asm;

use super::compiled::FrameRecord;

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
    (call_compiled) => {
        ".cfi_undefined rip; push rdi; push rdi; mov r15, rcx; mov rax, rdx
         mov rdi, r8; mov rsi, r9; xor edx, edx; xor ebp, ebp; call rax
         pop rax; mov rsp, [rax]"
    };
    (follow_link) => {
        "mov r15, rdx; xor eax, eax; pop rbp"
    };
    (restore) => {
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp"
    };
    // The processor would take a `ret` to go to the caller, but it learns where a jump goes.
    (jump) => {
        "pop rcx; jmp rcx"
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
    (call_compiled) => {
        ".cfi_undefined x30; str x0, [sp, #-16]!; mov x21, x3; mov x9, x2
         mov x0, x4; mov x1, x5; mov x2, xzr; mov x29, xzr; blr x9
         ldr x9, [sp]; ldr x9, [x9]; mov sp, x9"
    };
    (follow_link) => {
        "mov x21, x2; mov x0, xzr; ldp x29, x30, [sp], #16"
    };
    (jump) => {
        "br x30"
    };
    (restore) => {
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]
         ldp x23, x24, [sp, #48]; ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]
         ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x29, x30, [sp], #160"
    };
}

/// Suspends this stack into `suspended`, and calls `body(argument)` on the empty one that ends at `top`.
///
/// # Safety
/// `top` is the 16-aligned end of enough memory that nothing else uses. See also [`switch`].
#[unsafe(naked)]
pub unsafe extern "C" fn start(suspended: *mut usize, top: usize, body: Body, argument: *const ()) {
    naked_asm!(".cfi_startproc", code!(suspend), code!(call), code!(restore), "ret", ".cfi_endproc")
}

/// Like [`start`], for compiled code that takes these two arguments and a zero. When that returns, the stack that
/// is then in `suspended` continues. Its frame's link has no frame pointer.
///
/// # Safety
/// As for [`start`]. `suspended` stays valid until the code returns.
#[unsafe(naked)]
pub unsafe extern "C" fn start_compiled(
    suspended: *mut usize,
    top: usize,
    entry: usize,
    thread: *const (),
    first: u64,
    second: u64,
) {
    naked_asm!(".cfi_startproc", code!(suspend), code!(call_compiled), code!(restore), "ret", ".cfi_endproc")
}

/// Suspends this stack into `suspended`, and returns zero to the compiled code that a link on another leads to.
/// Whatever was newer than the link is abandoned.
///
/// # Safety
/// As for [`switch`], and the abandoned frames have nothing to drop.
#[unsafe(naked)]
pub unsafe extern "C" fn return_to_compiled(
    suspended: *mut usize,
    link: *mut FrameRecord,
    thread: *const (),
) {
    naked_asm!(code!(suspend), code!(follow_link), code!(jump))
}

/// Copies the `size` bytes from `link` up, and makes the copy's links lead through the copy.
///
/// # Safety
/// They are all the frames on a stack that [`start_compiled`] began, or a copy of them. `to` has room, and is
/// 16-aligned.
#[inline]
pub unsafe fn move_frames(link: *const FrameRecord, size: usize, mut to: *mut FrameRecord) {
    let distance = to.addr().wrapping_sub(link.addr());
    // SAFETY: the caller's contract. The original is read, since a load may have to wait for a wide store.
    unsafe {
        to.cast::<u8>().copy_from_nonoverlapping(link.cast(), size);
        let mut fp = (*link).fp;
        while fp != 0 {
            (*to).fp = fp.wrapping_add(distance);
            to = fp.wrapping_add(distance) as *mut FrameRecord;
            fp = (*(fp as *const FrameRecord)).fp;
        }
    }
}

/// Suspends this stack into `suspended`, and continues on the one that was suspended at `other`.
///
/// # Safety
/// Each suspension is continued at most once. If another system thread continues it, no frame on the stack
/// may hold a system lock or the address of a thread-local, which a compiler may keep across any call.
#[unsafe(naked)]
pub unsafe extern "C" fn switch(suspended: *mut usize, other: usize) {
    naked_asm!(code!(suspend), code!(restore), code!(jump))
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
