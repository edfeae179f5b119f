//! The stubs for x86-64. The thread register is `r15`.

use std::arch::naked_asm;
use std::mem::offset_of;
use std::ops::Range;

use super::{CallOut, DispatchLayout, Handler, Registers, VENEER_SIZE};

pub(super) const INT_ARGUMENTS: usize = 6;
/// The argument registers, then `rax`, `r10`, `r11`, `rbx`, and `r12` to `r14`.
pub(super) const SAVED_INTS: usize = 13;
/// Where each register is among those, by its number in instructions. `rsp` and `rbp` are not.
pub(super) const SAVED_ORDER: &[usize] = &[6, 3, 2, 9, usize::MAX, usize::MAX, 1, 0, 4, 5, 7, 8, 10, 11, 12];
pub(super) const SAVED_FLOATS: usize = 16;
pub(super) const RESULT: usize = 6;

#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    entry: usize,
    thread: *mut (),
    registers: *mut Registers,
    stack: *const u64,
    stack_words: usize,
) {
    naked_asm!(
        "push rbp; mov rbp, rsp",
        "push rbx; push r12; push r13; push r14; push r15; push rdx",
        "mov r11, rdi; mov r15, rsi; mov rax, rdx",
        "test r8, r8; jnz 3f",
        "2:",
        "mov rdi, [rax]; mov rsi, [rax + 8]; mov rdx, [rax + 16]",
        "mov rcx, [rax + 24]; mov r8, [rax + 32]; mov r9, [rax + 40]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movsd xmm\n, [rax + {floats} + 8 * \n]",
        ".endr",
        "call r11",
        "lea rsp, [rbp - 48]",
        "pop rdx; mov [rdx], rax; movsd [rdx + {floats}], xmm0",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        // Push the stack arguments, keeping the stack 16-aligned.
        "3: test r8, 1; jz 4f; push rax",
        "4: push qword ptr [rcx + 8 * r8 - 8]; dec r8; jnz 4b",
        "jmp 2b",
        floats = const offset_of!(Registers, floats),
    )
}

/// The body of a stub that saves the argument registers, and whatever `save` adds, around `handler`.
macro_rules! stub {
    ($handler:path, save: [$($save:literal),*], restore: [$($restore:literal),*]) => {
        naked_asm!(
            "push rbp; mov rbp, rsp; sub rsp, {record}",
            "mov [rsp + {ints}], rdi; mov [rsp + {ints} + 8], rsi; mov [rsp + {ints} + 16], rdx",
            "mov [rsp + {ints} + 24], rcx; mov [rsp + {ints} + 32], r8; mov [rsp + {ints} + 40], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            r"movaps [rsp + 16 * \n], xmm\n",
            ".endr",
            $($save,)*
            "mov qword ptr [rsp + {continuation}], 0",
            "mov rdi, rsp; mov rsi, r15; call {handler}",
            "mov rax, [rsp + {ints} + 48]; movsd xmm0, [rsp]",
            "mov rcx, [rsp + {continuation}]; test rcx, rcx; jnz 2f",
            $($restore,)*
            "leave; ret",
            "2: mov rdx, [rbp + 8]; mov rbp, [rbp]; mov rsp, rcx; jmp rdx",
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
    stub!(H::handle, save: [], restore: [])
}

/// Like [`adapter_stub`], but leaves every register as it was, unless the handler sets a result.
///
/// # Safety
/// Only compiled code calls it.
#[unsafe(naked)]
pub unsafe extern "C" fn preserving_stub<H: Handler>() {
    stub!(
        H::handle,
        save: [
            "mov [rsp + {ints} + 48], rax; mov [rsp + {ints} + 56], r10; mov [rsp + {ints} + 64], r11",
            "mov [rsp + {ints} + 72], rbx; mov [rsp + {ints} + 80], r12",
            "mov [rsp + {ints} + 88], r13; mov [rsp + {ints} + 96], r14",
            ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
            r"movaps [rsp + 16 * \n], xmm\n",
            ".endr"
        ],
        restore: [
            "mov rdi, [rsp + {ints}]; mov rsi, [rsp + {ints} + 8]; mov rdx, [rsp + {ints} + 16]",
            "mov rcx, [rsp + {ints} + 24]; mov r8, [rsp + {ints} + 32]; mov r9, [rsp + {ints} + 40]",
            "mov r10, [rsp + {ints} + 56]; mov r11, [rsp + {ints} + 64]",
            "mov rbx, [rsp + {ints} + 72]; mov r12, [rsp + {ints} + 80]",
            "mov r13, [rsp + {ints} + 88]; mov r14, [rsp + {ints} + 96]",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
            r"movaps xmm\n, [rsp + 16 * \n]",
            ".endr"
        ]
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
        "mov eax, [rsi]; and eax, {class_mask}; mov r10d, [rax + {table}]",
        "mov r11d, [rdi + {hash}]",
        "2: and r11d, [r10]; mov rax, [r10 + 8 * r11 + 8]",
        "cmp eax, edi; jne 3f",
        "shr rax, 32; mov edi, eax; mov eax, [rax + {entry}]; jmp rax",
        "3: inc r11d; test eax, eax; jnz 2b",
        "jmp {miss}",
        class_mask = const L::CLASS_MASK as i32,
        table = const L::CLASS_TABLE,
        hash = const L::METHOD_HASH,
        entry = const L::METHOD_ENTRY,
        miss = sym adapter_stub::<Miss>,
    )
}

/// Position-independent code that jumps to `target` and disturbs no register of compiled code.
pub fn veneer(target: usize) -> [u8; VENEER_SIZE] {
    // jmp [rip + 2]; int3; int3
    let jump = u64::from_le_bytes([0xFF, 0x25, 2, 0, 0, 0, 0xCC, 0xCC]);
    (u128::from(jump) | (target as u128) << 64).to_le_bytes()
}

/// Makes newly written code safe to run. x86-64 keeps its instruction caches coherent.
pub fn flush_instruction_cache(_code: Range<usize>) {}
