//! The code space: memory for machine code, and the way from an address back to its code.
//!
//! | Part | Holds |
//! | --- | --- |
//! | Text | Two veneers, which lead to stubs in the executable, and then the code. All of it is within reach of an Arm branch |
//! | Data | Each code's counter and constants, apart from the text because a write near running code stalls the processor |
//! | Index | For each granule of text, the [`Code`] that is there |

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use heap::SpaceUsage;
use os::cpu::compiled::{self, VENEER_SIZE};
use os::layout::CODE_SPACE;
use os::{Account, KIB, MIB, Protection, Reservation};
use parking_lot::Mutex;
use runtime::vm;

use crate::code::Code;
use crate::{crossing, exits};

/// Text is given out in multiples of this.
const GRANULE: usize = 128;
/// Memory is committed in multiples of this.
const CHUNK: usize = 256 * KIB;
const TEXT: Range<usize> = CODE_SPACE.start..CODE_SPACE.start + 128 * MIB;
const DATA: Range<usize> = TEXT.end..TEXT.end + 64 * MIB;
const HUGE_PAGE: usize = 2 * MIB;
/// The text that only a large program reaches, and that is worth huge pages for the instruction TLB's sake.
const HUGE_TEXT: Range<usize> = TEXT.start + HUGE_PAGE..TEXT.end;
const INDEX: usize = DATA.end;

/// The veneer of the stub that runs a call in the interpreter.
pub const ADAPTER: usize = TEXT.start;
/// The veneer of the stub that serves a site.
pub const RUNTIME: usize = ADAPTER + VENEER_SIZE;
/// The cell that guards count down under `-XX:+StressDeopt`.
pub const STRESS_COUNTER: usize = DATA.start;

const _: () = assert!(ADAPTER == runtime::metaspace::INTERPRETER_ENTRY as usize);

static SPACE: LazyLock<Option<Mutex<Space>>> = LazyLock::new(|| Space::new().map(Mutex::new));
/// The bytes of text and data that code holds.
static USED: AtomicUsize = AtomicUsize::new(0);

static COMMITTED: AtomicUsize = AtomicUsize::new(0);

/// The most bytes of text.
fn limit() -> usize {
    vm().flags.reserved_code_cache_size.min(TEXT.len())
}

/// How full the text is.
pub fn usage() -> SpaceUsage {
    SpaceUsage { used: USED.load(Relaxed), committed: COMMITTED.load(Relaxed).min(limit()), max: limit() }
}

/// Gives the system the pages of text that no code is in.
pub fn trim() {
    let Some(space) = LazyLock::get(&SPACE).and_then(Option::as_ref).map(Mutex::lock) else { return };
    for (&start, &end) in space.text.0.range(..space.committed[0]) {
        let free = start..end.min(space.committed[0]);
        space.memory.release(free.clone());
        space.memory.commit_writable(free);
    }
}

struct Space {
    memory: Reservation,
    text: Extents,
    data: Extents,
    /// The end of the committed text and of the committed data.
    committed: [usize; 2],
}

impl Space {
    fn new() -> Option<Space> {
        let mut space = Space {
            memory: Reservation::at(CODE_SPACE, Account::Code).ok()?,
            text: Extents::new(TEXT.start + GRANULE..TEXT.start + limit()),
            data: Extents::new(DATA.start + size_of::<u64>()..DATA.end),
            committed: [TEXT.start, DATA.start],
        };
        space.memory.prefer_huge_pages(HUGE_TEXT);
        space.commit(TEXT.start + GRANULE, DATA.start + size_of::<u64>())?;
        let stubs = [
            compiled::adapter_stub::<crossing::Adapter> as *const (),
            compiled::preserving_stub::<exits::Runtime> as *const (),
        ];
        // SAFETY: the first granule is committed, and nothing runs there yet.
        unsafe { (ADAPTER as *mut [_; 2]).write(stubs.map(|stub| compiled::veneer(stub as usize))) };
        compiled::flush_instruction_cache(TEXT.start..TEXT.start + GRANULE);
        os::fault::on_null_check(exits::null_check_at);
        Some(space)
    }

