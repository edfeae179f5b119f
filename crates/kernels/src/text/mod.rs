//! Scanning, comparing, hashing and recoding short or long runs of bytes and UTF-16 units.
//!
//! Most strings are shorter than a vector. With AVX-512 a mask makes one step of any such run, so no branch depends
//! on its length. Other processors run loops that LLVM vectorises.

#[cfg(target_arch = "x86_64")]
mod masked;
mod portable;

/// A byte or a UTF-16 unit.
pub trait Unit: bytemuck::Pod + Eq + Into<u16> {}

impl Unit for u8 {}
impl Unit for u16 {}

/// What can be hashed.
pub trait Element: Copy + Into<i32> {
    /// Whether it is widened with its sign.
    const IS_SIGNED: bool;
}

macro_rules! elements {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            const IS_SIGNED: bool = Self::MIN != 0;
        }
    )*};
}

elements!(u8, i8, u16, i16, i32);

macro_rules! functions {
    ($($(#[$meta:meta])* fn $name:ident $(<$T:ident: $bound:path>)? ($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$meta])*
        #[inline(always)]
        pub fn $name $(<$T: $bound>)? ($($arg: $ty),*) $(-> $result)? {
            #[cfg(target_arch = "x86_64")]
            if crate::dispatch::has_avx512() {
                // SAFETY: the processor has the instructions.
                return unsafe { masked::$name($($arg),*) };
            }
            portable::$name($($arg),*)
        }
    )*};
}

functions! {
    /// The index of the first byte in which two runs differ, or else the shorter's length.
    fn mismatch(a: &[u8], b: &[u8]) -> usize;
    /// How many bytes come before the first that is not ASCII.
    fn count_ascii(bytes: &[u8]) -> usize;
    /// Where `part`, which is not empty, first occurs.
    fn find<U: Unit>(text: &[U], part: &[U]) -> Option<usize>;
    /// Widens as many bytes as there is room for.
    fn widen(bytes: &[u8], units: &mut [u16]);
    /// Narrows units up to the first above the limit, which is 127 or 255, and says how many.
    fn narrow(units: &[u16], bytes: &mut [u8], limit: u16) -> usize;
    /// Folds `31 * hash + element` over the elements.
    fn hash<E: Element>(elements: &[E], initial: i32) -> i32;
}

/// The powers of 31, from the 63rd down.
const POWERS: [i32; 64] = {
    let (mut powers, mut index) = ([1_i32; 64], 63);
    while index > 0 {
        powers[index - 1] = powers[index].wrapping_mul(31);
        index -= 1;
    }
    powers
};

crate::dispatch::widest! {
    /// Sets every element.
    pub fn fill<T: Copy>(elements: &mut [T], value: T) {
        elements.fill(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the function that the processor runs, and the portable one.
    macro_rules! both {
        ($name:ident($($arg:expr),*), $expected:expr) => {
            assert_eq!(($name($($arg),*), portable::$name($($arg),*)), ($expected, $expected))
        };
    }

    #[test]
    fn scans_find_the_first_hit_at_every_position() {
        for (length, hit) in (0..150).flat_map(|length| (0..=length).map(move |hit| (length, hit))) {
            let bytes: Vec<_> = (0..length).map(|index| if index < hit { 1 } else { 200 }).collect();
            let (mut units, mut again) = (vec![0; length], vec![0; length]);
            widen(&bytes, &mut units);
            assert!(units.iter().copied().eq(bytes.iter().map(|&byte| byte.into())));
            both!(mismatch(&bytes, &vec![1; length]), hit);
            both!(count_ascii(&bytes), hit);
            both!(narrow(&units, &mut again, 127), hit);
            assert!(again[..hit] == bytes[..hit] && again[hit..].iter().all(|&byte| byte == 0));
            both!(narrow(&units, &mut again, 255), length);
            both!(find(&bytes, &[200]), (hit < length).then_some(hit));
            both!(find(&units, &[1, 1, 200]), (2..length).contains(&hit).then(|| hit - 2));
            both!(find(&bytes, &[1, 7, 200]), None);
        }
    }

    #[test]
    fn a_unit_is_not_found_across_two() {
        both!(find(&[0x0100_u16, 0x0002, 0x0201], &[0x0201]), Some(2));
    }

    #[test]
    fn hashes_are_those_of_java() {
        fn check<E: Element>(convert: fn(i32) -> E) {
            let elements: Vec<_> = (0..300).map(|_| convert(fastrand::i32(..))).collect();
            for part in (0..elements.len()).map(|length| &elements[..length]) {
                let expected =
                    part.iter().fold(7_i32, |hash, &next| hash.wrapping_mul(31).wrapping_add(next.into()));
                both!(hash(part, 7), expected);
            }
        }
        check(|bits| bits as u8);
        check(|bits| bits as i8);
        check(|bits| bits as u16);
        check(|bits| bits as i16);
        check(|bits| bits);
    }
}
