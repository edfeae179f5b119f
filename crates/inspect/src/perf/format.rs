//! The layout of the counters' file, version 2.0: a header, then entries that are aligned to words.
//!
//! Tools read the names once and then watch the values, so an entry must keep its place from sample to sample.

use std::borrow::Cow;

use os::KIB;

pub(super) const FILE_SIZE: usize = 32 * KIB;
pub(super) const HEADER_SIZE: usize = 32;

const MAGIC: [u8; 4] = [0xCA, 0xFE, 0xC0, 0xC0];
const ENTRY_HEADER_SIZE: usize = 20;
const WORD: usize = size_of::<u64>();

/// What a counter counts, by the format's numbers.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    None = 1,
    Bytes,
    Ticks,
    Events,
    Text,
    Hertz,
}

/// How a counter changes, by the format's numbers. Tools read a constant text only once.
#[derive(Clone, Copy)]
pub(super) enum Variability {
    Constant = 1,
    Monotonic,
    Variable,
}

#[derive(Clone)]
pub(super) struct Counter {
    pub name: Cow<'static, str>,
    pub unit: Unit,
    pub variability: Variability,
    /// A 64-bit number, or a text and then NULs. Its length never changes.
    pub value: Vec<u8>,
}

impl Counter {
    fn encode(&self, file: &mut Vec<u8>) {
        let start = file.len();
        let value_offset = (ENTRY_HEADER_SIZE + self.name.len() + 1).next_multiple_of(WORD);
        let size = (value_offset + self.value.len()).next_multiple_of(WORD);
        let (ty, elements) =
            if matches!(self.unit, Unit::Text) { (b'B', self.value.len()) } else { (b'J', 0) };
        let is_supported = self.name.starts_with("java.") || self.name.starts_with("com.sun.");
        file.extend([size, ENTRY_HEADER_SIZE, elements].map(int).as_flattened());
        file.extend([ty, is_supported.into(), self.unit as u8, self.variability as u8]);
        file.extend(int(value_offset));
        file.extend(self.name.bytes());
        file.resize(start + value_offset, 0);
        file.extend(&self.value);
        file.resize(start + size, 0);
    }
}

/// The part of the file that is in use. The counters from the first that does not fit are left out.
pub(super) fn encode(counters: &[Counter]) -> Vec<u8> {
    let mut file = vec![0; HEADER_SIZE];
    let (mut used, mut count) = (HEADER_SIZE, 0);
    for counter in counters {
        counter.encode(&mut file);
        if file.len() <= FILE_SIZE {
            (used, count) = (file.len(), count + 1);
        }
    }
    let (is_little_endian, [major, minor], is_ready) = (cfg!(target_endian = "little").into(), [2, 0], 1);
    let header = [
        &MAGIC[..],
        &[is_little_endian, major, minor, is_ready],
        &int(used),
        &int(file.len() - used),
        // A time stamp, of which tools ask only that it rises when an entry is added.
        &(count as u64).to_ne_bytes(),
        &int(HEADER_SIZE),
        &int(count),
    ];
    file[..HEADER_SIZE].copy_from_slice(&header.concat());
    file.truncate(used);
    file
}

fn int(value: usize) -> [u8; 4] {
    (value as u32).to_ne_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_that_do_not_fit_are_counted_as_overflow() {
        let (name, variability) = ("abc".into(), Variability::Constant);
        let counter = Counter { name, unit: Unit::Text, variability, value: vec![1; 20_000] };
        let file = encode(&[counter.clone(), counter]);
        let [used, overflow, count] =
            [8, 12, 28].map(|at| u32::from_ne_bytes(file[at..at + 4].try_into().unwrap()));
        assert_eq!((used, overflow, count, file.len()), (20_056, 20_024, 1, 20_056));
    }
}