    /// Makes the text and the data usable up to these addresses.
    fn commit(&mut self, text_end: usize, data_end: usize) -> Option<()> {
        let step = if text_end > HUGE_TEXT.start { HUGE_PAGE } else { CHUNK };
        let text = self.committed[0]..text_end.next_multiple_of(step);
        if !text.is_empty() {
            self.memory.commit(index_entry(text.start)..index_entry(text.end)).ok()?;
            self.memory.commit(text.clone()).ok()?;
            self.memory.protect(text.clone(), Protection::ReadWriteExecute).ok()?;
            self.committed[0] = text.end;
            COMMITTED.store(text.end - TEXT.start, Relaxed);
        }
        let data = self.committed[1]..data_end.next_multiple_of(CHUNK);
        if !data.is_empty() {
            self.memory.commit(data.clone()).ok()?;
            self.committed[1] = data.end;
        }
        Some(())
    }
}

fn index_entry(address: usize) -> usize {
    INDEX + (address - TEXT.start) / GRANULE * size_of::<usize>()
}

/// The code that a return address or an entry point is in, unless it is outside the code space.
///
/// # Safety
/// The code is not freed during `'a`: it has a frame, or no safepoint passes.
#[inline]
pub unsafe fn code_at<'a>(address: usize) -> Option<&'a Code> {
    let entry = (TEXT.start + GRANULE..TEXT.end).contains(&address).then(|| index_entry(address))?;
    // SAFETY: the index is committed wherever the text is.
    unsafe { AtomicPtr::<Code>::from_ptr(entry as _).load(Acquire).as_ref() }
}

/// The memory of one piece of code, which goes back to the space when this is dropped.
pub struct Allocation {
    pub text: Range<usize>,
    pub data: Range<usize>,
}

impl Allocation {
    /// Room for this many bytes of text and words of data, unless the space is full.
    pub fn new(text: usize, data_words: usize) -> Option<Allocation> {
        let mut space = SPACE.as_ref()?.lock();
        let text = space.text.take(text.next_multiple_of(GRANULE)).unwrap_or_default();
        let data = space.data.take(data_words * size_of::<u64>()).unwrap_or_default();
        let is_usable = !text.is_empty() && !data.is_empty() && space.commit(text.end, data.end).is_some();
        drop(space);
        USED.fetch_add(text.len(), Relaxed);
        Some(Allocation { text, data }).filter(|_| is_usable)
    }

    /// Makes [`code_at`] find `code` here.
    pub fn index(&self, code: &Code) {
        for granule in self.text.clone().step_by(GRANULE) {
            // SAFETY: the index is committed wherever the text is.
            unsafe { AtomicPtr::from_ptr(index_entry(granule) as _) }
                .store((&raw const *code).cast_mut(), Release);
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut space = SPACE.as_ref().expect("the allocation came from it").lock();
        USED.fetch_sub(self.text.len(), Relaxed);
        space.text.give(self.text.clone());
        space.data.give(self.data.clone());
    }
}

/// Free ranges, by their starts. No two touch.
struct Extents(BTreeMap<usize, usize>);

impl Extents {
    fn new(range: Range<usize>) -> Extents {
        Extents(BTreeMap::from([(range.start, range.end)]))
    }

    /// Takes the lowest range that fits.
    fn take(&mut self, size: usize) -> Option<Range<usize>> {
        let (&start, &end) = self.0.iter().find(|&(start, end)| end - start >= size)?;
        self.0.remove(&start);
        self.give(start + size..end);
        Some(start..start + size)
    }

    fn give(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        let before = self.0.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        self.0.insert(before.map_or(range.start, |(&start, _)| start), end);
    }
}

#[cfg(test)]
mod tests {
    use super::Extents;

    #[test]
    fn freed_neighbours_are_joined() {
        let mut extents = Extents::new(0..30);
        let [a, b, c] = [10, 10, 10].map(|size| extents.take(size).unwrap());
        assert_eq!(extents.take(1), None);
        extents.give(a);
        extents.give(c);
        assert_eq!(extents.take(20), None);
        extents.give(b);
        assert_eq!(extents.take(30), Some(0..30));
    }
}
