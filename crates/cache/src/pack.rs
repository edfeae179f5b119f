//! A pack: one program's entries in one file.
//!
//! | Part | Holds |
//! | --- | --- |
//! | Header | A checksum of the summary, its length, and the number of entries |
//! | Summary | What the pack is for, and how its building has gone |
//! | Index | Each entry's key, offset and length, in the order of the keys |
//! | Entries | Each with a checksum that covers its key too, so damage anywhere makes a miss and nothing worse |
//!
//! Entries are read and not mapped: most are used once, and would only swell the process.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};
use runtime::loading::Fingerprint;
use serde::{Deserialize, Serialize};

use crate::Miss;
use crate::directory::check_trust;
use crate::ledger::Ledger;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    checksum: u32,
    summary_size: u32,
    entries: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    key: u64,
    offset: u32,
    size: u32,
}

/// What follows an entry's bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Trailer {
    class: u64,
    age: u32,
    checksum: u32,
}

/// What a pack says of itself.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The build of Tenure, the processor and the JDK.
    pub platform: String,
    /// The main class.
    pub title: String,
    pub ledger: Ledger,
    /// The bytes that old had come to hold.
    pub old_size: usize,
    /// How the run of the last journal fared.
    pub statistics: jit::stored::Statistics,
}

/// An entry, as the builder sees it.
pub struct Entry {
    /// The bits of the fingerprint of the class that it is about.
    pub class: u64,
    /// How many journals in a row have not had that class.
    pub age: u32,
    pub bytes: Vec<u8>,
}

/// A pack that is trusted, and whose summary is whole.
pub struct Pack {
    file: File,
    size: u64,
    index: Vec<Slot>,
    pub summary: Summary,
}

impl Pack {
    pub fn open(path: &Path) -> Result<Self, Miss> {
        let failed = |error| Miss::reading(path, error);
        let file = File::open(path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        check_trust(path, &metadata)?;
        let mut header = Header::zeroed();
        file.read_exact_at(bytes_of_mut(&mut header), 0).map_err(failed)?;
        if start_of_entries(header) > metadata.len() {
            return Err(Miss::Damaged);
        }
        let (mut summary, mut index) =
            (vec![0; header.summary_size as usize], vec![Slot::zeroed(); header.entries as usize]);
        file.read_exact_at(&mut summary, size_of::<Header>() as u64).map_err(failed)?;
        file.read_exact_at(cast_slice_mut(&mut index), (size_of::<Header>() + summary.len()) as u64)
            .map_err(failed)?;
        let summary = Some(summary).filter(|bytes| crc32fast::hash(bytes) == header.checksum);
        let summary = summary.and_then(|bytes| postcard::from_bytes(&bytes).ok()).ok_or(Miss::Damaged)?;
        Ok(Self { file, size: metadata.len(), index, summary })
    }

    /// Keeps it from being evicted, and has the system fetch it in one piece.
    pub fn note_use(&self) {
        let _ = self.file.set_modified(SystemTime::now());
        os::descriptors::read_ahead(&self.file);
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    fn slot(&self, key: Fingerprint) -> Option<Slot> {
        // Keys are hashes, so each lies close to its share of the way.
        let (key, slots) = (key.bits(), &self.index);
        let (below, above) = slots.split_at(((u128::from(key) * slots.len() as u128) >> u64::BITS) as usize);
        let before = below.iter().rev().take_while(|slot| slot.key >= key);
        before.chain(above.iter().take_while(|slot| slot.key <= key)).find(|slot| slot.key == key).copied()
    }

    pub fn has(&self, key: Fingerprint) -> bool {
        self.slot(key).is_some()
    }

    pub fn read(&self, key: Fingerprint) -> Option<Vec<u8>> {
        self.entry(self.slot(key)?).map(|entry| entry.bytes)
    }

    fn entry(&self, Slot { key, offset, size }: Slot) -> Option<Entry> {
        let mut bytes = vec![0; (u64::from(size) <= self.size).then_some(size as usize)?];
        self.file.read_exact_at(&mut bytes, offset.into()).ok()?;
        let length = bytes.len().checked_sub(size_of::<Trailer>())?;
        let Trailer { class, age, checksum } = bytemuck::pod_read_unaligned(&bytes[length..]);
        bytes.truncate(length);
        (checksum == checksum_of(key, &bytes)).then_some(Entry { class, age, bytes })
    }

    /// Those that are whole, by the bits of their keys.
    pub fn entries(&self) -> BTreeMap<u64, Entry> {
        self.index.iter().filter_map(|&slot| Some((slot.key, self.entry(slot)?))).collect()
    }
}

fn start_of_entries(header: Header) -> u64 {
    (size_of::<Header>() + header.summary_size as usize + header.entries as usize * size_of::<Slot>()) as u64
}

fn checksum_of(key: u64, bytes: &[u8]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&key.to_le_bytes());
    checksum.update(bytes);
    checksum.finalize()
}

impl Entry {
    /// The bytes that it adds to a pack.
    pub fn size(&self) -> u64 {
        (size_of::<Slot>() + self.bytes.len() + size_of::<Trailer>()) as u64
    }
}

/// Writes a pack, which must come to less than 4 GiB.
pub fn write(file: &File, summary: &Summary, entries: &BTreeMap<u64, Entry>) -> io::Result<()> {
    let summary = postcard::to_stdvec(summary).expect("plain data can be serialised");
    let header = Header {
        checksum: crc32fast::hash(&summary),
        summary_size: summary.len() as u32,
        entries: entries.len() as u32,
    };
    let slots = entries.iter().scan(start_of_entries(header) as u32, |next, (&key, entry)| {
        let (offset, size) = (*next, (entry.bytes.len() + size_of::<Trailer>()) as u32);
        *next += size;
        Some(Slot { key, offset, size })
    });
    let mut output = BufWriter::new(file);
    [bytes_of(&header), &summary, cast_slice(&slots.collect::<Vec<_>>())]
        .into_iter()
        .try_for_each(|part| output.write_all(part))?;
    for (&key, Entry { class, age, bytes }) in entries {
        output.write_all(bytes)?;
        output.write_all(bytes_of(&Trailer {
            class: *class,
            age: *age,
            checksum: checksum_of(key, bytes),
        }))?;
    }
    output.flush()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn damage_to_any_byte_gives_the_right_entry_or_none() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("pack");
        let contents = |number: u8| (Fingerprint::of(&[number]), vec![number; number.into()]);
        let entries =
            (0..6).map(contents).map(|(key, bytes)| (key.bits(), Entry { class: 0, age: 0, bytes }));
        write(&File::create(&path).unwrap(), &Summary::default(), &entries.collect()).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
        let hits = || {
            let Ok(pack) = Pack::open(&path) else { return 0 };
            let found = (0..6).map(contents).filter_map(|(key, bytes)| Some((pack.read(key)?, bytes)));
            found.inspect(|(found, bytes)| assert_eq!(found, bytes)).count()
        };
        assert_eq!(hits(), 6);
        let whole = std::fs::read(&path).unwrap();
        let damaged = (0..whole.len()).filter(|&place| {
            let mut bytes = whole.clone();
            bytes[place] ^= 0x41;
            std::fs::write(&path, bytes).unwrap();
            hits() < 6
        });
        assert!(damaged.count() > whole.len() / 2);
    }
}
