//! Allocating straight into old, for sites whose objects would only be copied there.
//!
//! A thread fills old's holes just as a minor collection does, and what it puts there counts against Eden, so collections
//! keep their pace. Each buffer's cards start dirty, since code stores into new objects without a barrier.

use std::sync::atomic::Ordering::Relaxed;

use os::KIB;

use crate::old::Promoter;
use crate::space::{self, walk};
use crate::{Heap, Tlab, mark_cards};

/// How much is taken at once from a large hole. A larger object goes to Eden as usual.
const BUFFER_SIZE: usize = 8 * KIB;
/// A thread reports what it has filled once that is this much.
const REPORT_SIZE: usize = 64 * KIB;

/// Whether allocating in old pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pretenuring {
    /// Minor collections copy much, so it is worth finding the sites whose objects survive.
    Wanted,
    /// They copy little. The sites that allocate in old may go on.
    Enough,
    /// Old's free memory is in holes so small that copying fills them faster than the program could.
    Unwanted,
}

/// What a thread holds of old, between two pauses.
#[derive(Default)]
pub(crate) struct Tenancy {
    promoter: Promoter,
    unreported: usize,
}

impl Heap {
    /// Whether pretenuring is [wanted](Pretenuring::Wanted), without a lock.
    #[inline]
    pub fn wants_samples(&self) -> bool {
        self.wants_samples.load(Relaxed)
    }

    /// What the last collection has found about that.
    pub fn pretenuring(&self) -> Pretenuring {
        self.collector.lock().pretenuring(&self.spaces)
    }

    /// Like [`allocate`](Self::allocate), but through [`Tlab::old_top`] if old has room. Only a processor that keeps
    /// stores in order may use it, since the marker can meet the object at once.
    pub fn allocate_tenured(&self, tlab: &mut Tlab, size: usize) -> Option<usize> {
        if size > tlab.old_end - tlab.old_top {
            if size > BUFFER_SIZE {
                return self.allocate(tlab, size);
            }
            self.close_buffer(tlab);
            let eden = &self.spaces.eden;
            if self.pretenured.load(Relaxed) > eden.end.get() - eden.top.get() {
                return None;
            }
            let (spaces, tenancy) = (&*self.spaces, tlab.tenancy.get_or_insert_default());
            let Some(buffer) = tenancy.promoter.next_buffer(spaces, size, BUFFER_SIZE) else {
                return self.allocate(tlab, size);
            };
            space::zero(buffer.clone());
            spaces.starts.record(buffer.start, buffer.len());
            mark_cards(buffer.clone());
            (tlab.old_start, tlab.old_top, tlab.old_end) = (buffer.start, buffer.start, buffer.end);
        }
        tlab.old_top += size;
        Some(tlab.old_top - size)
    }

    fn close_buffer(&self, tlab: &mut Tlab) {
        let Some(tenancy) = &mut tlab.tenancy else { return };
        let (spaces, filled) = (&*self.spaces, tlab.old_start..tlab.old_top);
        walk(filled.clone(), |object| spaces.starts.record(object.address(), object.size()));
        tenancy.promoter.retire(spaces, tlab.old_top..tlab.old_end);
        (tlab.old_start, tlab.old_top, tlab.old_end) = (0, 0, 0);
        tlab.allocated_elsewhere += filled.len() as u64;
        tenancy.unreported += filled.len();
        if tenancy.unreported >= REPORT_SIZE {
            self.pretenured.fetch_add(std::mem::take(&mut tenancy.unreported), Relaxed);
        }
    }

    /// Gives back all that the thread holds of old.
    pub(crate) fn end_tenancy(&self, tlab: &mut Tlab) {
        self.close_buffer(tlab);
        if let Some(mut tenancy) = tlab.tenancy.take() {
            self.pretenured.fetch_add(tenancy.unreported, Relaxed);
            tenancy.promoter.finish(&self.spaces);
        }
    }
}
