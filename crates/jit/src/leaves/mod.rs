//! The C functions that compiled code calls. None reaches a safepoint, so a reference is good for
//! the whole call. The optimiser has made the checks that each [`Leaf`] leaves to its caller.

mod arrays;
mod big_integers;
mod ciphers;
mod classes;
mod digests;
mod encodings;
pub mod locks;
mod strings;

use heap::ObjectRef;
use kernels::math;
use optimizer::ir::{Elementary, Kernel, Kind, Leaf};
use os::blocks;
use runtime::metaspace::ClassKind;
use runtime::{Class, Cx, Raw, Thread, vm};

pub use self::classes::is_subtype;

// A reference is passed as its 32 bits, with zero for `None`.
const _: () =
    assert!(size_of::<Option<Raw<'_>>>() == size_of::<u32>() && size_of::<ObjectRef>() == size_of::<u32>());

/// A longer array is left to Java code, whose allocation knows every limit.
const MAX_NEW_LENGTH: u32 = 1 << 20;

/// The address of a leaf's function.
pub fn address(leaf: Leaf) -> usize {
    let function = match leaf {
        Leaf::FloatRemainder => float_remainder as *const (),
        Leaf::DoubleRemainder => double_remainder as *const (),
        Leaf::Math(Elementary::Sin) => math::sin as *const (),
        Leaf::Math(Elementary::Cos) => math::cos as *const (),
        Leaf::Math(Elementary::Tan) => math::tan as *const (),
        Leaf::Math(Elementary::Exp) => math::exp as *const (),
        Leaf::Math(Elementary::Log) => math::log as *const (),
        Leaf::Math(Elementary::Log10) => math::log10 as *const (),
        Leaf::Math(Elementary::Pow) => math::pow as *const (),

        Leaf::NanoTime => nano_time as *const (),
        Leaf::CurrentTimeMillis => current_time_millis as *const (),
        Leaf::TryClone => try_clone as *const (),
        Leaf::AllocateMemory => allocate_memory as *const (),
        Leaf::FreeMemory => free_memory as *const (),

        Leaf::IsInstance => classes::is_instance as *const (),
        Leaf::IsAssignableFrom => classes::is_assignable_from as *const (),
        Leaf::IsArray => classes::is_array as *const (),
        Leaf::IsInterface => classes::is_interface as *const (),
        Leaf::IsPrimitive => classes::is_primitive as *const (),
        Leaf::ReferenceArrayClass => classes::reference_array_class as *const (),

        Leaf::ArrayCopy => arrays::copy as *const (),
        Leaf::CopyContents => arrays::copy_contents as *const (),
        Leaf::CopyMemory => arrays::copy_memory as *const (),
        Leaf::SetMemory => arrays::set_memory as *const (),
        Leaf::Mismatch => arrays::mismatch as *const (),
        Leaf::BytesEqual => arrays::bytes_equal as *const (),
        Leaf::IndexOfByte => strings::index_of_byte as *const (),
        Leaf::CountPositives => strings::count_positives as *const (),
        Leaf::Inflate => strings::inflate as *const (),
        Leaf::Compress => strings::compress as *const (),
        Leaf::HashElements(Kind::Boolean) => arrays::hash::<u8> as *const (),
        Leaf::HashElements(Kind::Byte) => arrays::hash::<i8> as *const (),
        Leaf::HashElements(Kind::Char) => arrays::hash::<u16> as *const (),
        Leaf::HashElements(Kind::Short) => arrays::hash::<i16> as *const (),
        Leaf::HashElements(_) => arrays::hash::<i32> as *const (),

        Leaf::Kernel(kernel) => kernel_address(kernel),
    };
    function as usize
}

fn kernel_address(kernel: Kernel) -> *const () {
    macro_rules! functions {
        ($($($kernel:ident)|+ => $function:expr,)*) => {
            match kernel {
                $($(Kernel::$kernel)|+ => $function as *const (),)*
            }
        };
    }

    functions! {
        CompareLatin1 => strings::compare::<u8>,
        CompareUtf16 => strings::compare::<u16>,
        FindLatin1 => strings::find::<u8>,
        FindUtf16 => strings::find::<u16>,
        FindLatin1InUtf16 => strings::find_latin1_in_utf16,
        FindChar => strings::find_char,
        Utf16ToChars => strings::utf16_to_chars,
        CharsToUtf16 => strings::chars_to_utf16,
        Fill => arrays::fill,
        FillRange => arrays::fill_range,
        SortInts => arrays::sort::<i32>,
        SortLongs => arrays::sort::<i64>,
        SortFloats => arrays::sort::<f32>,
        SortDoubles => arrays::sort::<f64>,

        Add => big_integers::add,
        Subtract => big_integers::subtract,
        Multiply => big_integers::multiply,
        Square => big_integers::square,
        MontgomeryMultiply => big_integers::montgomery_multiply,
        MontgomerySquare => big_integers::montgomery_square,
        AddMultiple => big_integers::add_multiple,
        SubtractMultiple => big_integers::subtract_multiple,
        ShiftLeft => big_integers::shift_left,
        ShiftRight => big_integers::shift_right,
        DivideByWord => big_integers::divide_by_word,
        MultiplyP256 => big_integers::multiply_p256,

        EncodeBase64 => encodings::encode_base64,
        DecodeBase64 => encodings::decode_base64,
        Adler32 => encodings::adler32,
        Adler32OfMemory => encodings::adler32_of_memory,
        Crc32 => encodings::crc32,
        Crc32OfByte => encodings::crc32_of_byte,
        Crc32OfMemory => encodings::crc32_of_memory,
        Crc32c => encodings::crc32c,
        Crc32cOfMemory => encodings::crc32c_of_memory,

        DigestBlocks => digests::blocks,
        Md5 | Sha1 | Sha256 | Sha512 | Sha3 => digests::block,
        Keccak => digests::keccak,

        EncryptBlock => ciphers::block::<false>,
        DecryptBlock => ciphers::block::<true>,
        EncryptEcb => ciphers::ecb::<false>,
        DecryptEcb => ciphers::ecb::<true>,
        EncryptCbc => ciphers::cbc::<false>,
        DecryptCbc => ciphers::cbc::<true>,
        Ctr => ciphers::ctr,
        Ghash => ciphers::ghash,
        ChaCha20 => ciphers::chacha20,
        Xor => ciphers::xor,
        Poly1305 => ciphers::poly1305,
    }
}

/// An array that a kernel is given.
type Array<'a> = Option<Raw<'a>>;

/// What a [`Leaf::Kernel`] returns: the result of `work`, or -1 if that declines, which it does before it writes.
#[inline(always)]
fn kernel(work: impl FnOnce() -> Option<u32>) -> i64 {
    work().map_or(-1, i64::from)
}

/// The data of an array of primitives, as values of any type that is no larger than a `long`.
///
/// Nothing keeps two such slices apart, nor other threads from the array. Those get what they deserve; a kernel that
/// is given one array twice must decline, or be done with one slice before it takes the other.
#[inline(always)]
fn data<'a, T: bytemuck::Pod>(array: Array<'a>) -> Option<&'a mut [T]> {
    let (array, start) = (array?, heap::ARRAY_DATA_OFFSET);
    debug_assert!(array.class().kind == ClassKind::PrimitiveArray);
    let count = (array.element_offset(array.length()) - start) / size_of::<T>();
    // SAFETY: the method's descriptor says that it is such an array, and it cannot move meanwhile.
    Some(unsafe { std::slice::from_raw_parts_mut(array.pointer(start), count) })
}

