//! The cards of a quiet part of old are not read, and yet no store to it is missed.

use os::MIB;
use os::layout::CARD_TABLE;
use tenure_heap::Collection::{Full, Minor};
use tenure_heap::{CARD_SHIFT, Config};

use crate::mock::Class::{Bytes, Node};
use crate::mock::*;

#[test]
fn a_store_unseals_its_part_and_no_other() {
    os::fault::on_fault(|fault| panic!("{fault}"));
    let mut vm = Vm::new(Config { max_young_size: Some(10 * MIB), verify: false, ..config(256) });
    let nodes = [(); 3].map(|()| {
        let node = vm.new_rooted(Node, 0);
        vm.collect(Full);
        vm.new_rooted(Bytes, 40 * MIB);
        node
    });
    let sealed = |vm: &Vm| {
        nodes.map(|node| os::sealing::is_sealed(CARD_TABLE.start + (vm.get(node).address() >> CARD_SHIFT)))
    };
    for _ in 0..2 {
        (0..16).for_each(|_| _ = vm.collect(Minor));
        assert_eq!(sealed(&vm), [true; 3]);
        let young = vm.new_object(Node, 0).unwrap();
        let young_id = id(young);
        store(vm.get(nodes[1]), LINK, Some(young));
        assert_eq!(sealed(&vm), [true, false, true]);
        vm.collect(Minor);
        let copy = load(vm.get(nodes[1]), LINK).unwrap();
        assert!(copy != young && id(copy) == young_id);
        vm.collect(Full);
        assert_eq!(sealed(&vm), [false; 3]);
    }
}
