//! Which instructions this processor has.

/// Bits that are equal on two machines only if code that is compiled for one runs on the other.
#[cfg(target_arch = "x86_64")]
pub fn features() -> [u64; 6] {
    use std::arch::x86_64::__cpuid_count;
    let [basic, extended, of_amd] = [1, 7, 0x8000_0001].map(|leaf| __cpuid_count(leaf, 0));
    // The kernel may not save registers that the processor has.
    let usable = u32::from(is_x86_feature_detected!("avx")) + u32::from(is_x86_feature_detected!("avx512f"));
    [basic.ecx, basic.edx, extended.ebx, extended.ecx, of_amd.ecx, usable].map(u64::from)
}

/// Bits that are equal on two machines only if code that is compiled for one runs on the other.
#[cfg(target_arch = "aarch64")]
pub fn features() -> [u64; 2] {
    // SAFETY: `getauxval` has no preconditions.
    [libc::AT_HWCAP, libc::AT_HWCAP2].map(|word| unsafe { libc::getauxval(word) })
}
