//! The second half of a full collection: slides the marked objects of all spaces to the bottom of old.
//!
//! An object's new address is the bottom plus the marked bytes before it. A table holds that sum for each
//! block, and a count of bits gives the rest. So no header holds a forwarding address, and one pass both
//! moves objects and updates their slots, where the classic algorithm needs three. Order is kept, and no
//! object moves up, so nothing is overwritten before it is read.

use crate::bitmap::{BLOCK_SIZE, Bitmap, BlockTable};
use crate::spaces::Spaces;
use crate::{Collection, Host, ObjectRef, REFERENCE_SHIFT, card, references};

/// Compacts the objects marked in `live`, and updates the roots. Young is then empty.
///
/// Old may have grown past its limit, over young's addresses: the caller must move the boundary.
pub(crate) fn compact(spaces: &Spaces, live: Bitmap, host: &mut impl Host) {
    let plan = Plan::new(spaces, live);
    let old = &spaces.old;
    spaces.grow_for_compaction(plan.top);
    plan.slide(spaces);

    let mut update = |root: &mut u32| {
        *root = ObjectRef::from_bits(*root).map_or(0, |object| plan.destination(object).bits());
    };
    host.roots(&mut update);
    host.old_roots(&mut update);

    old.truncate(plan.top);
    spaces.all()[1..].iter().for_each(|young| young.clear());
    card::clean(old.objects());
    references::sweep_weak_roots(host, Collection::Full, |object| {
        plan.live.is_marked(object).then(|| plan.destination(object))
    });
}

struct Plan<'a> {
    live: Bitmap<'a>,
    /// For each block, the new address of its first marked word, shifted as a reference is.
    destinations: BlockTable<'a, u32>,
    /// Objects below this have nothing dead before them, and stay where they are.
    settled_end: usize,
    /// Old's top afterwards.
    top: usize,
}

impl<'a> Plan<'a> {
    fn new(spaces: &'a Spaces, live: Bitmap<'a>) -> Self {
        let mut destinations = BlockTable::new(&spaces.destinations, spaces);
        let mut top = spaces.old.start.get();
        for space in spaces.all() {
            for block in space.objects().step_by(BLOCK_SIZE) {
                let marked = live.marked_in_block(block);
                if marked != 0 {
                    destinations.set(block, (top >> REFERENCE_SHIFT) as u32);
                    top += marked;
                }
            }
        }
        Self { settled_end: live.find(spaces.old.objects(), false), live, destinations, top }
    }

    #[inline(always)]
    fn destination(&self, object: ObjectRef) -> ObjectRef {
        let address = object.address();
        if address < self.settled_end {
            return object;
        }
        let block = (self.destinations.get(address) as usize) << REFERENCE_SHIFT;
        ObjectRef::from_address(block + self.live.marked_before(address))
    }

    #[inline(always)]
    fn update_slots(&self, object: ObjectRef) {
        object.for_each_slot(|slot| {
            if let Some(target) = slot.get().filter(|target| target.address() >= self.settled_end) {
                slot.set(Some(self.destination(target)));
            }
        });
    }

    fn slide(&self, spaces: &Spaces) {
        let mut top = spaces.old.start.get();
        while top < self.settled_end {
            let object = ObjectRef::from_address(top);
            top += object.size();
            self.update_slots(object);
        }
        for objects in spaces.all().map(|space| space.objects()) {
            let mut address = objects.start.max(self.settled_end);
            while address < objects.end {
                address = self.live.find(address..objects.end, true);
                let run_end = self.live.find(address..objects.end, false);
                while address < run_end {
                    let object = ObjectRef::from_address(address);
                    let size = object.size();
                    self.update_slots(object.copy_to(top, size, object.header().plain()));
                    spaces.starts.record(top, size);
                    (address, top) = (address + size, top + size);
                }
            }
        }
        debug_assert_eq!(top, self.top);
    }
}
