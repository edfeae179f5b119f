//! Changing where a thread goes on after a fault: past the instruction, or out of a call.

use std::arch::asm;

use libc::mcontext_t;

use super::access;

/// The point just after a call of [`call_with_landing`].
#[derive(Default)]
#[repr(C)]
pub struct Landing {
    sp: usize,
    pc: usize,
}

/// Fills `landing`, and calls `function(argument)`. No register needs to survive, so the call can be cut short.
///
/// # Safety
/// `landing` is writable.
#[inline]
pub unsafe fn call_with_landing<T>(argument: &mut T, function: extern "C" fn(&mut T), landing: *mut Landing) {
    // SAFETY: the two registers that cannot be declared as clobbered are saved on the stack, which stays aligned.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "push rbx",
            "push rbp",
            "lea rax, [rip + 2f]",
            "mov [rdx], rsp",
            "mov [rdx + 8], rax",
            "call rsi",
            "2:",
            "pop rbp",
            "pop rbx",
            in("rdi") argument, in("rsi") function, in("rdx") landing,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("C"),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "stp x19, x29, [sp, -16]!",
            "mov x9, sp",
            "adr x10, 2f",
            "stp x9, x10, [x2]",
            "blr x1",
            "2:",
            "ldp x19, x29, [sp], 16",
            in("x0") argument, in("x1") function, in("x2") landing,
            out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _,
            out("x25") _, out("x26") _, out("x27") _, out("x28") _,
            clobber_abi("C"),
        );
    }
}

impl Landing {
    /// Makes an interrupted context go on here.
    pub fn resume(&self, machine: &mut mcontext_t) {
        #[cfg(target_arch = "x86_64")]
        let sp = &mut machine.gregs[libc::REG_RSP as usize];
        #[cfg(target_arch = "aarch64")]
        let sp = &mut machine.sp;
        *sp = self.sp as _;
        set_pc(machine, self.pc);
    }
}

/// The address of the interrupted instruction.
pub fn pc(machine: &mcontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    let pc = machine.gregs[libc::REG_RIP as usize];
    #[cfg(target_arch = "aarch64")]
    let pc = machine.pc;
    pc as usize
}

fn set_pc(machine: &mut mcontext_t, address: usize) {
    #[cfg(target_arch = "x86_64")]
    let pc = &mut machine.gregs[libc::REG_RIP as usize];
    #[cfg(target_arch = "aarch64")]
    let pc = &mut machine.pc;
    *pc = address as _;
}

/// Makes the interrupted code call `target`, and return to `return_address`.
///
/// # Safety
/// The code keeps nothing below its stack pointer, nor in a link register.
pub unsafe fn inject_call(machine: &mut mcontext_t, target: usize, return_address: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        let sp = &mut machine.gregs[libc::REG_RSP as usize];
        *sp -= size_of::<usize>() as i64;
        // SAFETY: the kernel leaves that much of the stack alone when it delivers a signal.
        unsafe { std::ptr::with_exposed_provenance_mut::<usize>(*sp as usize).write(return_address) };
    }
    #[cfg(target_arch = "aarch64")]
    {
        machine.regs[30] = return_address as u64;
    }
    set_pc(machine, target);
}

/// Zeroes the integer register that instructions know by this number.
fn clear_register(machine: &mut mcontext_t, number: u8) {
    #[cfg(target_arch = "x86_64")]
    {
        use libc::*;
        const PLACES: [c_int; 16] = [
            REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10,
            REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
        ];
        machine.gregs[PLACES[usize::from(number)] as usize] = 0;
    }
    // Number 31 is the zero register.
    #[cfg(target_arch = "aarch64")]
    if let Some(register) = machine.regs.get_mut(usize::from(number)) {
        *register = 0;
    }
}

/// Goes on after the interrupted instruction as if it had read zero, if [`access`] knows it.
///
/// # Safety
/// The instruction is readable.
pub unsafe fn skip_access(machine: &mut mcontext_t) -> bool {
    let start = pc(machine);
    // SAFETY: a decoder takes no more bytes than the instruction has.
    let bytes = (start..).map(|address| unsafe { *std::ptr::with_exposed_provenance::<u8>(address) });
    let decoded = if cfg!(target_arch = "x86_64") { access::x86_64(bytes) } else { access::aarch64(bytes) };
    let Some(access::Access { length, result }) = decoded else { return false };
    if let Some(register) = result {
        clear_register(machine, register);
    }
    set_pc(machine, start + length);
    true
}
