//! Making C functions at run time.
//!
//! A callback is a few instructions that find a [`Slot`] at a fixed distance and go to the one entry, which saves
//! the argument registers for the slot's [`Receiver`]. All callbacks have the same instructions, so a block of
//! them is written once and is never writable again.

use std::arch::naked_asm;
use std::collections::VecDeque;
use std::mem::offset_of;
use std::ptr;

use parking_lot::Mutex;

use super::compiled::flush_instruction_cache;
use super::native_call::Registers;
use crate::{Account, KIB, MemoryError, Protection, Reservation};

/// The bytes of a block's code, and so the distance from a callback to its slot. No page is larger.
const BLOCK: usize = 64 * KIB;

/// Serves a call, given the callback's data, the argument registers and the stack arguments. It leaves the
/// results in the registers.
pub type Receiver = unsafe extern "C" fn(data: *const (), registers: &mut Registers, stack: *const u64);

/// The code and the entry know these offsets.
#[repr(C, align(32))]
struct Slot {
    entry: unsafe extern "C" fn(),
    receiver: Receiver,
    data: *const (),
}

struct Pool {
    blocks: Vec<Reservation>,
    /// The callback that has never been used comes next, and is the end of its block if there is none.
    next: usize,
    /// Oldest first, so that a call of a destroyed callback is likely to be caught.
    destroyed: VecDeque<usize>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { blocks: Vec::new(), next: 0, destroyed: VecDeque::new() });

impl Pool {
    fn take(&mut self) -> Result<usize, MemoryError> {
        if self.blocks.last().is_none_or(|block| self.next == block.start() + BLOCK) {
            if let Some(address) = self.destroyed.pop_front() {
                return Ok(address);
            }
            let block = Reservation::anywhere(2 * BLOCK, Account::Code)?;
            let code = block.start()..block.start() + BLOCK;
            block.commit(block.range())?;
            for address in code.clone().step_by(size_of::<Slot>()) {
                // SAFETY: the block is committed, and nothing else uses it.
                unsafe { (address as *mut u128).write(CODE) };
            }
            block.protect(code.clone(), Protection::ReadExecute)?;
            self.next = code.start;
            flush_instruction_cache(code);
            self.blocks.push(block);
        }
        self.next += size_of::<Slot>();
        Ok(self.next - size_of::<Slot>())
    }
}

fn slot_of(address: usize) -> *mut Slot {
    (address + BLOCK) as *mut Slot
}

/// The address of a new C function, with any signature, whose calls go to `receiver`.
pub fn create(receiver: Receiver, data: *const ()) -> Result<usize, MemoryError> {
    let address = POOL.lock().take()?;
    // SAFETY: the slot is committed, and is this callback's.
    unsafe { slot_of(address).write(Slot { entry, receiver, data }) };
    Ok(address)
}

/// Gives up a callback, and returns its data. Calls that have reached the receiver go on.
///
/// # Safety
/// The address came from [`create`], and is destroyed once.
pub unsafe fn destroy(address: usize) -> *const () {
    extern "C" fn fail(_: *const (), _: &mut Registers, _: *const u64) {
        panic!("native code called an upcall stub whose arena is closed")
    }

    // SAFETY: the caller's contract.
    let slot = unsafe { slot_of(address).replace(Slot { entry, receiver: fail, data: ptr::null() }) };
    POOL.lock().destroyed.push_back(address);
    slot.data
}

/// `lea r10, [slot]; jmp [r10]`
#[cfg(target_arch = "x86_64")]
const CODE: u128 = 0x15_8D4C | (BLOCK as u128 - 7) << 24 | 0x22_FF41 << 56;

/// `adr x17, slot; ldr x16, [x17]; br x16`
#[cfg(target_arch = "aarch64")]
const CODE: u128 = 0x1000_0011 | (BLOCK as u128 >> 2) << 5 | 0xF940_0230 << 32 | 0xD61F_0200 << 64;

#[unsafe(naked)]
unsafe extern "C" fn entry() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, {frame}",
        ".cfi_def_cfa_offset {frame} + 8",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movsd [rsp + 8 * \n], xmm\n",
        ".endr",
        "mov [rsp + {integers}], rdi; mov [rsp + {integers} + 8], rsi; mov [rsp + {integers} + 16], rdx",
        "mov [rsp + {integers} + 24], rcx; mov [rsp + {integers} + 32], r8; mov [rsp + {integers} + 40], r9",
        "mov qword ptr [rsp + {integers} + 48], 0",
        "mov rdi, [r10 + 16]; mov rsi, rsp; lea rdx, [rsp + {frame} + 8]; call [r10 + 8]",
        "mov rax, [rsp + {integers}]; mov rdx, [rsp + {integers} + 8]; movsd xmm0, [rsp]; movsd xmm1, [rsp + 8]",
        "add rsp, {frame}",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        frame = const size_of::<Registers>() | 8,
        integers = const offset_of!(Registers, integers),
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -16]!; mov x29, sp; sub sp, sp, {frame}",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "stp d0, d1, [sp]; stp d2, d3, [sp, 16]; stp d4, d5, [sp, 32]; stp d6, d7, [sp, 48]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8",
        r"str x\n, [sp, {integers} + 8 * \n]",
        ".endr",
        "ldp x16, x0, [x17, 8]; mov x1, sp; add x2, x29, 16; blr x16",
        "ldp x0, x1, [sp, {integers}]; ldp d0, d1, [sp]; ldp d2, d3, [sp, 16]",
        "mov sp, x29; ldp x29, x30, [sp], 16",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
        frame = const size_of::<Registers>().next_multiple_of(16),
        integers = const offset_of!(Registers, integers),
    );
}

#[cfg(test)]
mod tests {
    use super::super::native_call::INTEGER_REGISTERS;
    use super::*;

    unsafe extern "C" fn reflect(data: *const (), registers: &mut Registers, stack: *const u64) {
        // SAFETY: the test passes two words on the stack.
        let stacked = unsafe { stack.add(1).read() };
        registers.integers[0] = data.addr() as u64;
        registers.integers[1] = registers.integers[INTEGER_REGISTERS - 1] + stacked;
        registers.floats[1] = registers.floats[7];
    }

    #[test]
    fn each_callback_has_its_own_data_and_addresses_are_used_again() {
        const COUNT: usize = 2 * BLOCK / size_of::<Slot>();
        let make = |data| create(reflect, ptr::without_provenance(data)).unwrap();
        let callbacks: Vec<_> = (0..COUNT).map(make).collect();
        for (data, &address) in callbacks.iter().enumerate() {
            let mut registers = Registers::default();
            (registers.integers[INTEGER_REGISTERS - 1], registers.floats[7]) = (40, 0.5);
            // SAFETY: a callback takes any arguments, and this one is destroyed once.
            unsafe {
                registers.call(address, &[1, 2]);
                assert_eq!(destroy(address).addr(), data);
            }
            assert_eq!(
                (registers.integers[0], registers.integers[1], registers.floats[1]),
                (data as u64, 42, 0.5)
            );
        }
        assert_eq!(make(0), callbacks[0]);
    }
}
