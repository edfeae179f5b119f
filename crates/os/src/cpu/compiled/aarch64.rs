//! The stubs for aarch64. The thread register is `x21`; `x16` and `x17` are scratch everywhere.

use std::arch::naked_asm;
use std::mem::offset_of;
use std::ops::Range;

use super::{CallOut, DispatchLayout, Handler, Registers, VENEER_SIZE};

pub(super) const INT_ARGUMENTS: usize = 8;
/// `x0` to `x15`, and padding. Rust preserves the others.
pub(super) const SAVED_INTS: usize = 17;
/// Where each register is among those, by its number in instructions.
pub(super) const SAVED_ORDER: &[usize] = &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
pub(super) const SAVED_FLOATS: usize = 32;
pub(super) const RESULT: usize = 0;

#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    entry: usize,
    thread: *mut (),
    registers: *mut Registers,
    stack: *const u64,
    stack_words: usize,
) {
    naked_asm!(
        "stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #160",
        "stp x19, x20, [sp]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]",
        "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]",
        "stp d8, d9, [sp, #80]; stp d10, d11, [sp, #96]; stp d12, d13, [sp, #112]; stp d14, d15, [sp, #128]",
        "str x2, [sp, #144]",
        "mov x16, x0; mov x21, x1; mov x17, x2",
        // Copy the stack arguments, keeping the stack 16-aligned.
        "cbz x4, 3f",
        "add x5, x4, #1; lsr x5, x5, #1; sub sp, sp, x5, lsl #4",
        "2: sub x4, x4, #1; ldr x5, [x3, x4, lsl #3]; str x5, [sp, x4, lsl #3]; cbnz x4, 2b",
        "3: ldp x0, x1, [x17]; ldp x2, x3, [x17, #16]; ldp x4, x5, [x17, #32]; ldp x6, x7, [x17, #48]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"ldr d\n, [x17, #{floats} + 8 * \n]",
        ".endr",
        "blr x16",
        "sub sp, x29, #160",
        "ldr x2, [sp, #144]; str x0, [x2]; str d0, [x2, #{floats}]",
        "ldp x19, x20, [sp]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]",
        "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]",
        "ldp d8, d9, [sp, #80]; ldp d10, d11, [sp, #96]; ldp d12, d13, [sp, #112]; ldp d14, d15, [sp, #128]",
        "mov sp, x29; ldp x29, x30, [sp], #16; ret",
        floats = const offset_of!(Registers, floats),
    )
}

/// The body of a stub that saves some general and vector registers around `handler`.
macro_rules! stub {
    ($handler:path, ints: $ints:literal, floats: $floats:literal) => {
        naked_asm!(
            "stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #{record}",
            concat!(".irp n, ", $ints),
            r"str x\n, [sp, #{ints} + 8 * \n]",
            ".endr",
            concat!(".irp n, ", $floats),
            r"str q\n, [sp, #16 * \n]",
            ".endr",
            "str xzr, [sp, #{continuation}]",
            "mov x0, sp; mov x1, x21; bl {handler}",
            concat!(".irp n, ", $ints),
            r"ldr x\n, [sp, #{ints} + 8 * \n]",
            ".endr",
            concat!(".irp n, ", $floats),
            r"ldr q\n, [sp, #16 * \n]",
            ".endr",
            "ldr x16, [sp, #{continuation}]",
            "mov sp, x29; ldp x29, x30, [sp], #16",
            "cbnz x16, 2f; ret",
            "2: mov sp, x16; br x30",
            record = const offset_of!(CallOut, record),
            ints = const offset_of!(CallOut, ints),
            continuation = const offset_of!(CallOut, continuation_sp),
            handler = sym $handler,
        )
    };
}

/// Stands in for a function with the compiled convention, whatever its signature.
///
/// # Safety
/// Only compiled code calls it.
#[unsafe(naked)]
pub unsafe extern "C" fn adapter_stub<H: Handler>() {
    stub!(H::handle, ints: "0,1,2,3,4,5,6,7", floats: "0,1,2,3,4,5,6,7")
}

/// Like [`adapter_stub`], but leaves every register as it was, unless the handler sets a result.
///
/// # Safety
/// Only compiled code calls it.
#[unsafe(naked)]
pub unsafe extern "C" fn preserving_stub<H: Handler>() {
    stub!(
        H::handle,
        ints: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        floats: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
    )
}

/// Looks its first argument, a method, up in the table of its second argument's class, and passes the
/// call on to the method found. If there is none, the call goes to `Miss`.
///
/// # Safety
/// Only compiled code calls it.
#[unsafe(naked)]
pub unsafe extern "C" fn interface_stub<L: DispatchLayout, Miss: Handler>() {
    naked_asm!(
        "ldr w9, [x1]; and w9, w9, #{class_mask}; ldr w9, [x9, #{table}]",
        "ldr w10, [x0, #{hash}]; ldr w11, [x9], #8",
        "2: and w10, w10, w11; ldr x12, [x9, x10, lsl #3]",
        "cmp w12, w0; b.ne 3f",
        "lsr x0, x12, #32; ldr w16, [x0, #{entry}]; br x16",
        "3: add w10, w10, #1; cbnz w12, 2b",
        "b {miss}",
        class_mask = const L::CLASS_MASK,
        table = const L::CLASS_TABLE,
        hash = const L::METHOD_HASH,
        entry = const L::METHOD_ENTRY,
        miss = sym adapter_stub::<Miss>,
    )
}

/// Position-independent code that jumps to `target` and disturbs no register of compiled code.
pub fn veneer(target: usize) -> [u8; VENEER_SIZE] {
    // ldr x16, #8; br x16
    (0x5800_0050 | 0xD61F_0200 << 32 | (target as u128) << 64).to_le_bytes()
}

/// Makes newly written code safe to run.
pub fn flush_instruction_cache(code: Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut u8, end: *mut u8);
    }
    // SAFETY: cache maintenance changes no memory.
    unsafe { __clear_cache(code.start as *mut u8, code.end as *mut u8) };
}
