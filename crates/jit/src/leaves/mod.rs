//! The C functions that compiled code calls. None reaches a safepoint, so a reference is good for
//! the whole call. The optimiser has made the checks that each [`Leaf`] leaves to its caller.

mod arrays;
mod big_integers;
mod classes;
mod digests;
pub mod locks;

use heap::ObjectRef;
use optimizer::ir::{Kernel, Kind, Leaf};
use os::blocks;
use runtime::objects::Primitive;
use runtime::{Cx, Raw, Thread, vm};

pub use self::classes::is_subtype;

// A reference is passed as its 32 bits, with zero for `None`.
const _: () =
    assert!(size_of::<Option<Raw<'_>>>() == size_of::<u32>() && size_of::<ObjectRef>() == size_of::<u32>());

/// The address of a leaf's function.
pub fn address(leaf: Leaf) -> usize {
    let function = match leaf {
        Leaf::FloatRemainder => float_remainder as *const (),
        Leaf::DoubleRemainder => double_remainder as *const (),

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
        Leaf::IndexOfByte => arrays::index_of_byte as *const (),
        Leaf::CountPositives => arrays::count_positives as *const (),
        Leaf::Inflate => arrays::inflate as *const (),
        Leaf::Compress => arrays::compress as *const (),
        Leaf::HashElements(Kind::Boolean) => arrays::hash::<u8> as *const (),
        Leaf::HashElements(Kind::Byte) => arrays::hash::<i8> as *const (),
        Leaf::HashElements(Kind::Char) => arrays::hash::<u16> as *const (),
        Leaf::HashElements(Kind::Short) => arrays::hash::<i16> as *const (),
        Leaf::HashElements(_) => arrays::hash::<i32> as *const (),

        Leaf::Kernel(Kernel::Md5) => digests::md5 as *const (),
        Leaf::Kernel(Kernel::Sha1) => digests::sha1 as *const (),
        Leaf::Kernel(Kernel::Sha256) => digests::sha256 as *const (),
        Leaf::Kernel(Kernel::Sha512) => digests::sha512 as *const (),
        Leaf::Kernel(Kernel::Crc32) => digests::crc32 as *const (),
        Leaf::Kernel(Kernel::Crc32c) => digests::crc32c as *const (),
        Leaf::Kernel(Kernel::Multiply) => big_integers::multiply as *const (),
        Leaf::Kernel(Kernel::Square) => big_integers::square as *const (),
        Leaf::Kernel(Kernel::MontgomeryMultiply) => big_integers::montgomery_multiply as *const (),
        Leaf::Kernel(Kernel::MontgomerySquare) => big_integers::montgomery_square as *const (),
        Leaf::Kernel(Kernel::SortInts) => arrays::sort::<i32> as *const (),
        Leaf::Kernel(Kernel::SortLongs) => arrays::sort::<i64> as *const (),
    };
    function as usize
}

/// What a [`Leaf::Kernel`] returns: the result of `work`, or -1 if that declines.
fn kernel(work: impl FnOnce() -> Option<u32>) -> i64 {
    work().map_or(-1, i64::from)
}

/// Some elements of an array of primitives, if it has them.
fn range<T: Primitive>(array: Option<Raw<'_>>, start: i32, length: i32) -> Option<&[T]> {
    array?.elements().get(usize::try_from(start).ok()?..)?.get(..usize::try_from(length).ok()?)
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
    // SAFETY: this is the calling thread, which lent its context to the compiled code.
    unsafe { Cx::of(Thread::current()?) }.try_clone(original)
}