/// Some of an array's [`data`], if it has them.
#[inline(always)]
fn range<'a, T: bytemuck::Pod>(array: Array<'a>, start: i32, length: i32) -> Option<&'a mut [T]> {
    data(array)?.get_mut(usize::try_from(start).ok()?..)?.get_mut(..usize::try_from(length).ok()?)
}

/// All of an array's [`data`], if it has just so many.
#[inline(always)]
fn exactly<'a, T: bytemuck::Pod, const N: usize>(array: Array<'a>) -> Option<&'a mut [T; N]> {
    data(array)?.try_into().ok()
}

/// The context of the calling thread, which has lent it to the compiled code.
#[inline]
fn context<'a>() -> &'a Cx {
    // SAFETY: as it says.
    unsafe { Cx::of(Thread::current().expect("compiled code runs attached")) }
}

/// A new array of zeros, unless that would take a collection.
fn new_array<'a>(class: Class, length: usize) -> Array<'a> {
    context().new_array_without_collecting(
        class,
        u32::try_from(length).ok().filter(|&length| length <= MAX_NEW_LENGTH)?,
    )
}

extern "C" fn float_remainder(a: f32, b: f32) -> f32 {
    a % b
}

extern "C" fn double_remainder(a: f64, b: f64) -> f64 {
    a % b
}

extern "C" fn nano_time() -> i64 {
    os::clock::monotonic().as_nanos() as i64
}

extern "C" fn current_time_millis() -> i64 {
    os::clock::since_epoch().as_millis() as i64
}

extern "C" fn allocate_memory(size: usize) -> usize {
    let is_plain = vm().flags.max_unsafe_memory_size == 0 && !blocks::is_next_sampled(size);
    // SAFETY: there is no old block.
    if is_plain { unsafe { blocks::reallocate(0, size) } } else { 0 }
}

unsafe extern "C" fn free_memory(address: usize) -> u32 {
    let is_plain = !blocks::may_be_marked(address);
    if is_plain {
        // SAFETY: the Java caller vouches for the block.
        unsafe { blocks::free(address) };
    }
    is_plain.into()
}

extern "C" fn try_clone(original: Raw<'_>) -> Option<Raw<'_>> {
    context().try_clone(original)
}
