//! The heap's part of a boot image: the objects that a full collection has left at the bottom of old.
//!
//! In the process that maps them they are old objects like any others. They stay shared with other processes
//! until the program writes to them or a full collection moves them. Old has their size
//! [added](crate::Config::image_size) to its limit, so that a program has as much room as without an image.

use std::fs::File;

use os::MemoryError;

use crate::card::CARD_SIZE;
use crate::spaces::GRANULE;
use crate::{Heap, ObjectRef};

impl Heap {
    /// The bytes of all objects, and for each card of them the object that covers its start.
    ///
    /// # Safety
    /// No thread touches the heap while the bytes are in use.
    pub unsafe fn image(&self) -> (&[u8], Vec<u32>) {
        let objects = self.spaces.old.objects();
        assert_eq!(objects.len(), self.spaces.used(), "a full collection has emptied young");
        let starts = objects.clone().step_by(CARD_SIZE).map(|card| self.spaces.starts.covering(card).bits());
        // SAFETY: old is committed up to its top.
        (unsafe { std::slice::from_raw_parts(objects.start as *const u8, objects.len()) }, starts.collect())
    }

    /// Maps what [`image`](Self::image) gave into an empty heap. In the file, zeros follow the `size` bytes up to
    /// a multiple of 64 KiB.
    ///
    /// # Safety
    /// The file holds those bytes at `offset`, and the classes of their objects are where they were.
    pub unsafe fn map_image(
        &self,
        file: &File,
        offset: u64,
        size: usize,
        starts: &[u32],
    ) -> Result<(), MemoryError> {
        let (spaces, old) = (&self.spaces, &self.spaces.old);
        assert_eq!(spaces.used(), 0);
        spaces.resize(old, size.max(old.committed().len()))?;
        let objects = old.claim(size, size).expect("old has room for the image");
        spaces.overlay(objects.start..objects.end.next_multiple_of(GRANULE), file, offset)?;
        for (card, &start) in objects.clone().step_by(CARD_SIZE).zip(starts) {
            spaces.starts.set(card, ObjectRef::from_bits(start).expect("old has no gaps"));
        }
        self.collector.lock().take_as_settled(size);
        Ok(())
    }
}
