//! The old generation between compactions: objects, and the holes that sweeping has found among them.
//!
//! Invariant: in a pause, outside a minor collection, old can be walked. Each hole starts with a gap's header, and the dead objects
//! that are not swept yet are told by the mark bitmap, since their classes may be gone.

mod free_list;
mod holes;
mod promotion;
mod starts;

use std::ops::Range;

pub(crate) use free_list::FreeList;
pub(crate) use promotion::Promoter;
pub(crate) use starts::ObjectStarts;

use crate::ObjectRef;
use crate::bitmap::Bitmap;
use crate::object::Header;
use crate::spaces::Spaces;

/// Finds the objects of old. It is good for as long as nothing is swept or promoted.
#[derive(Clone)]
pub(crate) struct OldObjects<'a> {
    starts: &'a ObjectStarts,
    live: Bitmap<'a>,
    unswept: Range<usize>,
}

impl<'a> OldObjects<'a> {
    pub fn new(spaces: &'a Spaces) -> Self {
        Self { starts: &spaces.starts, live: spaces.marks.entries(), unswept: spaces.free.lock().unswept() }
    }

    #[inline(always)]
    fn is_dead(&self, address: usize) -> bool {
        self.unswept.contains(&address) && !self.live.is_marked(address)
    }

    /// Visits those that reach into `bounds`, which start at a card and end at or below old's top.
    #[inline(always)]
    pub fn for_each_in(&self, bounds: &Range<usize>, mut visit: impl FnMut(ObjectRef)) {
        let mut address = bounds.start;
        if address < bounds.end && !self.is_dead(address) {
            address = self.starts.covering(address).address();
        }
        while address < bounds.end {
            if self.is_dead(address) {
                address = self.live.find(address.max(bounds.start)..bounds.end.min(self.unswept.end), true);
            } else if let Some(size) = Header::at(address).gap_size() {
                address += size;
            } else {
                let object = ObjectRef::from_address(address);
                address += object.size();
                if address > bounds.start {
                    visit(object);
                }
            }
        }
    }

    /// Visits those of them that the marker has found. Threads may be filling the holes between.
    #[inline(always)]
    pub fn for_each_marked_in(&self, bounds: &Range<usize>, mut visit: impl FnMut(ObjectRef)) {
        let mut address = bounds.start;
        // In an open buffer this is the first object, and all are whole up to one that is marked.
        if self.live.is_marked(address) {
            self.for_each_in(&(address..address + 1), |object| {
                visit(object);
                address = object.address() + object.size();
            });
        }
        while let start = self.live.find(address..bounds.end, true)
            && start < bounds.end
        {
            let object = ObjectRef::from_address(start);
            visit(object);
            address = start + object.size();
        }
    }
}
