//! Which account owns which addresses, and how much of them is resident.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::Mutex;

use crate::Account;
use crate::machine::page_size;

/// The end and the owner of each region, by its start.
static REGIONS: Mutex<BTreeMap<usize, (usize, Account)>> = Mutex::new(BTreeMap::new());

pub(crate) fn enter(range: Range<usize>, account: Account) {
    REGIONS.lock().insert(range.start, (range.end, account));
}

pub(crate) fn remove(start: usize) {
    REGIONS.lock().remove(&start);
}

/// Every reservation and every charged stack, in address order.
pub fn all() -> Vec<(Range<usize>, Account)> {
    REGIONS.lock().iter().map(|(&start, &(end, account))| (start..end, account)).collect()
}

/// The bytes of `range`, which is anonymous memory, that lie in resident pages.
pub fn resident(range: Range<usize>) -> usize {
    let (page, mut flags, mut bytes) = (page_size(), [0_u8; 4096], 0);
    for start in (range.start & !(page - 1)..range.end).step_by(flags.len() * page) {
        let length = (range.end - start).min(flags.len() * page);
        // SAFETY: there is a flag for each page. It fails if the range is no longer mapped.
        if unsafe { libc::mincore(start as *mut _, length, flags.as_mut_ptr()) } == 0 {
            let pages = (start..start + length).step_by(page).zip(flags).filter(|&(_, flag)| flag & 1 != 0);
            bytes += pages.map(|(at, _)| (at + page).min(range.end) - at.max(range.start)).sum::<usize>();
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reservation;

    #[test]
    fn a_reservation_is_listed_and_resident_where_it_was_written() {
        let memory = Reservation::anywhere(8 * page_size(), Account::Code).unwrap();
        memory.commit(memory.range()).unwrap();
        // SAFETY: the page is committed.
        unsafe { ((memory.start() + page_size()) as *mut u8).write_volatile(1) };
        assert!(all().contains(&(memory.range(), Account::Code)));
        assert_eq!(resident(memory.range()), page_size());
        assert_eq!(resident(memory.start() + 10..memory.start() + page_size() + 10), 10);
    }
}
