//! The table through which a class dispatches interface methods.
//!
//! It maps an interface's method to the method selected for the class, and is filled by the calls that miss
//! it. So loading a class selects nothing, and a class pays only for the methods that are called. The table is
//! open-addressed and at most half full; a full one is replaced, and readers of the old one merely miss.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use parking_lot::Mutex;

use super::{ArenaId, Class, Meta, Method};

/// Writers are rare, so all tables share one lock.
static WRITER: Mutex<()> = Mutex::new(());

/// The head of a table; `mask + 1` entries follow it, each a key in the low half and a target in the high.
#[repr(C, align(8))]
pub struct InterfaceTable {
    /// The number of entries, less one.
    pub mask: u32,
    filled: AtomicU32,
}

impl InterfaceTable {
    pub(crate) fn with_capacity(arena: ArenaId, capacity: u32) -> Meta<Self> {
        let address = arena.allocate(size_of::<Self>() + capacity as usize * 8, 8);
        let head = Self { mask: capacity - 1, filled: AtomicU32::new(0) };
        // SAFETY: the memory is fresh, and large enough for the head and the zeroed entries.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<Self>(address as usize).write(head);
            Meta::at(address)
        }
    }
}

impl Meta<InterfaceTable> {
    #[inline]
    fn entry(self, index: u32) -> &'static AtomicU64 {
        // SAFETY: the mask keeps the index inside the table.
        unsafe { Meta::<AtomicU64>::at(self.address() + 8 + (index & self.mask) * 8) }.get()
    }

    #[inline]
    fn pair(self, index: u32) -> Option<(Method, Method)> {
        let entry = self.entry(index).load(Ordering::Acquire);
        // SAFETY: an entry is zero or two methods.
        unsafe { Some((Meta::from_address(entry as u32)?, Meta::at((entry >> 32) as u32))) }
    }

    fn insert(self, key: Method, target: Method) {
        let free = (0..).map(|step| key.hash.wrapping_add(step)).find(|&index| self.pair(index).is_none());
        let entry = u64::from(target.address()) << 32 | u64::from(key.address());
        self.entry(free.expect("the table has room")).store(entry, Ordering::Release);
        self.filled.fetch_add(1, Ordering::Relaxed);
    }
}

impl Class {
    /// What an earlier call of the interface method `key` selected for this class.
    #[inline]
    pub fn cached_selection(self, key: Method) -> Option<Method> {
        let table = self.interface_table.load()?;
        let mut index = key.hash;
        loop {
            let (found, target) = table.pair(index)?;
            if found == key {
                return Some(target);
            }
            index = index.wrapping_add(1);
        }
    }

    pub(crate) fn cache_selection(self, key: Method, target: Method) {
        let _writer = WRITER.lock();
        if self.cached_selection(key).is_some() {
            return;
        }
        let mut table = self.interface_table.load().expect("a class always has a table");
        let capacity = table.mask + 1;
        if (table.filled.load(Ordering::Relaxed) + 1) * 2 > capacity {
            let larger = InterfaceTable::with_capacity(self.arena, (capacity * 2).max(4));
            (0..capacity).filter_map(|index| table.pair(index)).for_each(|(k, t)| larger.insert(k, t));
            table = larger;
        }
        table.insert(key, target);
        self.interface_table.store(Some(table));
    }
}
