//! Seeded mutation of a heap and of a model of it, compared after every collection.

use std::collections::HashMap;

use fastrand::Rng;
use os::{KIB, MIB};
use tenure_heap::Collection::{Full, Minor};
use tenure_heap::{ARRAY_DATA_OFFSET, Collection, Config, ObjectRef, Outcome, Request};

use crate::mock::Class::*;
use crate::mock::*;
use crate::model::{Model, Modelled};

const ROOTS: usize = 200;
const REFERENCES: [Class; 4] = [Soft, Weak, Final, Phantom];

/// What a run is meant to exercise.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Completed(Collection),
    FailedPromotion,
    Remarked,
    NotifiedByRemark(Class),
    /// A collection of this kind cleared a soft reference that was in use.
    ClearedUsedSoft(Collection),
    /// A collection of this kind made a reference of this class pending.
    Notified(Collection, Class),
}

struct World {
    vm: Vm,
    rng: Rng,
    model: Model,
    events: Vec<Event>,
}

impl World {
    /// A reachable object, found by a short random walk.
    fn pick(&mut self) -> Option<ObjectRef> {
        let mut object = ObjectRef::from_bits(self.vm.roots.strong[self.rng.usize(..ROOTS)])?;
        for _ in 0..self.rng.usize(..6) {
            let model = &self.model.objects[id(object)];
            if model.class == Final && model.holds_referent && self.rng.bool() {
                // Its finalizer ends, and may have stored the object somewhere.
                let revived = load(object, REFERENT);
                store(object, REFERENT, None);
                self.model.objects[id(object)].referent = None;
                return revived;
            }
            let offset = match model.class {
                Soft | Weak if self.rng.bool() => Some(REFERENT),
                _ => self.rng.choice(&model.slots).map(|slot| slot.0),
            };
            object = offset.and_then(|offset| load(object, offset)).unwrap_or(object);
        }
        Some(object)
    }

    /// Stores `target` in a random slot of a reachable object, or else in a root.
    fn link(&mut self, target: Option<ObjectRef>) {
        let holder = self.pick().filter(|_| self.rng.u8(..40) != 0);
        if let Some(holder) = holder
            && let Some(slot) = self.rng.choice(&mut self.model.objects[id(holder)].slots)
        {
            store(holder, slot.0, target);
            slot.1 = target.map(id);
        } else if holder.is_none() || self.rng.u8(..8) == 0 {
            let root = self.rng.usize(..ROOTS);
            self.vm.roots.strong[root] = target.map_or(0, ObjectRef::bits);
            self.model.strong[root] = target.map(id);
        }
    }

    fn allocate(&mut self) {
        let class = match self.rng.u8(..5) {
            0 => self.rng.choice(REFERENCES),
            _ => self.rng.choice([Empty, Node, Node, Node, Wide, Bytes, Objects, Objects, Mirror]),
        };
        let class = class.unwrap();
        let length = match (class, self.rng.u16(..200)) {
            (Bytes, 0) => self.rng.usize(..400 * KIB),
            (Bytes, 1..60) => self.rng.usize(..8 * KIB),
            (Objects, 0..4) => self.rng.usize(..3000),
            _ => self.rng.usize(..20),
        };
        self.vm.is_pretenuring = self.vm.heap.config().pretenures && self.rng.bool();
        let Some(object) = self.vm.try_new(class, length) else {
            let request =
                Request { kind: Minor, allocation: class.size(length), clear_soft_references: false };
            if self.collect(request).out_of_memory {
                self.vm.roots.strong.fill(0);
                self.model.strong.fill(None);
            }
            return;
        };
        let offsets = class.runs(length).into_iter().flat_map(|run| run.step_by(4));
        let slots = offsets
            .filter(|&offset| !REFERENCES.contains(&class) || offset == LINK)
            .map(|offset| (offset, None));
        let mut model =
            Modelled { class, length, slots: slots.collect(), referent: None, holds_referent: false };
        // Stores to a fresh object have no barrier, as in compiled code.
        if let Some(slot) = self.rng.choice(&mut model.slots) {
            let target = self.pick();
            poke(object, slot.0, target);
            slot.1 = target.map(id);
        }
        match class {
            Soft | Weak | Final | Phantom => {
                model.holds_referent = class == Soft && self.rng.bool();
                poke(object, TIMESTAMP, if model.holds_referent { 0 } else { i64::MIN });
                // The newest object may be garbage already; so may what a weak root names.
                let weak_root = match self.rng.bool() {
                    true => self.model.weak.iter().enumerate().max_by_key(|root| root.1).unwrap().0,
                    false => self.rng.usize(..ROOTS),
                };
                let weakly_held = ObjectRef::from_bits(self.vm.roots.weak[weak_root]);
                let referent = if self.rng.u8(..4) == 0 { self.pick() } else { weakly_held };
                poke(object, REFERENT, referent);
                model.referent = referent.map(id);
            }
            Bytes => bytes(object.address() + ARRAY_DATA_OFFSET, length).fill(id(object) as u8),
            // Bits that look like a reference, in a field that is not one.
            Node => poke(object, 8, object),
            _ => {}
        }
        self.model.objects.push(model);
        let weak_root = self.rng.usize(..ROOTS);
        (self.vm.roots.weak[weak_root], self.model.weak[weak_root]) = (object.bits(), Some(id(object)));
        self.link(Some(object));
    }

