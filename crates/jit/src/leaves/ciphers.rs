//! AES with its modes, ChaCha20, and their authenticators.

use kernels::aes::{self, Keys};
use runtime::{KnownClass, KnownField, Object, Raw};

use super::{Array, data, exactly, kernel, range};

const AES: &str = "com/sun/crypto/provider/AESCrypt";
const COUNTER_MODE: &str = "com/sun/crypto/provider/CounterMode";
const BLOCK: usize = 16;

static AES_CLASS: KnownClass = KnownClass::new(AES);
static KEYS: KnownField<Object> = KnownField::new(AES, "K");
static CIPHER: KnownField<Object> =
    KnownField::new("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher");
static PREVIOUS: KnownField<Object> = KnownField::new("com/sun/crypto/provider/CipherBlockChaining", "r");
static COUNTER: KnownField<Object> = KnownField::new(COUNTER_MODE, "counter");
/// The last block of the key stream, and how many of its bytes have been used.
static STREAM: KnownField<Object> = KnownField::new(COUNTER_MODE, "encryptedCounter");
static USED: KnownField<i32> = KnownField::new(COUNTER_MODE, "used");

/// The round keys, if the cipher is AES and the processor has instructions for it.
#[inline]
fn keys_of(cipher: Option<Raw<'_>>) -> Option<Keys<'_>> {
    let cipher =
        cipher.filter(|&cipher| AES_CLASS.has_instance(cipher) && KEYS.exists() && aes::is_available())?;
    Keys::new(data(cipher.get_ref(&KEYS))?)
}

/// Copies the input to the output, to be worked on there. So a kernel calls this last of all that may decline.
/// It declines where the library would read what it has just written.
#[inline]
fn stage<'a>(input: Array<'a>, from: i32, length: i32, output: Array<'a>, to: i32) -> Option<&'a mut [u8]> {
    range::<u8>(input, from, length).and(range::<u8>(output, to, length))?;
    let is_overtaken = input == output && from < to && to - from < length;
    let is_staged =
        (input, from) == (output, to) || !is_overtaken && input?.try_copy_to(from, output?, to, length);
    range(output, to, length).filter(|_| is_staged)
}

fn whole_blocks(length: i32) -> Option<i32> {
    Some(length).filter(|length| length % BLOCK as i32 == 0)
}

#[inline]
fn add_stream(bytes: &mut [u8], stream: &[u8]) {
    bytes.iter_mut().zip(stream).for_each(|(byte, key)| *byte ^= key);
}

pub extern "C" fn block<const DECRYPTS: bool>(
    cipher: Raw<'_>,
    input: Array<'_>,
    from: i32,
    output: Array<'_>,
    to: i32,
) -> i64 {
    kernel(|| {
        let mut block = [range(input, from, BLOCK as i32)?.try_into().ok()?];
        aes::ecb::<DECRYPTS>(keys_of(Some(cipher))?, &mut block)?;
        range(output, to, BLOCK as i32)?.copy_from_slice(&block[0]);
        Some(0)
    })
}

pub extern "C" fn ecb<const DECRYPTS: bool>(
    mode: Raw<'_>,
    input: Array<'_>,
    from: i32,
    length: i32,
    output: Array<'_>,
    to: i32,
) -> i64 {
    kernel(|| {
        let keys = keys_of(mode.get_ref(&CIPHER))?;
        aes::ecb::<DECRYPTS>(keys, stage(input, from, whole_blocks(length)?, output, to)?.as_chunks_mut().0)?;
        Some(length as u32)
    })
}

pub extern "C" fn cbc<const DECRYPTS: bool>(
    mode: Raw<'_>,
    input: Array<'_>,
    from: i32,
    length: i32,
    output: Array<'_>,
    to: i32,
) -> i64 {
    kernel(|| {
        let (keys, previous) = (keys_of(mode.get_ref(&CIPHER))?, exactly(mode.get_ref(&PREVIOUS))?);
        aes::cbc::<DECRYPTS>(
            keys,
            previous,
            stage(input, from, whole_blocks(length)?, output, to)?.as_chunks_mut().0,
        )?;
        Some(length as u32)
    })
}

pub extern "C" fn ctr(
    mode: Raw<'_>,
    input: Array<'_>,
    from: i32,
    length: i32,
    output: Array<'_>,
    to: i32,
) -> i64 {
    kernel(|| {
        let (keys, counter) = (keys_of(mode.get_ref(&CIPHER))?, exactly(mode.get_ref(&COUNTER))?);
        let (stream, used) = (exactly::<u8, BLOCK>(mode.get_ref(&STREAM))?, mode.get(&USED) as usize);
        let unused = stream.get(used..)?;
        let bytes = stage(input, from, length, output, to)?;
        let (head, rest) = bytes.split_at_mut(unused.len().min(bytes.len()));
        add_stream(head, unused);
        let (blocks, tail) = rest.as_chunks_mut();
        aes::ctr(keys, counter, blocks)?;
        if !tail.is_empty() {
            *stream = [0; BLOCK];
            aes::ctr(keys, counter, std::slice::from_mut(stream))?;
            add_stream(tail, stream);
        }
        mode.set(&USED, if tail.is_empty() { used + head.len() } else { tail.len() } as i32);
        Some(length as u32)
    })
}

/// The state and the key are pairs of `long`, the high one first.
pub extern "C" fn ghash(input: Array<'_>, start: i32, blocks: i32, state: Array<'_>, key: Array<'_>) -> i64 {
    let join = |halves: &[u64]| halves.iter().fold(0, |number, &half| number << 64 | u128::from(half));
    kernel(|| {
        let (blocks, state) =
            (range(input, start, blocks.checked_mul(BLOCK as i32)?)?.as_chunks().0, exactly(state)?);
        let mut sum = join(state);
        kernels::ghash::absorb(join(range(key, 0, 2)?), &mut sum, blocks)?;
        *state = [(sum >> 64) as u64, sum as u64];
        Some(0)
    })
}

/// Gives how many bytes it has made, which the library lets it choose.
pub extern "C" fn chacha20(state: Array<'_>, stream: Array<'_>) -> i64 {
    kernel(|| {
        let stream = exactly(stream)?;
        kernels::chacha20::key_stream(exactly(state)?, stream);
        Some(size_of_val(stream) as u32)
    })
}

pub extern "C" fn xor(
    stream: Array<'_>,
    start: i32,
    input: Array<'_>,
    from: i32,
    output: Array<'_>,
    to: i32,
    length: i32,
) -> i64 {
    kernel(|| {
        let stream = range(stream, start, length).filter(|_| stream != output)?;
        add_stream(stage(input, from, length, output, to)?, stream);
        Some(0)
    })
}

pub extern "C" fn poly1305(
    _: Raw<'_>,
    input: Array<'_>,
    start: i32,
    length: i32,
    accumulator: Array<'_>,
    key: Array<'_>,
) -> i64 {
    kernel(|| {
        kernels::poly1305::absorb(
            &{ *exactly(key)? },
            exactly(accumulator)?,
            range(input, start, length)?.as_chunks().0,
        );
        Some(0)
    })
}
