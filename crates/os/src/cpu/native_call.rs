//! Calling a C function whose signature is known only at run time.
//!
//! Both CPUs place scalars alike: integers and floats each fill their own registers, and what is left goes on
//! the stack in order, a word each. The class library takes structures apart into such scalars.

use std::arch::{asm, naked_asm};

use smallvec::SmallVec;

/// How many integers and pointers are passed in registers.
pub const INTEGER_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };
/// How many floats are passed in registers.
pub const FLOAT_REGISTERS: usize = 8;

/// The argument registers before a call, and the result registers after it, each kind in the order of its use.
/// Bits beyond a value's type are arbitrary.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Registers {
    /// A `float` is in the low bits of one.
    pub floats: [f64; FLOAT_REGISTERS],
    /// Integers and pointers.
    pub integers: [u64; INTEGER_REGISTERS],
    /// On aarch64, the address at which the callee builds a large result.
    pub result_address: u64,
}

impl Registers {
    /// The bits of a result that fits one register, and is a float or is not.
    #[inline]
    pub fn result(&self, is_float: bool) -> u64 {
        if is_float { self.floats[0].to_bits() } else { self.integers[0] }
    }

    /// Calls a function with these registers, and these words on the stack. Once this is inlined, a value that
    /// is in its register already stays there.
    ///
    /// # Safety
    /// `function` is the address of a C function that takes these arguments. It may be variadic.
    #[inline(always)]
    pub unsafe fn call(&mut self, function: usize, stack: &[u64]) {
        let (integers, floats) = (&mut self.integers, &mut self.floats);
        #[cfg(target_arch = "x86_64")]
        macro_rules! call {
            ($instruction:literal $(, $($operand:tt)+)?) => {{
                let (first, second);
                asm!(
                    $instruction, $($($operand)+,)? in("r11") function,
                    // A variadic function wants an upper bound of the float registers in use.
                    inout("rax") FLOAT_REGISTERS as u64 => first,
                    in("rdi") integers[0], in("rsi") integers[1], inout("rdx") integers[2] => second,
                    in("rcx") integers[3], in("r8") integers[4], in("r9") integers[5],
                    inout("xmm0") floats[0], inout("xmm1") floats[1], in("xmm2") floats[2], in("xmm3") floats[3],
                    in("xmm4") floats[4], in("xmm5") floats[5], in("xmm6") floats[6], in("xmm7") floats[7],
                    clobber_abi("C"),
                );
                (integers[0], integers[1]) = (first, second);
            }};
        }
        #[cfg(target_arch = "aarch64")]
        macro_rules! call {
            ($instruction:literal $(, $($operand:tt)+)?) => {
                asm!(
                    $instruction, $($($operand)+,)? in("x11") function, in("x8") self.result_address,
                    inout("x0") integers[0], inout("x1") integers[1], in("x2") integers[2], in("x3") integers[3],
                    in("x4") integers[4], in("x5") integers[5], in("x6") integers[6], in("x7") integers[7],
                    inout("v0") floats[0], inout("v1") floats[1], inout("v2") floats[2], inout("v3") floats[3],
                    in("v4") floats[4], in("v5") floats[5], in("v6") floats[6], in("v7") floats[7],
                    clobber_abi("C"),
                )
            };
        }
        let (words, count) = (stack.as_ptr(), stack.len());
        // SAFETY: the caller's contract, and the stack is aligned for a call.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            match count {
                0 => call!("call r11"),
                _ => call!("call {}", sym call_with_stack, in("r10") words, inout("r12") count => _),
            }
            #[cfg(target_arch = "aarch64")]
            match count {
                0 => call!("blr x11"),
                _ => call!("bl {}", sym call_with_stack, in("x10") words, in("x12") count),
            }
        }
    }
}

/// The arguments of one call, in the order in which they are added.
#[derive(Default)]
pub struct NativeCall {
    registers: Registers,
    integers: usize,
    floats: usize,
    stack: SmallVec<[u64; 8]>,
}

impl NativeCall {
    /// Adds a pointer, or an integer that is extended to at least 32 bits.
    #[inline]
    pub fn push_integer(&mut self, value: u64) {
        match self.registers.integers.get_mut(self.integers) {
            Some(register) => *register = value,
            None => self.stack.push(value),
        }
        self.integers += 1;
    }

    /// Adds the bits of a `double`, or those of a `float` in the low half.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.floats) {
            Some(register) => *register = f64::from_bits(bits),
            None => self.stack.push(bits),
        }
        self.floats += 1;
    }

    /// The integer registers and the stack words so far.
    pub fn words(&self) -> (&[u64; INTEGER_REGISTERS], &[u64]) {
        (&self.registers.integers, &self.stack)
    }

    /// Makes the call, and gives the bits of its result, which is a float or is not.
    ///
    /// # Safety
    /// As for [`Registers::call`].
    #[inline]
    pub unsafe fn call(&mut self, function: usize, is_float: bool) -> u64 {
        // SAFETY: the caller's contract.
        unsafe { self.registers.call(function, &self.stack) };
        self.registers.result(is_float)
    }
}

/// Copies `r12` words, at least one, from `r10` to the stack, and calls `r11`.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn call_with_stack() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "test r12, 1; jz 2f; push rax",
        "2: push qword ptr [r10 + 8 * r12 - 8]; dec r12; jnz 2b",
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Copies `x12` words, at least one, from `x10` to the stack, and calls `x11`.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn call_with_stack() {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -16]!; mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "sub x9, x29, x12, lsl 3; and sp, x9, -16",
        "2: subs x12, x12, 1; ldr x9, [x10, x12, lsl 3]; str x9, [sp, x12, lsl 3]; b.ne 2b",
        "blr x11",
        "mov sp, x29; ldp x29, x30, [sp], 16",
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
        let returned = unsafe { call.call(digits as *const () as usize, true) };
        assert_eq!(f64::from_bits(returned), 123_456_789.0);
    }
}
