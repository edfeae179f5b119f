//! The heap's settings.

use std::time::Duration;

use crate::spaces::GRANULE;

/// The heap's settings. Sizes are in bytes; each field names the flag that sets it.
#[derive(Clone, Debug)]
pub struct Config {
    /// `-Xmx`: the limit of both generations together.
    pub max_size: usize,
    /// `-Xms`: the heap starts with, and never shrinks below, this capacity. With 0 it starts small.
    pub initial_size: usize,
    /// The bytes of a boot image's objects. They come on top of both sizes, and [`usage`](crate::Heap::usage) leaves
    /// them out.
    pub image_size: usize,
    /// The bytes that old came to hold in an earlier run of the program, or 0.
    pub expected_old_size: usize,
    /// `NewSize`, `-Xmn`: the least capacity of the young generation.
    pub young_size: Option<usize>,
    /// `MaxNewSize`, `-Xmn`: the limit of the young generation, in place of `new_ratio`.
    pub max_young_size: Option<usize>,
    /// `NewRatio`: old's limit over young's.
    pub new_ratio: usize,
    /// `SurvivorRatio`: Eden's capacity over one survivor's.
    pub survivor_ratio: usize,
    /// `InitialTenuringThreshold`: the age at which the first minor collection promotes.
    pub initial_tenuring_threshold: u8,
    /// `MaxTenuringThreshold`: the most minor collections that an object survives in young.
    pub max_tenuring_threshold: u8,
    /// `TargetSurvivorRatio`: the percentage of a survivor above which the threshold drops.
    pub target_survivor_ratio: usize,
    /// `PretenureSizeThreshold`: objects this large that miss the TLAB go to old. 0 turns it off.
    pub pretenure_size: usize,
    /// `UseSitePretenuring`: whether sites whose objects survive may come to allocate in old.
    pub pretenures: bool,
    /// `UseTLAB`.
    pub use_tlab: bool,
    /// `TLABSize`: the size of a thread's first TLAB. 0 leaves it to the heap.
    pub tlab_size: usize,
    /// `ResizeTLAB`: whether a thread's TLABs follow its allocation rate.
    pub resize_tlab: bool,
    /// `SoftRefLRUPolicyMSPerMB`: how long an unused soft reference lasts, for each free MiB.
    pub soft_reference_ms_per_mib: u64,
    /// `MaxGCPauseMillis`: young shrinks while minor collections take longer.
    pub pause_goal: Duration,
    /// `ParallelGCThreads`: the most threads that work in a pause.
    pub threads: usize,
    /// `ConcGCThreads`: whether a large old is marked and swept beside the program.
    pub is_concurrent: bool,
    /// `StressCollector`: uses every thread in every pause, and marks old over and over, however small it is.
    pub stress: bool,
    /// Checks the heap around each collection, and protects emptied space so that a stale pointer faults.
    pub verify: bool,
}

impl Config {
    /// The limit of all objects.
    pub(crate) fn total_size(&self) -> usize {
        (self.max_size + self.image_size.next_multiple_of(GRANULE)).min(os::layout::HEAP.len())
    }

    /// What the boot image adds to the limit.
    pub(crate) fn image_share(&self) -> usize {
        self.total_size() - self.max_size
    }
}

impl Default for Config {
    /// Those of HotSpot's Serial collector, with a limit of 128 MiB.
    fn default() -> Self {
        Self {
            max_size: 128 * os::MIB,
            initial_size: 0,
            image_size: 0,
            expected_old_size: 0,
            young_size: None,
            max_young_size: None,
            new_ratio: 2,
            survivor_ratio: 8,
            initial_tenuring_threshold: 7,
            max_tenuring_threshold: 15,
            target_survivor_ratio: 50,
            pretenure_size: 0,
            pretenures: false,
            use_tlab: true,
            tlab_size: 0,
            resize_tlab: true,
            soft_reference_ms_per_mib: 1000,
            pause_goal: Duration::from_millis(200),
            threads: 1,
            is_concurrent: false,
            stress: false,
            verify: false,
        }
    }
}
