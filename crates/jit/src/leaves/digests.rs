//! The compression functions of message digests.

use runtime::{KnownField, Object, Raw};

use super::{Array, exactly, kernel, range};

/// More is left to Java's loop, which reaches safepoints, and comes back here for each block.
const MOST_BYTES: i32 = 1 << 20;

static BLOCK_SIZE: KnownField<i32> = KnownField::new("sun/security/provider/DigestBase", "blockSize");

/// Compresses whole blocks into the `state` array of a digest, if it is of a known kind.
fn compress(digest: Raw<'_>, bytes: &[u8]) -> Option<()> {
    macro_rules! state {
        ($class:literal) => {{
            static STATE: KnownField<Object> =
                KnownField::new(concat!("sun/security/provider/", $class), "state");
            exactly(digest.get_ref(&STATE))?
        }};
    }

    // The classes are sealed in their package, and one for each size of digest may extend them.
    let mut names = digest.class().ancestry().map(|class| class.name);
    let name = names.find(|name| !name.contains(&b'$'))?;
    match name.strip_prefix(b"sun/security/provider/")? {
        b"MD5" => kernels::md5::compress(state!("MD5"), bytes.as_chunks().0),
        b"SHA" => sha1::block_api::compress(state!("SHA"), bytes.as_chunks().0),
        b"SHA2" => sha2::block_api::compress256(state!("SHA2"), bytes.as_chunks().0),
        b"SHA5" => sha2::block_api::compress512(state!("SHA5"), bytes.as_chunks().0),
        // JDK 21 has this state as bytes, in the order of the others' lanes.
        b"SHA3" | b"SHAKE128" | b"SHAKE256" => {
            absorb(state!("SHA3"), bytes.chunks(digest.get(&BLOCK_SIZE) as usize))
        }
        _ => return None,
    }
    Some(())
}

fn absorb<'a>(state: &mut [u64; 25], blocks: impl Iterator<Item = &'a [u8]>) {
    keccak::Keccak::new().with_f1600(|permute| {
        for block in blocks {
            state
                .iter_mut()
                .zip(block.as_chunks().0)
                .for_each(|(lane, &bytes)| *lane ^= u64::from_le_bytes(bytes));
            permute(state);
        }
    });
}

pub extern "C" fn block(digest: Raw<'_>, input: Array<'_>, start: i32) -> i64 {
    kernel(|| compress(digest, range(input, start, digest.get(&BLOCK_SIZE))?).map(|()| 0))
}

/// Does each block that starts by `limit`, and gives where the next would.
pub extern "C" fn blocks(digest: Raw<'_>, input: Array<'_>, start: i32, limit: i32) -> i64 {
    kernel(|| {
        let (size, span) = (
            digest.get(&BLOCK_SIZE),
            limit.checked_sub(start).filter(|span| (0..MOST_BYTES).contains(span))?,
        );
        let length = (span.checked_div(size)? + 1) * size;
        compress(digest, range(input, start, length)?).map(|()| (start + length) as u32)
    })
}

pub extern "C" fn keccak(state: Array<'_>) -> i64 {
    kernel(|| exactly(state).map(|state| absorb(state, [&[][..]].into_iter())).map(|()| 0))
}
