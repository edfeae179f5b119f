//! The crossings between Rust and compiled code.
//!
//! # The compiled convention
//!
//! Arguments and results are where the platform's C convention puts them, and every frame starts
//! with the usual record of frame pointer and return address. One register always holds the current
//! thread. **Compiled code keeps no value in a register across a call.** So a frame can be resumed
//! from nothing but its frame pointer, its stack pointer and an address, and unwinding or
//! discarding frames restores no registers. [`call`] saves Rust's callee-saved registers once.
//!
//! # Calling out
//!
//! Compiled code reaches Rust through a stub, which saves registers in a [`CallOut`] and passes it to
//! a [`Handler`]. The handler then returns normally, or picks another frame to continue in with
//! [`CallOut::continue_at`]. That is all the machinery that exceptions and deoptimisation need.

#[cfg_attr(target_arch = "x86_64", path = "compiled/x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "compiled/aarch64.rs")]
mod machine;

pub use machine::{adapter_stub, flush_instruction_cache, interface_stub, preserving_stub, veneer};
use smallvec::SmallVec;

/// The bytes of a [`veneer`].
pub const VENEER_SIZE: usize = 16;
const FLOAT_ARGUMENTS: usize = 8;

/// What a stub calls.
pub trait Handler {
    /// Serves a call from compiled code.
    ///
    /// # Safety
    /// Only a stub calls this, with its own frame and the content of the thread register.
    unsafe extern "C" fn handle(call: *mut CallOut, thread: *mut ());
}

/// Where [`interface_stub`] finds things, as byte offsets. All addresses involved have 32 bits.
///
/// The table is a mask, four bytes of padding, and then pairs of key and target. It is probed
/// linearly from the key's hash, and an empty pair has the key 0.
pub trait DispatchLayout {
    /// The bits of an object's first word that are the address of its class.
    const CLASS_MASK: u32;
    /// The address of the table, in a class.
    const CLASS_TABLE: usize;
    /// The hash, in a method.
    const METHOD_HASH: usize;
    /// The address to call, in a method.
    const METHOD_ENTRY: usize;
}

/// What a frame pointer points at: how to get back to the caller.
#[derive(Debug)]
#[repr(C)]
pub struct FrameRecord {
    /// The caller's frame pointer.
    pub fp: usize,
    /// The return address.
    pub pc: usize,
}

/// The frame of a stub. The caller's stack arguments follow it.
#[repr(C)]
pub struct CallOut {
    /// Whole vector registers, the argument registers first.
    floats: [[u64; 2]; machine::SAVED_FLOATS],
    /// General registers, the argument registers first.
    ints: [u64; machine::SAVED_INTS],
    /// If not zero, the stub sets the stack pointer to this and jumps, instead of returning.
    continuation_sp: usize,
    /// The way back to the compiled code that called.
    pub record: FrameRecord,
}

const _: () = assert!(size_of::<CallOut>().is_multiple_of(16));

impl CallOut {
    /// Reads the arguments in order.
    ///
    /// # Safety
    /// `call` is a stub's frame, and the reader is asked only for arguments that were passed.
    #[inline]
    pub unsafe fn arguments(call: *const CallOut) -> ArgumentReader {
        ArgumentReader { call, ints: 0, floats: 0, stack: 0 }
    }

    /// The bits of one of the first four integer arguments.
    pub fn int_argument(&self, index: usize) -> u64 {
        self.ints[..4][index]
    }

    /// A register that [`preserving_stub`] has saved, and will restore: a general one by its number in instructions,
    /// or the low half of a vector register by 16 plus that.
    pub fn register(&mut self, number: u8) -> &mut u64 {
        match usize::from(number) {
            number @ ..16 => &mut self.ints[machine::SAVED_ORDER[number]],
            number => &mut self.floats[number - 16][0],
        }
    }

    /// What the result register of one kind held when the stub was entered.
    pub fn result(&self, float: bool) -> u64 {
        if float { self.floats[0][0] } else { self.ints[machine::RESULT] }
    }

    /// Puts `bits` in both the integer and the floating-point result register.
    pub fn set_result(&mut self, bits: u64) {
        self.ints[machine::RESULT] = bits;
        self.floats[0][0] = bits;
    }

    /// Makes the stub continue in an older frame. Only the result registers arrive there.
    ///
    /// # Safety
    /// The three must describe a point in a frame of this stack, with only compiled frames between.
    pub unsafe fn continue_at(&mut self, fp: usize, sp: usize, pc: usize) {
        self.record = FrameRecord { fp, pc };
        self.continuation_sp = sp;
    }
}

