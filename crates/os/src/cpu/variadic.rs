//! Defining C functions that take `...`, which stable Rust cannot do.
//!
//! The entry is a naked function. It saves the argument registers, builds the platform's `va_list` in its
//! frame, and calls the function's `v` form, whose result it leaves untouched.

/// C's `va_list`. On both CPUs a function that takes one takes `&mut VaList`.
#[cfg(target_arch = "x86_64")]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved: *const u64,
}

/// C's `va_list`. On both CPUs a function that takes one takes `&mut VaList`.
#[cfg(target_arch = "aarch64")]
#[repr(C)]
pub struct VaList {
    stack: *const u64,
    integers_end: *const u64,
    floats_end: *const u64,
    integer_offset: i32,
    float_offset: i32,
}

#[cfg(target_arch = "x86_64")]
impl VaList {
    const INTEGERS_END: u32 = 6 * 8;
    const FLOATS_END: u32 = Self::INTEGERS_END + 8 * 16;

    fn next_register(&mut self, is_float: bool) -> Option<*const u64> {
        let (offset, end, size) = match is_float {
            true => (&mut self.float_offset, Self::FLOATS_END, 16),
            false => (&mut self.integer_offset, Self::INTEGERS_END, 8),
        };
        (*offset < end)
            .then(|| self.saved.wrapping_byte_add(std::mem::replace(offset, *offset + size) as usize))
    }
}

#[cfg(target_arch = "aarch64")]
impl VaList {
    fn next_register(&mut self, is_float: bool) -> Option<*const u64> {
        let (offset, end, size) = match is_float {
            true => (&mut self.float_offset, self.floats_end, 16),
            false => (&mut self.integer_offset, self.integers_end, 8),
        };
        (*offset < 0).then(|| end.wrapping_byte_offset(std::mem::replace(offset, *offset + size) as isize))
    }
}

impl VaList {
    /// A copy that is read independently: `va_copy`.
    pub fn duplicate(&self) -> Self {
        Self { ..*self }
    }

    /// The bits of the next argument: a `double`, or else an integer or pointer. Above an `int` they are arbitrary.
    ///
    /// # Safety
    /// There is a next argument, of that kind.
    #[inline]
    pub unsafe fn next_word(&mut self, is_float: bool) -> u64 {
        let place = self.next_register(is_float).unwrap_or_else(|| {
            let place = self.stack;
            self.stack = place.wrapping_add(1);
            place
        });
        // SAFETY: the caller's contract.
        unsafe { place.read() }
    }
}

/// The body of a naked function that takes `$named` integers or pointers (2 to 4) and then `...`. It calls
/// `$target` with the named arguments and a [`VaList`] of the rest.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! forward_variadic {
    (2, $target:path) => { $crate::forward_variadic!(2, "rdx", $target) };
    (3, $target:path) => { $crate::forward_variadic!(3, "rcx", $target) };
    (4, $target:path) => { $crate::forward_variadic!(4, "r8", $target) };
    ($named:literal, $list:literal, $target:path) => {
        // The frame: 176 bytes of saved registers, then the list.
        ::std::arch::naked_asm!(
            ".cfi_startproc",
            "sub rsp, 200",
            ".cfi_def_cfa_offset 208",
            "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8",
            "mov [rsp + 40], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movaps [rsp + 48 + 16 * \\n], xmm\\n",
            ".endr",
            concat!("mov dword ptr [rsp + 176], 8 * ", $named),
            "mov dword ptr [rsp + 180], 48",
            "lea rax, [rsp + 208]",
            "mov [rsp + 184], rax",
            "mov [rsp + 192], rsp",
            concat!("lea ", $list, ", [rsp + 176]"),
            "call {target}",
            "add rsp, 200",
            ".cfi_def_cfa_offset 8",
            "ret",
            ".cfi_endproc",
            target = sym $target,
        )
    };
}

/// The body of a naked function that takes `$named` integers or pointers (2 to 4) and then `...`. It calls
/// `$target` with the named arguments and a [`VaList`] of the rest.
#[cfg(target_arch = "aarch64")]
#[macro_export]
macro_rules! forward_variadic {
    ($named:literal, $target:path) => {
        // The frame: its link, the list at 16, the float registers at 48, and the integer registers at 176.
        ::std::arch::naked_asm!(
            ".cfi_startproc",
            "stp x29, x30, [sp, -240]!",
            ".cfi_def_cfa_offset 240",
            ".cfi_offset x29, -240",
            ".cfi_offset x30, -232",
            "mov x29, sp",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "str q\\n, [sp, 48 + 16 * \\n]",
            "str x\\n, [sp, 176 + 8 * \\n]",
            ".endr",
            "add x9, sp, 240",
            "stp x9, x9, [sp, 16]",
            "add x9, sp, 176",
            "str x9, [sp, 32]",
            concat!("mov w9, 8 * ", $named, " - 64"),
            "mov w10, -128",
            "stp w9, w10, [sp, 40]",
            concat!("add x", $named, ", sp, 16"),
            "bl {target}",
            "ldp x29, x30, [sp], 240",
            ".cfi_def_cfa_offset 0",
            "ret",
            ".cfi_endproc",
            target = sym $target,
        )
    };
}

#[cfg(test)]
mod tests {
    use super::VaList;

    /// Reads `pairs` of an integer and a `double`, as the digits of a number that starts with `first`.
    extern "C" fn digits_v(first: u64, pairs: u64, list: &mut VaList) -> u64 {
        // SAFETY: the test passes that many pairs.
        let mut pair = || unsafe { list.next_word(false) * 10 + f64::from_bits(list.next_word(true)) as u64 };
        (0..pairs).fold(first, |number, _| number * 100 + pair())
    }

    #[unsafe(naked)]
    unsafe extern "C" fn digits() {
        forward_variadic!(2, digits_v)
    }

    #[test]
    fn arguments_come_from_registers_and_then_from_the_stack() {
        // SAFETY: that is the entry's signature, and the count is right.
        let number = unsafe {
            let digits: unsafe extern "C" fn(u64, u64, ...) -> u64 = std::mem::transmute(digits as *const ());
            let n = |n: u64| n;
            digits(
                7,
                9,
                n(1),
                9.0,
                n(2),
                8.0,
                n(3),
                7.0,
                n(4),
                6.0,
                n(5),
                5.0,
                n(6),
                4.0,
                n(7),
                3.0,
                n(8),
                2.0,
                n(9),
                1.0,
            )
        };
        assert_eq!(number, 7_192_837_465_564_738_291);
    }
}
