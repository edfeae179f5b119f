//! The objects that have just been allocated: which of their fields are still zero, and whether anything else can
//! reach them.

use smallvec::SmallVec;

use crate::ir::Value;

/// How many are remembered. The list is copied at each branch.
const CAPACITY: usize = 6;

#[derive(Clone, Copy)]
struct Fresh {
    object: Value,
    /// A bit for each offset that may have been written. The last stands for all greater ones too.
    written: u64,
    /// Whether its own value is the only reference to it.
    is_private: bool,
}

#[derive(Clone, Default)]
pub(super) struct FreshObjects(SmallVec<[Fresh; 2]>);

fn bit(offset: u32) -> u64 {
    1 << offset.min(u64::BITS - 1)
}

impl FreshObjects {
    pub fn add(&mut self, object: Value) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push(Fresh { object, written: 0, is_private: true });
    }

    fn find(&self, object: Value) -> Option<&Fresh> {
        self.0.iter().find(|fresh| fresh.object == object)
    }

    pub fn is_private(&self, object: Value) -> bool {
        self.find(object).is_some_and(|fresh| fresh.is_private)
    }

    pub fn is_zero(&self, object: Value, offset: u32) -> bool {
        self.find(object).is_some_and(|fresh| fresh.written & bit(offset) == 0)
    }

    /// Notes that something else may now refer to a value.
    pub fn expose(&mut self, value: Value) {
        self.0.iter_mut().filter(|fresh| fresh.object == value).for_each(|fresh| fresh.is_private = false);
    }

    /// Notes a store to a field of some object.
    pub fn write(&mut self, base: Value, offset: u32) {
        let is_alone = self.is_private(base);
        for fresh in &mut self.0 {
            if fresh.object == base || !(is_alone || fresh.is_private) {
                fresh.written |= bit(offset);
            }
        }
    }

    /// Forgets those that unknown code could change.
    pub fn keep_private(&mut self) {
        self.0.retain(|fresh| fresh.is_private);
    }

    /// Keeps what also holds on another path.
    pub fn intersect(&mut self, other: &FreshObjects) {
        self.0.retain(|fresh| {
            let Some(theirs) = other.find(fresh.object) else { return false };
            fresh.written |= theirs.written;
            fresh.is_private &= theirs.is_private;
            true
        });
    }
}
