//! Calling a C function whose signature is known only at run time.
//!
//! JNI passes only scalars, and both CPUs place those alike: integers and floats each fill their own
//! registers, and what is left goes on the stack in order, a word each. So one trampoline serves every call.

use std::arch::naked_asm;

use smallvec::SmallVec;

const INTEGER_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };
const FLOAT_REGISTERS: usize = 8;

/// The trampoline knows these offsets: 0 and 64.
#[derive(Default)]
#[repr(C)]
struct Registers {
    integers: [u64; 8],
    floats: [u64; FLOAT_REGISTERS],
}

/// The arguments of one call, in the order in which they are added.
#[derive(Default)]
pub struct NativeCall {
    registers: Registers,
    integers: usize,
    floats: usize,
    stack: SmallVec<[u64; 8]>,
}

/// The two registers that a result can be in. Bits beyond the result's type are arbitrary.
pub struct Returned {
    /// An integer or pointer.
    pub integer: u64,
    /// The bits of a `float` or `double`.
    pub float: u64,
}

impl NativeCall {
    /// Adds a pointer, or an integer that is extended to at least 32 bits.
    #[inline]
    pub fn push_integer(&mut self, value: u64) {
        match self.registers.integers[..INTEGER_REGISTERS].get_mut(self.integers) {
            Some(register) => *register = value,
            None => self.stack.push(value),
        }
        self.integers += 1;
    }

    /// Adds the bits of a `double`, or those of a `float` in the low half.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.floats) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.floats += 1;
    }

    /// Makes the call.
    ///
    /// # Safety
    /// `function` is the address of a C function that takes these arguments.
    #[inline]
    pub unsafe fn call(&mut self, function: usize) -> Returned {
        // SAFETY: the caller's contract.
        unsafe { trampoline(&mut self.registers, self.stack.as_ptr(), self.stack.len(), function) };
        Returned { integer: self.registers.integers[0], float: self.registers.floats[0] }
    }
}

/// Loads `registers`, copies `words` words from `stack`, calls, and leaves the result in the first registers.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn trampoline(registers: &mut Registers, stack: *const u64, words: usize, function: usize) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rdi",
        "mov r10, rdi",
        "mov r11, rcx",
        "lea rax, [rdx * 8]",
        "sub rsp, rax",
        "and rsp, -16",
        "jmp 3f",
        "2: mov rax, [rsi + rdx * 8]",
        "mov [rsp + rdx * 8], rax",
        "3: sub rdx, 1",
        "jae 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, [r10 + 64 + 8 * \\n]",
        ".endr",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        "call r11",
        "mov rdi, [rbp - 8]",
        "mov [rdi], rax",
        "movq [rdi + 64], xmm0",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Loads `registers`, copies `words` words from `stack`, calls, and leaves the result in the first registers.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn trampoline(registers: &mut Registers, stack: *const u64, words: usize, function: usize) {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -32]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 32",
        ".cfi_offset x29, -32",
        ".cfi_offset x30, -24",
        "str x0, [x29, 16]",
        "mov x9, x0",
        "mov x10, x3",
        "sub x11, x29, x2, lsl 3",
        "and sp, x11, -16",
        "b 3f",
        "2: ldr x11, [x1, x2, lsl 3]",
        "str x11, [sp, x2, lsl 3]",
        "3: subs x2, x2, 1",
        "b.hs 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "ldr x\\n, [x9, 8 * \\n]",
        "ldr d\\n, [x9, 64 + 8 * \\n]",
        ".endr",
        "blr x10",
        "ldr x9, [x29, 16]",
        "str x0, [x9]",
        "str d0, [x9, 64]",
        "mov sp, x29",
        "ldp x29, x30, [sp], 32",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
    )
}

#[cfg(test)]
mod tests {
    use super::NativeCall;

    #[rustfmt::skip]
    extern "C" fn digits(
        a: i64, b: f32, c: i32, d: f64, e: i8, f: f64, g: i64, h: f64, i: i64, j: f64, k: i64, l: f64,
        m: i64, n: f64, o: i64, p: f64, q: i32, r: f32, s: i64,
    ) -> f64 {
        let integers = [a, c.into(), e.into(), g, i, k, m, o, q.into(), s].into_iter().fold(0, |x, y| x * 10 + y);
        assert_eq!(integers, 123_456_789);
        [b.into(), d, f, h, j, l, n, p, r.into()].into_iter().fold(0.0, |x, y| x * 10.0 + y)
    }

    #[test]
    fn arguments_overflow_both_kinds_of_register_in_order() {
        let mut call = NativeCall::default();
        call.push_integer(0);
        for digit in 1..=9_u8 {
            let is_single = digit == 1 || digit == 9;
            call.push_float(if is_single {
                f32::from(digit).to_bits().into()
            } else {
                f64::from(digit).to_bits()
            });
            call.push_integer(digit.into());
        }
        // SAFETY: those are its arguments.
        let returned = unsafe { call.call(digits as *const () as usize) };
        assert_eq!(f64::from_bits(returned.float), 123_456_789.0);
    }
}
