//! Choosing instructions at run time.

/// Whether the processor has AVX-512 as Ice Lake and Zen 4 do. Earlier ones slow their clocks for it.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512vbmi2")
}

/// Defines functions that are compiled once for each generation of vector instructions, and run the widest.
macro_rules! widest {
    ($($(#[$meta:meta])* $vis:vis fn $name:ident $(<$T:ident: $bound:path>)? ($($arg:ident: $ty:ty),* $(,)?)
        $(-> $result:ty)? $body:block)*) => {$(
        $(#[$meta])*
        #[inline]
        $vis fn $name $(<$T: $bound>)? ($($arg: $ty),*) $(-> $result)? {
            #[inline(always)]
            fn portable $(<$T: $bound>)? ($($arg: $ty),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512vbmi2,avx512vl,avx512dq,bmi1,bmi2")]
                fn avx512 $(<$T: $bound>)? ($($arg: $ty),*) $(-> $result)? {
                    portable($($arg),*)
                }

                #[target_feature(enable = "avx2,bmi1,bmi2")]
                fn avx2 $(<$T: $bound>)? ($($arg: $ty),*) $(-> $result)? {
                    portable($($arg),*)
                }

                if $crate::dispatch::has_avx512() {
                    // SAFETY: every processor with that has the rest.
                    return unsafe { avx512($($arg),*) };
                } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
                    // SAFETY: as above.
                    return unsafe { avx2($($arg),*) };
                }
            }
            portable($($arg),*)
        }
    )*};
}
pub(crate) use widest;
