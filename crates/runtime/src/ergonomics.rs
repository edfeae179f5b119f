//! What the VM chooses where the flags leave it the choice, by what the machine or its container offers.

use std::time::Duration;

use options::Flags;
use os::{MIB, machine};

/// HotSpot's limit for a machine that is neither small nor large. Sizing guides assume it.
const MODEST_HEAP: usize = 130_862_280;
/// A size that is a share of the memory is rounded up to a multiple of this.
const SIZE_STEP: usize = 2 * MIB;
/// More threads than this only compete for the memory's bandwidth.
const MOST_GC_THREADS: usize = 16;

/// The number of processors that the VM reports and plans for.
pub(crate) fn processors(flags: &Flags) -> usize {
    match flags.active_processor_count {
        count @ 1.. => count as usize,
        _ if flags.use_container_support => machine::processors(),
        _ => machine::host_processors(),
    }
}

/// A percentage of the memory that the VM plans for, within what a heap can have.
fn share(flags: &Flags, percentage: f64) -> usize {
    let memory = match flags.max_ram {
        bytes @ 1.. => bytes,
        0 if flags.use_container_support => machine::physical_memory(),
        0 => machine::host_memory(),
    };
    ((memory as f64 * percentage / 100.0) as usize).min(os::layout::HEAP.len())
}

fn max_heap_size(flags: &Flags) -> usize {
    if flags.max_heap_size != 0 {
        return flags.max_heap_size;
    }
    let size = match share(flags, flags.min_ram_percentage) {
        small @ ..MODEST_HEAP => small,
        _ => share(flags, flags.max_ram_percentage).max(MODEST_HEAP),
    };
    size.max(1).next_multiple_of(SIZE_STEP).max(flags.initial_heap_size)
}

fn initial_heap_size(flags: &Flags, max_size: usize) -> usize {
    if flags.initial_heap_size != 0 || flags.initial_ram_percentage == 0.0 {
        return flags.initial_heap_size;
    }
    share(flags, flags.initial_ram_percentage).next_multiple_of(SIZE_STEP).min(max_size)
}

/// What the whole process must stay under. A `MaxRAM` below `-Xmx` is only a figure to size other things by.
pub(crate) fn memory_limit(flags: &Flags) -> Option<usize> {
    let container =
        flags.use_container_support.then(machine::physical_memory).filter(|&it| it < machine::host_memory());
    let given = Some(flags.max_ram).filter(|&bytes| bytes >= flags.max_heap_size.max(1));
    container.into_iter().chain(given).min().filter(|_| flags.use_memory_budget)
}

/// The heap's settings.
pub(crate) fn heap_config(flags: &Flags) -> heap::Config {
    let given = |size: usize| (size != 0).then_some(size);
    let max_size = max_heap_size(flags);
    heap::Config {
        max_size,
        initial_size: initial_heap_size(flags, max_size),
        image_size: 0,
        expected_old_size: 0,
        young_size: given(flags.new_size),
        max_young_size: given(flags.max_new_size),
        new_ratio: flags.new_ratio,
        survivor_ratio: flags.survivor_ratio,
        initial_tenuring_threshold: flags.initial_tenuring_threshold,
        max_tenuring_threshold: flags.max_tenuring_threshold,
        target_survivor_ratio: flags.target_survivor_ratio,
        pretenure_size: flags.pretenure_size_threshold,
        // Whoever sizes young expects new objects there.
        pretenures: flags.use_site_pretenuring
            && flags.use_tlab
            && (flags.new_size == 0 || flags.stress_collector),
        use_tlab: flags.use_tlab && flags.stress_gc_every == 0,
        tlab_size: flags.tlab_size,
        resize_tlab: flags.resize_tlab,
        soft_reference_ms_per_mib: flags.soft_ref_lru_policy_ms_per_mb,
        pause_goal: Duration::from_millis(flags.max_gc_pause_millis),
        threads: given(flags.parallel_gc_threads).unwrap_or(processors(flags).min(MOST_GC_THREADS)),
        is_concurrent: flags.use_concurrent_marking,
        stress: flags.stress_collector,
        verify: flags.verify_heap,
    }
}
