//! The table through which a class finds its mirror, the `java.lang.Class` object.
//!
//! Mirrors are allocated in the old generation, so only a full collection reads or changes the table.

use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use os::layout::MIRROR_TABLE;
use os::{Account, Reservation};
use parking_lot::Mutex;

const COMMIT_STEP: usize = 64 << 10;

pub(crate) struct MirrorTable {
    reservation: Reservation,
    cells: Mutex<Cells>,
}

struct Cells {
    top: usize,
    free: Vec<u32>,
}

impl MirrorTable {
    pub(crate) fn new() -> Result<Self, os::MemoryError> {
        let reservation = Reservation::at(MIRROR_TABLE, Account::Metaspace)?;
        Ok(Self { reservation, cells: Mutex::new(Cells { top: MIRROR_TABLE.start, free: Vec::new() }) })
    }

    /// The address of an empty cell. The metaspace fills up long before the table can.
    pub(crate) fn acquire(&self) -> u32 {
        let mut cells = self.cells.lock();
        cells.free.pop().unwrap_or_else(|| {
            let address = cells.top;
            if address.is_multiple_of(COMMIT_STEP) {
                let pages = address..address + COMMIT_STEP;
                self.reservation.commit(pages).expect("the system has no memory for the mirror table");
            }
            cells.top += size_of::<u32>();
            address as u32
        })
    }

    /// What every cell holds, for a boot image.
    pub(crate) fn save(&self) -> Vec<u32> {
        let addresses = (MIRROR_TABLE.start..self.cells.lock().top).step_by(size_of::<u32>());
        // SAFETY: the cells below the top have been acquired.
        addresses.map(|address| unsafe { cell(address as u32) }.load(Relaxed)).collect()
    }

    /// Fills an empty table with what [`save`](Self::save) gave.
    pub(crate) fn restore(&self, mirrors: &[u32]) -> Result<(), os::MemoryError> {
        let top = MIRROR_TABLE.start + size_of_val(mirrors);
        self.reservation.commit(MIRROR_TABLE.start..top.next_multiple_of(COMMIT_STEP))?;
        self.cells.lock().top = top;
        for (address, &mirror) in (MIRROR_TABLE.start as u32..).step_by(size_of::<u32>()).zip(mirrors) {
            // SAFETY: the cells below the top are committed.
            unsafe { cell(address) }.store(mirror, Relaxed);
        }
        Ok(())
    }

    /// Takes back a cell that holds null.
    pub(crate) fn release(&self, address: u32) {
        self.cells.lock().free.push(address);
    }
}

/// # Safety
/// The address came from [`MirrorTable::acquire`].
#[inline]
pub(super) unsafe fn cell(address: u32) -> &'static AtomicU32 {
    // SAFETY: the cell is committed, aligned and never unmapped.
    unsafe { &*ptr::with_exposed_provenance(address as usize) }
}