    /// Collects the heap, takes the model through the same collections, and compares the two.
    fn collect(&mut self, request: Request) -> Outcome {
        let old = self.vm.old_ids();
        let (before, remarks) = ([Minor, Full].map(|kind| self.vm.count(kind)), self.vm.remarks);
        let outcome = self.vm.request(request);
        let [minors, fulls] = [Minor, Full].map(|kind| self.vm.count(kind) - before[kind as usize]);
        let has_remarked = self.vm.remarks > remarks;
        let fulls = fulls - u64::from(has_remarked);
        if minors > 0 {
            self.collect_model(Minor, &old, request.clear_soft_references);
        }
        if has_remarked {
            self.follow_remark();
        }
        for attempt in 0..fulls {
            self.collect_model(Full, &[], request.clear_soft_references || attempt > 0);
        }
        self.events.push(Event::Completed(outcome.kind));
        if minors > 0 && fulls > 0 {
            self.events.push(Event::FailedPromotion);
        }
        self.compare(outcome.kind);
        outcome
    }

    /// A concurrent marking may spare the dead. So the model is told which references were settled, and only checks
    /// that nothing was taken from the living.
    fn follow_remark(&mut self) {
        self.events.push(Event::Remarked);
        let head = ObjectRef::from_bits(self.vm.roots.pending);
        let pending = std::iter::successors(head, |&it| load(it, DISCOVERED)).map(id);
        let settled: Vec<_> = pending.filter(|id| !self.model.pending.contains(id)).collect();
        let reachable = self.model.strongly_reachable();
        for id in settled {
            let reference = &mut self.model.objects[id];
            assert!(!reachable.contains(&reference.referent.unwrap()), "a live referent was given up");
            self.events.push(Event::NotifiedByRemark(reference.class));
            match reference.class {
                Final => reference.holds_referent = true,
                _ => reference.referent = None,
            }
            self.model.pending.insert(id);
        }
        for (root, _) in self.model.weak.iter_mut().zip(&self.vm.roots.weak).filter(|(_, bits)| **bits == 0) {
            assert!(
                root.take().is_none_or(|id| !reachable.contains(&id)),
                "a live object's weak root was cleared"
            );
        }
    }

    fn collect_model(&mut self, kind: Collection, spared: &[usize], clear_soft: bool) {
        let earlier = self.model.pending.clone();
        self.model.collect(spared, clear_soft);
        for &id in self.model.pending.difference(&earlier) {
            let reference = &self.model.objects[id];
            self.events.push(match reference.class {
                Soft if reference.holds_referent => Event::ClearedUsedSoft(kind),
                class => Event::Notified(kind, class),
            });
        }
    }

    /// Walks the heap and the model together from `work`, and returns the objects reached by id.
    fn compare_from(&self, mut work: Vec<(Option<ObjectRef>, Option<usize>)>) -> HashMap<usize, ObjectRef> {
        let mut reached = HashMap::new();
        while let Some((object, expected)) = work.pop() {
            assert_eq!(object.map(id), expected);
            let Some(object) = object else { continue };
            if let Some(earlier) = reached.insert(id(object), object) {
                assert_eq!(earlier, object, "an object was copied twice");
                continue;
            }
            let model = &self.model.objects[id(object)];
            assert_eq!(
                (object.class_address(), object.size()),
                (model.class.address(), model.class.size(model.length))
            );
            if model.class == Bytes {
                let content = bytes(object.address() + ARRAY_DATA_OFFSET, model.length);
                assert!(*content == vec![id(object) as u8; model.length]);
            }
            if REFERENCES.contains(&model.class) {
                work.push((load(object, REFERENT), model.referent));
                let inactive = model.class == Final && model.holds_referent;
                assert_eq!(load(object, NEXT), inactive.then_some(object));
            }
            work.extend(model.slots.iter().map(|&(offset, target)| (load(object, offset), target)));
        }
        reached
    }

