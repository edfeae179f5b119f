//! Soft, weak, final and phantom references, and class liveness.

use os::KIB;
use tenure_heap::Collection::{Full, Minor};
use tenure_heap::{Config, ObjectRef, OldState, Request};

use crate::mock::Class::*;
use crate::mock::*;

fn reference(vm: &mut Vm, class: Class, referent: Handle) -> Handle {
    let reference = vm.new_rooted(class, 0);
    store(vm.get(reference), REFERENT, Some(vm.get(referent)));
    reference
}

fn referent(vm: &Vm, reference: Handle) -> Option<ObjectRef> {
    load(vm.get(reference), REFERENT)
}

#[test]
fn an_object_passes_from_weak_to_final_to_phantom() {
    for kind in [Minor, Full] {
        let mut vm = Vm::new(config(16));
        let (object, child) = (vm.new_rooted(Node, 0), vm.new_rooted(Empty, 0));
        store(vm.get(object), LINK, Some(vm.get(child)));
        let [weak, finalizer, phantom] =
            [Weak, Final, Phantom].map(|class| reference(&mut vm, class, object));
        let child_finalizer = reference(&mut vm, Final, child);
        let ids = |vm: &Vm, handles: &[Handle]| handles.iter().map(|&it| id(vm.get(it))).collect::<Vec<_>>();
        vm.roots.weak.push(vm.get(object).bits());

        vm.collect(kind);
        assert_eq!([weak, finalizer, phantom].map(|it| referent(&vm, it)), [Some(vm.get(object)); 3]);
        assert_eq!(vm.take_pending(), []);

        vm.unroot(object);
        vm.unroot(child);
        vm.collect(kind);
        assert_eq!(vm.take_pending(), ids(&vm, &[weak, finalizer, child_finalizer]));
        let revived = referent(&vm, finalizer).unwrap();
        assert_eq!((referent(&vm, weak), referent(&vm, phantom)), (None, Some(revived)));
        assert_eq!(load(revived, LINK), referent(&vm, child_finalizer));
        assert_eq!(vm.roots.weak, [revived.bits()]);

        vm.collect(kind);
        assert_eq!(vm.take_pending(), [], "a finalizer runs once");

        store(vm.get(finalizer), REFERENT, None);
        vm.collect(kind);
        assert_eq!(vm.take_pending(), ids(&vm, &[phantom]));
        assert_eq!((referent(&vm, phantom), vm.roots.weak[0]), (None, 0));
    }
}

#[test]
fn the_pending_list_grows_across_collections() {
    let mut vm = Vm::new(config(16));
    let expected = [Full, Minor, Minor, Full].map(|kind| {
        let object = vm.new_rooted(Empty, 0);
        let weak = reference(&mut vm, Weak, object);
        vm.unroot(object);
        vm.collect(kind);
        let expected = id(vm.get(weak));
        vm.unroot(weak);
        expected
    });
    assert_eq!(vm.take_pending(), expected);
}

#[test]
fn a_soft_reference_lasts_while_it_is_used() {
    for kind in [Minor, Full] {
        let mut vm = Vm::new(Config { soft_reference_ms_per_mib: 10, ..config(100) });
        let [(stale, _), (used, weak)] = [0i64, 4500].map(|timestamp| {
            let object = vm.new_rooted(Empty, 0);
            let (soft, weak) = (reference(&mut vm, Soft, object), reference(&mut vm, Weak, object));
            poke(vm.get(soft), TIMESTAMP, timestamp);
            vm.unroot(object);
            (soft, weak)
        });
        vm.roots.clock = 5000;
        vm.collect(kind);
        assert_eq!([stale, used, weak].map(|it| referent(&vm, it).is_some()), [false, true, true]);
        vm.request(Request { kind, allocation: 0, clear_soft_references: true });
        assert_eq!([used, weak].map(|it| referent(&vm, it)), [None, None]);
    }
}

#[test]
fn a_soft_reference_that_is_used_while_old_is_marked_lasts() {
    let mut vm =
        Vm::new(Config { soft_reference_ms_per_mib: 10, is_concurrent: true, stress: true, ..config(100) });
    let [stale, used] = [(); 2].map(|()| {
        let object = vm.new_rooted(Empty, 0);
        let soft = reference(&mut vm, Soft, object);
        vm.unroot(object);
        soft
    });
    vm.collect(Full);
    vm.roots.clock = 5000;
    vm.collect(Minor);
    assert_eq!(vm.heap.wait_for_marker(), OldState::Marking);
    poke(vm.get(used), TIMESTAMP, 5000i64);
    while vm.remarks == 0 {
        vm.collect(Minor);
    }
    assert_eq!([stale, used].map(|it| referent(&vm, it).is_some()), [false, true]);
}

#[test]
fn soft_references_give_way_before_memory_runs_out() {
    let mut vm = Vm::new(config(8));
    let cache: Vec<_> = (0..100)
        .map(|_| {
            let page = vm.new_rooted(Bytes, 256 * KIB);
            let soft = reference(&mut vm, Soft, page);
            vm.unroot(page);
            soft
        })
        .collect();
    assert!(referent(&vm, cache[0]).is_none() && referent(&vm, cache[99]).is_some());
}

#[test]
fn a_mirror_lives_while_its_class_has_an_instance_or_a_root() {
    let mut vm = Vm::new(config(16));
    for class in [Wide, Node, Objects] {
        *class.mirror_cell() = vm.new_object(Mirror, 1).unwrap().bits();
    }
    vm.roots.old.push(*Objects.mirror_cell());
    let instance = vm.new_rooted(Node, 0);
    let alive = || [Wide, Node, Objects].map(|class| ObjectRef::from_bits(*class.mirror_cell()).map(id));

    vm.collect(Minor);
    assert_eq!(alive(), [Some(0), Some(1), Some(2)]);
    vm.collect(Full);
    assert_eq!(alive(), [None, Some(1), Some(2)]);
    vm.unroot(instance);
    vm.collect(Full);
    assert_eq!(alive(), [None, None, Some(2)]);
}
