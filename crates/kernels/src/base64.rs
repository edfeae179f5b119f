//! Whole groups of Base64, with no padding.

use std::sync::LazyLock;

use base64::engine::general_purpose::NO_PAD;
use base64::engine::simd::Simd;
use base64::{DecodeError, DecodeSliceError, Engine};

/// How many groups are decoded at once.
const CHUNK: usize = 512;

fn engine(is_for_urls: bool) -> &'static Simd {
    static ENGINES: LazyLock<[Simd; 2]> = LazyLock::new(|| [Simd::standard(NO_PAD), Simd::url_safe(NO_PAD)]);
    &ENGINES[usize::from(is_for_urls)]
}

/// `None` if the text has no room.
pub fn encode(groups: &[[u8; 3]], text: &mut [u8], is_for_urls: bool) -> Option<()> {
    engine(is_for_urls).encode_slice(groups.as_flattened(), text).ok().map(drop)
}

/// Decodes as many groups as there is room for, up to the first with a character that is not of the alphabet. Says
/// how many, and writes nothing beyond them.
pub fn decode(text: &[[u8; 4]], groups: &mut [[u8; 3]], is_for_urls: bool) -> usize {
    let (mut buffer, mut done) = ([[0; 3]; CHUNK], 0);
    let mut end = text.len().min(groups.len());
    while done < end {
        let count = CHUNK.min(end - done);
        match engine(is_for_urls)
            .decode_slice(text[done..][..count].as_flattened(), buffer.as_flattened_mut())
        {
            Ok(_) => {
                groups[done..][..count].copy_from_slice(&buffer[..count]);
                done += count;
            }
            Err(DecodeSliceError::DecodeError(DecodeError::InvalidByte(index, _))) => end = done + index / 4,
            // The last group is padded.
            Err(_) => end = done + count - 1,
        }
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_stops_at_the_group_with_a_stranger() {
        for (place, stranger) in (0..2100).flat_map(|place| [(place, b'='), (place, b'\n'), (place, b'-')]) {
            let (mut text, mut groups) = (vec![*b"TWFu"; 525], vec![[0; 3]; 525]);
            text.as_flattened_mut()[place] = stranger;
            assert_eq!(decode(&text, &mut groups, false), place / 4);
            assert!(
                groups
                    .iter()
                    .enumerate()
                    .all(|(index, group)| group == if index < place / 4 { b"Man" } else { &[0; 3] })
            );
        }
    }
}
