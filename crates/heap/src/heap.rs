//! The heap as the runtime holds it.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use os::layout::HEAP;
use os::{GIB, MIB, MemoryError};
use parking_lot::Mutex;

use crate::bitmap::BlockTable;
use crate::collector::Collector;
use crate::concurrent::Cycle;
use crate::old::OldObjects;
use crate::space::walk;
use crate::spaces::{GRANULE, Spaces};
use crate::{
    Collection, Config, Extent, ObjectRef, OldState, ReferenceLayout, SpaceUsage, Statistics, Survivors,
    Usage,
};

const SMALLEST_HEAP: usize = 2 * MIB;

/// Why a heap could not be made.
#[derive(Debug, thiserror::Error)]
pub enum HeapError {
    /// The maximum size is beyond the reach of a reference.
    #[error("a heap of {} MiB is too large: 32-bit references reach {} GiB", .0.div_ceil(MIB), HEAP.len() / GIB)]
    TooLarge(usize),
    /// The maximum size is too small to divide into spaces.
    #[error("Too small maximum heap")]
    TooSmall,
    /// The initial size is above the maximum.
    #[error("Initial heap size set to a larger value than the maximum heap size")]
    InitialAboveMaximum,
    /// The system refused the addresses or the memory.
    #[error(transparent)]
    Memory(#[from] MemoryError),
}

/// The Java heap. Its addresses are fixed, so a process has at most one at a time.
pub struct Heap {
    pub(crate) config: Config,
    max_memory: usize,
    pub(crate) spaces: Arc<Spaces>,
    /// Held through a collection, and to allocate in old. It is taken before `cycle`, and that before the free list.
    pub(crate) collector: Mutex<Collector>,
    pub(crate) cycle: Arc<Mutex<Cycle>>,
    /// The verifier's bitmap.
    pub(crate) verified: Option<BlockTable<AtomicU64>>,
    pub(crate) reference_layout: OnceLock<ReferenceLayout>,
    pub(crate) statistics: Mutex<[Statistics; 2]>,
    /// The bytes that have been pretenured since the last collection.
    pub(crate) pretenured: AtomicUsize,
    pub(crate) wants_samples: AtomicBool,
}

impl Heap {
    /// Reserves the heap and its card table, and commits the first few MiB or the initial size.
    pub fn new(mut config: Config) -> Result<Self, HeapError> {
        if config.max_size > HEAP.len() {
            return Err(HeapError::TooLarge(config.max_size));
        } else if config.max_size < SMALLEST_HEAP {
            return Err(HeapError::TooSmall);
        } else if config.initial_size > config.max_size {
            return Err(HeapError::InitialAboveMaximum);
        }
        config.max_size = config.max_size.next_multiple_of(GRANULE);
        let spaces = Spaces::reserve(config.total_size())?;
        let collector = Mutex::new(Collector::new(&config, &spaces)?);
        Ok(Self {
            max_memory: config.max_size - spaces.survivor().usage().max,
            verified: config.verify.then(|| BlockTable::reserve(config.total_size())).transpose()?,
            config,
            spaces: Arc::new(spaces),
            collector,
            cycle: Arc::default(),
            reference_layout: OnceLock::new(),
            statistics: Mutex::default(),
            pretenured: AtomicUsize::new(0),
            wants_samples: AtomicBool::new(false),
        })
    }

    /// The settings in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// `Runtime.maxMemory()`: the limit, less the survivor space that is kept empty. It never changes.
    pub fn max_memory(&self) -> usize {
        self.max_memory
    }

    /// Says where `java.lang.ref.Reference` has its fields. Until then referents are strong.
    pub fn set_reference_layout(&self, layout: ReferenceLayout) {
        self.reference_layout.set(layout).expect("the reference layout is set once");
    }

    /// Whether a minor collection may move or free `object`.
    #[inline]
    pub fn is_young(&self, object: ObjectRef) -> bool {
        object.address() >= self.spaces.young().start
    }

    /// The size of each space.
    pub fn usage(&self) -> Usage {
        let spaces = &self.spaces;
        let SpaceUsage { used, committed, max } = spaces.old.usage();
        let image = self.config.image_share();
        let [used, committed, max] = [used, committed, max].map(|bytes| bytes.saturating_sub(image));
        Usage {
            eden: spaces.eden.usage(),
            survivor: spaces.survivor().usage(),
            old: SpaceUsage { used, committed, max },
        }
    }

    /// The addresses of Eden, the occupied survivor, the spare survivor and old.
    pub fn extents(&self) -> [Extent; 4] {
        let spaces = &self.spaces;
        [&spaces.eden, spaces.survivor(), spaces.spare_survivor(), &spaces.old].map(|space| Extent {
            objects: space.objects(),
            used: space.used(),
            committed: space.committed(),
        })
    }

    /// How many collections of this kind have run, and for how long.
    pub fn statistics(&self, kind: Collection) -> Statistics {
        self.statistics.lock()[kind as usize]
    }

    /// The age at which the next minor collection promotes.
    pub fn tenuring_threshold(&self) -> u8 {
        self.collector.lock().tenuring.threshold()
    }

    /// What the last minor collection left in the survivor space.
    pub fn survivors(&self) -> Survivors {
        self.collector.lock().tenuring.survivors
    }

    /// Visits every object in address order, with the dead ones that no collection has found yet.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    pub unsafe fn for_each_object(&self, visit: impl FnMut(ObjectRef)) {
        let _no_sweeping = self.cycle.lock();
        self.walk(visit);
    }

    pub(crate) fn walk(&self, mut visit: impl FnMut(ObjectRef)) {
        OldObjects::new(&self.spaces).for_each_in(&self.spaces.old.objects(), &mut visit);
        for young in &self.spaces.all()[1..] {
            walk(young.objects(), &mut visit);
        }
    }

    /// How old is being collected and filled.
    pub fn old_state(&self) -> OldState {
        let is_marking = self.collector.lock().is_marking();
        match &*self.spaces.free.lock() {
            _ if is_marking => OldState::Marking,
            free if !free.unswept().is_empty() => OldState::Sweeping,
            free if free.bytes() > 0 => OldState::Swept,
            _ => OldState::Compact,
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.cycle.lock().abandon(&self.spaces);
        Cycle::wait(&self.cycle);
        os::sealing::unseal_all();
    }
}
