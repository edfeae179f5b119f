//! The format of an image.
//!
//! | Part | Holds |
//! | --- | --- |
//! | Header | A magic number, a CRC-32 of all that follows, and the length of the next part |
//! | Index | The key, the hashes of the properties that the boot may have read, and the VM's tables |
//! | Heap, metaspace | Each as it lies in memory, padded to 64 KiB |
//!
//! It has no version, since the key names the one build of Tenure that reads it.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use memmap2::{Mmap, MmapOptions};
use options::CommandLine;
use runtime::image::{Capture, Section, Snapshot, Tables};
use runtime::metaspace::hash_of;
use serde::{Deserialize, Serialize};

use crate::contents::Contents;
use crate::directory::{Entry, check_trust};
use crate::seal::{self, Check};
use crate::{Miss, key};

const MAGIC: [u8; 8] = *b"Tenure\0\n";
const HEADER_SIZE: usize = size_of::<Header>();
/// A multiple of every page size.
const ALIGNMENT: usize = 64 * os::KIB;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    checksum: u32,
    index_size: u32,
}

/// The start of the index, which any build can read. The [`Tables`] and the [`Contents`] follow.
#[derive(Serialize, Deserialize)]
struct Preface<'a> {
    key: &'a str,
    /// Four bytes for each.
    consulted: &'a [u8],
    heap_size: usize,
    metaspace_size: usize,
}

/// The bytes of an image.
pub fn encode<'a>(
    key: &str,
    consulted: impl Iterator<Item = &'a str>,
    capture: &Capture,
    contents: &Contents,
) -> Vec<u8> {
    let consulted: Vec<u8> = consulted.flat_map(fingerprint).collect();
    let (heap_size, metaspace_size) = (capture.heap.len(), capture.metaspace.len());
    let index =
        (Preface { key, consulted: &consulted, heap_size, metaspace_size }, &capture.tables, contents);
    let mut bytes = postcard::to_extend(&index, vec![0; HEADER_SIZE]).expect("plain data can be serialised");
    let index_size = (bytes.len() - HEADER_SIZE) as u32;
    for section in [capture.heap, capture.metaspace, &[]] {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        bytes.extend_from_slice(section);
    }
    let header = Header {
        magic: MAGIC,
        checksum: checksum_start(index_size, &bytes[HEADER_SIZE..]).finalize(),
        index_size,
    };
    bytes[..HEADER_SIZE].copy_from_slice(bytemuck::bytes_of(&header));
    bytes
}

fn fingerprint(property: &str) -> [u8; 4] {
    hash_of(&[property.as_bytes()]).to_le_bytes()
}

fn checksum_start(index_size: u32, bytes: &[u8]) -> crc32fast::Hasher {
    let mut checksum = crc32fast::Hasher::new_with_initial(index_size);
    checksum.update(bytes);
    checksum
}

/// The key of what may be an image, for showing.
pub fn key_of(mut file: File) -> Option<String> {
    let mut start = vec![0; ALIGNMENT];
    file.read_exact(&mut start).ok()?;
    postcard::from_bytes(start.strip_prefix(&MAGIC)?.get(HEADER_SIZE - MAGIC.len()..)?).ok()
}

/// An image that is trusted and whole, and has the right key.
pub struct ImageFile {
    file: File,
    index: Mmap,
    check: Check,
}

impl ImageFile {
    pub fn open(entry: &Entry) -> Result<Self, Miss> {
        let path = entry.image();
        let failed = |error| Miss::reading(&path, error);
        let mut file = File::open(&path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        check_trust(&path, &metadata)?;
        let mut header: Header = bytemuck::Zeroable::zeroed();
        file.read_exact(bytemuck::bytes_of_mut(&mut header)).map_err(failed)?;

        let check = if seal::vouches(&entry.files.seal(), &metadata) { Check::Sealed } else { Check::Read };
        if check == Check::Read {
            let is_settled = seal::time_to_settle(&metadata).is_zero();
            if header.magic != MAGIC
                || checksum_of_rest(&file, header.index_size).map_err(failed)? != header.checksum
            {
                return Err(Miss::Damaged);
            } else if is_settled {
                seal::affix(&entry.files.seal(), &metadata);
            }
        }
        // SAFETY: an image is replaced by renaming, and never written again.
        let index = unsafe {
            MmapOptions::new().offset(HEADER_SIZE as u64).len(header.index_size as usize).map(&file)
        };
        let image = Self { index: index.map_err(failed)?, file, check };
        if postcard::from_bytes(&image.index) != Ok(entry.key.text().as_str()) {
            return Err(Miss::Absent);
        }
        Ok(image)
    }

    fn preface(&self) -> (Preface<'_>, &[u8]) {
        postcard::take_from_bytes(&self.index).expect("this build wrote the image")
    }

    /// Refuses a run that the key does not rule out, but that the image cannot serve.
    pub fn admit(&self, command_line: &CommandLine) -> Result<(), Miss> {
        let (Preface { consulted, .. }, _) = self.preface();
        let is_consulted = |name: &&str| consulted.as_chunks().0.contains(&fingerprint(name));
        match key::other_properties(command_line).find(is_consulted) {
            Some(name) => Err(Miss::Unsuited(format!("the property {name}"))),
            None => Ok(()),
        }
    }

    /// All that a run needs, if it is [admitted](Self::admit).
    pub fn load(self, command_line: &CommandLine) -> Result<(Snapshot, Contents, Check), Miss> {
        self.admit(command_line)?;
        let (Preface { heap_size, metaspace_size, .. }, rest) = self.preface();
        let (tables, contents): (Tables, Contents) =
            postcard::from_bytes(rest).expect("this build wrote the image");
        let after = |offset: u64, size: usize| (offset + size as u64).next_multiple_of(ALIGNMENT as u64);
        let heap = Section { offset: after(HEADER_SIZE as u64, self.index.len()), size: heap_size };
        let metaspace = Section { offset: after(heap.offset, heap_size), size: metaspace_size };
        // SAFETY: the checksum and the key show that this build made the image, on this JDK.
        Ok((unsafe { Snapshot::new(self.file, heap, metaspace, tables) }, contents, self.check))
    }
}

/// Reading, unlike mapping, makes none of the file resident.
fn checksum_of_rest(file: &File, index_size: u32) -> io::Result<u32> {
    struct Summing(crc32fast::Hasher);
    impl Write for Summing {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut sum = Summing(checksum_start(index_size, &[]));
    io::copy(&mut BufReader::with_capacity(ALIGNMENT, file), &mut sum).map(|_| sum.0.finalize())
}
