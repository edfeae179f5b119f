//! Base64 and checksums.

use kernels::{base64, checksums};
use runtime::{Raw, Thread};

use super::{Array, data, kernel, range};

pub extern "C" fn encode_base64(
    _: Raw<'_>,
    bytes: Array<'_>,
    start: i32,
    end: i32,
    text: Array<'_>,
    to: u32,
    is_for_urls: u32,
) -> i64 {
    kernel(|| {
        let (groups, rest) = range(bytes, start, end.checked_sub(start)?)?.as_chunks();
        let room = data(text).filter(|_| rest.is_empty() && text != bytes)?.get_mut(to as usize..)?;
        base64::encode(groups, room, is_for_urls != 0).map(|()| 0)
    })
}

/// The caller deals with whatever this stops at.
pub extern "C" fn decode_base64(
    _: Raw<'_>,
    text: Array<'_>,
    start: i32,
    end: i32,
    bytes: Array<'_>,
    to: u32,
    is_for_urls: u32,
) -> i64 {
    kernel(|| {
        let groups = range(text, start, end.checked_sub(start)?).filter(|_| text != bytes)?.as_chunks().0;
        let room = data(bytes)?.get_mut(to as usize..)?.as_chunks_mut().0;
        Some(3 * base64::decode(groups, room, is_for_urls != 0) as u32)
    })
}

/// A page that a mapped file has lost is an error that comes later, as for any compiled access.
///
/// # Safety
/// The memory is a direct buffer's.
unsafe fn of_memory(address: usize, start: i32, length: i32, checksum: impl Fn(&[u8]) -> u32) -> i64 {
    kernel(|| {
        let (start, length) =
            (address + usize::try_from(start).ok()?, usize::try_from(length).ok().filter(|&n| n > 0)?);
        // SAFETY: the caller's contract, and a checksum owns nothing.
        let result = unsafe {
            os::lost_page::attempt(|| checksum(std::slice::from_raw_parts(start as *const u8, length)))
        };
        result.or_else(|| {
            Thread::note_failed_access();
            Some(0)
        })
    })
}

pub extern "C" fn adler32(checksum: u32, bytes: Array<'_>, start: i32, length: i32) -> i64 {
    kernel(|| Some(checksums::adler32(checksum, range(bytes, start, length)?)))
}

/// # Safety
/// As for [`of_memory`].
pub unsafe extern "C" fn adler32_of_memory(checksum: u32, address: usize, start: i32, length: i32) -> i64 {
    // SAFETY: the contracts are the same.
    unsafe { of_memory(address, start, length, |bytes| checksums::adler32(checksum, bytes)) }
}

pub extern "C" fn crc32(checksum: u32, bytes: Array<'_>, start: i32, length: i32) -> i64 {
    kernel(|| Some(checksums::crc32(checksum, range(bytes, start, length)?)))
}

pub extern "C" fn crc32_of_byte(checksum: u32, byte: u32) -> i64 {
    kernel(|| Some(checksums::crc32(checksum, &[byte as u8])))
}

/// # Safety
/// As for [`of_memory`].
pub unsafe extern "C" fn crc32_of_memory(checksum: u32, address: usize, start: i32, length: i32) -> i64 {
    // SAFETY: the contracts are the same.
    unsafe { of_memory(address, start, length, |bytes| checksums::crc32(checksum, bytes)) }
}

/// `CRC32C` keeps the complement of the checksum.
pub extern "C" fn crc32c(complement: u32, bytes: Array<'_>, start: i32, end: i32) -> i64 {
    kernel(|| Some(!checksums::crc32c(!complement, range(bytes, start, end.checked_sub(start)?)?)))
}

/// # Safety
/// As for [`of_memory`].
pub unsafe extern "C" fn crc32c_of_memory(complement: u32, address: usize, start: i32, end: i32) -> i64 {
    // SAFETY: the contracts are the same.
    unsafe {
        of_memory(address, start, end.saturating_sub(start), |bytes| !checksums::crc32c(!complement, bytes))
    }
}
