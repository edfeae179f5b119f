//! Address space that is reserved whole and committed in parts.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

use parking_lot::Mutex;

use crate::machine::page_size;
use crate::{Account, regions};

/// The system refused address space or memory.
#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    /// A fixed range is in use.
    #[error(
        "the addresses {:#x}..{:#x} must be free for {account:?}, and this process has something else there",
        range.start,
        range.end
    )]
    Occupied {
        /// The addresses asked for.
        range: Range<usize>,
        /// What they were for.
        account: Account,
    },
    /// A fixed range is out of bounds, or past the process's limit.
    #[error("cannot reserve the addresses {:#x}..{:#x} for {account:?}: {source}", range.start, range.end)]
    ReserveAt {
        /// The addresses asked for.
        range: Range<usize>,
        /// What they were for.
        account: Account,
        /// The system's reason.
        source: io::Error,
    },
    /// No range is large enough.
    #[error("cannot reserve {size} bytes of address space for {account:?}: {source}")]
    Reserve {
        /// The bytes asked for.
        size: usize,
        /// What they were for.
        account: Account,
        /// The system's reason.
        source: io::Error,
    },
    /// The process's own budget has no room.
    #[error("the memory limit leaves no room for {size} more bytes of {account:?}")]
    OverBudget {
        /// The bytes asked for.
        size: usize,
        /// What they were for.
        account: Account,
    },
    /// Pages could not be committed or protected.
    #[error("cannot map {size} bytes as {protection:?} for {account:?}: {source}")]
    Protect {
        /// The bytes asked for.
        size: usize,
        /// The access asked for.
        protection: Protection,
        /// What they were for.
        account: Account,
        /// The system's reason.
        source: io::Error,
    },
}

/// What may be done with a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Protection {
    /// Any access faults.
    None = libc::PROT_NONE,
    /// Loads only.
    Read = libc::PROT_READ,
    /// Loads and stores.
    ReadWrite = libc::PROT_READ | libc::PROT_WRITE,
    /// Loads and execution.
    ReadExecute = libc::PROT_READ | libc::PROT_EXEC,
    /// Everything.
    ReadWriteExecute = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC,
}

/// A range of addresses, unmapped on drop, whose committed pages are charged to an account.
///
/// All ranges are absolute addresses, and must lie inside the reservation.
#[derive(Debug)]
pub struct Reservation {
    range: Range<usize>,
    account: Account,
    committed: Mutex<RangeSet>,
    /// The pages that a file lies under.
    overlaid: Mutex<RangeSet>,
}

impl Reservation {
    /// Reserves exactly `range`, which must be page-aligned and free.
    pub fn at(range: Range<usize>, account: Account) -> Result<Self, MemoryError> {
        Self::map(range.start, range.len(), libc::MAP_FIXED_NOREPLACE, account)
            .and_then(|reservation| {
                // Kernels before 4.17 take the address as a hint.
                let placed = reservation.range.start == range.start;
                if placed { Ok(reservation) } else { Err(io::ErrorKind::AlreadyExists.into()) }
            })
            .map_err(|source| match source.kind() {
                io::ErrorKind::AlreadyExists => MemoryError::Occupied { range, account },
                _ => MemoryError::ReserveAt { range, account, source },
            })
    }

    /// Reserves `size` bytes, rounded up to pages, wherever there is room.
    pub fn anywhere(size: usize, account: Account) -> Result<Self, MemoryError> {
        Self::map(0, size, 0, account).map_err(|source| MemoryError::Reserve { size, account, source })
    }