    fn compare(&mut self, kind: Collection) {
        let pending = self.vm.take_pending_objects();
        assert_eq!(std::mem::take(&mut self.model.pending), pending.iter().copied().map(id).collect());

        let roots = self.vm.roots.strong.iter().chain(&self.vm.roots.weak);
        let expected = self.model.strong.iter().chain(&self.model.weak).copied();
        let roots = roots.map(|&bits| ObjectRef::from_bits(bits)).zip(expected);
        let reached =
            self.compare_from(roots.chain(pending.iter().map(|&it| (Some(it), Some(id(it))))).collect());
        if kind == Full {
            assert_eq!(self.vm.heap.usage().used(), reached.values().map(|object| object.size()).sum());
        }
    }
}

/// Returns what happened. A collection is forced in about `period` steps.
fn run(seed: u64, config: Config, steps: usize, period: u32) -> Vec<Event> {
    let full_period = if config.is_concurrent { 60 } else { 6 };
    let mut vm = Vm::new(config);
    (vm.roots.strong, vm.roots.weak) = (vec![0; ROOTS], vec![0; ROOTS]);
    let model = Model { strong: vec![None; ROOTS], weak: vec![None; ROOTS], ..Model::default() };
    let mut world = World { vm, rng: Rng::with_seed(seed), model, events: Vec::new() };
    for _ in 0..steps {
        if world.rng.u32(..period) == 0 {
            let kind = if world.rng.u8(..full_period) == 0 { Full } else { Minor };
            let clear_soft_references = world.rng.u8(..4) == 0;
            world.collect(Request { kind, allocation: 0, clear_soft_references });
        } else if world.rng.u8(..4) == 0 {
            let target = world.pick();
            world.link(target);
        } else {
            world.allocate();
        }
    }
    world.events
}

#[track_caller]
fn assert_occurred(events: &[Event], expected: impl IntoIterator<Item = Event>) {
    for event in expected {
        assert!(events.contains(&event), "no {event:?} occurred");
    }
}

#[test]
fn frequent_collections() {
    let events: Vec<_> = (0..5).flat_map(|seed| run(seed, config(24), 3000, 10)).collect();
    for kind in [Minor, Full] {
        assert_occurred(&events, [Event::Completed(kind), Event::ClearedUsedSoft(kind)]);
        assert_occurred(&events, REFERENCES.map(|class| Event::Notified(kind, class)));
    }
}

#[test]
fn heaps_so_small_that_they_run_out() {
    let run = |seed| run(seed, config(2 + seed as usize % 3), 40_000, u32::MAX);
    let events: Vec<_> = (10..16).flat_map(run).collect();
    assert_occurred(&events, [Minor, Full].map(Event::Completed));
    assert_occurred(&events, [Event::ClearedUsedSoft(Full)]);
}

#[test]
fn an_old_so_small_that_promotion_fails() {
    for threads in [1, 3] {
        let cramped = Config { max_young_size: Some(2 * MIB), max_tenuring_threshold: 0, ..config(2) };
        let run = |seed| run(seed, Config { threads, stress: true, ..cramped.clone() }, 10_000, u32::MAX);
        assert_occurred(&(0..4).flat_map(run).collect::<Vec<_>>(), [Event::FailedPromotion]);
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
        let events = run(20 + seed as u64, config, 40_000, 1000);
        assert_occurred(&events, [Minor, Full].map(Event::Completed));
    }
}

#[test]
fn threads_that_share_each_pause() {
    let run = |seed, max_mib, steps, period| {
        run(seed, Config { threads: 3, stress: true, ..config(max_mib) }, steps, period)
    };
    let events =
        [run(30, 24, 10_000, 50), run(31, 3, 40_000, u32::MAX), run(32, 2, 40_000, u32::MAX)].concat();
    assert_occurred(&events, [Event::Completed(Minor), Event::Completed(Full)]);
}

#[test]
fn marking_and_sweeping_beside_the_mutation() {
    let run = |seed: u64| {
        let threads = 1 + seed as usize % 2;
        let config =
            Config { threads, is_concurrent: true, stress: true, ..config([24, 24, 4][seed as usize % 3]) };
        run(seed, Config { max_tenuring_threshold: seed as u8 % 3, ..config }, 15_000, 100)
    };
    let events: Vec<_> = (40..46).flat_map(run).collect();
    assert_occurred(&events, [Event::Remarked]);
    assert_occurred(&events, REFERENCES.map(Event::NotifiedByRemark));
}

#[test]
fn allocating_in_old_while_it_is_marked_and_swept() {
    for seed in 0..6 {
        let (max_mib, is_concurrent) = ([24, 4][seed as usize % 2], seed < 4);
        let config = Config { threads: 2, is_concurrent, pretenures: true, stress: true, ..config(max_mib) };
        run(seed, config, 15_000, 200);
    }
}
