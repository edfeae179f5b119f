//! Message digests and checksums, which the processor often has instructions for.

use runtime::objects::Primitive;
use runtime::{KnownField, Object, Raw};

use super::{kernel, range};

/// Runs a compression function on one block and the `state` array of a digest.
fn compress<Word: Primitive, const WORDS: usize, const BLOCK: usize>(
    state: Option<Raw<'_>>,
    input: Option<Raw<'_>>,
    offset: i32,
    function: fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
) -> i64 {
    kernel(|| {
        let mut words = state?.elements().try_into().ok()?;
        function(&mut words, range(input, offset, BLOCK as i32)?.as_chunks().0);
        state?.write_elements(0, &words);
        Some(0)
    })
}

macro_rules! digests {
    ($($name:ident: $class:literal, $function:path;)*) => {$(
        pub extern "C" fn $name(digest: Raw<'_>, input: Option<Raw<'_>>, offset: i32) -> i64 {
            static STATE: KnownField<Object> = KnownField::new(concat!("sun/security/provider/", $class), "state");
            compress(digest.get_ref(&STATE), input, offset, $function)
        }
    )*};
}

digests! {
    md5: "MD5", md5::block_api::compress;
    sha1: "SHA", sha1::block_api::compress;
    sha256: "SHA2", sha2::block_api::compress256;
    sha512: "SHA5", sha2::block_api::compress512;
}

pub extern "C" fn crc32(crc: u32, input: Option<Raw<'_>>, offset: i32, length: i32) -> i64 {
    kernel(|| {
        let mut hasher = crc32fast::Hasher::new_with_initial(crc);
        hasher.update(range(input, offset, length)?);
        Some(hasher.finalize())
    })
}

/// `CRC32C` keeps the complement of the checksum.
pub extern "C" fn crc32c(complement: u32, input: Option<Raw<'_>>, offset: i32, end: i32) -> i64 {
    kernel(|| Some(!crc32c::crc32c_append(!complement, range(input, offset, end.checked_sub(offset)?)?)))
}
