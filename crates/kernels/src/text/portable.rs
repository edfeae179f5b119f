//! The functions for any processor.

use super::{Element, POWERS, Unit};
use crate::dispatch::widest;

/// How many elements are tested at once before looking for the one that stopped a scan.
const CHUNK: usize = 16;
/// A shorter text does not repay the setting up of a search.
const LONG_TEXT: usize = 128;

/// How many items come before the first that `stops`.
#[inline(always)]
fn count_until<T: Copy>(items: &[T], stops: impl Fn(T) -> bool) -> usize {
    let is_clear = |chunk: &&[T; CHUNK]| !chunk.iter().fold(false, |any, &item| any | stops(item));
    let clear = items.as_chunks().0.iter().take_while(is_clear).count() * CHUNK;
    clear + items[clear..].iter().take_while(|&&item| !stops(item)).count()
}

#[inline(never)]
pub(super) fn mismatch(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_chunks::<CHUNK>().0.iter().zip(b.as_chunks().0);
    let same = chunks.take_while(|(a, b): &(_, &[u8; CHUNK])| a == b).count() * CHUNK;
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a == b).count()
}

#[inline(never)]
pub(super) fn count_ascii(bytes: &[u8]) -> usize {
    count_until(bytes, |byte| !byte.is_ascii())
}

#[inline(never)]
pub(super) fn find<U: Unit>(text: &[U], part: &[U]) -> Option<usize> {
    if size_of::<U>() == 1 && (part.len() == 1 || text.len() >= LONG_TEXT) {
        return memchr::memmem::find(bytemuck::cast_slice(text), bytemuck::cast_slice(part));
    }
    let (starts, mut start) = (text.get(..(text.len() + 1).checked_sub(part.len())?)?, 0);
    loop {
        start += count_until(&starts[start..], |unit| unit == part[0]);
        if text.get(start..start + part.len())? == part {
            return Some(start);
        }
        start += 1;
    }
}

#[inline(never)]
pub(super) fn widen(bytes: &[u8], units: &mut [u16]) {
    units.iter_mut().zip(bytes).for_each(|(unit, &byte)| *unit = byte.into());
}

#[inline(never)]
pub(super) fn narrow(units: &[u16], bytes: &mut [u8], limit: u16) -> usize {
    let count = count_until(units, |unit| unit > limit).min(bytes.len());
    bytes.iter_mut().zip(&units[..count]).for_each(|(byte, &unit)| *byte = unit as u8);
    count
}

widest! {
    /// Taking several elements at a step shortens the chain of dependent multiplications.
    pub(super) fn hash<E: Element>(elements: &[E], initial: i32) -> i32 {
        let weigh = |hash: i32, part: &[E]| {
            let powers = &POWERS[POWERS.len() - 1 - part.len()..];
            let terms = part.iter().zip(&powers[1..]).map(|(&element, &power)| power.wrapping_mul(element.into()));
            terms.fold(hash.wrapping_mul(powers[0]), i32::wrapping_add)
        };
        let (chunks, rest) = elements.as_chunks::<32>();
        weigh(chunks.iter().fold(initial, |hash, chunk| weigh(hash, chunk)), rest)
    }
}