/// A cursor over the arguments of a call from compiled code.
pub struct ArgumentReader {
    call: *const CallOut,
    ints: usize,
    floats: usize,
    stack: usize,
}

impl ArgumentReader {
    /// The next argument, which is a float or is not. Bits beyond its width are undefined.
    #[inline]
    pub fn next(&mut self, float: bool) -> u64 {
        // SAFETY: by the contract of `CallOut::arguments`, the frame and this argument exist.
        unsafe {
            if float && self.floats < FLOAT_ARGUMENTS {
                self.floats += 1;
                (*self.call).floats[self.floats - 1][0]
            } else if !float && self.ints < machine::INT_ARGUMENTS {
                self.ints += 1;
                (*self.call).ints[self.ints - 1]
            } else {
                self.stack += 1;
                self.call.add(1).cast::<u64>().add(self.stack - 1).read()
            }
        }
    }
}

/// The argument registers on the way into compiled code; the first of each kind holds the result after.
#[derive(Default)]
#[repr(C)]
struct Registers {
    ints: [u64; machine::INT_ARGUMENTS],
    floats: [u64; FLOAT_ARGUMENTS],
}

/// The arguments of a call into compiled code.
#[derive(Default)]
pub struct Arguments {
    registers: Registers,
    ints: usize,
    floats: usize,
    stack: SmallVec<[u64; 8]>,
}

impl Arguments {
    /// Adds an argument, which is a float or is not.
    #[inline]
    pub fn push(&mut self, bits: u64, float: bool) {
        if float && self.floats < FLOAT_ARGUMENTS {
            self.registers.floats[self.floats] = bits;
            self.floats += 1;
        } else if !float && self.ints < machine::INT_ARGUMENTS {
            self.registers.ints[self.ints] = bits;
            self.ints += 1;
        } else {
            self.stack.push(bits);
        }
    }
}

/// Calls compiled code, and gives the bits of its result, which is a float or is not.
///
/// # Safety
/// `entry` is code with the compiled convention that takes these arguments and this thread.
#[inline]
pub unsafe fn call(entry: usize, thread: *mut (), arguments: &mut Arguments, float: bool) -> u64 {
    let Arguments { registers, stack, .. } = arguments;
    // SAFETY: the caller vouches for the code, and the trampoline reads only `stack.len()` words.
    unsafe { machine::trampoline(entry, thread, registers, stack.as_ptr(), stack.len()) };
    if float { registers.floats[0] } else { registers.ints[0] }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Weighs ten integers and ten doubles, passed alternately, so that both kinds overflow to the stack.
    struct Weigh;

    impl Handler for Weigh {
        unsafe extern "C" fn handle(call: *mut CallOut, thread: *mut ()) {
            // SAFETY: the test passes these twenty arguments.
            let mut arguments = unsafe { CallOut::arguments(call) };
            let digits = (0..10).map(|_| arguments.next(false) + f64::from_bits(arguments.next(true)) as u64);
            let number = digits.fold(thread as u64, |number, digit| number * 10 + digit);
            // SAFETY: the stub lends its frame.
            unsafe { (*call).set_result(number) };
        }
    }

    /// Returns to the caller by the path that unwinding takes.
    struct Jump;

    impl Handler for Jump {
        unsafe extern "C" fn handle(call: *mut CallOut, _thread: *mut ()) {
            // SAFETY: the continuation is the stub's own caller.
            unsafe {
                (*call).set_result((*call).int_argument(0) + 1);
                (*call).continue_at((*call).record.fp, call.add(1) as usize, (*call).record.pc);
            }
        }
    }

    #[test]
    fn arguments_cross_both_ways_in_order() {
        for stub in [adapter_stub::<Weigh> as *const (), preserving_stub::<Weigh> as *const ()] {
            let mut arguments = Arguments::default();
            for digit in 0..10u64 {
                arguments.push(digit / 2, false);
                arguments.push((digit.div_ceil(2) as f64).to_bits(), true);
            }
            // SAFETY: a stub has the compiled convention.
            let result = unsafe { call(stub as usize, 7 as *mut (), &mut arguments, false) };
            assert_eq!(result, 70_123_456_789);
        }
    }

    #[test]
    fn a_handler_can_choose_where_to_continue() {
        for stub in [adapter_stub::<Jump> as *const (), preserving_stub::<Jump> as *const ()] {
            let mut arguments = Arguments::default();
            arguments.push(41, false);
            // SAFETY: a stub has the compiled convention.
            assert_eq!(unsafe { call(stub as usize, std::ptr::null_mut(), &mut arguments, true) }, 42);
        }
    }
}
