//! Dividing the memory that `malloc` has mapped.
//!
//! Large blocks of `Unsafe` are measured page by page. The rest is taken to be resident evenly: each owner has what
//! it has allocated, or its share of that if less is resident, and what is resident beyond it is free.

use os::{Account, MIB};
use runtime::{Cx, KnownClass, KnownField, Object};

use super::mappings::Mapping;
use super::native_blocks::{Summary, summarise};
use super::{Part, Row, resident_of};

/// The C library starts each arena but the first at a multiple of this.
const ARENA_ALIGNMENT: usize = 64 * MIB;

static BITS: KnownClass = KnownClass::new("java/nio/Bits");
static RESERVED: KnownField<Object> = KnownField::new("java/nio/Bits", "RESERVED_MEMORY");
static VALUE: KnownField<i64> = KnownField::new("java/util/concurrent/atomic/AtomicLong", "value");

/// The bytes of all direct buffers, as the JDK counts them.
pub(crate) fn buffer_bytes(cx: &Cx) -> usize {
    let counter = BITS.loaded().and_then(|bits| bits.mirror(cx).get_ref(&RESERVED));
    counter.map_or(0, |counter| counter.get(&VALUE) as usize)
}

pub(super) struct Pool {
    /// These two leave out the large blocks.
    resident: usize,
    allocated: usize,
    free: usize,
    /// For direct buffers, and for the other callers of `Unsafe`: all their bytes, and the recorded blocks.
    blocks: [(usize, Summary); 2],
}

impl Pool {
    /// It is given the mappings that no account owns, and their resident anonymous bytes.
    pub fn measure<'a>(cx: &Cx, mappings: impl Iterator<Item = &'a Mapping>, unclaimed: usize) -> Self {
        // SAFETY: it has no preconditions.
        let info = unsafe { libc::mallinfo2() };
        let is_arena = |mapping: &&Mapping| {
            mapping.name == "[heap]"
                || mapping.name.is_empty() && mapping.range.start.is_multiple_of(ARENA_ALIGNMENT)
        };
        let (all, buffers) = (Account::Direct.bytes(), buffer_bytes(cx));
        let blocks = [(buffers, summarise(true)), (all.saturating_sub(buffers), summarise(false))];
        let large = |part: fn(&Summary) -> usize| blocks.iter().map(|(_, summary)| part(summary)).sum();
        let small: usize = blocks.iter().map(|(bytes, summary)| bytes.saturating_sub(summary.large)).sum();
        // Blocks that have a mapping to themselves bear no mark, but their total is known.
        let apart = info.hblkhd.saturating_sub(large(|summary| summary.large - summary.large_resident));
        let resident = unclaimed.min(resident_of(mappings.filter(is_arena)) + apart);
        Self {
            resident: resident.saturating_sub(large(|summary| summary.large_resident)),
            allocated: (info.uordblks + info.hblkhd)
                .saturating_sub(large(|summary| summary.large))
                .max(small + allocated_by_rust()),
            free: info.fordblks,
            blocks,
        }
    }

    /// How much of this many allocated bytes is resident.
    pub fn share_of(&self, bytes: usize) -> usize {
        (bytes as f64 * (self.resident as f64 / self.allocated as f64).min(1.0)) as usize
    }

    /// The rows of all owners but the VM itself.
    pub fn into_rows(self) -> Vec<Row> {
        let mut by_others = self.allocated.saturating_sub(allocated_by_rust());
        let mut rows = Vec::new();
        for (name, (bytes, summary)) in ["Direct buffers", "Unsafe"].into_iter().zip(&self.blocks) {
            let small = bytes.saturating_sub(summary.large);
            by_others = by_others.saturating_sub(small);
            let sites = summary.sites.iter().map(|(site, &(bytes, is_estimate))| Part {
                name: format!("allocated at {site}{}", if is_estimate { " (sampled)" } else { "" }),
                bytes: bytes as u64,
            });
            rows.push(
                Row::new(name, summary.large_resident + self.share_of(small), *bytes).with_largest(sites),
            );
        }
        rows.push(Row::new("malloc by C libraries", self.share_of(by_others), by_others));
        rows.push(Row::new(
            "Freed, but kept by malloc",
            self.resident.saturating_sub(self.allocated),
            self.free,
        ));
        rows
    }
}

fn allocated_by_rust() -> usize {
    Account::ALL.into_iter().map(Account::allocated).sum()
}
