//! The stub through which compiled code calls C.
//!
//! Compiled code puts the arguments where the C function wants them. A [`Gate`] gets those registers as the
//! parameters of a Rust function, and passes them on with [`Registers::call`], so most are never touched.
//!
//! Compiled code cannot call the function itself: a safepoint may swap a return address into compiled code, which
//! is sound only if the thread has to come back into the VM before it uses that address.

use std::arch::naked_asm;

use super::compiled::{FrameRecord, Handler, adapter_stub};
use super::native_call::Registers;

/// What a [`stub`] calls.
pub trait Gate {
    /// Where the thread has 32 bits that are zero unless the call has failed.
    const FAILURE_OFFSET: usize;
    /// What then takes over, as if compiled code had called it.
    type OnFailure: Handler;

    /// Makes the call, and gives what goes in the result registers. The caller's stack arguments follow `link`.
    ///
    /// # Safety
    /// Only the stub calls this, with the way back to compiled code and the content of the thread register.
    unsafe fn pass(registers: Registers, link: *mut FrameRecord, thread: *mut ()) -> Returned;
}

/// The bits for the two registers that a result can be in.
#[repr(C)]
pub struct Returned {
    /// An integer or pointer.
    pub integer: u64,
    /// A `float` or `double`.
    pub float: u64,
}

impl From<Registers> for Returned {
    #[inline]
    fn from(registers: Registers) -> Self {
        Self { integer: registers.result(false), float: registers.result(true) }
    }
}

macro_rules! entry {
    ($($integer:ident)*; $($float:ident)*) => {
        /// The registers are full, so the last two parameters are on the stack.
        unsafe extern "C" fn entry<G: Gate>(
            $($integer: u64,)* $($float: f64,)* link: *mut FrameRecord, thread: *mut (),
        ) -> Returned {
            let registers = Registers { integers: [$($integer),*], floats: [$($float),*], result_address: 0 };
            // SAFETY: only the stub calls this.
            unsafe { G::pass(registers, link, thread) }
        }
    };
}

#[cfg(target_arch = "x86_64")]
entry!(rdi rsi rdx rcx r8 r9; xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7);
#[cfg(target_arch = "aarch64")]
entry!(x0 x1 x2 x3 x4 x5 x6 x7; d0 d1 d2 d3 d4 d5 d6 d7);

/// Stands in for a function with the compiled convention, whatever its signature.
///
/// # Safety
/// Only compiled code calls it.
#[unsafe(naked)]
pub unsafe extern "C" fn stub<G: Gate>() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rbp; mov rbp, rsp; push r15; push rbp",
        "call {entry}",
        "movq xmm0, rdx; add rsp, 16; pop rbp",
        "cmp dword ptr [r15 + {failure}], 0; jne {on_failure}",
        "ret",
        entry = sym entry::<G>,
        failure = const G::FAILURE_OFFSET,
        on_failure = sym adapter_stub::<G::OnFailure>,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x29, x30, [sp, -16]!; mov x29, sp; stp x29, x21, [sp, -16]!",
        "bl {entry}",
        "fmov d0, x1; mov sp, x29; ldp x29, x30, [sp], 16",
        "ldr w16, [x21, {failure}]; cbnz w16, 2f",
        "ret",
        "2: b {on_failure}",
        entry = sym entry::<G>,
        failure = const G::FAILURE_OFFSET,
        on_failure = sym adapter_stub::<G::OnFailure>,
    );
}

#[cfg(test)]
mod tests {
    use super::super::compiled::{self, Arguments, CallOut};
    use super::super::native_call::INTEGER_REGISTERS;
    use super::*;

    /// Adds the last register of each kind to the first stack word. Its thread is just the word that tells of failure.
    struct Sum;

    impl Gate for Sum {
        const FAILURE_OFFSET: usize = 0;
        type OnFailure = Self;

        unsafe fn pass(registers: Registers, link: *mut FrameRecord, _: *mut ()) -> Returned {
            // SAFETY: the test passes a word on the stack.
            let stacked = unsafe { link.add(1).cast::<u64>().read() };
            let sum = registers.integers[INTEGER_REGISTERS - 1] + registers.floats[7] as u64 + stacked;
            Returned { integer: sum, float: sum + 1 }
        }
    }

    impl Handler for Sum {
        unsafe extern "C" fn handle(call: *mut CallOut, _: *mut ()) {
            // SAFETY: the stub lends its frame.
            unsafe { (*call).set_result(7) };
        }
    }

    #[test]
    fn a_gate_sees_the_arguments_and_a_failure_goes_to_its_handler() {
        for (mut failure, is_float, expected) in [(0_u32, false, 321), (0, true, 322), (1, false, 7)] {
            let mut arguments = Arguments::default();
            (0..INTEGER_REGISTERS).for_each(|_| arguments.push(300, false));
            (0..8).for_each(|_| arguments.push(20_f64.to_bits(), true));
            arguments.push(1, false);
            let (entry, thread) = (stub::<Sum> as *const () as usize, (&raw mut failure).cast());
            // SAFETY: the stub has the compiled convention.
            assert_eq!(unsafe { compiled::call(entry, thread, &mut arguments, is_float) }, expected);
        }
    }
}
