//! Seeded mutation of a heap and of a model of it, compared after every collection.

use std::collections::HashMap;

use fastrand::Rng;
use os::{KIB, MIB};
use tenure_heap::Collection::{Full, Minor};
use tenure_heap::{ARRAY_DATA_OFFSET, Collection, Config, ObjectRef};

use crate::mock::Class::*;
use crate::mock::*;

const ROOTS: usize = 200;

struct Modelled {
    class: Class,
    length: usize,
    /// The offset and target of each strong slot.
    slots: Vec<(usize, Option<usize>)>,
    referent: Option<usize>,
}

struct World {
    vm: Vm,
    rng: Rng,
    /// By id.
    objects: Vec<Modelled>,
    strong: Vec<Option<usize>>,
    weak: Vec<Option<usize>>,
}

impl World {
    /// A reachable object, found by a short random walk.
    fn pick(&mut self) -> Option<ObjectRef> {
        let mut object = ObjectRef::from_bits(self.vm.roots.strong[self.rng.usize(..ROOTS)])?;
        for _ in 0..self.rng.usize(..6) {
            let slot = self.rng.choice(&self.objects[id(object)].slots);
            object = slot.and_then(|slot| load(object, slot.0)).unwrap_or(object);
        }
        Some(object)
    }

    /// Stores `target` in a random slot of a reachable object, or else in a root.
    fn link(&mut self, target: Option<ObjectRef>) {
        let holder = self.pick().filter(|_| self.rng.u8(..40) != 0);
        if let Some(holder) = holder
            && let Some(slot) = self.rng.choice(&mut self.objects[id(holder)].slots)
        {
            store(holder, slot.0, target);
            slot.1 = target.map(id);
        } else if holder.is_none() || self.rng.u8(..8) == 0 {
            let root = self.rng.usize(..ROOTS);
            self.vm.roots.strong[root] = target.map_or(0, ObjectRef::bits);
            self.strong[root] = target.map(id);
        }
    }

    fn allocate(&mut self) {
        let class =
            self.rng.choice([Empty, Node, Node, Node, Wide, Bytes, Objects, Objects, Mirror, Weak]).unwrap();
        let length = match (class, self.rng.u16(..200)) {
            (Bytes, 0) => self.rng.usize(..400 * KIB),
            (Bytes, 1..60) => self.rng.usize(..8 * KIB),
            (Objects, 0..4) => self.rng.usize(..3000),
            _ => self.rng.usize(..20),
        };
        let Some(object) = self.vm.try_new(class, length) else {
            let outcome = self.vm.make_room(class.size(length));
            self.compare(outcome.kind);
            if outcome.out_of_memory {
                self.vm.roots.strong.fill(0);
                self.strong.fill(None);
            }
            return;
        };
        let offsets = class.runs(length).into_iter().flat_map(|run| run.step_by(4));
        let slots = offsets.filter(|&offset| class != Weak || offset == LINK).map(|offset| (offset, None));
        let mut model = Modelled { class, length, slots: slots.collect(), referent: None };
        // Stores to a fresh object have no barrier, as in compiled code.
        if let Some(slot) = self.rng.choice(&mut model.slots) {
            let target = self.pick();
            poke(object, slot.0, target);
            slot.1 = target.map(id);
        }
        match class {
            Weak => {
                let referent = self.pick();
                poke(object, REFERENT, referent);
                model.referent = referent.map(id);
            }
            Bytes => bytes(object.address() + ARRAY_DATA_OFFSET, length).fill(id(object) as u8),
            // Bits that look like a reference, in a field that is not one.
            Node => poke(object, 8, object),
            _ => {}
        }
        self.objects.push(model);
        let weak_root = self.rng.usize(..ROOTS);
        (self.vm.roots.weak[weak_root], self.weak[weak_root]) = (object.bits(), Some(id(object)));
        self.link(Some(object));
    }

