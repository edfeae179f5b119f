//! Limits, TLABs and the choice of space.

use os::{GIB, KIB, MIB};
use tenure_heap::{Config, Heap, HeapError, ObjectRef, Tlab};

use crate::mock::Class::*;
use crate::mock::*;

#[test]
fn impossible_sizes_are_refused() {
    let refusal = |config| Heap::new(config).err().unwrap();
    assert!(refusal(Config { max_size: 29 * GIB, ..config(0) }).to_string().contains("28 GiB"));
    assert!(matches!(refusal(config(1)), HeapError::TooSmall));
    assert!(matches!(refusal(Config { initial_size: GIB, ..config(8) }), HeapError::InitialAboveMaximum));
}

#[test]
fn the_ratios_divide_the_heap() {
    let fixed = Config { initial_size: 120 * MIB, ..config(120) };
    let cases = [
        (fixed.clone(), [32, 4, 80]),
        (Config { young_size: Some(60 * MIB), max_young_size: Some(60 * MIB), ..fixed.clone() }, [48, 6, 60]),
        (Config { new_ratio: 3, ..fixed.clone() }, [24, 3, 90]),
        (Config { survivor_ratio: 2, ..fixed }, [20, 10, 80]),
    ];
    for (config, expected) in cases {
        let usage = Vm::new(config).heap.usage();
        let sizes = [usage.eden, usage.survivor, usage.old].map(|space| (space.committed, space.max));
        assert_eq!(sizes, expected.map(|mib| (mib * MIB, mib * MIB)));
    }
}

#[test]
fn an_object_goes_to_the_tlab_then_eden_then_old() {
    let mut vm = Vm::new(Config { tlab_size: 64 * KIB, ..config(100) });
    let sizes = [(Node, 0), (Bytes, 100 * KIB), (Node, 0), (Bytes, 9 * MIB)];
    let [first, shared, second, huge] = sizes.map(|(class, length)| vm.try_new(class, length).unwrap());
    assert_eq!(shared.address(), first.address() + 64 * KIB);
    assert_eq!(second.address(), first.address() + first.size(), "a roomy TLAB is kept");
    assert!(vm.heap.is_young(shared) && !vm.heap.is_young(huge));
    assert_eq!(
        vm.tlab.allocated_bytes(),
        sizes.iter().map(|&(class, length)| class.size(length) as u64).sum()
    );
}

#[test]
fn large_objects_can_be_pretenured() {
    let mut vm = Vm::new(Config { pretenure_size: 10 * KIB, ..config(100) });
    let objects = [9, 11].map(|kib| vm.try_new(Bytes, kib * KIB).unwrap());
    assert_eq!(objects.map(|object| vm.heap.is_young(object)), [true, false]);
}

#[test]
fn threads_share_eden_and_a_walk_finds_each_object() {
    for use_tlab in [true, false] {
        let vm = Vm::new(Config { use_tlab, ..config(100) });
        let heap = &vm.heap;
        let allocate = move || {
            let mut tlab = Tlab::default();
            let objects = (0..10_000).map(|n| {
                let address = heap.allocate(&mut tlab, Bytes.size(n % 200)).unwrap();
                // SAFETY: the memory is fresh and of the array's size.
                unsafe { ObjectRef::initialize_array(address, Bytes.address(), n as u32 % 200) }
            });
            let objects: Vec<_> = objects.collect();
            heap.retire(&mut tlab);
            objects
        };
        let mut allocated = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(allocate)).map(|it| it.join().unwrap()).concat()
        });
        allocated.sort_unstable();
        let mut walked = Vec::new();
        // SAFETY: the threads have ended and retired their TLABs.
        unsafe { heap.for_each_object(|object| walked.push(object)) };
        assert!(walked == allocated);
    }
}

#[test]
fn a_thread_that_cannot_collect_gets_the_room_that_old_has() {
    let vm = Vm::new(config(256));
    assert_eq!(vm.heap.allocate_old(100 * MIB), None);
    assert!(vm.heap.allocate_old_unpaced(100 * MIB).is_some());
    assert_eq!(vm.heap.allocate_old_unpaced(200 * MIB), None);
}
