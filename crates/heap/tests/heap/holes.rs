//! What becomes of the holes that sweeping finds in old.

use os::{KIB, MIB};
use tenure_heap::Collection::{Full, Minor};
use tenure_heap::{Config, OldState, Pretenuring};

use crate::mock::Class::Bytes;
use crate::mock::*;

/// A heap whose old holds 48 MiB of arrays of `length`.
fn filled(length: usize) -> (Vm, Vec<Handle>) {
    let mut vm = Vm::new(Config {
        is_concurrent: true,
        max_young_size: Some(10 * MIB),
        max_tenuring_threshold: 0,
        verify: false,
        ..config(512)
    });
    let arrays = (0..48 * MIB / length).map(|_| vm.new_rooted(Bytes, length)).collect();
    vm.collect(Full);
    (vm, arrays)
}

fn mark_and_sweep(vm: &mut Vm) {
    assert!(vm.heap.ask_for_marking());
    vm.collect(Minor);
    while vm.heap.wait_for_marker() == OldState::Marking {
        vm.collect(Minor);
    }
}

fn extent(vm: &Vm) -> usize {
    vm.heap.extents()[3].objects.len()
}

#[test]
fn promotion_fills_them_and_nothing_moves() {
    for length in [240, 3000, 40 * KIB] {
        let (mut vm, arrays) = filled(length);
        arrays.iter().step_by(8).for_each(|&array| vm.unroot(array));
        let (kept, before) = (vm.get(arrays[1]), extent(&vm));
        mark_and_sweep(&mut vm);
        assert_eq!(vm.heap.old_state(), OldState::Swept);
        assert_eq!(vm.heap.usage().old.used, (arrays.len() - arrays.len().div_ceil(8)) * Bytes.size(length));

        (0..arrays.len() / 8).for_each(|_| _ = vm.new_rooted(Bytes, length));
        vm.collect(Minor);
        assert_eq!(vm.get(arrays[1]), kept);
        assert!(extent(&vm) <= before, "old grew by {} bytes for arrays of {length}", extent(&vm) - before);
    }
}

#[test]
fn the_program_fills_them_too_unless_they_are_crumbs() {
    for (length, expected) in [(240, Pretenuring::Unwanted), (3000, Pretenuring::Enough)] {
        let (mut vm, arrays) = filled(length);
        arrays.iter().step_by(8).for_each(|&array| vm.unroot(array));
        mark_and_sweep(&mut vm);
        assert_eq!(vm.heap.pretenuring(), expected);

        let (used, before, count) = (vm.heap.usage().old.used, extent(&vm), arrays.len() / 10);
        vm.is_pretenuring = true;
        (0..count).for_each(|_| _ = vm.new_rooted(Bytes, length));
        vm.collect(Minor);
        assert_eq!((vm.heap.usage().old.used, extent(&vm)), (used + count * Bytes.size(length), before));
    }
}

#[test]
fn an_array_larger_than_eden_takes_a_large_one_and_is_zero() {
    let (mut vm, arrays) = filled(MIB);
    let first = vm.get(arrays[1]).address();
    for &array in &arrays[1..13] {
        bytes(vm.get(array).address() + 16, MIB).fill(1);
        vm.unroot(array);
    }
    mark_and_sweep(&mut vm);
    assert_eq!(vm.new_object(Bytes, 11 * MIB).unwrap().address(), first);
}

#[test]
fn dead_objects_at_the_top_lower_it() {
    let (mut vm, arrays) = filled(MIB);
    arrays[40..].iter().for_each(|&array| vm.unroot(array));
    mark_and_sweep(&mut vm);
    assert_eq!((vm.heap.old_state(), extent(&vm)), (OldState::Compact, 40 * Bytes.size(MIB)));
}

#[test]
fn an_array_that_old_has_refused_once_asks_for_one_marking() {
    let (mut vm, _) = filled(MIB);
    assert!(vm.try_new(Bytes, 200 * MIB).is_none());
    assert!(vm.collect(Minor).remark_is_due);
    while vm.heap.wait_for_marker() == OldState::Marking {
        vm.collect(Minor);
    }
    assert!(!vm.collect(Minor).remark_is_due);
}

#[test]
fn no_page_is_faulted_in_beyond_an_old_that_has_shrunk() {
    let mut vm = Vm::new(Config {
        is_concurrent: true,
        young_size: Some(80 * MIB),
        max_tenuring_threshold: 0,
        verify: false,
        ..config(1024)
    });
    let arrays: Vec<_> = (0..300).map(|_| vm.new_rooted(Bytes, MIB)).collect();
    mark_and_sweep(&mut vm);
    // This promotion has the marker fault in what lies ahead, and the remark takes that away again.
    let last = vm.new_rooted(Bytes, 40 * MIB);
    vm.collect(Minor);
    arrays.into_iter().chain([last]).for_each(|array| vm.unroot(array));
    mark_and_sweep(&mut vm);
    let end = vm.heap.extents()[3].committed.end;
    assert_eq!(os::regions::resident(end..end + 64 * MIB), 0);
}

#[test]
fn trimming_gives_back_their_pages_beyond_the_first_size() {
    let mut vm =
        Vm::new(Config { is_concurrent: true, initial_size: 16 * MIB, verify: false, ..config(512) });
    let arrays = [(); 2].map(|()| vm.new_rooted(Bytes, 48 * MIB));
    vm.collect(Full);
    let start = vm.get(arrays[0]).address().next_multiple_of(MIB);
    bytes(start, 46 * MIB).fill(1);
    vm.unroot(arrays[0]);
    mark_and_sweep(&mut vm);
    // SAFETY: there is one thread, and the last collection has retired its TLAB.
    unsafe { vm.heap.trim(&mut vm.roots) };
    let resident = |mib: usize| os::regions::resident(start + mib * MIB..start + (mib + 2) * MIB);
    assert_eq!([0, 20, 40].map(resident), [2 * MIB, 0, 0]);
}
