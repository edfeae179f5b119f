//! The objects that a class or a loader holds on the VM's behalf.
//!
//! Metadata never points into the heap. Instead a mirror, and likewise a loader, has an array that only grows,
//! and metadata keeps an index into it. A full array is replaced by a copy, so reading takes no lock.

use parking_lot::Mutex;

use super::allocation::Generation;
use crate::{Cx, Handle, KnownField, Object, Raw, Result, vm};

/// Appending is brief and rare, so all lists share one lock.
static WRITER: Mutex<()> = Mutex::new(());

/// The injected fields that make up a list.
pub(crate) struct RetainedList {
    array: KnownField<Object>,
    length: KnownField<u32>,
}

pub(crate) static OF_MIRROR: RetainedList = RetainedList::of("java/lang/Class");
pub(crate) static OF_LOADER: RetainedList = RetainedList::of("java/lang/ClassLoader");

impl RetainedList {
    const fn of(class: &'static str) -> Self {
        Self { array: KnownField::new(class, "retained"), length: KnownField::new(class, "retainedCount") }
    }

    #[inline]
    pub(crate) fn get<'a>(&self, owner: Raw<'a>, index: u32) -> Option<Raw<'a>> {
        owner.get_ref(&self.array)?.element(index as usize)
    }

    pub(crate) fn push(&self, cx: &mut Cx, owner: Handle, value: Option<Handle>) -> Result<u32> {
        let mut spare = None;
        loop {
            let writer = WRITER.lock();
            let holder = cx.get(owner);
            let (length, current) = (holder.get(&self.length), holder.get_ref(&self.array));
            let has_room = |array: &Raw<'_>| array.length() > length as usize;
            if let Some(array) = current.filter(has_room).or(cx.get_nullable(spare).filter(has_room)) {
                if let Some(full) = current.filter(|&current| current != array) {
                    full.try_copy_to(0, array, 0, length as i32);
                }
                array.set_element(length as usize, cx.get_nullable(value));
                holder.set_ref(&self.array, array);
                holder.set(&self.length, length + 1);
                return Ok(length);
            }
            drop(writer);
            let class = vm().classes().object.array_class(cx)?;
            spare = Some(cx.new_array_in(class, (length as usize * 2).max(4), Generation::Young)?);
        }
    }
}