    /// Walks the heap and the model together, and returns the strongly reachable objects by id.
    fn compare_strong(&self) -> HashMap<usize, ObjectRef> {
        let roots = self.vm.roots.strong.iter().map(|&bits| ObjectRef::from_bits(bits));
        let mut work: Vec<_> = roots.zip(self.strong.iter().copied()).collect();
        let mut reached = HashMap::new();
        while let Some((object, expected)) = work.pop() {
            assert_eq!(object.map(id), expected);
            let Some(object) = object else { continue };
            if let Some(earlier) = reached.insert(id(object), object) {
                assert_eq!(earlier, object, "an object was copied twice");
                continue;
            }
            let model = &self.objects[id(object)];
            assert_eq!(
                (object.class_address(), object.size()),
                (model.class.address(), model.class.size(model.length))
            );
            if model.class == Bytes {
                let content = bytes(object.address() + ARRAY_DATA_OFFSET, model.length);
                assert!(*content == vec![id(object) as u8; model.length]);
            }
            work.extend(model.slots.iter().map(|&(offset, target)| (load(object, offset), target)));
        }
        reached
    }

    fn compare(&mut self, kind: Collection) {
        let reached = self.compare_strong();
        // A minor collection may keep what is dead; none may lose what lives.
        let compare_weak = |actual: Option<ObjectRef>, expected: &mut Option<usize>| {
            let live = expected.and_then(|expected| reached.get(&expected).copied());
            if live.is_some() || kind == Full {
                assert_eq!(actual, live);
            }
            assert!(actual.is_none() || actual.map(id) == *expected);
            *expected = actual.map(id);
        };
        for (&bits, expected) in self.vm.roots.weak.iter().zip(&mut self.weak) {
            compare_weak(ObjectRef::from_bits(bits), expected);
        }
        let unlinked = self.vm.take_pending();
        for (&id, &object) in &reached {
            let model = &mut self.objects[id];
            if model.class == Weak {
                let was_active = model.referent.is_some();
                compare_weak(load(object, REFERENT), &mut model.referent);
                assert_eq!(unlinked.binary_search(&id).is_ok(), was_active && model.referent.is_none());
            }
        }
        if kind == Full && unlinked.iter().all(|id| reached.contains_key(id)) {
            assert_eq!(self.vm.heap.usage().used(), reached.values().map(|object| object.size()).sum());
        }
    }
}

/// Returns how many minor and full collections ran. One is forced in about `period` steps.
fn run(seed: u64, config: Config, steps: usize, period: u32) -> [u64; 2] {
    let mut vm = Vm::new(config);
    (vm.roots.strong, vm.roots.weak) = (vec![0; ROOTS], vec![0; ROOTS]);
    let (strong, weak) = (vec![None; ROOTS], vec![None; ROOTS]);
    let mut world = World { vm, rng: Rng::with_seed(seed), objects: Vec::new(), strong, weak };
    for _ in 0..steps {
        if world.rng.u32(..period) == 0 {
            let outcome = world.vm.collect(if world.rng.u8(..8) == 0 { Full } else { Minor });
            world.compare(outcome.kind);
        } else if world.rng.u8(..4) == 0 {
            let target = world.pick();
            world.link(target);
        } else {
            world.allocate();
        }
    }
    [Minor, Full].map(|kind| world.vm.count(kind))
}

#[test]
fn frequent_collections() {
    for seed in 0..3 {
        let [minor, full] = run(seed, config(64), 3000, 10);
        assert!(minor > 100 && full > 10);
    }
}

#[test]
fn heaps_so_small_that_they_run_out() {
    for seed in 10..16 {
        let [minor, full] = run(seed, config(2 + seed as usize % 3), 40_000, u32::MAX);
        assert!(minor > 0 && full > 0);
    }
}

#[test]
fn unusual_settings() {
    let settings = [
        Config { use_tlab: false, max_tenuring_threshold: 0, ..config(8) },
        Config {
            pretenure_size: KIB,
            survivor_ratio: 1,
            tlab_size: 64 * KIB,
            resize_tlab: false,
            ..config(8)
        },
        Config { max_young_size: Some(7 * MIB), initial_size: 8 * MIB, ..config(8) },
        Config { young_size: Some(256 * KIB), verify: false, ..config(28 * 1024) },
    ];
    for (seed, config) in settings.into_iter().enumerate() {
        let [minor, full] = run(20 + seed as u64, config, 40_000, 2000);
        assert!(minor + full > 10);
    }
}