    fn map(address: usize, size: usize, placement: i32, account: Account) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        // SAFETY: without MAP_FIXED, a new mapping replaces nothing.
        let start = unsafe { libc::mmap(address as *mut _, size, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start as usize;
        let range = start..start + size.next_multiple_of(page_size());
        regions::enter(range.clone(), account);
        Ok(Self { range, account, committed: Mutex::default(), overlaid: Mutex::default() })
    }

    /// Takes `size` bytes of what the system allows the process, and never touches them.
    pub fn set_aside(size: usize, account: Account) -> Result<Self, MemoryError> {
        let memory = Self::anywhere(size, account)?;
        memory.protect(memory.range(), Protection::ReadWrite).map(|()| memory)
    }

    /// The reserved addresses.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The first reserved address.
    #[inline]
    pub fn start(&self) -> usize {
        self.range.start
    }

    /// The bytes committed now.
    pub fn committed(&self) -> usize {
        self.committed.lock().len()
    }

    /// Makes every page that `range` touches readable and writable, and charges those not yet committed.
    /// New pages read as zero, and take no physical memory until they are written.
    pub fn commit(&self, range: Range<usize>) -> Result<(), MemoryError> {
        if range.is_empty() {
            return Ok(());
        }
        self.protect(range.clone(), Protection::ReadWrite)?;
        self.commit_writable(range);
        Ok(())
    }

    /// Like [`commit`](Self::commit), for pages that have been made writable already.
    pub fn commit_writable(&self, range: Range<usize>) {
        self.account.charge(self.committed.lock().insert(self.pages_touched(range)));
    }

    /// Commits the pages of `range` as a private copy of `file` from `offset` on. Processes share them until
    /// they are written.
    pub fn overlay(&self, range: Range<usize>, file: &File, offset: u64) -> Result<(), MemoryError> {
        let pages = self.pages_touched(range);
        self.replace(pages.clone(), 0, file.as_raw_fd(), offset)?;
        self.overlaid.lock().insert(pages.clone());
        self.account.charge(self.committed.lock().insert(pages));
        Ok(())
    }

    fn replace(&self, pages: Range<usize>, flags: i32, file: i32, offset: u64) -> Result<(), MemoryError> {
        let (protection, size) = (Protection::ReadWrite, pages.len());
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_FIXED | libc::MAP_NORESERVE;
        // SAFETY: the pages belong to this reservation, which hands out no Rust references.
        match unsafe {
            libc::mmap(pages.start as *mut _, size, protection as i32, flags, file, offset as i64)
        } {
            libc::MAP_FAILED => Err(MemoryError::Protect {
                size,
                protection,
                account: self.account,
                source: io::Error::last_os_error(),
            }),
            _ => Ok(()),
        }
    }

    /// Gives back every page wholly inside `range`. They keep their protection and read as zero;
    /// [`commit`](Self::commit) them before the next use, so that they are charged again.
    pub fn release(&self, range: Range<usize>) {
        let pages = range.start.next_multiple_of(page_size())..range.end & !(page_size() - 1);
        if !pages.is_empty() {
            // A discarded page of a file would read as the file again.
            let mut overlaid = self.overlaid.lock();
            for part in overlaid.within(&pages) {
                self.replace(part, libc::MAP_ANONYMOUS, -1, 0)
                    .expect("a mapping can take the place of another");
            }
            overlaid.remove(pages.clone());
            self.advise(pages.clone(), libc::MADV_DONTNEED)
                .expect("private anonymous pages can be discarded");
            self.account.credit(self.committed.lock().remove(pages));
        }
    }

    /// Sets the protection of every page that `range` touches.
    pub fn protect(&self, range: Range<usize>, protection: Protection) -> Result<(), MemoryError> {
        let pages = self.pages_touched(range);
        // SAFETY: the pages belong to this reservation, which hands out no Rust references.
        if unsafe { libc::mprotect(pages.start as *mut _, pages.len(), protection as i32) } == 0 {
            return Ok(());
        }
        let source = io::Error::last_os_error();
        Err(MemoryError::Protect { size: pages.len(), protection, account: self.account, source })
    }

    /// Asks for transparent huge pages in `range`, which make first touches and TLB misses cheaper.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        // A kernel without them refuses, and only speed differs.
        let _ = self.advise(range, libc::MADV_HUGEPAGE);
    }

    /// Refuses transparent huge pages, for memory of which only a page here and there is touched.
    pub fn avoid_huge_pages(&self) {
        // A kernel without them refuses.
        let _ = self.advise(self.range(), libc::MADV_NOHUGEPAGE);
    }

