//! Ageing, promotion, growth, exhaustion and the verifier.

use os::{Account, KIB, MIB};
use tenure_heap::Collection::{Full, Minor};
use tenure_heap::{ARRAY_DATA_OFFSET, Config};

use crate::mock::Class::*;
use crate::mock::*;

/// Pushes a node on the list that hangs from `head`. False if memory ran out.
fn push(vm: &mut Vm, head: Handle) -> bool {
    let Some(node) = vm.new_object(Node, 0) else { return false };
    store(node, LINK, load(vm.get(head), LINK));
    store(vm.get(head), LINK, Some(node));
    true
}

fn ids_in_list(vm: &Vm, head: Handle) -> impl Iterator<Item = usize> {
    std::iter::successors(load(vm.get(head), LINK), |&node| load(node, LINK)).map(id)
}

#[test]
fn an_object_stays_young_until_the_threshold() {
    for threshold in [0, 1, 5, 15] {
        let mut vm = Vm::new(Config { max_tenuring_threshold: threshold, ..config(16) });
        let object = vm.new_rooted(Node, 0);
        let promoted_after = (0..20).find(|_| {
            vm.collect(Minor);
            !vm.heap.is_young(vm.get(object))
        });
        assert_eq!(promoted_after, Some(threshold));
    }
}

#[test]
fn a_crowded_survivor_lowers_the_threshold_and_overflows_to_old() {
    let mut vm = Vm::new(Config { max_young_size: Some(10 * MIB), ..config(100) });
    for _ in 0..3 * 1024 {
        vm.new_rooted(Bytes, KIB - ARRAY_DATA_OFFSET);
    }
    vm.collect(Minor);
    let usage = vm.heap.usage();
    assert_eq!([usage.eden.used, usage.survivor.used, usage.old.used], [0, MIB, 2 * MIB]);
    assert_eq!(vm.heap.tenuring_threshold(), 1);
}

#[test]
fn a_failed_promotion_loses_nothing() {
    let mut vm = Vm::new(Config { max_young_size: Some(6 * MIB), ..config(8) });
    let head = vm.new_rooted(Node, 0);
    let nodes = 4 * MIB / Node.size(0);
    assert!((0..nodes).all(|_| push(&mut vm, head)));
    assert_eq!(vm.collect(Minor).kind, Full);
    assert_eq!([vm.count(Minor), vm.count(Full)], [1, 1]);
    assert!(ids_in_list(&vm, head).eq((1..=nodes).rev()));
    assert_eq!(vm.heap.usage().old.used, (nodes + 1) * Node.size(0));
}

#[test]
fn a_large_old_array_keeps_young_elements() {
    let mut vm = Vm::new(config(64));
    let array = vm.new_rooted(Objects, 3 * MIB);
    assert!(!vm.heap.is_young(vm.get(array)));
    let offsets = [0, 127, 128, MIB, 3 * MIB - 1].map(|index| ARRAY_DATA_OFFSET + 4 * index);
    let expected = offsets.map(|offset| {
        let element = vm.new_object(Empty, 0);
        store(vm.get(array), offset, element);
        let expected = element.map(id);
        vm.collect(Minor);
        expected
    });
    assert_eq!(offsets.map(|offset| load(vm.get(array), offset).map(id)), expected);
}

#[test]
fn memory_follows_the_live_data() {
    let mut vm = Vm::new(Config { max_young_size: Some(10 * MIB), ..config(1024) });
    assert!(vm.heap.usage().committed() <= 10 * MIB);
    for _ in 0..800 {
        vm.new_rooted(Bytes, 128 * KIB);
    }
    assert!(vm.heap.usage().committed() > 100 * MIB);
    vm.roots.strong.clear();
    assert_eq!(vm.collect(Full).used_after, 0);
    assert!(Account::Heap.bytes() < 40 * MIB);
}

#[test]
fn a_full_heap_fails_soon_and_recovers() {
    let mut vm = Vm::new(Config { verify: false, ..config(10) });
    for round in 1..=2 {
        let head = vm.new_rooted(Node, 0);
        let nodes = (0..).take_while(|_| push(&mut vm, head)).count();
        assert!(nodes * Node.size(0) > 10 * MIB * 95 / 100);
        assert_eq!(ids_in_list(&vm, head).count(), nodes);
        assert!(vm.count(Full) <= 8 * round, "{} full collections", vm.count(Full));
        vm.unroot(head);
        assert!(vm.new_object(Bytes, 9 * MIB).is_some());
        assert!(vm.new_object(Bytes, 11 * MIB).is_none());
    }
}

#[test]
#[should_panic(expected = "names a young object, but its card is clean")]
fn the_verifier_finds_a_missing_barrier() {
    let mut vm = Vm::new(config(16));
    let holder = vm.new_rooted(Node, 0);
    vm.collect(Full);
    let young = vm.new_object(Empty, 0);
    poke(vm.get(holder), LINK, young);
    vm.collect(Minor);
}

#[test]
#[should_panic(expected = "where no object starts")]
fn the_verifier_finds_a_stale_root() {
    let mut vm = Vm::new(config(16));
    let stale = vm.new_object(Node, 0).unwrap();
    vm.collect(Minor);
    vm.new_rooted(Node, 0);
    vm.root(stale);
    vm.collect(Minor);
}