    fn advise(&self, range: Range<usize>, advice: i32) -> io::Result<()> {
        let pages = self.pages_touched(range);
        // SAFETY: the pages belong to this reservation, which hands out no Rust references.
        let status = unsafe { libc::madvise(pages.start as *mut _, pages.len(), advice) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    fn pages_touched(&self, range: Range<usize>) -> Range<usize> {
        let inside =
            self.range.start <= range.start && range.start <= range.end && range.end <= self.range.end;
        assert!(inside, "{range:#x?} is outside the reservation {:#x?}", self.range);
        if range.is_empty() {
            return self.range.start..self.range.start;
        }
        range.start & !(page_size() - 1)..range.end.next_multiple_of(page_size())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.account.credit(self.committed());
        regions::remove(self.range.start);
        // SAFETY: this reservation owns the mapping.
        unsafe { libc::munmap(self.range.start as *mut _, self.range.len()) };
    }
}

/// Sorted ranges that neither overlap nor touch.
#[derive(Debug, Default)]
struct RangeSet(Vec<Range<usize>>);

impl RangeSet {
    fn len(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// The parts of `range` that are present.
    fn within(&self, range: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let parts = self.0.iter().map(|held| held.start.max(range.start)..held.end.min(range.end));
        parts.filter(|part| !part.is_empty())
    }

    /// Adds `range`, and returns how much of it is new.
    fn insert(&mut self, range: Range<usize>) -> usize {
        if range.is_empty() {
            return 0;
        }
        let added = range.len() - self.remove(range.clone());
        let index = self.0.partition_point(|held| held.end <= range.start);
        self.0.insert(index, range);
        self.0.dedup_by(|next, previous| {
            let touching = previous.end == next.start;
            if touching {
                previous.end = next.end;
            }
            touching
        });
        added
    }

    /// Removes `range`, and returns how much of it was present.
    fn remove(&mut self, range: Range<usize>) -> usize {
        let first = self.0.partition_point(|held| held.end <= range.start);
        let last = self.0.partition_point(|held| held.start < range.end);
        if first >= last {
            return 0;
        }
        let remains = [self.0[first].start..range.start, range.end..self.0[last - 1].end];
        let overlapped = self.0.splice(first..last, remains.into_iter().filter(|rest| !rest.is_empty()));
        overlapped.map(|held| held.end.min(range.end) - held.start.max(range.start)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_are_charged_once_and_come_back_as_zero() {
        let page = page_size();
        let memory = Reservation::anywhere(8 * page, Account::Direct).unwrap();
        let at = |pages: usize| memory.start() + pages * page;
        memory.commit(at(0)..at(3) + 1).unwrap();
        memory.commit(at(2)..at(6)).unwrap();
        assert_eq!(Account::Direct.bytes(), 6 * page);

        let byte = at(2) as *mut u8;
        // SAFETY: the page is committed.
        unsafe { byte.write_volatile(7) };
        memory.release(at(1) + 1..at(4));
        // SAFETY: a released page stays readable.
        assert_eq!(unsafe { byte.read_volatile() }, 0);
        assert_eq!(Account::Direct.bytes(), 4 * page);

        memory.commit(memory.range()).unwrap();
        assert_eq!(Account::Direct.bytes(), 8 * page);
        drop(memory);
        assert_eq!(Account::Direct.bytes(), 0);
    }

    #[test]
    fn released_pages_of_a_file_come_back_as_zero() {
        let page = page_size();
        let mut file = tempfile::tempfile().unwrap();
        io::Write::write_all(&mut file, &vec![7; 2 * page]).unwrap();
        let memory = Reservation::anywhere(3 * page, Account::Metaspace).unwrap();
        memory.overlay(memory.start()..memory.start() + 2 * page, &file, 0).unwrap();
        memory.release(memory.start() + page..memory.range().end);
        // SAFETY: both pages are readable.
        let first_bytes = [0, page].map(|offset| unsafe { ((memory.start() + offset) as *const u8).read() });
        assert_eq!(first_bytes, [7, 0]);
    }

    #[test]
    fn a_range_in_use_is_refused_by_address() {
        let first = Reservation::anywhere(page_size(), Account::Code).unwrap();
        let refusal = Reservation::at(first.range(), Account::Code).unwrap_err().to_string();
        assert!(refusal.contains(&format!("{:#x}", first.start())), "{refusal}");
    }
}
